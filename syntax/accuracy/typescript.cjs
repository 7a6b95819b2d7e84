// The oracle for JavaScript and TypeScript. For each file named on standard input it prints one JSON
// line: the name, first line and last line of each function, method and class that the TypeScript
// compiler finds. It needs version 5 on NODE_PATH, since later ones have no JavaScript API.
const { readFileSync } = require("node:fs");
const ts = require("typescript");

const DECLARATIONS = [
  ts.isFunctionDeclaration,
  ts.isMethodDeclaration,
  ts.isAccessor,
  ts.isClassDeclaration,
  ts.isInterfaceDeclaration,
];
const BINDINGS = [ts.isVariableDeclaration, ts.isPropertyDeclaration, ts.isPropertyAssignment];

/**
 * @param {any} node
 * @returns {string | undefined}
 */
function nameOf(node) {
  if (ts.isConstructorDeclaration(node)) return "constructor";
  const isBound = BINDINGS.some((is) => is(node)) && node.initializer && ts.isFunctionLike(node.initializer);
  return isBound || DECLARATIONS.some((is) => is(node)) ? node.name?.text : undefined;
}

for (const path of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const file = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  /** @param {number} position */
  const line = (position) => file.getLineAndCharacterOfPosition(position).line + 1;
  /** @type {[string, number, number][]} */
  const found = [];
  /** @param {any} node */
  const visit = (node) => {
    const name = nameOf(node);
    if (name) found.push([name, line(node.getStart()), line(node.end)]);
    ts.forEachChild(node, visit);
  };
  visit(file);
  console.log(JSON.stringify(found));
}
