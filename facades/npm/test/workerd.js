// Bundles a Worker as wrangler does, and runs it in workerd.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { build } from "esbuild";

/** Gives the size that Cloudflare counts: that of all modules together. */
export async function bundle(entry, directory) {
  await build({
    entryPoints: { worker: entry },
    outdir: directory,
    bundle: true,
    minify: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    loader: { ".wasm": "copy" },
  });
  return Buffer.concat(readdirSync(directory).map((name) => readFileSync(join(directory, name)))).length;
}

/** Serves a bundle on loopback, which is also all that it can reach. */
export async function serve(directory, compatibilityDate, variables) {
  const modules = readdirSync(directory).filter((name) => name.endsWith(".wasm"));
  const config = `
    using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "main", worker = .main), (name = "internet", network = (allow = ["local"]))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );
    const main :Workerd.Worker = (
      compatibilityDate = "${compatibilityDate}",
      modules = [
        (name = "worker.js", esModule = embed "worker.js"),
        ${modules.map((name) => `(name = "${name}", wasm = embed "${name}")`)}
      ],
      bindings = [${Object.keys(variables).map((name) => `(name = "${name}", fromEnvironment = "${name}")`)}],
    );`;
  writeFileSync(join(directory, "config.capnp"), config);
  const program = createRequire(import.meta.url)("workerd").default;
  const workerd = spawn(program, ["serve", join(directory, "config.capnp"), "--control-fd=3"], {
    env: variables,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  process.on("exit", () => workerd.kill("SIGKILL"));
  const [line] = await Promise.race([
    once(createInterface(workerd.stdio[3]), "line"),
    once(workerd, "exit").then(([status]) => Promise.reject(new Error(`workerd ended with ${status}`))),
  ]);
  return { url: `http://127.0.0.1:${JSON.parse(line).port}`, pid: workerd.pid, stop: () => workerd.kill("SIGKILL") };
}
