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
  if (dtype.startsWith("datetime")) {
    return text.replace(/(?<=:\d\d)(:00)?(\.0+)?$/, "").replace(/T00(:00)?$/, "");
  }
  const unit = /^timedelta64\[(\w+)\]/.exec(dtype)?.[1];
  return unit && value !== null ? `${text} ${unit}` : text;
}

/** @typedef {string | number | bigint | null} Figure */

const USUAL_DIGITS = 4;
const DIGITS_OF_A_DOUBLE = 15;

/** @param {Figure} value @param {number} digits */
function rounded(value, digits) {
  if (value === null) return "–";
  const number = Number(value);
  const size = Math.abs(number);
  if (Number.isInteger(number) && size < 1e10) return number.toLocaleString("en");
  if (!(size >= 1e-3 && size < 1e10)) return number.toExponential(digits - 2);
  const kept = Math.max(digits, Math.floor(Math.log10(size)) + 1);
  const options = { minimumSignificantDigits: kept, maximumSignificantDigits: kept };
  return number.toLocaleString("en", options);
}

/**
 * A few significant digits, or all before the point of a modest number.
 * @param {Figure} value
 */
export const brief = (value) => rounded(value, USUAL_DIGITS);

/**
 * A `brief` with enough digits to tell apart the values from `low` to `high`.
 * @param {Figure} low @param {Figure} high
 * @returns {(value: Figure) => string}
 */
export function briefBetween(low, high) {
  if (low === high) return brief;
  const [from, to] = [low, high].map(Number);
  const needed = Math.ceil(Math.log10(Math.max(-from, to) / (to - from))) + 2;
  const digits = needed > USUAL_DIGITS ? Math.min(needed, DIGITS_OF_A_DOUBLE) : USUAL_DIGITS;
  // Only the server's own text is exact in more digits.
  return (value) => (needed > digits && typeof value === "string" ? value : rounded(value, digits));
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
