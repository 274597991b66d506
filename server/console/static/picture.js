// The server's picture of the cursor's plane. The legend is drawn by the server too, so that the
// colours have one home.

import { query } from "./api.js";
import { card, clamp, h, slot } from "./dom.js";
import { brief, toNumber } from "./text.js";

const WIDEST = 500;
const TALLEST = 320;

async function drawn(response, selector = "canvas") {
  const image = await createImageBitmap(await (await response).blob());
  const canvas = h(selector, { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  return canvas;
}

/**
 * Frames the picture of a matrix that `fetchPicture(parameters)` gets. A slender one is stretched
 * until it can be seen, and a sparse one has coarse pixels, so that lone entries show.
 */
export async function framed(layout, [rows, columns], fetchPicture) {
  const ratio = clamp(columns / rows, 0.4, 8);
  const pixels = (length) => Math.round(layout === "sparse" ? length / 3 : length);
  const size = { width: pixels(Math.min(TALLEST * ratio, WIDEST)), height: pixels(TALLEST) };
  const canvas = await drawn(fetchPicture({ format: "png", ...size }));
  Object.assign(canvas, { role: "img", ariaLabel: "Picture of the tensor" });
  return h("div.frame", { style: { aspectRatio: ratio, width: `${TALLEST * ratio}px` } }, canvas);
}

function legend({ min, max, nan, posinf, neginf }, limits, signal) {
  const sample = (values, selector) =>
    drawn(query(`${values}[None]`, { format: "png", ...limits }, signal), selector);
  const scale = async () => {
    const ramp = `linspace(${limits.vmin}, ${limits.vmax}, 150)`;
    return [h("span", brief(min)), await sample(ramp, "canvas.scale"), h("span", brief(max))];
  };
  const special = async ([label, value]) => [await sample(`array([${value}])`), h("span", label)];
  const specials = [
    ["NaN", "np.nan", nan],
    ["+Inf", "np.inf", posinf],
    ["−Inf", "-np.inf", neginf],
  ].filter(([, , count]) => toNumber(count) > 0);
  return Promise.all([limits.vmin && scale(), ...specials.map(special)]);
}

export function picture(source, cursor, { measured, summarise }, signal) {
  const marker = h("div.window");
  const holder = h("div.stack");
  const show = slot(holder, signal);

  const onclick = ({ currentTarget, clientX, clientY }) => {
    const box = currentTarget.getBoundingClientRect();
    cursor.moveInPlane(
      Math.floor(((clientY - box.top) / box.height) * cursor.rows),
      Math.floor(((clientX - box.left) / box.width) * cursor.columns),
    );
  };

  async function render(plane, until) {
    const shape = [cursor.rows, cursor.columns];
    const summary = await summarise(plane, until);
    const [low, high] = [summary.min, summary.max].map(toNumber);
    const limits = low < high ? { vmin: String(low), vmax: String(high) } : {};
    // The server would take bytes for grey levels.
    const values = source.dtype === "uint8" ? `astype(${plane}, "int16")` : measured(plane);
    const fetchPicture = (parameters) => source.run(values, { ...parameters, ...limits }, until);
    const [frame, key] = await Promise.all([
      framed(source.layout, shape, fetchPicture),
      legend(summary, limits, until),
    ]);
    Object.assign(frame, { onclick }).append(marker);
    return [h("div.picture", frame), h("div.row.legend", key)];
  }

  let shown = null;
  cursor.follow(() => {
    const percent = (cells, extent) => `${(100 * cells) / extent}%`;
    Object.assign(marker.style, {
      top: percent(cursor.row, cursor.rows),
      left: percent(cursor.column, cursor.columns),
      height: percent(1, cursor.rows),
      width: percent(1, cursor.columns),
    });
    if (shown === cursor.plane) return;
    shown = cursor.plane;
    show((until) => render(shown, until));
  });
  return card(source.layout === "sparse" ? "Sparsity pattern" : "Heat map", holder);
}
