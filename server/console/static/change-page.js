// What changed in one tensor between two moments, as a tensor of differences.

import { query } from "./api.js";
import { chips, h } from "./dom.js";
import { heading, linkedName } from "./heading.js";
import { momentText, pin, routeOfEnd } from "./moments.js";
import { link } from "./routes.js";
import { Source, findStored } from "./source.js";
import { counted, elementCount, isNumeric, parseAsText, shapeText, typeText } from "./text.js";
import { viewer } from "./viewer.js";

/** @import {Info} from "./api.js" */
/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */
/** @import {Send} from "./source.js" */

/** Changes that are rarer than this are shown as a sparse tensor, which lists them. */
const RARE = 0.1;

/**
 * Defines `changed(a, b)`, in which NaN equals NaN, and `difference(a, b)`.
 * @param {Info[]} ends
 */
function definitions(ends) {
  const all = (/** @type {RegExp} */ kind) => ends.every(({ dtype }) => kind.test(dtype));
  const areNumbers = ends.every(({ dtype }) => isNumeric(dtype));
  const missing = areNumbers ? "isnan" : all(/^(date)?time/) && "isnat";
  const dtype = !areNumbers ? "bool" : all(/^(?!complex)/) ? "float64" : "complex128";
  // Doubles would lose a small change in a large integer.
  const gap = (/** @type {string} */ high, /** @type {string} */ low) =>
    `astype(astype(${high}, "uint64") - astype(${low}, "uint64"), "float64")`;
  const exact = `where(b < a, -${gap("a", "b")}, ${gap("b", "a")})`;
  const plain = `astype(b, "${dtype}") - astype(a, "${dtype}")`;
  const subtracted = all(/^u?int64/) ? `where((a < 0) ^ (b < 0), ${plain}, ${exact})` : plain;
  const text = `
changed = lambda a, b: (a != b)${missing ? ` ^ (${missing}(a) & ${missing}(b))` : ""}
difference = lambda a, b: ${areNumbers ? `where(changed(a, b), ${subtracted}, 0)` : "changed(a, b)"}
`;
  return { text, dtype };
}

/** @param {Info} info */
const kindOf = ({ dtype }) => (isNumeric(dtype) ? "number" : dtype.replace(/\[.*/, ""));

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<Content>} */
export async function changePage({ name = "", by, from, to }, signal) {
  const routes = [from, to].map((end) => (by === "version" ? { version: end } : routeOfEnd(end)));
  const ends = await Promise.all(routes.map((route) => findStored(name, route, signal)));
  const [before, after] = ends.map(({ info }) => info);
  const [earlier, later] = routes.map((route) =>
    h("a", { href: link("tensor", { name, ...route }) }, momentText(route) || "now"),
  );
  const title = heading(linkedName(name), null, h("p", "Changes from ", earlier, " to ", later));
  const types = [...new Set([before, after].map(typeText))].join(" → ");
  const obstacle =
    (before.shape.length !== after.shape.length && "number of axes") ||
    (kindOf(before) !== kindOf(after) && "kind of value");
  if (obstacle) {
    const note = `The ${obstacle} changed, so the elements cannot be compared.`;
    return h("div.stack", title, chips(types), h("p.notice", note));
  }

  const shape = before.shape.map((extent, axis) =>
    extent < after.shape[axis] ? extent : after.shape[axis],
  );
  const pair = ends.map(
    ({ expression }) => `${expression}[${shape.map((n) => `:${n}, `).join("")}...]`,
  );
  const { text, dtype } = definitions([before, after]);
  const commit = await pin({}, signal);
  /** @type {Send} */
  const send = (program, parameters, until) =>
    query(text + program, { ...parameters, commit }, until);
  const count = parseAsText(
    await (await send(`count_nonzero(changed(${pair}))`, {}, signal)).text(),
  );
  const isRare = count < RARE * elementCount(shape) && shape.length > 0;
  const type = { layout: isRare ? "sparse" : "dense", dtype, shape, dims: after.dims };
  const expression = `as_${type.layout}(difference(${pair}))`;
  const source = new Source(type, expression, send, signal);
  source.titles = { pattern: "Where it changed", entries: "Changes" };

  const isCut = [before, after].some((info) => info.shape.join() !== shape.join());
  const meaning =
    dtype === "bool" ? "true where a value changed" : "the later value minus the earlier";
  return h(
    "div.stack",
    title,
    chips(types, `${counted(count, "element")} changed`, meaning),
    isCut &&
      h("p.notice", `The shape changed, so only the first ${shapeText(shape)} are compared.`),
    Number(count) > 0 && viewer(source, signal, { isInUrl: true }),
  );
}
