// The editor: a tab for each file, and findings both on their lines and in a list.
import { words } from "built:page";
import {
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  ifNotIn,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { countColumn, EditorState, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { byId, element } from "./dom.js";

const MOST_FINDINGS = 100;
const SHORT_LINE = 20; // characters, which fit in the narrowest editor

const colours = HighlightStyle.define([
  { tag: tags.keyword, class: "keyword" },
  { tag: tags.string, class: "string" },
  { tag: tags.number, class: "number" },
  { tag: tags.comment, class: "comment" },
  { tag: tags.standard(tags.variableName), class: "builtin" },
]);

const gem = StreamLanguage.define({
  token(stream) {
    if (stream.match(/;.*/)) return "comment";
    if (stream.match(/"[^"]*"?/)) return "string";
    if (/[{(]/.test(stream.string[stream.pos - 1] ?? "")) {
      if (stream.match(/[\w-]+/)) return "keyword";
    }
    if (stream.match(/-?[\d.]+\b/)) return "number";
    if (!stream.match(/[\w-]+/)) stream.next();
    return null;
  },
  languageData: { commentTokens: { line: ";" } },
});

/** @type {import("@codemirror/autocomplete").CompletionSource} */
function completeWord(context) {
  const typed = context.matchBefore(/\w*/);
  if (!typed || (typed.text.length < 2 && !context.explicit)) return null;
  const options = words.filter(({ label }) => label.startsWith(typed.text) && label !== typed.text);
  return { from: typed.from, options, filter: false };
}

const explainWord = hoverTooltip(({ state }, position) => {
  const range = state.wordAt(position);
  const word = range && words.find(({ label }) => label === state.sliceDoc(range.from, range.to));
  if (!range || !word) return null;
  const isKey = /^\s*=[^=]/.test(state.sliceDoc(range.to, range.to + 4));
  if (!isKey && !/[.:]/.test(state.sliceDoc(range.from - 1, range.from))) return null;
  const dom = element("div", { className: "word" }, word.info);
  return { pos: range.from, end: range.to, above: true, create: () => ({ dom }) };
});

/**
 * Typing `{` and Enter puts a `}` on the line below. Whoever types that brace too steps over it,
 * unless the text lacks one. CodeMirror does this only within a line.
 */
const stepOverBrace = EditorView.inputHandler.of((view, from, to, typed) => {
  const { doc } = view.state;
  const line = doc.lineAt(from);
  if (typed !== "}" || from !== to || line.text.trim() || line.number === doc.lines) return false;
  const next = doc.line(line.number + 1);
  const closing = /^\s*\}/.exec(next.text);
  const text = `${doc}`;
  if (!closing || text.split("{").length !== text.split("}").length) return false;
  view.dispatch({
    changes: { from: line.from, to: next.from },
    selection: { anchor: line.from + closing[0].length },
    scrollIntoView: true,
    userEvent: "input",
  });
  return true;
});

// Enter always makes a new line. A completion is taken only after it was chosen with an arrow key.
const LUA = [
  StreamLanguage.define(lua),
  autocompletion({
    override: [ifNotIn(["string", "comment"], completeWord)],
    selectOnOpen: false,
    interactionDelay: 0, // An arrow key works as soon as the list shows.
    icons: false,
  }),
  explainWord,
  stepOverBrace,
];

/** @type {import("@codemirror/state").StateEffectType<number[]>} */
const setLitLines = StateEffect.define();
const litLines = StateField.define({
  create: () => Decoration.none,
  update(marks, { changes, effects, state: { doc } }) {
    const lines = effects.find((effect) => effect.is(setLitLines))?.value;
    if (!lines) return marks.map(changes);
    const mark = Decoration.line({ class: "lit" });
    const known = lines.filter((/** @type {number} */ line) => line >= 1 && line <= doc.lines);
    return Decoration.set(
      known.map((/** @type {number} */ line) => mark.range(doc.line(line).from)),
      true,
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** The rest of a wrapped line hangs a little further in than its start. */
const hangingIndents = EditorView.decorations.compute(["doc"], ({ doc, tabSize }) => {
  const marks = [];
  let from = 0;
  for (const text of doc.iterLines()) {
    if (text.length > SHORT_LINE) {
      const indent = countColumn(text, tabSize, Math.max(0, text.search(/\S/)));
      const style = `--hang: ${Math.min(indent + tabSize, 6 * tabSize)}ch`;
      marks.push(Decoration.line({ attributes: { style } }).range(from));
    }
    from += text.length + 1;
  }
  return Decoration.set(marks);
});

/** Lua and the Gem reader name a file as they found it, such as `./lib.lua`. */
const plainPath = (/** @type {unknown} */ path) => String(path ?? "").replace(/^(\.?\/)+/, "");

/** @param {Finding} finding */
export function placeOf({ file, line }) {
  const path = plainPath(file);
  return path && !path.startsWith(".lodestate") ? `${path}${line ? `:${line}` : ""}` : "";
}

export class Editor {
  /** @type {Project} */
  project = { main: "", files: {} };
  /** @type {Map<string, EditorState>} Each file keeps its cursor and its undo history. */
  states = new Map();
  /** @type {Finding[]} */
  findings = [];
  /** @type {Place[]} */
  lit = [];
  path = "";
  view = new EditorView({ parent: byId("editor") });

  /** @param {(project: Project) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    byId("run-file").onclick = () => this.change({ ...this.project, main: this.path });
    byId("add-file").onclick = () => {
      const path = plainPath(prompt("The name of the new file, such as weapons.lua")?.trim());
      if (path) this.add({ [path]: this.project.files[path] ?? "" });
    };
  }

  /** @param {Project} project */
  open(project) {
    this.project = project;
    this.states.clear();
    [this.findings, this.lit, this.path] = [[], [], ""];
    this.show(project.main in project.files ? project.main : Object.keys(project.files)[0]);
  }

  /** @param {Project} project */
  change(project) {
    this.project = project;
    this.showTabs();
    this.onChange(project);
  }

  /** @param {Files} files */
  add(files) {
    this.change({ ...this.project, files: { ...this.project.files, ...files } });
    this.show(Object.keys(files)[0]);
  }

  /** The user can undo it. @param {string} path @param {Edit} edit */
  apply(path, { from, to, insert, cursor }) {
    this.goTo(path);
    const changes = { from, to, insert };
    this.view.dispatch({ changes, selection: { anchor: cursor }, scrollIntoView: true });
  }

  /** @param {string} path */
  stateOf(path) {
    return EditorState.create({
      doc: this.project.files[path],
      extensions: [
        /\.lua$/i.test(path) ? LUA : gem,
        [lintGutter(), lineNumbers(), history(), drawSelection(), highlightSpecialChars()],
        [indentOnInput(), bracketMatching(), closeBrackets(), syntaxHighlighting(colours)],
        [highlightActiveLine(), highlightSelectionMatches(), litLines],
        [EditorView.lineWrapping, hangingIndents],
        keymap.of([
          { key: "Mod-Enter", run: () => true }, // The page plays and pauses.
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...searchKeymap,
          ...historyKeymap,
          indentWithTab,
        ]),
        EditorView.contentAttributes.of({
          "aria-label": `${path}. Escape and then Tab leaves the editor.`,
        }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (!docChanged) return;
          this.project = {
            ...this.project,
            files: { ...this.project.files, [path]: `${state.doc}` },
          };
          this.onChange(this.project);
        }),
      ],
    });
  }

  /** @param {string} path */
  show(path) {
    if (path === this.path) return;
    if (this.path) this.states.set(this.path, this.view.state);
    this.path = path;
    this.view.setState(this.states.get(path) ?? this.stateOf(path));
    this.view.dispatch({ effects: EditorView.scrollIntoView(this.view.state.selection.main.head) });
    this.showTabs();
    this.showFindings(this.findings);
    this.light(this.lit);
  }

  showTabs() {
    const { main, files } = this.project;
    const paths = Object.keys(files).sort((a, b) => Number(b === main) - Number(a === main));
    const tabs = paths.map((path) => {
      const onclick = () => this.goTo(path);
      return element("button", { onclick, ariaCurrent: String(path === this.path) }, path);
    });
    byId("tabs").replaceChildren(...tabs);
    byId("tabs").scrollLeft =
      tabs[paths.indexOf(this.path)].offsetLeft - byId("tabs").offsetLeft - 40;
    byId("run-file").hidden = this.path === main;
  }

  /** A trace has only the end of some paths. @param {unknown} file */
  pathOf(file) {
    const [path, paths] = [plainPath(file), Object.keys(this.project.files)];
    return paths.includes(path) ? path : paths.find((each) => each.endsWith(`/${path}`));
  }

  /** @param {unknown} file @param {number} [line] */
  goTo(file, line) {
    const path = this.pathOf(file);
    if (path === undefined) return;
    this.show(path);
    if (line) {
      const { from } = this.rangeOf(line);
      this.view.dispatch({
        selection: { anchor: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
    }
    this.view.focus();
  }

  /** @param {number} number of a line @returns the part of it after its indentation */
  rangeOf(number) {
    const { doc } = this.view.state;
    const { from, to, text } = doc.line(Math.max(1, Math.min(doc.lines, Math.floor(number) || 1)));
    return { from: from + Math.max(0, text.search(/\S/)), to };
  }

  /** @param {Finding[]} findings */
  showFindings(findings) {
    const rank = (/** @type {Finding} */ { level }) => (level === "error" ? 0 : 1);
    this.findings = findings.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_FINDINGS);
    const diagnostics = this.findings
      .filter(({ file, line }) => line && plainPath(file) === this.path)
      .map(({ level, message, line = 1 }) => ({
        ...this.rangeOf(line),
        message: String(message),
        severity: /** @type {"error" | "warning"} */ (level === "error" ? "error" : "warning"),
      }));
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
    const rows = this.findings.map((finding) =>
      element(
        "button",
        {
          className: rank(finding) ? "warning" : "failure",
          title: finding.via ?? "",
          onclick: () => this.goTo(finding.file, finding.line),
        },
        element("b", {}, placeOf(finding) || String(finding.level)),
        ` ${finding.message}`,
      ),
    );
    byId("findings").replaceChildren(...rows);
  }

  /** @param {Place[]} places the active states, whose lines get a mark */
  light(places) {
    this.lit = places;
    const here = places.filter(({ file }) => this.pathOf(file) === this.path);
    this.view.dispatch({ effects: setLitLines.of(here.map(({ line }) => Math.floor(line ?? 0))) });
  }
}
