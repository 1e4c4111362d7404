-- Bytes an agent. memory_bench.c runs this.
-- luacheck: read globals allocated
local inputs = require "bench.inputs"
local soldiers = require "bench.workloads.soldiers"

local COUNT = 10000

local function bytes_in_use()
  collectgarbage()
  collectgarbage()
  return (allocated())
end

-- The owners, the game's list of agents and the machine are there before the count begins.
local function report_agents(title, workload)
  local random = inputs.generator()
  local plan = workload.plan and workload.plan(random, COUNT, 0.01)
  local owners, agents = inputs.owners(workload, COUNT, random), {}
  for i = 1, COUNT do
    agents[i] = false
  end
  local before = bytes_in_use()
  local tick = workload.with_lodestate(owners, agents, plan)
  for _ = 1, 500 do
    tick()
  end
  print(("%-24s %9.0f"):format(title, (bytes_in_use() - before) / COUNT))
end

print(("%-24s %9s"):format("C and Lua together", "bytes"))
report_agents("a miner", require "bench.workloads.miners")
report_agents("a guard", require "bench.workloads.guards")
if soldiers.is_available() then
  report_agents("a soldier", soldiers)
end
