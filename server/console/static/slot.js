// Filling the page with what the server answers. Every failure is shown by `errorNote`.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { currentRoute, showLatest } from "./routes.js";
import { changeToken } from "./token.js";

/** @import {Content} from "./dom.js" */
/** @typedef {(signal: AbortSignal) => Promise<Content>} Render */

/**
 * Says what went wrong, and offers what may help.
 * @param {unknown} error
 * @param {() => void} [retry] Left out if repeating the request could write twice.
 */
export function errorNote(error, retry) {
  const status = error instanceof ApiError ? error.status : 0;
  const isGone = status === 410 && currentRoute().page === "tensor";
  return h(
    "div.error.row.spread",
    h("p", { role: "alert" }, error instanceof Error ? error.message : String(error)),
    h(
      "div.row",
      [401, 403].includes(status) &&
        h("button", { type: "button", onclick: changeToken }, "Use another token"),
      isGone && h("button", { onclick: showLatest }, "Show the latest"),
      retry && status !== 410 && h("button", { type: "button", onclick: retry }, "Try again"),
    ),
  );
}

/**
 * Gives a function that fills `element` with what `render` returns, or with its error. Each call
 * aborts the signal of the one before, and `outer` aborts them all.
 * @param {HTMLElement} element
 * @param {AbortSignal} outer
 */
export function slot(element, outer, { canRetry = true } = {}) {
  let latest = new AbortController();
  /** @param {Render} render */
  return async function show(render) {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([latest.signal, outer]);
    element.ariaBusy = "true";
    const retry = canRetry ? () => show(render) : undefined;
    const content = await render(signal).catch((error) => errorNote(error, retry));
    if (signal.aborted) return;
    fill(element, content);
    element.ariaBusy = "false";
  };
}

/**
 * `element`, which is filled once.
 * @param {HTMLElement} element @param {AbortSignal} signal @param {Render} render
 */
export function filled(element, signal, render) {
  slot(element, signal)(render);
  return element;
}

/**
 * A place for the failures of actions that otherwise show nothing, and the function that runs one.
 * @param {AbortSignal} signal @param {{canRetry?: boolean}} [options]
 */
export function actions(signal, options) {
  const problems = h("div.problems");
  return { problems, attempt: slot(problems, signal, options) };
}

/**
 * Rows that come a page at a time, with a button for the next.
 * @param {HTMLTableElement} table
 * @param {string} more
 * @param {AbortSignal} signal
 * @param {(from: string | undefined) => Promise<{rows: Node[], next: string | number | null}>} load
 */
export function paged(table, more, signal, load) {
  const footer = h("div");
  const show = slot(footer, signal);
  /** @param {string} [from] */
  function extend(from) {
    show(async (until) => {
      const { rows, next } = await load(from);
      until.throwIfAborted();
      table.append(...rows);
      table.hidden = table.rows.length === 1;
      if (next !== null) return h("button", { onclick: () => extend(`${next}`) }, more);
      return table.hidden && h("p.muted", "None.");
    });
  }
  table.hidden = true;
  extend();
  return [h("div.scroll", table), footer];
}

/**
 * Shares one result of `compute` among its callers. A failure is forgotten, so a retry works.
 * @template T
 * @param {() => Promise<T>} compute
 */
export function once(compute) {
  /** @type {Promise<T> | null} */
  let result = null;
  return () =>
    (result ??= compute().catch((error) => {
      result = null;
      throw error;
    }));
}
