// The address says what is shown, so that a reload and Back return to it:
// #FILE?sheet=0&table=2&shape=long&question=...

export function readAddress() {
  const [, id, query] = location.hash.match(/^#([\w-]+)(?:\?(.*))?$/) ?? [];
  return { id, ...Object.fromEntries(new URLSearchParams(query)) };
}

export function writeAddress({ id, ...shown }, { replace }) {
  const given = Object.entries(shown).filter(([, value]) => value !== null && value !== "");
  const hash = `#${id}?${new URLSearchParams(given)}`;
  if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
}
