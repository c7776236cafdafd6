"""Measure time and memory, as whole processes.

    python -m tests.benchmarks.speed [PART ...] [--data DIRECTORY ...] [--astral PATH] ...

Without a PART, all are run.
"""

import argparse
import inspect
import tempfile
from pathlib import Path

from hgtref._core.parallel import resolve_thread_count
from tests.benchmarks import datasets, port, scaling, tools
from tests.benchmarks.timing import MAX_REPEATED_SECONDS, measure_command

DATA_PARTS = {"datasets": datasets.measure_datasets, "tenths": datasets.measure_tenths}
ESTIMATOR_PARTS = DATA_PARTS | {"scaling": scaling.measure_scaling}
PORT_PARTS = {
    "quartets": port.measure_quartets,
    "distances": port.measure_distances,
    "simulator": port.measure_simulator,
    "growth": port.measure_growth,
    "startup": port.measure_startup,
    "cold": port.measure_cold,
}
PARTS = ESTIMATOR_PARTS | PORT_PARTS


def parse_options(arguments):
    summaries = (f"  {name:11}{part.__doc__.splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description="\n".join([__doc__, *summaries]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", choices=PARTS)
    parser.add_argument(
        "--data", type=Path, nargs="+", default=[], help="data sets, or directories of them"
    )
    parser.add_argument(
        "--timeout-ratio",
        type=float,
        default=30,
        help="datasets: kill a baseline at this multiple of hgtref's time",
    )
    parser.add_argument(
        "--timeout", type=float, default=300, help="scaling: kill a run after these seconds"
    )
    parser.add_argument("--scale", type=float, default=1, help="scaling: a factor on all sizes")
    parser.add_argument(
        "--repeats",
        type=int,
        default=5,
        help=f"measured runs of a command that takes at most {MAX_REPEATED_SECONDS:g} seconds",
    )
    parser.add_argument("--seed", type=int, default=7)
    tools.add_tool_arguments(parser)
    parser.set_defaults(threads=resolve_thread_count())
    options = parser.parse_args(arguments)
    options.parts = options.parts or [
        name for name in PARTS if options.data or name not in DATA_PARTS
    ]
    if DATA_PARTS.keys() & options.parts and not datasets.find_datasets(options.data):
        parser.error("--data must name a directory with genes.nwk or genes.nwk.gz, or its parent")
    return options


def main(arguments=None):
    options = parse_options(arguments)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if ESTIMATOR_PARTS.keys() & options.parts:
            tools.compile_kernels(directory, options)
        if PORT_PARTS.keys() & options.parts:
            for command in port.build_small_commands(directory, options).values():
                measure_command(command)  # compiles the kernels
        for part in options.parts:
            print(f"\n{inspect.getdoc(PARTS[part])}")
            PARTS[part](directory, options)


if __name__ == "__main__":
    main()
