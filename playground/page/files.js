// Opening and dropping files and folders, and saving files.
import { element } from "./dom.js";
import { MOST_BYTES } from "./link.js";
import { decode, encode } from "./text.js";

const MOST_FILES = 2000;
const MOST_TRACE_BYTES = 60 << 20;
const NO_SOURCE =
  /(^|\/)\.|\.(png|jpe?g|gif|tga|dds|wav|ogg|mp3|ttf|otf|zip|love|pak|dll|so|dylib|exe)$/i;

/** @typedef {{ path: string, file: File }} Chosen */

/** @param {FileSystemEntry} entry @param {Chosen[]} chosen to add to */
async function walk(entry, chosen) {
  if (entry.name.startsWith(".") || chosen.length > MOST_FILES) return;
  if (entry.isFile) {
    const file = await new Promise((done, fail) =>
      /** @type {FileSystemFileEntry} */ (entry).file(done, fail),
    );
    chosen.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (let isMore = true; isMore; ) {
    const entries = await new Promise((done, fail) => reader.readEntries(done, fail));
    for (const each of entries) await walk(each, chosen);
    isMore = entries.length > 0;
  }
}

/** @param {FileList} list @returns {Chosen[]} */
export const chosenIn = (list) =>
  [...list].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/** @param {DataTransfer} transfer */
export async function droppedIn(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return chosenIn(transfer.files);
  /** @type {Chosen[]} */
  const chosen = [];
  for (const entry of entries) await walk(entry, chosen);
  return chosen;
}

/** @type {(path: string, text: string) => boolean} */
export const isTrace = (path, text) =>
  /\.jsonl$/i.test(path) || /^\s*\{\s*"(lodestate|format)"\s*:/.test(text);

/** The texts, without the folder that holds them all. @param {Chosen[]} all @returns {Promise<Files>} */
export async function readFiles(all) {
  const chosen = all
    .filter(({ path }) => !NO_SOURCE.test(path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const most = chosen.length === 1 && isTrace(chosen[0].path, "") ? MOST_TRACE_BYTES : MOST_BYTES;
  if (chosen.length > MOST_FILES) throw new Error(`there are more than ${MOST_FILES} files`);
  if (chosen.reduce((sum, { file }) => sum + file.size, 0) > most)
    throw new Error(`it is larger than ${most >> 20} MB`);
  const top = chosen[0]?.path.match(/^[^/]*\//)?.[0] ?? "";
  const skipped = chosen.every(({ path }) => path.startsWith(top)) ? top.length : 0;
  const entries = [];
  for (const { path, file } of chosen) {
    const text = decode(new Uint8Array(await file.arrayBuffer()));
    if (!text.slice(0, 1000).includes("\0")) entries.push([path.slice(skipped), text]);
  }
  if (!entries.length) throw new Error("it holds no Lua, Gem or trace text");
  return Object.fromEntries(entries);
}

/** The file to run: one that makes a machine and that no other such file uses. @param {Files} files */
export function mainOf(files) {
  const paths = Object.keys(files);
  const scripts = paths.filter((path) => /\.lua$/i.test(path));
  const makers = scripts.filter((path) =>
    /\.machine\s*[{(]|\blode\w*\.(load|parse)\b/.test(files[path]),
  );
  /** @param {string} path */
  const isUsed = (path) => {
    const name = path.slice(0, -4).replaceAll("/", ".");
    return makers.some(
      (other) =>
        other !== path &&
        files[other].match(/\brequire\b.*/g)?.some((call) => call.split(/["']/).includes(name)),
    );
  };
  /** @param {string} path */
  const includes = (path) => files[path].split(/\(include/i).length;
  const gems = paths.filter((path) => !scripts.includes(path) && /\{\s*fsm\b/i.test(files[path]));
  gems.sort((a, b) => includes(b) - includes(a));
  return (
    makers.find((path) => !isUsed(path)) ??
    makers[0] ??
    gems[0] ??
    scripts[0] ??
    (paths[1] ? "." : paths[0])
  );
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([encode(text)], { type: "application/octet-stream" }));
  element("a", { href, download: name.replace(/.*\//, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
