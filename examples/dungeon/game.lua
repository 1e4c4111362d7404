-- The game's side: it owns the world, keeps the save slot, and reloads machines.lua.
local buffer = require "string.buffer" -- LuaJIT's serialiser
local lode = require "lodestate"

local SCRIPT, SLOT = "machines.lua", "slot.sav"

---@class dungeon.Game
---@field world lodestate.World
---@field hero lodestate.Agent
---@field quest lodestate.Agent
---@field script table what machines.lua gives
---@field notice { text: string, is_error: boolean?, age: number }
local game = {}

local source, populate
local unwatched = 0

---@param text string
---@param is_error boolean?
local function notify(text, is_error)
  game.notice = { text = text:match("[^\n]*"), is_error = is_error, age = 0 }
end

---Shows what `action` returns, or else its error.
---@param action fun(): string
---@return fun()
local function noticed(action)
  return function()
    local has_worked, text = pcall(action)
    notify(tostring(text), not has_worked)
  end
end

---@param world lodestate.World?
local function load_script(world)
  source = assert(love.filesystem.read(SCRIPT))
  local _, new_populate, script = assert(loadstring(source, "@" .. SCRIPT))()
  if world then
    world:reload(script.machines)
    script.tune(world)
  end
  populate, game.script = new_populate, script
end

---Replaces the world, unless `fill` fails.
---@param fill fun(world: lodestate.World)
local function open_world(fill)
  local world = lode.world {
    on_error = function(message)
      notify(message, true)
    end,
  }
  fill(world)
  local agents = world:agents()
  game.world, game.hero, game.quest = world, agents[1], agents[2]
end

function game.start()
  if not populate then
    load_script()
  end
  open_world(populate)
  notify("Arrows walk, Space strikes, Shift dashes, and Escape opens the menu.")
end

game.save = noticed(function()
  assert(love.filesystem.write(SLOT, buffer.encode(game.world:save { owners = true })))
  return "Saved."
end)

game.load = noticed(function()
  local bytes = love.filesystem.read(SLOT)
  if not bytes then
    return "There is no saved game yet."
  end
  open_world(function(world)
    world:restore(buffer.decode(bytes), { machines = game.script.machines })
    game.script.tune(world)
  end)
  return "Loaded."
end)

-- A script that is broken changes nothing: the game goes on with the last good one.
local reload = noticed(function()
  load_script(game.world)
  return "Reloaded " .. SCRIPT .. "."
end)

---@param dt number
function game.watch_script(dt)
  game.notice.age, unwatched = game.notice.age + dt, unwatched + dt
  if unwatched >= 0.25 then
    unwatched = 0
    local text = love.filesystem.read(SCRIPT) -- nil while an editor replaces the file
    if text and text ~= source then
      reload()
    end
  end
end

---@param dt number
function game.tick(dt)
  game.script.sense(game.hero:owner(), game.hero)
  game.world:tick(dt)
end

return game
