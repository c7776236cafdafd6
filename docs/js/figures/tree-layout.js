// Node positions for rooted, radial and unrooted drawings.

/** @import { Tree } from "../port/tree.js" */
/** @import { Point } from "./panel.js" */
import { getCluster, listNodes } from "../port/tree.js";
import { PANEL_WIDTH } from "./panel.js";

/**
 * @typedef {object} Layout
 * @property {Tree} tree
 * @property {Point[]} points By node.
 * @property {(edge: number) => Point[]} getEdgePoints From the parent to the node.
 * @property {(leaf: number) => Point} getLabelPoint
 */

const SIDE_MARGIN = 4;
const LABEL_OFFSET = 12;
const RELAXATION_STEPS = 150;
/** A weight below 1 lengthens the pendant edges of an unrooted drawing. */
const PENDANT_EDGE_WEIGHT = 0.6;

/**
 * Each node's position across the tree, from 0 to 1. Sorting puts a subtree where most of its
 * labels belong, so that one transferred leaf leaves the others in order.
 * @param {Tree} tree
 */
function computeOffsets(tree, sortChildren = true) {
  const sortKeys = listNodes(tree).map((node) => {
    const cluster = getCluster(tree, node);
    return `${cluster[(cluster.length - 1) >> 1]} ${cluster[0]}`;
  });
  /** @type {number[]} */
  const offsets = [];
  const stack = [0];
  let leafCount = 0;
  for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
    if (tree.label[node]) offsets[node] = (leafCount++ + 0.5) / tree.leaves.size;
    const children = [...tree.children[node]];
    if (sortChildren) children.sort((a, b) => (sortKeys[a] < sortKeys[b] ? -1 : 1));
    stack.push(...children.reverse());
  }
  for (const node of listNodes(tree).reverse()) {
    const childOffsets = tree.children[node].map((child) => offsets[child]);
    offsets[node] ??= (Math.min(...childOffsets) + Math.max(...childOffsets)) / 2;
  }
  return offsets;
}

/**
 * The number of edges from each node down to its furthest leaf.
 * @param {Tree} tree
 */
export function computeHeights(tree) {
  const heights = tree.parent.map(() => 0);
  for (const node of listNodes(tree).slice(1).reverse()) {
    heights[tree.parent[node]] = Math.max(heights[tree.parent[node]], heights[node] + 1);
  }
  return heights;
}

/**
 * The time of each node of an ultrametric tree, whose root may be later than time 0.
 * @param {Tree} tree
 * @param {number} presentTime
 */
export const computeTimes = (tree, presentTime) =>
  tree.depth.map((depth) => depth + presentTime - tree.depth[tree.depth.length - 1]);

/**
 * @param {Tree} tree
 * @param {number[]} y The vertical position of each node.
 * @returns {Layout}
 */
export function layOutRooted(tree, y, sortChildren = true) {
  const points = computeOffsets(tree, sortChildren).map((offset, node) => ({
    x: SIDE_MARGIN + offset * (PANEL_WIDTH - 2 * SIDE_MARGIN),
    y: y[node],
  }));
  return {
    tree,
    points,
    getEdgePoints: (edge) => [
      points[tree.parent[edge]],
      { x: points[edge].x, y: y[tree.parent[edge]] },
      points[edge],
    ],
    getLabelPoint: (leaf) => ({ x: points[leaf].x, y: y[leaf] + LABEL_OFFSET }),
  };
}

/**
 * @param {Point} centre
 * @param {number} radius
 * @param {number} turns Clockwise from the left.
 */
const getPolarPoint = (centre, radius, turns) => ({
  x: centre.x - radius * Math.cos(2 * Math.PI * turns),
  y: centre.y - radius * Math.sin(2 * Math.PI * turns),
});

/**
 * The root at the centre, and time outwards.
 * @param {Tree} tree
 * @param {Point} centre
 * @param {(depth: number) => number} getRadius
 * @returns {Layout}
 */
export function layOutRadial(tree, centre, getRadius) {
  const offsets = computeOffsets(tree);
  const points = offsets.map((offset, node) =>
    getPolarPoint(centre, getRadius(tree.depth[node]), offset),
  );
  return {
    tree,
    points,
    getEdgePoints: (edge) => [points[tree.parent[edge]], points[edge]],
    getLabelPoint: (leaf) =>
      getPolarPoint(centre, getRadius(tree.depth[leaf]) + LABEL_OFFSET, offsets[leaf]),
  };
}

/**
 * A Tutte embedding, which is planar, with the leaves on an ellipse.
 * @param {Tree} tree
 * @param {number} height
 * @returns {Layout}
 */
export function layOutUnrooted(tree, height) {
  const offsets = computeOffsets(tree);
  /**
   * @param {number} node
   * @param {number} margin
   */
  const getRimPoint = (node, margin) => {
    const { x, y } = getPolarPoint({ x: 0, y: 0 }, 1, offsets[node]);
    return {
      x: PANEL_WIDTH / 2 + x * (0.45 * PANEL_WIDTH - margin),
      y: height / 2 + y * (height / 2 - margin),
    };
  };
  const points = listNodes(tree).map((node) => getRimPoint(node, 2 * LABEL_OFFSET));
  const internalNodes = listNodes(tree).filter((node) => !tree.label[node]);
  for (let step = 0; step < RELAXATION_STEPS; step++) {
    for (const node of internalNodes) {
      let [x, y, totalWeight] = [0, 0, 0];
      for (const neighbour of node
        ? [tree.parent[node], ...tree.children[node]]
        : tree.children[node]) {
        const weight = tree.label[neighbour] ? PENDANT_EDGE_WEIGHT : 1;
        x += weight * points[neighbour].x;
        y += weight * points[neighbour].y;
        totalWeight += weight;
      }
      points[node] = { x: x / totalWeight, y: y / totalWeight };
    }
  }
  return {
    tree,
    points,
    getEdgePoints: (edge) => [points[tree.parent[edge]], points[edge]],
    getLabelPoint: (leaf) => getRimPoint(leaf, LABEL_OFFSET),
  };
}
