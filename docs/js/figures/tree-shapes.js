// The shapes that make up a drawing of a tree with transfers.

/** @import { Transfer } from "../port/transfers.js" */
/** @import { Point } from "./panel.js" */
/** @import { Layout } from "./tree-layout.js" */
import { traceLineage } from "../port/transfers.js";
import { listEdges } from "../port/tree.js";
import {
  drawCircle,
  drawLine,
  drawPath,
  drawRectangle,
  drawText,
  formatPolyline,
  shiftPoint,
} from "./panel.js";

/** @typedef {(time: number) => number} TimeScale */

const MAX_ARC_HEIGHT = 16;
const ARROWHEAD_LENGTH = 9;
const ARROWHEAD_ANGLE = 0.42;
const LEAF_TARGET_SIZE = 20;

/**
 * @param {Layout} layout
 * @param {(edge: number) => string} getClass
 */
export const drawEdges = (layout, getClass = () => "") =>
  listEdges(layout.tree).map((edge) =>
    drawLine(layout.getEdgePoints(edge), `edge ${getClass(edge)}`),
  );

/**
 * Some edges as one path, so that a translucent stroke is even.
 * @param {Layout} layout
 * @param {Iterable<number>} edges
 * @param {string} className
 */
export const drawSubtree = (layout, edges, className) =>
  drawPath(
    [...edges].map((edge) => formatPolyline(layout.getEdgePoints(edge))).join(""),
    className,
  );

/**
 * @param {Layout} layout
 * @param {(label: string) => string} getClass
 */
export const drawLeafLabels = (layout, getClass = () => "") =>
  [...layout.tree.leaves.keys()]
    .sort()
    .map((label) =>
      drawText(
        layout.getLabelPoint(layout.tree.leaves.get(label) ?? 0),
        label,
        `leaf ${getClass(label)}`,
        { key: `leaf ${label}` },
      ),
    );

/**
 * Toggle buttons behind the leaf labels, with `data-leaf`.
 * @param {Layout} layout
 * @param {string} selectedLabels
 */
export const drawLeafButtons = (layout, selectedLabels, isFocusable = true) =>
  [...layout.tree.leaves.keys()].sort().map((label) => {
    const corner = shiftPoint(
      layout.getLabelPoint(layout.tree.leaves.get(label) ?? 0),
      -LEAF_TARGET_SIZE / 2,
      -LEAF_TARGET_SIZE / 2,
    );
    return drawRectangle(corner, LEAF_TARGET_SIZE, LEAF_TARGET_SIZE + 2, "leaf-button", {
      key: `button ${label}`,
      "data-leaf": label,
      role: "button",
      tabindex: isFocusable ? 0 : undefined,
      "aria-label": `Leaf ${label}`,
      "aria-pressed": selectedLabels.includes(label),
    });
  });

/**
 * The ends of a transfer's arrow, and its arc.
 * @param {Layout} layout
 * @param {TimeScale} getY
 * @param {Transfer} transfer
 */
export function getArrowGeometry({ points }, getY, { time, donor, recipient }) {
  const y = getY(time);
  const [tail, head] = [
    { x: points[donor].x, y },
    { x: points[recipient].x, y },
  ];
  const control = {
    x: (tail.x + head.x) / 2,
    y: y - Math.min(MAX_ARC_HEIGHT, 0.3 * Math.abs(head.x - tail.x)),
  };
  return { tail, head, control, arc: `M${tail.x},${y}Q${control.x},${control.y} ${head.x},${y}` };
}

/**
 * An arrow from donor to recipient; only a dot if they are the same edge.
 * @param {Layout} layout
 * @param {TimeScale} getY
 * @param {Transfer} transfer
 */
export function drawArrow(layout, getY, transfer, className = "") {
  const { tail, head, control, arc } = getArrowGeometry(layout, getY, transfer);
  const dot = drawCircle(tail, 3, `arrow-end ${className}`);
  if (transfer.donor === transfer.recipient) return [dot];
  const angle = Math.atan2(control.y - head.y, control.x - head.x);
  const barbs = [angle - ARROWHEAD_ANGLE, angle + ARROWHEAD_ANGLE].map((direction) =>
    shiftPoint(
      head,
      ARROWHEAD_LENGTH * Math.cos(direction),
      ARROWHEAD_LENGTH * Math.sin(direction),
    ),
  );
  return [
    drawPath(arc, `arrow ${className}`),
    dot,
    drawLine([barbs[0], head, barbs[1]], `arrow-end ${className}`),
  ];
}

/**
 * The route of one leaf's gene through the species tree.
 * @param {Layout} layout
 * @param {TimeScale} getY
 * @param {Transfer[]} transfers
 * @param {number} leaf
 */
export function drawLineage(layout, getY, transfers, leaf) {
  const { tree, points } = layout;
  const segments = traceLineage(tree, transfers, leaf).map(({ edge, start, stop, transfer }) => {
    const vertical = [start, stop].map((time) => ({ x: points[edge].x, y: getY(time) }));
    return transfer
      ? formatPolyline(vertical) + getArrowGeometry(layout, getY, transfer).arc
      : formatPolyline([...vertical, points[tree.parent[edge]]]);
  });
  return drawPath(segments.join(""), "lineage");
}

/**
 * @param {Point} centre
 * @param {string} className
 */
export function drawCross(centre, className, size = 4) {
  const strokes = [size, -size].map((dy) =>
    formatPolyline([shiftPoint(centre, -size, -dy), shiftPoint(centre, size, dy)]),
  );
  return drawPath(strokes.join(""), `cross ${className}`);
}
