// Which directories are served.

import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";

/** The directories of git and its kin, whose stores may hold a remote's password. */
const VCS_DIRECTORY = /^\.(git|jj|hg|svn|sl)$/i;

/** None for what is not there, or may not be seen. @template T @param {() => T} look */
export function ifPossible(look) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** @param {string[]} parts */
export const stat = (...parts) => ifPossible(() => statSync(join(...parts)));

/** @param {string} directory */
const isBare = (directory) =>
  stat(directory, "HEAD")?.isFile() && stat(directory, "objects")?.isDirectory() && stat(directory, "refs")?.isDirectory();

/** Whether this is the top of a working tree, or a bare repository. @param {string} directory */
export const isTop = (directory) => basename(directory) !== ".git" && Boolean(stat(directory, ".git") || isBare(directory));

/** A path as the sandbox spells it. @param {string} path */
export const portable = (path) => path.replaceAll(sep, "/");

/** The top of the working tree or bare repository that holds `directory`. @param {string} directory @returns {string | undefined} */
export function repositoryAround(directory) {
  if (isTop(directory)) return directory;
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
  const store = real.split(sep).find((name) => VCS_DIRECTORY.test(name));
  if (store) throw new Error(`the root ${given} is inside ${store}, which is never served`);
  if (typeof path === "string" && resolve(path) !== real) spellings.set(real, resolve(path));
  return real;
}

/** Whether this is the home directory or above it, where desktop programs start their servers. @param {string} root */
export function isTooWide(root) {
  const home = ifPossible(() => realpathSync.native(homedir())) ?? "";
  return dirname(root) === root || `${home}${sep}`.startsWith(`${root}${sep}`);
}

/** A root for the source's `setup`. It may stand alone, as the repository around it is granted if there is one. @param {string} root */
export const describeRoot = (root) => ({ path: portable(root), aliases: aliasesOf(root).map(portable), mayStandAlone: true });
