// Definition 11 and Lemma 3: dilution rules, and the diluted subtrees that avoid a set of edges.

/** @import { Tree } from "./tree.js" */
import { listDescendants } from "./tree.js";

/**
 * @typedef {object} DilutionRule Dropping a node j levels below a checkpoint costs 2^(depth − j).
 * @property {number} depth The number of levels between checkpoints.
 * @property {number} maxSideLoss The maximum cost under each child of a checkpoint.
 * @property {number} maxTotalLoss The maximum cost under both children together.
 */

/**
 * Drop at most one great-grandchild.
 * @type {DilutionRule}
 */
export const PAPER_RULE = { depth: 3, maxSideLoss: 1, maxTotalLoss: 1 };

/**
 * Keep more than half of each side.
 * @param {number} depth
 * @returns {DilutionRule}
 */
export function getMajorityRule(depth) {
  const maxSideLoss = Math.ceil(2 ** (depth - 2)) - 1;
  return { depth, maxSideLoss, maxTotalLoss: 2 * maxSideLoss };
}

/**
 * @param {DilutionRule} rule
 * @param {number} leftLoss
 * @param {number} rightLoss
 */
export const isLossAllowed = (rule, leftLoss, rightLoss) =>
  Math.max(leftLoss, rightLoss) <= rule.maxSideLoss && leftLoss + rightLoss <= rule.maxTotalLoss;

/**
 * Find the largest diluted subtree below `root` that has no edge in `hitEdges`.
 * @param {Tree} tree
 * @param {number} root
 * @param {Set<number>} hitEdges
 * @param {DilutionRule} rule
 * @returns {{survives: boolean[], nodes: Set<number>}} `survives` tells, for each node taken as a
 *   checkpoint, whether it has such a subtree. `nodes` is empty if `root` has none.
 */
export function findConservedSubtree(tree, root, hitEdges, rule = PAPER_RULE) {
  const descendants = listDescendants(tree, root);
  /** @type {boolean[]} */
  const survives = [];
  /**
   * The least cost at a node, by its number of levels above the next checkpoints.
   * @type {number[][]}
   */
  const losses = [];
  for (const node of descendants.toReversed()) {
    const [left, right] = tree.children[node].map((child) => losses[child]);
    survives[node] = !left || isLossAllowed(rule, left[rule.depth - 1], right[rule.depth - 1]);
    losses[node] = Array.from({ length: rule.depth }, (_, levels) => {
      if (hitEdges.has(node)) return 2 ** levels;
      return left && levels ? left[levels - 1] + right[levels - 1] : Number(!survives[node]);
    });
  }
  const keptLevels = new Map(survives[root] ? [[root, 0]] : []);
  for (const [node, levels] of keptLevels) {
    const childLevels = (levels || rule.depth) - 1;
    for (const child of tree.children[node]) {
      if (losses[child][childLevels] < 2 ** childLevels) keptLevels.set(child, childLevels);
    }
  }
  return { survives, nodes: new Set(keptLevels.keys()) };
}
