import pytest

from hgtref.errors import InputError
from hgtref.io.taxonomy import parse_taxonomy

SPECIES = ["E_coli", "a,b", "c"]
EXPECTED = {"phylum": ["P1", "P2", ""], "genus": ["G1", "G2", ""]}


@pytest.mark.parametrize(
    "text",
    [
        "species\tphylum\tgenus\nE_coli\tP1\tG1\na,b\tP2\tG2\n",
        'species,phylum,genus\r\nE coli, P1, G1\r\n"a,b",P2,G2\r\nc,NA,\r\n',
        "My table;;\n;;\nspecies;phylum;genus\nother;P9;G9\nE_coli;P1;G1\n\na,b;P2;G2\n",
        "phylum\tname\tgenus\nP2\ta,b\tG2\nP1\tE_coli\tG1\nP1\tE_coli\tG1",
        "# a\tcomment\there\n\tphylum\tgenus\nE_coli\tP1\tG1\na,b\tP2\tG2\nc\n",
        "E_coli\tp__P1;g__G1\na,b\tp__P2; g__G2\nc\tp__;g__\n",
        "user_genome\tclassification\tani\nE_coli\tp__P1;g__G1\t99\na,b\tp__P2;g__G2\t98\n",
        # GTDB-Tk's summary has the lineages of related genomes in later columns.
        "id\tclassification\trelated\nE_coli\tp__P1;g__G1\tp__P1;g__G7\na,b\tp__P2;g__G2\tN/A\n",
        "id\tclassification\tani\nE_coli\tp__P1;g__G1\t9\na,b\tp__P2;g__G2\t9\nc\tUnclassified\t9",
    ],
)
def test_parse_taxonomy_reads_each_layout(text):
    assert parse_taxonomy(text, "table", SPECIES) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row for any species"),
        ("species,genus\nx,G1\n", "no row for any species"),
        ("E_coli,G1\nc,G2\n", "no header"),
        ("species,genus\nc,G1\nc,G2\n", "line 3: c has two values of genus"),
        ("species,genus,genus\nc,G1,G2\n", "line 2: c has two values of genus"),
    ],
)
def test_parse_taxonomy_rejects_ambiguous_table(text, message):
    with pytest.raises(InputError, match=message):
        parse_taxonomy(text, "table", SPECIES)
