// The entries of a sparse tensor: a list of them, and the one nearest to a cell.

import { h, signButton, table, toolCard } from "./dom.js";
import { slot } from "./slot.js";
import { brief, cellText, shapeText } from "./text.js";
import { fit } from "./view.js";

/** @import {Source} from "./source.js" */
/** @import {Cell} from "./text.js" */
/** @import {View} from "./view.js" */

const PAGE = 10;

/**
 * The entry that is drawn closest to `cell`, or `cell` itself if none is drawn. The cell's
 * surroundings are searched first, so that a large tensor is seldom read whole.
 * @param {Source} source @param {View} view @param {Record<number, bigint>} cell
 * @param {AbortSignal} signal
 */
export async function nearestEntry(source, view, cell, signal) {
  const { plane } = view;
  const drawn = plane.map((axis) => view.spans[axis]);
  const around = drawn.map(({ length }, i) => {
    const reach = length / 40n;
    return fit(cell[plane[i]] - reach, 2n * reach + 1n, view.shape[plane[i]]);
  });
  for (const spans of [around, drawn]) {
    const target = plane.map((axis, i) => cell[axis] - spans[i].start);
    const program = `
found = argwhere(${view.cut(plane, spans)})
offsets = (found - array([${target}])) / array([${drawn.map(({ length }) => length)}])
found[argmin((offsets ** 2).sum(1))].tolist() if len(found) else None`;
    const found = await source.ask(program, signal);
    if (!found) continue;
    return Object.fromEntries(plane.map((axis, i) => [axis, spans[i].start + BigInt(found[i])]));
  }
  return cell;
}

/** @param {Source} source @param {View} view @param {AbortSignal} signal */
export function entryList(source, view, signal) {
  const holder = h("div.scroll.entries");
  const show = slot(holder, signal);
  const place = h("span.muted");
  const turn = (/** @type {number} */ by) => () => {
    view.firstEntry = Math.max(view.firstEntry + by, 0);
    view.changed();
  };
  const earlier = signButton("↑", "Earlier entries", turn(-PAGE));
  const later = signButton("↓", "Later entries", turn(PAGE));

  /** @param {string[]} cell @param {Cell} value @param {AbortSignal} until */
  function row(cell, value, until) {
    const onclick = () => view.jump(cell.map(BigInt));
    const element = h("tr", h("td", h("button.link", { onclick }, shapeText(cell))));
    element.append(h("td", h("code", cellText(value))));
    view.follow(() => (element.ariaCurrent = `${cell.join() === view.position.join()}`), until);
    return element;
  }

  /** @param {AbortSignal} until */
  async function render(until) {
    const first = view.firstEntry;
    const program = `
cells = check(x, x != 0, limit=${first + PAGE + 1})[${first}:]
[cells.tolist(), as_dense(x[tuple(cells.T)])]`;
    /** @type {[string[][], {data: Cell[]}]} */
    const [cells, { data }] = await source.ask(program, until);
    const rows = cells.slice(0, PAGE).map((cell, i) => row(cell, data[i], until));
    earlier.disabled = first === 0;
    later.disabled = cells.length <= PAGE;
    place.textContent = rows.length ? `${brief(first + 1)} to ${brief(first + rows.length)}` : "";
    return rows.length > 0 ? table(["Position", "Value"], rows) : h("p.muted", "None.");
  }

  view.track(
    () => `${view.firstEntry}`,
    () => show(render),
  );
  return toolCard(source.titles.entries, [place, h("div.signs", earlier, later)], holder);
}
