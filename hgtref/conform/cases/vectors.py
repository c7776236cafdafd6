"""The files of the spec: its manifest and its test vectors."""

import json
from functools import cache
from pathlib import Path

from hgtref.conform.cases import Case, Tier
from hgtref.conform.json_values import Json

_PACKAGED_SPEC = Path(__file__).parents[1] / "spec"
SPEC = _PACKAGED_SPEC if _PACKAGED_SPEC.is_dir() else Path(__file__).parents[3] / "spec"
"""The spec directory: inside the package once installed, and beside it in a checkout."""


@cache
def load_manifest() -> Json:
    """Return the spec's version, its operations, and the mutants that its vectors kill."""
    return json.loads((SPEC / "manifest.json").read_bytes())


def load_vectors(op: str) -> list[Case]:
    """Return the vectors of `op`: the valid ones in order of size, then the invalid ones."""
    file_name = f"vectors/{op}.jsonl"
    return [
        Case(
            op,
            vector["args"],
            vector.get("result"),
            "error" not in vector,
            Tier.VECTORS,
            f"{file_name}, line {vector['id']}",
            vector.get("note", ""),
            tuple(vector["catches"]),
        )
        for vector in map(json.loads, (SPEC / file_name).read_bytes().splitlines())
    ]
