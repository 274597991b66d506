// Running a program, and showing its reply, however large.

import { ApiError, query, warningsOf } from "./api.js";
import { card, chips, h } from "./dom.js";
import { drawn, measure } from "./picture.js";
import { readReply } from "./reply-reader.js";
import { filled } from "./slot.js";
import { receivedSource } from "./source.js";
import { byteSize, counted, elementCount, isNumeric, typeText } from "./text.js";
import { viewer } from "./viewer.js";

/** @import {Type} from "./api.js" */
/** @import {Content} from "./dom.js" */
/** @import {Part, Tensor} from "./reply-reader.js" */

const MOST_RECEIVED = 8 << 20;
const MOST_TEXT = 20_000;
const MOST_MEMBERS = 200;
const MOST_OPEN_MEMBERS = 6;

/**
 * Hangs up once it has enough to show.
 * @param {Response} response @param {AbortSignal} signal
 * @returns {Promise<{text: string, end: "whole" | "cut" | "broken"}>}
 */
async function receive(response, signal) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  try {
    while (reader && text.length <= MOST_RECEIVED) {
      const { value, done } = await reader.read();
      if (done) return { text, end: "whole" };
      text += value;
    }
  } catch {
    signal.throwIfAborted();
    return { text, end: "broken" };
  }
  reader?.cancel().catch(() => {});
  return { text: text.slice(0, MOST_RECEIVED), end: "cut" };
}

/**
 * As much of a tensor as its items make up: the shape of that, and what to call it.
 * @param {Tensor} tensor
 */
function leadingPart({ type: { layout, shape }, count }) {
  if (layout === "sparse") return { shape, amount: counted(count, "entry", "entries") };
  const rows = Math.floor(count / elementCount(shape.slice(1)));
  if (rows === 0 || shape.length === 1) return { shape: [count], amount: counted(count, "value") };
  return { shape: [rows, ...shape.slice(1)], amount: counted(rows, "row") };
}

/** @param {Tensor} tensor @param {AbortSignal} signal */
function showTensor(tensor, signal) {
  const { type, items, count, isWhole } = tensor;
  const { shape, amount } = isWhole ? { shape: type.shape, amount: "" } : leadingPart(tensor);
  const isFlat = !isWhole && type.layout === "dense";
  const head = `"layout":"${type.layout}","dtype":"${type.dtype}","shape":[${isFlat ? count : shape}]`;
  const expression = isFlat
    ? `received_[:${elementCount(shape)}].reshape([${shape}])`
    : "received_";
  const source = receivedSource(
    { ...type, shape },
    `{${head},"data":[${items}]}`,
    expression,
    signal,
  );
  const note = `The result is ${typeText(type)}. Below are only its first ${amount}.`;
  return h(
    "div.stack",
    isWhole ? chips(typeText(type)) : h("p.notice", note),
    viewer(source, signal),
  );
}

/** @param {Part} part @returns {boolean} */
const holdsTensor = ({ tensor, members }) =>
  Boolean(tensor ?? members?.some(([, member]) => holdsTensor(member)));

/** @param {[string, Part]} member @param {number} position @param {AbortSignal} signal */
function showMember([key, part], position, signal) {
  if (!holdsTensor(part)) return h("div.member.plain", h("h2", key), show(part, signal));
  const details = h("details.member", { open: position < MOST_OPEN_MEMBERS }, h("summary", key));
  const expand = () => details.append(show(part, signal));
  details.addEventListener("toggle", expand, { once: true });
  return details;
}

/** @param {Part} part @param {AbortSignal} signal @returns {HTMLElement} */
function show(part, signal) {
  const { text, tensor, members } = part;
  if (tensor) return showTensor(tensor, signal);
  if (members?.length && (text.startsWith("{") || holdsTensor(part))) {
    const left = members.length - MOST_MEMBERS;
    return h(
      "div.stack.members",
      members.slice(0, MOST_MEMBERS).map((member, i) => showMember(member, i, signal)),
      left > 0 && h("p.muted", `and ${left} more`),
    );
  }
  const plain = text.startsWith('"') ? JSON.parse(text) : text;
  const left = plain.length - MOST_TEXT;
  const rest = left > 0 && h("span.muted", ` … and ${counted(left, "more character")}`);
  return h("pre.answer", plain.slice(0, MOST_TEXT), rest);
}

/** @param {Type} type @param {string} program @param {AbortSignal} signal */
function wholePicture({ layout, dtype, shape }, program, signal) {
  if (shape.length !== 2 || !isNumeric(dtype)) return null;
  const { size, style } = measure(Number(shape[0]), Number(shape[1]), layout === "sparse");
  const holder = filled(h("div.picture"), signal, async () => {
    const canvas = await drawn(query(program, { format: "png", ...size, dry_run: true }, signal));
    return h("div.frame.still", { style }, canvas);
  });
  return card("All of it, from a second run", holder);
}

/**
 * Runs a program, and gives the elements that show its reply, and the commit that it made.
 * @param {string} program @param {{isDry: boolean, id: string}} options @param {AbortSignal} signal
 */
export async function runAndShow(program, { isDry, id }, signal) {
  const headers = { "X-Request-Id": id };
  // A browser sends a request again by itself if the connection breaks before the reply.
  const keyed = { ...headers, "Idempotency-Key": id };
  const response = await query(program, { dry_run: isDry }, signal, keyed).catch((error) => {
    if (isDry || (error instanceof ApiError && error.code)) throw error;
    throw new Error(`${error.message} The program may have run, so look before you run it again.`);
  });
  const commit = response.headers.get("Eindb-Commit");
  const { text, end } = await receive(response, signal);
  // A program that commits has computed all of its reply. Any other may fail in the part that did
  // not arrive, and a dry run that sends no values finds out.
  const isRepeatable = end !== "whole" && commit === null;
  if (isRepeatable) {
    const check = await query(program, { dry_run: true, discard: true }, signal, headers);
    await check.body?.cancel();
  }
  if (end === "broken") {
    throw new Error(
      `The reply broke off${commit ? `, after the program made commit ${commit}` : ""}.`,
    );
  }

  const reply = readReply(text);
  const limit = `Only the first ${byteSize(MOST_RECEIVED)} of the reply were received.`;
  /** @type {Content} */
  const content = [
    warningsOf(response).map((warning) => h("p.notice", `Warning: ${warning}`)),
    text === "" && h("p.notice", "The reply was lost on its way."),
    isRepeatable && reply?.tensor && wholePicture(reply.tensor.type, program, signal),
    end === "cut" && !reply?.tensor && h("p.notice", `${limit} Whatever follows is missing here.`),
    reply && (reply.text === "null" ? h("p.muted", "It gave no value.") : show(reply, signal)),
  ];
  return { content, commit };
}
