// Chooses the page, and handles the theme and the keys that work everywhere.

import { changePage } from "./change-page.js";
import { watchAnew } from "./changes.js";
import { diffPage } from "./diff-page.js";
import { byId } from "./dom.js";
import { homePage } from "./home-page.js";
import { prefixPage } from "./prefix-page.js";
import { queryPage } from "./query-page.js";
import { requestsPage } from "./requests-page.js";
import { currentRoute, go, link } from "./routes.js";
import { followRoute } from "./sidebar.js";
import { slot } from "./slot.js";
import { tensorPage } from "./tensor-page.js";
import { tokenEvents } from "./token.js";
import { chooseFiles } from "./upload.js";

const PAGES = new Map([
  ["tensor", tensorPage],
  ["change", changePage],
  ["prefix", prefixPage],
  ["diff", diffPage],
  ["query", queryPage],
  ["requests", requestsPage],
]);

const main = byId("main", "page");
const show = slot(main, new AbortController().signal);

/** Leaving a page aborts its signal, which cancels its work on the server and ends its snapshot. */
async function showRoute() {
  const { page, parameters } = currentRoute();
  followRoute();
  const subject = parameters.name ?? parameters.prefix ?? page;
  document.title = subject ? `${subject} · eindb` : "eindb";
  // What is left of the last page must not act on the next one's URL.
  main.inert = true;
  await show((signal) => (PAGES.get(page) ?? homePage)(parameters, signal));
  if (main.ariaBusy === "true") return;
  main.inert = false;
  main.scrollTo(0, 0);
  main.querySelector("textarea")?.focus();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

/** Showing the editor anew would stop its program and discard its result. */
function openEditor() {
  if (currentRoute().page === "query") main.querySelector("textarea")?.focus();
  else go(link("query"));
}

const SHORTCUTS = new Map([
  ["/", () => byId("input", "search").select()],
  ["q", openEditor],
  ["u", chooseFiles],
  ["t", switchTheme],
]);

addEventListener("keydown", (event) => {
  const isTyping = document.activeElement?.closest("input, textarea, select, dialog");
  const action = SHORTCUTS.get(event.key);
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

byId("button", "theme").onclick = switchTheme;
byId("button", "upload").onclick = chooseFiles;
addEventListener("hashchange", showRoute);
addEventListener("pagehide", () => show(async () => null));
addEventListener("pageshow", ({ persisted }) => persisted && showRoute());
tokenEvents.addEventListener("given", watchAnew);
tokenEvents.addEventListener("switch", showRoute);

const theme = localStorage.getItem("theme");
if (theme) document.documentElement.dataset.theme = theme;
watchAnew();
showRoute();
