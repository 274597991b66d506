// A source is a tensor in the server that never changes, and that the viewer can ask about.

import { get, isRefusal, lease, query, tensorPath } from "./api.js";
import { natural, pin } from "./moments.js";
import { once } from "./slot.js";
import { isNumeric, labelText, literal, parseAsText } from "./text.js";

/** @import {Arguments, Info, Type} from "./api.js" */
/** @import {Route} from "./routes.js" */
/** @import {Cell} from "./text.js" */
/**
 * @typedef {(program: string, parameters: Arguments, signal: AbortSignal) => Promise<Response>}
 *   Send
 */
/**
 * @typedef {Record<"min" | "max" | "mean" | "std", string | null> &
 *   Record<"zeros" | "nan" | "posinf" | "neginf", string>} Summary
 */

const IDLE_SECONDS = 3600;

export class Source {
  /** What to call the picture and the list, if it is sparse. */
  titles = { pattern: "Sparsity pattern", entries: "Entries" };
  #expression;
  #send;
  /** The names of a table's columns. @type {unknown[] | null} */
  #columns;

  /**
   * @param {Type & Partial<Info>} type
   * @param {string} expression Gives the tensor in a program that `send` runs.
   * @param {Send} send
   * @param {AbortSignal} signal
   */
  constructor({ layout, dtype, shape, dims, attrs }, expression, send, signal) {
    this.#expression = expression;
    this.#send = send;
    // Attrs outlive the values that they described.
    const columns = shape.length === 2 && attrs?.columns;
    this.#columns = Array.isArray(columns) && columns.length === Number(shape[1]) ? columns : null;
    this.dtype = dtype;
    /** Positions are bigints, since a sparse tensor may be longer than a double can count. */
    this.shape = shape.map(BigInt);
    this.dims = dims ?? null;
    this.isSparse = layout === "sparse";
    this.isNumeric = isNumeric(dtype);
    /** @type {() => Promise<Summary>} */
    this.summary = once(() => this.ask(`summary(${this.measured("x")}, format="json")`, signal));
    /** The names of the axes that have coordinates. @type {() => Promise<string[]>} */
    this.coordinates = once(async () => (dims ? this.ask("list(x.coords)", signal) : []));
  }

  /** @param {number} axis */
  axisName(axis) {
    return this.dims?.[axis] ?? `axis ${axis}`;
  }

  /**
   * Complex values are measured and drawn by their magnitude.
   * @param {string} values
   */
  measured(values) {
    return this.dtype.startsWith("complex") ? `abs(${values})` : values;
  }

  /**
   * Runs lines in which the tensor is `x`, and replies with the last. They are the body of a
   * function, so their locals cannot clash with the names of stored tensors.
   * @param {string} lines @param {Arguments} parameters @param {AbortSignal} signal
   */
  run(lines, parameters, signal) {
    const body = lines.trim().split("\n");
    body.push(`return ${body.pop()}`);
    const definition = ["def look(x):", ...body].join("\n    ");
    return this.#send(`${definition}\nlook(${this.#expression})`, parameters, signal);
  }

  /**
   * The reply of `run`, with numbers as exact text.
   * @param {string} lines
   * @param {AbortSignal} signal
   */
  async ask(lines, signal) {
    return parseAsText(await (await this.run(lines, {}, signal)).text());
  }

  /**
   * What some positions along an axis are called, or null if they have only numbers.
   * @param {number} axis @param {bigint[]} positions @param {AbortSignal} signal
   * @returns {Promise<string[] | null>}
   */
  async labels(axis, positions, signal) {
    const columns = axis === 1 && this.#columns;
    if (columns) return positions.map((at) => `${columns[Number(at)] ?? ""}`);
    const name = this.axisName(axis);
    try {
      if (!(await this.coordinates()).includes(name)) return null;
      const { data, dtype } = await this.ask(`x.coords[${literal(name)}][[${positions}]]`, signal);
      return data.map((/** @type {Cell} */ value) => labelText(value, dtype));
    } catch (error) {
      // A coordinate may be unfit, closed to this token, or no longer kept.
      if (isRefusal(error, 400, 403, 404, 410)) return null;
      throw error;
    }
  }
}

/**
 * Finds the state of a stored tensor that a route names.
 * @param {string} name @param {Route} route @param {AbortSignal} signal
 */
export async function findStored(name, route, signal) {
  const commit = await pin(route, signal);
  const version = route.version ? natural(route.version, "version") : null;
  const when = version === null ? { commit } : { version };
  /** @type {Info} */
  const info = await get(tensorPath(name, "/info"), when, signal);
  const expression = `load(${literal(name)}, ${Object.entries(when)[0].join("=")})`;
  return { info, commit, when, expression };
}

/** @param {number} commit @returns {Send} */
export const sendAt = (commit) => (program, parameters, signal) =>
  query(program, { ...parameters, commit }, signal);

/**
 * A program may not be run twice, so its result goes back to the server, to be kept in a context.
 * @param {Type} type
 * @param {string} json The tensor.
 * @param {string} expression Makes a tensor of that type from the one in `json`, which is
 *   `received_`.
 * @param {AbortSignal} signal
 */
export function receivedSource(type, json, expression, signal) {
  async function upload() {
    const { id } = await lease("v1/contexts", IDLE_SECONDS, signal);
    const form = new FormData();
    form.set("query", "None");
    form.set("received_", new File([json], "received.json"));
    await (await query(form, { context: id }, signal)).text();
    return id;
  }
  let context = once(upload);
  /** @type {Send} */
  async function send(program, parameters, until) {
    const used = context;
    try {
      return await query(program, { ...parameters, context: await used() }, until);
    } catch (error) {
      // The context has expired, so the retry makes another.
      if (isRefusal(error, 404) && context === used) context = once(upload);
      throw error;
    }
  }
  return new Source(type, expression, send, signal);
}
