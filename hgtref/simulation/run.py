"""Combine the processes, and simulate blocks of genes on several threads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import FloatArray
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.labels import concatenate_forests
from hgtref.simulation.extinction import draw_extinct_lineages, fit_birth_rate
from hgtref.simulation.families import draw_gene_family, estimate_copy_numbers
from hgtref.simulation.genealogy import trace_genes
from hgtref.simulation.highways import Highway, add_highway_transfers
from hgtref.simulation.lineages import Lineages
from hgtref.simulation.noise import apply_nni_errors, draw_sampled_species
from hgtref.simulation.parameters import Parameters
from hgtref.simulation.species import DatedTree
from hgtref.simulation.streams import Stream, draw_rate_factors
from hgtref.simulation.transfers import TrueTransfers, draw_lineage_transfers

MAX_LEAF_COUNT = 25_000_000
"""The limit on taxa × genes."""
MAX_LINEAGE_COUNT = 100_000_000
"""The limit on the expected number of locus tree branches, over all genes."""
MAX_EVENT_COUNT = 25_000_000
"""The limit on the expected number of transfers, over all genes."""
MAX_CANDIDATE_COUNT = 1_000_000_000
"""The same limit if every branch had the greatest rate, which is the cost of thinning."""

_BLOCK_LEAF_COUNT = 2**15
"""Genes are simulated in blocks of about this many leaves, each with its own random streams."""

type _Genes = tuple[Forest, TrueTransfers]


@dataclass(frozen=True, eq=False)
class Simulator:
    """A species tree and the processes that act on its genes."""

    species_tree: DatedTree
    parameters: Parameters
    transfer_rates: FloatArray
    """λ(e) for the branch above each node."""
    donor_weights: FloatArray | None
    """As for `draw_lineage_transfers`."""
    highways: Sequence[Highway]

    @cached_property
    def substitution_rates(self) -> FloatArray:
        """μ(e) for the branch above each node, before the factors of genes and their branches."""
        rng = Stream.SPECIES_CLOCK.create_generator(self.parameters.seed)
        factors = draw_rate_factors(self.parameters.clock_species, len(self.transfer_rates), rng)
        return self.parameters.substitution_rate * factors

    def simulate_genes(self, thread_count: int | None = None) -> _Genes:
        """Return the rooted gene trees and their transfers.

        A gene depends neither on `thread_count` nor on the number of genes after it.

        Raises
        ------
        InputError
            If the simulation would exceed one of this module's limits.
        """
        taxon_count, gene_count = len(self.species_tree.names), self.parameters.genes
        if not 1 <= gene_count <= MAX_LEAF_COUNT // taxon_count:
            raise InputError(
                f"with {taxon_count:,} taxa, genes must be from 1 to "
                f"{MAX_LEAF_COUNT // taxon_count:,}, got {gene_count:,}"
            )
        block_size = max(1, _BLOCK_LEAF_COUNT // taxon_count)
        rate_factors = [
            draw_rate_factors(
                self.parameters.spread,
                min(block_size, gene_count - start),
                Stream.TRANSFER_RATE_FACTORS.create_generator(self.parameters.seed, block),
            )
            for block, start in enumerate(range(0, gene_count, block_size))
        ]
        species = self._draw_species_lineages()
        self._require_within_limits(species, np.concatenate(rate_factors))
        with ThreadPool(thread_count) as pool:
            blocks = pool.map(
                lambda block: self._simulate_block(species, rate_factors[block], block),
                range(len(rate_factors)),
            )
        return _concatenate_genes(blocks)

    def _draw_species_lineages(self) -> Lineages:
        extinction = self.parameters.extinction
        if 1 + extinction == 1:
            return Lineages.of_species_tree(self.species_tree)
        birth_rate = fit_birth_rate(self.species_tree, extinction)
        rng = Stream.EXTINCTION.create_generator(self.parameters.seed)
        return draw_extinct_lineages(self.species_tree, birth_rate, extinction * birth_rate, rng)

    def _require_within_limits(self, species: Lineages, rate_factors: FloatArray) -> None:
        tree, duplication, loss = (
            species.complete_tree,
            self.parameters.duplication,
            self.parameters.loss,
        )
        rates = self.transfer_rates[species.extant_branch]
        with np.errstate(over="ignore", invalid="ignore"):
            copy_numbers = estimate_copy_numbers(tree, duplication, loss)
            copy_time = np.nan_to_num(copy_numbers * tree.duration, posinf=np.inf)
            lineage_count = copy_numbers.sum() + 2 * duplication * copy_time.sum()
            highway_count = len(rate_factors) * sum(highway.fraction for highway in self.highways)
            counts = [
                (
                    len(rate_factors) * lineage_count,
                    MAX_LINEAGE_COUNT,
                    "gene lineages would arise by speciation and duplication",
                ),
                (
                    rate_factors.sum() * (rates * copy_time).sum() + highway_count,
                    MAX_EVENT_COUNT,
                    "transfers would occur",
                ),
                (
                    rate_factors.sum() * rates[1:].max() * copy_time.sum(),
                    MAX_CANDIDATE_COUNT,
                    "transfers would occur if all branches had the greatest of branch_rates",
                ),
            ]
        for count, limit, description in counts:
            if count > limit:
                raise InputError(
                    f"about {count:.2g} {description}, and the limit is {limit:,}: "
                    "rates are per unit of the species tree's branch lengths"
                )

    def _simulate_block(self, species: Lineages, rate_factors: FloatArray, block: int) -> _Genes:
        get_rng = cache(partial(Stream.create_generator, seed=self.parameters.seed, block=block))
        rates = self.parameters.duplication, self.parameters.loss
        if not any(rates):
            return self._simulate_on_lineages(species, rate_factors, get_rng)
        rng = get_rng(Stream.GENE_FAMILIES)
        return _concatenate_genes(
            [
                self._simulate_on_lineages(draw_gene_family(species, *rates, rng), factor, get_rng)
                for factor in rate_factors[:, np.newaxis]
            ]
        )

    def _simulate_on_lineages(
        self, lineages: Lineages, rate_factors: FloatArray, get_rng: Callable[[Stream], Generator]
    ) -> _Genes:
        """Simulate one gene for each of `rate_factors`, all on the same locus tree."""
        parameters, tree, gene_count = self.parameters, lineages.locus_tree, len(rate_factors)
        transfers = draw_lineage_transfers(
            lineages,
            self.transfer_rates,
            rate_factors,
            get_rng(Stream.TRANSFERS),
            self.donor_weights,
            bool(parameters.nearby),
        )
        transfers, is_highway = add_highway_transfers(
            transfers, lineages, self.highways, get_rng(Stream.HIGHWAYS)
        )
        gene_trees, has_descendants = trace_genes(
            tree,
            transfers,
            self.substitution_rates[lineages.extant_branch]
            * draw_rate_factors(parameters.clock_gene, (gene_count, 1), get_rng(Stream.GENE_CLOCK)),
            draw_sampled_species(tree, gene_count, parameters.absent, get_rng(Stream.MISSING_DATA)),
            parameters.sorting,
            get_rng(Stream.COALESCENCE),
        )
        length = gene_trees.length
        length *= draw_rate_factors(
            parameters.clock_branch, length.shape, get_rng(Stream.BRANCH_CLOCK)
        )
        if parameters.error > 0:
            apply_nni_errors(gene_trees, parameters.error, get_rng(Stream.NNI_ERRORS))
        return gene_trees.to_forest(tree.names), TrueTransfers(
            transfers.start,
            transfers.age,
            lineages.extant_branch[transfers.recipient],
            lineages.extant_branch[transfers.donor],
            has_descendants,
            is_highway,
            lineages.is_extinct[transfers.recipient],
            lineages.is_extinct[transfers.donor],
        )


def _concatenate_genes(parts: Sequence[_Genes]) -> _Genes:
    forests, transfers = zip(*parts, strict=True)
    return concatenate_forests(forests), TrueTransfers.concatenate(transfers)
