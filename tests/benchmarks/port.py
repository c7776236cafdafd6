"""The time of the paper's algorithms, of the simulator, and of start-up."""

import math
import shutil
import sys
from functools import partial

import hgtref
from tests.benchmarks import tools
from tests.benchmarks.timing import (
    HGTREF,
    TIMING_HEADER,
    measure_command,
    measure_commands,
    print_table,
)

THEOREMS = {"Theorem 1": "theorem1", "Theorem 2": "theorem2"}
LOW_RATE, SIMULATOR_RATE = 0.02, 0.1
SMALL_SIZE, LARGE_SIZE = (8, 20), (1000, 1000)
REFERENCE_GENE_COUNT = 100
GROWTH_FACTOR = 4


def write_case(directory, options, taxon_count, gene_count):
    """Simulate a case unless it exists, and return its directory."""
    case = directory / f"{taxon_count}-{gene_count}"
    if not case.exists():
        hgtref.simulate(taxon_count, gene_count, LOW_RATE, seed=options.seed).write(case)
    return case


def build_method_job(case, method, options):
    arguments = case / "genes.nwk", case / method, options.threads, "--method", method
    return tools.build_infer_job(*arguments)


def build_simulate_command(directory, options, taxon_count, gene_count, rate=SIMULATOR_RATE):
    sizes = "--taxa", taxon_count, "--genes", gene_count, "--rate", rate, "--seed", options.seed
    return [*HGTREF, "simulate", *sizes, "-o", directory / "output", "--threads", options.threads]


def build_small_commands(directory, options):
    """Return commands that together need every kernel, and have little work to do."""
    case = write_case(directory, options, *SMALL_SIZE)
    return {"simulate": build_simulate_command(directory, options, *SMALL_SIZE)} | {
        f"infer --method {method}": build_method_job(case, method, options).command
        for method in ("auto", *THEOREMS.values(), "median")
    }


def compare_jobs(case, methods, baseline_jobs, options):
    """Print the time and the false negatives of hgtref's `methods` and of the baselines."""
    jobs = {title: build_method_job(case, method, options) for title, method in methods.items()}
    jobs |= baseline_jobs
    timings = measure_commands({title: job.command for title, job in jobs.items()}, options.repeats)
    rows = (
        [
            title,
            *timings[title].format_cells(),
            hgtref.compare(case / "species.nwk", job.tree_path).missing,
            *(
                timings[title].format_ratio(timings[own]) * (title not in methods)
                for own in methods
            ),
        ]
        for title, job in jobs.items()
    )
    ratio_titles = (f"Over {title}" for title in methods)
    print_table(["Program", *TIMING_HEADER, "False negatives", *ratio_titles], rows)


def measure_quartets(directory, options):
    """Theorem 1 against the quartet methods: 200 taxa, 200 genes, rate 0.02."""
    case = write_case(directory, options, 200, 200)
    jobs = tools.prepare_jobs(tools.read_gene_trees(case), case, options)
    baseline_jobs = {title: job for title, job in jobs.items() if title in tools.QUARTET_METHODS}
    compare_jobs(case, {"Theorem 1": "theorem1"}, baseline_jobs, options)


def measure_distances(directory, options):
    """Theorems 1 and 2 against mean internode distances: 1,000 taxa, 1,000 genes, rate 0.02."""
    case = write_case(directory, options, *LARGE_SIZE)
    build_job = partial(tools.build_internode_job, case / "genes.nwk")
    baseline_jobs = {
        "Internode, compiled distances": build_job(case / "compiled", options.threads),
        "Internode, scikit-bio alone": build_job(case / "plain", options.threads, "--plain"),
    }
    compare_jobs(case, THEOREMS, baseline_jobs, options)


def measure_growth(directory, options):
    """The exponent of CPU time in each size, less start-up, over a fourfold step."""

    def measure_exponent(build_command, small_size, large_size):
        commands = {size: build_command(*size) for size in (SMALL_SIZE, small_size, large_size)}
        timings = measure_commands(commands, options.repeats).values()
        start, small, large = (timing.cpu_seconds for timing in timings)
        exponent = math.log((large - start) / (small - start), GROWTH_FACTOR)
        return small_size, large_size, f"{small:.2f}", f"{large:.2f}", f"{exponent:.2f}"

    def build_infer_command(method, *size):
        return build_method_job(write_case(directory, options, *size), method, options).command

    def iter_rows():
        for title, method in THEOREMS.items():
            build_command = partial(build_infer_command, method)
            for name, size in ("genes", (1000, 2000)), ("taxa", (4000, 500)):
                yield title, name, *measure_exponent(build_command, (1000, 500), size)
        build_command = partial(build_simulate_command, directory, options)
        high_rate = GROWTH_FACTOR * SIMULATOR_RATE
        sizes = {"genes": (1000, 4000), "taxa": (4000, 1000), "rate": (*LARGE_SIZE, high_rate)}
        for name, size in sizes.items():
            yield "Simulator", name, *measure_exponent(build_command, LARGE_SIZE, size)

    print_table(["Job", "Size", "From", "To", "CPU seconds from", "to", "Exponent"], iter_rows())


def measure_simulator(directory, options):
    """The simulator against the reference: 1,000 taxa, rate 0.1."""
    taxon_count, gene_count = LARGE_SIZE
    species_path = write_case(directory, options, taxon_count, 1) / "species.nwk"
    module = [sys.executable, "-m", "tests.benchmarks.reference_simulator", species_path]
    commands = {
        "port": build_simulate_command(directory, options, *LARGE_SIZE),
        "reference": [*module, REFERENCE_GENE_COUNT, SIMULATOR_RATE],
        "start": [*module, 0, SIMULATOR_RATE],
    }
    port, reference, start = measure_commands(commands, options.repeats).values()
    # The reference's start-up is counted once in `gene_count` genes, as the port's is.
    port_ms = 1000 * port.seconds / gene_count
    reference_ms = 1000 * (
        (reference.seconds - start.seconds) / REFERENCE_GENE_COUNT + start.seconds / gene_count
    )
    reference_cells = *reference.format_cells(), f"{reference_ms:.0f}"
    rows = [
        ["`hgtref simulate`", gene_count, *port.format_cells(), f"{port_ms:.2f}", ""],
        [
            "`hgtref.paper`",
            REFERENCE_GENE_COUNT,
            *reference_cells,
            f"{reference_ms / port_ms:.0f}×",
        ],
    ]
    print_table(["Program", "Genes", *TIMING_HEADER, "ms per gene", "Over the port"], rows)


def measure_startup(directory, options):
    """Small jobs against importing NumPy."""
    small_commands = build_small_commands(directory, options)
    commands = {
        '`python -c "import numpy"`': [sys.executable, "-c", "import numpy"],
        "`hgtref --help`": [*HGTREF, "--help"],
        "`hgtref infer`, 8 taxa": small_commands["infer --method auto"],
        "`hgtref simulate`, 8 taxa": small_commands["simulate"],
    }
    timings = measure_commands(commands, options.repeats)
    numpy_timing = next(iter(timings.values()))
    rows = (
        [title, *timing.format_cells(), timing.format_ratio(numpy_timing)]
        for title, timing in timings.items()
    )
    print_table(["Command", *TIMING_HEADER, "Over NumPy"], rows)


def measure_cold(directory, options):
    """The first run on a machine, with no kernel compiled."""
    cache = directory / "cache"

    def iter_rows():
        for title, command in build_small_commands(directory, options).items():
            shutil.rmtree(cache, ignore_errors=True)
            timing = measure_command(["env", f"NUMBA_CACHE_DIR={cache}", *command])
            yield f"`hgtref {title}`", *timing.format_cells()

    print_table(["Command", *TIMING_HEADER], iter_rows())
