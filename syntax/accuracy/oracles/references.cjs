// References as the TypeScript compiler resolves them. It needs version 5 on NODE_PATH, since later ones have no
// JavaScript API. `../references.py` says what it reads and prints.
const { readFileSync } = require("node:fs");
const { basename, dirname, relative, resolve } = require("node:path");
const ts = require("typescript");

const configuration = ts.readConfigFile("tsconfig.json", ts.sys.readFile).config ?? {};
const { options } = ts.parseJsonConfigFileContent(configuration, ts.sys, process.cwd());
const files = ts.sys.readDirectory(process.cwd(), [".ts", ".tsx", ".mts"], ["**/node_modules"]);
const program = ts.createProgram(files, { ...options, ...bundled(), paths: { ...workspace(), ...options.paths } });
const checker = program.getTypeChecker();

/** Nothing is installed or built, so a package of the repository is found by its sources. */
function workspace() {
  const manifests = ts.sys.readDirectory(process.cwd(), [".json"], ["**/node_modules"], ["**/package.json"]);
  return Object.fromEntries(
    manifests.map((/** @type {string} */ path) => [
      JSON.parse(readFileSync(path, "utf8")).name,
      ["index", basename(dirname(path))].map((top) => resolve(dirname(path), "src", top)),
    ]),
  );
}

function bundled() {
  const { ModuleKind, ModuleResolutionKind, ScriptTarget, JsxEmit } = ts;
  return { module: ModuleKind.ESNext, moduleResolution: ModuleResolutionKind.Bundler, target: ScriptTarget.ESNext, jsx: JsxEmit.Preserve };
}

/** The declarations that a name leads to, through any imports. @param {any} name @returns {any[]} */
function declarationsOf(name) {
  const { parent } = name;
  let symbol = checker.getSymbolAtLocation(name);
  const own = symbol?.declarations ?? [];
  if (ts.isShorthandPropertyAssignment(parent)) symbol = checker.getShorthandAssignmentValueSymbol(parent);
  if (ts.isBindingElement(parent)) symbol = checker.getTypeAtLocation(parent.parent).getProperty(name.text) ?? symbol;
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return [...own, ...(symbol?.declarations ?? [])];
}

/** @type {[string, number, number][]} */
const places = readFileSync(0, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
const names = places.map(([path, line, column]) => {
  const file = program.getSourceFile(resolve(path));
  return file && ts.getTokenAtPosition(file, file.getPositionOfLineAndCharacter(line - 1, column));
});
const words = new Set(names.map((name) => name?.text));
/** @param {any} node */
function addOtherNames(node) {
  const isSpecifier = ts.isImportSpecifier(node) || ts.isExportSpecifier(node);
  if (isSpecifier ? node.propertyName : ts.isImportClause(node) && node.name) words.add(node.name.text);
  ts.forEachChild(node, addOtherNames);
}
for (const path of files) addOtherNames(program.getSourceFile(path));
/** @type {Map<any, [string, number][]>} */
const uses = new Map();
for (const file of files.map((/** @type {string} */ path) => program.getSourceFile(path))) {
  /** @param {any} node */
  const visit = (node) => {
    if (ts.isIdentifier(node) && words.has(node.text)) {
      const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
      for (const declaration of declarationsOf(node)) {
        uses.set(declaration, [...(uses.get(declaration) ?? []), [relative(".", file.fileName), line]]);
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
}
for (const name of names) console.log(JSON.stringify(uses.get(name?.parent) ?? null));
