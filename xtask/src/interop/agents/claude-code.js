// Claude Code, in front of a stand-in model that asks for the calls and keeps their results.

import { randomUUID } from "node:crypto";
import { NOT_FOUND, eventStream, listen } from "./loopback.js";
import { TOOL } from "./user.js";

const NAME = `mcp__repo-reader__${TOOL}`;
const OFFLINE = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
/** Claude Code may offer an MCP tool only once the model has looked it up. */
const LOOK_UP = { id: "toolu_look_up", name: "ToolSearch", input: { query: `select:${NAME}` } };

/**
 * @typedef {{ type: string, text?: string, tool_use_id?: string, content?: string | Block[] }} Block
 * @typedef {{ model: string, tools?: { name: string }[], messages: { content: string | Block[] }[] }} ModelRequest
 */

/** @type {import("./user.js").Agent} */
export default {
  heading: "Claude Code",

  async configure(user, snippet) {
    await user.run("sh", ["-ec", snippet], OFFLINE);
  },

  async call(user, calls) {
    const uses = calls.map((input, index) => ({ id: `toolu_${index}`, name: NAME, input }));
    /** @type {Map<string, string>} the text of each tool result, by the id of its call */
    const results = new Map();
    const url = await listen((request, body) => {
      if (request.url?.split("?")[0] !== "/v1/messages") return NOT_FOUND;
      /** @type {ModelRequest} */
      const { model, tools = [], messages } = JSON.parse(body);
      for (const { tool_use_id: id, content = [] } of messages.flatMap((message) => blocks(message.content))) {
        if (id) results.set(id, blocks(content)[0]?.text ?? "");
      }
      const isOffered = tools.some(({ name }) => name === NAME);
      const unanswered = (isOffered ? uses : [LOOK_UP]).filter(({ id }) => !results.has(id));
      return reply(model, unanswered);
    });
    const variables = { ...OFFLINE, ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: url };
    await user.run(user.agent, ["--print", "Read the files.", "--allowedTools", NAME], variables);
    return uses.flatMap(({ id }) => results.get(id) ?? []);
  },
};

/**
 * @param {string | Block[]} content
 * @returns {Block[]}
 */
function blocks(content) {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/**
 * A streamed message that makes these calls or, given none, ends the turn.
 * @param {string} model
 * @param {{ id: string, name: string, input: object }[]} uses
 */
function reply(model, uses) {
  const calls = uses.map(({ id, name, input }) => ({
    start: { type: "tool_use", id, name, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
  }));
  const done = { start: { type: "text", text: "" }, delta: { type: "text_delta", text: "Done." } };
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
  return eventStream([
    { type: "message_start", message },
    ...(calls.length > 0 ? calls : [done]).flatMap(({ start, delta }, index) => [
      { type: "content_block_start", index, content_block: start },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]);
}
