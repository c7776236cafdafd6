"""Operations on diluted subtrees and their copies (§3.2, §3.3 and §4.3)."""

from hgtref.conform.codec import (
    BOOLEAN,
    LABELS,
    MEASURED,
    NUMBER,
    PATTERN,
    SPECIES,
    TRANSFERS,
    TREE,
    UNROOTED,
    make_array,
    make_nullable,
    make_record,
)
from hgtref.conform.operation import define_operation
from hgtref.conform.reference.model import Transfers, find_species_node
from hgtref.errors import InputError
from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.distortions import def11_diluted_subtree as def11
from hgtref.paper.distortions import lemma03_conserved_subtrees as lemma3
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.def12_diluted_containment import is_diluted_copy
from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy, match_pattern
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.paper.trees import Cluster, Node, Number, RootedTree, UnrootedTree


def compute_node_names(tree: UnrootedTree) -> dict[Node, Cluster]:
    """Return each node's name: a leaf's label, or the least label in each direction."""
    rooted, least_label = tree.rooted, min(tree.leaves)
    return {
        node: frozenset(
            [node]
            if isinstance(node, str)
            else [least_label, *(min(rooted.cluster[child]) for child in rooted.children[node])]
        )
        for node in tree.neighbours
    }


def _find_named_node(tree: UnrootedTree, name: Cluster) -> Node:
    for node, node_name in compute_node_names(tree).items():
        if node_name == name:
            return node
    raise InputError(f"no node of the unrooted tree has the name {sorted(name)}")


def _validate_copy(leaves: Cluster, pattern: RootedTree, tree: RootedTree) -> str | None:
    if leaves and leaves <= tree.leaves and is_diluted_copy(tree.spanning(leaves), pattern, tree):
        return None
    return "the labels are not the leaves of a copy"


def _validate_copy_at(
    leaves: Cluster, pattern: RootedTree, tree: UnrootedTree, node: Cluster
) -> str | None:
    root = _find_named_node(tree, node)
    rooted_tree = RootedTree.of(root) if isinstance(root, str) else tree.rooted_at(root)
    if _validate_copy(leaves, pattern, rooted_tree) or rooted_tree.mrca(*leaves) != root:
        return "the labels are not the leaves of a copy rooted at `node`"
    return None


@define_operation("def11", BOOLEAN, pattern=PATTERN, leaves=LABELS)
def is_diluted_subtree(pattern: RootedTree, leaves: Cluster) -> bool:
    """Return True if `leaves` is the leaf set of a diluted subtree of `pattern`."""
    if not leaves <= pattern.leaves:
        raise InputError("leaves must be a subset of the leaves of pattern")
    return bool(leaves) and def11.is_diluted_subtree(
        pattern.spanning(leaves, pattern.root), pattern
    )


@define_operation("def12", BOOLEAN, pattern=PATTERN, tree=TREE)
def contains_diluted(pattern: RootedTree, tree: RootedTree) -> bool:
    """Return True if `tree` contains a copy of `pattern`."""
    return match_pattern(pattern, tree).root is not None


@define_operation("lemma4", make_nullable(LABELS), pattern=PATTERN, tree=TREE)
def diluted_root(pattern: RootedTree, tree: RootedTree) -> Cluster | None:
    """Return the cluster of the root of the copies, or None."""
    root = match_pattern(pattern, tree).root
    return None if root is None else tree.cluster[root]


@define_operation("prop2", make_nullable(LABELS), _validate_copy, pattern=PATTERN, tree=TREE)
def find_diluted(pattern: RootedTree, tree: RootedTree) -> Cluster | None:
    """Return the leaves of one copy, or None."""
    copy = find_diluted_copy(pattern, tree)
    return None if copy is None else copy.leaves


@define_operation("prop4", make_array(LABELS, is_ordered=False), pattern=PATTERN, tree=UNROOTED)
def unrooted_diluted_roots(pattern: RootedTree, tree: UnrootedTree) -> list[Cluster]:
    """Return the name of each node at which a copy is rooted."""
    names = compute_node_names(tree)
    return [names[root] for root in unrooted_copy_roots(pattern, tree)]


@define_operation(
    "prop4", make_nullable(LABELS), _validate_copy_at, pattern=PATTERN, tree=UNROOTED, node=LABELS
)
def find_diluted_at(pattern: RootedTree, tree: UnrootedTree, node: Cluster) -> Cluster | None:
    """Return the leaves of one copy rooted at `node`, or None."""
    copy = find_copy_at(pattern, tree, _find_named_node(tree, node))
    return None if copy is None else copy.leaves


@define_operation(
    "lemma3",
    make_record(distortions=BOOLEAN, contractions=BOOLEAN),
    species=SPECIES,
    transfers=TRANSFERS,
    node=LABELS,
)
def is_conserved(species: RootedTree, transfers: Transfers, node: Cluster) -> dict[str, bool]:
    """Return whether a diluted subtree below `node` avoids recipients, and donors too."""
    history, species_node = apply_transfers(species, transfers), find_species_node(species, node)
    return {
        "distortions": lemma3.is_conserved(history, species_node),
        "contractions": lemma3.is_conserved(history, species_node, donors=True),
    }


@define_operation(
    "prop1",
    make_record(applies=BOOLEAN, accurate=BOOLEAN),
    species=SPECIES,
    first=LABELS,
    second=LABELS,
    gene=MEASURED,
    reach=NUMBER,
    epsilon=NUMBER,
    max_time=NUMBER,
)
def deep_distance(
    species: RootedTree,
    first: Cluster,
    second: Cluster,
    gene: RootedTree,
    reach: Number,
    epsilon: Number,
    max_time: Number,
) -> dict[str, bool]:
    """Return whether the hypothesis and the conclusion of Proposition 1 hold."""
    node_a, node_b = find_species_node(species, first), find_species_node(species, second)
    return {
        "applies": prop1.hypothesis_holds(species, node_a, node_b, max_time),
        "accurate": prop1.copies_are_accurate(species, node_a, node_b, gene, reach, epsilon),
    }
