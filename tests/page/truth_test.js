// The page says what agent:why() said, for every agent at every tick of every example.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { it } = require("node:test");
const user = require("./support/session");

// Runs in the page. Thousands of real key presses would take minutes, so these are events.
function readEveryTick(count) {
  const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
  const text = (parent, selector) => parent?.querySelector(selector)?.textContent;
  const rows = (parent, group) =>
    [...(parent?.querySelectorAll(`.${group} tr:has(.name)`) ?? [])].map((row) => [
      text(row, ".name b") ?? "",
      text(row, ".verdict"),
      text(row, ".words > span"),
      ...(group === "lost" ? [Number(text(row, ".words > .faint").match(/\d+/))] : []),
    ]);
  const read = (section) => {
    const standing = section.querySelector(".standing");
    return {
      layer: text(section, "h2").match(/ › (\S+)/)?.[1],
      state: text(section, "h2 .chip:last-child"),
      time: parseFloat(text(standing, ".spent")),
      waiting: text(standing, ".waiting"),
      subset: text(standing, ".subset") ?? "subset default",
      paused: Boolean(text(standing, ".paused")),
      candidates: rows(standing, "candidates"),
      messages: rows(standing, "messages"),
      lost: rows(standing, "lost"),
    };
  };
  press("Home");
  const ticks = Array.from({ length: count }, () => {
    press("ArrowRight");
    const sections = [...document.querySelectorAll("#why section")].map(read);
    return { tick: Number(document.getElementById("tick").value), sections };
  });
  return JSON.stringify(ticks);
}

// Runs in the page. Laying out the other views takes most of the time, so they draw only now and then.
function thinOtherViews() {
  for (const view of [Timeline, Graph, EventList]) {
    const { render } = view.prototype;
    let calls = 0;
    view.prototype.render = function (...values) {
      if (calls++ % 41 === 0) render.apply(this, values);
    };
  }
}

// Lua's JSON cannot tell an empty list from an empty object.
const listOf = (value) => Object.values(value);

// The page shows a verdict as a badge, and leaves it out of the words that follow.
function shownRow([name, verdict, text, tick]) {
  const badge = verdict.replace("_", " ").replace("unasked", "not asked");
  const words = text.startsWith(badge) ? text.slice(badge.length).replace(/^:? /, "") : text;
  if (tick === undefined) return [name, badge, words];
  return [name, verdict === "moves" ? null : badge, words, tick];
}

function assertAgrees(shown, why, place) {
  const byWords = (rows) => rows.map(String).sort();
  assert.ok(Math.abs(shown.time - why.time) < 0.0051, `${place}: ${shown.time} s, not ${why.time}`);
  assert.deepEqual(
    { place, ...shown, time: 0, lost: byWords(shown.lost) },
    {
      place,
      ...why,
      time: 0,
      subset: `subset ${why.subset}`,
      candidates: listOf(why.candidates).map(shownRow),
      messages: listOf(why.messages).map(shownRow),
      lost: byWords(listOf(why.lost).map(shownRow)),
    },
  );
}

async function compareWorld({ trace, ticks }) {
  let compared = 0;
  await user.openTrace(trace);
  await user.page.evaluate(thinOtherViews);
  for (const id of new Set(ticks.flatMap(({ agents }) => Object.keys(agents)))) {
    await user.page.evaluate((hash) => {
      location.hash = hash;
      dispatchEvent(new HashChangeEvent("hashchange"));
    }, `#agent=${id}`);
    const shown = JSON.parse(await user.page.evaluate(readEveryTick, ticks.length));
    ticks.forEach(({ tick, agents: { [id]: whys } }, index) => {
      const { sections } = shown[index];
      const place = `agent ${id}, tick ${tick}`;
      assert.equal(shown[index].tick, tick);
      if (!whys) return;
      assert.equal(sections.length, whys.length, place);
      for (const why of whys) {
        assertAgrees(
          sections.find(({ layer }) => layer === why.layer),
          why,
          place,
        );
      }
      compared++;
    });
  }
  return compared;
}

const examples = fs.readdirSync("examples").filter((name) => name.endsWith(".lua"));

for (const script of [
  ...examples.map((name) => `examples/${name}`),
  "tests/page/support/brawl.lua",
]) {
  it(`agrees with why at every tick of ${script}`, async (test) => {
    const prefix = user.path(path.basename(script, ".lua"));
    user.run("LUA", "tests/page/support/whys.lua", script, prefix);
    let compared = 0;
    for (const { trace, ticks } of JSON.parse(fs.readFileSync(`${prefix}.json`, "utf8"))) {
      compared += await compareWorld({ trace, ticks: listOf(ticks) });
    }
    assert.ok(compared >= 10, `only ${compared} whys were compared`);
    test.diagnostic(`${compared} whys were compared`);
  });
}
