// The core composed with the source that reads directories and forges. Only the second can wait for a forge.

import type { Instance } from "./components.js";

export function directoryCore(imports: object): Promise<Instance>;
export function suspendingDirectoryCore(imports: object): Promise<Instance>;
