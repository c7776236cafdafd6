"""Small models and dated trees, and SPR moves that are made on a copy of the tree."""

import random

import numpy as np

from hgtref._core.executor import Executor
from hgtref.api.inputs import load_trees
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.genes import GeneFamilies
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.likelihood.regrafting import RegraftPlan
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import ErrorModel
from hgtref.inference.preprocessing.genes import preprocess_gene_trees
from hgtref.inference.search.placement import _list_positions
from hgtref.io.newick import parse_newick
from hgtref.io.reader import ReadOptions
from tests.inference.likelihood.nested import (
    convert_to_nested,
    draw_tree,
    format_trees,
    get_leaves,
    list_inner_nodes,
    list_names,
)

UNPRUNED = Settings(
    min_split_probability=0.0,
    min_inside_weight=0.0,
    min_inside_fraction=0.0,
    min_outside_weight=0.0,
    max_entry_count=2000,
    rearrangement_factor=0.0,
)
CERTAIN = ErrorModel(0.0, 1.0, 1e-9)
"""Only a branch with support is uncertain, and only if it has no length."""


def load_genes(source, samples=False, burn_in=None):
    collection, _ = load_trees(source, ReadOptions(samples, burn_in, 1))
    return preprocess_gene_trees(collection, None, lambda note: None)


def build_model(newick, settings=UNPRUNED, error_model=CERTAIN, names=()):
    """Return the model of the genes in `newick`, on their own species and those in `names`."""
    trees = parse_newick(newick + (format_trees([tuple(names)]) if names else ""))
    trees = trees.select(range(len(trees) - bool(names)))
    families = GeneFamilies(trees, [None] * len(trees), np.ones(len(trees)), settings)
    return Model(families, error_model, Executor(1))


def build_parameters(model, rate):
    return Parameters(rate, np.ones(len(model.families.records)), 0.8, 0.4, 0.1)


def build_dated_tree(tree, generator):
    """Return a nested binary `tree` with random ages. Taxa are numbered in the order of names."""
    forest = parse_newick(format_trees([tree]))
    age = np.zeros(len(forest.parent))
    for node in range(len(age) - 1, 0, -1):
        parent = forest.parent[node]
        age[parent] = max(age[parent], age[node] + generator.uniform(0.2, 0.9))
    return DatedTree(forest.parent, forest.taxon, age, np.arange(len(age)))


def draw_dated_tree(taxon_count, seed):
    generator = random.Random(seed)
    return build_dated_tree(draw_tree(list_names(taxon_count), generator), generator)


def convert_dated_tree(tree, names=None):
    """Return a dated tree as nested tuples, and the age of each of its clades."""
    nested = convert_to_nested(tree.to_forest(tuple(names or list_names(len(tree.leaf_nodes)))))
    ages = zip(list_inner_nodes(nested), tree.age[~tree.is_leaf], strict=True)
    return nested, {get_leaves(node): age for node, age in ages}


def move_subtree(tree, subtree, target, attachment_age):
    """Return `tree` with `subtree` pruned, and regrafted above `target` at `attachment_age`."""
    parent, age = tree.parent.tolist(), tree.age.copy()
    joint = parent[subtree]
    (sibling,) = (node for node, above in enumerate(parent) if above == joint and node != subtree)
    target = sibling if target == joint else target
    parent[sibling] = parent[joint]
    parent[joint], parent[target], age[joint] = parent[target], joint, attachment_age
    order, stack = [], [parent.index(-1)]
    while stack:
        order.append(stack.pop())
        stack += [node for node, above in enumerate(parent) if above == order[-1]]
    new_parent = np.array([-1] + [order.index(parent[node]) for node in order[1:]], np.int32)
    return DatedTree(new_parent, tree.taxon[order], age[order], tree.identifier[order])


def build_plan(tree, settings=UNPRUNED, radius=20, targets=None):
    """Return the plan that tries each subtree within `radius`, and the subtree of each position."""
    radii = np.full(len(tree.age), radius, np.int32)
    targets = np.full(len(tree.age), -1, np.int32) if targets is None else targets
    start, positions = _list_positions(tree.nodes, tree.age, radii, targets, settings)
    counts = np.diff(start)
    plan = RegraftPlan(start, positions, int(counts.max()), targets)
    return plan, np.arange(len(radii)).repeat(counts)
