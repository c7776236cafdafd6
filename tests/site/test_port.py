"""The parts of the JavaScript port that `hgtref conform` does not reach, against the reference."""

import json
import shutil
import subprocess
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from hgtref.paper.beyond import constants, deeper_survival, deeper_theorem2
from hgtref.paper.beyond.quartet_voting import iter_quartet_distributions
from hgtref.paper.model.def04_transfer_process import draw_history
from hgtref.paper.model.species_trees import balanced_tree, yule_tree

PORT_DIRECTORY = Path(__file__).parents[2] / "docs" / "js" / "port"
MODULE_NAMES = "constants", "dilution", "newick", "rooted-copies", "sampling", "tree"
DEPTHS = 3, 4, 5, 6

pytestmark = pytest.mark.skipif(shutil.which("node") is None, reason="needs Node.js")


def call_javascript(function, cases):
    """Apply an arrow function, in which the port's exports are global, to each argument list."""
    script = f"""
        for (const name of {json.dumps(MODULE_NAMES)}) {{
            Object.assign(globalThis, await import(`./${{name}}.js`));
        }}
        const cases = JSON.parse(fs.readFileSync(0, "utf8"));
        console.log(JSON.stringify(cases.map((args) => ({function})(...args))));
    """
    command = ["node", "--input-type=module", "--eval", script]
    output = subprocess.check_output(
        command, input=json.dumps(cases), text=True, cwd=PORT_DIRECTORY
    )
    return json.loads(output)


def test_compute_survival_matches_reference():
    cases = list(product([0.002, 0.015, 0.08], [6, 60, None], DEPTHS))
    actual = call_javascript(
        "(a, height, depth) => computeSurvival(a, height ?? Infinity, getMajorityRule(depth))",
        cases,
    )
    expected = [
        deeper_survival.compute_survival_bound(weight, depth, height)
        for weight, height, depth in cases
    ]
    assert actual == pytest.approx(expected, abs=1e-6)


def test_compute_critical_weight_matches_reference():
    depths = None, *DEPTHS
    actual = call_javascript(
        "(depth) => computeCriticalWeight(depth ? getMajorityRule(depth) : PAPER_RULE)",
        [[depth] for depth in depths],
    )
    assert actual == pytest.approx([constants.critical_weight(depth) for depth in depths], rel=1e-3)


def test_compute_vote_error_matches_reference():
    cases = list(product(["theorem1", "theorem2"], [1e-5, 6e-4, 0.0013, 0.01], [2, 7, 40, None]))
    actual = call_javascript(
        "(theorem, weight, height) => computeVoteError(theorem, weight, height ?? Infinity)", cases
    )
    assert actual == pytest.approx([constants.vote_error(*case) for case in cases], abs=1e-8)


@pytest.mark.parametrize("depth", DEPTHS)
def test_majority_rule_survival_and_copy_root_match_reference(depth):
    rng = np.random.default_rng(depth)
    cases, expected = [], []
    for index in range(40):
        species = yule_tree(24, rng) if index % 2 else balanced_tree(64)
        history = draw_history(species, rng.uniform(0.02, 0.25), rng)
        hit_edges = {species.node_of[transfer.recipient] for transfer in history.transfers}
        gene = history.gene_tree
        root = deeper_theorem2.find_copy_root(species, gene, depth)
        hit_clusters = [sorted(species.cluster[edge]) for edge in hit_edges]
        cases.append([species.topology().newick(), gene.topology().newick(), hit_clusters, depth])
        expected.append(
            [
                deeper_survival.has_open_diluted_subtree(species, species.root, hit_edges, depth),
                None if root is None else sorted(gene.cluster[root]),
            ]
        )
    function = """(speciesText, geneText, hitClusters, depth) => {
        const [species, gene] = [parseNewick(speciesText), parseNewick(geneText)];
        const hits = new Set(hitClusters.map((labels) => findCluster(species, labels)));
        const copy = findCopy(species, gene, getMajorityRule(depth));
        const { survives } = findConservedSubtree(species, 0, hits, getMajorityRule(depth));
        return [survives[0], copy && getCluster(gene, copy.root)];
    }"""
    assert call_javascript(function, cases) == expected
    assert {survives for survives, _ in expected} == {False, True}
    assert {root is None for _, root in expected} == {False, True}


def test_sample_mergers_matches_exact_deep_quartet_distribution():
    """Three exact binomial tests, with a total false-alarm rate of 3e-6."""
    rate, gene_count = 0.05, 50_000
    distributions = dict(islice(iter_quartet_distributions(rate), 28))
    heights = 4, 12, 30
    function = """(height, rate, length) => {
        const [random, epochs] = [createRandom(height), listCompleteEpochs(height, rate)];
        const edges = [0, 1, 2, 4].map((eighth) => eighth * 2 ** (height - 3));
        const cherries = Array.from({ length }, () => sampleMergers(epochs, edges, random)[0]);
        return cherries.filter(({ kept, removed }) => kept >> 1 === removed >> 1).length;
    }"""
    counts = call_javascript(function, [[height, rate, gene_count] for height in heights])
    for height, count in zip(heights, counts, strict=True):
        assert binomtest(count, gene_count, distributions[height][0]).pvalue > 1e-6
