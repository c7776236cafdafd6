"""Each gene counts once, whichever program's output directory it comes from."""

import gzip

import numpy as np
import pytest

from hgtref.api.inputs import load_trees
from hgtref.errors import InputError
from hgtref.io import limits
from hgtref.io.newick import parse_newick
from hgtref.io.reader import ReadOptions
from tests.io.trees import count_splits, decode_distribution, list_bipartitions

BEST = "((a,b),c,(d,e));\n"
OTHER = "((a,c),b,(d,e));\n"
SAMPLE = BEST * 3 + OTHER


def format_nexus(**trees):
    commands = "".join(f"   tree {name} = [&U] {tree}" for name, tree in trees.items())
    return f"#NEXUS\nbegin trees;\n{commands}end;\n"


def format_run(prefix, *trees):
    return format_nexus(**{f"{prefix}{100 * step}": tree for step, tree in enumerate(trees)})


RUN = format_run("gen.", OTHER, BEST, BEST, BEST, OTHER)
CHECKPOINT = format_nexus(**{"mcmc.tree_1": OTHER, "mcmc.tree_5": OTHER})
PROBABILITIES = (
    f"#NEXUS\nbegin trees;\ntree tree_1 [p = 0.75, P = 0.75] = [&W 0.75] {BEST}"
    f"tree tree_2 [p = 0.25, P = 1.00] = [&W 0.25] {OTHER}end;"
)


def write_directory(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        data = text.encode()
        (directory / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


def assert_is_sample(collection):
    assert (len(collection.forest), collection.weights.tolist()) == (1, [1])
    assert list_bipartitions(collection.forest) == list_bipartitions(parse_newick(BEST))
    splits = decode_distribution(collection.distributions[0], collection.forest.names)[1]
    assert splits == pytest.approx(count_splits(parse_newick(SAMPLE), np.ones(4)))


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"g.ufboot": SAMPLE},
        {"g.UFBOOT": SAMPLE},
        {"g.fa": ">a\nA", "g.fa.treefile": OTHER, "g.fa.ufboot.gz": SAMPLE, "g.fa.log": "IQ-TREE"},
        {"g.boottrees": SAMPLE, "g.contree": OTHER, "g.tbe.tree": OTHER, "g.bionj": OTHER},
        {"g.ufboot": SAMPLE, "g.ufboot.gz": SAMPLE, "g.nwk": OTHER, "x.cf.tree": OTHER},
        {"g.raxml.bootstraps": SAMPLE, "g.raxml.supportTBE": OTHER, "g.raxml.mlTrees": OTHER * 9},
        {"RAxML_bootstrap.g": SAMPLE, "RAxML_bestTree.g": OTHER, "RAxML_result.g.RUN.1": OTHER},
        {"g_phyml_boot_trees.txt": SAMPLE, "g_phyml_tree.txt": OTHER, "g_phyml_stats.txt": "x"},
        {"g_phyml_boot_trees_x.txt": SAMPLE, "g_phyml_tree_x.txt": OTHER, "g_phyml_tree": OTHER},
        {"g.run1.t": RUN, "g.ckp": CHECKPOINT, "g.con.tre": OTHER, "g.trprobs": OTHER},
        {
            "g.run1.t": format_run("gen.", OTHER, BEST, BEST, BEST),
            "g.run2.t.gz": format_run("gen.", BEST, BEST, BEST, BEST, OTHER, OTHER, OTHER)[:-5],
            "g.run3.t": format_run("gen.", OTHER, BEST, BEST, BEST),
        },
        {"g.t": RUN, "g.con.tre": OTHER},
        {"g.trees": RUN.replace("gen.", "STATE_"), "g.mcc.tree": OTHER},
        {"g.treelist": OTHER + SAMPLE},
        {"g.trprobs": PROBABILITIES, "g.con.tre": OTHER},
        {"renamed.nex": RUN},
        {"renamed.nex": PROBABILITIES},
    ],
    ids=" ".join,
)
def test_load_trees_reads_a_sample_as_one_gene(files, is_named, tmp_path):
    write_directory(tmp_path, files)
    collection = load_trees(sorted(tmp_path.iterdir()) if is_named else tmp_path)[0]
    assert_is_sample(collection)
    assert "1 tree sample" in collection.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"g.treefile": "((a,b)94,c,d);", "g.ufboot": ""},
        {"g.raxml.supportFBP": "((a,b)94,c,d);", "g.raxml.supportTBE": "((a,b)0.9,c,d);"},
        {
            "g.cf.branch": "((a,b)7,c,d);",
            "g.cf.tree": "((a,b)90/94/100,c,d);",
            "g.cf.tree.nex": format_nexus(tree_1='((a,b)[&label="90/94",sCF="100"],c,d);'),
        },
        {
            "g.ckp": CHECKPOINT,
            "g.con.tre": "#NEXUS begin trees; tree con_50_majrule = ((a,b)94,c,d);"
            "tree con_50_majrule = ((a,b),c,d); end;",
        },
    ],
    ids=" ".join,
)
def test_load_trees_picks_the_tree_with_bootstrap_support(files, tmp_path):
    write_directory(tmp_path, files)
    forest = load_trees(tmp_path)[0].forest
    assert (len(forest), np.nanmax(forest.support)) == (1, 94)


@pytest.mark.parametrize(
    ("files", "gene_count"),
    [
        ({"trees/g.treefile": BEST, "samples/g.ufboot": SAMPLE}, 1),
        ({"one/g.treefile": BEST, "two/g.treefile": BEST}, 2),
        ({"x/g.tree1.run1.t": RUN, "x/g.tree2.run1.t": RUN}, 2),
        ({"x/loci.treefile": BEST * 3, "x/loci.ufboot": SAMPLE * 3}, 3),
        ({"x/genes.t": SAMPLE, "x/more.trees": SAMPLE}, 8),
        ({"x/genes.nwk": SAMPLE, "x/genes.nwk.contree": BEST}, 4),
    ],
)
def test_load_trees_keeps_distinct_genes_apart(files, gene_count, tmp_path):
    write_directory(tmp_path, files)
    assert len(load_trees(sorted(tmp_path.iterdir()))[0].forest) == gene_count


def test_load_trees_applies_samples_and_burn_in_to_any_file():
    assert_is_sample(load_trees(SAMPLE, ReadOptions(samples=True))[0])
    assert_is_sample(load_trees(OTHER * 4 + SAMPLE, ReadOptions(samples=True, burn_in=0.5))[0])
    run = format_run("gen.", OTHER, BEST, BEST, BEST)
    assert_is_sample(load_trees(run, ReadOptions(burn_in=0))[0])


def test_load_trees_exempts_sampled_trees_from_total_limits(tmp_path, monkeypatch):
    for name in "MAX_BYTES", "MAX_NODES", "MAX_GENES":
        monkeypatch.setattr(limits, name, 100)
    write_directory(tmp_path, {f"g{index}.ufboot": SAMPLE for index in range(12)})
    assert len(load_trees(tmp_path, ReadOptions(threads=2))[0].distributions) == 12
    monkeypatch.setattr(limits, "MAX_SPLITS", 100)
    with pytest.raises(InputError, match="100 sampled splits"):
        load_trees(tmp_path)


def format_ale(text):
    """Write the clade counts of a sample in ALEobserve's layout, with every length 0.5."""
    trees = parse_newick(text)
    counts = {
        pair: round(frequency * len(trees))
        for pair, frequency in count_splits(trees, np.ones(len(trees))).items()
    }
    clades = sorted({clade for a, b in counts for clade in (a, b, a | b)}, key=sorted)
    ids = {clade: number for number, clade in enumerate(clades, 1)}
    totals = {c: sum(n for (a, b), n in counts.items() if a | b == c) or len(trees) for c in clades}
    leaf_ids = {name: str(number) for number, name in enumerate(trees.names, 1)}
    lines = [
        *("#constructor_string", text.split()[0], "#observations", str(len(trees))),
        *("#Bip_counts", *(f"{ids[c]}\t{totals[c]}" for c in clades if len(c) > 1)),
        *("#Bip_bls", *(f"{ids[c]}\t{totals[c] / 2}" for c in clades)),
        "#Dip_counts",
        *(f"{ids[a | b]}\t{ids[a]}\t{ids[b]}\t{n}" for (a, b), n in counts.items()),
        *("#last_leafset_id", str(len(ids)), "#leaf-id", *map("\t".join, leaf_ids.items())),
        *("#set-id", *("\t".join([str(ids[c]), ":", *map(leaf_ids.get, c)]) for c in clades)),
    ]
    return "\n".join([*lines, "#END\n"])


def test_load_trees_reads_ale_counts_in_place_of_their_source(tmp_path):
    write_directory(tmp_path, {"g.nwk.ale": format_ale(SAMPLE), "g.nwk": OTHER * 9})
    collection = load_trees(tmp_path)[0]
    assert_is_sample(collection)
    assert set(collection.forest.length[1:]) == {0.5}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#END", "", "truncated"),
        ("#Dip_counts\n", "#Dip_counts\n1\t1\t1\t4\n", r"line \d+: .*#dip_counts"),
        ("#set-id\n", "#set-id\n99\t:\t77\n", r"line \d+: .*#set-id"),
        ("#observations\n4", "#observations\n0", "needs #observations"),
    ],
)
def test_load_trees_rejects_a_malformed_ale_file(old, new, message):
    with pytest.raises(InputError, match=message):
        load_trees(format_ale(SAMPLE).replace(old, new))
