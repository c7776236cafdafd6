// Proposition 2: find a diluted copy of a pattern in a rooted tree, from the leaves up.

/** @import { DilutionRule } from "./dilution.js" */
/** @import { Tree } from "./tree.js" */
import { isLossAllowed, PAPER_RULE } from "./dilution.js";
import { findMrca, listNodes } from "./tree.js";

/**
 * @typedef {object} Placement An embedding of part of the pattern in the tree.
 * @property {number} root The tree node that it is rooted at.
 * @property {number} loss The cost of what it drops above the next checkpoints.
 * @property {string} leastLabel
 * @property {Placement[]} parts The placements of the children that it keeps.
 */
/**
 * @typedef {Placement[][]} Match The placements of one pattern node, by its number of levels above
 *   the next checkpoints. Index 0 holds the copy that has the least label, if there is a copy.
 */

/**
 * @param {Tree} tree
 * @param {string} label
 * @param {DilutionRule} rule
 * @returns {Match}
 */
export function matchLeaf(tree, label, rule = PAPER_RULE) {
  const root = tree.leaves.get(label);
  return Array(rule.depth).fill(
    root === undefined ? [] : [{ root, loss: 0, leastLabel: label, parts: [] }],
  );
}

/**
 * Keep a placement unless another at its root is as good in both loss and least label.
 * @param {Placement[]} placements
 */
function removeDominated(placements) {
  /** @type {Map<number, string>} */
  const leastLabels = new Map();
  return placements
    .sort(
      (a, b) =>
        a.loss - b.loss ||
        Number(a.leastLabel > b.leastLabel) - Number(a.leastLabel < b.leastLabel),
    )
    .filter(({ root, leastLabel }) => {
      const previous = leastLabels.get(root);
      if (previous !== undefined && previous <= leastLabel) return false;
      leastLabels.set(root, leastLabel);
      return true;
    });
}

/**
 * The match of a pattern node, from those of its children.
 * @param {Tree} tree
 * @param {Match} left
 * @param {Match} right
 * @param {DilutionRule} rule
 * @returns {Match}
 */
export function matchParent(tree, left, right, rule = PAPER_RULE) {
  return Array.from({ length: rule.depth }, (_, levels) => {
    const isCheckpoint = levels === 0;
    const childLevels = (levels || rule.depth) - 1;
    /** @type {Placement[]} */
    const placements = [];
    /**
     * @param {number} root
     * @param {number} loss
     * @param {Placement[]} parts
     */
    const addPlacement = (root, loss, parts) => {
      const { leastLabel } = parts.reduce((a, b) => (a.leastLabel < b.leastLabel ? a : b));
      if (loss <= rule.maxSideLoss) placements.push({ root, loss, leastLabel, parts });
    };
    for (const a of left[childLevels]) {
      for (const b of right[childLevels]) {
        const root = findMrca(tree, a.root, b.root);
        if (root === a.root || root === b.root) continue;
        if (!isCheckpoint) addPlacement(root, a.loss + b.loss, [a, b]);
        else if (isLossAllowed(rule, a.loss, b.loss)) addPlacement(root, 0, [a, b]);
      }
    }
    for (const only of isCheckpoint ? [] : [...left[childLevels], ...right[childLevels]]) {
      addPlacement(only.root, only.loss + 2 ** childLevels, [only]);
    }
    return removeDominated(placements);
  });
}

/**
 * Evaluate a binary pattern from the leaves up.
 * @template T
 * @param {Tree} pattern
 * @param {(label: string) => T} evaluateLeaf
 * @param {(left: T, right: T) => T} evaluateParent
 */
export function foldPattern(pattern, evaluateLeaf, evaluateParent) {
  /** @type {T[]} */
  const stack = [];
  for (const node of listNodes(pattern).reverse()) {
    if (pattern.label[node]) stack.push(evaluateLeaf(pattern.label[node]));
    else {
      const [right, left] = stack.splice(-2);
      stack.push(evaluateParent(left, right));
    }
  }
  return stack[0];
}

/**
 * Return the root and the labels of a copy, or null. The root is that of every copy (Lemma 4).
 * @param {Tree} pattern
 * @param {Tree} tree
 * @param {DilutionRule} rule
 */
export function findCopy(pattern, tree, rule = PAPER_RULE) {
  const [[copy]] = foldPattern(
    pattern,
    (label) => matchLeaf(tree, label, rule),
    (left, right) => matchParent(tree, left, right, rule),
  );
  if (!copy) return null;
  const placements = [copy];
  for (const placement of placements) placements.push(...placement.parts);
  const labels = placements
    .filter(({ parts }) => !parts.length)
    .map(({ leastLabel }) => leastLabel);
  return { root: copy.root, labels };
}
