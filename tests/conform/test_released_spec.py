"""Every request of spec 1.0.0 still has the answer that was released."""

import json
import lzma
from pathlib import Path

import pytest

from hgtref.conform import OPERATIONS
from hgtref.conform.request_files import read_cases

RELEASED_VECTORS = Path(__file__).with_name("released") / "vectors-1.0.0.jsonl.xz"


@pytest.mark.no_cover  # Tracing would more than double the time.
def test_released_vectors_replay_with_same_answers():
    vectors = map(json.loads, lzma.decompress(RELEASED_VECTORS.read_bytes()).splitlines())
    cases = list(read_cases(RELEASED_VECTORS))
    assert len(cases) == 1183
    for vector, case in zip(vectors, cases, strict=True):
        assert (case.op, case.args) == (vector["op"], vector["args"])
        assert case.is_valid == ("error" not in vector), case.source
        if not OPERATIONS[case.op].is_sampler:
            assert case.result == vector.get("result"), case.source
