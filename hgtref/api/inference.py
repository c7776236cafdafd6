"""`hgtref.infer` and `hgtref.score`."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from hgtref._core.parallel import resolve_thread_count
from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref.api.analysis import Analysis, require_binary, require_likelihood_method
from hgtref.api.candidates import (
    compare_candidates,
    describe_candidate,
    list_candidate_trees,
    require_several_genes,
)
from hgtref.api.clade_style import TaxonomySource, load_clade_style
from hgtref.api.comparison import flag_common_species
from hgtref.api.inputs import TreeSource, load_trees
from hgtref.api.methods import assess_trees, compute_concordance_support, infer_topology, run_method
from hgtref.api.options import (
    DEFAULT_BOOTSTRAP,
    DEFAULT_BRANCH_LENGTHS,
    DEFAULT_METHOD,
    DEFAULT_SEED,
    BranchLengths,
    Method,
)
from hgtref.api.output_paths import check_checkpoint_path
from hgtref.api.result import Result
from hgtref.api.run import Run, SpeciesMap, flag_outgroup
from hgtref.errors import InputError
from hgtref.fast import validate_dilution_depth
from hgtref.forest import Forest
from hgtref.forest.bipartitions import copy_support
from hgtref.forest.editing import restrict_to_taxa
from hgtref.forest.labels import flag_present_taxa
from hgtref.forest.rooting import ladderize_tree, unroot_tree
from hgtref.inference.preprocessing.clock import (
    are_all_rooted,
    are_mostly_ultrametric,
    require_lengths,
)
from hgtref.inference.preprocessing.genes import GeneSet, require_connected
from hgtref.io.names import match_spellings
from hgtref.io.output import check_outputs


def infer(
    genes: TreeSource,
    *,
    method: Method = DEFAULT_METHOD,
    dilution_depth: int | None = None,
    species_map: SpeciesMap | None = None,
    species_pattern: str | re.Pattern[str] | None = None,
    samples: bool = False,
    burn_in: float | None = None,
    outgroup: str | Iterable[str] | None = None,
    rooted: bool = False,
    reconcile: bool = False,
    branch_lengths: BranchLengths = DEFAULT_BRANCH_LENGTHS,
    taxonomy: TaxonomySource | None = None,
    color_by: str | None = None,
    collapse_by: str | None = None,
    collapse_below: float | None = None,
    bootstrap: int = DEFAULT_BOOTSTRAP,
    seed: int = DEFAULT_SEED,
    threads: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    on_note: Callable[[str], None] | None = None,
    on_progress: ProgressCallback | None = None,
) -> Result:
    """Infer a species tree, with branch support, from gene trees.

    Parameters
    ----------
    genes
        A file, a directory, Newick or NEXUS text, a DendroPy or networkx tree, or a list of these.
        A bootstrap or posterior sample from a known program is one gene.
    method
        `auto` is the likelihood estimator. `theorem1` and `theorem2` are the paper's algorithms,
        and `quartets` and `median` are its baselines.
    dilution_depth
        For `theorem1` and `theorem2`, the number of levels between the checkpoints of a diluted
        subtree, from 1 to 10. Defaults to the paper's rule.
    species_map
        A map file, or a dictionary from leaf names to species.
    species_pattern
        A regular expression whose group 1 is the species in each leaf name, in place of a map.
    samples
        If True, each file, text or tree list is a sample of trees for one gene.
    burn_in
        The fraction to discard from the start of each MCMC run, which defaults to 0.25. If given,
        it also applies to the sources that `samples` marks.
    outgroup
        The species to root on. It overrides `rooted`.
    rooted
        If True, the result's tree has its inferred root.
    reconcile
        If True, the root, ages and transfers are computed in this call, with notes on them, and a
        method that cannot give them is refused at once. Otherwise they are computed on first use.
    branch_lengths
        `auto` estimates lengths, in substitutions per site, if the genes have lengths and the
        method is `auto`. `estimate` requires that, and `none` gives a tree without lengths.
    taxonomy
        A table with a column for each rank, or a dictionary such as
        `{"E_coli": {"genus": "Escherichia"}}`. It affects only the pictures.
    color_by
        The rank that colours clades. Defaults to the one with the most groups, up to 12.
    collapse_by
        The rank whose clades the figure draws as one row each.
    collapse_below
        Contract gene tree branches with less support than this, on the trees' own scale.
    bootstrap
        The number of gene bootstrap replicates. If positive, they give the tree's support labels.
    seed
        The seed of the bootstrap. Nothing else is random.
    threads
        The thread count, which defaults to the number of cores. The result does not depend on it.
    scheduler
        The address of a Dask scheduler to spread the genes, or the bootstrap replicates, over.
    checkpoint
        A file in which the search saves its state, and from which it resumes if the file exists.
    on_note
        Called with each of the result's notes, as soon as it is known.
    on_progress
        Called with the name of the current stage and its completed fraction.

    Returns
    -------
    Result
        The tree, with its tables and pictures.

    Raises
    ------
    InputError
        If an argument or a file is invalid, or the genes do not connect all species.

    Examples
    --------
    >>> result = infer("((a,b),(c,d),e); ((a,b),(c,e),d); ((a,b),(c,d),e);", outgroup="e")
    >>> [(row.species, row.genes_for, row.genes_against) for row in result.branches]
    [(('a', 'b'), 3, 0), (('c', 'd'), 2, 1)]
    """
    _validate_choice("method", method, get_args(Method))
    _validate_choice("branch_lengths", branch_lengths, get_args(BranchLengths))
    if dilution_depth is not None and method not in ("theorem1", "theorem2"):
        raise InputError(f"dilution_depth needs method theorem1 or theorem2, got {method}")
    validate_dilution_depth(dilution_depth)
    if bootstrap < 0 or seed < 0:
        raise InputError(f"bootstrap and seed must be at least 0, got {bootstrap} and {seed}")
    if method != "auto" and (checkpoint or (scheduler and not bootstrap)):
        option = "a checkpoint" if checkpoint else "a scheduler without a bootstrap"
        raise InputError(f"{option} needs the default method, got {method}")
    if reconcile:
        require_likelihood_method(method, "ages and transfers")
    if branch_lengths == "estimate":
        require_likelihood_method(method, "branch lengths")
    run = Run(resolve_thread_count(threads), on_note, on_progress or ignore_progress)
    gene_set = run.read_genes(
        genes,
        species_map=species_map,
        species_pattern=species_pattern,
        samples=samples,
        burn_in=burn_in,
        collapse_below=collapse_below,
    )
    require_connected(gene_set.trees)
    is_outgroup = flag_outgroup(outgroup, gene_set.trees.names)
    if (
        rooted
        and not is_outgroup.any()
        and not (method == "theorem2" and are_all_rooted(gene_set.trees))
    ):
        require_likelihood_method(method, "a root")
    style = load_clade_style(taxonomy, color_by, collapse_by, gene_set.trees.names)
    run.log_notes(*style.notes)
    estimates_lengths = run.plan_lengths(gene_set, branch_lengths, method)
    if checkpoint_path := Path(checkpoint) if checkpoint else None:
        check_checkpoint_path(checkpoint_path)
        check_outputs([checkpoint_path], [*run.input_files, *style.input_files])
    if method == "theorem2":
        require_lengths(gene_set)
        if not are_mostly_ultrametric(gene_set.trees):
            run.log_notes(
                "Theorem 2 assumes rooted gene trees under a molecular clock. These are not "
                "ultrametric, so its tree may be wrong. The default method assumes neither."
            )
    run.progress("Inference", 0)
    inferred = run_method(
        gene_set,
        method,
        threads=run.threads,
        dilution_depth=dilution_depth,
        scheduler=scheduler,
        checkpoint=checkpoint_path,
        progress=run.progress,
    )
    if inferred.note:
        run.log_notes(inferred.note)
    estimate = inferred.estimate or compute_concordance_support(
        unroot_tree(inferred.tree), gene_set, run.threads
    )
    tree, bootstrap_support = unroot_tree(estimate.tree), None
    if bootstrap:
        from hgtref.inference.bootstrap import compute_bootstrap_support

        bootstrap_support = compute_bootstrap_support(
            tree,
            gene_set,
            partial(infer_topology, method=method, dilution_depth=dilution_depth),
            bootstrap,
            seed=seed,
            threads=run.threads,
            scheduler=scheduler,
            progress=run.progress,
        )
    labelled = tree if bootstrap_support is None else replace(tree, support=bootstrap_support)
    if inferred.is_rooted and are_all_rooted(gene_set.trees):
        labelled = copy_support(labelled, ladderize_tree(inferred.tree))
    analysis = Analysis(
        _remove_lengths(labelled) if branch_lengths == "none" else labelled,
        estimate,
        gene_set,
        run.threads,
        method,
        bootstrap=bootstrap_support,
        replicate_count=bootstrap,
        has_estimated_lengths=estimates_lengths,
    )
    return run.build_result(analysis, is_outgroup, style, rooted=rooted, reconcile=reconcile)


def score(
    tree: TreeSource,
    genes: TreeSource,
    *,
    species_map: SpeciesMap | None = None,
    species_pattern: str | re.Pattern[str] | None = None,
    samples: bool = False,
    burn_in: float | None = None,
    outgroup: str | Iterable[str] | None = None,
    rooted: bool = False,
    reconcile: bool = False,
    branch_lengths: BranchLengths = DEFAULT_BRANCH_LENGTHS,
    taxonomy: TaxonomySource | None = None,
    color_by: str | None = None,
    collapse_by: str | None = None,
    collapse_below: float | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    on_note: Callable[[str], None] | None = None,
    on_progress: ProgressCallback | None = None,
) -> Result:
    """Compute the support that gene trees give to each branch of a species tree.

    Parameters
    ----------
    tree
        A species tree. It keeps its root and any branch lengths, and its support is replaced.
        Several trees on the same species are tested against the most likely, in
        `Result.candidates`.
    rooted
        If True, an inferred root replaces the tree's own.
    branch_lengths
        `auto` keeps the tree's lengths, and estimates them if it has none. `estimate` replaces
        them, and `none` removes them.
    genes, species_map, species_pattern, samples, burn_in, outgroup, collapse_below
        As for `infer`. Species that only `tree` or only `genes` has are omitted, with a note.
    reconcile, taxonomy, color_by, collapse_by, threads, scheduler, on_note, on_progress
        As for `infer`.

    Returns
    -------
    Result
        The tree, or the most likely of several, with its tables and pictures.

    Raises
    ------
    InputError
        If an argument or a file is invalid, or no gene resolves four species of `tree`.

    Examples
    --------
    >>> score("((a,c),b,d);", "((a,b),c,d); ((a,b),c,d); ((a,c),b,d);").branches[0].genes_against
    2
    """
    _validate_choice("branch_lengths", branch_lengths, get_args(BranchLengths))
    run = Run(resolve_thread_count(threads), on_note, on_progress or ignore_progress)
    collection, run.input_files = load_trees(tree)
    trees = list_candidate_trees(collection)
    gene_set = run.read_genes(
        genes,
        species_map=species_map,
        species_pattern=species_pattern,
        samples=samples,
        burn_in=burn_in,
        collapse_below=collapse_below,
    )
    require_several_genes(len(trees), len(gene_set.origins))
    trees, gene_set = _restrict_to_common_species(run, trees, gene_set)
    is_outgroup = flag_outgroup(outgroup, trees[0].names)
    unrooted_trees = [*map(unroot_tree, trees)]
    if reconcile or (rooted and not is_outgroup.any()):
        for unrooted in unrooted_trees:
            require_binary(unrooted)
    style = load_clade_style(taxonomy, color_by, collapse_by, trees[0].names)
    run.log_notes(*style.notes)
    if branch_lengths != "auto":
        trees = [*map(_remove_lengths, trees)]
    has_lengths = [not np.isnan(candidate.length[1:]).all() for candidate in trees]
    estimates_lengths = run.plan_lengths(
        gene_set, branch_lengths, "auto", is_given=all(has_lengths)
    )
    run.progress("Scoring", 0)
    estimates = assess_trees(
        unrooted_trees, gene_set, threads=run.threads, scheduler=scheduler, progress=run.progress
    )
    best, candidates = compare_candidates(trees, collection.origins, estimates)
    if len(trees) > 1:
        run.log_notes(
            *(describe_candidate(row, index == best) for index, row in enumerate(candidates))
        )
    is_root_kept = are_all_rooted(trees[best]) and not rooted
    analysis = Analysis(
        copy_support(estimates[best].tree, trees[best]),
        estimates[best],
        gene_set,
        run.threads,
        is_scored=True,
        root_source="given" if is_root_kept else "inferred",
        has_estimated_lengths=estimates_lengths and not has_lengths[best],
    )
    return run.build_result(
        analysis, is_outgroup, style, rooted=rooted, reconcile=reconcile, candidates=candidates
    )


def _validate_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


def _remove_lengths(tree: Forest) -> Forest:
    return replace(tree, length=np.full(len(tree.length), np.nan))


def _restrict_to_common_species(
    run: Run, trees: list[Forest], genes: GeneSet
) -> tuple[list[Forest], GeneSet]:
    """Restrict both to the species that they share, spelled as in `trees`."""
    names = trees[0].names
    genes = genes.restrict(flag_present_taxa(genes.trees))
    genes = genes.relabel(match_spellings(genes.trees.names, names))
    in_tree, in_genes, notes = flag_common_species(
        names, genes.trees.names, "the species tree", "the gene trees"
    )
    run.log_notes(*notes)
    genes = genes.restrict(in_genes)
    if not len(genes.trees):
        raise InputError("no gene tree resolves any 4 species of the species tree")
    return [restrict_to_taxa(tree, in_tree) for tree in trees], genes
