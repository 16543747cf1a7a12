// Keeps a case's answers in localStorage from the first input until the server acknowledges them.
// The storage key identifies the rater and not the link, so a draft survives a renewed link.
// Raters may have unsent drafts: keep the storage key and a draft's property names stable.

const prefix = `courtview:${document.getElementById("workspace").dataset.rater}:`;

/** Return `callback(localStorage)`, or null in a preview or if storage is blocked or full. Rating works without it. */
function withStorage(callback) {
  try {
    return document.getElementById("preview") ? null : callback(localStorage);
  } catch {
    return null;
  }
}

export const load = (number) => withStorage((storage) => JSON.parse(storage.getItem(prefix + number)));
export const store = (draft) => withStorage((storage) => storage.setItem(prefix + draft.number, JSON.stringify(draft)));
export const remove = (draft) => withStorage((storage) => storage.removeItem(prefix + draft.number));

/** Return the drafts that are `due` to be sent: unacknowledged saves, and edits of saved cases. */
export function listPending() {
  const keys = withStorage(Object.keys) ?? [];
  const drafts = keys.filter((key) => key.startsWith(prefix)).map((key) => load(key.slice(prefix.length)));
  return drafts.filter((draft) => draft.due);
}

/** Return the idempotency key and the timestamp for a new version of a draft. */
export const createVersion = () => ({ key: crypto.getRandomValues(new Uint32Array(3)).join("-"), time: Date.now() });

/** Return the age in seconds. Unlike timestamps, ages compare across devices, so a stale draft overwrites nothing. */
export const getAge = (draft) => Math.max(0, Date.now() - draft.time) / 1000;
