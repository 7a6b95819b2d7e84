// Reads at offsets from whatever a source gives for a file.

import { SourceError } from "./errors.js";
import { wait } from "./steps.js";

/** @import { Content } from "./api.js" */
/** @import { Steps } from "./steps.js" */

/** @typedef {() => Content | null | undefined | PromiseLike<Content | null | undefined>} Fetch */

/** @type {Record<number, import("./api.js").SourceErrorCode>} */
const STATUS_CODES = { 401: "unauthorized", 403: "unauthorized", 429: "rate_limited" };

export class StoredFile {
  /** @type {number | undefined} */
  size;
  #fetch;
  /** The latest bytes, which are all of them unless there is a stream. @type {Uint8Array} */
  #chunk = new Uint8Array();
  #chunkOffset = 0;
  /** @type {ReadableStreamDefaultReader<Uint8Array> | undefined} */
  #stream;

  /** @param {Fetch} fetch */
  constructor(fetch) {
    this.#fetch = fetch;
  }

  /** @returns {Steps<boolean>} Whether the file exists. */
  *open() {
    this.close();
    let content = yield* wait(this.#fetch());
    if (content instanceof Response) content = bodyOf(content);
    if (content === null || content === undefined) return false;
    if (typeof content === "string") content = new TextEncoder().encode(content);
    if (content instanceof ArrayBuffer) content = new Uint8Array(content);
    if (content instanceof Uint8Array) {
      this.#chunk = content;
      this.size = content.length;
    } else if (content instanceof Blob) {
      this.#stream = content.stream().getReader();
      this.size = content.size;
    } else if (content instanceof ReadableStream) {
      this.#stream = content.getReader();
    } else {
      throw new TypeError("A source's read must give a string, bytes, a Blob, a ReadableStream, a Response or null.");
    }
    return true;
  }

  /** @param {number} offset @param {number} maxBytes @returns {Steps<Uint8Array>} */
  *read(offset, maxBytes) {
    if (offset < this.#chunkOffset && !(yield* this.open())) {
      throw new SourceError("unreadable", "The file went away while it was being read. Try again.");
    }
    while (this.#stream && offset >= this.#chunkOffset + this.#chunk.length) {
      const { done, value } = yield* wait(this.#stream.read());
      if (done) break;
      if (!(value instanceof Uint8Array)) throw new TypeError("A source's stream must give bytes.");
      this.#chunkOffset += this.#chunk.length;
      this.#chunk = value;
    }
    const start = offset - this.#chunkOffset;
    return this.#chunk.subarray(start, start + maxBytes);
  }

  close() {
    this.#stream?.cancel().catch(() => {});
    this.#stream = undefined;
    this.#chunk = new Uint8Array();
    this.#chunkOffset = 0;
  }
}

/** @param {Response} response */
function bodyOf(response) {
  if (response.ok) return response.body ?? "";
  response.body?.cancel().catch(() => {});
  if (response.status === 404) return null;
  throw new SourceError(STATUS_CODES[response.status] ?? "unavailable", `The storage answered ${response.status}.`);
}
