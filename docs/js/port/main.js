// The port protocol on standard streams: `hgtref conform -- node docs/js/port/main.js`.

import { createInterface } from "node:readline";
import { OPERATIONS } from "./operations.js";
import { InputError } from "./tree.js";

/** @param {string} line */
function parseRequest(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

/** @param {string} line */
function answerRequest(line) {
  const { id = null, op, args } = parseRequest(line);
  if (id === null || typeof op !== "string" || !args) return { id, error: { code: "bad_request" } };
  if (!Object.hasOwn(OPERATIONS, op)) return { id, error: { code: "not_implemented" } };
  try {
    return { id, result: OPERATIONS[op](args) };
  } catch (error) {
    const code = error instanceof InputError ? "invalid_input" : "failed";
    return { id, error: { code, message: String(error) } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(answerRequest(line)));
}
