-- On LuaJIT a compiled loop goes through lists of updates without telling the engine. A debug hook
-- makes a tick use the loop in C, so each story here is played both ways and must be the same.
local lode = require "lodestate"

local CROWD, TICKS, DT = 300, 40, 1 / 16

local function ignore() end

local function generator(seed)
  return function(sides)
    seed = seed * 16807 % 2147483647
    return seed % sides
  end
end

-- `act` gets the story, the handle and a number from 0 to 49.
local function play(act, is_hooked)
  local story, roll = { lines = {}, agents = {} }, generator(7)
  function story.note(agent, text)
    story.lines[#story.lines + 1] = agent:id() .. " " .. tostring(text)
  end
  function story.someone()
    return story.agents[1 + roll(#story.agents)]
  end
  local function update(_, agent, dt)
    story.note(agent, agent:time() .. " " .. dt .. " " .. tostring(agent:has("open")))
    return act(story, agent, roll(50))
  end
  local function define(name, layers)
    local function enter(_, agent)
      story.note(agent, name .. " enters " .. agent:state())
    end
    return lode.machine {
      name = name,
      start = "calm",
      params = { fear = 0 },
      layers = layers,
      on = { shove = "wild" },
      states = {
        calm = { enter = enter, update = update, rules = { { to = "wild", when = "fear > 1" } } },
        wild = {
          enter = enter,
          update = update,
          windows = { open = { 0.125, 0.25 } },
          seconds = 0.4,
          transit = "idle",
        },
        idle = { enter = enter, tags = "open", update = update },
      },
    }
  end
  story.machines = { define("plain"), define("layered", { define("part") }) }
  story.world = lode.world {
    on_error = function(_, agent, details)
      story.note(agent, "fails in " .. details.handler .. " with " .. tostring(details.value))
    end,
  }
  for i = 1, CROWD do
    story.agents[i] = story.world:spawn(story.machines[i % 7 == 0 and 2 or 1])
  end
  if is_hooked then
    debug.sethook(ignore, "", 1e9)
  end
  for _ = 1, TICKS do
    story.world:tick(DT)
  end
  debug.sethook()
  return story.lines
end

local function if_alive(agent, method, ...)
  if agent:alive() then
    agent[method](agent, ...)
  end
end

local Echo = lode.machine {
  start = "a",
  states = {
    a = {
      tags = "other",
      update = function(heard, agent)
        heard.sum = heard.sum + agent:time() + (agent:has("other") and 1 or 0)
        heard.sum = heard.sum + heard.caller:time()
      end,
    },
  },
}

local function tick_another_world(caller)
  local world, heard = lode.world(), { sum = 0, caller = caller }
  for _ = 1, 3 do
    world:spawn(Echo, heard)
  end
  world:tick(5)
  return heard.sum
end

local ACTS = {
  ["return a state"] = function(_, _, choice)
    return choice == 0 and "wild" or choice == 1 and "calm" or nil
  end,
  ["return a state with data"] = function(_, _, choice)
    if choice == 0 then
      return "wild", {}
    end
  end,
  ["change their own agent"] = function(_, agent, choice)
    if choice < 2 then
      agent:set("fear", 2 * choice)
    elseif choice == 2 then
      agent:change("calm")
    elseif choice == 3 then
      agent:send("shove")
    elseif choice == 4 then
      agent:pause_for(0.1)
    end
  end,
  ["change other agents"] = function(story, _, choice)
    local other = story.someone()
    if choice < 2 then
      other:set("fear", 2 * choice)
    elseif choice == 2 then
      other:change("calm")
    elseif choice == 3 then
      other:send("shove")
    elseif choice == 4 then
      other:pause()
    elseif choice < 9 then
      other:resume()
    elseif choice == 9 then
      other:set_speed(other:speed() == 1 and 0.5 or 1)
    end
  end,
  ["read other agents"] = function(story, agent, choice)
    local other = story.someone()
    story.note(agent, choice < 9 and other:time() .. other:state() .. tostring(other:has("open")))
  end,
  ["spawn and remove agents"] = function(story, _, choice)
    if choice == 0 then
      if_alive(story.someone(), "remove")
    elseif choice == 1 then
      table.insert(story.agents, story.world:spawn(story.machines[1]))
    end
  end,
  ["fail"] = function(_, agent, choice)
    if choice == 0 then
      error(agent:id(), 0)
    elseif choice == 1 then
      agent:change("wild")
      error("after a change", 0)
    end
  end,
  ["tick another world"] = function(story, agent, choice)
    if choice == 0 then
      local sum = tick_another_world(agent)
      story.note(agent, sum .. " " .. agent:time() .. " " .. tostring(agent:has("open")))
      return "wild"
    end
  end,
  -- A hook stands in for a finaliser, which can run at any line of the loop.
  ["are interrupted by a tick of another world"] = function(story, agent, choice)
    if choice > 4 or story.is_interrupted then
      return choice == 5 and "wild" or nil
    end
    local hook, mask, count = debug.gethook()
    story.is_interrupted = true
    debug.sethook(function()
      debug.sethook()
      tick_another_world(agent)
      story.is_interrupted = false
      debug.sethook(hook, mask, count)
    end, "", 1 + #story.lines % 160)
  end,
}

describe("a tick makes the same calls from Lua as from C", function()
  for name, act in pairs(ACTS) do
    it("if updates " .. name, function()
      local expected, lines = play(act, true), play(act, false)
      assert.is_true(#expected > CROWD * TICKS / 2)
      for i = 1, math.max(#expected, #lines) do
        if lines[i] ~= expected[i] then
          assert.equal(expected[i], lines[i], "line " .. i)
        end
      end
    end)
  end

  -- LuaJIT runs finalisers where it leaves compiled code. The sleepers have the loop compiled
  -- without lists, so it is left just as it goes on to a list's next update.
  it("if finalisers that call the engine run between two updates", function()
    local function update(owner)
      owner.updates = owner.updates + 1
    end
    local awake = lode.machine { start = "a", states = { a = { update = update } } }
    local asleep = lode.machine { start = "a", states = { a = {} } }
    local world, owners, finalised = lode.world(), {}, 0
    for i = 1, CROWD do
      owners[i] = { updates = 0 }
      world:spawn(awake, owners[i])
      if i < CROWD - 20 then
        world:spawn(asleep)
      end
    end
    world:tick(DT)
    local function finalise()
      finalised = finalised + 1
      world:time()
    end
    local newproxy, jit = rawget(_G, "newproxy"), rawget(_G, "jit")
    local function litter()
      local objects = {}
      for i = 1, 20000 do
        objects[i] = newproxy and newproxy(true) or setmetatable({}, { __gc = finalise })
        getmetatable(objects[i]).__gc = finalise
      end
    end
    litter()
    while jit and finalised == 0 do
      collectgarbage("step", 0)
    end
    if jit then
      jit.flush()
    end
    for _ = 2, TICKS do
      world:tick(DT)
    end
    collectgarbage()
    for _, owner in ipairs(owners) do
      assert.equal(TICKS, owner.updates)
    end
  end)

  it("and has and time still refuse what is no agent or no tag", function()
    local messages = {}
    play(function(_, agent, choice)
      if choice == 0 then
        messages[select(2, pcall(agent.has, agent, "opne"))] = true
        messages[select(2, pcall(agent.time))] = true
      end
    end)
    local text = ""
    for message in pairs(messages) do
      text = text .. message
    end
    assert.matches('unknown tag "opne"', text, 1, true)
    assert.matches("expected an agent", text, 1, true)
  end)
end)
