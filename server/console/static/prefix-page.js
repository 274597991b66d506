// The tags, the log and the tensors under a prefix.

import { formats, get, request } from "./api.js";
import { card, h, table, timeCell, toolCard } from "./dom.js";
import { downloader } from "./download.js";
import { heading, linkedName } from "./heading.js";
import { momentText, pin, tags } from "./moments.js";
import { go, link, showLatest } from "./routes.js";
import { actions, paged } from "./slot.js";
import { brief, byteSize, compareNames, typeText } from "./text.js";

/** @import {Info} from "./api.js" */
/** @import {Content} from "./dom.js" */
/** @import {Tag} from "./moments.js" */
/** @import {Route} from "./routes.js" */
/**
 * @typedef {object} Commit
 * @property {number} commit
 * @property {string} time
 * @property {string | null} message
 * @property {string | null} author
 * @property {string[]} tensors
 * @property {string[]} deleted
 */

const LOG_PAGE = 20;
const TENSORS_PAGE = 500;
const MOST_NAMED = 3;

/** @param {string} prefix @param {string} name */
const within = (prefix, name) => name.slice(prefix.length) || name;

/** @param {string} prefix @param {number} commit @param {AbortSignal} signal */
function tagForm(prefix, commit, signal) {
  const { problems, attempt } = actions(signal, { canRetry: false });
  const field = h("input", { placeholder: "A new tag", ariaLabel: "New tag", required: true });
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const path = `v1/tags/${encodeURIComponent(field.value.trim())}`;
    attempt(async (until) => {
      await request(path, { prefix, commit }, { method: "PUT", signal: until });
      go(location.hash, { replace: true });
    });
  }
  return { form: h("form.joined", { onsubmit }, field, h("button", "Tag this state")), problems };
}

/** @param {string} prefix @param {Tag[]} all @param {number} commit @param {AbortSignal} signal */
function tagList(prefix, all, commit, signal) {
  const rows = all.map((tag, i) => {
    // A tag keeps only what is under its own prefix.
    const shared = tag.prefix.length > prefix.length ? tag.prefix : prefix;
    const older = all.slice(i + 1).find((other) => shared.startsWith(other.prefix));
    /** @param {string} label @param {Route} ends */
    const diff = (label, ends) =>
      h("a", { href: link("diff", { prefix: shared, ...ends }) }, label);
    return h(
      "tr",
      h(
        "td",
        h("a.chip.tag", { href: link("prefix", { prefix: shared, tag: tag.name }) }, tag.name),
      ),
      h("td", h("code", tag.prefix)),
      timeCell(tag.time),
      h("td.message", tag.message),
      h("td", older && diff(`changes from ${older.name}`, { from: older.name, to: tag.name })),
      h("td", diff("changes since", { from: tag.name })),
    );
  });
  const { form, problems } = tagForm(prefix, commit, signal);
  const list = h("div.scroll", table(["Tag", "Prefix", "Time", "Message", "", ""], rows));
  const none = h("p.muted", "None. A tag keeps these tensors readable as they are now.");
  return toolCard("Tags", form, problems, rows.length > 0 ? list : none);
}

/** @param {string} prefix @param {string[]} names */
function someNames(prefix, names) {
  const first = names.slice(0, MOST_NAMED).map((name) => within(prefix, name));
  const rest = names.length - first.length;
  return `${first.join(", ")}${rest > 0 ? ` and ${brief(rest)} more` : ""}`;
}

/** @param {string} prefix @param {Tag[]} all @param {Commit} entry */
function logRow(prefix, all, { commit, time, message, author, tensors, deleted }) {
  const touched = [
    tensors.length > 0 && someNames(prefix, tensors),
    deleted.length > 0 && `deleted ${someNames(prefix, deleted)}`,
  ];
  const marks = all.filter((tag) => tag.commit === commit);
  return h(
    "tr",
    h("td", h("a", { href: link("prefix", { prefix, commit }) }, `commit ${commit}`)),
    timeCell(time, author),
    h(
      "td.message",
      marks.map(({ name }) => [h("span.chip.tag", name), " "]),
      message,
    ),
    h("td.message.muted", touched.filter(Boolean).join("; ")),
    h("td", h("a", { href: link("diff", { prefix, from: commit - 1, to: commit }) }, "changes")),
  );
}

/** @param {string} prefix @param {Tag[]} all @param {number} commit @param {AbortSignal} signal */
function log(prefix, all, commit, signal) {
  const rows = table(["Commit", "Time", "Message", "Tensors", ""]);
  const list = paged(rows, "Older commits", signal, async (before = `${commit + 1}`) => {
    /** @type {{commits: Commit[], next: number | null}} */
    const page = await get("v1/log", { prefix, before, limit: LOG_PAGE }, signal);
    return { rows: page.commits.map((entry) => logRow(prefix, all, entry)), next: page.next };
  });
  return card("Log", list);
}

/**
 * @param {string} prefix
 * @param {Route} moment
 * @param {number} commit
 * @param {AbortSignal} signal
 */
function tensorList(prefix, moment, commit, signal) {
  const rows = table(["Name", "Type", "Version", "On disk"]);
  /** @param {Info} info */
  const row = (info) =>
    h(
      "tr",
      h(
        "td.message",
        h(
          "a",
          { href: link("tensor", { name: info.name, ...moment }) },
          h("bdi", within(prefix, info.name)),
        ),
      ),
      h("td", h("code", typeText(info))),
      h("td", info.version),
      h("td", byteSize(info.stored_bytes)),
    );
  const list = paged(rows, "More tensors", signal, async (after) => {
    /** @type {{tensors: Info[], next: string | null}} */
    const page = await get("v1/tensors", { prefix, commit, after, limit: TENSORS_PAGE }, signal);
    const sorted = page.tensors.sort((a, b) => compareNames(a.name, b.name));
    return { rows: sorted.map(row), next: page.next };
  });
  return card("Tensors", list);
}

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<Content>} */
export async function prefixPage(route, signal) {
  const { prefix = "" } = route;
  const [commit, everyTag, known] = await Promise.all([
    pin(route, signal),
    tags(signal),
    formats(signal),
  ]);
  const related = everyTag
    .filter((tag) => tag.prefix.startsWith(prefix) || prefix.startsWith(tag.prefix))
    .sort((a, b) => b.commit - a.commit);
  const { problems, attempt } = actions(signal);
  const stem = prefix.replace(/[/.]$/, "") || "export";
  const file = { path: "v1/export", parameters: { prefix, commit }, stem };
  const archives = known.filter(({ write, named_tensors: holdsMany }) => write && holdsMany);
  const moment = momentText(route);
  const latest = h("button", { onclick: showLatest }, "Show the latest");
  return h(
    "div.stack",
    heading(
      prefix ? linkedName(prefix) : "All tensors",
      downloader(file, archives, attempt),
      problems,
    ),
    moment && h("div.notice.row.spread", `These are the tensors at ${moment}.`, latest),
    tagList(prefix, related, commit, signal),
    log(prefix, related, commit, signal),
    tensorList(prefix, { commit: route.commit, tag: route.tag }, commit, signal),
  );
}
