// Decode the specification's types. A value that breaks a rule raises InputError.

/** @import { EdgeRate } from "./transfers.js" */
/** @import { Tree } from "./tree.js" */
import { parseNewick } from "./newick.js";
import { isEdgeAlive } from "./transfers.js";
import { findCluster, getCluster, InputError, NO_NODE, rerootTree, unrootTree } from "./tree.js";

/**
 * @param {unknown} condition
 * @param {string} message
 */
export function requireValid(condition, message) {
  if (!condition) throw new InputError(message);
}

/** @param {unknown[]} values */
const areDistinct = (values) => new Set(values).size === values.length;

/** @param {Tree} tree */
const isBinary = (tree) =>
  tree.children.every((children, node) => tree.label[node] || children.length === 2);

/** @param {Tree} tree */
export const isSpeciesTree = (tree) =>
  isBinary(tree) &&
  tree.leaves.size > 1 &&
  tree.length.slice(1).every((length) => length > 0) &&
  new Set([...tree.leaves.values()].map((leaf) => tree.depth[leaf])).size === 1;

/** @param {string} text */
export const readUnrooted = (text) => unrootTree(parseNewick(text));

/** @param {string} text */
export function readMeasured(text, allowDeadEnds = false) {
  const tree = parseNewick(text, allowDeadEnds);
  requireValid(tree.length.every(Number.isFinite), "every edge must have a length");
  requireValid(tree.leaves.size, "a tree must have a leaf");
  return tree;
}

/** @param {string} text */
export function readSpecies(text) {
  const tree = parseNewick(text);
  requireValid(isSpeciesTree(tree), "species must be binary and ultrametric, with lengths > 0");
  return tree;
}

/** @param {string} text */
export function readPattern(text) {
  const tree = parseNewick(text);
  requireValid(isBinary(tree), "pattern must be binary");
  return tree;
}

/**
 * @param {string[]} texts
 * @param {(text: string) => Tree} readTree
 */
export function readGenes(texts, readTree) {
  requireValid(texts.length, "genes must not be empty");
  return texts.map((text) => readTree(text));
}

/**
 * @param {Tree} species
 * @param {string[]} labels
 */
export function readCluster(species, labels) {
  const node = findCluster(species, labels);
  requireValid(node !== NO_NODE, `{${labels}} is not a cluster of the species tree`);
  return node;
}

/**
 * The least label in each direction from a node.
 * @param {Tree} unrooted
 * @param {number} node
 */
export function getNodeName(unrooted, node) {
  if (unrooted.label[node]) return [unrooted.label[node]];
  const tree = rerootTree(unrooted, node);
  return tree.children[0].map((child) => getCluster(tree, child)[0]).sort();
}

/**
 * @param {Tree} unrooted
 * @param {string[]} labels
 */
export function readNodeName(unrooted, labels) {
  const name = String(labels.toSorted());
  // The root of a two-leaf tree is the midpoint of an edge, not a node.
  const node = unrooted.children.findIndex(
    (children, candidate) =>
      (candidate > 0 || children.length !== 2) && String(getNodeName(unrooted, candidate)) === name,
  );
  requireValid(node !== NO_NODE, `no node has the name {${name}}`);
  return node;
}

/**
 * @param {Tree} species
 * @param {{time: number, donor: string[], recipient: string[]}[]} records
 */
export function readTransfers(species, records) {
  requireValid(areDistinct(records.map(({ time }) => time)), "transfer times must be distinct");
  return records.map(({ time, ...clusters }) => {
    const [donor, recipient] = [clusters.donor, clusters.recipient].map((labels) =>
      readCluster(species, labels),
    );
    requireValid(
      isEdgeAlive(species, donor, time) && isEdgeAlive(species, recipient, time),
      `donor and recipient must both exist at time ${time}`,
    );
    return { time, donor, recipient };
  });
}

/**
 * @param {Tree} species
 * @param {{edge: string[], rate: number}[]} records
 * @param {number} defaultRate
 * @returns {EdgeRate}
 */
export function readEdgeRates(species, records, defaultRate) {
  const rates = new Map(records.map(({ edge, rate }) => [readCluster(species, edge), rate]));
  requireValid(
    rates.size === records.length && !rates.has(0),
    "edge_rates must name distinct edges",
  );
  requireValid(
    [defaultRate, ...rates.values()].every((rate) => rate >= 0),
    "rates must be >= 0",
  );
  return (edge) => rates.get(edge) ?? defaultRate;
}
