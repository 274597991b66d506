// The console's pages, as URL fragments.

export function tensorLink(name, version) {
  return `#/tensor?${new URLSearchParams(version ? { name, version } : { name })}`;
}

/** Opens the editor on a program. A link never runs it. */
export const queryLink = (program) => `#/query?${new URLSearchParams({ program })}`;

export function currentRoute() {
  const [page, search] = location.hash.replace(/^#\/?/, "").split("?");
  return { ...Object.fromEntries(new URLSearchParams(search)), page };
}

/** Shows the page anew even if it is the current one. */
export function go(link) {
  history.pushState(null, "", link);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
