/** @import { Env, ForgeSource } from "./api.js" */

/** Kept aside, so that logging a source shows no token. @type {WeakMap<object, Env>} */
const environments = new WeakMap();

/** @type {typeof import("./api.js").forgeSource} */
export function forgeSource(env) {
  const source = /** @type {ForgeSource} */ ({});
  environments.set(source, { ...env });
  return source;
}

/** What `forgeSource` was given, if it made this source. @param {object} source */
export function forgeEnvironment(source) {
  return environments.get(source);
}
