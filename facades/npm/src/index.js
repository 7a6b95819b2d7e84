export { Refusal, SourceError } from "./errors.js";
export { forgeSource } from "./forge.js";
export { createHandler } from "./handler.js";
export { memorySource } from "./memory.js";
export { createReader } from "./reader.js";
