"""`hgtref.fast` passes the same checks as any other port."""

import json
import sys

import pytest

from hgtref.cli import main
from hgtref.conform import OPERATIONS, assert_conforms, fast_port
from hgtref.conform.protocol import call_operation

IMPLEMENTED = [op for op in OPERATIONS if hasattr(fast_port, op)]


@pytest.mark.no_cover  # Tracing would more than double the time.
def test_fast_port_passes_default_tiers_as_command(capsys):
    """The samplers are seeded; a correct one would fail with probability at most 1e-7."""
    options = ["--json", "--seed=0", "--cases=10", "--timeout=300"]  # It may have to compile.
    status = main(["conform", *options, "--", sys.executable, "-m", "hgtref", "oracle", "--fast"])
    results = json.loads(capsys.readouterr().out)["operations"]
    assert [result["failure"]["problem"] for result in results if result["failure"]] == []
    passed = [result["op"] for result in results if result["verdict"] == "passed"]
    assert (status, passed) == (0, IMPLEMENTED)
    assert {"theorem1", "theorem2", "apply_transfers", "sample_gene_trees"} <= set(passed)


def test_fast_port_passes_vectors_in_process():
    only = [op for op in IMPLEMENTED if op != "sample_gene_trees"]
    assert_conforms(fast_port, only=only, cases=0, skip_boundary=True)


@pytest.mark.no_cover
def test_fast_port_passes_large_tier_of_both_theorems():
    only = ["theorem1", "theorem2"]
    assert_conforms(fast_port, only=only, cases=0, seed=0, skip_boundary=True, large=True)


@pytest.mark.parametrize("op", ["sample_transfers", "sample_gene_trees"])
def test_fast_port_sampler_enforces_cost_limit(op):
    args = {"species": "(a:1,b:1);", "rate": 1, "edge_rates": [], "count": 3, "seed": 0}
    assert len(call_operation(fast_port, op, args)["result"]) == 3
    assert "limit" in call_operation(fast_port, op, args | {"rate": 1e9})["error"]["message"]
