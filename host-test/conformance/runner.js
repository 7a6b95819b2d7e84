// Runs the conformance table from JavaScript. `Product::write_cases` chooses and spells the cases.

import { readFileSync } from "node:fs";

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {string} repository
 * @property {string} tool
 * @property {string} arguments JSON text
 * @property {[string, string][]} settings
 * @property {string} answer
 * @property {"served" | "partial" | "failed" | "refused"} outcome
 */

/**
 * Throws with every case that went wrong.
 *
 * @param {string} casesPath
 * @param {(testCase: Case) => Promise<string>} call Gives the answer's text, or throws if the
 *   product's own signal (a status, `isError`) is at odds with the case's outcome.
 * @returns {Promise<number>} How many cases passed.
 */
export async function checkTable(casesPath, call) {
  /** @type {Case[]} */
  const cases = JSON.parse(readFileSync(casesPath, "utf8"));
  if (cases.length === 0) throw new Error("no case applies");
  const failures = [];
  for (const testCase of cases) {
    const got = await call(testCase).catch((error) => `(no answer) ${error}`);
    if (got !== testCase.answer) {
      failures.push(
        `${testCase.name}\n  request:  ${testCase.arguments}\n  expected: ${testCase.answer}\n  got:      ${got}`,
      );
    }
  }
  if (failures.length > 0) {
    throw new Error(`${failures.length} of ${cases.length} cases failed:\n\n${failures.join("\n\n")}`);
  }
  return cases.length;
}
