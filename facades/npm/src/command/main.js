#!/usr/bin/env node
// The `repo-reader` command. The routes component reads its flags, as it does every setting.

import { delimiter } from "node:path";

import { routes as instantiateRoutes } from "#components";

import { directoryBackend } from "../directory.js";
import { mayHaveHistory } from "../roots.js";
import { startService } from "../service.js";
import { readPast } from "../streams.js";
import { serve } from "./mcp.js";
import { Projects } from "./projects.js";

const EXIT_STATUS = { served: 0, partial: 1, failed: 1, refused: 2 };

/** On a terminal, shows control characters and those that reorder text instead of obeying them. @param {NodeJS.WriteStream} stream @param {string} text */
function print(stream, text) {
  const escape = (/** @type {string} */ character) => `\\u{${character.charCodeAt(0).toString(16)}}`;
  const harmless = () => text.replaceAll("\r\n", "\n").replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, escape);
  stream.write(`${stream.isTTY ? harmless() : text}\n`);
}

async function main() {
  const { commandLine, routes } = await instantiateRoutes({});
  const variables = /** @type {[string, string][]} */ (Object.entries(process.env));
  const request = commandLine.parse(process.argv.slice(2), variables, delimiter);
  if (request.tag === "print") return print(process.stdout, request.val);

  const { command, configuration, roots, forges, callLimit, requestLimit } = request.val;
  const projects = new Projects(roots);
  const readsForges = forges !== undefined && command.tag !== "schema";
  // Definitions that are printed with no project named may be for use anywhere.
  const isForAnywhere = command.tag === "schema" && roots.length === 0 && forges === undefined;
  const hasHistory = isForAnywhere || mayHaveHistory(projects.roots, forges !== undefined);
  const service = await startService(directoryBackend(() => projects.roots, readsForges, hasHistory), configuration);
  if (command.tag === "schema") return print(process.stdout, service.describe(command.val));
  if (command.tag === "mcp") {
    const deployment = {
      variables: configuration.variables,
      definitions: service.describe("full"),
      projects: [projects.describe(), forges ?? ""].join(" "),
      forgeOnly: false,
    };
    return serve({ router: routes.Router.create(deployment), service, projects, callLimit, requestLimit });
  }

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
