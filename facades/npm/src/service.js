// The core joined to a source and the operator's settings: what the reader, the handler and the command all call.

import { routes } from "#components";

import { backendOf } from "./backend.js";
import { Deadline, TimeUp } from "./deadline.js";
import { configure } from "./settings.js";
import { waitForTurn } from "./turns.js";

/** @import { Answer, Configuration, Credentials } from "#components" */
/** @import { ReaderOptions } from "./api.js" */
/** @import { Backend } from "./backend.js" */
/** @import { Job } from "./job.js" */

/** @typedef {Awaited<ReturnType<typeof startService>>} Service */

/** @param {ReaderOptions} options */
export async function createService(options) {
  const backend = backendOf(options?.source);
  const stray = Object.keys(options).find((key) => !["source", "env", "settings"].includes(key));
  if (stray) throw new TypeError(`There is no option ${stray}. Put a setting in settings.`);
  const { settings: table } = await routes({});
  return startService(backend, configure(table, { ...backend.env, ...options.env }, options.settings ?? {}));
}

/** Rejects if a setting is wrong. @param {Backend} backend @param {Configuration} configuration */
export async function startService(backend, configuration) {
  const { variables, localVariables, core: settings, seconds } = configuration;

  /**
   * Each call has an instance of its own, so nothing of one caller's is there for the next.
   * @param {Credentials} credentials @param {Job["call"]} call @param {AbortSignal} [signal]
   */
  function run(credentials, call, signal) {
    const deadline = new Deadline(call ? seconds : Infinity);
    async function work() {
      if (call) await waitForTurn(deadline);
      const { roots = [], variables: forGit = [] } = backend.local?.() ?? {};
      const all = [...(backend.readsForges ? variables : localVariables), ...forGit];
      return backend.run({ setup: [all, credentials, roots], call }, deadline);
    }
    return deadline.run(work, signal);
  }

  // Both throw on a wrong setting.
  const { tools: idle } = await backend.idleCore();
  idle.describe("mcp", settings);
  if (backend.readsForges) await run({ tag: "operator" }, undefined);

  /** @param {string} code @param {string} message @param {Uint8Array} request */
  const refuse = (code, message, request) => idle.refuse(code, message, request, settings);

  return {
    variables,
    refuse,
    readsForges: backend.readsForges ?? false,

    /** @param {string} dialect */
    describe: (dialect) => idle.describe(dialect, settings),

    /**
     * @param {string} tool @param {Uint8Array} request @param {Credentials} credentials @param {AbortSignal} [signal]
     * @returns {Promise<Answer>}
     */
    async call(tool, request, credentials, signal) {
      try {
        return /** @type {Answer} */ (await run(credentials, [tool, request, settings], signal));
      } catch (error) {
        if (error instanceof TimeUp) {
          const message = `The call passed its time limit of ${seconds} s. Ask for less at once, or have the operator raise it.`;
          return refuse("limit_exceeded", message, request);
        }
        if (!(error instanceof WebAssembly.RuntimeError)) throw error;
        return refuse("unavailable", `The reader failed: ${error.message}. Try again.`, request);
      }
    },
  };
}
