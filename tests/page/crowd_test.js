// Finding the few agents that matter among three hundred.
const assert = require("node:assert/strict");
const fs = require("node:fs");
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
    ["crouch ⇄ stand", 66, /^\d+→ crouch/],
    ["to vault: inadmissible", 44, /change to vault lost/],
    ["whistle", 55, /message whistle unhandled/],
    ["swim", 33, /request swim refused, no route/],
    ["dig", 99, /request dig expired/],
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

it("lists the backlog of a trace of format 2 among the problems", async () => {
  const lines = [
    { lodestate: "trace", format: 2 },
    ["tick", 0, 0],
    ["machine", 1, { name: "door", states: [{ name: "shut" }] }],
    ["agent", 1, 1, "shut", "spawn"],
    ["tick", 1, 0.1],
    ["backlog", 1, 16],
    ["end"],
  ];
  fs.writeFileSync(
    user.path("backlog.jsonl"),
    lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  await user.openTrace(user.path("backlog.jsonl"));
  await user.click("#problems a", "messages pile up");
  assert.match(await user.text("#events .now"), /a backlog of 16 messages keeps growing/);
});

it("counts a request once if it expired and never had a route", async () => {
  await user.open("crowd");
  assert.deepEqual(
    (await user.texts("#problems a span")).filter((name) => name === "swim"),
    ["swim"],
  );
  assert.equal(await user.text("#show-problems"), "8 problems");
});

it("leads from an oscillation to the move with which it began", async () => {
  await user.open("crowd");
  await user.click("#problems a", "crouch ⇄ stand");
  assert.equal(await user.place(), "19: recruit #66 moves stand → crouch");
  await user.enter("#find", "oscillates");
  assert.ok((await user.tick()) > 19);
  await user.click("#events .now a", "began");
  assert.equal(await user.tick(), 19);
});

it("keeps its place in a row of problems after a step in time", async () => {
  await user.open("crowd");
  await user.click("#problems a", "fly");
  await user.press("ArrowRight");
  await user.click("#problems a", "fly");
  assert.match(await user.place(), /recruit #280 /);
});

it("finds an agent by its number, alone or with other words", async () => {
  await user.open("crowd");
  await user.enter("#find", "#250");
  assert.match(await user.place(), /recruit #250 /);
  await user.enter("#find", "#7 pron");
  assert.deepEqual(
    [await user.text("#found"), await user.place()],
    ["1 of 1", "5: recruit #7 moves stand → prone"],
  );
});

it("shows each agent's number, and why, in a narrow window", async () => {
  await user.inWindow(700, 720, async () => {
    await user.open("crowd", "#agent=250&tick=3");
    const [label, number] = [
      await user.boxOf("#labels .selected b"),
      await user.boxOf("#labels .selected .number"),
    ];
    assert.ok(number.width > 20 && number.right <= label.right + 1, "the number is cut off");
    assert.ok((await user.boxOf("#why .verdict")).bottom < 720, "why is off the screen");
  });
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
