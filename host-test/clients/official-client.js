// Drives a server with the official MCP client, in both eras of the protocol.
// Usage: node official-client.js PLAN_JSON; see host-test/src/served/official.rs for the plan.

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { checkTable } from "../conformance/runner.js";

const plan = JSON.parse(process.argv[2]);
const ERAS = [
  ["2025-11-25", {}],
  ["2026-07-28", { versionNegotiation: { mode: "auto" } }],
];

// The error codes that are no ordinary miss.
const FAILURES = [
  "invalid_request|project_not_found|limit_exceeded|deferred|invalid_path|excluded|unreadable|unsupported|too_large",
  "unauthorized|rate_limited|unavailable",
].join("|");

for (const [version, options] of ERAS) {
  const client = new Client({ name: "repo-reader-test", version: "0" }, options);
  await client.connect(
    plan.url
      ? new StreamableHTTPClientTransport(new URL(plan.url), { requestInit: { headers: plan.headers } })
      : new StdioClientTransport({ command: plan.command, args: plan.args }),
  );
  try {
    assert.equal(client.getNegotiatedProtocolVersion(), version);
    assert.equal(client.getServerVersion().name, "repo-reader");
    assert.ok(client.getInstructions().includes(plan.instructions), client.getInstructions());
    await checkTools(client);
    await checkPaging(client);
    const call = (testCase) => callForText(client, testCase);
    if (plan.cases) console.log(`${version}: ${await checkTable(plan.cases, call)} conformance cases passed`);
  } finally {
    await client.close();
  }
}

async function checkTools(client) {
  const { tools } = await client.listTools();
  const names = tools.map((tool) => tool.name);
  const aboutFiles = ["read_repository_files", "list_repository_files", "search_repository", "outline_repository"];
  const history = ["diff_repository", "log_repository", "blame_repository_file", "list_repository_refs"];
  assert.deepEqual(names, [...aboutFiles, ...history]);
  for (const tool of tools) {
    assert.equal(tool.annotations.readOnlyHint, true);
    assert.equal(tool.annotations.idempotentHint, true);
    assert.equal("outputSchema" in tool, plan.structured);
  }
  await assert.rejects(client.callTool({ name: "write_file", arguments: {} }), { code: -32602 });
}

async function checkPaging(client) {
  const pages = [];
  for (let window = {}; window; ) {
    const request = { project_path: plan.project, files: [{ path: "lines/450.txt", ...window }] };
    const text = await callForText(client, { tool: "read_repository_files", arguments: JSON.stringify(request) });
    const [file] = JSON.parse(text).repository_files;
    pages.push(file.content);
    window = file.metadata.truncated && JSON.parse(file.system_instruction.match(/\{.*\}/)[0]);
  }
  assert.equal(pages.length, 5);
  assert.equal(pages.join(""), Array.from({ length: 450 }, (_, index) => `${index + 1}\n`).join(""));
}

// The client itself checks structured content against the listed output schema.
async function callForText(client, { tool, arguments: text, outcome }) {
  const result = await client.callTool({ name: tool, arguments: JSON.parse(text) });
  assert.deepEqual(result.content.map((block) => block.type), ["text"]);
  const says = (codes) => new RegExp(`(?:"code":"|code="|error )(?:${codes})\\b`).test(result.content[0].text);
  const hasOnlyMisses = !says(FAILURES);
  assert.equal(result.isError, (outcome === "failed" || outcome === "refused") && !hasOnlyMisses, result.content[0].text);
  assert.equal("structuredContent" in result, plan.structured && !result.isError);
  return result.content[0].text;
}
