// What requests carry: typed arrays in binary, and all else as JSON.

import { asTensor } from "./elements.js";
import { packTensor } from "./pack.js";
import type { Input } from "./tensor.js";

export type Arguments = Readonly<Record<string, Input>>;

/** `JSON.stringify` refuses a bigint and turns NaN into null, but the server reads both. */
function toJson(value: unknown): string {
  if (Object.is(value, -0)) return "-0.0";
  if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    return value.toExponential();
  }
  if (typeof value === "bigint" && (value < -(2n ** 63n) || value >= 2n ** 64n)) {
    throw new RangeError(`${value} does not fit in 64 bits; send it as a number to round it`);
  }
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value === null || typeof value === "boolean" || typeof value === "string") {
    return JSON.stringify(value);
  }
  if (Array.isArray(value)) return `[${Array.from(value, toJson).join(",")}]`;
  if (ArrayBuffer.isView(value)) {
    throw new TypeError("a typed array cannot be inside a list or object; send it by itself");
  }
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]") throw new TypeError(`${kind.slice(8, -1)} cannot be sent`);
  const members = Object.entries(value as object);
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(",")}}`;
}

const jsonBody = (value: unknown) => new Blob([toJson(value)], { type: "application/json" });

export function tensorBody(values: Input): Blob {
  const tensor = asTensor(values);
  return tensor ? packTensor(tensor) : jsonBody(values);
}

/** A form, if any of the values needs one. */
function formOf(values: Arguments, prefix = ""): FormData | undefined {
  if (!Object.values(values).some(asTensor)) return undefined;
  const form = new FormData();
  for (const [name, value] of Object.entries(values)) {
    const tensor = asTensor(value);
    form.append(prefix + name, tensor ? packTensor(tensor) : toJson(value));
  }
  return form;
}

export function queryBody(query: string, params: Arguments): Blob | FormData {
  // The prefix lets a parameter be named `query`.
  const form = formOf(params, "params.");
  // As a field, the program would have its line ends rewritten.
  form?.append("query", new Blob([query]));
  return form ?? jsonBody({ query, params });
}

export function callBody(values: Arguments): Blob | FormData {
  return formOf(values) ?? jsonBody(values);
}
