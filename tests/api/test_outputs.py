"""Lengths, the root, ages, transfers and candidates, against a simulation's known values."""

import math
import pickle
from dataclasses import replace

import dendropy
import pytest

import hgtref
from hgtref.api.inputs import load_tree
from hgtref.errors import InputError
from tests.api.highway_case import (
    ROOT_SIDE,
    SPECIES,
    SUBSTITUTION_RATE,
    TAXONOMY,
    get_clades,
    get_topologies,
    infer_case,
    read_table,
    simulate_case,
)
from tests.io.trees import compute_distances, list_clades

TOPOLOGY = "(((a,b),(c,d)),(((e,f),(g,h)),((i,j),(k,l))));"
WRONG_TOPOLOGY = "(((a,g),(c,d)),(((e,f),(b,h)),((i,j),(k,l))));"
MISROOTED = "(a,(b,((c,d),(((e,f),(g,h)),((i,j),(k,l))))));"
POLYTOMY = "((a,b,c,d),(((e,f),(g,h)),((i,j),(k,l))));"


def get_root_side(tree):
    children = [
        clade for clade, parent in zip(list_clades(tree), tree.parent, strict=True) if not parent
    ]
    return ",".join(sorted(min(children, key=len))) if len(children) == 2 else None


def assert_true_lengths(tree):
    expected = compute_distances(load_tree(SPECIES))
    scaled = {pair: SUBSTITUTION_RATE * distance for pair, distance in expected.items()}
    assert compute_distances(tree) == pytest.approx(scaled, rel=0.1)


def test_infer_estimates_lengths_by_default_and_leaves_tree_unrooted():
    result = hgtref.infer(simulate_case().genes)
    assert get_root_side(result.tree) is None
    assert_true_lengths(load_tree(result.newick))
    assert result.annotated_newick == infer_case().annotated_newick
    assert result.branches[0][3:] == infer_case().branches[0][3:]


def test_infer_omits_lengths_on_request_or_with_a_note():
    assert ":" not in hgtref.infer(simulate_case().genes, branch_lengths="none").newick
    result = hgtref.infer(get_topologies())
    assert ":" not in result.newick
    assert any("no branch lengths" in note for note in result.notes)


def test_infer_rooted_finds_the_true_root():
    result = infer_case()
    assert get_root_side(result.tree) == ROOT_SIDE
    assert_true_lengths(result.tree)
    assert result.root.source == "inferred"
    assert result.root.note in result.notes
    probabilities = {row.node: row.root_probability for row in result.nodes}
    assert math.fsum(p for p in probabilities.values() if p >= 0) == pytest.approx(1)
    assert probabilities[result.root.credible_set[0]] == result.root.probability > 0.5


def test_infer_rooted_is_decisive_under_a_strict_clock():
    assert infer_case().root.is_decisive


def test_infer_rooted_says_when_the_data_do_not_choose():
    genes = "((a,b),(c,d),(e,f));" * 5
    result = hgtref.infer(genes, rooted=True)
    assert not result.root.is_decisive
    assert len(result.root.credible_set) > 1
    assert any("do not choose" in note for note in result.notes)
    with pytest.warns(UserWarning, match="do not choose"):
        _ = hgtref.infer(genes).dated_newick


def test_infer_outgroup_overrides_the_inferred_root():
    result = hgtref.infer(simulate_case().genes, rooted=True, outgroup="k,l")
    assert get_root_side(result.tree) == get_root_side(result.dated_tree) == "k,l"
    assert result.root.source == "outgroup"
    assert_true_lengths(result.tree)
    assert [row.node for row in result.branches] == [row.node for row in infer_case().branches]


def test_dated_newick_is_ultrametric_with_the_ages_of_the_node_table():
    result = infer_case()
    tree = dendropy.Tree.get(data=result.dated_newick, schema="newick")
    tree.calc_node_ages(ultrametricity_precision=1e-9)
    rows = {row.node: row for row in result.nodes}
    assert tree.seed_node.age == pytest.approx(1)
    for node in tree.internal_nodes():
        row = rows[node.label]
        assert node.age == pytest.approx(row.age)
        bounds = [float(node.annotations.get_value(key)) for key in ("age_lower", "age_upper")]
        assert bounds == [row.age_lower, row.age_upper]
        assert bounds[0] <= row.age <= bounds[1]


def test_nodes_have_the_true_ages_under_a_strict_clock():
    distances = compute_distances(load_tree(SPECIES))
    ages = {row.mrca_of: row.age for row in infer_case().nodes if row.species_count > 1}
    expected = {pair: distances[pair] / max(distances.values()) for pair in ages}
    assert ages == pytest.approx(expected, abs=0.1)


def test_annotated_newick_has_the_ids_and_support_of_the_tables():
    result = infer_case()
    tree = dendropy.Tree.get(data=result.annotated_newick, schema="newick")
    nodes, clades = {node.label or node.taxon.label: node for node in tree}, get_clades(result)
    assert {key: {x.taxon.label for x in node.leaf_iter()} for key, node in nodes.items()} == clades
    for row in result.branches:
        assert set(row.species) in (clades[row.node], set(TAXONOMY) - clades[row.node])
        assert float(nodes[row.node].annotations.get_value("support")) == round(row.support, 3)


def test_transfers_rank_the_true_highway_first():
    result = infer_case()
    best, clades = result.transfers[0], get_clades(result)
    assert (clades[best.donor], clades[best.recipient]) == ({"a", "b"}, {"i", "j"})
    assert (best.donor_mrca_of, best.recipient_mrca_of) == (("a", "b"), ("i", "j"))
    assert best.transfers > 3 * best.expected_transfers
    assert result.highways[0] == best


def test_events_and_mobility_use_input_positions_after_a_skipped_gene():
    simulation = simulate_case()
    result = hgtref.infer(["(a,b,c);", simulation.genes], outgroup=ROOT_SIDE)
    transfers, best = simulation.transfers, result.transfers[0]
    gene_numbers = [gene + 2 for gene, count in enumerate(transfers.counts) for _ in range(count)]
    expected = {gene for gene, flag in zip(gene_numbers, transfers.is_highway, strict=True) if flag}
    actual = {row.gene for row in result.events if row[2:4] == best[:2] and row.probability > 0.5}
    assert len(actual & expected) > 0.8 * len(actual | expected)
    assert all(row.source == result.genes[row.gene - 1].source for row in result.events)
    assert math.isnan(result.genes[0].mobility)
    assert all(row.mobility_lower <= row.mobility <= row.mobility_upper for row in result.genes[1:])


@pytest.mark.parametrize(("frequent", "rare"), ["cd", "dc"])
def test_branches_name_the_groups_of_q2_and_q3(frequent, rare):
    genes = f"((a,{frequent}),(b,{rare}));" * 2 + f"((a,{rare}),(b,{frequent}));"
    (row,) = hgtref.score("((a,b),(c,d));", "((a,b),(c,d));" * 4 + genes).branches
    assert (row.q2, row.q3) == pytest.approx((2 / 7, 1 / 7))
    assert hgtref.compare(f"({row.q2_groups});", f"((a,{frequent}),(b,{rare}));").shared == 1
    assert hgtref.compare(f"({row.q3_groups});", f"((a,{rare}),(b,{frequent}));").shared == 1


def test_branches_name_the_alternative_that_the_highway_causes():
    result = hgtref.score(
        TOPOLOGY, [TOPOLOGY] * 3 + ["((a,b),(c,d),((i,j),((k,l),((e,f),(g,h)))));"]
    )
    ids = {"".join(row.species): row.node for row in result.branches}
    (row,) = (row for row in result.branches if row.q2 > 0)
    assert row.node == ids["ijkl"]
    expected = f"(({ids['ij']},{ids['abcd']}),({ids['kl']},{ids['efgh']}));"
    assert hgtref.compare(f"({row.q2_groups});", expected).shared == 1


def test_score_keeps_given_lengths_and_root_unless_asked():
    genes = simulate_case().genes
    assert compute_distances(hgtref.score(SPECIES, genes).tree)["a", "b"] == 4
    assert_true_lengths(hgtref.score(SPECIES, genes, branch_lengths="estimate").tree)
    kept = hgtref.score(MISROOTED, genes, reconcile=True)
    assert_true_lengths(kept.tree)
    assert (get_root_side(kept.dated_tree), kept.root.source) == ("a", "given")
    assert kept.root.note in kept.notes
    assert get_root_side(hgtref.score(MISROOTED, genes, rooted=True).tree) == ROOT_SIDE


def test_score_rejects_a_wrong_candidate_and_describes_the_best(tmp_path):
    result = hgtref.score([WRONG_TOPOLOGY, TOPOLOGY, MISROOTED], simulate_case().genes)
    assert [row.rejected for row in result.candidates] == [True, False, False]
    assert hgtref.compare(TOPOLOGY, result).missing == 0
    assert any(note.startswith("Candidate 1") and ": rejected" in note for note in result.notes)
    result.write(candidates=tmp_path / "candidates.tsv")
    row = read_table(tmp_path / "candidates.tsv")[0]
    assert (row["rejected"], hgtref.compare(WRONG_TOPOLOGY, row["newick"]).missing) == ("True", 0)


def test_score_of_a_polytomy_gives_mobility_and_pictures_but_no_dates(tmp_path):
    result = hgtref.score(POLYTOMY, simulate_case().genes)
    assert result.genes[0].mobility > 0
    assert any(row.q2_groups is None for row in result.branches)
    result.write(report=tmp_path / "report.html", itol=tmp_path, nodes=tmp_path / "nodes.tsv")
    assert {row["age"] for row in read_table(tmp_path / "nodes.tsv")} == {"NA"}
    with pytest.raises(InputError, match="polytomy"):
        _ = result.dated_newick


@pytest.mark.parametrize(
    ("trees", "options", "message"),
    [
        (None, {"method": "median", "rooted": True}, "not a root"),
        (None, {"method": "theorem1", "reconcile": True}, "not ages and transfers"),
        (None, {"method": "quartets", "branch_lengths": "estimate"}, "not branch lengths"),
        (None, {"method": "median", "checkpoint": "state.npz"}, "needs the default method"),
        (None, {"branch_lengths": "estimate"}, "gene trees have none"),
        (None, {"branch_lengths": "all"}, "must be one of"),
        (None, {"color_by": "genus"}, "needs a taxonomy"),
        (None, {"taxonomy": TAXONOMY, "collapse_by": "genus"}, "ranks are phylum, family"),
        (None, {"taxonomy": {"a": "West"}}, "rank to group"),
        (None, {"taxonomy": {"z": {"genus": "G"}}}, "no species to a group"),
        (POLYTOMY, {"rooted": True}, "polytomy"),
        (POLYTOMY, {"reconcile": True}, "polytomy"),
        (TOPOLOGY, {"branch_lengths": "estimate"}, "gene trees have none"),
        ([TOPOLOGY, TOPOLOGY.replace("(a,b)", "a")], {}, "lacks b"),
        (TOPOLOGY * 1001, {}, "limit of 1,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_impossible_request_is_refused_before_the_work(trees, options, message):
    stages = set()
    function, arguments = (hgtref.infer, []) if trees is None else (hgtref.score, [trees])
    with pytest.raises(InputError, match=message):
        function(*arguments, get_topologies(), **options, on_progress=lambda s, _: stages.add(s))
    assert stages <= {"Reading", "Preprocessing"}


def test_write_of_an_impossible_output_writes_nothing(tmp_path):
    result = hgtref.infer(get_topologies(), method="median")
    for output in "dated_tree", "events", "transfers", "recphyloxml", "candidates":
        with pytest.raises(InputError, match=r"method median|only score"):
            result.write(tmp_path / "tree.nwk", itol=tmp_path / "itol", **{output: tmp_path / "x"})
    assert not list(tmp_path.iterdir())


def test_write_gives_new_tables_a_version_and_keeps_small_q_values(tmp_path):
    paths = {name: tmp_path / name for name in ("nodes", "transfers", "events")}
    infer_case().write(**paths)
    for name, path in paths.items():
        rows = read_table(path)
        assert [row["format_version"] for row in rows] == ["1"] * len(getattr(infer_case(), name))
    q_value = float(read_table(paths["transfers"])[0]["q_value"])
    assert q_value == pytest.approx(infer_case().transfers[0].q_value, rel=1e-5, abs=0)


def test_result_pickles_with_its_model():
    result = hgtref.infer(simulate_case().genes, on_note=lambda _: None)
    assert pickle.loads(pickle.dumps(result)).dated_newick == infer_case().dated_newick


def test_result_calls_a_saturated_rate_a_lower_bound():
    assert "≥" not in repr(infer_case())
    assert "rate ≥" in repr(replace(infer_case(), is_rate_saturated=True))
