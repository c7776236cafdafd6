// Trees as parallel arrays in preorder. The root is node 0, and a parent precedes its children, so
// a backward loop is a postorder traversal and no function recurses on the depth of a tree.

/**
 * @typedef {object} Tree
 * @property {number[]} parent NO_NODE at the root.
 * @property {number[][]} children
 * @property {string[]} label Empty at internal nodes.
 * @property {number[]} length Of the edge above each node; NaN if absent.
 * @property {number[]} depth The total length from the root.
 * @property {number[]} source The node that each node was built from.
 * @property {Map<string, number>} leaves The node of each label.
 */
/** @typedef {{label: string, length: number, children: number[]}} NodeRecord */

export const NO_NODE = -1;

/** An argument that breaks a rule of the specification. */
export class InputError extends Error {}

/**
 * Build a tree by expanding source nodes from `root` downwards.
 * @param {number} root
 * @param {(source: number, parentSource: number) => NodeRecord} describeNode
 */
export function buildTree(root, describeNode) {
  /** @type {Tree} */
  const tree = {
    parent: [],
    children: [],
    label: [],
    length: [],
    depth: [],
    source: [],
    leaves: new Map(),
  };
  const stack = [[root, NO_NODE]];
  for (let entry = stack.pop(); entry; entry = stack.pop()) {
    const [source, parent] = entry;
    const isRoot = parent === NO_NODE;
    const { label, length, children } = describeNode(
      source,
      isRoot ? NO_NODE : tree.source[parent],
    );
    const node = tree.parent.push(parent) - 1;
    tree.children.push([]);
    tree.label.push(label);
    tree.length.push(isRoot ? 0 : length);
    tree.depth.push(isRoot ? 0 : tree.depth[parent] + length);
    tree.source.push(source);
    if (!isRoot) tree.children[parent].push(node);
    if (tree.leaves.has(label)) throw new InputError(`label ${label} appears twice in one tree`);
    if (label) tree.leaves.set(label, node);
    for (const child of children.toReversed()) stack.push([child, node]);
  }
  return tree;
}

/** @param {Tree} tree */
export const listNodes = (tree) => [...tree.parent.keys()];

/**
 * Every node but the root. A node also names the edge above it.
 * @param {Tree} tree
 */
export const listEdges = (tree) => listNodes(tree).slice(1);

/**
 * The node and its descendants, in preorder.
 * @param {Tree} tree
 * @param {number} node
 */
export function listDescendants(tree, node) {
  const nodes = [node];
  for (let next = node + 1; tree.parent[next] >= node; next++) nodes.push(next);
  return nodes;
}

/**
 * The sorted labels at or below a node.
 * @param {Tree} tree
 * @param {number} node
 */
export const getCluster = (tree, node) =>
  listDescendants(tree, node)
    .map((descendant) => tree.label[descendant])
    .filter(Boolean)
    .sort();

/**
 * @param {Tree} tree
 * @param {number} nodeA
 * @param {number} nodeB
 */
export function findMrca(tree, nodeA, nodeB) {
  while (nodeA !== nodeB) {
    if (nodeA > nodeB) nodeA = tree.parent[nodeA];
    else nodeB = tree.parent[nodeB];
  }
  return nodeA;
}

/**
 * The node whose cluster is exactly `labels`, or NO_NODE.
 * @param {Tree} tree
 * @param {string[]} labels
 */
export function findCluster(tree, labels) {
  const nodes = labels.map((label) => tree.leaves.get(label) ?? NO_NODE);
  if (!nodes.length || nodes.includes(NO_NODE)) return NO_NODE;
  const mrca = nodes.reduce((nodeA, nodeB) => findMrca(tree, nodeA, nodeB));
  return getCluster(tree, mrca).length === nodes.length ? mrca : NO_NODE;
}

/**
 * @param {Tree} tree
 * @param {number} nodeA
 * @param {number} nodeB
 */
export const getDistance = (tree, nodeA, nodeB) =>
  tree.depth[nodeA] + tree.depth[nodeB] - 2 * tree.depth[findMrca(tree, nodeA, nodeB)];

/**
 * The edges of the smallest subtree that connects `nodes`.
 * @param {Tree} tree
 * @param {number[]} nodes
 */
export function getSpanningEdges(tree, nodes) {
  const mrca = nodes.reduce((nodeA, nodeB) => findMrca(tree, nodeA, nodeB));
  /** @type {Set<number>} */
  const edges = new Set();
  for (let node of nodes) for (; node !== mrca; node = tree.parent[node]) edges.add(node);
  return edges;
}

/**
 * Remove dead ends and suppress nodes with one child, the root included.
 * @param {Tree} tree
 */
export function pruneTree(tree) {
  // The node that replaces each node in the result; NO_NODE for a dead end.
  const replacement = listNodes(tree);
  /** @type {number[][]} */
  const liveChildren = [];
  for (const node of listNodes(tree).reverse()) {
    const children = tree.children[node]
      .map((child) => replacement[child])
      .filter((child) => child !== NO_NODE);
    liveChildren[node] = children;
    if (!tree.label[node] && children.length < 2) replacement[node] = children[0] ?? NO_NODE;
  }
  return buildTree(replacement[0], (node, parent) => ({
    label: tree.label[node],
    length: tree.depth[node] - tree.depth[parent],
    children: liveChildren[node],
  }));
}

/**
 * Reorient the edges away from `root`, with unit lengths.
 * @param {Tree} tree
 * @param {number} root
 */
export const rerootTree = (tree, root) =>
  buildTree(root, (node, parent) => ({
    label: tree.label[node],
    length: 1,
    children: [...tree.children[node], tree.parent[node]].filter(
      (neighbour) => neighbour !== parent && neighbour !== NO_NODE,
    ),
  }));

/**
 * The unrooted topology, stored from an internal node. `getDistance` on it is the graph distance.
 * @param {Tree} tree
 */
export function unrootTree(tree) {
  const pruned = pruneTree(tree);
  const rootChildren = pruned.children[0];
  const merged =
    rootChildren.length === 2 ? rootChildren.find((child) => !pruned.label[child]) : undefined;
  return buildTree(0, (node) => ({
    label: pruned.label[node],
    // Two leaves share one edge, which is stored as two halves.
    length: pruned.leaves.size === 2 ? 0.5 : 1,
    children: pruned.children[node].flatMap((child) =>
      child === merged ? pruned.children[child] : child,
    ),
  }));
}

/**
 * For each internal edge, the side without the least label.
 * @param {Tree} unrooted
 */
export function listSplits(unrooted) {
  if (unrooted.leaves.size < 4) return [];
  const leastLeaf = findCluster(unrooted, getCluster(unrooted, 0).slice(0, 1));
  const tree = rerootTree(unrooted, unrooted.parent[leastLeaf]);
  return listEdges(tree)
    .filter((edge) => !tree.label[edge])
    .map((edge) => getCluster(tree, edge));
}

/**
 * The complete binary tree with unit lengths.
 * @param {string[]} labels A power of 2 of them.
 */
export const buildCompleteTree = (labels) =>
  buildTree(1, (heapIndex) => ({
    label: labels[heapIndex - labels.length] ?? "",
    length: 1,
    children: heapIndex < labels.length ? [2 * heapIndex, 2 * heapIndex + 1] : [],
  }));
