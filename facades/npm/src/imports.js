// Serves the core's `source` and `browse` imports from a `Source`, for one call.

import { StoredFile } from "./content.js";
import { Deadline } from "./deadline.js";
import { NeedsJspi, SourceError } from "./errors.js";
import { all, run, wait } from "./steps.js";
import { Tree, TreeWalk } from "./tree.js";
import { DISPOSE, WitError } from "./wit.js";

/** @import { Source, SourceContext } from "./api.js" */
/** @import { Steps } from "./steps.js" */
/** @import { Entry } from "./tree.js" */

/** How many directories a look for suggestions goes through. */
const SUGGESTION_EFFORT = 20;

const SOURCE_ERROR_CODES = [
  "project_not_found",
  "unsupported",
  "unreadable",
  "too_large",
  "deferred",
  "unauthorized",
  "rate_limited",
  "unavailable",
];

class Fault extends WitError {
  /** @param {string} kind @param {string} message */
  constructor(kind, message) {
    super({ kind, message });
  }
}

/** @param {unknown} error @param {AbortSignal} signal */
function asFault(error, signal) {
  signal.throwIfAborted();
  if (error instanceof NeedsJspi) throw error;
  if (error instanceof Fault) return error;
  if (error instanceof SourceError) {
    return new Fault(SOURCE_ERROR_CODES.includes(error.code) ? error.code.replaceAll("_", "-") : "other", error.message);
  }
  // Its text may hold a secret, such as a signed URL.
  console.error("repo-reader: the source failed:", error);
  return new Fault("unavailable", "The source failed. The operator's log says why.");
}

/** @returns {never} */
function unsupported() {
  throw new Fault("unsupported", "This source cannot do that.");
}

/** @param {string} directory */
const prefixOf = (directory) => (directory === "" ? "" : `${directory}/`);

/** @param {Entry} entry */
const treeEntry = ({ key }) =>
  key.endsWith("/") ? { path: key.slice(0, -1), kind: "directory" } : { path: key, kind: "file" };

/** @param {string} path */
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Runs one import's steps if the call has time left, and turns what they throw into a fault.
 * @template T @param {Deadline} deadline @param {() => Steps<T>} steps
 */
function answer(deadline, steps) {
  return run(
    (function* () {
      try {
        deadline.check();
        return yield* steps();
      } catch (error) {
        throw asFault(error, deadline.signal);
      }
    })(),
  );
}

class File {
  #stored;
  #deadline;
  #close;

  /** @param {StoredFile} stored @param {Deadline} deadline */
  constructor(stored, deadline) {
    this.#stored = stored;
    this.#deadline = deadline;
    this.#close = deadline.atEnd(() => stored.close());
  }

  size() {
    return this.#stored.size === undefined ? undefined : BigInt(this.#stored.size);
  }

  contentId() {}

  /** @param {bigint} offset @param {number} maxBytes */
  read(offset, maxBytes) {
    return answer(this.#deadline, () => this.#stored.read(Number(offset), maxBytes));
  }

  lfsObject() {
    unsupported();
  }

  [DISPOSE]() {
    this.#close();
  }
}

class Snapshot {
  #source;
  #context;
  #tree;

  /** @param {Source} source @param {SourceContext} context @param {Deadline} deadline */
  constructor(source, context, deadline) {
    this.#source = source;
    this.#context = context;
    this.deadline = deadline;
    const list = source.list?.bind(source);
    this.#tree = list && new Tree((prefix) => list(prefix, context));
  }

  get tree() {
    if (!this.#tree) throw new Fault("unsupported", "This source reads files, but cannot list or search them.");
    return this.#tree;
  }

  name() {
    return this.#source.resolve ? "HEAD" : ":worktree";
  }

  commit() {
    return this.#context.commit;
  }

  /** @param {string[]} paths */
  open(paths) {
    return answer(this.deadline, () => all(paths.map((path) => this.#open(path, this.#tree))));
  }

  /**
   * An exclusion file that is a directory is as good as missing, so no listing need tell the two apart.
   * @param {string[]} paths
   */
  openRuleFiles(paths) {
    return answer(this.deadline, () => all(paths.map((path) => this.#open(path, undefined))));
  }

  /** @param {string} path @returns {Steps<File | undefined>} */
  *file(path) {
    const stored = new StoredFile(() => this.#source.read(path, this.#context));
    return (yield* stored.open()) ? new File(stored, this.deadline) : undefined;
  }

  /** @param {string} path @param {Tree | undefined} tree */
  *#open(path, tree) {
    if (path === "") return { tag: "directory" };
    try {
      this.deadline.check();
      const file = yield* this.file(path);
      if (file) return { tag: "file", val: file };
      return { tag: tree && (yield* tree.entries(`${path}/`)).length > 0 ? "directory" : "missing" };
    } catch (error) {
      return { tag: "failed", val: asFault(error, this.#context.signal).payload };
    }
  }

  /** @param {string} directory */
  children(directory) {
    const { tree } = this;
    return answer(this.deadline, function* () {
      const entries = yield* tree.entries(prefixOf(directory));
      return entries.map(treeEntry).map(({ path, kind }) => ({ name: nameOf(path), kind }));
    });
  }

  /** @param {string} name */
  pathsNamed(name) {
    const { tree } = this;
    return answer(this.deadline, function* () {
      const [prefixes, paths] = [[""], /** @type {string[]} */ ([])];
      for (let at = 0; at < Math.min(prefixes.length, SUGGESTION_EFFORT); at += 1) {
        for (const { key } of yield* tree.entries(prefixes[at])) {
          if (key.endsWith("/")) prefixes.push(key);
          else if (nameOf(key).toLowerCase() === name.toLowerCase()) paths.push(key);
        }
      }
      return paths.slice(0, 100);
    });
  }
}

class Walk {
  #walk;
  #deadline;
  /** @type {Entry[]} */
  #latest = [];

  /** @param {TreeWalk} walk @param {Deadline} deadline */
  constructor(walk, deadline) {
    this.#walk = walk;
    this.#deadline = deadline;
  }

  /** @param {Snapshot} snapshot @param {string} directory @param {number | undefined} depth @param {string} firstKey */
  static start(snapshot, directory, depth, firstKey) {
    const walk = new TreeWalk(snapshot.tree, prefixOf(directory), depth ?? Infinity, firstKey);
    return new Walk(walk, snapshot.deadline);
  }

  next() {
    return answer(this.#deadline, () => this.#next());
  }

  *#next() {
    this.#latest = yield* this.#walk.next();
    return this.#latest.map(treeEntry);
  }

  /** @param {number} index */
  size(index) {
    const size = this.#latest[index]?.size;
    return size === undefined ? undefined : BigInt(size);
  }

  takeLeftOut() {
    return [];
  }
}

class Sweep {
  #snapshot;

  /** @param {Snapshot} snapshot */
  constructor(snapshot) {
    this.#snapshot = snapshot;
  }

  /** @param {Snapshot} snapshot */
  static start(snapshot) {
    return new Sweep(snapshot);
  }

  /** @param {string} path */
  open(path) {
    const snapshot = this.#snapshot;
    return answer(snapshot.deadline, function* () {
      const file = yield* snapshot.file(path);
      if (!file) throw new Fault("unreadable", "The source lists this file, but cannot read it.");
      return file;
    });
  }
}

/** JavaScript would count no faster than the core does. */
class Counter {
  static start() {}
}

class History {
  /** @returns {never} */
  static open() {
    throw new Fault("unsupported", "This source gives files, but not git's history or index. Use a local clone for those.");
  }
}

/** For a core that reads no history. @param {boolean} isOffered Whether it still defines the tools that do. */
export const noHistoryImports = (isOffered) => ({ "repo-reader:reader/history": { History, isAvailable: () => isOffered } });

/** @param {Source} source @param {Deadline} deadline */
export function sourceImports(source, deadline) {
  const { signal } = deadline;

  class Project {
    #name;

    /** @param {string | undefined} name */
    constructor(name) {
      this.#name = name;
    }

    /** @param {string | undefined} name */
    static open(name) {
      return new Project(name);
    }

    /** @param {{ tag: string, val?: string }} revision */
    resolve({ tag, val: ref }) {
      const context = { project: this.#name, commit: undefined, signal };
      return answer(deadline, function* () {
        if (!source.resolve) {
          if (tag !== "named") return new Snapshot(source, context, deadline);
          throw new Fault("unsupported", "Only the files as they stand can be read here, not git refs. Leave ref out.");
        }
        if (tag === "worktree") throw new Fault("unsupported", "There is no working tree here. Leave ref out.");
        const commit = yield* wait(source.resolve(ref ?? "HEAD", context));
        if (commit === null || commit === undefined) throw new Fault("ref-not-found", "");
        return new Snapshot(source, { ...context, commit: String(commit) }, deadline);
      });
    }

    directories() {
      return [];
    }

    fileLimit() {}

    refNames() {
      unsupported();
    }

    exclusionRules() {
      return [];
    }
  }

  const locate = () => {
    throw new Fault("unsupported", "No forge is configured, so a URL cannot be read.");
  };
  return {
    "repo-reader:reader/source": { File, Snapshot, Project, projectNames: unsupported, locate },
    "repo-reader:reader/browse": {
      Walk,
      Sweep,
      Counter,
      timeLeft: () => deadline.timeLeft(),
      layoutOf: () => ({ prefix: "", ignoresCase: false, ruleSyntax: "gitignore", otherWorktrees: [] }),
      openRuleFiles: (/** @type {Snapshot} */ snapshot, /** @type {string[]} */ paths) => snapshot.openRuleFiles(paths),
    },
    // A `Source` gives its files no ids and has no history, so nothing could be kept.
    "repo-reader:reader/cache": { has: () => false, get() {}, put() {} },
    ...noHistoryImports(false),
  };
}

/** The imports of a core that will not be asked to read. */
export const noSourceImports = () => sourceImports({ read: () => null }, new Deadline(Infinity));
