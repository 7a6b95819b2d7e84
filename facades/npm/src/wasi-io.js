// The resources of wasi:io.

import { DISPOSE, WitError } from "./wit.js";

export class IoError {
  toDebugString() {
    return "the connection failed";
  }
}

export class Pollable {
  #ready;
  #settled;
  #release;

  /** @param {Promise<unknown> | undefined} event None if it has happened. @param {() => void} [release] */
  constructor(event, release) {
    this.#ready = event === undefined;
    this.#settled = event?.then(() => void (this.#ready = true));
    this.#release = release;
  }

  ready() {
    return this.#ready;
  }

  async block() {
    await this.#settled;
  }

  [DISPOSE]() {
    this.#release?.();
  }
}

export class InputStream {
  #reader;
  /** @type {Uint8Array} */
  #chunk = new Uint8Array();
  /** @type {Promise<void> | undefined} */
  #filling;
  /** @type {{ tag: "closed" } | { tag: "last-operation-failed", val: IoError } | undefined} */
  #end;

  /** @param {ReadableStream<Uint8Array> | null} stream */
  constructor(stream) {
    this.#reader = stream?.getReader();
    if (!stream) this.#end = { tag: "closed" };
  }

  /** Reads no further ahead than one chunk. None if there is something to tell already. */
  #fill() {
    if (this.#chunk.length > 0 || this.#end) return undefined;
    this.#filling ??= this.#reader
      ?.read()
      .then(
        ({ done, value }) => void (done ? (this.#end = { tag: "closed" }) : (this.#chunk = value)),
        () => void (this.#end = { tag: "last-operation-failed", val: new IoError() }),
      )
      .then(() => void (this.#filling = undefined));
    return this.#filling;
  }

  subscribe() {
    return new Pollable(this.#fill());
  }

  /** @param {bigint} length */
  read(length) {
    if (this.#chunk.length === 0 && this.#end) throw new WitError(this.#end);
    const bytes = this.#chunk.subarray(0, Number(length));
    this.#chunk = this.#chunk.subarray(bytes.length);
    this.#fill();
    return bytes;
  }
}

/** Collects a request's body, which is small. */
export class OutputStream {
  /** @type {Uint8Array<ArrayBuffer>[]} */
  chunks = [];

  checkWrite() {
    return 1n << 20n;
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    this.chunks.push(bytes.slice());
  }

  subscribe() {
    return new Pollable(undefined);
  }
}
