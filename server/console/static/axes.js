// Choosing the plane of a tensor of rank 3 or more.

import { card, h, indexInput } from "./dom.js";
import { slot } from "./slot.js";
import { ROLES, canBeColour } from "./view.js";

/** @import {Source} from "./source.js" */
/** @import {View} from "./view.js" */

/** @param {Source} source @param {View} view @param {number} axis @param {AbortSignal} signal */
function picker(source, view, axis, signal) {
  const name = source.axisName(axis);
  const moveTo = (/** @type {bigint} */ at) => view.move({ [axis]: at });
  const fixed = h("option", { value: "fixed" }, "fixed");
  const role = h(
    "select",
    { ariaLabel: `Role of ${name}` },
    fixed,
    h("option", { value: "down" }, "rows"),
    h("option", { value: "across" }, "columns"),
    canBeColour(source, axis) && h("option", { value: "colour" }, "colour"),
  );
  role.onchange = () => view.assign(axis, ROLES.find((each) => each === role.value) ?? null);
  const max = `${source.shape[axis] - 1n}`;
  const slider = h("input", { type: "range", min: 0, max, ariaLabel: `Slide ${name}` });
  slider.oninput = () => moveTo(BigInt(slider.valueAsNumber));
  const field = indexInput(`Index of ${name}`, moveTo);

  const label = h("output", { ariaLabel: `Coordinate of ${name}` });
  const show = slot(label, signal);
  view.track(
    () => `${view.position[axis]}`,
    () => show((until) => source.labels(axis, [view.position[axis]], until)),
  );
  view.follow(() => {
    const isInPlane = view.plane.includes(axis);
    role.value = ROLES.find((each) => view[each] === axis) ?? "fixed";
    fixed.disabled = slider.hidden = field.hidden = isInPlane;
    slider.value = field.value = `${view.position[axis]}`;
  });
  return [h("div.name", name, label), role, h("div.position", slider, field)];
}

/** @param {Source} source @param {View} view @param {AbortSignal} signal */
export const axisPickers = (source, view, signal) =>
  card(
    "Axes",
    h(
      "div.axes",
      source.shape.map((_, axis) => picker(source, view, axis, signal)),
    ),
  );
