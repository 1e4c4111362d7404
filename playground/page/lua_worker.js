// Runs Lua as WebAssembly. All that a script can reach is the imports below: files in memory, two
// streams, and a clock.
import { library, wasm } from "built:lua";
import {
  ConsoleStdout,
  Directory,
  File,
  OpenFile,
  PreopenDirectory,
  WASI,
} from "@bjorn3/browser_wasi_shim";
import { bytesOf, encode } from "./text.js";

// Work is counted in thousands of Lua's instructions, so the limit is the same on every computer.
// A write counts as one. The clock is for loops that spend their time in C. Each tick starts afresh.
const MOST_WORK = 100_000;
const MOST_SECONDS = 4;
const MOST_TRACE = 64 << 20;
const KEPT_WRITES = 1000;

const LUA_ERROR = Symbol("a Lua error on its way to pcall");
const module = new WebAssembly.Module(bytesOf(wasm));
const libraryFolder = folderOf(library);

class Stop extends Error {
  /** @param {string} message @param {string} [file] @param {number} [line] */
  constructor(message, file, line) {
    super(message);
    this.finding = { level: "error", message, file, line };
  }
}

/** @param {Files} files */
function folderOf(files) {
  const root = new Map();
  for (const [path, text] of Object.entries(files)) {
    const names = path.split("/");
    let folder = root;
    for (const name of names.slice(0, -1)) {
      if (!(folder.get(name) instanceof Map)) folder.set(name, new Map());
      folder = folder.get(name);
    }
    folder.set(names.at(-1), new File(encode(text), { readonly: true }));
  }
  /** @type {(entries: Map<string, any>) => Directory} */
  const convert = (entries) =>
    new Directory(
      [...entries].map(([name, each]) => [name, each instanceof Map ? convert(each) : each]),
    );
  return convert(root);
}

class Lua {
  /** @type {Reply} */
  reply = { answers: [], printed: [], trace: "" };
  root = new PreopenDirectory("/", new Map());
  work = 0;
  deadline = Infinity;
  /** Whether a script of the user's may be running. */
  isWatched = true;

  constructor() {
    const streams = [new OpenFile(new File([])), this.stream(false), this.stream(true)];
    const wasi = new WASI([], [], [...streams, this.root], { debug: false });
    const imports = { wasi_snapshot_preview1: wasi.wasiImport, env: this.imports() };
    /** @type {any} */
    const instance = new WebAssembly.Instance(module, /** @type {any} */ (imports));
    this.exports = instance.exports;
    this.setFiles({});
    wasi.initialize(instance);
    this.state = this.exports.open_lua();
  }

  /** @param {boolean} isError */
  stream(isError) {
    const decoder = new TextDecoder();
    return new ConsoleStdout((bytes) => {
      const { printed } = this.reply;
      this.work++;
      printed.push({ text: decoder.decode(bytes, { stream: true }).slice(0, 10_000), isError });
      if (printed.length > 2 * KEPT_WRITES) printed.splice(0, KEPT_WRITES);
    });
  }

  /** @returns {Record<string, (...values: number[]) => unknown>} */
  imports() {
    return {
      page_try: (action, state, data) => {
        try {
          this.exports.__indirect_function_table.get(action)(state, data);
        } catch (thrown) {
          if (thrown !== LUA_ERROR) throw thrown;
        }
      },
      page_throw: () => {
        throw LUA_ERROR;
      },
      page_is_spent: () => {
        this.work++;
        return this.isWatched && (this.work > MOST_WORK || performance.now() > this.deadline);
      },
      page_renew: () => this.renew(),
      page_stop: (text, line) => {
        if (line < 0) throw new Stop(`Lua was stopped: ${this.textAt(text)}`);
        throw new Stop(
          "this ran for too long and was stopped; is it an endless loop?",
          this.textAt(text),
          line,
        );
      },
      page_trace: (start, size) => {
        const text = this.textAt(start, size);
        this.reply.trace = text.startsWith("{") ? text : this.reply.trace + text;
        if (this.reply.trace.length > MOST_TRACE)
          throw new Stop("the trace has grown beyond 64 MB");
      },
    };
  }

  /** @param {number} start @param {number} [size] without it, the text ends at a zero */
  textAt(start, size) {
    const rest = new Uint8Array(this.exports.memory.buffer, start);
    return new TextDecoder().decode(rest.subarray(0, size ?? rest.indexOf(0)));
  }

  /** @param {Files} files */
  setFiles(files) {
    this.root.dir = folderOf(files);
    this.root.dir.contents.set(".lodestate", libraryFolder);
  }

  renew() {
    this.work = 0;
    this.deadline = performance.now() + MOST_SECONDS * 1000;
  }

  /** @param {Step} step */
  answer({ request, files }) {
    if (files) this.setFiles(files);
    const json = encode(JSON.stringify({ ...request, files: files && Object.keys(files) }));
    const start = this.exports.malloc(json.length);
    if (!start) throw new Stop("not enough memory; a script has about 500 MB here");
    new Uint8Array(this.exports.memory.buffer).set(json, start);
    this.isWatched = request.kind !== "read_trace" && request.kind !== "picture";
    this.renew();
    const answer = this.textAt(this.exports.answer(this.state, start, json.length));
    this.exports.free(start);
    return JSON.parse(answer);
  }
}

/** @type {Lua | undefined} */
let lua;
/** The first is made while the page is still busy with other things. */
const unused = [new Lua()];

/** @param {MessageEvent<{ steps: Step[], isFresh: boolean }>} event */
self.onmessage = ({ data: { steps, isFresh } }) => {
  /** @type {Reply} */
  const reply = { answers: [], printed: [], trace: "" };
  let lastSign = performance.now();
  try {
    if (isFresh || !lua) lua = unused.pop() ?? new Lua();
    lua.reply = reply;
    for (const step of steps) {
      reply.answers.push(lua.answer(step));
      if (performance.now() > lastSign + 1000) {
        postMessage("still working");
        lastSign = performance.now();
      }
    }
  } catch (thrown) {
    lua = undefined;
    reply.stop = (thrown instanceof Stop ? thrown : new Stop(`Lua was stopped: ${thrown}`)).finding;
  }
  postMessage(reply);
};
