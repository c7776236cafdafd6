"""The rows of a result's tables. A node is named by its id, and an unknown number is NaN."""

from typing import NamedTuple


class Branch(NamedTuple):
    """The evidence on one internal branch. An unknown number is NaN."""

    branch: int
    """The row's number, from 1."""
    support: float
    """The estimator's support, from 0 to 1."""
    bootstrap: float
    """The fraction of bootstrap replicates that have the branch."""
    q1: float
    """The fraction of the genes' quartets around the branch that agree with it."""
    q2: float
    """The frequency of the more common alternative topology."""
    q3: float
    """The frequency of the less common one."""
    genes_for: float
    """The number of decisive gene trees that have the branch, or their total weight if weighted."""
    genes_against: float
    """The same for the decisive gene trees that conflict with it."""
    species: tuple[str, ...]
    """The species on its smaller side."""
    node: str
    """The id of the node under the branch."""
    q2_groups: str | None
    """The topology of `q2`, as `(A,C),(B,D)`, in the ids of the four adjacent branches."""
    q3_groups: str | None
    """The topology of `q3`. Both are None next to a polytomy."""


class Gene(NamedTuple):
    """How one input gene fits the species tree. A skipped gene has NaN."""

    gene: int
    """The gene's position in the input, from 1."""
    source: str
    """Its file, and its name or number there."""
    species: int
    """Its number of species."""
    conserved: float
    """The fraction of the species tree's internal branches, on its species, that the gene has."""
    transfers: float
    """Its estimated number of transfers."""
    mobility: float
    """Its transfer rate, relative to the mean of all genes."""
    mobility_lower: float
    """The lower bound of that rate's 95% interval."""
    mobility_upper: float
    """The upper bound."""


class Node(NamedTuple):
    """One node of the annotated tree, and the branch above it."""

    node: str
    """Its id. A leaf's is its species."""
    parent: str | None
    """Its parent's id, or None at the root."""
    species_count: int
    """The number of species under it."""
    mrca_of: tuple[str, ...]
    """Two species whose most recent common ancestor it is."""
    length: float
    """The branch's length."""
    support: float
    """The branch's label in the Newick tree."""
    root_probability: float
    """The probability that the root is on the branch. Of the root's children, the first has it."""
    age: float
    """Its age, with the root at 1 and the leaves at 0."""
    age_lower: float
    """The lower bound of the age's 95% interval."""
    age_upper: float
    """The upper bound."""


class Transfer(NamedTuple):
    """The transfers of all genes from one branch to another."""

    donor: str
    """The id of the node under the donor branch."""
    recipient: str
    """The id of the node under the recipient branch."""
    transfers: float
    """Their estimated number."""
    expected_transfers: float
    """The number expected without a highway."""
    p_value: float
    """For the hypothesis that there is no excess."""
    q_value: float
    """The false discovery rate at which this pair is a highway."""
    donor_mrca_of: tuple[str, ...]
    """Two species whose most recent common ancestor is the donor."""
    recipient_mrca_of: tuple[str, ...]
    """The same for the recipient."""


class Event(NamedTuple):
    """One inferred transfer of one gene."""

    gene: int
    """The gene's position in the input, from 1."""
    source: str
    """Its file, and its name or number there."""
    donor: str
    """The id of the node under the donor branch."""
    recipient: str
    """The id of the node under the recipient branch."""
    probability: float
    """The probability that the gene has this transfer."""
    age: float
    """Its age, with the root at 1."""


class Candidate(NamedTuple):
    """One of several species trees given to `score`."""

    candidate: int
    """The tree's position in the input, from 1."""
    source: str
    """Its file, and its name or number there."""
    log_likelihood: float
    """The approximate log-likelihood of the genes."""
    difference: float
    """The best candidate's `log_likelihood` minus this one's."""
    p_value: float
    """For the hypothesis that it fits the genes as well as the best candidate."""
    rejected: bool
    """Whether the genes reject it."""
    newick: str
    """The tree, with support."""
