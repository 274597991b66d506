// One stored tensor, at its latest version or an earlier one.

import { download, formats, get, tensorPath } from "./api.js";
import { card, errorNote, fill, h, slot } from "./dom.js";
import { queryLink, tensorLink } from "./routes.js";
import { storedSource } from "./source.js";
import { brief, byteSize, exact, reference, shapeText, typeText } from "./text.js";
import { viewer } from "./viewer.js";

const HISTORY_PAGE = 20;

/** The names of the formats that suit a tensor. Binary ones lose nothing, so they come first. */
function formatsFor({ layout, shape }, known) {
  return known
    .filter(({ write, sparse }) => write && (sparse || layout === "dense"))
    .filter(({ matrix }) => !matrix || shape.length === 2)
    .sort((a, b) => a.text - b.text)
    .map(({ name }) => name);
}

function downloader(info, version, known, problems) {
  const options = formatsFor(info, known).map((name) => h("option", name));
  const choice = h("select", { ariaLabel: "Format" }, options);
  const onclick = () => {
    const format = choice.value;
    const parameters = { format, version, nonfinite: format === "json" && "string" };
    fill(problems);
    download(tensorPath(info.name), parameters, `${info.name}.${format}`).catch((error) =>
      fill(problems, errorNote(error)),
    );
  };
  return [h("button", { onclick }, "Download"), choice];
}

function heading(info, version, known) {
  const facts = [
    typeText(info),
    info.nnz !== undefined && `${brief(info.nnz)} entries`,
    `version ${exact(info.version)}`,
    `${info.chain} chain`,
    `${byteSize(info.stored_bytes)} on disk`,
  ];
  const problems = h("div");
  const actions = [
    h("a.button", { href: queryLink(reference(info.name, version)) }, "Query"),
    downloader(info, version, known, problems),
  ];
  return h(
    "header",
    h("div.row.spread", h("h1", h("bdi", info.name)), h("div.row", actions)),
    h("div.row.facts", facts.map((fact) => fact && h("span.chip", fact))),
    problems,
  );
}

function attributes(attrs) {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const pairs = Object.entries(attrs).map(([key, value]) => [h("dt", key), h("dd", text(value))]);
  return card("Attributes", pairs.length > 0 ? h("dl.pairs", pairs) : h("p.muted", "None."));
}

function historyRow(info, entry) {
  const version = exact(entry.version);
  return h(
    "tr",
    { ariaCurrent: String(version === exact(info.version)) },
    h("td", h("a", { href: tensorLink(info.name, version) }, `version ${version}`)),
    h("td", { title: entry.time }, new Date(entry.time).toLocaleString()),
    h("td", h("code", shapeText(entry.shape))),
    h("td", { title: entry.hash ?? "" }, h("code.muted", entry.hash?.slice(0, 8))),
    h("td.message", entry.message),
  );
}

function versions(info, signal) {
  const titles = ["Version", "Time", "Shape", "Hash", "Message"];
  const table = h("table.history", h("tr", titles.map((title) => h("th", title))));
  const footer = h("div");
  const load = (before) =>
    slot(footer, signal)(async () => {
      const path = tensorPath(info.name, "/history");
      const page = await get(path, { before, limit: HISTORY_PAGE }, signal);
      table.append(...page.versions.map((entry) => historyRow(info, entry)));
      if (info.chain === "sync") return h("p.muted", "A sync chain keeps only its latest state.");
      return page.next && h("button", { onclick: () => load(exact(page.next)) }, "Older versions");
    });
  load(null);
  return card("History", h("div.scroll", table), footer);
}

export async function tensorPage({ name, version }, signal) {
  document.title = `${name} · eindb`;
  const [info, known] = await Promise.all([
    get(tensorPath(name, "/info"), { version }, signal),
    formats(signal),
  ]);
  // Only the server's own number goes into programs, never text from a link.
  const pinned = version && exact(info.version);
  const latest = h("a", { href: tensorLink(name) }, "Go to the latest.");
  return h(
    "div.stack",
    heading(info, pinned, known),
    pinned && h("p.notice", `This is version ${pinned}. `, latest),
    viewer(storedSource(info, pinned), signal),
    h("div.columns.top", versions(info, signal), attributes(info.attrs)),
  );
}
