// The editor.

import { address, get, hasToken } from "./api.js";
import { fill, h, slot } from "./dom.js";
import { runAndShow } from "./reply.js";
import { refreshList } from "./sidebar.js";
import { shellWord } from "./text.js";

const EXAMPLE = "t = linspace(-3, 3, 120)\nsin(t[:, None] * t) * exp(-t ** 2 / 8)";

function curlCommand(program, parameters) {
  return [
    `curl ${shellWord(address("v1/query", parameters))}`,
    hasToken() && '-H "Authorization: Bearer $EINDB_TOKEN"',
    // As form data, a one-line program with a comment would be refused.
    program.includes("#") && "-H 'Content-Type: text/plain'",
    `--data-raw ${shellWord(program)}`,
  ].filter(Boolean).join(" ");
}

/** The offset in `text` of a place that the server named, in lines and characters. */
function offsetOf(text, line, column) {
  const lines = text.split("\n");
  const before = [...(lines[line - 1] ?? "")].slice(0, column - 1).join("");
  return [...lines.slice(0, line - 1), before].join("\n").length;
}

function editor(text, onchange) {
  const copy = h("pre", { ariaHidden: "true" });
  const field = h("textarea", { value: text, spellcheck: false, ariaLabel: "Program" });
  const unmark = () => fill(copy, `${field.value}\n`);
  const mark = ({ line, column }) => {
    const start = offsetOf(field.value, line, column);
    const word = /^(\w+|.?)/u.exec(field.value.slice(start))[0];
    const rest = field.value.slice(start + word.length);
    fill(copy, field.value.slice(0, start), h("mark", word || " "), `${rest}\n`);
    field.focus();
    field.setSelectionRange(start, start);
  };
  field.oninput = () => {
    unmark();
    onchange();
  };
  unmark();
  return { element: h("div.editor", copy, field), field, mark, unmark };
}

function operationReference(signal) {
  const list = h("dl");
  const show = slot(list, signal);
  const filter = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  let operations = null;
  filter.oninput = () =>
    show(async () => {
      operations ??= (await get("v1/operations", {}, signal)).operations;
      const matches = ({ name, aliases, description }) =>
        [name, ...aliases, description].join().toLowerCase().includes(filter.value.toLowerCase());
      return operations.filter(matches).map((operation) => [
        h("dt", h("code", `${operation.name}(${operation.signature})`)),
        h("dd", operation.description),
      ]);
    });
  const properties = { ontoggle: filter.oninput };
  return h("details.card.reference", properties, h("summary", "Operations"), filter, list);
}

export async function queryPage({ program }, signal) {
  document.title = "Query · eindb";
  const dryRun = h("input", { type: "checkbox", onchange: changed });
  const command = h("pre", { ariaLabel: "The same with curl" });
  const timing = h("span.muted", { role: "status" });
  const result = h("div.stack", { role: "region", ariaLabel: "Result" });
  const show = slot(result, signal);
  const text = editor(program ?? sessionStorage.getItem("program") ?? EXAMPLE, changed);

  function changed() {
    sessionStorage.setItem("program", text.field.value);
    fill(command, curlCommand(text.field.value, { dry_run: dryRun.checked }));
  }

  async function execute(until) {
    const start = performance.now();
    try {
      const shown = await runAndShow(text.field.value, { dry_run: dryRun.checked }, until);
      fill(timing, `${Math.round(performance.now() - start)} ms`);
      refreshList();
      return shown;
    } catch (error) {
      if (!until.aborted) fill(timing);
      if (!error.line) throw error;
      text.mark(error);
      throw new Error(`Line ${error.line}, column ${error.column}: ${error.message}`);
    }
  }

  function run() {
    text.unmark();
    fill(timing, "Running… ", h("button.quiet", { onclick: stop }, "Stop"));
    show(execute);
  }

  function stop() {
    fill(timing);
    show(async () => h("p.muted", "Stopped. Its writes were made either whole or not at all."));
  }

  text.field.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
    if (event.key === "Escape") text.field.blur();
  };
  const copy = () => {
    // Only a secure page has a clipboard; elsewhere the selection is ready for Ctrl-C.
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent);
  };
  changed();
  requestAnimationFrame(() => text.field.focus());
  return h(
    "div.stack",
    h("h1", "Query"),
    text.element,
    h(
      "div.row",
      h("button.primary", { onclick: run }, "Run", h("kbd", "Ctrl ↵")),
      h("label.check", dryRun, "Dry run"),
      timing,
    ),
    h("div.command", command, h("button.quiet", { onclick: copy }, "Copy")),
    result,
    operationReference(signal),
  );
}
