-- Appended to the tutorial's main.lua by ./run.
-- luacheck: globals love
local player = require "player"

local function shows(state)
  return function()
    player.pass(0.25)
    return player.look("tutorial"):find("is in " .. state)
  end
end

player.play(function()
  local mouse_x, mouse_y = 700, 550
  function love.mouse.getPosition()
    return mouse_x, mouse_y
  end
  player.await("the guard patrols", shows("patrol"))
  mouse_x, mouse_y = 400, 380
  player.await("he comes upon the mouse and chases it", shows("chase"))
  player.hold("space")
  player.await("a hit staggers him", shows("stagger"))
  mouse_x, mouse_y = 790, 10
  player.await("he gives up", shows("patrol"))
end)
