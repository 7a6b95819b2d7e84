// Local directories, through the source component that the plugin has. Workers get `no-directory.js` in its place.

import * as components from "#directory-components";

import { sourceFor } from "./backend.js";
import { cacheImports } from "./cache.js";
import { gitVariables, grantsFor } from "./grants.js";
import { noHistoryImports, noSourceImports } from "./imports.js";
import { perform } from "./job.js";
import { syntaxImports } from "./parser.js";
import { describeRoot, mayHaveHistory, openRoot } from "./roots.js";
import { performInThread } from "./threads/pool.js";
import { filesystemImports } from "./wasi-filesystem.js";
import { wasiImports } from "./wasi.js";

/** @import { Backend } from "./backend.js" */
/** @import { Fetch } from "./wasi-http.js" */

/**
 * The source and the core, joined here and not when the package is built. jco has a fast path, which
 * makes a search three times as quick, only for a component that is not composed and never waits.
 * @param {object} imports
 */
async function directoryCore(imports) {
  const { source, browse, history, setup } = await components.directorySource(imports);
  // Of the files in one result, jco's glue closes the last whenever any is dropped. So each comes alone.
  const { open } = source.Snapshot.prototype;
  source.Snapshot.prototype.open = function (paths) {
    return paths.flatMap((path) => open.call(this, [path]));
  };
  /** @param {object} snapshot @param {string[]} paths */
  const openRuleFiles = (snapshot, paths) => paths.flatMap((path) => browse.openRuleFiles(snapshot, [path]));
  const { tools } = await components.fastCore({
    ...imports,
    "repo-reader:reader/source": source,
    "repo-reader:reader/browse": { ...browse, openRuleFiles },
    "repo-reader:reader/history": history,
  });
  return { tools, setup };
}

/** @type {typeof import("./api.js").directorySource} */
export function directorySource(path) {
  const roots = [openRoot(path)];
  const backend = directoryBackend(() => roots, undefined, mayHaveHistory(roots, false));
  return /** @type {import("./api.js").DirectorySource} */ (sourceFor(backend));
}

/**
 * @param {() => string[]} roots Real paths. It is asked at each call, since an MCP client can change them.
 * @param {Fetch | undefined} fetcher None if there is no forge to read.
 * @param {boolean} hasHistory Whether to offer the tools that need a repository.
 * @returns {Backend}
 */
export function directoryBackend(roots, fetcher, hasHistory) {
  const cache = cacheImports();
  return {
    readsForges: fetcher !== undefined,
    local: () => ({ roots: roots().map(describeRoot), variables: gitVariables() }),
    async run(job, deadline) {
      const imports = { ...cache, ...wasiImports(deadline, fetcher), ...syntaxImports(deadline) };
      if (fetcher) return performInThread("blockingDirectoryAndForgeCore", imports, job, deadline, grantsFor(roots()));
      return perform(await directoryCore({ ...imports, ...filesystemImports(() => grantsFor(roots()), deadline) }), job);
    },
    idleCore: () => components.fastCore({ ...noSourceImports(), ...noHistoryImports(hasHistory), ...syntaxImports() }),
  };
}
