"""The deterministic half of Definition 4: the gene tree that results from a list of transfers.

The paper edits the tree from the root down and then prunes it. Tracing the sampled genes back from
the present gives the pruned tree directly: a lineage that reaches a recipient moves to the donor,
and lineages on one branch coalesce, immediately or, under ILS, after an exponential time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import NodeTable, build_preorder_forest
from hgtref.simulation.species import DatedTree
from hgtref.simulation.transfers import Transfers


@dataclass(frozen=True, eq=False)
class Genealogies:
    """Rooted binary gene trees under construction, with one row of each array per gene.

    With n possible leaves, nodes `0 … n - 1` are the leaves. Nodes above `root` are unused.
    """

    leaf_taxon: Int32Array
    """The species of each possible leaf, for all genes."""
    children: Int32Array
    """`children[gene, i]` holds the two children of node `n + i`."""
    length: FloatArray
    """The length of the branch above each node."""
    root: Int32Array

    def to_forest(self, names: tuple[str, ...]) -> Forest:
        """Return the trees in preorder."""
        gene_count, node_count = self.length.shape
        leaf_count = len(self.leaf_taxon)
        offsets = np.arange(gene_count) * node_count
        is_used = self.children[:, :, 0] != NO_INDEX
        children = (self.children + offsets[:, np.newaxis, np.newaxis])[is_used]
        parent = np.arange(self.length.size)  # an unused node is its own parent, so unreachable
        parent[children] = (offsets[:, np.newaxis] + np.arange(leaf_count, node_count))[
            is_used, np.newaxis
        ]
        parent[offsets + self.root] = NO_PARENT
        length = self.length.flatten()
        length[offsets + self.root] = np.nan
        taxon = np.full(self.length.shape, INTERNAL_NODE, np.int32)
        taxon[:, :leaf_count] = self.leaf_taxon
        is_second_child = np.zeros(len(parent), np.bool_)
        is_second_child[children[:, 1]] = True
        nodes = NodeTable(parent, taxon.ravel(), length, np.full(len(parent), np.nan))
        return build_preorder_forest(names, nodes, np.argsort(is_second_child, kind="stable"))


def apply_transfers(
    species_tree: DatedTree, transfers: Transfers, substitution_rate: float | FloatArray = 1.0
) -> Forest:
    """Return each gene's pruned, rooted tree after the given events.

    Parameters
    ----------
    species_tree : DatedTree
        The tree whose branches `transfers` refers to.
    transfers : Transfers
        The events of each gene.
    substitution_rate : float or FloatArray
        μ, or μ(e) for the branch above each node, or a row of these for each gene.

    Raises
    ------
    InputError
        If an event lies on a branch that does not exist at its age. A branch includes its older
        end, and not its younger.
    """
    for branches in transfers.recipient, transfers.donor:
        if ((branches < 1) | (branches >= len(species_tree.parent))).any():
            raise InputError("a transfer names a branch that the species tree does not have")
        min_age, max_age = species_tree.age[branches], species_tree.parent_age[branches]
        if not ((min_age < transfers.age) & (transfers.age <= max_age)).all():
            raise InputError("a transfer lies on a branch that does not exist at its time")
    is_sampled = np.ones((len(transfers), len(species_tree.names)), np.bool_)
    unused_rng = np.random.default_rng(0)
    trees, _ = trace_genes(species_tree, transfers, substitution_rate, is_sampled, 0.0, unused_rng)
    return trees.to_forest(species_tree.names)


def trace_genes(
    locus_tree: DatedTree,
    transfers: Transfers,
    substitution_rate: float | FloatArray,
    is_sampled: BoolArray,
    mean_coalescence_time: float,
    rng: Generator,
) -> tuple[Genealogies, BoolArray]:
    """Trace each gene back from the species that have it.

    Parameters
    ----------
    locus_tree, transfers, substitution_rate
        As for `apply_transfers`.
    is_sampled : BoolArray
        `is_sampled[gene, taxon]` is true if the gene's copies in that species are leaves.
    mean_coalescence_time : float
        The mean time for two lineages on one branch to coalesce.
    rng : Generator
        Unused if `mean_coalescence_time` is 0.

    Returns
    -------
    Genealogies
        The gene trees.
    BoolArray
        For each event, whether the transferred copy has a sampled descendant.
    """
    is_leaf = locus_tree.taxon != INTERNAL_NODE
    leaf_taxon = locus_tree.taxon[is_leaf]
    gene_count, leaf_count = len(transfers), len(leaf_taxon)
    trees = Genealogies(
        leaf_taxon,
        np.full((gene_count, leaf_count - 1, 2), NO_INDEX, np.int32),
        np.zeros((gene_count, 2 * leaf_count - 1)),
        np.empty(gene_count, np.int32),
    )
    has_descendants = np.zeros(len(transfers.age), np.bool_)
    _trace_lineages(
        locus_tree.taxon,
        locus_tree.second_child,
        locus_tree.age,
        locus_tree.epoch_nodes[locus_tree.second_child[locus_tree.epoch_nodes] != NO_INDEX],
        transfers.start,
        transfers.age,
        transfers.recipient,
        transfers.donor,
        np.full((gene_count, len(is_leaf)), substitution_rate, np.float64),
        is_sampled,
        float(mean_coalescence_time),
        rng,
        trees.children,
        trees.length,
        trees.root,
        has_descendants,
    )
    return trees, has_descendants


@kernel
def _trace_lineages(
    taxon: Int32Array,
    second_child: Int32Array,
    age: FloatArray,
    internal_nodes: Int32Array,
    event_start: Int64Array,
    event_age: FloatArray,
    recipient: Int32Array,
    donor: Int32Array,
    substitution_rate: FloatArray,
    is_sampled: BoolArray,
    mean_coalescence_time: float,
    rng: Generator,
    children: Int32Array,
    length: FloatArray,
    root: Int32Array,
    has_descendants: BoolArray,
) -> None:
    """Fill the last four arguments. `internal_nodes` are in order of decreasing age."""
    leaf_count = children.shape[1] + 1
    # The gene lineages on a branch form a circular linked list of `size[branch]` nodes.
    size = np.empty(len(taxon), np.int32)
    head = np.empty(len(taxon), np.int32)
    successor = np.empty(len(taxon), np.int32)
    traced_age = np.empty(len(taxon))

    def pop_lineage(branch: int) -> int:
        """Remove a lineage from a branch: a uniform one under ILS, and otherwise any."""
        for _ in range(int(rng.random() * size[branch]) if mean_coalescence_time > 0 else 0):
            head[branch] = successor[head[branch]]
        lineage = successor[head[branch]]
        successor[head[branch]] = successor[lineage]
        size[branch] -= 1
        return int(lineage)

    def splice_lineages(branch: int, member: int, count: int) -> None:
        if size[branch] > 0:
            old_head = head[branch]
            successor[old_head], successor[member] = successor[member], successor[old_head]
        head[branch] = member
        size[branch] += count

    def advance_branch(gene: int, branch: int, stop_age: float, next_node: int) -> int:
        """Trace a branch back to `stop_age`, and return the gene's next unused node."""
        while size[branch] > (branch == 0):
            count = size[branch]
            wait = 0.0 if count > 1 else np.inf
            if count > 1 and mean_coalescence_time > 0:
                wait = -np.log1p(-rng.random()) * mean_coalescence_time * 2 / count / (count - 1)
            remaining = stop_age - traced_age[branch]
            lineage = head[branch]
            for _ in range(count):
                length[gene, lineage] += min(wait, remaining) * substitution_rate[gene, branch]
                lineage = successor[lineage]
            if wait > remaining:
                break
            traced_age[branch] = min(stop_age, traced_age[branch] + wait)
            for side in range(2):
                children[gene, next_node - leaf_count, side] = pop_lineage(branch)
            successor[next_node] = next_node
            splice_lineages(branch, next_node, 1)
            next_node += 1
        traced_age[branch] = stop_age
        return next_node

    for gene in range(len(root)):
        next_node = 0
        for branch in range(len(taxon)):
            size[branch] = taxon[branch] != INTERNAL_NODE and is_sampled[gene, taxon[branch]]
            head[branch], successor[branch], traced_age[branch] = next_node, branch, age[branch]
            next_node += taxon[branch] != INTERNAL_NODE
        event, epoch, side = event_start[gene + 1] - 1, len(internal_nodes) - 1, 0
        while True:
            # Each step moves the lineages of one branch to another: a recipient's to its donor, or
            # a child's to its parent. The last step traces the root's until they have coalesced.
            current_event = NO_INDEX
            if epoch < 0:
                source, target, now = 0, 0, np.inf
            elif event >= event_start[gene] and event_age[event] <= age[internal_nodes[epoch]]:
                source, target, now = recipient[event], donor[event], event_age[event]
                current_event, event = event, event - 1
            else:
                target = internal_nodes[epoch]
                source, now = second_child[target] if side else target + 1, age[target]
                epoch, side = epoch - side, 1 - side
            for branch in (source, target):
                next_node = advance_branch(gene, branch, now, next_node)
            if source == 0:
                break
            if current_event != NO_INDEX:
                has_descendants[current_event] = size[source] > 0
            if source != target and size[source] > 0:
                splice_lineages(target, head[source], size[source])
                size[source] = 0
        root[gene] = head[0]
