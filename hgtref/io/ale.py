"""Read the clade counts that ALEobserve writes (Szöllősi et al., Systematic Biology 62, 2013)."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from hgtref._core.arrays import Int64Array
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE
from hgtref.forest.bipartitions import generate_leaf_hashes
from hgtref.forest.consensus import SampleSummary, build_consensus
from hgtref.forest.distribution import (
    MIN_LEAVES,
    build_distribution,
    merge_tripartitions,
)
from hgtref.io.newick import parse_newick, quote_label

_HEADER = re.compile(rb"\s*+#constructor_string")
_COUNT_TOLERANCE = 1.001  # ALE writes six significant digits


def is_ale(data: bytes) -> bool:
    """Return True if `data` starts as an ALE file does."""
    return bool(_HEADER.match(data))


def parse_ale(data: bytes, source: str) -> SampleSummary:
    """Return the consensus and clade distribution of an ALE file.

    Raises
    ------
    InputError
        If the file is truncated, or a line is malformed or inconsistent with the others.
    """
    sections: dict[str, list[tuple[int, str]]] = defaultdict(list)
    section = ""
    for number, line in enumerate(data.splitlines(), 1):
        if line.startswith(b"#"):
            section = line.strip().decode(errors="replace").lower()
        elif line.strip():
            sections[section].append((number, line.decode(errors="replace").strip()))
    if section != "#end":
        raise InputError("this ALE file does not end with #END: is it truncated?", source)

    def parse_section[Row](name: str, parse_line: Callable[[str], Row]) -> list[Row]:
        rows = []
        for number, line in sections[name]:
            try:
                rows.append(parse_line(line))
            except ValueError, LookupError, OverflowError:
                raise InputError(f"invalid line in the section {name}", source, number) from None
        return rows

    def parse_leaf(line: str) -> tuple[int, str]:
        name, leaf_id = line.rsplit(maxsplit=1)
        return int(leaf_id), name

    name_by_id = dict(parse_section("#leaf-id", parse_leaf))
    names = tuple(sorted(set(name_by_id.values())))
    tree_count = sum(parse_section("#observations", float))
    if not names or len(names) < len(name_by_id) or not 0 < tree_count < np.inf:
        raise InputError("an ALE file needs #observations, and distinct names in #leaf-id", source)
    if len(names) < MIN_LEAVES:
        star = parse_newick(f"({','.join(map(quote_label, names))});")
        return SampleSummary(star, None, round(tree_count))
    taxon_by_name = {name: taxon for taxon, name in enumerate(names)}
    taxon_by_id = {str(leaf_id): taxon_by_name[name] for leaf_id, name in name_by_id.items()}
    leaf_hashes = generate_leaf_hashes(len(names))

    def parse_clade(line: str) -> tuple[int, list[int]]:
        clade_id, leaves = line.split(":")
        return int(clade_id), sorted({taxon_by_id[leaf] for leaf in leaves.split()})

    clades = dict(parse_section("#set-id", parse_clade))
    hashes = {key: int(np.bitwise_xor.reduce(leaf_hashes[taxa])) for key, taxa in clades.items()}
    total_hash = int(np.bitwise_xor.reduce(leaf_hashes))

    def parse_split(line: str) -> tuple[tuple[tuple[int, int], ...], float]:
        *keys, count = line.split()
        parent, left, right = ((hashes[int(key)], len(clades[int(key)])) for key in keys)
        sides = (parent[0] ^ total_hash, len(names) - parent[1]), left, right
        if (
            parent != (left[0] ^ right[0], left[1] + right[1])
            or not all(size for _, size in sides)
            or not 0 < float(count) <= _COUNT_TOLERANCE * tree_count
        ):
            raise ValueError(line)
        return tuple(sorted(sides)), float(count)

    def parse_length(line: str) -> tuple[int, float]:
        key, length = line.split()
        return hashes[int(key)], float(length)

    # A tripartition is listed once for each of its three splits, with the same count.
    count_by_tripartition = dict(parse_section("#dip_counts", parse_split))
    if not count_by_tripartition:
        raise InputError("this ALE file has no #Dip_counts", source)
    sides = np.array(list(count_by_tripartition))
    frequency = np.minimum(np.array(list(count_by_tripartition.values())) / tree_count, 1)
    counts, side_hashes = merge_tripartitions(leaf_hashes, sides[..., 0], sides[..., 1], frequency)
    length_sums = dict(parse_section("#bip_bls", parse_length))
    lengths = [length_sums.get(h, length_sums.get(h ^ total_hash, np.nan)) for h in side_hashes]
    key_by_hash = {value: key for key, value in hashes.items()}

    def list_side(bipartition: int) -> Int64Array:
        if (side_hash := int(side_hashes[bipartition])) in key_by_hash:
            return np.array(clades[key_by_hash[side_hash]])
        return np.setdiff1d(np.arange(len(names)), clades[key_by_hash[side_hash ^ total_hash]])

    mean_length = np.array(lengths) / (counts.frequency * tree_count)
    consensus, _ = build_consensus(names, counts, mean_length, list_side)
    leaf_order = consensus.taxon[consensus.taxon != INTERNAL_NODE]
    distribution = build_distribution(counts, leaf_order, round(tree_count))
    return SampleSummary(consensus, distribution, round(tree_count))
