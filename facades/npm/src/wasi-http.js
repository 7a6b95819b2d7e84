// The outgoing half of wasi:http, over `fetch`.

import { InputStream, OutputStream, Pollable } from "./wasi-io.js";
import { DISPOSE } from "./wit.js";

/** @import { Deadline } from "./deadline.js" */

/** @typedef {{ tag: string, val?: string }} Variant */

class Fields {
  /** @param {Headers} headers */
  constructor(headers) {
    this.headers = headers;
  }

  /** @param {[string, Uint8Array][]} entries */
  static fromList(entries) {
    return new Fields(new Headers(entries.map(([name, value]) => [name, new TextDecoder().decode(value)])));
  }

  entries() {
    return [...this.headers].map(([name, value]) => [name, new TextEncoder().encode(value)]);
  }
}

class OutgoingBody {
  stream = new OutputStream();
  /** @type {PromiseWithResolvers<Blob>} */
  whole = Promise.withResolvers();

  write() {
    return this.stream;
  }

  /** @param {OutgoingBody} body */
  static finish(body) {
    body.whole.resolve(new Blob(body.stream.chunks));
  }
}

class OutgoingRequest {
  #method = "GET";
  #scheme = "https";
  #authority = "";
  #path = "/";
  #headers;
  /** @type {OutgoingBody | undefined} */
  #body;

  /** @param {Fields} fields */
  constructor({ headers }) {
    this.#headers = headers;
  }

  /** @param {Variant} method */
  setMethod({ tag, val }) {
    this.#method = val ?? tag.toUpperCase();
  }

  /** @param {Variant | undefined} scheme */
  setScheme(scheme) {
    this.#scheme = scheme?.val ?? scheme?.tag.toLowerCase() ?? "https";
  }

  setAuthority(authority = "") {
    this.#authority = authority;
  }

  setPathWithQuery(path = "/") {
    this.#path = path;
  }

  body() {
    return (this.#body = new OutgoingBody());
  }

  /** @param {AbortSignal} signal */
  async send(signal) {
    const body = await this.#body?.whole.promise;
    // The guest counts stored bytes, and decides for itself which origins may see a token.
    this.#headers.set("accept-encoding", "identity");
    this.#headers.delete("content-length");
    return fetch(`${this.#scheme}://${this.#authority}${this.#path}`, {
      method: this.#method,
      headers: this.#headers,
      body: body?.size ? body : undefined,
      redirect: "manual",
      cache: "no-store",
      // GitLab refuses an archive to a request marked `cors`, which is Node's default.
      mode: "same-origin",
      signal,
    });
  }
}

/** Owns a request's connection, and closes it when dropped. It passes from the future to the response to the body. */
class ConnectionOwner {
  /** @type {(() => void) | undefined} */
  #close;

  /** @param {(() => void) | undefined} close */
  constructor(close) {
    this.#close = close;
  }

  takeConnection() {
    const close = this.#close;
    this.#close = undefined;
    return close;
  }

  [DISPOSE]() {
    this.takeConnection()?.();
  }
}

class IncomingBody extends ConnectionOwner {
  #body;

  /** @param {Response} response @param {(() => void) | undefined} close */
  constructor(response, close) {
    super(close);
    this.#body = response.body;
  }

  stream() {
    return new InputStream(this.#body);
  }
}

class IncomingResponse extends ConnectionOwner {
  #response;

  /** @param {Response} response @param {(() => void) | undefined} close */
  constructor(response, close) {
    super(close);
    this.#response = response;
  }

  status() {
    return this.#response.status;
  }

  headers() {
    return new Fields(this.#response.headers);
  }

  consume() {
    return new IncomingBody(this.#response, this.takeConnection());
  }
}

class FutureIncomingResponse extends ConnectionOwner {
  /** @type {Response | "failed" | undefined} */
  #outcome;
  #settled;

  /** @param {OutgoingRequest} request @param {Deadline} deadline */
  constructor(request, deadline) {
    const connection = new AbortController();
    super(deadline.atEnd(() => connection.abort()));
    this.#settled = request.send(connection.signal).then(
      (response) => (this.#outcome = response),
      () => (this.#outcome = "failed"),
    );
  }

  subscribe() {
    return new Pollable(this.#outcome ? undefined : this.#settled);
  }

  get() {
    if (!this.#outcome) return undefined;
    const result =
      this.#outcome === "failed"
        ? { tag: "err", val: { tag: "destination-unavailable" } }
        : { tag: "ok", val: new IncomingResponse(this.#outcome, this.takeConnection()) };
    return { tag: "ok", val: result };
  }
}

/** @param {Deadline} deadline */
export function httpImports(deadline) {
  return {
    "wasi:http/types": {
      Fields,
      FutureIncomingResponse,
      IncomingBody,
      IncomingResponse,
      OutgoingBody,
      OutgoingRequest,
      // Named by `handle`, but never made.
      RequestOptions: class {},
    },
    "wasi:http/outgoing-handler": {
      /** @param {OutgoingRequest} request */
      handle: (request) => new FutureIncomingResponse(request, deadline),
    },
  };
}
