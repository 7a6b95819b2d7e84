// Serves the core's `cache` import, so that a page need not work out again what an earlier call did.

const CAPACITY_BYTES = 32 << 20;
/** About what an entry's bookkeeping takes. */
const ENTRY_OVERHEAD = 200;

/** A cache of bounded size. The value that was used longest ago goes first. */
export function cacheImports() {
  /** A map keeps its keys in the order that they were set. @type {Map<string, Uint8Array>} */
  const entries = new Map();
  let used = 0;
  const nameOf = (/** @type {Uint8Array} */ key) => key.join();

  /** @param {string} name */
  function remove(name) {
    const value = entries.get(name);
    if (value) used -= name.length + value.length + ENTRY_OVERHEAD;
    entries.delete(name);
    return value;
  }

  /** @param {string} name @param {Uint8Array} value */
  function add(name, value) {
    entries.set(name, value);
    used += name.length + value.length + ENTRY_OVERHEAD;
    for (const oldest of entries.keys()) {
      if (used <= CAPACITY_BYTES) break;
      remove(oldest);
    }
  }

  const cache = {
    has: (/** @type {Uint8Array} */ key) => entries.has(nameOf(key)),

    /** @param {Uint8Array} key */
    get(key) {
      const value = remove(nameOf(key));
      if (value) add(nameOf(key), value);
      return value;
    },

    /** @param {Uint8Array} key @param {Uint8Array} value It may be a view of the guest's memory. */
    put(key, value) {
      remove(nameOf(key));
      add(nameOf(key), value.slice());
    },
  };
  return { "repo-reader:reader/cache": cache };
}
