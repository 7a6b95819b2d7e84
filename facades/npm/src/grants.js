// What the sandbox must see besides the roots: the rest of their repositories, and the user's git settings.

import { readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

import { ifPossible, portable, repositoryAround, stat } from "./roots.js";

/** @import { Variables } from "#components" */
/** @import { Grant } from "./wasi-filesystem.js" */

const MAX_FILE_BYTES = 1 << 20;

/** A setting that may name another file. Whether it applies is for the sandbox to judge. */
const FILE_SETTING = /^(?:\s*\[.*\])?\s*(?:path|excludesfile|attributesfile)\s*=\s*"?([^"#;\r\n]*)/gim;

/** Empty unless this is a small file that can be read. @param {string} file */
function textOf(file) {
  const stats = stat(file);
  return (stats?.isFile() && stats.size <= MAX_FILE_BYTES && ifPossible(() => readFileSync(file, "utf8"))) || "";
}

/** `start`, and all that can be reached from there. @param {string[]} start @param {(path: string) => string[]} next */
function reachable(start, next) {
  const found = new Set(start);
  // A set's loop also visits what is added meanwhile. The bound is for links that lead round and round.
  for (const path of found) if (found.size < 256) next(path).forEach((other) => found.add(other));
  return [...found];
}

/** A working tree's own git directory, and the one that it shares. @param {string} top */
function gitDirectories(top) {
  const dotGit = join(top, ".git");
  const own = stat(dotGit)?.isFile() ? resolve(top, textOf(dotGit).replace(/^gitdir: |[\r\n]+$/g, "")) : dotGit;
  const candidates = [top, own, resolve(own, textOf(join(own, "commondir")).trimEnd())];
  return candidates.filter((path) => stat(path, "HEAD")?.isFile());
}

/** The object directories that this one borrows from. @param {string} objects */
function alternates(objects) {
  const paths = textOf(join(objects, "info/alternates")).split(/\r?\n/).map((line) => resolve(objects, line));
  return paths.filter((path) => stat(path, "pack")?.isDirectory());
}

/** The files that a file of settings names. @param {string} file */
function filesNamedIn(file) {
  const values = [...textOf(file).matchAll(FILE_SETTING)].map(([, value]) => value.trim());
  return values.map((value) => resolve(dirname(file), value.replace(/^~(?=\/)/, () => ifPossible(homedir) ?? "~")));
}

/** The variables that say where git's settings are, or give some. @returns {Variables} */
export function gitVariables() {
  const env = ifPossible(() => ({ ...process.env })) ?? {};
  // Git for Windows and Homebrew's git have an `etc` of their own, which the sandbox could not find.
  const bin = (env.PATH ?? env.Path ?? "").split(delimiter).find((bin) => stat(bin, "git") ?? stat(bin, "git.exe"));
  const system = ["..", "../.."].map((up) => resolve(bin ?? "/", up, "etc/gitconfig")).find((file) => stat(file));
  const given = Object.entries(env).filter(([name]) => /^(GIT_CONFIG_|GIT_ATTR_NOSYSTEM$|XDG_CONFIG_HOME$)/.test(name));
  const all = { HOME: ifPossible(homedir), GIT_CONFIG_SYSTEM: system ?? "/etc/gitconfig", ...Object.fromEntries(given) };
  return Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
}

/**
 * The roots and what their repositories need. The exclusion files above a package of a monorepo are
 * outside it, and so are the refs and objects of a linked worktree.
 * @param {string[]} roots @returns {Grant[]}
 */
export function grantsFor(roots) {
  const tops = roots.flatMap((root) => repositoryAround(root) ?? []);
  const git = tops.flatMap(gitDirectories);
  const borrowed = reachable(git.flatMap((path) => alternates(join(path, "objects"))), alternates);

  const { HOME = "/", XDG_CONFIG_HOME, GIT_CONFIG_SYSTEM, GIT_CONFIG_GLOBAL } = Object.fromEntries(gitVariables());
  const usual = [
    ...["config", "ignore", "attributes"].map((name) => join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", name)),
    ...git.flatMap((path) => [join(path, "config"), join(path, "config.worktree")]),
    ...[GIT_CONFIG_GLOBAL || join(HOME, ".gitconfig"), GIT_CONFIG_SYSTEM, "/etc/gitattributes"],
  ];
  // A file that is absent is granted too, so that the sandbox knows it to be absent.
  const settings = reachable(usual, filesNamedIn).filter((file) => !stat(file)?.isDirectory());

  const real = (/** @type {string} */ path) => ifPossible(() => realpathSync.native(path)) ?? path;
  return [
    // A root's path was real when it was opened. If it has become a symlink since, it must not be followed.
    ...roots.map((path) => ({ path, name: portable(path) })),
    ...[...new Set([...tops, ...git, ...borrowed, ...settings])]
      .filter((path) => !roots.includes(path))
      .map((path) => ({ path: real(path), name: portable(path) })),
  ];
}
