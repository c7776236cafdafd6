"""Errata of §5."""

from fractions import Fraction

from hgtref.paper.impossibility.theorem3_coupling import has_cut, has_no_in_move, twin_trees
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers
from hgtref.paper.trees import RootedTree
from hgtref.verify.errata.record import (
    Counterexample,
    ExampleTree,
    Interpretation,
    Severity,
    erratum,
)


def _compare_trees(adjective: str, first: RootedTree, second: RootedTree) -> Interpretation:
    are_equal = first == second
    return Interpretation(are_equal, f"the {adjective} trees {'agree' if are_equal else 'differ'}")


@erratum(
    "E10",
    "theorem3",
    Severity.SLIP,
    where="The proof of Theorem 3",
    title="The coupled trees agree only once they are pruned",
    problem="The proof calls the two outcomes of the process identical, but each keeps the dead "
    "ends of its own species tree, and these can differ.",
    correction="Compare the pruned gene trees, with their roots and lengths.",
)
def compare_coupled_outcomes() -> Counterexample:
    """Apply one list of events, with a cut and no in-move, to both species trees."""
    twins = twin_trees(2)
    species = twins.first
    donor = max(species.leaves)
    # Every leaf inside receives a transfer from outside, and so does one cherry, before them.
    cherries = (species.cluster[species.parent[leaf]] for leaf in (min(twins.inside), donor))
    events = [Transfer(Fraction(9, 2), *cherries)]
    events += [
        Transfer(5 + Fraction(index, 10), frozenset([leaf]), frozenset([donor]))
        for index, leaf in enumerate(sorted(twins.inside), start=1)
    ]
    first, second = (apply_transfers(tree, events) for tree in (species, twins.second))
    pruned = _compare_trees("pruned", first.gene_tree, second.gene_tree)
    is_proof_event = has_cut(twins, events) and has_no_in_move(twins, events)
    # The swapped subtrees are the first and third of the four below this node.
    ancestor = species.mrca(*twins.inside)
    return Counterexample(
        f"With 64 species, {len(events)} transfers replace every lineage of the two swapped "
        "subtrees by one from outside them, so that both of the proof's events hold.",
        _compare_trees("raw", first.raw, second.raw),
        Interpretation(is_proof_event and pruned.holds, pruned.observed),
        [
            ExampleTree(title, history.raw.induced(ancestor, history.raw.descendants(ancestor)))
            for title, history in (("First raw outcome", first), ("Second raw outcome", second))
        ],
        "The clade that contains both swapped subtrees, in each raw outcome. The dead ends differ.",
    )
