// Hit edges with transfers, and see whether a diluted subtree survives and where its root is.

/** @import { DilutionRule } from "../port/dilution.js" */
/** @import { Point } from "./panel.js" */
import { computeCriticalWeight, computeSurvival } from "../port/constants.js";
import { findConservedSubtree, getMajorityRule, PAPER_RULE } from "../port/dilution.js";
import { findCopy } from "../port/rooted-copies.js";
import { createRandom, drawIndex } from "../port/sampling.js";
import { buildRawHistory, listLiveEdges } from "../port/transfers.js";
import {
  buildCompleteTree,
  findMrca,
  getSpanningEdges,
  listEdges,
  listNodes,
  pruneTree,
} from "../port/tree.js";
import { createChart, listLogarithmicSteps } from "./chart.js";
import { getLeaf, sampleByThinning } from "./example.js";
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
import { computeTimes, layOutRadial, layOutRooted } from "./tree-layout.js";
import { drawCross, drawEdges, drawSubtree } from "./tree-shapes.js";

const PATTERN_HEIGHT = 6;
const TALL_HEIGHT = 60;
const [MIN_RATE, MAX_RATE] = [0.0005, 0.2];
const [RADIAL_HEIGHT, GENE_HEIGHT, CHART_HEIGHT] = [340, 122, 168];
const CENTRE = { x: PANEL_WIDTH / 2, y: RADIAL_HEIGHT / 2 };
const LEVEL_RADIUS = 27;
const CURVE_POINT_COUNT = 70;
const MAX_POINTER_DISTANCE = 16;

// The pattern is the subtree below u, the first child of the species root. In preorder, its node i
// is species node i + U.
const U = 1;
const ALL_LABELS = Array.from({ length: 2 ** (PATTERN_HEIGHT + 1) }, (_, index) =>
  String(index).padStart(3, "0"),
);
const PATTERN_LABELS = ALL_LABELS.slice(0, 2 ** PATTERN_HEIGHT);
const WHOLE_TREE = buildCompleteTree(ALL_LABELS);
const PATTERN = buildCompleteTree(PATTERN_LABELS);
const LAYOUT = layOutRadial(PATTERN, CENTRE, (depth) => depth * LEVEL_RADIUS);

/** @param {string} depth */
const getRule = (depth) => (depth === "paper" ? PAPER_RULE : getMajorityRule(Number(depth)));

/** @param {number} edge */
function getMidpoint(edge) {
  const [start, stop] = LAYOUT.getEdgePoints(edge);
  return { x: 0.4 * start.x + 0.6 * stop.x, y: 0.4 * start.y + 0.6 * stop.y };
}

/**
 * @param {Point} point
 * @param {number} edge
 */
function getDistanceToEdge(point, edge) {
  const [start, stop] = LAYOUT.getEdgePoints(edge);
  const [dx, dy] = [stop.x - start.x, stop.y - start.y];
  const fraction = Math.min(
    1,
    Math.max(0, ((point.x - start.x) * dx + (point.y - start.y) * dy) / (dx * dx + dy * dy)),
  );
  return Math.hypot(start.x + fraction * dx - point.x, start.y + fraction * dy - point.y);
}

/**
 * The transfer that hits an edge. Its time and its donor, another edge, depend only on the edge.
 * @param {number} edge
 */
function getTransfer(edge) {
  const random = createRandom(edge);
  const recipient = edge + U;
  const time = WHOLE_TREE.depth[recipient] - random();
  const donors = listLiveEdges(WHOLE_TREE, time).filter((donor) => donor !== recipient);
  return { time, recipient, donor: donors[drawIndex(donors.length, random)] };
}

const computeCurves = cacheLastResult((/** @type {string} */ depth) => {
  const rule = getRule(depth);
  const threshold = computeCriticalWeight(rule);
  const rates = [
    ...listLogarithmicSteps(MIN_RATE, MAX_RATE, CURVE_POINT_COUNT),
    0.999 * threshold,
    1.001 * threshold,
  ].sort((a, b) => a - b);
  const curves = [PATTERN_HEIGHT, TALL_HEIGHT, Infinity].map((height) =>
    rates.map((rate) => computeSurvival(rate, height, rule)),
  );
  return { threshold, rates, curves };
});

/**
 * @param {Set<number>} hits
 * @param {DilutionRule} rule
 * @param {ReturnType<typeof findConservedSubtree>} conserved
 */
function drawPattern(hits, rule, { survives, nodes }) {
  const checkpoints = listNodes(PATTERN).filter(
    (node) => !PATTERN.label[node] && PATTERN.depth[node] % rule.depth === 0,
  );
  return [
    ...new Set(checkpoints.map((node) => PATTERN.depth[node]))
      .values()
      .map((depth) => drawCircle(CENTRE, depth * LEVEL_RADIUS, "guide")),
    ...drawEdges(LAYOUT, (edge) => (hits.has(edge) ? "orange" : "faint")),
    drawSubtree(LAYOUT, nodes.values().filter(Boolean), "emphasis blue"),
    ...[...hits].map((edge) => drawCross(getMidpoint(edge), "orange")),
    ...checkpoints.map((node) => {
      const size = node ? (rule.depth > 4 ? 7 : 10) : 18;
      const corner = shiftPoint(LAYOUT.points[node], -size / 2, -size / 2);
      return drawRectangle(
        corner,
        size,
        size,
        survives[node] ? "checkpoint dot blue" : "checkpoint ring red",
      );
    }),
    drawText(CENTRE, "u", survives[0] ? "inverse bold" : "red bold"),
  ];
}

/**
 * Search the gene tree for the pattern, and draw the result.
 * @param {Set<number>} hits
 * @param {DilutionRule} rule
 * @param {string[]} conservedLabels
 */
function searchGene(hits, rule, conservedLabels) {
  const history = buildRawHistory(WHOLE_TREE, [...hits].map(getTransfer));
  const gene = pruneTree(history);
  const copy = findCopy(PATTERN, gene, rule);
  const layout = layOutRooted(
    gene,
    computeTimes(gene, PATTERN_HEIGHT + 1).map((time) => 10 + 14.5 * time),
  );
  /** @param {string[]} labels */
  const getLeaves = (labels) => labels.map((label) => getLeaf(gene, label));
  const copyLeaves = getLeaves(conservedLabels.length ? conservedLabels : (copy?.labels ?? []));
  const mrca = getLeaves(PATTERN_LABELS).reduce((nodeA, nodeB) => findMrca(gene, nodeA, nodeB));
  const shapes = [
    drawSubtree(layout, listEdges(gene), "edge thin faint"),
    ...(copy ? [drawSubtree(layout, getSpanningEdges(gene, copyLeaves), "edge blue")] : []),
    ...getLeaves(PATTERN_LABELS).map((leaf) =>
      drawCircle(
        shiftPoint(layout.points[leaf], 0, 5),
        copyLeaves.includes(leaf) ? 1.2 : 1.8,
        copyLeaves.includes(leaf) ? "dot blue" : "dot orange",
      ),
    ),
    drawCircle(layout.points[mrca], 7, "ring orange"),
    ...(copy ? [drawCircle(layout.points[copy.root], 5, "copy-root dot blue")] : []),
  ];
  /** @param {number} node */
  const isU = (node) => history.source[gene.source[node]] === U;
  return {
    shapes,
    hasCopy: copy !== null,
    isRootCorrect: copy !== null && isU(copy.root),
    isMrcaCorrect: isU(mrca),
  };
}

/** @param {HTMLElement} element */
export function mountDilutionFigure(element) {
  const figure = createFigure(element, {
    hits: defineText("6_14_38_85", /^(\d{1,3}(_\d{1,3})*)?$/),
    depth: defineText("paper", /^(paper|[3-6])$/),
    rate: defineNumber(0.02, MIN_RATE, MAX_RATE),
    seed: SEED,
  });
  const { state } = figure;
  const patternPanel = figure.addPanel("species", "The species tree below u", RADIAL_HEIGHT);
  const genePanel = figure.addPanel("gene", "Gene tree, with 64 other species", GENE_HEIGHT);
  const chartPanel = figure.addPanel("chart", "Probability that one survives", CHART_HEIGHT);
  patternPanel.container.classList.add("tall");
  const getHits = () =>
    new Set(
      state.hits
        .split("_")
        .map(Number)
        .filter((edge) => edge > 0 && edge < PATTERN.parent.length),
    );

  /**
   * @param {number} rate
   * @param {number} seed
   */
  const drawRandomHits = (rate, seed) => {
    const transfers = sampleByThinning(PATTERN, rate, MAX_RATE, createRandom(seed));
    return {
      rate,
      seed,
      hits: [...new Set(transfers.map(({ recipient }) => recipient))].join("_"),
    };
  };
  figure.addSlider(
    { label: "Rate λ", min: MIN_RATE, max: MAX_RATE, getValue: () => state.rate },
    (rate) => drawRandomHits(rate, state.seed),
  );
  figure.addButton("Random gene", () => drawRandomHits(state.rate, state.seed + 1));
  figure.addButton("Clear", () => ({ hits: "" }));
  figure.addSelect("depth", "Dilution depth", [
    ["paper", "3, the paper's rule"],
    ...["3", "4", "5", "6"].map(
      (depth) => /** @type {[string, string]} */ ([depth, `${depth}, majority rule`]),
    ),
  ]);

  /** The edge under the pointer or the keyboard cursor; 0 for none. */
  let cursor = 0;
  /** @type {ReturnType<typeof drawPattern>} */
  let patternShapes = [];
  /** @param {number} edge */
  function moveCursor(edge) {
    cursor = edge;
    patternPanel.render(
      [drawSubtree(LAYOUT, cursor ? [cursor] : [], "lineage"), ...patternShapes],
      "Time runs outwards. Squares are checkpoints: filled if they survive, hollow if they fail.",
    );
  }
  const toggleCursor = () =>
    cursor &&
    figure.update({ hits: [...getHits().symmetricDifference(new Set([cursor]))].join("_") });
  /** @param {MouseEvent} event */
  function followPointer(event) {
    const point = patternPanel.getPoint(event);
    const nearest = findMinimum(listEdges(PATTERN), (edge) => getDistanceToEdge(point, edge));
    const edge = getDistanceToEdge(point, nearest) < MAX_POINTER_DISTANCE ? nearest : 0;
    if (edge !== cursor) moveCursor(edge);
  }
  /** @param {number} step */
  function rotateCursor(step) {
    const level = listEdges(PATTERN).filter(
      (edge) => PATTERN.depth[edge] === PATTERN.depth[cursor || 1],
    );
    moveCursor(level.at((level.indexOf(cursor) + step) % level.length) ?? 1);
  }
  const { svg } = patternPanel;
  svg.classList.add("clickable");
  svg.addEventListener("pointermove", followPointer);
  svg.addEventListener("pointerleave", () => moveCursor(0));
  svg.addEventListener("focus", () => moveCursor(cursor || 1));
  svg.addEventListener("blur", () => moveCursor(0));
  svg.addEventListener("click", (event) => {
    followPointer(event);
    toggleCursor();
  });
  patternPanel.enableFocus("Arrow keys move between edges, and Enter hits or restores one.");
  patternPanel.bindKeys({
    ArrowLeft: () => rotateCursor(-1),
    ArrowRight: () => rotateCursor(1),
    ArrowUp: () => moveCursor(cursor ? PATTERN.parent[cursor] || cursor : 1),
    ArrowDown: () => moveCursor(PATTERN.children[cursor][0] ?? cursor),
    Enter: toggleCursor,
    " ": toggleCursor,
  });

  figure.subscribe(() => {
    const hits = getHits();
    const rule = getRule(state.depth);
    const conserved = findConservedSubtree(PATTERN, 0, hits, rule);
    const conservedLabels = [...conserved.nodes].map((node) => PATTERN.label[node]).filter(Boolean);
    patternShapes = drawPattern(hits, rule, conserved);
    moveCursor(cursor);

    const { shapes, hasCopy, isRootCorrect, isMrcaCorrect } = searchGene(
      hits,
      rule,
      conservedLabels,
    );
    genePanel.render(
      shapes,
      `${hasCopy ? "Dot: the copy's root." : "No copy."} Ring: the MRCA of u's leaves, ${isMrcaCorrect ? "also u" : "not u"}.`,
    );

    const { threshold, rates, curves } = computeCurves(state.depth);
    const classes = ["blue", "green dashed", "purple"];
    const chart = createChart(
      CHART_HEIGHT,
      "Transfer rate λ",
      { min: MIN_RATE, max: MAX_RATE, ticks: [0.001, 0.01, 0.1], isLogarithmic: true },
      { min: 0, max: 1, ticks: [0, 0.5, 1], format: formatPercent },
      [
        [`height ${PATTERN_HEIGHT}`, classes[0]],
        [`height ${TALL_HEIGHT}`, classes[1]],
        ["height ∞", classes[2]],
      ],
    );
    const probabilities = [PATTERN_HEIGHT, TALL_HEIGHT, Infinity].map((height) =>
      computeSurvival(state.rate, height, rule),
    );
    chartPanel.render(
      [
        ...chart.axes,
        chart.drawVertical(state.rate, "guide"),
        ...curves.map((curve, index) =>
          drawLine(
            rates.map((rate, rateIndex) => chart.getPoint(rate, curve[rateIndex])),
            `curve ${classes[index]}`,
          ),
        ),
        ...probabilities.map((probability, index) =>
          drawCircle(chart.getPoint(state.rate, probability), 4, `dot ${classes[index]}`),
        ),
      ],
      `λ is ${state.rate <= threshold ? "below" : "above"} the threshold for tall trees, ${threshold.toPrecision(2)}.`,
    );

    const hitText = `${formatCount(hits.size, "edge")} hit:`;
    const rootText = isRootCorrect ? "its root is u" : "its root is not u";
    if (conserved.survives[0]) {
      figure.setStatus(
        "success",
        `${hitText} a diluted subtree survives, with ${conservedLabels.length} of the ${PATTERN_LABELS.length} leaves.`,
        `The search finds a copy in the gene tree, and ${rootText}.`,
      );
    } else {
      const detail = hasCopy
        ? `The gene tree has an accidental copy, and ${rootText}. Lemma 4 promises nothing about it.`
        : "The gene tree has no copy, so this gene abstains.";
      figure.setStatus("failure", `${hitText} no diluted subtree survives.`, detail);
    }
  });
}
