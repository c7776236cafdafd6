// The number of genes and the transfer rate that the theorems' arguments guarantee.

/** @import { Theorem } from "../port/constants.js" */
import {
  computeConservationBound,
  computeGeneCount,
  computeMaxWeight,
  computeVoteError,
  countMedians,
} from "../port/constants.js";
import { createChart, listLogarithmicSteps } from "./chart.js";
import { createFigure, formatCount } from "./figure.js";
import { appendElement, drawCircle, drawLine } from "./panel.js";
import { defineNumber, defineText } from "./state.js";

const [MIN_WEIGHT, MAX_WEIGHT] = [0.00001, 0.1];
const [MIN_TAXON_COUNT, MAX_TAXON_COUNT] = [4, 1e12];
const MAX_PLOTTED_GENE_COUNT = 10000;
const CHART_HEIGHT = 190;
const CURVE_POINT_COUNT = 120;

/** @param {HTMLElement} element */
export function mountCalculator(element) {
  const figure = createFigure(element, {
    theorem: defineText("theorem2", /^theorem[12]$/),
    taxa: defineNumber(100, MIN_TAXON_COUNT, MAX_TAXON_COUNT, 1),
    shape: defineText("any", /^(any|balanced)$/),
    confidence: defineNumber(0.95, 0.5, 0.999999),
    weight: defineNumber(0.001, MIN_WEIGHT, MAX_WEIGHT),
  });
  const { state } = figure;
  figure.addSelect("theorem", "Algorithm", [
    ["theorem2", "Theorem 2"],
    ["theorem1", "Theorem 1"],
  ]);
  figure.addSelect("shape", "Tree", [
    ["any", "of any height"],
    ["balanced", "of height log₂ n"],
  ]);
  figure.addField("taxa", "Species n", "an integer from 4 to 1e12");
  figure.addField("confidence", "Confidence", "a number from 0.5 to 0.999999");
  figure.addField("weight", "Edge weight a", `a number from ${MIN_WEIGHT} to ${MAX_WEIGHT}`);
  figure.addSlider(
    { label: "Sweep a", min: MIN_WEIGHT, max: MAX_WEIGHT, getValue: () => state.weight },
    (weight) => ({ weight }),
  );
  const table = appendElement(figure.panels, "dl", { className: "quantities" });
  const chartPanel = figure.addPanel("chart", "Genes that suffice", CHART_HEIGHT);

  figure.subscribe(() => {
    const theorem = /** @type {Theorem} */ (state.theorem);
    const height = state.shape === "any" ? Infinity : Math.ceil(Math.log2(state.taxa));
    const medianCount = countMedians(theorem, state.taxa);
    const maxWeight = computeMaxWeight(theorem, height);
    /** @param {number} weight */
    const getGeneCount = (weight) =>
      computeGeneCount(computeVoteError(theorem, weight, height), medianCount, state.confidence);
    const geneCount = getGeneCount(state.weight);

    table.replaceChildren();
    for (const [name, term, value] of [
      [
        "survival",
        "A diluted subtree survives, at least",
        computeConservationBound(theorem, state.weight, height).toFixed(4),
      ],
      [
        "error",
        "A gene is wrong or abstains (η), at most",
        computeVoteError(theorem, state.weight, height).toFixed(4),
      ],
      [
        "medians",
        "Medians that must be correct",
        medianCount < 1e9 ? medianCount.toLocaleString("en") : medianCount.toPrecision(3),
      ],
      [
        "genes",
        "Genes that suffice",
        Number.isFinite(geneCount) ? geneCount.toLocaleString("en") : "no bound",
      ],
      ["max-weight", "Largest a with η < 1/2", maxWeight.toPrecision(3)],
    ]) {
      appendElement(table, "dt", { textContent: term });
      appendElement(table, "dd", { textContent: value }).dataset.quantity = name;
    }

    const chart = createChart(
      CHART_HEIGHT,
      "Edge weight a",
      { min: MIN_WEIGHT, max: MAX_WEIGHT, ticks: [0.0001, 0.001, 0.01, 0.1], isLogarithmic: true },
      {
        min: 1,
        max: MAX_PLOTTED_GENE_COUNT,
        ticks: [1, 10, 100, 1000, 10000],
        isLogarithmic: true,
      },
    );
    /** @param {number} weight */
    const getPoint = (weight) =>
      chart.getPoint(weight, Math.min(getGeneCount(weight), MAX_PLOTTED_GENE_COUNT));
    chartPanel.render(
      [
        ...chart.axes,
        chart.drawVertical(maxWeight, "edge red"),
        chart.drawVertical(state.weight, "guide"),
        drawLine(
          listLogarithmicSteps(MIN_WEIGHT, 0.999 * maxWeight, CURVE_POINT_COUNT).map(getPoint),
          "curve blue",
        ),
        ...(Number.isFinite(geneCount) ? [drawCircle(getPoint(state.weight), 4, "dot blue")] : []),
      ],
      "Right of the red line the argument gives no bound.",
    );

    if (Number.isFinite(geneCount)) {
      figure.setStatus(
        "success",
        `${formatCount(geneCount, "gene")} suffice`,
        `for ${state.taxa.toLocaleString("en")} species at a = ${state.weight}, with probability at least ${state.confidence}.`,
      );
    } else {
      figure.setStatus(
        "failure",
        "The argument gives no bound",
        `at a = ${state.weight}, because η is not below 1/2. The algorithm may still succeed.`,
      );
    }
  });
}
