// Files are held as text. A byte of a file that is not UTF-8 is held as a lone surrogate, so an old
// Gem file reaches Lua, and is saved again, exactly as it was.

const ESCAPED = /[\udc80-\udcff]/u;

/** @param {Uint8Array} bytes */
export function decode(bytes) {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return Array.from(bytes, (byte) => String.fromCharCode(byte < 128 ? byte : 0xdc00 + byte)).join(
      "",
    );
  }
}

/** @param {string} text */
export function encode(text) {
  const encoder = new TextEncoder();
  if (!ESCAPED.test(text)) return encoder.encode(text);
  const bytes = [...text].flatMap((each) =>
    ESCAPED.test(each) ? each.charCodeAt(0) - 0xdc00 : [...encoder.encode(each)],
  );
  return Uint8Array.from(bytes);
}

/** @param {string} base64 in either alphabet */
export function bytesOf(base64) {
  const binary = atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * cjson writes an empty list as an object.
 * @template T
 * @param {T[] | undefined} list
 */
export const listOf = (list) => (Array.isArray(list) ? list : []);
