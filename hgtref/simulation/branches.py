"""Convert parameters that name branches of the species tree to arrays over its nodes."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE
from hgtref.simulation.highways import Highway
from hgtref.simulation.parameters import require_in_range
from hgtref.simulation.species import DatedTree

type BranchKey = str | Iterable[str] | int
"""The branch above the MRCA of some species (`"a"`, `"a,b"`, `("a", "b")`), or a node's index."""
type BranchValues = Mapping[BranchKey, float] | Iterable[tuple[BranchKey, float]]
type DonorWeights = BranchValues | Callable[[frozenset[str], frozenset[str]], float]

MAX_PAIRWISE_TAXON_COUNT = 1_000
"""The limit on taxa when a function gives a weight to each pair of branches."""


class BranchResolver:
    """Looks up the branches of one species tree, and raises `InputError` on invalid input."""

    def __init__(self, species_tree: DatedTree) -> None:
        self._tree = species_tree

    def resolve_values(self, parameter: str, values: BranchValues, default: float) -> FloatArray:
        """Return a value for each node: the one given for the branch above it, or `default`."""
        node_values = np.full(len(self._tree.parent), np.nan)
        for key, value in values.items() if isinstance(values, Mapping) else values:
            node = self._find_node(parameter, key)
            require_in_range(f"{parameter} for {key!r}", value)
            if not np.isnan(node_values[node]):
                raise InputError(f"{parameter} has two values for the branch {key!r}")
            node_values[node] = value
        node_values[np.isnan(node_values)] = default
        return node_values

    def resolve_donor_weights(self, weights: DonorWeights) -> FloatArray:
        """Return the weights in the form that `draw_lineage_transfers` takes."""
        if callable(weights):
            matrix = self._evaluate_pairs(weights)
        else:
            matrix = self.resolve_values("donor_weights", weights, 1.0)[np.newaxis]
        matrix[:, 0] = 0  # the root has no branch
        if not matrix.any():
            raise InputError("donor_weights must be positive for at least one branch")
        row_maxima = matrix.max(axis=1, keepdims=True)
        return matrix / np.where(row_maxima > 0, row_maxima, 1)

    def resolve_highway(self, donor: BranchKey, recipient: BranchKey, fraction: float) -> Highway:
        """Return a highway between two distinct branches that overlap in time."""
        nodes = [self._find_node("highways", key) for key in (donor, recipient)]
        require_in_range("a highway's fraction", fraction, 1)
        if nodes[0] == nodes[1]:
            raise InputError(f"highways: {donor!r} and {recipient!r} are the same branch")
        min_ages, max_ages = self._tree.age[nodes], self._tree.parent_age[nodes]
        if min_ages.max() >= max_ages.min():
            raise InputError(
                f"highways: the donor {donor!r} (ages {max_ages[0]:g} to {min_ages[0]:g}) and the "
                f"recipient {recipient!r} (ages {max_ages[1]:g} to {min_ages[1]:g}) never coexist"
            )
        return Highway(nodes[0], nodes[1], fraction, min_ages.max(), max_ages.min())

    @cached_property
    def _leaf_of_name(self) -> dict[str, int]:
        taxa = enumerate(self._tree.taxon.tolist())
        return {self._tree.names[taxon]: node for node, taxon in taxa if taxon != INTERNAL_NODE}

    def _find_node(self, parameter: str, key: BranchKey) -> int:
        if isinstance(key, int | Integral):
            if not 0 < int(key) < len(self._tree.parent):
                last_node = len(self._tree.parent) - 1
                raise InputError(f"{parameter}: a node must be from 1 to {last_node}, got {key}")
            return int(key)
        if isinstance(key, str):
            names = [key] if key in self._leaf_of_name else [*map(str.strip, key.split(","))]
        else:
            names = list(key)
        for name in names or [""]:
            if name not in self._leaf_of_name:
                raise InputError(f"{parameter}: the species tree has no species {name!r}")
        leaves = [self._leaf_of_name[name] for name in names]
        node, last_leaf = min(leaves), max(leaves)
        while self._tree.last_leaf[node] < last_leaf:
            node = int(self._tree.parent[node])
        if node == 0:
            raise InputError(f"{parameter}: the MRCA of {key!r} is the root, which has no branch")
        return node

    def _evaluate_pairs(
        self, get_weight: Callable[[frozenset[str], frozenset[str]], float]
    ) -> FloatArray:
        """Return `get_weight(donor, recipient)` with a row for each recipient."""
        tree = self._tree
        if len(tree.names) > MAX_PAIRWISE_TAXON_COUNT:
            raise InputError(
                f"donor_weights as a function is limited to {MAX_PAIRWISE_TAXON_COUNT:,} taxa, "
                f"got {len(tree.names):,}"
            )
        subtrees = (tree.taxon[node : last + 1] for node, last in enumerate(tree.last_leaf))
        clusters = [
            frozenset(tree.names[taxon] for taxon in taxa[taxa != INTERNAL_NODE])
            for taxa in subtrees
        ][1:]
        matrix = np.zeros((len(tree.parent), len(tree.parent)))
        for row, recipient in enumerate(clusters, 1):
            matrix[row, 1:] = [get_weight(donor, recipient) for donor in clusters]
        for extreme in matrix.min(), matrix.max():
            require_in_range("each value of donor_weights", extreme)
        return matrix
