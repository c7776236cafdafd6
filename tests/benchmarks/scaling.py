"""The time and memory of the default method on ten times the input, at each shape of input."""

import sys

import hgtref
from tests.benchmarks import tools
from tests.benchmarks.timing import CommandError, measure_commands, print_table

SCALE_FACTOR = 10
STARTUP_SIZE = 10
MIN_WORK_FRACTION = 0.2
"""Below this fraction of start-up, the time less start-up is noise, and no ratio is given."""
GENE_COUNT = 20
CHAIN_GENE_SIZE = 5
FAMILY_COUNT, FAMILY_TAXON_COUNT = 4, 20


def build_yule_genes(taxon_count, seed):
    return hgtref.simulate(taxon_count, GENE_COUNT, 0.1, seed=seed).genes_newick


def build_many_genes(gene_count, seed):
    return hgtref.simulate(50, gene_count, 0.1, seed=seed).genes_newick


def build_caterpillars(taxon_count, seed):
    """Return genes with about one transfer for every ten taxa."""
    rate = 0.2 / taxon_count
    return hgtref.simulate(
        taxon_count, GENE_COUNT, rate, seed=seed, shape="caterpillar"
    ).genes_newick


def build_stars(taxon_count, _):
    """Return genes that are unresolved except for one cherry."""
    names = [f"t{taxon}" for taxon in range(taxon_count)]
    rotations = (
        names[gene % taxon_count :] + names[: gene % taxon_count] for gene in range(GENE_COUNT)
    )
    return "".join(f"(({a},{b}),{','.join(others)});\n" for a, b, *others in rotations)


def build_chain(taxon_count, _):
    """Return small compatible genes, each of which overlaps only its neighbours."""
    starts = range(taxon_count - CHAIN_GENE_SIZE + 1)
    return "".join(f"((t{i},t{i + 1}),t{i + 2},(t{i + 3},t{i + 4}));\n" for i in starts)


def build_families(copy_count, seed):
    """Return families with `copy_count` copies in each species, from duplications at the root."""
    run = hgtref.simulate(FAMILY_TAXON_COUNT, FAMILY_COUNT * copy_count, 0.1, seed=seed)
    subtrees, families = run.genes_newick.replace(";", ":1").split(), []
    for family in range(FAMILY_COUNT):
        queue = subtrees[family::FAMILY_COUNT]
        for index in range(0, 2 * copy_count - 2, 2):
            queue.append(f"({queue[index]},{queue[index + 1]}):1")
        families.append(queue[-1] + ";\n")
    return "".join(families)


INPUTS = {
    "Yule trees, taxa": (build_yule_genes, 200),
    "Yule trees, genes": (build_many_genes, 200),
    "Caterpillars, taxa": (build_caterpillars, 200),
    "Stars, taxa": (build_stars, 200),
    "Chain of small genes, taxa": (build_chain, 200),
    "Families, copies per species": (build_families, 100),
}
"""The function that builds each input from a size and a seed, and the smaller size."""


def measure_input(build_genes, size, directory, options):
    """Return the cells of one row. Start-up is the time on an input of `STARTUP_SIZE`."""
    commands = {}
    for name, count in ("start", STARTUP_SIZE), ("small", size), ("large", SCALE_FACTOR * size):
        path = directory / f"{name}.nwk"
        path.write_text(build_genes(count, options.seed))
        commands[name] = tools.build_infer_job(path, directory / "tree", options.threads).command
    start, small, large = measure_commands(commands, options.repeats, options.timeout).values()
    small_work, large_work = (run.cpu_seconds - start.cpu_seconds for run in (small, large))
    prefix = ">" * large.is_timed_out
    ratios = [f"{prefix}{large.cpu_seconds / small.cpu_seconds:.1f}×", ""]
    if small_work > MIN_WORK_FRACTION * start.cpu_seconds:
        ratios[1] = f"{prefix}{large_work / small_work:.1f}×"
    (_, *small_cells), (_, *large_cells) = small.format_cells(), large.format_cells()
    return *small_cells, *large_cells, *(["", ""] if small.is_timed_out else ratios)


def measure_scaling(directory, options):
    """The default method on ten times the input."""

    def iter_rows():
        for title, (build_genes, base_size) in INPUTS.items():
            size = max(STARTUP_SIZE, round(base_size * options.scale))
            try:
                yield title, size, *measure_input(build_genes, size, directory, options)
            except CommandError as error:
                print(error, file=sys.stderr)
                yield title, size, "failed", *[""] * 5

    columns = "CPU seconds", "Peak MB", "CPU seconds at 10×", "Peak MB at 10×"
    print_table(["Input", "Size", *columns, "CPU ratio", "Less start-up"], iter_rows())
