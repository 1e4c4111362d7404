// The edit that gives a script a place for the promises of a playtest.

const BEFORE_CURSOR = `
return Tested, function(world)
  -- Each promise must always be true, such as "hp >= 0" or "not (locked and is('open'))".
  local promises = { `;
const AFTER_CURSOR = ` }
  -- The robot also sets parameters. Keep it from the machine's own with { hp = false }.
  local inputs = {}
  return { agent = world:spawn(Tested, {}), playtest = { always = promises, inputs = inputs } }
end
`;

/**
 * It works on a script whose last `return` begins a line, and gives only a machine.
 * @param {string} text
 * @returns {Edit | undefined}
 */
export function promisesFor(text) {
  const lines = text.replace(/\r\n?/g, "\n"); // as the editor counts positions
  const from = [...lines.matchAll(/^return\b/gm)].at(-1)?.index;
  if (from === undefined) return undefined;
  const head = `local Tested =${lines.slice(from + "return".length).trimEnd()}\n${BEFORE_CURSOR}`;
  return { from, to: lines.length, insert: head + AFTER_CURSOR, cursor: from + head.length };
}
