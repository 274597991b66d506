// Following the requests that the server is working on.

import { get } from "./api.js";

/**
 * @typedef {object} Running
 * @property {string} id
 * @property {string | null} author
 * @property {string} method
 * @property {string} path
 * @property {string} peer
 * @property {string | null} program
 * @property {number} seconds
 * @property {number | null} progress
 */

const MILLISECONDS_BETWEEN_LOOKS = 1000;

/**
 * Resolves to false at once if `signal` has aborted, and otherwise after a pause.
 * @param {AbortSignal} signal
 */
export async function pause(signal) {
  if (!signal.aborted)
    await new Promise((resolve) => setTimeout(resolve, MILLISECONDS_BETWEEN_LOOKS));
  return !signal.aborted;
}

/** @param {AbortSignal} signal @param {string} [id] @returns {Promise<Running[]>} */
export const running = async (signal, id) => (await get("v1/requests", { id }, signal)).requests;

/** @param {HTMLProgressElement} bar @param {number | null} progress */
export function showProgress(bar, progress) {
  if (progress === null) bar.removeAttribute("value");
  else bar.value = progress;
}
