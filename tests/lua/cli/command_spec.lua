local command = require "support.command"
local run, expect, write = command.run, command.expect, command.write

teardown(command.clean)

describe("the command", function()
  it("has help with an example, and so has each subcommand", function()
    expect(run({ "--help" }).out, "run", "repl", "check", "route", "graph", "inspect", "Example")
    for _, name in ipairs { "run", "repl", "check", "route", "graph", "inspect" } do
      local result = run { name, "--help" }
      assert.equal(0, result.status)
      assert.matches("Examples?:%s.*lodestate " .. name .. " ", result.out)
    end
  end)

  it("tells its version", function()
    assert.equal("lodestate " .. require("lodestate").version .. "\n", run({ "--version" }).out)
  end)

  it("exits with 2 and shows the usage for a wrong command line", function()
    local lines =
      { {}, { "chek" }, { "run" }, { "route", "miner" }, { "run", "miner", "--record" } }
    for _, words in ipairs(lines) do
      local result = run(words)
      assert.same({ 2, "" }, { result.status, result.out })
      expect(result.err, "Usage: lodestate", "lodestate: error: ")
    end
  end)

  it("exits with 1 for a missing file, and names it", function()
    for _, name in ipairs { "run", "repl", "check", "graph" } do
      local result = run { name, "absent.lua" }
      assert.equal(1, result.status)
      expect(result.err, "error: cannot open absent.lua: No such file")
    end
  end)

  it("gives a game's script its own module, under whatever name the game has for it", function()
    command.shell("mkdir -p " .. command.quote(command.path("lib/lodestate")))
    write("lib/lodestate/init.lua", 'error("this folder is for LÖVE")')
    local forms = { 'require "lib.lodestate"', 'require "lib/lodestate/init"', "lodestate" }
    for _, form in ipairs(forms) do
      local text = ('return (%s).machine { start = "idle", states = { idle = {} } }'):format(form)
      for _, name in ipairs { "check", "repl" } do
        local result = run { name, write("game.lua", text) }
        assert.same({ 0, "" }, { result.status, result.err })
      end
    end
    expect(run({ "run", write("other.lua", 'require "my_lodestate"') }).err, "not found")
  end)

  it("names the examples when a bare word is none of them", function()
    expect(run({ "run", "minor" }).err, "the examples are miner, guard")
  end)
end)

describe("run", function()
  it("passes the words after the script on, options too", function()
    local path = write("args.lua", "print(arg[0], #arg, ...)")
    assert.equal(
      "args.lua\t4\ta b\t-h\t--seed\t\n",
      run({ "run", path, "a b", "-h", "--seed", "" }).out
    )
    assert.equal("args.lua\t2\t--record\t--\n", run({ "run", path, "--", "--record", "--" }).out)
  end)

  it("lets a script require the files beside it", function()
    write("neighbour.lua", "return 42")
    assert.equal("42\n", run({ "run", write("main.lua", 'print((require "neighbour"))') }).out)
  end)

  it("sends a Gem file on to the prompt", function()
    local result = run { "run", "examples/soldier.ext" }
    assert.equal(1, result.status)
    expect(result.err, "soldier.ext is a Gem file", "lodestate repl")
  end)

  it("does not record over a script", function()
    local text = 'require("lodestate").world()'
    local game, other = write("game", text), write("other.lua", text)
    for _, trace in ipairs { game, other } do
      local result = run { "run", "--record", trace, game }
      assert.same({ 1, text }, { result.status, command.read(trace) })
      expect(result.err, "--record takes the trace to write")
    end
  end)

  it("keeps the status that the script exits with", function()
    assert.equal(7, run({ "run", write("exit.lua", "os.exit(7)") }).status)
  end)

  it("reports an error with its place and the script's own stack", function()
    local result = run { "run", write("bad.lua", 'local function f()\n  error("boom")\nend\nf()') }
    assert.equal(1, result.status)
    assert.matches("^bad.lua:2: error: boom\n.*bad.lua:4", result.err)
    command.refute(result.err, "cli")
  end)

  it("reports an error that is no string", function()
    local result = run { "run", write("table.lua", "error({})") }
    assert.equal(1, result.status)
    expect(result.err, "error: table:")
  end)

  it("reads a script with a byte-order mark, a shebang and any line ends", function()
    for _, ending in ipairs { "\n", "\r\n", "\r" } do
      local text = ("\239\187\191#!/usr/bin/env lua\nprint('é')\nerror('x')\n"):gsub("\n", ending)
      local result = run { "run", write("saved.lua", text) }
      assert.same({ "é\n", "saved.lua:3: error: x\n" }, { result.out, result.err })
    end
  end)

  it("names UTF-16 as the cause, with or without its mark", function()
    local little, big = ("print(1)"):gsub(".", "%0\0"), ("print(1)"):gsub(".", "\0%0")
    for _, text in ipairs { little, big, "\255\254" .. little, "\254\255" .. big } do
      local result = run { "run", write("wide.lua", text) }
      assert.equal(1, result.status)
      expect(result.err, "wide.lua:1: error: the file is UTF-16", "save it as UTF-8")
    end
  end)

  it("names a no-break space as the cause", function()
    local result = run { "run", write("pasted.lua", "\nlocal\194\160x = 1") }
    -- LuaJIT takes its bytes for letters, so there the line sets a global.
    if not rawget(_G, "jit") then
      expect(result.err, "pasted.lua:2: error: ", "a no-break space")
    end
    command.refute(run({ "run", write("typo.lua", "x = = '\194\160'") }).err, "no-break")
  end)

  it("refuses a directory", function()
    expect(run({ "run", command.path("") }).err, "Is a directory")
  end)

  it("records with --record, before or after the script", function()
    local first, second = command.path("first.jsonl"), command.path("second.jsonl")
    assert.equal(0, run({ "run", "--record", first, "miner", "10" }).status)
    assert.equal(0, run({ "run", "miner", "10", "--record=" .. second }).status)
    expect(command.read(first), "at_bank")
    assert.equal(command.read(first), command.read(second))
  end)

  it("records each world to a file of its own, even if the script fails", function()
    local path = write(
      "worlds.lua",
      [[
      local lode = require "lodestate"
      for _, name in ipairs { "alpha", "beta" } do
        local world = lode.world()
        world:spawn(lode.machine { start = name, states = { [name] = {} } })
        world:tick(1)
        if name == "alpha" then world:close() end
      end
      error("late")]]
    )
    local result = run { "run", "--record", command.path("t.jsonl"), path }
    assert.equal(1, result.status)
    expect(result.err, "late", "t-2.jsonl")
    expect(command.read(command.path("t.jsonl")), "alpha")
    expect(command.read(command.path("t-2.jsonl")), "beta")
  end)

  it("says when there was nothing to record", function()
    local result = run { "run", "--record", command.path("none.jsonl"), write("empty.lua", "") }
    expect(result.err, "warning: no world was made")
  end)
end)

describe("examples", function()
  it("are all listed", function()
    local listed = {}
    for index, example in ipairs(require("lodestate.cli.examples").list) do
      listed[index] = example.name .. ".lua\n"
    end
    table.sort(listed)
    assert.equal(command.shell("cd examples && LC_ALL=C ls *.lua"), table.concat(listed))
  end)

  it("are all installed by the rock", function()
    local rockspec = command.shell("cat *.rockspec")
    for _, example in ipairs(require("lodestate.cli.examples").list) do
      expect(rockspec, ('["lodestate.examples.%s"]'):format(example.name))
    end
  end)

  it("load by name from any folder", function()
    local result = run { "run", "miner", "3", before = "cd " .. command.path("") .. " &&" }
    expect(result.out, "After 3 ticks")
  end)

  it("are found under lodestate/examples on the search path", function()
    command.shell("mkdir -p " .. command.path("tree/lodestate/examples"))
    local path, searched = write("tree/lodestate/examples/installed.lua", ""), package.path
    package.path = searched .. ";" .. command.path("tree/?.lua")
    local found = require("lodestate.cli.examples").find("installed")
    package.path = searched
    assert.equal(path, found)
  end)

  it("give way to a file of the same name", function()
    write("ghost", "print 'mine'")
    assert.equal("mine\n", run({ "run", "ghost", before = "cd " .. command.path("") .. " &&" }).out)
  end)
end)
