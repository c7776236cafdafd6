"""Measure the fraction of automatic mutants of `hgtref.fast` that a default run kills.

    NUMBA_DISABLE_JIT=1 python -m tests.conform.mutation_score 200:400 --profile FILE

All mutants are shuffled with a fixed seed, and the given indices or ranges are run, so disjoint
ranges are independent samples. Each runs in a forked process on the cases that execute its
statement, cheapest first, until one fails or `--budget` is spent. The result is a lower bound.
"""

import argparse
import ast
import copy
import importlib
import multiprocessing
import os
import pickle
import random
import resource
import signal
import sys
import time
import warnings
from importlib.machinery import SourceFileLoader
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hgtref.conform import OPERATIONS
from hgtref.conform.cases import Case
from hgtref.conform.cases.boundary import iter_boundary_cases
from hgtref.conform.cases.random_cases import draw_random_cases
from hgtref.conform.cases.vectors import load_vectors
from hgtref.conform.comparison import check_reply
from hgtref.conform.json_values import iter_strings
from hgtref.conform.protocol import call_operation, encode_line

FAST_DIRECTORY = Path(__file__).parents[2] / "hgtref" / "fast"
PORT_MODULE = "hgtref.conform.fast_port"
MAX_CASE_SECONDS = 0.5
MAX_CASE_LEAVES = 70
MEMORY_LIMIT_BYTES = 4 * 2**30
OPERATOR_REPLACEMENTS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}


class Mutant(NamedTuple):
    path: Path
    lines: range
    """The lines of the enclosing statement."""
    node_index: int
    replacement: ast.AST


class ProfiledCase(NamedTuple):
    case: Case
    seconds: float
    executed_lines: set


def iter_replacements(node):
    """Yield each single change of an operator, a constant or a statement."""
    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in OPERATOR_REPLACEMENTS:
            yield copy.replace(node, op=OPERATOR_REPLACEMENTS[type(node.op)]())
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                new_op = OPERATOR_REPLACEMENTS[type(op)]()
                yield copy.replace(node, ops=[*ops[:index], new_op, *ops[index + 1 :]])
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            yield node.operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Name(id="min" | "max"):
            yield ast.Name("max" if node.id == "min" else "min")
        case ast.Break() | ast.Continue() | ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()


def list_mutants():
    """Return the mutants of every statement inside a function, shuffled."""
    mutants = []
    for path in sorted(FAST_DIRECTORY.glob("*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        indices = {id(node): index for index, node in enumerate(ast.walk(module))}
        stack = [(node, None) for node in module.body]
        while stack:
            node, lines = stack.pop()
            if isinstance(node, ast.FunctionDef):
                stack += [(statement, range(0)) for statement in node.body]
                continue
            if lines is not None and isinstance(node, ast.stmt):
                lines = range(node.lineno, node.end_lineno + 1)
            if lines:
                mutants += [
                    Mutant(path, lines, indices[id(node)], new) for new in iter_replacements(node)
                ]
            if not isinstance(node, ast.Raise):  # Error messages are never compared.
                skipped = getattr(node, "annotation", None)
                stack += [
                    (child, lines) for child in ast.iter_child_nodes(node) if child is not skipped
                ]
    random.Random(0).shuffle(mutants)
    return mutants


def apply_mutant(mutant):
    """Return the original node and the mutated module."""
    module = ast.parse(mutant.path.read_text(encoding="utf-8"))
    target = list(ast.walk(module))[mutant.node_index]

    class Replacer(ast.NodeTransformer):
        def visit(self, node):
            return mutant.replacement if node is target else self.generic_visit(node)

    return target, ast.fix_missing_locations(Replacer().visit(module))


def profile_cases():
    """Return the default cases that are cheap to interpret, with the lines that they execute."""
    port, executed_lines, profiled = importlib.import_module(PORT_MODULE), set(), []

    def record_line(code, line):
        executed_lines.add((code.co_filename, line))
        return sys.monitoring.DISABLE

    monitoring = sys.monitoring
    monitoring.use_tool_id(monitoring.COVERAGE_ID, __name__)
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, record_line)
    for op, operation in OPERATIONS.items():
        if not hasattr(port, op) or operation.is_sampler or op == "apply_transfers":
            continue  # Those three do not use hgtref.fast.
        for case in (*load_vectors(op), *draw_random_cases(op, 20, 0), *iter_boundary_cases(op)):
            if any(text.count(",") > MAX_CASE_LEAVES for text in iter_strings(case.args)):
                continue
            executed_lines.clear()
            monitoring.restart_events()
            monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
            start = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, MAX_CASE_SECONDS)
            try:
                reply = call_operation(port, op, case.args)
                signal.setitimer(signal.ITIMER_PROF, 0)
            except KeyboardInterrupt:
                continue
            finally:
                monitoring.set_events(monitoring.COVERAGE_ID, 0)
            seconds = time.process_time() - start
            assert check_reply(case, reply) is None, (op, case.source, reply)
            # An equal result is accepted without parsing, which saves most of the time.
            case = copy.replace(case, result=reply.get("result"))
            lines = {entry for entry in executed_lines if entry[0].startswith(str(FAST_DIRECTORY))}
            profiled.append(ProfiledCase(case, seconds, lines))
    return sorted(profiled, key=lambda entry: entry.seconds)


def run_mutant(mutant, cases):
    """Import the port again with the mutant, and exit with status 1 at the first failure."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    code, get_code = (
        compile(apply_mutant(mutant)[1], mutant.path, "exec"),
        SourceFileLoader.get_code,
    )
    SourceFileLoader.get_code = lambda loader, name: (
        code if loader.path == str(mutant.path) else get_code(loader, name)
    )
    for name in [name for name in sys.modules if name.startswith(("hgtref.fast", PORT_MODULE))]:
        del sys.modules[name]
    port = importlib.import_module(PORT_MODULE)
    for case, seconds, _ in cases:
        signal.setitimer(signal.ITIMER_PROF, 2 + 20 * seconds)  # An endless loop is a failure.
        reply = call_operation(port, case.op, case.args)
        encode_line(reply)
        if check_reply(case, reply):
            sys.exit(1)


def select_cases(mutant, profiled, budget_seconds):
    lines = {(str(mutant.path), line) for line in mutant.lines}
    for entry in profiled:
        if not lines.isdisjoint(entry.executed_lines):
            if (budget_seconds := budget_seconds - entry.seconds) < 0:
                return
            yield entry


def parse_range(text):
    start, _, stop = text.partition(":")
    return range(int(start), int(stop or int(start) + 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranges", nargs="+", type=parse_range, help="INDEX or START:STOP")
    parser.add_argument("--profile", type=Path, required=True, help="a cache of the cases")
    parser.add_argument("--budget", type=float, default=6, help="CPU seconds for each mutant")
    options = parser.parse_args()
    assert os.environ.get("NUMBA_DISABLE_JIT") == "1", "set NUMBA_DISABLE_JIT=1"
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    if not options.profile.exists():
        options.profile.write_bytes(pickle.dumps(profile_cases()))
    mutants, profiled = list_mutants(), pickle.loads(options.profile.read_bytes())
    importlib.import_module(PORT_MODULE)  # Forked processes then import only hgtref.fast again.
    print(f"{len(mutants)} mutants, {len(profiled)} cases", flush=True)
    for index in chain(*options.ranges):
        mutant = mutants[index]
        cases = list(select_cases(mutant, profiled, options.budget))
        process = multiprocessing.get_context("fork").Process(
            target=run_mutant, args=(mutant, cases)
        )
        process.start()
        process.join()
        outcome = "killed" if process.exitcode else "survived" if cases else "unexecuted"
        original = apply_mutant(mutant)[0]
        change = f"{ast.unparse(original)} -> {ast.unparse(mutant.replacement)}"
        print(index, outcome, f"{mutant.path.name}:{original.lineno}", change, flush=True)


if __name__ == "__main__":
    main()
