// The console's pages, as URL fragments. The URL holds all that a reload or Back must restore.

import { queryString } from "./api.js";

/** @import {Arguments} from "./api.js" */
/** @typedef {Record<string, string | undefined>} Route The parameters of a page. */

/** Browsers ignore a page that rewrites its URL much more often. */
const MILLISECONDS_BETWEEN_WRITES = 100;

/** @param {string} page @param {Arguments} parameters */
export const link = (page, parameters = {}) => `#/${page}${queryString(parameters)}`;

/** What `remember` was given, and the URL does not hold yet. @type {Route | null} */
let unwritten = null;
let isResting = false;

/** @returns {{page: string, parameters: Route}} */
export function currentRoute() {
  const [, page, search] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { page, parameters: { ...Object.fromEntries(new URLSearchParams(search)), ...unwritten } };
}

function write() {
  if (unwritten === null) return;
  const { page, parameters } = currentRoute();
  unwritten = null;
  history.replaceState({ isVisited: true }, "", link(page, parameters));
}

function writeAndRest() {
  isResting = unwritten !== null;
  if (isResting) setTimeout(writeAndRest, MILLISECONDS_BETWEEN_WRITES);
  write();
}

/**
 * Changes parameters of the current URL, without showing the page anew.
 * @param {Route} changes
 */
export function remember(changes) {
  unwritten = { ...unwritten, ...changes };
  if (!isResting) writeAndRest();
}

/** Whether the page was reached by a reload, Back or Forward, and not by a link. */
export const isRevisit = () => history.state !== null;

/**
 * Shows a page, even if it is the current one.
 * @param {string} target
 */
export function go(target, { replace = false } = {}) {
  write();
  history[replace ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Shows the same view of the present. */
export function showLatest() {
  const { page, parameters } = currentRoute();
  const { version, commit, tag, ...view } = parameters;
  go(link(page, view), { replace: !(version ?? commit ?? tag) });
}

// A click may leave the page, and what was meant for one page must not land on the next.
addEventListener("click", write, { capture: true });
addEventListener("popstate", () => (unwritten = null));
