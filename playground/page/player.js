// Keeps a game in step with the text, plays it, and shows it or a recording in its place.
import { Controls } from "./controls.js";
import { byId, notify, setText } from "./dom.js";
import { placeOf } from "./editor.js";
import { Game, hasUserInput } from "./game.js";
import { Panels } from "./panels.js";
import { Prompt } from "./prompt.js";
import { Recordings } from "./recordings.js";
import { counted, listOf } from "./text.js";
import { LuaRunner } from "./workers.js";

const FRAME = 33; // milliseconds
const LONGEST_TICK = 0.25; // seconds of real time, for a game whose tick is a minute
const MOST_TICKS_AT_ONCE = 200;

/** @param {Finding} finding */
const isError = ({ level }) => level === "error";

export class Player {
  checker = new LuaRunner();
  /** @type {Game | undefined} */
  game;
  /** What must stay the same for a reload to do. See cast_of in lua/playground/init.lua. */
  cast = "";
  /** That of the machine, as of the last text without a mistake. */
  name = "";
  /** @type {Finding[]} What `check` says of the text. */
  findings = [];
  /** @type {View | undefined} */
  view;
  /** @type {Scene} What to show when the text first has no mistake. */
  opening = { inputs: [] };
  isPlaying = false;
  /** Whether the game was paused by an error, and so goes on when the text changes. */
  hasFailed = false;
  /** @type {string | undefined} The kind of recording that is shown in place of the game. */
  recording;
  /** Counts the loops that have been started, so that only the last one goes on. */
  loops = 0;
  agentList = "";

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.controls = new Controls((input) => this.give(input));
    this.prompt = new Prompt(
      (line) => this.give({ kind: "line", name: line }),
      async (line) => (await this.game?.complete(line)) ?? [],
    );
    this.panels = new Panels({
      went: (position, agent) => this.went(position, agent),
      lit: (places) => editor.light(places),
      chose: ({ file, line }) => editor.goTo(file, line),
      togglePlay: () => this.togglePlay(),
      played: () => this.showPlaying(),
    });
    this.recordings = new Recordings(this);
    byId("run").onclick = () => this.togglePlay();
    byId("step").onclick = () => this.step();
    byId("restart").onclick = () => this.restart([], true);
    byId("replay").onclick = () =>
      this.recording === "playtest"
        ? this.recordings.playtest()
        : this.restart(this.game?.inputs ?? [], false);
    byId("agent").onchange = () => this.panels.chooseAgent(Number(byId("agent").value));
    byId("leave").onclick = () =>
      this.isRecording ? this.leaveRecording() : this.panels.inspector.goToEnd();
  }

  get isRecording() {
    return this.recording !== undefined;
  }

  /** Begins with the editor's project. @param {Scene} scene */
  open(scene) {
    this.game?.end();
    this.recordings.stop();
    this.name = "";
    [this.game, this.view, this.opening, this.hasFailed] = [undefined, undefined, scene, false];
    this.setRecording();
    this.panels.clear();
    this.controls.clear();
    this.prompt.clear();
    this.setPlaying(scene.plays ?? (!scene.inputs.length && !scene.recording));
    return this.check();
  }

  /** A text without a mistake reaches the game. Any other leaves it as it is. */
  async check() {
    const { project } = this.editor;
    const { answers, stop } = await this.checker.ask(
      [{ request: { kind: "check", main: project.main }, files: project.files }],
      true,
    );
    if (project !== this.editor.project) return;
    /** @type {Answer} */
    const answer = answers[0] ?? { findings: stop && [stop] };
    this.findings = listOf(answer.findings);
    this.editor.showFindings(this.findings);
    if (this.findings.some(isError)) {
      this.setStatus(
        this.game
          ? "The agents run on the last version without a mistake."
          : "Mend the mistake above, and the machine starts.",
        true,
      );
      return;
    }
    const isReload = this.game && answer.cast === this.cast;
    // New agents of the same machine get the input that the old ones had.
    const isSameMachine = answer.name === this.name && project.main === this.game?.project.main;
    const given = (!isReload && isSameMachine && this.game?.inputs) || [];
    if (hasUserInput(given)) this.opening = { inputs: given };
    const warnings = this.findings.length
      ? counted(this.findings.length, "warning")
      : "No findings";
    this.setStatus(
      `${warnings}. ${isReload ? "Replay plays your input again on this version." : "Edits reach the running agents."}`,
    );
    [this.cast, this.name] = [String(answer.cast), String(answer.name ?? "")];
    if (this.recording === "playtest") this.recordings.playtest();
    else if (this.isRecording) this.leaveRecording();
    if (this.hasFailed) this.setPlaying(true);
    if (isReload) await this.game?.reload(project);
    else await this.showOpening(project);
  }

  /** @param {Project} project */
  async showOpening(project) {
    const scene = this.opening;
    this.opening = { inputs: [] };
    const started = this.start(project, scene.inputs);
    const { game } = this;
    await started;
    if (game !== this.game) return;
    if (scene.recording === "playtest") await this.recordings.playtest(scene);
    else if (scene.recording === "run") await this.recordings.runScript(scene);
    else this.panels.goTo(scene);
  }

  /** @param {Project} project @param {Input[]} inputs */
  async start(project, inputs) {
    const old = this.game;
    old?.end();
    this.game = new Game(project, {
      view: (view) => this.showView(view),
      trace: (lines) => this.showTrace(lines, true),
      printed: (printed) => this.prompt.print(printed),
      failed: (findings, input) => this.fail(findings, input),
    });
    const { game } = this;
    game.wish = { ...old?.wish };
    byId("watching").ariaBusy = "true"; // A long game takes a while to play again.
    await game.start(inputs);
    if (!this.game || game === this.game) byId("watching").ariaBusy = null;
  }

  /** @param {Input[]} inputs @param {boolean} plays */
  async restart(inputs, plays) {
    if (!this.game) return;
    this.dropRecording();
    this.prompt.clear();
    this.editor.showFindings(this.findings);
    this.setPlaying(plays && (this.isPlaying || this.hasFailed));
    await this.start(this.game.project, inputs);
  }

  /** @param {string} words @param {boolean} [isBad] */
  setStatus(words, isBad) {
    setText(byId("status"), words);
    byId("status").className = isBad ? "bad" : "";
  }

  /** A script can write anything in place of its trace. @param {string} lines @param {boolean} isLive */
  showTrace(lines, isLive) {
    if (isLive && this.isRecording) return;
    try {
      const game = isLive ? this.game : undefined;
      this.panels.add(lines, { isLive, keepsPlace: game?.isGoingBack, agent: game?.wish.agent });
    } catch (failure) {
      this.panels.clear();
      this.setPlaying(false);
      notify(`The trace cannot be shown: ${failure}`, { isBad: true });
    }
  }

  /** @param {View} view */
  showView(view) {
    this.view = view;
    if (view.controls) this.controls.show(view.controls, this.game?.project.files ?? {});
    if (view.agent === undefined) this.controls.clear();
    else this.controls.update(view);
    const agents = listOf(view.agents);
    const list = agents.map(({ id, label }) => `${id} ${label}`).join();
    if (list !== this.agentList)
      byId("agent").replaceChildren(...agents.map(({ id, label }) => new Option(label, `${id}`)));
    this.agentList = list;
    if (byId("agent").value !== `${view.agent}`) byId("agent").value = view.agent;
    this.showWaiting();
    if (this.isRecording) return;
    const older = this.game?.isStale ? " It ran on an older text, and Replay uses the present one." : "";
    const words = `This is tick ${view.tick}.${older} Play, or any input, goes on from here and forgets the later ticks.`;
    this.showBanner(this.game?.isInPast ? words : "", "Back to the present");
  }

  /** A message does nothing before the next tick, so in a pause its button would seem broken. */
  showWaiting() {
    const last = this.game?.done.findLast(({ files }) => !files);
    const waits = !this.isPlaying && last && last.kind !== "tick" && last.kind !== "line";
    setText(byId("waiting"), waits ? "Input waits for Step or Play." : "");
  }

  /** @param {string} words @param {string} way */
  showBanner(words, way) {
    byId("banner").hidden = !words;
    setText(byId("banner").firstChild, words);
    setText(byId("leave"), way);
  }

  /** @param {Finding[]} findings @param {Input} [input] */
  fail(findings, input) {
    for (const finding of findings) {
      const place = /^(input|data)\b/.test(placeOf(finding)) ? "" : placeOf(finding);
      this.prompt.say(`${place ? `${place}: ` : ""}${finding.message}`, "failure");
    }
    const placed = findings.filter((finding) => this.editor.pathOf(finding.file));
    if (input?.kind !== "line" || placed.length)
      this.editor.showFindings([...findings, ...this.findings]);
    if (input?.kind !== "tick" || !this.isPlaying) return;
    this.setPlaying(false);
    this.hasFailed = true;
  }

  /** @param {Input} input */
  async give(input) {
    if (this.isRecording) this.leaveRecording();
    if (!this.game)
      this.prompt.say("Nothing is running. Mend the mistake in the text first.", "failure");
    return this.game?.take(input);
  }

  /** @param {number} position @param {number} agent */
  went(position, agent) {
    if (this.isRecording || !this.game) return;
    if (!this.panels.inspector.isFollowing) this.setPlaying(false);
    if (agent !== (this.game.wish.agent ?? this.view?.agent)) this.game.look({ agent });
    this.game.seek(position);
  }

  // ---- Time ----

  /** @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    [this.isPlaying, this.hasFailed] = [isPlaying, false];
    this.showPlaying();
    this.showWaiting();
    this.loop(++this.loops);
  }

  showPlaying() {
    const isPlaying = this.isRecording ? this.panels.inspector?.playing : this.isPlaying;
    setText(byId("run"), isPlaying ? "Pause" : "Play");
  }

  togglePlay() {
    if (!this.isRecording) this.setPlaying(!this.isPlaying);
    else if (this.panels.isOpen) this.panels.inspector.togglePlay();
  }

  step() {
    this.setPlaying(false);
    if (!this.isRecording) return this.give({ kind: "tick", value: 1 });
    this.panels.inspector?.pause();
    return this.panels.isOpen && this.panels.inspector.step(1);
  }

  /** @param {number} number */
  async loop(number) {
    let [before, owed] = [performance.now(), 0];
    while (this.isPlaying && number === this.loops) {
      const now = performance.now();
      const isHeld = this.panels.inspector?.isPressed && byId("lower").matches(":hover");
      const length = Math.max(0.001, Math.min(LONGEST_TICK, this.view?.dt ?? 1 / 60));
      if (this.view && !isHeld)
        owed += (Math.min(now - before, 250) / 1000) * Number(byId("speed").value);
      before = now;
      const count = Math.min(MOST_TICKS_AT_ONCE, Math.floor(owed / length));
      owed %= length;
      if (count) await this.game?.take({ kind: "tick", value: count, stopsAtError: true });
      await new Promise((resolve) =>
        setTimeout(resolve, Math.max(5, now + FRAME - performance.now())),
      );
    }
  }

  // ---- Recordings ----

  /** Without arguments, the game is shown. @param {string} [kind] @param {string} [words] */
  setRecording(kind, words = "") {
    this.recording = kind;
    byId("watching").classList.toggle("recording", this.isRecording);
    this.showBanner(words, "Back to the game");
  }

  /** It also ends one that is still being made. */
  dropRecording() {
    if (this.isRecording) this.panels.clear();
    this.recordings.stop();
    this.setRecording();
  }

  leaveRecording() {
    this.dropRecording();
    const { game } = this;
    game?.seek(Infinity).then(() => game === this.game && this.showTrace(game.trace, true));
  }

  /** @param {string} kind @param {string} title @param {string} trace */
  showRecording(kind, title, trace) {
    this.setPlaying(false);
    this.panels.clear();
    this.setRecording(kind, title);
    this.showTrace(trace, false);
  }
}
