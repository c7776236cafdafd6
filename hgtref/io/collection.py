"""Collect genes from files, directories, text and tree objects into one forest."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.distribution import CladeDistribution
from hgtref.forest.labels import concatenate_forests, relabel_taxa
from hgtref.io import limits
from hgtref.io.discovery import GeneFile, Role, group_gene_files, list_directory_entries
from hgtref.io.names import canonicalize_names, format_count, format_name_list
from hgtref.io.newick import ParsedTrees
from hgtref.io.nexus_taxa import fold_name
from hgtref.io.reader import (
    GeneBatch,
    ReadOptions,
    ReadResult,
    build_batch,
    build_sample_batch,
    read_gene_files,
    read_text,
)
from hgtref.io.text import check_byte_count, get_source_name

type Source = Path | bytes | ParsedTrees
"""A file, a directory or `-`; text; or trees that are already in memory."""

_SOURCES_PER_THREAD = 16
"""How many samples each thread reads between progress reports and checks of the limits."""
_MAX_THREADED_BYTES = 2**26
"""Larger samples are read one at a time, to bound memory."""


@dataclass(frozen=True)
class TreeCollection:
    """One tree for each gene. That of a sampled gene is the sample's consensus."""

    forest: Forest
    origins: list[str]
    """Each gene's source, followed by its title or number if the source holds several."""
    weights: FloatArray
    """Each gene's weight."""
    distributions: dict[int, CladeDistribution | None]
    """The distribution of each sampled gene, by index. Its leaves are the tree's, in preorder."""
    notes: list[str]


def collect_trees(
    sources: Sequence[Source], options: ReadOptions, progress: ProgressCallback = ignore_progress
) -> TreeCollection:
    """Return the genes of all `sources`. Samples are summarized as they are read.

    Raises
    ------
    InputError
        If a source is malformed, there are no trees, or a limit is exceeded.
    """
    collector = _Collector()
    jobs = collector.plan_jobs(sources)
    progress("Reading", 0)
    for completed_count, (job, result) in enumerate(_run_jobs(jobs, options), 1):
        collector.add_result(job, result)
        progress("Reading", completed_count / len(jobs))
    for files in collector.list_fallbacks():
        collector.add_result(files, read_gene_files(files, options))
    return collector.build_collection(sources)


type _Job = list[GeneFile] | tuple[int, bytes | ParsedTrees]


def _run_jobs(jobs: list[_Job], options: ReadOptions) -> Iterator[tuple[_Job, ReadResult]]:
    """Yield each job's result in order. Small samples are read in parallel."""

    def is_small_sample(job: _Job) -> bool:
        if not isinstance(job, list) or not (options.samples or job[0].role < Role.FINAL_TREE):
            return False
        return job[0].path.is_file() and job[0].path.stat().st_size < _MAX_THREADED_BYTES

    with ThreadPool(options.threads) as pool:
        for batch in batched(jobs, _SOURCES_PER_THREAD * options.threads, strict=False):
            indices = [index for index, job in enumerate(batch) if is_small_sample(job)]
            run_serially = partial(_run_job, options=replace(options, threads=1))
            results = pool.map(run_serially, [batch[index] for index in indices])
            result_by_index = dict(zip(indices, results, strict=True))
            for index, job in enumerate(batch):
                yield job, result_by_index.get(index) or _run_job(job, options)


def _run_job(job: _Job, options: ReadOptions) -> ReadResult:
    if isinstance(job, list):
        return read_gene_files(job, options)
    number, source = job
    if isinstance(source, bytes):
        return read_text(source, f"text {number}", options)
    if options.samples:
        return ReadResult([build_sample_batch([source], f"input {number}", options.burn_in or 0)])
    return ReadResult([build_batch(source, f"input {number}")])


@dataclass
class _Collector:
    """Accumulates genes within the limits, and records the files that are skipped."""

    batches: list[GeneBatch] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    is_named: dict[Path, bool] = field(default_factory=dict)
    entries: dict[Path, list[Path]] = field(default_factory=dict)
    """The files of each directory that was given."""
    deferred: list[list[GeneFile]] = field(default_factory=list)
    """The groups that have only concordance trees and by-products."""
    paths_with_genes: set[Path] = field(default_factory=set)
    byte_count: int = 0
    gene_count: int = 0
    node_count: int = 0
    split_count: int = 0

    def plan_jobs(self, sources: Sequence[Source]) -> list[_Job]:
        items: list[Path | tuple[int, bytes | ParsedTrees]] = []
        real_paths = set()
        for number, source in enumerate(sources, 1):
            if not isinstance(source, Path):
                items.append((number, source))
                continue
            if source.is_dir():
                self.entries[source] = list_directory_entries(source)
            for path in self.entries.get(source, [source]):
                if path != source and not path.is_file():
                    self.skipped["subdirectories and broken links"].append(path.name)
                elif (real_path := os.path.realpath(path)) in real_paths:
                    self.skipped["files given a second time"].append(get_source_name(path))
                else:
                    real_paths.add(real_path)
                    self.is_named[path] = path == source
                    items.append(path)
        groups = group_gene_files(self.is_named)
        jobs: list[_Job] = []
        for item in items:
            if not isinstance(item, Path):
                jobs.append(item)
            elif files := groups.get(item):
                if usable := [file for file in files if file.role < Role.CONCORDANCE_TREE]:
                    jobs.append(usable)
                    self._skip_by_products(files[len(usable) :])
                else:
                    self.deferred.append(files)
        return jobs

    def list_fallbacks(self) -> list[list[GeneFile]]:
        """Return the deferred files that are read because there is nothing better."""
        used_directories = {path.parent for path in self.paths_with_genes}
        trees = [
            files
            for files in self.deferred
            if files[0].role == Role.CONCORDANCE_TREE
            and files[0].path.parent not in used_directories
        ]
        if not trees and not self.batches:
            trees = [files for files in self.deferred if self.is_named[files[0].path]]
        chosen = {files[0].path for files in trees}
        for files in self.deferred:
            self._skip_by_products([] if files[0].path in chosen else files)
        return trees

    def add_result(self, job: _Job, result: ReadResult) -> None:
        for reason, name in result.skipped:
            self.skipped[reason].append(name)
        if result.batches and isinstance(job, list):
            self.paths_with_genes.update(file.path for file in job)
        self.byte_count += result.byte_count
        for batch in result.batches:
            if not batch.origins:
                continue
            self.batches.append(batch)
            self.gene_count += len(batch.forest)
            self.node_count += len(batch.forest.parent)
            if batch.sample and batch.sample.distribution:
                self.split_count += len(batch.sample.distribution.splits)
            source = batch.origins[0].rpartition(":")[0] or batch.origins[0]
            check_byte_count(self.byte_count, source)
            for count, limit, unit in (
                (self.gene_count, limits.MAX_GENES, "genes"),
                (self.node_count, limits.MAX_NODES, "nodes"),
                (self.split_count, limits.MAX_SPLITS, "sampled splits"),
            ):
                if count > limit:
                    raise InputError(f"the input exceeds the limit of {limit:,} {unit}", source)

    def build_collection(self, sources: Sequence[Source]) -> TreeCollection:
        self._require_trees(sources)
        forest = concatenate_forests(_unify_case(self.batches))
        if (names := canonicalize_names(forest.names)) != list(forest.names):
            forest = relabel_taxa(forest, names)
        origins, distributions = list[str](), {}
        for batch in self.batches:
            if batch.sample and batch.sample.tree_count > 1:
                distributions[len(origins)] = batch.sample.distribution
            origins += batch.origins
        weights = np.concatenate([batch.weights for batch in self.batches])
        notes = _describe_samples(self.batches)
        if (weights != 1).any():
            notes.append(f"Used tree weights, from {weights.min():.3g} to {weights.max():.3g}.")
        notes += (
            f"Skipped {key}: {format_name_list(names)}." for key, names in self.skipped.items()
        )
        return TreeCollection(forest, origins, weights, distributions, notes)

    def _skip_by_products(self, files: list[GeneFile]) -> None:
        for file in files:
            self.skipped["by-products of tree searches"].append(file.path.name)

    def _require_trees(self, sources: Sequence[Source]) -> None:
        used_paths = {os.path.realpath(path) for path in self.paths_with_genes}
        for directory, paths in self.entries.items():
            if not any(os.path.realpath(path) in used_paths for path in paths):
                is_nested = any(path.is_dir() for path in paths)
                hint = ", and its subdirectories are not searched" if is_nested else ""
                raise InputError(f"this directory holds no tree files{hint}", str(directory))
        if self.batches:
            return
        paths = [source for source in sources if isinstance(source, Path)]
        if len(paths) != 1:
            raise InputError("none of the files holds trees" if paths else "no trees were given")
        is_empty = paths[0].is_file() and not paths[0].stat().st_size
        raise InputError("is empty" if is_empty else "holds no trees", get_source_name(paths[0]))


def _unify_case(batches: list[GeneBatch]) -> list[Forest]:
    """Respell each NEXUS name as in the other sources, unless one source has two such spellings."""
    if len(batches) == 1 or not any(batch.ignores_case for batch in batches):
        return [batch.forest for batch in batches]
    spellings: dict[str, str] = {}
    ambiguous_keys = set()
    ordered = sorted(batches, key=lambda batch: batch.ignores_case)
    for names in dict.fromkeys(batch.forest.names for batch in ordered):
        local_spellings: dict[str, str] = {}
        for name in names:
            key = fold_name(name)
            spellings.setdefault(key, name)
            if local_spellings.setdefault(key, name) != name:
                ambiguous_keys.add(key)
    forests = []
    for batch in batches:
        forest = batch.forest
        if batch.ignores_case:
            keys = zip(forest.names, map(fold_name, forest.names), strict=True)
            forest = relabel_taxa(
                forest, [name if key in ambiguous_keys else spellings[key] for name, key in keys]
            )
        forests.append(forest)
    return forests


def _describe_samples(batches: list[GeneBatch]) -> list[str]:
    samples = [(batch, batch.sample) for batch in batches if batch.sample]
    if not samples:
        return []
    trees = format_count(sum(sample.tree_count for _, sample in samples), "tree")
    burn_in = max(batch.burn_in for batch, _ in samples)
    detail = f", after a burn-in of {burn_in:.0%} of each MCMC run" if burn_in else ""
    names = format_name_list([Path(batch.origins[0]).name for batch, _ in samples])
    count = format_count(len(samples), "tree sample")
    return [f"Used {count} as one gene each ({trees}{detail}): {names}."]
