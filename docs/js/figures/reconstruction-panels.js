// The four panels of the figures that step through Theorems 1 and 2.

/** @import { Cluster, Pair } from "../port/reconstruction.js" */
/** @import { Shape } from "./panel.js" */
/** @import { Run, locateCluster } from "./reconstruction-run.js" */
import { CHERRY_DISTANCE } from "../port/reconstruction.js";
import { getCluster, getSpanningEdges, listDescendants, NO_NODE } from "../port/tree.js";
import { PRESENT_TIME } from "./example.js";
import { drawCircle, drawLine, drawRectangle, drawText, PANEL_WIDTH, shiftPoint } from "./panel.js";
import { GENE_COUNT, getSymbol } from "./reconstruction-run.js";
import { computeHeights, computeTimes, layOutRooted, layOutUnrooted } from "./tree-layout.js";
import { drawEdges, drawLeafLabels, drawSubtree } from "./tree-shapes.js";

export const PANEL_HEIGHT = 216;
const [TREE_TOP, TREE_BOTTOM] = [12, 190];
const PAIR_COLOURS = ["blue", "green"];
const [MAX_CELL_WIDTH, MAX_CELL_HEIGHT, MATRIX_MARGIN] = [48, 34, 16];
const [BAR_BASELINE, MAX_BAR_HEIGHT, MIN_VOTE_AXIS] = [190, 150, 8];

/** @param {number} distance */
export const formatDistance = (distance) =>
  Number.isFinite(distance) ? String(Number(distance.toFixed(1))) : "–";

/**
 * The clusters built so far, over a faint drawing of what the run goes on to build.
 * @param {Run} run
 * @param {Cluster[]} forest
 * @param {Cluster[]} pair
 */
export function drawForest({ tree, isRooted, isCorrect }, forest, pair, isComplete = false) {
  const heights = computeHeights(tree);
  const layout = isRooted
    ? layOutRooted(
        tree,
        heights.map((height) => TREE_BOTTOM - ((TREE_BOTTOM - TREE_TOP) * height) / heights[0]),
      )
    : layOutUnrooted(tree, PANEL_HEIGHT);
  const shapes = drawEdges(layout, () => (isComplete ? "" : "unknown"));
  /** @type {Map<string, string>} */
  const labelClasses = new Map();
  for (const cluster of forest) {
    const root = tree.source.indexOf(cluster.id);
    const colour = PAIR_COLOURS[pair.indexOf(cluster)] ?? "";
    const nodes = listDescendants(tree, root);
    shapes.push(drawSubtree(layout, nodes.slice(1), colour ? `emphasis ${colour}` : "edge"));
    if (cluster.children.length) {
      shapes.push(
        drawCircle(layout.points[root], 8, `dot ${colour}`),
        drawText(
          layout.points[root],
          getSymbol(cluster),
          `small bold ${colour ? "inverse" : "background"}`,
        ),
      );
    } else shapes.push(drawCircle(layout.points[root], colour ? 5 : 2.5, `dot ${colour}`));
    for (const node of nodes) {
      if (colour) labelClasses.set(tree.label[node], `bold ${colour}`);
      if (!isCorrect(getCluster(tree, node)))
        shapes.push(
          drawCircle(layout.points[node], node === root ? 11 : 5, "wrong-join outline red"),
        );
    }
  }
  return [...shapes, ...drawLeafLabels(layout, (label) => labelClasses.get(label) ?? "")];
}

/**
 * The lower triangle of medians. A cell's `data-pair` holds the two cluster names.
 * @param {Run} run
 * @param {Cluster[]} forest
 * @param {Pair} pair
 */
export function drawMedians({ getMedian, isRooted }, forest, pair) {
  const size = forest.length - 1;
  const width = Math.min(MAX_CELL_WIDTH, (PANEL_WIDTH - MATRIX_MARGIN) / size);
  const height = Math.min(MAX_CELL_HEIGHT, (PANEL_HEIGHT - MATRIX_MARGIN) / size);
  const origin = {
    x: (PANEL_WIDTH + MATRIX_MARGIN - size * width) / 2,
    y: (PANEL_HEIGHT - MATRIX_MARGIN - size * height) / 2,
  };
  const cells = forest.flatMap((a, column) =>
    forest
      .slice(column + 1)
      .map((b, offset) => ({ a, b, column, row: column + offset, median: getMedian(a, b) })),
  );
  const target = isRooted ? Math.min(...cells.map(({ median }) => median)) : CHERRY_DISTANCE;
  /** @type {Shape[]} */
  const shapes = cells.flatMap(({ a, b, column, row, median }) => {
    const corner = shiftPoint(origin, column * width, row * height);
    const classes = `${median === target ? "candidate" : ""} ${a === pair[0] && b === pair[1] ? "selected" : ""}`;
    return [
      drawRectangle(corner, width - 1, height - 1, `cell ${classes}`, {
        "data-pair": a.name + b.name,
      }),
      drawText(
        shiftPoint(corner, width / 2 - 0.5, height / 2 - 0.5),
        formatDistance(median),
        size > 9 ? "tiny" : "",
      ),
    ];
  });
  for (const [index, cluster] of forest.entries()) {
    const className = pair.includes(cluster)
      ? `bold ${PAIR_COLOURS[pair.indexOf(cluster)]}`
      : "small";
    if (index)
      shapes.push(
        drawText(shiftPoint(origin, -8, (index - 0.5) * height), getSymbol(cluster), className),
      );
    if (index < size)
      shapes.push(
        drawText(
          shiftPoint(origin, (index + 0.5) * width, size * height + 7),
          getSymbol(cluster),
          className,
        ),
      );
  }
  return shapes;
}

/**
 * The gene indices in order of their votes, abstentions last.
 * @param {(number | null)[]} votes
 */
const sortGenes = (votes) =>
  [...votes.keys()].sort((a, b) => (votes[a] ?? Number.MAX_VALUE) - (votes[b] ?? Number.MAX_VALUE));

/**
 * One bar for each gene, with `data-gene`.
 * @param {(number | null)[]} votes
 * @param {number} median
 * @param {number} selectedIndex
 */
export function drawVotes(votes, median, selectedIndex) {
  const pitch = PANEL_WIDTH / GENE_COUNT;
  const castVotes = votes.filter((vote) => vote !== null);
  const scale = MAX_BAR_HEIGHT / Math.max(MIN_VOTE_AXIS, ...castVotes);
  return sortGenes(votes).flatMap((geneIndex, rank) => {
    const vote = votes[geneIndex];
    const [x, top] = [pitch * (rank + 0.5), BAR_BASELINE - scale * (vote ?? 0)];
    const isSelected = geneIndex === selectedIndex;
    const shapes = [
      drawRectangle(
        { x: x - pitch / 2, y: 1 },
        pitch,
        PANEL_HEIGHT - 2,
        isSelected ? "column selected" : "column",
        { "data-gene": geneIndex + 1, "data-vote": vote ?? "" },
      ),
      drawRectangle(
        { x: x - 5.5, y: top },
        11,
        BAR_BASELINE - top,
        vote === median ? "dot grey" : "dot orange",
      ),
      drawText({ x, y: top - 7 }, formatDistance(vote ?? Infinity), "tiny"),
      drawText(
        { x, y: BAR_BASELINE + 13 },
        String(geneIndex + 1),
        isSelected ? "tiny bold" : "tiny muted",
      ),
    ];
    if (rank === (castVotes.length - 1) >> 1) {
      shapes.push(
        drawLine(
          [
            { x, y: 20 },
            { x, y: top - 14 },
          ],
          "edge thin",
        ),
        drawText({ x: Math.max(x, 34), y: 11 }, `median ${formatDistance(median)}`, "small bold"),
      );
    }
    return shapes;
  });
}

/**
 * One gene with its copies of the pair, and the path that it measures.
 * @param {Run} run
 * @param {number} geneIndex
 * @param {Pair} pair
 * @param {ReturnType<typeof locateCluster>[]} copies
 */
export function drawGene({ genes, isRooted }, geneIndex, pair, copies) {
  const gene = genes[geneIndex];
  const layout = isRooted
    ? layOutRooted(
        gene,
        computeTimes(gene, PRESENT_TIME).map(
          (time) => TREE_TOP + ((TREE_BOTTOM - TREE_TOP) * time) / PRESENT_TIME,
        ),
      )
    : layOutUnrooted(gene, PANEL_HEIGHT);
  const anchors = pair.map((cluster) => cluster.anchors[geneIndex]);
  return [
    drawSubtree(
      layout,
      anchors.includes(NO_NODE) ? [] : getSpanningEdges(gene, anchors),
      "lineage",
    ),
    ...drawEdges(layout, () => "faint"),
    ...(isRooted
      ? []
      : layout.points
          .filter((_, node) => !gene.label[node])
          .map((point) => drawCircle(point, 2, "dot grey"))),
    // The first colour is wider, so both are visible where the copies overlap.
    ...copies.map(({ edges }, index) =>
      drawSubtree(layout, edges, `emphasis ${PAIR_COLOURS[index]} ${index ? "narrow" : "wide"}`),
    ),
    ...copies.flatMap(({ roots }, index) =>
      roots.map((root) =>
        drawCircle(
          layout.points[root],
          index ? 4.5 : 7,
          `${roots.length > 1 ? "ring" : "dot"} ${PAIR_COLOURS[index]}`,
        ),
      ),
    ),
    ...drawLeafLabels(layout, (label) => {
      const index = copies.findIndex(({ labels }) => labels.includes(label));
      return index < 0 ? "" : `bold ${PAIR_COLOURS[index]}`;
    }),
  ];
}
