local command = require "support.command"
local expect, refute = command.expect, command.refute

teardown(command.clean)

local DOOR = [[
  name = "door", start = "shut",
  params = { force = 0 },
  requests = { open = {} },
  states = {
    shut = { to = { "opening" }, rules = { { to = "broken", when = "force > 5" } } },
    opening = { seconds = 0.5, transit = "open" },
    open = { tags = { "open" } },
    broken = { update = function() error("splinters") end },
  },]]

local function repl(input, file)
  return command.run { "repl", file, input = input }
end

local function door(input)
  return repl(input, command.machine("door.lua", DOOR))
end

-- Lua that replaces the door's file, as an editor would.
local function edit(from, to)
  local text = "return require('lodestate').machine {" .. DOOR:gsub(from, to) .. "}"
  local lua = "do local f = io.open(%q, 'w'); f:write(%q); f:close() end\n"
  return lua:format(command.path("door.lua"), text)
end

describe("the piped prompt", function()
  it("prints results alone, without prompts or colour", function()
    local result =
      repl("1 + 1\nx = 'a'\n\nx, nil, false\n_ .. 'b'\nworld:ticks(), type(lode.machine)")
    assert.same({ status = 0, out = "2\na\tnil\tfalse\nab\n0\tfunction\n", err = "" }, result)
  end)

  it("takes input over several lines, however it was saved", function()
    local input = "\239\187\191function f()\n  return #[[a\n\n]]\nend\n\nf() +\n1\n:tick 2\n"
    for _, ending in ipairs { "\n", "\r\n", "\r" } do
      local result = repl((input:gsub("\n", ending)))
      assert.same({ 0, "" }, { result.status, result.err })
      assert.matches("^4\ntick 2, ", result.out)
    end
  end)

  it("does not let a quote left open swallow the next line", function()
    local result = repl('print("a)\n1 + 1\nstring.len("a\\\nb")\n')
    assert.same({ 1, "2\n3\n" }, { result.status, result.out })
    expect(result.err, "unfinished string")
  end)

  it("names UTF-16 as the cause, once", function()
    for _, mark in ipairs { "\255\254", "" } do
      local result = repl(mark .. (":tick\r\n:why\r\n"):gsub(".", "%0\0"))
      assert.same({ 1, "" }, { result.status, result.out })
      assert.matches("^input:1: error: [^\n]*UTF%-16[^\n]*\n$", result.err)
    end
  end)

  it("points to the command when its colon is left out, unless the word is a global", function()
    local result = repl("help\nexit\ntick 5\nwhy or 1\ntick = 2\ntick\n")
    assert.same({ 1, "1\n2\n" }, { result.status, result.out })
    expect(result.err, "did you mean :help?", "did you mean :quit?", "did you mean :tick 5?")
  end)

  it("goes on after an error, and exits with 1", function()
    local result = repl("error('boom')\nx = = 1\n:tock\n:tick x\n:until\n'still here'\nif x then")
    assert.same({ 1, "still here\n" }, { result.status, result.out })
    expect(
      result.err,
      "input:1: error: boom",
      "unknown command :tock",
      ":tick takes",
      "usage: :until EXPR"
    )
    expect(result.err, "unexpected symbol", "'end' expected")
  end)

  it("prints tables in order, on one line where they fit", function()
    local result = repl('t = { 1, "a\\n", b = {}, a = print, ["end"] = true, [9] = 9 }; t.t = t\nt')
    assert.equal(
      '{ 1, "a\\n", [9] = 9, a = <function>, b = {}, ["end"] = true, t = <cycle> }\n',
      result.out
    )
    local wide = ("x"):rep(40)
    local expected = ('{\n  a = "%s",\n  b = { "%s" },\n}\n'):format(wide, wide)
    assert.equal(expected, repl(("{ a = %q, b = { %q } }"):format(wide, wide)).out)
  end)

  it("cuts a table that is vast, deep or shared many times over", function()
    expect(repl("t = {}; for i = 1, 1e5 do t[i] = i end\nt").out, "<99750 more>")
    local shared =
      "t = {1}; for _ = 1, 50 do local u = {}; for i = 1, 50 do u[i] = t end; t = u end\nt"
    expect(repl(shared).out, "{...}")
  end)

  it("gives a machine's file an agent, and ticks it", function()
    local result = door('agent:request("open")\n:tick\n:tick 30\nmachine:name()')
    local expected = "tick 1, 0.02 s\nagent  door #1  in opening for 0.02 s  requests open\n"
      .. "tick 31, 0.52 s\nagent  door #1  in open for 0.02 s\ndoor\n"
    assert.same({ status = 0, out = expected, err = "" }, result)
  end)

  it("ticks by the global dt, after the global step", function()
    assert.matches(
      "^0\n2\ntick 2, 4.00 s\n",
      repl("dt = 2\nfunction step() print(('%d'):format(world:time())) end\n:tick 2").out
    )
  end)

  it("ticks until an expression is true", function()
    expect(door('agent:request("open")\n:until agent:is("open")').out, "tick 30, ")
  end)

  it("gives up a piped :until that never comes true, and says why", function()
    local result = door(':until agent:is("broken")')
    assert.equal(1, result.status)
    expect(result.out, "force > 5 (force = 0)")
    expect(result.err, "gave up after 100000 ticks")
  end)

  it("says why for all agents, or for one by name, number or owner", function()
    local all = door(":why").out
    expect(all, "door #1 is in shut", "force > 5")
    for _, name in ipairs { "agent", "1", "agent:owner()" } do
      assert.equal(all, door("other = world:spawn(machine, {})\n:why " .. name).out)
    end
    expect(door(":why 7").err, "7 is no agent")
  end)

  it("lists agents with the globals that name them", function()
    local out = door("back = world:spawn(machine, {}, { paused = true })\n:agents").out
    assert.equal(
      "agent  door #1  in shut for 0.00 s\nback   door #2  in shut for 0.00 s  paused\n",
      out
    )
    expect(door("for _ = 1, 99 do world:spawn(machine) end\n:agents").out, "and 60 more")
  end)

  it("watches every agent, one agent or an expression, until told to stop", function()
    local story = 'agent:request("open"); other:send("knock"); world:tick(1)\n'
    local spawn = "other = world:spawn(machine)\n"
    local all = door(spawn .. ":watch\n" .. story).out
    expect(all, "tick 0: door #1 request open", "tick 1: door #1 shut -> opening, for request open")
    expect(all, "tick 1: door #2 message knock was dropped, unhandled in shut")
    local one = door(spawn .. ":watch other\n" .. story).out
    expect(one, "door #2 message")
    refute(one, "door #1")
    local value = door(spawn .. ":watch agent:state()\n" .. story .. "world:tick(0)").out
    assert.equal("watching agent:state() = shut\ntick 1: agent:state() = open\n", value)
    refute(door(spawn .. ":watch\n:watch off\n" .. story).out, "tick")
  end)

  it("watches what a decision throws away", function()
    local input = ':watch\nagent:busy(9); agent:change("opening")\n:tick\n'
      .. 'agent:change("shut")\n:tick\n'
      .. 'agent:change("broken", nil, { priority = -1 }); agent:request("open")\n:tick'
    local out = door(input).out
    expect(out, "tick 1: door #1 cuts shut short after 0.00 s (9.00 s left)")
    expect(out, "tick 3: door #1 change to broken was dropped, outranked")
  end)

  it("warns of an oscillation unasked, once", function()
    local result = repl(":tick 2000", "guard")
    assert.matches(
      "^[^\n]*warning: tick %d+: jittery #1 oscillates between chase and patrol\n$",
      result.err
    )
  end)

  it("stops :tick at a handler's error, with the world intact", function()
    local result = door('agent:set("force", 9)\n:tick 50\nworld:ticks(), agent:state()')
    assert.equal("1\tbroken\n", result.out)
    assert.matches('^door.lua:9: error: door #1, state "broken", update: splinters\n$', result.err)
  end)

  it("places a handler's error whose message has no position", function()
    local fields = 'start = "a", states = { a = { run = function() error("lost", 0) end } }'
    expect(repl(":tick", command.machine("bare.lua", fields)).err, "run: lost", "bare.lua:")
  end)

  it("reloads the file and keeps the agents", function()
    local result = door(
      'agent:set("force", 3)\n'
        .. edit("> 5", "> 2")
        .. ":reload\n:tick\nagent:machine() == machine, agent:state()"
    )
    expect(result.out, "reloaded 1 agent\n", "true\tbroken\n")
  end)

  it("reports what a reload lost, and survives a broken file", function()
    local result = door(
      edit('"broken"', '"nowhere"')
        .. ":reload\n"
        .. edit("shut", "closed")
        .. ":reload\nagent:state()"
    )
    expect(result.err, "nowhere", 'warning: door #1 lost the state "shut"')
    assert.equal("reloaded 1 agent\nclosed\n", result.out)
  end)

  it("reloads the modules that the file requires", function()
    command.machine("door.lua", DOOR)
    local main = command.write("main.lua", 'return (require "door")')
    expect(repl(edit("shut", "closed") .. ":reload\nagent:state()", main).out, "closed\n")
  end)

  it("starts afresh at :load, and keeps the old world if that fails", function()
    local result = door(
      ":load absent.lua\nagent:state()\n:load guard\n:load 'miner'\nstep, steady, bob == agent"
    )
    assert.equal("shut\nnil\tnil\ttrue\n", result.out)
  end)

  it("takes over the world that a script made", function()
    local text =
      "local world = require('lodestate').world(); world:spawn(dofile(%q)); world:tick(3)"
    local path = command.write("game.lua", text:format(command.machine("door.lua", DOOR)))
    assert.equal("door #1  in shut for 3.00 s\n", repl(":agents", path).out:match("door.*"))
  end)

  it("loads every example by name, with its agents", function()
    local listed = repl(":examples").out
    assert.equal(#require("lodestate.cli.examples").list, select(2, listed:gsub("\n", "")))
    for name in listed:gmatch("(%S+)[^\n]*") do
      local result = repl(":tick 100\n:why\n:reload\n:tick", name)
      assert.equal(0, result.status, result.err)
      expect(result.out, "#1 is in ", "tick 101")
    end
  end)

  it("lists its commands, and leaves at :quit", function()
    local result = repl(":help\n:quit\n'unread'")
    expect(
      result.out,
      ":tick",
      ":until",
      ":why",
      ":agents",
      ":watch",
      ":load",
      ":reload",
      ":examples"
    )
    refute(result.out, "unread")
  end)
end)
