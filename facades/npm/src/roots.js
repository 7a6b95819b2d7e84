// Which directories are served, and which others the sandbox must see in order to serve them.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";

/** @import { Grant } from "./wasi-filesystem.js" */

const MAX_POINTER_BYTES = 64 << 10;

/** None for what is not there, or may not be seen. @template T @param {() => T} look */
function ifPossible(look) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** @param {string[]} parts */
const stat = (...parts) => ifPossible(() => statSync(join(...parts)));

/** @param {string} directory */
const isBare = (directory) =>
  stat(directory, "HEAD")?.isFile() && stat(directory, "objects")?.isDirectory() && stat(directory, "refs")?.isDirectory();

/** The top of the working tree or bare repository that holds `directory`. @param {string} directory @returns {string | undefined} */
function repositoryAround(directory) {
  if (basename(directory) !== ".git" && (stat(directory, ".git") || isBare(directory))) return directory;
  return dirname(directory) === directory ? undefined : repositoryAround(dirname(directory));
}

/**
 * Whether there is a forge, or a root that is in a repository. With no root, an MCP client may still give one that is.
 * @param {string[]} roots @param {boolean} hasForge
 */
export const mayHaveHistory = (roots, hasForge) => hasForge || roots.length === 0 || roots.some(repositoryAround);

/** How the operator spelled each root. An absolute path in a request or an exclusion may be spelled so too. @type {Map<string, string>} */
const spellings = new Map();

/** The other absolute paths of a root: the operator's, the shell's, and the one from `~`. @param {string} root */
function aliasesOf(root) {
  const aliases = [spellings.get(root) ?? root];
  for (let above = ifPossible(() => process.env.PWD) ?? ""; dirname(above) !== above; above = dirname(above)) {
    if (above !== root && ifPossible(() => realpathSync.native(above)) === root) aliases.push(above);
  }
  const home = `${ifPossible(homedir) ?? sep}${sep}`;
  const fromHome = [root, ...aliases].filter((path) => path.startsWith(home)).map((path) => join("~", path.slice(home.length)));
  return [...new Set([...aliases, ...fromHome])].filter((path) => path !== root);
}

/** The real path of a directory that the operator named. @param {string | URL} given */
export function openRoot(given) {
  if (given === "") throw new Error("a root must not be empty");
  const path = typeof given === "string" ? given.replace(/^~(?=$|[/\\])/, () => homedir()) : given;
  let real;
  try {
    real = realpathSync.native(path);
  } catch (cause) {
    throw new Error(`cannot open the root ${given}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
  if (!statSync(real).isDirectory()) throw new Error(`the root ${given} is not a directory`);
  if (real.split(sep).includes(".git")) throw new Error(`the root ${given} is inside .git, which is never served`);
  if (typeof path === "string" && resolve(path) !== real) spellings.set(real, resolve(path));
  return real;
}

/** Whether this is the home directory or above it, where desktop programs start their servers. @param {string} root */
export function isTooWide(root) {
  const home = ifPossible(() => realpathSync.native(homedir())) ?? "";
  return dirname(root) === root || `${home}${sep}`.startsWith(`${root}${sep}`);
}

/** The repository that `directory` is in, or else `directory` itself, unless that is too wide. @param {string} directory */
export function rootsAround(directory) {
  return [openRoot(repositoryAround(directory) ?? directory)].filter((root) => !isTooWide(root));
}

/** The git directory that a small file names, as `.git` does in a linked worktree. @param {string} file */
function gitDirectoryNamedIn(file) {
  const stats = stat(file);
  if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return undefined;
  const named = ifPossible(() => resolve(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |[\r\n]+$/g, "")));
  return named && stat(named, "HEAD")?.isFile() ? named : undefined;
}

/**
 * The roots, and for each the rest of its repository: the exclusion files above a package of a
 * monorepo are there, and so are its refs and objects.
 * @param {string[]} roots @returns {Grant[]}
 */
export function grantsFor(roots) {
  const portable = (/** @type {string} */ path) => path.replaceAll(sep, "/");
  const supporting = roots.flatMap((root) => {
    const top = repositoryAround(root);
    const own = top && gitDirectoryNamedIn(join(top, ".git"));
    const common = own && gitDirectoryNamedIn(join(own, "commondir"));
    return [top, own, common].flatMap((path) => (path && path !== root ? [path] : []));
  });
  return [
    ...roots.flatMap((root) => [
      { path: root, name: portable(root) },
      ...aliasesOf(root).map((alias) => ({ path: root, name: `alias:${portable(alias)}` })),
    ]),
    // The source offers each grant as a project unless its name leads through `.git`, as this spelling does.
    ...supporting.map((path) => ({ path: realpathSync.native(path), name: `${portable(path)}/.git/..` })),
  ];
}
