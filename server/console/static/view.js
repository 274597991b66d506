// What the user has chosen to see of a tensor: a cell, the plane through it, and the zoom.

/** @import {Route} from "./routes.js" */
/** @import {Source} from "./source.js" */
/** @typedef {{start: bigint, length: bigint}} Span Part of an axis. */
/** @typedef {"down" | "across" | "colour"} Role */

/** The axis of a role that no axis has. */
export const NONE = -1;

/** @type {Role[]} */
export const ROLES = ["down", "across", "colour"];

const SHORTEST_ZOOM = 4n;

/**
 * @template {number | bigint} T
 * @param {T} value @param {T} low @param {T} high
 */
export const clamp = (value, low, high) => (value < low ? low : value > high ? high : value);

/** @param {bigint} length @param {number} fraction */
export const share = (length, fraction) => BigInt(Math.trunc(Number(length) * fraction));

/** @param {Span} span @param {bigint} at */
export const holds = ({ start, length }, at) => start <= at && at < start + length;

/**
 * The nearest span that lies within an axis.
 * @param {bigint} start
 * @param {bigint} length
 * @param {bigint} extent
 */
export function fit(start, length, extent) {
  const kept = clamp(length, 1n, extent);
  return { start: clamp(start, 0n, extent - kept), length: kept };
}

/** @param {Span} span */
const sliceText = ({ start, length }) => `${start}:${start + length}`;

/** @param {string} [text] */
const naturals = (text = "") => (text.match(/\d+/g) ?? []).map(BigInt);

/** @param {Source} source @param {number} axis */
export const canBeColour = ({ shape, dtype, isSparse }, axis) =>
  shape.length > 2 && [3n, 4n].includes(shape[axis]) && !isSparse && /int|float/.test(dtype);

/**
 * The axes for each of `ROLES` until the user chooses.
 * @param {Source} source
 */
function usualAxes(source) {
  const { shape, dtype, dims } = source;
  const last = shape.length - 1;
  if (last === 0) return [0, NONE, NONE];
  /** @param {number[]} axes */
  const isImage = ([down, across, colour]) =>
    canBeColour(source, colour) &&
    [down, across].every((axis) => shape[axis] > 4n) &&
    (dtype === "uint8" || (shape[colour] === 3n && (colour === last || /float/.test(dtype)))) &&
    (!dims || /^(c$|chan|band|rgb|colou?r)/i.test(dims[colour]));
  const image = [
    [last - 2, last - 1, last],
    [last - 1, last, last - 2],
  ].find(isImage);
  const across = last > 1 && shape[last] <= 4n ? last - 1 : last;
  return image ?? [across - 1, across, NONE];
}

/** Fires "change" after any change, and before it "jump" if the cursor leapt. */
export class View extends EventTarget {
  #source;
  #usual;

  /**
   * @param {Source} source
   * @param {Route} saved An earlier `state`; what does not fit is ignored.
   */
  constructor(source, saved) {
    super();
    const { shape } = source;
    this.shape = shape;
    this.#source = source;
    this.#usual = usualAxes(source);

    const [down, across, colour = NONE] = naturals(saved.axes).map(Number);
    const areValid =
      down in shape &&
      across in shape &&
      new Set([down, across, colour]).size === 3 &&
      (colour === NONE || canBeColour(source, colour));
    const axes = areValid ? [down, across, colour] : this.#usual;
    this.down = axes[0];
    this.across = axes[1];
    this.colour = axes[2];

    const at = naturals(saved.at);
    /** The cursor. */
    this.position = shape.map((extent, axis) => clamp(at[axis] ?? 0n, 0n, extent - 1n));
    const ends = naturals(saved.zoom);
    /** The part of each axis that is drawn. */
    this.spans = shape.map((extent, axis) => {
      const [start = 0n, stop = extent] = ends.slice(2 * axis);
      return fit(start, stop - start, extent);
    });
    /** The axis of the series, if the user has chosen one. */
    this.along = Number(saved.series) in shape ? Number(saved.series) : NONE;
    /** The first entry that is listed, for a sparse tensor. */
    this.firstEntry = Number(naturals(saved.entries)[0] ?? 0);
  }

  /**
   * What differs from a new view, as URL parameters.
   * @returns {Route}
   */
  get state() {
    const axes = ROLES.map((role) => this[role]);
    return {
      at: this.position.some(Boolean) ? this.position.join() : "",
      axes: axes.join() === this.#usual.join() ? "" : axes.filter((axis) => axis !== NONE).join(),
      zoom: this.isZoomed([...this.shape.keys()]) ? this.spans.map(sliceText).join() : "",
      series: this.along === NONE ? "" : `${this.along}`,
      entries: `${this.firstEntry || ""}`,
    };
  }

  /** The axes of the plane: two, or one for a vector. */
  get plane() {
    return this.across === NONE ? [this.down] : [this.down, this.across];
  }

  /**
   * An expression for the part of `x` through the cursor that has these axes, in this order.
   * @param {number[]} axes @param {Span[]} spans One for each of `axes`.
   */
  cut(axes, spans = axes.map((axis) => this.spans[axis])) {
    const index = this.position.map((at, axis) =>
      axes.includes(axis) ? sliceText(spans[axes.indexOf(axis)]) : at,
    );
    const order = axes.map((axis) => axes.filter((other) => other < axis).length);
    return `x[${index}].transpose([${order}])`;
  }

  /**
   * Moves the cursor, and with it any zoom that it leaves.
   * @param {Record<number, bigint>} changes
   */
  move(changes) {
    this.shape.forEach((extent, axis) => {
      const at = clamp(changes[axis] ?? this.position[axis], 0n, extent - 1n);
      const { length } = this.spans[axis];
      if (axis in changes && !holds(this.spans[axis], at)) {
        this.spans[axis] = fit(at - length / 2n, length, extent);
      }
      this.position[axis] = at;
    });
    this.changed();
  }

  /**
   * A move after which the cell should be in the middle of the grid.
   * @param {Record<number, bigint>} changes
   */
  jump(changes) {
    this.dispatchEvent(new Event("jump"));
    this.move(changes);
  }

  /**
   * Gives `axis` a role, or with null takes its colour away.
   * @param {number} axis
   * @param {Role | null} role
   */
  assign(axis, role) {
    const before = ROLES.find((each) => this[each] === axis);
    if (before) this[before] = role ? this[role] : NONE;
    if (role) this[role] = axis;
    if (!canBeColour(this.#source, this.colour)) this.colour = NONE;
    // The plane needs two axes, so one that became the colour is replaced.
    const spare = this.shape.findLastIndex((_, other) => ROLES.every((r) => this[r] !== other));
    if (this.down === NONE) this.down = spare;
    if (this.across === NONE) this.across = spare;
    this.changed();
  }

  /** @param {number[]} axes */
  isZoomed(axes) {
    return axes.some((axis) => this.spans[axis].length < this.shape[axis]);
  }

  /**
   * Halves or doubles what is drawn, around the cell `about`.
   * @param {number[]} axes
   * @param {"in" | "out" | "reset"} way
   * @param {Record<number, bigint>} about
   */
  zoom(axes, way, about = this.position) {
    const longest = Math.max(...axes.map((axis) => Number(this.spans[axis].length)));
    for (const axis of axes) {
      const { start, length } = this.spans[axis];
      // The short side of a slender matrix waits for the long one.
      const canShrink = length > SHORTEST_ZOOM && Number(length) * 8 >= longest;
      const next = { in: canShrink ? (length + 1n) / 2n : length, out: length * 2n, reset: 0n }[
        way
      ];
      const at = holds(this.spans[axis], about[axis]) ? about[axis] : start + length / 2n;
      this.spans[axis] = next
        ? fit(at - ((at - start) * next) / length, next, this.shape[axis])
        : this.#whole(axis);
    }
    this.changed();
  }

  /** @param {number[]} axes @param {number[]} fractions How far to go, of what is drawn of each. */
  pan(axes, fractions) {
    axes.forEach((axis, i) => {
      const { start, length } = this.spans[axis];
      this.spans[axis] = fit(start + share(length, fractions[i]), length, this.shape[axis]);
    });
    this.changed();
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Calls `listener` now and after each change.
   * @param {() => void} listener
   * @param {AbortSignal} [signal]
   */
  follow(listener, signal) {
    this.addEventListener("change", listener, { signal });
    listener();
  }

  /**
   * Calls `listener` now and whenever `key` gives another text.
   * @param {() => string} key
   * @param {() => void} listener
   */
  track(key, listener) {
    /** @type {string | null} */
    let last = null;
    this.follow(() => {
      if (last !== (last = key())) listener();
    });
  }

  /** @param {number} axis */
  #whole(axis) {
    return { start: 0n, length: this.shape[axis] };
  }
}
