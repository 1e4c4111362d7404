// The playground's page: which project is open, where it is kept, and the menus.
import { examples } from "built:page";
import { byId, element, listenToMenus, listenToSplitters, notify } from "./dom.js";
import {
  lastPlace,
  listDrafts,
  nextDraft,
  readDraft,
  rememberPlace,
  removeDraft,
  writeDraft,
} from "./drafts.js";
import { Editor } from "./editor.js";
import { chosenIn, download, droppedIn, isTrace, mainOf, readFiles } from "./files.js";
import { linkTo, readLink } from "./link.js";
import { Player } from "./player.js";
import { keepScene, keptScene, sceneToShare } from "./scenes.js";

/** @typedef {import("./drafts.js").Draft} Draft */

const CHECK_DELAY = 300; // milliseconds after the last key

const editor = new Editor(changed);
const player = new Player(editor);

/** @type {Draft | undefined} An example or a link becomes a draft at its first edit. */
let draft;
/** @type {Map<string, Draft>} The drafts that the browser refused to store. */
const unstored = new Map();
let checkTimer = 0;

/** @param {string} fragment */
const setAddress = (fragment) =>
  history.replaceState(null, "", location.href.split("#")[0] + fragment);

/** A machine without a name of its own is called "machine". */
const draftName = () => (/^(machine)?$/.test(player.name) ? editor.project.main : player.name);

function keepDraft() {
  const old = draft;
  draft = nextDraft(old, editor.project, draftName());
  unstored.delete(draft.id);
  if (writeDraft(draft)) {
    rememberPlace(`draft ${draft.id}`);
  } else {
    if (!old || readDraft(old.id)?.time === old.time) {
      notify("The browser cannot store this draft. Save the text before you close the page.", {
        isBad: true,
      });
    }
    unstored.set(draft.id, draft);
  }
  if (location.hash) setAddress("");
}

function changed() {
  keepDraft();
  clearTimeout(checkTimer);
  checkTimer = window.setTimeout(async () => {
    await player.check();
    if (draft && player.name && draft.name !== draftName()) keepDraft();
  }, CHECK_DELAY);
}

/** @param {Project} project @param {{ from?: Draft, scene?: Scene }} [how] */
function openProject({ main, files }, { from, scene = { inputs: [] } } = {}) {
  if (draft && from?.id !== draft.id) notify(`Your draft of ${draft.name} is kept under Open.`);
  clearTimeout(checkTimer);
  draft = from;
  document.title = `${main} · Lodestate playground`;
  editor.open({ main, files });
  player.open(scene);
}

/**
 * @param {string} place such as "example boss"
 * @param {Scene} [scene]
 * @returns {boolean} whether there is such a place
 */
function openPlace(place, scene) {
  const [kind, name] = place.split(" ");
  const from = kind === "draft" ? (unstored.get(name) ?? readDraft(name)) : undefined;
  const project = from ?? (kind === "example" && examples.find((example) => example.name === name));
  if (!project) return false;
  openProject(project, { from, scene });
  rememberPlace(place);
  setAddress("");
  return true;
}

/** @param {Scene} [kept] what was seen before a reload */
async function openAddress(kept) {
  const link = new URLSearchParams(location.hash.slice(1));
  const code = link.get("code");
  if (code === null) return openPlace(`example ${link.get("example")}`, kept);
  try {
    const { project, scene } = await readLink(code);
    openProject(project, { scene: kept ?? scene });
    return true;
  } catch (failure) {
    notify(`The link cannot be opened: ${/** @type {Error} */ (failure).message}.`, {
      isBad: true,
    });
    return false;
  }
}

/** @param {import("./files.js").Chosen[] | Promise<import("./files.js").Chosen[]>} chosen */
async function openFiles(chosen) {
  try {
    const files = await readFiles(await chosen);
    const [path, ...others] = Object.keys(files);
    if (!others.length && isTrace(path, files[path]))
      return await player.recordings.openTrace(path, files[path]);
    openProject({ main: mainOf(files), files });
    return keepDraft();
  } catch (failure) {
    return notify(`That cannot be opened: ${/** @type {Error} */ (failure).message}.`, {
      isBad: true,
    });
  }
}

/** @type {(title: string, about: string, onclick: () => unknown) => HTMLElement} */
const menuItem = (title, about, onclick) =>
  element("button", { onclick }, title, element("small", {}, about));

/** @param {Draft} gone */
function forgetDraft(gone) {
  removeDraft(gone);
  unstored.delete(gone.id);
  if (gone.id === draft?.id) draft = undefined;
  notify(`The draft of ${gone.name} is deleted.`, {
    action: { label: "Undo", run: () => writeDraft(gone) || unstored.set(gone.id, gone) },
  });
}

/** @param {Draft} each */
const aboutDraft = ({ id, main, time }) =>
  `${main}, ${id === draft?.id ? "open now" : new Date(time).toLocaleString()}`;

function showDrafts() {
  const drafts = [...unstored.values(), ...listDrafts().filter(({ id }) => !unstored.has(id))];
  const rows = drafts.map((each) =>
    element(
      "div",
      {},
      menuItem(each.name, aboutDraft(each), () =>
        openPlace(`draft ${each.id}`),
      ),
      element(
        "button",
        { onclick: () => forgetDraft(each), ariaLabel: `Delete the draft of ${each.name}` },
        "✕",
      ),
    ),
  );
  byId("drafts").replaceChildren(rows.length ? element("h3", {}, "Your drafts") : "", ...rows);
}

async function share() {
  const { scene, words } = await sceneToShare(player);
  const link = await linkTo(editor.project, scene);
  const local =
    location.protocol === "file:"
      ? " Others need this page at the same address, or can add the part from # on to their own."
      : "";
  byId("link").value = link;
  byId("link-words").textContent = `Copy this link. ${words}${local}`;
  byId("link-dialog").showModal();
  byId("link").select();
  navigator.clipboard?.writeText(link).then(
    () => byId("link-words").replaceChildren(`The link is copied. ${words}${local}`),
    () => {}, // The user can copy it from the field.
  );
}

const stem = () => editor.project.main.replace(/\.\w*$/, "") || "machine";
const saveText = () => download(editor.path, editor.project.files[editor.path]);

/** @param {string} extension @param {string | undefined} text */
const saveMade = (extension, text) =>
  text ? download(`${stem()}.${extension}`, text) : notify("Nothing is running yet.");

function listen() {
  listenToMenus();
  listenToSplitters();
  byId("examples-menu").append(
    ...examples.map(({ name, about }) => menuItem(name, about, () => openPlace(`example ${name}`))),
  );
  byId("open-menu").addEventListener(
    "beforetoggle",
    (/** @type {ToggleEvent} */ { newState }) => newState === "open" && showDrafts(),
  );
  for (const [button, id] of Object.entries({
    "open-files": "file-picker",
    "open-folder": "folder-picker",
  })) {
    byId(button).onclick = () => byId(id).click();
    byId(id).onchange = () => {
      if (byId(id).files.length) openFiles(chosenIn(byId(id).files));
      byId(id).value = "";
    };
  }
  byId("save-text").onclick = saveText;
  byId("save-diagram").onclick = async () => saveMade("svg", await player.panels.toSvg());
  byId("save-trace").onclick = () => saveMade("jsonl", player.panels.toText());
  byId("share").onclick = share;
  byId("show-help").onclick = () => byId("help").showModal();

  // These come before the editor's own, which would paste a dropped file into the text.
  for (const kind of /** @type {const} */ (["dragover", "drop"])) {
    /** @param {DragEvent} event */
    const listener = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      if (kind === "drop") openFiles(droppedIn(event.dataTransfer));
    };
    addEventListener(kind, listener, true);
  }
  /** @type {Record<string, () => unknown>} */
  const shortcuts = { Enter: () => player.togglePlay(), ".": () => player.step(), s: saveText };
  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !Object.hasOwn(shortcuts, event.key))
      return;
    event.preventDefault();
    shortcuts[event.key]();
  });
  addEventListener("hashchange", () => openAddress());
  addEventListener("pagehide", () => keepScene(player));
  addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());
}

listen();
const kept = keptScene();
openAddress(kept).then(
  (isOpen) => isOpen || openPlace(lastPlace(), kept) || openPlace("example welcome"),
);
