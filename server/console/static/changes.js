// Tells pages of each commit, through one waiting request.

import { get, isRefusal } from "./api.js";

/**
 * @typedef {{changed: string[], deleted: string[]} | null} Changes Null if anything may have
 *   changed.
 */

const SECONDS_TO_WAIT = 25;
const PAUSE_AFTER_CHANGE = 500;
const PAUSE_AFTER_FAILURE = 5000;

/** @type {Set<(changes: Changes) => void>} */
const listeners = new Set();
let watching = new AbortController();
/** The commit that the listeners know of. @type {number | null} */
let since = null;

/** @param {(changes: Changes) => void} listener @param {AbortSignal} [signal] */
export function onChanges(listener, signal) {
  if (signal?.aborted) return;
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

/** @param {Changes} changes */
const tell = (changes) => listeners.forEach((listener) => listener(changes));

/** @param {AbortSignal} signal */
async function watch(signal) {
  while (!signal.aborted) {
    let pause = PAUSE_AFTER_CHANGE;
    try {
      const isFirst = since === null;
      const reply = await get("v1/changes", { since, wait: !isFirst && SECONDS_TO_WAIT }, signal);
      since = reply.commit;
      if (isFirst) tell(null);
      else if (reply.changed.length + reply.deleted.length > 0) tell(reply);
    } catch (error) {
      if (signal.aborted) return;
      // The listeners' own requests will show what is wrong.
      since = null;
      tell(null);
      if (isRefusal(error, 401, 403)) return;
      pause = PAUSE_AFTER_FAILURE;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** A browser opens only six connections to a server, so a hidden tab gives its own up. */
function resume() {
  watching.abort();
  watching = new AbortController();
  if (!document.hidden) watch(watching.signal);
}

export function watchAnew() {
  since = null;
  resume();
}

document.addEventListener("visibilitychange", resume);
