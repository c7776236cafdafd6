"""The model's parameters, and passes over the blocks of all genes."""

import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array
from hgtref._core.executor import Executor
from hgtref.forest import INTERNAL_NODE, NO_PARENT
from hgtref.inference.likelihood.copy_number import (
    STATE_COUNT,
    CopyNumberModel,
    CopyNumberResult,
    evaluate_copy_numbers,
)
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.evaluation import PassResult, evaluate_block
from hgtref.inference.likelihood.genes import GeneFamilies
from hgtref.inference.likelihood.inside_outside import GeneBlock, SpeciesTable
from hgtref.inference.likelihood.mean_field import (
    build_size_table,
    compute_mean_field,
    get_size_row,
)
from hgtref.inference.likelihood.regrafting import MIDDLE_AGE, POSITION_DTYPE, RegraftPlan
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.siblings import merge_sibling_counts
from hgtref.inference.likelihood.statistics import GENE_STATISTICS_DTYPE
from hgtref.inference.likelihood.uncertainty import NO_ERROR, ErrorModel, compute_uncertainty
from hgtref.inference.likelihood.workspace import LEVEL_DTYPE, STATE_DTYPE, STATE_SETTINGS

_COPY_NUMBER_BLOCK_SIZE = 64


@dataclass(frozen=True)
class Parameters:
    """The parameters that are fitted together with the ages of the species tree."""

    transfer_rate: float
    gene_rates: FloatArray
    """The transfer rate of each family, relative to the mean."""
    height_slope: float
    height_intercept: float
    height_variance: float

    def compute_expected_height(self, age: FloatArray) -> FloatArray:
        """Return the mean observed height of a gene node at each age."""
        return np.log(self.height_slope * age + self.height_intercept)


class _Task(NamedTuple):
    species: SpeciesTable
    gene_rates: FloatArray
    plan: RegraftPlan
    has_outside: bool


def _evaluate_task(item: tuple[Int64Array, GeneBlock], task: _Task) -> PassResult:
    genes, block = item
    return evaluate_block(block, task.gene_rates[genes], task.species, task.plan, task.has_outside)


class Model:
    """Gene families under one error model, ready to be evaluated on species trees.

    `transfer_rate` is a first estimate, which sets how much of each gene's graph is kept.

    Attributes
    ----------
    blocks : list of tuple of ndarray and GeneBlock
        The genes of each block, and their graphs. Those of `families.subsample` come first.
    mean_uncertainty : float
        The probability that an internal gene branch is resolved at random.
    copy_numbers : CopyNumberModel or None
        The fitted model of copy numbers, if they are evidence.
    """

    def __init__(
        self,
        families: GeneFamilies,
        error_model: ErrorModel,
        executor: Executor,
        *,
        genes: Int64Array | None = None,
        transfer_rate: float = np.inf,
    ) -> None:
        self.families, self.error_model = families, error_model
        trees = families.trees
        is_internal = (trees.taxon == INTERNAL_NODE) & (trees.parent != NO_PARENT)
        uncertainty = compute_uncertainty(trees, error_model)[is_internal]
        self.mean_uncertainty = float(uncertainty.sum() / max(len(uncertainty), 1))
        settings = _adapt_settings(families.settings, transfer_rate)
        if error_model == NO_ERROR:  # neither roots nor ages may then rule out a topology
            settings = settings._replace(
                clock_variance_scale=np.inf,
                ending_weight=0.0,
                age_slack=np.inf,
                min_loss=settings.conflict_loss,
            )
        self.settings = settings
        self.executor = executor
        self.copy_numbers: CopyNumberModel | None = None
        subsample = families.subsample if genes is None else genes
        self.blocks = families.build_blocks(subsample, error_model, settings, executor.pool)
        self._subsample_block_count = len(self.blocks)
        if genes is None:
            self.blocks += families.build_blocks(
                families.remainder, error_model, settings, executor.pool
            )
        self._shared_blocks = executor.share(self.blocks)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_shared_blocks": [(block, None) for block in self.blocks]}

    def with_exact_baseline(self) -> Self:
        """Return the model for support. The search's lower baseline favours moves slightly."""
        model, fraction = copy.copy(self), self.families.settings.min_baseline_fraction
        model.settings = self.settings._replace(min_baseline_fraction=fraction)
        model._shared_blocks = self._shared_blocks
        return model

    def build_species_table(
        self, tree: DatedTree, parameters: Parameters, extra_ages: FloatArray
    ) -> SpeciesTable:
        """Return the tree as kernels take it, with levels for its nodes and then `extra_ages`."""
        settings, rate, taxon_count = self.settings, parameters.transfer_rate, len(tree.leaf_nodes)
        grid = np.arange(1, settings.segment_count + 1) * settings.segment_length / rate
        ages = np.concatenate((tree.age, extra_ages, grid))
        levels, grid_start = np.empty(len(ages), LEVEL_DTYPE), len(ages) - len(grid)
        below, above = grid.searchsorted(ages, "left") - 1, grid.searchsorted(ages, "right")
        levels["age"], levels["grid_below"] = (
            ages,
            np.where(below < 0, NO_INDEX, grid_start + below),
        )
        levels["grid_above"] = np.where(above == len(grid), NO_INDEX, grid_start + above)
        levels["height"] = parameters.compute_expected_height(ages)
        # The number of lineages falls from taxon_count to 1, at half the coalescence rate of each.
        waiting_time = tree.age[0] / (2 * np.log(taxon_count))
        levels["later_height"] = parameters.compute_expected_height(ages + waiting_time)
        speciation_ages = rate * tree.age[~tree.is_leaf]
        levels["occupancy"], levels["size"] = compute_mean_field(speciation_ages, rate * ages)
        levels["row"] = get_size_row(levels["size"])
        state = np.zeros(1, STATE_DTYPE)
        for name in (*STATE_SETTINGS, "segment_count"):
            state[name] = getattr(settings, name)
        state["rate"], state["floor"] = rate, settings.floor_duration * rate
        state["rearrangement"] = settings.rearrangement_factor * self.mean_uncertainty**2
        state["height_variance"] = parameters.height_variance * settings.height_variance_factor
        max_size = int(taxon_count * self.families.records["copy_number"].max()) + 1
        size_table = build_size_table(max_size, settings.rare_size_weight, settings.size_spread)
        return SpeciesTable(tree.nodes, tree.leaf_nodes, levels, size_table, state)

    def evaluate(
        self,
        tree: DatedTree,
        parameters: Parameters,
        plan: RegraftPlan | None = None,
        *,
        has_outside: bool = True,
        is_subsampled: bool = False,
    ) -> PassResult:
        """Run one pass. Genes that are left out have statistics of 0.

        Blocks are added up in order, so the result does not depend on where they ran.
        """
        plan = plan or _build_empty_plan(tree)
        species = self.build_species_table(tree, parameters, plan.positions["ages"][:, MIDDLE_AGE])
        count = self._subsample_block_count if is_subsampled else len(self.blocks)
        task = _Task(species, parameters.gene_rates, plan, has_outside)
        results = self.executor.map(_evaluate_task, self._shared_blocks[:count], task)
        genes, total = np.zeros(len(parameters.gene_rates), GENE_STATISTICS_DTYPE), None
        for (indices, _), result in zip(self.blocks[:count], results, strict=True):
            genes[indices] = result.genes
            total = result if total is None else _add_results(total, result)
        assert total is not None
        if self.copy_numbers and len(plan.positions):
            self.evaluate_copy_numbers(tree, self.copy_numbers, plan, total.gains)
        return total._replace(genes=genes)

    def compute_log_likelihood(self, tree: DatedTree, parameters: Parameters) -> float:
        """Return the weighted log-likelihood ratio of the gene trees, against the Yule model."""
        result = self.evaluate(tree, parameters, has_outside=False)
        return float(result.genes["log_likelihood"] @ self.families.records["weight"])

    def evaluate_copy_numbers(
        self,
        tree: DatedTree,
        model: CopyNumberModel,
        plan: RegraftPlan | None = None,
        gains: FloatArray | None = None,
    ) -> CopyNumberResult:
        """Return the likelihoods of all copy numbers, and add the gains of `plan` to `gains`."""
        settings, weights = self.settings, self.families.records["weight"]
        gains = np.empty((0, 0, 0)) if gains is None else gains
        results = [
            evaluate_copy_numbers(
                self._build_copy_states(start),
                settings.copy_number_weight * weights[start : start + _COPY_NUMBER_BLOCK_SIZE],
                tree.nodes,
                tree.leaf_nodes,
                tree.age,
                model,
                settings.gain_ratio,
                settings.floor_duration,
                plan or _build_empty_plan(tree),
                gains,
            )
            for start in range(0, len(weights), _COPY_NUMBER_BLOCK_SIZE)
        ]
        log_likelihoods, noise_counts, root_counts = zip(*results, strict=True)
        return CopyNumberResult(
            np.concatenate(log_likelihoods),
            np.sum(noise_counts, axis=0),
            np.sum(root_counts, axis=0),
        )

    def _build_copy_states(self, first_gene: int) -> Int32Array:
        families = self.families
        bounds = families.start[first_gene : first_gene + _COPY_NUMBER_BLOCK_SIZE + 1]
        rows, genes = slice(bounds[0], bounds[-1]), np.arange(len(bounds) - 1)
        states = np.zeros((len(families.trees.names), len(genes)), np.int32)
        counts = np.minimum(families.copy_counts[rows], STATE_COUNT - 1)
        states[families.taxa[rows], np.repeat(genes, np.diff(bounds))] = counts
        return states


def _adapt_settings(settings: Settings, transfer_rate: float) -> Settings:
    """Keep unlikely rootings and drop the discount where transfers are rare.

    The likelihood of a gene without transfers is then the same under every root.
    """
    scale = min(transfer_rate / settings.rare_transfer_rate, 1.0)
    precision = scale**settings.pruning_exponent
    return settings._replace(
        match_discount=settings.match_discount * scale,
        min_split_probability=settings.min_split_probability * precision,
        min_baseline_fraction=settings.min_baseline_fraction
        + scale * (settings.frequent_baseline_fraction - settings.min_baseline_fraction),
        min_inside_fraction=settings.min_inside_fraction * scale,
        min_inside_weight=settings.min_inside_weight * precision,
    )


def _build_empty_plan(tree: DatedTree) -> RegraftPlan:
    start, target = (
        np.zeros(len(tree.age) + 1, np.int32),
        np.full(len(tree.age), NO_INDEX, np.int32),
    )
    return RegraftPlan(start, np.empty(0, POSITION_DTYPE), 0, target)


def _add_results(total: PassResult, result: PassResult) -> PassResult:
    nodes = (total.nodes.view(np.float64) + result.nodes.view(np.float64)).view(total.nodes.dtype)
    siblings = merge_sibling_counts(total.siblings, result.siblings)
    return PassResult(total.genes, nodes, siblings, total.gains + result.gains)
