"""One reconciled gene tree, with its losses made explicit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array, RecordArray
from hgtref.forest import INTERNAL_NODE, NO_PARENT
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.reconciliation.inside import DUPLICATION, GHOST_SPECIATION, LEAF, TRANSFER

_EVENT_NAMES = {LEAF: "leaf", DUPLICATION: "duplication", TRANSFER: "transfer"}


class GeneHistory(NamedTuple):
    """A rooted binary gene tree in preorder. A species that lacks the gene counts as a loss."""

    parent: Int64Array
    taxon: Int64Array
    event: NDArray[np.str_]
    """One of leaf, speciation, duplication, transfer and loss."""
    species_node: Int64Array
    """The event is at this node of the species tree, or on the branch above it."""
    is_transferred: BoolArray
    """Whether the lineage above the node came to the branch of `species_node` by a transfer."""


class _Lineage(NamedTuple):
    """A lineage on the branch `species`, on its way to the reconciled `node`, or to a loss."""

    parent: int
    node: int
    species: int
    is_transferred: bool = False
    donor: int = NO_INDEX
    """The branch from which it has yet to be transferred."""


def expand_reconciliation(
    nodes: RecordArray, cells: RecordArray, tree: DatedTree, taxa: Int32Array
) -> GeneHistory:
    """Return the history of one row of `Draws.nodes`. `taxa` has the taxon of each species node."""
    kinds, stop = nodes["kind"].tolist(), tree.nodes["stop"]
    species_of, start_of = (cells["node"][nodes[name]].tolist() for name in ("cell", "first_cell"))
    first_child = dict(zip(nodes["parent"][1::2].tolist(), range(1, len(nodes), 2), strict=True))
    rows: list[tuple[int, int, str, int, bool]] = []
    stack = [_Lineage(NO_PARENT, 0, species_of[0])]
    while stack:
        parent, node, species, is_transferred, donor = stack.pop()
        index, loss = len(rows), _Lineage(len(rows), NO_INDEX, species)
        target = species_of[node] if donor == NO_INDEX else donor
        if node == NO_INDEX:
            event, children = "loss", []
        elif species != target:
            left, right = species + 1, int(stop[species + 1])
            kept, lost = (left, right) if target < right else (right, left)
            event = "speciation"
            children = [_Lineage(index, node, kept, False, donor), loss._replace(species=lost)]
        elif donor != NO_INDEX:
            event, children = "transfer", [loss, _Lineage(index, node, start_of[node], True)]
        else:
            event, children = _EVENT_NAMES.get(kinds[node], "speciation"), []
            if kinds[node] != LEAF:
                first, second = first_child[node], first_child[node] + 1
                other = _Lineage(index, second, start_of[second], kinds[node] == TRANSFER)
                if kinds[node] == GHOST_SPECIATION:
                    donor = int(cells["node"][nodes["donor"][second]])
                    sibling = int(tree.sibling[start_of[first]])
                    donor = NO_INDEX if donor == start_of[second] else donor
                    other = _Lineage(index, second, sibling, False, donor)
                children = [_Lineage(index, first, start_of[first]), other]
        taxon = taxa[species] if event == "leaf" else INTERNAL_NODE
        rows.append((parent, taxon, event, species, is_transferred))
        stack += reversed(children)
    return GeneHistory(*map(np.array, zip(*rows, strict=True)))
