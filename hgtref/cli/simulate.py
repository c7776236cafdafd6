"""`hgtref simulate`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from hgtref.cli.console import print_note
from hgtref.simulation.parameters import DEFAULTS, Parameters


def simulate(
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    parameters: Annotated[Parameters, Parameter(name="*")] = DEFAULTS,
    branch_rate: Annotated[list[tuple[str, float]] | None, Parameter(metavar="BRANCH RATE")] = None,
    donor_weight: Annotated[
        list[tuple[str, float]] | None, Parameter(metavar="BRANCH WEIGHT")
    ] = None,
    highway: Annotated[
        list[tuple[str, str, float]] | None, Parameter(metavar="DONOR RECIPIENT FRACTION")
    ] = None,
    species: Path | None = None,
    events: Path | None = None,
    events_version: Literal[1, 2] | None = None,
    substitution_tree: Path | None = None,
    threads: int | None = None,
) -> None:
    """Simulate a species tree and gene trees with transfers.

    Parameters
    ----------
    output
        The directory for species.nwk and genes.nwk.
    parameters
        The size of the simulation and the rates of its processes.
    branch_rate
        The transfer rate into one branch, instead of --rate. BRANCH is A for the
        branch above species A, or A,B for the branch above their MRCA. Repeatable.
    donor_weight
        The weight of one branch as a donor, instead of 1. Repeatable.
    highway
        An extra transfer between two branches, in that fraction of the
        genes. Repeatable.
    species
        A file with a dated species tree, instead of --taxa and --shape.
    events
        A file for the table of transfers, or - for standard output.
    events_version
        The format of that table. Version 2 appends the outcome of each event, and is the default
        if an event involves a highway or an extinct lineage.
    substitution_tree
        A file for the species tree in substitutions per site, or - for standard output.
    threads
        The number of threads. Defaults to the number of CPUs.
    """
    from hgtref.api import simulation

    simulation.check_output_paths(output, [events, substitution_tree])
    run = simulation.simulate(
        **vars(parameters),
        species=species,
        branch_rates=branch_rate or (),
        donor_weights=donor_weight,
        highways=highway or (),
        threads=threads,
    )
    run.write(output, events, events_version=events_version, substitution_tree=substitution_tree)
    print_note(
        f"Wrote species.nwk ({len(run.species.names):,} species) and genes.nwk ({len(run.genes):,} "
        f"genes, {run.event_counts.mean():,.1f} transfers each on average) in {output}"
    )
