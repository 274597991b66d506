// The searchable tree of tensors.

import { query } from "./api.js";
import { onChanges } from "./changes.js";
import { arrange, byId, fill, h } from "./dom.js";
import { treeRows } from "./name-tree.js";
import { currentRoute, isRevisit, link, remember } from "./routes.js";
import { actions } from "./slot.js";
import { brief, counted, literal, parseExact, typeText } from "./text.js";

/** @import {Changes} from "./changes.js" */
/** @import {Row} from "./name-tree.js" */

/** More rows are added as the list is scrolled. */
const ROWS_AT_ONCE = 200;
/** With more tensors than this, prefixes start closed. */
const MOST_OPEN = 20;

const search = byId("input", "search");
const list = byId("nav", "tensors");
const count = byId("p", "count");
const always = new AbortController().signal;
const [loading, describing] = [actions(always), actions(always)];
list.before(loading.problems, describing.problems);

/**
 * Each tensor's type as text, which is fetched once its row is drawn.
 * @type {Map<string, string | null>}
 */
let tensors = new Map();
let hasLoaded = false;
/** Whether each prefix is open, if that is not as it starts. @type {Map<string, boolean>} */
const opened = new Map();
/** The rows that are drawn. */
let drawn = { start: 0, stop: ROWS_AT_ONCE };
/** Whether the current page's row has yet to be brought into sight. */
let isSeeking = false;
/** The element of each row that is drawn, by its `identity`. @type {Map<string, HTMLElement>} */
let elements = new Map();
/** Changes that came while the names were loading. @type {NonNullable<Changes>[] | null} */
let overtaking = null;

/** @param {string} program @param {AbortSignal} signal */
const evaluate = async (program, signal) =>
  parseExact(await (await query(program, {}, signal)).text());

/**
 * A name can be broken after each slash, dot and underscore.
 * @param {string} label
 */
const breakable = (label) =>
  h(
    "bdi",
    label.split(/(?<=[/._])/).map((part) => [part, h("wbr")]),
  );

/** @param {Row} row */
function isCurrent({ name, count }) {
  const { page, parameters } = currentRoute();
  return count ? page === "prefix" && parameters.prefix === name : parameters.name === name;
}

/** @param {Row} row */
const identity = ({ name, label, depth, count }) => JSON.stringify([name, label, depth, !count]);

/** @param {Row} row */
function newEntry({ name, label, depth, count }) {
  const element = h("div.entry");
  element.style.setProperty("--depth", `${depth}`);
  if (!count) {
    element.append(
      h("a", { href: link("tensor", { name }), title: name }, breakable(label), h("small")),
    );
    return element;
  }
  const toggle = h("button", { title: name }, breakable(label));
  toggle.onclick = () => {
    opened.set(name, toggle.ariaExpanded !== "true");
    render();
  };
  const about = { href: link("prefix", { prefix: name }), title: `Tags and log of ${name}` };
  element.append(toggle, h("a.count", about));
  return element;
}

/** @param {Row} row */
function entry(row) {
  const element = elements.get(identity(row)) ?? newEntry(row);
  const [toggle, detail] = ["button", "small, .count"].map((part) => element.querySelector(part));
  const text = row.count ? brief(row.count) : tensors.get(row.name);
  element.ariaCurrent = isCurrent(row) ? "page" : null;
  if (toggle) toggle.ariaExpanded = `${row.isOpen}`;
  if (detail && text && detail.textContent !== text) detail.textContent = text;
  return element;
}

/** @param {Row[]} rows */
function describe(rows) {
  const names = rows
    .filter(({ name, count }) => !count && !tensors.get(name))
    .map(({ name }) => name);
  if (names.length === 0) return;
  describing.attempt(async (signal) => {
    const type = '{"layout": db[n].layout, "dtype": str(db[n].dtype), "shape": db[n].shape}';
    const program = `[${type} if n in db else None for n in [${names.map(literal)}]]`;
    const types = await evaluate(program, signal);
    names.forEach((name, i) => {
      if (types[i] && tensors.has(name)) tensors.set(name, typeText(types[i]));
      else tensors.delete(name);
    });
    render();
  });
}

/** @param {"start" | "stop"} end @param {number} by */
function widen(end, by) {
  drawn[end] = Math.max(drawn[end] + by, 0);
  render();
}

const earlier = h(
  "button.quiet",
  { onclick: () => widen("start", -ROWS_AT_ONCE) },
  "Earlier names",
);
const later = h("button.quiet", { onclick: () => widen("stop", ROWS_AT_ONCE) }, "More names");

/** @param {HTMLElement} element */
function scrollTo({ offsetTop, offsetHeight }) {
  const offset = offsetTop - list.scrollTop;
  if (offset >= 0 && offset + offsetHeight <= list.clientHeight) return;
  list.scrollTop = offsetTop - list.clientHeight / 2;
}

function render() {
  const words = search.value.toLowerCase().split(" ").filter(Boolean);
  const matches = [...tensors.keys()].filter((name) =>
    words.every((word) => name.toLowerCase().includes(word)),
  );
  const startsOpen = words.length > 0 || tensors.size <= MOST_OPEN;
  const rows = treeRows(matches, (prefix) => opened.get(prefix) ?? startsOpen);
  const sought = isSeeking ? rows.findIndex(isCurrent) : -1;
  if (sought >= drawn.stop || (sought >= 0 && sought < drawn.start)) {
    drawn = { start: Math.max(sought - ROWS_AT_ONCE / 2, 0), stop: sought + ROWS_AT_ONCE / 2 };
  }
  if (drawn.start >= rows.length) drawn = { start: 0, stop: ROWS_AT_ONCE };
  const shown = rows.slice(drawn.start, drawn.stop);

  elements = new Map(shown.map((row) => [identity(row), entry(row)]));
  arrange(list, [earlier, ...elements.values(), later]);
  earlier.hidden = drawn.start === 0;
  later.hidden = drawn.stop >= rows.length;
  if (sought >= 0) {
    isSeeking = false;
    scrollTo([...elements.values()][sought - drawn.start]);
  }
  const total = counted(tensors.size, "tensor");
  fill(count, hasLoaded && [words.length > 0 && `${brief(matches.length)} of `, total]);
  describe(shown);
}

/** @param {NonNullable<Changes>} changes */
function apply({ changed, deleted }) {
  for (const name of deleted) tensors.delete(name);
  for (const name of changed) tensors.set(name, null);
}

function load() {
  loading.attempt(async (signal) => {
    overtaking = [];
    /** @type {string[]} */
    const names = await evaluate("names()", signal);
    tensors = new Map(names.map((name) => [name, null]));
    overtaking.forEach(apply);
    overtaking = null;
    hasLoaded = true;
    render();
  });
}

/** Follows the page that is being shown. A link keeps the search, and Back restores it. */
export function followRoute() {
  const { name, prefix, find = "" } = currentRoute().parameters;
  if (isRevisit() || find) search.value = find;
  remember({ find: search.value });
  const path = name ?? prefix ?? "";
  for (const { index } of path.matchAll(/[/.]/g)) opened.set(path.slice(0, index + 1), true);
  isSeeking = true;
  render();
}

onChanges((changes) => {
  if (changes === null) return load();
  overtaking?.push(changes);
  apply(changes);
  render();
});

search.oninput = () => {
  remember({ find: search.value });
  opened.clear();
  drawn = { start: 0, stop: ROWS_AT_ONCE };
  list.scrollTop = 0;
  render();
};

search.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  const first = list.querySelector(event.key === "Enter" ? "a:first-child" : ".entry > *");
  if (!(first instanceof HTMLElement)) return;
  first.focus();
  if (event.key === "Enter") first.click();
};

list.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const rows = [...elements.values()];
  const at = rows.findIndex((row) => row.matches(":focus-within")) + step;
  const next = at < 0 ? search : rows[at]?.firstElementChild;
  if (next instanceof HTMLElement) next.focus();
};

list.onscroll = () => {
  if (!later.hidden && list.scrollTop + 2 * list.clientHeight > list.scrollHeight) later.click();
};
