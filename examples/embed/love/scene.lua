-- The game's side: it owns the world, tells the agents what they sense, reloads their script and
-- saves the game.
local Body = require "body"
local level = require "level"
local lode = require "lodestate"

local scene = {}

local SCRIPT, SLOT = "guard.lua", "slot1.save"
local SNEAK, RUN, GIRTH = 2.4, 4.6, 0.28
local FOOTSTEP, WHISTLE = 4, 7 -- how far each is heard, in tiles

local function notify(text, is_error)
  scene.notice = { text = text, is_error = is_error, age = 0 }
end

-- A failure is shown, and the game goes on as it was.
local function try(action)
  local ok, failure = pcall(action)
  if not ok then
    notify(tostring(failure), true)
  end
end

local function load_script()
  scene.source = assert(love.filesystem.read(SCRIPT))
  return assert(loadstring(scene.source, "@" .. SCRIPT))()
end

local function reload()
  local machine = load_script()
  local report = scene.world:reload { machine }
  scene.machine = machine
  notify(("Reloaded %s for %d guards."):format(SCRIPT, report.agents))
end

-- A script that is broken changes nothing: the guards go on with the last good one.
function scene.watch_script(dt)
  scene.notice.age = scene.notice.age + dt
  scene.unwatched = scene.unwatched + dt
  if scene.unwatched >= 0.25 then
    scene.unwatched = 0
    local source = love.filesystem.read(SCRIPT) -- nil while an editor replaces the file
    if source and source ~= scene.source then
      try(reload)
    end
  end
end

local function make_sound(maker, range, message, data)
  table.insert(scene.sounds, { x = maker.x, y = maker.y, range = range, kind = message, age = 0 })
  for _, agent in ipairs(scene.guards) do
    if agent:owner() ~= maker and level.distance(agent:owner(), maker) <= range then
      agent:send(message, data)
    end
  end
end

Body.make_sound = make_sound

local function make_noise(range)
  make_sound(scene.player, range, "noise", { x = scene.player.x, y = scene.player.y })
end

local function new_world()
  return lode.world {
    on_error = function(message)
      notify(message:match("[^\n]*"), true) -- the other lines are the traceback
    end,
  }
end

local function begin(world, player, outcome)
  scene.world, scene.guards, scene.player, scene.outcome = world, world:agents(), player, outcome
  scene.sounds, scene.unwatched, scene.selected, scene.paused = {}, 0, nil, false
end

function scene.start()
  scene.machine = scene.machine or load_script()
  local world = new_world()
  for _, beat in ipairs(level.beats) do
    world:spawn(scene.machine, Body.new(beat))
  end
  begin(world, { x = level.door.x, y = level.door.y, stride = 0 })
  notify("Steal the jewel, and bring it back to the door.")
end

-- Any serialiser can write a save. LuaJIT's own is there from LÖVE 11.4 on.
local function save()
  local slot = { player = scene.player, outcome = scene.outcome }
  slot.world = scene.world:save { owners = true }
  assert(love.filesystem.write(SLOT, require("string.buffer").encode(slot)))
  notify("Saved.")
end

local function load()
  local bytes = love.filesystem.read(SLOT) or error("there is no save yet", 0)
  local slot, world = require("string.buffer").decode(bytes), new_world()
  local report = world:restore(slot.world, {
    machines = { scene.machine },
    owner = function(_, _, body)
      return setmetatable(body, Body)
    end,
  })
  begin(world, slot.player, slot.outcome)
  notify(("Loaded %d guards, with %d losses."):format(report.agents, #report.lost))
end

function scene.save()
  try(save)
end

function scene.load()
  try(load)
end

function scene.whistle()
  if not (scene.paused or scene.outcome) then
    make_noise(WHISTLE)
  end
end

function scene.select(place)
  local nearest = 1.5
  scene.selected = nil
  for _, agent in ipairs(scene.guards) do
    local distance = level.distance(agent:owner(), place)
    if distance < nearest then
      scene.selected, nearest = agent, distance
    end
  end
end

local function slide(player, dx, dy)
  local x, y = player.x + dx, player.y + dy
  for _, corner in ipairs { { -1, -1 }, { -1, 1 }, { 1, -1 }, { 1, 1 } } do
    if level.is_wall(x + corner[1] * GIRTH, y + corner[2] * GIRTH) then
      return
    end
  end
  player.x, player.y = x, y
end

local function move_player(player, input, dt)
  local length = math.sqrt(input.x ^ 2 + input.y ^ 2)
  if length == 0 then
    return
  end
  local distance = (input.running and RUN or SNEAK) * dt
  slide(player, input.x / length * distance, 0)
  slide(player, 0, input.y / length * distance)
  player.stride = player.stride + (input.running and distance or 0)
  if player.stride > 2.5 then
    player.stride = 0
    make_noise(FOOTSTEP)
  end
end

local function sense(agent, player)
  local guard = agent:owner()
  local sees = guard:sees(player)
  if sees then
    guard.last_seen = { x = player.x, y = player.y }
  end
  agent:set("sees_player", sees)
end

local function judge(player)
  for _, agent in ipairs(scene.guards) do
    if level.distance(agent:owner(), player) < 2 * GIRTH then
      return "Caught!"
    end
  end
  player.has_jewel = player.has_jewel or level.distance(player, level.jewel) < 0.7
  if player.has_jewel and level.distance(player, level.door) < 0.7 then
    return "You got away with it!"
  end
end

local function fade_sounds(dt)
  for i = #scene.sounds, 1, -1 do
    scene.sounds[i].age = scene.sounds[i].age + dt
    if scene.sounds[i].age >= 1 then
      table.remove(scene.sounds, i)
    end
  end
end

function scene.update(dt, input)
  if scene.paused or scene.outcome then
    return
  end
  move_player(scene.player, input, dt)
  for _, agent in ipairs(scene.guards) do
    sense(agent, scene.player)
  end
  scene.world:tick(dt)
  for _, agent in ipairs(scene.guards) do
    agent:owner():move(dt)
  end
  fade_sounds(dt)
  scene.outcome = judge(scene.player)
end

return scene
