import bz2
import gzip
import lzma
from compression import zstd

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgtref.api.inputs import load_trees
from hgtref.errors import InputError
from hgtref.io import limits
from hgtref.io.newick import format_newick
from hgtref.io.text import convert_to_utf8

TEXT = "((Müller,b),(c,d));\n"


def load_collection(source):
    return load_trees(source)[0]


@pytest.mark.parametrize(
    "compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_load_trees_decodes_and_decompresses_concatenated_files(compress, encoding, tmp_path):
    (tmp_path / "genes").write_bytes(compress(TEXT.encode(encoding)) * 2)
    assert format_newick(load_collection(tmp_path / "genes").forest) == TEXT * 2


@settings(deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P"]), max_size=8))
def test_convert_to_utf8_preserves_utf8(name):
    data = f"(({name},b),(c,d));".encode()
    assert convert_to_utf8(data, "file") == data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b" \n", "holds no trees"),
        (b"#NEXUS\nbegin data; end;", "holds no trees"),
        (b">a\nACGT\n", "FASTA"),
        (b" 2 4\na ACGT\n", "PHYLIP"),
        (b"<?xml version='1.0'?>", "XML"),
        (b"PK\x03\x04", "archive"),
        (b"\x81\x8d\xff", "is not text"),
        (gzip.compress(b"(a,b);")[:-6], "damaged"),
        (zstd.compress(b"(a,b);")[:-2], "damaged"),
        (lzma.compress(b"(a,b);")[:8] + b"junk" * 9, "damaged"),
    ],
)
def test_load_trees_names_other_formats(data, message, tmp_path):
    (tmp_path / "genes").write_bytes(data)
    with pytest.raises(InputError, match=f"genes: .*{message}"):
        load_collection(tmp_path / "genes")


@pytest.mark.parametrize(
    "contents", [[b" " * 999], [gzip.compress(b" " * 999)], [b"(a,b);" * 10] * 2]
)
def test_load_trees_limits_total_uncompressed_size(contents, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    for number, data in enumerate(contents):
        (tmp_path / str(number)).write_bytes(data)
    with pytest.raises(InputError, match="exceeds the limit"):
        load_collection(list(tmp_path.iterdir()))


def test_load_trees_limits_total_gene_count(monkeypatch):
    monkeypatch.setattr(limits, "MAX_GENES", 2)
    with pytest.raises(InputError, match="exceeds the limit"):
        load_collection([TEXT] * 3)


def test_load_trees_reads_each_gene_of_a_directory_once(tmp_path):
    used = ["RAxML_bipartitions.x", "g2.treefile", "g10.treefile", "y.raxml.support"]
    by_products = ["RAxML_bestTree.x", "g2.contree", "g2.bionj", "y.raxml.bestTree", ".hidden"]
    for name in used + by_products:
        (tmp_path / name).write_text("(a,b,c);")
    others = {"g2.log": b"[0:01] IQ-TREE", "g2.fa": b">a\nAC", "bad.nwk": b"", "z": b"\x81\x8d\xff"}
    for name, data in others.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "sub").mkdir()
    actual = load_collection([tmp_path, tmp_path / "g2.treefile"])
    assert actual.origins == [str(tmp_path / name) for name in used]
    assert all(
        name in " ".join(actual.notes) for name in [*by_products[:-1], *others, "sub", "second"]
    )


@pytest.mark.parametrize("data", [b"a,b);", b"\x81\x8d\xff"])
def test_load_trees_rejects_a_damaged_tree_file_in_a_directory(data, tmp_path):
    (tmp_path / "a.nwk").write_text(TEXT)
    (tmp_path / "b.nwk").write_bytes(data)
    with pytest.raises(InputError, match=r"b\.nwk"):
        load_collection(tmp_path)


def test_load_trees_rejects_a_directory_without_trees(tmp_path):
    (tmp_path / "sub").mkdir()
    with pytest.raises(InputError, match="subdirectories are not searched"):
        load_collection(tmp_path)


def test_load_trees_normalizes_spaces_and_unicode():
    assert len(load_collection(["('E coli',é);", "(E_coli,e\u0301);"]).forest.names) == 2


@pytest.mark.parametrize("form", ["g{}{}\n", "g{}\t{}\r\n", "g{}: {} \n\n"])
def test_load_trees_uses_titles_as_origins(form):
    tree = "(a,b)'x; y (z)';"
    actual = load_collection(form.format(1, tree) + form.format(2, tree))
    assert actual.origins == ["text 1:g1", "text 1:g2"]
    assert format_newick(actual.forest) == "(a,b);\n" * 2
    with pytest.raises(InputError, match="line 2, column 9: a leaf has no name"):
        load_collection("g1 (a,b);\nMüll (a,);")


@pytest.mark.parametrize("counts", ["2\n", " 4  2\r\n"])
def test_load_trees_ignores_a_count_line(counts):
    assert format_newick(load_collection(counts + TEXT * 2).forest) == TEXT * 2


def test_load_trees_skips_an_empty_file_among_others(tmp_path):
    (tmp_path / "g1.treefile").write_text(TEXT)
    (tmp_path / "g2.treefile").touch()
    actual = load_collection(sorted(tmp_path.iterdir()))
    assert (len(actual.forest), "g2.treefile" in actual.notes[0]) == (1, True)


def test_load_trees_ignores_case_only_in_nexus():
    nexus = "#NEXUS begin trees; tree t = (HOMO,pan); end;"
    assert load_collection([nexus, "(Homo,Pan);"]).forest.names == ("Homo", "Pan")
    assert len(load_collection(["(HOMO,pan);", "(Homo,Pan);"]).forest.names) == 4
