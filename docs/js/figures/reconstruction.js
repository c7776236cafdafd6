// Step through Theorem 1 or 2, on any gene, with all the votes behind each median.

/** @import { Theorem } from "../port/constants.js" */
/** @import { Cluster, Pair } from "../port/reconstruction.js" */
/** @import { Run } from "./reconstruction-run.js" */
import { findClosestPair, listPairs, listVotes } from "../port/reconstruction.js";
import { LABELS } from "./example.js";
import { clamp, createFigure, formatCount, formatList } from "./figure.js";
import {
  drawForest,
  drawGene,
  drawMedians,
  drawVotes,
  formatDistance,
  PANEL_HEIGHT,
} from "./reconstruction-panels.js";
import {
  GENE_COUNT,
  getLabels,
  getSymbol,
  locateCluster,
  MAX_RATE,
  runAlgorithm,
} from "./reconstruction-run.js";
import { cacheLastResult, defineNumber, defineText, SEED } from "./state.js";

const STALL_REASONS = {
  no_votes: "no gene has copies of two of the remaining clusters",
  no_cherry: "no two roots are at median distance 2",
  ambiguous: "the pairs at median distance 2 overlap, so none is certainly a cherry",
};

/** @param {Cluster} cluster */
const describeCluster = (cluster) =>
  cluster.children.length
    ? `${getSymbol(cluster)} = {${getLabels(cluster).join(", ")}}`
    : cluster.name;

/**
 * The gene to show by default: it votes for the median with genuine copies, and among such genes
 * it drops the most leaves, which shows the dilution at work.
 * @param {Run} run
 * @param {Pair} pair
 * @param {(number | null)[]} votes
 */
function chooseGene(run, pair, votes) {
  const median = run.getMedian(...pair);
  const costs = votes.map((vote, index) => {
    if (vote !== median) return Infinity;
    const copies = pair.map((cluster) => locateCluster(run, cluster, index));
    return copies.some(({ isAccidental }) => isAccidental)
      ? Number.MAX_VALUE
      : copies.flatMap(({ labels }) => labels).length;
  });
  return costs.indexOf(Math.min(...costs));
}

/** @param {Run} run */
function describeOutcome({ stall, steps, wrongJoinCount }) {
  const errors = formatCount(wrongJoinCount, "wrong join");
  if (stall)
    return `stalls after ${formatCount(steps.length, "join")}${wrongJoinCount ? `, with ${errors}` : ""}`;
  return wrongJoinCount ? `ends with ${errors}` : "recovers the species tree";
}

/**
 * @param {Pair} pair
 * @param {ReturnType<typeof locateCluster>[]} copies
 * @param {number | null} vote
 */
function describeVote(pair, copies, vote) {
  /** @param {(copy: (typeof copies)[0]) => boolean} predicate */
  const listSymbols = (predicate) =>
    formatList(pair.filter((_, index) => predicate(copies[index])).map(getSymbol));
  const missing = listSymbols(({ roots }) => !roots.length);
  if (missing) return `It abstains: it has no copy of ${missing}.`;
  if (vote === null)
    return `It abstains: the rings are several possible roots of ${listSymbols(({ roots }) => roots.length > 1)}.`;
  const accidental = listSymbols(({ isAccidental }) => isAccidental);
  const warning =
    accidental && ` Its copy of ${accidental} is accidental, so that root may be wrong.`;
  return `It votes ${formatDistance(vote)}, the length of the yellow path.${warning}`;
}

/**
 * @param {HTMLElement} element
 * @param {Theorem} theorem
 */
export function mountReconstructionFigure(element, theorem) {
  const lastStep = theorem === "theorem2" ? LABELS.length : LABELS.length - 2;
  const figure = createFigure(element, {
    step: defineNumber(1, 1, lastStep, 1),
    // With no pair or gene selected, the figure shows the join and the gene from `chooseGene`.
    pair: defineText("", /^([a-p]{2})?$/),
    gene: defineNumber(0, 0, GENE_COUNT, 1),
    rate: defineNumber(0.05, 0, MAX_RATE),
    seed: SEED,
  });
  const { state } = figure;
  const getRun = cacheLastResult(runAlgorithm);
  const forestPanel = figure.addPanel("forest", "Built so far", PANEL_HEIGHT);
  const medianPanel = figure.addPanel(
    "medians",
    theorem === "theorem2" ? "Median distances" : "Median edge counts",
    PANEL_HEIGHT,
  );
  const votePanel = figure.addPanel("votes", "Votes", PANEL_HEIGHT);
  const genePanel = figure.addPanel("gene", "Gene tree", PANEL_HEIGHT);

  const getViewOf = cacheLastResult((/** @type {typeof state} */ _) => computeView());
  const getView = () => getViewOf(state);
  function computeView() {
    const run = getRun(theorem, state.rate, state.seed);
    const step = Math.min(state.step, run.steps.length + 1);
    const join = run.steps.at(step - 1);
    // After the last join of Theorem 2 there is no pair left, so its votes stay in view.
    const { forest } = join ?? (run.forest.length > 1 ? run : run.steps[step - 2]);
    const pair =
      listPairs(forest).find(([a, b]) => a.name + b.name === state.pair) ??
      join?.pair ??
      findClosestPair(forest, run.getMedian);
    const votes = listVotes(run.genes, ...pair);
    const voterCount = votes.filter((vote) => vote !== null).length;
    const geneIndex = state.gene ? state.gene - 1 : chooseGene(run, pair, votes);
    return { run, step, join, forest, pair, votes, voterCount, geneIndex };
  }

  /**
   * The end is stored as `lastStep`, so it stays the end when the rate changes.
   * @param {number} step
   */
  const moveTo = (step) => ({
    step: step > getView().run.steps.length ? lastStep : step,
    pair: "",
  });
  figure.addButton(
    "Back",
    () => moveTo(getView().step - 1),
    () => getView().step > 1,
  );
  figure.addButton(
    "Next",
    () => moveTo(getView().step + 1),
    () => getView().join !== undefined,
  );
  figure.addSlider(
    {
      label: "Step",
      min: 1,
      max: lastStep,
      step: 1,
      getValue: () => state.step,
      format: (step) => (getView().join ? String(step) : "end"),
    },
    (step) => ({ step, pair: "" }),
  );
  figure.addSlider(
    { label: "Gene", min: 1, max: GENE_COUNT, step: 1, getValue: () => getView().geneIndex + 1 },
    (gene) => ({ gene }),
  );
  figure.addSlider(
    { label: "Rate λ", min: 0, max: MAX_RATE, step: 0.01, getValue: () => state.rate },
    (rate) => ({ rate }),
  );
  figure.addFooterButton("New genes", () => ({ seed: state.seed + 1 }));
  votePanel.bindActivation("gene", (gene) => figure.update({ gene: Number(gene) }));
  medianPanel.bindActivation("pair", (pair) => figure.update({ pair }));

  /**
   * @param {number} columnStep
   * @param {number} rowStep
   */
  const createKeyHandler = (columnStep, rowStep) => () => {
    const { forest, pair } = getView();
    const column = clamp(forest.indexOf(pair[0]) + columnStep, 0, forest.length - 2);
    const row = clamp(forest.indexOf(pair[1]) + rowStep, column + 1, forest.length - 1);
    figure.update({ pair: forest[column].name + forest[row].name });
  };
  medianPanel.enableFocus("Arrow keys select a pair.");
  medianPanel.bindKeys({
    ArrowLeft: createKeyHandler(-1, 0),
    ArrowRight: createKeyHandler(1, 0),
    ArrowUp: createKeyHandler(0, -1),
    ArrowDown: createKeyHandler(0, 1),
  });

  figure.subscribe(() => {
    const { run, step, join, forest, pair, votes, voterCount, geneIndex } = getView();
    const median = run.getMedian(...pair);
    const forestShapes = drawForest(run, (join ?? run).forest, pair, !join && !run.stall);
    const hasWrongJoin = forestShapes.some(({ attributes }) =>
      String(attributes.class).includes("wrong-join"),
    );
    const progress = join
      ? `Next join: ${formatList(join.pair.map(getSymbol))}.`
      : `It ${describeOutcome(run)}.`;
    const unknownLegend = join || run.stall ? "Dotted edges are not yet known." : "";
    forestPanel.render(
      forestShapes,
      `${progress} ${hasWrongJoin ? "Red rings mark wrong joins." : unknownLegend}`,
    );
    medianPanel.render(
      drawMedians(run, forest, pair),
      `Shaded: ${run.isRooted ? "the least median" : "median 2"}. Select any cell for its votes.`,
    );
    votePanel.heading.textContent = `Votes on ${formatList(pair.map(getSymbol))}, sorted`;
    const agreementCount = votes.filter((vote) => vote === median).length;
    votePanel.render(
      drawVotes(votes, median, geneIndex),
      `${agreementCount} at the median, ${voterCount - agreementCount} elsewhere, ${GENE_COUNT - voterCount} abstaining. Select a bar.`,
    );
    const copies = pair.map((cluster) => locateCluster(run, cluster, geneIndex));
    genePanel.heading.textContent = `Gene ${geneIndex + 1}`;
    genePanel.render(
      drawGene(run, geneIndex, pair, copies),
      describeVote(pair, copies, votes[geneIndex]),
    );

    const outcome = run.stall || run.wrongJoinCount ? "failure" : "success";
    if (join) {
      const joinText = `Step ${step}: join ${formatList(join.pair.map(describeCluster))}, at median ${formatDistance(run.getMedian(...join.pair))}.`;
      figure.setStatus(outcome, joinText, `This run ${describeOutcome(run)}.`);
    } else {
      const ending = run.isRooted
        ? "One cluster holds every species."
        : "The last three parts meet at one node.";
      figure.setStatus(
        outcome,
        `The algorithm ${describeOutcome(run)}.`,
        run.stall ? `It stops because ${STALL_REASONS[run.stall]}.` : ending,
      );
    }
  });
}
