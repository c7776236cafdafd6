import pytest

from hgtref.errors import InputError
from hgtref.io.species_map import parse_species_map

LEAVES = {"a1", "a2", "b1"}


@pytest.mark.parametrize(
    "text",
    [
        "A:a1,a2\nB:b1",
        "A : a1 , a2,\r\n\r\nB: b1 \r\n",
        "A:a1;a2;unused\rB:b1",
        "A:a1\nA:a2\nB:b1",
        "A 2 a1 a2\nB\t1\tb1",
        "a1 A\na2   A\nb1\tB\nb1 B",
        "# note\ngene\tspecies\na1\tA\t\na2\tA\t\n\t\t\nb1\tB\t",
        'My map\n"gene","species"\n"a1","A"\n"a2","A"\n"b1","B"',
        "a1 A # the first\na2 A\nb1 B",
        "a1;A\na2;A\nb1;B",
        "A\ta1\nA\ta2\nB\tb1",
        "A a1\nA a2\nB b1",
        ",gene,note,Species\n0,a1,x,A\n1,a2,,A\n2,b1,y,B",
        "gene\tlength\tspecies\na1\t9\tA\na2\t8\tA\nb1\t7\tB",
    ],
)
def test_parse_species_map_reads_every_layout(text):
    actual = parse_species_map(text, "map", LEAVES)
    assert {leaf: actual[leaf] for leaf in LEAVES} == {"a1": "A", "a2": "A", "b1": "B"}


@pytest.mark.parametrize(
    "text", ["gi:1 E coli\ng_2 E coli", "gi:1\tE coli\ng 2\tE coli", "'E coli':gi:1,g 2"]
)
def test_parse_species_map_accepts_spaces_and_colons(text):
    assert parse_species_map(text, "map", {"gi:1", "g_2"}) == {"gi:1": "E coli", "g_2": "E coli"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("x X\ny Y", "none of the leaves, such as a1"),
        ("a1\t9\tA\na2\t8\tA", "column headed 'species'"),
        ("a1 A\nb1 B\na1 B", "line 3: a1 is mapped to B, but to A on line 1"),
        ("a1 A\na2\nb1 B", "line 2: cannot read 'a2'"),
        ("A 2 a1 a2\nB 2 b1", "line 2: cannot read"),
    ],
)
def test_parse_species_map_rejects_ambiguous_input(text, message):
    with pytest.raises(InputError, match=message):
        parse_species_map(text, "map", LEAVES)
