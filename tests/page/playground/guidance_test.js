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

it("tells a message that a guard refused from one that is unhandled", async () => {
  const locked = user.machine(`  name = "door", start = "shut", params = { keys = 0 },
  states = {
    shut = { on = { push = { to = "open", when = "keys > 0" } } },
    open = { on = { pull = "shut" } },
  },`);
  await user.paused(locked);
  for (const message of ["push", "pull"]) await user.click("#inputs button", message);
  await user.click("#step");
  await user.atTick(2);
  await user.click("#views-bar button", "Problems (1)");
  await user.sees("#problems", /Unhandled messages · 1.*pull.*a guard.* refused · 1.*push/s);
  await user.click("#views-bar button", "Events");
  await user.sees("#event-rows", /message push refused.*message pull unhandled/s);
  await user.click("#views-bar button", "Why");
});

it("names the messages that may move an agent at rest", async () => {
  await user.paused(DOOR.replace("states = {", "on = { knock = function() end }, states = {"));
  await user.sees("#why .awaited", /^Messages that may move it: push → open, knock \(a function\)$/);
});

it("leaves a reload out of the trail", async () => {
  await user.paused(DOOR);
  await user.click("#inputs button", "push");
  await user.click("#step");
  await user.atTick(2);
  await user.typeAfter("open = {", " ajar = {},");
  await user.sees("#picture .state", /ajar/);
  assert.deepEqual(await user.texts(".trail .chip"), ["shut", "open"]);
  assert.equal(await user.text(".trail .current"), "open");
});

it("drops far steps of the trail rather than cut its names", async () => {
  await user.paused(DOOR.replace(/shut|open/g, "$&_as_far_as_it_goes"));
  for (const tick of [2, 3]) {
    await user.click("#inputs button", "push");
    await user.click("#step");
    await user.atTick(tick);
  }
  assert.equal(await user.text(".trail .current"), "shut_as_far_as_it_goes");
  const cut = await user.page.$$eval(".trail, .trail .chip", (all) =>
    all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent),
  );
  assert.deepEqual(cut, []);
});

it("keeps the rest of a wrapped line further in than its start", async () => {
  await user.paused(DOOR.replace("    open", `    -- ${"a long remark ".repeat(12)}\n    open`));
  const [start, ...rest] = await user.page.$eval(".cm-line .comment", (comment) =>
    [...comment.getClientRects()].map(({ left }) => left),
  );
  assert.ok(rest.length > 0 && rest.every((left) => left > start), `${start}, then ${rest}`);
});
