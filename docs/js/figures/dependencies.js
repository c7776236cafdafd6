// Highlight what a statement rests on, in the graph that the site build draws.

import { createFigure, formatCount } from "./figure.js";
import { appendElement } from "./panel.js";
import { defineText } from "./state.js";

/** @param {HTMLElement} element */
export function mountDependencyGraph(element) {
  const graph = /** @type {HTMLElement} */ (element.querySelector(".graph"));
  /** @type {Record<string, {name: string, requires: string[]}>} `requires` is transitive. */
  const statements = JSON.parse(graph.dataset.statements ?? "");
  const figure = createFigure(element, {
    statement: defineText("", new RegExp(`^(${Object.keys(statements).join("|")})$`)),
  });
  const { state } = figure;
  figure.addSelect("statement", "Statement", [
    ["", "None"],
    ...Object.entries(statements).map(
      ([id, { name }]) => /** @type {[string, string]} */ ([id, name]),
    ),
  ]);
  const link = appendElement(/** @type {Element} */ (element.querySelector(".controls")), "a", {
    textContent: "Open its page",
  });
  figure.panels.append(graph);

  /** @param {string} id Empty for none. */
  function highlight(id) {
    const requires = statements[id]?.requires ?? [];
    const dependents = Object.keys(statements).filter((other) =>
      statements[other].requires.includes(id),
    );
    /** @param {string} other */
    const getRole = (other) => {
      if (!id) return "";
      if (other === id) return "selected";
      if (requires.includes(other)) return "required";
      return dependents.includes(other) ? "dependent" : "unrelated";
    };
    for (const part of /** @type {NodeListOf<SVGElement>} */ (
      graph.querySelectorAll("[data-statement], [data-edge]")
    )) {
      const roles = (part.dataset.statement ?? part.dataset.edge ?? "")
        .split(" ")
        .map(getRole)
        .filter((role) => role !== "selected");
      part.dataset.role = new Set(roles).size > 1 ? "unrelated" : (roles[0] ?? "selected");
    }
    if (id)
      figure.setStatus(
        "neutral",
        `${statements[id].name}.`,
        `It rests on ${formatCount(requires.length, "statement")} (blue arrows), and supports ${dependents.length} (grey arrows).`,
      );
    else figure.setStatus("neutral", "No statement is selected.", "");
  }

  /** @param {Event} event */
  const getStatement = (event) =>
    (event.target instanceof Element &&
      event.target.closest("[data-statement]")?.getAttribute("data-statement")) ||
    "";
  for (const type of ["pointerover", "focusin"])
    graph.addEventListener(type, (event) => highlight(getStatement(event) || state.statement));
  for (const type of ["pointerleave", "focusout"])
    graph.addEventListener(type, () => highlight(state.statement));
  // The first activation of a box selects it, and the second follows its link.
  graph.addEventListener("click", (event) => {
    const statement = getStatement(event);
    if (statement === state.statement || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    figure.update({ statement });
  });
  figure.subscribe(() => {
    Object.assign(link, { href: `${state.statement}.html`, hidden: !state.statement });
    highlight(state.statement);
  });
}
