"""Operations with deeper dilution, whose checkpoints are `depth` levels apart."""

from typing import Any

from hgtref._core.termination import TerminationReason
from hgtref.conform.codec import (
    BOOLEAN,
    INTEGER,
    LABELS,
    MEASURED,
    PATTERN,
    TREE,
    UNROOTED,
    LimitError,
    make_array,
    make_nullable,
)
from hgtref.conform.operation import define_operation
from hgtref.conform.reference.copies import compute_node_names
from hgtref.conform.reference.reconstruction import (
    make_gene_list,
    make_reconstruction,
    summarize_steps,
)
from hgtref.errors import InputError
from hgtref.paper.beyond import deeper_dilution
from hgtref.paper.beyond import deeper_theorem1 as unrooted_search
from hgtref.paper.beyond import deeper_theorem2 as rooted_search
from hgtref.paper.trees import Cluster, RootedTree, UnrootedTree

MAX_DEPTH = 10


def _validate_depth(depth: int) -> None:
    deeper_dilution.validate_depth(depth)
    if depth > MAX_DEPTH:
        raise LimitError(f"{depth} exceeds the limit of {MAX_DEPTH}")


_DEPTH = INTEGER.with_validation(_validate_depth)


@define_operation("def11", BOOLEAN, pattern=PATTERN, leaves=LABELS, depth=_DEPTH)
def is_deeper_diluted_subtree(pattern: RootedTree, leaves: Cluster, depth: int) -> bool:
    """Return True if `leaves` is the leaf set of a diluted subtree at this `depth`."""
    if not leaves <= pattern.leaves:
        raise InputError("leaves must be a subset of the leaves of pattern")
    return bool(leaves) and deeper_dilution.is_diluted_subtree(
        pattern.spanning(leaves, pattern.root), pattern, depth
    )


@define_operation("lemma4", make_nullable(LABELS), pattern=PATTERN, tree=TREE, depth=_DEPTH)
def deeper_diluted_root(pattern: RootedTree, tree: RootedTree, depth: int) -> Cluster | None:
    """Return the cluster of the root of the copies, or None."""
    root = rooted_search.find_copy_root(pattern, tree, depth)
    return None if root is None else tree.cluster[root]


@define_operation(
    "prop4", make_array(LABELS, is_ordered=False), pattern=PATTERN, tree=UNROOTED, depth=_DEPTH
)
def deeper_unrooted_roots(pattern: RootedTree, tree: UnrootedTree, depth: int) -> list[Cluster]:
    """Return the name of each node at which a copy is rooted."""
    names = compute_node_names(tree)
    return [names[root] for root in unrooted_search.find_copy_roots(pattern, tree, depth)]


@define_operation(
    "theorem2",
    make_reconstruction(TREE, TerminationReason.NO_VOTES),
    genes=make_gene_list(MEASURED),
    depth=_DEPTH,
)
def deeper_theorem2(genes: list[RootedTree], depth: int) -> dict[str, Any]:
    """Return the rooted tree and the joins of Theorem 2's algorithm."""
    linkage = rooted_search.link_clusters(genes, depth)
    return {"tree": linkage.tree, **summarize_steps(linkage.steps, linkage.stall)}


@define_operation(
    "theorem1",
    make_reconstruction(UNROOTED, TerminationReason.NO_CHERRY, TerminationReason.AMBIGUOUS),
    genes=make_gene_list(UNROOTED),
    depth=_DEPTH,
)
def deeper_theorem1(genes: list[UnrootedTree], depth: int) -> dict[str, Any]:
    """Return the unrooted tree and the joins of Theorem 1's algorithm."""
    picking = unrooted_search.pick_cherries(genes, depth)
    return {"tree": picking.tree, **summarize_steps(picking.steps, picking.stall)}
