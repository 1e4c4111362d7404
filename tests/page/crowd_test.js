// Finding the few agents that matter among three hundred.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("./support/session");

async function assertChosenIsInSight() {
  const rows = await user.boxOf("#rows");
  const chosen = await user.page.$$eval("#labels .selected b", (all) =>
    all.at(-1)?.getBoundingClientRect().toJSON(),
  );
  assert.ok(chosen?.top >= rows.top && chosen.bottom <= rows.bottom, "out of sight");
}

it("finds a name in all agents by time, and shows the count", async () => {
  await user.open("crowd");
  await user.press("/");
  await user.page.keyboard.type("prone");
  assert.equal(await user.text("#found"), "3 found");
  for (const [count, place] of [
    ["1 of 3", "3: recruit #250"],
    ["2 of 3", "5: recruit #7"],
    ["3 of 3", "7: recruit #120"],
    ["1 of 3", "3: recruit #250"],
  ]) {
    await user.press("Enter");
    assert.deepEqual(
      [await user.text("#found"), await user.place()],
      [count, `${place} moves stand → prone`],
    );
    await assertChosenIsInSight();
  }
  await user.pressWithShift("Enter");
  assert.equal(await user.text("#found"), "3 of 3");
  await user.type("#find", "PRON");
  assert.equal(await user.text("#found"), "3 found");
  await user.type("#find", "nothing");
  assert.equal(await user.text("#found"), "0 found");
});

it("finds refused requests", async () => {
  await user.open("crowd");
  await user.type("#find", "refused");
  assert.equal(await user.text("#found"), "3 found");
  await user.enter("#find", "swim no route");
  assert.equal(await user.text("#found"), "1 of 1");
  assert.match(await user.place(), /recruit #33 /);
  assert.equal(await user.text("#why .verdict"), "no route|false");
});

it("stripes a refused request, and not one that is on its way", async () => {
  const RED = "rgb(238, 159, 155)";
  await user.open("crowd");
  assert.ok((await user.colours(32, 0.6, 0.7)).includes(RED));
  await user.openTrace("tests/lua/fixtures/format-1.jsonl");
  const onItsWay = await user.colours(32, 0.1, 0.15);
  assert.deepEqual(onItsWay, ["rgb(221, 227, 236)"]);
});

it("opens on a list of likely problems, each a link to its place", async () => {
  await user.open("crowd");
  assert.deepEqual(await user.texts("#problems:not([hidden]) h3"), [
    "Errors · 1",
    "Oscillation · 1",
    "Lost changes · 1",
    "Unhandled messages · 1",
    "Requests that expired · 1",
    "Requests that never had a route · 3",
  ]);
  for (const [link, agent, event] of [
    ["the curse backfires", 77, /error: .*the curse backfires/],
    ["crouch ⇄ stand", 66, /oscillates between/],
    ["to vault: inadmissible", 44, /change to vault lost/],
    ["whistle", 55, /message whistle unhandled/],
    ["swim", 33, /request swim expired/],
    ["fly", 1, /request fly refused, no route/],
    ["fly", 280, /request fly refused, no route/],
  ]) {
    await user.click("#problems a", link);
    assert.match(await user.place(), new RegExp(`recruit #${agent} `));
    assert.match(await user.text("#events .now"), event);
  }
  await user.click("#show-problems");
  assert.deepEqual(await user.texts("#problems:not([hidden])"), []);
});

it("flags an error in red, over the flag of the message that caused it", async () => {
  await user.open("crowd");
  await user.type("#filter", "#77");
  assert.ok((await user.colours(3, 0.4, 0.6)).includes("rgb(196, 48, 43)"));
});

it("lists a backlog among the problems", async () => {
  await user.open("backlog");
  await user.click("#problems a", "messages pile up");
  assert.match(await user.text("#events .now"), /a backlog of \d+ messages keeps growing/);
  assert.match(await user.text("#why .messages"), /and \d+ more messages$/);
});

it("shows all agents again after Esc in the filter, with the chosen one in sight", async () => {
  await user.open("crowd");
  await user.type("#filter", "#250");
  assert.equal(await user.text("#labels b"), "recruit #250");
  await user.press("Escape");
  assert.equal(await user.value("#filter"), "");
  assert.ok((await user.texts("#labels b")).includes("recruit #249"));
  await assertChosenIsInSight();
});

it("keeps the chosen agent in sight while the others scroll", async () => {
  await user.open("crowd", "#agent=7");
  await user.eventually(async () => {
    await user.scroll("#rows", 2000);
    assert.ok(!(await user.texts("#labels b")).includes("recruit #8"));
  });
  await user.eventually(assertChosenIsInSight);
  assert.equal(await user.text("#labels .selected b"), "recruit #7");
});
