// Unsaved corrections, kept in the browser so that they outlast the server.
// Each is stored under the digest of its file's content.

const PREFIX = "cellsense draft ";

/** Store a file's unsaved corrections, or forget them once it has none. */
export function keepDraft({ digest, id, name, draft }) {
  if (draft) localStorage.setItem(PREFIX + digest, JSON.stringify({ id, name, draft }));
  else localStorage.removeItem(PREFIX + digest);
}

export const draftOf = ({ digest }) => JSON.parse(localStorage.getItem(PREFIX + digest));

/** Find the draft of a file that the server no longer has. */
export const draftOfClosed = (id) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .find((kept) => kept.id === id);
