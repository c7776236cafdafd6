from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import hgtref
from hgtref.api import output_paths
from hgtref.api import result as results
from hgtref.api.inputs import load_tree
from hgtref.errors import InputError
from hgtref.plot.support_tree import draw_support_tree
from hgtref.plot.tree_view import Arrow, TreeView
from tests.api.highway_case import TAXONOMY, infer_case

NAMES = ["<script>&", "$x^{$", "_hidden", "a\x01b"]


@pytest.fixture(scope="module")
def result():
    return hgtref.infer("(('{}','{}'),('{}','{}'));".format(*NAMES))


def test_repr_svg_escapes_taxon_names(result):
    texts = {node.text for node in ElementTree.fromstring(result._repr_svg_()).iter()}
    assert {*NAMES[:3], "a b"} <= texts


@pytest.mark.parametrize(
    ("suffix", "magic_number"), [("svg", b"<?xml"), ("PDF", b"%PDF"), ("png", b"\x89PNG")]
)
def test_write_plot_uses_suffix_format_and_is_reproducible(result, suffix, magic_number, tmp_path):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        result.write(plot=path)
    assert paths[0].read_bytes().startswith(magic_number)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.filterwarnings("error")
def test_repr_svg_accepts_glyphs_missing_from_font():
    assert "大腸菌" in hgtref.infer("((大腸菌,b),(c,d));")._repr_svg_()


def test_figure_labels_are_unclipped_and_disjoint_at_100_taxa():
    simulation = hgtref.simulate(100, 5, 0, seed=1)
    figure = hgtref.score(simulation.species, simulation.genes).figure()
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert len(boxes) >= 197
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def get_text_positions(figure):
    return {text.get_text(): text.get_position() for text in figure.axes[0].texts}


def test_figure_draws_lengths_to_the_scale_of_its_bar():
    tree = load_tree("((a:1,b:3):1,c:2,d:8);")
    figure = draw_support_tree(TreeView(tree, [], length_unit="units"))
    positions, (bar,) = get_text_positions(figure), figure.axes[0].lines
    assert "2 units" in positions
    assert positions["b"][0] - positions["a"][0] == pytest.approx(bar.get_xdata()[1])
    assert positions["a"][0] == positions["c"][0]


def test_figure_points_a_highway_from_donor_to_recipient():
    tree = load_tree("((a:1,b:3):1,c:2,d:8);")
    figure = draw_support_tree(TreeView(tree, [], highways=[Arrow(5, 2, 4.0)]))
    (arrow,), positions = figure.axes[0].patches, get_text_positions(figure)
    vertices = arrow.get_path().vertices
    assert vertices[0][1] == pytest.approx(positions["d"][1])
    assert vertices[2][1] == pytest.approx(positions["a"][1], abs=5)  # the base of the arrowhead


def test_figure_collapses_only_clades_of_one_group():
    tree = load_tree("((((a,b),c),(d,(e,f))),(g,h));")
    groups = ["X", "", "X", "Y", "Y", "Z", "Y", "Y"]
    figure = draw_support_tree(TreeView(tree, [], collapse_groups=groups))
    assert list(get_text_positions(figure)) == ["X (3)", "d", "e", "f", "Y (2)"]


def test_figure_shows_the_highway_and_the_chosen_ranks():
    result = infer_case().with_taxonomy(TAXONOMY, color_by="Phylum", collapse_by="family")
    positions = get_text_positions(result.figure())
    assert positions["West"][1] == (positions["F0 (2)"][1] + positions["F1 (2)"][1]) / 2
    assert "a" not in positions
    assert 'id="highway-1"' in result._repr_svg_()


def test_repr_svg_returns_none_without_matplotlib(result, monkeypatch):
    monkeypatch.setattr(output_paths, "find_spec", lambda _: None)
    assert result._repr_svg_() is None
    with pytest.raises(InputError, match="pip install matplotlib"):
        result.figure()


def test_repr_svg_skips_tree_above_size_limit(result, monkeypatch):
    monkeypatch.setattr(results, "MAX_DISPLAYED_SPECIES", 3)
    assert result._repr_svg_() is None
    assert result.figure().axes
