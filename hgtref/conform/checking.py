"""The Python interface for checking a port."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref.conform.benchmark import run_benchmark
from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.boundary import iter_boundary_cases
from hgtref.conform.cases.large import iter_large_cases
from hgtref.conform.cases.vectors import load_vectors
from hgtref.conform.connections import connect_to_port
from hgtref.conform.reference import select_operations
from hgtref.conform.report import Report
from hgtref.conform.request_files import read_cases
from hgtref.conform.results import OperationResult
from hgtref.conform.runner import Runner
from hgtref.conform.verdict import Verdict
from hgtref.errors import InputError

DEFAULT_TIMEOUT_SECONDS = 30.0
_SEED_COUNT = 10**6


def check(
    port: object,
    *,
    only: Collection[str] = (),
    complete: bool = False,
    cases: int = 50,
    seed: int | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    skip_boundary: bool = False,
    large: bool = False,
    benchmark: bool = False,
    progress: ProgressCallback | None = None,
) -> Report:
    """Check a port on the vectors, random cases and boundary cases.

    Each tier runs on the operations that passed the previous tiers.

    Parameters
    ----------
    port : object
        A command, as a list of arguments. Or a Python port: a module, object or dictionary with a
        function for each implemented operation. A function takes JSON arguments by name, returns
        a JSON result, and raises `ValueError` for invalid input.
    only : collection of str
        Check only these operations, and require them.
    complete : bool
        Require every operation.
    cases : int
        The number of random cases for each operation. A sampler gets one per 25.
    seed : int, optional
        The seed of the random, large and benchmark cases. Defaults to a new one.
    timeout : float
        The seconds that a command may take for one reply.
    skip_boundary : bool
        Omit the boundary cases.
    large : bool
        Also run the large tier, with more than 2^16 leaves or genes.
    benchmark : bool
        Also time each operation that passes, and fill `Report.timings`.
    progress : callable, optional
        Called with the name of the stage and its completed fraction.

    Returns
    -------
    Report

    Raises
    ------
    InputError
        If an argument is invalid, or the command cannot be started.

    Examples
    --------
    >>> report = check({"splits": lambda tree: []}, only=["splits"], cases=0)
    >>> report.passed, report.findings["splits"].failure.request["args"]
    (False, {'tree': '(a,(b,c),d);'})
    """
    results = {op: OperationResult(op) for op in select_operations(only)}
    if cases < 0:
        raise InputError(f"cases must be >= 0, got {cases}")
    seed = secrets.randbelow(_SEED_COUNT) if seed is None else seed
    progress = progress or ignore_progress
    case_sources: dict[Tier, Callable[[str], Iterable[Case]]] = {
        Tier.VECTORS: load_vectors,
        Tier.RANDOM: lambda op: _draw_random_cases(op, cases, seed),
    }
    if not skip_boundary:
        case_sources[Tier.BOUNDARY] = iter_boundary_cases
    if large:
        case_sources[Tier.LARGE] = lambda op: iter_large_cases(op, seed)
    with connect_to_port(port, timeout) as connection:
        runner = Runner(connection)
        remaining = list(results.values())
        for tier, get_cases in case_sources.items():
            for index, result in enumerate(remaining):
                progress(f"Checking: {tier}", index / len(remaining))
                runner.run_cases(result, tier, get_cases(result.op))
            remaining = [result for result in remaining if result.verdict == Verdict.PASSED]
        timings = run_benchmark(runner, remaining, seed, progress) if benchmark else []
    return Report(results, complete or bool(only), seed, list(case_sources), timings)


def _draw_random_cases(op: str, count: int, seed: int) -> Iterable[Case]:
    """Yield random cases, importing Hypothesis only when one is needed."""
    if count:
        from hgtref.conform.cases.random_cases import draw_random_cases

        yield from draw_random_cases(op, count, seed)


def assert_conforms(port: object, **options: Any) -> None:
    """Run `check`, and raise unless the port passes.

    Parameters
    ----------
    port : object
        A command as a list of arguments, or a Python port.
    **options
        The keyword arguments of `check`.

    Raises
    ------
    AssertionError
        If the port does not pass. The message is the report.
    """
    __tracebackhide__ = True
    report = check(port, **options)
    if not report.passed:
        raise AssertionError(f"the port does not conform\n\n{report}")


def replay(
    port: object,
    requests: str | Path,
    *,
    only: Collection[str] = (),
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Report:
    """Check a port on the requests in a file.

    Parameters
    ----------
    port : object
        A command as a list of arguments, or a Python port.
    requests : str or Path
        A file with one JSON request per line, such as `Report.save_failures` writes.
    only : collection of str
        Replay only the requests for these operations.
    timeout : float
        The seconds that a command may take for one reply.

    Returns
    -------
    Report

    Raises
    ------
    InputError
        If the file is malformed or has no request to replay.
    """
    ops = select_operations(only)
    cases: dict[str, list[Case]] = defaultdict(list)
    for case in read_cases(Path(requests)):
        cases[case.op].append(case)
    results = {op: OperationResult(op) for op in ops if op in cases}
    if not results:
        raise InputError("has no requests to replay", str(requests))
    with connect_to_port(port, timeout) as connection:
        runner = Runner(connection)
        for op, result in results.items():
            runner.run_cases(result, Tier.REPLAYED, cases[op])
    return Report(results, True, None, [Tier.REPLAYED])
