-- A stealth scene for LÖVE 11: steal the jewel and get back to the door. guard.lua is the guards'
-- mind; edit it while you play. README.md, beside this file, says how to start.
local scene = require "scene"
local view = require "view"

local held = {}

local function axis(less, less_too, more, more_too)
  return ((held[more] or held[more_too]) and 1 or 0) - ((held[less] or held[less_too]) and 1 or 0)
end

function love.load()
  view.load()
  scene.start()
end

function love.update(dt)
  scene.watch_script(dt)
  scene.update(math.min(dt, 0.05), {
    x = axis("left", "a", "right", "d"),
    y = axis("up", "w", "down", "s"),
    running = held.lshift or held.rshift,
  })
end

function love.draw()
  view.draw(scene)
end

function love.keypressed(_, scancode)
  held[scancode] = true
  if scancode == "space" then
    scene.whistle()
  elseif scancode == "p" then
    scene.paused = not scene.paused
  elseif scancode == "r" then
    scene.start()
  elseif scancode == "f5" then
    scene.save()
  elseif scancode == "f9" then
    scene.load()
  elseif scancode == "escape" then
    love.event.quit()
  end
end

function love.keyreleased(_, scancode)
  held[scancode] = nil
end

function love.mousepressed(x, y)
  scene.select({ x = x / view.TILE, y = y / view.TILE })
end
