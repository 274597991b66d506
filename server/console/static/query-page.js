// Writing and running a program.

import { ApiError, QUERY_PARAMETERS, address } from "./api.js";
import { fill, h, primaryButton } from "./dom.js";
import { editor } from "./editor.js";
import { operationReference } from "./operations.js";
import { runAndShow } from "./reply.js";
import { remember } from "./routes.js";
import { pause, running, showProgress } from "./running.js";
import { slot } from "./slot.js";
import { shellWord } from "./text.js";
import { token, tokenEvents } from "./token.js";

/** @import {Arguments} from "./api.js" */
/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */

const EXAMPLE = "t = linspace(-3, 3, 120)\nsin(t[:, None] * t) * exp(-t ** 2 / 8)";

/** @param {string} program @param {Arguments} parameters */
const curlCommand = (program, parameters) =>
  [
    `curl ${shellWord(address("v1/query", { ...QUERY_PARAMETERS, ...parameters }))}`,
    token() !== null && '-H "Authorization: Bearer $EINDB_TOKEN"',
    "-H 'Content-Type: text/plain'",
    `--data-raw ${shellWord(program)}`,
  ]
    .filter(Boolean)
    .join(" ");

/** @param {HTMLElement} command */
function copy(command) {
  // Only a secure page has a clipboard; elsewhere the selection is ready for Ctrl-C.
  getSelection()?.selectAllChildren(command);
  navigator.clipboard?.writeText(command.textContent ?? "");
}

/** @param {boolean} isDry @param {string | null} commit */
function outcome(isDry, commit) {
  if (commit !== null) return h("span.chip.added", `Committed as commit ${commit}`);
  return isDry
    ? h("span.chip.changed", "Dry run: nothing was written")
    : h("span.chip", "Nothing was written");
}

/**
 * Follows a request for as long as the bar is on the page.
 * @param {string} id
 * @param {AbortSignal} signal
 */
function progressBar(id, signal) {
  const bar = h("progress", { ariaLabel: "Progress" });
  async function follow() {
    while ((await pause(signal)) && bar.isConnected) {
      showProgress(bar, (await running(signal, id))[0]?.progress ?? null);
    }
  }
  // The request itself tells of any failure.
  follow().catch(() => showProgress(bar, null));
  return bar;
}

/** @param {Route} route @param {AbortSignal} signal @returns {Promise<Content>} */
export async function queryPage(route, signal) {
  // Without a word from the URL, the editor is as it was last left.
  const text = editor(route.program ?? sessionStorage.getItem("program") ?? EXAMPLE, changed);
  const dryRun = h("input", {
    type: "checkbox",
    // Only the user clears it: neither a link nor an earlier address does.
    checked: [route.dry, sessionStorage.getItem("dry")].includes("yes"),
    onchange: changed,
  });
  const runButton = primaryButton(["Run", h("kbd", "Ctrl ↵")], run);
  const command = h("pre", { ariaLabel: "The same with curl" });
  const status = h("div.row.muted", { role: "status" });
  const result = h("div.stack", { role: "region", ariaLabel: "Result" });
  const show = slot(result, signal, { canRetry: false });

  function changed() {
    const state = { program: text.field.value, dry: dryRun.checked ? "yes" : "no" };
    remember(state);
    for (const [key, value] of Object.entries(state)) sessionStorage.setItem(key, value);
    fill(command, curlCommand(state.program, { dry_run: dryRun.checked }));
  }

  /** @param {Content[]} content */
  function finish(...content) {
    runButton.disabled = false;
    fill(status, content);
  }

  /** @param {AbortSignal} until */
  async function execute(until) {
    const [start, isDry, program] = [performance.now(), dryRun.checked, text.field.value];
    const id = `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
    fill(status, progressBar(id, until), h("button.quiet", { onclick: stop }, "Stop"));
    try {
      const { content, commit } = await runAndShow(program, { isDry, id }, until);
      finish(outcome(isDry, commit), `${Math.round(performance.now() - start)} ms`);
      return content;
    } catch (error) {
      if (!until.aborted) finish();
      if (error instanceof ApiError && error.line && error.column) {
        if (program === text.field.value) text.mark({ line: error.line, column: error.column });
        error.message = `Line ${error.line}, column ${error.column}: ${error.message}`;
      }
      throw error;
    }
  }

  function run() {
    if (runButton.disabled) return;
    runButton.disabled = true;
    text.unmark();
    show(execute);
  }

  function stop() {
    finish();
    show(async () => h("p.muted", "Stopped. Its writes were made either whole or not at all."));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key, ctrlKey, metaKey, repeat }) {
    // On a link, Ctrl-Enter opens a tab.
    const isElsewhere = document.querySelector("dialog[open], a:focus, input[type=search]:focus");
    if (isElsewhere) return;
    if (key === "Enter" && (ctrlKey || metaKey) && !repeat) run();
    if (key === "Escape") text.field.blur();
  }

  addEventListener("keydown", onkeydown, { signal });
  tokenEvents.addEventListener("given", changed, { signal });
  changed();
  return h(
    "div.stack",
    h("h1", "Query"),
    text.element,
    h("div.row.run", runButton, h("label.check", dryRun, "Dry run"), status),
    h("div.command", command, h("button.quiet", { onclick: () => copy(command) }, "Copy")),
    result,
    operationReference(signal),
  );
}
