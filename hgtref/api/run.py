"""The steps that `infer` and `score` share: reading genes, finishing the tree, and notes."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hgtref._core.arrays import BoolArray
from hgtref._core.progress import ProgressCallback
from hgtref.api.analysis import MAX_HIGHWAY_Q_VALUE, Analysis
from hgtref.api.clade_style import CladeStyle
from hgtref.api.exports import list_highways
from hgtref.api.inputs import TreeSource, list_input_files, load_trees
from hgtref.api.node_ids import copy_lengths, round_lengths
from hgtref.api.options import BranchLengths, Method
from hgtref.api.result import Result
from hgtref.api.rows import Candidate
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.rooting import root_on_outgroup
from hgtref.inference.preprocessing.genes import GeneSet, preprocess_gene_trees
from hgtref.inference.preprocessing.species import (
    compile_species_pattern,
    describe_suspicious_names,
    extract_species,
    map_leaves_to_species,
)
from hgtref.io.names import format_count, format_name_list, normalize_name
from hgtref.io.reader import ReadOptions
from hgtref.io.text import convert_to_utf8, get_source_name, read_bytes

SpeciesMap = str | os.PathLike[str] | Mapping[str, str]

_MIN_SUGGESTION_SIMILARITY = 0.75


@dataclass
class Run:
    """The state of one call: its callbacks, and its notes and input files so far."""

    threads: int
    on_note: Callable[[str], None] | None
    progress: ProgressCallback
    notes: list[str] = field(default_factory=list)
    input_files: list[Path] = field(default_factory=list)

    def log_notes(self, *notes: str) -> None:
        """Record `notes`, and pass each to `on_note`."""
        for note in notes:
            self.notes.append(note)
            if self.on_note:
                self.on_note(note)

    def read_genes(
        self,
        source: TreeSource,
        *,
        species_map: SpeciesMap | None,
        species_pattern: str | re.Pattern[str] | None,
        samples: bool,
        burn_in: float | None,
        collapse_below: float | None,
    ) -> GeneSet:
        """Read and preprocess the gene trees. The parameters are those of `infer`."""
        if species_map is not None and species_pattern is not None:
            raise InputError("give either a species map or a species pattern, not both")
        if burn_in is not None and not 0 <= burn_in < 1:
            raise InputError(f"the burn-in must be a fraction from 0 to below 1, got {burn_in:g}")
        pattern = None if species_pattern is None else compile_species_pattern(species_pattern)
        options = ReadOptions(samples, burn_in, self.threads)
        collection, files = load_trees(source, options, self.progress)
        self.input_files += files
        self.progress("Preprocessing", 0)
        forest, note = collection.forest, None
        if pattern:
            forest, note = extract_species(forest, pattern)
        elif species_map is not None:
            forest, note = self._apply_species_map(forest, species_map)
        if note:
            self.log_notes(note)
        try:
            genes = preprocess_gene_trees(
                replace(collection, forest=forest), collapse_below, self.log_notes
            )
        finally:  # a skipped file may be the cause of an error
            self.log_notes(*collection.notes)
        self.log_notes(*describe_suspicious_names(forest.names, has_map=note is not None))
        return genes

    def plan_lengths(
        self, genes: GeneSet, choice: BranchLengths, method: Method, *, is_given: bool = False
    ) -> bool:
        """Return True if lengths are to be estimated. `is_given` means that the tree has some.

        Raises
        ------
        InputError
            If `choice` is `estimate`, and the genes have no lengths.
        """
        if method != "auto" or choice == "none" or (choice == "auto" and is_given):
            return False
        from hgtref.inference.reconciliation import has_branch_lengths

        if has_branch_lengths(genes.families):
            return True
        if choice == "estimate":
            raise InputError("cannot estimate branch lengths, because the gene trees have none")
        self.log_notes("The gene trees have no branch lengths, so the species tree will have none.")
        return False

    def build_result(
        self,
        analysis: Analysis,
        outgroup: BoolArray,
        style: CladeStyle,
        *,
        rooted: bool,
        reconcile: bool,
        candidates: Iterable[Candidate] = (),
    ) -> Result:
        """Return the result, with its lengths and root. The keywords are those of `infer`."""
        estimate = analysis.estimate
        if not np.isnan(estimate.transfer_rate):
            bound = "at least " if estimate.is_rate_saturated else ""
            note = (
                f"Estimated transfer rate: {bound}{estimate.transfer_rate:.2g} per gene and branch."
            )
            if estimate.is_rate_saturated:
                note += " Transfers are too frequent to count, so this is a lower bound."
            self.log_notes(note)
        if not np.isnan(estimate.ils_probability):
            self.log_notes(
                f"Attributed {estimate.ils_probability:.0%} of gene branches to ILS, or to gene "
                "tree error that their support and lengths do not show."
            )
        if outgroup.any():
            tree = self._root_on_outgroup(analysis.tree, outgroup)
            analysis = replace(analysis, tree=tree, root_source="outgroup")
            if rooted:
                self.log_notes("The outgroup sets the root, so none is inferred.")
        if analysis.has_estimated_lengths:
            self.progress("Branch lengths", 0)
            analysis = _add_branch_lengths(analysis)
        infers_root = rooted and analysis.root_source == "inferred" and analysis.can_reconcile
        if infers_root or reconcile:
            self.progress("Rooting", 0)
            self.log_notes(analysis.root.note)
        if reconcile:
            self.progress("Reconciliation", 0)
            highways = format_count(len(list_highways(analysis)), "highway")
            self.log_notes(
                f"Found {highways} at a false discovery rate of {MAX_HIGHWAY_Q_VALUE:.0%}."
            )
        return Result(
            analysis.annotated_tree if infers_root else analysis.tree,
            estimate.transfer_rate,
            bool(estimate.is_rate_saturated),
            estimate.ils_probability,
            tuple(self.notes),
            list(candidates),
            analysis,
            style,
            tuple(self.input_files),
        )

    def _root_on_outgroup(self, tree: Forest, outgroup: BoolArray) -> Forest:
        tree, misplaced_names = root_on_outgroup(tree, outgroup)
        if misplaced_names:
            self.log_notes(
                "The outgroup is not a clade of this tree. The root is on the closest "
                f"branch, which has {format_name_list(misplaced_names)} on the wrong side."
            )
        return tree

    def _apply_species_map(self, forest: Forest, species_map: SpeciesMap) -> tuple[Forest, str]:
        if isinstance(species_map, Mapping):
            pairs = {normalize_name(str(leaf)): str(name) for leaf, name in species_map.items()}
            return map_leaves_to_species(forest, pairs, "the species map")
        from hgtref.io.species_map import parse_species_map

        path = Path(species_map)
        source, leaves = get_source_name(path), set(map(normalize_name, forest.names))
        text = convert_to_utf8(read_bytes(path), source).decode()
        self.input_files += list_input_files([path])
        return map_leaves_to_species(forest, parse_species_map(text, source, leaves), source)


def _add_branch_lengths(analysis: Analysis) -> Analysis:
    from hgtref.inference.reconciliation import estimate_branch_lengths

    fit = analysis.estimate.fit
    if fit is None or (unrooted := estimate_branch_lengths(fit)) is None:
        return replace(analysis, has_estimated_lengths=False)
    return replace(analysis, tree=round_lengths(copy_lengths(unrooted, analysis.tree)))


def flag_outgroup(outgroup: str | Iterable[str] | None, names: tuple[str, ...]) -> BoolArray:
    """Flag the `outgroup` among `names`. An entry that is not a name is split at commas.

    Raises
    ------
    InputError
        If a name is unknown, or the outgroup has every species.
    """
    taxon_by_key = {normalize_name(name): taxon for taxon, name in enumerate(names)}
    flags = np.zeros(len(names), np.bool_)
    entries = [] if outgroup is None else [outgroup] if isinstance(outgroup, str) else outgroup
    for entry in map(str, entries):
        for name in [entry] if normalize_name(entry) in taxon_by_key else entry.split(","):
            if normalize_name(name) in taxon_by_key:
                flags[taxon_by_key[normalize_name(name)]] = True
            elif name.strip():
                from difflib import get_close_matches

                matches = get_close_matches(name, names, 1, _MIN_SUGGESTION_SIMILARITY)
                hint = f"; did you mean {matches[0]}?" if matches else ""
                raise InputError(f"the outgroup {name.strip()} is not among the species{hint}")
    if flags.all():
        raise InputError("the outgroup has every species, which leaves no ingroup")
    return flags
