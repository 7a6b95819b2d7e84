// What runs behind each kind of source: a component, and the imports that it gets for one call.

import { core, forgeCore, suspendingCore } from "#components";
import { performInThread } from "#threads";

import { noHistoryImports, noSourceImports, sourceImports } from "./imports.js";
import { perform } from "./job.js";
import { syntaxImports } from "./parser.js";
import { hasJspi } from "./steps.js";
import { wasiImports } from "./wasi.js";

/** @import { Answer, Instance, Root, Variables } from "#components" */
/** @import { Env, Source } from "./api.js" */
/** @import { Deadline } from "./deadline.js" */
/** @import { Job } from "./job.js" */

/**
 * @typedef {object} Backend
 * @property {(job: Job, deadline: Deadline) => Promise<Answer | undefined>} run In a new instance.
 * @property {() => Promise<Instance>} idleCore The same core with no source. Unlike one that can wait, it answers at once.
 * @property {boolean} [readsForges] Whether it gets the forges' variables.
 * @property {() => { roots: Root[], variables: Variables }} [local] The directories to serve, and git's variables.
 * @property {Env} [env] Variables that came with the source.
 */

/** Kept aside, so that logging a source shows no token. @type {WeakMap<object, Backend>} */
const backends = new WeakMap();

const idleCore = () => core({ ...noSourceImports(), ...syntaxImports() });

/** A source that is only a handle for `backend`. @param {Backend} backend */
export function sourceFor(backend) {
  const source = {};
  backends.set(source, backend);
  return source;
}

/** @type {typeof import("./api.js").forgeSource} */
export function forgeSource(env) {
  /** @type {Backend["run"]} */
  async function run(job, deadline) {
    const imports = { ...wasiImports(deadline), ...syntaxImports(deadline) };
    return hasJspi ? perform(await forgeCore(imports), job) : performInThread("blockingForgeCore", imports, job, deadline);
  }
  const idleCore = () => core({ ...noSourceImports(), ...noHistoryImports(true), ...syntaxImports() });
  const source = sourceFor({ run, idleCore, readsForges: true, env: { ...env } });
  return /** @type {import("./api.js").ForgeSource} */ (source);
}

/** @param {object} source @returns {Backend} */
export function backendOf(source) {
  const [known, own] = [backends.get(source), /** @type {Source} */ (source)];
  if (known) return known;
  if (typeof own?.read !== "function") {
    throw new TypeError(
      "source must be directorySource(path), memorySource(files), forgeSource(env) or an object with a read function.",
    );
  }
  const component = hasJspi ? suspendingCore : core;
  return {
    run: async (job, deadline) => perform(await component({ ...sourceImports(own, deadline), ...syntaxImports(deadline) }), job),
    idleCore,
  };
}
