// What is shown in place of the game: a playtest's failure, a script that was run, or a trace.
import { byId, notify, setText } from "./dom.js";
import { placeOf } from "./editor.js";
import { promisesFor } from "./promises.js";
import { counted, listOf } from "./text.js";
import { LuaRunner } from "./workers.js";

const LONGEST_AUTOPLAY = 6 * 705_600_000; // flicks

export class Recordings {
  /** @type {LuaRunner | undefined} */
  worker;
  isSearching = false;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    byId("playtest").onclick = () => (this.isSearching ? this.stop() : this.playtest());
    byId("run-script").onclick = () => this.runScript();
  }

  stop() {
    this.worker?.end();
    [this.worker, this.isSearching] = [undefined, false];
    setText(byId("playtest"), "Playtest");
  }

  /**
   * Runs one long request in a Lua of its own, and shows the trace that it makes.
   * @param {string} kind
   * @param {Project} project
   * @param {(answer: Answer) => string} titleOf
   */
  async record(kind, { main, files }, titleOf) {
    this.stop();
    this.worker = new LuaRunner();
    this.isSearching = kind === "playtest";
    if (this.isSearching) setText(byId("playtest"), "Stop");
    const reply = await this.worker.ask([{ request: { kind, main }, files, isLong: true }], true);
    this.stop();
    /** @type {Answer} */
    const answer = reply.answers[0] ?? { findings: reply.stop && [reply.stop] };
    this.player.prompt.print(reply.printed);
    if (reply.trace) this.player.showRecording(kind, titleOf(answer), reply.trace);
    return { ...answer, findings: listOf(answer.findings) };
  }

  /** @param {Scene} [scene] where to look in the failure */
  async playtest(scene) {
    const { editor, panels, prompt } = this.player;
    const closeNotice = notify("The robot is playing the machine…");
    prompt.clear();
    const answer = await this.record(
      "playtest",
      editor.project,
      ({ failure }) => `Playtest: ${failure}. Edit the text, and the robot tries again.`,
    );
    closeNotice();
    prompt.log.scrollTop = 0;
    if (!answer.failure && this.player.recording === "playtest") this.player.leaveRecording();
    if (answer.findings.length) {
      this.player.fail(answer.findings);
      notify("The playtest could not run. The cause is under the editor.");
    } else if (!answer.failure) {
      this.reportSuccess(answer);
    } else if (panels.isOpen) {
      panels.inspector.goToEnd();
      if (scene) panels.goTo(scene);
      const isShort = panels.trace.ticks.list.at(-1).time <= LONGEST_AUTOPLAY;
      if (isShort && scene?.position === undefined) panels.inspector.togglePlay();
    }
  }

  /** Without promises the robot cannot know what is wrong, so its silence must not reassure. */
  reportSuccess(/** @type {Answer} */ { games, hasPromises, hasPopulate }) {
    const { editor } = this.player;
    const played = counted(Number(games), "game");
    if (hasPromises) return notify(`The robot found no failure in ${played}. Each promise held.`);
    const { main, files } = editor.project;
    const canAdd = !hasPopulate && /\.lua$/i.test(main) && promisesFor(files[main]);
    /** The text may have changed while the notice was shown. */
    const run = () => {
      const edit = promisesFor(editor.project.files[main] ?? "");
      if (edit) editor.apply(main, edit);
    };
    return notify(
      `The robot found no error and no stuck agent in ${played}. To test the rules of your game, give it promises${canAdd ? "" : ", as Help shows"}.`,
      { action: canAdd ? { label: "Add promises", run } : undefined },
    );
  }

  /** @param {Scene} [scene] where to look in its world */
  async runScript(scene) {
    const { player } = this;
    const { project } = player.editor;
    if (!/\.lua$/i.test(project.main)) return notify("A Gem file has nothing to run as a script.");
    player.setPlaying(false);
    player.prompt.clear();
    const { findings } = await this.record(
      "run",
      project,
      () => `This is the first world that ${project.main} made as a script.`,
    );
    player.fail(findings);
    if (scene && player.isRecording) player.panels.goTo(scene);
    if (!findings.length && !player.isRecording)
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
