"""The files for other programs, read back by the rules of their formats."""

from collections import Counter
from io import StringIO
from xml.etree import ElementTree

import dendropy
import pytest
from Bio import Phylo

import hgtref
from tests.api.highway_case import (
    SPECIAL_NAMES,
    TAXONOMY,
    get_clades,
    infer_case,
    infer_special_names,
    simulate_case,
)

END_EVENTS = {"leaf": 0, "loss": 0, "speciation": 2, "duplication": 2, "branchingOut": 2}


def read_newick(text):
    tree = dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True)
    return {node.label or node.taxon.label: node for node in tree}


def read_itol_file(path):
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    assert lines[1] == "SEPARATOR TAB"
    start = lines.index("DATA")
    settings = dict(line.split("\t", 1) for line in lines[2:start])
    return lines[0], settings, [line.split("\t") for line in lines[start + 1 :]]


def test_annotated_newick_keeps_special_names():
    result = infer_special_names()
    assert set(read_newick(result.annotated_newick)) == {row.node for row in result.nodes}
    assert hgtref.compare(result, result.dated_newick).shared == 9


def test_annotated_newick_is_read_by_biopython():
    tree = Phylo.read(StringIO(infer_case().annotated_newick), "newick")
    assert [clade.name for clade in tree.find_clades()] == [row.node for row in infer_case().nodes]


def test_itol_files_describe_support_highways_and_groups(tmp_path):
    result, directory = infer_case().with_taxonomy(TAXONOMY, color_by="phylum"), tmp_path / "new"
    result.write(itol=directory)
    assert list(read_newick((directory / "tree.nwk").read_text())) == [r.node for r in result.nodes]
    file_type, settings, rows = read_itol_file(directory / "support.txt")
    assert (file_type, {"DATASET_LABEL", "COLOR"} <= set(settings)) == ("DATASET_SYMBOL", True)
    expected = {row.node: row.support for row in result.nodes if row.support >= 0}
    assert {row[0]: float(row[6]) for row in rows} == pytest.approx(expected, abs=0.01)
    file_type, settings, rows = read_itol_file(directory / "highways.txt")
    assert (file_type, settings["DRAW_ARROWS"]) == ("DATASET_CONNECTION", "1")
    assert [tuple(row[:2]) for row in rows] == [row[:2] for row in result.highways]
    assert (float(rows[0][2]), rows[0][4]) == (round(result.highways[0].transfers, 2), "normal")
    _, _, rows = read_itol_file(directory / "taxonomy.txt")
    assert {row[0]: row[3] for row in rows} == {k: row["phylum"] for k, row in TAXONOMY.items()}


def test_itol_ids_are_distinct_and_safe_for_special_names(tmp_path):
    infer_special_names().write(itol=tmp_path)
    nodes = read_newick((tmp_path / "tree.nwk").read_text(encoding="utf-8"))
    labels = dict(read_itol_file(tmp_path / "labels.txt")[2])
    assert len(nodes) == 23
    assert set(labels) == {name for name, node in nodes.items() if node.is_leaf()}
    assert not set("".join(nodes)) & set("|#' ")
    assert {SPECIAL_NAMES[name] for name in "abcdefg"} < set(labels.values())


@pytest.mark.parametrize("get_result", [infer_case, infer_special_names])
def test_recphyloxml_is_a_consistent_reconciliation(get_result, tmp_path):
    result = get_result()
    result.write(recphyloxml=tmp_path / "genes.xml")
    root = ElementTree.parse(tmp_path / "genes.xml").getroot()
    assert root.tag == "{http://www.recg.org}recPhylo"
    species_children = {
        clade.findtext("{*}name"): {
            child.findtext("{*}name") for child in clade.findall("{*}clade")
        }
        for clade in root.findall("{*}spTree//{*}clade")
    }
    assert len(species_children) == len(result.nodes)
    gene_trees, transfers = root.findall("{*}recGeneTree/{*}phylogeny"), Counter()
    assert [tree.findtext("{*}name") for tree in gene_trees] == [x.source for x in result.genes]
    for clade in root.findall("{*}recGeneTree//{*}clade"):
        *arrivals, event = clade.find("{*}eventsRec")
        kind, location = event.tag.partition("}")[2], event.get("speciesLocation")
        assert all(arrival.get("destinationSpecies") == location for arrival in arrivals)
        children = [list(child.find("{*}eventsRec")) for child in clade.findall("{*}clade")]
        assert len(children) == END_EVENTS[kind]
        inherited = {events[0].get("speciesLocation") for events in children if len(events) == 1}
        if kind in ("speciation", "leaf"):
            assert inherited == species_children[location]
        elif kind != "loss":
            assert inherited == {location}
        recipients = [events[0].get("destinationSpecies") for events in children if len(events) > 1]
        assert len(recipients) == (kind == "branchingOut")
        transfers.update((location, recipient) for recipient in recipients)
    leaf_count = len(root.findall(".//{*}leaf"))
    assert leaf_count == (simulate_case().genes.taxon >= 0).sum()
    if get_result is infer_case:
        (pair, _), *_ = transfers.most_common()
        assert [get_clades(result)[node] for node in pair] == [{"a", "b"}, {"i", "j"}]
