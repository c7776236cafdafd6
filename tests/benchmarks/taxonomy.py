"""Count the taxonomic groups that a tree breaks."""

import csv

import numpy as np

from hgtref.api.inputs import load_tree
from hgtref.forest.bipartitions import generate_taxon_hashes, hash_bipartitions
from hgtref.forest.editing import compute_subtree_extents

RANKS = "phylum", "class", "order", "family"


def read_taxonomy(path):
    """Return the row of each leaf, from a table with the columns `leaf` and `RANKS`."""
    with path.open(newline="") as file:
        return {row["leaf"]: row for row in csv.DictReader(file, delimiter="\t")}


def count_broken_groups(tree_source, taxonomy):
    """Return how many groups of two or more leaves are not one side of a branch, and the total.

    The tree is unrooted. At each rank, the leaves that have no group are pruned. Groups with the
    same leaves count once.
    """
    tree = load_tree(tree_source)
    subtree_end, hashes = compute_subtree_extents(tree).end, generate_taxon_hashes(len(tree.names))
    broken_groups, all_groups = set(), set()
    for rank in RANKS:
        groups = np.array([taxonomy.get(name, {}).get(rank, "") for name in tree.names] + [""])
        is_classified = groups != ""
        rank_hashes = hashes * is_classified
        bipartitions = hash_bipartitions(rank_hashes[tree.taxon], subtree_end)
        _, group_index, sizes = np.unique(
            groups[is_classified], return_inverse=True, return_counts=True
        )
        group_hashes = np.zeros(len(sizes), np.uint64)
        np.add.at(group_hashes, group_index, hashes[is_classified])
        is_present = np.isin(
            np.minimum(group_hashes, rank_hashes.sum() - group_hashes), bipartitions
        )
        is_nontrivial = (sizes >= 2) & (sizes <= sizes.sum() - 2)
        broken_groups.update(group_hashes[is_nontrivial & ~is_present].tolist())
        all_groups.update(group_hashes[sizes >= 2].tolist())
    return len(broken_groups), len(all_groups)
