// The exact values around the cursor. Only those are fetched.

import { h, indexInput, signButton, toolCard } from "./dom.js";
import { slot } from "./slot.js";
import { cellText, shapeText } from "./text.js";
import { fit, holds } from "./view.js";

/** @import {Content} from "./dom.js" */
/** @import {Source} from "./source.js" */
/** @import {Span, View} from "./view.js" */

const ROWS = 10n;

/** @param {string} dtype */
const columnsFor = (dtype) =>
  /complex|datetime/.test(dtype) ? 3n : /64|str/.test(dtype) ? 5n : 8n;

/** @param {string} text @param {string} dtype */
function cellClass(text, dtype) {
  if (dtype === "string") return "words";
  if (/NaN|NaT|Infinity/.test(text)) return "non-finite";
  return /^(false|0|0\.0)$/.test(text) ? "zero" : "";
}

/** @param {Span} span */
const positions = ({ start, length }) =>
  Array.from({ length: Number(length) }, (_, i) => start + BigInt(i));

/** @param {string} scope @param {bigint} at @param {string} [label] */
const heading = (scope, at, label) =>
  h("th", { scope, title: label ? `Position ${at}` : "" }, label || `${at}`);

export class Grid {
  #source;
  #view;
  /** How many positions are shown along each axis of the plane. */
  #sizes;
  /**
   * The first position shown along each axis that has been in the plane.
   * @type {Map<number, bigint>}
   */
  #starts = new Map();
  #table = h("table.values", { role: "grid", tabIndex: 0, ariaLabel: "Values" });
  #scroller = h("div.scroll", this.#table);

  /**
   * @param {Source} source
   * @param {View} view
   * @param {Content} extras
   * @param {AbortSignal} signal
   */
  constructor(source, view, extras, signal) {
    this.#source = source;
    this.#view = view;
    this.#sizes = [ROWS, columnsFor(source.dtype)];
    this.#table.onkeydown = (event) => this.#onKey(event);
    const show = slot(this.#table, signal);
    view.addEventListener("jump", () => this.#starts.clear());
    view.track(
      () => view.cut(view.plane, this.#spans()),
      () => show((until) => this.#render(until)),
    );
    const place = h("code.muted");
    view.follow(() => (place.textContent = shapeText(view.position)));
    const controls = view.plane.map((_, side) => this.#controls(side));
    this.element = toolCard(["Values ", place], [extras, controls], this.#scroller);
  }

  /** Scrolls the page until the grid can be seen. */
  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** What to show. A cursor that has left it is put in the middle again. */
  #spans() {
    const { plane, position, shape } = this.#view;
    return plane.map((axis, side) => {
      const from = (/** @type {bigint} */ start) => fit(start, this.#sizes[side], shape[axis]);
      const middle = position[axis] - this.#sizes[side] / 2n;
      const kept = from(this.#starts.get(axis) ?? middle);
      const span = holds(kept, position[axis]) ? kept : from(middle);
      this.#starts.set(axis, span.start);
      return span;
    });
  }

  /** @param {number} side 0 for rows, 1 for columns. @param {bigint} by */
  #step(side, by) {
    const axis = this.#view.plane[side];
    if (axis === undefined) return;
    const [at, span] = [this.#view.position[axis] + by, this.#spans()[side]];
    if (!holds(span, at)) this.#starts.set(axis, span.start + by);
    this.#view.move({ [axis]: at });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const last = this.#view.plane.length - 1;
    const extent = this.#view.shape[this.#view.plane[last]];
    /** @type {Record<string, [number, bigint]>} */
    const steps = {
      ArrowUp: [0, -1n],
      ArrowDown: [0, 1n],
      ArrowLeft: [1, -1n],
      ArrowRight: [1, 1n],
      PageUp: [0, -ROWS],
      PageDown: [0, ROWS],
      Home: [last, -extent],
      End: [last, extent],
    };
    // Alt and an arrow is the browser's Back.
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#step(...steps[event.key]);
  }

  /** @param {number} side */
  #controls(side) {
    const view = this.#view;
    const [label, plural, back, forth] = [
      ["Row", "rows", "↑", "↓"],
      ["Column", "columns", "←", "→"],
    ][side];
    const field = indexInput(label, (at) => view.move({ [view.plane[side]]: at }));
    view.follow(() => (field.value = `${view.position[view.plane[side]]}`));
    return h(
      "div.signs",
      signButton(back, `Earlier ${plural}`, () => this.#step(side, -this.#sizes[side])),
      field,
      signButton(forth, `Later ${plural}`, () => this.#step(side, this.#sizes[side])),
    );
  }

  /** @param {AbortSignal} signal */
  async #render(signal) {
    const [source, view] = [this.#source, this.#view];
    const { plane } = view;
    const spans = this.#spans();
    const shown = spans.map(positions);
    const [{ data }, labels] = await Promise.all([
      source.ask(`as_dense(${view.cut(plane, spans)})`, signal),
      Promise.all(plane.map((axis, side) => source.labels(axis, shown[side], signal))),
    ]);

    /** @type {Map<string, HTMLElement>} */
    const cells = new Map();
    /** @param {bigint[]} place */
    const cell = (...place) => {
      const text = cellText(data[cells.size]);
      const onclick = () => view.move(Object.fromEntries(plane.map((axis, i) => [axis, place[i]])));
      const element = h("td", { className: cellClass(text, source.dtype), onclick }, text);
      cells.set(place.join(), element);
      return element;
    };
    const [rows, columns] = shown;
    const lines = rows.map((row, i) => {
      const values = columns?.map((column) => cell(row, column)) ?? cell(row);
      return h("tr", heading("row", row, labels[0]?.[i]), values);
    });
    view.follow(() => this.#select(cells), signal);
    const corner = source.dims && plane.map((axis) => source.axisName(axis)).join(" \\ ");
    const titles = columns?.map((column, i) => heading("col", column, labels[1]?.[i]));
    return [(corner || titles) && h("tr", h("th.corner", corner), titles), lines];
  }

  /** @param {Map<string, HTMLElement>} cells */
  #select(cells) {
    const chosen = cells.get(this.#view.plane.map((axis) => this.#view.position[axis]).join());
    for (const cell of cells.values()) cell.ariaSelected = `${cell === chosen}`;
    // On a narrow screen the grid scrolls sideways.
    requestAnimationFrame(() => {
      if (!chosen) return;
      const [cell, box] = [chosen, this.#scroller].map((each) => each.getBoundingClientRect());
      if (cell.left >= box.left && cell.right <= box.right) return;
      this.#scroller.scrollLeft += (cell.left + cell.right - box.left - box.right) / 2;
    });
  }
}
