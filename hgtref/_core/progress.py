"""The callback through which long computations report progress."""

from collections.abc import Callable

type ProgressCallback = Callable[[str, float], None]
"""Called with the name of the current stage and the completed fraction of the computation."""


def ignore_progress(stage: str, fraction: float) -> None:
    """Discard a progress report. This is the default `ProgressCallback`."""
