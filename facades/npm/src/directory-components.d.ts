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

/** The two composed, so that they can wait for a forge. It needs JSPI. */
export function directoryAndForgeCore(imports: object): Promise<Instance>;
