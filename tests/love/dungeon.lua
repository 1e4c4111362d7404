-- Appended to the dungeon's main.lua by ./run.
-- luacheck: globals love
local dungeon = require "game"
local floor_plan = require "room"
local player = require "player"

local await, check, hold = player.await, player.check, player.hold
local look, pass = player.look, player.pass

local function edit_script(old, new)
  local text, count = love.filesystem.read("machines.lua"):gsub(old, new)
  assert(count > 0, "machines.lua does not say " .. old)
  local file = assert(io.open(love.filesystem.getSource() .. "/machines.lua", "wb"))
  file:write(text)
  file:close()
  pass(0.3)
end

local function shows(text, picture)
  return look(picture or "dungeon-last"):find(text, 1, true)
end

local function choose(item)
  hold("escape")
  for _ = 2, item do
    hold("down")
  end
  hold("return")
end

local function nearest_enemy()
  local nearest, distance = nil, math.huge
  for _, agent in ipairs(dungeon.world:agents()) do
    if agent:owner().hero and not agent:is("dead") and agent:get("distance") < distance then
      nearest, distance = agent, agent:get("distance")
    end
  end
  return nearest, distance
end

local function press(key, is_down)
  love.event.push(is_down and "keypressed" or "keyreleased", key, key)
end

-- Holds the arrows that lead toward a place, and strikes at whatever comes near.
local function fight_toward(place, spared)
  local hero, enemy, distance = dungeon.hero:owner(), nearest_enemy()
  local dx, dy = place.x - hero.x, place.y - hero.y
  press("left", dx < -0.1)
  press("right", dx > 0.1)
  press("up", dy < -0.1)
  press("down", dy > 0.1)
  press("space", distance < 1.6 and enemy:owner().kind ~= spared)
  assert(not dungeon.hero:is("dead"), "the hero has fallen")
end

local function go(x, y)
  local place = { x = x, y = y }
  await(("the hero gets to %g, %g"):format(x, y), function()
    local _, distance = nearest_enemy()
    fight_toward(place)
    return floor_plan.distance(dungeon.hero:owner(), place) < 0.2 and distance > 2.5
  end)
  fight_toward(dungeon.hero:owner())
  pass(0.1)
end

local function begin_quest()
  pass(0.1)
  check("the quest begins", shows("Walk up to the hermit", "dungeon-start"))
  choose(3)
  check("an empty slot is explained", shows("no saved game"))
  pass(6)
  hold("lshift", 0.1)
  check("a dash starts its cooldown", dungeon.hero:is("dash") and dungeon.hero:left("cooling") > 1)
  pass(0.3)
  hold("lshift", 0.1)
  check("there is no second dash", not dungeon.hero:is("dash"))
  go(3.5, 5.5)
  go(3.5, 3)
  check("the hermit speaks", not shows("Walk up"))
end

local function pause_save_and_load()
  go(3.5, 5.5)
  await("a skeleton winds up", function()
    fight_toward({ x = 8.5, y = 5 }, "skeleton")
    local enemy = nearest_enemy()
    return enemy:owner().kind == "skeleton" and enemy:is("windup") and enemy:progress() > 0.7
  end)
  fight_toward(dungeon.hero:owner(), "skeleton")
  check("the quest counts", shows("slain: ", "dungeon"))
  hold("escape")
  local time = dungeon.world:time()
  pass(1)
  check(
    "the menu pauses the game",
    shows("Resume", "dungeon-menu") and dungeon.world:time() == time
  )
  hold("down")
  hold("return")
  pass(2)
  local hash = dungeon.world:hash { owners = true }
  choose(4)
  check("a new game begins again", shows("Walk up"))
  choose(3)
  pass(2)
  check("a loaded game goes on alike", dungeon.world:hash { owners = true } == hash)
  local world = dungeon.world
  love.filesystem.write("slot.sav", love.filesystem.read("slot.sav"):sub(1, 200))
  choose(3)
  check("a damaged slot changes nothing", dungeon.notice.is_error and dungeon.world == world)
end

local function reload()
  edit_script("pace = 1.1", "pace = 0.5")
  local ogre = dungeon.world:agents()[#dungeon.world:agents()]
  check("the table reaches a live ogre", shows("Reloaded") and ogre:get("pace") == 0.5)
  edit_script('transit = "swing"', 'transit = "swign"')
  check("a mistake is shown", shows('did you mean "swing"'))
  edit_script("swign", "swing")
  edit_script("damage = %d, rage", "damage = 0, rage") -- The scripted player cannot dodge.
end

local function finish_quest()
  local tour = { { 10, 5.5 }, { 16.5, 5.5 }, { 16.5, 3.5 }, { 16.5, 10.5 }, { 8, 10.5 } }
  for _, place in ipairs(tour) do
    go(place[1], place[2])
  end
  go(8, 5.5)
  go(3.5, 5.5)
  check("all are slain", not nearest_enemy() and shows("Go back to the hermit"))
  go(3.5, 3)
  check("the quest ends", dungeon.quest:is("done") and dungeon.hero:get("hp") == 12)
end

local function playtest()
  local Hero, populate = love.filesystem.load("machines.lua")()
  local report = require("lodestate").playtest(Hero, { setup = populate, games = 20 })
  check("the robot plays inside LÖVE", assert(report.ok, tostring(report)))
end

player.play(function()
  begin_quest()
  pause_save_and_load()
  reload()
  finish_quest()
  playtest()
end)
