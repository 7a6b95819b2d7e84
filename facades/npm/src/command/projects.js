// The command's local projects: the operator's, else the repository around the current directory, else an
// MCP client's, else the current directory.

import { fileURLToPath } from "node:url";

import { ifPossible, isTooWide, isTop, openRoot, repositoryAround } from "../roots.js";

export class Projects {
  #fallback;
  #isSystemDirectory;

  /**
   * @param {string[]} named
   * @param {(path: string, isRepository: boolean) => boolean} isSystemDirectory Which directories only `named` may hold.
   */
  constructor(named, isSystemDirectory) {
    this.#isSystemDirectory = isSystemDirectory;
    const top = repositoryAround(process.cwd());
    // A repository of dotfiles at home is not the project of every directory below it.
    const around = () => this.#allowed([top && !isTooWide(top) ? top : process.cwd()]);
    /** Real paths. */
    this.roots = this.#fallback = named.length > 0 ? [...new Set(named.map(openRoot))] : around();
    /** Whether a client that offers roots is asked for them. */
    this.followsClient = named.length === 0 && !this.roots.some(isTop);
  }

  /** Takes those of a client's roots that are directories here, and not off limits. @param {string[]} uris */
  adopt(uris) {
    const offered = this.#allowed(uris.flatMap((uri) => ifPossible(() => fileURLToPath(uri)) ?? []));
    this.roots = offered.length > 0 ? offered : this.#fallback;
  }

  /** @param {string[]} paths */
  #allowed(paths) {
    const roots = paths.flatMap((path) => ifPossible(() => openRoot(path)) ?? []);
    return roots.filter((root) => !isTooWide(root) && !this.#isSystemDirectory(root, isTop(root)));
  }

  /** A sentence for a model that names them. */
  describe() {
    if (this.roots.length === 0) return "There are no local projects.";
    if (this.roots.length === 1) return `The local project is ${this.roots[0]}.`;
    return `The local projects are ${this.roots.join(", ")}. Give one as project_path.`;
  }
}
