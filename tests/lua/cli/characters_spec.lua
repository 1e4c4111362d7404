-- check, graph and the prompt, on final states, timelines, triggers and layers.
local command = require "support.command"
local run, expect, refute = command.run, command.expect, command.refute

teardown(command.clean)

local FIGHTER = [[
local lode = require "lodestate"
local Legs = lode.machine {
  name = "legs", start = "stand", params = { pace = 0 },
  states = {
    stand = { rules = { { to = "run", when = "pace > 0 and not is('parent.jab')" } } },
    run = { tags = "moving", on = { trip = function() return "stand" end } },
  },
}
local Swing = lode.machine {
  name = "swing", start = "up",
  states = { up = { seconds = 0.25, transit = "down" }, down = { final = true } },
}
return lode.machine {
  name = "fighter", start = "idle", timing = "exact", layers = { Legs },
  params = { hp = 10, attack = lode.trigger(1) },
  rules = { { to = "dead", when = "hp <= 0" } },
  on = { hit = { { to = "hurt", when = "hp > 2", unless = "armoured" }, "dead" } },
  states = {
    idle = { rules = { { to = "jab", when = "attack" } }, on = { axe = "axe", sword = "sword" } },
    jab = {
      seconds = 0.5, transit = "idle", timeline = { { 0.25, function() end } },
      windows = { armoured = { 0, 0.25 }, cancel = { 0.375 } },
    },
    axe = { layers = { Swing }, transit = "idle" },
    sword = { layers = { Swing }, transit = "idle", on = { sword = "sword" } },
    hurt = { seconds = 0.25, priority = 5, transit = "idle", on = { hit = {} } },
    dead = { final = true, on = { respawn = { to = "idle", force = true } } },
  },
}]]

local function fighter()
  return command.write("fighter.lua", FIGHTER)
end

local function repl(input)
  local result = run { "repl", fighter(), input = "dt = 0.125\n" .. input }
  assert.same({ 0, "" }, { result.status, result.err })
  return result.out
end

describe("check", function()
  it("checks a layer with the machine that runs it, so its dotted names are not open", function()
    assert.same(
      { status = 0, out = "fighter.lua: 10 states, no findings\n", err = "" },
      run { "check", fighter() }
    )
    local alone = command.write("legs.lua", FIGHTER:match("^.-\n}\n"))
    expect(run({ "check", alone }).err, "legs.lua:5: warning: ", "[open-name:parent.jab]")
  end)

  it("finds a window that opens too late, although the machine has layers", function()
    local late = command.write("late.lua", (FIGHTER:gsub("{ 0.375 }", "{ 0.75 }")))
    expect(run({ "check", late }).err, "opens at 0.75 s, but the state is left at 0.5 s")
  end)

  it("tells once of a mistake that several machines share", function()
    local text = [[
      for _ = 1, 3 do
        require("lodestate").machine { start = "a", states = { a = { transit = "b" }, b = {} } }
      end]]
    expect(run({ "check", command.write("three.lua", text) }).out, "6 states, 1 warning")
  end)
end)

describe("graph", function()
  it("shows final states, priorities, guards, cues and windows", function()
    local dot = run({ "graph", fighter() }).out
    assert.matches("<dead<[^\n]*>final<[^\n]*peripheries=2", dot)
    expect(
      dot,
      "priority 5<br/>on hit: stay",
      "on hit (1) if hp &gt; 2, unless",
      "on hit (2)",
      "on respawn, force"
    )
    expect(dot, "cue at 0.25 s<br/>armoured from 0 to 0.25 s<br/>cancel from 0.375 s")
    assert.matches('%[%["dead<br>%(final%)"%]%]', run({ "graph", fighter(), "-f", "mermaid" }).out)
  end)

  it("draws a layer as a frame inside its state, and only once", function()
    local text = run({ "graph", fighter(), "-f", "mermaid" }).out
    assert.matches(
      '\n  subgraph s%d%["axe"%]\n    subgraph l2%["layer swing"%]\n      l2_start%(',
      text
    )
    assert.matches('\n  subgraph l1%["layer legs"%]\n', text)
    expect(text, 'l3["layer swing<br>(as in axe)"]', "sword#58; restart", "l1_start --> l1_s2")
    refute(run({ "graph", fighter(), "--around", "jab" }).out, "layer legs")
  end)

  it("adds the moves that a layer's handlers ask for", function()
    local text = ([[
      local Fighter = dofile(%q)
      return Fighter, function(world)
        local agent = world:spawn(Fighter, {})
        agent:set("pace", 1)
        agent:send("trip", nil, 0.1)
      end]]):format(fighter())
    expect(run({ "graph", command.write("trips.lua", text), "--ticks", "20" }).out, "seen 1x")
  end)

  it("warns where Mermaid would refuse the edges, however few the states", function()
    local states, names = {}, {}
    for index = 1, 33 do
      names[index] = ('"s%d"'):format(index)
      states[index] = ("s%d = { to = { %s } }"):format(index, table.concat(names, ", "))
    end
    local path = command.machine(
      "dense.lua",
      'start = "s33", states = { ' .. table.concat(states, ", ") .. " }"
    )
    expect(run({ "graph", path, "-f", "mermaid" }).err, "more than 500 edges, and this has 562")
    assert.equal("", run({ "graph", path }).err)
  end)

  it("parts `$$`, which Mermaid takes for mathematics", function()
    local path = command.machine("cash.lua", 'start = "$$x$$", states = { ["$$x$$"] = {} }')
    expect(run({ "graph", path, "-f", "mermaid" }).out, '("#36;#8288;#36;x#36;#8288;#36;")')
  end)
end)

describe("the prompt", function()
  it("lists each running layer under its agent", function()
    local out = repl('dt = 0.2\nagent:send("axe")\n:tick')
    expect(
      out,
      "agent  fighter #1  in axe for 0.20 s\n"
        .. "         legs      in stand for 0.20 s\n"
        .. "         swing     in up for 0.20 s\n"
    )
    refute(repl(":agents"), "swing")
  end)

  it("lists open windows, triggers that are set, the speed and a timed pause", function()
    local out = repl(
      'agent:set("attack", true)\n:tick\n'
        .. 'agent:set("attack", true); agent:set_speed(0.5)\nagent:pause_for(2)\n:tick'
    )
    assert.matches("paused for [%d.]+ s more, speed 0.5, windows armoured, triggers attack\n", out)
  end)

  it("watches layers, cues, triggers and several moves in one tick", function()
    local out = repl(':watch\ndt = 2\nagent:set("attack", true); agent:send("axe", nil, 1)\n:tick')
    local lines = {
      "trigger attack is set",
      "idle %-> jab",
      "cue at 0.25 s of jab",
      "jab %-> idle",
      "layer swing, starts in up", -- a move is reported when it is complete
      "idle %-> axe",
      "layer swing, up %-> down",
      "layer swing, stops in down",
      "axe %-> idle",
    }
    assert.matches(table.concat(lines, ".*tick 1: fighter #1,? "), out)
  end)

  it("watches a change that a state's priority refuses, and tells of it once", function()
    local out = repl(':watch\nagent:set("hp", 0)\n:tick\nagent:change("idle")\n:tick 3')
    local _, count = out:gsub("tick 1: fighter #1 change to idle was dropped, protected: ", "")
    assert.equal(1, count, out)
  end)

  it("says why for a layer, and knows the messages that only a layer takes", function()
    expect(repl(':why agent:layer("legs")'), "stand", "pace > 0")
    local result = run { "repl", fighter(), input = 'agent:send("tripp")\n:tick' }
    expect(result.err, 'did you mean "trip"?')
  end)

  it("reloads a layer through the machine that runs it", function()
    expect(
      repl('agent:set("pace", 1)\n:tick\n:reload\nagent:layer("legs"):state()'),
      "reloaded 1 agent\nrun\n"
    )
  end)

  it("rewinds the world and the owners' fields", function()
    local out = repl(
      "agent:owner().gold = 1\n:snapshot\n:tick 3\n:snapshot late\n"
        .. "agent:owner().gold = 2; agent:remove()\n"
        .. ":rewind\nagent:owner().gold, world:ticks()\n:rewind late\nworld:ticks()"
    )
    assert.matches("tick 0, .*\n1\t0\ntick 3, .*\n3\n$", out)
    expect(run({ "repl", input = ":rewind x" }).err, "no such snapshot; :snapshot x takes one")
  end)

  it("completes the names of layers, their states and their messages", function()
    local function completed(line)
      local lua = 'table.concat(require("lodestate.cli.repl.complete")(nil, %q, %d), " ")'
      return repl(lua:format(line, #line:match('^.*[":]') + 1))
    end
    assert.equal("legs swing\n", completed('agent:layer("'))
    assert.equal("legs.run legs.stand\n", completed('agent:is("le'))
    assert.equal("trip\n", completed('agent:send("t'))
    assert.equal("run stand\n", completed('agent:layer("legs"):change("'))
    assert.equal("running(\n", completed('agent:layer("legs"):runn'))
    assert.equal("pause pause_for paused\n", completed("agent:paus"))
  end)
end)
