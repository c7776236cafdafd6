"""The compiled printer. The round trips in test_newick.py use it too."""

import pytest

from hgtref.io.newick import format_newick, iter_newick_lines, parse_newick

LINES = [
    "((a:-0.0,'é b':0.0)95.0:1e-30,c)7.0:0.30000000000000004;\n",
    "(a);\n",
    "(((a,c,d:95.0))0.5);\n",
    "(a,(c,(d,e)));\n",
]


@pytest.mark.interpreted
@pytest.mark.parametrize("batch", [1, 8, 1000])
def test_iter_newick_lines_is_independent_of_batch_size(batch, monkeypatch):
    monkeypatch.setattr("hgtref.io.printer._BATCH_NODES", batch)
    assert list(iter_newick_lines(parse_newick("".join(LINES)))) == LINES


def test_format_newick_omits_lengths_or_support():
    tree = parse_newick("((a:1,b:2)3:4,c:5);")
    assert format_newick(tree, lengths=False) == "((a,b)3.0,c);\n"
    assert format_newick(tree, support=False) == "((a:1.0,b:2.0):4.0,c:5.0);\n"


def test_format_newick_of_no_trees_is_empty():
    assert format_newick(parse_newick("")) == ""
