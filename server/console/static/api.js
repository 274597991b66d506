// Requests to the server. URLs are relative, so the console also works behind a path prefix.

import { parseExact } from "./text.js";
import { askForToken, credentials, token } from "./token.js";

/** @typedef {Record<string, string | number | bigint | boolean | null | undefined>} Arguments */
/**
 * @typedef {object} Type
 * @property {string} layout
 * @property {string} dtype
 * @property {readonly (number | bigint | string)[]} shape
 */
/**
 * @typedef {Type & {
 *   name: string, version: number, commit: number, chain: string, nnz?: number,
 *   nbytes: number | bigint | null, stored_bytes: number, chunks: number[] | null,
 *   compression: string, dims: string[] | null, attrs: Record<string, unknown>
 * }} Info
 */
/**
 * @typedef {object} Format
 * @property {string} name
 * @property {boolean} text
 * @property {boolean} write
 * @property {boolean} sparse
 * @property {boolean} matrix
 * @property {boolean} named_tensors
 */

export class ApiError extends Error {
  /** @param {number} status @param {string} body */
  constructor(status, body) {
    /** @type {{message: string, code?: string, line?: number, column?: number}} */
    let details = { message: `The server answered with status ${status}.` };
    try {
      details = JSON.parse(body).error ?? details;
    } catch {
      // Not eindb's own answer, so the status is all there is to tell.
    }
    super(details.message);
    this.status = status;
    this.code = details.code;
    this.line = details.line;
    this.column = details.column;
  }
}

/**
 * Whether the server refused with one of `statuses`.
 * @param {unknown} error
 * @param {number[]} statuses
 */
export const isRefusal = (error, ...statuses) =>
  error instanceof ApiError && statuses.includes(error.status);

/** @param {unknown} error Thrown again, unless it is a 404. */
export function nullIfMissing(error) {
  if (isRefusal(error, 404)) return null;
  throw error;
}

/**
 * Leaves out what is empty or false.
 * @param {Arguments} parameters
 */
export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const text = new URLSearchParams(given.map(([name, value]) => [name, `${value}`])).toString();
  return text && `?${text}`;
}

/** @param {string} path @param {Arguments} parameters */
export const address = (path, parameters = {}) =>
  new URL(path + queryString(parameters), document.baseURI).href;

/** @param {string} name */
export const tensorPath = (name, rest = "") => `v1/tensors/${encodeURIComponent(name)}${rest}`;

/**
 * The header by which the server can tell that a proxy has decoded a slash in a name.
 * @param {string} url
 * @returns {Record<string, string>}
 */
export function pathHeader(url) {
  const { pathname } = new URL(url);
  return pathname.includes("%2F") ? { "Eindb-Path": pathname } : {};
}

/**
 * Gives a successful response, asking for a token if one is needed.
 * @param {(credentials: Record<string, string>) => Promise<Response>} send
 */
export async function authorized(send) {
  for (;;) {
    const used = token();
    const response = await send(credentials()).catch((error) => {
      throw error instanceof TypeError ? new Error("The server does not answer.") : error;
    });
    if (response.ok) return response;
    const error = new ApiError(response.status, await response.text());
    if (error.status !== 401 || (token() === used && !(await askForToken()))) throw error;
  }
}

/** @param {string} path @param {Arguments} parameters @param {RequestInit} options */
export const request = (path, parameters, options) =>
  authorized((given) => {
    const url = address(path, parameters);
    const headers = { ...options.headers, ...pathHeader(url), ...given };
    return fetch(url, { cache: "no-store", ...options, headers });
  });

/**
 * What the server doubts was meant, in a request that succeeded.
 * @param {Response} response
 */
export function warningsOf(response) {
  const items = response.headers.get("Eindb-Warning")?.split(",") ?? [];
  return items.map((item) => decodeURIComponent(item.trim()));
}

/** @param {string} path @param {Arguments} parameters @param {AbortSignal} [signal] */
export const get = async (path, parameters, signal) =>
  parseExact(await (await request(path, parameters, { signal })).text());

/** @param {AbortSignal} [signal] @returns {Promise<Format[]>} */
export const formats = async (signal) => (await get("v1/formats", {}, signal)).formats;

/** What every program is sent with, since JSON would otherwise stop at the first NaN. */
export const QUERY_PARAMETERS = { nonfinite: "string" };

/**
 * @param {string | FormData} body @param {Arguments} parameters @param {AbortSignal} signal
 * @param {Record<string, string>} [headers]
 */
export const query = (body, parameters, signal, headers) =>
  request(
    "v1/query",
    { ...QUERY_PARAMETERS, ...parameters },
    { method: "POST", body, signal, headers },
  );

/**
 * Opens a snapshot or a context, and ends it when `signal` aborts.
 * @param {string} path @param {number} ttl @param {AbortSignal} signal
 * @returns {Promise<{id: string, commit?: number}>}
 */
export async function lease(path, ttl, signal) {
  // This request is never cancelled, or its id would be lost.
  const held = await (await request(path, { ttl }, { method: "POST" })).json();
  const options = { method: "DELETE", headers: credentials(), keepalive: true };
  // If this fails, the server ends it after its ttl.
  const release = () => fetch(address(`${path}/${held.id}`), options).catch(() => {});
  if (signal.aborted) release();
  else signal.addEventListener("abort", release);
  return held;
}
