"""Mid-sized cases with much discordance, which reach the rare branches of an optimized search."""

import random
from collections.abc import Iterator

from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.interval_tree import IntervalTree, Shape
from hgtref.conform.json_values import Json
from hgtref.conform.reference import OPERATIONS

_SEARCH_CASE_COUNT = 120
_GENE_CASE_COUNT = 60
_MAX_LENGTH_ERROR = 12
_DILUTION_DEPTHS = 3, 4, 5


def _draw_integer(rng: random.Random, low: int, high: int) -> int:
    return low + int(rng.random() * (high - low + 1))


def _perturb_tree(tree: IntervalTree, max_edits: int, rng: random.Random) -> IntervalTree:
    """Return `tree` with some leaves exchanged or removed, a polytomy, and no clock."""
    last = len(tree.labels) - 1
    for _ in range(_draw_integer(rng, 0, max_edits)):
        index = _draw_integer(rng, 0, last)
        is_local = rng.random() < 0.5
        other = (
            min(last, index + _draw_integer(rng, 1, 3)) if is_local else _draw_integer(rng, 0, last)
        )
        tree = tree.swap_leaves(index, other)
    if rng.random() < 0.5:
        tree = tree.remove_leaves({_draw_integer(rng, 0, last) for _ in range(max_edits)})
    node = tree.nodes[_draw_integer(rng, 1, len(tree.nodes) - 1)]
    if node.size > 1 and rng.random() < 0.5:
        tree = tree.contract_edges({node})
    leaves = (node for node in tree.nodes if node.size == 1)
    return tree.shift_heights({leaf: -_draw_integer(rng, 0, _MAX_LENGTH_ERROR) for leaf in leaves})


def _draw_search_arguments(rng: random.Random) -> Json:
    """Search for a restriction of a tree, so that other leaves lie between the pattern's."""
    shape = Shape.BALANCED if rng.random() < 0.3 else Shape.RANDOM
    tree = IntervalTree.generate(shape, _draw_integer(rng, 10, 32), rng)
    fraction = rng.random() * 0.6
    pattern = tree.remove_leaves({i for i in range(2, len(tree.labels)) if rng.random() < fraction})
    gene_tree = _perturb_tree(tree, 3, rng)
    if rng.random() < 0.5:
        gene_tree = gene_tree.reverse_children()
    return {"pattern": pattern.serialize(lengths=False), "tree": gene_tree.serialize(lengths=False)}


def _draw_gene_arguments(rng: random.Random) -> Json:
    """Draw many genes on few leaves, or few on many. Half of the genes may lack one clade."""
    has_many_genes = rng.random() < 0.3
    leaf_count = _draw_integer(rng, 7, 9 if has_many_genes else 16)
    tree = IntervalTree.generate(Shape.RANDOM, leaf_count, rng)
    sources = [tree]
    if rng.random() < 0.4:
        cherry = tree.cherries[_draw_integer(rng, 0, len(tree.cherries) - 1)]
        sources.append(tree.remove_leaves(range(cherry.start, cherry.stop)))
    max_edits = _draw_integer(rng, 1, 3)
    gene_count = _draw_integer(rng, 8, 16) if has_many_genes else _draw_integer(rng, 2, 6)
    gene_trees = (
        _perturb_tree(sources[-1 - index % len(sources)], max_edits, rng)
        for index in range(gene_count)
    )
    return {"genes": [gene_tree.serialize() for gene_tree in gene_trees]}


def iter_discordant_cases(op: str) -> Iterator[Case]:
    """Yield cases with the reference's results, if `op` searches a tree or takes gene trees."""
    names = set(OPERATIONS[op].arguments.schema["required"])
    if names - {"depth"} == {"pattern", "tree"}:
        draw_arguments, count = _draw_search_arguments, _SEARCH_CASE_COUNT
    elif "genes" in names:
        draw_arguments, count = _draw_gene_arguments, _GENE_CASE_COUNT
    else:
        return
    rng = random.Random(op)
    for index in range(count):
        args = draw_arguments(rng)
        if "depth" in names:
            args["depth"] = _DILUTION_DEPTHS[index % len(_DILUTION_DEPTHS)]
        yield Case.from_reference(op, args, Tier.BOUNDARY, note="Highly discordant trees.")
