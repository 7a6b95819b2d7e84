// The parts of the WIT contract that this package calls, with the names that jco gives them.

export interface Setting {
  name: string;
  value: string;
}

export interface Answer {
  text: string;
  mediaType: string;
  outcome: "served" | "partial" | "failed" | "refused";
  code?: string;
}

export type Variables = [string, string][];
export type Credentials = { tag: "operator" } | { tag: "anonymous" } | { tag: "caller"; val: string };

export interface Tools {
  describe(dialect: string, settings: Setting[]): string;
  call(name: string, request: Uint8Array, settings: Setting[]): Answer | Promise<Answer>;
  refuse(code: string, message: string, request: Uint8Array, settings: Setting[]): Answer;
}

export interface Head {
  method: string;
  path: string;
  authority: string;
  headers: [string, string][];
}

export interface RoutedResponse {
  status: number;
  headers: [string, string][];
  body: string;
}

export interface ToolCall {
  tool: string;
  body: Uint8Array;
  credentials: Credentials;
  id?: string;
}

export type Notice =
  | { tag: "initialized"; val: boolean }
  | { tag: "cancelled"; val: string }
  | { tag: "roots-changed" }
  | { tag: "roots"; val: [string, string[]] };

export interface Router {
  bodyLimit(): number;
  lineLimit(): number;
  admit(head: Head): RoutedResponse | undefined;
  plan(head: Head | undefined, body: Uint8Array): { calls: ToolCall[]; notices: Notice[] };
  respond(head: Head | undefined, body: Uint8Array, answers: (Answer | undefined)[]): RoutedResponse;
}

export interface Routes {
  Router: {
    create(deployment: { variables: Variables; definitions: string; projects: string; readsForges: boolean; forgeOnly: boolean }): Router;
  };
  misconfigured(problem: string): RoutedResponse;
}

export interface Configuration {
  variables: Variables;
  localVariables: Variables;
  core: Setting[];
  seconds: number;
}

export interface SettingsTable {
  variableNames(): string[];
  optionNames(): string[];
  configure(variables: Variables, options: [string, string[]][]): Configuration;
}

export interface Invocation {
  command: { tag: "mcp" } | { tag: "call"; val: string } | { tag: "schema"; val: string };
  configuration: Configuration;
  roots: string[];
  forges?: string;
  callLimit: number;
  requestLimit: number;
}

export interface CommandLine {
  isSystemDirectory(path: string, isRepository: boolean): boolean;
  exclusionFiles(home: string | undefined, configHome: string | undefined): string[];
  parse(
    words: string[],
    variables: Variables,
    exclusions: string[],
    pathSeparator: string,
  ): { tag: "print"; val: string } | { tag: "run"; val: Invocation };
}

export interface Root {
  path: string;
  aliases: string[];
  mayStandAlone: boolean;
}

/** A core. It has `setup` if it is composed with its source. */
export interface Instance {
  tools: Tools;
  setup?: { beginCall(variables: Variables, credentials: Credentials, roots: Root[]): void };
}

export type Outline = { tag: "ok"; val: object } | { tag: "err"; val: { kind: string; message: string } };

export interface Syntax {
  languageOf(path: string, firstLine: string): object | undefined;
  parse(documents: { path: string; text: string }[]): Outline[];
  usages(documents: { path: string; text: string }[], names: string[]): Outline[];
}

/** It does not wait, since the core may need it in the middle of a call. */
export function parser(imports: object): { syntax: Syntax };

export function core(imports: object): Promise<Instance>;
export function suspendingCore(imports: object): Promise<Instance>;
export function forgeCore(imports: object): Promise<Instance>;
export function routes(imports: object): Promise<{ routes: Routes; settings: SettingsTable; commandLine: CommandLine }>;
