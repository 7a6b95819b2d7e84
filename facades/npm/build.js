// Transpiles the components into `generated/` of a staged copy of this package.
// Usage: node facades/npm/build.js PRODUCTS_DIR STAGE_DIR

import { createHash } from "node:crypto";
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { transpileBytes } from "@bytecodealliance/jco-transpile";
import { build } from "esbuild";

/** @param {string} wit @param {string[]} names */
const within = (wit, names) => names.map((name) => `${wit}#${name}`);

/** @param {string[]} asyncImports @returns {Parameters<typeof transpileBytes>[1]} */
const suspending = (asyncImports) => ({
  asyncMode: "jspi",
  asyncImports,
  asyncExports: ["repo-reader:reader/tools#call"],
});

const SYNC = { perfSyncFastPath: true };

const SOURCE_WAITS = [
  ...within("repo-reader:reader/source", [
    "[method]project.resolve",
    "[method]snapshot.open",
    "[method]snapshot.children",
    "[method]snapshot.paths-named",
    "[method]file.read",
  ]),
  ...within("repo-reader:reader/browse", ["open-rule-files", "[method]walk.next", "[method]sweep.open"]),
];
const WASI_WAITS = within("wasi:io/poll", ["poll", "[method]pollable.block"]);

/** The components that a Worker can use. */
const PORTABLE = {
  core: { file: "npm-core.wasm", options: SYNC },
  suspendingCore: { file: "npm-core.wasm", options: suspending(SOURCE_WAITS) },
  forgeCore: { file: "npm-forge-core.wasm", options: suspending(WASI_WAITS) },
  routes: { file: "npm-routes.wasm", options: SYNC },
};
const WITH_FILESYSTEM = {
  fastCore: { file: "npm-fast-core.wasm", options: SYNC },
  directorySource: { file: "npm-directory-source.wasm", options: SYNC },
  // These two run in a thread, where an import blocks until it has its answer.
  blockingForgeCore: { file: "npm-forge-core.wasm", options: SYNC },
  blockingDirectoryAndForgeCore: { file: "npm-directory-core.wasm", options: SYNC },
};
/** The core calls for a parser in the middle of a call, so these are instantiated without waiting. */
const AT_ONCE = { ...SYNC, instantiation: /** @type {const} */ ("sync") };
const PARSERS = {
  parser: { file: "repo-reader-syntax.wasm", options: AT_ONCE },
  workerParser: { file: "npm-worker-parser.wasm", options: AT_ONCE },
};

const [products, stage] = process.argv.slice(2);
if (!products || !stage) throw new Error("usage: node facades/npm/build.js PRODUCTS_DIR STAGE_DIR");
const generated = join(stage, "generated");
await rm(stage, { recursive: true, force: true });
await mkdir(generated, { recursive: true });
for (const name of ["package.json", "README.md", "src"]) {
  await cp(join(import.meta.dirname, name), join(stage, name), { recursive: true });
}

const undiciLicence = await readFile(new URL("LICENSE", import.meta.resolve("undici")), "utf8");
await build({
  stdin: { contents: `export { EnvHttpProxyAgent, fetch } from "undici";`, resolveDir: import.meta.dirname },
  outfile: join(generated, "undici.cjs"),
  banner: { js: `/* undici\n\n${undiciLicence}*/` },
  platform: "node",
  bundle: true,
  minify: true,
  keepNames: true,
});

/**
 * Writes a component's glue and its core modules. A module is named for its bytes, so one that
 * several components hold ships once.
 * @param {[string, { file: string, options: Parameters<typeof transpileBytes>[1] }]} component
 */
async function transpile([name, { file, options }]) {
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
  // The glue tests for JSPI by calling it. Where it is missing, V8 would parse all the glue again to
  // word each TypeError, which is 30 ms for every instance.
  const glue = new TextDecoder().decode(files[`${name}.js`]).replaceAll(".promising(", ".promising?.(");
  await writeFile(join(generated, `${name}.js`), glue);
  const modules = [];
  for (const [path, bytes] of Object.entries(files).filter(([path]) => path.endsWith(".wasm"))) {
    const id = `module_${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}`;
    // npx unpacks a tarball at every start, so the largest module stays compressed until it is needed.
    if (name === "parser") await writeFile(join(generated, `${id}.wasm.gz`), gzipSync(bytes));
    else await writeFile(join(generated, `${id}.wasm`), bytes);
    modules.push({ path, id });
  }
  return { name, ids: modules.map(({ id }) => id), byPath: `{ ${modules.map(({ path, id }) => `"${path}": ${id}`)} }` };
}

const portable = await Promise.all(Object.entries(PORTABLE).map(transpile));
const all = [...portable, ...(await Promise.all(Object.entries(WITH_FILESYSTEM).map(transpile)))];
const [parser, workerParser] = await Promise.all(Object.entries(PARSERS).map(transpile));

/** @param {typeof all} components */
const modulesOf = (components) => [...new Set(components.flatMap(({ ids }) => ids))];

// Workers may not compile at run time, so there a bundler must see each module imported.
const bundled = [
  ...modulesOf([...portable, workerParser]).map((id) => `import ${id} from "./${id}.wasm";`),
  ...portable.map(({ name, byPath }) => `import * as ${name}Glue from "./${name}.js";
export const ${name} = (imports) => ${name}Glue.instantiate((path) => (${byPath})[path], imports);`),
  `import * as parserGlue from "./workerParser.js";
export const parser = (imports) => parserGlue.instantiate((path) => (${workerParser.byPath})[path], imports);`,
];
// Elsewhere a component is loaded when it is first used, which keeps the command's start short.
const onDisk = [
  `import { readFile } from "node:fs/promises";`,
  `import { readFileSync } from "node:fs";`,
  `import { gunzipSync } from "node:zlib";`,
  ...modulesOf([...all, parser]).map((id) => `const ${id} = { url: new URL("./${id}.wasm", import.meta.url) };`),
  "const load = (module) => (module.compiled ??= readFile(module.url).then((bytes) => WebAssembly.compile(bytes)));",
  ...all.map(({ name, byPath }) => `export const ${name} = async (imports) =>
  (await import("./${name}.js")).instantiate((path) => load(${byPath}[path]), imports);`),
  `const loadNow = (module) =>
  (module.compiledNow ??= new WebAssembly.Module(gunzipSync(readFileSync(new URL(module.url + ".gz")))));`,
  `import * as parserGlue from "./parser.js";
export const parser = (imports) => parserGlue.instantiate((path) => loadNow(${parser.byPath}[path]), imports);`,
];
await writeFile(join(generated, "bundled.js"), `${bundled.join("\n")}\n`);
await writeFile(join(generated, "on-disk.js"), `${onDisk.join("\n")}\n`);
