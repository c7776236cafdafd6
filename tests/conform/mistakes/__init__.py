"""Mutant ports, each with one plausible mistake.

Most operations are implemented again here from the spec, without regard to speed, with a switch
for each mutation. The vectors are cases that kill these mutants.
"""

from functools import partial

from hgtref.conform import OPERATIONS
from tests.conform.mistakes import (
    copies,
    coupling,
    deeper,
    model,
    reconstruction,
    samplers,
    serialization,
)
from tests.conform.mistakes.registry import DESCRIPTIONS, MUTANTS, UNMUTATED_PORT

__all__ = [
    "DESCRIPTIONS",
    "MUTANTS",
    "UNMUTATED_PORT",
    "build_mutant_port",
    "copies",
    "coupling",
    "deeper",
    "model",
    "reconstruction",
    "samplers",
    "serialization",
]


def build_mutant_port(mutation):
    """Return the operations that `mutation` affects. The reference validates their input."""

    def call_mutant(op, /, **args):
        if mutation != "no-validation":
            OPERATIONS[op](**args | {"count": 0} if OPERATIONS[op].is_sampler else args)
        return MUTANTS[op][mutation](**args)

    return {op: partial(call_mutant, op) for op, mutants in MUTANTS.items() if mutation in mutants}
