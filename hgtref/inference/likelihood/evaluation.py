"""One pass over a block of genes: likelihoods, their gradients, and the gains of SPR moves."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, RecordArray
from hgtref._core.jit import kernel
from hgtref.inference.likelihood.inside_outside import (
    GeneBlock,
    SpeciesTable,
    allocate_workspace,
    clear_traversal,
    run_inside_pass,
    run_outside_pass,
    select_gene,
)
from hgtref.inference.likelihood.regrafting import (
    AGE_COUNT,
    GAIN_MOMENTS,
    MESSAGES_PER_POSITION,
    RegraftPlan,
    RegraftScratch,
    add_regraft_gains,
)
from hgtref.inference.likelihood.siblings import SIBLING_DTYPE, add_sibling_counts
from hgtref.inference.likelihood.statistics import (
    GENE_STATISTICS_DTYPE,
    NODE_STATISTICS_DTYPE,
    add_statistics,
)


class PassResult(NamedTuple):
    """What one pass gives for each gene, and what it adds up over the genes."""

    genes: RecordArray
    nodes: RecordArray
    """Empty if the outside pass was skipped."""
    siblings: RecordArray
    gains: FloatArray
    """Shape (position_count, AGE_COUNT, GAIN_MOMENTS)."""


def evaluate_block(
    block: GeneBlock, rates: FloatArray, species: SpeciesTable, plan: RegraftPlan, has_outside: bool
) -> PassResult:
    """Run the inside pass on the genes of `block`, with relative `rates`, and maybe the rest."""
    node_count = len(species.nodes) if has_outside else 0
    result = PassResult(
        np.zeros(len(rates), GENE_STATISTICS_DTYPE),
        np.zeros(node_count, NODE_STATISTICS_DTYPE),
        np.zeros(node_count, SIBLING_DTYPE),
        np.zeros((len(plan.positions), AGE_COUNT, len(GAIN_MOMENTS))),
    )
    count = plan.max_position_count
    inside, outside, below = np.empty((3, count), np.int64)
    scratch = RegraftScratch(inside, outside, below, np.empty(count), np.empty(AGE_COUNT))
    _evaluate_genes(block, rates, species, plan, scratch, result)
    return result


@kernel
def _evaluate_genes(
    block: GeneBlock,
    rates: FloatArray,
    species: SpeciesTable,
    plan: RegraftPlan,
    scratch: RegraftScratch,
    result: PassResult,
) -> None:
    extra_count = MESSAGES_PER_POSITION * (plan.max_position_count + 1)
    shared, traversal = allocate_workspace(block, species, extra_count)
    nodes = species.nodes
    for index in range(len(block.genes)):
        gene, statistics = block.genes[index], result.genes[index]
        workspace, weight = select_gene(shared, block, species, index, rates[index]), gene["weight"]
        tips = block.tips[gene["tip_start"] : gene["tip_stop"]]
        count, statistics["log_likelihood"] = run_inside_pass(workspace, traversal, species, tips)
        if len(result.nodes):
            run_outside_pass(workspace, traversal, species, count)
            add_statistics(workspace, traversal, nodes, count, weight, statistics, result.nodes)
            add_sibling_counts(
                workspace, traversal, nodes, count, plan.target, weight, result.siblings
            )
            for node in traversal.order[1:count]:
                start, stop = plan.start[node], plan.start[node + 1]
                if start < stop:
                    positions, gains = plan.positions[start:stop], result.gains[start:stop]
                    add_regraft_gains(
                        workspace, traversal.handles, nodes, node, positions, weight, scratch, gains
                    )
        clear_traversal(traversal, count)
