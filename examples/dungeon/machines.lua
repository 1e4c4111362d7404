-- The hero, the enemies and the quest. Edit this file while you play: the game reloads it.
-- It needs no LÖVE, so the robot can play it too:
--
--   lodestate playtest examples/dungeon/machines.lua
local lode = require "lodestate"
local room = require "room"

-- Each row gives the parameters of one kind of enemy. Times are seconds, and lengths are tiles.
local KINDS = {
  rat = { hp = 2, pace = 3.0, reach = 0.9, windup = 0.3, damage = 1, rage = 0 },
  skeleton = { hp = 4, pace = 1.8, reach = 1.3, windup = 0.6, damage = 2, rage = 1 },
  ogre = { hp = 7, pace = 1.1, reach = 1.7, windup = 1.0, damage = 4, rage = 4, sturdy = true },
}
local HERO_HP, HERO_REACH, KILLS = 12, 1.6, 5

---An owner holds only plain data and agents, so a save can hold all of it.
---@class dungeon.Body: dungeon.Place
---@field kind string
---@field dx number the direction that it faces
---@field dy number
---@field hero lodestate.Agent? an enemy's target

---@param speed number tiles in a second
---@return lodestate.Update
local function slide(speed)
  return function(body, _, dt)
    room.walk(body, speed * dt)
  end
end

---@type lodestate.On
local function take_damage(_, agent, damage)
  agent:set("hp", math.max(0, agent:get("hp") - damage))
  return lode.pass -- The next item decides whether it flinches.
end

---@type lodestate.CueHandler
local function start_cooldown(_, agent)
  agent:set("cooling", true)
end

-- The hero.

---@type lodestate.Update
local function follow_stick(body, agent, dt)
  room.face(body, agent:get("stick_x"), agent:get("stick_y"))
  room.walk(body, agent:get("pace") * dt)
end

---@type lodestate.CueHandler
local function slash(body, agent)
  for _, other in ipairs(agent:world():agents()) do
    local target = other:owner()
    if target.hero and other:get("hp") > 0 and room.distance(body, target) < HERO_REACH then
      other:send("hit", 1)
      other:pause_for(0.06) -- hit stop
      agent:pause_for(0.06)
    end
  end
end

local Hero = lode.machine {
  name = "hero",
  start = "ready",
  params = {
    hp = HERO_HP,
    pace = 4,
    stick_x = 0,
    stick_y = 0,
    attack = lode.trigger(0.2),
    dash = lode.trigger(0.2),
    dash_rest = 1.5,
    cooling = lode.cooldown("dash_rest"),
  },
  rules = { { to = "dead", when = "hp <= 0" } },
  on = { hit = { { when = "has('safe')" }, take_damage, "hurt" } },
  states = {
    ready = {
      start = "idle",
      rules = {
        { to = "dash", when = "dash and not cooling", action = start_cooldown },
        { to = "swing", when = "attack" },
      },
      states = {
        idle = {
          seconds = 1.6,
          loop = true,
          fade = 0.15,
          rules = { { to = "walk", when = "stick_x ~= 0 or stick_y ~= 0" } },
        },
        walk = {
          seconds = 2, -- The legs go round once in two tiles, at any pace.
          speed = "pace",
          loop = true,
          fade = 0.1,
          update = follow_stick,
          rules = { { to = "idle", when = "stick_x == 0 and stick_y == 0" } },
        },
      },
    },
    swing = { seconds = 0.35, timeline = { { 0.12, slash } }, transit = "ready" },
    dash = { tags = "safe", seconds = 0.2, update = slide(12), transit = "ready" },
    hurt = { tags = "safe", seconds = 0.3, transit = "ready" },
    dead = { tags = "safe", final = true, seconds = 0.6 },
  },
}

-- The enemies.

---@param body dungeon.Body
local function face_hero(body)
  local hero = body.hero:owner()
  room.face(body, hero.x - body.x, hero.y - body.y)
end

---@type lodestate.Update
local function approach(body, agent, dt)
  face_hero(body)
  room.walk(body, agent:get("pace") * dt)
end

---@type lodestate.CueHandler
local function strike(body, agent)
  if room.distance(body, body.hero:owner()) < agent:get("reach") + 0.2 then
    body.hero:send("hit", agent:get("damage"))
  end
end

---@type lodestate.CueHandler
local function report_kill(_, agent)
  agent:world():broadcast("kill")
end

local Enemy = lode.machine {
  name = "enemy",
  start = "idle",
  params = {
    hp = 1,
    pace = 1,
    reach = 1,
    windup = 0.5,
    damage = 1,
    rage = 0, -- how much it likes to charge
    sturdy = false, -- whether it does not flinch
    distance = 99, -- to the hero; the game writes it
    cooling = lode.cooldown(4),
  },
  rules = { { to = "dead", when = "hp <= 0" } },
  on = { hit = { take_damage, { to = "hurt", when = "not sturdy" } } },
  states = {
    idle = {
      seconds = 1.6,
      loop = true,
      fade = 0.2,
      rules = { { to = "walk", when = "distance < 4.5" } },
    },
    walk = {
      seconds = 1.5,
      speed = "pace",
      loop = true,
      fade = 0.15,
      update = approach,
      rules = {
        { to = "windup", when = "distance < reach" },
        { to = "idle", when = "distance > 7" },
        -- At the end of each stride it chooses, by weight, between a charge and another stride.
        { to = "dash", at = 1, weight = "rage", when = "not cooling", action = start_cooldown },
        { to = "walk", at = 1, weight = 2 },
      },
    },
    dash = { seconds = 0.25, update = slide(7), transit = "walk" },
    windup = { seconds = "windup", fade = 0.1, enter = face_hero, transit = "swing" },
    swing = { seconds = "0.2 + windup", timeline = { { 0, strike } }, transit = "walk" },
    hurt = { seconds = 0.25, enter = face_hero, update = slide(-2), transit = "walk" },
    dead = { final = true, seconds = 0.6, enter = report_kill },
  },
}

-- The quest. Its steps survive a save and a reload, and a kill that comes early still counts.

---@param text string
---@return function
local function tell(text)
  return function(journal, _, _, kills)
    journal.text = text:format(kills, KILLS)
  end
end

---@param journal { holder: lodestate.Agent }
local function heal(journal)
  if not journal.holder:is("dead") then
    journal.holder:set("hp", HERO_HP)
  end
end

local Quest = lode.machine {
  name = "quest",
  start = "open",
  params = { at_hermit = false },
  states = {
    open = {
      transit = "done",
      steps = {
        tell("Walk up to the hermit."),
        { wait_until = "at_hermit", name = "meeting" },
        tell('"Rid my halls of these monsters!"'),
        { times = KILLS, { wait_for = "kill" }, tell("Monsters slain: %d of %d") },
        { wait = 1.5 },
        tell("Go back to the hermit."),
        { wait_until = "at_hermit", name = "reward" },
        heal,
        tell('"Peace at last. Let me see to those wounds."'),
      },
    },
    done = { final = true },
  },
}

-- What the game calls.

local HERMIT = room.find("H")[1]

---@param kind string
---@param place dungeon.Place
---@param hero lodestate.Agent?
---@return dungeon.Body
local function new_body(kind, place, hero)
  return { kind = kind, x = place.x, y = place.y, dx = hero and -1 or 1, dy = 0, hero = hero }
end

---Tells the enemies and the quest where the hero is.
---@param body dungeon.Body
---@param hero lodestate.Agent
local function sense(body, hero)
  for _, agent in ipairs(hero:world():agents()) do
    local owner = agent:owner()
    if owner.hero then
      agent:set("distance", hero:is("dead") and 99 or room.distance(owner, body))
    elseif owner.holder then
      agent:set("at_hermit", room.distance(HERMIT, body) < 1.5)
    end
  end
end

---Gives living enemies the numbers of the table, after a reload or a load.
---@param world lodestate.World
local function tune(world)
  for _, agent in ipairs(world:agents()) do
    for name, value in pairs(KINDS[agent:owner().kind] or {}) do
      agent:set(name, name == "hp" and math.min(value, agent:get("hp")) or value)
    end
  end
end

local PLAYTEST = {
  games = 300,
  saves = true,
  step = sense,
  inputs = { hp = false, pace = false, hit = false },
  always = {
    ["he dashes only with the cooldown running"] = "cooling or not is('dash')",
    ["he stays out of the walls"] = function(body)
      return not room.is_wall(body.x, body.y)
    end,
  },
}

---@param world lodestate.World
---@param seed integer?
---@return table
local function populate(world, seed)
  local hero = world:spawn(Hero, new_body("hero", room.find("@")[1]))
  world:spawn(Quest, { holder = hero, text = "" })
  for _, kind in ipairs { "rat", "skeleton", "ogre" } do
    for _, place in ipairs(room.find(kind:sub(1, 1))) do
      local options = { params = KINDS[kind], seed = (seed or 0) + #world:agents() }
      world:spawn(Enemy, new_body(kind, place, hero), options)
    end
  end
  local function step()
    sense(hero:owner(), hero)
  end
  -- The list holds the agents that the robot gives input to.
  return { hero, hero = hero, step = step, playtest = PLAYTEST }
end

local script = { machines = { Hero, Enemy, Quest }, kinds = KINDS, hero_hp = HERO_HP }
script.sense, script.tune = sense, tune

return Hero, populate, script
