"""Group the output files of tree inference programs by gene, so that each gene is read once.

The file names are those of IQ-TREE 2, RAxML 8, RAxML-NG, PhyML 3, MrBayes 3.2, PhyloBayes, BEAST
and ALE. They are interpreted in the same way in a directory and on the command line, where a shell
may have expanded `directory/*`.
"""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import IntEnum, auto
from pathlib import Path
from typing import NamedTuple

from hgtref.errors import InputError
from hgtref.io.text import read_prefix


class Role(IntEnum):
    """What a file holds for its gene. The least role that has trees is read."""

    MCMC_SAMPLE = auto()
    BOOTSTRAP_SAMPLE = auto()
    SUMMARIZED_SAMPLE = auto()
    """Distinct topologies with their probabilities, or clade counts."""
    FINAL_TREE = auto()
    OTHER = auto()
    """A file whose name is not that of a program's output."""
    SECONDARY_TREE = auto()
    """A consensus, another copy of the final tree, or the result of one search among several."""
    CONCORDANCE_TREE = auto()
    """Usually a species tree, so it is read only if its directory has no gene."""
    BY_PRODUCT = auto()
    """Read only if named directly, and if there is no other input."""


class GeneFile(NamedTuple):
    """An input file, ordered among those of its gene by `(role, rank)`."""

    role: Role
    rank: int
    path: Path
    is_required: bool
    """If True, it is an error for the file to hold anything but trees."""


# The rules for one gene, in order of preference within a role. The first that matches applies.
_RULES = [
    (re.compile(pattern, re.IGNORECASE), role)
    for role, patterns in {
        Role.MCMC_SAMPLE: [r"(.+)\.run\d+\.t", r"(.+)\.treelist"],
        Role.BOOTSTRAP_SAMPLE: [
            r"(.+)\.boottrees",
            r"(.+)\.ufboot",
            r"(.+)\.raxml\.bootstraps",
            r"RAxML_(?:rellB|b)ootstrap\.(.+?)(?:\.PID\.\d+)?",
            r"(.+)_phyml_boot_trees(?:_.*|\.txt)?",
        ],
        Role.SUMMARIZED_SAMPLE: [r"(.+)\.trprobs", r"(.+)\.ale"],
        Role.FINAL_TREE: [
            r"(.+)\.treefile",
            r"(.+)\.raxml\.support(?:FBP)?",
            r"(.+)\.raxml\.support\w+",
            r"(.+)\.raxml\.bestTree",
            r"RAxML_bipartitions\.(.+)",
            r"RAxML_bipartitionsBranchLabels\.(.+)",
            r"RAxML_bestTree\.(.+?)(?:\.PARTITION\.\d+)?",
            r"(.+)_phyml_tree(?:_.*|\.txt)?",
            r"(.+)\.con(?:\.tre)?",
        ],
        Role.SECONDARY_TREE: [
            r"(.+)\.(?:contree|suptree|tbe\.tree|timetree\.nwk|ucons_tree)",
            r"(.+)\.raxml\.(?:bestTreeCollapsed|consensusTree\w*|ancestralTree)",
            r"RAxML_(?:result|\w*ConsensusTree|fastTree\w*|\w*[rR]ootedTree)\.(.+?)(?:\.RUN\.\d+)?",
        ],
        Role.CONCORDANCE_TREE: [r"(.+)\.cf\.tree\.nex", r"(.+)\.cf\.tree"],
        Role.BY_PRODUCT: [
            r"(.+)\.(?:bionj|parstree|treels|runtrees|parttrees|imd_trees|rooted_trees|init_tree"
            r"|mptree|lstree|iqtree|log|mldist|model|ckp|uniqueseq\.phy|varsites\.phy"
            r"|(?:splits|best_model|best_scheme|timetree|rootstrap)\.nex|roottest\.\w+"
            r"|tbe\.(?:stat|rawtree)|cf\.(?:branch|stat\w*|quartet)"
            r"|run\d+\.p|mcmc|parts|[lptv]stat|uml_rec|ml_rec|uTs)",
            r"(.+)\.raxml\.(?!.*\.(?:nwk|newick|tre|tree)$)"
            r"(?:startTree|mlTrees|bestModel|bestPartitionTrees|rba|reduced|terrace|.*TMP).*",
            r"RAxML_(?:parsimonyTree|randomTree|checkpoint|info|log|binaryModelParameters"
            r"|bipartitionFrequencies|RF-Distances|perSiteLLs|flagCheck)\.(.+)",
            r"(.+)_phyml_(?:boot_stats|stats|rand_trees|trace|lk).*",
            r"(.+)~",
        ],
    }.items()
    for pattern in patterns
]
_COMPRESSION_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$", re.IGNORECASE)
_TREE_SUFFIX = re.compile(
    r"(?:\.mcc)?\.(?:nwk|newick|nw|nhx|tre|tree|trees|treefile)(?:\.\w+)?$", re.IGNORECASE
)
# MrBayes names a single run's sample `.t` and BEAST names it `.trees`, as users name any tree file.
_POSSIBLE_MCMC_SAMPLE = re.compile(r"(.+?)(?:\.run\d+)?\.(?:t|trees)", re.IGNORECASE)
_MCMC_TREE_COMMAND = re.compile(rb"\btree\s++(?:gen\.|rep\.|STATE_)\d", re.IGNORECASE)
_MAX_HEADER_BYTES = 2**22


def expand_pattern(path: Path) -> list[Path]:
    """Expand a pattern such as `*.tre`, as neither Python nor a Windows shell does."""
    if "*" not in str(path) or path.exists():
        return [path]
    return _sort_naturally(map(Path, glob.iglob(str(path)))) or [path]  # noqa: PTH207


def list_directory_entries(directory: Path) -> list[Path]:
    """Return a directory's entries in natural order, without hidden files and editor backups."""
    paths = directory.iterdir()
    return _sort_naturally(path for path in paths if path.name[0] != "." and path.name[-1] != "~")


def group_gene_files(is_named: Mapping[Path, bool]) -> dict[Path, list[GeneFile]]:
    """Return the files of each gene in order of preference, keyed by the first of them given.

    `is_named` has every input file, with False for those that were found in a directory.
    """
    files, keys = {}, {}
    for path, named in is_named.items():
        name = _COMPRESSION_SUFFIX.sub("", path.name)
        role, rank, stem = _classify_file(path, name) if path.is_file() else (Role.OTHER, 0, name)
        is_required = named or role <= Role.FINAL_TREE or bool(_TREE_SUFFIX.search(name))
        files[path] = GeneFile(role, rank, path, is_required)
        keys[path] = os.path.abspath(path.parent), stem  # noqa: PTH100
    roles: dict[tuple[str, str], set[Role]] = defaultdict(set)
    for path, file in files.items():
        roles[keys[path]].add(file.role)
    for path, file in files.items():
        if file.role != Role.OTHER:
            continue
        directory, name = keys[path]
        stem_key = directory, _TREE_SUFFIX.sub("", name)
        if roles[keys[path]] != {Role.OTHER}:  # the program's input, usually an alignment
            has_output = min(roles[keys[path]] - {Role.OTHER}) < Role.CONCORDANCE_TREE
            files[path] = file._replace(is_required=file.is_required and not has_output)
        elif min(roles.get(stem_key) or [Role.OTHER]) <= Role.FINAL_TREE:
            keys[path] = stem_key
    merged_keys = _pair_directories(keys, files)
    groups: dict[tuple[str, str], list[GeneFile]] = defaultdict(list)
    for path, file in files.items():
        groups[merged_keys.get(keys[path], keys[path])].append(file)
    return {
        group[0].path: sorted(group, key=lambda file: (file.role, file.rank))
        for group in groups.values()
    }


def list_runs(files: list[GeneFile]) -> list[GeneFile]:
    """Return the first of a gene's `files`, with the other runs of the same MCMC analysis."""
    first = files[0]
    if first.role != Role.MCMC_SAMPLE:
        return [first]
    runs = (file for file in files if (file.role, file.rank) == (first.role, first.rank))
    return list({_COMPRESSION_SUFFIX.sub("", file.path.name): file for file in runs}.values())


def _classify_file(path: Path, name: str) -> tuple[Role, int, str]:
    """Return the role and rank of a file, and the stem that names its gene."""
    for rank, (pattern, role) in enumerate(_RULES):
        if match := pattern.fullmatch(name):
            stem = match[1]
            if name.lower().endswith(".ale"):  # ALEobserve appends to the name of the sample's file
                stem = _classify_file(path.with_name(stem), stem)[2]
            return role, rank, stem
    if match := _POSSIBLE_MCMC_SAMPLE.fullmatch(name):
        with suppress(InputError):  # reported when the file is read
            if _MCMC_TREE_COMMAND.search(read_prefix(path, _MAX_HEADER_BYTES)):
                return Role.MCMC_SAMPLE, 0, match[1]
    return Role.OTHER, 0, name


def _pair_directories(
    keys: Mapping[Path, tuple[str, str]], files: Mapping[Path, GeneFile]
) -> dict[tuple[str, str], tuple[str, str]]:
    """Map a final tree's key to its sample's, if just their two directories have that stem."""
    roles: dict[str, dict[str, set[Role]]] = defaultdict(lambda: defaultdict(set))
    for path, (directory, stem) in keys.items():
        if files[path].role <= Role.FINAL_TREE:
            roles[stem][directory].add(files[path].role)
    pairs = {}
    for stem, by_directory in roles.items():
        trees = [key for key, found in by_directory.items() if found == {Role.FINAL_TREE}]
        samples = [key for key, found in by_directory.items() if Role.FINAL_TREE not in found]
        if len(by_directory) == 2 and trees and samples:
            pairs[trees[0], stem] = samples[0], stem
    return pairs


def _sort_naturally(paths: Iterable[Path]) -> list[Path]:
    """Sort paths so that `gene2` precedes `gene10`."""
    from natsort import natsorted

    return natsorted(sorted(paths, key=str), key=str)
