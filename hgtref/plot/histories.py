"""Figures of transfer histories, conserved diluted subtrees and Theorem 3's coupling."""

from collections.abc import Sequence

from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy
from hgtref.paper.impossibility.theorem3_coupling import Twins, coupled_gene_trees
from hgtref.paper.model.def04_transfer_process import History, Transfer
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.trees import Node, RootedTree
from hgtref.plot.layout import sort_tips
from hgtref.plot.panels import Panel, draw_trees
from hgtref.plot.picture import BLUE, GREEN, PURPLE, Picture

_ARROW_LEGEND = "Arrows run from donor to recipient"
_MAX_LABELLED_LEAVES = 8


def _get_leaf_order(species: RootedTree) -> list[str]:
    return [str(tip) for tip in sort_tips(species, sorted(species.leaves))]


def draw_transfers(history: History, caption: str = "") -> Picture:
    """Draw the species tree with one gene's transfers, beside the resulting gene tree.

    Parameters
    ----------
    history : History
        The gene's history.
    caption : str
        The figure caption.
    """
    return draw_trees(
        Panel(history.species, "Species tree", _ARROW_LEGEND, transfers=history.transfers),
        Panel(history.gene_tree, "Gene tree", order=_get_leaf_order(history.species)),
        caption=caption,
    )


def draw_diluted_copy(history: History, *nodes: Node, caption: str = "") -> Picture:
    """Draw the species and gene trees, highlighting diluted subtrees and their copies.

    Parameters
    ----------
    history : History
        The gene's history.
    *nodes : Node
        The species nodes whose subtrees are searched for with Proposition 2. Defaults to the root.
        A node with no copy is marked with a plain dot.
    caption : str
        The figure caption.
    """
    species, gene = history.species, history.gene_tree
    nodes = nodes or (species.root,)
    originals, copies, colours, unmatched = [], [], [], []
    for index, node in enumerate(nodes):
        if (copy := find_diluted_copy(subtree_below(species, node), gene)) is None:
            unmatched.append(node)
            continue
        originals.append(species.spanning(copy.leaves, node))
        copies.append(copy)
        colours.append((BLUE, GREEN, PURPLE)[index % 3])
    return draw_trees(
        Panel(
            species,
            "Species tree",
            _ARROW_LEGEND,
            originals,
            colours,
            marks=dict.fromkeys(unmatched, ""),
            transfers=history.transfers,
        ),
        Panel(
            gene,
            "Gene tree",
            f"Copies found: {len(copies)} of {len(nodes)}",
            copies,
            colours,
            order=_get_leaf_order(species),
        ),
        caption=caption,
    )


def draw_coupling(twins: Twins, transfers: Sequence[Transfer], caption: str = "") -> Picture:
    """Draw Theorem 3's two species trees under the same transfers, above their gene trees.

    Parameters
    ----------
    twins : Twins
        The coupled species trees. The leaves of each swapped subtree have one colour throughout.
    transfers : sequence of Transfer
        Transfers that are valid on both trees.
    caption : str
        The figure caption.
    """
    order = sorted(twins.first.leaves)
    leaves_a, leaves_b = (sorted(side) for side in twins.swapped)
    swap = dict(zip(leaves_a + leaves_b, leaves_b + leaves_a, strict=True))
    show_names = len(order) <= _MAX_LABELLED_LEAVES
    gene_trees = coupled_gene_trees(twins, transfers)
    verdict = "The two gene trees " + ("are equal" if gene_trees[0] == gene_trees[1] else "differ")

    def build_species_panel(tree: RootedTree, title: str, leaves: list[str]) -> Panel:
        highlighted = [tree.spanning(side) for side in twins.swapped]
        return Panel(
            tree,
            title,
            _ARROW_LEGEND,
            highlighted,
            transfers=transfers,
            names=show_names,
            order=leaves,
        )

    def build_gene_panel(tree: RootedTree, title: str) -> Panel:
        highlighted = [RootedTree.of(leaf) for leaf in leaves_a + leaves_b]
        colours = [BLUE] * len(leaves_a) + [GREEN] * len(leaves_b)
        return Panel(tree, title, verdict, highlighted, colours, names=show_names)

    return draw_trees(
        build_species_panel(twins.first, "First species tree", order),
        build_species_panel(twins.second, "Its twin", [swap.get(leaf, leaf) for leaf in order]),
        build_gene_panel(gene_trees[0], "Gene tree on the first"),
        build_gene_panel(gene_trees[1], "Gene tree on the twin"),
        caption=caption,
    )
