// Which tensors under a prefix differ between two moments.

import { get } from "./api.js";
import { chips, h, table } from "./dom.js";
import { heading, linkedName } from "./heading.js";
import { momentText, routeOfEnd } from "./moments.js";
import { link } from "./routes.js";
import { paged } from "./slot.js";
import { brief, compareNames } from "./text.js";

/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */
/** @typedef {{name: string, elements: number | null, max_abs: number | null}} Change */

const ROWS_AT_ONCE = 200;
const ASPECTS = ["shape", "dtype", "layout", "dims", "attrs"];

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<Content>} */
export async function diffPage({ prefix = "", from, to }, signal) {
  /** @type {{added: string[], removed: string[], changed: Change[]}} */
  const { added, removed, changed } = await get("v1/diff", { prefix, from, to }, signal);
  const [before, after] = [from, to].map(routeOfEnd);
  /** @param {string} kind @param {Route} moment */
  const whole = (kind, moment) => (/** @type {string} */ name) => ({
    name,
    kind,
    href: link("tensor", { name, ...moment }),
    details: ["", "", ""],
  });
  const entries = [
    ...added.map(whole("added", after)),
    ...removed.map(whole("removed", before)),
    ...changed.map((change) => ({
      name: change.name,
      kind: "changed",
      href: link("change", { name: change.name, from, to }),
      details: [
        brief(change.elements),
        brief(change.max_abs),
        ASPECTS.filter((aspect) => aspect in change).join(", "),
      ],
    })),
  ].sort((a, b) => compareNames(a.name, b.name));

  const rows = table(["", "Tensor", "Elements", "Largest change", "Also changed"]);
  const list = paged(rows, "More tensors", signal, async (start = "0") => {
    const stop = Number(start) + ROWS_AT_ONCE;
    const page = entries.slice(Number(start), stop).map(({ name, kind, href, details }) =>
      h(
        "tr",
        h("td", h("span", { className: `chip ${kind}` }, kind)),
        h("td.message", h("a", { href }, h("bdi", name))),
        details.map((detail) => h("td", detail)),
      ),
    );
    return { rows: page, next: stop < entries.length ? stop : null };
  });
  const span = `Changes from ${momentText(before)} to ${momentText(after) || "now"}`;
  const back = h("a.button", { href: link("prefix", { prefix }) }, "Tags and log");
  return h(
    "div.stack",
    heading(prefix ? linkedName(prefix) : "All tensors", back, h("p", span)),
    chips(
      Object.entries({ added, removed, changed })
        .map(([kind, all]) => `${brief(all.length)} ${kind}`)
        .join(", "),
    ),
    h("section.card.stack", list),
  );
}
