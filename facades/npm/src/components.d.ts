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

interface ToolCall {
  tool: string;
  body: Uint8Array;
  credentials: Credentials;
  reply?: object;
}

export interface Router {
  admit(head: Head): { tag: "respond"; val: RoutedResponse } | { tag: "read-body"; val: number };
  route(head: Head, body: Uint8Array): { tag: "respond"; val: RoutedResponse } | { tag: "call"; val: ToolCall };
  finish(head: Head, reply: object | undefined, answer: Answer): RoutedResponse;
}

export interface Routes {
  Router: {
    create(deployment: { variables: Variables; definitions: string; projects: string; forgeOnly: boolean }): Router;
  };
  misconfigured(problem: string): RoutedResponse;
}

export interface Configuration {
  variables: Variables;
  core: Setting[];
  seconds: number;
}

export interface SettingsTable {
  variableNames(): string[];
  optionNames(): string[];
  configure(variables: Variables, options: [string, string[]][]): Configuration;
}

export function core(imports: object): Promise<{ tools: Tools }>;
export function suspendingCore(imports: object): Promise<{ tools: Tools }>;
export function forgeCore(
  imports: object,
): Promise<{ tools: Tools; setup: { beginCall(variables: Variables, credentials: Credentials): void } }>;
export function routes(imports: object): Promise<{ routes: Routes; settings: SettingsTable }>;
