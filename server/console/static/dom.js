// Building the page. Strings only ever become text nodes, so no name or message can become markup.

/** @typedef {Node | string | number | false | null | undefined | void} Child */
/** @typedef {Child | readonly unknown[]} Content Children, in lists of any depth. */
/** @typedef {HTMLElementTagNameMap} Tags */
/**
 * @template {string} S
 * @typedef {S extends `${infer Tag}.${string}` ? Tags[Tag & keyof Tags] : Tags[S & keyof Tags]}
 *   Made
 */

/**
 * An element: `h("a.button", {href, onclick}, "text", child)`. Empty children are left out.
 * @template {string} S
 * @param {S} selector
 * @param {(Content | Record<string, unknown>)[]} content
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  const properties = content[0]?.constructor === Object ? content.shift() : null;
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name === "style") Object.assign(element.style, value);
    else Reflect.set(element, name, value);
  }
  fill(element, content);
  return /** @type {Made<S>} */ (element);
}

/** @param {string} tag @param {Record<string, string>} attributes @param {Content[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, children);
  return element;
}

/** @param {Element} element @param {Content[]} content */
export function fill(element, ...content) {
  const children = /** @type {unknown[]} */ (content).flat(Infinity);
  const present = children.filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
}

/**
 * As `fill`, but leaves in place the children that stay, so that they keep the focus and a click.
 * @param {Element} element @param {Element[]} children Those that stay are in their old order.
 */
export function arrange(element, children) {
  const kept = new Set(children);
  for (const child of [...element.children]) if (!kept.has(child)) child.remove();
  children.forEach((child, i) => {
    if (element.children[i] !== child) element.insertBefore(child, element.children[i] ?? null);
  });
}

/**
 * An element of index.html.
 * @template {keyof Tags} Tag
 * @param {Tag} tag
 * @param {string} id
 */
export const byId = (tag, id) => /** @type {Tags[Tag]} */ (document.querySelector(`${tag}#${id}`));

/** @param {Content} title @param {Content[]} content */
export const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

/**
 * A card with controls beside its title.
 * @param {Content} title
 * @param {Content} controls
 * @param {Content[]} content
 */
export const toolCard = (title, controls, ...content) =>
  h("section.card.stack", h("div.row.spread", h("h2", title), h("div.row", controls)), content);

/** @param {Content[]} facts */
export const chips = (...facts) =>
  h(
    "div.row",
    facts.map((fact) => fact && h("span.chip", fact)),
  );

/**
 * A table of records, whose rows can be appended.
 * @param {string[]} titles
 * @param {Content[]} rows
 */
export const table = (titles, ...rows) =>
  h(
    "table.records",
    h(
      "tr",
      titles.map((title) => h("th", title)),
    ),
    rows,
  );

/**
 * A record's cell for when it was made, and by whom.
 * @param {string} time
 * @param {string | null} [author]
 */
export function timeCell(time, author) {
  const text = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  return h("td", h("time", { title: time }, text), author && h("span.muted", ` by ${author}`));
}

/**
 * A listener that ignores the second half of a double click, which would do `action` twice, or to
 * whatever has moved under the pointer.
 * @param {() => void} action
 */
export const firstClick = (action) => (/** @type {MouseEvent} */ event) =>
  event.detail > 1 || action();

/** @param {Content} label @param {() => void} action */
export const primaryButton = (label, action) =>
  h("button.primary", { onclick: firstClick(action) }, label);

/**
 * A button that shows only a sign.
 * @param {string} sign
 * @param {string} label
 * @param {() => void} onclick
 */
export const signButton = (sign, label, onclick) =>
  h("button.quiet", { ariaLabel: label, title: label, onclick }, sign);

/**
 * A field for a position along an axis.
 * @param {string} label
 * @param {(at: bigint) => void} onchange
 */
export function indexInput(label, onchange) {
  const oninput = () => /^\d+$/.test(field.value) && onchange(BigInt(field.value));
  const field = h("input.index", { type: "number", min: 0, ariaLabel: label });
  field.oninput = oninput;
  return field;
}
