"""Names for the array types that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.float64]
Float32Array = NDArray[np.float32]
Int32Array = NDArray[np.int32]
Int64Array = NDArray[np.int64]
RecordArray = NDArray[Any]
"""An array of a structured dtype."""
Record = Any
"""One element of a `RecordArray`."""

Index = int | np.integer[Any]
Flag = bool | np.bool_
"""Kernels pass NumPy scalars, so that Numba compiles one signature for all callers."""

NO_INDEX = -1
"""In an array of indices: no such element."""
