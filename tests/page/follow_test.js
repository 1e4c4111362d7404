// lodestate inspect --follow, with a game that is still running.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { it } = require("node:test");
const user = require("./support/session");

function start(program, ...words) {
  const line = `exec ${user.commandLine(program, words)}`;
  return spawn("sh", ["-c", line], { stdio: ["pipe", "pipe", "inherit"] });
}

const { sees } = user;

// Runs a test with a server, and a game that has played these lines.
async function withGame(name, lines, test) {
  const trace = user.path(`${name}.jsonl`);
  const server = start("LODESTATE", "inspect", "--follow", trace);
  const game = start("LUA", "tests/page/support/game.lua", trace, "lamp");
  try {
    game.stdin.write(lines);
    await user.visit(String(await once(server.stdout, "data")).match(/http:\S+/)[0]);
    await test(game);
  } finally {
    server.kill();
    game.kill();
  }
}

it("says that a game has stopped writing, and no longer calls it live", async () => {
  await withGame("killed", "10\n", async (game) => {
    await sees("#live, #time", /^live\|1.00 s$/);
    game.kill("SIGKILL");
    await sees("#live, #notice", /^end\|The game has stopped writing/);
  });
});

it("keeps up with a game of 70,000 ticks after the page is reloaded", async () => {
  await withGame("late", "70000\n", async (game) => {
    await sees("#time", /^7000.00 s$/);
    await user.eventually(() => assert.match(user.page.url(), /#agent=1$/));
    await user.page.reload();
    await sees("#time", /^7000.00 s$/);
    game.stdin.write("10\n");
    await sees("#time, #complaint", /^7001.00 s\|$/);
    await user.press("ArrowLeft");
    await user.eventually(() => assert.match(user.page.url(), /tick=70009$/));
    await user.page.reload();
    await sees("#time, #complaint", /^7000.90 s\|$/);
  });
});

it("goes back to the game by the live button after a click on an event of the last tick", async () => {
  await withGame("clicked", "10\n", async (game) => {
    await sees("#time", /^1.00 s$/);
    await user.click("#event-rows > div", "by transit");
    await user.click("#live");
    game.stdin.write("5\n");
    await sees("#time", /^1.50 s$/);
    await user.press("g");
    await sees("#picture .lit", /^on/);
  });
});

it("keeps the selection and the focus while the game goes on", async () => {
  await withGame("copied", "3\nbreak\n3\n", async (game) => {
    await sees("#summary, #problems a", /6 ticks.*the bulb is broken/);
    await user.click("#problems a");
    await user.page.focus("#problems a");
    await user.page.$eval("#why .error div", (line) => getSelection().selectAllChildren(line));
    game.stdin.write("30\n");
    await sees("#summary", /36 ticks/);
    const [selected, focused] = await user.page.evaluate(() => [
      `${getSelection()}`,
      document.activeElement.textContent,
    ]);
    assert.match(selected, /the bulb is broken/);
    assert.match(focused, /the bulb is broken/);
  });
});

it("keeps up with a running game, and starts afresh when the game does", async () => {
  const trace = user.path("live.jsonl");
  const server = start("LODESTATE", "inspect", "--follow", trace);
  let game;
  try {
    const [url] = String(await once(server.stdout, "data")).match(/http:\S+/);
    await user.visit(url);
    await sees("#notice", /^Waiting for the game/);

    game = start("LUA", "tests/page/support/game.lua", trace, "lamp");
    game.stdin.write("10\n");
    await sees("#why h2", /^lamp #1 moves off → on$/);
    game.stdin.write("flicker\n5\n");
    await sees("#time", /^1.50 s$/);
    await sees("#problems a", /^flicker/);

    await user.press("ArrowLeft");
    game.stdin.write("10\n");
    await sees("#summary", /25 ticks/);
    assert.equal(await user.tick(), 14, "a page that has left the end stays where it is");
    await user.click("#live");
    game.stdin.end("5\n");
    await sees("#time", /^3.00 s$/);
    await sees("#notice", /^The recording has ended/);

    game = start("LUA", "tests/page/support/game.lua", trace, "torch");
    game.stdin.write("100\n");
    await sees("#summary, #labels b, #time", /^1 agent · 10 moves · 100 ticks\|10.00 s\|torch #1$/);
    assert.equal(await user.text("#problems a"), "");

    server.kill("SIGINT");
    assert.deepEqual(await once(server, "exit"), [0, null]);
    await sees("#notice", /^The server does not answer/);
  } finally {
    server.kill();
    game?.kill();
  }
});
