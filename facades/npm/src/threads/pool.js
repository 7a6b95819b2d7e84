// Runs a component in a worker thread, which can block while this one waits for a forge. That needs no JSPI.
//
// The imports stay here. The thread calls them by message, and knows each of their resources by a number.

import { Worker } from "node:worker_threads";

import { DISPOSE, WitError } from "../wit.js";
import { mapValues, replaceObjects } from "./values.js";

/** @import { Answer } from "#components" */
/** @import { Deadline } from "../deadline.js" */
/** @import { Job } from "../job.js" */
/** @import { Grant } from "../wasi-filesystem.js" */
/** @import { Ending, ImportCall, Task } from "./thread.js" */

const MAX_IDLE = 2;

/** A thread takes a while to start, so some are kept. @type {Set<ReturnType<typeof startThread>>} */
const idle = new Set();

function startThread() {
  const hasReply = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(new URL("./thread.js", import.meta.url), { workerData: hasReply, execArgv: [] });
  // It is a call's timer that keeps the process alive.
  worker.unref();
  return { worker, hasReply };
}

/** @param {object} owner */
const functionsOf = (owner) =>
  Object.getOwnPropertyNames(owner).filter((name) => name !== "constructor" && typeof Reflect.get(owner, name) === "function");

/**
 * @param {Task["component"]} component @param {Record<string, Record<string, any>>} imports
 * @param {Job} job @param {Deadline} deadline @param {Grant[]} grants The thread reads files by itself.
 * @returns {Promise<Answer | undefined>}
 */
export async function performInThread(component, imports, job, deadline, grants = []) {
  deadline.check();
  const [thread = startThread()] = idle;
  idle.delete(thread);
  const { worker, hasReply } = thread;
  let isBusy = true;
  deadline.atEnd(() => isBusy && worker.terminate());

  // As jco has it, a resource's name starts with a capital.
  const classes = Object.fromEntries(Object.values(imports).flatMap(Object.entries).filter(([name]) => /^[A-Z]/.test(name)));
  const classNames = new Map(Object.entries(classes).map(([name, type]) => [type, name]));
  const resources = new Map();
  let lastId = 0;
  const exported = (/** @type {unknown} */ value) =>
    replaceObjects(value, (object) => {
      const resource = classNames.get(object.constructor);
      return resource && (resources.set(++lastId, object), { resource, id: lastId });
    });

  /** @param {ImportCall} call */
  async function answer({ owner, name, args }) {
    const target = typeof owner === "number" ? resources.get(owner) : (imports[owner] ?? classes[owner]);
    const given = replaceObjects(args, ({ resource, id }) => resource && resources.get(id));
    if (name === "[drop]") return resources.delete(owner) && { value: target[DISPOSE]?.() };
    try {
      return { value: exported(name === "[constructor]" ? new target(...given) : await target[name](...given)) };
    } catch (error) {
      if (error instanceof WitError) return { error: exported(error.payload) };
      throw error;
    }
  }

  /** @type {Ending} */
  const ending = await new Promise((resolve, reject) => {
    worker.on("error", reject).on("message", (/** @type {ImportCall | Ending} */ message) => {
      if (!("owner" in message)) return resolve(message);
      answer(message).then((reply) => {
        worker.postMessage(reply);
        Atomics.store(hasReply, 0, 1);
        Atomics.notify(hasReply, 0);
      }, reject);
    });
    const outline = (/** @type {any} */ member) =>
      classNames.has(member) ? { methods: functionsOf(member.prototype), statics: functionsOf(member) } : undefined;
    worker.postMessage({ component, job, grants, imports: mapValues(imports, (members) => mapValues(members, outline)) });
    worker.unref();
  });
  if (ending.failure) throw new (ending.isTrap ? WebAssembly.RuntimeError : Error)(ending.failure);
  if (idle.size < MAX_IDLE && !deadline.signal.aborted) {
    isBusy = false;
    worker.removeAllListeners("error").removeAllListeners("message");
    idle.add(thread);
  }
  return ending.answer;
}
