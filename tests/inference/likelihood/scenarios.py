"""One single-copy gene's likelihood, as an explicit sum over transfer scenarios.

A scenario says on which segments of the species tree a lineage departs. That cuts the tree into
vertical components. Each component lists its histories, which are the gene clades that it carries
after each arrival and speciation. Nothing is pruned, and no two scenarios or histories are merged.
Only the fitted null density of heights is taken from the model.
"""

from collections import Counter, defaultdict
from functools import cache
from math import ceil, exp, inf, log, log2, sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.integrate import solve_ivp

from tests.inference.likelihood.nested import get_leaves, restrict_tree


class Lineage(NamedTuple):
    value: float
    """The weight of the component if it ends here."""
    histories: list
    """Pairs of a gene clade and a weight."""


class Scenario(NamedTuple):
    lineage: Lineage | None
    weight: float
    """Of the components that have ended."""
    departure_count: int


class Event(NamedTuple):
    weight: float
    max_weight: float
    size_row: int
    height: float
    height_variance: float
    is_ending: bool = False


def solve_lineage_counts(speciation_ages):
    """Return the mean number of lineages at age 0 and just below each speciation.

    A lineage jumps at rate 1 to a uniform one of the branches, and merges with any lineage there.
    """
    branch_count, previous = len(speciation_ages) + 1, 0.0
    count, counts = branch_count, [branch_count]
    for age in sorted(speciation_ages):
        solution = solve_ivp(
            lambda _, x, total=branch_count: -x * (x - 1) / total,
            (previous, age),
            [count],
            rtol=1e-9,
        )
        counts.append(count := solution.y[0, -1])
        count -= count * (count - 1) / (branch_count * (branch_count - 1))
        branch_count, previous = branch_count - 1, age
    return counts


@cache
def compute_size_probability(size, row, is_ending, row_count, settings):
    """Return the probability of a lineage's size. Row r has the mean 1 + 2 ** (r / 3 - 4)."""
    means = [1 + 2 ** (index / 3 - 4) for index in range(row_count)]
    if is_ending:
        bounds = [sqrt(mean * (1 + (mean - 1) / 2 ** (1 / 3))) for mean in means[1:]]
        masses = np.diff([0, *stats.pareto.cdf(bounds, 2, scale=means[row]), 1])
        return sum(
            mass * compute_size_probability(size, index, False, row_count, settings)
            for index, mass in enumerate(masses)
        )
    excess = (means[row] - 1) * settings.size_spread ** np.array([-1.0, 0, 1])
    geometric, yule = stats.geom.pmf(size, 1 / (1 + excess)).mean(), stats.yulesimon.pmf(size, 2)
    return (1 - settings.rare_size_weight) * geometric + settings.rare_size_weight * yule


class ScenarioSum:
    """The scenarios of gene 0 of `model`, whose rooted splits have the given probabilities."""

    def __init__(self, model, parameters, tree, ages, splits, heights, uncertainty):
        self.settings, self.parameters, self.ages = model.settings, parameters, ages
        self.null_heights, self.splits, self.heights = model.families.heights, splits, heights or {}
        self.rate = parameters.transfer_rate * parameters.gene_rates[0]
        self.floor = self.rate * self.settings.floor_duration
        self.floor += self.settings.rearrangement_factor * uncertainty**2
        self.taxon_count = len(get_leaves(tree))
        self.probability, self.siblings = Counter(), defaultdict(list)
        for (left, right), probability in splits.items():
            for child, sibling in ((left, right), (right, left)):
                self.probability[child] += probability
                self.siblings[child].append(sibling)
        self.leaves = frozenset().union(*self.probability)
        self.tree = restrict_tree(tree, self.leaves)
        self.sampling = len(self.leaves) / self.taxon_count
        self.knots = [0, *sorted(ages.values())]
        self.counts = np.array(
            solve_lineage_counts([parameters.transfer_rate * age for age in ages.values()])
        )
        self.stretch = defaultdict(lambda: 1.0)
        """A factor on the expected departures and arrivals of the branch above each clade."""
        self.compute_arrival = cache(self.compute_arrival)
        self.compute_height_ratio = cache(self.compute_height_ratio)
        self.describe_ending = cache(self.describe_ending)

    def compute_log_likelihood(self):
        return log(sum(weight for weight, _ in self.list_totals()))

    def compute_mean_departures(self):
        weights, counts = zip(*self.list_totals(), strict=True)
        return np.average(counts, weights=weights)

    def list_totals(self):
        return [
            (weight * (lineage.value if lineage else 1), count)
            for lineage, weight, count in self.list_scenarios(self.tree)
        ]

    def get_mean_field(self, age):
        """Return the occupancy, the mean lineage size and the size row at `age`."""
        branch_counts = [self.taxon_count, *range(self.taxon_count, 1, -1)]
        occupancy = np.interp(age, self.knots, np.minimum(self.counts / branch_counts, 1))
        size = np.interp(age, self.knots, self.taxon_count / self.counts)
        row = 12 + 3 * log2(max(size - 1, 1 / 16)) + 3 * log2(self.sampling)
        return np.array([occupancy, size, row])

    def get_height(self, age):
        return log(self.parameters.height_slope * age + self.parameters.height_intercept)

    def describe_arrival(self, lower, upper):
        """Return the occupancy by sampled lineages between two ages, and an event of weight 1."""
        occupancy, size, row = (self.get_mean_field(lower) + self.get_mean_field(upper)) / 2
        occupancy *= self.sampling * size / (1 + (size - 1) * self.sampling)
        bottom, top = self.get_height(lower), self.get_height(upper)
        row, cap = max(int(row + 0.5), 0), self.settings.max_arrival_weight
        return occupancy, Event(1, cap, row, (bottom + top) / 2, (top - bottom) ** 2 / 12)

    def describe_ending(self, age):
        later = self.get_height(age + self.knots[-1] / (2 * log(self.taxon_count)))
        row = max(int(self.get_mean_field(age)[2] + 0.5), 0)
        return Event(1, inf, row, later, (later - self.get_height(age)) ** 2, True)

    def compute_height_ratio(self, split, event):
        if split not in self.heights:
            return 1
        settings, null = self.settings, self.null_heights
        observed = log(self.heights[split] / null.scales[0] + settings.height_offset)
        row = int(2 * log2(sum(map(len, split)) / self.sampling))
        column = int((observed - log(settings.height_offset)) / 0.1)
        inverse_null = null.inverse_density[min(row, len(null.inverse_density) - 1), column]
        variance = self.parameters.height_variance * settings.height_variance_factor
        density = stats.t.pdf(observed, 5, event.height, sqrt(variance + event.height_variance))
        return 1 - settings.height_weight + settings.height_weight * density * inverse_null

    def compute_rarity(self, clade):
        """Return the clade's probability over the expected number of Yule clades of its size."""
        return self.probability[clade] * len(clade) * (len(clade) + 1) / (2 * len(self.leaves))

    def compute_split_rarity(self, child, sibling):
        size = len(child | sibling)
        return self.splits[frozenset((child, sibling))] * size * (size + 1) / (2 * len(self.leaves))

    def compute_arrival(self, child, sibling, event):
        settings, parent = self.settings, child | sibling
        row_count = 14 + int(3 * log2(self.taxon_count + 1))
        arguments = len(sibling), event.size_row, event.is_ending, row_count, settings
        factor = event.weight * compute_size_probability(*arguments) * (len(parent) - 1) / 2
        factor = min(factor, event.max_weight)
        factor *= self.compute_split_rarity(child, sibling) / self.compute_rarity(child)
        factor *= settings.root_arrival_factor if parent == self.leaves else 1
        factor *= self.compute_height_ratio(frozenset((child, sibling)), event)
        return min(factor, settings.max_ending_factor) if event.is_ending else factor

    def compute_match(self, left, right, event):
        size, leaf_count = len(left | right), len(self.leaves)
        factor = (size - 1) / 2 * self.compute_split_rarity(left, right)
        factor /= self.compute_rarity(left) * self.compute_rarity(right)
        factor /= 1 + self.settings.match_discount * size / leaf_count
        factor /= (leaf_count + 1) / 2 if size == leaf_count else 1
        return factor * self.compute_height_ratio(frozenset((left, right)), event)

    def list_arrivals(self, histories, event):
        return [
            (clade | sibling, weight * self.compute_arrival(clade, sibling, event))
            for clade, weight in histories
            for sibling in self.siblings[clade]
        ]

    def build_lineage(self, null_value, histories, age):
        """Mix the value of the observed ending with that of an ending under the null."""
        observed = sum(w for _, w in self.list_arrivals(histories, self.describe_ending(age)))
        observed += sum(weight for clade, weight in histories if clade == self.leaves)
        weight = self.settings.ending_weight
        return Lineage((1 - weight) * null_value + weight * observed, histories)

    def list_scenarios(self, node):
        """Return the scenarios of the subtree of `node`, just above its speciation."""
        if isinstance(node, str):
            return [Scenario(Lineage(1, [(frozenset([node]), 1)]), 1, 0)]
        age = self.ages[min((c for c in self.ages if c >= get_leaves(node)), key=len)]
        occupancy, event = self.describe_arrival(age, age)
        length = self.rate * age
        event = event._replace(weight=occupancy * length / (2 + (1 + occupancy) * length))
        (left_scenarios, right_scenarios) = (self.list_branch_scenarios(c, age) for c in node)
        return [
            Scenario(
                self.join_lineages(left.lineage, right.lineage, age, event),
                left.weight * right.weight,
                left.departure_count + right.departure_count,
            )
            for left in left_scenarios
            for right in right_scenarios
        ]

    def join_lineages(self, left, right, age, event):
        if left and right:
            histories = [
                (first | second, weight * other * self.compute_match(first, second, event))
                for first, weight in left.histories
                for second, other in right.histories
                if second in self.siblings[first]
            ]
            return self.build_lineage(sum(weight for _, weight in histories), histories, age)
        if lineage := left or right:
            histories = [(clade, w * (1 - event.weight)) for clade, w in lineage.histories]
            return Lineage(lineage.value, histories + self.list_arrivals(lineage.histories, event))
        return None

    def list_branch_scenarios(self, node, top):
        settings, clade, scenarios = self.settings, get_leaves(node), self.list_scenarios(node)
        lower = self.ages[min((c for c in self.ages if c >= clade), key=len)] * (len(clade) > 1)
        step = settings.segment_length / self.parameters.transfer_rate
        grid = [step * index for index in range(ceil(lower / step), settings.segment_count + 1)]
        for upper in [*(age for age in grid if lower < age < top), top]:
            length = self.stretch[clade] * self.rate * (upper - lower)
            floor = self.stretch[clade] * self.floor * (upper == top)
            occupancy, event = self.describe_arrival(lower, upper)
            mean = settings.arrival_factor * occupancy * length + settings.arrival_floor * floor
            event, stay = event._replace(weight=mean), exp(-length - floor)
            scenarios = [
                extended
                for scenario in scenarios
                for extended in self.extend_scenario(scenario, stay, event, upper)
            ]
            lower = upper
        return scenarios

    def extend_scenario(self, scenario, stay, event, upper):
        """Return the scenario with and without a departure on one more segment."""
        lineage, weight, departure_count = scenario
        if not lineage:
            return [scenario]
        histories = latest = [(c, w * stay * exp(-event.weight)) for c, w in lineage.histories]
        for count in range(1, self.settings.max_arrival_count + 1):
            latest = [(clade, w / count) for clade, w in self.list_arrivals(latest, event)]
            histories = histories + latest
        top = self.build_lineage(lineage.value * stay, histories, upper)
        # The trapezoid rule over the age of the departure.
        departure = (1 - stay) * (lineage.value + top.value / stay) / 2
        return [
            Scenario(top, weight, departure_count),
            Scenario(None, weight * departure, departure_count + 1),
        ]
