import io
import math
import os
import subprocess
import sys
from pathlib import Path

import dendropy
import numpy as np
import pytest
from Bio import Phylo
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hgtref.errors import InputError
from hgtref.forest.labels import relabel_taxa
from hgtref.io import limits, newick
from hgtref.io.newick import format_newick, parse_newick, parse_tree_list, quote_label
from tests.io.trees import forests, list_clades, newicks

few_examples = settings(max_examples=60, deadline=None)
SPECIAL_CHARACTERS = st.sampled_from("'\"()[],:; _#=&{}\\/\t09.e-é大") | st.characters(
    exclude_categories=["Cs"], exclude_characters="\r\n"
)
names = st.text(SPECIAL_CHARACTERS, min_size=1, max_size=6).filter(str.strip)


@few_examples
@given(forests(min_leaves=1, unary=True), st.lists(names, min_size=9, max_size=9), st.data())
def test_format_newick_round_trips_special_names_and_all_numbers(forest, labels, data):
    forest = relabel_taxa(forest, labels[: len(forest.names)])
    numbers = st.floats(1e-250, 1e250) | st.floats(-10, -1e-9) | st.just(math.nan)
    for values in forest.length, forest.support:
        values[:] = data.draw(st.lists(numbers, min_size=len(values), max_size=len(values)))
    forest.support[forest.taxon >= 0] = math.nan
    parsed = parse_newick(format_newick(forest))
    assert parsed.names == forest.names
    for array in "start", "parent", "taxon", "length", "support":
        np.testing.assert_array_equal(getattr(parsed, array), getattr(forest, array))


@few_examples
@given(st.lists(names, min_size=2, max_size=6, unique=True), st.data())
def test_parse_newick_agrees_with_dendropy(labels, data):
    # DendroPy takes a quoted bracket or comma that stands alone for the punctuation itself.
    text = data.draw(newicks([quote_label(f"x{name}") for name in labels], lengths=True)) + ";"
    reference = dendropy.Tree.get(
        data=text,
        schema="newick",
        preserve_underscores=True,
        taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
        case_sensitive_taxon_labels=True,
    )
    actual = parse_newick(text)
    nodes = list(reference.preorder_node_iter())
    expected = [sorted(leaf.taxon.label for leaf in node.leaf_iter()) for node in nodes]
    assert [sorted(below) for below in list_clades(actual)] == expected
    assert actual.length[1:].tolist() == [node.edge_length for node in nodes[1:]]


def test_format_newick_is_read_by_biopython():
    text = format_newick(parse_newick("(('a b:c','it''s')0.97,(E_coli,'x(1),y')1,z);"))
    tree = Phylo.read(io.StringIO(text), "newick")
    assert [leaf.name for leaf in tree.get_terminals()] == [
        "a b:c",
        "it's",
        "E_coli",
        "x(1),y",
        "z",
    ]
    assert [clade.confidence for clade in tree.get_nonterminals()] == [None, 0.97, 1.0]


@pytest.mark.interpreted
@few_examples
@given(
    st.from_regex(
        r"[+-]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE][+-]?[0-9]{1,2})?", fullmatch=True
    )
)
@example("1.5e30")
@example("0e999")
def test_parse_newick_reads_numbers_as_python_does(numeral):
    assert parse_newick(f"(a:{numeral},b);").length[1] == pytest.approx(
        float(numeral), rel=3e-16, abs=0
    )


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("clade", "support"),
    [
        ("95:1", 95),
        ("80.1/0.9/97", 97),
        ("'81.0:o__Group; f__Clade (sensu lato)'", 81),
        (":0.1[86]", 86),
        (":0.1[&&NHX:D=N:B=96]", 96),
        ('[&set={1,2},host="a]b",posterior=0.5,x=[1]]:1', 0.5),
        ('[&prob_stddev=0,prob=9.5e-01,prob(percent)="95"]:1[&length_mean=2]', 0.95),
        ('[&label="70"]', 70),
        ('[&label="90.1/0.999/94",sCF="100"]', 94),
        (":0.95:0.3", 0.95),
        ("Node 12", math.nan),
        ("12b", math.nan),
        ("80/", math.nan),
        (":NaN", math.nan),
    ],
)
def test_parse_newick_finds_support_in_each_dialect(clade, support):
    forest = parse_newick(f"[&R] [10]((a[7],b){clade},c);")
    np.testing.assert_array_equal(forest.support, [math.nan, support, *[math.nan] * 3])


@pytest.mark.interpreted
@pytest.mark.parametrize(
    "text",
    [
        "((a,b),c)",
        "# a note\n((a,b),c);;\n# another",
        " ( ( a ,\r\n\tb ) , 'c' ) ; ",
        '(("a":NA,b[x[y]z]:-nan),c)[end];[more]',
    ],
)
def test_parse_newick_ignores_layout(text):
    assert format_newick(parse_newick(text)) == "((a,b),c);\n"


@pytest.mark.interpreted
def test_parse_newick_accepts_spaces_apostrophes_and_digits_in_names():
    forest = parse_newick("((Homo sapiens ,O'Brien),(1:1,2:2),((3,4)9,5));")
    assert forest.names == ("1", "2", "3", "4", "5", "Homo sapiens", "O'Brien")


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("(a,b);\r\n(é,[b);", 2, 4, "comment is never closed"),
        ("(a,b);\r(a,'b);\n(a,'b);", 2, 4, "quote is not closed"),
        ("(a,b)'x;", 1, 6, "quote is not closed"),
        ("((a,b);", 1, 7, "still open"),
        ("(a,b));", 1, 6, "too many"),
        ("(a,b);\n((a,b):0.1\n\n", 2, 11, r"truncated.*tree 2"),
        ("(a,b)\n(a,b);", 2, 1, "';' is missing"),
        ("((a,b)(c,d));", 1, 7, "',' is missing"),
        ("(a:1 b:1);", 1, 6, "',' is missing before 'b'"),
        ("(a,b);(a b,c);", 1, 8, "seems to be missing"),
        ("(a,,b);", 1, 4, "no name"),
        ("(a,'');", 1, 4, "no name"),
        ("(a:0.1x7,b);", 1, 4, "0.1x7"),
        ("(a:1e999,b);", 1, 4, "not a number"),
        ("(a:,b);", 1, 4, "not a number"),
        ("(a:0,25 ,b:1,5);", 1, 4, "decimal comma"),
        ("(a:1,b):0,5;", 1, 9, "decimal comma"),
        ("((a,b)0,95,c);", 1, 7, "decimal comma"),
        ("(a:1:2,b);", 1, 5, "unexpected character ':'"),
        ("((a,b):1:2:3,c);", 1, 11, "unexpected character ':'"),
        ("((1,2):0,5,(3,4):0,5);", 1, 8, "decimal comma"),
        ("[&W -1](a,b);", 1, 1, "weight"),
        ("[&W 0,5](a,b);", 1, 1, "weight"),
        ("[&W 1/0](a,b);", 1, 1, "weight"),
        ("(a],b);", 1, 3, "unexpected character"),
        ("(a,\0b);", 1, 4, "unexpected character"),
        ("(a,b);\nNA\n(a,b);", 2, 1, "'NA' is not Newick"),
        (" see: this", 1, 2, "'see' is not Newick"),
        ("just message", 1, 1, "not Newick"),
    ],
)
def test_parse_newick_locates_syntax_errors(text, line, column, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_newick(text, "file")
    assert (raised.value.source, raised.value.line, raised.value.column) == ("file", line, column)


@pytest.mark.interpreted
@pytest.mark.parametrize("limit", ["MAX_NODES", "MAX_GENES", "MAX_NAMES"])
def test_parse_newick_enforces_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    assert len(parse_newick("a;b;c;")) == 3
    with pytest.raises(InputError, match="limit of 3"):
        parse_newick("a;b;c;d;")


def test_parse_newick_round_trips_a_deep_caterpillar():
    text = "(" * 49_999 + "t0" + "".join(f",t{leaf})" for leaf in range(1, 50_000)) + ";\n"
    assert format_newick(parse_newick(text)) == text


def test_parsers_survive_fuzzing_with_bounds_checks(tmp_path):
    environment = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.io.fuzzing", "30000"]
    root = Path(__file__).parents[2]
    process = subprocess.run(
        command, env=os.environ | environment, cwd=root, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    accepted_count, rejected_count = map(int, process.stdout.split())
    assert min(accepted_count, rejected_count) > 1000


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((1,2):1,3,(4,5));", "((1,2):1.0,3,(4,5));"),
        ("((a:1,b:2):0.95:0.3,c):0.0;", "((a:1.0,b:2.0)0.95:0.3,c):0.0;"),
    ],
)
def test_parse_newick_reads_numbered_leaves_and_old_biopython(text, expected):
    assert format_newick(parse_newick(text)).strip() == expected


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("[&W 0.25](a,b); [&U][&w 3/4] (a,b); (a,b);", [0.25, 0.75, 1]),
        ("[10](a,b);[30](a,b);", [0.5, 1.5]),
        ("(a,b)[0.5000];(a,b)[0.2500];", [0.5, 0.25]),
        ("[1](a,b);[2](a,b);[3](a,b);", [1, 1, 1]),
        ("[2024](a,b);(a,b);", [1, 1]),
        ("[&width=2](a[&W 3],b);", [1]),
        ("g1 [&W 2](a,b);\ng2 [&W 3](a,b);", [2, 3]),
    ],
)
def test_parse_tree_list_reads_weights(text, weights):
    assert parse_tree_list(text.encode()).weights.tolist() == weights


@pytest.mark.parametrize("middle", ["(x,y);\n", "(x[" + "a;\n" * 99 + "],y);\n"])
def test_parse_tree_list_is_independent_of_threads(middle, monkeypatch):
    monkeypatch.setattr(newick, "_MIN_BYTES_PER_THREAD", 16)
    text = ("[&W 2]((a:1,b)9,c);\n" * 5 + middle + "(c,(d,a));\n" * 5).encode()
    serial, parallel = parse_tree_list(text), parse_tree_list(text, threads=3)
    assert format_newick(parallel.forest) == format_newick(serial.forest)
    assert parallel.weights.tolist() == serial.weights.tolist()
    with pytest.raises(InputError, match=r"tree 12"):
        parse_tree_list(text + b"(a,,b);", threads=3)
