"""Read one text, or one gene's files, as gene trees and tree samples."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.consensus import SampleSummary, summarize_sample
from hgtref.forest.labels import concatenate_forests, drop_absent_names, relabel_taxa
from hgtref.io import limits
from hgtref.io.ale import is_ale, parse_ale
from hgtref.io.discovery import GeneFile, Role, list_runs
from hgtref.io.names import canonicalize_names
from hgtref.io.newick import ParsedTrees, parse_tree_list
from hgtref.io.nexus import is_nexus, parse_nexus
from hgtref.io.text import convert_to_utf8, get_source_name, read_bytes

DEFAULT_BURN_IN = 0.25
"""The fraction of each MCMC run that is discarded, as in MrBayes."""

_OTHER_FORMATS = {
    "a FASTA sequence file; infer a tree from each alignment first": rb">[^\r\n]*[\r\n]",
    "a PHYLIP sequence alignment; infer a tree from it first": rb"\d+[ \t]+\d+\s+[^\s(\[]",
    "a sequence alignment; infer a tree from it first": rb"CLUSTAL|# STOCKHOLM",
    "XML; save the trees as Newick or NEXUS": rb"<[?!\w]",
    "rich text; save it as plain text": rb"\{\\rtf",
}
_OTHER_FORMAT = re.compile(rb"\s*+(?:(%s))" % b")|(".join(_OTHER_FORMATS.values()))
_NEWICK_START = re.compile(rb"(?:\s++|\[[^\]]*+\]|#[^\r\n]*+)*+\(")
# The tree names that MrBayes and BEAST write.
_MCMC_TITLE = re.compile(r"(?:gen\.|rep\.|STATE_)\d+")
_CONSENSUS_TITLE = re.compile(r"con_(?:50_majrule|all_compat)")
_CHECKPOINT_TITLE = re.compile(r"mcmc\..*_\d+")
_TREE_PROBABILITY = re.compile(rb"tree tree_1 \[p = ")
_MIN_RISING_FRACTION = 0.75


@dataclass(frozen=True)
class ReadOptions:
    """How to read trees. `samples` and `burn_in` are as for `hgtref.infer`."""

    samples: bool = False
    burn_in: float | None = None
    threads: int = 1


class GeneBatch(NamedTuple):
    """Consecutive genes from one source: plain trees, or the consensus of one sample."""

    forest: Forest
    origins: list[str]
    weights: FloatArray
    ignores_case: bool = False
    sample: SampleSummary | None = None
    burn_in: float = 0


@dataclass
class ReadResult:
    """The genes of one source, and the files that were not used."""

    batches: list[GeneBatch] = field(default_factory=list)
    byte_count: int = 0
    """The size of the text whose trees stay in memory."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of a reason and a file name."""


class _Text(NamedTuple):
    data: bytes
    source: str


def read_text(data: bytes, source: str, options: ReadOptions) -> ReadResult:
    """Return the genes of Newick, NEXUS or ALE text, and raise `InputError` if it has none."""
    text = _Text(convert_to_utf8(data, source), source)
    _reject_other_formats(text)
    if not (result := _parse_texts([text], Role.OTHER, options)).batches:
        raise InputError("holds no trees" if text.data.strip() else "is empty", source)
    return result


def read_gene_files(files: list[GeneFile], options: ReadOptions) -> ReadResult:
    """Return the genes of the first of `files` that has trees, and list the others as skipped."""
    final_file = next((file for file in files if file.role == Role.FINAL_TREE), None)
    if final_file and files[0].role < Role.FINAL_TREE and not options.samples:
        # `iqtree -S` and `phyml -n` write the trees of all loci to one file, and all
        # their replicates to another.
        tree_count = sum(len(batch.forest) for batch in _read_files([final_file], options).batches)
        if tree_count > 1:
            files = [final_file, *(file for file in files if file != final_file)]
    result, skipped = ReadResult(), []
    while files and not result.batches:
        runs = list_runs(files)
        result = _read_files(runs, options)
        skipped += result.skipped
        files = [file for file in files if file not in runs]
    result.skipped = skipped + [("other files of the same genes", file.path.name) for file in files]
    return result


def build_batch(trees: ParsedTrees, source: str, *, ignores_case: bool = False) -> GeneBatch:
    """Return `trees` as one gene each, with `source` and a title or number as their origins."""
    if len(trees.forest) == 1 and trees.titles is None:
        origins = [source]
    else:
        origins = [f"{source}:{title}" for title in trees.titles or range(1, len(trees.forest) + 1)]
    return GeneBatch(trees.forest, origins, trees.weights, ignores_case)


def build_sample_batch(
    runs: list[ParsedTrees], source: str, burn_in: float, *, ignores_case: bool = False
) -> GeneBatch:
    """Return one gene from the trees of all `runs`, without the first `burn_in` of each."""
    if sum(len(run.forest.parent) for run in runs) > limits.MAX_NODES:
        raise InputError(f"the sample exceeds the limit of {limits.MAX_NODES:,} nodes", source)
    forest = concatenate_forests([run.forest for run in runs])
    weights = np.concatenate([run.weights for run in runs])
    is_retained = [np.arange(len(run.forest)) >= int(burn_in * len(run.forest)) for run in runs]
    retained = np.flatnonzero(np.concatenate(is_retained) & (weights > 0))
    if not len(retained):
        raise InputError("every tree of the sample has weight 0", source)
    if len(retained) < len(forest):
        forest = drop_absent_names(forest.select(retained))
    if (names := canonicalize_names(forest.names)) != list(forest.names):
        forest = relabel_taxa(forest, names)
    try:
        summary = summarize_sample(forest, weights[retained])
    except InputError as error:
        raise InputError(error.problem, source) from None
    return GeneBatch(summary.consensus, [source], np.ones(1), ignores_case, summary, burn_in)


def _read_files(files: list[GeneFile], options: ReadOptions) -> ReadResult:
    """Read one file, or the runs of one MCMC analysis."""
    texts, skipped = [], []
    for file in files:
        source = get_source_name(file.path)
        data = read_bytes(file.path)
        try:
            text = _Text(convert_to_utf8(data, source), source)
            _reject_other_formats(text)
        except InputError:
            if file.is_required:
                raise
            text = _Text(b"", source)
        data = text.data
        if data.strip() and (
            file.is_required or is_nexus(data) or is_ale(data) or _NEWICK_START.match(data)
        ):
            texts.append(text)
        else:
            skipped.append(("files without trees", file.path.name))
    result = _parse_texts(texts, files[0].role, options) if texts else ReadResult()
    if texts and not result.batches:
        skipped.append(("files without trees", files[0].path.name))
    if files[0].role == Role.CONCORDANCE_TREE and ".nex" not in files[0].path.suffixes:
        # IQ-TREE appends one or two concordance factors to each label, which are not support.
        for batch in result.batches:
            batch.forest.support[:] = np.nan
    result.skipped = skipped
    return result


def _reject_other_formats(text: _Text) -> None:
    if match := _OTHER_FORMAT.match(text.data):
        description = list(_OTHER_FORMATS)[(match.lastindex or 1) - 1]
        raise InputError(f"holds no trees: it looks like {description}", text.source)


def _parse_texts(texts: list[_Text], role: Role, options: ReadOptions) -> ReadResult:
    data, source = texts[0]
    if is_ale(data):
        summary = parse_ale(data, source)
        return ReadResult([GeneBatch(summary.consensus, [source], np.ones(1), sample=summary)])
    ignores_case = is_nexus(data)
    blocks = [block for text in texts for block in _parse_blocks(text, options.threads)]
    mcmc_burn_in = DEFAULT_BURN_IN if options.burn_in is None else options.burn_in
    if blocks and (role < Role.FINAL_TREE or options.samples):
        is_mcmc = role == Role.MCMC_SAMPLE or all(_has_titles(b, _MCMC_TITLE) for b in blocks)
        burn_in = mcmc_burn_in if is_mcmc else (options.burn_in or 0) * (role >= Role.FINAL_TREE)
        return ReadResult([build_sample_batch(blocks, source, burn_in, ignores_case=ignores_case)])
    result = ReadResult()
    is_weighted_sample = ignores_case and bool(_TREE_PROBABILITY.search(data))
    for block in blocks:
        is_mcmc = len(block.forest) > 1 and _has_titles(block, _MCMC_TITLE)
        # Summary trees keep the name of the sampled tree, so their names need not be distinct.
        if (is_mcmc and _has_increasing_generations(block)) or is_weighted_sample:
            burn_in = mcmc_burn_in * is_mcmc
            result.batches.append(build_sample_batch([block], source, burn_in, ignores_case=True))
        else:
            result.batches.append(build_batch(block, source, ignores_case=ignores_case))
            result.byte_count = len(data)
    return result


def _parse_blocks(text: _Text, threads: int) -> list[ParsedTrees]:
    """Return a text's non-empty tree lists, without MrBayes's checkpoints and second copies."""
    if not is_nexus(text.data):
        trees = parse_tree_list(text.data, text.source, threads)
        return [trees] if len(trees.forest) else []
    blocks = []
    for block in parse_nexus(text.data, text.source, threads):
        forest = block.forest
        is_consensus_pair = len(forest) == 2 and _has_titles(block, _CONSENSUS_TITLE)
        if is_consensus_pair and np.isnan(forest.support[forest.nodes(1)]).all():
            block = ParsedTrees(forest.select([0]), block.weights[:1])
        if not _has_titles(block, _CHECKPOINT_TITLE):
            blocks.append(block)
    return blocks


def _has_titles(trees: ParsedTrees, pattern: re.Pattern[str]) -> bool:
    return bool(trees.titles and all(map(pattern.fullmatch, trees.titles)))


def _has_increasing_generations(trees: ParsedTrees) -> bool:
    """Return True if the numbers in the titles rise at most steps, as in concatenated runs."""
    generations = [float(re.sub(r"\D", "", title)) for title in trees.titles or ()]
    return bool(np.mean(np.diff(generations) > 0) > _MIN_RISING_FRACTION)
