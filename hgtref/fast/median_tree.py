"""The median baseline: neighbour joining on median distances."""

import numpy as np

from hgtref.errors import InputError
from hgtref.fast.medians import median_distances
from hgtref.fast.reconstruction import Progress, Reconstruction, collect_joins
from hgtref.forest import NO_PARENT, Forest
from hgtref.forest.neighbour_joining import iter_neighbour_joins

MAX_TAXA = 20_000
"""The distance matrix then takes 3.2 GB."""


def median_tree(
    genes: Forest, threads: int | None = None, progress: Progress | None = None
) -> Reconstruction:
    """Reconstruct the unrooted species tree, as `paper.baselines.median_distances` does.

    Parameters
    ----------
    genes : Forest
        Single-copy gene trees. Distances are sums of branch lengths if every branch has one, and
        numbers of edges otherwise.
    threads : int, optional
        The number of threads. By default, one for each core.
    progress : callable, optional
        Called with the name of a stage and the fraction of it that is done.

    Raises
    ------
    InputError
        If there are more than `MAX_TAXA` species.
    """
    if len(genes.names) > MAX_TAXA:
        raise InputError(
            f"the median method stores a distance for each pair of species, so it takes at most "
            f"{MAX_TAXA:,} species, got {len(genes.names):,}"
        )
    lengths = not (np.isnan(genes.length) & (genes.parent != NO_PARENT)).any()
    names, distances = median_distances(genes, lengths=lengths, threads=threads, progress=progress)
    is_known = np.isfinite(distances)
    np.fill_diagonal(is_known, False)
    largest = distances.max(where=is_known, initial=-np.inf) if is_known.any() else 0.0
    distances[~is_known] = largest
    np.fill_diagonal(distances, 0)
    pairs = iter_neighbour_joins(distances)
    joins = collect_joins(pairs, len(names) - 3, "Joining neighbours", progress)
    return Reconstruction(names, joins, rooted=False)
