// Numbers, shapes and names as text.

/** @import {Type} from "./api.js" */
/**
 * @typedef {string | boolean | null | string[]} Cell A value in a tensor; a complex one is a pair.
 */

/** @param {string} text @param {(source: string, value: number) => unknown} convert */
const parseNumbers = (text, convert) =>
  JSON.parse(text, (_, value, /** @type {{source?: string}} */ context = {}) =>
    typeof value === "number" ? convert(context.source ?? `${value}`, value) : value,
  );

/**
 * Parses JSON, with a bigint for each integer that a double cannot hold.
 * @param {string} text
 */
export const parseExact = (text) =>
  parseNumbers(text, (source, value) =>
    Number.isSafeInteger(value) || !/^-?\d+$/.test(source) ? value : BigInt(source),
  );

/**
 * Parses JSON, with each number as the text that the server wrote.
 * @param {string} text
 */
export const parseAsText = (text) => parseNumbers(text, (source) => source);

/**
 * The inverse of `parseExact`.
 * @param {unknown} value
 * @returns {string}
 */
export function jsonText(value) {
  if (typeof value === "bigint") return `${value}`;
  if (Array.isArray(value)) return `[${value.map(jsonText).join(", ")}]`;
  if (!(value instanceof Object)) return JSON.stringify(value);
  const members = Object.entries(value).map((member) => member.map(jsonText).join(": "));
  return `{${members.join(", ")}}`;
}

/**
 * A string in a program. JSON's strings are the language's too.
 * @param {string} text
 */
export const literal = (text) => JSON.stringify(text);

/** @param {string} dtype */
export const isNumeric = (dtype) => !/^(string|datetime|timedelta)/.test(dtype);

/** @param {Cell} value */
export function cellText(value) {
  if (value === null) return "NaT";
  if (!Array.isArray(value)) return `${value}`;
  const [real, imaginary] = value;
  return `${real}${imaginary.startsWith("-") ? "" : "+"}${imaginary}j`;
}

/**
 * A coordinate, without the zeros that end a date in a fine unit.
 * @param {Cell} value
 * @param {string} dtype
 */
export function labelText(value, dtype) {
  const text = cellText(value);
  if (dtype.startsWith("datetime")) return text.replace(/(T00(:00)?)?(:00)?(\.0+)?$/, "");
  const unit = /^timedelta64\[(\w+)\]/.exec(dtype)?.[1];
  return unit && value !== null ? `${text} ${unit}` : text;
}

/**
 * Four significant digits, or all of a modest integer.
 * @param {string | number | bigint | null} value
 */
export function brief(value) {
  if (value === null) return "–";
  const number = Number(value);
  const size = Math.abs(number);
  if (Number.isInteger(number) && size < 1e10) return number.toLocaleString("en");
  return size >= 1e4 || size < 1e-3 ? number.toExponential(2) : number.toPrecision(4);
}

/** @param {string | number | bigint} count @param {string} one */
export const counted = (count, one, many = `${one}s`) =>
  `${brief(count)} ${Number(count) === 1 ? one : many}`;

/** @param {number} bytes */
export function byteSize(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  const amount = (bytes / 1024 ** unit).toFixed(unit === 0 ? 0 : 1);
  return `${amount} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

/**
 * Roughly, past 2^53.
 * @param {Type["shape"]} shape
 */
export const elementCount = (shape) =>
  shape.map(Number).reduce((count, extent) => count * extent, 1);

/** @param {Type["shape"]} shape */
export const shapeText = (shape) => `[${shape.join(", ")}]`;

/** @param {Type & {dims?: string[] | null}} type */
export function typeText({ layout, dtype, shape, dims }) {
  const extents = dims?.map((name, axis) => `${name}: ${shape[axis]}`) ?? shape;
  return `${layout === "sparse" ? "sparse " : ""}${dtype}${shapeText(extents)}`;
}

/** Orders names as people do: `layer.2` comes before `layer.10`. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {string} text */
export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
