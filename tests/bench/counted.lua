-- counted.lua ROW runs a small crowd in a metered host, for against.lua. It prints how many agents'
-- ticks were counted, and the bytes of an agent. Its input is the module's search paths: as an
-- argument they would move the stack, and so change the seed of Lua's string hash.
-- luacheck: read globals counted
local path, cpath = io.read():match("(%S+) (%S+)")
package.preload.lodestate = nil
package.path, package.cpath = package.path .. ";" .. path, cpath

local footprint = require "bench.footprint"
local rows = require "bench.rows"

local COUNT, WARM_UP, TICKS = 500, 200, 100

local row = rows[...]
local bytes, tick = footprint.of_workload(rows.workload(row), COUNT, row.rate, WARM_UP)
counted(function()
  for _ = 1, TICKS do
    tick()
  end
end)
print(COUNT * TICKS, bytes)
