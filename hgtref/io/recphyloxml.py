"""Write reconciled gene trees as recPhyloXML (Duchemin et al. 2018, Bioinformatics 34:3646)."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from hgtref.forest import NO_PARENT, Forest

FORMAT_VERSION = 1
_EVENT_ELEMENTS = {
    "leaf": "leaf",
    "speciation": "speciation",
    "duplication": "duplication",
    "transfer": "branchingOut",
    "loss": "loss",
}
_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


class ReconciledTree(NamedTuple):
    """One rooted gene tree in preorder, with an event at each node."""

    name: str
    parent: Sequence[int]
    event: Sequence[str]
    """`leaf`, `speciation`, `duplication`, `transfer` or `loss`."""
    species_node: Sequence[int]
    """The node of the species tree at or above which the event occurs."""
    is_transferred: Sequence[bool]
    """Whether the lineage entered that branch by the transfer at its parent."""


def iter_recphyloxml(
    species_tree: Forest, node_ids: Sequence[str], gene_trees: Iterable[ReconciledTree]
) -> Iterator[str]:
    """Yield a document with the rooted `species_tree` and `gene_trees`, one tree at a time."""
    locations = [_escape_text(node_id) for node_id in node_ids]
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<recPhylo xmlns="http://www.recg.org">\n'
        '<spTree>\n<phylogeny rooted="true">\n'
        f"<description>hgtref format_version {FORMAT_VERSION}</description>\n"
    )
    yield _nest_clades(species_tree.parent.tolist(), (f"<name>{x}</name>\n" for x in locations))
    yield "</phylogeny>\n</spTree>\n"
    for tree in gene_trees:
        yield f'<recGeneTree>\n<phylogeny rooted="true">\n<name>{_escape_text(tree.name)}</name>\n'
        yield _nest_clades(tree.parent, _iter_gene_nodes(tree, locations))
        yield "</phylogeny>\n</recGeneTree>\n"
    yield "</recPhylo>\n"


def _iter_gene_nodes(tree: ReconciledTree, locations: list[str]) -> Iterator[str]:
    """Yield each node's name and events. A leaf's name is its species and its copy number."""
    copy_counts: Counter[str] = Counter()
    rows = zip(tree.event, tree.species_node, tree.is_transferred, strict=True)
    for node, (event, species_node, is_transferred) in enumerate(rows):
        location = locations[species_node]
        name, attributes = f"g{node}", f'speciesLocation="{location}"'
        if event == "leaf":
            copy_counts[location] += 1
            name = f"{location}_{copy_counts[location]}"
            attributes += f' geneName="{name}"'
        arrival = f'<transferBack destinationSpecies="{location}"/>\n' if is_transferred else ""
        yield (
            f"<name>{name}</name>\n<eventsRec>\n"
            f"{arrival}<{_EVENT_ELEMENTS[event]} {attributes}/>\n</eventsRec>\n"
        )


def _nest_clades(parents: Sequence[int], contents: Iterable[str]) -> str:
    """Return nested `clade` elements, without indentation, which is quadratic in the depth."""
    parts, open_nodes = [], [NO_PARENT]
    for node, (parent, content) in enumerate(zip(parents, contents, strict=True)):
        while open_nodes[-1] != parent:
            open_nodes.pop()
            parts.append("</clade>\n")
        open_nodes.append(node)
        parts.append("<clade>\n" + content)
    return "".join(parts) + "</clade>\n" * (len(open_nodes) - 1)


def _escape_text(text: str) -> str:
    return escape(_FORBIDDEN_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text))
