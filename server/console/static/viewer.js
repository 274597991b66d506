// Statistics, picture, histogram and values of a source, around one cursor.

import { card, clamp, h, indexInput, slot } from "./dom.js";
import { valueGrid } from "./grid.js";
import { histogram } from "./histogram.js";
import { picture } from "./picture.js";
import { brief, cellText, isNumeric, toNumber } from "./text.js";

/** A cell of a tensor, and the two axes of the plane through it that is on show. */
class Cursor extends EventTarget {
  constructor(shape) {
    super();
    this.shape = shape;
    this.position = shape.map(() => 0);
    const hasChannelsLast = shape.length >= 3 && shape.at(-1) <= 4;
    this.across = shape.length - (hasChannelsLast ? 2 : 1);
    /** -1 for a vector, which is shown as one row. */
    this.down = this.across - 1;
  }

  get row() {
    return this.position[this.down] ?? 0;
  }

  get column() {
    return this.position[this.across];
  }

  get rows() {
    return this.shape[this.down] ?? 1;
  }

  get columns() {
    return this.shape[this.across];
  }

  /** The plane, as an expression of rank 2. */
  get plane() {
    if (this.down < 0) return "x_[None]";
    const isShown = (axis) => axis === this.down || axis === this.across;
    const index = this.position.map((at, axis) => (isShown(axis) ? ":" : at));
    return `x_[${index.join(", ")}]${this.down > this.across ? ".T" : ""}`;
  }

  /** `changes` maps axes to positions. */
  move(changes) {
    const limit = (at, axis) => clamp(changes[axis] ?? at, 0, this.shape[axis] - 1);
    this.position = this.position.map(limit);
    this.dispatchEvent(new Event("change"));
  }

  moveInPlane(row, column) {
    this.move({ [this.down]: row, [this.across]: column });
  }

  /** Shows `axis` in a direction, "down" or "across". */
  show(axis, direction) {
    const other = direction === "down" ? "across" : "down";
    if (this[other] === axis) this[other] = this[direction];
    this[direction] = axis;
    this.move({});
  }

  /** Calls `listener` now and after each change. */
  follow(listener) {
    this.addEventListener("change", listener);
    listener();
  }
}

function axisPicker(source, cursor, axis) {
  const name = source.dims[axis];
  const max = source.shape[axis] - 1;
  const moveTo = (at) => cursor.move({ [axis]: at });
  const role = h(
    "select",
    { ariaLabel: `Role of ${name}`, onchange: () => cursor.show(axis, role.value) },
    h("option", { value: "fixed", hidden: true }, "fixed"),
    h("option", { value: "down" }, "rows"),
    h("option", { value: "across" }, "columns"),
  );
  const oninput = () => moveTo(slider.valueAsNumber);
  const slider = h("input", { type: "range", min: 0, max, ariaLabel: `Slide ${name}`, oninput });
  const field = indexInput(`Index of ${name}`, moveTo);
  cursor.follow(() => {
    role.value = ["down", "across"].find((direction) => cursor[direction] === axis) ?? "fixed";
    for (const input of [slider, field]) {
      input.value = cursor.position[axis];
      input.classList.toggle("unused", role.value !== "fixed");
    }
  });
  return [h("label", name, h("small", brief(max + 1))), role, slider, field];
}

function statistics(source, cursor, summary, signal) {
  const element = h("section.card.statistics", { ariaLabel: "Summary" });
  const figure = (label, value) => h("div.statistic", h("span", label), h("b", brief(value)));
  const hunt = (label, count, kind) => {
    if (toNumber(count) === 0) return figure(label, count);
    const onclick = async () => {
      const found = await source.ask(`check(x_, "${kind}", limit=1)`, signal);
      cursor.move(found.data.map(toNumber));
    };
    const properties = { title: `Go to the first ${label}`, onclick };
    return h("button.statistic", properties, h("span", `${label} →`), h("b", brief(count)));
  };
  slot(element, signal)(async () => {
    const { min, max, mean, std, zeros, nan, posinf, neginf } = await summary;
    return [
      Object.entries({ min, max, mean, std, zeros }).map((entry) => figure(...entry)),
      hunt("NaN", nan, "nan"),
      hunt("+Inf", posinf, "positive_inf"),
      hunt("−Inf", neginf, "negative_inf"),
    ];
  });
  return element;
}

function singleValue(source, signal) {
  const element = h("pre.answer");
  slot(element, signal)(async () => cellText((await source.ask("x_[None]", signal)).data[0]));
  return card("Value", element);
}

export function viewer(source, signal) {
  const { shape } = source;
  if (shape.length === 0) return singleValue(source, signal);
  if (shape.includes(0)) return h("p.card.muted", "This tensor is empty.");

  const cursor = new Cursor(shape);
  const pickers = shape.length > 2 && shape.map((_, axis) => axisPicker(source, cursor, axis));
  const axes = pickers && card("Axes", h("div.axes", pickers));
  if (!isNumeric(source.dtype)) return h("div.stack", axes, valueGrid(source, cursor, signal));

  // Complex values are measured and drawn by their magnitude.
  const measured = (text) => (source.dtype.startsWith("complex") ? `abs(${text})` : text);
  const summarise = (text, until) => source.ask(`summary(${measured(text)}, format="json")`, until);
  const summary = summarise("x_", signal);
  const summariseShown = shape.length > 2 ? summarise : () => summary;

  return h(
    "div.stack",
    statistics(source, cursor, summary, signal),
    h(
      "div.columns",
      picture(source, cursor, { measured, summarise: summariseShown }, signal),
      h("div.side", axes, histogram(source, measured("x_"), summary, signal)),
    ),
    valueGrid(source, cursor, signal),
  );
}
