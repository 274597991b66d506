// The distribution of a source's finite values.

import { h } from "./dom.js";
import { filled } from "./slot.js";
import { brief, briefBetween } from "./text.js";

/** @import {Source} from "./source.js" */

const MOST_BINS = 48;

/**
 * Integers in a narrow range get a bin each.
 * @param {string} dtype
 * @param {number} low
 * @param {number} high
 */
function binning(dtype, low, high) {
  // Doubles this large lie too far apart to be the edges of bins.
  const margin = Math.max(Math.abs(low), Math.abs(high)) * MOST_BINS * Number.EPSILON;
  if (high - low < margin && margin > 0.5) return [1, low - margin, high + margin];
  const isWhole = /int|bool/.test(dtype) && high - low < MOST_BINS;
  return isWhole ? [high - low + 1, low - 0.5, high + 0.5] : [MOST_BINS, low, high];
}

/** @param {number[]} counts @param {string[]} edges */
function bars(counts, edges) {
  const tallest = Math.max(1, ...counts);
  const within = briefBetween(edges[0], edges[1]);
  return counts.map((count, bin) => {
    const title = `${brief(count)} from ${within(edges[bin])} to ${within(edges[bin + 1])}`;
    const height = count > 0 ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    return h("div", { title }, h("i", { style: { height } }));
  });
}

/** @param {Source} source @param {AbortSignal} signal */
export function histogram(source, signal) {
  return filled(h("section.card.histogram"), signal, async () => {
    const { min, max } = await source.summary();
    if (min === null) return h("p.muted", "There are no finite values.");
    const [bins, low, high] = binning(source.dtype, Number(min), Number(max));
    const values = source.measured(source.isSparse ? "x[x != 0]" : "x");
    const program = `histogram(${values}, ${bins}, (${low}, ${high}))`;
    const [counts, edges] = await source.ask(program, signal);
    const title = source.isSparse ? "Histogram of the entries" : "Histogram";
    const [first, last] = [min, max].map(briefBetween(min, max));
    return [
      h("div.bars", { role: "img", ariaLabel: title }, bars(counts.data.map(Number), edges.data)),
      h("div.caption", h("span", first), h("b", title), h("span", last)),
    ];
  });
}
