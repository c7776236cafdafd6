"""Checks, certificates and false variants: the units of evidence about a statement.

A check is a function of a `CheckConfig`. Its keyword arguments are the parts of the statement that
it tests: a function of the reference, a constant or a hypothesis. A false variant runs the same
check with other values for them, and must be refuted.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hgtref.errors import HgtrefError


class Evidence(StrEnum):
    """The method of a check."""

    PROPERTY = "property"
    """Inputs that Hypothesis generates, and shrinks on failure."""
    EXHAUSTIVE = "exhaustive"
    """Every input of a stated finite family."""
    STATISTICAL = "statistical"
    """Simulated frequencies, against an explicit probability, with exact binomial tests."""
    EXACT = "exact"
    """Probabilities that are computed, not sampled."""
    CERTIFICATE = "certificate"
    """A finite, exact computation that a written induction extends to every size."""


@dataclass(frozen=True)
class CheckConfig:
    """The settings of one run of one check."""

    seed: int
    thorough: bool
    significance_level: float
    """The maximum probability that a statistical check rejects a true claim."""
    part_index: int = 0
    part_count: int = 1
    """A long check is split into this many jobs, which partition its cases."""

    def choose_size[Size](self, quick: Size, thorough: Size) -> Size:
        """Return the argument for this run's mode."""
        return thorough if self.thorough else quick

    def make_rng(self) -> np.random.Generator:
        """Return a new generator, seeded with `seed`."""
        return np.random.default_rng(self.seed)


@dataclass(frozen=True)
class Outcome:
    """The result of one run of one check."""

    cases: int
    """The number of cases tried."""
    failure: str | None = None
    """The counterexample, or the figure that is out of bounds."""
    applicable: int | None = None
    """For a conditional statement, the number of cases in which its hypothesis held."""
    detail: str = ""
    """The sizes covered, or the figures compared."""
    detectable_defect: str | None = None
    """For a statistical check, the smallest defect that it detects, and with what power."""


class InconclusiveError(HgtrefError):
    """A check cannot decide its statement. This fails the check, but refutes no false variant."""


class VariantKind(StrEnum):
    """How a false variant differs from its statement."""

    DROPPED_HYPOTHESIS = "dropped hypothesis"
    STRONGER_CONCLUSION = "stronger conclusion"
    KEY_IDEA_REMOVED = "key idea removed"
    WRONG_CONSTANT = "wrong constant"


@dataclass(frozen=True, eq=False)
class FalseVariant:
    """A false version of a statement, as keyword arguments for one of its checks."""

    kind: VariantKind
    description: str
    arguments: Mapping[str, object]


def drop_hypothesis(description: str, **arguments: object) -> FalseVariant:
    """Declare a variant that lacks one of the statement's hypotheses."""
    return FalseVariant(VariantKind.DROPPED_HYPOTHESIS, description, arguments)


def strengthen_conclusion(description: str, **arguments: object) -> FalseVariant:
    """Declare a variant that concludes more than the statement."""
    return FalseVariant(VariantKind.STRONGER_CONCLUSION, description, arguments)


def remove_key_idea(description: str, **arguments: object) -> FalseVariant:
    """Declare a variant in which a rule or an algorithm is replaced by a naive one."""
    return FalseVariant(VariantKind.KEY_IDEA_REMOVED, description, arguments)


def change_constant(description: str, **arguments: object) -> FalseVariant:
    """Declare a variant with a wrong constant."""
    return FalseVariant(VariantKind.WRONG_CONSTANT, description, arguments)


@dataclass(frozen=True)
class CertificateScope:
    """What follows from a certificate, by the argument on its statement's page."""

    conclusion: str
    premises: tuple[str, ...]
    """The ids of the other certified statements that the argument uses."""
    proves_statement: bool
    """False if the conclusion is one step of the proof, or goes beyond the paper."""


@dataclass(frozen=True)
class Check:
    """A function from a `CheckConfig` to an `Outcome`, and the statement that it tests."""

    statement: str
    evidence: Evidence
    run: Callable[..., Outcome]
    parts: int = 1
    """The number of jobs into which the thorough mode splits it."""
    false_variants: tuple[FalseVariant, ...] = ()
    scope: CertificateScope | None = None
    """Set for certificates only."""

    @property
    def name(self) -> str:
        """The function's name, which is unique in the registry."""
        return self.run.__name__

    @property
    def summary(self) -> str:
        """The fact that is checked: the docstring, without a leading "Check that"."""
        text = " ".join((inspect.getdoc(self.run) or "").split())
        fact = text.removeprefix("Check that ")
        return fact[:1].upper() + fact[1:]


type _Decorator = Callable[[Callable[..., Outcome]], Check]


def check(
    statement: str,
    evidence: Evidence,
    parts: int = 1,
    *,
    false_variants: Sequence[FalseVariant] = (),
) -> _Decorator:
    """Declare a function in `hgtref.verify.checks` as a check.

    Parameters
    ----------
    statement : str
        The id of the statement.
    evidence : Evidence
        The method of the check.
    parts : int
        The number of jobs into which the thorough mode splits it.
    false_variants : sequence of FalseVariant
        Variants that the check must refute, at every seed.
    """
    return lambda run: Check(statement, evidence, run, parts, tuple(false_variants))


def certificate(
    statement: str,
    *,
    conclusion: str,
    false_variants: Sequence[FalseVariant],
    premises: Sequence[str] = (),
    proves_statement: bool = True,
) -> _Decorator:
    """Declare a function as a certificate. Its docstring says what the machine checks.

    Parameters
    ----------
    statement : str
        The id of the statement.
    conclusion : str
        What follows at every size, by the argument on the statement's page.
    false_variants : sequence of FalseVariant
        Wrong constants or rules, for which the certificate must fail.
    premises : sequence of str
        The ids of the other certified statements that the argument uses.
    proves_statement : bool
        False if `conclusion` is one step of the proof, or goes beyond the paper. The statement is
        then not certified by this certificate.
    """
    scope = CertificateScope(conclusion, tuple(premises), proves_statement)
    return lambda run: Check(statement, Evidence.CERTIFICATE, run, 1, tuple(false_variants), scope)
