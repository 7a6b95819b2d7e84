// What needs JSPI.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { createReader, forgeSource } from "repo-reader";

/** A source of one file, `a`. */
const sourceOf = (content) => ({ read: async (path, context) => (path === "a" ? content(context) : null) });

async function readOne(source, entry = {}, settings = {}) {
  const reader = await createReader({ source, settings });
  return (await reader.readRepositoryFiles({ files: [{ path: "a", ...entry }] }))[0];
}

test("every kind of content reads alike", async () => {
  const text = "one\ntwo é\n";
  const bytes = new TextEncoder().encode(text);
  const byteByByte = () => ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte)));
  for (const content of [
    () => text,
    () => bytes,
    () => bytes.buffer,
    () => new Blob([text]),
    () => new Response(text),
    byteByByte,
  ]) {
    const { content: got, metadata } = await readOne(sourceOf(content), { line_start: -1 });
    assert.deepEqual([got, metadata.size_bytes], ["two é\n", bytes.length]);
  }
});

test("an error page is never served as the file", async () => {
  for (const [status, code] of [
    [404, "not_found"],
    [403, "unauthorized"],
    [429, "rate_limited"],
    [500, "unavailable"],
  ]) {
    assert.equal((await readOne(sourceOf(() => new Response("oops", { status })))).error.code, code);
  }
});

test("a 100 MB stream is read to its tail", async () => {
  const chunk = new TextEncoder().encode(`${"x".repeat(99)}\n`.repeat(1000));
  const stream = () => ReadableStream.from([...Array(1000).fill(chunk), new TextEncoder().encode("end\n")]);
  const { content, metadata } = await readOne(sourceOf(stream), { line_start: -1 });
  assert.deepEqual([content, metadata.total_lines], ["end\n", 1_000_001]);
});

test("a stream that is not read to its end is cancelled", async () => {
  let cancelled = 0;
  const zeros = () =>
    new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(4096)), cancel: () => (cancelled += 1) });
  assert.equal((await readOne(sourceOf(zeros), {}, { limitFileBytes: 1 << 20 })).content, undefined);
  assert.equal(cancelled, 1);
});

test("calls that overlap keep their own answers", async () => {
  const reader = await createReader({ source: sourceOf(({ project }) => sleep(20 - Number(project), project)) });
  const projects = Array.from({ length: 20 }, (_, n) => String(n));
  const results = await Promise.all(
    projects.map((project_path) => reader.readRepositoryFiles({ project_path, files: ["a"] })),
  );
  assert.deepEqual(
    results.map(([file]) => file.content),
    projects,
  );
});

test("a source that never answers meets the time limit, or the caller's signal", async () => {
  const source = { read: () => new Promise(() => {}) };
  await assert.rejects(readOne(source, {}, { limitSeconds: 0.05 }), { code: "limit_exceeded" });
  const caller = new AbortController();
  const call = (await createReader({ source })).readRepositoryFiles({ files: ["a"] }, { signal: caller.signal });
  caller.abort(new Error("enough"));
  await assert.rejects(call, /enough/);
});

test("the forge source sends the right token, and reports a forge that hangs up", async () => {
  const tokens = new Set();
  const forge = createServer((request, response) => {
    const [scheme, credentials] = request.headers.authorization.split(" ");
    tokens.add(scheme === "Basic" ? atob(credentials).split(":")[1] : credentials);
    if (request.url.includes("gone")) request.socket.destroy();
    else response.writeHead(401).end();
  });
  await new Promise((listening) => forge.listen(0, "127.0.0.1", listening));
  try {
    const env = { REPO_READER_GITEA_URL: `http://127.0.0.1:${forge.address().port}`, GITEA_TOKEN: "operators" };
    const reader = await createReader({ source: forgeSource(env) });
    const read = (project_path, options) =>
      reader.call("read_repository_files", { project_path, files: ["a"] }, options);
    assert.equal(reader.tools()[0].name, "read_repository_files");
    assert.match(await read("team/app", { forgeToken: "callers" }), /"code":"unauthorized"/);
    assert.deepEqual([...tokens], ["callers"]);
    assert.match(await read("team/gone"), /"code":"unavailable"/);
    assert.deepEqual([...tokens], ["callers", "operators"]);
  } finally {
    forge.closeAllConnections();
    await new Promise((closed) => forge.close(closed));
  }
  await assert.rejects(
    createReader({ source: forgeSource({ REPO_READER_GITEA_URL: "no url" }) }),
    /REPO_READER_GITEA_URL/,
  );
});
