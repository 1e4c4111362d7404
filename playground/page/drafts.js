// Drafts, in the browser's own storage. Each has a key of its own, so that opening a link, a file or
// an example never replaces one.
import { projectOf } from "./link.js";

const PREFIX = "lodestate.draft.";
const LAST = "lodestate.last";
const SHORT_TEXT = 100; // characters, which are soon typed again

/** @typedef {Project & { id: string, name: string, time: number }} Draft */

/**
 * A browser may refuse storage, or have no room left.
 * @template T
 * @param {() => T} action
 */
export function attempt(action) {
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

/** Whether one edit took most of a text away, as pasting another over it does. */
function isReplaced(/** @type {string} */ old, /** @type {string} */ text = "") {
  if (old === text || old.length < SHORT_TEXT) return false;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  return start + end < old.length / 2;
}

/**
 * The draft that holds a new version. The old one is kept too if another tab has changed it, or if
 * the new one has replaced its text.
 * @param {Draft | undefined} old
 * @param {Project} project
 * @param {string} name
 * @returns {Draft}
 */
export function nextDraft(old, { main, files }, name) {
  const stored = old && readDraft(old.id);
  const goesOn =
    old &&
    (!stored || stored.time === old.time) &&
    !Object.keys(old.files).some((path) => isReplaced(old.files[path], files[path]));
  const id = goesOn ? old.id : crypto.getRandomValues(new Uint32Array(2)).join("-");
  return { main, files, id, name, time: Date.now() };
}

/** What to open next time. A tab remembers its own. @param {string} place */
export function rememberPlace(place) {
  attempt(() => sessionStorage.setItem(LAST, place));
  attempt(() => localStorage.setItem(LAST, place));
}

export const lastPlace = () =>
  attempt(() => sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST)) ?? "";
