// An SVG panel that is redrawn from a list of shapes. Elements are reused by key, which preserves
// focus and lets CSS animate them.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {{tag: string, attributes: Attributes, text?: string}} Shape */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {ReturnType<typeof createPanel>} Panel */

/** The width of every panel in SVG units, which are about CSS pixels on a phone. */
export const PANEL_WIDTH = 340;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 */
export function appendElement(parent, tag, properties = {}) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  parent.append(element);
  return element;
}

/**
 * @param {string} d
 * @param {string} className
 * @param {Attributes} attributes
 * @returns {Shape}
 */
export const drawPath = (d, className, attributes = {}) => ({
  tag: "path",
  attributes: { d, class: className, ...attributes },
});

/** @param {Point[]} points */
export const formatPolyline = (points) =>
  `M${points.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;

/**
 * @param {Point[]} points
 * @param {string} className
 * @param {Attributes} attributes
 */
export const drawLine = (points, className, attributes = {}) =>
  drawPath(formatPolyline(points), className, attributes);

/**
 * @param {Point} centre
 * @param {number} r
 * @param {string} className
 * @param {Attributes} attributes
 * @returns {Shape}
 */
export const drawCircle = ({ x, y }, r, className, attributes = {}) => ({
  tag: "circle",
  attributes: { cx: x, cy: y, r, class: className, ...attributes },
});

/**
 * @param {Point} corner
 * @param {number} width
 * @param {number} height
 * @param {string} className
 * @param {Attributes} attributes
 * @returns {Shape}
 */
export const drawRectangle = ({ x, y }, width, height, className, attributes = {}) => ({
  tag: "rect",
  attributes: { x, y, width, height, rx: 2, class: className, ...attributes },
});

/**
 * Text centred on a point.
 * @param {Point} point
 * @param {string} text
 * @param {string} className
 * @param {Attributes} attributes
 * @returns {Shape}
 */
export const drawText = ({ x, y }, text, className = "", attributes = {}) => ({
  tag: "text",
  attributes: {
    transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})`,
    class: className,
    ...attributes,
  },
  text,
});

/**
 * @param {Point} point
 * @param {number} dx
 * @param {number} dy
 */
export const shiftPoint = ({ x, y }, dx, dy) => ({ x: x + dx, y: y + dy });

/**
 * @template T
 * @param {T[]} items Not empty.
 * @param {(item: T) => number} getCost
 */
export const findMinimum = (items, getCost) =>
  items.reduce((best, item) => (getCost(item) < getCost(best) ? item : best));

/**
 * A `data-` attribute of an event's target.
 * @param {Event} event
 * @param {string} name
 */
export const getTargetData = (event, name) =>
  event.target instanceof SVGElement ? event.target.dataset[name] : undefined;

/**
 * @param {Element} parent
 * @param {string} name Identifies the panel in `data-panel`.
 * @param {string} title
 * @param {number} height
 */
export function createPanel(parent, name, title, height) {
  const container = appendElement(parent, "div", { className: "panel" });
  container.dataset.panel = name;
  const heading = appendElement(container, "div", { className: "panel-title", textContent: title });
  const svg = container.appendChild(document.createElementNS(SVG_NAMESPACE, "svg"));
  svg.setAttribute("viewBox", `0 0 ${PANEL_WIDTH} ${height}`);
  Object.assign(svg, { role: "group", ariaLabel: title });
  const noteElement = appendElement(container, "div", { className: "panel-note" });
  /** @type {Map<string, SVGElement>} */
  let elements = new Map();

  return {
    svg,
    container,
    heading,
    /**
     * @param {Shape[]} shapes From back to front.
     * @param {string} note
     */
    render(shapes, note = "") {
      const previous = elements;
      elements = new Map();
      for (const [
        index,
        {
          tag,
          attributes: { key = index, ...attributes },
          text,
        },
      ] of shapes.entries()) {
        const element =
          previous.get(`${tag} ${key}`) ?? document.createElementNS(SVG_NAMESPACE, tag);
        elements.set(`${tag} ${key}`, element);
        for (const name of element.getAttributeNames())
          if (attributes[name] === undefined) element.removeAttribute(name);
        for (const [name, value] of Object.entries(attributes)) {
          if (value !== undefined && element.getAttribute(name) !== String(value))
            element.setAttribute(name, String(value));
        }
        if (text !== undefined && element.textContent !== text) element.textContent = text;
      }
      for (const [key, element] of previous) if (!elements.has(key)) element.remove();
      let cursor = svg.firstChild;
      for (const element of elements.values()) {
        if (element === cursor) cursor = element.nextSibling;
        else svg.insertBefore(element, cursor);
      }
      noteElement.textContent = note;
    },
    /**
     * An event's position in SVG units.
     * @param {MouseEvent} event
     */
    getPoint: (event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse()),
    /**
     * Make the panel focusable.
     * @param {string} instructions
     */
    enableFocus(instructions) {
      Object.assign(svg, {
        tabIndex: 0,
        role: "application",
        ariaLabel: `${title}. ${instructions}`,
      });
    },
    /** @param {Record<string, (event: KeyboardEvent) => void>} handlers By `event.key`. */
    bindKeys(handlers) {
      svg.addEventListener("keydown", (event) => {
        if (!Object.hasOwn(handlers, event.key) || event.altKey || event.ctrlKey || event.metaKey)
          return;
        event.preventDefault();
        handlers[event.key](event);
      });
    },
    /**
     * Call `handler` on a click, Enter or Space, with the target's `data-NAME`.
     * @param {string} name
     * @param {(value: string) => void} handler
     */
    bindActivation(name, handler) {
      /** @param {Event} event */
      const activate = (event) => {
        const value = getTargetData(event, name);
        if (value !== undefined) handler(value);
      };
      svg.addEventListener("click", activate);
      this.bindKeys({ Enter: activate, " ": activate });
    },
  };
}
