"""Measure the time and memory of whole processes."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from threading import Timer
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]
HGTREF = [sys.executable, "-m", "hgtref"]
# An installed package has its bytecode cached, so a checkout is allowed to cache its own.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
MAX_REPEATED_SECONDS = 10.0
"""A command that takes longer is measured only once."""
TIMING_HEADER = "Seconds", "CPU seconds", "Peak MB"


class Timing(NamedTuple):
    seconds: float
    """Wall-clock time."""
    cpu_seconds: float
    peak_megabytes: float
    is_timed_out: bool = False
    """Whether the process was killed, so that the other fields are lower bounds."""

    def format_cells(self):
        cells = f"{self.seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{self.peak_megabytes:,.0f}"
        return [">" * self.is_timed_out + cell for cell in cells]

    def format_ratio(self, baseline):
        return ">" * self.is_timed_out + f"{self.seconds / baseline.seconds:.1f}×"


class CommandError(RuntimeError):
    """A measured command exited with a nonzero status."""


def measure_command(command, timeout_seconds=None):
    """Run a command from the repository's root, and return its `Timing`."""
    # A child's peak memory starts from its parent's, so a small process has to be the parent.
    launcher = [sys.executable, "-I", __file__, json.dumps(timeout_seconds), *map(str, command)]
    process = subprocess.run(
        launcher, cwd=REPOSITORY, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True
    )
    if process.returncode != 0:
        output = process.stderr[-2000:].decode(errors="replace")
        raise CommandError(f"{' '.join(map(str, command))} failed:\n{output}")
    return Timing(*json.loads(process.stdout))


def measure_commands(commands, repeat_count, timeout_seconds=None):
    """Return the median `Timing` of each named command.

    The commands run in turn, after one run each that fills the caches. If that run exceeds
    `MAX_REPEATED_SECONDS` or times out it is the result, so compile the kernels beforehand.
    """
    timings = {name: measure_command(args, timeout_seconds) for name, args in commands.items()}
    repeats = {
        name: []
        for name, timing in timings.items()
        if repeat_count and timing.seconds <= MAX_REPEATED_SECONDS and not timing.is_timed_out
    }
    for _ in range(repeat_count):
        for name, runs in repeats.items():
            runs.append(measure_command(commands[name])[:3])
    return timings | {
        name: Timing(*map(statistics.median, zip(*runs, strict=True)))
        for name, runs in repeats.items()
    }


def print_table(header, rows):
    """Print a Markdown table, each row as soon as it is available."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _launch_command(timeout_seconds, command):
    """Run a command, print its `Timing` as JSON, and return its exit status."""
    # A wait with a timeout polls, which would add up to 50 ms to the measurement.
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=sys.stderr)
    timer = Timer(timeout_seconds, process.kill)
    timer.start()
    status = process.wait()
    timer.cancel()
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    is_timed_out = status != 0 and timeout_seconds is not None and seconds >= timeout_seconds
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, megabytes, is_timed_out]))
    return 0 if is_timed_out else status


if __name__ == "__main__":
    sys.exit(_launch_command(json.loads(sys.argv[1]), sys.argv[2:]))
