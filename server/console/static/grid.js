// A page of values around the cursor. Only that page is fetched.

import { fill, h, indexInput, range, slot } from "./dom.js";
import { cellText } from "./text.js";

const PAGE_ROWS = 10;

const pageColumns = (dtype) => (/complex|datetime/.test(dtype) ? 3 : /64|str/.test(dtype) ? 5 : 8);

function cellClass(text, dtype) {
  if (dtype === "string") return "";
  if (/NaN|NaT|Infinity/.test(text)) return "non-finite";
  return /^(false|0|0\.0)$/.test(text) ? "zero" : "";
}

/** The start and stop of the page that holds `at`. */
function pageAround(at, size, extent) {
  const start = at - (at % size);
  return [start, Math.min(start + size, extent)];
}

export function valueGrid(source, cursor, signal) {
  const width = pageColumns(source.dtype);
  const table = h("table.values", { role: "grid", tabIndex: 0, ariaLabel: "Values", onkeydown });
  const show = slot(table, signal);
  const rowField = indexInput("Row", (row) => cursor.moveInPlane(row, cursor.column));
  const columnField = indexInput("Column", (column) => cursor.moveInPlane(cursor.row, column));
  const place = h("code.muted");
  let cells = new Map();

  const step = (down, across) => cursor.moveInPlane(cursor.row + down, cursor.column + across);

  function onkeydown(event) {
    const steps = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-PAGE_ROWS, 0],
      PageDown: [PAGE_ROWS, 0],
      Home: [0, -Infinity],
      End: [0, Infinity],
    }[event.key];
    if (!steps) return;
    event.preventDefault();
    step(...steps);
  }

  function select() {
    const chosen = `${cursor.row},${cursor.column}`;
    for (const [key, cell] of cells) cell.ariaSelected = String(key === chosen);
  }

  async function render(expression, rows, columns, until) {
    const { data } = await source.ask(expression, until);
    cells = new Map();
    const cell = (row, column) => {
      const text = cellText(data[cells.size]);
      const onclick = () => cursor.moveInPlane(row, column);
      const element = h("td", { className: cellClass(text, source.dtype), onclick }, text);
      cells.set(`${row},${column}`, element);
      return element;
    };
    const heading = (column) => h("th", { scope: "col" }, source.labels?.[column] ?? column);
    const line = (row) =>
      h("tr", h("th", { scope: "row" }, row), columns.map((column) => cell(row, column)));
    const content = [h("tr", h("th"), columns.map(heading)), rows.map(line)];
    select();
    return content;
  }

  let shown = null;
  cursor.follow(() => {
    rowField.value = cursor.row;
    columnField.value = cursor.column;
    fill(place, `[${cursor.position.join(", ")}]`);
    select();
    const rows = pageAround(cursor.row, PAGE_ROWS, cursor.rows);
    const columns = pageAround(cursor.column, width, cursor.columns);
    const expression = `as_dense(${cursor.plane}[${rows.join(":")}, ${columns.join(":")}])`;
    if (shown === expression) return;
    shown = expression;
    show((until) => render(expression, range(...rows), range(...columns), until));
  });

  const pager = (arrow, ariaLabel, down, across) =>
    h("button.quiet", { ariaLabel, onclick: () => step(down, across) }, arrow);
  const controls = [
    source.shape.length > 1 && [
      pager("↑", "Earlier rows", -PAGE_ROWS, 0),
      rowField,
      pager("↓", "Later rows", PAGE_ROWS, 0),
    ],
    pager("←", "Earlier columns", 0, -width),
    columnField,
    pager("→", "Later columns", 0, width),
  ];
  return h(
    "section.card.stack",
    h("div.row.spread", h("div.row", h("h2", "Values"), place), h("div.row", controls)),
    h("div.scroll", table),
  );
}
