// The genes' vote on one quartet, as the transfer rate and the height of the tree grow.

import { createRandom, listCompleteEpochs, sampleMergers } from "../port/sampling.js";
import { findMrca, getSpanningEdges } from "../port/tree.js";
import { createChart } from "./chart.js";
import { PRESENT_TIME as DRAWN_HEIGHT, getLeaf, LABELS, SPECIES } from "./example.js";
import { createFigure, formatCount, formatPercent } from "./figure.js";
import {
  drawCircle,
  drawLine,
  drawRectangle,
  drawText,
  findMinimum,
  PANEL_WIDTH,
  shiftPoint,
} from "./panel.js";
import { cacheLastResult, defineNumber, defineText, SEED } from "./state.js";
import { layOutRooted } from "./tree-layout.js";
import { drawEdges, drawLeafButtons, drawLeafLabels, drawSubtree } from "./tree-shapes.js";

const [MAX_HEIGHT, HEIGHT_STEP, MAX_RATE] = [30, 2, 0.3];
const CURVE_HEIGHTS = [4, 6, 8, 12, 16, 22, MAX_HEIGHT];
const [DATA_SET_COUNT, GENES_PER_DATA_SET, TILES_PER_ROW] = [48, 21, 16];
const GENE_COUNT = DATA_SET_COUNT * GENES_PER_DATA_SET;
const [UPPER_HEIGHT, LOWER_HEIGHT] = [190, 84];
const [TREE_TOP, TREE_BOTTOM] = [8, 166];
/** A quartet topology is numbered by the partner of the first leaf, less one. */
const TOPOLOGIES = [0, 1, 2];
const TOPOLOGY_CLASSES = ["blue", "orange", "purple dashed"];

/**
 * The topology in which two of the four leaves form a cherry.
 * @param {number} indexA
 * @param {number} indexB Greater than `indexA`.
 */
const getTopology = (indexA, indexB) => (indexA === 0 ? indexB - 1 : 5 - indexA - indexB);

/** @param {number[]} votes */
const countVotes = (votes) =>
  TOPOLOGIES.map((topology) => votes.filter((vote) => vote === topology).length);

/**
 * The topologies with their text, the species tree's first.
 * @param {string[]} labels
 */
function listTopologies(labels) {
  const leaves = labels.map((label) => getLeaf(SPECIES, label));
  // The labels are sorted, so a cherry is two neighbours.
  const cherryStart = findMinimum(
    [0, 1, 2],
    (index) => -SPECIES.depth[findMrca(SPECIES, leaves[index], leaves[index + 1])],
  );
  const correct = getTopology(cherryStart, cherryStart + 1);
  return [correct, ...TOPOLOGIES.filter((topology) => topology !== correct)].map((topology) => ({
    topology,
    text: `${labels[0]}${labels[topology + 1]} | ${labels.slice(1).toSpliced(topology, 1).join("")}`,
  }));
}

/** A cached function from a height to each gene's vote. */
const createVoteSampler = cacheLastResult(
  /**
   * @param {string[]} labels
   * @param {string} growth
   * @param {number} rate
   * @param {number} seed
   */
  (labels, growth, rate, seed) => {
    /** @type {number[][]} */
    const votesByHeight = [];
    return (/** @type {number} */ height) => {
      const random = createRandom(seed);
      const epochs = listCompleteEpochs(height, rate);
      const leavesPerTip = growth === "below" ? 2 ** (height - DRAWN_HEIGHT) : 1;
      const edges = labels.map((label) => LABELS.indexOf(label) * leavesPerTip);
      votesByHeight[height] ??= Array.from({ length: GENE_COUNT }, () => {
        const { kept, removed } = sampleMergers(epochs, edges, random)[0];
        return getTopology(kept, removed);
      });
      return votesByHeight[height];
    };
  },
);

/**
 * The 16-leaf tree, with the levels that extend it drawn as triangles.
 * @param {string[]} labels
 * @param {string} growth
 * @param {number} height
 */
function drawQuartet(labels, growth, height) {
  const extraLevels = height - DRAWN_HEIGHT;
  const extension = ((TREE_BOTTOM - TREE_TOP) * extraLevels) / (extraLevels + 3 * DRAWN_HEIGHT);
  const top = TREE_TOP + (growth === "above" ? extension : 0);
  const levelHeight = (TREE_BOTTOM - TREE_TOP - extension) / DRAWN_HEIGHT;
  const layout = layOutRooted(
    SPECIES,
    SPECIES.depth.map((depth) => top + depth * levelHeight),
  );
  layout.getLabelPoint = (leaf) => ({ x: layout.points[leaf].x, y: TREE_BOTTOM + 12 });
  const leaves = labels.map((label) => getLeaf(SPECIES, label));
  const edges = getSpanningEdges(SPECIES, leaves);
  const shapes = [...drawEdges(layout, () => "faint"), drawSubtree(layout, edges, "emphasis blue")];
  if (extraLevels && growth === "below") {
    for (const leaf of SPECIES.leaves.values()) {
      const tip = layout.points[leaf];
      shapes.push(
        drawLine([tip, shiftPoint(tip, -9, extension), shiftPoint(tip, 9, extension)], "area"),
      );
      if (leaves.includes(leaf))
        shapes.push(drawLine([tip, shiftPoint(tip, 0, extension)], "emphasis blue"));
    }
  } else if (extraLevels) {
    const [root] = layout.points;
    shapes.push(
      drawLine([root, { x: root.x, y: TREE_TOP }], "edge faint dashed"),
      drawText({ x: root.x + 6, y: TREE_TOP + 4 }, `${extraLevels} more levels`, "small start"),
    );
  }
  shapes.push(
    ...drawLeafButtons(layout, labels.join("")),
    ...drawLeafLabels(layout, (label) => (labels.includes(label) ? "blue bold" : "")),
  );
  return { shapes, edgeCount: edges.size + (growth === "below" ? labels.length * extraLevels : 0) };
}

/** @param {HTMLElement} element */
export function mountQuartetFigure(element) {
  const figure = createFigure(element, {
    leaves: defineText("aeim", /^(?!.*(.).*\1)[a-p]{4}$/),
    growth: defineText("below", /^(below|above)$/),
    rate: defineNumber(0.05, 0, MAX_RATE),
    height: defineNumber(DRAWN_HEIGHT, DRAWN_HEIGHT, MAX_HEIGHT, HEIGHT_STEP),
    seed: SEED,
  });
  const { state } = figure;
  const treePanel = figure.addPanel("species", "The quartet in the species tree", UPPER_HEIGHT);
  const chartPanel = figure.addPanel("chart", "Its vote as the tree grows", UPPER_HEIGHT);
  const votePanel = figure.addPanel(
    "votes",
    `Votes of ${formatCount(GENE_COUNT, "gene")}`,
    LOWER_HEIGHT,
  );
  const dataSetPanel = figure.addPanel(
    "data-sets",
    `The same genes, ${GENES_PER_DATA_SET} at a time`,
    LOWER_HEIGHT,
  );

  figure.addSlider(
    {
      label: "Height",
      min: DRAWN_HEIGHT,
      max: MAX_HEIGHT,
      step: HEIGHT_STEP,
      getValue: () => state.height,
    },
    (height) => ({ height }),
  );
  figure.addSlider(
    { label: "Rate λ", min: 0, max: MAX_RATE, step: 0.01, getValue: () => state.rate },
    (rate) => ({ rate }),
  );
  figure.addSelect("growth", "Add levels", [
    ["below", "below the tips"],
    ["above", "above the root"],
  ]);
  figure.addFooterButton("New genes", () => ({ seed: state.seed + 1 }));
  // A new leaf replaces the one that was selected first.
  treePanel.bindActivation("leaf", (label) => {
    const kept = state.leaves.includes(label)
      ? state.leaves.replace(label, "")
      : state.leaves.slice(1);
    figure.update({ leaves: kept + label });
  });

  figure.subscribe(() => {
    const labels = [...state.leaves].sort();
    const topologies = listTopologies(labels);
    const correct = topologies[0].topology;
    const sampleVotes = createVoteSampler(labels, state.growth, state.rate, state.seed);
    const heights = [...new Set([...CURVE_HEIGHTS, state.height])].sort((a, b) => a - b);
    const fractionsByHeight = heights.map((height) =>
      countVotes(sampleVotes(height)).map((count) => count / GENE_COUNT),
    );
    const fractions = fractionsByHeight[heights.indexOf(state.height)];

    const { shapes, edgeCount } = drawQuartet(labels, state.growth, state.height);
    treePanel.render(
      shapes,
      `${(2 ** state.height).toLocaleString("en")} species. The quartet spans ${edgeCount} edges.`,
    );

    const chart = createChart(
      UPPER_HEIGHT,
      "Height of the tree",
      { min: DRAWN_HEIGHT, max: MAX_HEIGHT, ticks: [4, 10, 20, 30] },
      { min: 0, max: 1, ticks: [0, 1 / 3, 2 / 3, 1], format: formatPercent },
      topologies.map(({ text }, rank) => [text, TOPOLOGY_CLASSES[rank]]),
    );
    chartPanel.render(
      [
        ...chart.axes,
        chart.drawVertical(state.height, "guide"),
        ...topologies
          .flatMap(({ topology }, rank) => [
            drawLine(
              heights.map((height, index) =>
                chart.getPoint(height, fractionsByHeight[index][topology]),
              ),
              `curve ${TOPOLOGY_CLASSES[rank]}`,
            ),
            drawCircle(
              chart.getPoint(state.height, fractions[topology]),
              4,
              `dot ${TOPOLOGY_CLASSES[rank]}`,
            ),
          ])
          .reverse(),
      ],
      "At one third each, the vote is a guess.",
    );

    votePanel.render(
      topologies.flatMap(({ topology, text }, rank) => {
        const [y, width] = [16 + 26 * rank, 200 * fractions[topology]];
        return [
          drawText({ x: 92, y }, `${rank ? "wrong" : "true"}: ${text}`, "end"),
          drawRectangle({ x: 98, y: y - 9 }, width, 18, `dot ${TOPOLOGY_CLASSES[rank]}`),
          drawText({ x: 103 + width, y }, formatPercent(fractions[topology]), "start", {
            "data-fraction": fractions[topology],
          }),
        ];
      }),
    );

    const wins = Array.from({ length: DATA_SET_COUNT }, (_, index) => {
      const counts = countVotes(
        sampleVotes(state.height).slice(
          index * GENES_PER_DATA_SET,
          (index + 1) * GENES_PER_DATA_SET,
        ),
      );
      return counts.every((count, topology) => topology === correct || count < counts[correct]);
    });
    const pitch = (PANEL_WIDTH - 4) / TILES_PER_ROW;
    dataSetPanel.render(
      wins.flatMap((isWin, index) => {
        const centre = {
          x: 2 + pitch * ((index % TILES_PER_ROW) + 0.5),
          y: 16 + 26 * Math.floor(index / TILES_PER_ROW),
        };
        const colour = isWin ? "blue" : "red";
        return [
          drawRectangle(shiftPoint(centre, -9, -9), 18, 18, `tile ${colour}`),
          drawText(centre, isWin ? "✓" : "✗", colour),
        ];
      }),
    );

    const failureCount = wins.filter((isWin) => !isWin).length;
    figure.setStatus(
      failureCount ? "failure" : "success",
      `The true topology ${failureCount ? `fails to win in ${failureCount} of` : "wins in all"} ${DATA_SET_COUNT} data sets.`,
      `It gets ${formatPercent(fractions[correct])} of the votes. A gene has no recipient on the quartet's ${edgeCount} edges with probability ${formatPercent(Math.exp(-state.rate * edgeCount))}.`,
    );
  });
}
