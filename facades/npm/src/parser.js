// The core's `syntax` import. The parser is megabytes of tables, so it is loaded when a call first needs it.

import { parser } from "#components";

/** @import { Outline, Syntax } from "#components" */
/** @import { Deadline } from "./deadline.js" */

/** An instance's memory never shrinks, so one that has parsed a longer text is let go. */
const MAX_KEPT_LENGTH = 256 * 1024;

/** Calls share it: it never waits, and keeps nothing of a file. @type {Syntax | undefined} */
let instance;

const syntax = () => (instance ??= parser({}).syntax);

/** @param {{ path: string, text: string }} document @param {string[]} [names] For its usage. @returns {Outline} */
function parseOne(document, names) {
  const own = syntax();
  instance = undefined;
  try {
    const [outline] = names ? own.usages([document], names) : own.parse([document]);
    if (outline.tag === "ok" && document.text.length <= MAX_KEPT_LENGTH) instance = own;
    return outline;
  } catch (error) {
    // A trap, or an overflow of the stack.
    if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) throw error;
    return { tag: "err", val: { kind: "other", message: "The parser broke down on this file." } };
  }
}

/** @param {Deadline} [deadline] A core that runs no tool has none. */
export function syntaxImports(deadline) {
  /** @param {{ path: string, text: string }[]} documents @param {string[]} [names] */
  const parseEach = (documents, names) =>
    documents.map((document) => {
      deadline?.check();
      return parseOne(document, names);
    });
  /** @type {Syntax} */
  const imported = {
    languageOf: (path, firstLine) => syntax().languageOf(path, firstLine),
    parse: (documents) => parseEach(documents),
    usages: parseEach,
  };
  return { "repo-reader:reader/syntax": imported };
}
