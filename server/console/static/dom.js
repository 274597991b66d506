// Building the page. Strings only ever become text nodes, so no name or message can become markup.

/** An element: `h("a.button", {href, onclick}, "text", child)`. Empty children are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, content);
}

export function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...present);
  return element;
}

export const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

export const errorNote = (error) => h("p.error", { role: "alert" }, error.message);

/**
 * Gives a function that fills `element` with what an async `render(signal)` returns, or with its
 * error. Each call cancels the one before, and `pageSignal` cancels them all.
 */
export function slot(element, pageSignal) {
  let latest = new AbortController();
  return async (render) => {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([latest.signal, pageSignal]);
    element.ariaBusy = "true";
    const content = await render(signal).catch(errorNote);
    if (signal.aborted) return;
    fill(element, content);
    element.ariaBusy = "false";
  };
}

/** A field for a position along an axis. */
export function indexInput(label, onchange) {
  const oninput = ({ target }) => target.value && onchange(Math.trunc(target.valueAsNumber));
  return h("input.index", { type: "number", min: 0, ariaLabel: label, oninput });
}

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export const range = (start, stop) => Array.from({ length: stop - start }, (_, i) => start + i);
