import warnings

import pytest


@pytest.fixture(autouse=True)
def ignore_wrapping_hashes():
    """Uncompiled kernels warn where their 64-bit hashes wrap around."""
    warnings.filterwarnings("ignore", "overflow encountered in scalar (add|subtract|multiply)")
