"""Independent random streams, so that changing one parameter does not change the other draws."""

from enum import IntEnum

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import FloatArray


class Stream(IntEnum):
    """One use of randomness. The values determine seeded output, and must not change."""

    SPECIES_TREE = 0
    TRANSFER_RATE_FACTORS = 1
    TRANSFERS = 2
    MISSING_DATA = 3
    COALESCENCE = 4
    NNI_ERRORS = 5
    EXTINCTION = 6
    GENE_FAMILIES = 7
    HIGHWAYS = 8
    SPECIES_CLOCK = 9
    GENE_CLOCK = 10
    BRANCH_CLOCK = 11

    def create_generator(self, seed: int, block: int = 0) -> Generator:
        """Return this stream's generator for one block of genes."""
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(self.value, block)))


def draw_rate_factors(variance: float, shape: int | tuple[int, ...], rng: Generator) -> FloatArray:
    """Draw independent gamma factors of mean 1."""
    return np.ones(shape) if 1 + variance == 1 else rng.gamma(1 / variance, variance, shape)
