-- W6: W5 with rules, a cue and two layers.
local characters = require "bench.workloads.characters"
local inputs = require "bench.inputs"
local lode = require "lodestate"

local DT, enter = inputs.DT, inputs.count_enter
local ATTACK_TIME, STRIKE_TIME, HURT_TIME = 0.75, 0.25, 0.25
local STEP_TIME, OPEN_TIME, SHUT_TIME = 0.5, 3, 0.125

local fighters = {
  fields = { "state", "time", "has_struck", "legs", "legs_time", "eyes", "eyes_time" },
  plan = characters.plan,
}

function fighters.owner(random)
  local hero = characters.owner(random)
  hero.health, hero.stride, hero.exits = 100, 0, 0
  return hero
end

-- The checksum counts the strikes as exits.
local function strike(hero)
  hero.exits = hero.exits + 1
end

local function machine()
  local function steer(hero, agent, dt)
    if not agent:has("busy") then
      hero.x = hero.x + hero.speed * dt
    end
  end
  local function walk(hero, agent, dt)
    steer(hero, agent, dt)
    if agent:time() >= hero.patience then
      return "attack"
    end
  end
  local function swing(hero, _, dt)
    hero.stride = hero.stride + dt
  end
  local legs = lode.machine {
    name = "legs",
    start = "left",
    states = {
      left = { enter = enter, update = swing, seconds = STEP_TIME, transit = "right" },
      right = { enter = enter, update = swing, seconds = STEP_TIME, transit = "left" },
    },
  }
  local eyes = lode.machine {
    name = "eyes",
    start = "open",
    states = {
      open = { enter = enter, rules = { { to = "shut", after = OPEN_TIME } } },
      shut = { enter = enter, rules = { { to = "open", after = SHUT_TIME } } },
    },
  }
  return lode.machine {
    name = "fighter",
    start = "walk",
    params = { health = 100 },
    rules = { { to = "dead", when = "health <= 0" } },
    layers = { legs, eyes },
    states = {
      walk = { enter = enter, update = walk },
      attack = {
        enter = enter,
        update = steer,
        tags = "busy",
        seconds = ATTACK_TIME,
        timeline = { { STRIKE_TIME, strike } },
        transit = "walk",
      },
      hurt = { enter = enter, update = steer, rules = { { to = "walk", after = HURT_TIME } } },
      dead = {},
    },
  }
end

function fighters.with_lodestate(owners, agents, plan)
  return characters.play(machine(), owners, agents, plan)
end

local function layers_by_hand()
  local left, right, open, shut = {}, {}, { lasts = OPEN_TIME }, { lasts = SHUT_TIME }
  left.next, right.next, open.next, shut.next = right, left, shut, open
  local function swing(hero, dt)
    hero.stride = hero.stride + dt
    if hero.legs_time >= STEP_TIME then
      hero.legs, hero.legs_time = hero.legs.next, 0
      enter(hero)
    end
  end
  local function blink(hero)
    if hero.eyes_time >= hero.eyes.lasts then
      hero.eyes, hero.eyes_time = hero.eyes.next, 0
      enter(hero)
    end
  end
  left.update, right.update, open.update, shut.update = swing, swing, blink, blink
  return left, open
end

function fighters.by_hand(owners, _, plan)
  local walk, hurt, dead = { tags = {} }, { tags = {} }, { tags = {}, update = type }
  local attack = { tags = { busy = true } }
  local function switch(hero, state)
    hero.state, hero.time, hero.has_struck = state, 0, false
    enter(hero)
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
    if hero.time >= STRIKE_TIME and not hero.has_struck then
      hero.has_struck = true
      strike(hero)
    elseif hero.time >= ATTACK_TIME then
      switch(hero, walk)
    end
  end
  function hurt.update(hero, dt)
    steer(hero, dt)
    if hero.time >= HURT_TIME then
      switch(hero, walk)
    end
  end

  local legs, eyes = layers_by_hand()
  for _, hero in ipairs(owners) do
    hero.state, hero.legs, hero.eyes = walk, legs, eyes
    hero.time, hero.legs_time, hero.eyes_time = 0, 0, 0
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
      hero.time, hero.legs_time, hero.eyes_time =
        hero.time + dt, hero.legs_time + dt, hero.eyes_time + dt
      if hero.health <= 0 and hero.state ~= dead then
        switch(hero, dead)
      end
      hero.state.update(hero, dt)
      hero.legs.update(hero, dt)
      hero.eyes.update(hero, dt)
    end
  end
end

return fighters
