"""False negatives, time and support calibration of `hgtref infer`, beside the baseline methods.

    python -m tests.benchmarks.accuracy CASES [--astral PATH] [--wastral PATH] ...

Each CASES/CONDITION/SEED/ has `species.nwk` and `genes.nwk` or `genes.nwk.gz`, as written by
`hgtref simulate` or `tests.benchmarks.generate`. Each tool runs once on each case, as a whole
process.
"""

import argparse
import csv
import json
import math
import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hgtref
from hgtref.api.inputs import load_tree
from hgtref.forest.bipartitions import list_internal_branches, list_smaller_sides
from tests.benchmarks import tools
from tests.benchmarks.timing import measure_command, print_table

BASELINE_FILE = "peers.tsv"
BASELINE_COLUMNS = "condition", "seed", "peer", "missed", "branches", "cpu_seconds"
HIGH_SUPPORT = 0.95
SUPPORT_BOUNDS = 0, 0.3, 0.5, 0.7, 0.85, HIGH_SUPPORT


class Run(NamedTuple):
    """One tool's result on one case. A run from `BASELINE_FILE` has NaN for `seconds`."""

    false_negatives: int
    seconds: float
    cpu_seconds: float
    branch_count: int


def run_case(case, options):
    """Return each tool's `Run`, and the support and truth of each of hgtref's branches."""
    with tempfile.TemporaryDirectory() as directory:
        jobs = tools.prepare_jobs(tools.read_gene_trees(case), Path(directory), options)
        runs = {}
        for tool, job in jobs.items():
            timing = measure_command(job.command)
            comparison = hgtref.compare(case / "species.nwk", job.tree_path)
            if comparison.notes:
                print(f"{case}, {tool}:", *comparison.notes, file=sys.stderr)
            branch_count = comparison.shared + comparison.missing
            runs[tool] = Run(comparison.missing, timing.seconds, timing.cpu_seconds, branch_count)
        return runs, label_branches(case / "species.nwk", jobs["hgtref"].tree_path)


def label_branches(true_tree, inferred_tree):
    """Return (support, is_true) for each internal branch of `inferred_tree`."""
    tree = load_tree(inferred_tree)
    false_positives = set(hgtref.compare(true_tree, tree).extra_branches)
    _, nodes = list_internal_branches(tree)
    is_true = (side not in false_positives for side in list_smaller_sides(tree, nodes))
    return list(zip(tree.support[nodes].tolist(), is_true, strict=True))


def read_baseline_runs(path):
    """Return the recorded `Run` of each tool, by (condition, seed)."""
    runs = defaultdict(dict)
    with path.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            run = Run(int(row["missed"]), math.nan, float(row["cpu_seconds"]), int(row["branches"]))
            runs[row["condition"], row["seed"]][tools.BASELINES[row["peer"]]] = run
    return runs


def write_baseline_runs(path, runs):
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(BASELINE_COLUMNS)
        for key, case_runs in runs.items():
            for name, title in tools.BASELINES.items():
                if run := case_runs.get(title):
                    values = run.false_negatives, run.branch_count, f"{run.cpu_seconds:.2f}"
                    writer.writerow([*key, name, *values])


def sum_runs(cases):
    """Return the total `Run` of each tool that has a result on all of `cases`."""
    return {
        tool: Run(*map(sum, zip(*(case[tool] for case in cases), strict=True)))
        for tool in cases[0]
        if all(tool in case for case in cases)
    }


def format_ratio(numerator, denominator):
    ratio = numerator / denominator if denominator else math.nan
    return "" if math.isnan(ratio) else f"{ratio:.2f}"


def print_false_negatives(totals, titles):
    """Print a row for each condition, and for each group of conditions with one prefix."""
    rows, groups = [], defaultdict(list)
    for condition, runs in totals.items():
        counts = {tool: run.false_negatives for tool, run in runs.items()}
        best = min((counts[tool] for tool in counts if tool != "hgtref"), default=math.nan)
        cells = [runs["hgtref"].branch_count, *(counts.get(tool, "") for tool in titles)]
        rows.append([condition, *cells, best, format_ratio(counts["hgtref"], best)])
        prefix = condition.split("-")[0]
        for group in [f"all {prefix}-*"] + ["all but hgt-*"] * (prefix != "hgt"):
            groups[group].append((runs["hgtref"].branch_count, counts["hgtref"], best))
    for group, members in groups.items():
        if len(members) > 1:
            branch_count, count, best = map(sum, zip(*members, strict=True))
            blanks = [""] * (len(titles) - 1)
            rows.append([group, branch_count, count, *blanks, best, format_ratio(count, best)])
    print_table(["False negatives", "Branches", *titles, "Best baseline", "Ratio"], rows)


def print_times(totals, titles, case_counts, field, title):
    """Print the mean of one `Run` field, and hgtref's speed-up over the baselines."""
    rows = []
    for condition, runs in totals.items():
        means = {tool: getattr(run, field) / case_counts[condition] for tool, run in runs.items()}
        means = {tool: mean for tool, mean in means.items() if not math.isnan(mean)}
        quartet_times = (means[tool] for tool in tools.QUARTET_METHODS if tool in means)
        baseline_times = min(quartet_times, default=math.nan), means.get("SpeciesRax", math.nan)
        cells = (f"{means[tool]:.2f}" if tool in means else "" for tool in titles)
        speedups = (format_ratio(seconds, means["hgtref"]) for seconds in baseline_times)
        rows.append([condition, *cells, *speedups])
    print_table([title, *titles, "Speed-up: fastest quartet method", "SpeciesRax"], rows)


def print_calibration(branches):
    support, is_true = np.array(branches, float).reshape(-1, 2).T
    bins = {f"[{a}, {b})": (a <= support) & (support < b) for a, b in pairwise(SUPPORT_BOUNDS)}
    bins[f"below {HIGH_SUPPORT}"] = support < HIGH_SUPPORT
    bins[f"{HIGH_SUPPORT} or more"] = support >= HIGH_SUPPORT
    rows = []
    for title, is_member in bins.items():
        if is_member.any():
            mean, fraction = support[is_member].mean(), is_true[is_member].mean()
            figures = f"{mean:.3f}", f"{fraction:.3f}", f"{mean - fraction:+.3f}"
            rows.append([title, is_member.sum(), *figures])
    print_table(["Support", "Branches", "Mean support", "Fraction true", "Bias"], rows)


def parse_options(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("--conditions", nargs="+", help="run only these")
    parser.add_argument(
        "--recorded",
        action="store_true",
        help=f"take the results of the baselines that are not run from CASES/{BASELINE_FILE}",
    )
    parser.add_argument(
        "--record", type=Path, help=f"write the baselines' results here, as in {BASELINE_FILE}"
    )
    parser.add_argument(
        "--json", type=Path, help="write each run's false negatives, seconds and CPU seconds here"
    )
    tools.add_tool_arguments(parser)
    options = parser.parse_args(arguments)
    options.case_directories = sorted(
        path.parent
        for path in options.cases.glob("*/*/species.nwk")
        if not options.conditions or path.parents[1].name in options.conditions
    )
    if not options.case_directories:
        parser.error(f"{options.cases} has no matching CONDITION/SEED/species.nwk")
    if options.recorded and not (options.cases / BASELINE_FILE).is_file():
        parser.error(f"{options.cases} has no {BASELINE_FILE}")
    return options


def main(arguments=None):
    options = parse_options(arguments)
    runs = read_baseline_runs(options.cases / BASELINE_FILE) if options.recorded else {}
    with tempfile.TemporaryDirectory() as directory:
        tools.compile_kernels(Path(directory), options)
    results, branches = defaultdict(list), []
    for case in options.case_directories:
        case_runs, case_branches = run_case(case, options)
        key = case.parent.name, case.name
        runs[key] = runs.get(key, {}) | case_runs
        results[case.parent.name].append(runs[key])
        branches += case_branches
        print(*key, {tool: run.false_negatives for tool, run in case_runs.items()}, file=sys.stderr)
        if options.record:
            write_baseline_runs(options.record, runs)
    if options.json:
        # JSON has no NaN, so a wall-clock time that was not measured is null.
        options.json.write_text(json.dumps(results).replace("NaN", "null") + "\n")
    totals = {condition: sum_runs(cases) for condition, cases in results.items()}
    titles = ["hgtref", *tools.BASELINES.values()]
    titles = [tool for tool in titles if any(tool in runs for runs in totals.values())]
    case_counts = {condition: len(cases) for condition, cases in results.items()}
    print_false_negatives(totals, titles)
    print_times(totals, titles, case_counts, "seconds", "Seconds")
    print_times(totals, titles, case_counts, "cpu_seconds", "CPU seconds")
    if options.recorded:
        print(f"\nCPU seconds without wall-clock seconds are from {BASELINE_FILE}, not this run.")
    print_calibration(branches)


if __name__ == "__main__":
    main()
