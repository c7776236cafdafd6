// Drag transfers between contemporaneous branches, and watch the gene tree change.

/** @import { Point } from "./panel.js" */
/** @import { TransferRecord } from "./example.js" */
import { createRandom } from "../port/sampling.js";
import { applyTransfers, listLiveEdges, traceLineage } from "../port/transfers.js";
import { findCluster, getCluster, getSpanningEdges, listEdges, NO_NODE } from "../port/tree.js";
import {
  describeEdge,
  formatRecords,
  formatTransfers,
  getLeaf,
  LABELS,
  MAX_TRANSFER_COUNT,
  PRESENT_TIME,
  parseRecords,
  resolveRecords,
  SPECIES,
  sampleByThinning,
} from "./example.js";
import { clamp, createFigure, formatCount, formatList } from "./figure.js";
import { drawCircle, drawLine, findMinimum, getTargetData, PANEL_WIDTH } from "./panel.js";
import { defineNumber, defineText, SEED } from "./state.js";
import { computeTimes, layOutRooted } from "./tree-layout.js";
import {
  drawArrow,
  drawEdges,
  drawLeafButtons,
  drawLeafLabels,
  drawLineage,
  drawSubtree,
  getArrowGeometry,
} from "./tree-shapes.js";

/** @typedef {"donor" | "recipient"} End */

const HEIGHT = 232;
const [TOP, TIME_UNIT_HEIGHT] = [8, 49];
const MAX_RATE = 0.6;
const [MIN_TIME, MAX_TIME, KEY_TIME_STEP] = [0.05, 3.95, 0.25];
const MIN_DRAG_DISTANCE = 6;
const CLADE_COLOURS = ["blue", "green", "purple", "gold"];
const CLADE_COUNT = LABELS.length - 2;
/** @type {End[]} */
const ENDS = ["donor", "recipient"];

/** @param {number} time */
const getY = (time) => TOP + time * TIME_UNIT_HEIGHT;
const SPECIES_LAYOUT = layOutRooted(SPECIES, SPECIES.depth.map(getY));

/**
 * The colour of the four-leaf clade that holds all the labels, if one does.
 * @param {string[]} labels
 */
function getCladeColour(labels) {
  const colours = new Set(labels.map((label) => CLADE_COLOURS[LABELS.indexOf(label) >> 2]));
  return colours.size === 1 ? [...colours][0] : "";
}

/**
 * The time at a point, and a leaf below the nearest branch at that time.
 * @param {Point} point
 */
function locatePoint({ x, y }) {
  const time = clamp(Math.round((100 * (y - TOP)) / TIME_UNIT_HEIGHT) / 100, MIN_TIME, MAX_TIME);
  return {
    time,
    label: findMinimum(LABELS, (label) =>
      Math.abs(SPECIES_LAYOUT.points[getLeaf(SPECIES, label)].x - x),
    ),
  };
}

/** @param {HTMLElement} element */
export function mountTransferFigure(element) {
  const figure = createFigure(element, {
    transfers: defineText(
      "3.6mb",
      new RegExp(`^([0-3](\\.\\d+)?[a-p]{2}_?){0,${MAX_TRANSFER_COUNT}}$|^$`),
    ),
    selected: defineNumber(0, 0, MAX_TRANSFER_COUNT, 1),
    leaf: defineText("b", /^[a-p]?$/),
    rate: defineNumber(0.1, 0, MAX_RATE),
    seed: SEED,
  });
  const { state } = figure;
  const speciesPanel = figure.addPanel("species", "Species tree", HEIGHT);
  const genePanel = figure.addPanel("gene", "Gene tree", HEIGHT);
  const getRecords = () => parseRecords(state.transfers);

  /**
   * @param {number} rate
   * @param {number} seed
   */
  const drawRandomGene = (rate, seed) => ({
    rate,
    seed,
    selected: 0,
    transfers: formatTransfers(
      SPECIES,
      sampleByThinning(SPECIES, rate, MAX_RATE, createRandom(seed)),
    ),
  });
  /** @param {TransferRecord} record */
  const addRecord = (record) => ({
    transfers: formatRecords([...getRecords(), record]),
    selected: getRecords().length,
  });
  const removeSelected = () => ({
    transfers: formatRecords(getRecords().toSpliced(state.selected, 1)),
    selected: Math.max(0, state.selected - 1),
  });
  /** @param {Partial<TransferRecord>} changes */
  const editSelected = (changes) => ({
    transfers: formatRecords(
      getRecords().map((record, index) =>
        index === state.selected ? { ...record, ...changes } : record,
      ),
    ),
  });
  const hasCapacity = () => getRecords().length < MAX_TRANSFER_COUNT;

  figure.addButton(
    "Add",
    () => addRecord({ time: 2.5 + (getRecords().length % 8) / 20, donor: "k", recipient: "e" }),
    hasCapacity,
  );
  figure.addButton("Remove", removeSelected, () => state.selected < getRecords().length);
  figure.addButton("Random gene", () => drawRandomGene(state.rate, state.seed + 1));
  figure.addSlider(
    { label: "Rate λ", min: 0, max: MAX_RATE, step: 0.01, getValue: () => state.rate },
    (rate) => drawRandomGene(rate, state.seed),
  );
  for (const panel of [speciesPanel, genePanel]) {
    panel.bindActivation("leaf", (leaf) =>
      figure.update({ leaf: leaf === state.leaf ? "" : leaf }),
    );
  }

  /**
   * `origin` is set until a drag from a bare branch has created its transfer.
   * @type {{end: End, origin?: Point} | undefined}
   */
  let drag;
  const { svg } = speciesPanel;
  svg.classList.add("draggable");
  /**
   * Select the transfer of the handle that an event is on, and return its end.
   * @param {Event} event
   */
  function selectHandle(event) {
    const index = getTargetData(event, "transfer");
    if (index === undefined) return undefined;
    if (Number(index) !== state.selected) figure.update({ selected: Number(index) });
    return /** @type {End} */ (getTargetData(event, "end"));
  }
  svg.addEventListener("focusin", selectHandle);
  // A touch on a handle drags it in any direction; elsewhere a vertical touch scrolls the page.
  svg.addEventListener(
    "touchstart",
    (event) => getTargetData(event, "transfer") && event.preventDefault(),
    { passive: false },
  );
  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || getTargetData(event, "leaf")) return;
    const end = selectHandle(event);
    drag = end ? { end } : { end: "recipient", origin: speciesPanel.getPoint(event) };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const point = speciesPanel.getPoint(event);
    const { time, label } = locatePoint(point);
    if (!drag.origin) figure.update(editSelected({ time, [drag.end]: label }), true);
    else if (Math.abs(point.x - drag.origin.x) > MIN_DRAG_DISTANCE && hasCapacity()) {
      figure.update(
        addRecord({ time, donor: locatePoint(drag.origin).label, recipient: label }),
        true,
      );
      drag = { end: "recipient" };
    }
  });
  svg.addEventListener("lostpointercapture", () => {
    const hasMoved = !drag?.origin;
    drag = undefined;
    if (hasMoved) figure.update({});
  });

  /**
   * @param {number} edgeStep
   * @param {number} timeStep
   * @returns {(event: Event) => void}
   */
  const createKeyHandler = (edgeStep, timeStep) => (event) => {
    const end = selectHandle(event);
    if (!end) return;
    const transfer = resolveRecords(SPECIES, getRecords())[state.selected];
    const edges = listLiveEdges(SPECIES, transfer.time);
    const edge = edges[clamp(edges.indexOf(transfer[end]) + edgeStep, 0, edges.length - 1)];
    const time = clamp(transfer.time + timeStep, MIN_TIME, MAX_TIME);
    figure.update(editSelected(edgeStep ? { [end]: getCluster(SPECIES, edge)[0] } : { time }));
  };
  /** @param {Event} event */
  const removeOnKey = (event) => selectHandle(event) && figure.update(removeSelected());
  speciesPanel.bindKeys({
    ArrowLeft: createKeyHandler(-1, 0),
    ArrowRight: createKeyHandler(1, 0),
    ArrowUp: createKeyHandler(0, -KEY_TIME_STEP),
    ArrowDown: createKeyHandler(0, KEY_TIME_STEP),
    Delete: removeOnKey,
    Backspace: removeOnKey,
  });

  figure.subscribe(() => {
    const transfers = resolveRecords(SPECIES, getRecords());
    const gene = applyTransfers(SPECIES, transfers);
    const geneLayout = layOutRooted(gene, computeTimes(gene, PRESENT_TIME).map(getY));
    const selected = transfers[state.selected];
    const timeLine = selected
      ? [
          drawLine(
            [0, PANEL_WIDTH].map((x) => ({ x, y: getY(selected.time) })),
            "guide",
          ),
        ]
      : [];
    const handles = transfers.flatMap((transfer, index) => {
      const { tail, head } = getArrowGeometry(SPECIES_LAYOUT, getY, transfer);
      return ENDS.map((end) =>
        drawCircle(
          end === "donor" ? tail : head,
          9,
          index === state.selected ? "handle selected" : "handle",
          {
            key: `${index} ${end}`,
            "data-transfer": index,
            "data-end": end,
            tabindex: 0,
            role: "application",
            "aria-label": `Transfer ${index + 1}, ${end}: ${describeEdge(SPECIES, transfer[end])} at time ${transfer.time}. Arrow keys move it.`,
          },
        ),
      );
    });
    const tracedLeaves = state.leaf ? [state.leaf] : [];
    speciesPanel.render(
      [
        ...timeLine,
        ...tracedLeaves.map((label) =>
          drawLineage(SPECIES_LAYOUT, getY, transfers, getLeaf(SPECIES, label)),
        ),
        ...drawEdges(SPECIES_LAYOUT, (edge) => getCladeColour(getCluster(SPECIES, edge))),
        ...transfers.flatMap((transfer) => drawArrow(SPECIES_LAYOUT, getY, transfer)),
        ...drawLeafButtons(SPECIES_LAYOUT, state.leaf),
        ...drawLeafLabels(SPECIES_LAYOUT, (label) => getCladeColour([label])),
        ...handles,
      ],
      "Arrows run from donor to recipient.",
    );
    genePanel.render(
      [
        ...timeLine,
        ...tracedLeaves.map((label) =>
          drawSubtree(geneLayout, getSpanningEdges(gene, [0, getLeaf(gene, label)]), "lineage"),
        ),
        ...drawEdges(geneLayout, (edge) => getCladeColour(getCluster(gene, edge))),
        ...drawLeafButtons(geneLayout, state.leaf, false),
        ...drawLeafLabels(geneLayout, (label) => getCladeColour([label])),
      ],
      "Select a leaf to trace its gene back in time.",
    );

    const keptCount = listEdges(SPECIES).filter(
      (edge) => !SPECIES.label[edge] && findCluster(gene, getCluster(SPECIES, edge)) !== NO_NODE,
    ).length;
    const lineageText = tracedLeaves.map((label) => {
      const jumps = traceLineage(SPECIES, transfers, getLeaf(SPECIES, label)).flatMap(
        ({ transfer }) =>
          transfer && transfer.donor !== transfer.recipient
            ? `to ${describeEdge(SPECIES, transfer.donor)} at time ${transfer.time.toFixed(2)}`
            : [],
      );
      return `Traced back, the gene in ${label} ${jumps.length ? `jumps ${formatList(jumps)}` : "meets no arrowhead, so it has the history of its species"}.`;
    });
    figure.setStatus(
      "neutral",
      `${formatCount(transfers.length, "transfer")}: the gene tree has ${keptCount} of the ${CLADE_COUNT} clades.`,
      lineageText.join(""),
    );
  });
}
