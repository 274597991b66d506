// Chooses the page, and handles the theme and the keys that work everywhere.

import { slot } from "./dom.js";
import { homePage } from "./home-page.js";
import { queryPage } from "./query-page.js";
import { currentRoute } from "./routes.js";
import { refreshList } from "./sidebar.js";
import { tensorPage } from "./tensor-page.js";
import { chooseFiles } from "./upload.js";

const main = document.querySelector("#page");
const show = slot(main, new AbortController().signal);

/** Leaving a page aborts its signal, which cancels its work on the server. */
async function showRoute() {
  const route = currentRoute();
  const listing = refreshList();
  await show((signal) => {
    if (route.page === "query") return queryPage(route, signal);
    if (route.page === "tensor" && route.name) return tensorPage(route, signal);
    return homePage(listing, signal);
  });
  main.scrollTo(0, 0);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

const SHORTCUTS = new Map([
  ["/", () => document.querySelector("#search").select()],
  ["q", () => (location.hash = "#/query")],
  ["u", chooseFiles],
  ["t", switchTheme],
]);

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!SHORTCUTS.has(event.key)) return;
  event.preventDefault();
  SHORTCUTS.get(event.key)();
});

document.querySelector("#theme").onclick = switchTheme;
document.querySelector("#upload").onclick = chooseFiles;
addEventListener("hashchange", showRoute);

const theme = localStorage.getItem("theme");
if (theme) document.documentElement.dataset.theme = theme;
showRoute();
