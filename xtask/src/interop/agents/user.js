// A throwaway user of an agent program: a home directory, a repository and an environment.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";

export const TOOL = "read_repository_files";
export const TIMEOUT_MS = 120_000;

/**
 * What the checks need of an agent program.
 * @typedef {object} Agent
 * @property {string} heading its section in docs/clients.md
 * @property {(user: User, snippet: string) => Promise<void>} configure does what that section says
 * @property {(user: User, calls: object[]) => Promise<string[]>} call has it call `TOOL`; gives the answers in order
 * @property {Record<string, Record<string, string>>} [modes] other ways that it runs, and their variables
 */

export class User {
  // Not under target/, because agents take settings and instructions from the directories above their own.
  #directory = mkdtempSync(join(tmpdir(), "repo-reader-interop-"));
  #requests = join(this.#directory, "requests.jsonl");
  home = join(this.#directory, "home");
  repository = join(this.#directory, "repository");

  /**
   * @param {string} agent the agent program
   * @param {string} server the repo-reader program
   * @param {Record<string, string>} exported
   */
  constructor(agent, server, exported) {
    const bin = join(this.#directory, "bin");
    for (const directory of [this.home, this.repository, bin]) mkdirSync(directory);
    // The `repo-reader` on the user's PATH keeps a copy of what the agent sends it.
    const script = `#!/bin/sh\ntee -a ${quoted(this.#requests)} | ${quoted(server)} "$@"\n`;
    writeFileSync(join(bin, "repo-reader"), script, { mode: 0o755 });
    this.agent = agent;
    this.environment = { ...exported, HOME: this.home, PATH: [bin, dirname(agent), process.env.PATH].join(delimiter) };
  }

  /**
   * Runs a program in the repository, and gives its output. It must succeed.
   * @param {string} program
   * @param {string[]} args
   * @param {Record<string, string>} [variables]
   */
  async run(program, args, variables) {
    const env = { ...this.environment, ...variables };
    const running = promisify(execFile)(program, args, { cwd: this.repository, env, timeout: TIMEOUT_MS });
    running.child.stdin?.end();
    return (await running).stdout;
  }

  /** @returns {Record<string, unknown>[]} the arguments of each tool call, as they reached the server */
  callsReceived() {
    const lines = existsSync(this.#requests) ? readFileSync(this.#requests, "utf8").split("\n") : [];
    const messages = lines.filter(Boolean).map((line) => JSON.parse(line));
    return messages.filter(({ method }) => method === "tools/call").map(({ params }) => params.arguments);
  }

  remove() {
    rmSync(this.#directory, { recursive: true, maxRetries: 5 });
  }
}

/**
 * Writes a file, and the directories above it.
 * @param {string} directory
 * @param {string} path
 * @param {string} content
 */
export function write(directory, path, content) {
  mkdirSync(dirname(join(directory, path)), { recursive: true });
  writeFileSync(join(directory, path), content);
}

/** @param {string} word */
function quoted(word) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
