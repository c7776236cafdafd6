import io
import math
import re

import dendropy
import networkx as nx
import pytest

import hgtref
from hgtref.errors import InputError
from hgtref.io import limits
from tests.io.trees import list_clades

TREE = "(((a,b),c),(d,(e,f)));"
GENES = [TREE] * 5 + ["(((a,e),c),(d,(b,f)));"]


def is_same_tree(first, second):
    actual = hgtref.compare(first, second)
    return (actual.missing, actual.extra, actual.notes) == (0, 0, ())


@pytest.mark.parametrize("method", ["auto", "theorem1", "theorem2", "quartets", "median"])
def test_infer_recovers_a_simulated_tree_with_each_method(method):
    run = hgtref.simulate(12, 21, 0.02, seed=3, shape="bounded")
    result = hgtref.infer(run.genes, method=method)
    assert is_same_tree(run.species, result)
    assert [0.5 < row.support <= 1 for row in result.branches] == [True] * 9
    if method == "theorem2":
        clades = [{frozenset(c) for c in list_clades(tree)} for tree in (run.species, result.tree)]
        assert clades[0] == clades[1]


@pytest.mark.parametrize(("length", "warned"), [(3, False), (9, True)])
def test_infer_warns_when_theorem2_gets_non_ultrametric_genes(length, warned):
    result = hgtref.infer(f"((((a:1,b:1):1,c:2):1,d:{length}):1,e:4):50;", method="theorem2")
    assert any("molecular clock" in note for note in result.notes) == warned


def test_infer_returns_a_partial_tree_when_theorem1_stops():
    genes = ["((a,b),c,(d,e));", "((a,b),d,(c,e));", "((a,b),e,(c,d));"]
    result = hgtref.infer(genes, method="theorem1")
    assert is_same_tree("((a,b),c,d,e);", result)
    assert any("resolved 1 of 2" in note and "stopped" in note for note in result.notes)


def test_infer_accepts_dendropy_and_networkx_trees(tmp_path):
    graph = nx.DiGraph()
    graph.add_edges_from([(0, 1), (0, 2), (1, 3), (1, "c"), (3, "a"), (3, "b"), (2, "d"), (2, 4)])
    graph.add_edges_from([(4, "e"), (4, 5)], length=2)
    graph.nodes[5]["name"] = "f"
    (tmp_path / "gene (1)").write_text(TREE)
    forms = [
        graph,
        graph.to_undirected(),
        io.StringIO(TREE),
        TREE.encode(),
        str(tmp_path / "gene (1)"),
    ]
    mixed = [*forms, dendropy.TreeList.get(data=GENES[-1], schema="newick")]
    assert hgtref.infer(iter(mixed), branch_lengths="none").newick == hgtref.infer(GENES).newick


def test_infer_reads_dendropy_support_and_lengths():
    tree = dendropy.Tree.get(data="((a:1,b:2)80/5:3,(c:1,d:1)99:1,e:1);", schema="newick")
    assert "Collapsed 1 branch below" in hgtref.infer(tree, collapse_below=50).notes[1]
    assert "b:2.0" in hgtref.score(tree, TREE).newick


@pytest.mark.parametrize(
    ("genes", "options", "message"),
    [
        ([], {}, "no trees were given"),
        (7, {}, "type int"),
        ({"gene": TREE}, {}, "type dict"),
        ("absent*.nwk", {}, r"absent\*.nwk: cannot be read"),
        (nx.cycle_graph(4), {}, "not a tree"),
        (nx.path_graph(2), {}, "three leaves"),
        (nx.star_graph(["x", "a\nb", "c", "d"]), {}, "needs a name"),
        ("absent.nwk", {}, "absent.nwk: cannot be read"),
        ("(a,b,c);", {}, "at least 4 species"),
        ("(a,b,c,d);", {}, "no gene tree resolves"),
        ("((a1,b1),c1,d1);((a2,b2),c2,d2);", {}, "in common.*-a"),
        ([TREE, "((a,x),b);", "(a,b,c,y);"], {}, r"cannot place 2 species \(x, y\)"),
        ([TREE, "((a,x),(b,y));"], {}, r"cannot connect 2 species \(x, y\)"),
        (GENES, {"method": "theorem2"}, "text 1: .*lacks branch lengths"),
        (GENES, {"method": "best"}, "one of auto"),
        (GENES, {"dilution_depth": 5}, "needs method theorem1"),
        (GENES, {"method": "theorem1", "dilution_depth": 0}, "from 1 to 10"),
        (GENES, {"burn_in": 1}, "burn-in"),
        (GENES, {"species_pattern": "("}, "is invalid"),
        (GENES, {"species_pattern": "a"}, "needs a group"),
        (GENES, {"species_pattern": "([a-d])"}, "2 leaf names: e, f"),
        (GENES, {"species_pattern": "(.)", "species_map": {}}, "not both"),
        (GENES, {"seed": -1}, "at least 0"),
        (GENES, {"scheduler": "unused", "method": "median"}, "needs the default method"),
        (GENES, {"outgroup": "a,z"}, "outgroup z is not among"),
        (GENES, {"outgroup": list("abcdef")}, "no ingroup"),
        (GENES, {"species_map": dict(zip("abcd", "ABCD", strict=True))}, "2 leaf names: e, f"),
    ],
)
def test_infer_rejects_invalid_input(genes, options, message):
    with pytest.raises(InputError, match=message):
        hgtref.infer(genes, **options)


@pytest.mark.parametrize("limit", ["MAX_SPECIES", "MAX_CELLS"])
def test_infer_enforces_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match="exceeds the limit of 5"):
        hgtref.infer(GENES, method="theorem1")


def test_infer_accepts_genes_connected_through_chains():
    chain = ["((a,b),(c,d));", "((b,c),(d,e));", "((c,d),(e,f));"]
    assert len(hgtref.infer(chain).tree.names) == 6
    others = ["((a,u),(v,w));", "((u,v),(w,c));", "((u,v),(w,f));"]
    assert len(hgtref.infer(chain + others).tree.names) == 9


def test_infer_reports_read_split_and_skipped_trees():
    notes_received = []
    genes = [*GENES, "(a,b);", "(a,b,c,d);", f"({TREE[:-1]},{TREE[:-1]});"]
    result = hgtref.infer(genes, on_note=notes_received.append)
    assert notes_received == list(result.notes)
    patterns = (
        "9 gene trees on 6 species.*11.1%",
        "into 2 single",
        "fewer.*text 7",
        "resolved.*text 8",
    )
    assert all(map(re.search, patterns, notes_received[:4], strict=True))
    fractions = [row.conserved for row in result.genes]
    assert fractions == pytest.approx([1] * 5 + [0, math.nan, math.nan, 1], nan_ok=True)
    assert [(row.genes_for, row.genes_against) for row in result.branches] == [(7, 1)] * 3


def test_infer_reports_suspicious_names():
    notes = " ".join(hgtref.infer("((Cat,cat),(dog_1,dog_2),eel);").notes)
    assert "only by case, but count as different species: Cat, cat." in notes
    assert "copies, but count as different species: dog_1, dog_2." in notes
    notes = " ".join(hgtref.infer("((_R_a,a),(b #1,b{X}),(E.coli,E_coli));").notes)
    assert "count as different: E.coli, E_coli; _R_a, a; b #1, b{X}." in notes
    assert "copies" not in " ".join(hgtref.infer("((t_1,t_2),(t_3,t_4),t_5);").notes)


def test_infer_roots_on_the_outgroup():
    rooted = hgtref.infer(GENES, outgroup="e, f")
    assert sorted(list_clades(rooted.tree)[1]) == ["e", "f"]
    assert "clade" not in " ".join(rooted.notes)
    assert "not a clade" in hgtref.infer(GENES, outgroup=["a", "f"]).notes[-1]


def test_bootstrap_depends_on_seed_but_not_threads():
    genes = ["((a,b),c,(d,e));"] * 6 + ["((a,b),d,(c,e));"] * 5
    runs = [
        hgtref.infer(genes, bootstrap=30, seed=s, threads=t) for s, t in [(1, 1), (1, 2), (5, 2)]
    ]
    assert runs[0].newick == runs[1].newick != runs[2].newick
    fractions = {row.species: row.bootstrap for row in runs[0].branches}
    assert fractions["a", "b"] == 1
    assert (
        0.2 < fractions["d", "e"] < 1
    )  # 0.62 is expected: a false alarm has probability below 1e-5


def test_bootstrap_does_not_support_an_unsampled_species():
    genes = [TREE] * 9 + ["(((a,b),c),(d,(e,(f,x))));"]
    fractions = {row.species: row.bootstrap for row in hgtref.infer(genes, bootstrap=40).branches}
    assert fractions["a", "b"] == 1
    assert (
        0.2 < fractions["f", "x"] < 1
    )  # 0.65 is expected: a false alarm has probability below 1e-7


def test_score_keeps_the_root_and_omits_unshared_species():
    result = hgtref.score("((z,(a,c)),(b,(d,e)));", [*GENES, "((f,w),(x,y));"])
    assert sorted(list_clades(result.tree)[1]) == ["a", "c"]
    assert any("only in the species tree: z" in note for note in result.notes)
    rows = {row.species: row for row in result.branches}
    assert (rows["a", "c"].genes_for, rows["d", "e"].genes_for) == (0, 5)
    assert rows["a", "c"].support < 0.5 < rows["d", "e"].support
    assert math.isnan(result.genes[-1].conserved)


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (TREE * 2, "cannot be tested on one gene"),
        ("((a,a),b,c,d);", "each name once, but not a"),
        ("((a,b),x,y);", "2 species in common"),
        ("((a,b),c,d);", "no gene tree resolves"),
    ],
)
def test_score_rejects_an_unusable_tree(tree, message):
    with pytest.raises(InputError, match=message):
        hgtref.score(tree, "(a,b,c,d,(e,f));")


def test_compare_rejects_several_trees():
    with pytest.raises(InputError, match="holds 2 trees"):
        hgtref.compare(TREE, TREE * 2)


def test_infer_expands_a_glob_in_natural_order(tmp_path):
    for name in "g10.tre", "g2.tre", "other":
        (tmp_path / name).write_text(TREE)
    result = hgtref.infer(f"{tmp_path}/*.tre")
    assert [row.source for row in result.genes] == [f"{tmp_path}/g{n}.tre" for n in (2, 10)]
    with pytest.raises(InputError, match="is an input"):
        result.write(tmp_path / "g2.tre")


def test_compare_handles_a_deep_caterpillar():
    caterpillar = "(" * 49_999 + "t0" + "".join(f",t{leaf})" for leaf in range(1, 50_000)) + ";"
    actual = hgtref.compare(
        caterpillar, caterpillar.replace("t1)", "x)").replace("t2)", "t1)").replace("x", "t2")
    )
    assert (actual.missing, actual.extra, actual.shared) == (1, 1, 49_996)


def test_result_write_never_replaces_an_input(tmp_path):
    (tmp_path / "genes").write_text("".join(GENES))
    result = hgtref.infer(tmp_path)
    assert str(result) == result.newick
    assert "6 species, 6 genes" in repr(result)
    with pytest.raises(InputError, match="is an input"):
        result.write(tmp_path / "genes")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{genus}{epithet}_{gene}", "Pantroglodytes"),
        ("{genus}_{epithet}_g{gene}.1", "Pan_troglodytes"),
        ("{genus}_{epithet}_XP_{gene}.1", "Pan_troglodytes_XP"),
        ("{genus}_{epithet}|{gene}", "Pan_troglodytes"),
        ("g{gene}@{genus}.{epithet}", "Pan.troglodytes"),
    ],
)
def test_infer_suggests_a_species_pattern_that_works(template, expected):
    species = ["Pan troglodytes", "Pan paniscus", "Mus musculus", "Bos taurus", "Sus scrofa"]
    genes = [
        "(({},{}),{},({},{}));".format(
            *(
                template.format(genus=genus, epithet=epithet, gene=f"{gene}{leaf}")
                for leaf, (genus, epithet) in enumerate(map(str.split, species))
            )
        )
        for gene in range(5)
    ]
    with pytest.raises(InputError, match="--species-pattern '") as raised:
        hgtref.infer(genes)
    result = hgtref.infer(genes, species_pattern=str(raised.value).split("'")[1])
    assert (len(result.tree.names), expected in result.tree.names) == (5, True)


HEAVY = "(((a:1,b:1):1,c:2):1,(d:2,e:2):1);"
LIGHT = "(((a:1,c:1):1,b:2):1,(d:2,e:2):1);"


@pytest.mark.parametrize("method", ["auto", "theorem1", "theorem2", "quartets", "median"])
def test_infer_honours_tree_weights(method):
    result = hgtref.infer(f"[&W 4.5]{HEAVY}" + f"[&W 0.25]{LIGHT}" * 3, method=method)
    assert is_same_tree(HEAVY, result)
    row = next(row for row in result.branches if row.species == ("a", "b"))
    assert (row.genes_for, row.genes_against, row.q1) == pytest.approx((4.5, 0.75, 4.5 / 5.25))


def test_bootstrap_honours_tree_weights():
    genes = f"[&W 100]{HEAVY}" * 20 + LIGHT * 40  # a replicate lacks HEAVY with probability 3e-11
    result = hgtref.infer(genes, method="theorem1", bootstrap=10)
    assert is_same_tree(HEAVY, result)
    assert [row.bootstrap for row in result.branches] == [1, 1]


def test_infer_skips_trees_of_weight_zero():
    result = hgtref.infer(f"{HEAVY}[&W 0]{LIGHT}")
    assert math.isnan(result.genes[1].conserved)
    assert any("weight 0" in note for note in result.notes)


def test_infer_counts_each_sample_once():
    samples = [HEAVY * 3, HEAVY * 3, HEAVY * 2 + LIGHT, LIGHT * 100]
    result = hgtref.infer(samples, samples=True, bootstrap=2)
    assert (is_same_tree(HEAVY, result), len(result.genes)) == (True, 4)
    scored = hgtref.score("((a,b),c,d);", samples, samples=True)
    assert (scored.branches[0].genes_for, scored.branches[0].genes_against) == (3, 1)


@pytest.mark.parametrize("threshold", [0.7, 70])
def test_infer_collapses_a_consensus_on_either_scale(threshold):
    result = hgtref.infer([HEAVY * 2 + LIGHT, HEAVY * 2], samples=True, collapse_below=threshold)
    assert any("Collapsed 1 branch " in note for note in result.notes)
