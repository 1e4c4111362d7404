-- counted.lua instructions|bytes ROW runs a workload in a metered host, for against.lua. Its input
-- is the module's search paths: as an argument they would move the stack, and so change the seed of
-- Lua's string hash.
-- luacheck: read globals counted
local path, cpath = io.read():match("(%S+) (%S+)")
package.preload.lodestate = nil
package.path, package.cpath = package.path .. ";" .. path, cpath

local footprint = require "bench.footprint"
local inputs = require "bench.inputs"
local rows = require "bench.rows"

local what, name = ...
local row = rows[name]
local workload = rows.workload(row)

if what == "bytes" then
  return print(footprint.of_workload(workload, row.rate))
end

-- The crowd is small, since Callgrind is slow. This prints how many agents' ticks it counts.
local COUNT, WARM_UP, TICKS = 500, 200, 100
local tick = inputs.prepare(workload, "with_lodestate", COUNT, row.rate)
for _ = 1, WARM_UP do
  tick()
end
collectgarbage()
counted(function()
  for _ = 1, TICKS do
    tick()
  end
end)
print(COUNT * TICKS)
