"""Tests of a sampler against the exact distribution of Definition 4; see `spec/sampling.md`.

Each statistic is a count that is exactly Poisson or binomial. A Bonferroni correction bounds the
family-wise error rate of their two-sided tests, without assuming independence.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, product
from typing import Any

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.paper.model.def04_transfer_process import Transfer, list_epochs
from hgtref.paper.trees import Cluster, Node, Number, RootedTree

SIGNIFICANCE_LEVEL = 1e-9
"""An upper bound on the probability that a correct sampler fails one request."""
TIME_TOLERANCE = 1e-9
"""The allowed rounding error of a time, as a fraction of the species tree's height."""
MAX_DETAILED_LEAVES = 8
"""Larger species trees are tested by clade where possible, not by pair or triple."""
_MIN_PRECISION_SAMPLE = 100
_BINS_PER_EPOCH = 4
_EPOCH_FRACTIONS = Fraction(1, 8), Fraction(1, 2), Fraction(7, 8)

type Rates = Mapping[Node, Number]
type TransferSample = Sequence[Sequence[Transfer]]
type SampleValidator = Callable[[Sequence[Any], RootedTree, Rates], str | None]


@dataclass(frozen=True)
class CountStatistic:
    """An observed count and its mean: binomial if `trial_count` is set, otherwise Poisson."""

    description: str
    observed: int
    mean: float
    trial_count: int | None = None

    @property
    def p_value(self) -> float:
        """The exact two-sided p-value."""
        from scipy.special import bdtr, bdtrc, pdtr, pdtrc

        observed, trial_count = self.observed, self.trial_count
        if trial_count is None:
            lower_tail = pdtr(observed, self.mean)
            upper_tail = pdtrc(observed - 1, self.mean) if observed else 1.0
        else:
            probability = min(1.0, max(0.0, self.mean / max(trial_count, 1)))
            lower_tail = bdtr(observed, trial_count, probability)
            upper_tail = bdtrc(observed - 1, trial_count, probability)
        return min(1.0, 2 * float(min(lower_tail, upper_tail)))


def _find_significant_count(*families: Iterable[CountStatistic]) -> str | None:
    statistics = list(chain(*families))
    worst = min(statistics, key=lambda statistic: statistic.p_value, default=None)
    if worst is None or worst.p_value * len(statistics) > SIGNIFICANCE_LEVEL:
        return None
    return (
        f"{worst.description}: observed {worst.observed}, expected {worst.mean:.1f} "
        f"(p = {worst.p_value:.0e})"
    )


def _format_cluster(cluster: Cluster) -> str:
    if len(cluster) > MAX_DETAILED_LEAVES:
        return f"[{min(cluster)} and {len(cluster) - 1} more]"
    return f"[{','.join(sorted(cluster))}]"


def _count_by_clade(
    description: str,
    species_tree: RootedTree,
    observed: Counter[Cluster],
    means: Mapping[Node, float],
    trial_count: int | None = None,
) -> Iterator[CountStatistic]:
    """Yield, for each node, the sum of the per-edge counts over its own edge and those below."""
    totals: dict[Node, tuple[int, float]] = {}
    for node in reversed(species_tree.nodes):
        cluster, children = species_tree.cluster[node], species_tree.children[node]
        totals[node] = (
            observed[cluster] + sum(totals[child][0] for child in children),
            means.get(node, 0) + sum(totals[child][1] for child in children),
        )
        name = f"{description} the clade {_format_cluster(cluster)}"
        yield CountStatistic(name, *totals[node], trial_count)


def find_transfer_sample_error(
    sample: TransferSample, species_tree: RootedTree, rates: Rates
) -> str | None:
    """Return how `sample`, a list of transfers per gene, contradicts Definition 4, or None."""
    depth = {node: float(time) for node, time in species_tree.depth.items()}
    tolerance = TIME_TOLERANCE * max(depth.values())
    intervals = {
        species_tree.cluster[edge]: (depth[parent] - tolerance, depth[edge] + tolerance)
        for edge, parent in species_tree.parent.items()
    }
    for index, transfers in enumerate(sample):
        for transfer in transfers:
            time = float(transfer.time)
            for edge in transfer.recipient, transfer.donor:
                if edge not in intervals or not intervals[edge][0] <= time <= intervals[edge][1]:
                    return f"result[{index}]: there is no edge {_format_cluster(edge)} at {time}"
    times = np.array([float(transfer.time) for transfer in chain.from_iterable(sample)])
    needs_double = not _is_single_precision(np.array([*depth.values()]))
    if needs_double and len(times) >= _MIN_PRECISION_SAMPLE and _is_single_precision(times):
        return "every time is a single-precision number, but the species tree's are not"
    is_detailed = len(species_tree.leaves) <= MAX_DETAILED_LEAVES
    count_transfers = _count_transfers_by_cell if is_detailed else _count_transfers_by_clade
    return _find_significant_count(
        count_transfers(sample, species_tree, rates), _count_genes(sample, species_tree, rates)
    )


def _is_single_precision(values: FloatArray) -> bool:
    return bool((values.astype(np.float32) == values).all())


def _count_transfers_by_cell(
    sample: TransferSample, species_tree: RootedTree, rates: Rates
) -> Iterator[CountStatistic]:
    """Count transfers in cells of time bin, recipient and donor, and in sums of those cells."""
    bin_starts: list[float] = []
    cell_means: dict[tuple[int, Cluster, Cluster], float] = {}
    for epoch, quarter in product(list_epochs(species_tree), range(_BINS_PER_EPOCH)):
        duration = float(epoch.end - epoch.start) / _BINS_PER_EPOCH
        for edges in product(epoch.edges, repeat=2):
            cell = len(bin_starts), species_tree.cluster[edges[0]], species_tree.cluster[edges[1]]
            cell_means[cell] = len(sample) * float(rates[edges[0]]) * duration / len(epoch.edges)
        bin_starts.append(float(epoch.start) + quarter * duration)
    cell_counts = Counter(
        (max(bisect_right(bin_starts, float(each.time)) - 1, 0), each.recipient, each.donor)
        for each in chain.from_iterable(sample)
    )
    observed: Counter[str] = Counter()
    means: dict[str, float] = defaultdict(float)
    for (bin_index, recipient, donor), mean in cell_means.items():
        quarter = bin_index % _BINS_PER_EPOCH
        in_epoch = f"in the epoch that begins at {bin_starts[bin_index - quarter]:g}"
        into, out_of = f"into {_format_cluster(recipient)}", f"from {_format_cluster(donor)}"
        for name in (
            "in total",
            "within one edge" if recipient == donor else "between two edges",
            into,
            out_of,
            f"in quarter {quarter + 1} of any epoch",
            f"in quarter {quarter + 1} {in_epoch}",
            f"{into} {in_epoch}",
            f"{into} {out_of} {in_epoch}",
        ):
            observed[name] += cell_counts[bin_index, recipient, donor]
            means[name] += mean
    return (CountStatistic(f"transfers {name}", observed[name], means[name]) for name in means)


def _count_transfers_by_clade(
    sample: TransferSample, species_tree: RootedTree, rates: Rates
) -> Iterator[CountStatistic]:
    """Count the transfers into and from each clade."""
    recipient_means: dict[Node, float] = defaultdict(float)
    donor_means: dict[Node, float] = defaultdict(float)
    for epoch in list_epochs(species_tree):
        exposure = len(sample) * float(epoch.end - epoch.start)
        means = [exposure * float(rates[edge]) for edge in epoch.edges]
        donor_mean = sum(means) / len(means)
        for edge, mean in zip(epoch.edges, means, strict=True):
            recipient_means[edge] += mean
            donor_means[edge] += donor_mean
    recipients = Counter(transfer.recipient for transfer in chain.from_iterable(sample))
    donors = Counter(transfer.donor for transfer in chain.from_iterable(sample))
    yield from _count_by_clade("transfers into", species_tree, recipients, recipient_means)
    yield from _count_by_clade("transfers from", species_tree, donors, donor_means)


def _count_genes(
    sample: TransferSample, species_tree: RootedTree, rates: Rates
) -> Iterator[CountStatistic]:
    """Count the genes with at most k transfers: into each edge, and below each node."""
    from scipy.special import pdtr

    cluster = species_tree.cluster
    gene_counts = [Counter(transfer.recipient for transfer in transfers) for transfers in sample]
    edge_means = {edge: float(rate * species_tree.length[edge]) for edge, rate in rates.items()}
    regions = {f"into {_format_cluster(cluster[edge])}": [edge] for edge in edge_means}
    for node in species_tree.nodes:
        if descendants := list(species_tree.descendants(node))[1:]:
            regions[f"below {_format_cluster(cluster[node])}"] = descendants
    for region, edges in regions.items():
        mean = sum(edge_means[edge] for edge in edges)
        totals = sorted(sum(counts[cluster[edge]] for edge in edges) for counts in gene_counts)
        for bound in sorted({max(0, round(mean + z * math.sqrt(mean))) for z in range(-2, 3)}):
            yield CountStatistic(
                f"genes with at most {bound} transfers {region}",
                bisect_right(totals, bound),
                len(sample) * float(pdtr(bound, mean)),
                len(sample),
            )


def find_gene_tree_sample_error(
    sample: Sequence[RootedTree], species_tree: RootedTree, rates: Rates
) -> str | None:
    """Return how `sample`, a list of gene trees, contradicts Definition 4, or None."""
    height = float(max(species_tree.depth.values()))
    for index, gene_tree in enumerate(sample):
        if gene_tree.leaves != species_tree.leaves or not gene_tree.is_binary:
            return f"result[{index}] is not a binary tree on all the species"
        depths = [float(gene_tree.depth[leaf]) for leaf in gene_tree.leaves]
        if max(depths) > min(*depths, height) + TIME_TOLERANCE * height:
            return f"result[{index}] is not ultrametric, or is older than the species tree"
    match [edge for edge, rate in rates.items() if rate]:
        case [str(leaf)] if len(species_tree.leaves) > MAX_DETAILED_LEAVES:
            return _find_single_recipient_error(sample, species_tree, leaf, float(rates[leaf]))
    return _find_significant_count(
        _count_mrca_ages(sample, species_tree, rates), _count_triples(sample, species_tree, rates)
    )


def _count_mrca_ages(
    sample: Sequence[RootedTree], species_tree: RootedTree, rates: Rates
) -> Iterator[CountStatistic]:
    """Count the genes in which two leaves coalesce by a given time, never a speciation's."""
    from hgtref.verify.exact import compute_clade_distribution  # Imports SciPy.

    height = max(species_tree.depth.values())
    times = [
        epoch.start + (epoch.end - epoch.start) * fraction
        for epoch, fraction in product(list_epochs(species_tree), _EPOCH_FRACTIONS)
    ]
    for u, v in combinations(sorted(species_tree.leaves), 2):
        ages = sorted(float(tree.depth[u]) - float(tree.depth[tree.mrca(u, v)]) for tree in sample)
        for time in times:
            age = float(height - time)
            distribution = compute_clade_distribution(species_tree, rates, (u, v), time)
            yield CountStatistic(
                f"genes in which the MRCA of {u} and {v} is younger than {age:g}",
                bisect_right(ages, age),
                len(sample) * distribution.get(frozenset([frozenset([u, v])]), 0),
                len(sample),
            )


def _count_triples(
    sample: Sequence[RootedTree], species_tree: RootedTree, rates: Rates
) -> Iterator[CountStatistic]:
    """Count the genes that display each rooted triple."""
    from hgtref.verify.exact import compute_clade_distribution  # Imports SciPy.

    for triple in map(frozenset, combinations(sorted(species_tree.leaves), 3)):
        distribution = compute_clade_distribution(species_tree, rates, triple, 0)
        for outgroup in sorted(triple):
            pair = triple - {outgroup}
            yield CountStatistic(
                f"genes with the triple (({','.join(sorted(pair))}),{outgroup})",
                sum(outgroup not in tree.cluster[tree.mrca(*pair)] for tree in sample),
                len(sample) * distribution.get(frozenset([pair, triple]), 0),
                len(sample),
            )


def _find_single_recipient_error(
    sample: Sequence[RootedTree], species_tree: RootedTree, leaf: str, rate: float
) -> str | None:
    """Test gene trees in which only `leaf` receives transfers.

    Each is the species tree with `leaf` regrafted beside the donor of its most recent transfer.
    """
    backbone = species_tree.restricted(species_tree.leaves - {leaf})
    sisters: Counter[Cluster] = Counter()
    for index, tree in enumerate(sample):
        sister = tree.cluster[tree.parent[leaf]] - {leaf}
        if {cluster - {leaf} for cluster in tree.node_of} != {*backbone.node_of, frozenset()}:
            return f"result[{index}] differs from the species tree in leaves other than {leaf}"
        sisters[sister] += 1
    means: dict[Node, float] = defaultdict(float)
    remaining = float(len(sample))  # The expected number of genes whose lineage has not moved.
    for epoch in reversed(list_epochs(species_tree)):
        if leaf in epoch.edges:
            donors = [edge for edge in epoch.edges if edge != leaf]
            weight = rate * float(epoch.end - epoch.start) * len(donors) / len(epoch.edges)
            moved = -remaining * math.expm1(-weight)
            remaining -= moved
            for donor in donors:
                means[donor] += moved / len(donors)
    (sibling,) = set(species_tree.children[species_tree.parent[leaf]]) - {leaf}
    means[sibling] += remaining
    description = f"genes in which the sister of {leaf} is in"
    return _find_significant_count(
        _count_by_clade(description, backbone, sisters, means, len(sample))
    )
