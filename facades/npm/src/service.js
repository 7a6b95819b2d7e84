// The core joined to a source and the operator's settings: what the reader and the handler both call.

import { core, forgeCore, routes, suspendingCore } from "#components";

import { Deadline, TimeUp } from "./deadline.js";
import { NeedsJspi } from "./errors.js";
import { forgeEnvironment } from "./forge.js";
import { sourceImports } from "./imports.js";
import { configure } from "./settings.js";
import { hasJspi } from "./steps.js";
import { wasiImports } from "./wasi.js";

/** @import { Answer, Credentials } from "#components" */
/** @import { ReaderOptions, Source } from "./api.js" */

/** A core for the functions that make no use of a source. */
async function idleCore() {
  return (await core(sourceImports({ read: () => null }, new Deadline(Infinity)))).tools;
}

/** @param {ReaderOptions} options */
export async function createService(options) {
  const isForge = forgeEnvironment(options?.source) !== undefined;
  const source = /** @type {Source} */ (options?.source);
  if (!isForge && typeof source?.read !== "function") {
    throw new TypeError("source must be memorySource(files), forgeSource(env) or an object with a read function.");
  }
  if (isForge && !hasJspi) throw new NeedsJspi("The forge source");

  const { env, settings: given = {} } = options;
  const stray = Object.keys(options).find((key) => !["source", "env", "settings"].includes(key));
  if (stray) throw new TypeError(`There is no option ${stray}. Put a setting in settings.`);

  const [idle, { settings: table }] = await Promise.all([idleCore(), routes({})]);
  const { variables, core: settings, seconds } = configure(table, { ...forgeEnvironment(source), ...env }, given);

  /**
   * Each call has an instance of its own, so nothing of one caller's is there for the next.
   * @param {Credentials} credentials @param {Deadline} deadline
   */
  async function instantiate(credentials, deadline) {
    if (!isForge) return (await (hasJspi ? suspendingCore : core)(sourceImports(source, deadline))).tools;
    const { tools, setup } = await forgeCore(wasiImports(deadline));
    setup.beginCall(variables, credentials);
    return tools;
  }

  // Both throw on a wrong setting.
  idle.describe("mcp", settings);
  if (isForge) await instantiate({ tag: "operator" }, new Deadline(seconds));

  return {
    variables,
    isForge,

    /** @param {string} dialect */
    describe: (dialect) => idle.describe(dialect, settings),

    /**
     * @param {string} tool @param {Uint8Array} request @param {Credentials} credentials @param {AbortSignal} [signal]
     * @returns {Promise<Answer>}
     */
    async call(tool, request, credentials, signal) {
      const deadline = new Deadline(seconds);
      try {
        const work = async () => (await instantiate(credentials, deadline)).call(tool, request, settings);
        return await deadline.run(work, signal);
      } catch (error) {
        if (error instanceof TimeUp) {
          const message = `The call passed its time limit of ${seconds} s. Ask for less at once, or have the operator raise it.`;
          return (await idleCore()).refuse("limit_exceeded", message, request, settings);
        }
        if (!(error instanceof WebAssembly.RuntimeError)) throw error;
        return (await idleCore()).refuse(
          "unavailable",
          `The reader failed: ${error.message}. Try again.`,
          request,
          settings,
        );
      }
    },
  };
}
