// Saving a reply as a file.

import { address, request } from "./api.js";
import { h } from "./dom.js";
import { token } from "./token.js";

/** @import {Arguments, Format} from "./api.js" */

/** @param {string} path @param {Arguments} parameters @param {string} fileName */
async function download(path, parameters, fileName) {
  const stop = new AbortController();
  const response = await request(path, parameters, { signal: stop.signal });
  if (token() === null) {
    // The answer is good. A link streams it to disk, but cannot carry a token.
    stop.abort();
    h("a", { href: address(path, parameters), download: fileName }).click();
    return;
  }
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A button, and a menu of formats. Binary ones lose nothing, so they come first.
 * @param {{path: string, parameters: Arguments, stem: string}} file
 * @param {Format[]} formats
 * @param {(action: () => Promise<void>) => void} attempt
 */
export function downloader({ path, parameters, stem }, formats, attempt) {
  const sorted = formats.toSorted((a, b) => Number(a.text) - Number(b.text));
  const choice = h(
    "select",
    { ariaLabel: "Format" },
    sorted.map(({ name }) => h("option", name)),
  );
  const onclick = () => {
    const format = choice.value;
    const chosen = { ...parameters, format, nonfinite: format === "json" && "string" };
    attempt(() => download(path, chosen, `${stem}.${format}`));
  };
  return h("div.joined", h("button", { onclick }, "Download"), choice);
}
