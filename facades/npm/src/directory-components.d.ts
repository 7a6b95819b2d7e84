// The components that no Worker carries.

import type { Instance } from "./components.js";

/** The source that reads directories. It cannot wait for a forge. */
export function directorySource(imports: object): Promise<{
  source: { Snapshot: { prototype: { open(paths: string[]): unknown[] } } };
  browse: { openRuleFiles(snapshot: object, paths: string[]): unknown[] };
  history: object;
  setup: Instance["setup"];
}>;

/** The core, built for speed. */
export function fastCore(imports: object): Promise<Instance>;

/** The core composed with a source that reads forges. Its imports must not return promises. */
export function blockingForgeCore(imports: object): Promise<Instance>;

/** The same with a source that reads directories too. */
export function blockingDirectoryAndForgeCore(imports: object): Promise<Instance>;
