// HTTP servers that stand in for forges and models.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** @typedef {{ status: number, type: string, body: string }} Reply */

/** @type {Reply} */
export const NOT_FOUND = { status: 404, type: "application/json", body: '{"message":"Not Found"}' };

/**
 * Serves until the process ends, without keeping it alive.
 * @param {(request: import("node:http").IncomingMessage, body: string) => Reply} answer
 * @returns {Promise<string>} the server's URL
 */
export async function listen(answer) {
  const server = createServer(async (request, response) => {
    try {
      const { status, type, body } = answer(request, await text(request));
      response.writeHead(status, { "content-type": type }).end(body);
    } catch (error) {
      // A 400 ends the agent's run. A crash here would leave it running, and retrying.
      console.error(error);
      response.writeHead(400).end();
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}

/**
 * Server-sent events, each named by its `type` if it has one.
 * @param {Record<string, unknown>[]} events
 * @returns {Reply}
 */
export function eventStream(events) {
  const frames = events.map((event) => {
    const name = event.type ? `event: ${event.type}\n` : "";
    return `${name}data: ${JSON.stringify(event)}\n\n`;
  });
  return { status: 200, type: "text/event-stream", body: frames.join("") };
}
