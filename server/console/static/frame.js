// What pictures and lines share: a marker for the cursor, captions, and picking, zooming and panning.

import { h, signButton } from "./dom.js";
import { clamp, holds, share } from "./view.js";

/** @import {Source} from "./source.js" */
/** @import {View} from "./view.js" */

/** A pointer that moves further than this drags, and does not click. */
const CLICK_PIXELS = 4;
/** How far the wheel must turn for one step of zoom. */
const WHEEL_STEP = 40;

/**
 * @param {HTMLElement} frame
 * @param {HTMLElement} content Follows a drag until the next drawing arrives.
 * @param {View} view
 * @param {number[]} axes
 * @param {(cell: Record<number, bigint>) => void} pick
 */
function listen(frame, content, view, axes, pick) {
  const spans = axes.map((axis) => view.spans[axis]);
  /**
   * Lengths on the screen, as fractions of the frame along each axis.
   * @param {number} y
   * @param {number} x
   */
  const fractions = (y, x) => [y / frame.clientHeight, x / frame.clientWidth].slice(-axes.length);
  /** @param {MouseEvent} event */
  function cellUnder({ clientX, clientY }) {
    const { top, left } = frame.getBoundingClientRect();
    const places = fractions(clientY - top, clientX - left).map((fraction, i) => {
      const { start, length } = spans[i];
      return [axes[i], start + clamp(share(length, fraction), 0n, length - 1n)];
    });
    return Object.fromEntries(places);
  }

  frame.onpointerdown = (down) => {
    if (down.button !== 0) return;
    frame.setPointerCapture(down.pointerId);
    frame.onpointermove = ({ clientX, clientY }) => {
      const [x, y] = [clientX - down.clientX, axes.length > 1 ? clientY - down.clientY : 0];
      if (view.isZoomed(axes)) content.style.translate = `${x}px ${y}px`;
    };
    frame.onpointerup = (up) => {
      const [y, x] = [down.clientY - up.clientY, down.clientX - up.clientX];
      if (Math.hypot(y, x) > CLICK_PIXELS) view.pan(axes, fractions(y, x));
      else pick(cellUnder(up));
    };
  };
  frame.onlostpointercapture = () => {
    frame.onpointermove = frame.onpointerup = null;
    if (axes.every((axis, i) => view.spans[axis].start === spans[i].start)) {
      content.style.translate = "";
    }
  };

  let turned = 0;
  // A pinch arrives as the wheel with Ctrl. The wheel alone scrolls the page.
  frame.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    turned += event.deltaY;
    if (Math.abs(turned) < WHEEL_STEP) return;
    view.zoom(axes, turned < 0 ? "in" : "out", cellUnder(event));
    turned = 0;
  };
}

/**
 * Frames a drawing of the spans that `view` has now. The last of `axes` runs across.
 * @param {View} view @param {number[]} axes @param {AbortSignal} signal
 * @param {(cell: Record<number, bigint>) => void} pick
 */
export function frame(view, axes, signal, pick = (cell) => view.jump(cell)) {
  const spans = axes.map((axis) => view.spans[axis]);
  const sides = [
    ["top", "height"],
    ["left", "width"],
  ].slice(-axes.length);
  const marker = h(axes.length > 1 ? "div.marker" : "div.marker.rule");
  view.follow(() => {
    marker.hidden = !axes.every((axis, i) => holds(spans[i], view.position[axis]));
    sides.forEach(([edge, size], i) => {
      const cell = 100 / Number(spans[i].length);
      const before = Number(view.position[axes[i]] - spans[i].start);
      marker.style.setProperty(edge, `${(before + 0.5) * cell}%`);
      marker.style.setProperty(size, `${cell}%`);
    });
  }, signal);
  const content = h("div.drawing", marker);
  const element = h("div.frame", content);
  element.classList.toggle("zoomed", view.isZoomed(axes));
  listen(element, content, view, axes, pick);
  return { element, content };
}

/**
 * The name of an axis, between the labels of the first and last positions that are drawn.
 * @param {Source} source @param {View} view @param {number} axis @param {AbortSignal} signal
 */
export async function caption(source, view, axis, signal) {
  const { start, length } = view.spans[axis];
  const ends = [start, start + length - 1n];
  const [first, last] = (await source.labels(axis, ends, signal)) ?? ends.map(String);
  return h("div.caption", h("span", first), h("b", source.dims?.[axis]), h("span", last));
}

/** @param {View} view @param {() => number[]} axes @param {string} what */
export function zoomButtons(view, axes, what) {
  const closer = signButton("+", `Zoom into the ${what}`, () => view.zoom(axes(), "in"));
  const further = signButton("−", `Zoom out of the ${what}`, () => view.zoom(axes(), "out"));
  const whole = signButton("All", `Show the whole ${what}`, () => view.zoom(axes(), "reset"));
  view.follow(() => (further.disabled = whole.disabled = !view.isZoomed(axes())));
  return h("div.signs", closer, further, whole);
}
