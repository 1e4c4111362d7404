-- A crowd for steady_test.c. It uses each call that needs no new table.
local lode = require "lodestate"

local timing = ...

local function asks(_, agent)
  agent:finish(agent:token())
  return agent:has("arm.ready") and agent:is("arm.rest") and agent:meta() and agent:speed() > 9
end

local function passes()
  return lode.pass
end

local function swings(owner, agent)
  agent:send("parry", owner, owner.scoped)
  agent:request("arm.ready")
  agent:cancel("arm.ready")
end

local Arm = lode.machine {
  name = "arm",
  start = "rest",
  requests = { ready = {} },
  on = { hit = passes },
  states = {
    rest = {
      tags = "ready",
      enter = function(owner, agent)
        owner.starts = owner.starts + (agent:running() and agent:is("parent.jab") and 1 or 0)
      end,
    },
  },
}

local Fighter = lode.machine {
  start = "idle",
  timing = timing,
  params = { attack = lode.trigger(0.1) },
  on = { hit = { { to = "hurt", when = asks }, passes, { to = "hurt", unless = "armoured" } } },
  states = {
    idle = { update = asks, meta = "idle", rules = { { to = "jab", when = "attack" } } },
    jab = {
      seconds = 0.2,
      transit = "idle",
      layers = { Arm },
      timeline = { { 0.1, swings } },
      windows = { armoured = { 0.05, 0.1 } },
    },
    hurt = { seconds = 0.1, transit = "idle", priority = 1 },
  },
}

local world, fighters, forced = lode.world(), {}, { force = true }
local owner = { starts = 0, scoped = { delay = 1, scoped = true } }
for index = 1, 10 do
  fighters[index] = world:spawn(Fighter, owner)
end

return function()
  local ticks = world:ticks()
  local fighter = fighters[ticks % #fighters + 1]
  if ticks % 7 == 0 then
    fighter:send("hit")
    fighter:call("hit")
    fighter:pause_for(0.05)
  elseif ticks % 11 == 0 then
    fighter:layer("arm"):agent():change("idle", nil, forced)
    fighter:set_speed(1 + ticks % 3)
  else
    fighter:set("attack", true)
  end
  world:tick(1 / 60)
  return owner.starts
end
