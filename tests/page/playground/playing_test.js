// The graph, the controls, time, the prompt and the playtest.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { it } = require("node:test");
const user = require("../support/playground");

const ROBOT = user.machine(`  name = "robot", start = "idle",
  params = { load = 0, wet = false, kick = lode.trigger(1) },
  requests = { asleep = {} },
  on = { say = function(_, _, words) print("it says " .. words.text) end },
  rules = { { to = "rusty", when = "wet" } },
  states = {
    idle = { to = "sleeping", rules = { { to = "tired", when = "load > 50" } } },
    tired = { rules = { { to = "idle", when = "kick and load <= 50" } } },
    sleeping = { tags = "asleep" },
    rusty = {},
  },`);

const stepsTo = async (state) => {
  await user.click("#step");
  await user.sees("#picture .lit", new RegExp(`^${state}`));
};

it("has a working control for each kind of input", async () => {
  await user.paused(ROBOT);
  await user.enter('[aria-label="Data for say"]', '{ text = "hello" }');
  await user.click('[type="range"]', "", { share: 0.95 });
  await stepsTo("tired");
  assert.match(await user.text("#log"), /it says hello/);
  await user.enter('[aria-label="Value of load"]', "7");
  await user.click("#inputs button", "kick");
  await stepsTo("idle");
  await user.click("#inputs button", "asleep");
  await stepsTo("sleeping");
  await user.click('#inputs [role="switch"]');
  await stepsTo("rusty");
  assert.match(await user.text("#why .values"), /load = 7.*wet = true/);
});

it("plays, pauses and steps by keys, and plays faster at a higher speed", async () => {
  await user.paused(ROBOT);
  await user.withControl(".");
  await user.atTick(2);
  await user.page.select("#speed", "20");
  const began = Date.now();
  await user.withControl("Enter");
  await user.eventually(async () => assert.ok((await user.tick()) > 600));
  await user.withControl("Enter");
  await user.page.select("#speed", "1");
  assert.ok((await user.tick()) / 60 > (Date.now() - began) / 1000, "no faster than real time");
  assert.equal(await user.text("#run"), "Play");
});

it("goes to a state's line at a click on it, and zooms the graph", async () => {
  await user.paused(ROBOT);
  await user.sees("#picture .state", /sleeping/);
  const { width } = await user.boxOf("#picture .state", "sleeping");
  await user.click("#picture .state", "sleeping");
  assert.match(await user.text(".cm-activeLine"), /sleeping = /);
  assert.match(await user.text(".cm-line.lit"), /^ *idle = /);
  await user.click("#picture-out");
  assert.ok((await user.boxOf("#picture .state", "sleeping")).width < 0.8 * width);
});

it("draws parents and layers, and a handler's move once it was made", async () => {
  await user.choose("examples", "mech");
  await user.sees("#picture", /layer torso/);
  await user.choose("examples", "miner");
  await user.sees("#picture .travelled, #picture .taken", /change/);
});

it("opens a machine of 199 states around its current state", async () => {
  await user.paused(`local states = {}
for i = 1, 199 do states[i] = { name = "s" .. i, seconds = 9, transit = "s" .. i % 199 + 1 } end
return require("lodestate").machine { start = "s7", states = states }`);
  assert.equal(await user.text("#around:not([hidden]) :is(.centre b, .node .chip)"), "s7|s6|s8");
  await user.click("#show-whole");
  await user.eventually(async () =>
    assert.equal((await user.texts("#picture .state")).length, 199),
  );
});

it("goes back in time, owners and all, and plays on from there", async () => {
  await user.paused(`local steps = 0
function count() return steps end
return require("lodestate").machine { start = "a", update = function() steps = steps + 1 end,
  states = { a = { seconds = 0.5, transit = "b", on = { skip = "c" } }, b = {}, c = {} } }`);
  await user.ask(":tick 59");
  await user.atTick(60);
  await user.enter("#tick", "10");
  await user.sees("#banner:not([hidden])", /This is tick 10\./);
  assert.match(await user.text("#why h2"), /is in a$/);
  await user.click("#leave");
  await user.sees("#banner[hidden], #why h2", /\|machine #1 is in b$/);
  await user.page.focus("#scrubber");
  await user.press("p");
  await user.pressWithShift("ArrowLeft");
  await user.sees("#banner:not([hidden])", /This is tick 20\./);
  await user.click("#inputs button", "skip");
  await stepsTo("c");
  await user.ask("count()");
  await user.sees("#log", /count\(\)21$/);
  await user.click('[data-view="events"]');
  assert.doesNotMatch(await user.text("#events"), /by transit/);
  await user.click('[data-view="why"]');
});

// Its ticks are so slow that some are nearly always on their way when the user does something.
const SLUGGARD = `local function dawdle()
  local began = os.clock()
  while os.clock() < began + 0.05 do end
end
return require("lodestate").machine { start = "early", update = dawdle, params = { awake = false },
  states = { early = { seconds = 0.1, transit = "late" }, late = {} } }`;

it("stays where the user went back to, although ticks were still being played", async () => {
  await user.running(SLUGGARD);
  await user.sees("#why h2", /is in late$/);
  await user.page.focus("#scrubber");
  await user.press("Home");
  await user.sees("#banner:not([hidden])", /This is tick 0\./);
  assert.equal(await user.place(), "0: machine #1 is in early");
});

it("keeps its controls right after a restart that overtook an input", async () => {
  await user.running(SLUGGARD);
  await user.sees("#why h2", /is in late$/);
  await user.page.$$eval('#restart, #inputs [role="switch"]', (all) => {
    for (const each of all.reverse()) each.click();
  });
  await user.eventually(async () => assert.equal(await user.page.$("#inputs :checked"), null));
});

it("plays the same input again with a changed text", async () => {
  await user.paused(ROBOT);
  await user.enter('[aria-label="Value of load"]', "60");
  await stepsTo("tired");
  await user.typeAfter("rusty = {", " busy = {},");
  await user.typeAfter('rules = { { to = "rusty"', "");
  await user.press("ArrowLeft", "ArrowLeft");
  await user.page.keyboard.type(', { to = "busy", when = "load == 60 and is(\'idle\')" }');
  await user.sees("#picture", /load == 60/);
  assert.equal(await user.text("#picture .lit"), "tired");
  await user.click("#replay");
  await user.sees("#picture .lit", /^busy/);
  assert.equal(await user.tick(), 2);
});

it("replays every tick, although one fails and Replay is pressed twice", async () => {
  const failing = ROBOT.replace("idle = {", "idle = { timeline = { { 0.1, error } },");
  await user.running(failing, [
    { kind: "tick", value: 30 },
    { kind: "set", agent: 1, name: "wet", value: true },
    { kind: "tick", value: 5 },
  ]);
  await user.page.$eval("#replay", (button) => [button.click(), button.click()]);
  await user.sees("#watching:not([aria-busy]) #why", /entered at tick 31/);
  assert.equal(await user.place(), "35: robot #1 is in rusty");
  assert.equal((await user.texts("#log .failure")).length, 1);
});

it("has the commands of the prompt, with completion and history", async () => {
  await user.paused(ROBOT);
  await user.ask(":why");
  await user.sees("#log", /robot #1 is in idle.*load > 50/);
  await user.type("#line", "agent:stat");
  await user.press("Tab");
  await user.eventually(async () => assert.match(await user.value("#line"), /^agent:state/));
  await user.press("Escape", "ArrowUp");
  assert.equal(await user.value("#line"), ":why");
  await user.ask("nothing()");
  await user.sees("#log .failure", /attempt to call a nil value/);
});

it("pauses at a handler's error, and shows it on its line", async () => {
  await user.follow(
    user.machine(
      'start = "a", states = { a = { update = function(owner)\nreturn owner.x + 1 end } }',
    ),
  );
  await user.sees("#findings .failure", /:4 .*arithmetic on a nil value/);
  assert.equal(await user.text("#run"), "Play");
});

it("finds a planted bug by one button, and shows its game in the timeline", async () => {
  await user.paused(`local lode = require "lodestate"
local Door = lode.machine { name = "door", start = "shut", params = { locked = false },
  on = { lock = function(_, agent) agent:set("locked", true) end },
  states = { shut = { on = { push = { to = "open", when = "not locked" } } }, open = {} } }
return Door, function(world)
  local promises = { ["a locked door is shut"] = "not (locked and is('open'))" }
  return { door = world:spawn(Door, {}), playtest = { always = promises, inputs = { locked = false } } }
end`);
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: broken: a locked door is shut/);
  assert.match(await user.text("#log"), /send push.*send lock/);
  await user.sees("#picture .lit, #why .values", /^open\|locked = true/);
  await user.click("#leave");
  await user.sees("#picture .lit", /^shut/);
});

const TILL = user.machine(`  name = "till", start = "open", params = { paid = 0 },
  states = { open = { on = { pay = "paying" } }, paying = { seconds = 0.5, transit = "open",
    enter = function(_, agent) agent:set("paid", agent:get("paid") + 1) end } },`);
const PROMISING_TILL = `${TILL.replace("return", "local Till =")}
return Till, function(world)
  return { till = world:spawn(Till, {}), playtest = { always = { "paid <= 1" } } }
end`;

it("says that a playtest had no promises, and adds a place for them", async () => {
  await user.paused(TILL);
  await user.click("#playtest");
  await user.sees("#toast", /no error and no stuck agent.*give it promises/);
  await user.click("#toast button", "Add promises");
  await user.page.keyboard.type('"paid <= 1"');
  await user.sees("#run", /Play/);
  await user.atTick(0);
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: broken: paid <= 1/);
});

it("keeps the input when the code that makes the agents is edited", async () => {
  await user.paused(PROMISING_TILL);
  await user.click("#inputs button", "pay");
  await user.ask(":tick 3");
  await user.atTick(4);
  await user.typeAfter("function(world)", " world:spawn(Till, {})");
  await user.sees("#agent", /till #2/);
  await user.eventually(async () => assert.equal(await user.place(), "4: till #1 is in paying"));
});

it("tries a fix at once while a playtest's failure is shown", async () => {
  await user.paused(`local price = 1
${PROMISING_TILL.replace("+ 1", "+ price").replace("always =", "games = 40, always =")}`);
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: broken/);
  await user.click("#replay");
  await user.sees("#playtest, #banner:not([hidden])", /^Playtest\|Playtest: broken/);
  await user.typeAfter("local price", " * 0");
  await user.sees("#toast", /no failure in 40 games/);
  await user.sees("#watching:not(.idle, .recording) #why h2", /^till #1/);
});

it("plays and steps through a playtest's failure with the main buttons", async () => {
  await user.paused(PROMISING_TILL.replace("paid <= 1", "paid <= 1 or is('paying')"));
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: broken/);
  await user.enter("#tick", "3");
  await user.click("#step");
  assert.deepEqual([await user.tick(), await user.text("#run")], [4, "Play"]);
  await user.click("#run");
  await user.sees("#run, #why .values", /^Play\|paid = 2/);
  await user.sees("#banner:not([hidden])", /^Playtest: broken/);
});

it("comes back from a playtest to the agent that the controls are for", async () => {
  await user.paused(PROMISING_TILL.replace("{ till =", "{ spare = world:spawn(Till, {}), till ="));
  await user.page.select("#agent", "2");
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: broken/);
  await user.click("#leave");
  await user.sees("#watching:not(.idle, .recording) #why h2", /^till #2/);
  assert.equal(await user.value("#agent"), "2");
});

it("pauses a game that is played by hand when it breaks a promise, and only once", async () => {
  await user.running(PROMISING_TILL);
  await user.enter('[aria-label="Value of paid"]', "1");
  await user.click("#inputs button", "pay");
  await user.sees("#findings .failure", /till #1 broke the promise: paid <= 1/);
  await user.sees("#run, #views-bar button:last-child", /^Play\|Problems \(1\)$/);
  const tick = await user.tick();
  await user.ask(":tick 50");
  await user.atTick(tick + 50);
  assert.equal((await user.texts("#log .failure")).length, 1);
});

it("says that the past ran on an older text, and reloads on the way back", async () => {
  await user.paused(ROBOT);
  await user.ask(":tick 9");
  await user.atTick(10);
  await user.enter("#tick", "5");
  await user.sees("#banner:not([hidden])", /This is tick 5\. Play/);
  await user.typeAfter("rusty = {", " oiled = {},");
  await user.sees("#banner:not([hidden])", /This is tick 5\. It ran on an older text/);
  await user.click("#leave");
  await user.sees("#picture", /oiled/);
  assert.equal(await user.tick(), 10);
});

it("plays the machines of the dungeon, and gives each agent its own controls", async () => {
  await user.choose("examples", "dungeon");
  await user.sees("#why h2", /^hero #/);
  await user.eventually(async () => assert.ok((await user.tick()) > 60));
  assert.equal(await user.text("#findings .failure, #log .failure"), "");
  const [controls, other] = [await user.text("#inputs"), (await user.texts("#agent option"))[1]];
  await user.page.select("#agent", other.match(/#(\d+)/)[1]);
  await user.sees("#why h2", new RegExp(`^${other}`));
  await user.eventually(async () => assert.notEqual(await user.text("#inputs"), controls));
});

const movesIn = (trace) =>
  trace.split("\n").flatMap((line) => {
    const [kind, who, to] = line.startsWith("[") ? JSON.parse(line) : [];
    return kind === "move" ? `${who} ${to}` : kind === "tick" ? who : [];
  });

for (const file of fs.readdirSync("examples").filter((name) => name.endsWith(".lua"))) {
  const name = file.slice(0, -4);
  it(`runs ${name} as the command does`, async () => {
    const trace = user.path(`${name}.jsonl`);
    const printed = user.run("LODESTATE", "run", "--record", trace, name);
    await user.choose("examples", name);
    await user.eventually(async () => {
      assert.match(await user.text("#tabs"), new RegExp(`^${file}`));
      assert.equal(await user.text("#watching.idle, #findings .failure, #log .failure"), "");
      assert.ok((await user.tick()) > 0);
    });
    await user.click("#run-script");
    await user.sees("#banner:not([hidden])", /as a script/);
    assert.deepEqual(await user.texts("#log > div"), printed.replace(/\n$/, "").split("\n"));
    assert.deepEqual(
      movesIn(await user.save("The trace")),
      movesIn(fs.readFileSync(trace, "utf8")),
    );
  });
}
