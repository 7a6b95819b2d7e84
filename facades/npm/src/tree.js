// Makes directories of the flat paths that a source lists.

import { wait } from "./steps.js";

/** @import { Source } from "./api.js" */
/** @import { Steps } from "./steps.js" */

/**
 * @typedef {object} Entry
 * @property {string} key The path, with a `/` after a directory's.
 * @property {number} [size]
 */

/**
 * Git orders by UTF-8 bytes, and JavaScript by UTF-16 units, which differ past U+FFFF.
 * @param {string} left @param {string} right
 */
function compareKeys(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at += 1;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

/** One call's view of a source's directories. Each is asked for at most once. */
export class Tree {
  #list;
  /** By prefix. @type {Map<string, Map<string, Entry>>} */
  #directories = new Map();

  /** @param {(prefix: string) => ReturnType<NonNullable<Source["list"]>>} list */
  constructor(list) {
    this.#list = list;
  }

  /** @param {string} prefix @returns {Steps<Entry[]>} In git order. */
  *entries(prefix) {
    if (!this.#directories.has(prefix)) this.#learn(prefix, yield* wait(this.#list(prefix)));
    return [...(this.#directories.get(prefix)?.values() ?? [])].sort((a, b) => compareKeys(a.key, b.key));
  }

  /** @param {string} prefix @param {Iterable<string | { path: string, size?: number }>} listed */
  #learn(prefix, listed) {
    for (const item of listed) {
      const { path, size } = typeof item === "string" ? { path: item, size: undefined } : item;
      if (!path.startsWith(prefix)) {
        throw new TypeError(`A source's list must give whole paths that start with ${JSON.stringify(prefix)}.`);
      }
      let parent = prefix;
      for (const name of path.slice(prefix.length).match(/[^/]*\/|[^/]+/g) ?? []) {
        // No request can name such a path, so it is not part of the tree.
        if (/^\.{0,2}\/?$/.test(name)) break;
        const key = parent + name;
        const siblings = this.#directories.get(parent) ?? new Map();
        this.#directories.set(parent, siblings.set(key, name.endsWith("/") ? { key } : { key, size }));
        parent = key;
      }
    }
    if (!this.#directories.has(prefix)) this.#directories.set(prefix, new Map());
  }
}

/** The entries below a directory, in git order. */
export class TreeWalk {
  #tree;
  #firstKey;
  /** The next one last. `levels` is how far below a directory to go. @type {(Entry & { levels: number })[]} */
  #waiting = [];
  /** A directory to go into before anything else. @type {{ key: string, levels: number } | undefined} */
  #entering;

  /** @param {Tree} tree @param {string} prefix @param {number} depth @param {string} firstKey */
  constructor(tree, prefix, depth, firstKey) {
    this.#tree = tree;
    this.#firstKey = firstKey;
    this.#entering = { key: prefix, levels: depth };
  }

  /** @returns {Steps<Entry[]>} None at the end. */
  *next() {
    const batch = [];
    while (batch.length < 1000) {
      if (this.#entering) {
        // The caller may have all that it wants, so ask for a listing only when there is no other way.
        if (batch.length > 0) break;
        const { key, levels } = this.#entering;
        const entries = yield* this.#tree.entries(key);
        for (const entry of entries.reverse()) this.#waiting.push({ ...entry, levels: levels - 1 });
        this.#entering = undefined;
      }
      const entry = this.#waiting.pop();
      if (!entry) break;
      const wanted = compareKeys(entry.key, this.#firstKey) >= 0;
      if (wanted) batch.push(entry);
      if (entry.key.endsWith("/") && entry.levels > 0 && (wanted || this.#firstKey.startsWith(entry.key))) {
        this.#entering = entry;
      }
    }
    return batch;
  }
}
