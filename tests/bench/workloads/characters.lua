-- W5: what a real game does. Every agent has an `update` that asks about its own state, the game
-- hits 1% of them in each tick, and about 2% move.
local guards = require "bench.workloads.guards"
local inputs = require "bench.inputs"
local lode = require "lodestate"

local DT, enter = inputs.DT, inputs.count_enter
local ATTACK_TIME, HURT_TIME = 0.75, 0.25
local characters = { fields = { "state", "time" } }

function characters.owner(random)
  return { x = 0, speed = 1 + random(5), patience = 1 + random(128) / 64, enters = 0 }
end

-- The hits land on the agents that W2 writes to.
characters.plan = guards.plan

local function machine(timing)
  local function steer(hero, agent, dt)
    if not agent:has("busy") then
      hero.x = hero.x + hero.speed * dt
    end
  end
  local walk, attack, hurt = { enter = enter }, { enter = enter, tags = "busy" }, { enter = enter }
  function walk.update(hero, agent, dt)
    steer(hero, agent, dt)
    if agent:time() >= hero.patience then
      return "attack"
    end
  end
  function attack.update(hero, agent, dt)
    steer(hero, agent, dt)
    if agent:time() >= ATTACK_TIME then
      return "walk"
    end
  end
  function hurt.update(hero, agent, dt)
    steer(hero, agent, dt)
    if agent:time() >= HURT_TIME then
      return "walk"
    end
  end
  local states = { walk = walk, attack = attack, hurt = hurt }
  return lode.machine { name = "character", start = "walk", timing = timing, states = states }
end

-- Returns the tick of a crowd of that machine. W6 uses it too.
function characters.play(character, owners, agents, plan)
  local world = lode.world()
  inputs.spawn_all(world, character, owners, agents)
  local whom, length, at = plan.whom, #plan.whom, 0
  return function()
    for _ = 1, plan.each_tick do
      at = at % length + 1
      -- A hit takes effect at once, as it does by hand.
      local victim = agents[whom[at]]
      victim:change("hurt")
      victim:settle()
    end
    world:tick(DT)
  end
end

-- Returns the workload for one kind of timing. `nil` is the default.
local function with_timing(timing)
  local workload = setmetatable({}, { __index = characters })
  function workload.with_lodestate(owners, agents, plan)
    return characters.play(machine(timing), owners, agents, plan)
  end
  return workload
end

characters.with_lodestate = with_timing(nil).with_lodestate
characters.exact = with_timing("exact")

function characters.by_hand(owners, _, plan)
  local walk, hurt = { enter = enter, tags = {} }, { enter = enter, tags = {} }
  local attack = { enter = enter, tags = { busy = true } }
  local function switch(hero, state)
    hero.state, hero.time = state, 0
    state.enter(hero)
  end
  local function steer(hero, dt)
    if not hero.state.tags.busy then
      hero.x = hero.x + hero.speed * dt
    end
  end
  function walk.update(hero, dt)
    steer(hero, dt)
    if hero.time >= hero.patience then
      switch(hero, attack)
    end
  end
  function attack.update(hero, dt)
    steer(hero, dt)
    if hero.time >= ATTACK_TIME then
      switch(hero, walk)
    end
  end
  function hurt.update(hero, dt)
    steer(hero, dt)
    if hero.time >= HURT_TIME then
      switch(hero, walk)
    end
  end

  for _, hero in ipairs(owners) do
    hero.state, hero.time = walk, 0
  end
  local whom, length, at = plan.whom, #plan.whom, 0
  return function()
    for _ = 1, plan.each_tick do
      at = at % length + 1
      switch(owners[whom[at]], hurt)
    end
    local all, dt = owners, DT
    for i = 1, #all do
      local hero = all[i]
      hero.time = hero.time + dt
      hero.state.update(hero, dt)
    end
  end
end

return characters
