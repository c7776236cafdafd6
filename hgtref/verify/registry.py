"""The registry of the paper's 29 statements. Checks and errata are imported on first use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from hgtref.verify.deviations import DEVIATIONS

if TYPE_CHECKING:
    from hgtref.verify.check import Check
    from hgtref.verify.errata import Erratum

_KINDS = {
    "def": "Definition",
    "lemma": "Lemma",
    "claim": "Claim",
    "prop": "Proposition",
    "theorem": "Theorem",
}


@dataclass(frozen=True)
class Statement:
    """One numbered statement of the paper."""

    id: str
    """Its id, such as "lemma4"."""
    title: str
    """A short description."""
    section: str
    """Where the paper states it."""
    module: str
    """The full name of the module that implements it."""
    uses: tuple[str, ...]
    """The ids of the statements that it, or its proof, uses directly."""

    @property
    def kind(self) -> str:
        """Definition, Lemma, Claim, Proposition or Theorem."""
        return _KINDS[self.id.rstrip("0123456789")]

    @property
    def is_definition(self) -> bool:
        """Whether it is a definition, as opposed to one of the 15 results."""
        return self.id.startswith("def")

    @property
    def number(self) -> int:
        """Its number in the paper."""
        return int(re.sub(r"\D", "", self.id))

    @property
    def label(self) -> str:
        """Its name in the paper, such as "Lemma 4"."""
        return f"{self.kind} {self.number}"

    @property
    def checks(self) -> tuple[Check, ...]:
        """The checks and certificates that `hgtref verify` and the test suite run for it."""
        checks: tuple[Check, ...] = import_module("hgtref.verify.checks").CHECKS
        return tuple(check for check in checks if check.statement == self.id)

    @property
    def errata(self) -> tuple[Erratum, ...]:
        """The errata that are charged to it."""
        errata: Mapping[str, Erratum] = import_module("hgtref.verify.errata").ERRATA
        return tuple(erratum for erratum in errata.values() if self.id in erratum.statements)

    @property
    def inherited_errata(self) -> tuple[Erratum, ...]:
        """The errata of other statements whose corrections its proof uses."""
        errata: Mapping[str, Erratum] = import_module("hgtref.verify.errata").ERRATA
        return tuple(erratum for erratum in errata.values() if self.id in erratum.inherited_by)

    @property
    def deviations(self) -> tuple[str, ...]:
        """Where the reference departs from its text, or fixes a choice that it leaves open."""
        return DEVIATIONS.get(self.id, ())


def _make_statement(module: str, section: str, title: str, uses: str = "") -> Statement:
    """Build a statement. The name of `module` starts with the id, possibly zero-padded."""
    padded = module.partition(".")[2].partition("_")[0]
    name = re.sub(r"(?<=\D)0", "", padded)
    return Statement(name, title, section, f"hgtref.paper.{module}", tuple(uses.split()))


_ENTRIES = (
    _make_statement("model.def01_species_phylogeny", "2.1", "Species phylogeny"),
    _make_statement("model.def02_species_metric", "2.1", "Species metric", "def1"),
    _make_statement("model.def03_gene_tree", "2.1", "Gene tree", "def1 def2"),
    _make_statement("model.def04_transfer_process", "2.1", "Transfer process", "def1 def3"),
    _make_statement("model.def05_real_subtree", "2.2", "Real subtree"),
    _make_statement("model.def06_leafsomorphism", "2.2", "Leafsomorphic trees"),
    _make_statement("model.def07_contraction", "2.2", "Contraction", "def3"),
    _make_statement("model.def08_bounded_rates", "2.2", "Bounded rates", "def1 def4"),
    _make_statement("model.def09_distortion", "2.2", "Distortion", "def2 def3"),
    _make_statement("distortions.def10_truncation", "3.1", "Truncation", "def1 def2"),
    _make_statement("distortions.def11_diluted_subtree", "3.2", "Diluted subtree"),
    _make_statement(
        "distortions.def12_diluted_containment", "3.2", "Diluted copy", "def5 def6 def11"
    ),
    _make_statement("distortions.def13_three_ball", "3.5", "3-ball"),
    _make_statement("contractions.def14_pruning", "4.1", "Pruning", "def1"),
    _make_statement("distortions.claim1_clear_path", "3.5", "Short paths are clear", "def4 def8"),
    _make_statement("distortions.claim2_shared_paths", "3.5", "Diluted subtrees overlap", "def11"),
    _make_statement(
        "distortions.lemma01_median_distances", "3.1", "Median distances", "def2 def9 claim1"
    ),
    _make_statement(
        "distortions.lemma02_building_truncation", "3.1", "Single linkage", "def10 lemma1"
    ),
    _make_statement(
        "distortions.lemma03_conserved_subtrees", "3.2", "Conserved subtrees", "def12 claim1"
    ),
    _make_statement(
        "distortions.lemma04_root_uniqueness",
        "3.5",
        "Copies have one root",
        "def5 def6 def12 claim2",
    ),
    _make_statement(
        "contractions.lemma05_median_graph_distances",
        "4.1",
        "Median graph distances",
        "def7 claim1",
    ),
    _make_statement(
        "contractions.lemma06_initial_pruning", "4.1", "Finding cherries", "def14 lemma5"
    ),
    _make_statement(
        "distortions.prop1_deep_distances", "3.2", "Deep distances", "def9 lemma1 lemma3 lemma4"
    ),
    _make_statement(
        "distortions.prop2_finding_copies", "3.3", "Finding copies", "def12 def13 lemma4"
    ),
    _make_statement(
        "contractions.prop3_deep_graph_distances",
        "4.2",
        "Deep graph distances",
        "def7 def14 lemma3 lemma4 lemma5",
    ),
    _make_statement(
        "contractions.prop4_unrooted_copies", "4.3", "Finding unrooted copies", "def7 def14 prop2"
    ),
    _make_statement(
        "contractions.theorem1_cherry_picking",
        "2.2",
        "Recovery from contractions",
        "def7 def8 def14 lemma6 prop3 prop4",
    ),
    _make_statement(
        "distortions.theorem2_single_linkage",
        "2.2",
        "Recovery from distortions",
        "def8 def9 def10 lemma2 prop1 prop2",
    ),
    _make_statement(
        "impossibility.theorem3_coupling", "2.3", "High rates hide the tree", "def4 def8"
    ),
)

STATEMENTS: Mapping[str, Statement] = {statement.id: statement for statement in _ENTRIES}
"""Every statement by its id. Each comes after all that it uses."""
