// The read-only part of wasi:filesystem, over Node's synchronous calls, so that it needs no JSPI.
//
// Node cannot open a name relative to an open directory, so a directory here is a real path, one
// with no symlink in it. Each step keeps that true: a single name is joined on and not followed, and
// any other path is resolved and must then still lie in its grant.

import * as fs from "node:fs";
import { basename, dirname, join, sep } from "node:path";

import { DISPOSE, WitError } from "./wit.js";

/** @import { Deadline } from "./deadline.js" */

/**
 * @typedef {object} Grant
 * @property {string} path A directory's real path.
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

class Descriptor {
  #path;
  #grant;
  #deadline;
  /** A directory has none. */
  #fd;
  #close;

  /** @param {string} path @param {string} grant @param {Deadline} deadline @param {number} [fd] */
  constructor(path, grant, deadline, fd) {
    this.#path = path;
    this.#grant = grant;
    this.#deadline = deadline;
    this.#fd = fd;
    // A guest that traps drops nothing, so the end of the call closes the file too.
    this.#close = fd === undefined ? undefined : deadline.atEnd(() => fs.closeSync(fd));
  }

  [DISPOSE]() {
    this.#close?.();
  }

  /** The real path of `relative`, but for its last name if that is not to be followed. @param {PathFlags} flags @param {string} relative */
  #locate({ symlinkFollow }, relative) {
    if (FORBIDDEN.test(relative)) throw new WitError("no-entry");
    if (relative.startsWith("/") || relative.split("/").includes("..")) throw new WitError("not-permitted");
    const path = join(this.#path, relative);
    if (!symlinkFollow && !relative.includes("/")) return path;
    const real = symlinkFollow ? fs.realpathSync.native(path) : join(fs.realpathSync.native(dirname(path)), basename(path));
    if (!join(real, sep).startsWith(join(this.#grant, sep))) throw new WitError("not-permitted");
    return real;
  }

  /** @param {PathFlags} flags @param {string} relative */
  statAt(flags, relative) {
    return attempt(() => statOf(lstat(this.#locate(flags, relative))));
  }

  stat() {
    return attempt(() => statOf(this.#fd === undefined ? lstat(this.#path) : fs.fstatSync(this.#fd, { bigint: true })));
  }

  /** Whatever the guest asks for, it opens only to read. @param {PathFlags} flags @param {string} relative @param {{ directory?: boolean }} how */
  openAt(flags, relative, { directory }) {
    return attempt(() => {
      const path = this.#locate(flags, relative);
      if (directory && !lstat(path).isDirectory()) throw new WitError("not-directory");
      return new Descriptor(path, this.#grant, this.#deadline, directory ? undefined : fs.openSync(path, OPEN_FLAGS));
    });
  }

  /** @param {string} relative */
  readlinkAt(relative) {
    return attempt(() => fs.readlinkSync(this.#locate({}, relative)).replaceAll(sep, "/"));
  }

  readDirectory() {
    return attempt(() => new DirectoryEntryStream(fs.readdirSync(this.#path, { withFileTypes: true })));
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
  const getDirectories = () => grants().map(({ path, name }) => [new Descriptor(path, path, deadline), name]);
  return {
    "wasi:filesystem/types": { Descriptor, DirectoryEntryStream },
    "wasi:filesystem/preopens": { getDirectories },
  };
}
