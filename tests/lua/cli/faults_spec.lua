-- The command on a full disk, with few open files, and at Ctrl-C.
local command = require "support.command"
local transcript = require "support.transcript"
local run, expect, write, quote = command.run, command.expect, command.write, command.quote

teardown(command.clean)

describe("on a full disk", function()
  it("every command says so and exits with 1", function()
    local long = write("long.lua", 'print(("x"):rep(1e5))')
    local lines = {
      "graph soldier",
      "route soldier standing down",
      "check boss",
      "check --json boss",
      "repl guard",
      "run " .. quote(long),
      "--version",
      "graph --help",
    }
    for _, line in ipairs(lines) do
      local shell = transcript.fill_disk_after(0) .. "echo :why | %s %s 2>&1 >%s; echo status $?"
      local said = command.shell(shell:format(command.program, line, quote(command.path("out"))))
      if line:find("json") and not pcall(require, "cjson") then
        expect(said, "status 1")
      else
        expect(said, "error: cannot write the output: ", "status 1")
      end
    end
  end)
end)

describe("run --record", function()
  it("closes the trace of a world that is closed", function()
    local path = write("many.lua", 'for _ = 1, 100 do require("lodestate").world():close() end')
    local result =
      run { "run", "--record", command.path("t.jsonl"), path, before = "ulimit -n 32;" }
    assert.equal(0, result.status, result.err)
    expect(result.err, "recorded 100 worlds")
  end)
end)

describe("Ctrl-C", function()
  -- The handler's shell sends the signal to its parent, which is the command.
  local GAME = [[
    if jit then jit.off() end
    local lode = require "lodestate"
    local world = lode.world { on_error = function() end }
    local function update()
      if world:ticks() == 3 then io.popen("kill -INT $PPID"):close() end
      %s
    end
    world:spawn(lode.machine { start = "a", states = { a = { update = update } } }, {})
    local function play() while true do pcall(world.tick, world, 1) end end
    %s]]

  it("stops a script that catches every error", function()
    for _, parts in ipairs {
      { "", "while true do world:tick(1) end" },
      { "", "play()" },
      { "while world:ticks() >= 3 do end", "play()" },
    } do
      local path = write("game.lua", GAME:format(parts[1], parts[2]))
      local result = run { "run", path, before = "timeout -s KILL 60" }
      assert.equal(1, result.status)
      assert.matches("game.lua:%d+: error: [^\n]*interrupted", result.err)
    end
  end)

  it("is reported with its place, also where LuaJIT's compiler is on", function()
    local game = GAME:gsub("if jit then jit.off%(%) end", "")
    local slow = "while world:ticks() >= 3 do io.write() end"
    local path = write("game.lua", game:format(slow, "while true do world:tick(1) end"))
    local result = run { "run", path, before = "timeout -s KILL 60" }
    assert.equal(1, result.status)
    assert.matches("game.lua:%d+: error: [^\n]*interrupted", result.err)
  end)
end)
