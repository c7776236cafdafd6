"""What depends on the genes alone, and so is the same for `infer` and `score`."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hgtref._core.executor import Executor
from hgtref.forest import Forest
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.genes import GeneFamilies
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import NO_ERROR
from hgtref.inference.preprocessing.genes import GeneSet
from hgtref.inference.search.calibration import (
    fit_copy_numbers,
    fit_error_model,
    get_initial_error_model,
    lower_transfer_rate,
    select_calibration_genes,
)
from hgtref.inference.search.compatibility import flag_displayed_genes
from hgtref.inference.search.dating import fit_ages, initialize_parameters
from hgtref.inference.search.starting_trees import build_starting_trees
from hgtref.inference.search.taxon_order import compute_taxon_ranks, permute_taxa


class Calibration(NamedTuple):
    """The model as fitted on the best starting tree."""

    model: Model
    parameters: Parameters
    tree: DatedTree


class Problem:
    """The genes with their taxa in the model's order, and the models that are fitted to them.

    Attributes
    ----------
    taxon_ranks : ndarray
        The model's index of each taxon of the input.
    single_copy : Forest
        The single-copy parts of the families.
    is_certain : bool
        Whether every gene is one single-copy tree.
    """

    def __init__(self, genes: GeneSet, executor: Executor, settings: Settings) -> None:
        self.executor, self.settings = executor, settings
        self.taxon_ranks = compute_taxon_ranks(genes.families)
        families = permute_taxa(genes.families, self.taxon_ranks)
        self.families = GeneFamilies(families, genes.distributions, genes.weights, settings)
        self.single_copy = permute_taxa(genes.trees, self.taxon_ranks)
        # The parts of a family share its weight by their sizes.
        sizes = np.diff(genes.trees.start)
        self._part_weights = (
            genes.tree_weights * sizes / np.bincount(genes.family, sizes)[genes.family]
        )
        self.is_certain = (self.families.max_copy_counts == 1).all() and not any(
            genes.distributions
        )

    @cached_property
    def starting_trees(self) -> list[DatedTree]:
        """The candidates from which the search may start."""
        arguments = self._part_weights, self.settings, self.executor.pool
        return build_starting_trees(self.single_copy, *arguments)

    def is_conflict_free(self, tree: Forest) -> bool:
        """Return whether the genes are certain, and `tree` displays them all."""
        return bool(self.is_certain and flag_displayed_genes(tree, self.single_copy).all())

    def get_model(self, tree: Forest) -> tuple[Model, Parameters]:
        """Return the model for `tree`, which has no error or ILS if there is no conflict."""
        return self._conflict_free_model if self.is_conflict_free(tree) else self.calibration[:2]

    @cached_property
    def _conflict_free_model(self) -> tuple[Model, Parameters]:
        rate = self.settings.min_rate
        model = Model(self.families, NO_ERROR, self.executor, transfer_rate=rate)
        return model, replace(initialize_parameters(self.families), transfer_rate=rate)

    @cached_property
    def calibration(self) -> Calibration:
        """The error model and the rates, fitted in turns on a few genes and then on more."""
        families, settings = self.families, self.settings
        parameters, error_model = initialize_parameters(families), get_initial_error_model(settings)
        with Executor(self.executor.pool.count) as local:
            genes = select_calibration_genes(families)
            build_model = partial(Model, families, executor=local, genes=genes)
            model = build_model(error_model)
            fits = [fit_ages(model, tree, parameters, 2) for tree in self.starting_trees]
            tree, parameters = max(fits, key=lambda fit: model.compute_log_likelihood(*fit))
            for _ in range(settings.error_round_count):
                parameters = lower_transfer_rate(model, tree, parameters)
                previous, error_model = error_model, fit_error_model(model, tree, parameters)
                if np.abs(np.log(np.divide(error_model, previous))).max() < np.log(
                    settings.error_step
                ):
                    break
                model = build_model(error_model, transfer_rate=parameters.transfer_rate)
                tree, parameters = fit_ages(model, tree, parameters, 1)
        model = Model(families, error_model, self.executor, transfer_rate=parameters.transfer_rate)
        parameters = replace(parameters, gene_rates=np.ones(len(families.records)))
        tree, parameters = fit_ages(model, tree, parameters, settings.initial_fit_count // 2)
        model.copy_numbers = fit_copy_numbers(model, tree)
        return Calibration(model, parameters, tree)
