// Sends requests, and sends them again where that is safe.

import {
  CommitUnknownError,
  ConnectionError,
  type Refusal,
  ReplyLostError,
  ServerError,
} from "./errors.js";
import {
  isTransient,
  leavesDoubt,
  networkFault,
  neverLeft,
  ranOutOfPatience,
} from "./failures.js";

export interface ConnectOptions {
  token?: string;
  /** How often a request is sent again after a 503 or a lost connection; 5 by default. */
  retries?: number;
  /** Is told when a request succeeds but probably does not do what was meant. */
  onWarning?: (message: string) => void;
}

export type UrlParameters = Record<
  string,
  string | number | boolean | Date | number[] | null | undefined
>;

export interface Request {
  method: "GET" | "PUT" | "POST" | "DELETE";
  path: string;
  parameters: UrlParameters;
  body?: Blob | FormData;
  /** Whether it runs a program, which may or may not write. */
  runsProgram?: boolean;
  signal?: AbortSignal | undefined;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

export class Transport {
  readonly url: string;
  readonly #headers: Record<string, string>;
  readonly #retries: number;
  readonly #onWarning: (message: string) => void;
  /** Whether the server writes only once for each key. Unknown until it has replied. */
  #honoursKeys: boolean | undefined;

  constructor(url: string, { token, retries = 5, onWarning = console.warn }: ConnectOptions) {
    const address = new URL(url, globalThis.location?.href);
    if (!/^https?:$/.test(address.protocol)) {
      throw new TypeError(`the URL must start with http:// or https://, unlike ${url}`);
    }
    if (address.username || address.password) {
      throw new TypeError("the URL cannot hold a user or a password; give `token` as an option");
    }
    if (!(retries >= 0)) throw new RangeError(`retries is a count from 0 up, not ${retries}`);
    // A page's own address may have a query or a fragment, which would swallow every path.
    this.url = address.origin + address.pathname.replace(/\/+$/, "");
    if (token && !/^[ -~]+$/.test(token.trim()))
      throw new TypeError("a token is one line of ASCII");
    this.#headers = token ? { Authorization: `Bearer ${token.trim()}` } : {};
    this.#retries = retries;
    this.#onWarning = onWarning;
  }

  /** What `read` makes of a successful reply. */
  async send<T>(request: Request, read: (response: Response) => Promise<T>): Promise<T> {
    const mayWrite = request.method !== "GET";
    const headers = { ...this.#headers };
    if (mayWrite) headers["Idempotency-Key"] = randomKey();
    // By this the server can tell that a proxy has decoded a slash in a name.
    if (request.path.includes("%2F")) headers["Eindb-Path"] = request.path;
    /** The loss of a reply after which a write may have landed. */
    let doubt: ConnectionError | undefined;
    for (let attempt = 0; ; attempt++) {
      let response: Response | undefined;
      try {
        if (doubt && !(await this.#askAboutKeys(request.signal))) break;
        response = await this.#fetch(request, headers);
        await this.#check(response);
        return await read(response);
      } catch (error) {
        request.signal?.throwIfAborted();
        if (!isTransient(error)) {
          if (doubt && leavesDoubt(error, response)) break;
          throw error;
        }
        // A reply that only reads would most likely halt at the same place again.
        if (response?.ok && !hasWritten(request, response)) throw error;
        if (mayWrite && error instanceof ConnectionError && !neverLeft(error)) doubt = error;
        if (attempt >= this.#retries || ranOutOfPatience(error)) {
          if (doubt) break;
          throw error;
        }
      }
      await pause(Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS), request.signal);
    }
    throw new CommitUnknownError(`${doubt.message}; a write may or may not have landed`, {
      cause: doubt,
    });
  }

  async #askAboutKeys(signal: AbortSignal | undefined): Promise<boolean> {
    if (this.#honoursKeys === undefined) {
      const request = { method: "GET", path: "/health", parameters: {}, signal } as const;
      const response = await this.#fetch(request, this.#headers);
      await this.#check(response);
      await response.body?.cancel();
    }
    return this.#honoursKeys === true;
  }

  async #fetch(request: Request, headers: Record<string, string>): Promise<Response> {
    const { method, body = null, signal = null } = request;
    const url = `${this.url}${request.path}${queryString(request.parameters)}`;
    // A redirect could turn a write into a GET, which would seem to succeed.
    const response = await fetch(url, { method, headers, body, signal, redirect: "error" }).catch(
      (cause: unknown) => {
        const reason = networkFault(cause)?.message;
        const message = `no reply came from ${this.url}${reason ? ` (${reason})` : ""}`;
        throw new ConnectionError(message, { cause });
      },
    );
    // A failure without the header may be a proxy's, so it says nothing about the server.
    const honoursKeys = response.headers.has("Eindb-Idempotency");
    if (honoursKeys || response.ok) this.#honoursKeys = honoursKeys;
    return response;
  }

  /** Throws unless the response has a reply to read, and passes its warnings on. */
  async #check(response: Response): Promise<void> {
    if (!response.ok) {
      const refusal = await refusalIn(response);
      if (refusal.code === "commit_unknown") throw new CommitUnknownError(refusal.message);
      throw new ServerError(response.status, refusal);
    }
    if (response.headers.get("Eindb-Replayed") === "status") {
      throw new ReplyLostError(Number(response.headers.get("Eindb-Commit")));
    }
    for (const warning of response.headers.get("Eindb-Warning")?.split(",") ?? []) {
      this.#onWarning(decodeURIComponent(warning.trim()));
    }
  }
}

export async function readJson<T>(response: Response): Promise<T> {
  try {
    return (await response.json()) as T;
  } catch (cause) {
    throw new ConnectionError(`the reply from ${response.url} is cut short, or not eindb's`, {
      cause,
    });
  }
}

function hasWritten(request: Request, response: Response): boolean {
  return request.runsProgram ? response.headers.has("Eindb-Commit") : request.method !== "GET";
}

/** A proxy's own 5xx does not tell what became of the request, so it counts as a lost reply. */
async function refusalIn(response: Response): Promise<Refusal> {
  const body = await readJson<{ error?: Refusal } | null>(response).catch(() => null);
  if (body?.error?.code) return body.error;
  const message = `${response.url} was answered with ${response.status}, but not by eindb`;
  if (response.status >= 500) throw new ConnectionError(message);
  return { code: "proxy", message };
}

function queryString(parameters: UrlParameters): string {
  const items = Object.entries(parameters).flatMap(([name, value]) => {
    if (value === undefined || value === null) return [];
    const text = value instanceof Date ? value.toISOString() : String(value);
    return [[name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`), text]];
  });
  return items.length > 0 ? `?${new URLSearchParams(items).toString()}` : "";
}

/** Browsers have `crypto.randomUUID` only on pages that came by HTTPS. */
function randomKey(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

/** Between half of `milliseconds` and all, so that clients which failed together spread out. */
function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, (milliseconds * (1 + Math.random())) / 2);
    signal?.addEventListener("abort", end);
  });
}
