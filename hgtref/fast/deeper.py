"""The search for deeper dilution, as defined in `hgtref.paper.beyond.deeper_dilution`.

For each gene and each distance j from the pattern's root to the tips, the state is a list of
agreements: sets of tips on which the pattern and the gene tree agree. An agreement is a path of
possible roots, as in `hgtref.fast.copies`, and a score. In a rooted gene tree the path is one node.
The score orders agreements by weight and then by least representative taxon; 0 means none.

Two lists are joined on the subtree of the gene tree that their paths induce. One pass up and one
down give the best score of each list on either side of each edge, so a join takes time near linear
in the number of tips, whatever the size of the gene tree.
"""

from dataclasses import dataclass

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, kernel, nonallocating_kernel
from hgtref._core.threads import ThreadPool
from hgtref.fast.copies import Matches, join_copies, pack_pair, unpack_pair
from hgtref.forest.mrca import LAST_DESCENDANT, PARENT, GeneIndex, find_mrca

type Agreements = list[tuple[int, int]]

_PATH, _SCORE = range(2)
"""The columns of an array of agreements."""

_LEFT, _RIGHT = range(2)
_NODE, _INDUCED_PARENT, _SUBTREE_STOP, _PATH_MARK, _PATH_NODE, _BELOW = range(6)
_ABOVE = _BELOW + 2
_INDUCED_COLUMN_COUNT = _ABOVE + 2
"""The columns of an induced subtree, in preorder.

`_BELOW + side` and `_ABOVE + side` are one list's best scores on the two sides of the edge above a
node. `_PATH_MARK` and `_PATH_NODE` are scratch space for one path.
"""

_INDUCED_NODES_PER_AGREEMENT = 4
"""Each path adds at most its two ends and two MRCAs."""
_MAX_TAXON = 2**31 - 1
_NANOSECONDS_PER_AGREEMENT = 100


@dataclass(frozen=True)
class DeeperSearch:
    """Matches patterns in every gene tree of `index`, with checkpoints `depth` levels apart.

    The state of a match is `(offsets, agreements)`: list j of a gene is the rows of `agreements`
    from `offsets[gene * depth + j]` to the next offset.
    """

    index: GeneIndex
    pool: ThreadPool
    depth: int

    def match_leaf(self, taxon: int, leaves: Int32Array) -> Matches:
        """Match the pattern that is one taxon, whose node in each gene is in `leaves`."""
        present = leaves != NO_INDEX
        copies = np.empty((len(leaves), 1), np.int64)
        agreements = _match_leaves(leaves, taxon, self.index.rooted, self.depth, copies)
        offsets = np.cumulative_sum(present.repeat(self.depth), include_initial=True)
        return Matches(present, copies, (offsets, agreements))

    def match_join(self, left: Matches, right: Matches) -> Matches:
        """Match the join of two patterns. A gene with no species of one matches just the other."""
        gene_count = self.index.gene_count
        sizes, copies = np.empty(gene_count * self.depth, np.int64), np.empty_like(left.copies)
        cost = _NANOSECONDS_PER_AGREEMENT * (len(left.state[1]) + len(right.state[1])) / gene_count
        table = self.index.node_table, self.index.rooted, self.depth
        children = ((child.present, child.copies, *child.state) for child in (left, right))
        parts = self.pool.split(_match_joins, gene_count, cost, *table, *children, sizes, copies)
        state = np.cumulative_sum(sizes, include_initial=True), np.concatenate(parts)
        return Matches(left.present | right.present, copies, state)


@kernel
def _match_leaves(
    leaves: Int32Array, taxon: int, rooted: bool, depth: int, copies: Int64Array
) -> Int64Array:
    """Fill `copies`, and return the agreements: a leaf j levels above the tips weighs 2^j."""
    agreements, count = np.empty((len(leaves) * depth, 2), np.int64), 0
    for gene, leaf in enumerate(leaves):
        copies[gene, 0] = NO_INDEX
        if leaf != NO_INDEX:
            copies[gene, 0] = pack_pair(leaf, taxon if rooted else leaf)
            for distance in range(depth):
                agreements[count, _PATH] = pack_pair(leaf, leaf)
                agreements[count, _SCORE] = pack_pair(1 << distance, _MAX_TAXON - taxon)
                count += 1
    return agreements[:count]


@kernel
def _match_joins(
    first_gene: int,
    stop_gene: int,
    node_table: Int32Array,
    rooted: bool,
    depth: int,
    left: tuple[BoolArray, Int64Array, Int64Array, Int64Array],
    right: tuple[BoolArray, Int64Array, Int64Array, Int64Array],
    sizes: Int64Array,
    copies: Int64Array,
) -> Int64Array:
    """Fill `sizes` and `copies` for a range of genes, and return those genes' agreements."""
    left_present, left_copies, left_offsets, left_agreements = left
    right_present, right_copies, right_offsets, right_agreements = right
    output: Agreements = [(0, 0) for _ in range(0)]
    induced = np.empty((0, _INDUCED_COLUMN_COUNT), np.int64)
    for gene in range(first_gene, stop_gene):
        has_both = left_present[gene] and right_present[gene]
        copies[gene, 0] = NO_INDEX if has_both else max(left_copies[gene, 0], right_copies[gene, 0])
        for distance in range(depth):
            # A checkpoint joins majorities of the tips, which are depth - 1 below its children.
            is_checkpoint = has_both and distance == 0
            source = gene * depth + ((distance - 1) % depth if has_both else distance)
            lefts = left_agreements[left_offsets[source] : left_offsets[source + 1]]
            rights = right_agreements[right_offsets[source] : right_offsets[source + 1]]
            output_start = len(output)
            if len(lefts) and len(rights):
                capacity = _INDUCED_NODES_PER_AGREEMENT * (len(lefts) + len(rights))
                if capacity > len(induced):
                    induced = np.empty((2 * capacity, _INDUCED_COLUMN_COUNT), np.int64)
                min_score = pack_pair((1 << depth) // 4 + 1 if is_checkpoint else 1, 0)
                node_count = _score_edges(node_table, rooted, lefts, rights, min_score, induced)
                _append_joins(node_table, rooted, induced[:node_count], output)
            if is_checkpoint:
                for row in range(output_start, len(output)):
                    path, score = output[row]
                    output[row] = path, pack_pair(1, unpack_pair(score)[1])
                    if rooted:  # There is at most one row (Lemma 4).
                        taxon = _MAX_TAXON - unpack_pair(score)[1]
                        copies[gene, 0] = pack_pair(unpack_pair(path)[0], taxon)
            else:  # Either child may be dropped.
                for side in (lefts, rights):
                    for row in range(len(side)):
                        output.append((side[row, _PATH], side[row, _SCORE]))
            sizes[gene * depth + distance] = len(output) - output_start
        if has_both and not rooted:  # The children are checkpoints; every join gives one path.
            source = gene * depth
            for left_row in range(left_offsets[source], left_offsets[source + 1]):
                for right_row in range(right_offsets[source], right_offsets[source + 1]):
                    paths = left_agreements[left_row, _PATH], right_agreements[right_row, _PATH]
                    copies[gene, 0] = max(copies[gene, 0], join_copies(node_table, rooted, *paths))
    agreements = np.empty((len(output), 2), np.int64)
    for row in range(len(output)):
        agreements[row, _PATH], agreements[row, _SCORE] = output[row]
    return agreements


@nonallocating_kernel
def _score_edges(
    node_table: Int32Array,
    rooted: bool,
    lefts: Int64Array,
    rights: Int64Array,
    min_score: int,
    induced: Int64Array,
) -> int:
    """Fill `induced` for the agreements that reach `min_score`. Return its number of nodes."""
    node_count = 0
    for agreements in (lefts, rights):
        for row in range(len(agreements)):
            if agreements[row, _SCORE] >= min_score:
                for node in unpack_pair(agreements[row, _PATH]):
                    node_count = _insert_node(induced, node_count, node)
    end_count = node_count
    for index in range(1, end_count):
        neighbours = induced[index - 1, _NODE], induced[index, _NODE]
        induced[index, _PATH_NODE] = find_mrca(node_table, *neighbours)
    for index in range(1, end_count):
        node_count = _insert_node(induced, node_count, induced[index, _PATH_NODE])
    induced = induced[:node_count]
    _link_nodes(node_table, induced)
    for side, agreements in enumerate((lefts, rights)):
        for row in range(len(agreements)):
            if agreements[row, _SCORE] >= min_score:
                path, score = agreements[row, _PATH], agreements[row, _SCORE]
                _score_path(induced, rooted, side, path, score)
        _propagate_scores(induced, rooted, side)
    return node_count


@inlined_kernel
def _find_index(induced: Int64Array, node_count: int, node: int) -> int:
    """Return the first index whose node is not less than `node`, by bisection."""
    low, high = 0, node_count
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if induced[middle, _NODE] < node else (low, middle)
    return low


@inlined_kernel
def _insert_node(induced: Int64Array, node_count: int, node: int) -> int:
    """Add `node` to the sorted column `_NODE` unless it is there. Return the new node count."""
    position = _find_index(induced, node_count, node)
    if position < node_count and induced[position, _NODE] == node:
        return node_count
    for index in range(node_count, position, -1):
        induced[index, _NODE] = induced[index - 1, _NODE]
    induced[position, _NODE] = node
    return node_count + 1


@inlined_kernel
def _link_nodes(node_table: Int32Array, induced: Int64Array) -> None:
    """Set each induced node's parent and subtree range, and clear its scores."""
    for index in range(len(induced)):
        parent, node = index - 1, induced[index, _NODE]
        while parent != NO_INDEX and node_table[induced[parent, _NODE], LAST_DESCENDANT] < node:
            induced[parent, _SUBTREE_STOP] = index
            parent = induced[parent, _INDUCED_PARENT]
        induced[index, _INDUCED_PARENT], induced[index, _SUBTREE_STOP] = parent, len(induced)
        induced[index, _PATH_MARK] = NO_INDEX
        for column in range(_BELOW, _INDUCED_COLUMN_COUNT):
            induced[index, column] = 0


@inlined_kernel
def _score_path(induced: Int64Array, rooted: bool, side: int, path: int, score: int) -> None:
    """Record one agreement on each edge that leaves a root on its path."""
    first_node, last_node = unpack_pair(path)
    first = _find_index(induced, len(induced), first_node)
    last = first if rooted else _find_index(induced, len(induced), last_node)
    induced[first, _PATH_MARK] = induced[last, _PATH_MARK] = path
    induced[0, _PATH_NODE], root_count = first, int(first == last and not rooted)
    earlier, later = first, last
    while earlier != later:
        later = induced[later, _INDUCED_PARENT]
        if later != earlier:
            induced[later, _PATH_MARK], induced[root_count, _PATH_NODE] = path, later
            root_count += 1
        earlier, later = min(earlier, later), max(earlier, later)
    if first == last or earlier != first:
        induced[earlier, _BELOW + side] = max(induced[earlier, _BELOW + side], score)
    for index in range(root_count):
        root = induced[index, _PATH_NODE]
        child = root + 1
        while child < induced[root, _SUBTREE_STOP]:
            if induced[child, _PATH_MARK] != path:
                induced[child, _ABOVE + side] = max(induced[child, _ABOVE + side], score)
            child = induced[child, _SUBTREE_STOP]


@inlined_kernel
def _propagate_scores(induced: Int64Array, rooted: bool, side: int) -> None:
    """Extend each score to the edges that lead to the edge that has it."""
    below, above = _BELOW + side, _ABOVE + side
    for index in range(len(induced) - 1, 0, -1):
        parent = induced[index, _INDUCED_PARENT]
        induced[parent, below] = max(induced[parent, below], induced[index, below])
    for parent in range(0 if rooted else len(induced)):
        best = second_best = induced[parent, above]
        child = parent + 1
        while child < induced[parent, _SUBTREE_STOP]:
            second_best = max(second_best, min(best, induced[child, below]))
            best = max(best, induced[child, below])
            child = induced[child, _SUBTREE_STOP]
        child = parent + 1
        while child < induced[parent, _SUBTREE_STOP]:
            elsewhere = second_best if induced[child, below] == best else best
            induced[child, above] = max(induced[child, above], elsewhere)
            child = induced[child, _SUBTREE_STOP]


@inlined_kernel
def _join_scores(induced: Int64Array, a: int, a_column: int, b: int, b_column: int) -> int:
    """Return the best score of a left agreement at one edge with a right one at another, or 0."""
    best = 0
    for a_side, b_side in ((_LEFT, _RIGHT), (_RIGHT, _LEFT)):
        a_weight, a_rank = unpack_pair(induced[a, a_column + a_side])
        b_weight, b_rank = unpack_pair(induced[b, b_column + b_side])
        if a_weight and b_weight:
            best = max(best, pack_pair(a_weight + b_weight, max(a_rank, b_rank)))
    return best


@kernel
def _append_joins(
    node_table: Int32Array, rooted: bool, induced: Int64Array, output: Agreements
) -> None:
    """Append the joins that are rooted at an induced node, or inside the edge above it."""
    for index in range(len(induced)):
        node, parent = induced[index, _NODE], induced[index, _INDUCED_PARENT]
        parent_node, stop = induced[max(parent, 0), _NODE], induced[index, _SUBTREE_STOP]
        score = _join_scores(induced, index, _BELOW, index, _ABOVE)
        if score and node_table[node, PARENT] != parent_node:
            output.append((pack_pair(parent_node, node), score))
        best, child = 0, index + 1
        while child < stop:
            score = _join_scores(induced, child, _BELOW, index, _ABOVE)
            if score:
                output.append((pack_pair(parent_node, induced[child, _NODE]), score))
            sibling = induced[child, _SUBTREE_STOP]
            while sibling < stop:
                score = _join_scores(induced, child, _BELOW, sibling, _BELOW)
                best = max(best, score)
                if score and not rooted:
                    path = pack_pair(induced[child, _NODE], induced[sibling, _NODE])
                    output.append((path, score))
                sibling = induced[sibling, _SUBTREE_STOP]
            child = induced[child, _SUBTREE_STOP]
        if best and rooted:
            output.append((pack_pair(node, node), best))
