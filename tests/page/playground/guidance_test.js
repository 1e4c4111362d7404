// Where the page must keep a newcomer from a surprise.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("../support/playground");

const DOOR = user.machine(`  name = "door", start = "shut",
  states = {
    shut = { on = { push = "open" } },
    open = { on = { push = "shut" } },
  },`);

it("says that input waits while the game is paused", async () => {
  await user.paused(DOOR);
  assert.equal(await user.text("#waiting"), "");
  for (const button of ["#step", "#run"]) {
    const before = await user.boxOf("#inputs button");
    await user.click("#inputs button", "push");
    await user.sees("#waiting", /waits for Step or Play/);
    assert.deepEqual(await user.boxOf("#inputs button"), before, "the controls stay in place");
    await user.click(button);
    await user.sees("#waiting", /^$/);
  }
  await user.sees("#why h2", /is in shut/);
  await user.click("#run");
  assert.equal(await user.text("#waiting"), "");
});

it("takes a table that is typed line by line with its closing braces", async () => {
  await user.paused(DOOR);
  await user.typeAfter("open = {", '\najar = {\non = {\npush = "shut",\n},\n},');
  const typed = '    ajar = {\n      on = {\n        push = "shut",\n      },\n    },\n  },\n}\n';
  assert.equal((await user.source()).slice(-typed.length), typed);
  await user.sees("#picture .state", /ajar/);
});

it("adds a closing brace that is missing", async () => {
  await user.follow(DOOR.replace("\n  },", ""));
  await user.sees("#findings .failure", /'}' expected/);
  await user.typeAfter("open = {", "\n},");
  await user.sees("#why h2", /^door #1/);
});

it("says when a link's game may differ from the one that was played", async () => {
  const wordsOfLink = async () => {
    await user.click("#share");
    await user.sees("#link-dialog[open]", /the input of this game/);
    const words = await user.text("#link-words");
    await user.press("Escape");
    return words;
  };
  await user.paused(DOOR);
  await user.click("#inputs button", "push");
  await user.click("#step");
  await user.atTick(2);
  assert.doesNotMatch(await wordsOfLink(), /may differ/);
  await user.typeAfter("open = {", " ajar = {},");
  await user.sees("#picture .state", /ajar/);
  assert.match(await wordsOfLink(), /may differ.*Replay/);
  await user.click("#replay");
  assert.doesNotMatch(await wordsOfLink(), /may differ/);
});
