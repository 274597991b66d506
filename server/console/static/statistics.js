// A source's statistics, and the way to each of its non-finite values.

import { h } from "./dom.js";
import { filled } from "./slot.js";
import { brief, briefBetween } from "./text.js";

/** @import {Source} from "./source.js" */
/** @typedef {(kind: string) => void} Hunt Goes to the next value of a kind that `check` knows. */

const NON_FINITE = /** @type {const} */ ([
  { label: "NaN", count: "nan", kind: "nan" },
  { label: "+Inf", count: "posinf", kind: "positive_inf" },
  { label: "−Inf", count: "neginf", kind: "negative_inf" },
]);

/**
 * The first cell of a kind after `position`, in row-major order; after the last comes the first.
 * @param {Source} source
 * @param {string} kind
 * @param {bigint[]} position
 * @param {AbortSignal} signal
 * @returns {Promise<bigint[]>}
 */
export async function nextCell(source, kind, position, signal) {
  const program = `
values, at = ${source.measured("x")}, [${position}]
for axis in reversed(range(len(at))):
    rest = values[tuple(at[:axis] + [slice(at[axis] + 1, None)])]
    for found in check(rest, "${kind}", limit=1).tolist():
        return at[:axis] + [at[axis] + 1 + found[0]] + found[1:]
check(values, "${kind}", limit=1).tolist()[0]`;
  return (await source.ask(program, signal)).map(BigInt);
}

/** @param {string} label @param {string | null} value */
const figure = (label, value, asText = brief) =>
  h("div.statistic", h("span", label), h("b", { title: value ?? "" }, asText(value)));

/** @param {Source} source @param {Hunt} hunt @param {AbortSignal} signal */
export function statistics(source, hunt, signal) {
  return filled(h("section.card.statistics", { ariaLabel: "Summary" }), signal, async () => {
    const summary = await source.summary();
    const { min, max, mean, std, zeros } = summary;
    const counts = NON_FINITE.map(({ label, count, kind }) => {
      if (Number(summary[count]) === 0) return figure(label, summary[count]);
      const title = `Go to the first ${label} after the cursor`;
      const content = [h("span", `${label} →`), h("b", brief(summary[count]))];
      return h("button.statistic", { title, onclick: () => hunt(kind) }, content);
    });
    const within = briefBetween(min, max);
    const levels = Object.entries({ min, max, mean }).map((pair) => figure(...pair, within));
    return [levels, figure("std", std), figure("zeros", zeros), counts];
  });
}

/**
 * The same jumps, for beside the grid.
 * @param {Source} source
 * @param {Hunt} hunt
 * @param {AbortSignal} signal
 */
export function huntButtons(source, hunt, signal) {
  return filled(h("div.row"), signal, async () => {
    const summary = await source.summary();
    return NON_FINITE.filter(({ count }) => Number(summary[count]) > 0).map(({ label, kind }) =>
      h("button.quiet.bad", { onclick: () => hunt(kind) }, `Next ${label}`),
    );
  });
}
