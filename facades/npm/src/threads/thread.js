// A worker thread of `pool.js`. It runs one instance at a time, and blocks at each import until the reply has come.

import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";

import * as components from "#directory-components";

import { Deadline } from "../deadline.js";
import { perform } from "../job.js";
import { filesystemImports } from "../wasi-filesystem.js";
import { now } from "../wasi.js";
import { DISPOSE, WitError } from "../wit.js";
import { mapValues, replaceObjects } from "./values.js";

/**
 * @typedef {object} Task
 * @property {"blockingForgeCore" | "blockingDirectoryAndForgeCore"} component
 * @property {Record<string, Record<string, { methods: string[], statics: string[] } | undefined>>} imports
 *   The members of each interface. Those with no outline are plain functions.
 * @property {import("../job.js").Job} job
 * @property {import("../wasi-filesystem.js").Grant[]} grants
 */

/** Its owner is a resource's number, or the name of a class or an interface. @typedef {{ owner: number | string, name: string, args: unknown[] }} ImportCall */
/** @typedef {{ answer?: import("#components").Answer, failure?: string, isTrap?: boolean }} Ending */

const port = /** @type {import("node:worker_threads").MessagePort} */ (parentPort);
/** @type {Int32Array} */
const hasReply = workerData;

/** Stands in for the imports of the main thread. @param {Task["imports"]} outlines */
function proxies(outlines) {
  const [ids, prototypes] = [new WeakMap(), new Map()];

  /** @param {ImportCall["owner"]} owner @param {string} name @param {unknown[]} args */
  function call(owner, name, args) {
    Atomics.store(hasReply, 0, 0);
    const sent = replaceObjects(args, (object) => (ids.has(object) ? { resource: true, id: ids.get(object) } : undefined));
    port.postMessage({ owner, name, args: sent });
    while (Atomics.load(hasReply, 0) === 0) Atomics.wait(hasReply, 0, 0);
    const reply = replaceObjects(receiveMessageOnPort(port)?.message, ({ resource, id }) => {
      const object = resource && Object.create(prototypes.get(resource));
      return object && (ids.set(object, id), object);
    });
    if ("error" in reply) throw new WitError(reply.error);
    return reply.value;
  }

  /** @param {string | undefined} owner None for a method. @param {string} name */
  const proxy = (owner, name) =>
    /** @this {object} @param {unknown[]} args */
    function (...args) {
      return call(owner ?? ids.get(this), name, args);
    };

  return mapValues(outlines, (members, wit) =>
    mapValues(members, (outline, name) => {
      if (!outline) return proxy(wit, name);
      const type = proxy(name, "[constructor]");
      for (const each of outline.statics) Reflect.set(type, each, proxy(name, each));
      for (const each of outline.methods) type.prototype[each] = proxy(undefined, each);
      type.prototype[DISPOSE] = proxy(undefined, "[drop]");
      prototypes.set(name, type.prototype);
      return type;
    }),
  );
}

port.on("message", async (/** @type {Task} */ { component, imports, job, grants }) => {
  // The main thread keeps the time. This only closes the files that the instance leaves open.
  const lifetime = new Deadline(Infinity);
  const all = { ...proxies(imports), ...filesystemImports(() => grants, lifetime) };
  // The clock is read too often to ask for.
  Reflect.set(Reflect.get(all, "wasi:clocks/monotonic-clock"), "now", now);
  const ending = await lifetime
    .run(async () => ({ answer: await perform(await components[component](all), job) }), undefined)
    .catch((error) => ({ failure: error.message || String(error), isTrap: error instanceof WebAssembly.RuntimeError }));
  port.postMessage(ending);
});
