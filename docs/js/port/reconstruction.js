// Theorems 1 and 2: join clusters by the median of the genes' votes.

/** @import { Tree } from "./tree.js" */
import { matchLeaf, matchParent } from "./rooted-copies.js";
import { buildTree, getDistance, NO_NODE } from "./tree.js";
import { createUnrootedSearch } from "./unrooted-copies.js";

/**
 * @typedef {object} Cluster A reconstructed subtree.
 * @property {number} id
 * @property {string} name Its least label.
 * @property {Cluster[]} children
 * @property {boolean[]} isPresent Whether each gene has any of its labels.
 * @property {number[]} anchors The node that each gene measures from, or NO_NODE.
 */
/** @typedef {[Cluster, Cluster]} Pair */
/** @typedef {"no_votes" | "no_cherry" | "ambiguous"} Stall */
/**
 * @template Match
 * @typedef {object} Search
 * @property {(label: string) => Match} matchLeaf
 * @property {(left: Match, right: Match) => Match} matchParent
 * @property {(match: Match) => number} getAnchor
 */
/** @typedef {(a: Cluster, b: Cluster) => number} GetMedian */
/** @typedef {ReturnType<typeof agglomerate>} Reconstruction */

/** The graph distance between the two roots of a cherry. */
export const CHERRY_DISTANCE = 2;

/**
 * The lower median of the votes cast, or Infinity if there are none.
 * @param {(number | null)[]} votes
 */
function computeMedian(votes) {
  const sorted = votes.filter((vote) => vote !== null).sort((a, b) => a - b);
  return sorted[(sorted.length - 1) >> 1] ?? Infinity;
}

/**
 * Each gene's vote on a pair; null if it abstains.
 * @param {Tree[]} genes
 * @param {Cluster} a
 * @param {Cluster} b
 */
export const listVotes = (genes, a, b) =>
  genes.map((gene, index) =>
    a.anchors[index] === NO_NODE || b.anchors[index] === NO_NODE
      ? null
      : getDistance(gene, a.anchors[index], b.anchors[index]),
  );

/**
 * The pairs of a forest, in the order that breaks ties.
 * @param {Cluster[]} forest
 * @returns {Pair[]}
 */
export const listPairs = (forest) =>
  forest.flatMap((a, index) => forest.slice(index + 1).map((b) => /** @type {Pair} */ ([a, b])));

/**
 * The first pair with the least median.
 * @param {Cluster[]} forest
 * @param {GetMedian} getMedian
 */
export const findClosestPair = (forest, getMedian) =>
  listPairs(forest).reduce((best, pair) =>
    getMedian(pair[0], pair[1]) < getMedian(best[0], best[1]) ? pair : best,
  );

/**
 * A cluster as a tree, or several as the children of a new root. `source` holds cluster ids.
 * @param {Cluster[]} forest
 */
export function buildForestTree(forest) {
  const clusters = new Map(forest.map((cluster) => [cluster.id, cluster]));
  return buildTree(forest.length === 1 ? forest[0].id : NO_NODE, (id) => {
    const { name, children } = clusters.get(id) ?? { name: "", children: forest };
    for (const child of children) clusters.set(child.id, child);
    return {
      label: children.length ? "" : name,
      length: 1,
      children: children.map((child) => child.id),
    };
  });
}

/**
 * The loop that both theorems share.
 * @template Match
 * @param {Tree[]} genes
 * @param {(gene: Tree) => Search<Match>} createSearch
 * @param {number} finalCount The number of clusters at which to stop.
 * @param {(forest: Cluster[], getMedian: GetMedian) => Pair | Stall} choosePair
 */
function agglomerate(genes, createSearch, finalCount, choosePair) {
  const searches = genes.map(createSearch);
  /**
   * By cluster id and gene; null if the gene has none of the labels.
   * @type {(Match | null)[][]}
   */
  const matches = [];
  /**
   * @param {string} name
   * @param {Cluster[]} children
   * @param {(Match | null)[]} geneMatches
   * @returns {Cluster}
   */
  const createCluster = (name, children, geneMatches) => ({
    id: matches.push(geneMatches) - 1,
    name,
    children,
    isPresent: geneMatches.map((match) => match !== null),
    anchors: geneMatches.map((match, index) =>
      match ? searches[index].getAnchor(match) : NO_NODE,
    ),
  });
  /** @type {number[][]} */
  const medians = [];
  /** @type {GetMedian} */
  const getMedian = (a, b) => {
    medians[a.id] ??= [];
    medians[a.id][b.id] ??= computeMedian(listVotes(genes, a, b));
    return medians[a.id][b.id];
  };

  const labels = [...new Set(genes.flatMap((gene) => [...gene.leaves.keys()]))].sort();
  let forest = labels.map((label) =>
    createCluster(
      label,
      [],
      genes.map((gene, index) =>
        gene.leaves.has(label) ? searches[index].matchLeaf(label) : null,
      ),
    ),
  );
  /** @type {{forest: Cluster[], pair: Pair}[]} */
  const steps = [];
  while (forest.length > finalCount) {
    const pair = choosePair(forest, getMedian);
    if (typeof pair === "string") return { steps, forest, getMedian, stall: pair };
    steps.push({ forest, pair });
    const [a, b] = pair;
    // A child that the gene lacks entirely is restricted away.
    const geneMatches = searches.map((search, index) => {
      const [left, right] = [matches[a.id][index], matches[b.id][index]];
      return left && right ? search.matchParent(left, right) : (left ?? right);
    });
    const parent = createCluster(a.name, pair, geneMatches);
    forest = forest.with(forest.indexOf(a), parent).filter((cluster) => cluster !== b);
  }
  return { steps, forest, getMedian, stall: null };
}

/**
 * Theorem 2.
 * @param {Tree[]} genes Rooted, with lengths.
 */
export const linkClusters = (genes) =>
  agglomerate(
    genes,
    (gene) => ({
      matchLeaf: (label) => matchLeaf(gene, label),
      matchParent: (left, right) => matchParent(gene, left, right),
      getAnchor: ([[copy]]) => gene.leaves.get(copy?.leastLabel) ?? NO_NODE,
    }),
    1,
    (forest, getMedian) => {
      const closest = findClosestPair(forest, getMedian);
      return getMedian(...closest) < Infinity ? closest : "no_votes";
    },
  );

/**
 * Theorem 1.
 * @param {Tree[]} genes Results of `unrootTree`.
 */
export const pickCherries = (genes) =>
  agglomerate(
    genes,
    (gene) => ({
      ...createUnrootedSearch(gene),
      getAnchor: ({ roots }) => (roots.length === 1 ? roots[0] : NO_NODE),
    }),
    3,
    (forest, getMedian) => {
      const partners = listPairs(forest).filter(
        (pair) =>
          getMedian(...pair) === CHERRY_DISTANCE && isSupportedBySubsets(genes, forest, pair),
      );
      const occurrences = Map.groupBy(partners.flat(), (cluster) => cluster);
      const cherry = partners.find((pair) =>
        pair.every((cluster) => occurrences.get(cluster)?.length === 1),
      );
      return cherry ?? (partners.length ? "ambiguous" : "no_cherry");
    },
  );

/**
 * With missing labels, a pair can seem a cherry because the cluster between them is absent. So the
 * voters that have another cluster must agree, when they are too few to decide the median.
 * @param {Tree[]} genes
 * @param {Cluster[]} forest
 * @param {Pair} pair
 */
function isSupportedBySubsets(genes, forest, pair) {
  const votes = listVotes(genes, ...pair);
  const voterCount = votes.filter((vote) => vote !== null).length;
  return forest.every(({ isPresent }) => {
    const subset = votes.filter((vote, index) => vote !== null && isPresent[index]);
    return (
      !subset.length || 2 * subset.length > voterCount || computeMedian(subset) === CHERRY_DISTANCE
    );
  });
}
