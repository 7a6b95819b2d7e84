// Reads a file through a bare core from any build. Usage: node bare-core.js CORE.wasm

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { transpileBytes } from "@bytecodealliance/jco-transpile";

import { Deadline } from "../src/deadline.js";
import { sourceImports } from "../src/imports.js";
import { memorySource } from "../src/memory.js";

const options = { name: "core", instantiation: "async", wasiShim: false, base64Cutoff: 0 };
const { files, imports } = await transpileBytes(await readFile(process.argv[2]), options);
assert.deepEqual(imports, ["repo-reader:reader/source"]);

const { instantiate } = await import(`data:text/javascript;base64,${Buffer.from(files["core.js"]).toString("base64")}`);
const source = sourceImports(memorySource({ "a.txt": "one\ntwo\n" }), new Deadline(30));
const { tools } = await instantiate((path) => WebAssembly.compile(files[path]), source);
const request = new TextEncoder().encode('{"files":[{"path":"a.txt","line_start":2}]}');
assert.equal(JSON.parse(tools.call("read_repository_files", request, []).text).repository_files[0].content, "two\n");
