// The token that requests carry, and the dialog that asks for it.

import { byId } from "./dom.js";

const dialog = byId("dialog", "token-dialog");
const field = byId("input", "token-field");
const button = byId("button", "token");

/** Fires "given" for each new token, and "switch" too if the user chose to change it. */
export const tokenEvents = new EventTarget();

export const token = () => sessionStorage.getItem("token");

/** @returns {Record<string, string>} */
export const credentials = () => (token() === null ? {} : { Authorization: `Bearer ${token()}` });

/** @type {Promise<boolean> | null} */
let asking = null;
let hasDeclined = false;

/**
 * Resolves to whether the user gave one. Callers share the dialog.
 * @param {boolean} isRefused
 */
function ask(isRefused) {
  return (asking ??= new Promise((resolve) => {
    byId("p", "token-refused").hidden = !isRefused;
    dialog.returnValue = field.value = "";
    button.hidden = false;
    dialog.onclose = () => {
      asking = null;
      hasDeclined = !dialog.returnValue;
      if (!hasDeclined) {
        sessionStorage.setItem("token", field.value.trim());
        tokenEvents.dispatchEvent(new Event("given"));
      }
      resolve(!hasDeclined);
    };
    dialog.showModal();
  }));
}

/** After a 401. A user who has closed the dialog is not asked again. */
export const askForToken = async () => !hasDeclined && ask(token() !== null);

export async function changeToken() {
  if (await ask(false)) tokenEvents.dispatchEvent(new Event("switch"));
}

button.hidden = token() === null;
button.onclick = changeToken;
byId("button", "token-cancel").onclick = () => dialog.close();
