// Moves bytes between `fetch` types and the routes component, which decides everything.

import { routes as instantiateRoutes } from "#components";

import { createService } from "./service.js";
import { readPast } from "./streams.js";

/** @import { RoutedResponse } from "#components" */
/** @import { ReaderOptions } from "./api.js" */

/** @type {typeof import("./api.js").createHandler} */
export function createHandler(options) {
  /** @type {Awaited<ReturnType<typeof prepare>> | undefined} */
  let handle;
  // Workers must not share a pending promise between requests, so only the result is kept.
  return async (request) => responseOf(await (handle ??= await prepare(options))(request));
}

/** @param {ReaderOptions} options @returns {Promise<(request: Request) => Promise<RoutedResponse>>} */
async function prepare(options) {
  const { routes } = await instantiateRoutes({});
  let service, router;
  try {
    service = await createService(options);
    const { variables, readsForges: forgeOnly } = service;
    const projects = forgeOnly ? "Give project_path as group/project, or paste a project's or a file's URL." : "";
    router = routes.Router.create({ variables, definitions: service.describe("full"), projects, forgeOnly });
  } catch (error) {
    return async () => routes.misconfigured(error instanceof Error ? error.message : String(error));
  }

  return async (request) => {
    const url = new URL(request.url);
    const head = { method: request.method, path: url.pathname, authority: url.host, headers: [...request.headers] };
    const admission = router.admit(head);
    if (admission.tag === "respond") return admission.val;
    // A body that broke off is refused as an empty one is.
    const step = router.route(head, await readPast(request.body ?? [], admission.val).catch(() => new Uint8Array()));
    if (step.tag === "respond") return step.val;
    const { tool, body, credentials, reply } = step.val;
    return router.finish(head, reply, await service.call(tool, body, credentials, request.signal));
  };
}

/** @param {RoutedResponse} routed */
function responseOf({ status, headers, body }) {
  return new Response(body === "" ? null : body, { status, headers });
}
