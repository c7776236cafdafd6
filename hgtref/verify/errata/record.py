"""The data model of an erratum and its counterexample."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.paper.trees import RootedTree, UnrootedTree
from hgtref.paper.trees.numbers import number_text

UNCHECKED_SYMBOL = (
    "This concerns single symbols in a machine-read text of the paper, and was not checked against "
    "the typeset version."
)


class Severity(StrEnum):
    """The effect of an erratum on its statement, most severe first."""

    FALSE = "false in substance"
    """The statement is false as printed, and the correction narrows it."""
    GAP = "gap in a proof"
    """No counterexample to the corrected statement is known, but its proof needs a new argument."""
    SLIP = "slip in a proof"
    """The statement is true, and a local change repairs the text of its proof."""
    TYPO = "typo or boundary case"
    """A wrong symbol, or a degenerate case that the text does not exclude."""


@dataclass(frozen=True)
class Interpretation:
    """What one interpretation of the paper, printed or corrected, gives on an instance."""

    holds: bool
    observed: str


@dataclass(frozen=True)
class ExampleTree:
    """One tree of a counterexample, with the annotations for a figure."""

    title: str
    tree: RootedTree | UnrootedTree
    transfers: Sequence[Transfer] = ()
    """The events on `tree`, which is then a species phylogeny."""
    highlighted: Sequence[RootedTree] = ()
    """Subtrees, in the node ids of `tree`."""

    def as_json(self) -> dict[str, object]:
        """Return this tree's entry in `hgtref verify --json`."""
        return {
            "title": self.title,
            "newick": self.tree.newick(),
            "rooted": isinstance(self.tree, RootedTree),
            "transfers": [
                {
                    "time": number_text(event.time),
                    "recipient": sorted(event.recipient),
                    "donor": sorted(event.donor),
                }
                for event in self.transfers
            ],
            "highlighted": [sorted(subtree.leaves) for subtree in self.highlighted],
        }


@dataclass(frozen=True)
class Counterexample:
    """One instance, and the computed results of the printed and the corrected text on it."""

    instance: str
    printed: Interpretation
    adopted: Interpretation
    trees: Sequence[ExampleTree] = ()
    caption: str = ""
    """A description of `trees`, without Newick."""

    @property
    def confirmed(self) -> bool:
        """Whether the printed text fails and the corrected one passes."""
        return self.adopted.holds and not self.printed.holds

    def as_json(self) -> dict[str, object]:
        """Return the counterexample's keys of an erratum in `hgtref verify --json`."""
        return {
            "instance": self.instance,
            "printed": asdict(self.printed),
            "adopted": asdict(self.adopted),
            "trees": [tree.as_json() for tree in self.trees],
            "caption": self.caption,
        }


@dataclass(frozen=True)
class Erratum:
    """One error in the paper."""

    id: str
    statements: tuple[str, ...]
    """The ids of the statements that are at fault."""
    severity: Severity
    where: str
    title: str
    problem: str
    """What fails as printed."""
    correction: str
    """The interpretation that this package adopts."""
    counterexample: Callable[[], Counterexample]
    inherited_by: tuple[str, ...] = ()
    """The ids of the statements whose proofs use the corrected text. Their verdicts ignore it."""
    note: str = ""

    @property
    def number(self) -> int:
        """The number in its id."""
        return int(self.id.removeprefix("E"))

    def run_counterexample(self) -> Counterexample:
        """Return the counterexample, or an unconfirmed one if computing it raises an exception."""
        try:
            return self.counterexample()
        except Exception as error:
            unknown = Interpretation(False, "there is no result")
            return Counterexample(f"The counterexample raised {error!r}.", unknown, unknown)

    def as_json(self) -> dict[str, object]:
        """Return the descriptive keys of its entry in `hgtref verify --json`."""
        keys = "id", "title", "severity", "where", "problem", "correction", "note"
        return {key: getattr(self, key) for key in keys}


def erratum(
    name: str,
    statements: str,
    severity: Severity,
    *,
    where: str,
    title: str,
    problem: str,
    correction: str,
    inherited_by: str = "",
    note: str = "",
) -> Callable[[Callable[[], Counterexample]], Erratum]:
    """Declare a function as the counterexample of an erratum. Statement ids are space-separated."""
    ids, inheritors = tuple(statements.split()), tuple(inherited_by.split())
    return lambda run: Erratum(
        name, ids, severity, where, title, problem, correction, run, inheritors, note
    )
