// Links: a project, and the inputs of a game, as deflated JSON in an address's fragment.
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

/** @param {any[]} list @returns {Input[]} */
function inputsOf(list) {
  let ticks = 0;
  return list.map(({ kind, agent, name, value }) => {
    ticks += kind === "tick" ? Math.abs(value) : 0;
    if (!KINDS.test(kind) || !(ticks <= MOST_TICKS)) throw new Error("its game cannot be played");
    return { kind: String(kind), agent, name, value };
  });
}

/** @param {Project} project @param {Input[]} inputs @returns {Promise<string>} */
export async function linkTo({ main, files }, inputs) {
  const json = new Blob([JSON.stringify({ main, files, inputs })]).stream();
  const packed = await new Response(
    json.pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(
    Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""),
  );
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `${location.href.split("#")[0]}#code=${code}`;
}

/** @param {string} code @returns {Promise<{ project: Project, inputs: Input[] }>} */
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
  return { project: projectOf({ files: {}, ...data }), inputs: inputsOf(data.inputs ?? []) };
}
