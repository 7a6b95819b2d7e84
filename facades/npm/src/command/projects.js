// The command's local projects: the operator's, else the one around the current directory, else an MCP client's.

import { fileURLToPath } from "node:url";

import { isTooWide, openRoot, rootsAround } from "../roots.js";

export class Projects {
  /** @param {string[]} named */
  constructor(named) {
    /** Real paths. */
    this.roots = named.length > 0 ? named.map(openRoot) : rootsAround(process.cwd());
    /** The command was started where there is nothing to serve, so it falls to the client to say. */
    this.followsClient = this.roots.length === 0;
  }

  /** Takes those of a client's roots that are directories here, and not off limits. @param {unknown} offered */
  adopt(offered) {
    this.roots = (Array.isArray(offered) ? offered : []).flatMap((root) => {
      try {
        return [openRoot(fileURLToPath(root.uri))].filter((path) => !isTooWide(path));
      } catch {
        return [];
      }
    });
  }

  /** A sentence for a model that names them. */
  describe() {
    const roots = [...new Set(this.roots)];
    if (this.followsClient) return "The local projects are the client's roots, if it offers any.";
    if (roots.length === 1) return `The local project is ${roots[0]}.`;
    return `The local projects are ${roots.join(", ")}. Give one as project_path.`;
  }
}
