-- The machine and the game of tests/engine/duellist.h, in Lua. The kept saves and the pinned hashes
-- depend on it, so do not change it.
local lode = require "lodestate"

local duellist = {}

local function tires(_, agent)
  agent:set("stamina", agent:get("stamina") / 3)
end

local Legs = lode.machine {
  name = "legs",
  start = "stand",
  params = { dash = lode.trigger(0.1) },
  requests = { move = { kind = "job", duration = 9, exit = "rest" } },
  states = {
    stand = { tags = "rest", to = "walk", rules = { { to = "dash", when = "dash" } } },
    walk = { tags = "move", to = "stand" },
    dash = { seconds = 0.1, transit = "stand" },
  },
}

local Blade = lode.machine {
  name = "blade",
  start = "swing",
  params = { stamina = 10 },
  states = {
    swing = { seconds = 0.3, transit = "done", timeline = { { 0.1, tires }, { 0.2, tires } } },
    done = { final = true },
  },
}

duellist.machine = lode.machine {
  name = "duellist",
  start = "alive",
  timing = "exact",
  params = { hp = 6, attack = lode.trigger(0.15) },
  layers = { Legs },
  rules = { { to = "dead", when = "hp <= 0" } },
  on = { hit = { to = "hurt", unless = "armoured" } },
  states = {
    alive = {
      start = "guard",
      history = true,
      timeline = { { 1, tires } },
      rules = { { to = "pant", when = "stamina * 0.7 + hp / 9 < 2", steady = 0.5 } },
      states = {
        guard = { rules = { { to = "lunge", when = "attack and not has('legs.move')" } } },
        lunge = { transit = "guard", windows = { armoured = { 0.05, 0.2 } }, layers = { Blade } },
        pant = { seconds = 0.4, transit = "guard" },
      },
    },
    hurt = {
      seconds = 0.25,
      transit = "alive",
      priority = 2,
      enter = function(_, agent)
        agent:set("hp", agent:get("hp") - 1)
      end,
    },
    dead = { final = true },
  },
}

local function prod(agent, roll)
  local what, pick, legs = roll % 16, math.floor(roll / 16) % 49, agent:layer("legs")
  if what <= 3 then
    agent:set(what == 3 and "dash" or "attack", true)
  elseif what <= 5 then
    legs:request("move", pick + 1)
  elseif what <= 7 then
    agent:send("hit", pick + 1, { delay = pick / 100, scoped = what == 7 })
  elseif what == 8 then
    legs:send("echo", nil, { delay = pick / 50, scoped = true })
  elseif what == 9 then
    agent:set_speed((pick % 4 + 1) / 3)
  elseif what == 10 then
    agent:pause_for(pick / 400)
  elseif what == 11 then
    agent:token()
  elseif what == 12 then
    agent:change("pant", pick + 1, { force = true })
  elseif what == 13 then
    (pick % 2 == 1 and legs or agent):memory().pick = pick
  else
    agent:set("stamina", pick / 7)
  end
end

function duellist.play_frame(world)
  local seed = (world:ticks() + 1) * 7919
  local function roll()
    seed = seed * 48271.0 % 2147483647
    return math.floor(seed / 7)
  end
  for _ = 1, 3 do
    local all = world:agents()
    local what = roll() % 100
    local which = roll()
    local how = roll()
    if #all < 2 or (what < 3 and #all < 8) then
      world:spawn(duellist.machine)
    elseif what > 97 then
      all[which % #all + 1]:remove()
    elseif what < 60 then
      prod(all[which % #all + 1], how)
    end
  end
  world:tick(1 / (roll() % 3 ~= 0 and 60 or 47))
end

return duellist
