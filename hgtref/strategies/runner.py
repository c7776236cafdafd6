"""The Hypothesis runner: seeded, quiet, and without an example database."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import hypothesis
import hypothesis.configuration
from hypothesis import strategies as st

from hgtref.errors import InputError


@contextmanager
def _use_temporary_storage() -> Iterator[None]:
    """Keep Hypothesis from writing its caches to the working directory."""
    previous = hypothesis.configuration.storage_directory(intent_to_write=False).path
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        hypothesis.configuration.set_hypothesis_home_dir(directory)
        try:
            yield
        finally:
            hypothesis.configuration.set_hypothesis_home_dir(previous)


def run_examples[Value](
    strategy: st.SearchStrategy[Value],
    test: Callable[[Value], None],
    *,
    example_count: int,
    seed: int | str,
    shrink: bool = True,
) -> None:
    """Call `test` on generated values, and re-raise the exception of a failing one.

    Parameters
    ----------
    strategy : hypothesis.strategies.SearchStrategy
        The source of values. Use `hypothesis.strategies.data()` to draw interactively.
    test : callable
        Called with each value.
    example_count : int
        The maximum number of values.
    seed : int or str
        Determines the values, for one version of Hypothesis.
    shrink : bool
        Whether to minimise a failing value first.

    Raises
    ------
    InputError
        If `example_count` is less than 1.
    """
    if example_count < 1:
        raise InputError(f"example_count must be >= 1, got {example_count}")

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=example_count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, *([hypothesis.Phase.shrink] if shrink else [])],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def run_test(value: Value) -> None:
        test(value)

    with _use_temporary_storage():
        run_test()


@dataclass(frozen=True)
class SearchResult[Value]:
    """The result of `find_counterexample`."""

    is_refuted: bool
    """Whether the conjecture was false for some value."""
    counterexample: Value | None
    """That value, shrunk, or None."""
    case_count: int
    """The number of values tried, up to the first counterexample."""
    applicable_count: int
    """The number of those that met the conjecture's hypothesis."""


class _RefutedError(Exception):
    """Carries a counterexample through Hypothesis, which shrinks it."""


def find_counterexample[Value](
    strategy: st.SearchStrategy[Value],
    conjecture: Callable[[Value], bool | None],
    *,
    example_count: int = 200,
    seed: int = 0,
    shrink: bool = True,
) -> SearchResult[Value]:
    """Search for a minimal value on which a conjecture is false.

    Parameters
    ----------
    strategy : hypothesis.strategies.SearchStrategy
        The source of values.
    conjecture : callable
        Returns whether the conclusion holds for a value, or None if the hypothesis does not.
    example_count : int
        The maximum number of values.
    seed : int
        Determines the values, for one version of Hypothesis.
    shrink : bool
        Whether to minimise the counterexample.

    Raises
    ------
    InputError
        If `example_count` is less than 1.

    Examples
    --------
    >>> from hgtref.strategies import species_trees
    >>> result = find_counterexample(species_trees(), lambda tree: len(tree.leaves) < 3)
    >>> print(result.counterexample)
    ((a:1,b:1):1,c:2);
    """
    verdicts: Counter[bool | None] = Counter()

    def test(value: Value) -> None:
        verdict = conjecture(value)
        if not verdicts[False]:  # Shrinking steps are not counted.
            verdicts[verdict if verdict is None else bool(verdict)] += 1
        if verdict is not None and not verdict:
            raise _RefutedError(value)

    counterexample = None
    try:
        run_examples(strategy, test, example_count=example_count, seed=seed, shrink=shrink)
    except _RefutedError as error:
        (counterexample,) = error.args
    case_count = verdicts.total()
    return SearchResult(
        verdicts[False] > 0, counterexample, case_count, case_count - verdicts[None]
    )
