"""Parts of trees: diluted subtrees, the genes to search them in, and prunings."""

from hypothesis import strategies as st

from hgtref.paper.distortions.def11_diluted_subtree import get_descendants_at, require_binary
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, join
from hgtref.strategies.trees import (
    attach_leaf,
    draw_if_strategy,
    make_leaf_names,
    rooted_trees,
    unrooted_trees,
)

_PATTERNS = rooted_trees(max_leaves=16)
_SPECIES = unrooted_trees(min_leaves=2)


@st.composite
def diluted_subtrees(
    draw: st.DrawFn, tree: RootedTree | st.SearchStrategy[RootedTree] = _PATTERNS
) -> RootedTree:
    """Generate every diluted subtree of a binary tree (Definition 11), in its node ids."""
    pattern = draw_if_strategy(draw, tree)
    require_binary(pattern)
    kept: list[Node] = []
    checkpoints = [pattern.root]
    for node in checkpoints:
        kept += [node, *get_descendants_at(pattern, node, 1), *get_descendants_at(pattern, node, 2)]
        great_grandchildren = get_descendants_at(pattern, node, 3)
        dropped = (
            draw(st.sampled_from([None, *great_grandchildren])) if great_grandchildren else None
        )
        checkpoints += [other for other in great_grandchildren if other != dropped]
    return pattern.induced(pattern.root, kept)


@st.composite
def pattern_gene_pairs(
    draw: st.DrawFn, max_leaves: int = 12, *, polytomies: bool = True
) -> tuple[RootedTree, RootedTree]:
    """Generate a binary pattern and a similar rooted gene, which often contains a diluted copy.

    The gene is the pattern after up to three changes: a leaf is moved, removed or added.
    """
    gene = pattern = draw(rooted_trees(max_leaves=max_leaves))
    names = make_leaf_names(len(pattern.leaves) + 2)
    for leaf in draw(st.lists(st.sampled_from(names), max_size=3, unique=True)):
        if rest := gene.leaves - {leaf}:
            gene = gene.restricted(rest)
            if (sibling := draw(st.sampled_from([*gene.nodes, None]))) is not None:
                gene = attach_leaf(gene, leaf, sibling)
    internal = [node for node in gene.nodes[1:] if isinstance(node, int)]
    if polytomies and internal:
        gene = gene.spliced(draw(st.sets(st.sampled_from(internal), max_size=1)))
    return pattern, gene


@st.composite
def prunings(
    draw: st.DrawFn, species: UnrootedTree | st.SearchStrategy[UnrootedTree] = _SPECIES
) -> tuple[RootedTree, ...]:
    """Generate prunings (Definition 14) that partition the leaves: the states of Theorem 1."""
    tree = draw_if_strategy(draw, species)
    parts: dict[Node, RootedTree] = {leaf: RootedTree.of(leaf) for leaf in sorted(tree.leaves)}
    unjoined = [node for node in tree.rooted.nodes if node not in parts]
    for _ in range(draw(st.integers(0, max(len(parts) - 2, 0)))):
        adjacent_parts = {
            node: [n for n in parts if n in tree.neighbours[node]] for node in unjoined
        }
        node = draw(st.sampled_from([node for node in unjoined if len(adjacent_parts[node]) > 1]))
        first, second, *_ = draw(st.permutations(adjacent_parts[node]))
        parts[node] = join(parts.pop(first), parts.pop(second))
        unjoined.remove(node)
    return tuple(sorted(parts.values(), key=lambda part: min(part.leaves)))
