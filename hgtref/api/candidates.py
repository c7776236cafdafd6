"""The species trees given to `score`: validate them, and test which the genes reject."""

from collections.abc import Sequence

import numpy as np

from hgtref.api.exports import format_labelled_tree
from hgtref.api.inputs import get_species_tree
from hgtref.api.rows import Candidate
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.bipartitions import copy_support
from hgtref.inference.estimate import Estimate
from hgtref.io import limits
from hgtref.io.collection import TreeCollection
from hgtref.io.names import format_name_list

_ORDER_HINT = "The species trees come first, and then the genes"


def list_candidate_trees(collection: TreeCollection) -> list[Forest]:
    """Return each tree of `collection`, without unifurcations.

    Raises
    ------
    InputError
        If there are too many trees, or one repeats a species or lacks one that another has.
    """
    if (count := len(collection.forest)) > limits.MAX_CANDIDATES:
        raise InputError(
            f"{count:,} candidate species trees exceeds the limit of {limits.MAX_CANDIDATES:,}. "
            + _ORDER_HINT
        )
    trees = [get_species_tree(collection, index) for index in range(count)]
    for tree, origin in zip(trees, collection.origins, strict=True):
        if absent := sorted(set(tree.names) - {tree.names[t] for t in tree.taxon if t >= 0}):
            raise InputError(
                f"candidate species trees must have the same species, but this one lacks "
                f"{format_name_list(absent)}. {_ORDER_HINT}",
                origin,
            )
    return trees


def require_several_genes(candidate_count: int, gene_count: int) -> None:
    """Raise `InputError` if several candidates would be tested on one gene."""
    if candidate_count > 1 and gene_count == 1:
        raise InputError(
            f"{candidate_count:,} candidate species trees cannot be tested on one gene. "
            + _ORDER_HINT
        )


def compare_candidates(
    trees: Sequence[Forest], origins: Sequence[str], estimates: Sequence[Estimate]
) -> tuple[int, list[Candidate]]:
    """Return the index of the most likely tree, and a row for each tree."""
    from hgtref.inference.reconciliation import compare_trees

    tests = compare_trees([estimate.fit for estimate in estimates if estimate.fit is not None])
    rows = [
        Candidate(
            index + 1,
            origins[index],
            float(test.log_likelihood),
            float(test.difference),
            float(test.p_value),
            bool(test.is_rejected),
            format_labelled_tree(copy_support(estimates[index].tree, trees[index])),
        )
        for index, test in enumerate(tests)
    ]
    return int(np.argmax([row.log_likelihood for row in rows])), rows


def describe_candidate(row: Candidate, is_best: bool) -> str:
    """Return the verdict on one candidate."""
    title = f"Candidate {row.candidate} ({row.source})"
    if is_best:
        return f"{title}: the most likely, and the tree that the output describes."
    return (
        f"{title}: {'rejected' if row.rejected else 'not rejected'}; log-likelihood lower by "
        f"{row.difference:.1f}, p = {row.p_value:.2g}."
    )
