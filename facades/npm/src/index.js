export { directorySource } from "#directory";

export { forgeSource } from "./backend.js";
export { Refusal, SourceError } from "./errors.js";
export { createHandler } from "./handler.js";
export { memorySource } from "./memory.js";
export { createReader } from "./reader.js";
