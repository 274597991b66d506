// The top of a page about a tensor or a prefix.

import { h } from "./dom.js";
import { link } from "./routes.js";

/** @import {Content} from "./dom.js" */

/**
 * A name, in which each prefix that ends in a slash links to its page.
 * @param {string} name
 */
export function linkedName(name) {
  const parts = name.split(/(?<=\/)/);
  const prefixes = parts.slice(0, -1).map((part, i) => {
    const prefix = parts.slice(0, i + 1).join("");
    return [h("a", { href: link("prefix", { prefix }) }, part), h("wbr")];
  });
  return h("bdi", prefixes, parts.at(-1));
}

/** @param {Content} title @param {Content} controls @param {Content[]} below */
export const heading = (title, controls, ...below) =>
  h("header.heading", h("div.row.spread", h("h1", title), h("div.row", controls)), below);
