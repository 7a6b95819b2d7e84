// Run by a Node that has no JSPI.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createReader } from "repo-reader";

import "./directory.test.js";
import "./reader.test.js";

test("an async source says what it lacks", async () => {
  const reader = await createReader({ source: { read: async () => "text" } });
  await assert.rejects(
    reader.call("read_repository_files", { files: ["a"] }),
    /An async source needs WebAssembly JSPI/,
  );
});
