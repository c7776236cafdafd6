// Definition 4: the gene tree that a list of transfers produces.

/** @import { Tree } from "./tree.js" */
import { buildTree, listEdges, listNodes, pruneTree } from "./tree.js";

/** @typedef {{time: number, donor: number, recipient: number}} Transfer Edges are species nodes. */
/** @typedef {(edge: number) => number} EdgeRate */

/**
 * @param {Tree} species
 * @param {number} edge
 * @param {number} time
 */
export const isEdgeAlive = (species, edge, time) =>
  species.depth[species.parent[edge]] < time && time < species.depth[edge];

/**
 * @param {Tree} species
 * @param {number} time
 */
export const listLiveEdges = (species, time) =>
  listEdges(species).filter((edge) => isEdgeAlive(species, edge, time));

/**
 * Apply each transfer as a subtree prune and regraft, and keep the dead ends.
 * @param {Tree} species
 * @param {Transfer[]} transfers
 * @param {EdgeRate} getSubstitutionRate
 */
export function buildRawHistory(species, transfers, getSubstitutionRate = () => 1) {
  const parents = [...species.parent];
  const times = [...species.depth];
  const speciesEdges = listNodes(species);
  for (const { time, donor, recipient } of transfers.toSorted((a, b) => a.time - b.time)) {
    if (donor === recipient) continue;
    const attachment = parents.push(parents[donor]) - 1;
    times.push(time);
    speciesEdges.push(donor);
    parents[donor] = parents[recipient] = attachment;
  }
  const children = Map.groupBy(parents.keys(), (node) => parents[node]);
  return buildTree(0, (node) => ({
    label: species.label[node] ?? "",
    length: (times[node] - times[parents[node]]) * getSubstitutionRate(speciesEdges[node]),
    children: children.get(node) ?? [],
  }));
}

/**
 * @param {Tree} species
 * @param {Transfer[]} transfers
 * @param {EdgeRate} [getSubstitutionRate]
 */
export const applyTransfers = (species, transfers, getSubstitutionRate) =>
  pruneTree(buildRawHistory(species, transfers, getSubstitutionRate));

/**
 * The edges that a transfer between two different edges touches (Lemma 3, erratum E6).
 * @param {Transfer[]} transfers
 */
export const getHitEdges = (transfers, includeDonors = false) =>
  new Set(
    transfers
      .filter(({ donor, recipient }) => donor !== recipient)
      .flatMap(({ donor, recipient }) => (includeDonors ? [donor, recipient] : recipient)),
  );

/**
 * Follow a leaf's gene back to the root. A segment runs along one edge from `start` back to `stop`,
 * where it meets either the top of the edge or `transfer`.
 * @param {Tree} species
 * @param {Transfer[]} transfers
 * @param {number} leaf
 */
export function traceLineage(species, transfers, leaf) {
  const latestFirst = transfers.toSorted((a, b) => b.time - a.time);
  const segments = [];
  let edge = leaf;
  let start = species.depth[leaf];
  while (edge > 0) {
    const transfer = latestFirst.find(({ recipient, time }) => recipient === edge && time < start);
    const stop = transfer?.time ?? species.depth[species.parent[edge]];
    segments.push({ edge, start, stop, transfer });
    edge = transfer?.donor ?? species.parent[edge];
    start = stop;
  }
  return segments;
}
