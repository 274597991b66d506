// The searchable list of what a program can call.

import { get } from "./api.js";
import { h } from "./dom.js";
import { once, slot } from "./slot.js";

/**
 * @typedef {{name: string, aliases: string[], signature: string, description: string}} Operation
 */

/** @param {AbortSignal} signal */
export function operationReference(signal) {
  const list = h("dl");
  const show = slot(list, signal);
  const filter = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  /** @type {() => Promise<{operations: Operation[]}>} */
  const load = once(() => get("v1/operations", {}, signal));
  /** @param {Operation} operation */
  const matches = ({ name, aliases, description }) =>
    [name, ...aliases, description].join().toLowerCase().includes(filter.value.toLowerCase());
  filter.oninput = () =>
    show(async () =>
      (await load()).operations
        .filter(matches)
        .map(({ name, signature, description }) => [
          h("dt", h("code", `${name}(${signature})`)),
          h("dd", description),
        ]),
    );
  const properties = { ontoggle: filter.oninput };
  return h("details.card.reference", properties, h("summary", "Operations"), filter, list);
}
