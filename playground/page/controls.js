// A control for each input that the chosen agent takes.
import { byId, element } from "./dom.js";
import { listOf } from "./text.js";

/**
 * A slider reaches well past the default and past each number that a guard compares it with.
 * @param {Param} param
 * @param {string[]} guards
 */
function rangeOf(param, guards) {
  const clauses = guards.flatMap((guard) => String(guard).split(/\b(?:and|or)\b/));
  const numbers = clauses
    .filter((clause) => clause.split(/\W+/).includes(param.name))
    .flatMap((clause) => clause.match(/(?:-|(?<![\w.]))\d*\.?\d+/g) ?? [])
    .map(Number);
  const start = Number.isFinite(param.default) ? Number(param.default) : 0;
  const largest =
    Math.max(Math.abs(start), ...numbers.map((number) => 1.5 * Math.abs(number))) || 10;
  const unit = 10 ** Math.floor(Math.log10(largest));
  const max = Number((Math.ceil(largest / unit) * unit).toPrecision(2));
  const mayBeNegative = clauses.some(
    (clause) => /<\s*0(?![.\d])/.test(clause) && clause.includes(param.name),
  );
  const isWhole = [start, ...numbers].every(Number.isInteger) && max > 1;
  const min = mayBeNegative || Math.min(start, ...numbers) < 0 ? -max : 0;
  return { min: String(min), max: String(max), step: String(isWhole ? 1 : unit / 100) };
}

/** @type {(title: string, className: string, rows: HTMLElement[]) => HTMLElement[]} */
const group = (title, className, rows) =>
  rows.length ? [element("h3", {}, title), element("div", { className }, ...rows)] : [];

export class Controls {
  /** @type {((view: View) => void)[]} Each brings one control up to date. */
  updaters = [];
  /** @type {Map<string, string>} The data that was typed for each message outlives a reload. */
  data = new Map();
  /** Inputs on their way. A view from before them would make a switch jump back. */
  pending = 0;
  shown = "";
  /** @type {View | undefined} */
  view;

  /** @param {(input: Input) => Promise<unknown>} onInput */
  constructor(onInput) {
    this.onInput = onInput;
    byId("scripted").onchange = () =>
      this.give({ kind: "script", agent: undefined, value: byId("scripted").checked });
    this.updateScripted = (/** @type {View} */ { hasScript, isScripted }) => {
      byId("scripted").parentElement.hidden = !hasScript;
      byId("scripted").checked = isScripted;
    };
  }

  /** @param {Input} input */
  async give(input) {
    this.pending++;
    await this.onInput({ agent: this.view?.agent, ...input });
    this.pending--;
    if (this.view) this.update(this.view);
  }

  clear() {
    [this.updaters, this.shown, this.view] = [[], "", undefined];
    byId("scripted").parentElement.hidden = true;
    byId("inputs").replaceChildren();
  }

  /** @param {ControlList} list @param {Files} files */
  show(list, files) {
    // A message that only a coroutine waits for is in no definition.
    const awaited = Object.values(files).flatMap((text) => [
      ...text.matchAll(/:wait_for\s*\(?\s*["']([^"'\\\n]+)["']/g),
    ]);
    const messages = [...new Set([...listOf(list.messages), ...awaited.map((match) => match[1])])];
    const key = JSON.stringify(
      [list.params, list.requests, list.guards, list.subsets, messages],
      (_, value) => (value?.name ? [value.name, value.kind, value.default] : value),
    );
    if (key === this.shown) return;
    [this.updaters, this.shown] = [[], key];
    const params = listOf(list.params).map((param, index) => ({ ...param, index }));
    const values = params.filter(({ kind }) => kind !== "trigger");
    const triggers = params.filter(({ kind }) => kind === "trigger");
    const subsets = listOf(list.subsets);
    const parts = [
      ...group(
        "Messages",
        "messages",
        messages.flatMap((name) => this.message(name)),
      ),
      ...group(
        "Triggers",
        "buttons",
        triggers.map((param) => this.trigger(param)),
      ),
      ...group(
        "Parameters",
        "params",
        values.map((param) =>
          param.kind === "number" ? this.slider(param, listOf(list.guards)) : this.toggle(param),
        ),
      ),
      ...group("Subset", "", subsets.length > 1 ? [this.subset(subsets)] : []),
      ...group(
        "Requests",
        "buttons",
        listOf(list.requests).map((request) => this.request(request)),
      ),
    ];
    const none =
      "This machine takes no input yet. Each entry of params, on and requests gets a control here.";
    byId("inputs").replaceChildren(
      ...(parts.length ? parts : [element("p", { className: "faint" }, none)]),
    );
  }

  /** @param {View} view */
  update(view) {
    this.view = view;
    if (!this.pending) for (const update of [this.updateScripted, ...this.updaters]) update(view);
  }

  /** @param {string} name */
  message(name) {
    const send = () => this.give({ kind: "send", name, value: field.value.trim() });
    const field = element("input", {
      value: this.data.get(name) ?? "",
      placeholder: "data",
      title: 'A Lua value to send with it, such as 5, "north" or { damage = 2 }',
      ariaLabel: `Data for ${name}`,
      spellcheck: false,
      oninput: () => this.data.set(name, field.value),
      onkeydown: ({ key }) => void (key === "Enter" && send()),
    });
    return [element("button", { onclick: send, title: `Send ${name}` }, name), field];
  }

  /** @param {Param & { index: number }} param */
  trigger({ name, index }) {
    const button = element(
      "button",
      { onclick: () => this.give({ kind: "set", name, value: true }) },
      name,
    );
    this.updaters.push(({ values }) => button.classList.toggle("active", values[index] === true));
    return button;
  }

  /** @param {Param & { index: number }} param */
  toggle({ name, index }) {
    const onchange = () => this.give({ kind: "set", name, value: box.checked });
    const box = element("input", { type: "checkbox", role: "switch", onchange });
    this.updaters.push(({ values }) => {
      box.checked = values[index] === true;
    });
    return element("label", {}, element("span", {}, name), box);
  }

  /** @param {Param & { index: number }} param @param {string[]} guards */
  slider(param, guards) {
    const { name, index } = param;
    /** @param {HTMLInputElement} from */
    const set = ({ valueAsNumber: value }) =>
      Number.isFinite(value) && this.give({ kind: "set", name, value });
    const slider = element("input", {
      type: "range",
      ariaLabel: name,
      ...rangeOf(param, guards),
      oninput: () => set(slider),
    });
    const field = element("input", { type: "number", step: "any", ariaLabel: `Value of ${name}` });
    let isTyping = false;
    field.oninput = () => {
      isTyping = true;
    };
    field.onchange = field.onblur = () => {
      if (isTyping) set(field);
      isTyping = false;
    };
    this.updaters.push(({ values }) => {
      const value = values[index] ?? Number.NaN;
      const text = Number.isFinite(value) ? String(Number(Number(value).toPrecision(6))) : "";
      if (text && Number(value) > Number(slider.max)) slider.max = text;
      if (text && Number(value) < Number(slider.min)) slider.min = text;
      slider.value = text;
      if (!isTyping && field.value !== text) field.value = text;
    });
    return element("div", {}, element("span", {}, name), field, slider);
  }

  /** @param {string[]} names */
  subset(names) {
    const onchange = () => this.give({ kind: "subset", name: names[select.selectedIndex] });
    const select = element(
      "select",
      { ariaLabel: "Subset", onchange },
      ...names.map((name) => new Option(name)),
    );
    this.updaters.push(({ subset }) => {
      if (names[select.selectedIndex] !== subset)
        select.selectedIndex = names.indexOf(subset ?? "");
    });
    return select;
  }

  /** A job or an action must be asked for in every tick, so its button stays down until the next click. */
  request(/** @type {{ name: string, kind: string }} */ { name, kind }) {
    const isHeld = kind === "job" || kind === "action";
    const [begin, end] = isHeld ? ["hold", "release"] : ["request", "cancel"];
    const onclick = () => this.give({ kind: button.ariaPressed === "true" ? end : begin, name });
    const title = isHeld
      ? `Ask for this ${kind} in every tick, until the next click`
      : "Ask for it. A click on an active request cancels it.";
    const button = element("button", { onclick, title }, name);
    this.updaters.push(({ held, requests }) => {
      button.ariaPressed = String(listOf(isHeld ? held : requests).includes(name));
      button.classList.toggle("active", listOf(requests).includes(name));
    });
    return button;
  }
}
