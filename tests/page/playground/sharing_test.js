// Files, links, and how the page looks.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const { it } = require("node:test");
const { inflateSync } = require("node:zlib");
const user = require("../support/playground");

const DOOR = user.machine(
  'name = "door", start = "shut", states = { shut = { on = { push = "open" } }, open = {} }',
);

it("is one file of at most 8 MB, with the licences of what it holds", () => {
  const page = fs.readFileSync(new URL(user.PAGE), "utf8");
  assert.ok(Buffer.byteLength(page) <= 8e6);
  const holders = ["Lua.org", "@codemirror/view", "Mark Pulford", "Clark Cooper", "Rich Felker"];
  for (const name of [...holders, "Eclipse Public License - v 2.0"]) {
    assert.ok(page.match(/<summary>Licences.*?<\/details>/s)[0].includes(name), name);
  }
});

it("opens a Lua machine with the file that it requires, as Windows saves them", async () => {
  await user.upload({
    "brain.lua":
      '\ufeffreturn require("lodestate").machine {\r\n  start = "hungry", states = require "a_states" }\r\n',
    "a_states.lua": "return {\r\n  hungry = {},\r\n}\r\n",
  });
  await user.sees("#picture .lit", /^hungry/);
  assert.equal(await user.text("#tabs button"), "brain.lua|a_states.lua");
});

it("gives another file's machine none of the input that the last one had", async () => {
  const nameless = (start) =>
    user.machine(`start = "${start}", states = { ${start} = { on = { go = "gone" } }, gone = {} }`);
  await user.upload({ "one.lua": nameless("first"), "two.lua": nameless("second") });
  await user.sees("#watching:not(.idle) #why h2", /is in first$/);
  await user.click("#inputs button", "go");
  await user.sees("#why h2", /is in gone$/);
  await user.click("#tabs button", "two.lua");
  await user.click("#run-file");
  await user.sees("#picture .state", /second/);
  assert.match(await user.text("#why h2"), /is in second$/);
});

it("opens a Gem folder that is dropped on it", async () => {
  await user.dropFolder({
    "mod/soldier.ext": '(include "parts/all.inc")',
    "mod/parts/all.inc": fs.readFileSync("examples/soldier.ext", "utf8"),
  });
  await user.sees("#tabs button", /parts\/all\.inc/);
  await user.sees("#inputs", /Requests.*down/);
  await user.click("#inputs .buttons button", "down");
  await user.sees("#why", /rifleman #1 is in prone/);
});

it("opens a trace of each format, and names the line of a damaged one", async () => {
  for (const [format, who] of Object.entries({ 1: /^sentry/, 2: /^fighter/, 3: /^fighter/ })) {
    await user.upload({
      [`${format}.jsonl`]: fs.readFileSync(`tests/lua/fixtures/format-${format}.jsonl`),
    });
    await user.sees("#banner:not([hidden])", new RegExp(`the trace ${format}.jsonl`));
    assert.match(await user.text("#why h2"), who);
    await user.sees("#picture .lit", /\w/);
  }
  await user.upload({
    "bad.jsonl": '{"lodestate":"trace","format":2}\n["tick",0,0]\n["stay",1,1]\n',
  });
  await user.sees("#toast", /bad\.jsonl:3: value 2/);
});

it("saves the text, the diagram, and a trace that inspect opens", async () => {
  await user.paused(DOOR);
  await user.click("#inputs button", "push");
  await user.click("#step");
  await user.atTick(2);
  assert.equal(await user.save("The text"), DOOR);
  assert.match(await user.save("The diagram"), /<svg.*on push.*<\/svg>/s);
  fs.writeFileSync(user.path("saved.jsonl"), await user.save("The trace"));
  assert.match(user.run("LODESTATE", "inspect", user.path("saved.jsonl")), /1 agent, 1 move/);
});

async function copyLink(words) {
  await user.click("#share");
  await user.sees("#link-dialog[open]", words);
  const link = await user.value("#link");
  await user.press("Escape");
  return link;
}

async function openElsewhere(link) {
  await user.afresh();
  await user.visit(link);
}

it("shares the text and the game by a link", async () => {
  await user.paused(DOOR);
  await user.typeAfter("require", " -- Зима");
  await user.click("#inputs button", "push");
  await user.click("#step");
  await user.atTick(2);
  const link = await copyLink(/the input of this game/);
  await openElsewhere(link);
  await user.sees("#picture .lit", /^open/);
  assert.deepEqual([await user.tick(), await user.text("#run")], [2, "Play"]);
  assert.match(await user.source(), /-- Зима/);
  await user.page.evaluate((hash) => location.assign(hash), new URL(link).hash.slice(0, -20));
  await user.sees("#toast", /cut short or damaged/);
});

it("shows the sender of an edited game what its link shows, and gives no old text away", async () => {
  await user.paused(
    user.machine(`  name = "door", start = "shut", states = { open = {},
  shut = { on = { push = "open" } } } -- secret`),
  );
  await user.click("#inputs button", "push");
  await user.ask(":tick 2");
  await user.atTick(3);
  await user.typeAfter("secret", "");
  await user.press(...Array('open" } } } -- secret'.length).fill("Backspace"));
  await user.page.keyboard.type('ajar" } }, ajar = {} }');
  await user.sees("#picture .state", /ajar/);
  assert.equal(await user.place(), "3: door #1 is in open");
  const link = await copyLink(/played again on your edited text/);
  assert.equal(await user.place(), "3: door #1 is in ajar");
  assert.doesNotMatch(`${inflateSync(Buffer.from(link.split("=").pop(), "base64url"))}`, /secret/);
  await openElsewhere(link);
  await user.eventually(async () => assert.equal(await user.place(), "3: door #1 is in ajar"));
});

it("opens a link at the agent and the tick that its sender was looking at", async () => {
  await user.paused(`${DOOR.replace("return", "local Door =")}
return Door, function(world)
  return { front = world:spawn(Door, {}), back = world:spawn(Door, {}) }
end`);
  await user.page.select("#agent", "2");
  await user.ask(':tick 9');
  await user.ask('back:send("push")');
  await user.ask(':tick 10');
  await user.atTick(20);
  await user.enter("#tick", "4");
  await user.sees("#banner:not([hidden])", /This is tick 4\./);
  await openElsewhere(await copyLink(/the tick that you went back to/));
  await user.sees("#banner:not([hidden])", /This is tick 4\./);
  assert.equal(await user.place(), "4: door #2 is in shut");
  await user.click("#leave");
  await user.eventually(async () => assert.equal(await user.place(), "20: door #2 is in open"));
});

it("shares the failure that a playtest found, at the chosen tick", async () => {
  const jams = 'open = { timeline = { { 0.5, function() error("jam") end } } }';
  await user.paused(DOOR.replace("open = {}", jams));
  await user.click("#playtest");
  await user.sees("#banner:not([hidden])", /^Playtest: error: .* in open/);
  await user.enter("#tick", "7");
  await openElsewhere(await copyLink(/opens on its playtest/));
  await user.sees("#banner:not([hidden])", /^Playtest: error: .* in open/);
  assert.deepEqual([await user.tick(), await user.text("#run")], [7, "Play"]);
});

it("keeps a hostile link's script from the page and the network, and its names as text", async () => {
  let requests = 0;
  const server = http
    .createServer((_, response) => response.end(`${++requests}`))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `http://127.0.0.1:${server.address().port}/`;
  const markup = `<img src=${address} onerror=window.isReached=1>`;
  try {
    await user.paused(`local name = "${markup}"
print(name, window, document, js, fetch, (pcall(require, "js")), (pcall(os.execute, "true")), (io.open("${address}")))
return require("lodestate").machine { name = name, start = name, params = { x = 0 },
  on = { [name] = function() error(name) end }, requests = { [name] = {} }, states = { [name] = { tags = name } } }`);
    await user.click("#inputs .messages button");
    await user.click("#step");
    await user.sees("#findings .failure", /<img/);
    await user.sees("#picture text", /<img/);
    assert.match(
      await user.text("#log"),
      /onerror=window.isReached=1>\tnil\tnil\tnil\tnil\tfalse\tfalse\tnil/,
    );
    assert.ok((await user.text("#why h2")).includes(markup));
    await user.ask(
      `require("playground.worker").trace('{"format":3}\\n["move",1,"${markup}"]\\n')`,
    );
    await user.sees("#toast", /The trace cannot be shown/);
    assert.deepEqual(
      await user.page.evaluate(() => [
        document.querySelectorAll("img:not(.cm-widgetBuffer)").length,
        "isReached" in window,
      ]),
      [0, false],
    );
    assert.equal(requests, 0);
  } finally {
    server.close();
  }
});

it("shows all its parts at 1280 x 720, and needs no sideways scrolling in a narrow window", async () => {
  await user.choose("examples", "welcome");
  await user.sees("#picture .lit", /patrol/);
  const outside = (width, height) =>
    user.page.$$eval(
      "header button:not(.menu *), #editor, #line, #picture, #inputs input, #why h2, #lanes",
      (all, right, bottom) =>
        all.flatMap((each) => {
          const box = each.getBoundingClientRect();
          return box.width > 15 &&
            box.height > 15 &&
            box.left >= 0 &&
            box.right <= right &&
            box.bottom <= bottom
            ? []
            : each.id || each.textContent;
        }),
      width,
      height,
    );
  await user.inWindow(1280, 720, () =>
    user.eventually(async () => assert.deepEqual(await outside(1280, 720), [])),
  );
  await user.inWindow(500, 800, () =>
    user.eventually(async () => assert.deepEqual(await outside(500, 1e4), [])),
  );
});

it("can be worked by the keyboard alone", async () => {
  const focused = () =>
    user.page.evaluate(
      () =>
        document.activeElement.id ||
        document.activeElement.ariaLabel ||
        document.activeElement.textContent,
    );
  const tabTo = async (wanted) => {
    for (let count = 0; count < 60 && (await focused()) !== wanted; count++) {
      if (/leaves the editor/.test(await focused())) await user.press("Escape");
      await user.press("Tab");
    }
    assert.equal(await focused(), wanted);
  };
  await user.afresh();
  await tabTo("examples");
  await user.press("ArrowDown", "ArrowDown", "Enter");
  await user.sees("#picture .lit", /^off/);
  await tabTo("press");
  await user.press("Enter");
  await user.sees("#picture .lit", /^lit/);
  await tabTo("scrubber");
  await user.press("Home");
  await user.sees("#picture .lit", /^off/);
});
