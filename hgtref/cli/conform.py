"""`hgtref conform`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hgtref.cli.console import display_progress, escape_control_characters
from hgtref.errors import InputError
from hgtref.io.output import check_outputs, write_files


def conform(
    *command: str,
    only: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    complete: bool = False,
    cases: int = 50,
    seed: int | None = None,
    timeout: float = 30,
    skip_boundary: bool = False,
    large: bool = False,
    benchmark: bool = False,
    replay: Path | None = None,
    save_failures: Path | None = None,
    junit: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    spec: bool = False,
) -> int:
    """Check a port against the reference: hgtref conform -- COMMAND...

    Runs the spec's vectors, random cases and boundary cases, and shrinks a failing request. Exits
    with 0 if the port implements at least one operation and all that it implements pass.

    Parameters
    ----------
    command
        The command that starts the port, after --.
    only
        Check only these operations (A,B), and require them.
    complete
        Require every operation.
    cases
        The number of random cases for each operation.
    seed
        The seed of the random, large and benchmark cases. Defaults to a new one, which is printed.
    timeout
        Seconds to wait for each reply.
    skip_boundary
        Omit the boundary cases, which have up to about 300 leaves or 1,000 genes.
    large
        Also run the large tier, with more than 65,536 leaves or genes.
    benchmark
        Also time each operation that passes, beside the reference and the Numba port.
    replay
        Check the requests in this file, instead of the vectors and generated cases.
    save_failures
        Write the failing requests to this file, for --replay.
    junit
        Write the report to this file as JUnit XML.
    as_json
        Print the report as JSON.
    spec
        Print the directory of the spec, and exit.
    """
    from hgtref import conform as checker

    if spec:
        print(checker.SPEC)
        return 0
    if not command:
        raise InputError("give the command that starts the port: hgtref conform -- ./my-port")
    if replay and (large or benchmark):
        raise InputError("--replay cannot be combined with --large or --benchmark")
    port_files = filter(Path.is_file, map(Path, command))
    check_outputs([save_failures, junit], [*port_files, *filter(None, [replay])])
    names = [name.strip() for names in only for name in names.split(",")]
    if replay:
        report = checker.replay(command, replay, only=names, timeout=timeout)
    else:
        with display_progress() as progress:
            report = checker.check(
                command,
                only=names,
                complete=complete,
                cases=cases,
                seed=seed,
                timeout=timeout,
                skip_boundary=skip_boundary,
                large=large,
                benchmark=benchmark,
                progress=progress,
            )
    if save_failures:
        report.save_failures(save_failures)
    if junit:
        write_files({junit: report.as_junit()})
    print(
        json.dumps(report.as_json(), indent=2)
        if as_json
        else escape_control_characters(str(report))
    )
    return 0 if report.passed else 1
