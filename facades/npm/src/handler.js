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
    router = routes.Router.create({ variables, definitions: service.describe("full"), projects, readsForges: forgeOnly, forgeOnly });
  } catch (error) {
    return async () => routes.misconfigured(error instanceof Error ? error.message : String(error));
  }

  return async (request) => {
    const url = new URL(request.url);
    const head = { method: request.method, path: url.pathname, authority: url.host, headers: [...request.headers] };
    const early = router.admit(head);
    if (early) return early;
    // A body that broke off is refused as an empty one is.
    const body = await readPast(request.body ?? [], router.bodyLimit()).catch(() => new Uint8Array());
    const answers = [];
    for (const call of router.plan(head, body).calls) {
      answers.push(await service.call(call.tool, call.body, call.credentials, request.signal));
    }
    return router.respond(head, body, answers);
  };
}

/** @param {RoutedResponse} routed */
function responseOf({ status, headers, body }) {
  return new Response(body === "" ? null : body, { status, headers });
}
