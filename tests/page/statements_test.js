// What the graph, the events and the problems say is true.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("./support/session");

const events = () => user.texts("#event-rows > div");
const found = async (query) => {
  await user.enter("#find", query);
  return user.text("#events .now");
};

it("draws no way out of a final state", async () => {
  await user.openExample("brawler", "#agent=2&tick=300");
  assert.equal(await user.text(".centre b, .node.out"), "knocked_out");
});

it("draws a message's way with the guard that is tried before it", async () => {
  await user.openExample("brawler", "#agent=2&tick=156");
  assert.ok(
    (await user.texts(".node.out")).includes("hurtmessage hit, but not if has('armoured')"),
  );
});

it("draws a parent's rule as one way in, and not also as a way that is never taken", async () => {
  await user.openExample("brawler", "#agent=1&tick=55");
  assert.deepEqual(await user.texts(".node.in"), ["standing3× punch (from anywhere in ready)"]);
  assert.equal((await user.texts("#diagram .taken")).length, 2, "the way in and the way out");
  await user.click(".node.out .chip", "heavy");
  assert.ok((await user.texts(".node.in")).includes("readyheavy"), "this one is never taken");
});

it("draws an any-state rule as one way in", async () => {
  await user.openExample("brawler", "#agent=2&tick=300");
  assert.match(await user.text(".node.in"), /^\w+hp <= 0 \(from any state\)$/);
});

it("names the parent at which a transit aims", async () => {
  await user.openExample("brawler", "#agent=1&tick=55");
  assert.ok((await user.texts(".node.out")).includes("standingtransit to ready, 0.35 s"));
});

it("shows a state's cues and windows among its neighbours", async () => {
  await user.openExample("brawler", "#agent=1&tick=55");
  assert.equal(await user.text(".centre .timed"), "cue at 0.1 s|cancel from 0.15 s");
  await user.click(".node.out .chip", "heavy");
  assert.equal(await user.text(".centre .timed"), "cue at 0.4 s|armoured from 0.05 to 0.5 s");
});

it("calls a priority by its name, and leaves out the default", async () => {
  await user.openExample("brawler", "#agent=1&tick=1");
  assert.equal((await user.texts("#why .candidates td.name"))[1], "ready rule 1 → jab");
  assert.ok(!(await user.texts("#why td")).includes("0"));
  await user.openTrace("tests/lua/fixtures/format-1.jsonl", "#agent=1&tick=4");
  assert.match(await user.text("#why .priority"), /^priority [1-9]/);
});

it("counts the moves of each cause apart", async () => {
  await user.open("causes", "#tick=0");
  assert.deepEqual(await user.texts(".node.out:first-child small"), [
    "2× request down",
    "1× request hide",
  ]);
});

it("does not call a death that outranks a flinch a problem", async () => {
  await user.openExample("brawler", "#agent=2&tick=300");
  assert.match(await user.text("#why .lost"), /hurt.*outranked/);
  assert.equal(await user.text("#show-problems"), "0 problems");
});

it("follows a message through a reload and a rewind", async () => {
  await user.open("patched", "#tick=7");
  const way = /from the host, sent after tick 1, delivered at tick 11$/;
  assert.match(await user.text("#why .messages .words"), way);
  await user.press("r");
  assert.match(await user.text("#why .messages .words"), way);
  await user.type("#find", "knock");
  assert.equal(await user.text("#found"), "2 found", "one sending and one delivery");
  assert.match(await found("delivered"), /message knock from the host, sent after tick 1/);
});

it("knows after a reload that a state was visited", async () => {
  await user.open("patched", "#tick=6");
  await user.click(".node.in .chip", "off");
  await user.click("#trail button", "go to a visit");
  assert.equal(await user.place(), "0: lamp #1 is in off");
});

it("lists a number that changes in two ticks in a row, or just after a rewind", async () => {
  await user.open("patched", "#tick=6");
  const changes = (await events()).flatMap((row) => row.match(/watts = \d+$/) ?? []);
  assert.deepEqual(changes.slice(0, 3), ["watts = 5", "watts = 6", "watts = 7"]);
});

it("gives one event to the rest of a number that changes in every tick", async () => {
  await user.open("patched");
  await user.press("End");
  assert.match(
    (await events()).at(-1),
    /watts = 105, and changes in every tick, to 130 after tick 39$/,
  );
});

it("shows the corrected input of netplay", async () => {
  await user.openExample("netplay", "#agent=2");
  await user.enter("#find", "#2 stick");
  assert.match(await user.text("#events .now"), /stick = 1/);
  assert.match(await user.text("#other-play"), /^play 2 of/);
});

it("has an event for a change of subset, and finds it by the subset's name", async () => {
  await user.open("patched");
  assert.match(await found("broken"), /subset broken/);
  assert.equal(await user.tick(), 10);
});

it("finds the move into a parent by the parent's name", async () => {
  await user.open("patched");
  await user.press("Home");
  assert.match(await found("lit"), /→ dim by transit/);
});

it("counts a timed pause down", async () => {
  await user.openTrace("tests/lua/fixtures/format-2.jsonl", "#agent=2&tick=7");
  const left = async () =>
    parseFloat((await user.text("#why .countdowns")).match(/^the pause ends in (.*) s$/)[1]);
  const before = await left();
  await user.press("ArrowRight");
  assert.equal((before - (await left())).toFixed(2), "0.25");
});

it("says that armour took a hit, and which item took the others", async () => {
  await user.openExample("brawler", "#agent=2");
  assert.match(
    await found("#2 hit stay"),
    /taken by item 2 of the machine \(if has\('armoured'\): stay\)/,
  );
  assert.match(await user.text("#why h2, #why .taken"), /is in heavy\|message hit taken by item 2/);
  assert.match(await found("#2 hit item 3"), /taken by item 3 of the machine \(to hurt\)/);
});

it("tells a trigger that was used from one that expired", async () => {
  await user.openExample("brawler", "#agent=1");
  await user.press("Home");
  assert.match(await found("#1 punch used"), /→ jab by rule 1.*trigger punch used/);
  assert.match(await found("#1 punch expired"), /trigger punch expired/);
  assert.match(await user.text("#why h2"), /is in hurt/);
});

it("shows a trigger as used at the move that used it, though another move follows", async () => {
  await user.open("dance");
  assert.match(await found("leap used"), /^in 8→ pick .*trigger leap used/);
  assert.equal(await user.text("#why .values .on"), "");
});

it("counts triggers, windows and cues down", async () => {
  const countdowns = () => user.texts("#why .countdowns span");
  await user.openExample("brawler", "#agent=2&tick=144");
  assert.deepEqual(await countdowns(), [
    "window armoured opens in 0.03 s",
    "a cue of heavy fires in 0.38 s",
  ]);
  await user.enter("#tick", "150");
  assert.deepEqual(await countdowns(), [
    "window armoured closes in 0.38 s",
    "a cue of heavy fires in 0.28 s",
  ]);
  await user.openExample("brawler", "#agent=1&tick=185");
  assert.deepEqual(await countdowns(), ["trigger punch expires in 0.10 s"]);
});

it("shows a playhead through its loop", async () => {
  await user.open("dance", "#tick=4");
  assert.equal(await user.text("#why .playhead"), "playhead 0.80 s, speed 2");
  await user.press("ArrowRight", "ArrowRight");
  assert.equal(await user.text("#why .playhead"), "playhead 0.20 s, speed 2");
});

it("shows the chances of a draw, a fade, and a message that is kept until it is taken", async () => {
  await user.open("dance", "#tick=8");
  assert.deepEqual(await user.texts("#why .decision .chance"), [" chance 75%", " chance 25%"]);
  assert.equal(await user.text("#why .fade"), "fading from walk, weight 0.67, 0.20 s left");
  await user.press("ArrowRight");
  assert.match(
    await user.text("#why .taken, #why .kept"),
    /^message clap kept by \w+\|keeps clap$/,
  );
  assert.match(
    await found("kept message item"),
    /kept message clap taken by item 2 of walk \(to bow\)/,
  );
});

it("shows a result that was cut", async () => {
  await user.open("backwards");
  await user.press("End");
  assert.equal(await user.text("#why .cut"), "pace is -1, and counts as 0");
});

it("says that a new state waits for the next tick", async () => {
  await user.open("crowd", "#agent=66&tick=20");
  assert.match(
    await user.text("#why .standing .candidates"),
    /waits.*the machine waits for the next tick/,
  );
});
