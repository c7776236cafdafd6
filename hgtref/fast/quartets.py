"""The quartet plurality baseline, as defined in `hgtref.paper.baselines.quartet_plurality`.

Each quartet is read from the genes' graph distances by the four-point condition, many genes at a
time. The time is O(genes × species⁴).
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import Int64Array
from hgtref._core.jit import inlined_kernel, kernel
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.fast.medians import GeneMetric
from hgtref.fast.padding import GENES_PER_CHUNK, pad_gene_count
from hgtref.fast.reconstruction import Progress, Reconstruction, collect_joins
from hgtref.forest import Forest
from hgtref.forest.neighbour_joining import iter_neighbour_joins

type PairDistances = NDArray[np.int16]
"""Shape (pairs, padded genes): the graph distance of taxa a < b is in row b(b − 1)/2 + a."""

MAX_TAXA = 512
MAX_DISTANCE_COUNT = 2**31
"""The limit on species pairs × genes. The distances then take 4.3 GB."""

_ABSENT = 2**13
"""The distance to an absent taxon. It exceeds any sum of two distances, and two fit in 16 bits."""
_SEPARATED, _TIED = 3, 2
"""What a quartet adds to a pair that its winner separates, and to every pair after a tie."""


def plurality_tree(
    genes: Forest, threads: int | None = None, progress: Progress | None = None
) -> Reconstruction:
    """Reconstruct the unrooted species tree from the winning topology of each quartet.

    Parameters
    ----------
    genes : Forest
        Single-copy gene trees, read as unrooted topologies.
    threads : int, optional
        The number of threads. By default, one for each core.
    progress : callable, optional
        Called with the name of a stage and the fraction of it that is done.

    Raises
    ------
    InputError
        If the input exceeds `MAX_TAXA` or `MAX_DISTANCE_COUNT`.
    """
    names, separations = count_separations(genes, threads, progress)
    pairs = iter_neighbour_joins(separations.astype(np.float64))
    joins = collect_joins(pairs, len(names) - 3, "Joining neighbours", progress)
    return Reconstruction(names, joins, rooted=False)


def count_separations(
    genes: Forest, threads: int | None = None, progress: Progress | None = None
) -> tuple[tuple[str, ...], Int64Array]:
    """Return the names, and three times the number of winning quartets that separate each pair.

    The parameters are those of `plurality_tree`.
    """
    _validate_size(len(genes.names), len(genes))
    with ThreadPool(threads) as pool:
        metric = GeneMetric.build(genes, False, pool)
        taxon_count = len(metric.index.names)
        padded_count = pad_gene_count(len(genes))
        distances = np.full((math.comb(taxon_count, 2), padded_count), _ABSENT, np.int16)
        for taxon in range(taxon_count):
            table = np.minimum(metric.compute_distances(taxon), _ABSENT)
            distances[math.comb(taxon, 2) : math.comb(taxon + 1, 2), : len(genes)] = table
        separations = np.zeros((taxon_count, taxon_count), np.int64)
        for d in range(3, taxon_count):
            tasks = [np.arange(2 + offset, d, pool.count) for offset in range(pool.count)]
            for counts in pool.map(partial(_vote_on_quartets, distances, d=d), tasks):
                separations[: d + 1, : d + 1] += counts
            if progress:
                progress("Counting quartet votes", math.comb(d + 1, 4) / math.comb(taxon_count, 4))
    return metric.index.names, separations + separations.T


def _validate_size(taxon_count: int, gene_count: int) -> None:
    """Raise `InputError` if the input exceeds a limit."""
    if taxon_count > MAX_TAXA:
        raise InputError(
            f"quartet plurality votes on every four species, so it takes at most {MAX_TAXA} "
            f"species, got {taxon_count:,}"
        )
    if math.comb(taxon_count, 2) * gene_count > MAX_DISTANCE_COUNT:
        raise InputError(
            f"quartet plurality takes at most {MAX_DISTANCE_COUNT // math.comb(taxon_count, 2):,} "
            f"gene trees on {taxon_count} species, got {gene_count:,}"
        )


@kernel
def _vote_on_quartets(distances: PairDistances, c_values: Int64Array, d: int) -> Int64Array:
    """Return the upper triangle of separations for the quartets a < b < c < d, c in `c_values`."""
    separations = np.zeros((d + 1, d + 1), np.int64)
    for c in c_values:
        for b in range(1, c):
            for a in range(b):
                ab_cd, ac_bd, ad_bc = _count_votes(distances, a, b, c, d)
                most = max(ab_cd, ac_bd, ad_bc)
                is_tie = int(ab_cd == most) + int(ac_bd == most) + int(ad_bc == most) > 1
                for votes, w, x, y, z in (
                    (ab_cd, a, b, c, d),
                    (ac_bd, a, c, b, d),
                    (ad_bc, a, d, b, c),
                ):
                    increment = _TIED if is_tie else _SEPARATED * (votes != most)
                    separations[w, x] += increment
                    separations[y, z] += increment
    return separations


@inlined_kernel
def _count_votes(distances: PairDistances, a: int, b: int, c: int, d: int) -> tuple[int, int, int]:
    """Return the votes for ab|cd, ac|bd and ad|bc, counted until the winner is certain."""
    b_rows, c_rows, d_rows = b * (b - 1) >> 1, c * (c - 1) >> 1, d * (d - 1) >> 1
    ab, ac, bc = distances[b_rows + a], distances[c_rows + a], distances[c_rows + b]
    ad, bd, cd = distances[d_rows + a], distances[d_rows + b], distances[d_rows + c]
    ab_cd = ac_bd = ad_bc = 0
    for start in range(0, len(ab), GENES_PER_CHUNK):
        stop = min(len(ab), start + GENES_PER_CHUNK)
        first = second = third = np.int16(0)
        for gene in range(np.uint64(start), np.uint64(stop)):
            # The sum of the gene's topology is less than the other two, which are equal. An absent
            # taxon is in every sum, so that capping them leaves no least one.
            first_sum = min(np.int16(ab[gene] + cd[gene]), np.int16(_ABSENT))
            second_sum = min(np.int16(ac[gene] + bd[gene]), np.int16(_ABSENT))
            third_sum = min(np.int16(ad[gene] + bc[gene]), np.int16(_ABSENT))
            first = np.int16(first + (first_sum < second_sum))
            second = np.int16(second + (second_sum < first_sum))
            third = np.int16(third + (third_sum < first_sum))
        ab_cd, ac_bd, ad_bc = ab_cd + int(first), ac_bd + int(second), ad_bc + int(third)
        most, fewest = max(ab_cd, ac_bd, ad_bc), min(ab_cd, ac_bd, ad_bc)
        runner_up = ab_cd + ac_bd + ad_bc - most - fewest
        if most - runner_up > len(ab) - stop:
            break
    return ab_cd, ac_bd, ad_bc
