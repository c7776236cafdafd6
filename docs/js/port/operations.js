// The operations of the specification that the figures use, from JSON arguments to a JSON result.

/** @import { DilutionRule } from "./dilution.js" */
/** @import { Reconstruction } from "./reconstruction.js" */
/** @import { Random } from "./sampling.js" */
/** @import { EdgeRate } from "./transfers.js" */
/** @import { Tree } from "./tree.js" */
import {
  getNodeName,
  isSpeciesTree,
  readCluster,
  readEdgeRates,
  readGenes,
  readMeasured,
  readNodeName,
  readPattern,
  readSpecies,
  readTransfers,
  readUnrooted,
  requireValid,
} from "./arguments.js";
import { buildTwins, coupleGenes } from "./coupling.js";
import { findConservedSubtree, getMajorityRule, PAPER_RULE } from "./dilution.js";
import { formatNewick, parseNewick } from "./newick.js";
import { buildForestTree, linkClusters, pickCherries } from "./reconstruction.js";
import { findCopy } from "./rooted-copies.js";
import { createRandom, sampleGeneTree, sampleTransfers } from "./sampling.js";
import { buildRawHistory, getHitEdges } from "./transfers.js";
import { getCluster, listSplits, pruneTree } from "./tree.js";
import { findCopyAt, findUnrootedRoots } from "./unrooted-copies.js";

/** @typedef {Record<string, any>} Arguments They meet the request schema. */

/** @param {Arguments} args */
function readHistory(args) {
  const species = readSpecies(args.species);
  const getRate = readEdgeRates(species, args.edge_rates, 1);
  requireValid(
    species.parent.every((_, edge) => getRate(edge) > 0),
    "substitution rates must be > 0",
  );
  return buildRawHistory(species, readTransfers(species, args.transfers), getRate);
}

/**
 * @param {Arguments} args
 * @param {DilutionRule} rule
 */
function findRootCluster(args, rule) {
  const tree = parseNewick(args.tree);
  const copy = findCopy(readPattern(args.pattern), tree, rule);
  return copy && getCluster(tree, copy.root);
}

/** @param {number} height */
function readTwins(height) {
  requireValid(height >= 1, `height must be >= 1, got ${height}`);
  const length = 8 ** height;
  return buildTwins(
    Array.from(
      { length },
      (_, index) => `t${String(index + 1).padStart(String(length).length, "0")}`,
    ),
  );
}

/**
 * @param {Arguments} args
 * @param {(species: Tree, getRate: EdgeRate, random: Random) => unknown} sampleGene
 */
function sampleGenes(args, sampleGene) {
  const species = readSpecies(args.species);
  const getRate = readEdgeRates(species, args.edge_rates, args.rate);
  const random = createRandom(args.seed);
  return Array.from({ length: args.count }, () => sampleGene(species, getRate, random));
}

/** @param {Reconstruction} reconstruction */
const encodeReconstruction = ({ steps, forest, stall }) => ({
  tree: formatNewick(buildForestTree(forest), false),
  joins: steps.map(({ pair }) => pair.map((cluster) => cluster.name)),
  stall,
});

/** @type {Record<string, (args: Arguments) => unknown>} */
export const OPERATIONS = {
  is_species_phylogeny: (args) => isSpeciesTree(parseNewick(args.tree)),
  raw_history: (args) => formatNewick(readHistory(args)),
  prune: (args) => formatNewick(pruneTree(readMeasured(args.history, true))),
  apply_transfers: (args) => formatNewick(pruneTree(readHistory(args))),
  splits: (args) => listSplits(readUnrooted(args.tree)),

  contains_diluted: (args) => findCopy(readPattern(args.pattern), parseNewick(args.tree)) !== null,
  find_diluted: (args) =>
    findCopy(readPattern(args.pattern), parseNewick(args.tree))?.labels ?? null,
  diluted_root: (args) => findRootCluster(args, PAPER_RULE),
  deeper_diluted_root(args) {
    requireValid(args.depth >= 1, `depth must be >= 1, got ${args.depth}`);
    return findRootCluster(args, getMajorityRule(args.depth));
  },
  unrooted_diluted_roots(args) {
    const tree = readUnrooted(args.tree);
    return findUnrootedRoots(readPattern(args.pattern), tree).map((root) =>
      getNodeName(tree, root),
    );
  },
  find_diluted_at(args) {
    const tree = readUnrooted(args.tree);
    return findCopyAt(readPattern(args.pattern), tree, readNodeName(tree, args.node));
  },
  is_conserved(args) {
    const species = readSpecies(args.species);
    const transfers = readTransfers(species, args.transfers);
    const node = readCluster(species, args.node);
    const [distortions, contractions] = [false, true].map(
      (includeDonors) =>
        findConservedSubtree(species, node, getHitEdges(transfers, includeDonors)).survives[node],
    );
    return { distortions, contractions };
  },

  theorem1: (args) => encodeReconstruction(pickCherries(readGenes(args.genes, readUnrooted))),
  theorem2: (args) => encodeReconstruction(linkClusters(readGenes(args.genes, readMeasured))),

  twin_trees(args) {
    const { first, second } = readTwins(args.height);
    return { first: formatNewick(first), second: formatNewick(second) };
  },
  couple(args) {
    const twins = readTwins(args.height);
    const transfers = readTransfers(twins.first, args.transfers);
    requireValid(
      transfers.every(({ recipient }) => twins.insideEdges.has(recipient)),
      "every recipient must be inside a swapped subtree",
    );
    const { genes, agree, hasNoInMove, hasCut, trappedLeaves } = coupleGenes(twins, transfers);
    const [first, second] = genes.map((gene) => formatNewick(gene));
    return {
      first,
      second,
      agree,
      no_in_move: hasNoInMove,
      cut: hasCut,
      escape: !trappedLeaves.length,
    };
  },

  sample_transfers: (args) =>
    sampleGenes(args, (species, getRate, random) =>
      sampleTransfers(species, getRate, random).map(({ time, donor, recipient }) => ({
        time,
        donor: getCluster(species, donor),
        recipient: getCluster(species, recipient),
      })),
    ),
  sample_gene_trees: (args) =>
    sampleGenes(args, (...model) => formatNewick(sampleGeneTree(...model))),
};
