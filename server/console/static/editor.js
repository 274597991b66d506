// A field for a program, with line numbers and a mark for an error.

import { fill, h } from "./dom.js";

/** @typedef {{line: number, column: number}} Place Counted from 1, in characters. */

/**
 * The text of a line before a column, the word there, and the rest.
 * @param {string} text
 * @param {number} column
 */
function splitAt(text, column) {
  const before = [...text].slice(0, column - 1).join("");
  const [word = ""] = /^(\w+|.?)/u.exec(text.slice(before.length)) ?? [];
  return [before, word, text.slice(before.length + word.length)];
}

/** @param {string} text @param {() => void} onchange */
export function editor(text, onchange) {
  // The numbers and the mark show through from a copy underneath, which wraps as the field does.
  const copy = h("pre", { ariaHidden: "true" });
  const field = h("textarea", { value: text, spellcheck: false, ariaLabel: "Program" });
  const lines = () => field.value.split("\n");
  const unmark = () =>
    fill(
      copy,
      lines().map((line) => h("div", line || " ")),
    );

  /** @param {Place} place */
  function mark({ line, column }) {
    const [before, word, rest] = splitAt(lines()[line - 1] ?? "", column);
    const marked = h("div.marked", before, h("mark", word || " "), rest);
    copy.children[line - 1]?.replaceWith(marked);
    const offset = [...lines().slice(0, line - 1), before].join("\n").length;
    field.focus();
    field.setSelectionRange(offset, offset);
  }

  field.oninput = () => {
    unmark();
    onchange();
  };
  unmark();
  return { element: h("div.editor", copy, field), field, mark, unmark };
}
