// Links: a project, and what was seen of its game, as deflated JSON in an address's fragment.
import { bytesOf } from "./text.js";

export const MOST_BYTES = 16 << 20; // of a project
const MOST_TICKS = 1_000_000;
const KINDS = /^(tick|line|script|send|set|subset|request|hold|release|cancel)$/;

/** @param {any} data from a link or from storage @returns {Project} */
export function projectOf({ main, files }) {
  const texts = Object.values(files);
  const isSound = texts.length && texts.every((text) => typeof text === "string") && !("" in files);
  if (typeof main !== "string" || !isSound) throw new Error("it holds no files");
  return { main, files };
}

/** @param {Input[]} inputs Whether a page can play them in good time. */
export const fitsInLink = (inputs) =>
  inputs.reduce((sum, { kind, value }) => sum + (kind === "tick" ? Math.abs(Number(value)) : 0), 0) <=
  MOST_TICKS;

/** @param {any} data from a link or from storage @returns {Scene} */
export function checkedScene({ inputs: given = [], position, agent, recording, plays }) {
  /** @type {Input[]} */
  const inputs = given.map((/** @type {any} */ { kind, agent, name, value }) => ({
    kind: String(kind),
    agent,
    name,
    value,
  }));
  if (!inputs.every(({ kind }) => KINDS.test(kind)) || !fitsInLink(inputs))
    throw new Error("its game cannot be played");
  return {
    inputs,
    position: Number.isInteger(position) && position >= 0 ? position : undefined,
    agent: Number.isInteger(agent) ? agent : undefined,
    recording: recording === "playtest" || recording === "run" ? recording : undefined,
    plays: plays === true || undefined,
  };
}

/** @param {Project} project @param {Scene} scene @returns {Promise<string>} */
export async function linkTo({ main, files }, scene) {
  const json = new Blob([JSON.stringify({ main, files, ...scene })]).stream();
  const packed = await new Response(
    json.pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(
    Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""),
  );
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `${location.href.split("#")[0]}#code=${code}`;
}

/** @param {string} code @returns {Promise<{ project: Project, scene: Scene }>} */
export async function readLink(code) {
  let size = 0;
  let data;
  try {
    const packed = new Blob([bytesOf(code)]).stream();
    const reader = packed.pipeThrough(new DecompressionStream("deflate")).getReader();
    const chunks = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      size += next.value.length;
      if (size > MOST_BYTES) throw new Error();
      chunks.push(next.value);
    }
    data = JSON.parse(await new Blob(chunks).text());
  } catch {
    throw new Error(size > MOST_BYTES ? "it holds more than 16 MB" : "it is cut short or damaged");
  }
  return { project: projectOf({ files: {}, ...data }), scene: checkedScene(data) };
}
