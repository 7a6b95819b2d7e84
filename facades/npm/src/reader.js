import { Refusal } from "./errors.js";
import { createService } from "./service.js";

/** @import { CallOptions } from "./api.js" */

/** @type {typeof import("./api.js").createReader} */
export async function createReader(options) {
  const service = await createService(options);

  /** @param {string} tool @param {unknown} request @param {CallOptions} options */
  function call(tool, request, { forgeToken, signal } = {}) {
    const bytes = new TextEncoder().encode(typeof request === "string" ? request : JSON.stringify(request));
    // An empty token is still the caller's: it must not become the operator's.
    return service.call(
      tool,
      bytes,
      forgeToken === undefined ? { tag: "operator" } : { tag: "caller", val: forgeToken },
      signal,
    );
  }

  return {
    call: async (tool, request, options) => (await call(tool, request, options)).text,

    async readRepositoryFiles(request, options) {
      const answer = JSON.parse((await call("read_repository_files", { ...request, format: "json" }, options)).text);
      if (answer.error) throw new Refusal(answer.error.code, answer.error.message);
      return answer.repository_files;
    },

    tools: (dialect = "mcp") => JSON.parse(service.describe(dialect)),
  };
}
