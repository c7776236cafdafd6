// Show a sequence of static figures one at a time.

import { createFigure } from "./figure.js";
import { defineNumber } from "./state.js";

/** @param {HTMLElement} element */
export function mountStepper(element) {
  const frames = [...element.querySelectorAll("figure")];
  const figure = createFigure(element, { step: defineNumber(1, 1, frames.length, 1) });
  const { state } = figure;
  figure.panels.append(...frames);
  figure.addButton(
    "Back",
    () => ({ step: state.step - 1 }),
    () => state.step > 1,
  );
  figure.addButton(
    "Next",
    () => ({ step: state.step + 1 }),
    () => state.step < frames.length,
  );
  figure.addSlider(
    {
      label: "Step",
      min: 1,
      max: frames.length,
      step: 1,
      getValue: () => state.step,
      format: (step) => `${step} of ${frames.length}`,
    },
    (step) => ({ step }),
  );
  figure.subscribe(() => {
    for (const [index, frame] of frames.entries())
      frame.classList.toggle("current", index + 1 === state.step);
  });
}
