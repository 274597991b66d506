// The first page. On an empty database it offers an example.

import { address, get, query } from "./api.js";
import { card, h, primaryButton } from "./dom.js";
import { go, link } from "./routes.js";
import { actions } from "./slot.js";

/** @import {Content} from "./dom.js" */
/** @import {Route} from "./routes.js" */

const EXAMPLE = `t = linspace(0, 2 * pi, 12)[:, None, None]
y = linspace(-6, 6, 120)[:, None]
x = linspace(-11, 11, 220)
near, far = sqrt((x + 4) ** 2 + y ** 2), sqrt((x - 5) ** 2 + (y - 1) ** 2)
waves = sin(3 * near - t) / (1 + near / 4) + sin(2 * far - t) / (1 + far / 4)
waves[:, 88:92, 30:36] = nan`;

/** The database may have stopped being empty, so this looks for a free name as it saves. */
const SAVE_EXAMPLE = `name = "waves"
while name in db: name = "more " + name
save(name, astype(waves, "float32"), chain="block")`;

const KEYS = {
  "/": "Find a tensor",
  q: "Write a query",
  u: "Upload a file, or drop one anywhere",
  t: "Switch between light and dark",
};

/** @param {AbortSignal} signal */
function example(signal) {
  const { problems, attempt } = actions(signal, { canRetry: false });
  const create = () =>
    attempt(async (until) => {
      const saved = await query(
        `${EXAMPLE}\n${SAVE_EXAMPLE}`,
        { message: "A first example" },
        until,
      );
      go(link("tensor", { name: (await saved.json()).name }));
    });
  return card(
    "The database is empty. Start with two interfering waves:",
    h("pre.muted", EXAMPLE),
    h("div.row", primaryButton("Create the example", create)),
    problems,
  );
}

/** @param {Route} _ @param {AbortSignal} signal @returns {Promise<Content>} */
export async function homePage(_, signal) {
  const { tensors } = await get("v1/tensors", { limit: 1 }, signal);
  const keys = Object.entries(KEYS).map(([key, does]) => [h("dt", h("kbd", key)), h("dd", does)]);
  const commands = [
    `curl -T weights.npy ${address("v1/tensors/w")}`,
    `curl ${address("v1/query")} -d 'w.mean(0)'`,
  ];
  return h(
    "div.stack.welcome",
    h("h1", "Tensors, stored and computed in one place"),
    h("p.muted", "Upload arrays, look inside them, and ask about them in NumPy's syntax."),
    tensors.length === 0 && example(signal),
    card("From a terminal", h("pre.muted", commands.join("\n"))),
    card("From the keyboard", h("dl.pairs", keys)),
  );
}
