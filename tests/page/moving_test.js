// Getting about in a trace with keys, the pointer, the tick box and the address.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { it } = require("node:test");
const user = require("./support/session");

const FORMAT_1 = "tests/lua/fixtures/format-1.jsonl";
const address = () => user.page.evaluate(() => location.hash);

it("opens a trace of format 1 at the place in its address", async () => {
  await user.openTrace(FORMAT_1, "#agent=1&tick=4");
  assert.equal(await user.place(), "4: sentry #1 is in lying_down");
  assert.deepEqual(await user.texts("#why .verdict"), ["waits", "blocked", "waits"]);
  assert.equal(
    await user.text(".node.in .chip, .centre b, .node.out .chip"),
    "lying_down|stand|prone",
  );
  assert.equal(await user.text("#notice, #complaint"), "|");
});

it("goes to ticks, moves and agents by keys", async () => {
  await user.openTrace(FORMAT_1, "#agent=1&tick=4");
  for (const [key, place] of [
    ["ArrowRight", "5: sentry #1 is in lying_down"],
    ["ArrowLeft", "4: sentry #1 is in lying_down"],
    ["n", "6: sentry #1 moves lying_down → prone"],
    ["p", "3: sentry #1 moves stand → lying_down"],
    ["ArrowDown", "3: sentry #2 is in prone"],
    ["End", "22: sentry #2 was removed after tick 20"],
    ["ArrowUp", "22: sentry #1 is in stand"],
    ["Home", "2: sentry #1 is in stand"],
  ]) {
    await user.press(key);
    assert.equal(await user.place(), place);
  }
});

it("steps through each move of a settle", async () => {
  await user.openTrace(FORMAT_1, "#agent=2&tick=14");
  assert.equal(await user.text("#why .words"), "fear < 2 (fear = 5)|in prone (dropped at tick 11)");
  await user.press("n");
  assert.equal(await user.place(), "14: sentry #2 moves prone → stand");
  await user.press("n");
  assert.equal(await user.place(), "14: sentry #2 moves stand → walk");
});

it("goes where the timeline, the scrubber and the graph are clicked", async () => {
  await user.openTrace(FORMAT_1, "#agent=2");
  await user.click("#lanes", "", { share: 0.25, down: 18 });
  assert.equal(await user.place(), "7: sentry #1 moves prone → stand");
  const chip = await user.page.$eval("#why h2 .chip", (each) => each.style.backgroundColor);
  assert.deepEqual(await user.colours(9, 0.2, 0.22), [chip]);
  await user.click("#scrubber", "", { share: 0.98 });
  assert.equal(await user.tick(), 22);
  await user.click(".node.out .chip", "salute");
  assert.equal(await user.text(".trail .faint, .centre b"), "sentry #1 is never here|salute");
});

it("shows a request of format 1 on its own event, though no why was noted there", async () => {
  await user.openTrace(FORMAT_1, "#agent=1&tick=2");
  await user.click("#event-rows > div", "request down priority");
  assert.equal(
    await user.text("#why .name, #why .words"),
    "request down priority 20|waits for the next decision",
  );
});

it("opens a trace that is cut off, and says so", async () => {
  const [beginning] = fs.readFileSync(FORMAT_1, "utf8").match(/^.*?\["move",1,"pro/s);
  fs.writeFileSync(user.path("cut.jsonl"), beginning);
  await user.openTrace(user.path("cut.jsonl"));
  await user.press("End");
  assert.match(await user.text("#notice"), /^The trace is cut off in line \d+/);
  assert.equal(await user.text("#summary"), "2 agents · 1 move · 4 ticks");
  assert.equal(await user.place(), "6: sentry #1 is in lying_down");
});

it("says when the address names an agent or a tick that the trace lacks", async () => {
  await user.openTrace(FORMAT_1, "#agent=999&tick=4");
  const complaint = "The trace has no agent 999. This is sentry #1 at tick 4.";
  assert.equal(await user.page.$eval("#complaint", (p) => !p.hidden && p.textContent), complaint);
  await user.openTrace(FORMAT_1, "#agent=2&tick=500");
  assert.match(await user.text("#complaint"), /^The trace has no tick 500\. .* at tick 22\.$/);
});

it("takes a tick or a time in the tick box, and says so if it is neither", async () => {
  await user.open("long");
  for (const [typed, tick] of Object.entries({ "17.7 s": 177, 17: 17, "2s": 20, "500 ms": 5 })) {
    await user.enter("#tick", typed);
    assert.equal(await user.tick(), tick, typed);
  }
  await user.enter("#tick", "soon");
  assert.match(await user.text("#complaint"), /^Type a tick/);
  await user.press("Escape");
  assert.equal(await user.tick(), 5);
});

it("keeps the address fresh during play, and leaves what is typed in the tick box", async () => {
  await user.open("long", "#tick=1");
  await user.press(" ");
  await user.eventually(async () => assert.match(await address(), /^#agent=1&tick=([5-9]|\d\d+)$/));
  await user.type("#tick", "40");
  const time = await user.text("#time");
  await user.eventually(async () => assert.notEqual(await user.text("#time"), time));
  assert.equal(await user.text("#play"), "pause");
  await user.page.keyboard.type("0");
  await user.press("Enter");
  assert.equal(await user.tick(), 400);
});

it("takes a slow click on an event during play", async () => {
  await user.open("long", "#tick=3");
  await user.press(" ");
  const { left, top } = await user.boxOf("#events");
  await user.page.mouse.move(left + 30, top + 33);
  await user.page.mouse.down();
  const pressed = await user.text("#event-rows > div:hover .when");
  await new Promise((resolve) => setTimeout(resolve, 400));
  await user.page.mouse.up();
  assert.equal(await user.text("#play"), "play");
  assert.equal((await user.texts("#events .now .when"))[0], pressed);
});

it("presses a focused button with Space, and does not start play", async () => {
  await user.open("long", "#tick=3");
  await user.page.focus('[data-key="ArrowLeft"]');
  await user.press(" ");
  assert.deepEqual([await user.tick(), await user.text("#play")], [2, "play"]);
});

it("pauses with Space after a click on a button of the toolbar", async () => {
  await user.open("long", "#tick=3");
  await user.click('[data-key="n"]');
  await user.press(" ");
  assert.equal(await user.text("#play"), "pause");
  await user.click('[data-key="n"]');
  await user.press(" ");
  assert.equal(await user.text("#play"), "play");
});

it("returns along a followed link with the browser's Back", async () => {
  await user.openTrace("tests/lua/fixtures/format-2.jsonl", "#agent=1&tick=1");
  await user.press("ArrowRight");
  const before = await user.place();
  await user.click("#event-rows > div a", "delivered");
  assert.notEqual(await user.place(), before);
  await user.page.evaluate(() => history.back());
  await user.eventually(async () => assert.equal(await user.place(), before));
});

it("goes to another play of the same tick, and no button moves at a rewind", async () => {
  const buttons = () =>
    user.page.$$eval("nav button", (all) => all.map((each) => each.getBoundingClientRect().x));
  await user.openTrace("tests/lua/fixtures/format-2.jsonl", "#agent=2&tick=12");
  const before = await buttons();
  assert.equal(await user.text("#other-play, #why h2 .chip"), "play 1 of 2|dead");
  await user.click("#other-play");
  assert.match(await user.text("#other-play, #why h2 .chip"), /^play 2 of 2\|idle/);
  assert.deepEqual([await user.tick(), await buttons()], [12, before]);
  await user.press("Home");
  assert.deepEqual(await buttons(), before);
});

it("scrolls the events panel to the last event, which can be clicked", async () => {
  await user.open("long", "#tick=1");
  await user.eventually(async () => {
    await user.scroll("#events", 5000);
    const [panel, last] = [await user.boxOf("#events"), await user.boxOf("#events .when", "595")];
    assert.ok(last.bottom <= panel.bottom + 1);
  });
  assert.equal(await user.tick(), 1);
  await user.click("#events .when", "595");
  assert.equal(await user.place(), "595: sentry #1 moves stagger → stand");
});
