-- Counts bytes, in the metered state of host_bench.c.
-- luacheck: read globals allocated
local inputs = require "bench.inputs"

local footprint = {}

function footprint.in_use()
  collectgarbage()
  collectgarbage()
  return (allocated())
end

-- Returns the bytes of an agent in a crowd that has warmed up. The owners and the game's list of
-- agents are there before the count begins.
function footprint.of_workload(workload, rate)
  local count, ticks = 10000, 200
  local random = inputs.generator()
  local plan = workload.plan and workload.plan(random, count, rate)
  local owners, agents = inputs.owners(workload, count, random), {}
  for i = 1, count do
    agents[i] = false
  end
  local before = footprint.in_use()
  local tick = workload.with_lodestate(owners, agents, plan)
  for _ = 1, ticks do
    tick()
  end
  local bytes = (footprint.in_use() - before) / count
  agents[1]:world():close()
  return bytes
end

return footprint
