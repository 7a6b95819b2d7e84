// Run by a Node that has no JSPI.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createReader, forgeSource } from "repo-reader";

import "./directory.test.js";
import "./reader.test.js";

test("an async source, and the forge source, say what they lack", async () => {
  const reader = await createReader({ source: { read: async () => "text" } });
  await assert.rejects(
    reader.call("read_repository_files", { files: ["a"] }),
    /An async source needs WebAssembly JSPI/,
  );
  await assert.rejects(createReader({ source: forgeSource({}) }), /The forge source needs WebAssembly JSPI/);
});
