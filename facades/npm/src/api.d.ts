type Awaitable<T> = T | PromiseLike<T>;

/** Environment variables by their own names. Values that are not text, numbers or booleans are ignored. */
export type Env = object;

/** A file's stored bytes. A stream, Blob or Response is never held whole. */
export type Content = string | Uint8Array | ArrayBuffer | Blob | ReadableStream<Uint8Array> | Response;

export interface SourceContext {
  /** The request's `project_path`. */
  project: string | undefined;
  /** What `resolve` gave. */
  commit: string | undefined;
  /** Aborted when the call ends. */
  signal: AbortSignal;
}

/** Your own storage. A path is relative to the top, and has no empty, `.` or `..` part. */
export interface Source {
  /**
   * Null, undefined or a 404 Response if there is no such file. It may be asked twice for a stream,
   * and is asked for the exclusion files of every directory that a call touches.
   */
  read(path: string, context: SourceContext): Awaitable<Content | null | undefined>;

  /**
   * The paths that start with `prefix`, which is empty or ends in `/`, in any order. Give every file
   * below it, or just one level with a `/` after each directory. Listing and search need this.
   */
  list?(prefix: string, context: SourceContext): Awaitable<Iterable<string | { path: string; size?: number }>>;

  /** The version that a ref names, or null. `HEAD` is the default. Without this there are no refs. */
  resolve?(ref: string, context: SourceContext): Awaitable<string | null | undefined>;
}

declare const forge: unique symbol;

/** GitLab, GitHub, Gitea or any git server. */
export interface ForgeSource {
  readonly [forge]: true;
}

declare const directory: unique symbol;

/** A working tree, a bare repository or a plain directory. It is opaque, and goes wherever a forge's source does. */
export interface DirectorySource extends ForgeSource {
  readonly [directory]: true;
}

export type SourceErrorCode =
  | "project_not_found"
  | "unsupported"
  | "unreadable"
  | "too_large"
  | "deferred"
  | "unauthorized"
  | "rate_limited"
  | "unavailable";

/** Throw it from a source to show the caller a code and a message. Any other error is only logged. */
export class SourceError extends Error {
  constructor(code: SourceErrorCode, message: string);
  readonly code: SourceErrorCode;
}

/** A typed call was refused as a whole. */
export class Refusal extends Error {
  constructor(code: string, message: string);
  readonly code: string;
}

export type Format = "json" | "xml" | "text";

/** The operator's settings. Each beats its `REPO_READER_*` variable, but `exclude` adds to it. */
export interface Settings {
  exclude?: string[];
  builtinExclusions?: boolean;
  /** More names of exclusion files, such as `.geminiignore`. */
  exclusionFiles?: string[];
  /** The tools to offer, such as `read` and `diff`. By default, all that the source can serve. */
  tools?: string[];
  defaultLines?: number;
  maxBytes?: number;
  format?: Format;
  limitAnswerBytes?: number;
  limitRequestBytes?: number;
  limitRequestDepth?: number;
  limitFiles?: number;
  limitPathBytes?: number;
  limitFileBytes?: number;
  limitHeldBytes?: number;
  limitParseBytes?: number;
  limitSeconds?: number;
}

export interface ReaderOptions {
  source: Source | ForgeSource;
  settings?: Settings;
  /** Added to the variables that `forgeSource` was given. */
  env?: Env;
}

export interface CallOptions {
  /** Used in place of the operator's forge token. */
  forgeToken?: string;
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface FileRequest {
  path: string;
  ref?: string;
  line_start?: number;
  line_end?: number;
  max_lines?: number;
  column_start?: number;
  encoding?: string;
  find?: string;
}

/** A whole definition, by its name. */
export interface SymbolRequest {
  /** Such as `total` or `Invoice.total`. */
  symbol: string;
  /** A file or directory to look in. By default, everywhere. */
  path?: string;
  ref?: string;
  max_lines?: number;
  encoding?: string;
}

export interface OtherDefinition {
  path: string;
  symbol: string;
  line_start: number;
  line_end: number;
}

export interface ReadRequest {
  project_path?: string;
  files: (string | FileRequest)[];
  include_metadata?: boolean;
  include_commit?: boolean;
  line_numbers?: boolean;
  max_bytes?: number;
}

export interface Metadata {
  total_lines: number;
  returned_lines: { start: number; end: number };
  truncated: boolean;
  size_bytes?: number;
  encoding?: string;
  bom?: boolean;
  lossy?: boolean;
  symlink_target?: string;
  commit?: string;
  found_line?: number;
  /** With `find`: up to 10 later lines that hold the text. */
  also_found?: number[];
  /** With `symbol`: the full name of what was read. */
  symbol?: string;
}

export type FileResult = { path: string; ref: string } & (
  | { content: string; metadata?: Metadata; system_instruction?: string; error?: undefined }
  | { error: { code: string; message: string }; content?: undefined }
);

export type SymbolReadRequest = Omit<ReadRequest, "files"> & { files: (string | FileRequest | SymbolRequest)[] };

export type SymbolResult = FileResult & { other_definitions?: OtherDefinition[]; notes?: string[] };

export type Dialect = "mcp" | "openai" | "anthropic" | "gemini" | "full";

export interface Reader {
  /** Runs a tool on a model's arguments, as a value or as JSON text, and gives the text to show the model. */
  call(tool: string, request: unknown, options?: CallOptions): Promise<string>;

  /** One result for each file, in order. Rejects with a {@link Refusal} if the request is refused as a whole. */
  readRepositoryFiles(request: ReadRequest, options?: CallOptions): Promise<FileResult[]>;
  readRepositoryFiles(request: SymbolReadRequest, options?: CallOptions): Promise<SymbolResult[]>;

  /** The tool definitions in one vendor's form; `mcp` by default. */
  tools(dialect?: Dialect): Record<string, unknown>[];
}

/** Rejects if a setting is wrong, or if the source needs JSPI and the runtime has none. */
export function createReader(options: ReaderOptions): Promise<Reader>;

/** Serves `POST /v1/tools/{name}`, `POST /mcp`, `GET /openapi.json` and `GET /healthz`. */
export function createHandler(options: ReaderOptions): (request: Request) => Promise<Response>;

/**
 * A directory on this machine, and its git refs if it is in a repository. For Node and Deno; it needs
 * no JSPI and no git. Throws if there is no such directory.
 */
export function directorySource(path: string | URL): DirectorySource;

/** Files held in memory, by path. */
export function memorySource(files: Record<string, string | Uint8Array>): Source;

/** Reads the forge that `env` names, as in `{ REPO_READER_GITLAB_URL, GITLAB_TOKEN }`. */
export function forgeSource(env: Env): ForgeSource;
