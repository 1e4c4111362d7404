// What the page, its workers and the Lua in them say to each other.

/** Texts by path. It is never changed, so two versions can be told apart at once. */
type Files = Readonly<Record<string, string>>;

interface Project {
  main: string;
  files: Files;
}

interface Finding {
  level: string;
  message: string;
  file?: string;
  line?: number;
  column?: number;
  code?: string;
  via?: string;
}

/** One thing that was done to a game. lua/playground/game.lua has a function for each kind. */
interface Input {
  kind: string;
  agent?: number;
  name?: string;
  value?: string | number | boolean;
  /** Otherwise all the ticks are played, so that later inputs keep their times. */
  stopsAtError?: boolean;
  files?: Files;
}

/** An input that was played: the ticks that it made, and the position on the timeline after it. */
interface Played extends Input {
  ticks: number;
  position: number;
  hasFailed: boolean;
}

/** What is shown of a game, besides its text. */
interface Scene {
  inputs: Input[];
  /** A moment before the end of the inputs. */
  position?: number;
  agent?: number;
  /** What is run and shown in place of the game. */
  recording?: "playtest" | "run";
  /** Without it, a game plays only if it has no input. */
  plays?: boolean;
}

/** A change to a text, and where the cursor is afterwards. */
interface Edit {
  from: number;
  to: number;
  insert: string;
  cursor: number;
}

interface Step {
  request: { kind: string; [field: string]: unknown };
  /** They replace the files that Lua can read. */
  files?: Files;
  /** It may take minutes, where a step of a game may take seconds. */
  isLong?: boolean;
}

interface Answer {
  findings?: Finding[];
  cast?: string;
  name?: string;
  ticks?: number;
  position?: number;
  isUnfinished?: boolean;
  matches?: string[];
  games?: number;
  failure?: string;
  hasPopulate?: boolean;
  hasPromises?: boolean;
}

interface Printed {
  text: string;
  isError: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: what Lua answers, and the inspector's scripts, have no types
type Untyped = any;

interface Reply {
  answers: Untyped[];
  printed: Printed[];
  /** New lines of the trace. If they begin with a header, they replace the old ones. */
  trace: string;
  /** Why Lua was ended, in the step after the last that has an answer. */
  stop?: Finding;
}

/** Where a state was written. */
interface Place {
  file?: string;
  line?: number;
}

interface Param {
  name: string;
  kind: string;
  default: number | boolean;
}

interface ControlList {
  messages: string[];
  params: Param[];
  requests: { name: string; kind: string }[];
  guards: string[];
  subsets: string[];
}

interface View {
  tick: number;
  time: number;
  dt?: number;
  hasScript: boolean;
  isScripted: boolean;
  agents: { id: number; label: string }[];
  agent?: number;
  subset?: string;
  requests: string[];
  held: string[];
  values: (number | boolean)[];
  controls?: ControlList;
}

/** bundle.js makes these modules. */
declare module "built:*" {
  export const luaWorker: string;
  export const layoutWorker: string;
  export const wasm: string;
  export const library: Files;
  export const examples: (Project & { name: string; about: string })[];
  export const words: { label: string; info: string }[];
  /** The inspector's own scripts. */
  export const Inspector: Untyped,
    Trace: Untyped,
    ancestorsOf: Untyped,
    indexAt: Untyped,
    itemAt: Untyped;
  export const travelsOf: Untyped, wholeOf: Untyped;
}
