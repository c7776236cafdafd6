"""Symbolic execution of the reference on real unknowns, with z3's linear real arithmetic.

A function is run once for each feasible sequence of outcomes of its comparisons. The sequences
partition the space of the unknowns, so a function that returns True on all of them is true for all
real values.
"""

import operator
from collections.abc import Callable
from typing import Any

import z3

from hgtref.verify.check import InconclusiveError, Outcome


class SymbolicPath:
    """One execution: it replays a prefix of decisions, and then takes any feasible branch."""

    def __init__(self, context: z3.Context, prefix: list[bool]) -> None:
        self.solver = z3.SimpleSolver(ctx=context)
        self.decisions: list[bool] = []
        self.alternatives: list[list[bool]] = []
        """The prefixes of the feasible branches that this execution did not take."""
        self._prefix = prefix

    def declare_real(self, name: str) -> Any:
        """Return an unknown real, which can be used wherever the reference takes a `Number`."""
        return _SymbolicReal(z3.Real(name, self.solver.ctx), self)

    def decide(self, condition: z3.BoolRef) -> bool:
        """Return the outcome of a comparison on this path."""
        if len(self.decisions) < len(self._prefix):
            decision = self._prefix[len(self.decisions)]
        elif (decision := self._is_feasible(condition)) and self._is_feasible(z3.Not(condition)):
            self.alternatives.append([*self.decisions, False])
        self.decisions.append(decision)
        self.solver.add(condition if decision else z3.Not(condition))
        return decision

    def describe_witness(self) -> str:
        """Return values of the unknowns that take this path."""
        self.solver.check()
        model = self.solver.model()
        return ", ".join(sorted(f"{unknown} = {model[unknown]}" for unknown in model))

    def _is_feasible(self, condition: z3.BoolRef) -> bool:
        result = self.solver.check(condition)
        if result == z3.unknown:
            raise InconclusiveError(f"z3 cannot decide {condition}")
        return bool(result == z3.sat)


def _lift_operator(function: Callable[[Any, Any], Any]) -> Callable[[_SymbolicReal, Any], Any]:
    def apply(left: _SymbolicReal, right: Any) -> Any:
        if isinstance(right, _SymbolicReal):
            result = function(left.term, right.term)
        else:
            result = function(left.term, z3.RealVal(str(right), left.term.ctx))
        is_comparison = isinstance(result, z3.BoolRef)
        return left.path.decide(result) if is_comparison else _SymbolicReal(result, left.path)

    return apply


class _SymbolicReal:
    """A z3 term whose comparisons return the decisions of its path."""

    def __init__(self, term: z3.ArithRef, path: SymbolicPath) -> None:
        self.term, self.path = term, path

    __add__ = __radd__ = _lift_operator(operator.add)
    __mul__ = __rmul__ = _lift_operator(operator.mul)
    __sub__ = _lift_operator(operator.sub)
    __lt__, __le__ = _lift_operator(operator.lt), _lift_operator(operator.le)
    __gt__, __ge__ = _lift_operator(operator.gt), _lift_operator(operator.ge)
    __eq__ = _lift_operator(operator.eq)


def check_all_reals[Case](
    cases: list[Case], holds: Callable[[SymbolicPath, Case], bool | None], scope: str
) -> Outcome:
    """Run `holds` on every path of every case. It returns None where its hypothesis is false.

    The outcome counts the paths on which the hypothesis held.

    Raises
    ------
    InconclusiveError
        If the hypothesis of some case is unsatisfiable.

    Examples
    --------
    >>> def is_doubling_monotone(path, _):
    ...     x = path.declare_real("x")
    ...     return x + x >= x
    >>> check_all_reals([0], is_doubling_monotone, "").failure
    'false for 0 with x = -1'
    """
    context = z3.Context()  # The default context is not thread-safe.
    path_count = 0
    for case in cases:
        previous_count = path_count
        prefixes: list[list[bool]] = [[]]
        while prefixes:
            path = SymbolicPath(context, prefixes.pop())
            verdict = holds(path, case)
            path_count += verdict is not None
            if verdict is not None and not verdict:
                failure = f"false for {case} with {path.describe_witness()}"
                return Outcome(path_count, failure, detail=scope)
            prefixes += path.alternatives
        if path_count == previous_count:
            raise InconclusiveError(f"the hypothesis is unsatisfiable for {case}")
    return Outcome(path_count, detail=scope)
