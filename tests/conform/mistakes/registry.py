"""Declaration of mutations, and their conversion to functions of JSON."""

from functools import partial

from hgtref.conform import OPERATIONS

DESCRIPTIONS = {}
"""The description of each mutation, by name."""
MUTANTS = {op: {} for op in OPERATIONS}
"""For each operation and mutation, the mutated function from JSON to JSON."""
UNMUTATED_PORT = {}
"""Each operation as implemented in this package, with no mutation."""


def declare_mutations(table):
    """Declare one mutation per line, as `name: description`, and return the names."""
    rows = dict(line.strip().split(": ", 1) for line in table.strip().splitlines())
    for name, description in rows.items():
        assert DESCRIPTIONS.setdefault(name, description) == description, f"duplicate {name}"
    return list(rows)


def apply_mutation(op, mutation):
    """Return `op` with a mutation that need not be registered, and so selects no vector."""
    return partial(UNMUTATED_PORT[op].func, mutation)


def register_mutants(*mutations):
    """Register a function of decoded values whose first argument is the mutation to apply."""

    def register(function):
        operation = OPERATIONS[function.__name__]

        def call_mutant(mutation, /, **args):
            return operation.result.write(function(mutation, **operation.arguments.read(args)))

        MUTANTS[operation.name] |= {name: partial(call_mutant, name) for name in mutations}
        UNMUTATED_PORT[operation.name] = partial(call_mutant, None)
        return function

    return register
