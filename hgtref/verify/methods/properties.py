"""Checks whose cases Hypothesis generates."""

from collections.abc import Callable, Sequence
from functools import wraps

from hypothesis import strategies as st

from hgtref.strategies import find_counterexample
from hgtref.verify.check import Check, CheckConfig, Evidence, FalseVariant, Outcome
from hgtref.verify.methods.describe import describe_case

THOROUGH_FACTOR = 10
"""The factor by which the thorough mode multiplies the number of examples."""


class Draw:
    """Draws from strategies, and records the values for the report."""

    def __init__(self, data: st.DataObject) -> None:
        self._data = data
        self.values: list[object] = []

    def __call__[Value](self, strategy: st.SearchStrategy[Value]) -> Value:
        """Return a value of `strategy`."""
        self.values.append(value := self._data.draw(strategy))
        return value


def for_all(
    statement: str,
    examples: int = 50,
    *,
    conditional: bool = False,
    false_variants: Sequence[FalseVariant] = (),
) -> Callable[[Callable[..., bool | None]], Check]:
    """Declare a property as a check.

    The function takes a `Draw`, and returns whether the conclusion holds for the values that it
    drew, or None if the hypothesis does not.

    Parameters
    ----------
    statement : str
        The id of the statement.
    examples : int
        The number of cases in the quick mode.
    conditional : bool
        Whether to report how often the hypothesis held, even if it always did.
    false_variants : sequence of FalseVariant
        Variants that the property must refute, at every seed.
    """

    def declare_check(holds: Callable[..., bool | None]) -> Check:
        @wraps(holds)
        def run(config: CheckConfig, **arguments: object) -> Outcome:
            result = find_counterexample(
                st.builds(Draw, st.data()),
                lambda draw: holds(draw, **arguments),
                example_count=examples * config.choose_size(1, THOROUGH_FACTOR),
                seed=config.seed,
            )
            failure = result.counterexample and describe_case(result.counterexample.values)
            is_conditional = conditional or result.applicable_count < result.case_count
            applicable = result.applicable_count if is_conditional else None
            return Outcome(result.case_count, failure or None, applicable)

        return Check(statement, Evidence.PROPERTY, run, false_variants=tuple(false_variants))

    return declare_check
