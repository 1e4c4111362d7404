-- lua game.lua PATH NAME: a game that records itself, and plays as many ticks as each line asks.
local lode = require "lodestate"

local Lamp = lode.machine {
  name = arg[2],
  start = "off",
  on = {
    ["break"] = function()
      error("the bulb is broken")
    end,
  },
  states = { off = { seconds = 1, transit = "on" }, on = { seconds = 1, transit = "off" } },
}

local world = lode.world { on_error = function() end }
local stop = world:record(arg[1])
local lamp = world:spawn(Lamp, {})
for line in io.lines() do
  if tonumber(line) then
    for _ = 1, tonumber(line) do
      world:tick(0.1)
    end
  else
    lamp:send(line)
  end
end
stop()
