"""The choices and defaults that the functions and the command line share. Imports no NumPy."""

from typing import Final, Literal

Method = Literal["auto", "theorem1", "theorem2", "quartets", "median"]
BranchLengths = Literal["auto", "estimate", "none"]

DEFAULT_METHOD: Final = "auto"
DEFAULT_BRANCH_LENGTHS: Final = "auto"
DEFAULT_BOOTSTRAP: Final = 0
DEFAULT_SEED: Final = 0
