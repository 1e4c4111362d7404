// The inspector's panels, which show a trace: the graph, why, the events and the timeline.
import {
  ancestorsOf,
  Inspector,
  indexAt,
  itemAt,
  Trace,
  travelsOf,
  wholeOf,
} from "built:inspector";
import { byId, setText } from "./dom.js";
import { listOf } from "./text.js";
import { Layouter, LuaRunner } from "./workers.js";

const CROWDED = 24; // states, above which the graph opens around the current state
const HEAD = '{"lodestate":"trace","format":3}\n["tick",0,0]\n';

/** Makes the pictures of machines, one at a time. No script of a user's runs in its Lua. */
class Pictures {
  lua = new LuaRunner();
  layouter = new Layouter();
  /** @type {any} The last that was made. It is shown until the next is ready. */
  picture = { note: "Drawing the machine…" };
  key = "";
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();

  /** @param {() => void} onReady */
  constructor(onReady) {
    this.onReady = onReady;
  }

  /** @param {any} trace @param {any} machine @param {any[]} ways the moves that nothing declares */
  get(trace, machine, ways) {
    if (!machine.lines) {
      /** @type {(each: any) => any[]} */
      const withLayers = (each) => [
        ...[each, ...each.states.values()]
          .flatMap(({ layers }) => layers ?? [])
          .map((layer) => trace.defined.machine.get(layer.machine))
          .filter((layer, index, all) => all.indexOf(layer) === index)
          .flatMap(withLayers),
        each,
      ];
      machine.parts = [...new Set(withLayers(machine))];
      machine.lines = machine.parts
        .map(
          (/** @type {any} */ { number, line }) => `${JSON.stringify(["machine", number, line])}\n`,
        )
        .join("");
    }
    const own = ways.filter((way) =>
      machine.parts.some((/** @type {any} */ { number }) => number === way.machine),
    );
    const key = machine.lines + own.map((way) => way.key).join();
    if (key !== this.key) {
      this.key = key;
      const request = {
        kind: "picture",
        lines: HEAD + machine.lines,
        machine: machine.number,
        ways: own.map(({ machine, from, to, cause, name }) => ({
          machine,
          from,
          to,
          cause,
          name: `${name}`,
        })),
      };
      this.queue = this.queue.then(() => (key === this.key ? this.make(request) : undefined));
    }
    return this.picture;
  }

  /** @param {Step["request"]} request */
  async make(request) {
    const { answers, stop } = await this.lua.ask([{ request }], false);
    const picture = answers[0] ?? { note: `The machine cannot be drawn: ${stop?.message}` };
    const dots = listOf(picture.dots).map(String);
    const isSame = dots.join() === listOf(this.picture.dots).join();
    picture.layouts = isSame ? this.picture.layouts : await this.layouter.layOut(dots);
    if (dots.length && !picture.layouts[0]) picture.note = "Graphviz could not draw this machine.";
    this.picture = picture;
    this.onReady();
  }
}

/**
 * @typedef {object} PanelListener
 * @property {(position: number, agent: number) => void} went The position is Infinity for the present.
 * @property {(places: Place[]) => void} lit
 * @property {(place: Place) => void} chose
 * @property {() => void} togglePlay
 * @property {() => void} played A recording has begun or ceased to play.
 */

export class Panels {
  /** @type {any} */
  inspector;
  /** @type {any} */
  trace;
  /** The lines of that trace, with its header. */
  text = "";
  pictures = new Pictures(() => this.isOpen && this.inspector.render());
  /** Whether the trace has an agent to show. */
  isOpen = false;
  isNewMachine = true;
  litKey = "";

  /** @param {PanelListener} listener */
  constructor(listener) {
    this.listener = listener;
    const parts = byId("inspector").content;
    for (const slot of document.querySelectorAll("[data-part]")) {
      slot.replaceWith(parts.querySelector(slot.getAttribute("data-part")));
    }
    /** @type {any} */
    this.host = {
      keys: byId("lower"),
      pictureOf: () => this.picture(),
      onGo: () => this.went(),
      onPlay: listener.played,
      speedOf: () => Number(byId("speed").value),
      onBox: (/** @type {any} */ box) => this.choose(box),
    };
    for (const button of byId("views-bar").children)
      button.onclick = () => this.showView(button.dataset.view);
    // A click on the timeline gives it the keys.
    byId("timeline").addEventListener("click", (/** @type {any} */ { target }) => {
      if (!target.closest("input, button")) byId("scrubber").focus({ preventScroll: true });
    });
    new ResizeObserver(() => this.isOpen && this.inspector.render()).observe(byId("graph"));
  }

  /** @param {string} view */
  showView(view) {
    byId("answers").dataset.view = view;
    for (const button of byId("views-bar").children)
      button.ariaPressed = String(button.dataset.view === view);
    this.inspector.events.track = undefined; // so that the list scrolls to the present event
    this.inspector.render();
  }

  /** The next trace is of another project. */
  clear() {
    this.inspector?.pause();
    [this.trace, this.text, this.isOpen, this.isNewMachine] = [undefined, "", false, true];
    this.pictures.picture = { note: "Drawing the machine…" };
    this.pictures.key = "";
    byId("watching").classList.add("idle");
    this.light();
  }

  /**
   * @param {string} text new lines. With a header they replace the old ones.
   * @param {{ isLive: boolean, keepsPlace?: boolean, agent?: number }} how Without `keepsPlace`,
   *   the panels of a live game go to its end. After `clear`, they open on that agent.
   */
  add(text, { isLive, keepsPlace, agent }) {
    const isNew = text.startsWith("{");
    if (!isNew && !this.trace) return;
    const kept = keepsPlace && this.isOpen ? this.inspector.at : undefined;
    const lines = JSON.parse(`[${text.trimEnd().replaceAll("\n", ",")}]`);
    if (isNew) [this.trace, this.text, this.isOpen] = [new Trace(lines.shift().format), "", false];
    this.text += text;
    Object.assign(this.host, { isLive, togglePlay: isLive ? this.listener.togglePlay : undefined });
    if (this.isOpen) {
      if (!keepsPlace) [this.inspector.isFollowing, this.inspector.visited] = [true, null];
      this.inspector.grow(lines);
    } else {
      this.trace.add(lines);
      if (this.trace.agents.length) this.open(agent);
      if (this.isOpen && kept !== undefined) this.inspector.go(kept);
    }
    byId("watching").classList.toggle("idle", !this.isOpen);
    const count = this.isOpen && this.inspector.problems.count;
    setText(byId("views-bar").lastElementChild, count ? `Problems (${count})` : "Problems");
    this.light();
  }

  /** @param {number} [agent] */
  open(agent) {
    if (this.isNewMachine && this.inspector) this.inspector.track = this.trace.tracks.get(agent);
    this.inspector?.pause();
    if (this.inspector) this.inspector.open(this.trace);
    else this.inspector = new Inspector(this.trace, this.host);
    if (this.isNewMachine) {
      this.inspector.setWhole(this.inspector.track.machine.states.size <= CROWDED);
      this.inspector.machine.camera.isFitted = true;
      byId("filter").value = byId("find").value = "";
    }
    [this.isOpen, this.isNewMachine] = [true, false];
    this.inspector.grow([]);
  }

  /** The trace as a file, in which each repeated line is written out. */
  toText() {
    const lines = this.text.split("\n");
    for (const [index, line] of lines.entries())
      if (/^\d+$/.test(line)) lines[index] = lines[Number(line) + 1];
    return lines.join("\n");
  }

  /** The chosen agent's machine, at the chosen moment. */
  machine() {
    const { track, at } = this.inspector;
    const shown = this.trace.format < 3 ? track : track.agent;
    return itemAt(shown.visits, at)?.state?.machine ?? shown.machine;
  }

  picture() {
    const { agent } = this.inspector.track;
    const ways = [agent, ...agent.layers].flatMap((track) => [...travelsOf(track).values()]);
    return this.pictures.get(
      this.trace,
      this.machine(),
      ways.filter(({ isDeclared }) => !isDeclared),
    );
  }

  /** @returns {Promise<string | undefined>} as Graphviz wrote it */
  async toSvg() {
    if (!this.isOpen) return undefined;
    this.picture();
    await this.pictures.queue;
    return this.pictures.picture.layouts?.[0];
  }

  /** @param {{ layer?: string, machine?: string, state: string }} box */
  choose({ layer, machine: name, state }) {
    this.picture();
    const { track } = this.inspector;
    const machines = layer === undefined ? [this.machine()] : this.machine().parts;
    const found = machines.find(
      (/** @type {any} */ each) =>
        (layer === undefined || each.name === (name ?? track.machine.name)) &&
        each.states.has(state),
    );
    if (found) this.listener.chose(found.states.get(state));
  }

  /** What the trace does not have is passed over. @param {Scene} scene */
  goTo({ position = Infinity, agent }) {
    if (!this.isOpen || (position === Infinity && agent === undefined)) return;
    const { ticks, last, tracks } = this.trace;
    this.inspector.go(ticks.list[position]?.at ?? last, tracks.get(agent));
  }

  /** @param {number} id */
  chooseAgent(id) {
    this.inspector.go(this.inspector.at, this.trace.tracks.get(id));
  }

  /** The position is undefined at the end. */
  place() {
    const { at, track } = this.inspector;
    const position = at < this.trace.last ? indexAt(this.trace.ticks.list, wholeOf(at)) : undefined;
    return { position, agent: track.agent.id };
  }

  went() {
    const { position = Infinity, agent } = this.place();
    this.light();
    this.listener.went(position, agent);
  }

  light() {
    const agent = this.isOpen && this.inspector.track.agent;
    const leaves = (agent ? [agent, ...agent.layers] : []).flatMap(
      ({ visits }) => itemAt(visits, this.inspector.at)?.state ?? [],
    );
    const places = leaves
      .flatMap((leaf) => [...ancestorsOf(leaf), leaf])
      .map(({ file, line }) => ({ file, line }));
    if (JSON.stringify(places) === this.litKey) return;
    this.litKey = JSON.stringify(places);
    this.listener.lit(places);
  }
}
