// The distribution of a source's finite values.

import { h, slot } from "./dom.js";
import { brief, toNumber } from "./text.js";

const MOST_BINS = 48;

/** Integers in a narrow range get a bin each. */
function binning(dtype, low, high) {
  const isWhole = /int|bool/.test(dtype) && high - low < MOST_BINS;
  return isWhole ? [high - low + 1, low - 0.5, high + 0.5] : [MOST_BINS, low, high];
}

function bars(counts, edges) {
  const tallest = Math.max(1, ...counts);
  return counts.map((count, bin) => {
    const title = `${brief(count)} from ${brief(edges[bin])} to ${brief(edges[bin + 1])}`;
    const height = count > 0 ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    return h("div", { title }, h("i", { style: { height } }));
  });
}

/** `values` is an expression, and `summary` a promise of its summary. */
export function histogram(source, values, summary, signal) {
  const isSparse = source.layout === "sparse";
  const chart = h("div.bars", { role: "img", ariaLabel: "Histogram" });
  const ends = h("div.row.spread.ends");
  slot(chart, signal)(async () => {
    const { min, max } = await summary;
    if (min === null) return h("p.muted", "There are no finite values.");
    const [bins, low, high] = binning(source.dtype, toNumber(min), toNumber(max));
    const counted = isSparse ? `${values}[x_ != 0]` : values;
    const reply = await source.ask(`histogram(${counted}, ${bins}, (${low}, ${high}))`, signal);
    ends.append(h("span", brief(min)), h("span", brief(max)));
    return bars(...reply.map((tensor) => tensor.data.map(toNumber)));
  });
  const title = isSparse ? "Histogram of the entries" : "Histogram";
  return h("section.card.stack.histogram", h("h2", title), chart, ends);
}
