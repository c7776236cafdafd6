"""Generation of one operation's vectors, each with the mutants that it kills."""

import json
from collections import Counter
from dataclasses import replace

from hgtref.conform import OPERATIONS
from hgtref.conform.cases import Case
from hgtref.conform.cases.arguments import draw_arguments
from hgtref.conform.cases.generator import SeededGenerator
from hgtref.conform.comparison import find_result_error
from hgtref.conform.protocol import INVALID_INPUT
from tests.conform.mistakes import MUTANTS
from tests.conform.vectors.curated import CURATED_CASES

DEFAULT_UNFILTERED_DRAWS = 40
UNFILTERED_DRAWS = {
    "contains_diluted": 80,
    "theorem1": 60,
    "theorem2": 50,
    "couple": 10,
    "deeper_unrooted_roots": 25,
    "deeper_theorem1": 20,
}
"""Among the first this many draws, a case becomes a vector if it kills any mutant."""
MIN_KILL_COUNT, MAX_DRAWS = 4, 150
"""After those, a case is kept only if it kills a mutant with fewer than `MIN_KILL_COUNT` kills."""
CURATED_ONLY_MUTATIONS = {
    "no-validation",
    "no-exponents",
    "six-digits",
    "zero-times",
    "sixty-four-labels",
}
"""Mutations that random cases seldom or never kill."""
LEAF_COUNTS = [4, 5, 6, 7, 8]
PATTERN_LEAF_COUNTS = [5, 7, 9, 12, 20]
"""A second checkpoint needs a tall pattern."""


def kills_mutant(case, mutant):
    try:
        result = mutant(**case.args)
    except ValueError:  # For example, a negative length in the result.
        return case.is_valid
    return not case.is_valid or find_result_error(case, result) is not None


def make_vector(op, args, note=""):
    case = Case.from_reference(op, args)
    mutations = [name for name in MUTANTS[op] if (name == "no-validation") != case.is_valid]
    killed = sorted(name for name in mutations if kills_mutant(case, MUTANTS[op][name]))
    return replace(case, note=note, killed_mutants=tuple(killed))


def make_seventy_leaf_vector(op):
    """Return a vector for `sixty-four-labels`. The other mutants are too slow at this size."""
    generator = SeededGenerator(op)
    species_tree = generator.draw_dated_tree(70, 70)
    genes = [generator.draw_gene_tree(species_tree, 3, irregularity_level=0) for _ in range(3)]
    args = {
        "apply_transfers": {
            "species": species_tree,
            "transfers": generator.draw_transfers(species_tree, 40),
            "edge_rates": [],
        },
        "diluted_root": {"pattern": species_tree.topology(), "tree": genes[0].topology()},
        "theorem1": {"genes": [gene.topology() for gene in genes]},
        "theorem2": {"genes": genes},
    }
    case = Case.from_reference(op, generator.serialize_arguments(**args[op]))
    assert kills_mutant(case, MUTANTS[op]["sixty-four-labels"])
    return replace(case, note="70 leaves.", killed_mutants=("sixty-four-labels",))


def generate_vectors(op):
    cases = [make_vector(op, args, note) for name, note, args in CURATED_CASES if name == op]
    ineffective = [case.note for case in cases if not case.killed_mutants]
    assert not ineffective, f"these vectors of {op} kill no mutant: {ineffective}"
    has_pattern = "pattern" in OPERATIONS[op].arguments.schema["required"] or op == "is_conserved"
    leaf_counts = PATTERN_LEAF_COUNTS if has_pattern else LEAF_COUNTS
    unfiltered_draws = UNFILTERED_DRAWS.get(op, DEFAULT_UNFILTERED_DRAWS)
    for index in range(0 if op == "twin_trees" or OPERATIONS[op].is_sampler else MAX_DRAWS):
        kill_counts = Counter(name for case in cases for name in case.killed_mutants)
        targets = [
            mutant
            for name, mutant in MUTANTS[op].items()
            if name not in CURATED_ONLY_MUTATIONS
            and (index < unfiltered_draws or kill_counts[name] < MIN_KILL_COUNT)
        ]
        if not targets:
            break
        generator = SeededGenerator(f"{op} {index}")
        args = draw_arguments(op, generator, leaf_counts[index % len(leaf_counts)])
        case = Case.from_reference(op, args)
        assert case.is_valid, case
        is_new = all(args != existing.args for existing in cases)
        if is_new and any(kills_mutant(case, mutant) for mutant in targets):
            cases.append(make_vector(op, args))
    if "sixty-four-labels" in MUTANTS[op]:
        cases.append(make_seventy_leaf_vector(op))
    return sorted(cases, key=lambda case: (not case.is_valid, len(json.dumps(case.args))))


def serialize_vector(vector_id, case):
    vector = {"id": vector_id, "op": case.op, "args": case.args}
    if not case.is_valid:
        vector["error"] = {"code": INVALID_INPUT}
    elif not OPERATIONS[case.op].is_sampler:
        vector["result"] = case.result
    vector["catches"] = case.killed_mutants
    if case.note:
        vector["note"] = case.note
    return json.dumps(vector, separators=(",", ":"), ensure_ascii=False) + "\n"


def generate_vector_file(op):
    return "".join(serialize_vector(*pair) for pair in enumerate(generate_vectors(op), start=1))
