"""The table of true transfers that `hgtref simulate --events` writes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import compute_subtree_extents
from hgtref.io.tables import iter_table_lines
from hgtref.simulation.transfers import TrueTransfers

COLUMNS = "gene", "age", "recipient_first", "recipient_last", "donor_first", "donor_last"
FLAG_COLUMNS = {
    1: (),
    2: ("has_descendants", "is_highway", "recipient_is_extinct", "donor_is_extinct"),
}
"""The attributes of `TrueTransfers` that each format version appends, as 0 or 1."""


def iter_event_table(
    species_tree: Forest, transfers: TrueTransfers, version: Literal[1, 2]
) -> Iterator[str]:
    """Yield the header, then each gene's rows. A branch is named by its first and last leaves."""
    leaves = np.flatnonzero(species_tree.taxon != INTERNAL_NODE)
    first_leaf = leaves[np.searchsorted(leaves, np.arange(len(species_tree.taxon)))]
    last_leaf = compute_subtree_extents(species_tree).end - 1
    # Each name is escaped once, as a row of one cell: there can be millions of events.
    _, *name_lines = iter_table_lines(["name"], ([name] for name in species_tree.names))
    names = np.array([line.removesuffix("\n") for line in name_lines], object)
    end_names = [names[species_tree.taxon[leaf]] for leaf in (first_leaf, last_leaf)]
    flags = [getattr(transfers, name) for name in FLAG_COLUMNS[version]]
    yield f"# hgtref events, version {version}\n"
    yield "\t".join(COLUMNS + FLAG_COLUMNS[version]) + "\n"
    for gene_number, (start, stop) in enumerate(pairwise(transfers.start), 1):
        branches = transfers.recipient[start:stop], transfers.donor[start:stop]
        columns = (
            map(repr, transfers.age[start:stop].tolist()),
            *(end_name[branch] for branch in branches for end_name in end_names),
            *(np.where(flag[start:stop], "1", "0").tolist() for flag in flags),
        )
        rows = map("\t".join, zip(*columns, strict=True))
        yield "".join(f"{gene_number}\t{row}\n" for row in rows)
