// Keeps a game in step with the text, plays it, and shows it or a recording in its place.
import { Controls } from "./controls.js";
import { byId, notify, setText } from "./dom.js";
import { placeOf } from "./editor.js";
import { Game } from "./game.js";
import { fitsInLink } from "./link.js";
import { Panels } from "./panels.js";
import { Prompt } from "./prompt.js";
import { counted, listOf } from "./text.js";
import { LuaRunner } from "./workers.js";

const FRAME = 33; // milliseconds
const LONGEST_TICK = 0.25; // seconds of real time, for a game whose tick is a minute
const MOST_TICKS_AT_ONCE = 200;
const LONGEST_AUTOPLAY = 6 * 705_600_000; // flicks

/** @param {Finding} finding */
const isError = ({ level }) => level === "error";

export class Player {
  checker = new LuaRunner();
  /** @type {LuaRunner | undefined} It runs a playtest or a script, or reads a trace. */
  worker;
  /** @type {Game | undefined} */
  game;
  /** What must stay the same for a reload to do. See cast_of in lua/playground/init.lua. */
  cast = "";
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
    });
    byId("run").onclick = () => this.togglePlay();
    byId("step").onclick = () => this.step();
    byId("restart").onclick = () => this.restart([], true);
    byId("replay").onclick = () => this.restart(this.game?.inputs ?? [], false);
    byId("playtest").onclick = () => this.playtest();
    byId("run-script").onclick = () => this.runScript();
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
    this.stopWorker();
    [this.game, this.view, this.opening, this.hasFailed] = [undefined, undefined, scene, false];
    this.setRecording();
    this.panels.clear();
    this.controls.clear();
    this.prompt.clear();
    this.setPlaying(!scene.inputs.length && !scene.recording);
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
    const warnings = this.findings.length
      ? counted(this.findings.length, "warning")
      : "No findings";
    this.setStatus(
      `${warnings}. ${isReload ? "The agents have this version. Restart begins anew." : "Edits reach the running agents."}`,
    );
    this.cast = String(answer.cast);
    if (this.isRecording) this.leaveRecording();
    if (this.hasFailed) this.setPlaying(true);
    // In the past, the text waits for the next input, so that typing forgets no later tick.
    if (this.game && isReload && this.game.isInPast) this.game.project = project;
    else if (isReload) await this.game?.reload(project);
    else await this.showOpening(project);
  }

  /** @param {Project} project */
  async showOpening(project) {
    const scene = this.opening;
    this.opening = { inputs: [] };
    await this.start(project, scene.inputs);
    this.panels.goTo(scene);
    if (scene.recording === "playtest") await this.playtest();
    if (scene.recording === "run") await this.runScript();
  }

  /** @returns {Promise<{ scene: Scene, remark: string }>} what the user sees, for a link */
  async sceneToShare() {
    const { game, recording } = this;
    if (recording === "playtest" || recording === "run")
      return { scene: { inputs: [], recording }, remark: "" };
    if (!game) return { scene: this.opening, remark: "" };
    // A game that is being played again has its input only when that is over.
    await Promise.race([game.queue, game.ended]);
    const { inputs } = game;
    const agent = this.view?.agent;
    if (this.isPlaying && inputs.every(({ kind }) => kind === "tick"))
      return { scene: { inputs: [], agent }, remark: "" };
    if (!fitsInLink(inputs))
      return { scene: { inputs: [], agent }, remark: " This game is too long for a link." };
    const scene = { inputs, agent, position: game.isInPast ? game.position : undefined };
    if (game.done[0]?.files === game.project.files) return { scene, remark: "" };
    // A link must not give away text that was deleted, so it cannot repeat a game with edits in it.
    await this.restart(inputs, false);
    this.panels.goTo(scene);
    const remark = " The input was played again on your edited text, so you see what the link shows.";
    return { scene, remark };
  }

  /** @param {Project} project @param {Input[]} inputs */
  start(project, inputs) {
    const old = this.game;
    old?.end();
    this.game = new Game(project, {
      view: (view) => this.showView(view),
      trace: (lines) => this.showTrace(lines, true),
      printed: (printed) => this.prompt.print(printed),
      failed: (findings, input) => this.fail(findings, input),
    });
    this.game.wish = { ...old?.wish };
    return this.game.start(inputs);
  }

  /** @param {Input[]} inputs @param {boolean} plays */
  async restart(inputs, plays) {
    if (!this.game) return;
    this.setRecording();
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
      this.panels.add(lines, isLive, isLive && this.game?.isGoingBack === true);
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
    const words = `This is tick ${view.tick}. Play, or any input, goes on from here and forgets the later ticks.`;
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
    if (agent !== this.view?.agent) this.game.look({ agent });
    this.game.seek(position);
  }

  // ---- Time ----

  /** @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    [this.isPlaying, this.hasFailed] = [isPlaying, false];
    setText(byId("run"), isPlaying ? "Pause" : "Play");
    this.showWaiting();
    this.loop(++this.loops);
  }

  togglePlay() {
    if (this.isRecording) this.leaveRecording();
    this.setPlaying(!this.isPlaying);
  }

  step() {
    this.setPlaying(false);
    return this.give({ kind: "tick", value: 1 });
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
      // A game that has been ended never answers, so the loop does not wait for it for ever.
      const game = this.game;
      if (count && game)
        await Promise.race([game.take({ kind: "tick", value: count }), game.ended]);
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

  leaveRecording() {
    this.setRecording();
    this.panels.clear();
    const { game } = this;
    game?.seek(Infinity).then(() => game === this.game && this.showTrace(game.trace, true));
  }

  stopWorker() {
    this.worker?.end();
    this.worker = undefined;
    setText(byId("playtest"), "Playtest");
  }

  /**
   * Runs one long request in a Lua of its own, and shows the trace that it makes.
   * @param {string} kind
   * @param {Project} project
   * @param {(answer: Answer) => string} titleOf
   */
  async record(kind, { main, files }, titleOf) {
    this.stopWorker();
    this.worker = new LuaRunner();
    if (kind === "playtest") setText(byId("playtest"), "Stop");
    const reply = await this.worker.ask([{ request: { kind, main }, files, isLong: true }], true);
    this.stopWorker();
    /** @type {Answer} */
    const answer = reply.answers[0] ?? { findings: reply.stop && [reply.stop] };
    this.prompt.print(reply.printed);
    if (reply.trace) {
      this.setPlaying(false);
      this.panels.clear();
      this.setRecording(kind, titleOf(answer));
      this.showTrace(reply.trace, false);
    }
    return { ...answer, findings: listOf(answer.findings) };
  }

  async playtest() {
    if (byId("playtest").textContent === "Stop") return this.stopWorker();
    notify("The robot is playing the machine…");
    this.prompt.clear();
    const answer = await this.record(
      "playtest",
      this.editor.project,
      ({ failure }) => `Playtest: ${failure}`,
    );
    if (answer.findings.length) {
      this.fail(answer.findings);
      return notify(`The playtest could not run: ${answer.findings[0].message}`, { isBad: true });
    }
    const games = counted(Number(answer.games), "game");
    notify(
      `The robot found ${answer.failure ? "a failure" : "no failure"} in ${games}. Its report is under the editor.`,
    );
    this.prompt.log.scrollTop = 0;
    if (!answer.failure || !this.panels.isOpen) return undefined;
    const { inspector, trace } = this.panels;
    inspector.goToEnd();
    return trace.ticks.list.at(-1).time <= LONGEST_AUTOPLAY && inspector.togglePlay();
  }

  async runScript() {
    const { project } = this.editor;
    if (!/\.lua$/i.test(project.main)) return notify("A Gem file has nothing to run as a script.");
    this.setPlaying(false);
    this.prompt.clear();
    const { findings } = await this.record(
      "run",
      project,
      () => `This is the first world that ${project.main} made as a script.`,
    );
    this.fail(findings);
    if (!findings.length && !this.isRecording)
      notify("The script ran to its end, and made no world.");
    return undefined;
  }

  /** @param {string} path @param {string} text */
  async openTrace(path, text) {
    const { findings } = await this.record(
      "read_trace",
      { main: path, files: { [path]: text } },
      () => `This is the trace ${path}.`,
    );
    if (findings.length)
      notify(`${placeOf(findings[0]) || path}: ${findings[0].message}`, { isBad: true });
  }
}
