-- A dungeon for LÖVE 11.4: slay five monsters for the hermit. README.md says how to start.
local game = require "game"
local lode = require "lodestate"
local view = require "view"

local BUTTONS = { space = "attack", lshift = "dash", rshift = "dash" }
local ITEMS = {
  { text = "Resume" },
  { text = "Save", choose = game.save },
  { text = "Load", choose = game.load },
  { text = "New game", choose = game.start },
  { text = "Quit", choose = love.event.quit },
}

local held = {}

---@param less string
---@param more string
---@return integer
local function axis(less, more)
  return (held[more] and 1 or 0) - (held[less] and 1 or 0)
end

---@type lodestate.Update
local function play(_, _, dt)
  game.hero:set("stick_x", axis("left", "right"))
  game.hero:set("stick_y", axis("up", "down"))
  game.tick(dt)
end

---@param step integer
---@return lodestate.On
local function move_cursor(step)
  return function(menu)
    menu.cursor = (menu.cursor + step - 1) % #ITEMS + 1
  end
end

-- Its messages are the names of keys. Only `playing` ticks the game, so the menu pauses it.
local Screen = lode.machine {
  name = "screen",
  start = "playing",
  states = {
    playing = { update = play, on = { escape = "paused" } },
    paused = {
      enter = function(menu)
        menu.cursor = 1
      end,
      on = {
        escape = "playing",
        up = move_cursor(-1),
        down = move_cursor(1),
        ["return"] = function(menu)
          if ITEMS[menu.cursor].choose then
            ITEMS[menu.cursor].choose()
          end
          return "playing"
        end,
      },
    },
  },
}

local screens = lode.world()
local screen = screens:spawn(Screen, { items = ITEMS })

function love.load()
  view.load()
  game.start()
end

function love.update(dt)
  game.watch_script(dt)
  screens:tick(math.min(dt, 0.05))
end

function love.draw()
  view.draw(game, screen:is("paused") and screen:owner() or nil)
end

function love.keypressed(key)
  held[key] = true
  screen:send(key)
  if BUTTONS[key] and screen:is("playing") then
    game.hero:set(BUTTONS[key], true)
  end
end

function love.keyreleased(key)
  held[key] = nil
end
