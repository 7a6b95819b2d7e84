// The outgoing half of wasi:http, over `fetch`.

import { InputStream, OutputStream, Pollable } from "./wasi-io.js";
import { DISPOSE } from "./wit.js";

/** @import { Deadline } from "./deadline.js" */

/** @typedef {{ tag: string, val?: string }} Variant */
/** @typedef {(url: string, options: RequestInit) => Promise<Response>} Fetch */

/** The codes that Node gives a certificate that it does not trust. */
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;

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
  /** @type {(whole: Blob) => void} */
  #finished = () => {};
  /** @type {Promise<Blob>} */
  whole = new Promise((resolve) => (this.#finished = resolve));

  write() {
    return this.stream;
  }

  /** @param {OutgoingBody} body */
  static finish(body) {
    body.#finished(new Blob(body.stream.chunks));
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

  /** @param {Fetch} fetcher @param {AbortSignal} signal */
  async send(fetcher, signal) {
    const body = await this.#body?.whole;
    // The guest counts stored bytes, and decides for itself which origins may see a token.
    this.#headers.set("accept-encoding", "identity");
    this.#headers.delete("content-length");
    return fetcher(`${this.#scheme}://${this.#authority}${this.#path}`, {
      method: this.#method,
      headers: [...this.#headers],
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
  /** A string is an error code of wasi:http. @type {Response | string | undefined} */
  #outcome;
  #settled;

  /** @param {OutgoingRequest} request @param {Deadline} deadline @param {Fetch} fetcher */
  constructor(request, deadline, fetcher) {
    const connection = new AbortController();
    super(deadline.atEnd(() => connection.abort()));
    this.#settled = request.send(fetcher, connection.signal).then(
      (response) => (this.#outcome = response),
      (error) => (this.#outcome = UNTRUSTED.test(error?.cause?.code) ? "TLS-certificate-error" : "destination-unavailable"),
    );
  }

  subscribe() {
    return new Pollable(this.#outcome ? undefined : this.#settled);
  }

  get() {
    if (!this.#outcome) return undefined;
    const result =
      typeof this.#outcome === "string"
        ? { tag: "err", val: { tag: this.#outcome } }
        : { tag: "ok", val: new IncomingResponse(this.#outcome, this.takeConnection()) };
    return { tag: "ok", val: result };
  }
}

/** @param {Deadline} deadline @param {Fetch} fetcher */
export function httpImports(deadline, fetcher) {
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
      handle: (request) => new FutureIncomingResponse(request, deadline, fetcher),
    },
  };
}
