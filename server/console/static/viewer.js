// Statistics, picture, series and values of a source, around one cursor.

import { axisPickers } from "./axes.js";
import { card, h } from "./dom.js";
import { entryList } from "./entries.js";
import { Grid } from "./grid.js";
import { histogram } from "./histogram.js";
import { line } from "./line.js";
import { picture } from "./picture.js";
import { currentRoute, remember } from "./routes.js";
import { actions, filled } from "./slot.js";
import { huntButtons, nextCell, statistics } from "./statistics.js";
import { cellText } from "./text.js";
import { View } from "./view.js";

/** @import {Source} from "./source.js" */

/** @param {Source} source @param {View} view @param {AbortSignal} signal */
function parts(source, view, signal) {
  const axes = source.shape.length > 2 && axisPickers(source, view, signal);
  if (!source.isNumeric) return [axes, new Grid(source, view, null, signal).element];

  const { problems, attempt } = actions(signal);
  /** @param {string} kind */
  function hunt(kind) {
    const found = attempt(async (until) => {
      view.jump(await nextCell(source, kind, view.position, until));
    });
    found.then(() => grid.reveal());
  }
  const grid = new Grid(source, view, huntButtons(source, hunt, signal), signal);
  grid.element.append(problems);

  const overview = h("div.columns", statistics(source, hunt, signal), histogram(source, signal));
  const detail = (source.isSparse ? entryList : line)(source, view, signal);
  if (source.shape.length === 1 && !source.isSparse) {
    return [overview, h("div.columns", detail, grid.element)];
  }
  const middle = h("div.columns", picture(source, view, signal), h("div.side", axes, detail));
  return [overview, middle, grid.element];
}

/**
 * @param {Source} source @param {AbortSignal} signal
 * @param {{isInUrl?: boolean}} options Whether the view is the page's own, which the URL holds.
 */
export function viewer(source, signal, { isInUrl = false } = {}) {
  if (source.shape.length === 0) {
    const value = async () => cellText((await source.ask("as_dense(x[None])", signal)).data[0]);
    return card("Value", filled(h("pre.answer"), signal, value));
  }
  if (source.shape.includes(0n)) return h("p.card.muted", "This tensor is empty.");
  const view = new View(source, isInUrl ? currentRoute().parameters : {});
  if (isInUrl) view.addEventListener("change", () => remember(view.state), { signal });
  return h("div.stack", parts(source, view, signal));
}
