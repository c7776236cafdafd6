// Definition 4 as a random process: forwards as transfers, and backwards as lineages.

/** @import { EdgeRate, Transfer } from "./transfers.js" */
/** @import { NodeRecord, Tree } from "./tree.js" */
import { listLiveEdges } from "./transfers.js";
import { buildTree, listEdges } from "./tree.js";

/** @typedef {() => number} Random Uniform on the open interval (0, 1). */
/**
 * @typedef {object} Epoch The time between two speciations. Its edges are numbered from 0.
 * @property {number} start
 * @property {number} stop
 * @property {number} edgeCount
 * @property {EdgeRate} getRate
 * @property {(edge: number) => number} getParent The edge's index in the previous epoch.
 */

const MERGED = -1;

/**
 * A seeded generator: a Weyl sequence through MurmurHash3's finalizer.
 * @param {number} seed
 * @returns {Random}
 */
export function createRandom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
}

/**
 * Infinite if `rate` is 0.
 * @param {number} rate
 * @param {Random} random
 */
const drawExponential = (rate, random) => -Math.log(random()) / rate;

/**
 * @param {number} count
 * @param {Random} random
 */
export const drawIndex = (count, random) => Math.floor(random() * count);

/**
 * A transfer into `recipient`, from a uniform donor.
 * @param {Tree} species
 * @param {number} recipient
 * @param {number} time
 * @param {Random} random
 */
function drawTransfer(species, recipient, time, random) {
  const donors = listLiveEdges(species, time);
  return { time, recipient, donor: donors[drawIndex(donors.length, random)] };
}

/**
 * One gene's transfers.
 * @param {Tree} species
 * @param {EdgeRate} getRate
 * @param {Random} random
 */
export function sampleTransfers(species, getRate, random) {
  /** @type {Transfer[]} */
  const transfers = [];
  for (const edge of listEdges(species)) {
    let time = species.depth[species.parent[edge]] + drawExponential(getRate(edge), random);
    for (; time < species.depth[edge]; time += drawExponential(getRate(edge), random)) {
      transfers.push(drawTransfer(species, edge, time, random));
    }
  }
  return transfers;
}

/**
 * Trace lineages from the present to the root, and return their mergers in that order. The cost
 * does not depend on the number of species, so the tree may have a billion leaves.
 * @param {Epoch[]} epochs The most recent first.
 * @param {number[]} startEdges The edge of each lineage in the most recent epoch.
 * @param {Random} random
 */
export function sampleMergers(epochs, startEdges, random) {
  const edges = [...startEdges];
  /** @type {{time: number, kept: number, removed: number}[]} */
  const mergers = [];
  /** @param {number} time */
  const mergeLineages = (time) => {
    for (let removed = 1; removed < edges.length; removed++) {
      for (let kept = 0; kept < removed && edges[removed] !== MERGED; kept++) {
        if (edges[kept] !== edges[removed]) continue;
        mergers.push({ time, kept, removed });
        edges[removed] = MERGED;
      }
    }
  };
  // The total rate, integrated over time, that remains until the next jump.
  let hazard = drawExponential(1, random);
  for (const { start, stop, edgeCount, getRate, getParent } of epochs) {
    let time = stop;
    while (true) {
      let totalRate = 0;
      for (const edge of edges) if (edge !== MERGED) totalRate += getRate(edge);
      if (hazard >= totalRate * (time - start)) {
        hazard -= totalRate * (time - start);
        break;
      }
      time -= hazard / totalRate;
      hazard = drawExponential(1, random);
      let remainder = random() * totalRate;
      const lineage = edges.findIndex((edge) => {
        if (edge !== MERGED) remainder -= getRate(edge);
        return remainder < 0;
      });
      edges[lineage] = drawIndex(edgeCount, random);
      mergeLineages(time);
    }
    for (let lineage = 0; lineage < edges.length; lineage++) {
      if (edges[lineage] !== MERGED) edges[lineage] = getParent(edges[lineage]);
    }
    mergeLineages(start);
  }
  return mergers;
}

/**
 * The epochs of the complete binary tree with unit lengths.
 * @param {number} height
 * @param {number} rate
 * @returns {Epoch[]}
 */
export const listCompleteEpochs = (height, rate) =>
  Array.from({ length: height }, (_, age) => ({
    start: height - age - 1,
    stop: height - age,
    edgeCount: 2 ** (height - age),
    getRate: () => rate,
    getParent: (edge) => Math.floor(edge / 2),
  }));

/**
 * @param {Tree} species
 * @param {EdgeRate} getRate
 * @returns {Epoch[]}
 */
function listEpochs(species, getRate) {
  const times = [...new Set(species.depth)].sort((a, b) => b - a);
  const liveEdges = times
    .slice(1)
    .map((start, age) => listLiveEdges(species, (start + times[age]) / 2));
  return liveEdges.map((edges, age) => {
    const olderEdges = liveEdges[age + 1] ?? [0];
    const parents = edges.map((edge) =>
      olderEdges.indexOf(olderEdges.includes(edge) ? edge : species.parent[edge]),
    );
    return {
      start: times[age + 1],
      stop: times[age],
      edgeCount: edges.length,
      getRate: (index) => getRate(edges[index]),
      getParent: (index) => parents[index],
    };
  });
}

/**
 * @param {Tree} species
 * @param {EdgeRate} getRate
 * @param {Random} random
 */
export function sampleGeneTree(species, getRate, random) {
  const epochs = listEpochs(species, getRate);
  /** @type {(Omit<NodeRecord, "length"> & {time: number})[]} */
  const records = [...species.leaves.keys()].map((label) => ({
    label,
    time: epochs[0].stop,
    children: [],
  }));
  const lineageNodes = [...records.keys()];
  for (const { time, kept, removed } of sampleMergers(epochs, lineageNodes, random)) {
    const children = [lineageNodes[kept], lineageNodes[removed]];
    lineageNodes[kept] = records.push({ label: "", time, children }) - 1;
  }
  return buildTree(records.length - 1, (node, parent) => ({
    ...records[node],
    length: records[node].time - records[parent]?.time,
  }));
}
