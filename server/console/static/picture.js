// The server's picture of the view's plane. The legend is drawn by the server too, so that the
// colours have one home.

import { query } from "./api.js";
import { h, toolCard } from "./dom.js";
import { nearestEntry } from "./entries.js";
import { caption, frame, zoomButtons } from "./frame.js";
import { actions, filled, once, slot } from "./slot.js";
import { brief, briefBetween } from "./text.js";
import { NONE, clamp } from "./view.js";

/** @import {Source} from "./source.js" */
/** @import {View} from "./view.js" */
/** @typedef {{low: number, high: number, isCutBelow?: boolean, isCutAbove?: boolean}} Scale */

const WIDEST = 520;
const TALLEST = 320;
/** Outliers are left off the scale if the rest would otherwise get less than this share of it. */
const LEAST_SHARE = 0.25;

/** @param {Promise<Response>} response */
const decoded = async (response) => createImageBitmap(await (await response).blob());

/** @param {Promise<Response>} response */
export async function drawn(response) {
  const canvas = painted(await decoded(response));
  return Object.assign(canvas, { role: "img", ariaLabel: "Picture of the tensor" });
}

/** @param {ImageBitmap} image */
function painted(image) {
  const canvas = h("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return canvas;
}

/**
 * The pixels to ask for, and the style of their frame. A slender matrix is stretched until it can
 * be seen, and a sparse one has coarse pixels, so that lone entries show.
 * @param {number} rows @param {number} columns @param {boolean} isSparse
 */
export function measure(rows, columns, isSparse) {
  const ratio = clamp(columns / rows, 0.4, 8);
  const width = Math.min(TALLEST * ratio, WIDEST);
  const pixels = (/** @type {number} */ length) => Math.round(isSparse ? length / 4 : length);
  return {
    size: { width: pixels(width), height: pixels(Math.max(width / ratio, TALLEST / 2)) },
    style: { aspectRatio: `${ratio}`, width: `${TALLEST * ratio}px` },
  };
}

/**
 * The scale for a heat map. It spans the pixels and not the elements, since the means of many
 * elements lie far closer together than they do.
 * @param {Source} source @param {string} values @param {number[]} shape
 * @param {number[]} box The rows and columns that one pixel stands for.
 * @param {AbortSignal} signal
 * @returns {Promise<Scale | null>} Null if nothing is finite.
 */
async function heatScale(source, values, shape, box, signal) {
  const [rows, columns] = shape.map((extent, axis) => Math.floor(extent / box[axis]));
  const program = `
p = astype(${values}, "float64")[:${rows * box[0]}, :${columns * box[1]}]
m = persist(p.reshape(${rows}, ${box[0]}, ${columns}, ${box[1]}).mean((1, 3)))
m = m[isfinite(m)]
quantile(m, [0, 0.01, 0.99, 1], method="nearest").tolist() if m.size else None`;
  const reply = await source.ask(program, signal);
  if (reply === null) return null;
  const [min, low, high, max] = reply.map(Number);
  if (low === high || high - low > LEAST_SHARE * (max - min)) return { low: min, high: max };
  return { low, high, isCutBelow: min < low, isCutAbove: max > high };
}

/**
 * The range of the values that are drawn.
 * @param {Source} source
 * @param {string} values
 * @param {AbortSignal} signal
 */
async function plainScale(source, values, signal) {
  const drawnValues = source.isSparse ? "p[p != 0]" : "p";
  const program = `p = ${values}\nsummary(${drawnValues}, format="json")`;
  const { min, max } = await source.ask(program, signal);
  return min === null ? null : { low: Number(min), high: Number(max) };
}

/**
 * Bytes and fractions have their usual meaning.
 * @param {Source} source
 * @param {string} values
 * @param {AbortSignal} signal
 */
async function imageScale(source, values, signal) {
  if (source.dtype === "uint8") return { low: 0, high: 255 };
  const scale = await plainScale(source, values, signal);
  return scale && scale.low >= 0 && scale.high <= 1 ? { low: 0, high: 1 } : scale;
}

/**
 * Gives a function that gives a canvas with the colours of `values`.
 * @param {string} values
 */
function swatch(values) {
  const { signal } = new AbortController();
  const image = once(() => decoded(query(`${values}[None]`, { format: "png" }, signal)));
  return async () => painted(await image());
}

const ramp = swatch("linspace(0, 1, 128)");
const SPECIALS = /** @type {const} */ ([
  ["nan", "NaN", swatch("array([np.nan])")],
  ["posinf", "+Inf", swatch("array([np.inf])")],
  ["neginf", "−Inf", swatch("array([-np.inf])")],
]);

/**
 * @param {Source} source
 * @param {Scale | null} scale
 * @param {boolean} isImage
 * @param {AbortSignal} signal
 */
async function legend(source, scale, isImage, signal) {
  const specials = filled(h("div.row"), signal, async () => {
    const summary = await source.summary();
    const present = SPECIALS.filter(([count]) => Number(summary[count]) > 0);
    return Promise.all(present.map(async ([, label, colour]) => [await colour(), label]));
  });
  if (!scale) return specials;
  const within = briefBetween(scale.low, scale.high);
  const low = h("span.low", scale.isCutBelow && "≤ ", within(scale.low));
  const high = h("span.high", scale.isCutAbove && "≥ ", within(scale.high));
  if (isImage) return ["Each channel runs from", low, "to", high, specials];
  if (scale.low === scale.high) return ["Drawn at", low, specials];
  return [low, h("span.ramp", await ramp()), high, specials];
}

/** @param {Source} source @param {View} view @param {AbortSignal} signal */
export function picture(source, view, signal) {
  const title = h("span");
  const holder = h("div.stack.picture");
  const show = slot(holder, signal);
  const { problems, attempt } = actions(signal);

  /** What is drawn. An image has all its channels, and a sparse vector is a strip. */
  function drawnPart() {
    const { plane, colour, spans, shape } = view;
    if (colour === NONE) return `${view.cut(plane)}${plane.length > 1 ? "" : "[None]"}`;
    const channels = { start: 0n, length: shape[colour] };
    return view.cut([...plane, colour], [...plane.map((axis) => spans[axis]), channels]);
  }

  /** @param {Record<number, bigint>} cell */
  function pick(cell) {
    if (!source.isSparse) view.jump(cell);
    else attempt(async (until) => view.jump(await nearestEntry(source, view, cell, until)));
  }

  /** @param {AbortSignal} until */
  async function render(until) {
    const { plane } = view;
    const isImage = view.colour !== NONE;
    const cut = drawnPart();
    const [rows, columns] = [1, ...plane.map((axis) => Number(view.spans[axis].length))].slice(-2);
    const { size, style } = measure(rows, columns, source.isSparse);
    const box = [Math.ceil(rows / size.height), Math.ceil(columns / size.width)];
    // The server would take a matrix of bytes for grey levels.
    const isGrey = source.dtype === "uint8" && !isImage;
    const values = isGrey ? `astype(${cut}, "int16")` : source.measured(cut);
    const { element, content } = frame(view, plane, until, pick);
    Object.assign(element.style, style);

    const findScale = () => {
      if (isImage) return imageScale(source, values, until);
      if (source.isSparse) return plainScale(source, values, until);
      return heatScale(source, values, [rows, columns], box, until);
    };
    const [scale, captions] = await Promise.all([
      findScale(),
      Promise.all(plane.map((axis) => caption(source, view, axis, until))),
    ]);
    const limits = scale && { vmin: `${scale.low}`, vmax: `${scale.high}` };
    const [canvas, key] = await Promise.all([
      drawn(source.run(values, { format: "png", ...size, ...limits }, until)),
      legend(source, scale, isImage, until),
    ]);
    content.prepend(canvas);
    element.classList.toggle("pattern", source.isSparse);
    const isShrunk = !isImage && box[0] * box[1] > 1;
    const stands = source.isSparse ? "largest entry among" : "mean of";
    return [
      h("div.plot", captions.length > 1 && captions[0], element, captions.at(-1)),
      h("div.row.legend", key),
      isShrunk && h("p.legend", `Each pixel is the ${stands} ${box.map(brief).join(" × ")} cells.`),
    ];
  }

  view.track(drawnPart, () => {
    const dense = view.colour === NONE ? "Heat map" : "Image";
    title.textContent = source.isSparse ? source.titles.pattern : dense;
    show(render);
  });
  return toolCard(
    title,
    zoomButtons(view, () => view.plane, "picture"),
    holder,
    problems,
  );
}
