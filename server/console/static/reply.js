// Receiving and showing the reply of a program, however large.

import { query, warningsOf } from "./api.js";
import { card, h, slot } from "./dom.js";
import { framed } from "./picture.js";
import { receivedSource } from "./source.js";
import {
  brief,
  cellText,
  exact,
  isNumber,
  isNumeric,
  parseExact,
  toNumber,
  typeText,
} from "./text.js";
import { viewer } from "./viewer.js";

const MOST_CHARACTERS = 1 << 20;
const MOST_MEMBERS = 200;
const MOST_OPEN_MEMBERS = 6;

const isTensor = (value) =>
  value !== null && Object.keys(value).join() === "layout,dtype,shape,data";

const holdsTensor = (value) =>
  isTensor(value) || (value instanceof Object && Object.values(value).some(holdsTensor));

/** Hangs up once it has enough to show. A program's writes are committed before its reply starts. */
async function receive(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= MOST_CHARACTERS) {
    const { value, done } = await reader.read();
    if (done) return { text, isWhole: true };
    text += value;
  }
  await reader.cancel();
  return { text: text.slice(0, MOST_CHARACTERS), isWhole: false };
}

/** Closes the JSON of one tensor after its last whole item. */
function closeTensor(start) {
  if (start.startsWith('{"layout":"dense","dtype":"string"')) {
    const [strings] = /^.*?"data":\[(?:"(?:[^"\\]|\\.)*",)*/.exec(start);
    return parseExact(`${strings.slice(0, -1)}]}`);
  }
  const isComplex = start.slice(0, 60).includes("complex");
  const isSparse = start.startsWith('{"layout":"sparse"');
  const end = start.lastIndexOf(isSparse ? ",[[" : isComplex ? ",[" : ",");
  return parseExact(`${start.slice(0, end)}]}`);
}

/** As much of a tensor as its first items make up, and what to call that. */
function leadingPart(tensor) {
  const { layout, shape, data } = tensor;
  if (layout === "sparse") return [tensor, `${brief(data.length)} entries`];
  const rowSize = shape.slice(1).reduce((size, extent) => size * toNumber(extent), 1);
  const rows = Math.floor(data.length / rowSize);
  if (rows === 0) return [{ ...tensor, shape: [data.length] }, `${brief(data.length)} values`];
  const part = { ...tensor, shape: [rows, ...shape.slice(1)], data: data.slice(0, rows * rowSize) };
  return [part, `${brief(rows)} rows`];
}

function wholePicture({ layout, shape }, program, signal) {
  const holder = h("div.picture");
  const fetchPicture = (parameters) => query(program, { ...parameters, dry_run: true }, signal);
  slot(holder, signal)(() => framed(layout, shape.map(toNumber), fetchPicture));
  return card("All of it, from a second run", holder);
}

/** `program` is null if running it again would give another result. */
function showStart(text, program, signal) {
  if (!/^\{"layout":"\w+","dtype":"[^"]+","shape":\[[\d,]*\],"data":\[/.test(text)) {
    const note = h("p.notice", "The reply is too large to show. This is how it starts.");
    return [note, h("pre.card", `${text.slice(0, 2000)}…`)];
  }
  const tensor = closeTensor(text);
  const [part, amount] = leadingPart(tensor);
  const hasPicture = tensor.shape.length === 2 && isNumeric(tensor.dtype);
  return [
    program && hasPicture && wholePicture(tensor, program, signal),
    h("p.notice", `The result is ${typeText(tensor)}. Below are only its first ${amount}.`),
    viewer(receivedSource(part), signal),
  ];
}

function showMember([key, value], position, signal) {
  if (!holdsTensor(value) || value.shape?.length === 0) {
    return h("div.member", h("h2", key), show(value, signal));
  }
  const details = h("details.member", { open: position < MOST_OPEN_MEMBERS }, h("summary", key));
  const expand = () => details.append(show(value, signal));
  details.addEventListener("toggle", expand, { once: true });
  return details;
}

function show(value, signal) {
  if (value === null) return h("p.muted", "Done.");
  if (isTensor(value) && value.shape.length === 0) return h("pre.answer", cellText(value.data[0]));
  if (isTensor(value)) {
    const type = h("div.row", h("span.chip", typeText(value)));
    return h("div.stack", type, viewer(receivedSource(value), signal));
  }
  if (typeof value !== "object" || isNumber(value)) return h("pre.answer", exact(value));
  if (!holdsTensor(value)) return h("pre.card", JSON.stringify(value, null, 2));
  const members = Object.entries(value);
  const left = members.length - MOST_MEMBERS;
  return h(
    "div.stack",
    members.slice(0, MOST_MEMBERS).map((member, i) => showMember(member, i, signal)),
    left > 0 && h("p.muted", `and ${left} more`),
  );
}

/** Runs a program once, and gives the elements that show its reply. */
export async function runAndShow(program, parameters, signal) {
  const response = await query(program, parameters, signal);
  const { text, isWhole } = await receive(response);
  const warnings = warningsOf(response).map((warning) => h("p.notice", `Warning: ${warning}`));
  if (isWhole) return [warnings, show(parseExact(text), signal)];
  const repeatable = response.headers.has("Eindb-Commit") ? null : program;
  return [warnings, showStart(text, repeatable, signal)];
}
