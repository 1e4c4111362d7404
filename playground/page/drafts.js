// Drafts, in the browser's own storage. Each has a key of its own, so that opening a link, a file or
// an example never replaces one.
import { projectOf } from "./link.js";

const PREFIX = "lodestate.draft.";
const LAST = "lodestate.last";

/** @typedef {Project & { id: string, name: string, time: number }} Draft */

/**
 * A browser may refuse storage, or have no room left.
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** @param {string} id @returns {Draft | undefined} */
export const readDraft = (id) =>
  attempt(() => {
    const stored = JSON.parse(localStorage[PREFIX + id]);
    return { ...projectOf(stored), id, name: String(stored.name), time: Number(stored.time) };
  });

/** The newest first. */
export const listDrafts = () =>
  (attempt(() => Object.keys(localStorage)) ?? [])
    .flatMap((key) => (key.startsWith(PREFIX) && readDraft(key.slice(PREFIX.length))) || [])
    .sort((a, b) => b.time - a.time);

/** @param {Draft} draft @returns {boolean} whether it was stored */
export const writeDraft = (draft) =>
  attempt(() => localStorage.setItem(PREFIX + draft.id, JSON.stringify(draft)) ?? true) ?? false;

/** @param {Draft} draft */
export const removeDraft = ({ id }) => attempt(() => localStorage.removeItem(PREFIX + id));

/**
 * The draft that holds a new version. If another tab has changed the old one, both are kept.
 * @param {Draft | undefined} old
 * @param {Project} project
 * @param {string} name
 * @returns {Draft}
 */
export function nextDraft(old, { main, files }, name) {
  const stored = old && readDraft(old.id);
  const isOurs = old && (!stored || stored.time === old.time);
  const id = isOurs ? old.id : crypto.getRandomValues(new Uint32Array(2)).join("-");
  return { main, files, id, name, time: Date.now() };
}

/** What to open next time. A tab remembers its own. @param {string} place */
export function rememberPlace(place) {
  attempt(() => sessionStorage.setItem(LAST, place));
  attempt(() => localStorage.setItem(LAST, place));
}

export const lastPlace = () =>
  attempt(() => sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST)) ?? "";
