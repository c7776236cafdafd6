"""Random valid arguments for each operation.

Thresholds such as ε are mostly copied from the drawn trees, so that comparisons are ties.
"""

from collections.abc import Callable, Mapping
from typing import Any

from hgtref.conform.cases.generator import CaseGenerator
from hgtref.conform.json_values import Json
from hgtref.conform.reference.copies import compute_node_names
from hgtref.conform.reference.coupling import get_twin_trees
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.distortions.lemma02_building_truncation import build_truncation
from hgtref.paper.impossibility.theorem3_coupling import transfer_rates
from hgtref.paper.model.def02_species_metric import Pair, leaf_metric
from hgtref.paper.model.def04_transfer_process import apply_transfers, total_weight
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def07_contraction import contract, short_splits
from hgtref.paper.model.def09_distortion import distort
from hgtref.paper.trees import Node, Number, RootedTree, join, unroot

SAMPLE_SIZE = 2_000
_MAX_SAMPLER_LEAVES = 5
_MAX_EXPECTED_TRANSFERS = 4
_DILUTION_DEPTHS = 3, 4, 5, 3, 4, 5, 1, 2, 7

type _Arguments = dict[str, Any]
type _ArgumentGenerator = Callable[[CaseGenerator, int], _Arguments]


def _list_edge_rates(species_tree: RootedTree, rates: Mapping[Node, Number]) -> list[_Arguments]:
    return [{"edge": species_tree.cluster[edge], "rate": rate} for edge, rate in rates.items()]


def _draw_irregular_tree(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {
        "tree": generator.draw_gene_tree(
            generator.draw_species_tree(max_leaves), 2, generator.draw_integer(0, 3)
        )
    }


def _draw_topology(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {"tree": _draw_irregular_tree(generator, max_leaves)["tree"].topology()}


def _draw_tree_pair(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    first, second = (
        generator.draw_gene_tree(species_tree, 1, generator.draw_integer(0, 2)) for _ in range(2)
    )
    return {
        "first": join(first.topology()) if generator.draw_boolean(6) else first,
        "second": second,
    }


def _draw_transfer_arguments(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    rates = _list_edge_rates(species_tree, generator.draw_rates(species_tree))
    return {
        "species": species_tree,
        "transfers": generator.draw_transfers(species_tree, max_leaves + 2),
        "edge_rates": rates,
    }


def _draw_history(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    return {
        "history": apply_transfers(
            species_tree, generator.draw_transfers(species_tree, 2 * max_leaves)
        ).raw
    }


def _draw_gene_and_epsilon(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    gene = generator.draw_gene_tree(
        generator.draw_species_tree(max_leaves), 2, generator.draw_integer(0, 2)
    )
    return {"gene": gene, "epsilon": gene.length[generator.draw_element(gene.nodes[1:])]}


def _draw_contraction(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    arguments = _draw_gene_and_epsilon(generator, max_leaves)
    splits = generator.draw_subset(
        short_splits(arguments["gene"], arguments["epsilon"] + generator.draw_integer(0, 1)), 3
    )
    observed = contract(arguments["gene"], splits).rooted
    if generator.draw_boolean(4):  # Lets `observed` have a split that the gene tree lacks.
        internal_nodes = [node for node in arguments["gene"].nodes[1:] if isinstance(node, int)]
        arguments["gene"] = arguments["gene"].spliced(generator.draw_subset(internal_nodes, 2))
    return {"observed": observed, **arguments}


def _draw_distortion(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    gene = generator.draw_gene_tree(species_tree, 1)
    template = (
        generator.draw_gene_tree(species_tree, 1) if generator.draw_boolean(5) else gene
    ).suppressed()
    observed = distort(
        template,
        {node: generator.draw_quarters(-2, 2) for node in generator.draw_subset(template.nodes, 3)},
    )
    true_metric = leaf_metric(gene)
    errors = sorted(
        {
            abs(float(distance - true_metric[pair]))
            for pair, distance in leaf_metric(observed).items()
        }
    )
    return {"observed": observed, "gene": gene, "epsilon": generator.draw_element(errors[-2:])}


def _draw_leaf_subset(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    pattern = generator.draw_species_tree(max_leaves).topology()
    dropped = [pattern.cluster[node] for node in generator.draw_subset(pattern.nodes[1:], 2)]
    return {"pattern": pattern, "leaves": pattern.leaves.difference(*dropped)}


def _draw_pattern_and_tree(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    largest = sorted(species_tree.nodes, key=lambda node: -len(species_tree.cluster[node]))[:3]
    tree = generator.draw_gene_tree(species_tree, 3, generator.draw_integer(0, 3)).topology()
    return {
        "pattern": subtree_below(species_tree, generator.draw_element(largest)).topology(),
        "tree": tree,
    }


def _draw_pattern_at_node(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    arguments = _draw_pattern_and_tree(generator, max_leaves)
    tree = unroot(arguments["tree"])
    names, roots = compute_node_names(tree), unrooted_copy_roots(arguments["pattern"], tree)
    candidates = (
        roots.union(*(tree.neighbours[root] for root in roots))
        if generator.draw_boolean(2)
        else roots
    )
    return {
        **arguments,
        "node": generator.draw_element(sorted((names[n] for n in candidates or names), key=sorted)),
    }


def _draw_conservation(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    node = species_tree.cluster[generator.draw_element(species_tree.nodes[:3])]
    return {
        "species": species_tree,
        "transfers": generator.draw_transfers(species_tree, 2),
        "node": node,
    }


def _draw_node_pair(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    first, second = (
        generator.draw_element(species_tree.nodes[1:]),
        generator.draw_element(species_tree.nodes[1:]),
    )
    depth_difference = abs(float(species_tree.depth[first] - species_tree.depth[second]))
    return {
        "species": species_tree,
        "first": species_tree.cluster[first],
        "second": species_tree.cluster[second],
        "gene": generator.draw_gene_tree(species_tree, 2),
        "reach": max(0, species_tree.distance(first, second) + generator.draw_quarters(-1, 1)),
        "epsilon": generator.draw_quarters(0, 2),
        "max_time": max(0, depth_difference + generator.draw_quarters(-1, 1)),
    }


def _draw_measured_genes(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {"genes": generator.draw_gene_trees(max_leaves)}


def _draw_topologies(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {"genes": [gene.topology() for gene in generator.draw_gene_trees(max_leaves)]}


def _draw_mixed_genes(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    genes = generator.draw_gene_trees(max_leaves)
    topology_count = generator.draw_element([0, len(genes), 1])
    return {"genes": [gene.topology() for gene in genes[:topology_count]] + genes[topology_count:]}


def _draw_noisy_metric(
    generator: CaseGenerator, species_tree: RootedTree
) -> tuple[dict[Pair, Number], _Arguments]:
    metric = dict(sorted(leaf_metric(species_tree).items()))
    for pair in generator.draw_subset(list(metric), len(species_tree.leaves)):
        metric[pair] = max(0, metric[pair] + generator.draw_quarters(-6, 6))
    epsilon = generator.draw_quarters(0, 2)
    return metric, {
        "reach": generator.draw_element(list(metric.values())) + epsilon,
        "epsilon": epsilon,
    }


def _draw_distances_and_species(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    metric, bounds = _draw_noisy_metric(generator, species_tree)
    rows = [
        [*pair[:: generator.draw_element([1, -1])], distance] for pair, distance in metric.items()
    ]
    return {"distances": rows, "species": species_tree, **bounds}


def _draw_distances(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {
        name: value
        for name, value in _draw_distances_and_species(generator, max_leaves).items()
        if name != "species"
    }


def _draw_truncation(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    metric, bounds = _draw_noisy_metric(generator, species_tree)
    forest = build_truncation(metric, **bounds)
    bounds["reach"] += generator.draw_element([0, 0, bounds["epsilon"], 1])
    return {"forest": forest, "species": species_tree, **bounds}


def _draw_pruning(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(max_leaves)
    source = unroot(generator.draw_gene_tree(species_tree, 1, 0))
    nodes = [node for node in source.rooted.nodes if node in source.neighbours]
    sides = [(u, v) for u in nodes for v in nodes if v in source.neighbours[u]]
    forest = [
        source.rooted_at(node, away_from=other) for other, node in generator.draw_subset(sides, 3)
    ]
    return {"forest": forest, "species": species_tree.topology()}


def _draw_height(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    return {"height": generator.draw_integer(1, 2)}


def _draw_coupled_transfers(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    height = 2 if generator.draw_boolean(16) else 1
    twins = get_twin_trees(height)
    inside = [edge for edge, rate in transfer_rates(twins, 1).items() if rate]
    return {
        "height": height,
        "transfers": generator.draw_transfers(twins.first, 2 * max_leaves, inside),
    }


def _draw_sampler_arguments(generator: CaseGenerator, max_leaves: int) -> _Arguments:
    species_tree = generator.draw_species_tree(min(max_leaves, _MAX_SAMPLER_LEAVES))
    rate = generator.draw_quarters(2, 6)
    while total_weight(species_tree, rate) > _MAX_EXPECTED_TRANSFERS:
        rate /= 2
    rates = {edge: rate * factor for edge, factor in generator.draw_rates(species_tree, 0).items()}
    return {
        "species": species_tree,
        "rate": rate,
        "edge_rates": _list_edge_rates(species_tree, rates),
        "count": SAMPLE_SIZE,
        "seed": generator.draw_integer(0, 2**31 - 1),
    }


def _add_depth(draw: _ArgumentGenerator) -> _ArgumentGenerator:
    return lambda generator, max_leaves: {
        **draw(generator, max_leaves),
        "depth": generator.draw_element(_DILUTION_DEPTHS),
    }


_ARGUMENT_GENERATORS: dict[str, _ArgumentGenerator] = {
    "is_species_phylogeny": _draw_irregular_tree,
    "leaf_distances": _draw_irregular_tree,
    "leafsomorphic": _draw_tree_pair,
    "raw_history": _draw_transfer_arguments,
    "prune": _draw_history,
    "apply_transfers": _draw_transfer_arguments,
    "splits": _draw_topology,
    "contract": _draw_gene_and_epsilon,
    "is_contraction": _draw_contraction,
    "distort": _draw_gene_and_epsilon,
    "is_distortion": _draw_distortion,
    "is_diluted_subtree": _draw_leaf_subset,
    "contains_diluted": _draw_pattern_and_tree,
    "diluted_root": _draw_pattern_and_tree,
    "find_diluted": _draw_pattern_and_tree,
    "unrooted_diluted_roots": _draw_pattern_and_tree,
    "find_diluted_at": _draw_pattern_at_node,
    "is_conserved": _draw_conservation,
    "deep_distance": _draw_node_pair,
    "median_distances": _draw_measured_genes,
    "is_truncation": _draw_truncation,
    "build_truncation": _draw_distances,
    "truncation_clusters": _draw_distances_and_species,
    "theorem2": _draw_measured_genes,
    "median_graph_distances": _draw_topologies,
    "cherries": _draw_topologies,
    "is_pruning": _draw_pruning,
    "is_edge_disjoint_pruning": _draw_pruning,
    "theorem1": _draw_topologies,
    "median_tree": _draw_mixed_genes,
    "quartet_tree": _draw_topologies,
    "twin_trees": _draw_height,
    "couple": _draw_coupled_transfers,
    "sample_transfers": _draw_sampler_arguments,
    "sample_gene_trees": _draw_sampler_arguments,
    "is_deeper_diluted_subtree": _add_depth(_draw_leaf_subset),
    "deeper_diluted_root": _add_depth(_draw_pattern_and_tree),
    "deeper_unrooted_roots": _add_depth(_draw_pattern_and_tree),
    "deeper_theorem2": _add_depth(_draw_measured_genes),
    "deeper_theorem1": _add_depth(_draw_topologies),
}


def draw_arguments(op: str, generator: CaseGenerator, max_leaves: int) -> Json:
    """Return valid JSON arguments for `op`, whose trees have at most `max_leaves` leaves."""
    return generator.serialize_arguments(**_ARGUMENT_GENERATORS[op](generator, max_leaves))
