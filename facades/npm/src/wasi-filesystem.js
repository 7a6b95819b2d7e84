// The read-only part of wasi:filesystem, over Node's synchronous calls, so that it needs no JSPI.
//
// A path that was checked may lead elsewhere by the time it is opened, so what counts is what was opened.
// Node cannot open a name relative to an open directory, but Linux can through `/proc/self/fd`, which
// also tells where an open file is. Other systems get a second look after each step.

import * as fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";

import { DISPOSE, WitError } from "./wit.js";

/** @import { Deadline } from "./deadline.js" */

/**
 * @typedef {object} Grant
 * @property {string} path The real path of a directory, or of one file.
 * @property {string} name What the guest calls it.
 */

/** @typedef {{ symlinkFollow?: boolean }} PathFlags */

/** @type {Record<string, string>} */
const ERROR_CODES = {
  EACCES: "access",
  EPERM: "not-permitted",
  ENOENT: "no-entry",
  ENOTDIR: "not-directory",
  EISDIR: "is-directory",
  ENAMETOOLONG: "name-too-long",
  ELOOP: "loop",
  EINVAL: "invalid",
  EMFILE: "quota",
};

// Opening must not follow a symlink that has just replaced the file, nor wait on a FIFO.
const OPEN_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/** Linux's `O_PATH`, which needs no permission to list the directory. */
const DIRECTORY_FLAGS = 0o10000000 | fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW;

/** On Windows these would name another directory, a drive or a stream. */
const FORBIDDEN = sep === "\\" ? /[\0\\:]/ : /\0/;

/** Turns Node's error into WASI's. @template T @param {() => T} work */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof WitError) throw error;
    const { code = "", name } = /** @type {NodeJS.ErrnoException} */ (error);
    // Deno's own permissions refuse with a name, not a code.
    throw new WitError(ERROR_CODES[code] ?? (name === "NotCapable" ? "access" : "io"));
  }
}

/** @param {fs.BigIntStats | fs.Dirent} entry */
function typeOf(entry) {
  if (entry.isFile()) return "regular-file";
  if (entry.isDirectory()) return "directory";
  return entry.isSymbolicLink() ? "symbolic-link" : "unknown";
}

/** WASI has no time before 1970. @param {bigint} nanoseconds */
const timeOf = (nanoseconds) =>
  nanoseconds < 0n ? undefined : { seconds: nanoseconds / 1_000_000_000n, nanoseconds: Number(nanoseconds % 1_000_000_000n) };

/** @param {fs.BigIntStats} stats */
const statOf = (stats) => ({
  type: typeOf(stats),
  linkCount: stats.nlink,
  size: stats.size,
  dataModificationTimestamp: timeOf(stats.mtimeNs),
  statusChangeTimestamp: timeOf(stats.ctimeNs),
});

/** @param {string} path */
function lstat(path) {
  const stats = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) throw new WitError("no-entry");
  return stats;
}

class DirectoryEntryStream {
  #entries;

  /** @param {fs.Dirent[]} entries */
  constructor(entries) {
    this.#entries = entries;
  }

  readDirectoryEntry() {
    const entry = this.#entries.pop();
    return entry && { type: typeOf(entry), name: entry.name };
  }
}

/**
 * What all descriptors below one grant share.
 * @typedef {object} Context
 * @property {string} grant Its real path.
 * @property {boolean} hasProc Whether `/proc/self/fd` can be used.
 * @property {Deadline} deadline
 */

/** @param {number} fd */
const procPath = (fd) => `/proc/self/fd/${fd}`;

/** macOS and Windows open a name in any case, and give it back as it is stored. @param {string} path */
const folded = (path) => path.normalize().toLowerCase();

/** @param {boolean} holds */
function permitIf(holds) {
  if (!holds) throw new WitError("not-permitted");
}

class Descriptor {
  /** Its real path when it was opened. */
  #path;
  #context;
  /** A grant has none, and nor has a directory where there is no `/proc`. */
  #fd;
  #close;

  /** @param {string} path @param {Context} context @param {number} [fd] */
  constructor(path, context, fd) {
    this.#path = path;
    this.#context = context;
    this.#fd = fd;
    // A guest that traps drops nothing, so the end of the call closes the file too.
    this.#close = fd === undefined ? undefined : context.deadline.atEnd(() => fs.closeSync(fd));
  }

  [DISPOSE]() {
    this.#close?.();
  }

  /** @param {string} path */
  #isGranted(path) {
    return join(path, sep).startsWith(join(this.#context.grant, sep));
  }

  /**
   * Runs `work` on what `relative` names, and fails if that was not inside the grant. `work` gets a path
   * to use, which has no symlink to follow at its end, and the real path.
   * @template T @param {PathFlags} flags @param {string} relative @param {(path: string, real: string) => T} work
   */
  #at({ symlinkFollow }, relative, work) {
    return attempt(() => {
      if (FORBIDDEN.test(relative)) throw new WitError("no-entry");
      permitIf(!relative.startsWith("/") && !relative.split("/").includes(".."));
      let real = resolve(this.#path, relative);
      if (symlinkFollow) real = fs.realpathSync.native(real);
      else if (relative.includes("/")) real = join(fs.realpathSync.native(dirname(real)), basename(real));
      else if (this.#fd !== undefined) return work(`${procPath(this.#fd)}/${relative}`, real);
      permitIf(this.#isGranted(real));
      const result = work(real, real);
      const directory = relative === "." || real === this.#context.grant ? real : dirname(real);
      permitIf(folded(fs.realpathSync.native(directory)) === folded(directory));
      return result;
    });
  }

  /** @param {PathFlags} flags @param {string} relative */
  statAt(flags, relative) {
    return this.#at(flags, relative, (path) => statOf(lstat(path)));
  }

  stat() {
    return attempt(() => statOf(this.#fd === undefined ? lstat(this.#path) : fs.fstatSync(this.#fd, { bigint: true })));
  }

  /** Whatever the guest asks for, it opens only to read. @param {PathFlags} flags @param {string} relative @param {{ directory?: boolean }} how */
  openAt(flags, relative, { directory }) {
    return this.#at(flags, relative, (path, real) => {
      const { hasProc } = this.#context;
      if (directory && !hasProc) {
        if (!lstat(path).isDirectory()) throw new WitError("not-directory");
        return new Descriptor(real, this.#context);
      }
      const fd = fs.openSync(path, directory ? DIRECTORY_FLAGS : OPEN_FLAGS);
      const opened = new Descriptor(real, this.#context, fd);
      if (!hasProc) permitIf(fs.fstatSync(fd, { bigint: true }).ino === lstat(real).ino);
      // A name that was opened from its directory's descriptor cannot have led anywhere else.
      else if (path === real) permitIf(this.#isGranted(fs.readlinkSync(procPath(fd)).replace(/ \(deleted\)$/, "")));
      return opened;
    });
  }

  /** @param {string} relative */
  readlinkAt(relative) {
    return this.#at({}, relative, (path) => fs.readlinkSync(path).replaceAll(sep, "/"));
  }

  readDirectory() {
    return this.#at({}, ".", (path) => new DirectoryEntryStream(fs.readdirSync(path, { withFileTypes: true })));
  }

  /** @param {bigint} length @param {bigint} offset */
  read(length, offset) {
    return attempt(() => {
      if (this.#fd === undefined) throw new WitError("is-directory");
      const bytes = new Uint8Array(Number(length));
      const count = fs.readSync(this.#fd, bytes, 0, bytes.length, Number(offset));
      return [bytes.subarray(0, count), count < bytes.length];
    });
  }
}

/** @param {() => Grant[]} grants @param {Deadline} deadline */
export function filesystemImports(grants, deadline) {
  // Deno keeps `/proc` from a program that it confines.
  const hasProc = process.platform === "linux" && !("Deno" in globalThis) && fs.existsSync("/proc/self/fd");
  const getDirectories = () => grants().map(({ path, name }) => [new Descriptor(path, { grant: path, hasProc, deadline }), name]);
  return {
    "wasi:filesystem/types": { Descriptor, DirectoryEntryStream },
    "wasi:filesystem/preopens": { getDirectories },
  };
}
