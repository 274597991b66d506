// Uploading files, chosen or dropped.

import { ApiError, address, credentials, formats, tensorPath } from "./api.js";
import { fill } from "./dom.js";
import { go, tensorLink } from "./routes.js";
import { byteSize } from "./text.js";

const chooser = document.querySelector("#files");
const veil = document.querySelector("#drop");
const dialog = document.querySelector("#upload-dialog");
const form = dialog.querySelector("form");
const progress = form.querySelector("progress");
const problem = form.querySelector(".error");
const fields = form.elements;

function destination(format) {
  const parameters = {
    format,
    chain: fields.block.checked && "block",
    ...Object.fromEntries(new URLSearchParams(fields.options.value)),
  };
  const name = fields.tensor.value;
  return fields.kind.value === "many"
    ? address("v1/import", { prefix: name, ...parameters })
    : address(tensorPath(name), parameters);
}

/** Resolves to the reply. Unlike `fetch`, XMLHttpRequest tells how far it has got. */
function send(file, url) {
  const request = new XMLHttpRequest();
  request.open("PUT", url);
  const headers = { ...credentials(), ...(!fields.replace.checked && { "If-None-Match": "*" }) };
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  dialog.addEventListener("close", () => request.abort(), { once: true });
  return new Promise((resolve, reject) => {
    request.onload = () => {
      if (request.status < 300) resolve(JSON.parse(request.responseText));
      else reject(new ApiError(request.status, request.responseText));
    };
    request.onerror = request.onabort = () => reject(new Error("The upload broke off."));
    // A slice has no content type, which the system would have guessed from the ending.
    request.send(file.slice());
  });
}

async function submit(file, format) {
  problem.hidden = true;
  progress.hidden = false;
  fields.send.disabled = true;
  try {
    const reply = await send(file, destination(format));
    dialog.close();
    const first = reply.tensors?.[0] ?? reply;
    go(first.name ? tensorLink(first.name) : "#/");
  } catch (error) {
    const isTaken = error.code === "precondition_failed";
    fill(problem, isTaken ? "That name is taken. Choose another, or replace it." : error.message);
    problem.hidden = false;
  }
  progress.hidden = true;
  fields.send.disabled = false;
}

/** "w.npy.gz" gives "w" and "npy". Without a format's ending, the stem is the whole name. */
function splitEnding(fileName, known) {
  const [, stem, ending] = /^(.*?)\.(\w+)(?:\.gz)?$/i.exec(fileName) ?? [];
  const format = known.find(({ name }) => name === ending?.toLowerCase())?.name;
  return format ? { stem, format } : { stem: fileName };
}

/** Resolves when the dialog closes. */
function offer(file, known) {
  const { stem, format } = splitEnding(file.name, known);
  form.reset();
  problem.hidden = true;
  fill(form.querySelector("h2"), `Upload ${file.name} (${byteSize(file.size)})`);
  // The several arrays of a file may be one sparse tensor, if its format has those.
  const traits = known.find(({ name }) => name === format);
  fields.kind.value = traits?.named_tensors && !traits.sparse ? "many" : "one";
  fields.kind.onchange = () => {
    const isMany = fields.kind.value === "many";
    fields.tensor.value = isMany ? `${stem}/` : stem;
    fields.tensor.required = !isMany;
  };
  fields.kind.onchange();
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(file, format);
  };
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

async function offerEach(files) {
  if (dialog.open) return;
  // A dropped list is emptied when its event ends.
  const chosen = [...files];
  // If the server cannot be reached, the upload will say so.
  const known = await formats().catch(() => []);
  for (const file of chosen) await offer(file, known);
  chooser.value = "";
}

export const chooseFiles = () => chooser.click();

chooser.onchange = () => offerEach(chooser.files);
fields.cancel.onclick = () => dialog.close();

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  veil.hidden = false;
});

addEventListener("dragleave", (event) => {
  if (event.relatedTarget === null) veil.hidden = true;
});

addEventListener("drop", (event) => {
  veil.hidden = true;
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  offerEach(event.dataTransfer.files);
});
