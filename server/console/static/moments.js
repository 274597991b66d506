// A page reads at one commit, so that its parts agree whatever is written meanwhile.

import { get, lease } from "./api.js";

/** @import {Route} from "./routes.js" */
/**
 * @typedef {object} Tag
 * @property {string} name
 * @property {string} prefix
 * @property {number} commit
 * @property {string} time
 * @property {string | null} message
 */

/** A snapshot keeps overwritten data on disk, so a page that nobody uses lets go of it. */
const IDLE_SECONDS = 600;

/** @param {AbortSignal} signal @returns {Promise<Tag[]>} */
export const tags = async (signal) => (await get("v1/tags", {}, signal)).tags;

/**
 * A number from a URL. Only this goes into programs, never a link's own text.
 * @param {string} text @param {string} what
 */
export function natural(text, what) {
  if (!/^\d{1,15}$/.test(text)) throw new Error(`“${text}” is not the number of a ${what}.`);
  return Number(text);
}

/**
 * The commit that a route names, or else the latest, which is kept readable until `signal` aborts.
 * @param {Route} route @param {AbortSignal} signal
 */
export async function pin({ commit, tag }, signal) {
  if (commit) return natural(commit, "commit");
  if (!tag) return Number((await lease("v1/snapshots", IDLE_SECONDS, signal)).commit);
  const found = (await tags(signal)).find(({ name }) => name === tag);
  if (!found) throw new Error(`There is no tag “${tag}”.`);
  return found.commit;
}

/**
 * A diff's end, which is a commit's number or a tag, as a route.
 * @param {string} [end]
 * @returns {Route}
 */
export const routeOfEnd = (end = "") => (/^\d+$/.test(end) ? { commit: end } : { tag: end });

/**
 * Such as "version 3", or "" for the present.
 * @param {Route} route
 */
export function momentText(route) {
  const kind = ["version", "commit", "tag"].find((each) => route[each]);
  return kind ? `${kind} ${route[kind]}` : "";
}
