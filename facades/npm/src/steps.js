// A source may be sync or async, and without JSPI an import must not return a promise. So code that
// calls a source is a generator that yields promises, and `run` awaits only if there is one.

import { NeedsJspi } from "./errors.js";

export const hasJspi = "Suspending" in WebAssembly;

/** @template T @typedef {Generator<PromiseLike<unknown>, T, unknown>} Steps */

/** @param {unknown} value @returns {value is PromiseLike<unknown>} */
function isPromise(value) {
  return typeof (/** @type {PromiseLike<unknown> | undefined} */ (value)?.then) === "function";
}

/**
 * The `await` of steps.
 * @template T @param {T} value @returns {Steps<Awaited<T>>}
 */
export function* wait(value) {
  return /** @type {Awaited<T>} */ (isPromise(value) ? yield value : value);
}

/**
 * Runs steps side by side.
 * @template T @param {Steps<T>[]} each @returns {Steps<T[]>}
 */
export function* all(each) {
  const results = each.map((steps) => run(steps));
  return /** @type {T[]} */ (results.some(isPromise) ? yield Promise.all(results) : results);
}

/**
 * Gives a promise only if a step had to wait.
 * @template T @param {Steps<T>} steps @param {IteratorResult<PromiseLike<unknown>, T>} step
 * @returns {T | Promise<T>}
 */
export function run(steps, step = steps.next()) {
  if (step.done) return step.value;
  const waited = Promise.resolve(step.value);
  if (!hasJspi) {
    waited.catch(() => {});
    throw new NeedsJspi();
  }
  return waited.then(
    (value) => run(steps, steps.next(value)),
    (error) => run(steps, steps.throw(error)),
  );
}
