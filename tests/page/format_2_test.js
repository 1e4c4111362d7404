// Messages, timelines, values over time, layers and rewinds.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("./support/session");

const FORMAT_2 = "tests/lua/fixtures/format-2.jsonl";

it("counts a wait down while the agent sleeps", async () => {
  await user.open("nap", "#tick=2");
  assert.equal(await user.text("#why .waiting"), "its run waits until a function is true");
  for (const words of ["5.00", "4.90", "4.80"]) {
    await user.press("ArrowRight");
    assert.equal(await user.text("#why .waiting"), `its run waits ${words} s more`);
  }
});

it("follows a message from its sender, past its sleeping receiver, and back", async () => {
  await user.openTrace(FORMAT_2, "#agent=1&tick=2");
  await user.click("#event-rows > div a", "delivered");
  const delivered = await user.tick();
  assert.match(await user.text("#events .now"), /message hit from fighter #1, sent/);
  await user.press("ArrowLeft");
  assert.ok((await user.tick()) < delivered);
  assert.match(await user.text("#why .messages .words"), /^due in 0\.\d\d s from fighter #1, sent/);
  await user.click("#why .messages a", "fighter #1");
  assert.match(await user.text("#events .now"), /sends hit to fighter #2, delay 0.3 s/);
});

it("follows the stew from Elsa to Bob", async () => {
  await user.openExample("west_world", "#agent=2");
  await user.enter("#find", "stew_done");
  assert.match(await user.text("#events .now"), /message stew_done on its way from itself/);
  assert.match(await user.text("#why .messages"), /stew_done.*due in/);
  await user.click("#why .messages a", "delivered");
  assert.match(await user.text("#events .now"), /message stew_done from itself, sent/);
  await user.enter("#find", "dinner");
  await user.click("#events .now a", "elsa #2");
  assert.match(await user.text("#events .now"), /sends dinner to bob #1/);
  await user.click("#events .now a", "delivered");
  assert.match(await user.place(), /bob #1 /);
  assert.match(await user.text("#events .now"), /message dinner from elsa #2, sent/);
});

it("shows a request as a candidate on its own event", async () => {
  await user.openExample("soldier", "#tick=173");
  await user.click("#event-rows > div", "after 173");
  const [request] = await user.texts("#events .now b");
  assert.ok((await user.texts("#why .candidates .name b")).includes(request), request);
  assert.doesNotMatch(await user.text("#why"), /Nothing asks/);
});

it("steps through several moves of one tick, each with its exact time", async () => {
  await user.openTrace(FORMAT_2, "#agent=1&tick=2");
  assert.deepEqual(await user.texts("#why .moves a"), ["windup 0.25 s", "jab 0.3 s"]);
  assert.equal(await user.place(), "2: fighter #1 is in jab");
  await user.click("#why .moves a", "windup");
  assert.equal(await user.place(), "2: fighter #1 moves idle → windup");
  assert.equal(await user.text("#time"), "0.25 s");
  await user.eventually(async () => assert.match(user.page.url(), /step=/));
  await user.visit(user.page.url());
  assert.equal(await user.place(), "2: fighter #1 moves idle → windup");
  await user.press("n");
  assert.equal(await user.place(), "2: fighter #1 moves windup → jab");
});

it("shows cues, windows, parameters and triggers over time", async () => {
  await user.openTrace(FORMAT_2, "#agent=1&tick=1");
  const values = async () => user.text("#why section:first-of-type .values span");
  assert.equal(await values(), "hp = 10|pace = 0");
  await user.click("#event-rows > div", "trigger attack set");
  assert.equal(await values(), "trigger attack|hp = 10|pace = 2");
  await user.enter("#find", "cue");
  assert.match(await user.text("#events .now"), /cue 1 of jab at 0.1 s · 0.4 s/);
  await user.enter("#find", "armoured");
  assert.equal(await values(), "hp = 10|pace = 2|window armoured");
  await user.press("Enter");
  assert.equal(await values(), "hp = 10|pace = 2");
  assert.equal(await user.text("#labels .selected small"), "attack|pace = 2|armoured");
  const [windowLane, solid] = [7 + 22 + 2 * 16 + 8, "rgb(157, 180, 216)"];
  assert.ok((await user.colours(windowLane, 0.1, 0.3)).includes(solid));
  assert.ok(!(await user.colours(windowLane, 0.4, 0.9)).includes(solid));
});

it("shows a timed pause and a speed, and the clock that they make", async () => {
  await user.openTrace(FORMAT_2, "#agent=2&tick=8");
  const spent = async () => parseFloat((await user.texts("#why .spent"))[0]);
  const frozen = await spent();
  assert.match(await user.text("#events"), /paused for 0.6 s/);
  await user.press("ArrowLeft");
  assert.equal(await spent(), frozen);
  await user.press("End");
  const last = await spent();
  await user.press("ArrowLeft");
  assert.match(await user.text("#why .values"), /speed 0.5/);
  assert.ok(Math.abs(last - (await spent()) - 0.125) < 0.006);
});

it("gives each layer a row under its agent", async () => {
  await user.openTrace(FORMAT_2, "#agent=1&tick=3");
  const rows = (await user.texts("#labels b")).slice(0, 4);
  assert.deepEqual(rows, ["fighter #1", "legs", "glow", "fighter #2"]);
  assert.equal((await user.texts("#why h2")).length, 3);
  await user.press("ArrowDown");
  assert.equal(await user.text("#why h2, .centre b"), "run|fighter #1 › legs is in run");
  await user.press("ArrowDown", "End");
  assert.match(await user.place(), /glow stopped/);
  await user.openTrace(FORMAT_2, "#agent=1&layer=glow&tick=3");
  assert.equal(await user.place(), "3: fighter #1 › glow is in dim");
});

it("starts and stops a layer in the step of its agent's spawn or move", async () => {
  await user.openTrace(FORMAT_2, "#agent=1&tick=0");
  assert.equal(await user.text("#why h2"), "fighter #1 is in idle|fighter #1 › legs is in still");
  await user.press("n", "n");
  assert.equal(await user.place(), "2: fighter #1 moves windup → jab");
  await user.press("ArrowDown", "ArrowDown");
  assert.equal(await user.text("#events .now"), "in 2layer starts in bright · 0.3 s");
});

it("draws a move by an outer state's rule as a declared way", async () => {
  await user.openExample("brawler");
  await user.enter("#find", "jab");
  assert.match(await user.text(".node.in"), /standing\d*×? ?punch/);
  assert.deepEqual(await user.texts("#graph .undeclared"), []);
});

it("shows each play of the ticks that a rewind repeats", async () => {
  await user.openTrace(FORMAT_2, "#agent=2&tick=12");
  assert.match(await user.text("#summary"), /15 ticks · 1 rewind$/);
  assert.equal(await user.place(), "12: fighter #2 is in dead");
  await user.press("ArrowRight");
  assert.equal(await user.text("#why .jump"), "The world was rewound to tick 10.");
  await user.press("ArrowRight", "ArrowRight");
  assert.equal(await user.place(), "12: fighter #2 is in idle");
  await user.eventually(() => assert.match(user.page.url(), /#agent=2&tick=12&play=2$/));
  await user.openTrace(FORMAT_2, "#agent=3&tick=12&play=2");
  assert.match(await user.place(), /fighter #3 was removed/);
});
