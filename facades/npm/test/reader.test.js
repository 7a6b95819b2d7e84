// What holds with JSPI and without.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createHandler, createReader, memorySource, Refusal, SourceError } from "repo-reader";

const source = memorySource({ "a.txt": "hello\n", "logs/run.log": "log\n" });
const firstObjectIn = (hint) => JSON.parse(hint.match(/\{.*\}/)[0]);

test("a call gives the rendered text", async () => {
  const reader = await createReader({ source });
  assert.equal(
    await reader.call("read_repository_files", { files: ["a.txt"] }),
    '{"repository_files":[{"path":"a.txt","ref":":worktree","metadata":{"total_lines":1,' +
      '"returned_lines":{"start":1,"end":1},"truncated":false},"content":"hello\\n"}]}',
  );
});

test("the typed read gives values whatever the default format, and throws a refusal", async () => {
  const reader = await createReader({ source, settings: { format: "xml" } });
  const [found, missing] = await reader.readRepositoryFiles({ files: ["a.txt", "b.txt"] });
  assert.deepEqual([found.content, missing.error.code], ["hello\n", "not_found"]);
  await assert.rejects(
    reader.readRepositoryFiles({ files: [] }),
    (error) => error instanceof Refusal && error.code === "invalid_request",
  );
});

test("definitions come in each dialect, and state the operator's defaults", async () => {
  const reader = await createReader({ source, settings: { defaultLines: 77 } });
  assert.deepEqual(
    reader.tools().map((tool) => tool.name),
    ["read_repository_files", "list_repository_files", "search_repository"],
  );
  assert.match(JSON.stringify(reader.tools("anthropic")[0]), /77.*input_schema|input_schema.*77/);
  assert.throws(() => reader.tools("other"), /no dialect 'other'/);
});

test("exclusions from the environment and the settings add up", async () => {
  const reader = await createReader({
    source,
    env: { REPO_READER_EXCLUDE: "*.log", BUCKET: {} },
    settings: { exclude: ["a.*"] },
  });
  const results = await reader.readRepositoryFiles({ files: ["a.txt", "logs/run.log"] });
  assert.deepEqual(
    results.map((result) => result.error?.code),
    ["excluded", "excluded"],
  );
});

test("wrong options are named at once", async () => {
  await assert.rejects(createReader({}), /source must be/);
  await assert.rejects(createReader({ source, settings: { maxByte: 1 } }), /no setting maxByte/);
  await assert.rejects(createReader({ source, settings: { maxBytes: -1 } }), /max-bytes is '-1'/);
  await assert.rejects(createReader({ source, settings: { limitSeconds: "soon" } }), /LIMIT_SECONDS/);
  assert.throws(() => memorySource({ "./a": "" }), /not a plain relative path/);
});

test("settings have the syntax that they have in every product", async () => {
  const secrets = memorySource({ ".env": "KEY=1\n" });
  const env = { REPO_READER_BUILTIN_EXCLUSIONS: "no", REPO_READER_LIMIT_SECONDS: " " };
  const [file] = await (await createReader({ source: secrets, env })).readRepositoryFiles({ files: [".env"] });
  assert.equal(file.content, "KEY=1\n");
  await assert.rejects(createReader({ source, env: { REPO_READER_LIMIT_SECONDS: "0x10" } }), /number of seconds/);
});

test("a source's own error reaches the caller, and any other only the log", async () => {
  const errors = { "busy.txt": new SourceError("rate_limited", "Wait 5 s."), "broken.txt": new Error("token=secret") };
  const read = (path) => {
    if (errors[path]) throw errors[path];
    return source.read(path);
  };
  const [log, logged] = [console.error, []];
  console.error = (_, error) => logged.push(error);
  const reader = await createReader({ source: { read } });
  const results = await reader
    .readRepositoryFiles({ files: ["busy.txt", "broken.txt", "a.txt"] })
    .finally(() => (console.error = log));
  assert.deepEqual(
    results.map((result) => result.error ?? result.content),
    [
      { code: "rate_limited", message: "Wait 5 s." },
      { code: "unavailable", message: "The source failed. The operator's log says why." },
      "hello\n",
    ],
  );
  assert.deepEqual(logged, [errors["broken.txt"]]);
});

test("a source that only reads says that it cannot list", async () => {
  const reader = await createReader({ source: { read: source.read } });
  assert.equal(JSON.parse(await reader.call("list_repository_files", {})).error.code, "unsupported");
});

test("a source with resolve has refs", async () => {
  const versions = { HEAD: "2", v1: "1" };
  const reader = await createReader({
    source: {
      resolve: (ref) => versions[ref],
      read: (path, { project, commit }) => (path === "v" ? `${project}@${commit}` : null),
    },
  });
  const files = ["v", { path: "v", ref: "v1" }, { path: "v", ref: "v9" }];
  const results = await reader.readRepositoryFiles({ project_path: "p", files });
  assert.deepEqual(
    results.map((result) => result.content ?? result.error.code),
    ["p@2", "p@1", "ref_not_found"],
  );
});

test("paging a listing gives every path once, in git's order", async () => {
  const paths = Array.from({ length: 1500 }, (_, n) => `d${n % 3}/${["a", "a.b/c", "\uffee", "🎉"][n % 4]}${n}`);
  const reader = await createReader({ source: memorySource(Object.fromEntries(paths.map((path) => [path, ""]))) });
  const listed = [];
  for (let more = {}; more;) {
    const page = JSON.parse(await reader.call("list_repository_files", { glob: "*", max_bytes: 9000, ...more }));
    listed.push(...page.entries.filter((entry) => entry.type === "file").map((entry) => entry.path));
    more = page.truncated && firstObjectIn(page.system_instruction);
  }
  const bytes = (path) => new TextEncoder().encode(path).reduce((text, byte) => text + String.fromCharCode(byte), "");
  assert.deepEqual(
    listed,
    paths.sort((a, b) => (bytes(a) < bytes(b) ? -1 : 1)),
  );
});

test("a file and a directory of like names keep their places wherever a page ends", async () => {
  const paths = ["lib-x", "lib.rs", "lib/a", "lib0", "src", "src.rs", "z"];
  const reader = await createReader({ source: memorySource(Object.fromEntries(paths.map((path) => [path, ""]))) });
  for (let max_bytes = 300; max_bytes < 500; max_bytes += 20) {
    const listed = [];
    for (let more = {}; more;) {
      const page = JSON.parse(await reader.call("list_repository_files", { depth: 9, max_bytes, ...more }));
      listed.push(...page.entries.map((entry) => entry.path));
      more = page.truncated && firstObjectIn(page.system_instruction);
    }
    assert.deepEqual(listed, ["lib-x", "lib.rs", "lib", ...paths.slice(2)]);
  }
});

test("exclusion files count in every directory, cost no listing, and hold no directives", async () => {
  const stored = memorySource({
    ".aiignore": "#!prefix a/b\n",
    "pkg/.geminiignore": "x\n",
    "pkg/.rooignore": "y\n",
    ...Object.fromEntries(["x", "y", "z"].map((name) => [`pkg/${name}`, name])),
  });
  const asked = [];
  const reader = await createReader({
    source: { read: (path) => (asked.push(path), stored.read(path)), list: () => assert.fail("a listing") },
    settings: { exclude: ["#!prefix c"], exclusionFiles: [".geminiignore", ".rooignore"] },
  });
  const results = await reader.readRepositoryFiles({ files: ["pkg/x", "pkg/y", "pkg/z"] });
  assert.deepEqual(
    results.map((result) => result.content ?? result.error.code),
    ["excluded", "excluded", "z"],
  );
  assert.ok(!asked.some((path) => path.includes("..")));
});

test("a sync source that never ends meets the time limit", async () => {
  const endless = { read: () => null, list: (prefix) => [`${prefix}a/`, `${prefix}b/`].slice(0, 2 * (prefix.length < 99)) };
  const reader = await createReader({ source: endless, settings: { limitSeconds: 0.2 } });
  const page = JSON.parse(await reader.call("list_repository_files", { glob: "*.none" }));
  assert.ok(page.truncated || page.error.code === "limit_exceeded", JSON.stringify(page));
});

test("the handler guards its routes", async () => {
  const handle = createHandler({ source, env: { REPO_READER_ACCESS_TOKEN: "open-sesame" } });
  const post = (body, headers = { authorization: "Bearer open-sesame" }) =>
    handle(new Request("http://reader.test/v1/tools/read_repository_files", { method: "POST", body, headers }));
  const served = await post('{"files":["a.txt"],"format":"xml"}');
  assert.match(served.headers.get("content-type"), /^application\/xml/);
  assert.match(await served.text(), /<content>hello\n<\/content>/);
  assert.equal((await post("{}", {})).status, 401);
  assert.equal((await post(" ".repeat(2 << 20))).status, 413);
  const wrong = await createHandler({ source, settings: { format: "yaml" } })(
    new Request("http://reader.test/healthz"),
  );
  assert.equal(wrong.status, 500);
  assert.match(await wrong.text(), /use json, xml or text/);
});

test("a guard or rule of the wrong type is an error, never ignored", async () => {
  const wrong = [{ env: { REPO_READER_EXCLUDE: ["*.log"] } }, { settings: { exclude: [/log/] } }, { exclude: ["*.log"] }];
  for (const options of wrong) await assert.rejects(createReader({ source, ...options }), TypeError);
  const handler = createHandler({ source, env: { REPO_READER_ACCESS_TOKEN: {}, BUCKET: {} } });
  assert.equal((await handler(new Request("http://localhost/healthz"))).status, 500);
});

test("a broken body and an unknown error code get answers", async () => {
  const body = new ReadableStream({ pull: (controller) => controller.error(new Error("cut")) });
  const request = new Request("http://localhost/v1/tools/read_repository_files", { method: "POST", body, duplex: "half" });
  assert.equal((await createHandler({ source })(request)).status, 400);

  const read = (path) => {
    if (path === "a") throw new SourceError("no_such_code", "Said the source.");
    return null;
  };
  const [{ error }] = await (await createReader({ source: { read } })).readRepositoryFiles({ files: ["a"] });
  assert.deepEqual(error, { code: "unavailable", message: "Said the source." });
});

test("a symbol is read by its name, and a file that defeats the parser fails alone", async () => {
  const files = { "a.js": "(".repeat(1_000_000), "b.swift": "// Adds.\nfunc add() {\n}\nfunc other() {}\n" };
  const reader = await createReader({ source: memorySource(files) });
  const [file] = await reader.readRepositoryFiles({ files: [{ symbol: "add" }] });
  assert.deepEqual([file.path, file.content], ["b.swift", "// Adds.\nfunc add() {\n}\n"]);
  const outline = JSON.parse(await reader.call("outline_repository", {}));
  assert.deepEqual([outline.skipped[0].path, outline.files[0].symbols.length], ["a.js", 2]);
});
