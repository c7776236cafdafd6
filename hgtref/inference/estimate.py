"""What a method returns about a species tree."""

from typing import TYPE_CHECKING, NamedTuple

from hgtref._core.arrays import FloatArray
from hgtref.forest import Forest

if TYPE_CHECKING:
    from hgtref.inference.search.fit import Fit


class Estimate(NamedTuple):
    """An unrooted tree with support, and the fitted causes of the genes' discordance with it."""

    tree: Forest
    transfer_rate: float
    """The expected transfers in one gene along a branch of mean duration."""
    gene_transfers: FloatArray
    """For each gene family, the expected transfers that moved one of its lineages."""
    is_rate_saturated: bool = False
    """Whether transfers have erased so much that `transfer_rate` is only a lower bound."""
    ils_probability: float = float("nan")
    """The probability that a gene branch is resolved at random, whatever its support and length."""
    fit: Fit | None = None
    """The fitted model, if the method is the default estimator."""
