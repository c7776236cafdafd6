// Axes and legends for a line chart.

/** @import { Shape } from "./panel.js" */
import { drawLine, drawText, PANEL_WIDTH } from "./panel.js";

/**
 * @typedef {object} Axis
 * @property {number} min
 * @property {number} max
 * @property {number[]} ticks
 * @property {boolean} [isLogarithmic]
 * @property {(value: number) => string} [format]
 */

const MARGIN = { left: 40, right: 14, top: 22, bottom: 34 };
const LEGEND_CHARACTER_WIDTH = 5.8;

/**
 * @param {Axis} axis
 * @param {number} start
 * @param {number} stop
 * @returns {(value: number) => number}
 */
function createScale({ min, max, isLogarithmic }, start, stop) {
  const transform = isLogarithmic ? Math.log : Number;
  return (value) =>
    start +
    ((stop - start) * (transform(value) - transform(min))) / (transform(max) - transform(min));
}

/**
 * @param {number} min
 * @param {number} max
 * @param {number} count
 */
export const listLogarithmicSteps = (min, max, count) =>
  Array.from({ length: count }, (_, index) => min * (max / min) ** (index / (count - 1)));

/**
 * @param {number} height
 * @param {string} xLabel
 * @param {Axis} xAxis
 * @param {Axis} yAxis
 * @param {[text: string, className: string][]} legend
 */
export function createChart(height, xLabel, xAxis, yAxis, legend = []) {
  const [left, right, top, bottom] = [
    MARGIN.left,
    PANEL_WIDTH - MARGIN.right,
    MARGIN.top,
    height - MARGIN.bottom,
  ];
  const [getX, getY] = [createScale(xAxis, left, right), createScale(yAxis, bottom, top)];
  /** @type {Shape[]} */
  const axes = [drawText({ x: (left + right) / 2, y: height - 7 }, xLabel, "small")];
  for (const tick of yAxis.ticks) {
    const y = getY(tick);
    axes.push(
      drawLine(
        [
          { x: left, y },
          { x: right, y },
        ],
        "grid",
      ),
      drawText({ x: left - 5, y }, (yAxis.format ?? String)(tick), "small end"),
    );
  }
  for (const tick of xAxis.ticks) {
    const x = getX(tick);
    axes.push(
      drawLine(
        [
          { x, y: bottom },
          { x, y: bottom + 4 },
        ],
        "edge faint",
      ),
      drawText({ x, y: bottom + 12 }, (xAxis.format ?? String)(tick), "small"),
    );
  }
  let x = left;
  for (const [text, className] of legend) {
    axes.push(
      drawLine(
        [
          { x, y: 8 },
          { x: x + 16, y: 8 },
        ],
        `curve ${className}`,
      ),
      drawText({ x: x + 20, y: 8 }, text, "small start"),
    );
    x += 32 + LEGEND_CHARACTER_WIDTH * text.length;
  }
  return {
    axes,
    /**
     * @param {number} xValue
     * @param {number} yValue
     */
    getPoint: (xValue, yValue) => ({ x: getX(xValue), y: getY(yValue) }),
    /**
     * @param {number} xValue
     * @param {string} className
     */
    drawVertical: (xValue, className) =>
      drawLine(
        [top, bottom].map((y) => ({ x: getX(xValue), y })),
        className,
      ),
  };
}
