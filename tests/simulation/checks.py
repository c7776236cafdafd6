"""Seeded statistical tests, each at the significance level `ALPHA`.

The simulator's tests run fewer than 200 of them, so a correct simulator fails on fewer than one
choice of seeds in 500.
"""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import hgtref
from hgtref.io.newick import parse_newick
from hgtref.paper.model import def04_transfer_process as reference
from hgtref.paper.trees import from_forest
from hgtref.simulation.species import DatedTree

ALPHA = 1e-5
MIN_POOLED_COUNT = 40
FIVE_TAXA = "(((a:0.5,b:0.5):1,c:1.5):0.5,(d:0.25,e:0.25):1.75);"
ABC, AB, A, B, C, DE, D, E = range(1, 9)  # its nodes


def parse_dated_tree(newick):
    return DatedTree.of_forest(parse_newick(newick))


def have_same_frequencies(sample_a, sample_b):
    """Compare two categorical samples, pooling the rare categories (chi-squared)."""
    counts = Counter(sample_a), Counter(sample_b)
    table = np.array([[count[key] for count in counts] for key in counts[0] + counts[1]])
    is_rare = table.sum(axis=1) < MIN_POOLED_COUNT
    table = np.vstack([table[~is_rare], table[is_rare].sum(axis=0)])
    assert len(table) > 2
    return stats.chi2_contingency(table[table.any(axis=1)]).pvalue > ALPHA


def matches_weights(sample, weights):
    """Compare a categorical sample with the weights of its categories (chi-squared)."""
    counts = Counter(sample)
    observed, expected = [counts[key] for key in weights], np.array([*weights.values()], float)
    if sum(observed) < counts.total():
        return False
    return stats.chisquare(observed, expected * sum(observed) / expected.sum()).pvalue > ALPHA


def matches_pmf(sample, distribution, max_value):
    """Compare counts with a SciPy distribution, pooling those from `max_value` (chi-squared)."""
    weights = dict(enumerate(distribution.pmf(range(max_value))))
    weights[max_value] = distribution.sf(max_value - 1)
    return matches_weights(np.clip(sample, None, max_value), weights)


def matches_cdf(sample, cdf):
    """Compare a sample with a continuous distribution (Kolmogorov–Smirnov)."""
    return stats.kstest(sample, cdf).pvalue > ALPHA


def have_same_distribution(sample_a, sample_b):
    """Compare two numeric samples, rounded so that equal atoms tie (Kolmogorov–Smirnov)."""
    rounded = np.round(sample_a, 9), np.round(sample_b, 9)
    return stats.ks_2samp(*rounded, method="asymp").pvalue > ALPHA


def compute_clade_ages(forest):
    """Return, for each tree, the age of each clade, keyed by its concatenated sorted names."""
    trees = []
    for tree in range(len(forest)):
        nodes = forest.nodes(tree)
        parent, length = forest.parent[nodes].tolist(), forest.length[nodes].tolist()
        clades = [[forest.names[taxon]] * (taxon >= 0) for taxon in forest.taxon[nodes].tolist()]
        ages = [0.0] * len(parent)
        for node in range(len(parent) - 1, 0, -1):
            clades[parent[node]] += clades[node]
            ages[parent[node]] = ages[node] + length[node]
        pairs = zip(clades, ages, strict=True)
        trees.append({"".join(sorted(clade)): age for clade, age in pairs if len(clade) > 1})
    return trees


def simulate_clade_ages(species, genes=6000, rate=0, **options):
    run = hgtref.simulate(genes=genes, rate=rate, species=species, **options)
    return compute_clade_ages(run.genes)


def get_mrca_age(clade_ages, name_a, name_b):
    """Return the age of the MRCA of two one-letter species."""
    return min(age for clade, age in clade_ages.items() if name_a in clade and name_b in clade)


def assert_matches_reference(genes, species, transfers, substitution=1):
    """Apply each gene's events with the reference, and expect these trees."""
    [tree] = from_forest(species)
    nodes = [n if t < 0 else species.names[t] for n, t in enumerate(species.taxon.tolist())]
    height = max(tree.depth.values())
    rates = dict(zip(nodes, np.broadcast_to(substitution, len(nodes)).tolist(), strict=True))
    for number, gene in enumerate(from_forest(genes)):
        events = [
            reference.Transfer(
                height - transfers.age[event],
                tree.cluster[nodes[transfers.recipient[event]]],
                tree.cluster[nodes[transfers.donor[event]]],
            )
            for event in range(*transfers.start[number : number + 2])
        ]
        expected = reference.apply_transfers(tree, events, rates).gene_tree.restricted(gene.leaves)
        assert gene.topology() == expected.topology()
        actual, expected = ({t.cluster[n]: t.length[n] for n in t.length} for t in (gene, expected))
        assert actual == pytest.approx(expected, abs=1e-9)
