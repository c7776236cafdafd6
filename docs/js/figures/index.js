// Replace each static figure that has `data-widget` with its interactive version.

import { mountCalculator } from "./calculator.js";
import { mountCouplingFigure } from "./coupling.js";
import { mountDependencyGraph } from "./dependencies.js";
import { mountDilutionFigure } from "./dilution.js";
import { mountQuartetFigure } from "./quartet.js";
import { mountReconstructionFigure } from "./reconstruction.js";
import { configureSearch } from "./search.js";
import { mountStepper } from "./stepper.js";
import { mountTransferFigure } from "./transfer.js";

/** @type {Record<string, (element: HTMLElement) => void>} */
const FIGURES = {
  transfer: mountTransferFigure,
  quartet: mountQuartetFigure,
  dilution: mountDilutionFigure,
  theorem2: (element) => mountReconstructionFigure(element, "theorem2"),
  theorem1: (element) => mountReconstructionFigure(element, "theorem1"),
  coupling: mountCouplingFigure,
  calculator: mountCalculator,
  dependencies: mountDependencyGraph,
  stepper: mountStepper,
};

for (const element of /** @type {NodeListOf<HTMLElement>} */ (
  document.querySelectorAll("[data-widget]")
)) {
  FIGURES[element.dataset.widget ?? ""](element);
  element.classList.add("mounted");
}

// @ts-expect-error Sphinx's scripts define these globals on the search page only.
if (typeof Search !== "undefined") configureSearch(Search, Scorer, DOCUMENTATION_OPTIONS);
