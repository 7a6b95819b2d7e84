// MCP on standard streams. The routes component answers each request. What is here is what needs a
// memory of earlier messages: cancelling, the client's roots, and the limit on calls under way.

import { PassThrough } from "node:stream";

import { lines } from "./lines.js";

/** @import { Router, ToolCall } from "#components" */
/** @import { Service } from "../service.js" */
/** @import { Projects } from "./projects.js" */

/** A request this far over the limit is still parsed, so that its refusal can carry its id. */
const TOLERATED_EXCESS_BYTES = 8 << 20;

/** How long calls wait for a client to name its roots. */
const ROOTS_MILLISECONDS = 5000;

/** Settles once the client has room for the message. @param {string} message @returns {Promise<unknown>} */
const send = (message) => new Promise((written) => process.stdout.write(`${message}\n`, written));

/** Asks a client that offers roots for them, at the start and after each change. */
class ClientRoots {
  #projects;
  #isOffered = false;
  #asked = 0;
  #answered = () => {};
  /** Settles when the latest question has its answer. @type {Promise<void>} */
  known = Promise.resolve();

  /** @param {Projects} projects */
  constructor(projects) {
    this.#projects = projects;
  }

  /** @param {any} message Anything from the client but a tool call. */
  async hear({ id, method, params, result }) {
    if (method === "initialize") this.#isOffered = this.#projects.followsClient && Boolean(params?.capabilities?.roots);
    if (!this.#isOffered) return;
    if (method === "notifications/initialized" || method === "notifications/roots/list_changed") await this.#ask();
    if (method === undefined && id === `roots-${this.#asked}`) {
      this.#projects.adopt(result?.roots);
      this.#answered();
    }
  }

  #ask() {
    // A root that the client has withdrawn must not be served while it names the new ones.
    this.#projects.adopt([]);
    const earlier = this.#answered;
    this.known = new Promise((resolve) => {
      const timer = setTimeout(resolve, ROOTS_MILLISECONDS);
      this.#answered = () => (clearTimeout(timer), resolve());
    });
    this.known.then(earlier);
    return send(JSON.stringify({ jsonrpc: "2.0", id: `roots-${++this.#asked}`, method: "roots/list" }));
  }
}

/** Standard input, which ends early at a signal to stop, so that the calls under way are still answered. */
function inputUntilStopped() {
  const input = process.stdin.pipe(new PassThrough());
  const stop = () => {
    process.stdin.unpipe(input).destroy();
    input.end();
  };
  process.once("SIGTERM", stop).once("SIGINT", stop);
  process.stdin.once("error", stop);
  return input;
}

/** What a line holds, or an empty object if that is not JSON. @param {Buffer} line */
function parse(line) {
  try {
    return JSON.parse(line.toString()) ?? {};
  } catch {
    return {};
  }
}

/**
 * Serves until the input ends, and answers every request that it has taken.
 * @param {{ router: Router, service: Service, projects: Projects, callLimit: number, requestLimit: number }} server
 */
export async function serve({ router, service, projects, callLimit, requestLimit }) {
  const clientRoots = new ClientRoots(projects);
  /** A call counts until its answer is written, so a client that stops reading stops the input. */
  const calls = /** @type {Set<{ id: unknown, controller: AbortController }>} */ (new Set());
  let onCallEnded = () => {};
  /** @type {Promise<void> | undefined} */
  let latest;

  /** @param {ToolCall} call @param {Promise<void> | undefined} turn What it waits for before its time starts. */
  async function run({ tool, body, credentials, reply = { id: "null" } }, turn) {
    const call = { id: JSON.parse(reply.id), controller: new AbortController() };
    calls.add(call);
    try {
      await turn;
      await clientRoots.known;
      await send(router.answerMessage(reply, await service.call(tool, body, credentials, call.controller.signal)));
    } catch (error) {
      // A cancelled request gets no response.
      if (call.controller.signal.aborted) return;
      const internal = { code: -32603, message: `The call failed: ${/** @type {Error} */ (error).message}` };
      await send(`{"jsonrpc":"2.0","id":${reply.id},"error":${JSON.stringify(internal)}}`);
    } finally {
      calls.delete(call);
      onCallEnded();
    }
  }

  const lineLimit = requestLimit + TOLERATED_EXCESS_BYTES;
  for await (const line of lines(inputUntilStopped(), lineLimit)) {
    if (line === null) {
      const error = { code: -32600, message: `The message is longer than ${lineLimit} bytes. Send less at once.` };
      await send(JSON.stringify({ jsonrpc: "2.0", error }));
      continue;
    }
    const step = router.routeMessage(line);
    if (step.tag === "call") {
      while (calls.size >= callLimit) await new Promise((ended) => (onCallEnded = () => ended(undefined)));
      // Only a forge makes a call wait. Without one, calls could only use up each other's time by overlapping.
      latest = run(step.val, service.readsForges ? undefined : latest);
      continue;
    }
    if (step.val.body !== "") await send(step.val.body);
    const message = parse(line);
    await clientRoots.hear(message);
    if (message.method !== "notifications/cancelled") continue;
    for (const { id, controller } of calls) if (id === message.params?.requestId) controller.abort();
  }
}
