-- ./dev bench [PART...]. docs/performance.md tells the method.
local speed = require "bench.speed"

local parts = {
  speed = function()
    speed(10000)
  end,
}
parts[arg[1] or "speed"]()
