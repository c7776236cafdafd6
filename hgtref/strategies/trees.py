"""Topologies and dated trees."""

from fractions import Fraction
from string import ascii_lowercase

from hypothesis import strategies as st

from hgtref.errors import InputError
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, unroot

positive_numbers = st.sampled_from([Fraction(n, 4) for n in (4, 8, 12, 2, 6, 1, 3, 5, 20)])
"""Times or rates, from a small set so that ties are common."""


def draw_if_strategy[Value](draw: st.DrawFn, source: Value | st.SearchStrategy[Value]) -> Value:
    """Return an argument that may be given as a value or as a strategy for one."""
    return draw(source) if isinstance(source, st.SearchStrategy) else source


def make_leaf_names(count: int) -> list[str]:
    """Return a to z, and then a1 to z1, and so on."""
    return [f"{ascii_lowercase[index % 26]}{index // 26 or ''}" for index in range(count)]


def attach_leaf(tree: RootedTree, leaf: str, sibling: Node) -> RootedTree:
    """Return the topology with a new leaf on the edge above a node."""
    return _attach_leaves(tree.root, dict(tree.parent), [(leaf, sibling)])


def _attach_leaves(
    root: Node, parent: dict[Node, Node], leaves: list[tuple[str, Node]]
) -> RootedTree:
    """Add each leaf beside its sibling. The new internal nodes take the next free ids."""
    first_node = 1 + max((node for node in parent.values() if isinstance(node, int)), default=-1)
    for node_id, (leaf, sibling) in enumerate(leaves, start=first_node):
        if sibling == root:
            root = node_id
        else:
            parent[node_id] = parent[sibling]
        parent[sibling] = parent[leaf] = node_id
    return RootedTree.of(root, ((parent_node, node, None) for node, parent_node in parent.items()))


@st.composite
def _annotated_trees[Value](
    draw: st.DrawFn, min_leaves: int, max_leaves: int, annotations: st.SearchStrategy[Value]
) -> tuple[RootedTree, dict[Node, Value]]:
    """Generate binary trees with an annotation on each internal node.

    One list item holds all the choices for one leaf, so that shrinking can delete a leaf in one
    step.
    """
    if not 1 <= min_leaves <= max_leaves:
        raise InputError(
            f"expected 1 <= min_leaves <= max_leaves, got {min_leaves} and {max_leaves}"
        )
    item = st.tuples(st.integers(0, 2 * max_leaves), annotations)
    steps = draw(st.lists(item, min_size=min_leaves - 1, max_size=max_leaves - 1))
    first_node, *names = make_leaf_names(len(steps) + 1)
    nodes: list[Node] = [
        first_node
    ]  # The newest internal node comes first, which makes 0 a caterpillar.
    leaves = []
    for node_id, (name, (sibling_index, _)) in enumerate(zip(names, steps, strict=True)):
        leaves.append((name, nodes[sibling_index % len(nodes)]))
        nodes = [node_id, name, *nodes]
    return _attach_leaves(first_node, {}, leaves), {
        node_id: annotation for node_id, (_, annotation) in enumerate(steps)
    }


@st.composite
def rooted_trees(
    draw: st.DrawFn, min_leaves: int = 1, max_leaves: int = 10, *, polytomies: bool = False
) -> RootedTree:
    """Generate rooted topologies of every shape and labelling, binary unless `polytomies`."""
    collapses = st.sampled_from([False, False, True]) if polytomies else st.just(False)
    tree, collapsed = draw(_annotated_trees(min_leaves, max_leaves, collapses))
    return tree.spliced({node for node in tree.parent if collapsed.get(node)})


def unrooted_trees(
    min_leaves: int = 1, max_leaves: int = 10, *, polytomies: bool = False
) -> st.SearchStrategy[UnrootedTree]:
    """Generate unrooted topologies of every shape and labelling, binary unless `polytomies`."""
    return rooted_trees(min_leaves, max_leaves, polytomies=polytomies).map(unroot)


@st.composite
def species_trees(draw: st.DrawFn, min_leaves: int = 2, max_leaves: int = 10) -> RootedTree:
    """Generate species phylogenies (Definition 1) of every shape, often with ties in height."""
    if min_leaves < 2:
        raise InputError(f"a species tree needs min_leaves >= 2, got {min_leaves}")
    tree, gap = draw(_annotated_trees(min_leaves, max_leaves, positive_numbers))
    height: dict[Node, Fraction] = {}
    for node in reversed(tree.nodes):
        child_heights = [height[child] for child in tree.children[node]]
        height[node] = max(child_heights) + gap[node] if child_heights else Fraction(0)
    return tree.with_lengths(
        {node: height[parent_node] - height[node] for node, parent_node in tree.parent.items()}
    )
