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
  reply?: { id: string };
}

export interface Router {
  admit(head: Head): { tag: "respond"; val: RoutedResponse } | { tag: "read-body"; val: number };
  route(head: Head, body: Uint8Array): { tag: "respond"; val: RoutedResponse } | { tag: "call"; val: ToolCall };
  finish(head: Head, reply: object | undefined, answer: Answer): RoutedResponse;
  routeMessage(message: Uint8Array): ReturnType<Router["route"]>;
  answerMessage(reply: object, answer: Answer): string;
}

export interface Routes {
  Router: {
    create(deployment: { variables: Variables; definitions: string; projects: string; forgeOnly: boolean }): Router;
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
  parse(
    words: string[],
    variables: Variables,
    pathSeparator: string,
  ): { tag: "print"; val: string } | { tag: "run"; val: Invocation };
}

/** A core. It has `setup` if it is composed with its source. */
export interface Instance {
  tools: Tools;
  setup?: { beginCall(variables: Variables, credentials: Credentials): void };
}

export type Outline = { tag: "ok"; val: object[] } | { tag: "err"; val: { kind: string; message: string } };

export interface Syntax {
  languageOf(path: string, firstLine: string): object | undefined;
  parse(documents: { path: string; text: string }[]): Outline[];
}

/** It does not wait, since the core may need it in the middle of a call. */
export function parser(imports: object): { syntax: Syntax };

export function core(imports: object): Promise<Instance>;
export function suspendingCore(imports: object): Promise<Instance>;
export function forgeCore(imports: object): Promise<Instance>;
export function routes(imports: object): Promise<{ routes: Routes; settings: SettingsTable; commandLine: CommandLine }>;
