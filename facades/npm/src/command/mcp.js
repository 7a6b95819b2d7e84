// MCP on standard streams. The routes component reads and answers each message. What is here needs a
// memory of earlier messages: cancelling, the client's roots, and the limit on calls under way.

import { PassThrough } from "node:stream";

import { lines } from "./lines.js";

/** @import { Notice, Router, ToolCall } from "#components" */
/** @import { Service } from "../service.js" */
/** @import { Projects } from "./projects.js" */

/** How long a call waits for a client to name its roots. */
const ROOTS_MILLISECONDS = 5000;

/** Settles once the client has room for the message. @param {string} message @returns {Promise<unknown>} */
const send = async (message) => message && new Promise((written) => process.stdout.write(`${message}\n`, written));

/** Asks a client for its roots at the first call, and at the first after each change. */
class ClientRoots {
  #projects;
  /** How often the roots have become unknown. It is also the id of the request for them. */
  #version = 0;
  #versionAsked = 0;
  #answered = () => {};
  #known = Promise.resolve();

  /** @param {Projects} projects */
  constructor(projects) {
    this.#projects = projects;
  }

  /** @param {Notice} notice */
  hear(notice) {
    if (!this.#projects.followsClient) return;
    if (notice.tag === "roots-changed" || (notice.tag === "initialized" && notice.val)) {
      // A root that the client has withdrawn must not be served while it names the new ones.
      this.#projects.adopt([]);
      this.#version++;
      this.#answered();
    } else if (notice.tag === "roots" && this.#version > 0 && notice.val[0] === String(this.#version)) {
      this.#projects.adopt(notice.val[1]);
      this.#answered();
    }
  }

  async learn() {
    do {
      if (this.#versionAsked < this.#version) {
        this.#known = new Promise((resolve) => {
          const timer = setTimeout(resolve, ROOTS_MILLISECONDS);
          this.#answered = () => (clearTimeout(timer), resolve());
        });
        send(JSON.stringify({ jsonrpc: "2.0", id: (this.#versionAsked = this.#version), method: "roots/list" }));
      }
      await this.#known;
    } while (this.#versionAsked < this.#version);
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

/**
 * Serves until the input ends, and answers every request that it has taken.
 * @param {(withClientRoots: boolean) => Promise<{ router: Router, service: Service }>} start
 * @param {Projects} projects @param {number} callLimit
 */
export async function serve(start, projects, callLimit) {
  let { router, service } = await start(false);
  const clientRoots = new ClientRoots(projects);
  /** A message's calls count until its answer is written, so a client that stops reading stops the input. */
  const underWay = /** @type {Set<(ToolCall & { controller: AbortController })[]>} */ (new Set());
  let onAnswered = () => {};
  /** @type {Promise<void> | undefined} */
  let latest;

  /** @param {Buffer} line @param {ToolCall[]} asked @param {Promise<void> | undefined} turn What to wait for first. */
  async function answer(line, asked, turn) {
    const calls = asked.map((call) => ({ ...call, controller: new AbortController() }));
    underWay.add(calls);
    await turn;
    await clientRoots.learn();
    const answers = [];
    for (const { tool, body, credentials, controller } of calls) {
      const failed = (/** @type {Error} */ error) =>
        controller.signal.aborted ? undefined : service.refuse("unavailable", `The call failed: ${error.message}`, body);
      answers.push(await service.call(tool, body, credentials, controller.signal).catch(failed));
    }
    await send(router.respond(undefined, line, answers).body);
    underWay.delete(calls);
    onAnswered();
  }

  for await (const line of lines(inputUntilStopped(), router.lineLimit())) {
    const { calls, notices } = router.plan(undefined, line);
    for (const notice of notices) {
      if (notice.tag === "initialized" && notice.val && projects.followsClient) ({ router, service } = await start(true));
      if (notice.tag === "cancelled") [...underWay].flat().find(({ id }) => id === notice.val)?.controller.abort();
      clientRoots.hear(notice);
    }
    if (calls.length === 0) {
      await send(router.respond(undefined, line, []).body);
      continue;
    }
    while (underWay.size >= callLimit) await new Promise((resolve) => (onAnswered = () => resolve(undefined)));
    // Only a forge makes a call wait. Without one, calls could only use up each other's time by overlapping.
    latest = answer(line, calls, service.readsForges ? undefined : latest);
  }
}
