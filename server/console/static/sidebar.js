// The searchable list of tensors.

import { get } from "./api.js";
import { errorNote, fill, h } from "./dom.js";
import { currentRoute, tensorLink } from "./routes.js";
import { typeText } from "./text.js";

const MOST_LOADED = 5000;
const MOST_SHOWN = 300;

const search = document.querySelector("#search");
const list = document.querySelector("#tensors");
const count = document.querySelector("#count");

let tensors = new Map();
let isWhole = true;

function entry(info) {
  const link = h(
    "a",
    { href: tensorLink(info.name), title: info.name },
    h("bdi", info.name),
    h("small", typeText(info)),
  );
  if (info.name === currentRoute().name) link.ariaCurrent = "page";
  return link;
}

function render() {
  const words = search.value.toLowerCase().split(" ");
  const matches = [...tensors.values()].filter(({ name }) =>
    words.every((word) => name.toLowerCase().includes(word)),
  );
  const focused = list.querySelector(":focus")?.href;
  fill(list, matches.slice(0, MOST_SHOWN).map(entry));
  [...list.children].find((link) => link.href === focused)?.focus();

  const total = `${tensors.size}${isWhole ? "" : "+"} tensor${tensors.size === 1 ? "" : "s"}`;
  fill(count, list.children.length < tensors.size ? `${list.children.length} of ${total}` : total);
}

/** Loads the list again. Resolves to the number of tensors, or to null if that fails. */
export async function refreshList() {
  const loaded = new Map();
  let after = null;
  try {
    do {
      const page = await get("v1/tensors", { after });
      for (const info of page.tensors) loaded.set(info.name, info);
      after = page.next;
    } while (after !== null && loaded.size < MOST_LOADED);
  } catch (error) {
    fill(list, errorNote(error));
    return null;
  }
  [tensors, isWhole] = [loaded, after === null];
  render();
  return tensors.size;
}

search.oninput = async () => {
  render();
  if (isWhole) return;
  // Past what is loaded, the server can still find names by their start.
  const page = await get("v1/tensors", { prefix: search.value, limit: MOST_SHOWN });
  for (const info of page.tensors) tensors.set(info.name, info);
  render();
};

search.onkeydown = (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  const first = list.querySelector("a");
  first?.focus();
  if (event.key === "Enter") first?.click();
};

list.onkeydown = (event) => {
  const { nextElementSibling, previousElementSibling } = event.target;
  const next = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling ?? search };
  if (!(event.key in next)) return;
  event.preventDefault();
  next[event.key]?.focus();
};
