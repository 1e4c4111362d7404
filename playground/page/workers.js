// The page's side of its workers. Each has one job at a time, and can be ended in the middle of it.
import { layoutWorker, luaWorker } from "built:page";

/** @param {string} script */
const addressOf = (script) => URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
const LUA = addressOf(luaWorker);
const LAYOUT = addressOf(layoutWorker);

class Helper {
  /** @type {Worker | undefined} */
  worker;
  /** @type {((reply: any) => void) | undefined} */
  finish;

  /** @param {string} address */
  constructor(address) {
    this.address = address;
    this.worker = new Worker(address);
  }

  /**
   * Ends the last job, if it is still running. The promise of an ended job is never settled.
   * @param {unknown} job
   * @param {number} seconds how long the worker may be silent
   * @returns {Promise<any>} undefined if it was silent for longer, or has crashed
   */
  run(job, seconds) {
    if (this.finish) this.end();
    this.worker ??= new Worker(this.address);
    const { worker } = this;
    return new Promise((resolve) => {
      const giveUp = () => {
        this.end();
        resolve(undefined);
      };
      let timer = setTimeout(giveUp, seconds * 1000);
      this.finish = () => clearTimeout(timer);
      worker.onerror = giveUp;
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        if (data === "still working") {
          timer = setTimeout(giveUp, seconds * 1000);
        } else {
          this.finish = undefined;
          resolve(data);
        }
      };
      worker.postMessage(job);
    });
  }

  end() {
    this.finish?.(undefined);
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    this.worker = this.finish = undefined;
  }
}

export class LuaRunner extends Helper {
  constructor() {
    super(LUA);
  }

  /**
   * The worker stops most endless loops itself. One inside a single C function needs the timer.
   * @param {Step[]} steps
   * @param {boolean} isFresh whether to begin with a new Lua
   * @returns {Promise<Reply>}
   */
  async ask(steps, isFresh) {
    const reply = await this.run({ steps, isFresh }, steps.some((step) => step.isLong) ? 130 : 15);
    const message = "the script did not answer and was stopped; is there an endless loop?";
    return reply ?? { answers: [], printed: [], trace: "", stop: { level: "error", message } };
  }
}

export class Layouter extends Helper {
  constructor() {
    super(LAYOUT);
  }

  /** @param {string[]} dots @returns {Promise<string[]>} SVG, or "" where Graphviz failed */
  async layOut(dots) {
    return (await this.run(dots, 120)) ?? [""];
  }
}
