"""Definition 12 by brute force: compare every real subtree with every diluted subtree."""

from collections.abc import Callable, Iterable
from functools import cache

from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees
from hgtref.paper.model.def05_real_subtree import iter_real_subtrees
from hgtref.paper.trees import Cluster, Node, RootedTree, UnrootedTree

Copy = tuple[Node, Cluster]
"""A real subtree, as its root and its leaves."""


def _get_canonical_form(tree: RootedTree) -> str:
    """Return the text that two trees share exactly when they are leafsomorphic (Definition 6)."""
    return tree.suppressed().newick(lengths=False)


def _list_diluted_forms(pattern: RootedTree) -> set[str]:
    return set(map(_get_canonical_form, diluted_subtrees(pattern)))


def _index_real_subtrees(gene: RootedTree | UnrootedTree) -> dict[str, set[Copy]]:
    """Return the real subtrees by their form: for an unrooted gene, those of every rooting."""
    if isinstance(gene, RootedTree):
        rootings = [gene]
    else:
        rootings = [gene.rooted_at(node) for node in gene.neighbours if isinstance(node, int)]
        rootings += map(RootedTree.of, gene.leaves)
    by_form: dict[str, set[Copy]] = {}
    for rooting in rootings:
        for part in iter_real_subtrees(rooting):
            by_form.setdefault(_get_canonical_form(part), set()).add((part.root, part.leaves))
    return by_form


class BruteForce:
    """Caches the subtrees of each tree. Equal trees must have the same node ids."""

    def __init__(self) -> None:
        self._diluted, self._real = cache(_list_diluted_forms), cache(_index_real_subtrees)

    def find_copies(self, pattern: RootedTree, gene: RootedTree | UnrootedTree) -> set[Copy]:
        """Return every real subtree of the gene that copies a diluted subtree of the pattern."""
        real = self._real(gene)
        return {copy for form in self._diluted(pattern) for copy in real.get(form, ())}

    def find_roots(self, pattern: RootedTree, gene: RootedTree | UnrootedTree) -> set[Node]:
        """Return the roots of those copies."""
        return {root for root, _ in self.find_copies(pattern, gene)}


class ClusterBruteForce:
    """Tests each diluted subtree of a pattern by its clusters, which scales to larger genes.

    Two rooted trees on one leaf set are leafsomorphic if and only if they have the same clusters.
    """

    def __init__(
        self, list_diluted: Callable[[RootedTree], Iterable[RootedTree]] = diluted_subtrees
    ) -> None:
        self._list_clusters = cache(
            lambda pattern: {
                part.leaves: set(part.cluster.values()) for part in list_diluted(pattern)
            }
        )

    def find_copies(self, pattern: RootedTree, gene: RootedTree | UnrootedTree) -> set[Copy]:
        """Return every real subtree of the gene that copies a diluted subtree of the pattern."""
        if isinstance(gene, UnrootedTree):
            rootings = (gene.rooted_at(node) for node in gene.neighbours if isinstance(node, int))
            return {
                (root, leaves)
                for rooting in rootings
                for root, leaves in self.find_copies(pattern, rooting)
                if root == rooting.root
            }
        return {
            (gene.mrca(*leaves), leaves)
            for leaves, clusters in self._list_clusters(pattern).items()
            if {cluster & leaves for cluster in gene.cluster.values()} - {frozenset()} == clusters
        }
