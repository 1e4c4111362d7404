-- check, graph and the prompt, on lengths from data, fades, cooldowns, kept messages and steps.
local command = require "support.command"
local run, expect, refute = command.run, command.expect, command.refute

teardown(command.clean)

local MAGE = [[
local lode = require "lodestate"
local function nothing() end
return lode.machine {
  name = "mage", start = "idle",
  params = { haste = 2, cast_time = 4, cooling = lode.cooldown(1) },
  states = {
    idle = {
      seconds = 1, loop = true, on = { letter = nothing },
      rules = {
        { to = "cast", after = 0.1, weight = "haste * 2", fade = 0.5, action = nothing },
        { to = "walk", after = "cast_time", at = 1, weight = 1, offset = 0.25 },
      },
    },
    cast = {
      seconds = "cast_time", speed = "haste", transit = "idle", resume = true, defer = "letter",
      enter = function(_, agent) agent:set("cooling", true) end,
      timeline = { { "cast_time / 2", nothing } }, windows = { open = { 0, "haste" } },
      on = { hit = "idle" },
    },
    walk = { steps = { nothing, { wait = 0.5 }, { wait_until = "haste > 2" } }, transit = "idle" },
  },
}]]

local function mage()
  return command.write("mage.lua", MAGE)
end

local function repl(input)
  local result = run { "repl", mage(), input = "dt = 0.125\n" .. input }
  assert.same({ 0, "" }, { result.status, result.err })
  return result.out
end

describe("check", function()
  it("does not count the states that steps become", function()
    expect(run({ "check", mage() }).out, "mage.lua: 3 states")
  end)
end)

describe("graph", function()
  it("labels moves and states with their expressions and options", function()
    local dot = run({ "graph", mage() }).out:gsub("\\n", " ")
    expect(dot, "weight (haste * 2)", "fade 0.5 s", "action", "after cast_time s", "at 1")
    expect(dot, "offset 0.25", "loop", "speed haste", "resume", "defer letter")
    expect(dot, "(cast_time / 2)", "open from 0 to haste s")
  end)

  it("shows what steps wait for, and not the rules that join them", function()
    local dot = run({ "graph", mage(), "--around", "walk" }).out
    expect(dot, "function", "haste &gt; 2")
    refute(dot, "finished")
  end)
end)

describe("the prompt", function()
  it("lists a playhead's speed, a fade, cooldowns and kept messages", function()
    local out = repl(':tick 2\nagent:send("letter")\n:tick')
    expect(out, "plays at 2, fades from idle, windows open, cooldowns cooling, keeps letter\n")
  end)

  it("watches a cooldown", function()
    assert.matches("cooldown cooling begins.*cooldown cooling ends", repl(":watch\n:tick 12"))
  end)
end)
