"""Checks that the two algorithms depend on neither the order of genes nor the names of leaves."""

from collections.abc import Mapping, Sequence
from itertools import product

from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions.agglomeration import Step
from hgtref.paper.distortions.prop2_finding_copies import copy_leaves, match_pattern
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.trees import Node, RootedTree, join, unroot
from hgtref.verify.methods.properties import Draw, for_all


def _relabel_tree(tree: RootedTree, new_label: Mapping[Node, Node]) -> RootedTree:
    edges = ((parent, new_label.get(node, node), length) for parent, node, length in tree.edges())
    return RootedTree.of(new_label.get(tree.root, tree.root), edges)


def _draw_genes_and_labels(draw: Draw) -> tuple[list[RootedTree], dict[Node, Node]]:
    species = draw(strategies.species_trees(4, 8))
    genes = draw(st.lists(strategies.gene_trees(species, 2), min_size=2, max_size=4))
    leaves = sorted(species.leaves)
    return genes, dict(zip(leaves, draw(st.permutations(leaves)), strict=True))


def _are_equal_until_tie(
    steps: Sequence[Step], others: Sequence[Step], new_label: Mapping[Node, Node]
) -> bool:
    """Return True if two runs make the same joins, up to a choice between equal medians."""
    for step, other in zip(steps, others, strict=False):
        if step.median != other.median:
            return False
        if _relabel_tree(join(step.first, step.second), new_label) != join(
            other.first, other.second
        ):
            return True
        if step.voters != other.voters:
            return False
    return len(steps) == len(others)


@for_all("theorem1", 30)
def check_picking_symmetry(draw: Draw) -> bool:
    """Check that the order of genes has no effect, and that leaf labels only break ties."""
    genes, new_label = _draw_genes_and_labels(draw)
    picking = pick_cherries([unroot(gene) for gene in genes])
    reordered = pick_cherries([unroot(gene) for gene in draw(st.permutations(genes))])
    relabelled = pick_cherries([unroot(_relabel_tree(gene, new_label)) for gene in genes])
    return picking == reordered and _are_equal_until_tie(picking.steps, relabelled.steps, new_label)


def _is_leaf_choice_irrelevant(steps: Sequence[Step], genes: Sequence[RootedTree]) -> bool:
    """Return True if each vote on these joins is the same for every choice in step 2(d)."""
    for step, gene in product(steps, genes):
        matches = (match_pattern(tree, gene) for tree in (step.first, step.second))
        choices = product(*(copy_leaves(match, every_copy=True) for match in matches))
        if len({gene.distance(u, v) for u, v in choices}) > 1:
            return False
    return True


@for_all("theorem2", 40, conditional=True)
def check_linkage_symmetry(draw: Draw) -> bool | None:
    """Check that gene order has no effect, and labels only break ties or pick step 2(d)'s leaf."""
    genes, new_label = _draw_genes_and_labels(draw)
    linkage, reordered = link_clusters(genes), link_clusters(draw(st.permutations(genes)))
    if linkage != reordered:
        return False
    others = [_relabel_tree(gene, new_label) for gene in genes]
    relabelled = link_clusters(others)
    if _is_leaf_choice_irrelevant(linkage.steps, genes) and _is_leaf_choice_irrelevant(
        relabelled.steps, others
    ):
        return _are_equal_until_tie(linkage.steps, relabelled.steps, new_label)
    return None
