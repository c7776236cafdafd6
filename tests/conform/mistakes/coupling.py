"""Mutants of the coupling of Theorem 3."""

from hgtref.conform.reference.coupling import get_twin_trees
from hgtref.paper.trees import RootedTree, unroot
from tests.conform.mistakes.model import prune, raw_history
from tests.conform.mistakes.registry import declare_mutations, register_mutants

declare_mutations("""
    siblings-swapped: The first subtree is exchanged with the second, not the third.
    unpadded-labels: The twins' labels are not padded with zeros.
    e10-raw-trees: Erratum E10. The raw outcomes are compared, not the pruned gene trees.
    e10-unrooted-trees: Erratum E10. The gene trees are compared without their roots and heights.
    cut-is-escape: Every lineage is taken to escape when every leaf has a recipient above it.
    escape-needs-no-in-move: An in-move is taken to stop the lineages from escaping.
""")


@register_mutants("siblings-swapped", "unpadded-labels")
def twin_trees(mutation, height):
    leaves = 8**height
    width = 1 if mutation == "unpadded-labels" else len(str(leaves))
    # Node k has the children 2k and 2k + 1.
    name = {k: k if k < leaves else f"t{k - leaves + 1:0{width}}" for k in range(2, 2 * leaves)}
    node_a = 4**height
    node_b = node_a + (1 if mutation == "siblings-swapped" else 2)
    first, second = (
        RootedTree.of(1, ((swap.get(k, k) // 2, node, 1) for k, node in name.items()))
        for swap in ({}, {node_a: node_b, node_b: node_a})
    )
    return {"first": first, "second": second}


@register_mutants(
    "e10-raw-trees",
    "e10-unrooted-trees",
    "cut-is-escape",
    "escape-needs-no-in-move",
    "donor-moves",
    "listed-order",
)
def couple(mutation, height, transfers):
    twins = get_twin_trees(height)
    raws = [
        raw_history(mutation, species, transfers, []) for species in (twins.first, twins.second)
    ]
    genes = [prune(None, raw) for raw in raws]
    left, right = {"e10-raw-trees": raws, "e10-unrooted-trees": map(unroot, genes)}.get(
        mutation, genes
    )
    no_in_move = not any(event.donor & twins.inside for event in transfers)
    cut = all(any(leaf in event.recipient for event in transfers) for leaf in twins.inside)

    def trace_lineage(leaf):
        for event in sorted(transfers, key=lambda event: -event.time):
            leaf = min(event.donor) if leaf in event.recipient else leaf
        return leaf

    escape = twins.inside.isdisjoint(map(trace_lineage, twins.inside))
    mutated = {"cut-is-escape": cut, "escape-needs-no-in-move": escape and no_in_move}
    return {
        "first": genes[0],
        "second": genes[1],
        "agree": left == right,
        "no_in_move": no_in_move,
        "cut": cut,
        "escape": mutated.get(mutation, escape),
    }
