// The core joined to a source and the operator's settings: what the reader and the handler both call.

import { core, forgeCore, suspendingCore } from "#components";

import { Deadline, TimeUp } from "./deadline.js";
import { NeedsJspi } from "./errors.js";
import { forgeEnvironment } from "./forge.js";
import { sourceImports } from "./imports.js";
import { hasJspi } from "./steps.js";
import { wasiImports } from "./wasi.js";

/** @import { Answer, Credentials, Setting, Variables } from "#components" */
/** @import { ReaderOptions, Source } from "./api.js" */

const DEFAULT_SECONDS = 30;

/** @param {string} setting */
const variableOf = (setting) => `REPO_READER_${setting.toUpperCase().replaceAll("-", "_")}`;

/** A core for the functions that make no use of a source. */
async function idleCore() {
  return (await core(sourceImports({ read: () => null }, new Deadline(Infinity)))).tools;
}

/** @param {ReaderOptions} options @param {string[]} names The core's settings. @returns {Variables} */
function variablesOf({ source, env, settings = {}, ...others }, names) {
  for (const key of Object.keys(others)) throw new TypeError(`There is no option ${key}. Put a setting in settings.`);
  const given = Object.entries({ ...forgeEnvironment(source), ...env });
  for (const [key, value] of Object.entries(settings)) {
    const name = key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    if (![...names, "limit-seconds"].includes(name)) throw new TypeError(`There is no setting ${key}.`);
    for (const each of [value].flat()) given.push([variableOf(name), each]);
  }
  const isPlain = (/** @type {unknown} */ value) => ["string", "number", "boolean"].includes(typeof value);
  // `env` holds other bindings too. But to pass over one of ours could lift a guard or a rule.
  for (const [name, value] of given.filter(([name]) => /^(REPO_READER_|GIT(LAB|HUB|EA)_TOKEN$)/.test(name))) {
    if (!isPlain(value ?? "")) throw new TypeError(`${name} must be a string, a number or a boolean.`);
  }
  const plain = given.filter(([, value]) => isPlain(value));
  return plain.map(([name, value]) => [name, String(value)]);
}

/** @param {ReaderOptions} options */
export async function createService(options) {
  const isForge = forgeEnvironment(options?.source) !== undefined;
  const source = /** @type {Source} */ (options?.source);
  if (!isForge && typeof source?.read !== "function") {
    throw new TypeError("source must be memorySource(files), forgeSource(env) or an object with a read function.");
  }
  if (isForge && !hasJspi) throw new NeedsJspi("The forge source");

  const idle = await idleCore();
  const names = idle.settingNames();
  const variables = variablesOf(options, names);
  /** @param {string} name */
  const valuesOf = (name) => variables.filter(([given]) => given === variableOf(name)).map(([, value]) => value);
  /** @type {Setting[]} */
  const settings = names.flatMap((name) => valuesOf(name).map((value) => ({ name, value })));
  const seconds = Number(valuesOf("limit-seconds").at(-1) || DEFAULT_SECONDS);
  if (!(seconds > 0)) throw new RangeError("REPO_READER_LIMIT_SECONDS must be a number of seconds above 0.");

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
