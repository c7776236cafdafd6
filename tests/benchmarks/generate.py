"""Generate cases whose gene trees are estimated from simulated sequences.

    python -m tests.benchmarks.generate OUTPUT_DIRECTORY SEED...

`hgtref.simulate` gives the true gene trees, sequences evolve on them under Jukes-Cantor with gamma
site rates, and `fasttree`, which must be on PATH, estimates each tree with SH-like support.
Each OUTPUT_DIRECTORY/CONDITION/SEED/ has:

    species.nwk                  the true species tree, rooted, in generations
    species-substitutions.nwk    the same in substitutions per site
    genes.nwk.gz                 the estimated gene trees
    true-genes.nwk.gz            the true gene trees, rooted, in substitutions per site
    events.tsv                   the true transfers, in format version 2
"""

import argparse
import gzip
import shutil
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import hgtref
from hgtref.forest import INTERNAL_NODE
from hgtref.forest.labels import relabel_taxa
from hgtref.io.newick import format_newick, parse_newick
from hgtref.simulation.shapes import draw_birth_death_tree

# Times are in generations and rates per generation. A species branch lasts about 600,000.
ROOT_AGE, BIRTH_RATE, DEATH_RATE, SUBSTITUTION_RATE = 4e6, 1e-6, 5e-7, 1e-7
COMMON_OPTIONS = {"sorting": 10_000, "absent": 0.15, "substitution_rate": SUBSTITUTION_RATE}
CONDITIONS = {
    "hgt-high": {"rate": 5e-7},
    "hgt-extreme": {"rate": 9e-7},
    "hgt-dtl": {"rate": 4e-7, "duplication": 2e-7, "loss": 2e-7, "absent": 0},
    "mixed-ils": {"rate": 5e-7, "sorting": 150_000, "nearby": True},
    "ils-only": {"rate": 0, "sorting": 300_000},
}
# Each case draws the shape of each gamma clock factor from a log-normal with this mean and sigma 1.
CLOCK_LOG_SHAPES = {"clock_species": 1.5, "clock_gene": 1.2, "clock_branch": 1.4}

MEDIAN_SITE_COUNT, SITE_COUNT_SIGMA, SITE_COUNT_RANGE = 300, 0.5, (80, 1200)
NUCLEOTIDES = np.frombuffer(b"ACGT", np.uint8)
FASTTREE = ["fasttree", "-nt", "-quiet", "-nopr", "-boot", "100", "-cat", "4", "-mlnni", "2"]


def simulate_sequences(gene_tree, site_count, rng):
    """Return a sequence for each node, under Jukes-Cantor with exponential site rates."""
    site_rates = rng.exponential(size=site_count)
    sequences = rng.choice(NUCLEOTIDES, (len(gene_tree.parent), site_count))
    for node, parent in enumerate(gene_tree.parent[1:], 1):
        # A site is redrawn uniformly at 4/3 of its substitution rate.
        is_inherited = (
            rng.exponential(size=site_count) > 4 / 3 * gene_tree.length[node] * site_rates
        )
        sequences[node, is_inherited] = sequences[parent, is_inherited]
    return sequences


def estimate_gene_tree(gene_tree, rng):
    """Return FastTree's estimate as a line of Newick."""
    site_count = MEDIAN_SITE_COUNT * rng.lognormal(0, SITE_COUNT_SIGMA)
    sequences = simulate_sequences(gene_tree, int(np.clip(site_count, *SITE_COUNT_RANGE)), rng)
    # The order of the alignment must not reveal the true tree.
    leaves = rng.permutation(np.flatnonzero(gene_tree.taxon != INTERNAL_NODE))
    fasta = b"".join(b">%d\n%s\n" % (leaf, sequences[leaf].tobytes()) for leaf in leaves)
    process = subprocess.run(FASTTREE, input=fasta, capture_output=True, check=True)
    estimate = parse_newick(process.stdout)
    species = [gene_tree.names[gene_tree.taxon[int(leaf)]] for leaf in estimate.names]
    return format_newick(relabel_taxa(estimate, species))


def draw_highway(species_tree, fraction, rng):
    """Return a uniform pair of contemporaneous branches that are not sisters, with `fraction`."""
    while True:
        nodes = rng.integers(1, len(species_tree.parent), 2)
        do_overlap = species_tree.age[nodes].max() < species_tree.parent_age[nodes].min()
        if do_overlap and len(set(species_tree.parent[nodes])) == 2:
            return *nodes, fraction


def write_case(condition, seed, options, pool):
    rng = np.random.default_rng([zlib.crc32(condition.encode()), seed])
    extinction, scaled_age = DEATH_RATE / BIRTH_RATE, ROOT_AGE * (BIRTH_RATE - DEATH_RATE)
    species_tree = draw_birth_death_tree(options.taxa, rng, extinction, scaled_age)
    clock = {name: 1 / rng.lognormal(mean) for name, mean in CLOCK_LOG_SHAPES.items()}
    run = hgtref.simulate(
        species=species_tree.to_forest(ROOT_AGE / species_tree.age[0]),
        genes=options.genes,
        seed=int(rng.integers(2**32)),
        extinction=extinction * options.extinct_lineages,
        highways=[draw_highway(species_tree, fraction, rng) for fraction in options.highway],
        **COMMON_OPTIONS | CONDITIONS[condition] | clock,
    )
    true_trees = (run.genes.select([gene]) for gene in range(options.genes))
    estimates = "".join(pool.map(estimate_gene_tree, true_trees, rng.spawn(options.genes)))
    directory = options.output_directory / condition / str(seed)
    run.write(
        directory,
        directory / "events.tsv",
        events_version=2,
        substitution_tree=directory / "species-substitutions.nwk",
    )
    (directory / "genes.nwk").unlink()  # the true trees, which must not be taken for the input
    for name, newick in ("true-genes", run.genes_newick), ("genes", estimates):
        (directory / f"{name}.nwk.gz").write_bytes(gzip.compress(newick.encode(), mtime=0))
    print(directory, flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--taxa", type=int, default=60)
    parser.add_argument("--genes", type=int, default=60)
    parser.add_argument(
        "--extinct-lineages", action="store_true", help="let extinct species take part in transfers"
    )
    parser.add_argument(
        "--highway",
        type=float,
        action="append",
        default=[],
        metavar="FRACTION",
        help="add a highway between two random branches, for this fraction of the genes",
    )
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args(arguments)
    if not shutil.which(FASTTREE[0]):
        parser.error("fasttree is not on PATH; on Debian, run: apt-get install fasttree")
    if options.taxa < 4:
        parser.error(f"--taxa must be at least 4, got {options.taxa}")
    with ThreadPoolExecutor(options.threads) as pool:
        for seed in options.seeds:
            for condition in options.conditions:
                write_case(condition, seed, options, pool)


if __name__ == "__main__":
    main()
