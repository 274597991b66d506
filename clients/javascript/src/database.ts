import { type Arguments, callBody, queryBody, tensorBody } from "./bodies.js";
import { unpackTensor, unpackValue } from "./pack.js";
import type { DType, Input, Tensor, Value } from "./tensor.js";
import { type ConnectOptions, readJson, type Request, Transport } from "./transport.js";

// Apart from `signal`, options are the parameters of the HTTP API, in camel case.

export type Options = {
  /** Aborts the request, which the server then stops working on. */
  signal?: AbortSignal;
  /** Lowers the server's time limit, in seconds. */
  timeout?: number;
};

export type ReadOptions = Options & {
  commit?: number;
  tag?: string;
  at?: Date | string;
  /** Waits until the server, such as a follower, has this commit. */
  minCommit?: number;
};

export type GetOptions = ReadOptions & {
  /** NumPy's basic subscripts, such as "0:2,::2". */
  slice?: string;
  version?: number;
  layout?: "dense" | "sparse";
};

export type PutOptions = Options & {
  dtype?: DType;
  layout?: "dense" | "sparse";
  chain?: "sync" | "block";
  chunks?: "rows" | "auto" | number[];
  compression?: "auto" | "none" | "max";
  message?: string;
};

export type CallOptions = ReadOptions & { message?: string; dryRun?: boolean };
export type QueryOptions = CallOptions & { isolation?: "serializable" | "snapshot" };

export interface TensorInfo {
  name: string;
  layout: "dense" | "sparse";
  dtype: DType;
  shape: number[];
  nnz?: number;
  chain: "sync" | "block";
  version: number;
  commit: number;
  stored_bytes: number;
  attrs: Record<string, unknown>;
  dims: string[] | null;
}

/** The names that were written or deleted, up to `commit`. */
export interface Changes {
  commit: number;
  changed: string[];
  deleted: string[];
}

/** Shorter than the time after which proxies usually drop a quiet request. */
const WAIT_SECONDS = 25;

export class Database {
  readonly #transport: Transport;

  constructor(url: string, options: ConnectOptions = {}) {
    this.#transport = new Transport(url, options);
  }

  get url(): string {
    return this.#transport.url;
  }

  /** A stored tensor, or a slice of it. */
  async get(name: string, options: GetOptions = {}): Promise<Tensor> {
    const request = requestOf("GET", tensorPath(name), { ...options, format: "pack" });
    return this.#transport.send(request, unpackTensor);
  }

  /** Creates or replaces a tensor. */
  async put(name: string, values: Input, options: PutOptions = {}): Promise<TensorInfo> {
    const request = requestOf("PUT", tensorPath(name), options, tensorBody(values));
    return this.#transport.send(request, readJson<TensorInfo>);
  }

  /** Adds one row or several along axis 0. `start` is the index of the first. */
  async append(
    name: string,
    rows: Input,
    options: PutOptions = {},
  ): Promise<TensorInfo & { start: number }> {
    const request = requestOf("POST", `${tensorPath(name)}/append`, options, tensorBody(rows));
    return this.#transport.send(request, readJson<TensorInfo & { start: number }>);
  }

  /** A tensor that keeps its history is deleted only with `force`. */
  async delete(name: string, options: Options & { force?: boolean } = {}): Promise<void> {
    await this.#transport.send(requestOf("DELETE", tensorPath(name), options), async () => {});
  }

  async info(name: string, options: ReadOptions & { version?: number } = {}): Promise<TensorInfo> {
    const request = requestOf("GET", `${tensorPath(name)}/info`, options);
    return this.#transport.send(request, readJson<TensorInfo>);
  }

  /** The tensors whose names start with `prefix`, in name order. */
  async list(prefix = "", options: ReadOptions = {}): Promise<TensorInfo[]> {
    type Page = { tensors: TensorInfo[]; next: string | null };
    const pages: TensorInfo[][] = [];
    for (let after: string | null = ""; after !== null;) {
      const request = requestOf("GET", "/v1/tensors", { ...options, prefix, after });
      const page: Page = await this.#transport.send(request, readJson<Page>);
      pages.push(page.tensors);
      after = page.next;
    }
    return pages.flat();
  }

  /** Runs a program, in which each of `params` is a local, and gives its last expression. */
  async query<T extends Value = Value>(
    program: string,
    params: Arguments = {},
    options: QueryOptions = {},
  ): Promise<T> {
    return this.#run("/v1/query", options, queryBody(program, params));
  }

  /** Calls the `main` of a stored program. */
  async call<T extends Value = Value>(
    name: string,
    args: Arguments = {},
    options: CallOptions = {},
  ): Promise<T> {
    return this.#run(`/v1/programs/${segment(name)}`, options, callBody(args));
  }

  /** What changes under `prefix` after the commit `since`, or from now on. */
  async *watch(
    prefix = "",
    options: { since?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<Changes, never> {
    for (let since = options.since; ;) {
      const parameters = { ...options, prefix, since, wait: WAIT_SECONDS };
      const request = requestOf("GET", "/v1/changes", parameters);
      const changes: Changes = await this.#transport.send(request, readJson<Changes>);
      if (changes.changed.length + changes.deleted.length > 0) yield changes;
      since = changes.commit;
    }
  }

  async #run<T>(path: string, options: Options, body: Blob | FormData): Promise<T> {
    const request = requestOf("POST", path, { ...options, format: "pack" }, body);
    return (await this.#transport.send({ ...request, runsProgram: true }, unpackValue)) as T;
  }
}

function requestOf(
  method: Request["method"],
  path: string,
  { signal, ...parameters }: { signal?: AbortSignal } & Record<string, unknown>,
  body?: Blob | FormData,
): Request {
  return { method, path, parameters: parameters as Request["parameters"], body, signal };
}

/** In a URL, these endings pick a format, so "w.npy" would mean the tensor "w". */
const FORMAT_ENDING = /\.(arrow|bin|csv|json|mtx|npy|npz|parquet|png|safetensors|tns|tsv|txt)$/;

function tensorPath(name: string): string {
  if (FORMAT_ENDING.test(name)) {
    throw new TypeError(`"${name}" cannot name a tensor, since its ending picks a format`);
  }
  return `/v1/tensors/${segment(name)}`;
}

function segment(name: string): string {
  if (typeof name !== "string" || /^\.{0,2}$/.test(name)) {
    throw new TypeError(`${JSON.stringify(name)} is not a name`);
  }
  return encodeURIComponent(name);
}
