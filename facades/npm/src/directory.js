// Local directories, through the source component that the plugin has. Workers get `no-directory.js` in its place.

import { directoryCore, suspendingDirectoryCore } from "#directory-components";

import { sourceFor } from "./backend.js";
import { NeedsJspi } from "./errors.js";
import { grantsFor, openRoot } from "./roots.js";
import { hasJspi } from "./steps.js";
import { filesystemImports } from "./wasi-filesystem.js";
import { wasiImports } from "./wasi.js";

/** @import { Backend } from "./backend.js" */

/** @type {typeof import("./api.js").directorySource} */
export function directorySource(path) {
  const roots = [openRoot(path)];
  return /** @type {import("./api.js").DirectorySource} */ (sourceFor(directoryBackend(() => roots, false)));
}

/**
 * @param {() => string[]} roots Real paths. It is asked at each call, since an MCP client can change them.
 * @param {boolean} readsForges
 * @returns {Backend}
 */
export function directoryBackend(roots, readsForges) {
  if (readsForges && !hasJspi) throw new NeedsJspi("Reading a forge", "leave the forge's flag and variable out");
  const component = readsForges ? suspendingDirectoryCore : directoryCore;
  return {
    readsForges,
    instantiate: (deadline) =>
      component({ ...wasiImports(deadline), ...filesystemImports(() => grantsFor(roots()), deadline) }),
  };
}
