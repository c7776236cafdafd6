"""Gene trees with a known right answer, and the parts of a result that tests compare with it."""

import random
from functools import reduce

import numpy as np

import hgtref
from tests.inference.likelihood.nested import (
    convert_to_nested,
    draw_tree,
    format_trees,
    list_names,
    restrict_tree,
)
from tests.io.trees import list_clades


def infer(genes, **options):
    """Return the result on Newick, a forest or a list of nested trees, after `assert_finite`."""
    source = format_trees(genes) if isinstance(genes, list) else genes
    return assert_finite(hgtref.infer(source, threads=1, **options))


def score(tree, genes):
    source = format_trees(genes) if isinstance(genes, list) else genes
    return assert_finite(hgtref.score(format_trees([tree]), source, threads=1))


def assert_finite(result):
    assert 0 <= result.transfer_rate < np.inf
    assert all(0 <= value <= 1 for value in get_support(result).values())
    return result


def get_support(result):
    """Return the support of each internal branch, by its two sides."""
    clades = [frozenset(clade) for clade in list_clades(result.tree)]
    return {
        frozenset((clade, clades[0] - clade)): value
        for clade, value in zip(clades, result.tree.support, strict=True)
        if 2 <= len(clade) <= len(clades[0]) - 2
    }


def get_clade_support(result, names):
    """Return the support of the branch above `names`, or 0 if the tree lacks it."""
    clade = frozenset(names)
    return get_support(result).get(frozenset((clade, frozenset(result.tree.names) - clade)), 0)


def build_caterpillar(names):
    return reduce(lambda left, right: (left, right), names)


def draw_species_tree(taxon_count, seed, shape="yule"):
    generator = random.Random(seed)
    names = generator.sample(list_names(taxon_count), taxon_count)
    return build_caterpillar(names) if shape == "caterpillar" else draw_tree(names, generator)


def draw_compatible_genes(species, taxon_count, gene_count, gene_size, seed):
    generator, names = random.Random(seed), list_names(taxon_count)
    return [restrict_tree(species, generator.sample(names, gene_size)) for _ in range(gene_count)]


def simulate_topologies(taxon_count, gene_count, rate, seed, gene_size=None):
    """Return a nested species tree, and its genes under HGT on `gene_size` random species."""
    simulation = hgtref.simulate(taxon_count, gene_count, rate, seed=seed)
    generator, names = random.Random(seed), simulation.genes.names
    return convert_to_nested(simulation.species), [
        restrict_tree(
            convert_to_nested(simulation.genes, index),
            generator.sample(names, gene_size or taxon_count),
        )
        for index in range(gene_count)
    ]


def draw_coalescent_gene(species, branch_length, generator):
    """Return a gene under the multispecies coalescent, with equal branches in coalescent units."""

    def coalesce(node, duration):
        if isinstance(node, str):
            return [node]
        lineages = [each for child in node for each in coalesce(child, branch_length)]
        while (count := len(lineages)) > 1:
            if (duration := duration - generator.expovariate(count * (count - 1) / 2)) < 0:
                break
            generator.shuffle(lineages)
            lineages.append((lineages.pop(), lineages.pop()))
        return lineages

    return coalesce(species, np.inf)[0]


def serialize_estimate(estimate):
    """Return every number of an estimate, at full precision."""
    tree = estimate.tree
    arrays = tree.parent, tree.taxon, tree.support, estimate.gene_transfers
    return [array.tobytes() for array in arrays], estimate.transfer_rate, estimate.ils_probability
