#!/usr/bin/env node
// The `repo-reader` command. The routes component reads its flags, as it does every setting.

import { lstatSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname } from "node:path";

import { routes as instantiateRoutes } from "#components";

import { directoryBackend } from "../directory.js";
import { ifPossible, mayHaveHistory, stat } from "../roots.js";
import { startService } from "../service.js";
import { readPast } from "../streams.js";
import { serve } from "./mcp.js";
import { fetchAsGitDoes } from "./network.js";
import { Projects } from "./projects.js";

const EXIT_STATUS = { served: 0, partial: 1, failed: 1, refused: 2 };

/** On a terminal, shows control characters and those that reorder text instead of obeying them. @param {NodeJS.WriteStream} stream @param {string} text */
function print(stream, text) {
  const escape = (/** @type {string} */ character) => `\\u{${character.charCodeAt(0).toString(16)}}`;
  const harmless = () => text.replaceAll("\r\n", "\n").replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, escape);
  stream.write(`${stream.isTTY ? harmless() : text}\n`);
}

/** The text of one of the operator's exclusion files. Rules that cannot be read stop the command. @param {string} file */
function rulesIn(file) {
  try {
    if (!stat(dirname(file))?.isDirectory() || !lstatSync(file, { throwIfNoEntry: false })) return [];
    return [new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file))];
  } catch (cause) {
    throw new Error(`reading the rules in ${file}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

async function main() {
  const { commandLine, routes } = await instantiateRoutes({});
  const variables = /** @type {[string, string][]} */ (Object.entries(process.env));
  const exclusions = commandLine.exclusionFiles(ifPossible(homedir), process.env.XDG_CONFIG_HOME).flatMap(rulesIn);
  const request = commandLine.parse(process.argv.slice(2), variables, exclusions, delimiter);
  if (request.tag === "print") return print(process.stdout, request.val);

  const { command, configuration, roots, forges, callLimit, requestLimit } = request.val;
  // A person chose the directory that they stand in, but a client may have started a server anywhere.
  const projects = new Projects(roots, command.tag === "mcp" ? commandLine.isSystemDirectory : () => false);
  const fetcher = forges !== undefined && command.tag !== "schema" ? fetchAsGitDoes : undefined;
  /** @param {boolean} isForAnyProject Whether to offer the tools that these projects cannot serve. */
  const start = (isForAnyProject) => {
    const hasHistory = isForAnyProject || mayHaveHistory(projects.roots, forges !== undefined);
    return startService(directoryBackend(() => projects.roots, fetcher, hasHistory), configuration);
  };
  if (command.tag === "mcp") {
    /** @param {boolean} withClientRoots */
    const startServer = async (withClientRoots) => {
      const service = await start(withClientRoots);
      const local = withClientRoots ? "The local projects are the client's roots." : projects.describe();
      const deployment = { definitions: service.describe("full"), projects: `${local} ${forges ?? ""}`, forgeOnly: false };
      const { variables } = configuration;
      return { service, router: routes.Router.create({ ...deployment, readsForges: forges !== undefined, variables }) };
    };
    return serve(startServer, projects, callLimit);
  }
  // Definitions that are printed with no project named may be for use anywhere.
  const service = await start(command.tag === "schema" && roots.length === 0 && forges === undefined);
  if (command.tag === "schema") return print(process.stdout, service.describe(command.val));

  if (process.stdin.isTTY) print(process.stderr, "repo-reader: type a JSON request, then end the input (Ctrl-D)");
  const answer = await service.call(command.val, await readPast(process.stdin, requestLimit), { tag: "operator" });
  print(process.stdout, answer.text);
  process.exitCode = EXIT_STATUS[answer.outcome];
}

/** @param {NodeJS.ErrnoException} error */
function fail(error) {
  // A reader that has gone is no failure of ours.
  if (error.code === "EPIPE" || error.code === "ECONNRESET") process.exit(0);
  print(process.stderr, `repo-reader: ${error.message}`);
  process.exit(2);
}

process.stdout.on("error", fail);
await main().catch(fail);
