"""Sends cases to a port, checks its replies, and shrinks a failure."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from hgtref.conform.cases import Case, Tier
from hgtref.conform.codec import LimitError
from hgtref.conform.comparison import check_reply
from hgtref.conform.connections import Connection, PortProtocolError
from hgtref.conform.json_values import Json
from hgtref.conform.reference import OPERATIONS
from hgtref.conform.results import Failure, OperationResult
from hgtref.conform.shrinking import shrink_arguments
from hgtref.conform.verdict import Verdict

MAX_TIMEOUTS = 2
"""The run is aborted after this many timeouts; after one if the port has never replied."""
MAX_PROTOCOL_ERRORS = 3
"""An operation is abandoned after this many; after one if the port has never replied."""
SHRINK_TIMEOUT_SECONDS = 5.0
_MIN_JACCARD_SIMILARITY = 0.8
"""A mutant is a suspect if the vectors that it fails are this similar to those the port fails."""
_DECLINED = Verdict.INCOMPLETE, Verdict.LIMITED


class Runner:
    """Runs cases over one connection."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._request_ids = count(1)
        self._has_replied = False
        self._timeout_count = 0

    @property
    def is_aborted(self) -> bool:
        """Whether the port has timed out too often to continue."""
        return self._timeout_count >= (MAX_TIMEOUTS if self._has_replied else 1)

    def run_case(self, case: Case) -> Failure | None:
        """Send one case, and return its failure or None."""
        request = {"id": next(self._request_ids), "op": case.op, "args": case.args}
        try:
            reply = self.connection.send_request(request)
        except PortProtocolError as error:
            self._timeout_count += error.verdict == Verdict.TIMED_OUT
            return Failure(case, error.verdict, str(error))
        self._has_replied = True
        rejection = check_reply(case, reply)
        return Failure(case, *rejection, reply) if rejection else None

    def run_cases(self, result: OperationResult, tier: Tier, cases: Iterable[Case]) -> None:
        """Run the cases of one operation, and record the verdict and a failure in `result`.

        Boundary and large cases stop at the first error, but continue after a declined request,
        since a later case may show a wrong result.
        """
        if self.is_aborted:
            result.verdict = Verdict.NOT_RUN
            return
        failures: list[Failure] = []
        kill_counts: Counter[str] = Counter()
        total_count = protocol_error_count = 0
        for case in cases:
            total_count += 1
            kill_counts.update(case.killed_mutants)
            if failure := self.run_case(case):
                failures.append(failure)
                protocol_error_count += failure.reply is None
                if (
                    failure.verdict == Verdict.TIMED_OUT
                    or protocol_error_count == (MAX_PROTOCOL_ERRORS if self._has_replied else 1)
                    or (tier in (Tier.BOUNDARY, Tier.LARGE) and failure.verdict not in _DECLINED)
                ):
                    break
        counts = result.counts[tier]
        counts.passed_count, counts.total_count = total_count - len(failures), total_count
        unimplemented_count = sum(failure.verdict == Verdict.INCOMPLETE for failure in failures)
        if not failures:
            result.verdict = Verdict.PASSED
        elif unimplemented_count == total_count and result.verdict != Verdict.PASSED:
            result.verdict = Verdict.NOT_IMPLEMENTED
        else:
            first = min(failures, key=lambda f: (not f.case.is_valid, f.verdict in _DECLINED))
            result.verdict, result.failure = first.verdict, self._shrink_failure(first)
            if not protocol_error_count:
                result.suspects = _find_suspects(kill_counts, [each.case for each in failures])

    def _shrink_failure(self, failure: Failure) -> Failure:
        """Return the smallest failure of the same kind that is found within the timeout."""
        case = failure.case
        if (
            not case.is_valid
            or case.tier == Tier.LARGE  # Shrinking needs the reference's result.
            or failure.verdict in (Verdict.TIMED_OUT, Verdict.LIMITED)
            or OPERATIONS[case.op].is_sampler
        ):
            return failure
        if not self.run_case(case):
            hint = "The same request then got a correct reply: does the port keep state?"
            return replace(failure, problem=f"{failure.problem}\n{hint}")
        smallest, timeout_count = failure, self._timeout_count
        deadline = time.monotonic() + SHRINK_TIMEOUT_SECONDS
        source = f"{case.source.removesuffix(', shrunk')}, shrunk"
        note = case.note if case.tier == Tier.BOUNDARY else ""

        def still_fails(args: Json) -> bool:
            nonlocal smallest
            try:
                candidate = Case.from_reference(case.op, args, case.tier, source, note)
            except LimitError:
                return False
            candidate_failure = self.run_case(candidate) if candidate.is_valid else None
            if candidate_failure and _classify(candidate_failure) == _classify(failure):
                smallest = candidate_failure
            return smallest is candidate_failure

        def should_stop() -> bool:
            return self._timeout_count > timeout_count or time.monotonic() > deadline

        shrink_arguments(case.args, still_fails, should_stop)
        return smallest


def _classify(failure: Failure) -> tuple[Verdict, bool]:
    return failure.verdict, "result" in (failure.reply or ())


def _find_suspects(kill_counts: Counter[str], failed_cases: Sequence[Case]) -> tuple[str, ...]:
    """Return the mutants whose killing vectors best match `failed_cases`."""
    failed_cases = [case for case in failed_cases if case.is_valid] or failed_cases
    shared_counts = Counter(name for case in failed_cases for name in case.killed_mutants)
    similarities = {
        name: shared_count / (kill_counts[name] + len(failed_cases) - shared_count)
        for name, shared_count in shared_counts.items()
    }
    best = max([_MIN_JACCARD_SIMILARITY, *similarities.values()])
    return tuple(name for name, similarity in similarities.items() if similarity == best)
