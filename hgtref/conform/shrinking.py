"""Shrinking of a failing request.

Edits work on plain JSON, so they apply to cases of every tier. An edit may make the request
invalid; the caller's predicate rejects it.
"""

import string
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations

from hgtref.conform.codec import read_history
from hgtref.conform.json_values import LABEL_PATTERN, Json, list_labels, map_labels
from hgtref.conform.protocol import encode_line
from hgtref.errors import InputError
from hgtref.paper.trees import RootedTree

_MAX_PAIR_REMOVAL_LENGTH = 8
"""The longest array from which every pair of items is removed in turn."""

type _Edit = Callable[[Json], Iterator[Json]]


def shrink_arguments(
    args: Json, still_fails: Callable[[Json], bool], should_stop: Callable[[], bool]
) -> Json:
    """Return failing arguments that no single edit shrinks, unless `should_stop` comes first."""
    visited = set()
    while True:
        size = _compute_size(args)
        for candidate in _iter_candidates(args):
            if should_stop():
                return args
            if (candidate_size := _compute_size(candidate)) < size and (
                key := hash(candidate_size)
            ) not in visited:
                visited.add(key)
                if still_fails(candidate):
                    args = candidate
                    break
        else:
            return args


def _compute_size(args: Json) -> tuple[int, str]:
    text = encode_line(args)
    return len(text), text


def _iter_candidates(args: Json) -> Iterator[Json]:
    labels = list_labels(args)
    yield from _apply_to_each_part(args, _remove_items)
    for chunk in _iter_chunks(len(labels)):
        yield _remove_labels(args, set(labels[chunk]))
    if len(labels) <= len(string.ascii_lowercase):
        yield map_labels(args, dict(zip(labels, string.ascii_lowercase, strict=False)).__getitem__)
    yield from _apply_to_each_part(args, _simplify_value)


def _iter_chunks(count: int) -> Iterator[slice]:
    """Yield the whole of a sequence, then its halves, and so on down to single items."""
    width = count
    while width:
        yield from (slice(start, start + width) for start in range(0, count, width))
        width //= 2


def _apply_to_each_part(value: Json, edit: _Edit) -> Iterator[Json]:
    """Yield `value` with `edit` applied to one of its parts, outermost parts first."""
    yield from edit(value)
    if isinstance(value, dict):
        for name, member in value.items():
            yield from (value | {name: edited} for edited in _apply_to_each_part(member, edit))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for edited in _apply_to_each_part(item, edit):
                yield [*value[:index], edited, *value[index + 1 :]]


def _remove_items(value: Json) -> Iterator[Json]:
    """Remove trees or records. Labels and distance rows go only with `_remove_labels`."""
    if not (isinstance(value, list) and value) or _is_distance_row(value):
        return
    if not isinstance(value[0], list):
        yield from (
            value[: chunk.start] + value[chunk.stop :] for chunk in _iter_chunks(len(value))
        )
        if len(value) <= _MAX_PAIR_REMOVAL_LENGTH:  # Removing one on each side preserves a median.
            yield from map(list, combinations(value, max(len(value) - 2, 0)))


def _is_distance_row(value: list[Json]) -> bool:
    return len(value) == 3 and isinstance(value[0], str) and not isinstance(value[2], str)


def _try_parse_tree(value: Json) -> RootedTree | None:
    try:
        return read_history(value) if isinstance(value, str) and value.endswith(";") else None
    except InputError:
        return None


def _remove_labels(value: Json, labels: set[str]) -> Json:
    """Remove `labels` everywhere, with every array item that refers only to them."""
    if isinstance(value, dict):
        return {name: _remove_labels(member, labels) for name, member in value.items()}
    if isinstance(value, list) and not _is_distance_row(value):
        return [_remove_labels(item, labels) for item in value if not _is_removed(item, labels)]
    tree = _try_parse_tree(value)
    if tree and tree.leaves & labels and tree.leaves - labels:
        return tree.restricted(tree.leaves - labels).newick()
    return value


def _is_removed(item: Json, labels: set[str]) -> bool:
    if isinstance(item, dict):
        return any(isinstance(part, list) and labels.issuperset(part) for part in item.values())
    if isinstance(item, list):
        return not labels.isdisjoint(item[:2])
    return labels.issuperset(LABEL_PATTERN.findall(item))


def _simplify_value(value: Json) -> Iterator[Json]:
    if isinstance(value, int | float):
        yield from (0, 1, round(value), round(2 * value) / 2)
    if not (tree := _try_parse_tree(value)):
        return
    yield tree.newick(lengths=False)
    yield tree.newick()
    yield tree.with_lengths(dict.fromkeys(tree.length, 1)).newick()
    if len(tree.leaves) > 1:
        yield from (tree.restricted(tree.leaves - {leaf}).newick() for leaf in sorted(tree.leaves))
    yield from (tree.spliced({node}).newick() for node in tree.parent if isinstance(node, int))
    for node, length in tree.length.items():
        for simpler_length in 1, Fraction(round(length)):
            yield tree.with_lengths({**tree.length, node: simpler_length}).newick()
