// The conformance table through the package.
// Usage: node table.js RUNNER CASES sync|async REPOSITORIES_DIR, or node table.js RUNNER CASES forge

import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { createReader, forgeSource, memorySource } from "repo-reader";

const [runner, cases, mode, repositories] = process.argv.slice(2);
const { checkTable } = await import(pathToFileURL(runner));

const sources = {
  sync(top) {
    const files = fs.readdirSync(top, { recursive: true }).filter((path) => fs.statSync(join(top, path)).isFile());
    return memorySource(Object.fromEntries(files.map((path) => [path, fs.readFileSync(join(top, path))])));
  },
  async: (top) => ({
    async read(path) {
      const stat = await fs.promises.stat(join(top, path)).catch(() => null);
      return stat?.isFile() ? fs.openAsBlob(join(top, path)) : null;
    },
    async list(prefix) {
      const entries = await fs.promises.readdir(join(top, prefix), { withFileTypes: true }).catch(() => []);
      const file = (path) => ({ path, size: fs.statSync(join(top, path)).size });
      return entries.map((entry) => (entry.isDirectory() ? `${prefix}${entry.name}/` : file(prefix + entry.name)));
    },
  }),
};

const passed = await checkTable(cases, async ({ repository, tool, arguments: request, settings }) => {
  const source = mode === "forge" ? forgeSource(process.env) : sources[mode](join(repositories, repository));
  return (await createReader({ source, settings: Object.fromEntries(settings) })).call(tool, request);
});
console.log(`${passed} conformance cases passed on Node ${process.version} (${mode})`);
