// The frame of an interactive figure: controls, panels, a status line and a link to its state.

/** @import { Parameters } from "./state.js" */
import { appendElement, createPanel } from "./panel.js";
import { createStore } from "./state.js";

/**
 * @typedef {object} Slider
 * @property {string} label
 * @property {number} min
 * @property {number} max
 * @property {number} [step] Omit it for a logarithmic scale.
 * @property {() => number} getValue
 * @property {(value: number) => string} [format]
 */

const LOG_SLIDER_STEP = 0.025;

/**
 * @param {number} count
 * @param {string} noun
 */
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} fraction */
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

/** @param {string[]} items */
export const formatList = (items) => new Intl.ListFormat("en-GB").format(items);

/**
 * @param {number} value
 * @param {number} min
 * @param {number} max
 */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * @template {Record<string, string | number>} State
 * @param {HTMLElement} element
 * @param {Parameters<State>} parameters
 */
export function createFigure(element, parameters) {
  const store = createStore(element, parameters);
  const controls = appendElement(element, "div", { className: "controls" });
  const panels = appendElement(element, "div", { className: "panels" });
  const status = appendElement(element, "p", { className: "status", role: "status" });
  const footer = appendElement(element, "div", { className: "figure-footer" });
  appendElement(footer, "button", { textContent: "Reset", onclick: store.reset });
  const link = appendElement(footer, "a", { textContent: "Link to this state" });
  store.subscribe(() => {
    link.href = store.buildUrl();
  });

  /**
   * @param {string} text
   * @param {string} className
   */
  function addLabel(text, className) {
    const label = appendElement(controls, "label", { className });
    appendElement(label, "span", { textContent: text });
    return label;
  }

  return {
    ...store,
    panels,

    /**
     * @param {string} textContent
     * @param {() => Partial<State>} getChanges
     */
    addFooterButton(textContent, getChanges) {
      footer.prepend(
        appendElement(footer, "button", { textContent, onclick: () => store.update(getChanges()) }),
      );
    },

    /**
     * @param {string} name
     * @param {string} title
     * @param {number} height
     */
    addPanel: (name, title, height) => createPanel(panels, name, title, height),

    /**
     * @param {"success" | "failure" | "neutral"} outcome
     * @param {string} headline
     * @param {string} detail
     */
    setStatus(outcome, headline, detail) {
      status.dataset.outcome = outcome;
      status.replaceChildren();
      appendElement(status, "strong", { textContent: headline });
      status.append(` ${detail}`);
    },

    /**
     * @param {string} textContent
     * @param {() => Partial<State>} getChanges
     * @param {() => boolean} isEnabled
     */
    addButton(textContent, getChanges, isEnabled = () => true) {
      const onclick = () => isEnabled() && store.update(getChanges());
      const button = appendElement(controls, "button", { textContent, onclick });
      // Unlike `disabled`, this keeps the keyboard focus.
      store.subscribe(() => {
        button.ariaDisabled = String(!isEnabled());
      });
    },

    /**
     * @param {Slider} slider
     * @param {(value: number) => Partial<State>} getChanges
     */
    addSlider({ label, min, max, step, getValue, format = String }, getChanges) {
      const encode = step ? Number : Math.log10;
      const container = addLabel(label, "slider");
      const input = appendElement(container, "input", {
        type: "range",
        min: String(encode(min)),
        max: String(encode(max)),
        step: String(step ?? LOG_SLIDER_STEP),
        ariaLabel: label,
      });
      const output = appendElement(container, "span", { className: "value" });
      const readValue = () =>
        step ? input.valueAsNumber : Number((10 ** input.valueAsNumber).toPrecision(2));
      input.addEventListener("input", () => store.update(getChanges(readValue()), true));
      input.addEventListener("change", () => store.update({}));
      store.subscribe(() => {
        if (readValue() !== getValue()) input.valueAsNumber = encode(getValue());
        input.ariaValueText = output.textContent = format(getValue());
      });
    },

    /**
     * @param {keyof State} name
     * @param {string} label
     * @param {[value: string | number, text: string][]} options
     */
    addSelect(name, label, options) {
      const select = appendElement(addLabel(label, "choice"), "select", { ariaLabel: label });
      for (const [value, text] of options) select.add(new Option(text, String(value)));
      select.addEventListener("change", () =>
        store.update(/** @type {Partial<State>} */ ({ [name]: options[select.selectedIndex][0] })),
      );
      store.subscribe(() => {
        select.value = String(store.state[name]);
      });
    },

    /**
     * A text field that ignores, and marks, a value that its parameter rejects.
     * @param {keyof State} name
     * @param {string} label
     * @param {string} requirement
     */
    addField(name, label, requirement) {
      const container = addLabel(label, "field");
      const input = appendElement(container, "input", {
        inputMode: "decimal",
        ariaLabel: label,
      });
      const message = appendElement(container, "small");
      const parseInput = () => parameters[name].parse(input.value.trim());
      input.addEventListener("input", () => {
        const value = parseInput();
        if (value !== undefined) store.update(/** @type {Partial<State>} */ ({ [name]: value }));
        else [input.ariaInvalid, message.textContent] = ["true", `Enter ${requirement}.`];
      });
      store.subscribe(() => {
        if (parseInput() !== store.state[name]) input.value = String(store.state[name]);
        [input.ariaInvalid, message.textContent] = ["false", ""];
      });
    },
  };
}
