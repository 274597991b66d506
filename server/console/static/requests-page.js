// The list of running requests, each of which can be stopped.

import { nullIfMissing, request } from "./api.js";
import { firstClick, h, table } from "./dom.js";
import { heading } from "./heading.js";
import { pause, running, showProgress } from "./running.js";
import { actions } from "./slot.js";

/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */
/** @import {Running} from "./running.js" */

/**
 * A row stays the same element, so that a click on it is never lost.
 * @param {Running} first
 * @param {() => void} stop
 */
function row({ author, method, path, peer, program }, stop) {
  const [time, bar] = [h("time"), h("progress", { ariaLabel: "Progress" })];
  const element = h(
    "tr",
    h("td.message", h("code", `${method} ${path}`), program && h("pre.muted.excerpt", program)),
    h("td", author ?? peer),
    h("td", time),
    h("td", bar),
    h("td", h("button", { onclick: firstClick(stop) }, "Stop")),
  );
  /** @param {Running} now */
  function update({ seconds, progress }) {
    time.textContent = `${seconds.toFixed(0)} s`;
    showProgress(bar, progress);
  }
  return { element, update };
}

/** @param {Route} _ @param {AbortSignal} signal @returns {Promise<Content>} */
export async function requestsPage(_, signal) {
  const list = table(["Request", "From", "Time", "Progress", ""]);
  const idle = h("p.muted", "Nothing is running.");
  const [stopping, looking] = [actions(signal), actions(signal, { canRetry: false })];
  /** @type {Map<string, ReturnType<typeof row>>} */
  const rows = new Map();

  /** @param {string} id */
  const stop = (id) =>
    stopping.attempt(async () => {
      const path = `v1/requests/${encodeURIComponent(id)}`;
      // It may have ended by itself.
      await request(path, {}, { method: "DELETE" }).catch(nullIfMissing);
    });

  async function look() {
    // Consoles and other watchers are always asking these two.
    const all = (await running(signal)).filter(
      ({ path }) => !/^\/v1\/(changes|requests)/.test(path),
    );
    for (const [id, { element }] of rows) {
      if (all.some((each) => each.id === id)) continue;
      element.remove();
      rows.delete(id);
    }
    for (const each of all) {
      const shown = rows.get(each.id) ?? row(each, () => stop(each.id));
      if (!rows.has(each.id)) list.append(shown.element);
      rows.set(each.id, shown);
      shown.update(each);
    }
    [list.hidden, idle.hidden] = [all.length === 0, all.length > 0];
  }

  async function keepLooking() {
    if (await pause(signal)) looking.attempt(() => look().finally(keepLooking));
  }

  await look();
  keepLooking();
  return h(
    "div.stack",
    heading("Running requests", null, looking.problems, stopping.problems),
    h("section.card.scroll", list, idle),
  );
}
