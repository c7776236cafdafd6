"""Branch lengths, a root, dates and transfers, from reconciling the genes with a fitted tree."""

from hgtref.inference.reconciliation.comparison import TreeTest, compare_trees
from hgtref.inference.reconciliation.events import Events
from hgtref.inference.reconciliation.highways import Highways
from hgtref.inference.reconciliation.history import GeneHistory
from hgtref.inference.reconciliation.lengths import has_branch_lengths
from hgtref.inference.reconciliation.measurement import estimate_branch_lengths
from hgtref.inference.reconciliation.result import Reconciliation, reconcile
from hgtref.inference.reconciliation.root import RootEstimate, infer_root

__all__ = [
    "Events",
    "GeneHistory",
    "Highways",
    "Reconciliation",
    "RootEstimate",
    "TreeTest",
    "compare_trees",
    "estimate_branch_lengths",
    "has_branch_lengths",
    "infer_root",
    "reconcile",
]
