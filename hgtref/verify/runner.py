"""Run checks as independent jobs. A job's seed depends on its name, never on where it runs."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from hgtref._core.parallel import map_in_order
from hgtref.errors import InputError
from hgtref.verify.check import Check, CheckConfig, Evidence, Outcome
from hgtref.verify.registry import STATEMENTS, Statement
from hgtref.verify.results import Result, VariantResult

FAMILY_WISE_ERROR_RATE = 1e-6
"""The maximum probability that the statistical checks of one run reject any true claim."""
MIN_APPLICABLE_FRACTION = 0.1
"""A conditional check fails if its hypothesis holds in a smaller fraction of its cases."""


@dataclass(frozen=True)
class _Job:
    """One part of a check, or one of its false variants. Checks go by name, to be picklable."""

    statement: str
    check_name: str
    config: CheckConfig
    variant_index: int | None = None


def verify(
    ids: Iterable[str] = (),
    *,
    seed: int = 0,
    thorough: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> list[Result]:
    """Run the checks, certificates, false variants and counterexamples of some statements.

    Parameters
    ----------
    ids : iterable of str
        Statement ids, such as "lemma3". Defaults to all 29.
    seed : int
        The seed of all random cases. The results depend only on `seed` and `thorough`.
    thorough : bool
        Whether to use larger trees and more cases.
    jobs : int, optional
        The number of processes. Defaults to one per core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the jobs.
    progress : callable, optional
        Called after each job with its statement's label and the fraction of jobs done.

    Returns
    -------
    list of Result
        One result per statement, in the order of `ids`.

    Raises
    ------
    InputError
        If an id is unknown.
    """
    statements = select_statements(ids)
    queue = [
        job
        for statement in statements
        for check in statement.checks
        for job in _list_jobs(check, seed, thorough)
    ]
    outcomes: dict[tuple[str, int | None], list[Outcome | str]] = defaultdict(list)
    for index, outcome in enumerate(map_in_order(_run_job, queue, jobs=jobs, scheduler=scheduler)):
        job = queue[index]
        outcomes[job.check_name, job.variant_index].append(outcome)
        if progress:
            progress(STATEMENTS[job.statement].label, (index + 1) / len(queue))
    return [
        Result(
            statement,
            tuple((check, _merge_parts(outcomes[check.name, None])) for check in statement.checks),
            tuple((erratum, erratum.run_counterexample()) for erratum in statement.errata),
            tuple(
                _make_variant_result(check, index, outcomes[check.name, index][0])
                for check in statement.checks
                for index in range(len(check.false_variants))
            ),
        )
        for statement in statements
    ]


def select_statements(ids: Iterable[str]) -> list[Statement]:
    """Return each named statement once, or all if `ids` is empty."""
    names = list(dict.fromkeys(name.lower() for name in ([ids] if isinstance(ids, str) else ids)))
    for name in names:
        if name not in STATEMENTS:
            raise InputError(
                f"the paper has no statement {name!r}: the ids are def1 to def14, claim1, claim2, "
                "lemma1 to lemma6, prop1 to prop4 and theorem1 to theorem3"
            )
    return [STATEMENTS[name] for name in names or STATEMENTS]


def make_configs(check: Check, seed: int, thorough: bool) -> list[CheckConfig]:
    """Return one configuration for each part of `check`."""
    all_checks = [other for statement in STATEMENTS.values() for other in statement.checks]
    statistical_count = sum(other.evidence == Evidence.STATISTICAL for other in all_checks)
    part_count = check.parts if thorough else 1
    level = FAMILY_WISE_ERROR_RATE / statistical_count / part_count
    digests = (hashlib.sha256(f"{seed} {check.name} {i}".encode()) for i in range(part_count))
    return [
        CheckConfig(int.from_bytes(digest.digest()[:8]), thorough, level, index, part_count)
        for index, digest in enumerate(digests)
    ]


def _list_jobs(check: Check, seed: int, thorough: bool) -> list[_Job]:
    """Return the parts of `check`, and its false variants, which always run in the quick mode."""
    (quick_config,) = make_configs(check, seed, thorough=False)
    variant_indices = range(len(check.false_variants))
    return [
        *(
            _Job(check.statement, check.name, config)
            for config in make_configs(check, seed, thorough)
        ),
        *(_Job(check.statement, check.name, quick_config, index) for index in variant_indices),
    ]


def _run_job(job: _Job) -> Outcome | str:
    """Return the job's outcome, or the description of the exception that it raised."""
    (check,) = (check for check in STATEMENTS[job.statement].checks if check.name == job.check_name)
    index = job.variant_index
    arguments = {} if index is None else check.false_variants[index].arguments
    try:
        return check.run(job.config, **arguments)
    except Exception as error:
        return f"the check raised {error!r}"


def _make_variant_result(check: Check, index: int, outcome: Outcome | str) -> VariantResult:
    """Count only a counterexample as a rejection, never an exception."""
    if isinstance(outcome, str):
        return VariantResult(check, check.false_variants[index], None, outcome)
    return VariantResult(check, check.false_variants[index], outcome.failure)


def _merge_parts(results: Sequence[Outcome | str]) -> Outcome:
    """Sum the parts of one check, and fail it if it was vacuous."""
    parts = [Outcome(0, result) if isinstance(result, str) else result for result in results]
    case_count = sum(part.cases for part in parts)
    failure = next((part.failure for part in parts if part.failure), None)
    counts = [part.applicable for part in parts if part.applicable is not None]
    applicable = sum(counts) if counts else None
    if not failure and not case_count:
        failure = "no case was tried"
    if not failure and applicable is not None and applicable < MIN_APPLICABLE_FRACTION * case_count:
        failure = f"its hypothesis held in only {applicable} of {case_count} cases"
    return replace(parts[0], cases=case_count, failure=failure, applicable=applicable)
