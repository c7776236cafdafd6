"""Timing of a port at growing sizes, beside the reference and the Numba port."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from hgtref._core.progress import ProgressCallback
from hgtref.conform.cases import Case
from hgtref.conform.cases.large import build_benchmark_cases, list_benchmark_sizes
from hgtref.conform.connections import connect_to_port
from hgtref.conform.results import Failure, OperationResult
from hgtref.conform.runner import Runner
from hgtref.conform.verdict import Verdict

PORT, REFERENCE, NUMBA = "port", "reference", "numba"
_ORACLE_COMMAND = sys.executable, "-m", "hgtref", "oracle"
_BASELINE_COMMANDS = {REFERENCE: _ORACLE_COMMAND, NUMBA: (*_ORACLE_COMMAND, "--fast")}
_BASELINE_TIMEOUT_SECONDS = 600
"""Long enough for the Numba port to compile."""
_CUTOFF_SECONDS = {PORT: 1.0, REFERENCE: 0.2, NUMBA: 1.0}
"""An implementation that is slower than this at one size is not repeated, or run at the next."""
_REPEAT_COUNT = 3


@dataclass(frozen=True)
class Timing:
    """The times of one operation at one size."""

    op: str
    size: int
    """The number of leaves; for a sampler, the number of genes."""
    seconds: Mapping[str, float | None]
    """The least time of a correct reply, for `port`, `reference` and `numba`; None if not timed."""


def run_benchmark(
    runner: Runner, results: Sequence[OperationResult], seed: int, progress: ProgressCallback
) -> list[Timing]:
    """Time the operations of `results`. A wrong reply is not timed, and changes the verdict."""
    timings: list[Timing] = []
    with ExitStack() as stack:
        connections = {PORT: runner.connection} | {
            name: stack.enter_context(connect_to_port(command, _BASELINE_TIMEOUT_SECONDS))
            for name, command in _BASELINE_COMMANDS.items()
        }
        runners = {name: Runner(connection) for name, connection in connections.items()}
        for index, result in enumerate(results):
            progress("Benchmark", index / len(results))
            timings += _time_operation(runners, result, seed)
    return timings


def _time_operation(
    runners: Mapping[str, Runner], result: OperationResult, seed: int
) -> Iterator[Timing]:
    active = dict(runners)
    sizes = list_benchmark_sizes(result.op)
    # Untimed, so that process start-up, imports and JIT compilation are excluded.
    (warm_up_case,) = build_benchmark_cases(result.op, sizes[0], f"{seed} warm-up", 1)
    for runner in runners.values():
        runner.run_case(warm_up_case)
    for size in sizes:
        cases = build_benchmark_cases(result.op, size, str(seed), _REPEAT_COUNT)
        seconds: dict[str, float | None] = dict.fromkeys(runners)
        for name, runner in list(active.items()):
            outcome = _time_cases(runner, cases, _CUTOFF_SECONDS[name])
            if isinstance(outcome, Failure):
                del active[name]
                if name == PORT and outcome.verdict not in (Verdict.LIMITED, Verdict.TIMED_OUT):
                    result.verdict, result.failure = outcome.verdict, outcome
                continue
            seconds[name] = outcome
            if outcome > _CUTOFF_SECONDS[name]:
                del active[name]
        yield Timing(result.op, size, seconds)
        if PORT not in active:
            return


def _time_cases(runner: Runner, cases: Sequence[Case], cutoff_seconds: float) -> float | Failure:
    """Return the least time of the cases, or the first failure."""
    times = []
    for case in cases:
        if failure := runner.run_case(case):
            return failure
        times.append(runner.connection.elapsed_seconds)
        if times[-1] > cutoff_seconds:
            break
    return min(times)


def format_timings(timings: Sequence[Timing]) -> str:
    """Return `timings` as a table in milliseconds."""
    names = PORT, REFERENCE, NUMBA
    rows = [("operation", "size", *(f"{name} ms" for name in names))]
    for timing in timings:
        times = (timing.seconds[name] for name in names)
        cells = ("-" if seconds is None else f"{1000 * seconds:.2f}" for seconds in times)
        rows.append((timing.op, str(timing.size), *cells))
    return "\n".join("{:26}{:>6}{:>14}{:>14}{:>14}".format(*row) for row in rows)
