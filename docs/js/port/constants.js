// The constants behind the theorems. A weight is a = λτ, the expected transfers on one edge.

/** @import { DilutionRule } from "./dilution.js" */
import { isLossAllowed, PAPER_RULE } from "./dilution.js";

/** @typedef {"theorem1" | "theorem2"} Theorem */

const BISECTION_STEPS = 24;
const MAX_ITERATIONS = 5000;
const FIXED_POINT_TOLERANCE = 1e-13;
/** Survival probabilities from 0.5 to 0.994, whose complements are 3% apart. */
const FIXED_POINT_CANDIDATES = Array.from({ length: 150 }, (_, index) => 1 - 0.5 * 0.97 ** index);

/**
 * For each theorem: the weight that closes an edge of a diluted subtree, the weight that may spoil
 * the path between two subtrees (both as multiples of a), and the number of subtrees compared.
 */
const THEOREMS = {
  theorem1: {
    edgeFactor: 2,
    pathFactor: 46,
    countSubtrees: (/** @type {number} */ n) => 4 * n - 6,
  },
  theorem2: { edgeFactor: 1, pathFactor: 4, countSubtrees: (/** @type {number} */ n) => 2 * n - 1 },
};

/**
 * Lemma 3's recursion: the survival probability of a checkpoint, from that of the tips below it.
 * @param {number} tipSurvival
 * @param {number} weight
 * @param {DilutionRule} rule
 * @param {number} levelCount Levels down to the tips: fewer than `rule.depth` if they are leaves.
 */
function propagateSurvival(tipSurvival, weight, rule, levelCount = rule.depth) {
  const openProbability = Math.exp(-weight);
  let nodeCost = 2 ** (rule.depth - levelCount);
  // The distribution of the loss at a node, cut off above the most that one side may lose.
  let losses = Array(rule.maxSideLoss + 1).fill(0);
  losses[0] = openProbability * tipSurvival;
  if (nodeCost < losses.length) losses[nodeCost] = 1 - losses[0];
  for (let level = 1; level < levelCount; level++) {
    const sums = losses.map(() => 0);
    for (let left = 0; left < sums.length; left++) {
      for (let right = 0; left + right < sums.length; right++)
        sums[left + right] += openProbability * losses[left] * losses[right];
    }
    nodeCost *= 2;
    if (nodeCost < sums.length) sums[nodeCost] += 1 - openProbability;
    losses = sums;
  }
  let survival = 0;
  for (let left = 0; left < losses.length; left++) {
    for (let right = 0; isLossAllowed(rule, left, right); right++)
      survival += losses[left] * losses[right];
  }
  return survival;
}

/**
 * The probability that a complete binary tree has a diluted subtree with no recipient.
 * @param {number} weight
 * @param {number} height Infinity gives the limit.
 * @param {DilutionRule} rule
 */
export function computeSurvival(weight, height, rule = PAPER_RULE) {
  const remainder = height % rule.depth;
  let survival = remainder ? propagateSurvival(1, weight, rule, remainder) : 1;
  const blockCount = Math.min(Math.floor(height / rule.depth), MAX_ITERATIONS);
  for (let block = 0; block < blockCount; block++) {
    const previous = survival;
    survival = propagateSurvival(previous, weight, rule);
    if (Math.abs(survival - previous) < FIXED_POINT_TOLERANCE) break;
  }
  return survival;
}

/** @param {(weight: number) => boolean} isAllowed Monotone, and false at `high`. */
function findMaxWeight(isAllowed, high = 0.25) {
  let low = 0;
  for (let step = 0; step < BISECTION_STEPS; step++) {
    const middle = (low + high) / 2;
    if (isAllowed(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * The largest weight at which a diluted subtree survives at every height.
 * @param {DilutionRule} rule
 */
export const computeCriticalWeight = (rule) =>
  findMaxWeight((weight) =>
    FIXED_POINT_CANDIDATES.some(
      (survival) => propagateSurvival(survival, weight, rule) >= survival,
    ),
  );

/**
 * Lemma 3's bound for any tree of at most `height` levels.
 * @param {Theorem} theorem
 * @param {number} weight
 * @param {number} height
 */
export const computeConservationBound = (theorem, weight, height) =>
  computeSurvival(
    THEOREMS[theorem].edgeFactor * weight,
    PAPER_RULE.depth * Math.ceil(height / PAPER_RULE.depth),
  );

/**
 * η: a bound on the probability that one gene is wrong or abstains on one pair.
 * @param {Theorem} theorem
 * @param {number} weight
 * @param {number} height
 */
export const computeVoteError = (theorem, weight, height) =>
  Math.min(
    1,
    2 * (1 - computeConservationBound(theorem, weight, height)) -
      Math.expm1(-THEOREMS[theorem].pathFactor * weight),
  );

/**
 * The largest weight at which η < 1/2.
 * @param {Theorem} theorem
 * @param {number} height
 */
export const computeMaxWeight = (theorem, height) =>
  findMaxWeight((weight) => computeVoteError(theorem, weight, height) < 0.5);

/**
 * @param {Theorem} theorem
 * @param {number} taxonCount
 */
export function countMedians(theorem, taxonCount) {
  const subtreeCount = THEOREMS[theorem].countSubtrees(taxonCount);
  return (subtreeCount * (subtreeCount - 1)) / 2;
}

/**
 * The number of genes that suffices by Chernoff's bound; Infinity if η ≥ 1/2.
 * @param {number} voteError
 * @param {number} medianCount
 * @param {number} confidence
 */
export function computeGeneCount(voteError, medianCount, confidence) {
  if (voteError >= 0.5) return Infinity;
  const decay = -Math.log(4 * voteError * (1 - voteError));
  return Math.max(1, Math.ceil((2 * Math.log(medianCount / (1 - confidence))) / decay));
}
