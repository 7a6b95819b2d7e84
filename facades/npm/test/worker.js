// The example Worker, built from the installed package, in workerd in front of a forge.
// Usage: node worker.js PROJECT_DIR BUNDLE_DIR CASES, with the address and the token of a Gitea or a git host set.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { checkTable } from "../../../host-test/conformance/runner.js";
import { bundle, serve } from "./workerd.js";

const [project, directory, cases] = process.argv.slice(2);
const kind = process.env.REPO_READER_GIT_URL ? "GIT" : "GITEA";
const [address, token] = [process.env[`REPO_READER_${kind}_URL`], process.env[`${kind}_TOKEN`]];
const operator = { authorization: "Bearer test-access-token" };

const size = await bundle(join(project, "worker.js"), directory);
console.log(`the bundle is ${size} bytes`);

// Only the directory source imports wasi:filesystem, in its glue and in its module alike.
for (const name of readdirSync(directory)) {
  assert.ok(!readFileSync(join(directory, name)).includes("wasi:filesystem"), `${name} holds the directory source`);
}

const [, date] = readFileSync(join(project, "wrangler.toml"), "utf8").match(/compatibility_date = "(.*)"/);
const worker = await serve(directory, date, {
  [`REPO_READER_${kind}_URL`]: address,
  [`${kind}_TOKEN`]: token,
  REPO_READER_ACCESS_TOKEN: "test-access-token",
});
const post = (tool, body, headers) => fetch(`${worker.url}/v1/tools/${tool}`, { method: "POST", body, headers });

const passed = await checkTable(cases, async ({ tool, arguments: request, outcome }) => {
  const response = await post(tool, request, operator);
  const text = await response.text();
  assert.equal(response.ok, outcome !== "refused", text);
  return text;
});
console.log(`${passed} conformance cases passed in workerd`);

const table = JSON.parse(readFileSync(cases, "utf8"));
const paged = table.find(({ name }) => name === "the default window is 100 lines, with three bullets");

// The repositories are private, so only a token opens them, however calls overlap.
const callers = [
  [{}, false],
  [{ "x-forge-token": token }, true],
  [{ "x-forge-token": "wrong" }, false],
  [operator, true],
];
await Promise.all(
  [...callers, ...callers, ...callers].map(async ([headers, isServed]) => {
    const response = await post(paged.tool, paged.arguments, headers);
    assert.deepEqual([response.status, (await response.text()) === paged.answer], [isServed ? 200 : 401, isServed]);
  }),
);

// Each file of that repository is in another language. The table has the keys of TOML.
const languages = JSON.parse(paged.arguments).project_path.replace(/sample$/, "languages");
const outline = await (await post("outline_repository", JSON.stringify({ project_path: languages }), operator)).json();
assert.deepEqual(
  outline.files.map(({ symbols }) => symbols[0].symbol),
  Array(15).fill("f"),
);

const client = join(import.meta.dirname, "../../../host-test/clients/official-client.js");
const { project_path } = JSON.parse(paged.arguments);
const plan = {
  url: `${worker.url}/mcp`,
  headers: operator,
  project: project_path,
  instructions: "project_path",
  structured: false,
};
execFileSync(process.execPath, [client, JSON.stringify(plan)], { stdio: "inherit" });
console.log("the official MCP client paged through a file in both eras");
worker.stop();

assert.ok(size <= 64 << 20, "the bundle is over Cloudflare's limit of 64 MiB");
