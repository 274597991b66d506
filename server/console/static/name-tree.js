// Names as a tree of prefixes, each of which ends in a slash or a dot.

import { compareNames } from "./text.js";

/**
 * @typedef {object} Row A tensor, or a prefix that several share.
 * @property {string} name In full.
 * @property {string} label What it adds to the prefix above it.
 * @property {number} depth
 * @property {number} [count] For a prefix, the tensors under it.
 * @property {boolean} [isOpen]
 */

/**
 * The longest prefix that all of `names` share.
 * @param {string[]} names
 */
function sharedPrefix(names) {
  let shared = names[0];
  for (const name of names) while (!name.startsWith(shared)) shared = shared.slice(0, -1);
  return shared.replace(/[^/.]*$/, "");
}

/**
 * The rows that can be seen, from top to bottom. A prefix with one child is joined to it.
 * @param {string[]} names All start with `above`.
 * @param {(prefix: string) => boolean} isOpen
 * @returns {Row[]}
 */
export function treeRows(names, isOpen, above = "", depth = 0) {
  const groups = Map.groupBy(names, (name) => /^[^/.]*[/.]?/.exec(name.slice(above.length))?.[0]);
  const sorted = [...groups].sort(([a = ""], [b = ""]) => compareNames(a, b));
  return sorted.flatMap(([, members]) => {
    const name = members.length > 1 ? sharedPrefix(members) : members[0];
    const row = { name, label: name.slice(above.length) || name, depth };
    if (members.length === 1) return [row];
    const prefix = { ...row, count: members.length, isOpen: isOpen(name) };
    return [prefix, ...(prefix.isOpen ? treeRows(members, isOpen, name, depth + 1) : [])];
  });
}
