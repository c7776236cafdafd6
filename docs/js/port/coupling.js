// Theorem 3: two species trees that the same transfers can give the same gene tree.

/** @import { Transfer } from "./transfers.js" */
import { formatNewick } from "./newick.js";
import { applyTransfers, traceLineage } from "./transfers.js";
import { buildCompleteTree, buildTree, listDescendants, listNodes } from "./tree.js";

/** @typedef {ReturnType<typeof buildTwins>} Twins */

/**
 * Node numbers in the result refer to `first`.
 * @param {string[]} labels 8^h of them.
 */
export function buildTwins(labels) {
  const first = buildCompleteTree(labels);
  const swapLevel = (2 * Math.log2(labels.length)) / 3;
  const [rootA, , rootB] = listNodes(first).filter(
    (node) => first.depth[node] === Math.round(swapLevel),
  );
  const swap = new Map([
    [rootA, rootB],
    [rootB, rootA],
  ]);
  const second = buildTree(0, (node) => ({
    label: first.label[node],
    length: 1,
    children: first.children[node].map((child) => swap.get(child) ?? child),
  }));
  const swappedRoots = [rootA, rootB];
  const insideEdges = new Set(
    swappedRoots.flatMap((root) => listDescendants(first, root).slice(1)),
  );
  return { first, second, swappedRoots, insideEdges };
}

/**
 * Renumber transfers on `twins.first` for `twins.second`.
 * @param {Twins} twins
 * @param {Transfer[]} transfers
 */
export const mapToSecondTwin = ({ second }, transfers) =>
  transfers.map(({ time, donor, recipient }) => ({
    time,
    donor: second.source.indexOf(donor),
    recipient: second.source.indexOf(recipient),
  }));

/**
 * @param {Twins} twins
 * @param {Transfer[]} transfers Into inside edges of `twins.first`.
 */
export function coupleGenes(twins, transfers) {
  const { first, second, swappedRoots, insideEdges } = twins;
  const genes = [
    applyTransfers(first, transfers),
    applyTransfers(second, mapToSecondTwin(twins, transfers)),
  ];
  const insideLeaves = [...insideEdges].filter((edge) => first.label[edge]);
  const belowRecipient = new Set(
    transfers.flatMap(({ recipient }) => listDescendants(first, recipient)),
  );
  return {
    genes,
    agree: formatNewick(genes[0]) === formatNewick(genes[1]),
    hasNoInMove: transfers.every(({ donor }) => !insideEdges.has(donor)),
    hasCut: insideLeaves.every((leaf) => belowRecipient.has(leaf)),
    /** The leaves whose lineage reaches the root of a swapped subtree. */
    trappedLeaves: insideLeaves.filter((leaf) =>
      traceLineage(first, transfers, leaf).some(({ edge }) => swappedRoots.includes(edge)),
    ),
  };
}
