import dendropy
import pytest

from hgtref.errors import InputError
from hgtref.io.newick import format_newick
from hgtref.io.nexus import is_nexus, parse_nexus


def parse_body(body):
    data = f"#NEXUS\n{body}".encode()
    assert is_nexus(data)
    return [(format_newick(forest), titles) for forest, _, titles in parse_nexus(data, "file")]


def test_parse_nexus_translates_each_block_separately():
    blocks = parse_body(
        "[a [nested; [[[[deep]]]] 'note]] begin characters; matrix a A-C? b it's; end;\n"
        "Begin Trees; Translate 1 'a;x', [c] 2 b,; tree 'one = 1' [&lnP=-3] = [&U] (1,2); end;\n"
        "begin trees; translate 1 c, 2 d; TREE * two=(1,2); utree three = (2,1)"
    )
    assert blocks == [("('a;x',b);\n", ["one = 1"]), ("(c,d);\n(d,c);\n", ["two", "three"])]


@pytest.mark.parametrize(
    ("labels", "tree"), [("a b[&c=1] c", "(b,a,c);\n"), ("3 2 1", "(2,1,3);\n")]
)
def test_parse_nexus_resolves_numbers_unless_they_are_names(labels, tree):
    assert (
        parse_body(f"begin taxa; taxlabels {labels}; end; begin trees; tree t = (2,1,3);")[0][0]
        == tree
    )


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("tree a = (x,y);\ntree b = ((x,y);", 4, r"still open \(tree 2"),
        ("tree a = (x,y)\ntree b = (x,y);", 4, "';' is missing"),
        ("tree a = (x,y); end;\n(x,y);", 4, "form TREE"),
        ("end;\nbegin trees\ntree a = (x,y);", 4, "';' is missing"),
        ("tree a = (x,y);\ntre", 4, "truncated"),
        ("tree a (x,y);", 3, "form TREE"),
        ("tree a = ;", 3, "exactly one tree"),
        ("tree a = [&U];", 3, "exactly one tree"),
        ("tree a = (x,y);\n[never closed", 4, "never closed"),
        ("translate 1 x\n2 y; tree a = (1,2);", 4, "key, one name and a comma"),
        ("translate 1 x, 1 y; tree a = (1,z);", 3, "two names"),
        ("translate 1 x, 2 y;\ntree a = (1,3);", 4, "taxon 3"),
        (
            "end; begin data; dimensions ntax=2 nchar=1;\nmatrix x AC y A; end; tree t = (1,2);",
            4,
            "NCHAR",
        ),
        (
            "end; begin data; dimensions ntax=3 nchar=1;\nmatrix x A y A; end; tree t = (1,2);",
            4,
            "NTAX",
        ),
        ("link taxa = x;\ntree a = (x,y);", 3, "no earlier block"),
        ("end; begin taxa; taxlabels x y; end; begin trees; tree a =\n(x,z);", 4, "taxon z is not"),
        ("end; begin taxa; taxlabels x y; end; begin trees; tree a =\n(1,3);", 4, "taxon 3 is not"),
        (
            "end; begin taxa; taxlabels x y; end; begin taxa; taxlabels y x; end;\n"
            "begin trees; tree a = (1,2);",
            4,
            "LINK TAXA",
        ),
    ],
)
def test_parse_nexus_locates_errors(body, line, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_body(f"begin trees;\n{body}")
    assert raised.value.line == line


TAXA = "begin taxa; title one; dimensions ntax=4; taxlabels A B C D; end;\n"
OTHER_TAXA = "begin taxa; title two; dimensions ntax=4; taxlabels A C B D; end;\n"
DATA = "begin data; dimensions ntax=4 nchar=4; format datatype=dna"


@pytest.mark.parametrize(
    "body",
    [
        f"{TAXA}{OTHER_TAXA}begin trees; link taxa = ONE; tree t = ((1,2),(3,4)); end;",
        f"{TAXA}{OTHER_TAXA}begin trees; link taxa = two; tree t = ((1,3),(2,4)); end;",
        f"{TAXA}begin trees; translate x A, y B; tree t = ((x,y),(3,4)); end;",
        f"{TAXA}begin trees; translate 1 B, 2 A; tree t = ((2,1),(C,4)); end;",
        f"{TAXA}begin trees; tree t = ((a,b),(C,d)); end;",
        f"{TAXA}begin trees; [it's [a [b [c [d;]]]]] tree t = ((A,B[x [y]]),(C,D)); end;",
        f"{DATA}; matrix\nA ACGT\nC AC\nGT\nB A{{CG}}GT\n'D' AC GT\n; end;\n"
        "begin trees; tree t = ((1,3),(2,4)); end;",
        f"{DATA} interleave; matrix\nD AC\nC AC\nB AC\nA AC\n\nD GT\nC GT\nB GT\nA GT\n; end;\n"
        "begin trees; tree t = ((4,3),(2,1)); end;",
    ],
)
def test_parse_nexus_resolves_taxa_as_dendropy_does(body):
    dataset = dendropy.DataSet.get(data=f"#NEXUS\n{body}", schema="nexus")
    leaves = dataset.tree_lists[0][0].leaf_node_iter()
    assert [leaf.taxon.label for leaf in leaves] == list("ABCD")
    assert parse_body(body)[0][0] == "((A,B),(C,D));\n"


def test_parse_nexus_scopes_taxa_to_each_concatenated_file():
    trees = "begin trees; tree t = ((1,2),(3,4)); end;\n"
    blocks = parse_body(f"{TAXA}{trees}#NEXUS\n{OTHER_TAXA}{trees}#NEXUS\n{trees}")
    assert [text for text, _ in blocks] == [
        "((A,B),(C,D));\n",
        "((A,C),(B,D));\n",
        "((1,2),(3,4));\n",
    ]


def test_parse_nexus_ignores_case_unless_both_spellings_are_declared():
    trees = "begin trees; tree t = (a,B); tree u = (A,b); end;"
    assert parse_body(trees)[0][0] == "(A,B);\n" * 2
    assert parse_body(f"begin taxa; taxlabels a A B; end; {trees}")[0][0] == "(a,B);\n(A,B);\n"
