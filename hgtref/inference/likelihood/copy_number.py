"""The likelihood of copy numbers, under duplication and loss along the species tree.

A family's likelihood is that of its copy numbers times that of its tree given them. A transfer
that replaces a copy changes no copy number, so this factor keeps its signal under heavy HGT.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, Flag, FloatArray, Int32Array, RecordArray
from hgtref._core.jit import kernel
from hgtref.inference.likelihood.regrafting import AGE_COUNT, RegraftPlan, add_gain

STATE_COUNT = 6
"""0 to 4 copies, and 5 or more."""
_MIN_PROBABILITY = 1e-9


class CopyNumberModel(NamedTuple):
    """A birth–death chain, and for each species how often its observed count is unrelated to it.

    Unrelated counts come from incomplete genomes, or from several individuals of one species.
    """

    duplication_rate: float
    loss_rate: float
    noise: FloatArray
    frequencies: FloatArray
    """Shape (taxon_count, STATE_COUNT): the distribution of an unrelated count."""
    root_frequencies: FloatArray


class _Chain(NamedTuple):
    eigenvalues: FloatArray
    eigenvectors: FloatArray
    inverse: FloatArray
    floor_duration: float


class CopyNumberResult(NamedTuple):
    """Sums over the families of a block."""

    log_likelihoods: FloatArray
    noise_counts: FloatArray
    root_counts: FloatArray


def evaluate_copy_numbers(
    states: Int32Array,
    weights: FloatArray,
    nodes: RecordArray,
    leaf_nodes: Int32Array,
    age: FloatArray,
    model: CopyNumberModel,
    gain_ratio: float,
    floor_duration: float,
    plan: RegraftPlan,
    gains: FloatArray,
) -> CopyNumberResult:
    """Run Felsenstein's pruning on `states`, of shape (taxon_count, gene_count).

    The gains of the moves of `plan` are added to `gains`.
    """
    copies = np.arange(STATE_COUNT)
    births, deaths = (
        model.duplication_rate * np.maximum(copies, gain_ratio),
        model.loss_rate * copies,
    )
    births[-1] = 0
    # The chain is reversible, so a diagonal similarity makes its generator symmetric.
    scale = np.sqrt(np.cumprod([1, *births[:-1] / deaths[1:]]))
    coupling = np.diag(np.sqrt(births[:-1] * deaths[1:]), -1)
    eigenvalues, vectors = np.linalg.eigh(coupling - np.diag(births + deaths))
    chain = _Chain(
        eigenvalues, vectors / scale[:, None], (vectors.T * scale).copy(), floor_duration
    )

    unrelated = model.noise[:, None] * np.take_along_axis(model.frequencies, states, axis=1)
    inside = np.empty((len(nodes), STATE_COUNT, states.shape[1]))
    is_observed = copies[:, None] == states[:, None, :]
    inside[leaf_nodes] = (1 - model.noise)[:, None, None] * is_observed + unrelated[:, None, :]
    top, outside = np.empty_like(inside), np.empty_like(inside)
    outside[0] = model.root_frequencies[:, None]
    log_likelihoods = _run_passes(nodes, age, chain, inside, top, outside)
    root = inside[0] * outside[0]
    leaf_outside = outside[leaf_nodes]
    noise = unrelated * leaf_outside.sum(axis=1) / (leaf_outside * inside[leaf_nodes]).sum(axis=1)
    if len(plan.positions):
        _add_regraft_gains(nodes, age, chain, inside, top, outside, plan, weights, gains)
    log_likelihoods += np.log(root.sum(axis=0))
    return CopyNumberResult(log_likelihoods, noise @ weights, (root / root.sum(axis=0)) @ weights)


@kernel
def _propagate(chain: _Chain, duration: float, is_outside: Flag, source: FloatArray) -> FloatArray:
    """Return a message of shape (STATE_COUNT, gene_count) at the other end of a branch.

    A `duration` of NaN stands for the root, which has no branch.
    """
    if np.isnan(duration):
        return source.copy()
    result, decay = np.zeros(source.shape), np.empty(STATE_COUNT)
    for mode in range(STATE_COUNT):
        decay[mode] = np.exp(chain.eigenvalues[mode] * (max(duration, 0.0) + chain.floor_duration))
    for older in range(STATE_COUNT):
        for younger in range(STATE_COUNT):
            probability = 0.0
            for mode in range(STATE_COUNT):
                probability += (
                    chain.eigenvectors[older, mode] * decay[mode] * chain.inverse[mode, younger]
                )
            probability = max(probability, _MIN_PROBABILITY)
            target, origin = (younger, older) if is_outside else (older, younger)
            for gene in range(source.shape[1]):
                result[target, gene] += probability * source[origin, gene]
    return result


@kernel
def _multiply(left: FloatArray, right: FloatArray, result: FloatArray) -> FloatArray:
    """Write the product of two messages, normalized for each gene. Return the totals."""
    totals = np.zeros(left.shape[1])
    for state in range(STATE_COUNT):
        for gene in range(len(totals)):
            result[state, gene] = left[state, gene] * right[state, gene]
            totals[gene] += result[state, gene]
    for state in range(STATE_COUNT):
        for gene in range(len(totals)):
            result[state, gene] /= totals[gene]
    return totals


@kernel
def _copy(source: FloatArray, target: FloatArray) -> None:
    for state in range(STATE_COUNT):
        for gene in range(source.shape[1]):
            target[state, gene] = source[state, gene]


@kernel
def _run_passes(
    nodes: RecordArray,
    age: FloatArray,
    chain: _Chain,
    inside: FloatArray,
    top: FloatArray,
    outside: FloatArray,
) -> FloatArray:
    """Fill the messages at the bottom of each branch, and the inside messages at its top."""
    log_scales, scratch = np.zeros(inside.shape[2]), np.empty(inside[0].shape)
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node]["left"] != NO_INDEX:
            totals = _multiply(top[nodes[node]["left"]], top[nodes[node]["right"]], inside[node])
            for gene in range(len(totals)):
                log_scales[gene] += np.log(totals[gene])
        if node:
            duration = age[nodes[node]["parent"]] - age[node]
            _copy(_propagate(chain, duration, np.False_, inside[node]), top[node])
    for node in range(1, len(nodes)):
        parent = nodes[node]["parent"]
        _multiply(
            outside[parent], top[nodes[parent]["left"] + nodes[parent]["right"] - node], scratch
        )
        _copy(_propagate(chain, age[parent] - age[node], np.True_, scratch), outside[node])
    return log_scales


@kernel
def _add_regraft_gains(
    nodes: RecordArray,
    age: FloatArray,
    chain: _Chain,
    inside: FloatArray,
    top: FloatArray,
    outside: FloatArray,
    plan: RegraftPlan,
    weights: FloatArray,
    gains: FloatArray,
) -> None:
    """Follow the positions as `regrafting.add_regraft_gains` does, on the whole species tree."""
    shape = (plan.max_position_count, STATE_COUNT, len(weights))
    lower, upper, below, scratch = (
        np.empty(shape),
        np.empty(shape),
        np.empty(shape),
        np.empty(shape[1:]),
    )
    top_ages, current = np.empty(plan.max_position_count), np.empty(len(weights))
    for subtree in range(1, len(nodes)):
        start, joint = plan.start[subtree], nodes[subtree]["parent"]
        positions = plan.positions[start : plan.start[subtree + 1]]
        if len(positions) == 0:
            continue
        sibling = nodes[joint]["left"] + nodes[joint]["right"] - subtree
        for row in range(len(positions)):
            node, source = positions[row]["node"], positions[row]["source"]
            # The joint and the sibling are one branch of the pruned tree.
            bottom = sibling if node == joint else node
            child = joint if node == sibling else node
            parent = nodes[child]["parent"]
            top_ages[row] = np.nan if parent == NO_INDEX else age[parent]
            if row and positions[row]["is_ancestor"]:
                previous = positions[source]["node"]
                duration = age[node] - age[previous if source else sibling]
                _copy(_propagate(chain, duration, np.False_, lower[source]), below[row])
                beside = top[nodes[node]["left"] + nodes[node]["right"] - previous]
                _multiply(below[row], beside, lower[row])
            else:
                _copy(inside[bottom], lower[row])
            if parent == NO_INDEX:
                _copy(outside[0], upper[row])
            elif positions[row]["is_ancestor"] or node == sibling:
                beside = top[nodes[parent]["left"] + nodes[parent]["right"] - child]
                _multiply(outside[parent], beside, upper[row])
            elif positions[source]["is_ancestor"]:
                _multiply(outside[parent], below[source], upper[row])
            else:
                lowered = _propagate(chain, top_ages[source] - age[parent], np.True_, upper[source])
                beside = top[nodes[parent]["left"] + nodes[parent]["right"] - node]
                _multiply(lowered, beside, upper[row])
            lowered = _propagate(chain, top_ages[row] - age[bottom], np.True_, upper[row])
            pruned = _multiply(lowered, lower[row], scratch)
            for index in range(0 if row else -1, AGE_COUNT):  # -1 is the present attachment
                attachment = age[joint] if index < 0 else positions[row]["ages"][index]
                lowered = _propagate(chain, top_ages[row] - attachment, np.True_, upper[row])
                lifted = _propagate(chain, attachment - age[bottom], np.False_, lower[row])
                totals = _multiply(lowered, lifted, scratch)
                lifted = _propagate(chain, attachment - age[subtree], np.False_, inside[subtree])
                ratios = _multiply(scratch, lifted, scratch)
                for gene in range(len(weights)):
                    log_ratio = np.log(ratios[gene] * totals[gene] / pruned[gene])
                    if index < 0:
                        current[gene] = log_ratio
                    else:
                        add_gain(
                            gains[start + row, index], log_ratio - current[gene], weights[gene]
                        )
