"""Preprocess gene trees for inference, and report what was read and what was skipped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int64Array
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.distribution import CladeDistribution, restrict_distribution
from hgtref.forest.editing import count_per_tree, prune_and_suppress, restrict_to_taxa
from hgtref.forest.labels import (
    concatenate_forests,
    flag_present_taxa,
    flag_repeated_leaves,
    relabel_taxa,
)
from hgtref.inference.preprocessing.collapse import collapse_low_support
from hgtref.inference.preprocessing.coverage import (
    MIN_SHARED_TAXA,
    find_largest_component,
    flag_informative_trees,
)
from hgtref.inference.preprocessing.families import decompose_gene_families
from hgtref.inference.preprocessing.species import MAP_ADVICE, advise_species_mapping
from hgtref.io import limits
from hgtref.io.collection import TreeCollection
from hgtref.io.names import format_count, format_name_list

MIN_SPECIES = 4
_MAX_LISTED_ORIGINS = 5


@dataclass(frozen=True)
class GeneSet:
    """The usable genes, both as whole families and decomposed into single-copy trees.

    No tree has a unifurcation. `trees` and `families` have the same names.
    """

    trees: Forest
    """The single-copy trees that have an internal branch."""
    family: Int64Array
    """The input index of each tree of `trees`, in non-decreasing order."""
    origins: list[str]
    """The source of each input gene."""
    species_counts: Int64Array
    """The number of species of each input gene."""
    families: Forest
    """One whole, species-labelled, possibly multi-copy tree for each usable gene."""
    family_indices: Int64Array
    """The input index of each tree of `families`, in increasing order."""
    distributions: tuple[CladeDistribution | None, ...]
    """The clade distribution of each tree of `families`, or None where there is no sample."""
    weights: FloatArray
    """The positive weight of each tree of `families`."""

    @property
    def tree_weights(self) -> FloatArray:
        """The weight of each tree of `trees`, which is its family's."""
        return self.weights[self.family_indices.searchsorted(self.family)]

    def sum_by_family(self, values: FloatArray | Int64Array) -> FloatArray:
        """Sum `values`, parallel to `trees`, for each input gene. A gene without trees has NaN."""
        gene_count = len(self.origins)
        totals = np.bincount(self.family, values, gene_count)
        return np.where(np.bincount(self.family, minlength=gene_count) > 0, totals, np.nan)

    def resample(self, copy_counts: Int64Array) -> Self:
        """Return the input that has `copy_counts[i]` copies of each gene `i` of `families`."""
        chosen = np.repeat(np.arange(len(copy_counts)), copy_counts)
        indices = self.family_indices[chosen]
        first_tree = self.family.searchsorted(indices)
        tree_counts = self.family.searchsorted(indices, "right") - first_tree
        family = np.repeat(np.arange(len(chosen)), tree_counts)
        trees = np.arange(len(family)) + (first_tree - tree_counts.cumsum() + tree_counts)[family]
        return type(self)(
            self.trees.select(trees),
            family,
            [self.origins[index] for index in indices.tolist()],
            self.species_counts[indices],
            self.families.select(chosen),
            np.arange(len(chosen)),
            tuple(self.distributions[index] for index in chosen.tolist()),
            self.weights[chosen],
        )

    def relabel(self, names: Sequence[str]) -> Self:
        """Return the genes with `names[i]` for taxon `i`. The new names are distinct."""
        if tuple(names) == self.trees.names:
            return self
        new_taxon = np.argsort(sorted(range(len(names)), key=names.__getitem__)).astype(np.int32)
        return replace(
            self,
            trees=relabel_taxa(self.trees, names),
            families=relabel_taxa(self.families, names),
            distributions=tuple(
                sample and restrict_distribution(sample, new_taxon) for sample in self.distributions
            ),
        )

    def restrict(self, taxa: BoolArray) -> Self:
        """Return the genes induced on the flagged `taxa`, without those that become unusable."""
        if taxa.all():
            return self
        trees, kept_trees = _restrict_trees(self.trees, taxa)
        informative = np.flatnonzero(flag_informative_trees(trees))
        family = self.family[kept_trees[informative]]
        families, kept = _restrict_trees(self.families, taxa)
        new_taxon = np.where(taxa, taxa.cumsum() - 1, NO_INDEX).astype(np.int32)
        samples = [self.distributions[index] for index in kept.tolist()]
        samples = [sample and restrict_distribution(sample, new_taxon) for sample in samples]
        is_sampled = np.array([sample is not None for sample in samples], np.bool_)
        usable = np.flatnonzero(is_sampled | np.isin(self.family_indices[kept], family))
        return replace(
            self,
            trees=trees.select(informative),
            family=family,
            families=families.select(usable),
            family_indices=self.family_indices[kept[usable]],
            distributions=tuple(samples[index] for index in usable.tolist()),
            weights=self.weights[kept[usable]],
        )


def preprocess_gene_trees(
    collection: TreeCollection, collapse_below: float | None, log_note: Callable[[str], None]
) -> GeneSet:
    """Return the usable genes of a `collection` whose leaves are labelled by species.

    Raises
    ------
    InputError
        If there are too few or too many species, or no gene tree has an internal branch.
    """
    families, origins = prune_and_suppress(collection.forest), collection.origins
    is_repeat = flag_repeated_leaves(families)
    species_counts = count_per_tree(families, (families.taxon != INTERNAL_NODE) & ~is_repeat)
    missing_fraction = 1 - species_counts.mean() / len(families.names)
    log_note(
        f"Read {format_count(len(families), 'gene tree')} on "
        f"{len(families.names):,} species; {missing_fraction:.1%} missing data."
    )
    _check_species_count(families, species_counts)
    is_multi_copy = count_per_tree(families, is_repeat) > 0
    is_sampled = np.zeros(len(families), np.bool_)
    is_sampled[list(collection.distributions)] = True
    if collapse_below is not None:
        families, count = collapse_low_support(families, collapse_below, origins, is_sampled)
        branches = format_count(count, "branch", "branches")
        log_note(f"Collapsed {branches} below support {collapse_below:g}.")
    has_weight, has_species = collection.weights > 0, species_counts >= MIN_SPECIES
    trees, family = _build_single_copy_trees(families, is_multi_copy, has_weight, log_note)
    samples = {
        index: replace(sample, leaf_taxon=taxa[taxa != INTERNAL_NODE])
        for index, sample in collection.distributions.items()
        if sample and has_species[index]
        for taxa in [families.taxon[families.nodes(index)]]
    }
    is_usable = np.bincount(family, minlength=len(origins)) > 0
    is_usable[list(samples)] = True
    for reason, is_skipped in (
        (f"fewer than {MIN_SPECIES} species", ~has_species),
        ("weight 0", has_species & ~has_weight),
        (f"no resolved set of {MIN_SPECIES} species", has_species & has_weight & ~is_usable),
    ):
        if skipped := [origins[index] for index in np.flatnonzero(is_skipped)]:
            count_text = format_count(len(skipped), "tree")
            log_note(f"Skipped {count_text} with {reason}: {_format_origins(skipped)}.")
    if not len(trees):
        raise InputError(f"no gene tree resolves any {MIN_SPECIES} species")
    indices = np.flatnonzero(is_usable)
    return GeneSet(
        trees,
        family,
        origins,
        species_counts,
        families if is_usable.all() else families.select(indices),
        indices,
        tuple(map(samples.get, indices.tolist())),
        collection.weights[indices],
    )


def require_connected(gene_trees: Forest) -> None:
    """Raise `InputError` if single-copy `gene_trees` cannot position some species."""
    if not (is_present := flag_present_taxa(gene_trees)).all():
        raise InputError(
            f"cannot place {_format_taxa(gene_trees, ~is_present)}: found in no gene tree that "
            f"resolves {MIN_SPECIES} species or more. Remove them, or add such trees"
        )
    if not (is_connected := find_largest_component(gene_trees)).all():
        raise InputError(
            f"cannot connect {_format_taxa(gene_trees, ~is_connected)} to "
            f"{_format_taxa(gene_trees, is_connected)}: their gene trees have fewer than "
            f"{MIN_SHARED_TAXA} species in common. {MAP_ADVICE}"
        )


def _restrict_trees(forest: Forest, taxa: BoolArray) -> tuple[Forest, Int64Array]:
    """Return the trees induced on `taxa`, and the indices of those that keep a leaf."""
    kept = np.flatnonzero(count_per_tree(forest, np.append(taxa, False)[forest.taxon]))
    return restrict_to_taxa(forest, taxa), kept


def _format_origins(origins: list[str]) -> str:
    """List the first few origins, without repeating the first one's file name."""
    prefix = origins[0].rpartition(":")[0] + ":"
    shortened = [origins[0], *(origin.removeprefix(prefix) for origin in origins[1:])]
    return format_name_list(shortened, max_count=_MAX_LISTED_ORIGINS)


def _format_taxa(forest: Forest, taxa: BoolArray) -> str:
    names = [forest.names[taxon] for taxon in np.flatnonzero(taxa)]
    return f"{len(names):,} species ({format_name_list(names)})"


def _check_species_count(families: Forest, species_counts: Int64Array) -> None:
    name_count = len(families.names)
    is_disjoint = len(families) > 1 and name_count == species_counts.sum()
    if is_disjoint and species_counts.max() >= MIN_SPECIES:
        advice = advise_species_mapping(families)
        raise InputError(f"no two gene trees have a leaf name in common. {advice}")
    if name_count < MIN_SPECIES:
        raise InputError(
            f"an unrooted tree needs at least {MIN_SPECIES} species, and the input has {name_count}"
        )
    if name_count > limits.MAX_SPECIES:
        raise InputError(
            f"{name_count:,} species exceeds the limit of {limits.MAX_SPECIES:,}. {MAP_ADVICE}"
        )


def _build_single_copy_trees(
    families: Forest,
    is_multi_copy: BoolArray,
    has_weight: BoolArray,
    log_note: Callable[[str], None],
) -> tuple[Forest, Int64Array]:
    """Return the informative single-copy trees in input order, and the input index of each."""
    trees, family = families, np.arange(len(families))
    if is_multi_copy.any():
        subtrees, source = decompose_gene_families(families.select(family[is_multi_copy]))
        trees = concatenate_forests([families.select(family[~is_multi_copy]), subtrees])
        family = np.concatenate((family[~is_multi_copy], family[is_multi_copy][source]))
    kept = np.flatnonzero(flag_informative_trees(trees) & has_weight[family])
    kept = kept[family[kept].argsort(kind="stable")]
    if is_multi_copy.any():
        log_note(
            f"Split {format_count(int(is_multi_copy.sum()), 'multi-copy tree')} into "
            f"{format_count(int(is_multi_copy[family[kept]].sum()), 'single-copy tree')}."
        )
    elif len(kept) == len(trees):
        return trees, family
    return trees.select(kept), family[kept]
