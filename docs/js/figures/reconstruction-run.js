// Run Theorem 1 or 2 on simulated genes, and compare the result with the species tree.

/** @import { Theorem } from "../port/constants.js" */
/** @import { Cluster } from "../port/reconstruction.js" */
import { findConservedSubtree } from "../port/dilution.js";
import { buildForestTree, linkClusters, pickCherries } from "../port/reconstruction.js";
import { findCopy } from "../port/rooted-copies.js";
import { createRandom } from "../port/sampling.js";
import { applyTransfers, getHitEdges } from "../port/transfers.js";
import { findCluster, getCluster, getSpanningEdges, NO_NODE, unrootTree } from "../port/tree.js";
import { findCopyAt, findUnrootedRoots } from "../port/unrooted-copies.js";
import { getLeaf, LABELS, SPECIES, sampleByThinning } from "./example.js";

/** @typedef {ReturnType<typeof runAlgorithm>} Run */

export const GENE_COUNT = 21;
export const MAX_RATE = 0.6;

/** @param {Cluster} cluster */
export const getLabels = (cluster) => getCluster(buildForestTree([cluster]), 0);

/**
 * A cluster of several leaves is shown as its least label in upper case.
 * @param {Cluster} cluster
 */
export const getSymbol = (cluster) =>
  cluster.children.length ? cluster.name.toUpperCase() : cluster.name;

/**
 * @param {Theorem} theorem
 * @param {number} rate
 * @param {number} seed
 */
export function runAlgorithm(theorem, rate, seed) {
  const isRooted = theorem === "theorem2";
  const random = createRandom(seed);
  const histories = Array.from({ length: GENE_COUNT }, () =>
    sampleByThinning(SPECIES, rate, MAX_RATE, random),
  );
  const rootedGenes = histories.map((transfers) => applyTransfers(SPECIES, transfers));
  const genes = isRooted ? rootedGenes : rootedGenes.map(unrootTree);
  const result = (isRooted ? linkClusters : pickCherries)(genes);
  /**
   * Whether the labels are a clade or, without a root, one side of an edge.
   * @param {string[]} labels
   */
  const isCorrect = (labels) =>
    findCluster(SPECIES, labels) !== NO_NODE ||
    (!isRooted &&
      findCluster(
        SPECIES,
        LABELS.filter((label) => !labels.includes(label)),
      ) !== NO_NODE);
  const wrongJoinCount = result.steps.filter(
    ({ pair }) => !isCorrect(pair.flatMap(getLabels)),
  ).length;
  return {
    ...result,
    isRooted,
    histories,
    genes,
    isCorrect,
    wrongJoinCount,
    tree: buildForestTree(result.forest),
  };
}

/**
 * Where one gene has a cluster: the roots of its copies and, if there is one root, a copy.
 * A rooted copy is accidental if a transfer hit every diluted subtree of that clade.
 * @param {Run} run
 * @param {Cluster} cluster
 * @param {number} geneIndex
 */
export function locateCluster({ genes, histories, isRooted }, cluster, geneIndex) {
  const gene = genes[geneIndex];
  const pattern = buildForestTree([cluster]);
  const rootedCopy = isRooted ? findCopy(pattern, gene) : null;
  const roots = isRooted ? (rootedCopy ? [rootedCopy.root] : []) : findUnrootedRoots(pattern, gene);
  const labels =
    roots.length === 1 ? (rootedCopy?.labels ?? findCopyAt(pattern, gene, roots[0]) ?? []) : [];
  const clade = findCluster(SPECIES, getLabels(cluster));
  return {
    roots,
    labels,
    edges: labels.length
      ? [
          ...getSpanningEdges(
            gene,
            labels.map((label) => getLeaf(gene, label)),
          ),
        ]
      : [],
    isAccidental:
      rootedCopy !== null &&
      clade !== NO_NODE &&
      !findConservedSubtree(SPECIES, clade, getHitEdges(histories[geneIndex])).survives[clade],
  };
}
