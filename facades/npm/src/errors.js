/** @import { SourceErrorCode } from "./api.js" */

export class SourceError extends Error {
  name = "SourceError";

  /** @param {SourceErrorCode} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export class Refusal extends Error {
  name = "Refusal";

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export class NeedsJspi extends Error {
  constructor() {
    super(
      "An async source needs WebAssembly JSPI, which this runtime lacks. Use Node 26, Deno or Cloudflare Workers, " +
        "or a source whose functions return plain values.",
    );
  }
}
