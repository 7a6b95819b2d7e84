// Checks an agent program under its snippet from docs/clients.md: node THIS NAME AGENT REPO_READER.
// Run it through `cargo xtask interop`, which keeps the agent off the network.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import claudeCode from "./claude-code.js";
import codex from "./codex.js";
import gemini from "./gemini.js";
import { NOT_FOUND, listen } from "./loopback.js";
import { User, write } from "./user.js";

/** @type {Record<string, import("./user.js").Agent>} */
const AGENTS = { "claude-code": claudeCode, codex, gemini };
const FORGES = ["gitlab", "github", "gitea"];

/** More than the default budget of 30,000 bytes holds. */
const LONG_TEXT = Array.from({ length: 1000 }, (_, index) => `Line ${index + 1} is ordinary text, no more.\n`).join("");
const LONG_READ = { files: [{ path: "long.txt", line_end: 1000 }] };

/** The files that `RULES` exclude. A `$` in a pattern must survive the agent's expansion of variables. */
const PRIVATE_FILES = ["private/plan.txt", "routes/$id.tsx", "listed.txt"];
const PRIVATE_READS = PRIVATE_FILES.map((path) => ({ files: [{ path }] }));
const RULES = {
  REPO_READER_EXCLUDE: "private/,routes/$id.tsx",
  REPO_READER_EXCLUSION_FILES: ".teamignore",
  REPO_READER_ALLOWED_PROJECTS: "team/*",
};
const PROJECTS = [...FORGES.map((forge) => `${forge}:team/project`), "gitlab:outsider/project"];
const FORGE_READS = PROJECTS.map((project) => ({ project_path: project, files: [{ path: "a.txt" }] }));

const [name, agentProgram, serverProgram] = process.argv.slice(2);
const agent = AGENTS[name];
const modes = Object.entries({ "with the variables": {}, ...agent.modes });

const faults = (await faultsWithoutVariables()).map((fault) => `without the variables: ${fault}`);
for (const [mode, variables] of modes) {
  faults.push(...(await faultsWithVariables(variables)).map((fault) => `${mode}: ${fault}`));
}
if (faults.length > 0) {
  console.error(faults.join("\n"));
  process.exit(1);
}
const version = await asUser({}, (user) => user.run(agentProgram, ["--version"]));
console.log(
  `${version.trim()}: a full answer arrived whole; ${modes.map(([mode]) => mode).join(", and ")},`,
  "exclusions and allowed projects applied and each forge got its token",
);

/** The snippet must work for a user who sets nothing. That also shows that nothing else hides the private files. */
async function faultsWithoutVariables() {
  const [{ content = "", error }, ...answers] = await read({}, [LONG_READ, ...PRIVATE_READS]);
  if (error) return [`a plain read failed: ${JSON.stringify(error)}`];
  const withheld = PRIVATE_FILES.filter((path, index) => answers[index].content !== `${path}\n`);
  const found = withheld.map((path) => `${path} was not served`);
  if (content.length < 25_000 || !LONG_TEXT.startsWith(content)) found.push("the long answer did not arrive whole");
  return found;
}

/** @param {Record<string, string>} modeVariables */
async function faultsWithVariables(modeVariables) {
  const forges = await Promise.all(FORGES.map(startForge));
  const exported = Object.assign({}, RULES, modeVariables, ...forges.map(({ variables }) => variables));
  const answers = await read(exported, [...PRIVATE_READS, ...FORGE_READS]);

  const found = PRIVATE_FILES.flatMap((path, index) => {
    const outcome = answers[index].error?.code ?? "served";
    return outcome === "excluded" ? [] : `${path} was ${outcome}, not excluded`;
  });
  for (const { forge, token, requests } of forges) {
    const received = requests.join("\n");
    if (!received.includes(token)) found.push(`${forge} got no token in ${requests.length} requests`);
    if (received.includes("outsider")) found.push(`${forge} was asked for a project that is not allowed`);
  }
  return found;
}

/**
 * A forge that has no projects, and keeps the target and headers of each request.
 * @param {string} forge
 */
async function startForge(forge) {
  /** @type {string[]} */
  const requests = [];
  const url = await listen((request) => {
    requests.push([request.url, ...request.rawHeaders].join("\n"));
    return NOT_FOUND;
  });
  const [upper, token] = [forge.toUpperCase(), `dummy-token-for-${forge}`];
  return { forge, token, requests, variables: { [`REPO_READER_${upper}_URL`]: url, [`${upper}_TOKEN`]: token } };
}

/**
 * Sets the agent up for a new user and has it make the calls.
 * @param {Record<string, string>} exported
 * @param {object[]} calls
 * @returns {Promise<{ content?: string, error?: { code: string } }[]>} each call's first file, or its refusal
 */
function read(exported, calls) {
  return asUser(exported, async (user) => {
    await user.run("git", ["init", "--quiet"]);
    write(user.repository, "long.txt", LONG_TEXT);
    write(user.repository, ".teamignore", "listed.txt\n");
    for (const path of PRIVATE_FILES) write(user.repository, path, `${path}\n`);
    await agent.configure(user, snippet(agent.heading));

    const answers = await agent.call(user, calls.map((call) => ({ ...call, format: "json" })));
    assert(user.callsReceived().length === calls.length, `not every call reached the server:\n${answers.join("\n")}`);
    assert(answers.length === calls.length, "not every answer came back");
    return answers.map((text) => {
      // An agent may put words of its own before and after an answer, which is one line.
      const line = text.match(/\{"(repository_files|error)":.*\}/);
      assert(line, `this is not the tool's answer: ${text}`);
      const answer = JSON.parse(line[0]);
      return answer.repository_files?.[0] ?? answer;
    });
  });
}

/**
 * @template T
 * @param {Record<string, string>} exported
 * @param {(user: User) => Promise<T>} act
 */
async function asUser(exported, act) {
  const user = new User(agentProgram, serverProgram, exported);
  try {
    return await act(user);
  } finally {
    user.remove();
  }
}

/**
 * The first code block under a heading of the page.
 * @param {string} heading
 */
function snippet(heading) {
  const page = readFileSync(new URL("../../../../docs/clients.md", import.meta.url), "utf8");
  const section = page.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  const block = section?.match(/^```\w+\n(.*?)^```$/ms);
  assert(block, `docs/clients.md has no code block under "${heading}"`);
  return block[1];
}
