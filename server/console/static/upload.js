// Uploading files, chosen or dropped.

import {
  ApiError,
  address,
  authorized,
  formats,
  pathHeader,
  tensorPath,
  warningsOf,
} from "./api.js";
import { byId, fill, h } from "./dom.js";
import { currentRoute, go, link } from "./routes.js";
import { slot } from "./slot.js";
import { byteSize } from "./text.js";

/** @import {Format} from "./api.js" */

const SAMPLE_BYTES = 4096;

const chooser = byId("input", "files");
const veil = byId("div", "drop");
const dialog = byId("dialog", "upload-dialog");
const form = byId("form", "upload-form");
const progress = byId("progress", "upload-progress");
const outcome = byId("div", "upload-outcome");
const [kind, sendButton] = [byId("select", "upload-kind"), byId("button", "upload-send")];
const [nameField, options, block, replace] = ["name", "options", "block", "replace"].map((field) =>
  byId("input", `upload-${field}`),
);

/** Puts another file in the open dialog. @type {(file: File) => void} */
let exchange = () => {};

/** @param {string} [format] */
function destination(format) {
  const typed = Object.fromEntries(new URLSearchParams(options.value));
  const parameters = { format, chain: block.checked && "block", ...typed };
  return kind.value === "many"
    ? address("v1/import", { prefix: nameField.value, ...parameters })
    : address(tensorPath(nameField.value), parameters);
}

/**
 * As `fetch`, which cannot tell how far an upload has got.
 * @param {string} url
 * @param {File} file
 * @param {Record<string, string>} headers
 * @param {AbortSignal} signal
 * @returns {Promise<Response>}
 */
async function put(url, file, headers, signal) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("PUT", url);
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  signal.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.onload = () => {
      const warnings = request.getResponseHeader("Eindb-Warning");
      const kept = new Headers(warnings ? { "Eindb-Warning": warnings } : {});
      resolve(new Response(request.responseText, { status: request.status, headers: kept }));
    };
    request.onerror = request.onabort = () => reject(new Error("The upload broke off."));
    // A slice has no content type, which the system would have guessed from the ending.
    request.send(file.slice());
  });
}

/**
 * Tells whether a file has changed on disk. A browser then refuses to read it, or reads the new
 * bytes up to the old length.
 * @param {File} file
 */
async function fingerprint(file) {
  const ends = new Blob([file.slice(0, SAMPLE_BYTES), file.slice(-SAMPLE_BYTES)]);
  return ends.arrayBuffer().then(
    (bytes) => new Uint8Array(bytes).join(),
    () => null,
  );
}

/** @param {unknown} error */
function explained(error) {
  if (!(error instanceof ApiError) || error.code !== "precondition_failed") return error;
  const names = /'.*'( and \d+ more)?/s.exec(error.message)?.[0];
  return new Error(`Already taken: ${names}. Choose another name, or tick Replace.`);
}

/** @param {File} file @param {string | undefined} format @param {AbortSignal} signal */
async function send(file, format, signal) {
  const url = destination(format);
  const condition = replace.checked ? null : { "If-None-Match": "*" };
  const headers = { ...pathHeader(url), ...condition };
  const response = await authorized((given) => put(url, file, { ...given, ...headers }, signal));
  const reply = await response.json();
  const { name } = reply.tensors?.[0] ?? reply;
  go(name ? link("tensor", { name }) : link(""));
  const warnings = warningsOf(response);
  if (warnings.length === 0) return dialog.close();
  form.classList.add("done");
  return [h("p", "It has been stored."), warnings.map((text) => h("p.notice", `Warning: ${text}`))];
}

/**
 * "w.npy.gz" gives "w" and npy. Without a format's ending, the stem is the whole name.
 * @param {string} fileName
 * @param {Format[]} known
 */
function splitEnding(fileName, known) {
  const [, stem, ending] = /^(.*?)\.(\w+)(?:\.gz)?$/i.exec(fileName) ?? [];
  const format = known.find(({ name }) => name === ending?.toLowerCase());
  return { stem: format ? stem : fileName, format };
}

/**
 * Fills in the dialog's fields for a file.
 * @param {string} fileName
 * @param {Format[]} known
 */
function suggest(fileName, known) {
  const { stem, format } = splitEnding(fileName, known);
  const { prefix = "" } = currentRoute().parameters;
  form.reset();
  // The several arrays of a file may be one sparse tensor, if its format has those.
  kind.value = format?.named_tensors && !format.sparse ? "many" : "one";
  let suggested = "";
  const follow = () => {
    const isMany = kind.value === "many";
    const isUntouched = nameField.value === suggested;
    suggested = `${prefix}${stem}${isMany ? "/" : ""}`;
    if (isUntouched) nameField.value = suggested;
    nameField.required = !isMany;
  };
  kind.onchange = follow;
  follow();
}

/**
 * Resolves when the dialog closes.
 * @param {File} first
 * @param {Format[]} known
 */
function offer(first, known) {
  const open = new AbortController();
  const show = slot(outcome, open.signal, { canRetry: false });
  let [file, asChosen] = [first, fingerprint(first)];
  exchange = (other) => {
    [file, asChosen] = [other, fingerprint(other)];
    fill(byId("h2", "upload-title"), `Upload ${file.name} (${byteSize(file.size)})`);
    show(async () => null);
  };

  /** @param {AbortSignal} signal */
  async function submit(signal) {
    const now = await fingerprint(file);
    if (now === null || now !== (await asChosen)) {
      const note = `${file.name} has changed since you chose it. Your settings are kept.`;
      const again = h("button", { type: "button", onclick: chooseFiles }, "Choose it again");
      return h("div.notice.row.spread", h("p", { role: "alert" }, note), again);
    }
    return send(file, splitEnding(file.name, known).format?.name, signal).catch((error) => {
      throw explained(error);
    });
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    [progress.value, progress.hidden, sendButton.disabled] = [0, false, true];
    await show(submit);
    [progress.hidden, sendButton.disabled] = [true, false];
  };
  form.classList.remove("done");
  suggest(first.name, known);
  exchange(first);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = resolve)).then(() => open.abort());
}

/** @param {FileList | null} files */
async function offerEach(files) {
  // A dropped list is emptied when its event ends.
  const chosen = [...(files ?? [])];
  chooser.value = "";
  if (dialog.open) {
    if (chosen.length > 0 && !sendButton.disabled) exchange(chosen[0]);
    return;
  }
  // If the server cannot be reached, the upload will say so.
  const known = await formats().catch(() => []);
  for (const file of chosen) await offer(file, known);
}

export const chooseFiles = () => chooser.click();

chooser.onchange = () => offerEach(chooser.files);
for (const id of ["upload-cancel", "upload-done"])
  byId("button", id).onclick = () => dialog.close();

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  veil.hidden = false;
});

addEventListener("dragleave", (event) => {
  if (event.relatedTarget === null) veil.hidden = true;
});

addEventListener("drop", (event) => {
  veil.hidden = true;
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  offerEach(event.dataTransfer.files);
});
