// The editor, and keeping what was typed.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("../support/playground");

const LAMP = user.machine(`  name = "lamp", start = "off",
  states = {
    off = { on = { press = "lit" } },
    lit = { on = { press = "off" } },
  },`);

it("opens on an example that is already playing", async () => {
  await user.afresh();
  await user.sees("#picture .lit > text", /patrol/);
  await user.sees("#why h2", /knight #1 is in look/);
  assert.equal(await user.text("#run, #findings button"), "Pause");
});

it("runs the examples of its help", async () => {
  await user.ready();
  const [machine, ending] = await user.texts("#help > pre");
  await user.paused(`${machine.replace("return lode", "local Machine = lode")}\n${ending}`);
  assert.equal(await user.text("#findings button"), "");
  await user.ask("hero:owner().name");
  await user.sees("#log", /Ada$/);
});

it("hot-reloads an edit into the running agent", async () => {
  await user.paused(LAMP);
  await user.click("#inputs button", "press");
  await user.click("#step");
  await user.sees("#why h2", /lit/);
  await user.typeAfter("lit = {", " broken = { final = true },");
  await user.sees("#picture .state", /broken/);
  await user.sees("#findings", /broken/);
  assert.deepEqual([await user.tick(), await user.text("#picture .lit > text")], [2, "lit"]);
  assert.match(await user.text(".cm-lintRange-warning"), /broken/);
});

it("completes the name of a field, and says what it means", async () => {
  await user.paused(LAMP);
  await user.typeAfter("lit = {", " tran");
  await user.sees(".cm-tooltip-autocomplete li", /^transit$/);
  await user.eventually(async () => {
    await user.press("ArrowDown");
    assert.match(await user.text(".cm-completionInfo"), /^transit: string\. \w/);
  });
});

it("shows a mistake on its line, and runs on with the last good machine", async () => {
  await user.running(LAMP);
  await user.typeAfter("lit = {", ' dim = { transit = "of" },');
  await user.sees("#findings .failure", /:6 .*"of".*did you mean "off"/);
  assert.match(await user.text(".cm-lintRange-error"), /transit/);
  assert.match(await user.text("#status"), /last version without a mistake/);
  await user.click("#inputs button", "press");
  await user.sees("#picture .lit", /^lit$/);
});

it("keeps the draft through a reload, a link, a file and an example", async () => {
  await user.afresh();
  await user.typeAfter("knight changes", " mine");
  await user.page.reload();
  await user.sees(".cm-line", /again\. mine/);
  await user.follow(LAMP);
  await user.typeAfter("lit = {", " -- theirs");
  await user.upload({ "other.lua": LAMP });
  await user.sees("#tabs", /other\.lua/);
  await user.choose("examples", "welcome");
  assert.doesNotMatch(await user.source(), /mine/);
  await user.choose("open", "knight");
  assert.match(await user.source(), /again\. mine/);
  assert.equal((await user.texts("#drafts > div")).length, 3);
});

it("keeps the game through a reload of the page", async () => {
  await user.paused(LAMP);
  await user.click("#inputs button", "press");
  await user.ask(":tick 6");
  await user.atTick(7);
  await user.typeAfter("lit = {", " -- bright");
  await user.page.reload();
  await user.eventually(async () => assert.equal(await user.place(), "7: lamp #1 is in lit"));
  assert.equal(await user.text("#run"), "Play");
});

it("keeps a draft whose whole text was replaced, under its machine's name", async () => {
  await user.afresh();
  await user.typeAfter("knight changes", " mine");
  await user.withControl("a");
  await user.page.keyboard.type(
    'return require("lodestate").machine { name = "gate", start = "a", states = { a = {} } }',
  );
  await user.sees("#why h2", /^gate #1/);
  await user.choose("open", "knight");
  assert.match(await user.source(), /again\. mine/);
  await user.choose("open", "gate");
  assert.match(await user.source(), /^return require/);
});

it("ends an endless loop with a message at its line, and keeps the text", async () => {
  await user.paused(LAMP);
  await user.typeAfter("require", " while true do pcall(math.abs, 1) end");
  await user.sees("#findings .failure", /:1 .*endless loop/);
  await user.page.reload();
  await user.sees("#findings .failure", /endless loop/);
  assert.match(await user.source(), /while true do/);
});

it("goes on from just before a handler that never ends", async () => {
  await user.paused(
    user.machine(
      'start = "a", states = { a = { on = { hang = function() while true do end end } } }',
    ),
  );
  await user.ask(":tick 5");
  await user.click("#inputs button", "hang");
  await user.click("#step");
  await user.sees("#log .failure", /:3: .*endless loop/);
  await user.ask("world:ticks()");
  await user.sees("#log", /world:ticks\(\)6$/);
});

it("ends a script that fills the memory with a message", async () => {
  await user.follow(
    'local all = {}\nfor i = 1, 99 do all[i] = string.rep("x", 1 << 20):rep(100) end',
  );
  await user.sees("#findings .failure", /not enough memory; a script has about 500 MB/);
});

for (const [line, words] of Object.entries({
  'io.open("save.txt", "w")': /has no disk/,
  "io.read()": /has no terminal/,
  "love.graphics.clear()": /needs LÖVE/,
  'require "weapons"':
    /module 'weapons' not found; the playground has only the files that you opened/,
  'require("lodestate").load("human.ext")': /only the files that you opened/,
})) {
  it(`says why ${line} cannot work`, async () => {
    await user.follow(`${line}\n${LAMP}`);
    await user.sees("#findings .failure", words);
  });
}
