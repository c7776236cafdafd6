"""Why a reconstruction can stop early: shared by the reference and its port."""

from enum import StrEnum


class TerminationReason(StrEnum):
    """Why an algorithm stopped early. The value is a sentence for the user."""

    NO_CHERRY = "no two of the remaining subtrees are siblings in at least half of their genes"
    AMBIGUOUS = "the genes give a subtree more than one sibling, and do not choose between them"
    NO_VOTES = "no gene holds diluted copies of any two of the remaining subtrees"
