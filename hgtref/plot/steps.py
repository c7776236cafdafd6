"""Figures of the two reconstruction algorithms, one per join."""

from collections.abc import Iterator, Sequence

from hgtref.paper.contractions.def14_pruning import full_subtree
from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.contractions.theorem1_cherry_picking import Picking
from hgtref.paper.distortions.agglomeration import Step
from hgtref.paper.distortions.prop2_finding_copies import copy_leaves, match_pattern
from hgtref.paper.distortions.theorem2_single_linkage import Linkage
from hgtref.paper.trees import RootedTree, UnrootedTree, join
from hgtref.plot.panels import Panel, draw_trees
from hgtref.plot.picture import BLUE, GREEN, INK, Picture

_PAIR_COLOURS = BLUE, GREEN
_GENE_TITLE = "One of the genes"


def draw_pruning_steps(picking: Picking, gene: UnrootedTree | None = None) -> list[Picture]:
    """Draw Theorem 1's pruning before each join, and at termination.

    The pair about to be joined is coloured, the rest of the pruning is in the foreground colour,
    and the edges not yet reconstructed are faint.

    Parameters
    ----------
    picking : Picking
        The result of Theorem 1's algorithm.
    gene : UnrootedTree, optional
        A gene tree. A second panel shows its copies of the pair, and its vote.
    """
    result_tree = picking.tree

    def build_panel(subtrees: Sequence[RootedTree], title: str, colours: Sequence[str]) -> Panel:
        highlighted = [side for subtree in subtrees if (side := full_subtree(subtree, result_tree))]
        note = f"Edges in the pruning: {sum(len(subtree.parent) for subtree in subtrees)}"
        return Panel(result_tree, title, note, highlighted, colours)

    pictures = []
    for number, (step, subtrees) in enumerate(_iter_forests(picking.steps), start=1):
        panels = [
            build_panel(subtrees, f"Before join {number}", [*_PAIR_COLOURS, *[INK] * len(subtrees)])
        ]
        panels += [_build_graph_vote_panel(step, gene)] if gene else []
        pictures.append(draw_trees(*panels, caption=_format_caption(step, "graph distance")))
    caption = f"It stalls: {picking.stall}." if picking.stall else "These trees meet at one node."
    return [
        *pictures,
        _draw_final_step(build_panel(picking.pruning, "The end", [INK]), gene, caption),
    ]


def draw_linkage_steps(linkage: Linkage, gene: RootedTree | None = None) -> list[Picture]:
    """Draw Theorem 2's clusters before each join, and at termination, as `draw_pruning_steps` does.

    Parameters
    ----------
    linkage : Linkage
        The result of Theorem 2's algorithm.
    gene : RootedTree, optional
        A gene tree. A second panel shows its copies of the pair, and its vote.
    """
    result_tree = linkage.tree

    def build_panel(subtrees: Sequence[RootedTree], title: str, colours: Sequence[str]) -> Panel:
        return Panel(
            result_tree,
            title,
            "",
            [result_tree.spanning(subtree.leaves) for subtree in subtrees],
            colours,
        )

    pictures = []
    for number, (step, subtrees) in enumerate(_iter_forests(linkage.steps), start=1):
        panels = [
            build_panel(subtrees, f"Before join {number}", [*_PAIR_COLOURS, *[INK] * len(subtrees)])
        ]
        panels += [_build_length_vote_panel(step, gene)] if gene else []
        pictures.append(draw_trees(*panels, caption=_format_caption(step, "distance")))
    caption = (
        f"It stalls: {linkage.stall}." if linkage.stall else "One cluster holds every species."
    )
    return [
        *pictures,
        _draw_final_step(build_panel(linkage.forest, "The end", [INK]), gene, caption),
    ]


def _draw_final_step(
    outcome: Panel, gene: RootedTree | UnrootedTree | None, caption: str
) -> Picture:
    return draw_trees(outcome, *([Panel(gene, _GENE_TITLE)] if gene else []), caption=caption)


def _iter_forests(steps: Sequence[Step]) -> Iterator[tuple[Step, list[RootedTree]]]:
    """Yield each step with the forest before it: the pair to join, then other non-leaf trees."""
    forest: list[RootedTree] = []
    for step in steps:
        forest = [tree for tree in forest if tree not in (step.first, step.second)]
        yield step, [step.first, step.second, *forest]
        forest.append(join(step.first, step.second))


def _format_leaf_set(tree: RootedTree) -> str:
    labels = ", ".join(sorted(tree.leaves))
    return labels if len(tree.leaves) == 1 else f"{{{labels}}}"


def _format_caption(step: Step, measure: str) -> str:
    first, second = (_format_leaf_set(subtree) for subtree in (step.first, step.second))
    return (
        f"Join {first} and {second}. Median {measure}: {float(step.median):.3g}. "
        f"Genes voting: {step.voters}."
    )


def _iter_patterns(step: Step, gene: RootedTree | UnrootedTree) -> Iterator[tuple[RootedTree, str]]:
    """Yield each tree of the pair, restricted to the gene's leaves, with its colour."""
    for subtree, colour in zip((step.first, step.second), _PAIR_COLOURS, strict=True):
        if shared_leaves := subtree.leaves & gene.leaves:
            yield subtree.restricted(shared_leaves), colour


def _build_graph_vote_panel(step: Step, gene: UnrootedTree) -> Panel:
    copies = {}
    for pattern, colour in _iter_patterns(step, gene):
        roots = list(unrooted_copy_roots(pattern, gene))
        if len(roots) == 1 and (copy := find_copy_at(pattern, gene, roots[0])):
            copies[colour] = copy
    vote = "No vote: a tree has no root here, or several"
    if len(copies) == 2:
        vote = f"Its vote: {gene.distances_from(copies[BLUE].root)[copies[GREEN].root]}"
    return Panel(gene, _GENE_TITLE, vote, list(copies.values()), list(copies))


def _build_length_vote_panel(step: Step, gene: RootedTree) -> Panel:
    copies, leaves = {}, []
    for pattern, colour in _iter_patterns(step, gene):
        match = match_pattern(pattern, gene)
        if match.leaf is not None:
            copies[colour] = gene.spanning(copy_leaves(match, every_copy=False))
            leaves.append(match.leaf)
    vote = "No vote: a cluster has no copy here"
    if len(copies) == 2:
        vote = f"Its vote: {float(gene.distance(*leaves)):.3g}"
    return Panel(gene, _GENE_TITLE, vote, list(copies.values()), list(copies))
