"""Drive each interactive figure from `file://`, and compare what it shows with the reference."""

import math
import re

import pytest

from hgtref.paper.beyond import constants
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.plot.example import species, transfer
from hgtref.verify import STATEMENTS

PAGES = {
    "transfer": "guide/transfer.html",
    "quartet": "guide/quartets.html",
    "dilution": "guide/diluted.html",
    "theorem2": "guide/with-lengths.html",
    "theorem1": "guide/from-shapes.html",
    "coupling": "guide/too-much.html",
    "calculator": "calculator.html",
    "dependencies": "statements/index.html",
}


class Figure:
    """A mounted figure, opened with the given state in its URL."""

    def __init__(self, page, name, **state):
        query = "&".join(f"{name}.{key}={value}" for key, value in state.items())
        page.goto(f"{PAGES[name]}?{query}")
        page.evaluate("window.MathJax?.startup.promise")
        self.page = page
        self.root = page.locator(f".mounted[data-widget={name}]")
        self.root.evaluate("element => element.scrollIntoView({behavior: 'instant'})")

    @property
    def status(self):
        return self.root.get_by_role("status").inner_text()

    def get_panel(self, name):
        return self.root.locator(f"[data-panel={name}]")

    def press_button(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def set_slider(self, name, value):
        self.root.get_by_role("slider", name=name).fill(str(value))

    def follow_preset(self, text):
        self.page.locator("a.preset", has_text=re.compile(re.escape(text))).first.click()
        return self.status

    def get_leaf_order(self, panel):
        positions = (
            self.get_panel(panel)
            .locator("text.leaf")
            .evaluate_all(
                "texts => texts.map(text => [text.getBoundingClientRect().x, text.textContent])"
            )
        )
        return "".join(label for _, label in sorted(positions))

    def get_branch_point(self, leaf, time):
        """Return the screen position, at `time`, above a leaf of the transfer figure."""
        panel = self.get_panel("species")
        x, _ = get_centre(panel.locator(f"[data-leaf={leaf}]"))
        boxes = panel.locator("path.edge").evaluate_all(
            "paths => paths.map(path => path.getBoundingClientRect().toJSON())"
        )
        top, bottom = min(box["top"] for box in boxes), max(box["bottom"] for box in boxes)
        return x, top + (bottom - top) * time / 4

    def get_votes(self):
        bars = self.get_panel("votes").locator("[data-gene]")
        pairs = bars.evaluate_all("bars => bars.map(bar => [bar.dataset.gene, bar.dataset.vote])")
        return {int(gene): float(vote) if vote else None for gene, vote in pairs}


def get_centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_mouse(page, start, stop):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=4)
    page.mouse.up()


def drag_finger(page, start, stop):
    session = page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (begin + (end - begin) * step / 5 for begin, end in zip(start, stop, strict=True))
        event = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", event)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def format_clade_count(*transfers):
    """Return the figure's words for the number of species clades in the reference's gene tree."""
    gene = apply_transfers(species, transfers).gene_tree
    clades = set(gene.cluster.values()) & set(species.cluster.values())
    return f"has {sum(1 < len(clade) < 16 for clade in clades)} of the 14"


@pytest.mark.parametrize(("tab", "drag"), [("page", drag_mouse), ("phone", drag_finger)])
def test_transfer_drag_moves_recipient_and_adds_transfer(request, tab, drag):
    page = request.getfixturevalue(tab)
    figure = Figure(page, "transfer")
    assert "bm" in figure.get_leaf_order("gene")
    drag(
        page,
        get_centre(figure.root.locator("[data-end=recipient]")),
        figure.get_branch_point("f", 2.5),
    )
    moved = transfer(2.5, donor="mn", recipient="ef")
    page.wait_for_url(re.compile(r"transfers=2\.[45]\d*mf"))
    assert format_clade_count(moved) in figure.status
    assert figure.get_leaf_order("gene") == "abcdghijklefmnop"

    drag(page, figure.get_branch_point("a", 3.5), figure.get_branch_point("p", 3.5))
    page.wait_for_url(re.compile("ap"))
    assert format_clade_count(moved, transfer(3.5, donor="a", recipient="p")) in figure.status
    assert "ap" in figure.get_leaf_order("gene")


def test_transfer_keyboard_moves_and_deletes_transfer(page):
    figure = Figure(page, "transfer")
    figure.root.locator("[data-end=recipient]").focus()
    page.keyboard.press("ArrowRight")
    assert "cm" in figure.get_leaf_order("gene")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    assert format_clade_count(transfer(2.85, donor="mn", recipient="cd")) in figure.status
    page.keyboard.press("Delete")
    assert figure.get_leaf_order("gene") == "abcdefghijklmnop"


def test_transfer_rate_only_adds_transfers(page):
    figure = Figure(page, "transfer")
    counts = []
    for rate in 0, 0.2, 0.4, 0.6:
        figure.set_slider("Rate", rate)
        counts.append(int(figure.status.split()[0]))
    assert counts == sorted(counts)
    assert counts[0] == 0 < counts[-1]


def test_transfer_presets_show_what_the_text_says(page):
    figure = Figure(page, "transfer")
    assert format_clade_count(
        transfer(1.5, donor="ijkl", recipient="efgh")
    ) in figure.follow_preset("An older")
    assert "14 of the 14" in figure.follow_preset("between siblings")
    assert re.search("to m at time 3.6.*g–h at time 2.5", figure.follow_preset("Two transfers"))


def get_true_fraction(figure):
    return float(figure.root.locator("[data-fraction]").first.get_attribute("data-fraction"))


def test_quartet_vote_decays_and_fails_with_height(page):
    figure = Figure(page, "quartet")
    assert "wins in all" in figure.status
    assert get_true_fraction(figure) > 0.7
    assert "fails" in figure.follow_preset("At height 12")
    figure.root.get_by_role("slider", name="Height").press("End")
    assert get_true_fraction(figure) == pytest.approx(1 / 3, abs=0.05)
    assert figure.get_panel("data-sets").locator(".tile.red").count() > 24
    figure.set_slider("Rate", 0)
    assert get_true_fraction(figure) == 1
    assert "wins in all" in figure.follow_preset("Four close relatives")


@pytest.mark.parametrize(
    ("leaves", "topology"), [("abcd", "ab | cd"), ("aefp", "ap | ef"), ("aimn", "ai | mn")]
)
def test_quartet_selection_changes_true_topology(phone, leaves, topology):
    figure = Figure(phone, "quartet", rate=0)
    for leaf in leaves:
        figure.root.locator(f"[data-leaf={leaf}]").tap()
    assert f"true: {topology}" in figure.get_panel("votes").text_content()
    assert get_true_fraction(figure) == 1


@pytest.mark.parametrize("tab", ["page", "phone"])
def test_dilution_pointer_toggles_edge(request, tab):
    page = request.getfixturevalue(tab)
    figure = Figure(page, "dilution", hits="")
    activate = page.touchscreen.tap if tab == "phone" else page.mouse.click
    # In preorder, edges 6 and 14 end at leaves of the first checkpoint.
    for edge, leaf_count in (6, 63), (14, 56), (6, 63):
        activate(*get_centre(figure.get_panel("species").locator("path.edge").nth(edge - 1)))
        assert f"survives, with {leaf_count} of the 64" in figure.status
        assert "its root is u" in figure.status


def test_dilution_keyboard_hits_edge_next_to_root(page):
    figure = Figure(page, "dilution", hits="")
    figure.get_panel("species").locator("svg").focus()
    for key in "ArrowDown", "ArrowRight", "Enter":
        page.keyboard.press(key)
    assert "no diluted subtree" in figure.status
    for key in "Enter", "ArrowDown", "Enter":
        page.keyboard.press(key)
    assert "with 56 of the 64" in figure.status


def test_dilution_presets_and_depth_change_survival_and_threshold(page):
    figure = Figure(page, "dilution")
    chart = figure.get_panel("chart")
    assert "with 56 of" in figure.follow_preset("One hit under every")
    assert figure.root.locator(".checkpoint.ring").count() == 0
    assert "with 56 of" in figure.follow_preset("Two hits under one")
    assert figure.root.locator(".checkpoint.ring").count() == 1
    assert "no diluted subtree" in figure.follow_preset("One hit next to u")
    figure.follow_preset("λ = 0.001")
    assert "below the threshold" in chart.inner_text()
    figure.follow_preset("λ = 0.003")
    assert "above the threshold" in chart.inner_text()
    assert "no diluted subtree" in figure.follow_preset("Two failed checkpoints")
    assert figure.root.locator(".copy-root").count() == 0
    figure.root.get_by_label("Dilution depth").select_option("5")
    assert "its root is u" in figure.status
    assert f"{constants.critical_weight(5):.2g}" in chart.inner_text()


@pytest.mark.parametrize(("name", "join_count"), [("theorem2", 15), ("theorem1", 13)])
def test_reconstruction_shows_votes_behind_each_median(page, name, join_count):
    figure = Figure(page, name)
    for step in range(1, join_count + 1):
        votes = figure.get_votes()
        cast_votes = sorted(vote for vote in votes.values() if vote is not None)
        median = cast_votes[(len(cast_votes) - 1) // 2]
        assert len(votes) == 21
        assert re.match(rf"Step {step}: .* at median {median:g}\.", figure.status)
        # The gene shown by default supports the join, with genuine copies.
        note = figure.get_panel("gene").inner_text()
        assert f"It votes {median:g}," in note
        assert "accidental" not in note
        figure.press_button("Next")
    assert figure.status.startswith("The algorithm recovers")


@pytest.mark.parametrize(("name", "step"), [("theorem2", 15), ("theorem1", 7)])
def test_reconstruction_shows_any_gene_with_its_vote(page, name, step):
    figure = Figure(page, name, step=step)
    votes = figure.get_votes()
    assert None in votes.values()
    for gene, vote in votes.items():
        figure.root.locator(f"[data-gene='{gene}']").click()
        text = figure.get_panel("gene").inner_text()
        assert text.startswith(f"Gene {gene}\n")
        assert ("abstains" if vote is None else f"votes {vote:g},") in text


def test_reconstruction_selects_pair_by_touch_and_keyboard(phone):
    figure = Figure(phone, "theorem2", rate=0)
    figure.root.locator("[data-pair=ae]").tap()
    assert set(figure.get_votes().values()) == {6}
    figure.get_panel("medians").locator("svg").press("ArrowUp")
    assert set(figure.get_votes().values()) == {4}


def test_theorem2_presets_show_accidental_copy_and_wrong_joins(page):
    figure = Figure(page, "theorem2")
    figure.follow_preset("accidental copy")
    assert re.search("votes 6,.*accidental", figure.get_panel("gene").inner_text())
    wrong_join_count = int(
        re.search(r"(\d+) wrong join", figure.follow_preset("At a high rate"))[1]
    )
    assert figure.root.locator(".wrong-join").count() == wrong_join_count > 0


def test_theorem1_stalls_as_rate_rises(page):
    figure = Figure(page, "theorem1")
    assert "recovers" in figure.follow_preset("Go to the end")
    figure.set_slider("Rate", 0.4)
    assert "stalls" in figure.status
    assert "stalls" in figure.follow_preset("stalls at")
    assert figure.root.locator(".cell.candidate").count() == 0


def list_gene_drawings(figure):
    script = "paths => paths.map(path => path.getAttribute('d')).sort()"
    panels = figure.get_panel("gene-1"), figure.get_panel("gene-2")
    return [
        (panel.locator(".edge").evaluate_all(script), figure.get_leaf_order(f"gene-{index}"))
        for index, panel in enumerate(panels, 1)
    ]


def test_coupling_gene_trees_differ_without_any_one_transfer(phone):
    figure = Figure(phone, "coupling")
    for index, recipient in enumerate("afeb"):
        first, second = list_gene_drawings(figure)
        assert first == second
        assert "are equal" in figure.status
        arrow = figure.get_panel("species-1").get_by_role("switch").nth(index)
        phone.touchscreen.tap(*get_centre(arrow))
        first, second = list_gene_drawings(figure)
        assert first != second
        assert f"differ. The gene in {recipient} " in figure.status
        arrow.press("Enter")
    assert "differ" in figure.follow_preset("Every leaf has a recipient")


@pytest.mark.parametrize(("theorem", "weight"), [("theorem2", 0.001), ("theorem1", 0.0005)])
@pytest.mark.parametrize("shape", ["any", "balanced"])
def test_calculator_matches_reference(page, theorem, weight, shape):
    figure = Figure(page, "calculator")
    figure.root.get_by_label("Algorithm").select_option(theorem)
    figure.root.get_by_label("Tree", exact=True).select_option(shape)
    for label, value in ("Species n", 5000), ("Confidence", 0.99), ("Edge weight a", weight):
        figure.root.get_by_role("textbox", name=label).fill(str(value))
    levels = None if shape == "any" else math.ceil(math.log2(5000))
    assert figure.status.startswith(
        f"{constants.genes_needed(theorem, 5000, weight, 0.99, levels)} genes"
    )
    max_weight = float(figure.root.locator("[data-quantity=max-weight]").inner_text())
    assert max_weight == pytest.approx(constants.largest_weight(theorem, levels), rel=0.005)


def test_calculator_marks_invalid_input_and_missing_bound(page):
    figure = Figure(page, "calculator")
    field = figure.root.get_by_role("textbox", name="Species n")
    field.fill("-3")
    assert field.get_attribute("aria-invalid") == "true"
    assert "no bound" in figure.follow_preset("Just above")
    assert "genes suffice" in figure.follow_preset("for a balanced tree")


@pytest.mark.parametrize("tab", ["page", "phone"])
def test_dependency_graph_fits_and_highlights_requirements(request, tab):
    page = request.getfixturevalue(tab)
    figure = Figure(page, "dependencies")
    svg = figure.root.locator("svg:visible")
    assert svg.bounding_box()["width"] < page.viewport_size["width"]
    assert svg.locator("[data-statement]").count() == len(STATEMENTS)
    link = svg.locator("[data-statement=lemma4] a")
    link.click()
    highlighted = svg.locator(".node[data-role=required]").evaluate_all(
        "nodes => nodes.map(node => node.dataset.statement)"
    )
    assert set(highlighted) == {"def5", "def6", "def11", "def12", "claim2"}
    assert "statement=lemma4" in page.url
    link.click()
    page.wait_for_url("**/lemma4.html")


def test_stepper_shows_one_frame_at_a_time(page):
    page.goto("statements/theorem1.html")
    stepper = page.locator(".stepper")
    stepper.get_by_role("button", name="Next").click()
    assert "Before join 2" in stepper.locator("figure:visible").text_content()
    stepper.get_by_role("slider").press("End")
    assert "The end" in stepper.locator("figure:visible").text_content()


@pytest.mark.parametrize("name", [name for name in PAGES if name != "dependencies"])
def test_figure_state_survives_reload_and_resets(page, name):
    figure = Figure(page, name)
    panels = figure.root.locator(".panels")
    initial_status = figure.status
    figure.root.get_by_role("slider").last.press("End")
    changed = panels.text_content(), figure.status
    assert figure.status != initial_status
    page.reload()
    assert (panels.text_content(), figure.status) == changed
    figure.press_button("Reset")
    assert figure.status == initial_status
    assert "?" not in page.url


@pytest.mark.parametrize("name", PAGES)
def test_figure_ignores_invalid_url_state(page, name):
    expected = Figure(page, name).status
    keys = "rate", "seed", "step", "height", "transfers", "leaves", "hits", "weight", "statement"
    for value in "-1", "<b>":
        assert Figure(page, name, **dict.fromkeys(keys, value)).status == expected


def test_figures_have_static_fallback_without_javascript(create_page):
    page = create_page(java_script_enabled=False)
    for name, path in PAGES.items():
        page.goto(path)
        root = page.locator(f"[data-widget={name}]")
        assert root.locator("svg:visible, table:visible").count() > 0, name
        assert not root.locator(".hint").is_visible()
