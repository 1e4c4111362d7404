// The view of the whole machine.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { it } = require("node:test");
const { pathToFileURL } = require("node:url");
const user = require("./support/session");

const lit = async () => (await user.texts("#picture .lit > text:first-of-type")).sort();
const labels = async (kind) =>
  (await user.texts(`#picture .${kind}`)).map((text) => text.trim()).sort();

it("shows all that is needed to draw the brawler's machine", async () => {
  await user.openExample("brawler", "#agent=1&tick=20");
  await user.click("#show-whole");
  const states = [
    "cross",
    "heavy",
    "hurt",
    "jab",
    "knocked_out",
    "ready",
    "standing",
    "uppercut",
    "walking",
  ];
  assert.deepEqual((await user.texts("#picture .state > text:first-of-type")).sort(), states);
  const words = await user.text("#picture text");
  for (const part of [
    "armoured from 0.05 to 0.5 s",
    "cue at 0.4 s",
    "except knocked_out",
    "if has('armoured')",
  ]) {
    assert.ok(words.includes(part), part);
  }
  assert.equal(
    (await user.texts("#picture ellipse")).length,
    2,
    "the starts of the machine and of ready",
  );
  assert.deepEqual(await lit(), ["ready", "walking"]);
});

it("lights the last move, and tells the ways that an agent takes from those that it never does", async () => {
  await user.openExample("brawler", "#agent=2&view=whole");
  await user.enter("#find", "#2 uppercut");
  assert.equal(await user.text("#found"), "0 found");
  await user.enter("#tick", "150");
  assert.deepEqual([await lit(), await labels("taken")], [["heavy"], ["heavy"]]);
  const cancels = [
    "heavy and has('cancel')",
    "heavy and has('cancel')",
    "punch and has('cancel')",
    "punch and has('cancel')",
  ];
  assert.deepEqual(await labels("unused"), ["0.4 s", "0.6 s", ...cancels]);
  await user.enter("#tick", "300");
  assert.deepEqual([await lit(), await labels("taken")], [["knocked_out"], ["hp <= 0"]]);
});

it("draws a move that is in no definition", async () => {
  await user.open("causes", "#view=whole");
  await user.press("End");
  assert.deepEqual([await lit(), await labels("taken")], [["asleep"], ["change"]]);
});

it("lights each layer's state, and goes to the neighbours of a state that is clicked", async () => {
  await user.openExample("mech", "#agent=1&tick=45&view=whole");
  assert.deepEqual(await lit(), ["aimed", "reloading", "tarred", "wading", "working"]);
  await user.click("#picture .state", "firing");
  assert.match(await user.text(".centre b, #why h2"), /^firing\|mech #1 › gun /);
});

it("pans and zooms the picture by the pointer and by keys", async () => {
  await user.openExample("brawler", "#tick=55&view=whole");
  const box = () => user.boxOf("#picture .state", "uppercut");
  const fitted = await box();
  await user.click("#picture-in");
  assert.ok((await box()).width > 1.2 * fitted.width);
  await user.page.$eval("#picture", (picture) => picture.focus());
  await user.press("0", "ArrowLeft");
  assert.deepEqual([Math.round((await box()).x - fitted.x), await user.tick()], [40, 55]);
  await user.page.mouse.move(fitted.x, fitted.y);
  await user.page.mouse.down();
  await user.page.mouse.move(fitted.x + 30, fitted.y);
  await user.page.mouse.up();
  assert.equal(Math.round((await box()).x - fitted.x), 70);
});

it("draws the machine of an old trace, and says what it lacks", async () => {
  await user.openTrace("tests/lua/fixtures/format-1.jsonl", "#agent=1&tick=4&view=whole");
  assert.deepEqual(await lit(), ["lying_down"]);
  assert.match(await user.text("#picture-note"), /has no start/);
});

it("keeps names as text in the picture", async () => {
  await user.open("awkward", "#view=whole");
  assert.ok(
    (await user.texts("#picture text")).includes(
      "</script><img src=x onerror=failures.push(1)><!--",
    ),
  );
  assert.deepEqual(await user.texts("img"), []);
});

it("says what to install if Graphviz is missing", async () => {
  const html = user.path("no-graphviz.html");
  const command = user.commandLine("LODESTATE", [
    "inspect",
    "tests/lua/fixtures/format-2.jsonl",
    "-o",
    html,
  ]);
  execSync(`PATH=/nowhere; ${command}`, { stdio: "pipe" });
  await user.visit(`${pathToFileURL(html)}#view=whole`);
  assert.match(await user.text("#picture-note"), /apt install graphviz/);
});
