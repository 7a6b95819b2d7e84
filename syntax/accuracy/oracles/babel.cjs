// The oracle for JavaScript and TypeScript: Babel's parser, and Hermes for Flow. Both must be on NODE_PATH.
// `__init__.py` says what it prints.
const { EventEmitter } = require("node:events");
const { readFileSync } = require("node:fs");
const timers = require("node:timers");
const babel = require("@babel/parser");
const hermes = require("hermes-parser");

const FUNCTION = /^(ArrowFunction|Function|Class)Expression$/;
const DECLARATION =
  /^((Function|Class|TSInterface|TSTypeAlias|TSEnum|Interface|Enum)Declaration|TSDeclareFunction|(Opaque)?TypeAlias|OpaqueType|Declare(Class|Function|Interface|TypeAlias))$/;
const METHOD = /^(Class(Private)?Method|ObjectMethod|TSDeclareMethod)$/;
const TEST = /^[fx]?(describe|context|suite|it|test)(\.(describe|only|skip|each|concurrent))*$/;

/** @param {string} path @param {string} text @returns {any} */
function parse(path, text) {
  if (/@flow/.test(text)) return hermes.parse(text, { babel: true, flow: "all" });
  const language = /\.[cm]?tsx?$/.test(path) ? ["typescript", { dts: path.endsWith(".d.ts") }] : "flow";
  /** @type {any[]} */
  const plugins = [language, "decorators-legacy", ...(/\.[cm]?ts$/.test(path) ? [] : ["jsx"])];
  return babel.parse(text, { sourceType: "unambiguous", errorRecovery: true, plugins });
}

/** @param {any} node @returns {any} */
const bare = (node) =>
  /^(TSAs|TSSatisfies|TSNonNull|As|TypeCast|Assignment)Expression$/.test(node?.type)
    ? bare(node.expression ?? node.right)
    : node;

/** @param {any} node @returns {string | undefined} */
const nameOf = (node) =>
  node?.type === "PrivateName" ? `#${node.id.name}` : (node?.name ?? node?.value?.toString() ?? nameOfMember(node));

/** @param {any} node */
const nameOfMember = (node) => (node?.property && !node.computed ? nameOf(node.property) : undefined);

/** @param {any} node @returns {boolean} */
const wraps = (node) =>
  node?.type === "CallExpression" &&
  node.arguments.some((/** @type {any} */ each) => FUNCTION.test(each.type) || wraps(each));

/** The platform's own functions, such as `find`, `on` and `setTimeout`, give data. @param {any} call */
const isBuiltIn = ({ callee }) =>
  [Array.prototype, Promise.prototype, EventEmitter.prototype, timers].some((own) => (nameOf(callee) ?? "") in own);

/** @param {string} path */
function definitions(path) {
  const text = readFileSync(path, "utf8");
  const source = (/** @type {any} */ node) => text.slice(node.start, node.end);
  // A call that is given a function is known to be a wrapper if the file goes on to call what it returns.
  const called = new Set(text.match(/(?<![\w$])(?<!(?<!this)\.)[\w$]+(?=\()|(?<=<)[A-Z]\w*/g));
  /** @type {[string | null, number, number, boolean][]} */
  const found = [];
  /** @param {any} node @param {any} parent */
  const visit = (node, parent) => {
    const { start, end } = (parent.declarations?.length === 1 && parent.loc) || node.loc;
    /** @param {string | null | undefined} name @param {boolean} isRequired */
    const add = (name, isRequired) => found.push([name ?? null, start.line, end.line, isRequired && !!name]);
    // Hermes turns a component that takes a ref into a function with this suffix.
    const key = node.computed ? undefined : nameOf(node.id ?? node.key ?? node.left)?.replace(/_withRef$/, "");
    const value = bare(node.init ?? node.right ?? node.value);
    if (DECLARATION.test(node.type) || METHOD.test(node.type)) add(key, true);
    else if (node.type === "TSMethodSignature") add(key, parent.type === "TSInterfaceBody");
    else if (/^(VariableDeclarator|AssignmentExpression|Class\w*Property|ObjectProperty)$/.test(node.type)) {
      const isPlain = !node.left || (/^[\w$.#]+$/.test(source(node.left)) && source(node.left) !== "module.exports");
      const isFunction = FUNCTION.test(value?.type);
      const isRequired = isPlain && (isFunction || (wraps(value) && !isBuiltIn(value) && called.has(key ?? "")));
      if (isFunction || wraps(value) || parent.kind === "const") add(isPlain ? key : null, isRequired);
    } else if (FUNCTION.test(node.type) && node.id) add(key, false);
    else if (/^(ExportDefaultDeclaration|TSModuleDeclaration|DeclareModule)$/.test(node.type)) add(null, false);
    else if (node.type === "ObjectTypeProperty" && node.value.type === "FunctionTypeAnnotation") add(key, false);
    else if (node.type === "CallExpression" && node.arguments.length > 0) {
      const callee = source(node.callee.callee ?? node.callee.tag ?? node.callee);
      const title = node.arguments[0].type === "StringLiteral" ? node.arguments[0].value : null;
      if (TEST.test(callee) && wraps(node)) add(/[\\\n]/.test(source(node.arguments[0])) ? null : title, true);
      else if (/\b[fx]?(describe|context|suite|it|test|bench|module)\b/.test(callee)) add(null, false);
    }
    for (const [field, child] of Object.entries(node)) {
      if (field === "parent" || /comments$/i.test(field)) continue;
      for (const each of [child].flat()) if (typeof each?.type === "string" && each.loc) visit(each, node);
    }
  };
  visit(parse(path, text).program, {});
  return found;
}

for (const path of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  try {
    console.log(JSON.stringify(definitions(path)));
  } catch {
    console.log("null");
  }
}
