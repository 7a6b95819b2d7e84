// Checks recorded exchanges against GitHub's OpenAPI description: node THIS DESCRIPTION RECORDING.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import Ajv from "ajv";

const [description, exchanges] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, "utf8")));
const resolve = (item) => item.$ref?.split("/").slice(1).reduce((holder, key) => holder[key], description) ?? item;

// OpenAPI lets `nullable` stand without `type`, which Ajv refuses.
const components = JSON.parse(JSON.stringify(description.components), (_, value) =>
  typeof value?.nullable === "boolean" && !value.type ? { ...value, nullable: undefined } : value,
);
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
const validators = new Map();

const routes = Object.entries(description.paths)
  .filter(([, methods]) => methods.get)
  .map(([template, { get }]) => {
    const parameters = (get.parameters ?? []).map(resolve);
    const spans = (name) => parameters.some((parameter) => parameter.name === name && parameter["x-multi-segment"]);
    const pattern = template.replace(/\{([^}]+)\}/g, (_, name) => (spans(name) ? ".+" : "[^/]+"));
    return { template, pattern: new RegExp(`^/api/v3${pattern}$`), parameters, operation: get };
  })
  .sort((a, b) => b.template.length - a.template.length);

const seen = new Set();
let bodies = 0;
const ofRestApi = exchanges.filter(({ target }) => !target.includes(".git/info/"));
for (const { method, target, accept, status, body } of ofRestApi) {
  const url = new URL(target, "http://forge.invalid");
  const route = routes.find(({ pattern }) => pattern.test(url.pathname));
  assert(method === "GET" && route, `${method} ${target} is no route`);
  seen.add(route.template);
  for (const name of url.searchParams.keys()) {
    assert(route.parameters.some((it) => it.in === "query" && it.name === name), `${target}: no parameter ${name}`);
  }
  const isUsual = ["*/*", "application/vnd.github+json"].includes(accept);
  assert(isUsual || route.operation.description.includes(accept), `${target}: no media type ${accept}`);
  assert(route.operation.responses[status], `${target}: no status ${status}`);
  if (body === null) continue;

  const { schema } = resolve(route.operation.responses[status]).content["application/json"];
  if (!validators.has(schema)) validators.set(schema, ajv.compile({ ...schema, components }));
  const validate = validators.get(schema);
  assert(validate(body), `${target}: ${ajv.errorsText(validate.errors)}`);
  bodies += 1;
}
assert(bodies > 0, "nothing was recorded");
console.log(`${ofRestApi.length} requests on ${seen.size} routes and ${bodies} JSON replies fit the description`);
