import { createHandler, forgeSource } from "repo-reader";

/** @type {ReturnType<typeof createHandler> | undefined} */
let handle;

export default {
  /** @param {Request} request @param {Record<string, string>} env */
  fetch(request, env) {
    handle ??= createHandler({ source: forgeSource(env) });
    return handle(request);
  },
};
