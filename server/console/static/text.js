// Numbers, shapes and names as text.

/**
 * Parses JSON, keeping each number as the server wrote it, since a double cannot hold every 64-bit
 * integer. `JSON.stringify` writes such numbers back unchanged.
 */
export function parseExact(text) {
  const keep = (_, value, context) =>
    typeof value === "number" && context ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, keep);
}

export const isNumber = (value) => typeof value === "number" || Boolean(JSON.isRawJSON?.(value));

export const exact = (value) => String(value?.rawJSON ?? value);

export const toNumber = (value) => Number(value?.rawJSON ?? value);

export const isNumeric = (dtype) => !/^(string|datetime|timedelta)/.test(dtype);

/** A value in a tensor; a complex one is a pair. */
export function cellText(value) {
  if (value === null) return "NaT";
  if (!Array.isArray(value)) return exact(value);
  const [real, imaginary] = value.map(exact);
  return `${real}${imaginary.startsWith("-") ? "" : "+"}${imaginary}j`;
}

/** Four significant digits, or all of a modest integer. */
export function brief(value) {
  if (value === null) return "–";
  if (Array.isArray(value)) return cellText(value.map(brief));
  const number = toNumber(value);
  const size = Math.abs(number);
  if (Number.isInteger(number) && size < 1e10) return number.toLocaleString("en");
  return size >= 1e4 || size < 1e-3 ? number.toExponential(2) : number.toPrecision(4);
}

export function byteSize(value) {
  const bytes = toNumber(value);
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  const amount = (bytes / 1024 ** unit).toFixed(unit === 0 ? 0 : 1);
  return `${amount} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

export const shapeText = (shape) => `[${shape.map(exact).join(", ")}]`;

export const typeText = ({ layout, dtype, shape }) =>
  `${layout === "sparse" ? "sparse " : ""}${dtype}${shapeText(shape)}`;

/** A stored tensor in a program. JSON's strings are the language's too. */
export function reference(name, version) {
  const literal = JSON.stringify(name);
  return version ? `load(${literal}, version=${version})` : `db[${literal}]`;
}

export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
