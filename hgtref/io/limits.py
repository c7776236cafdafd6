"""The input size limits. docs/reference/limits.md states them for users."""

MAX_BYTES = 2**30
"""The uncompressed size of one file, and of all tree files together that are not samples."""
MAX_NODES = 50_000_000
"""The node count of one file or sample, and of all gene trees, where a sample is one tree."""
MAX_SPLITS = 100_000_000
"""The split count of all clade distributions together."""
MAX_NAMES = 5_000_000
"""The number of distinct leaf names in one file, before species mapping."""
MAX_GENES = 1_000_000
"""The number of genes, and of trees in one file."""
MAX_SPECIES = 50_000
MAX_CANDIDATES = 1_000
"""The number of species trees that one call of `score` compares."""
MAX_CELLS = 500_000_000
"""Species times single-copy gene trees, for the paper's methods, which index every pair."""
