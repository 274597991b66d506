// The values along one axis through the cursor, as a line.

import { h, svg, toolCard } from "./dom.js";
import { caption, frame, zoomButtons } from "./frame.js";
import { slot } from "./slot.js";
import { briefBetween } from "./text.js";
import { NONE, ROLES } from "./view.js";

/** @import {Source} from "./source.js" */
/** @import {View} from "./view.js" */
/** @typedef {{x: number, low: number, high: number, hasNonFinite: boolean}} Bucket */

const MOST_BUCKETS = 500;
const MOST_DOTS = 60;

/**
 * Divides a vector into runs, and gets the extremes of each, so that a lone spike still shows.
 * @param {Source} source @param {string} values @param {number} length @param {AbortSignal} signal
 * @returns {Promise<Bucket[]>} With `x` from 0 to 1.
 */
async function buckets(source, values, length, signal) {
  const step = Math.ceil(length / MOST_BUCKETS);
  const whole = length - (length % step);
  const program = `
def extremes(runs):
    ok = isfinite(runs)
    return stack([where(ok, runs, np.inf).min(1), where(ok, runs, -np.inf).max(1), ok.all(1)], 1)
v = astype(${source.measured(values)}, "float64")
parts = [v[:${whole}].reshape(-1, ${step}), v[${whole}:][None]]
concatenate([extremes(part) for part in parts if part.size]).tolist()`;
  /** @type {string[][]} */
  const rows = await source.ask(program, signal);
  return rows.map(([low, high, isFinite], i) => ({
    x: (i * step + Math.min((i + 1) * step, length)) / 2 / length,
    low: Number(low),
    high: Number(high),
    hasNonFinite: Number(isFinite) === 0,
  }));
}

/** @param {Bucket[]} all @param {number} min @param {number} max */
function drawing(all, min, max) {
  // Halving keeps the widest ranges from overflowing.
  const y = (/** @type {number} */ value) =>
    min === max ? 50 : 95 - 90 * ((value / 2 - min / 2) / (max / 2 - min / 2));
  const [line, dots, gaps] = /** @type {string[][]} */ ([[], [], []]);
  all.forEach(({ x, low, high, hasNonFinite }, i) => {
    if (hasNonFinite) gaps.push(`M${100 * x} 0V100`);
    if (low > high) return;
    const isJoined = i > 0 && all[i - 1].low <= all[i - 1].high;
    line.push(`${isJoined ? "L" : "M"}${100 * x} ${y(low)}V${y(high)}`);
    if (all.length <= MOST_DOTS) dots.push(`M${100 * x} ${y(low)}h0`);
  });
  return svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Line" },
    Object.entries({ gaps, line, dots }).map(([kind, parts]) =>
      svg("path", { class: kind, d: parts.join("") }),
    ),
  );
}

/** @param {Source} source @param {View} view @param {AbortSignal} signal */
export function line(source, view, signal) {
  const holder = h("div.plot.chart");
  const show = slot(holder, signal);

  /** Until the user chooses, the series crosses the plane if it can. */
  function axis() {
    if (view.along !== NONE) return view.along;
    const fixed = [...view.shape.keys()].filter((each) =>
      ROLES.every((role) => view[role] !== each),
    );
    return [...fixed, ...view.plane].find((each) => view.shape[each] > 1n) ?? view.down;
  }

  /** @param {AbortSignal} until */
  async function render(until) {
    const { element, content } = frame(view, [axis()], until);
    const [all, below] = await Promise.all([
      buckets(source, view.cut([axis()]), Number(view.spans[axis()].length), until),
      caption(source, view, axis(), until),
    ]);
    const min = Math.min(...all.map(({ low }) => low));
    const max = Math.max(...all.map(({ high }) => high));
    content.prepend(drawing(all, min, max));
    const within = briefBetween(min, max);
    const ends = min <= max && [max, min].map((end) => h("span", within(end)));
    return [h("div.caption", ends), element, below];
  }

  const options = view.shape.map((_, each) => h("option", source.axisName(each)));
  const choice = h("select", { ariaLabel: "Axis of the series" }, options);
  choice.onchange = () => {
    view.along = choice.selectedIndex;
    view.changed();
  };
  view.track(
    () => view.cut([axis()]),
    () => {
      choice.selectedIndex = axis();
      show(render);
    },
  );
  const title = view.shape.length > 1 ? ["Series along ", choice] : "Line";
  const element = toolCard(
    title,
    zoomButtons(view, () => [axis()], "line"),
    holder,
  );
  element.classList.add("growing");
  return element;
}
