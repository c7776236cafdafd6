"""Diagnostic messages and progress, on standard error."""

import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta

from hgtref._core.progress import ProgressCallback

DELAY_SECONDS = 1.5
"""Work that ends sooner shows no progress."""
LOG_INTERVAL_SECONDS = 5.0
"""The time between progress lines when standard error is not a terminal."""
_TERMINAL_INTERVAL_SECONDS = 0.2
_MAX_SECONDS = 1e9  # bounds an estimate from a tiny fraction
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Return `text` with control characters escaped, so that no name can control a terminal."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def print_note(text: str) -> None:
    """Print a diagnostic message. If standard error is unwritable, the command continues."""
    with suppress(OSError):
        sys.stderr.write(escape_control_characters(text) + "\n")


@contextmanager
def log_as_notes() -> Iterator[None]:
    """Print the package's log messages, such as the compilation notice."""
    logger, handler = logging.getLogger("hgtref"), _NoteHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def display_progress() -> Iterator[ProgressCallback]:
    """Yield a progress callback, shown as a bar on a terminal and as lines elsewhere.

    A thread refreshes the display, so it updates however rarely the callback is called.
    """
    state, finished = _ProgressState(), threading.Event()
    thread = threading.Thread(target=_show_progress, args=(state, finished), daemon=True)
    thread.start()
    try:
        yield state.update
    finally:
        finished.set()
        thread.join()


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_note(record.getMessage())


class _ProgressState:
    """The latest report. A stage whose fraction is lower than the last restarts the estimate."""

    def __init__(self) -> None:
        self.stage, self.fraction = "Starting", 0.0
        self._start_time = self._estimate_start_time = time.monotonic()
        self._estimate_start_fraction = 0.0

    def update(self, stage: str, fraction: float) -> None:
        if fraction < self.fraction or (fraction == 0 and stage != self.stage):
            self._estimate_start_time, self._estimate_start_fraction = time.monotonic(), fraction
        self.stage, self.fraction = stage, fraction

    def format_times(self) -> str:
        now, completed = time.monotonic(), self.fraction - self._estimate_start_fraction
        text = f"{timedelta(seconds=round(now - self._start_time))} elapsed"
        if completed <= 0:
            return text
        remaining = (now - self._estimate_start_time) * max(0, 1 - self.fraction) / completed
        return f"{text}, about {timedelta(seconds=round(min(remaining, _MAX_SECONDS)))} left"


def _show_progress(state: _ProgressState, finished: threading.Event) -> None:
    if finished.wait(DELAY_SECONDS):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    is_live = sys.stderr.isatty() and console.is_interactive
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[times]}"),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task(state.stage, total=1, times="")
    with suppress(OSError), display if is_live else nullcontext():
        while not finished.is_set():
            stage, fraction, times = (
                escape_control_characters(state.stage),
                state.fraction,
                state.format_times(),
            )
            if is_live:
                display.update(task, description=stage, completed=fraction, times=times)
                display.refresh()
            else:
                print_note(f"{stage}: {fraction:.0%}, {times}")
            finished.wait(_TERMINAL_INTERVAL_SECONDS if is_live else LOG_INTERVAL_SECONDS)
