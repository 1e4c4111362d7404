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

const sees = (selector, pattern) =>
  user.eventually(async () => assert.match(await user.text(selector), pattern));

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
