// Proposition 4: all roots of a pattern's diluted copies in an unrooted tree.
//
// A directed edge stands for the rooted subtree that it points into. Edge 2n points from the parent
// of node n to n, and edge 2n + 1 points back. Each pattern node has one set of directed edges for
// each role that it can have under a checkpoint, so a join takes time linear in the tree.

/** @import { Tree } from "./tree.js" */
import { findCopy, foldPattern } from "./rooted-copies.js";
import { listNodes, rerootTree } from "./tree.js";

/** @typedef {Uint8Array} EdgeSet One flag for each directed edge. */
/**
 * @typedef {object} RoleSets In a "lossy" role, one great-grandchild may be dropped below the node.
 * @property {number[]} roots
 * @property {EdgeSet} checkpoint
 * @property {EdgeSet} child
 * @property {EdgeSet} lossyChild
 * @property {EdgeSet} grandchild
 * @property {EdgeSet} lossyGrandchild
 */

/**
 * @param {EdgeSet} setA
 * @param {EdgeSet} setB
 */
const uniteSets = (setA, setB) => setA.map((flag, edge) => flag | setB[edge]);

/**
 * @param {EdgeSet} set
 * @param {number[]} edges
 */
const countMembers = (set, edges) => edges.reduce((count, edge) => count + set[edge], 0);

/**
 * Prepare a result of `unrootTree` for patterns that grow from the leaves up.
 * @param {Tree} tree
 */
export function createUnrootedSearch(tree) {
  const nodes = listNodes(tree);
  const outgoing = nodes.map((node) => [
    ...tree.children[node].map((child) => 2 * child),
    ...(node ? [2 * node + 1] : []),
  ]);
  const createSet = () => new Uint8Array(2 * nodes.length);

  /**
   * The edges from whose head two different onward edges lie in the two sets.
   * @param {EdgeSet} left
   * @param {EdgeSet} right
   */
  function findForks(left, right) {
    const forks = createSet();
    const either = uniteSets(left, right);
    for (const edges of outgoing) {
      const leftCount = countMembers(left, edges);
      const rightCount = countMembers(right, edges);
      const eitherCount = countMembers(either, edges);
      for (const back of edges) {
        forks[back ^ 1] = Number(
          leftCount > left[back] && rightCount > right[back] && eitherCount - either[back] > 1,
        );
      }
    }
    return forks;
  }

  /**
   * Add every edge that leads to an edge of the set.
   * @param {EdgeSet} set
   */
  function addPredecessors(set) {
    const closure = set.slice();
    for (let node = nodes.length - 1; node > 0; node--)
      closure[2 * tree.parent[node]] |= closure[2 * node];
    for (const node of nodes) {
      const count = countMembers(closure, outgoing[node]);
      for (const child of tree.children[node])
        closure[2 * child + 1] |= Number(count > closure[2 * child]);
    }
    return closure;
  }

  return {
    /**
     * @param {string} label
     * @returns {RoleSets}
     */
    matchLeaf(label) {
      const leaf = tree.leaves.get(label);
      const pendant = createSet();
      if (leaf !== undefined) pendant[2 * leaf] = 1;
      const set = addPredecessors(pendant);
      const roots = leaf === undefined ? [] : [leaf];
      return {
        roots,
        checkpoint: set,
        child: set,
        lossyChild: set,
        grandchild: set,
        lossyGrandchild: set,
      };
    },
    /**
     * @param {RoleSets} left
     * @param {RoleSets} right
     * @returns {RoleSets}
     */
    matchParent(left, right) {
      const atRoot = uniteSets(
        findForks(left.lossyChild, right.child),
        findForks(left.child, right.lossyChild),
      );
      const lossy = uniteSets(
        findForks(left.lossyGrandchild, right.grandchild),
        findForks(left.grandchild, right.lossyGrandchild),
      );
      return {
        roots: nodes.filter((node) => outgoing[node].some((edge) => atRoot[edge ^ 1])),
        checkpoint: addPredecessors(atRoot),
        child: addPredecessors(findForks(left.grandchild, right.grandchild)),
        lossyChild: addPredecessors(lossy),
        grandchild: addPredecessors(findForks(left.checkpoint, right.checkpoint)),
        lossyGrandchild: uniteSets(left.checkpoint, right.checkpoint),
      };
    },
  };
}

/**
 * @param {Tree} pattern
 * @param {Tree} unrooted
 */
export function findUnrootedRoots(pattern, unrooted) {
  const { matchLeaf, matchParent } = createUnrootedSearch(unrooted);
  return foldPattern(pattern, matchLeaf, matchParent).roots;
}

/**
 * The labels of a copy rooted exactly at `node` (erratum E3), or null.
 * @param {Tree} pattern
 * @param {Tree} unrooted
 * @param {number} node
 */
export function findCopyAt(pattern, unrooted, node) {
  if (unrooted.label[node])
    return pattern.label[0] === unrooted.label[node] ? [pattern.label[0]] : null;
  const copy = findCopy(pattern, rerootTree(unrooted, node));
  return copy?.root === 0 ? copy.labels : null;
}
