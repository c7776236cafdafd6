"""The scalar parameters that `hgtref.simulate` and `hgtref simulate` share, and their defaults.

The command builds its help from this module, so it imports neither NumPy nor Numba.
"""

from dataclasses import dataclass, fields
from typing import Literal

from hgtref.errors import InputError

Shape = Literal["yule", "balanced", "caterpillar", "bounded"]

DEFAULT_TAXON_COUNT = 64
DEFAULT_SHAPE: Shape = "yule"
MAX_TAXON_COUNT = 1_000_000
MAX_EXTINCTION = 0.99
MAX_PARAMETER = 1e50
"""A product of a few parameters of this size is still a finite float."""


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """The size of a simulation and the rates of its processes."""

    taxa: int | None = None
    """The number of species. Defaults to 64."""
    genes: int = 200
    """The number of gene trees."""
    rate: float = 0.02
    """Transfers per unit of time on each branch."""
    seed: int = 0
    """The same parameters and seed give the same output."""
    shape: Shape | None = None
    """The kind of species tree. Defaults to yule."""
    sorting: float = 0.0
    """ILS: the mean time for two lineages in one species to coalesce."""
    error: float = 0.0
    """Gene tree error: an NNI on each branch, with probability exp(-length / ERROR)."""
    absent: float = 0.0
    """Missing data: the probability that a species lacks a gene."""
    spread: float = 0.0
    """The variance of a gamma factor on each gene's transfer rate."""
    nearby: bool = False
    """Weight each donor by 1 / its distance from the recipient."""
    duplication: float = 0.0
    """Duplications per unit of time on each gene copy."""
    loss: float = 0.0
    """Losses per unit of time on each gene copy."""
    extinction: float = 0.0
    """The extinction rate over the speciation rate. Extinct lineages take part in transfers."""
    substitution_rate: float = 1.0
    """Substitutions per site per unit of time."""
    clock_species: float = 0.0
    """The variance of a gamma factor on the substitution rate of each species branch."""
    clock_gene: float = 0.0
    """The variance of a gamma factor on the substitution rate of each gene."""
    clock_branch: float = 0.0
    """The variance of a gamma factor on the substitution rate of each gene tree branch."""

    def validate(self) -> None:
        """Raise `InputError` if a parameter is out of its range."""
        for name in (field.name for field in fields(self) if field.type is float):
            require_in_range(name, getattr(self, name))
        if self.absent >= 1:
            raise InputError(f"absent is a probability and must be below 1, got {self.absent}")
        require_in_range("extinction", self.extinction, MAX_EXTINCTION)
        if self.substitution_rate == 0:
            raise InputError("substitution_rate must be positive, got 0")
        if self.seed < 0:
            raise InputError(f"seed must be at least 0, got {self.seed}")
        if self.taxa is not None and not 2 <= self.taxa <= MAX_TAXON_COUNT:
            raise InputError(f"taxa must be from 2 to {MAX_TAXON_COUNT:,}, got {self.taxa:,}")


DEFAULTS = Parameters()


def require_in_range(name: str, value: float, maximum: float = MAX_PARAMETER) -> None:
    """Raise `InputError` unless `value` is from 0 to `maximum`."""
    if not 0 <= value <= maximum:
        raise InputError(f"{name} must be from 0 to {maximum:g}, got {value}")
