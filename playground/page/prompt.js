// The prompt, and what scripts print.
import { byId, element } from "./dom.js";

const KEPT_LINES = 500;

export class Prompt {
  /** @type {HTMLElement} */
  log = byId("log");
  /** @type {HTMLTextAreaElement} */
  field = byId("line");
  /** @type {string[]} */
  history = [];
  recalled = 0;
  /** @type {HTMLElement | undefined} the last line, if no line feed has ended it */
  openLine;

  /**
   * @param {(line: string) => Promise<Answer | undefined>} run
   * @param {(line: string) => Promise<string[]>} complete
   */
  constructor(run, complete) {
    this.run = run;
    this.complete = complete;
    this.field.oninput = () => this.setLine(this.field.value);
    this.field.onkeydown = (event) => {
      const action =
        !event.shiftKey &&
        !event.ctrlKey &&
        !event.metaKey &&
        !event.isComposing &&
        this.actionOf(event.key);
      if (!action) return;
      event.preventDefault();
      action();
    };
    byId("clear-log").onclick = () => this.clear();
  }

  /** Tab leaves an empty prompt, so the keyboard is never trapped. @param {string} key */
  actionOf(key) {
    const { value, selectionStart } = this.field;
    if (key === "Enter") return () => this.enter();
    if (key === "Escape") return () => this.setLine("");
    if (key === "Tab" && value) return () => this.completeLine();
    if (key === "ArrowUp" && !value.slice(0, selectionStart).includes("\n"))
      return () => this.recall(-1);
    if (key === "ArrowDown" && !value.slice(selectionStart).includes("\n"))
      return () => this.recall(1);
    return undefined;
  }

  /** @param {string} text */
  setLine(text) {
    if (this.field.value !== text) this.field.value = text;
    this.field.rows = Math.min(6, text.split("\n").length);
  }

  /** @param {number} direction */
  recall(direction) {
    if (this.recalled === this.history.length) this.unsent = this.field.value;
    this.recalled = Math.max(0, Math.min(this.history.length, this.recalled + direction));
    this.setLine(this.history[this.recalled] ?? this.unsent ?? "");
  }

  async enter() {
    const line = this.field.value;
    if (!line.trim()) return;
    const echo = this.say(line, "typed");
    this.log.scrollTop = this.log.scrollHeight;
    this.setLine("");
    this.recalled = this.history.push(line);
    if (!(await this.run(line))?.isUnfinished) return;
    echo.remove();
    this.history.pop();
    this.recalled = this.history.length;
    this.setLine(`${line}\n${this.field.value}`);
  }

  async completeLine() {
    const line = this.field.value;
    const matches = (await this.complete(line)).map(String);
    if (!matches.length || this.field.value !== line) return;
    let common = matches[0];
    for (const match of matches) while (!match.startsWith(common)) common = common.slice(0, -1);
    if (common.length > line.length) this.setLine(common);
    else this.say(matches.map((match) => match.slice(line.search(/\w*$/))).join("  "), "faint");
  }

  clear() {
    this.log.replaceChildren();
    this.openLine = undefined;
  }

  /** The log follows new lines, unless the user has scrolled up. @param {HTMLElement[]} lines */
  append(lines) {
    const { log } = this;
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
    log.append(...lines.slice(-KEPT_LINES));
    while (log.childElementCount > KEPT_LINES) log.firstElementChild?.remove();
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }

  /** @param {string} text @param {string} className */
  say(text, className) {
    const line = element("div", { className }, text);
    this.openLine = undefined;
    this.append([line]);
    return line;
  }

  /** @param {Printed[]} printed */
  print(printed) {
    const lines = [];
    for (const { text, isError } of printed) {
      for (const piece of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
        if (!this.openLine) {
          this.openLine = element("div", { className: isError ? "warning" : "" });
          lines.push(this.openLine);
        }
        this.openLine.append(piece.replace("\n", ""));
        if (piece.endsWith("\n") || this.openLine.childNodes.length > 200)
          this.openLine = undefined;
      }
    }
    if (lines.length) this.append(lines);
  }
}
