"""Checks of the definitions of §2 that are deterministic."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import networkx as nx
from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.model.def01_species_phylogeny import height, is_species_phylogeny
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def03_gene_tree import is_gene_tree
from hgtref.paper.model.def05_real_subtree import is_real_subtree, iter_real_subtrees
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.model.def07_contraction import contract, is_contraction, worst_contraction
from hgtref.paper.model.def08_bounded_rates import Interval, has_bounded_rates
from hgtref.paper.model.def09_distortion import is_distortion, worst_distortion
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, unroot
from hgtref.strategies.trees import positive_numbers
from hgtref.verify.check import CheckConfig, Evidence, Outcome, check
from hgtref.verify.methods.enumeration import check_all_cases, list_shapes
from hgtref.verify.methods.properties import Draw, for_all


def _lengthen_edge(tree: RootedTree, edge: Node, extra: Fraction) -> RootedTree:
    return tree.with_lengths({**tree.length, edge: tree.length[edge] + extra})


@for_all("def1")
def check_species_phylogenies(draw: Draw) -> bool:
    """Check that a tree built from node heights is a phylogeny, until one edge is lengthened."""
    tree = draw(strategies.species_trees())
    changed = _lengthen_edge(tree, draw(st.sampled_from(tree.nodes[1:])), Fraction(1, 10**12))
    return is_species_phylogeny(tree) and not is_species_phylogeny(changed)


@for_all("def2")
def check_species_metric(draw: Draw) -> bool:
    """Check that the metric is networkx's shortest path length, and twice the age of the MRCA."""
    tree = draw(strategies.species_trees())
    paths = dict(nx.shortest_path_length(tree.graph.to_undirected(), weight="length"))
    metric = leaf_metric(tree)
    return all(
        metric[u, v] == paths[u][v] == 2 * height(tree, tree.mrca(u, v))
        for u, v in combinations(sorted(tree.leaves), 2)
    )


@for_all("def3")
def check_gene_trees(draw: Draw) -> bool:
    """Check that every pruned history is a gene tree of its species, and not of fewer species."""
    history = draw(strategies.histories(strategies.species_trees(3), clock=False))
    species, gene = history.species, history.gene_tree
    fewer = species.restricted(species.leaves - {min(species.leaves)})
    return is_gene_tree(gene, species) and not is_gene_tree(gene, fewer)


@check("def5", Evidence.EXHAUSTIVE)
def check_real_subtrees(config: CheckConfig) -> Outcome:
    """Check that the real subtrees are the connected node sets whose tips are all leaves."""

    def holds(tree: RootedTree) -> bool:
        sets = (s for size in range(len(tree.nodes)) for s in combinations(tree.nodes, size + 1))
        connected = (s for s in sets if all(tree.parent[node] in s for node in s[1:]))
        parts = [tree.induced(nodes[0], nodes) for nodes in connected]
        real = [p.nodes for p in parts if all(p.children[n] or n in tree.leaves for n in p.nodes)]
        accepted = [part.nodes for part in parts if is_real_subtree(part, tree)]
        return accepted == real and set(real) == {part.nodes for part in iter_real_subtrees(tree)}

    max_leaves = config.choose_size(5, 7)
    cases = ((tree,) for tree in list_shapes(max_leaves, polytomies=True))
    return check_all_cases(cases, holds, f"every shape with up to {max_leaves} leaves")


def _subdivide_edges(tree: RootedTree, draw: Draw) -> RootedTree:
    """Return the tree with some edges subdivided, and its edges given in another order."""
    parent = dict(tree.parent)
    for new_node, node in enumerate(
        draw(st.lists(st.sampled_from(tree.nodes[1:]), max_size=4)), 100
    ):
        parent[new_node], parent[node] = parent[node], new_node
    order = draw(st.permutations(list(parent)))
    return RootedTree.of(tree.root, ((parent[node], node, None) for node in order))


@for_all("def6")
def check_leafsomorphism_equivalence(draw: Draw) -> bool:
    """Check that leafsomorphism is an equivalence that ignores subdivision and child order."""
    trees = draw(st.lists(strategies.rooted_trees(3, 4, polytomies=True), min_size=2, max_size=3))
    subdivided = [_subdivide_edges(tree, draw) for tree in trees]
    all_trees = trees + subdivided
    classes = [
        {i for i, other in enumerate(all_trees) if leafsomorphic(tree, other)} for tree in all_trees
    ]
    return all(map(leafsomorphic, trees, subdivided, strict=True)) and all(
        i in members and all(classes[j] == members for j in members)
        for i, members in enumerate(classes)
    )


@for_all("def6", 100)
def check_leafsomorphism_by_networkx(draw: Draw) -> bool:
    """Check that subdivided trees are leafsomorphic exactly if the originals are isomorphic."""
    first, second = draw(
        strategies.pattern_gene_pairs(6).filter(lambda p: all(t.parent for t in p))
    )
    graphs = [nx.DiGraph(tree.graph) for tree in (first, second)]
    for graph in graphs:
        nx.set_node_attributes(graph, {n: n for n in graph if isinstance(n, str)}, "label")
    isomorphic = nx.vf2pp_is_isomorphic(graphs[0], graphs[1], "label", default_label="")
    return (
        leafsomorphic(_subdivide_edges(first, draw), _subdivide_edges(second, draw)) == isomorphic
    )


def _contract_with_networkx(gene: RootedTree, epsilon: Fraction) -> UnrootedTree:
    graph = nx.Graph(gene.graph.to_undirected())
    left, right = gene.children[gene.root]
    graph.remove_node(gene.root)
    graph.add_edge(left, right, length=gene.length[left] + gene.length[right])
    internal = (edge for edge in graph.edges if gene.leaves.isdisjoint(edge))
    short = nx.Graph([edge for edge in internal if graph.edges[edge]["length"] <= epsilon])
    fused = {node: min(group) for group in nx.connected_components(short) for node in group}
    graph = nx.relabel_nodes(graph, fused)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return UnrootedTree(graph)


@for_all("def7")
def check_contractions(draw: Draw) -> bool:
    """Check that short edges may be contracted, as networkx contracts them, and long ones not."""
    gene = draw(strategies.gene_trees(strategies.species_trees(4), clock=False))
    epsilon = draw(positive_numbers)
    worst = _contract_with_networkx(gene, epsilon)
    return (
        worst == worst_contraction(gene, epsilon)
        and is_contraction(draw(strategies.contractions(gene, epsilon)), gene, epsilon)
        and all(
            is_contraction(contract(gene, [split]), gene, epsilon) != (split in worst.splits)
            for split in unroot(gene).splits
        )
    )


@for_all("def8")
def check_bounded_rates(draw: Draw) -> bool:
    """Check that a model meets the bounds that its times and rates span, and no narrower ones."""
    model = draw(strategies.bounded_models())
    name = draw(st.sampled_from(["time", "transfer_rate", "substitution_rate"]))
    span, step = getattr(model.bounds, name), Fraction(1, 1000)
    narrower = [Interval(span.low + step, span.high + step)]
    if span.high:
        narrower.append(Interval(min(span.low, step), span.high - step))
    verdicts = [
        has_bounded_rates(bounds, model.species, model.transfer_rate, [model.substitution_rate])
        for bounds in (model.bounds, *(replace(model.bounds, **{name: i}) for i in narrower))
    ]
    return verdicts[0] and not any(verdicts[1:])


@for_all("def9")
def check_distortions(draw: Draw) -> bool:
    """Check that moving nodes gives ε-distortions, and an error above ε on one leaf does not."""
    gene, epsilon = draw(strategies.gene_trees(clock=False)), draw(positive_numbers)
    allowed = [draw(strategies.distortions(gene, epsilon)), worst_distortion(gene, epsilon)]
    allowed.append(_lengthen_edge(gene, min(gene.leaves), epsilon))
    invalid = _lengthen_edge(gene, min(gene.leaves), epsilon + Fraction(1, 10**12))
    return all(is_distortion(tree, gene, epsilon) for tree in allowed) and not is_distortion(
        invalid, gene, epsilon
    )
