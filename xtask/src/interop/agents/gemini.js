// Gemini CLI, in front of a stand-in model that asks for the calls and keeps their results.

import assert from "node:assert/strict";
import { NOT_FOUND, eventStream, listen } from "./loopback.js";
import { TOOL, write } from "./user.js";

/**
 * @typedef {object} ModelRequest
 * @property {{ functionDeclarations?: { name: string }[] }[]} [tools]
 * @property {{ parts: { functionResponse?: { response: { output?: string, error?: string } } }[] }[]} contents
 */

/** @type {import("./user.js").Agent} */
export default {
  heading: "Gemini CLI",
  modes: { "as on GitHub Actions": { GITHUB_SHA: "0".repeat(40) } },

  async configure(user, snippet) {
    const security = { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } };
    write(user.home, ".gemini/settings.json", JSON.stringify({ security, privacy: { usageStatisticsEnabled: false } }));
    write(user.repository, ".gemini/settings.json", snippet);
  },

  async call(user, calls) {
    /** @type {string[]} */
    let answers = [];
    const model = await listen((request, body) => {
      if (!request.url?.includes(":streamGenerateContent")) return NOT_FOUND;
      /** @type {ModelRequest} */
      const { tools = [], contents } = JSON.parse(body);
      const name = tools.flatMap((it) => it.functionDeclarations ?? []).find((it) => it.name.endsWith(TOOL))?.name;
      const results = contents.flatMap((it) => it.parts).flatMap((part) => part.functionResponse?.response ?? []);
      answers = results.map(({ output, error }) => output ?? failedAnswer(error ?? ""));
      const parts =
        name && answers.length === 0
          ? calls.map((call) => ({ functionCall: { name, args: { ...call, wait_for_previous: true } } }))
          : [{ text: "Done." }];
      return eventStream([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }]);
    });
    const variables = { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: model };
    await user.run(user.agent, ["--model", "gemini-2.5-flash", "--yolo", "--prompt", "Read the files."], variables);
    const forwarded = user.callsReceived().every((call) => call.wait_for_previous === true);
    assert(forwarded, "Gemini CLI no longer forwards wait_for_previous: update this check and docs/clients.md");
    return answers;
  },
};

/**
 * Gemini CLI reports a result with `isError` as a sentence that ends in the whole result.
 * @param {string} message
 * @returns {string} the result's text, or the message itself if it is about something else
 */
function failedAnswer(message) {
  const [, parts] = message.split(" with response: ");
  return (parts && JSON.parse(parts)[0].functionResponse.response.content?.[0].text) ?? message;
}
