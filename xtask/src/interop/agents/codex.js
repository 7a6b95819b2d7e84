// Codex, through its app server, which calls a tool on request and needs no model.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { TIMEOUT_MS, TOOL, write } from "./user.js";

/** @type {import("./user.js").Agent} */
export default {
  heading: "Codex",

  async configure(user, snippet) {
    write(user.home, ".codex/config.toml", snippet);
  },

  async call(user, calls) {
    const options = { cwd: user.repository, env: user.environment, timeout: TIMEOUT_MS };
    const codex = spawn(user.agent, ["app-server"], options);
    const [exited, log] = [once(codex, "exit"), text(codex.stderr)];
    const lines = createInterface(codex.stdout)[Symbol.asyncIterator]();
    let lastId = 0;

    /** @param {object} message */
    const send = (message) => codex.stdin.write(`${JSON.stringify(message)}\n`);

    /**
     * @param {string} method
     * @param {object} params
     */
    async function request(method, params) {
      send({ id: ++lastId, method, params });
      for (;;) {
        const line = await lines.next();
        if (line.done) assert.fail(`Codex ended without answering ${method}:\n${await log}`);
        const message = JSON.parse(line.value);
        if (message.id !== lastId || message.method) continue;
        assert(!message.error, `${method} failed: ${JSON.stringify(message.error)}`);
        return message.result;
      }
    }

    try {
      const clientInfo = { name: "xtask", version: "0" };
      await request("initialize", { clientInfo, capabilities: { experimentalApi: true } });
      send({ method: "initialized" });
      const { thread } = await request("thread/start", {});
      const answers = [];
      for (const call of calls) {
        const params = { threadId: thread.id, server: "repo-reader", tool: TOOL, arguments: call };
        answers.push((await request("mcpServer/tool/call", params)).content[0].text);
      }
      return answers;
    } finally {
      codex.kill();
      await exited;
    }
  },
};
