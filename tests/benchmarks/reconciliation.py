"""Measure branch lengths, roots, dates, transfers, highways and mobility against the truth.

    python -m tests.benchmarks.reconciliation [--astral PATH] CASE_DIRECTORY...

A case has `genes.nwk.gz` and the rooted, dated `species.nwk`. Lengths are measured if it also has
`species-substitutions.nwk`, and transfers if it has `events.tsv`, as `tests.benchmarks.generate`
writes them. Cases are grouped by the name of their parent directory.
"""

import argparse
import csv
import gzip
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from hgtref.api.inputs import load_tree, load_trees
from hgtref.forest import INTERNAL_NODE
from hgtref.forest.editing import compute_subtree_extents
from hgtref.forest.labels import flag_repeated_leaves
from hgtref.inference.preprocessing.genes import preprocess_gene_trees
from hgtref.inference.reconciliation import estimate_branch_lengths, infer_root, reconcile
from hgtref.inference.search.driver import infer_species_tree

CONFIDENT_PROBABILITY, CREDIBLE_PROBABILITY, MAX_Q_VALUE = 0.9, 0.95, 0.05


def list_clades(tree):
    end = compute_subtree_extents(tree).end
    return [
        frozenset(tree.names[taxon] for taxon in tree.taxon[node:stop] if taxon != INTERNAL_NODE)
        for node, stop in enumerate(end)
    ]


def list_bipartitions(tree):
    clades = list_clades(tree)
    return [frozenset((clade, clades[0] - clade)) for clade in clades]


def get_lengths(tree):
    lengths = Counter()
    for bipartition, length in zip(list_bipartitions(tree)[1:], tree.length[1:], strict=True):
        lengths[bipartition] += length
    return lengths


def compute_depths(tree):
    depth = np.zeros(len(tree.parent))
    for node in range(1, len(depth)):
        depth[node] = depth[tree.parent[node]] + tree.length[node]
    return depth


def find_midpoint_branch(tree):
    """Return the bipartition of the branch that holds the middle of the longest path."""
    depth, node = compute_depths(tree), 0
    path = [int(depth.argmax())]
    while path[-1]:
        path.append(tree.parent[path[-1]])
    # The longest path starts at the deepest leaf, and its middle is above that leaf.
    junction = np.zeros(len(depth))
    for node in range(1, len(depth)):
        junction[node] = depth[node] if node in path else junction[tree.parent[node]]
    middle = depth.max() - (depth.max() + depth - 2 * junction).max() / 2
    node = next(node for node in path[:-1] if depth[tree.parent[node]] <= middle + 1e-12)
    return list_bipartitions(tree)[node]


def run_astral(executable, directory):
    with tempfile.NamedTemporaryFile() as genes:
        Path(genes.name).write_bytes(gzip.decompress((directory / "genes.nwk.gz").read_bytes()))
        process = subprocess.run(
            [executable, "-u", "1", genes.name], capture_output=True, check=True
        )
    return load_tree(process.stdout)


def measure_lengths(true_tree, trees):
    """Return each tree's errors on the true branches that all the `trees` have."""
    true_lengths, estimates = get_lengths(true_tree), {k: get_lengths(v) for k, v in trees.items()}
    shared = [key for key in true_lengths if all(key in other for other in estimates.values())]
    expected, rows = np.array([true_lengths[key] for key in shared]), {}
    for name, lengths in estimates.items():
        actual = np.array([lengths[key] for key in shared])
        rows[f"length error, {name}"] = np.abs(actual - expected).sum(), expected.sum()
        rescaled = actual * expected.sum() / actual.sum()
        rows[f"length error after rescaling, {name}"] = (
            np.abs(rescaled - expected).sum(),
            expected.sum(),
        )
    return rows


def measure_root(true_tree, root):
    true_root, bipartitions = list_bipartitions(true_tree)[1], list_bipartitions(root.tree)
    rows = {"root correct": (bipartitions[1] == true_root, 1)}
    rows["root probability"] = root.probability[1], 1
    rows["root branch in the tree"] = true_root in bipartitions, 1
    order = np.argsort(-root.probability, kind="stable")
    size = root.probability[order].cumsum().searchsorted(CREDIBLE_PROBABILITY) + 1
    rows["branches in the 95% set"] = size, 1
    if true_root in bipartitions:
        rows["root in the 95% set"] = true_root in [bipartitions[node] for node in order[:size]], 1
    return rows


def measure_dates(true_tree, tree, result):
    """Compare the ages of the internal nodes, other than the root, whose clades are true."""
    depth = compute_depths(true_tree)
    true_ages = dict(zip(list_clades(true_tree), 1 - depth / depth.max(), strict=True))
    expected = np.array([true_ages.get(clade, np.nan) for clade in list_clades(tree)])
    nodes = np.flatnonzero(np.isfinite(expected) & (tree.taxon == INTERNAL_NODE))[1:]
    is_covered = (result.age_lower <= expected) & (expected <= result.age_upper)
    return {
        "age in its 95% interval": (is_covered[nodes].sum(), len(nodes)),
        "age error": (np.abs(result.age - expected)[nodes].sum(), len(nodes)),
        "age interval width": ((result.age_upper - result.age_lower)[nodes].sum(), len(nodes)),
    }


def read_true_events(path, true_tree):
    """Return (gene, donor, recipient, is_highway) for each transfer that left descendants."""
    clades, events = list_clades(true_tree)[::-1], []
    find_clade = cache(lambda *ends: min((c for c in clades if c >= set(ends)), key=len))
    for row in csv.DictReader(path.read_text().splitlines()[1:], delimiter="\t"):
        donor = find_clade(row["donor_first"], row["donor_last"])
        recipient = find_clade(row["recipient_first"], row["recipient_last"])
        if row["has_descendants"] == "1" and donor != recipient:
            events.append((int(row["gene"]) - 1, donor, recipient, row["is_highway"] == "1"))
    return events


def measure_transfers(true_events, tree, result, gene_indices):
    clades, events, highways = list_clades(tree), result.events, result.highways
    expected = {event[:3] for event in true_events}
    columns = gene_indices[events.gene], events.donor, events.recipient
    is_true = np.array(
        [(g, clades[d], clades[r]) in expected for g, d, r in zip(*columns, strict=True)]
    )
    rows = {}
    for lower, upper in (0.25, 0.5), (0.5, 0.75), (0.75, 0.9), (CONFIDENT_PROBABILITY, 1.01):
        is_selected = (lower <= events.probability) & (events.probability < upper)
        rows[f"events true, probability from {lower}"] = (
            is_true[is_selected].sum(),
            is_selected.sum(),
        )
    rows["events from 0.9, per case"] = is_selected.sum(), 1
    if true_events:
        counts = np.bincount([event[0] for event in true_events], minlength=gene_indices[-1] + 1)
        rows["transfers found, over true"] = result.transfer_counts.sum(), len(true_events)
        rows["mobility rank correlation"] = spearmanr(result.mobility, counts[gene_indices])[0], 1
    true_pairs = {event[1:3] for event in true_events if event[3]}
    pairs = [
        (clades[d], clades[r]) for d, r in zip(highways.donor, highways.recipient, strict=True)
    ]
    significant = pairs[: (highways.q_value <= MAX_Q_VALUE).sum()]
    rows["false highways, per case"] = len(set(significant) - true_pairs), 1
    if true_pairs:
        rows["highway's branches in the tree"] = set(next(iter(true_pairs))) <= set(clades), 1
        rows["highway ranks first"] = bool(true_pairs & set(pairs[:1])), 1
        rows["highway significant"] = bool(true_pairs & set(significant)), 1
    return rows


def measure_case(directory, fit, gene_indices, astral_tree):
    """Return the numerator and the denominator of each measure."""
    true_tree = load_tree(directory / "species.nwk")
    phylogram, root = estimate_branch_lengths(fit), infer_root(fit)
    result = reconcile(fit, root.tree)
    rows = measure_root(true_tree, root) | measure_dates(true_tree, root.tree, result)
    trees = {"hgtref": phylogram} | ({"ASTRAL-IV": astral_tree} if astral_tree else {})
    for name, tree in trees.items():
        is_correct = find_midpoint_branch(tree) == list_bipartitions(true_tree)[1]
        rows[f"midpoint root correct, {name}"] = is_correct, 1
    if (path := directory / "species-substitutions.nwk").exists():
        rows |= measure_lengths(load_tree(path), trees)
    if (path := directory / "events.tsv").exists():
        rows |= measure_transfers(
            read_true_events(path, true_tree), root.tree, result, gene_indices
        )
    return rows


def print_table(cases):
    """Print each measure for each group and for all of them, from (group, rows) pairs."""
    totals = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for group, rows in cases:
        for name, fraction in rows.items():
            totals[name][group] += fraction
            totals[name]["all"] += fraction
    groups = [*dict.fromkeys(group for group, _ in cases), "all"]
    print(f"{'':42}", *(f"{group:>11}" for group in groups))
    for name, row in totals.items():
        cells = (f"{row[g][0] / row[g][1]:11.3f}" if row[g][1] else " " * 11 for g in groups)
        print(f"{name:42}", *cells)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--astral", type=Path, help="ASTER's astral4, for single-copy genes")
    options, cases = parser.parse_args(arguments), []
    for directory in options.directories:
        genes = preprocess_gene_trees(
            load_trees(directory / "genes.nwk.gz")[0], None, lambda _: None
        )
        has_astral = options.astral and not flag_repeated_leaves(genes.families).any()
        astral_tree = run_astral(options.astral, directory) if has_astral else None
        start = time.process_time()
        fit = infer_species_tree(genes, threads=1).fit
        middle = time.process_time()
        rows = measure_case(directory, fit, genes.family_indices, astral_tree)
        rows["time, over the search's"] = time.process_time() - middle, middle - start
        cases.append((directory.parent.name, rows))
    print_table(cases)


if __name__ == "__main__":
    main()
