// The specification's subset of Newick.

/** @import { NodeRecord, Tree } from "./tree.js" */
import { buildTree, InputError, listNodes } from "./tree.js";

const TOKEN = /[(),;]|:[^(),;:]*|[^(),;:]+/g;
const LABEL = /^[\w.-]+$/;
const LENGTH = /^:\d+(\.\d+)?(e[+-]?\d+)?$/i;

/**
 * @param {string} text
 * @param {boolean} allowDeadEnds Whether `()` is a valid node.
 */
export function parseNewick(text, allowDeadEnds = false) {
  const tokens = text.match(TOKEN) ?? [];
  /** @type {NodeRecord[]} */
  const records = [];
  /** @type {NodeRecord[]} */
  const openNodes = [];
  let position = 0;
  /** @param {string | RegExp} expected */
  const acceptToken = (expected) => {
    const token = tokens[position] ?? "";
    if (typeof expected === "string" ? token !== expected : !expected.test(token)) return "";
    position++;
    return token;
  };
  const buildError = () => new InputError(`invalid Newick at token ${position + 1}`);

  do {
    /** @type {NodeRecord | undefined} */
    let record = { label: acceptToken(LABEL), length: Number.NaN, children: [] };
    openNodes.at(-1)?.children.push(records.length);
    records.push(record);
    if (!record.label) {
      if (!acceptToken("(")) throw buildError();
      if (!(allowDeadEnds && acceptToken(")"))) {
        openNodes.push(record);
        continue;
      }
    }
    // The node is complete: read its length, then either a sibling or the end of its parent.
    while (record && openNodes.length) {
      record.length = Number.parseFloat(acceptToken(LENGTH).slice(1));
      if (acceptToken(",")) break;
      if (!acceptToken(")")) throw buildError();
      record = openNodes.pop();
    }
  } while (openNodes.length);

  if (!acceptToken(";") || position < tokens.length) throw buildError();
  return buildTree(0, (index) => records[index]);
}

/**
 * Children are sorted, so equal trees have equal text.
 * @param {Tree} tree
 */
export function formatNewick(tree, withLengths = true) {
  /** @type {string[]} */
  const texts = [];
  for (const node of listNodes(tree).reverse()) {
    const branches = tree.children[node].map((child) =>
      withLengths ? `${texts[child]}:${tree.length[child]}` : texts[child],
    );
    texts[node] = tree.label[node] || `(${branches.sort()})`;
  }
  return `${texts[0]};`;
}
