"""The Numba port of the paper's algorithms and baselines. It gives the reference's results."""

from hgtref.errors import InputError

MAX_DILUTION_DEPTH = 10
"""The largest dilution depth. The tolerated HGT rate peaks at 7, and the cost doubles per level."""


def validate_dilution_depth(dilution_depth: int | None) -> None:
    """Raise `InputError` unless `dilution_depth` is None or an integer from 1 to 10."""
    if dilution_depth is not None and dilution_depth not in range(1, MAX_DILUTION_DEPTH + 1):
        raise InputError(
            f"dilution_depth must be an integer from 1 to {MAX_DILUTION_DEPTH}, "
            f"got {dilution_depth!r}"
        )
