// Prepares WIT values to pass between threads.

/** @template T, U @param {Record<string, T>} record @param {(value: T, name: string) => U} change */
export const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));

/**
 * A deep copy, with each object replaced by what `replace` gives for it, if anything.
 * @param {any} value @param {(object: any) => unknown} replace @returns {any}
 */
export function replaceObjects(value, replace) {
  if (typeof value !== "object" || value === null) return value;
  // To send a view would copy all of the memory behind it.
  if (ArrayBuffer.isView(value)) return /** @type {Uint8Array} */ (value).slice();
  const copy = (/** @type {unknown} */ part) => replaceObjects(part, replace);
  return Array.isArray(value) ? value.map(copy) : (replace(value) ?? mapValues(value, copy));
}
