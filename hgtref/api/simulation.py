"""`hgtref.simulate`: gene trees under horizontal gene transfer."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hgtref._core.arrays import Int64Array
from hgtref.api.inputs import TreeSource, get_single_tree, load_trees
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.io.newick import format_newick, iter_newick_lines
from hgtref.io.output import STANDARD_OUTPUT, Content, check_outputs, write_files
from hgtref.simulation.branches import BranchKey, BranchResolver, BranchValues, DonorWeights
from hgtref.simulation.event_table import FLAG_COLUMNS, iter_event_table
from hgtref.simulation.parameters import (
    DEFAULT_SHAPE,
    DEFAULT_TAXON_COUNT,
    DEFAULTS,
    Parameters,
    Shape,
)
from hgtref.simulation.run import Simulator
from hgtref.simulation.shapes import SHAPES, draw_birth_death_tree
from hgtref.simulation.species import DatedTree
from hgtref.simulation.streams import Stream
from hgtref.simulation.transfers import TrueTransfers

SPECIES_FILE, GENES_FILE = "species.nwk", "genes.nwk"


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A species tree, the gene trees simulated on it, and their true transfers."""

    species: Forest
    """The dated tree of the extant species."""
    genes: Forest
    """The rooted gene trees. Lengths are in substitutions per site, which by default equal time."""
    transfers: TrueTransfers
    """Every event: its age, its branches as node indices of `species`, and its outcome."""
    substitution_tree: Forest
    """`species` with lengths in substitutions per site, for a gene whose clock factors are 1."""
    inputs: tuple[Path, ...] = ()
    """The files that the species tree was read from, which `write` does not overwrite."""

    def __repr__(self) -> str:
        return (
            f"<Simulation: {len(self.species.names):,} species, {len(self.genes):,} genes, "
            f"{len(self.transfers.age):,} transfers>"
        )

    @property
    def event_counts(self) -> Int64Array:
        """The true number of transfers in each gene."""
        return self.transfers.counts

    @property
    def species_newick(self) -> str:
        """The species tree as Newick."""
        return format_newick(self.species)

    @property
    def genes_newick(self) -> str:
        """The gene trees as Newick, one per line."""
        return format_newick(self.genes)

    def write(
        self,
        folder: str | os.PathLike[str],
        events: str | os.PathLike[str] | None = None,
        *,
        events_version: Literal[1, 2] | None = None,
        substitution_tree: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write `species.nwk`, `genes.nwk` and the requested files: all of them, or none.

        Parameters
        ----------
        folder : path
            The output directory, which is created if necessary.
        events : path, optional
            A file for the table of transfers.
        events_version : {1, 2}, optional
            The table's format. Version 2 appends the outcome of each event. Defaults to 2 if an
            event involves a highway or an extinct lineage, and otherwise to 1.
        substitution_tree : path, optional
            A file for the species tree in substitutions per site.

        Raises
        ------
        InputError
            If a file cannot be written, or would overwrite an input or another output.
        """
        transfers = self.transfers
        if events_version is None:
            is_extinct = transfers.recipient_is_extinct | transfers.donor_is_extinct
            events_version = 2 if (is_extinct | transfers.is_highway).any() else 1
        if events_version not in FLAG_COLUMNS:
            raise InputError(f"events_version must be 1 or 2, got {events_version!r}")
        requests: list[tuple[str | os.PathLike[str] | None, Content]] = [
            (events, iter_event_table(self.species, transfers, events_version)),
            (substitution_tree, iter_newick_lines(self.substitution_tree)),
        ]
        optional_files = [(Path(path), content) for path, content in requests if path is not None]
        optional_paths = [path for path, _ in optional_files]
        directory = Path(folder)
        check_output_paths(directory, optional_paths, self.inputs)
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problem = f"cannot be created as a directory: {error.strerror}"
            raise InputError(problem, str(directory)) from error
        files: dict[Path, Content] = {
            directory / SPECIES_FILE: self.species_newick,
            directory / GENES_FILE: iter_newick_lines(self.genes),
        }
        check_outputs([*files, *optional_paths], self.inputs)
        write_files([*files.items(), *optional_files])


def check_output_paths(
    directory: Path, optional_paths: Iterable[Path | None], inputs: Iterable[Path] = ()
) -> None:
    """Raise `InputError` for a path that `Simulation.write` cannot write. Create no directory."""
    directory = directory.absolute()
    missing = [path for path in (directory, *directory.parents) if not os.path.lexists(path)]
    paths = [directory / SPECIES_FILE, directory / GENES_FILE]
    paths += [path.absolute() for path in optional_paths if path and path != STANDARD_OUTPUT]
    paths += missing
    check_outputs([path for path in paths if path.parent not in missing], inputs)


def simulate(
    taxa: int | None = DEFAULTS.taxa,
    genes: int = DEFAULTS.genes,
    rate: float = DEFAULTS.rate,
    *,
    seed: int = DEFAULTS.seed,
    shape: Shape | None = DEFAULTS.shape,
    species: TreeSource | None = None,
    sorting: float = DEFAULTS.sorting,
    error: float = DEFAULTS.error,
    absent: float = DEFAULTS.absent,
    spread: float = DEFAULTS.spread,
    nearby: bool = DEFAULTS.nearby,
    branch_rates: BranchValues = (),
    donor_weights: DonorWeights | None = None,
    highways: Iterable[tuple[BranchKey, BranchKey, float]] = (),
    duplication: float = DEFAULTS.duplication,
    loss: float = DEFAULTS.loss,
    extinction: float = DEFAULTS.extinction,
    substitution_rate: float = DEFAULTS.substitution_rate,
    clock_species: float = DEFAULTS.clock_species,
    clock_gene: float = DEFAULTS.clock_gene,
    clock_branch: float = DEFAULTS.clock_branch,
    threads: int | None = None,
) -> Simulation:
    """Simulate gene trees under Definition 4 and, optionally, other sources of discordance.

    A branch is identified by species whose MRCA is directly below it (`"a"`, `"a,b"` or
    `("a", "b")`), or by the index of that node in `Simulation.species`.

    Parameters
    ----------
    taxa : int, optional
        The number of species. Defaults to 64.
    genes : int
        The number of gene trees.
    rate : float
        Transfers per unit of time on each branch (λ).
    seed : int
        The same parameters and seed give the same result, for any value of `threads`.
    shape : {"yule", "balanced", "caterpillar", "bounded"}, optional
        The kind of species tree. Defaults to "yule".
    species : tree source, optional
        A dated species tree, instead of `taxa` and `shape`.
    sorting : float
        Incomplete lineage sorting (ILS): the mean time for two lineages in one species to coalesce.
    error : float
        Gene tree error: an internal branch of length t gets an NNI with probability exp(-t/error).
    absent : float
        Missing data: the probability that a species lacks a gene.
    spread : float
        The variance of a gamma factor, of mean 1, on each gene's transfer rate.
    nearby : bool
        Whether to weight each donor by 1 / its distance from the recipient.
    branch_rates : mapping from branch to float
        The transfer rate λ(e) into these branches. The others have `rate`.
    donor_weights : mapping from branch to float, or callable, optional
        Donors are drawn among the contemporaneous branches in proportion to their weights, which
        default to 1. A callable takes the donor and the recipient, each as the frozenset of the
        species below it, and returns the weight.
    highways : iterable of (branch, branch, float)
        A donor, a recipient, and the probability that a gene has an extra transfer between them.
    duplication, loss : float
        Events per unit of time on each gene copy. The copies in a species all have its name.
    extinction : float
        The extinction rate over the speciation rate. Extinct lineages take part in transfers.
    substitution_rate : float
        Substitutions per site per unit of time (μ).
    clock_species, clock_gene, clock_branch : float
        A relaxed clock: the variances of gamma factors, of mean 1, on the substitution rate of each
        species branch, each gene, and each gene tree branch.
    threads : int, optional
        The number of threads. Defaults to the number of CPUs.

    Returns
    -------
    Simulation
        The species tree, the gene trees and the true transfers.

    Raises
    ------
    InputError
        If a parameter is out of range, or the simulation would exceed a size limit.

    Examples
    --------
    >>> run = simulate(taxa=4, genes=2, rate=0, shape="balanced")
    >>> run.event_counts.tolist()
    [0, 0]
    >>> run.genes.length[1:7].tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    """
    arguments = locals()
    parameters = Parameters(**{name: arguments[name] for name in vars(DEFAULTS)})
    parameters.validate()
    if species is None:
        species_tree, inputs = _draw_species_tree(parameters), list[Path]()
    elif taxa is not None or shape is not None:
        raise InputError("give either species, or taxa and shape, not both")
    else:
        species_tree, inputs = _load_species_tree(species)
    resolver = BranchResolver(species_tree)
    simulator = Simulator(
        species_tree,
        parameters,
        resolver.resolve_values("branch_rates", branch_rates, rate),
        None if donor_weights is None else resolver.resolve_donor_weights(donor_weights),
        [resolver.resolve_highway(*highway) for highway in highways],
    )
    gene_trees, transfers = simulator.simulate_genes(threads)
    substitution_tree = species_tree.to_forest(simulator.substitution_rates)
    return Simulation(
        species_tree.to_forest(), gene_trees, transfers, substitution_tree, tuple(inputs)
    )


def _draw_species_tree(parameters: Parameters) -> DatedTree:
    taxon_count, shape = parameters.taxa or DEFAULT_TAXON_COUNT, parameters.shape or DEFAULT_SHAPE
    if shape not in SHAPES:
        raise InputError(f"shape must be one of {', '.join(SHAPES)}, got {shape!r}")
    rng = Stream.SPECIES_TREE.create_generator(parameters.seed)
    if shape == "yule":
        return draw_birth_death_tree(taxon_count, rng, parameters.extinction)
    return SHAPES[shape](taxon_count, rng)


def _load_species_tree(source: TreeSource) -> tuple[DatedTree, list[Path]]:
    collection, inputs = load_trees(source)
    tree = get_single_tree(collection)
    try:
        return DatedTree.of_forest(tree), inputs
    except InputError as error:
        raise InputError(error.problem, collection.origins[0]) from None
