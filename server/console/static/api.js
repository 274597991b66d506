// Requests to the server. URLs are relative, so the console also works behind a path prefix.

import { h } from "./dom.js";
import { parseExact } from "./text.js";

export class ApiError extends Error {
  constructor(status, body) {
    let details = { message: `The server answered with status ${status}.` };
    try {
      details = JSON.parse(body).error ?? details;
    } catch {
      // Not eindb's own answer, so the status is all there is to tell.
    }
    super(details.message);
    Object.assign(this, { status, code: details.code, line: details.line, column: details.column });
  }
}

const token = () => sessionStorage.getItem("token");

export const hasToken = () => token() !== null;

export const credentials = () => (hasToken() ? { Authorization: `Bearer ${token()}` } : {});

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(given).toString();
  return new URL(search ? `${path}?${search}` : path, document.baseURI).href;
}

export const tensorPath = (name, rest = "") => `v1/tensors/${encodeURIComponent(name)}${rest}`;

let asking = null;

/** Resolves to whether the user gave one. Requests that are refused together share the dialog. */
function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = document.querySelector("#token-dialog");
    const field = dialog.querySelector("input");
    dialog.querySelector(".error").hidden = !hasToken();
    dialog.returnValue = field.value = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem("token", field.value.trim());
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

/** Gives a successful response. `options` are those of `fetch`. */
export async function request(path, parameters, options = {}) {
  for (;;) {
    const used = token();
    const headers = { ...options.headers, ...credentials() };
    const sent = fetch(address(path, parameters), { cache: "no-store", ...options, headers });
    const response = await sent.catch((error) => {
      throw error instanceof TypeError ? new Error("The server does not answer.") : error;
    });
    if (response.ok) return response;
    const error = new ApiError(response.status, await response.text());
    if (error.status !== 401 || (token() === used && !(await askForToken()))) throw error;
  }
}

/** What the server doubts was meant, in a request that succeeded. */
export function warningsOf(response) {
  const items = response.headers.get("Eindb-Warning")?.split(",") ?? [];
  return items.map((item) => decodeURIComponent(item.trim()));
}

export const json = async (response) => parseExact(await (await response).text());

export const get = (path, parameters, signal) => json(request(path, parameters, { signal }));

/** The server's table of file formats. */
export const formats = async (signal) => (await get("v1/formats", {}, signal)).formats;

/** `body` is a program, or a JSON envelope of one. */
export const query = (body, parameters, signal) =>
  request("v1/query", { nonfinite: "string", ...parameters }, { method: "POST", body, signal });

export function saveBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function download(path, parameters, fileName) {
  const stop = new AbortController();
  const response = await request(path, parameters, { signal: stop.signal });
  if (hasToken()) return saveBlob(await response.blob(), fileName);
  // The answer is good. A link streams it to disk, but cannot carry a token.
  stop.abort();
  h("a", { href: address(path, parameters), download: fileName }).click();
}
