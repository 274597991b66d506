// One stored tensor, as it was when the page was opened or at an earlier moment.

import { formats, get, nullIfMissing, tensorPath } from "./api.js";
import { onChanges } from "./changes.js";
import { card, chips, h, table, timeCell } from "./dom.js";
import { downloader } from "./download.js";
import { heading, linkedName } from "./heading.js";
import { momentText } from "./moments.js";
import { link, showLatest } from "./routes.js";
import { actions, paged } from "./slot.js";
import { Source, findStored, sendAt } from "./source.js";
import { byteSize, counted, jsonText, literal, shapeText, typeText } from "./text.js";
import { viewer } from "./viewer.js";

/** @import {Arguments, Format, Info} from "./api.js" */
/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */
/**
 * @typedef {object} Version
 * @property {number} version
 * @property {number} commit
 * @property {string} time
 * @property {number[]} shape
 * @property {string | null} hash
 * @property {string | null} message
 * @property {string | null} [author]
 */

const HISTORY_PAGE = 20;

/** @param {Info} info @param {Format} format */
const suits = ({ layout, shape }, { write, sparse, matrix }) =>
  write && (sparse || layout === "dense") && (!matrix || shape.length === 2);

/** @param {Info} info */
function facts(info) {
  const { layout, nnz, nbytes, stored_bytes: stored, chunks, shape } = info;
  const ratio = layout === "dense" && stored > 0 ? Number(nbytes) / stored : 0;
  const tile = chunks?.map((extent, axis) => Math.min(extent, Number(shape[axis])));
  return chips(
    typeText(info),
    nnz !== undefined && counted(nnz, "entry", "entries"),
    `version ${info.version}`,
    `${info.chain} chain`,
    `${byteSize(stored)} on disk`,
    ratio > 1.05 && `compressed ${ratio.toFixed(1)}×`,
    tile?.some((extent, axis) => extent < Number(shape[axis])) && `tiles of ${tile.join(" × ")}`,
  );
}

/**
 * Says so once the tensor has changed, and never changes the page itself.
 * @param {Info} shown
 * @param {AbortSignal} signal
 */
function news(shown, signal) {
  const { problems: element, attempt } = actions(signal);
  const check = () =>
    attempt(async (until) => {
      /** @type {Info | null} */
      const latest = await get(tensorPath(shown.name, "/info"), {}, until).catch(nullIfMissing);
      if (latest?.commit === shown.commit) return null;
      const what = latest ? `has changed, and is now at version ${latest.version}` : "has gone";
      return h(
        "div.notice.row.spread",
        h("p", { role: "status" }, `This tensor ${what}. The page shows it as it was.`),
        latest && h("button", { onclick: showLatest }, "Show the latest"),
      );
    });
  onChanges((changes) => {
    if (!changes || [...changes.changed, ...changes.deleted].includes(shown.name)) check();
  }, signal);
  check();
  element.classList.add("news");
  return element;
}

/** @param {Info["attrs"]} attrs */
function attributes(attrs) {
  const pairs = Object.entries(attrs).map(([key, value]) => [
    h("dt", key),
    h("dd", typeof value === "string" ? value : jsonText(value)),
  ]);
  return card("Attributes", pairs.length > 0 ? h("dl.pairs", pairs) : h("p.muted", "None."));
}

/** @param {Info} info @param {Version} entry @param {"version" | "commit"} by How to link to it. */
function historyRow({ name, chain, version: shown }, entry, by) {
  const { version, time, shape, hash, message, author } = entry;
  const change = link("change", { name, by, from: entry[by] - 1, to: entry[by] });
  return h(
    "tr",
    { ariaCurrent: `${version === shown}` },
    h("td", h("a", { href: link("tensor", { name, [by]: entry[by] }) }, `version ${version}`)),
    timeCell(time, author),
    h("td", h("code", shapeText(shape))),
    h("td", { title: hash ?? "" }, h("code.muted", hash?.slice(0, 8))),
    h("td.message", message),
    h("td", chain === "block" && version > 1 && h("a", { href: change }, "changes")),
  );
}

/**
 * @param {string} name @param {Arguments} parameters @param {AbortSignal} signal
 * @returns {Promise<{versions: Version[], next: number | null}>}
 */
const historyPage = (name, parameters, signal) =>
  get(tensorPath(name, "/history"), { ...parameters, limit: HISTORY_PAGE }, signal);

/**
 * The commits of those `entries` that the name still has. A version's number finds any of these
 * even across a rename, but no other: a name that was deleted and came back counts from 1 again.
 * @param {string} name @param {Version[]} entries @param {AbortSignal} signal
 */
async function stillNumbered(name, entries, signal) {
  const before = (entries[0]?.version ?? 0) + 1;
  const present = await historyPage(name, { before }, signal).catch(nullIfMissing);
  return new Set(present?.versions.map(({ commit }) => commit));
}

/** @param {Info} info @param {number} commit @param {AbortSignal} signal */
function versions(info, commit, signal) {
  const rows = table(["Version", "Time", "Shape", "Hash", "Message", ""]);
  rows.classList.add("history");
  const list = paged(rows, "Older versions", signal, async (before) => {
    const page = await historyPage(info.name, { commit, before }, signal);
    const numbered = await stillNumbered(info.name, page.versions, signal);
    const row = (/** @type {Version} */ entry) =>
      historyRow(info, entry, numbered.has(entry.commit) ? "version" : "commit");
    return { rows: page.versions.map(row), next: page.next };
  });
  const note = info.chain === "sync" && h("p.muted", "A sync chain keeps only its latest state.");
  return card("History", list, note);
}

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<Content>} */
export async function tensorPage(route, signal) {
  const name = route.name ?? "";
  const [{ info, commit, when, expression }, known] = await Promise.all([
    findStored(name, route, signal),
    formats(signal),
  ]);
  const moment = momentText(route);
  const program = moment ? expression : `db[${literal(name)}]`;
  const { problems, attempt } = actions(signal);
  const file = { path: tensorPath(name), parameters: when, stem: name };
  const controls = [
    h("a.button", { href: link("query", { program }) }, "Query"),
    downloader(
      file,
      known.filter((format) => suits(info, format)),
      attempt,
    ),
  ];
  const latest = h("button", { onclick: showLatest }, "Show the latest");
  return h(
    "div.stack",
    heading(linkedName(name), controls, facts(info), problems),
    moment
      ? h("div.notice.row.spread", `This is the tensor at ${moment}.`, latest)
      : news(info, signal),
    viewer(new Source(info, expression, sendAt(commit), signal), signal, { isInUrl: true }),
    h("div.columns.top", versions(info, commit, signal), attributes(info.attrs)),
  );
}
