"""Definition 4's exact distribution of gene tree topologies."""

from hgtref.verify.exact.chain import compute_clade_distribution, topology_probabilities
from hgtref.verify.exact.marginals import restricted_probabilities, unrooted_probabilities

__all__ = [
    "compute_clade_distribution",
    "restricted_probabilities",
    "topology_probabilities",
    "unrooted_probabilities",
]
