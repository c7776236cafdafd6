"""The layout of arrays whose last axis is the genes, for loops that count votes with SIMD."""

import math

GENES_PER_CHUNK = 256
"""Votes are counted in 16 bits, this many genes at a time, until the outcome is certain."""

_VECTOR_LOOP_STEP = 64
_MAX_SCALAR_GENES = 8


def pad_gene_count(gene_count: int) -> int:
    """Return the length of the gene axis: rounded up, so that no scalar remainder loop runs."""
    if gene_count <= _MAX_SCALAR_GENES:
        return gene_count
    return math.ceil(gene_count / _VECTOR_LOOP_STEP) * _VECTOR_LOOP_STEP
