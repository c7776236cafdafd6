"""`hgtref.simulate`. Its distributions are checked in tests/simulation."""

import csv
import math

import dendropy
import numpy as np
import pytest

import hgtref
from hgtref.errors import InputError
from hgtref.io.newick import format_newick, parse_newick
from hgtref.simulation.genealogy import apply_transfers
from hgtref.simulation.species import DatedTree
from hgtref.simulation.transfers import Transfers

NOISE_OPTIONS = {"sorting": 0.5, "error": 0.2, "absent": 0.2, "spread": 1, "nearby": True}
CLOCK_OPTIONS = {"clock_species": 0.2, "clock_gene": 0.3, "clock_branch": 0.4}
ALL_OPTIONS = (
    NOISE_OPTIONS | CLOCK_OPTIONS | {"extinction": 0.5, "highways": [("t001", "t002", 0.5)]}
)
OPTION_SETS = [NOISE_OPTIONS, ALL_OPTIONS, ALL_OPTIONS | {"duplication": 0.05, "loss": 0.05}]
DATED = "((a:1.0,b:1.0):1.0,c:2.0);\n"


@pytest.mark.parametrize("options", OPTION_SETS)
def test_simulate_depends_on_seed_and_not_threads(options):
    serial, parallel, reseeded = (
        hgtref.simulate(300, 250, 0.1, seed=seed, threads=threads, **options)
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    assert (serial.species_newick, serial.genes_newick) == (
        parallel.species_newick,
        parallel.genes_newick,
    )
    assert serial.species_newick != reseeded.species_newick
    assert len(set(serial.genes_newick.splitlines())) == 250


@pytest.mark.parametrize("options", OPTION_SETS)
def test_simulate_keeps_earlier_genes_when_count_grows(options):
    few, many = (hgtref.simulate(300, genes, 0.1, **options) for genes in (120, 250))
    assert many.genes_newick.startswith(few.genes_newick)


def test_simulate_keeps_transfers_under_noise_and_clock():
    plain = hgtref.simulate(20, 30, 0.2).transfers
    noisy = hgtref.simulate(20, 30, 0.2, sorting=1, error=1, absent=0.3, **CLOCK_OPTIONS).transfers
    for name in "start", "age", "recipient", "donor":
        assert np.array_equal(getattr(plain, name), getattr(noisy, name))


def test_simulate_defaults_are_recovered_by_theorem1():
    run = hgtref.simulate()
    assert repr(run) == f"<Simulation: 64 species, 200 genes, {run.event_counts.sum()} transfers>"
    assert hgtref.compare(run.species, hgtref.infer(run.genes, method="theorem1")).missing == 0


def test_simulate_handles_deep_caterpillar():
    run = hgtref.simulate(20_000, 2, 1e-6, shape="caterpillar")
    reloaded = hgtref.simulate(genes=2, rate=1e-6, species=run.species_newick)
    assert reloaded.genes_newick == run.genes_newick != 2 * run.species_newick


def test_simulate_accepts_every_tree_source(tmp_path):
    tree = dendropy.Tree.get(data=DATED, schema="newick")
    (tmp_path / "dated.nex").write_text(tree.as_string("nexus"))
    sources = [
        DATED,
        tree,
        parse_newick(DATED),
        tmp_path / "dated.nex",
        "(((a:.5):.5,b:1)9:1,c:2):3;",
    ]
    runs = [hgtref.simulate(genes=5, rate=1, species=source) for source in sources]
    assert {(run.species_newick, run.genes_newick) for run in runs} == {
        (DATED, runs[0].genes_newick)
    }


def test_event_table_determines_gene_trees(tmp_path):
    newick = "((('a\tb':0.5,'c \"d\"':0.5):1,é:1.5):0.5,(f:0.25,g:0.25):1.75);"
    run = hgtref.simulate(genes=40, rate=0.4, species=newick)
    run.write(tmp_path, tmp_path / "events.tsv")
    version, *lines = (tmp_path / "events.tsv").read_text("utf-8").splitlines()
    assert version == "# hgtref events, version 1"
    species = DatedTree.of_forest(parse_newick((tmp_path / "species.nwk").read_bytes()))
    edges = {}
    for node, last in enumerate(species.last_leaf):
        leaves = [species.names[taxon] for taxon in species.taxon[node : last + 1] if taxon >= 0]
        edges[leaves[0], leaves[-1]] = node
    events = [[] for _ in range(40)]
    for row in csv.DictReader(lines, delimiter="\t"):
        ends = (edges[row[f"{end}_first"], row[f"{end}_last"]] for end in ("recipient", "donor"))
        events[int(row["gene"]) - 1].append((float(row["age"]), *ends))
    assert [len(gene_events) for gene_events in events] == run.event_counts.tolist()
    genes = apply_transfers(species, Transfers.of_lists(events))
    assert format_newick(genes) == (tmp_path / "genes.nwk").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "version"),
    [({}, 2), ({"extinction": 0.8}, None), ({"highways": [("a", "c", 0.5)]}, None)],
)
def test_event_table_version_2_appends_outcomes(tmp_path, options, version):
    run = hgtref.simulate(genes=30, rate=1, species=DATED, **options)
    run.write(tmp_path, tmp_path / "v1", events_version=1)
    run.write(tmp_path, tmp_path / "v2", events_version=version)
    old_lines, new_lines = ((tmp_path / name).read_text().splitlines() for name in ("v1", "v2"))
    assert new_lines[0] == "# hgtref events, version 2"
    assert [line.rsplit("\t", 4)[0] for line in new_lines[1:]] == old_lines[1:]
    rows = list(csv.DictReader(new_lines[1:], delimiter="\t"))
    for name in "has_descendants", "is_highway", "recipient_is_extinct", "donor_is_extinct":
        assert [int(row[name]) for row in rows] == getattr(run.transfers, name).tolist()


def test_branch_keys_identify_same_branch():
    species = "(('a,1':1,b:1):1,(c:1,d:1):1);"
    for keys in ["c,d", "d, c", ("c", "d"), frozenset("cd"), 4, np.int32(4)], ["a,1", 2]:
        for key in keys:
            run = hgtref.simulate(genes=9, rate=0, species=species, branch_rates={key: 5})
            assert set(run.transfers.recipient) == {keys[-1]}


def test_event_table_escapes_formulas(tmp_path):
    hgtref.simulate(genes=9, rate=1, species="('=a':1,b:1);").write(tmp_path, tmp_path / "events")
    rows = (tmp_path / "events").read_text().splitlines()[2:]
    assert {name for row in rows for name in row.split("\t")[2:]} == {"'=a", "b"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taxa": 1}, "taxa must be from 2 to 1,000,000"),
        ({"taxa": 10**6 + 1}, "taxa must be from 2"),
        ({"genes": 0}, "genes must be from 1 to"),
        ({"taxa": 1000, "genes": 25_001}, "with 1,000 taxa, genes must be from 1 to 25,000"),
        ({"rate": 1000}, "about 2.5e.07 transfers"),
        ({"rate": -0.1}, "rate must be from 0"),
        ({"rate": math.nan}, "rate must be from 0"),
        ({"sorting": 1e308}, "sorting must be from 0"),
        ({"error": math.inf}, "error must be from 0"),
        ({"spread": -1}, "spread must be from 0"),
        ({"absent": 1}, "must be below 1"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"threads": 0}, "thread"),
        ({"extinction": 1}, "extinction must be from 0 to 0.99"),
        ({"substitution_rate": 0}, "substitution_rate must be positive"),
        ({"clock_gene": -1}, "clock_gene must be from 0"),
        ({"duplication": 5}, "gene lineages would arise"),
        ({"duplication": 1e40}, "gene lineages would arise"),
        ({"loss": 1e40}, "gene families survived"),
        ({"branch_rates": {"t01": 1e6}}, "transfers would occur"),
        ({"species": DATED, "branch_rates": {"x": 1}}, "branch_rates: .* no species 'x'"),
        ({"species": DATED, "branch_rates": {(): 1}}, "no species"),
        ({"species": DATED, "branch_rates": {"a,c": 1}}, "is the root"),
        ({"species": DATED, "branch_rates": {5: 1}}, "from 1 to 4"),
        ({"species": DATED, "branch_rates": {"a": math.nan}}, "for 'a' must be from 0"),
        ({"species": DATED, "branch_rates": {"a,b": 1, 1: 2}}, "two values"),
        ({"species": "(a:1,b:1);", "donor_weights": {"a": 0, "b": 0}}, "must be positive"),
        ({"species": DATED, "donor_weights": lambda *_: -1}, "donor_weights must be from 0"),
        ({"taxa": 1001, "donor_weights": lambda *_: 1}, "limited to 1,000 taxa"),
        ({"species": DATED, "highways": [("a", "a", 1)]}, "same branch"),
        ({"species": DATED, "highways": [("a,b", "a", 1)]}, "never coexist"),
        ({"species": DATED, "highways": [("a", "b", 10)]}, "fraction must be from 0 to 1"),
        ({"shape": "bushy"}, "one of yule, balanced, caterpillar, bounded"),
        ({"species": DATED, "taxa": 3}, "not both"),
        ({"species": DATED, "shape": "yule"}, "not both"),
        ({"species": "((a,b),c);"}, "not dated"),
        ({"species": 2 * DATED}, "2 trees"),
    ],
)
def test_simulate_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        hgtref.simulate(**options)


def test_event_limit_uses_drawn_rate_factors(monkeypatch):
    monkeypatch.setattr("hgtref.simulation.run.MAX_EVENT_COUNT", 100)
    rejected_count = 0
    for seed in range(40):
        try:
            run = hgtref.simulate(genes=1, rate=20, species=DATED, spread=3, seed=seed)
        except InputError:
            rejected_count += 1
        else:
            assert run.event_counts.sum() < 150
    assert 0 < rejected_count < 40


def test_write_reports_directory_creation_failure(tmp_path):
    with pytest.raises(InputError, match="cannot be created"):
        hgtref.simulate(4, 1).write(tmp_path / "new" / ("long" * 100))
