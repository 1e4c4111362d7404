// A running game. It keeps every input, and goes back in time by playing them again in a new Lua.
// That restores owners, local variables and coroutines too, and it survives an endless loop.
import { listOf } from "./text.js";
import { LuaRunner } from "./workers.js";

const MOST_TICKS = 600; // in one input, so that none takes long to play again

/**
 * @typedef {object} Listener
 * @property {(view: View) => void} view
 * @property {(lines: string) => void} trace
 * @property {(printed: Printed[]) => void} printed
 * @property {(findings: Finding[], input: Input) => void} failed
 */

/** @type {(input: Input) => Step} */
const stepOf = ({ kind, agent, name, value, stopsAtError, files }) => ({
  request: { kind: "input", input: { kind, agent, name, value, stopsAtError } },
  files,
});

/** @type {(count: number, position: number, hasFailed: boolean) => Played} */
const ticking = (count, position, hasFailed) => ({
  kind: "tick",
  value: count,
  ticks: count,
  position,
  hasFailed,
});

/** Whether the user did more than let time pass. @param {Input[]} inputs */
export const hasUserInput = (inputs) => inputs.some(({ kind }) => kind !== "tick");

/** @type {LuaRunner[]} The first game's worker starts with the page, which saves time. */
const started = [new LuaRunner()];

export class Game {
  runner = started.pop() ?? new LuaRunner();
  /** @type {Played[]} What has led to the moment that is shown. */
  done = [];
  /** @type {Played[]} What came after it, if the user has gone back. */
  undone = [];
  /** @type {Input[]} What it was started with. */
  firstInputs = [];
  /** The trace of `done`. */
  trace = "";
  /** @type {{ agent?: number }} */
  wish = {};
  /** @type {Promise<unknown>} */
  queue = Promise.resolve();
  /** @type {number | undefined} */
  goal;
  /** @type {(value: undefined) => void} */
  onEnd = () => {};
  /** @type {Promise<undefined>} */
  ended = new Promise((resolve) => {
    this.onEnd = resolve;
  });

  /** @param {Project} project @param {Listener} listener */
  constructor(project, listener) {
    this.project = project;
    this.listener = listener;
  }

  get position() {
    return this.done.at(-1)?.position ?? 0;
  }

  get isInPast() {
    return this.undone.length > 0;
  }

  /** The user has chosen an earlier moment, and waits for ticks that were already on their way. */
  get isGoingBack() {
    return this.goal !== undefined && this.goal !== Infinity;
  }

  /** What the user has done, for playing it on another version of the text. */
  get inputs() {
    if (!this.done.length) return this.firstInputs;
    const all = [...this.done, ...this.undone].filter(({ files }) => !files);
    return all.map(({ kind, agent, name, value }) => ({ kind, agent, name, value }));
  }

  /** Whether the moment that is shown was played on an older text. */
  get isStale() {
    return this.done.findLast((each) => each.files)?.files !== this.project.files;
  }

  /**
   * @template T
   * @param {() => Promise<T>} work
   * @returns {Promise<T | undefined>} undefined if the game is ended first
   */
  inTurn(work) {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return Promise.race([result, this.ended]);
  }

  /**
   * Plays inputs and shows the result. If Lua is ended on the way, the game stays just before that.
   * @param {Input[]} inputs
   * @param {{ isFresh?: boolean, isRepeat?: boolean }} how A repeat prints and reports nothing.
   * @returns {Promise<Reply>}
   */
  async play(inputs, { isFresh = false, isRepeat = false }) {
    const steps = [...inputs.map(stepOf), { request: { kind: "view", ...this.wish } }];
    const reply = await this.runner.ask(steps, isFresh);
    if (isFresh) this.done = [];
    this.trace = isFresh || reply.trace.startsWith("{") ? reply.trace : this.trace + reply.trace;
    if (!isRepeat) this.listener.printed(reply.printed);
    for (const [index, answer] of reply.answers.slice(0, inputs.length).entries()) {
      const findings = listOf(answer.findings);
      if (!answer.isUnfinished) this.note(inputs[index], answer);
      if (findings.length && !isRepeat) this.listener.failed(findings, inputs[index]);
    }
    if (!reply.stop) {
      if (!isRepeat) this.listener.trace(reply.trace);
      this.listener.view(reply.answers.at(-1));
      return reply;
    }
    // If every input was answered, the last one has left a game that cannot be looked at.
    if (reply.answers.length === inputs.length) this.done.pop();
    this.undone = [];
    if (this.done.length) await this.play(this.done, { isFresh: true, isRepeat: true });
    this.listener.trace(this.trace);
    this.listener.failed([reply.stop], inputs[reply.answers.length] ?? { kind: "view" });
    return reply;
  }

  /** @param {Input} input @param {Answer} answer */
  note(input, { findings, ticks = 0, position = 0 }) {
    const last = this.done.at(-1);
    const hasFailed = listOf(findings).length > 0;
    // A new world has a new trace, in which all earlier inputs lie before the start.
    if (position < this.position) for (const each of this.done) each.position = position;
    if (input.kind !== "tick") {
      this.done.push({ ...input, ticks, position, hasFailed });
    } else if (last?.kind === "tick" && !last.hasFailed && last.ticks + ticks <= MOST_TICKS) {
      this.done.splice(-1, 1, ticking(last.ticks + ticks, position, hasFailed));
    } else {
      this.done.push(ticking(ticks, position, hasFailed));
    }
  }

  /** @param {Input[]} inputs to play after the start */
  start(inputs) {
    const { main, files } = this.project;
    this.firstInputs = inputs;
    return this.inTurn(() =>
      this.play([{ kind: "load", name: main, files }, ...inputs], { isFresh: true }),
    );
  }

  /** New input always meets the newest text. @param {Input[]} inputs */
  async playOnNewestText(inputs) {
    const all = this.isStale ? [{ kind: "reload", files: this.project.files }, ...inputs] : inputs;
    return all.length ? (await this.play(all, {})).answers[all.length - 1] : undefined;
  }

  /**
   * New input in the past forgets what had come after.
   * @param {Input} input
   * @returns {Promise<Answer | undefined>}
   */
  take(input) {
    return this.inTurn(async () => {
      if (!this.done.length) return undefined;
      if (this.isInPast) this.listener.trace(this.trace);
      this.undone = [];
      return this.playOnNewestText([input]);
    });
  }

  /** In the past the text waits, so that typing forgets no later tick. @param {Project} project */
  reload(project) {
    this.project = project;
    return this.inTurn(async () => {
      if (this.isInPast) await this.play([], { isRepeat: true });
      else if (this.done.length) await this.playOnNewestText([]);
    });
  }

  /** @param {Game["wish"]} wish which agent to show */
  look(wish) {
    Object.assign(this.wish, wish);
    return this.inTurn(async () => this.done.length && this.play([], { isRepeat: true }));
  }

  /** @param {string} line @returns {Promise<string[] | undefined>} */
  complete(line) {
    return this.inTurn(async () => {
      const reply = await this.runner.ask([{ request: { kind: "complete", line } }], false);
      if (reply.stop) await this.play(this.done, { isFresh: true, isRepeat: true });
      return listOf(reply.answers[0]?.matches);
    });
  }

  /**
   * Goes to the end of a tick that has been played. Of many calls in a row, the last one counts.
   * @param {number} position Infinity for the present
   */
  seek(position) {
    this.goal = position;
    return this.inTurn(async () => {
      const { goal } = this;
      this.goal = undefined;
      if (goal === undefined || !this.done.length || (goal === Infinity && !this.isInPast)) return;
      // What the host did after the goal's tick must be taken back too.
      const isFresh =
        goal < this.position || (goal === this.position && this.done.at(-1)?.ticks === 0);
      const rest = isFresh ? [...this.done, ...this.undone] : this.undone;
      let from = isFresh ? -1 : this.position;
      let count = 0;
      while (rest[count] && (from < 0 || (from < goal && rest[count].position <= goal))) {
        from = rest[count++].position;
      }
      const inputs = rest.slice(0, count);
      this.undone = rest.slice(count);
      const next = this.undone[0];
      // A run of ticks can be cut in two, but a line of Lua that ticks the world itself cannot.
      if (next && from < goal && next.position - from <= next.ticks) {
        inputs.push(ticking(goal - from, goal, false));
        this.undone[0] = ticking(next.ticks - (goal - from), next.position, next.hasFailed);
      }
      await this.play(inputs, { isFresh, isRepeat: true });
      if (goal === Infinity) await this.playOnNewestText([]);
    });
  }

  end() {
    this.listener = { view() {}, trace() {}, printed() {}, failed() {} };
    this.queue = new Promise(() => {});
    this.runner.end();
    this.onEnd(undefined);
  }
}
