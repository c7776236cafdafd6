// The guided path's running example, and transfers in a form that fits a URL.

/** @import { Random } from "../port/sampling.js" */
/** @import { Transfer } from "../port/transfers.js" */
/** @import { Tree } from "../port/tree.js" */
import { sampleTransfers } from "../port/sampling.js";
import { buildCompleteTree, getCluster } from "../port/tree.js";

/**
 * @typedef {object} TransferRecord Each end is the ancestor of a leaf at `time`, so the record
 *   stays valid when its time changes. Its text is `3.6mb` for a transfer from m to b.
 * @property {number} time
 * @property {string} donor
 * @property {string} recipient
 */

export const LABELS = [..."abcdefghijklmnop"];
export const SPECIES = buildCompleteTree(LABELS);
export const PRESENT_TIME = 4;
export const MAX_TRANSFER_COUNT = 60;
const TICKS_PER_TIME_UNIT = 1000;
const ROUNDING_TOLERANCE = 1e-6;

/**
 * @param {Tree} tree
 * @param {string} label A label of the tree.
 */
export const getLeaf = (tree, label) => tree.leaves.get(label) ?? 0;

/**
 * @param {string} text
 * @returns {TransferRecord[]}
 */
export const parseRecords = (text) =>
  [...text.matchAll(/([\d.]+)([a-z])([a-z])/g)].map(([, time, donor, recipient]) => ({
    time: Number(time),
    donor,
    recipient,
  }));

/** @param {TransferRecord[]} records */
export const formatRecords = (records) =>
  records
    .map(
      ({ time, donor, recipient }) =>
        `${Math.floor(time * TICKS_PER_TIME_UNIT + ROUNDING_TOLERANCE) / TICKS_PER_TIME_UNIT}${donor}${recipient}`,
    )
    .join("_");

/**
 * Times are moved off speciations and off each other, as the model requires.
 * @param {Tree} species
 * @param {TransferRecord[]} records
 * @returns {Transfer[]}
 */
export function resolveRecords(species, records) {
  const usedTicks = new Set(species.depth.map((depth) => depth * TICKS_PER_TIME_UNIT));
  return records.map((record) => {
    const direction = record.time % 1 < 0.5 ? 1 : -1;
    let tick = Math.round(record.time * TICKS_PER_TIME_UNIT);
    while (usedTicks.has(tick)) tick += direction;
    usedTicks.add(tick);
    const time = tick / TICKS_PER_TIME_UNIT;
    const [donor, recipient] = [record.donor, record.recipient].map((label) => {
      let edge = getLeaf(species, label);
      while (species.depth[species.parent[edge]] > time) edge = species.parent[edge];
      return edge;
    });
    return { time, donor, recipient };
  });
}

/**
 * @param {Tree} species
 * @param {Transfer[]} transfers
 */
export const formatTransfers = (species, transfers) =>
  formatRecords(
    transfers.map(({ time, donor, recipient }) => ({
      time,
      donor: getCluster(species, donor)[0],
      recipient: getCluster(species, recipient)[0],
    })),
  );

/**
 * Sample at `maxRate` and thin to `rate`, so that with one seed a higher rate only adds transfers.
 * @param {Tree} species
 * @param {number} rate
 * @param {number} maxRate
 * @param {Random} random
 */
export const sampleByThinning = (species, rate, maxRate, random) =>
  sampleTransfers(species, () => maxRate, random).filter(() => random() * maxRate < rate);

/**
 * @param {Tree} species
 * @param {number} edge
 */
export function describeEdge(species, edge) {
  const cluster = getCluster(species, edge);
  return cluster.length === 1 ? cluster[0] : `the ancestor of ${cluster[0]}–${cluster.at(-1)}`;
}
