// Transpiles the components into `generated/` of a staged copy of this package.
// Usage: node facades/npm/build.js PRODUCTS_DIR STAGE_DIR

import { createHash } from "node:crypto";
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { transpileBytes } from "@bytecodealliance/jco-transpile";

/** @param {string} wit @param {string[]} names */
const within = (wit, names) => names.map((name) => `${wit}#${name}`);

/** @param {string[]} asyncImports @returns {Parameters<typeof transpileBytes>[1]} */
const suspending = (asyncImports) => ({
  asyncMode: "jspi",
  asyncImports,
  asyncExports: ["repo-reader:reader/tools#call"],
});

const SOURCE_WAITS = [
  ...within("repo-reader:reader/source", [
    "[method]project.resolve",
    "[method]snapshot.open",
    "[method]snapshot.children",
    "[method]snapshot.paths-named",
    "[method]file.read",
  ]),
  ...within("repo-reader:reader/browse", ["[method]walk.next", "[method]sweep.open"]),
];
const WASI_WAITS = within("wasi:io/poll", ["poll", "[method]pollable.block"]);

const COMPONENTS = {
  core: { file: "npm-core.wasm", options: { perfSyncFastPath: true } },
  suspendingCore: { file: "npm-core.wasm", options: suspending(SOURCE_WAITS) },
  forgeCore: { file: "npm-forge-core.wasm", options: suspending(WASI_WAITS) },
  routes: { file: "npm-routes.wasm", options: { perfSyncFastPath: true } },
};

const [products, stage] = process.argv.slice(2);
if (!products || !stage) throw new Error("usage: node facades/npm/build.js PRODUCTS_DIR STAGE_DIR");
const generated = join(stage, "generated");
await rm(stage, { recursive: true, force: true });
await mkdir(generated, { recursive: true });
for (const name of ["package.json", "README.md", "src"]) {
  await cp(join(import.meta.dirname, name), join(stage, name), { recursive: true });
}

/** Modules are named for their bytes, so the core ships once though three components hold it. */
const modules = new Set();
const glue = [];
for (const [name, { file, options }] of Object.entries(COMPONENTS)) {
  const { files } = await transpileBytes(await readFile(join(products, file)), {
    name,
    instantiation: "async",
    nodejsCompat: false,
    wasiShim: false,
    base64Cutoff: 0,
    minify: true,
    // Or the error of a WIT result would be thrown as a bare string.
    noComponentErrorWrapping: false,
    emitTypescriptDeclarations: false,
    ...options,
  });
  const own = [];
  for (const [path, bytes] of Object.entries(files).filter(([path]) => path.endsWith(".wasm"))) {
    const id = `module_${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}`;
    await writeFile(join(generated, `${id}.wasm`), bytes);
    modules.add(id);
    own.push(`"${path}": ${id}`);
  }
  await writeFile(join(generated, `${name}.js`), files[`${name}.js`]);
  glue.push(`import * as ${name}Glue from "./${name}.js";
export const ${name} = (imports) => ${name}Glue.instantiate((path) => load({ ${own} }[path]), imports);`);
}

// Workers may not compile at run time, so there a bundler must see each module imported.
const bundled = [...[...modules].map((id) => `import ${id} from "./${id}.wasm";`), "const load = (module) => module;"];
const onDisk = [
  `import { readFile } from "node:fs/promises";`,
  ...[...modules].map((id) => `const ${id} = { url: new URL("./${id}.wasm", import.meta.url) };`),
  "const load = (module) => (module.compiled ??= readFile(module.url).then((bytes) => WebAssembly.compile(bytes)));",
];
await writeFile(join(generated, "bundled.js"), [...bundled, ...glue, ""].join("\n"));
await writeFile(join(generated, "on-disk.js"), [...onDisk, ...glue, ""].join("\n"));
