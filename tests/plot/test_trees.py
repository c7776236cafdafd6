"""Tree figures, checked through their Matplotlib artists and their HTML."""

import io
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex

from hgtref import plot
from hgtref.errors import InputError
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.impossibility.theorem3_coupling import draw_coupled, genes_agree, twin_trees
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.paper.model.species_trees import balanced_tree, caterpillar_tree, yule_tree
from hgtref.paper.trees import RootedTree, read_rooted, read_unrooted, unroot
from hgtref.plot import Panel, layout
from hgtref.plot.example import clade, draw_histories, history, species, transfer


def get_texts(axes):
    return [text.get_text() for text in axes.texts]


def get_bold_leaves(axes):
    bold = (text.get_text() for text in axes.texts if text.get_weight() == "bold")
    return "".join(sorted(text for text in bold if len(text) == 1))


def count_highlighted_edges(axes, colour):
    thick = (lines for lines in axes.collections if lines.get_linewidth()[0] > 2)
    return sum(len(c.get_segments()) for c in thick if to_hex(c.get_color()[0]) == colour)


def get_label_position(axes, leaf):
    return next(text.xy for text in axes.texts if text.get_text() == leaf)


def test_draw_transfers_points_arrow_from_donor_to_recipient():
    gene = apply_transfers(species, [transfer(3.5, donor="m", recipient="b")])
    left, right = plot.draw_transfers(gene).axes
    (arrow,) = left.patches
    ends = left.transData.inverted().transform(left.transData.transform(arrow.get_path().vertices))
    assert ends[0] == pytest.approx([get_label_position(left, "m")[0], 3.5], abs=0.03)
    assert ends[:-1, 0].min() == pytest.approx(get_label_position(left, "b")[0], abs=0.01)
    assert abs(
        get_label_position(right, "b")[0] - get_label_position(right, "m")[0]
    ) == pytest.approx(1 / 16)


def test_draw_transfers_omits_arrow_for_self_transfer():
    gene = apply_transfers(species, [transfer(3.5, donor="m", recipient="m")])
    assert not plot.draw_transfers(gene).axes[0].patches


def test_sort_tips_ignores_one_transferred_leaf():
    tips = layout.sort_tips(history.gene_tree, sorted(species.leaves))
    assert "".join(tip for tip in tips if tip not in "bk") == "acdefghijlmnop"


def test_draw_diluted_copy_highlights_same_leaves_in_both_trees():
    left, right = plot.draw_diluted_copy(history, clade("ah"), clade("ip")).axes
    assert get_bold_leaves(left) == get_bold_leaves(right) == "acdefghijlmnop"
    assert (
        count_highlighted_edges(left, plot.BLUE) == count_highlighted_edges(left, plot.GREEN) == 13
    )


def test_draw_diluted_copy_highlights_nothing_without_copy():
    left, right = plot.draw_diluted_copy(history).axes
    assert get_bold_leaves(left) == get_bold_leaves(right) == ""
    assert "Copies found: 0 of 1" in get_texts(right)


@pytest.mark.parametrize(("height", "rate"), [(1, 0.0), (1, 12.0), (2, 6.0)])
def test_draw_coupling_reports_gene_tree_equality(height, rate):
    twins = twin_trees(height)
    events = draw_coupled(twins, rate, np.random.default_rng(0))
    panels = plot.draw_coupling(twins, events).axes
    assert genes_agree(twins, events) == (rate > 0)
    assert ("The two gene trees are equal" in get_texts(panels[3])) == (rate > 0)
    moves = sum(event.donor != event.recipient for event in events)
    assert [len(axes.patches) for axes in panels] == [moves, moves, 0, 0]


def test_draw_pruning_steps_adds_two_edges_per_join():
    tree = read_unrooted("((((a,b),c),d),(e,f));")
    pictures = plot.draw_pruning_steps(pick_cherries([tree]), tree)
    colours = plot.BLUE, plot.GREEN, plot.INK
    assert [sum(count_highlighted_edges(p.axes[0], c) for c in colours) for p in pictures] == [
        0,
        2,
        4,
        6,
    ]
    assert all("Its vote: 2" in get_texts(picture.axes[1]) for picture in pictures[:-1])
    assert "{a, b} and c" in pictures[1].caption


@pytest.mark.parametrize("rooted", [False, True])
def test_step_figures_show_votes_counted_by_algorithm(rooted):
    genes = [each.gene_tree.restricted("abcdefgh") for each in draw_histories(5, 0.15, seed=3)]
    genes[0] = genes[0].restricted("bcdefgh")
    if rooted:
        outcome, draw = link_clusters(genes), plot.draw_linkage_steps
    else:
        genes = [unroot(gene) for gene in genes]
        outcome, draw = pick_cherries(genes), plot.draw_pruning_steps
    runs = [draw(outcome, gene) for gene in genes]
    assert any(step.voters < len(genes) for step in outcome.steps)
    for number, step in enumerate(outcome.steps):
        notes = [text for run in runs for text in get_texts(run[number].axes[1])]
        votes = sorted(float(note.split()[-1]) for note in notes if note.startswith("Its vote"))
        assert len(votes) == step.voters
        assert votes[(len(votes) - 1) // 2] == pytest.approx(float(step.median), rel=0.01)


def test_step_figures_report_stall():
    (picture,) = plot.draw_pruning_steps(pick_cherries([read_unrooted("(a,b,c,d);")]))
    assert picture.caption.startswith("It stalls: ")
    apart = link_clusters([read_rooted("(a:1,b:1);"), read_rooted("(c:1,d:1);")])
    assert plot.draw_linkage_steps(apart)[-1].caption.startswith("It stalls: ")


@pytest.mark.parametrize("seed", range(5))
def test_unrooted_layout_is_planar(seed):
    tree = unroot(yule_tree(20, np.random.default_rng(seed)))
    positions = layout.compute_unrooted_layout(tree, sorted(tree.leaves))

    def separates(edge, other):
        start, end = (positions[node] for node in edge)
        side_a, side_b = (((positions[node] - start) / (end - start)).imag for node in other)
        return side_a * side_b < -1e-12

    for edge, other in combinations(tree.graph.edges, 2):
        assert not (separates(edge, other) and separates(other, edge))


@pytest.mark.parametrize(
    "tree",
    [
        RootedTree.of("a"),
        read_unrooted("a;"),
        read_unrooted("(a,b);"),
        read_rooted("(a:0,b:0);"),
        history.raw,
        balanced_tree(40),
        unroot(balanced_tree(40)),
        read_rooted("(Prochlorococcus_marinus_MIT9313,Synechococcus_elongatus,b);"),
        read_unrooted("(Prochlorococcus_marinus_MIT9313,Synechococcus_elongatus,b);"),
    ],
    ids=lambda tree: f"{type(tree).__name__}-{len(tree.leaves)}",
)
def test_draw_trees_keeps_labels_inside_figure(tree):
    picture = plot.draw_trees(Panel(tree, "Title", "Note"))
    picture.savefig(io.BytesIO(), format="png")
    assert tree.leaves <= set(get_texts(picture.axes[0]))
    for text in picture.axes[0].texts:
        assert all(picture.bbox.contains(*corner) for corner in text.get_window_extent().corners())


def test_draw_trees_handles_deep_caterpillar():
    tree = caterpillar_tree(1024)
    picture = plot.draw_trees(Panel(tree, names=False), Panel(unroot(tree), names=False))
    assert [len(axes.collections[0].get_segments()) for axes in picture.axes] == [2046, 2045]


def test_draw_trees_shows_lengths_marks_and_cut():
    tree = read_rooted("((a:1,b:1):1.5,c:2.5);")
    (axes,) = plot.draw_trees(Panel(tree, lengths=True, marks={tree.root: "r"}, cut=2)).axes
    assert {"1", "1.5", "2.5", "r"} <= set(get_texts(axes))
    assert any(list(line.get_ydata()) == [2, 2] for line in axes.lines)


def test_draw_trees_widens_highlight_under_overlapping_one():
    (axes,) = plot.draw_trees(
        Panel(species, lit=[species.spanning("ac"), species.spanning("ad")])
    ).axes
    widths = {}
    for lines in axes.collections:
        widths[to_hex(lines.get_color()[0])] = lines.get_linewidth()[0], len(lines.get_segments())
    assert widths[plot.BLUE][0] > widths[plot.GREEN][0]
    assert widths[plot.BLUE][1] == 3


def test_html_has_one_svg_per_panel_in_current_color():
    picture = plot.draw_transfers(history)
    page = picture._repr_html_()
    panels = list(ElementTree.fromstring(page).iter("svg"))
    labels = [{text.text for text in svg.iter("text")} for svg in panels]
    assert [("Species tree" in w, "Gene tree" in w) for w in labels] == [
        (True, False),
        (False, True),
    ]
    for svg in panels:
        _, _, width, height = map(float, svg.get("viewBox").split())
        coordinates = [(float(text.get("x")), float(text.get("y"))) for text in svg.iter("text")]
        assert all(0 < x < width and 0 < y < height for x, y in coordinates)
    assert "currentColor" in page
    assert plot.INK not in page
    assert "<style" not in page
    assert all(axes.get_visible() for axes in picture.axes)


def test_html_escapes_labels_and_captions():
    name = '<script>$x^{$ & "#222222"'
    tree = RootedTree.of(0, [(0, name, None), (0, "b", None)])
    page = ElementTree.fromstring(plot.draw_trees(Panel(tree, name), caption=name).html())
    assert not list(page.iter("script"))
    assert [element.text for element in page.iter()].count(name) == 3


@pytest.mark.parametrize(
    ("panels", "message"),
    [
        ([], "at least one panel"),
        ([Panel(species, marks={"z": ""})], "node ids"),
        ([Panel(species, lit=[read_rooted("(a,p);")])], "node ids"),
        ([Panel(unroot(species), transfers=history.transfers)], "dated species tree"),
        ([Panel(balanced_tree(4), transfers=history.transfers)], "dated species tree"),
        ([Panel(balanced_tree(1025))], "at most 1,024 leaves"),
    ],
)
def test_draw_trees_rejects_invalid_panels(panels, message):
    with pytest.raises(InputError, match=message):
        plot.draw_trees(*panels)


def test_plot_package_imports_reference_lazily():
    code = "import sys, hgtref.plot; sys.exit('networkx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert all(hasattr(plot, name) for name in dir(plot))
    assert not hasattr(plot, "draw_nothing")
