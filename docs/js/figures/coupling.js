// Switch off a transfer of Theorem 3's coupling, and see the two gene trees differ.

/** @import { Tree } from "../port/tree.js" */
import { buildTwins, coupleGenes, mapToSecondTwin } from "../port/coupling.js";
import { createRandom } from "../port/sampling.js";
import { getCluster, getSpanningEdges } from "../port/tree.js";
import {
  describeEdge,
  formatTransfers,
  getLeaf,
  LABELS,
  MAX_TRANSFER_COUNT,
  parseRecords,
  resolveRecords,
  sampleByThinning,
} from "./example.js";
import { createFigure, formatCount, formatList } from "./figure.js";
import { drawCircle, drawPath } from "./panel.js";
import { defineNumber, defineText, SEED } from "./state.js";
import { computeTimes, layOutRooted } from "./tree-layout.js";
import {
  drawArrow,
  drawEdges,
  drawLeafLabels,
  drawLineage,
  drawSubtree,
  getArrowGeometry,
} from "./tree-shapes.js";

const TWINS = buildTwins(LABELS.slice(0, 8));
const [SWAP_TIME, PRESENT_TIME] = [2, 3];
const [SPECIES_HEIGHT, GENE_HEIGHT] = [196, 140];
const MAX_RATE = 6;

/**
 * A time scale that stretches the last epoch, which has all the transfers.
 * @param {number} height
 * @returns {(time: number) => number}
 */
const createTimeScale = (height) => (time) =>
  time <= SWAP_TIME ? 6 + 22 * time : 50 + (height - 74) * (time - SWAP_TIME);

/**
 * The colour of the swapped subtree that holds all the labels, if one does.
 * @param {string[]} labels
 */
const getColour = (labels) =>
  ["blue", "green"].find((_, index) =>
    labels.every((label) => getCluster(TWINS.first, TWINS.swappedRoots[index]).includes(label)),
  ) ?? "";

/**
 * @param {Tree} tree
 * @param {number[]} y
 * @param {boolean} sortChildren
 */
function drawColouredTree(tree, y, sortChildren) {
  const layout = layOutRooted(tree, y, sortChildren);
  const shapes = [
    ...drawEdges(layout, (edge) => getColour(getCluster(tree, edge))),
    ...drawLeafLabels(layout, (label) => getColour([label]) && `bold ${getColour([label])}`),
  ];
  return { layout, shapes };
}

/** @param {HTMLElement} element */
export function mountCouplingFigure(element) {
  const figure = createFigure(element, {
    transfers: defineText(
      "2.25ca_2.45gf_2.65de_2.85cb",
      new RegExp(`^(2(\\.\\d+)?[a-h][abef]_?){0,${MAX_TRANSFER_COUNT}}$`),
    ),
    removed: defineText("", /^(\d{1,2}(_\d{1,2})*)?$/),
    rate: defineNumber(2, 0, MAX_RATE),
    seed: SEED,
  });
  const { state } = figure;
  const speciesPanels = ["First species tree", "Its twin"].map((title, index) =>
    figure.addPanel(`species-${index + 1}`, title, SPECIES_HEIGHT),
  );
  const genePanels = ["Gene tree on the first", "Gene tree on the twin"].map((title, index) =>
    figure.addPanel(`gene-${index + 1}`, title, GENE_HEIGHT),
  );
  const getRemoved = () => new Set(state.removed.split("_").filter(Boolean).map(Number));

  /**
   * @param {number} rate
   * @param {number} seed
   */
  const drawRandomGene = (rate, seed) => {
    const transfers = sampleByThinning(TWINS.first, rate, MAX_RATE, createRandom(seed)).filter(
      ({ recipient }) => TWINS.insideEdges.has(recipient),
    );
    return { rate, seed, removed: "", transfers: formatTransfers(TWINS.first, transfers) };
  };
  figure.addButton("Random gene", () => drawRandomGene(state.rate, state.seed + 1));
  figure.addSlider(
    { label: "Rate λ", min: 0, max: MAX_RATE, step: 0.1, getValue: () => state.rate },
    (rate) => drawRandomGene(rate, state.seed),
  );
  for (const panel of speciesPanels) {
    panel.bindActivation("transfer", (index) =>
      figure.update({
        removed: [...getRemoved().symmetricDifference(new Set([Number(index)]))].join("_"),
      }),
    );
  }

  figure.subscribe(() => {
    const removed = getRemoved();
    const transfers = resolveRecords(TWINS.first, parseRecords(state.transfers));
    /**
     * @template T
     * @param {T[]} items
     */
    const keepActive = (items) => items.filter((_, index) => !removed.has(index));
    const { genes, agree, trappedLeaves } = coupleGenes(TWINS, keepActive(transfers));
    const trappedLabels = trappedLeaves.map((leaf) => TWINS.first.label[leaf]);

    const getY = createTimeScale(SPECIES_HEIGHT);
    for (const [twinIndex, species] of [TWINS.first, TWINS.second].entries()) {
      const twinTransfers = twinIndex ? mapToSecondTwin(TWINS, transfers) : transfers;
      const { layout, shapes } = drawColouredTree(species, species.depth.map(getY), false);
      const switches = twinTransfers.map((transfer, index) =>
        drawPath(getArrowGeometry(layout, getY, transfer).arc, "switch", {
          key: `switch ${index}`,
          "data-transfer": index,
          role: "switch",
          tabindex: twinIndex ? undefined : 0,
          "aria-checked": !removed.has(index),
          "aria-label": `Transfer from ${describeEdge(species, transfer.donor)} to ${describeEdge(species, transfer.recipient)} at time ${transfer.time}`,
        }),
      );
      speciesPanels[twinIndex].render(
        [
          ...trappedLabels.map((label) =>
            drawLineage(layout, getY, keepActive(twinTransfers), getLeaf(species, label)),
          ),
          ...shapes,
          ...TWINS.swappedRoots.map((root) =>
            drawCircle(
              layout.points[twinIndex ? species.source.indexOf(root) : root],
              4.5,
              `dot ${getColour(getCluster(TWINS.first, root))}`,
            ),
          ),
          ...twinTransfers.flatMap((transfer, index) =>
            drawArrow(layout, getY, transfer, removed.has(index) ? "removed" : ""),
          ),
          ...switches,
        ],
        twinIndex
          ? "The two cherries have changed places."
          : `The gene trees ${agree ? "are equal" : "differ"}.`,
      );
    }
    for (const [twinIndex, gene] of genes.entries()) {
      const { layout, shapes } = drawColouredTree(
        gene,
        computeTimes(gene, PRESENT_TIME).map(createTimeScale(GENE_HEIGHT)),
        true,
      );
      const trappedEdges = getSpanningEdges(gene, [
        0,
        ...trappedLabels.map((label) => getLeaf(gene, label)),
      ]);
      genePanels[twinIndex].render([drawSubtree(layout, trappedEdges, "lineage"), ...shapes]);
    }

    const countText = `${formatCount(keepActive(transfers).length, "transfer")}:`;
    if (agree)
      figure.setStatus(
        "neutral",
        `${countText} the two gene trees are equal.`,
        "Every lineage leaves its cherry before it reaches the dot, so this gene cannot tell the twins apart.",
      );
    else
      figure.setStatus(
        "success",
        `${countText} the two gene trees differ.`,
        `The gene in ${formatList(trappedLabels)} reaches a dot (yellow), and so records where that cherry is attached.`,
      );
  });
}
