"""Turn one gene's rooted splits into the links along which messages pass.

A link leads from a child clade to its parent. Its factors are likelihood ratios against the Yule
model, under which a tree of n leaves has about 2n / (s (s + 1)) clades of size s.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array, Record, RecordArray
from hgtref._core.jit import inlined_kernel, kernel
from hgtref.forest import INTERNAL_NODE
from hgtref.inference.likelihood.rooting import NO_HEIGHT, RootedGraph
from hgtref.inference.likelihood.settings import Settings

LINK_DTYPE = np.dtype(
    [(name, "u4") for name in ("child", "parent", "sibling")]
    + [("sibling_class", "u2"), ("is_shortcut", "u2")]
    + [(name, "f4") for name in ("shape", "rescale", "match", "height", "height_weight")]
)
"""`shape` is the inverse Yule probability of the split, `rescale` converts a weight on the child to
one on the parent, and `match` is the whole factor of a speciation. A shortcut repeats another link
with an ancestor as its parent. `height_weight` is the inverse null density of `height`, or 0; until
`transform_heights` has run, it holds the size of the parent."""
NODE_DTYPE = np.dtype(
    [(name, "u4") for name in ("link_start", "link_stop", "incoming_start", "incoming_stop")]
    + [(name, "f4") for name in ("probability", "height", "stem_length", "size", "is_root")]
)
"""A clade, with its ranges in `GeneGraph.links` and in `GeneGraph.incoming`."""
TIP_DTYPE = np.dtype([("taxon", "i4"), ("clade", "u4"), ("weight", "f4")])
"""A clade that the lineage of a species may carry at the present."""

SIZE_CLASSES_PER_DOUBLING = 4
MAX_EXACT_SIZE = 8
ANY_SIZE_CLASS = 0
"""The size class of a sibling inside an implicit polytomy."""
_BITS_PER_WORD = 64


class GeneGraph(NamedTuple):
    """The likely rooted clades of one gene, and the links between them."""

    clades: RecordArray
    links: RecordArray
    """Sorted by child."""
    incoming: Int32Array
    """Indices into `links`, sorted by parent."""
    tips: RecordArray


@inlined_kernel
def get_size_class(size: int) -> int:
    """Return the class of a clade size: the size itself if small, and logarithmic beyond."""
    if size <= MAX_EXACT_SIZE:
        return size
    return MAX_EXACT_SIZE + int(np.ceil(SIZE_CLASSES_PER_DOUBLING * np.log2(size / MAX_EXACT_SIZE)))


@kernel
def build_gene_graph(
    clades: RecordArray, graph: RootedGraph, copy_counts: Int32Array, settings: Settings
) -> GeneGraph:
    """Return the links of the likely splits. `copy_counts` is empty for a single-copy gene.

    Each large polytomy gets one extra clade, which stands for any union of its subtrees.
    """
    table, joint, root = graph.splits, graph.split_probability, len(clades)
    leaf_count, polytomy_count = graph.clade_size[root], 0
    for row in range(len(table)):
        polytomy_count = max(polytomy_count, table[row, 3] + 1)
    clade_count = root + 1 + polytomy_count
    probability, size = np.ones(clade_count), np.zeros(clade_count)
    for clade in range(root + 1):
        probability[clade], size[clade] = graph.clade_probability[clade], graph.clade_size[clade]
    redundancy = _compute_redundancy(clades, graph, copy_counts, settings)
    degree, shortcuts, shortcut_weight = _list_shortcuts(
        clades, graph, redundancy, size, polytomy_count, settings
    )
    closure_start, closure, closure_weight = _close_shortcuts(
        shortcuts, shortcut_weight, clade_count, settings
    )

    # The links before shortcuts are added: two for each split, and two kinds in a polytomy.
    base, count = np.zeros(2 * len(table) + polytomy_count, LINK_DTYPE), 0
    height, exit_fraction = np.zeros(clade_count), np.zeros(polytomy_count)
    for row in range(len(table)):
        parent, polytomy = table[row, 0], table[row, 3]
        if joint[row] <= settings.min_split_probability:
            continue
        height[parent] += graph.split_height[row] * joint[row] / probability[parent]
        if polytomy != NO_INDEX:
            if parent < root and clades[parent]["polytomy"] != polytomy:
                union, fraction = root + 1 + polytomy, joint[row] / (degree[polytomy] - 2)
                exit_fraction[polytomy] += fraction
                _fill_polytomy_link(base[count], union, parent, fraction, leaf_count / size[union])
                count += 1
            continue
        for side in range(2):
            child, sibling, link = table[row, 1 + side], table[row, 2 - side], base[count]
            count += 1
            link["child"], link["parent"], link["sibling"] = child, parent, sibling
            link["sibling_class"] = get_size_class(graph.clade_size[sibling])
            shape = (size[parent] - 1) / 2
            rescale = joint[row] * size[parent] * (size[parent] + 1)
            rescale /= probability[child] * size[child] * (size[child] + 1)
            rarity = probability[sibling] * size[sibling] * (size[sibling] + 1) / (2 * leaf_count)
            link["shape"], link["rescale"] = shape, rescale
            link["match"] = shape * rescale / rarity
            link["match"] /= 1 + settings.match_discount * size[parent] / leaf_count
            if parent == root:
                link["match"] /= (leaf_count + 1) / 2  # every tree has one clade of size n
                link["rescale"] *= settings.root_arrival_factor
            if len(redundancy):
                link["rescale"] *= 1 - redundancy[row, side]
            link["height"], link["height_weight"] = graph.split_height[row], size[parent]
    for polytomy in range(polytomy_count):
        if degree[polytomy]:
            union = root + 1 + polytomy
            fraction = 1 - exit_fraction[polytomy]
            _fill_polytomy_link(base[count], union, union, fraction, leaf_count / size[union])
            count += 1

    tip_count, link_count = 0, 0
    cursor = np.zeros((clade_count, 2), np.int64)
    index = np.full(clade_count, NO_INDEX, np.int64)
    for clade in range(root):
        if clades[clade]["taxon"] != INTERNAL_NODE:
            tip_count += closure_start[clade + 1] - closure_start[clade]
            for ancestor in closure[closure_start[clade] : closure_start[clade + 1]]:
                index[ancestor] = 0
    for link in base[:count]:
        index[link["child"]] = 0
        for ancestor in closure[closure_start[link["parent"]] : closure_start[link["parent"] + 1]]:
            cursor[link["child"], 0] += 1
            cursor[ancestor, 1] += 1
            index[ancestor] = 0
            link_count += 1
    nodes, node_count, link_stop, incoming_stop = np.empty(clade_count, NODE_DTYPE), 0, 0, 0
    for clade in range(clade_count):
        if index[clade] != NO_INDEX:
            index[clade], node = node_count, nodes[node_count]
            node_count += 1
            node["link_start"] = node["link_stop"] = link_stop
            node["incoming_start"] = node["incoming_stop"] = incoming_stop
            link_stop, incoming_stop = (
                link_stop + cursor[clade, 0],
                incoming_stop + cursor[clade, 1],
            )
            node["probability"], node["height"] = probability[clade], height[clade]
            node["stem_length"] = clades[clade]["stem_length"] if clade < root else 0
            node["size"], node["is_root"] = size[clade], clade == root
    links, incoming = np.empty(link_count, LINK_DTYPE), np.empty(link_count, np.int32)
    for source in range(count):
        parent = base[source]["parent"]
        for row in range(closure_start[parent], closure_start[parent + 1]):
            child, ancestor = nodes[index[base[source]["child"]]], nodes[index[closure[row]]]
            incoming[ancestor["incoming_stop"]] = child["link_stop"]
            links[child["link_stop"]] = base[source]
            link = links[child["link_stop"]]
            child["link_stop"] += 1
            ancestor["incoming_stop"] += 1
            link["child"], link["sibling"] = index[link["child"]], index[link["sibling"]]
            link["parent"], link["is_shortcut"] = index[closure[row]], row > closure_start[parent]
            link["rescale"] *= closure_weight[row]
            link["match"] *= closure_weight[row]
    tips, tip_count = np.empty(tip_count, TIP_DTYPE), 0
    for clade in range(root):
        taxon = clades[clade]["taxon"]
        if taxon != INTERNAL_NODE:
            for row in range(closure_start[clade], closure_start[clade + 1]):
                tip, tip_count = tips[tip_count], tip_count + 1
                tip["taxon"], tip["clade"] = taxon, index[closure[row]]
                tip["weight"] = closure_weight[row] / (
                    copy_counts[taxon] if len(copy_counts) else 1
                )
    return GeneGraph(nodes[:node_count].copy(), links, incoming, tips)


@inlined_kernel
def _fill_polytomy_link(
    link: Record, union: int, parent: int, fraction: float, match: float
) -> None:
    link["child"], link["sibling"], link["parent"] = union, union, parent
    link["sibling_class"], link["shape"] = ANY_SIZE_CLASS, 1
    link["rescale"], link["match"], link["height"] = fraction, fraction * match, NO_HEIGHT


@kernel
def _list_shortcuts(
    clades: RecordArray,
    graph: RootedGraph,
    redundancy: FloatArray,
    size: FloatArray,
    polytomy_count: int,
    settings: Settings,
) -> tuple[Int64Array, Int32Array, FloatArray]:
    """Return the degree of each polytomy, and the steps from child to parent that need no event.

    A subtree of a polytomy is also a union of its subtrees. At a duplication, a lineage passes its
    paralog in proportion to the species that they share. The sizes of unions go into `size`.
    """
    table, joint, root = graph.splits, graph.split_probability, len(clades)
    shortcuts, weight, count = np.empty((2 * len(table), 2), np.int32), np.empty(2 * len(table)), 0
    degree, exit_probability = np.zeros(polytomy_count, np.int64), np.zeros(polytomy_count)
    pooled, pool_of = np.zeros(root), np.zeros(root, np.int64)
    for row in range(len(table)):
        parent, polytomy = table[row, 0], table[row, 3]
        if polytomy != NO_INDEX and parent < root and clades[parent]["polytomy"] != polytomy:
            degree[polytomy] += 1
            exit_probability[polytomy] += joint[row]
            size[root + 1 + polytomy] += joint[row] * size[parent]
        for side in range(2):
            child = table[row, 1 + side]
            if polytomy != NO_INDEX and clades[child]["polytomy"] != polytomy:
                pooled[child], pool_of[child] = pooled[child] + joint[row], root + 1 + polytomy
            elif polytomy == NO_INDEX and len(redundancy) and redundancy[row, side] > 0:
                shortcuts[count, 0], shortcuts[count, 1] = child, parent
                weight[count] = redundancy[row, side] * joint[row] / graph.clade_probability[child]
                count += 1
    for polytomy in range(polytomy_count):
        size[root + 1 + polytomy] += (1 - exit_probability[polytomy]) * size[root]
    for child in range(root):
        if pooled[child] > settings.min_split_probability:
            shortcuts[count, 0], shortcuts[count, 1] = child, pool_of[child]
            weight[count], count = pooled[child] / graph.clade_probability[child], count + 1
    return degree, shortcuts[:count], weight[:count]


@kernel
def _compute_redundancy(
    clades: RecordArray, graph: RootedGraph, copy_counts: Int32Array, settings: Settings
) -> FloatArray:
    """Return, for each split and child, a power of the fraction of the sibling's species in it."""
    table = graph.splits
    redundancy = np.zeros((len(table) if len(copy_counts) else 0, 2))
    if len(copy_counts) == 0:
        return redundancy
    word_count = len(copy_counts) // _BITS_PER_WORD + 1
    species = np.zeros((len(clades) + 1, word_count), np.int64)
    species_count = np.zeros(len(clades) + 1, np.int64)
    for clade in range(len(clades)):
        taxon = clades[clade]["taxon"]
        if taxon != INTERNAL_NODE:
            species[clade, taxon // _BITS_PER_WORD] = np.int64(1) << (taxon % _BITS_PER_WORD)
            species_count[clade] = 1
    for row in range(len(table)):
        parent, left, right = table[row, 0], table[row, 1], table[row, 2]
        if species_count[parent] == 0 and species_count[left] and species_count[right]:
            for word in range(word_count):
                bits = species[parent, word] = species[left, word] | species[right, word]
                while bits:
                    bits, species_count[parent] = bits & (bits - 1), species_count[parent] + 1
        if graph.split_probability[row] > settings.min_split_probability:
            shared_count = species_count[left] + species_count[right] - species_count[parent]
            redundancy[row, 0] = (shared_count / species_count[right]) ** settings.paralog_exponent
            redundancy[row, 1] = (shared_count / species_count[left]) ** settings.paralog_exponent
    return redundancy


@kernel
def _close_shortcuts(
    shortcuts: Int32Array, weight: FloatArray, clade_count: int, settings: Settings
) -> tuple[Int64Array, Int64Array, FloatArray]:
    """Return a CSR table of each clade itself, followed by the clades that shortcuts lead it to."""
    first, following = np.full(clade_count, NO_INDEX), np.empty(len(weight), np.int64)
    for row in range(len(weight)):
        following[row], first[shortcuts[row, 0]] = first[shortcuts[row, 0]], row
    capacity = clade_count + min(len(weight), clade_count) * settings.max_shortcut_count
    start = np.zeros(clade_count + 1, np.int64)
    closure, closure_weight, count = np.empty(capacity, np.int64), np.empty(capacity), 0
    for clade in range(clade_count):
        closure[count], closure_weight[count] = clade, 1
        source, count = count, count + 1
        while source < count:
            row = first[closure[source]]
            while row != NO_INDEX and count - start[clade] <= settings.max_shortcut_count:
                product = closure_weight[source] * weight[row]
                if product > settings.min_shortcut_weight:
                    closure[count], closure_weight[count] = shortcuts[row, 1], product
                    count += 1
                row = following[row]
            source += 1
        start[clade + 1] = count
    return start, closure, closure_weight
