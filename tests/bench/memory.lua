-- Bytes an agent, and the cost of loading machines. memory_bench.c runs this.
-- luacheck: read globals allocated
local inputs = require "bench.inputs"
local lode = require "lodestate"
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

-- The soldier's graph so many times over, as the text of one Gem file.
local function multiplied(machine, copies)
  local description, states = machine:describe(), {}
  for _, state in pairs(description.states) do
    states[state.index] = state
  end
  local lines = { ('{fsm "many" {Start "%s_1"}'):format(description.start) }
  for copy = 1, copies do
    for _, state in ipairs(states) do
      lines[#lines + 1] = ('{State "%s_%d"'):format(state.name, copy)
      for _, tag in ipairs(state.tags) do
        lines[#lines + 1] = ('{tag "%s_%d"}'):format(tag, copy)
      end
      for _, edge in ipairs(state.edges) do
        lines[#lines + 1] = ('{to "%s_%d"}'):format(edge.to, copy)
      end
      lines[#lines + 1] = "}"
    end
  end
  return table.concat(lines, "\n") .. "}"
end

local function report_loading(title, load, source)
  local best = math.huge
  for _ = 1, 7 do
    local started = os.clock()
    load(source)
    best = math.min(best, os.clock() - started)
  end
  local before = bytes_in_use()
  local machine = load(source)
  local bytes, edges = bytes_in_use() - before, machine:describe().edge_count
  local row = "%-24s %9d %9.2f %9.2f %9.0f"
  print(row:format(title, edges, best * 1e3, best / edges * 1e6, bytes / edges))
end

print(("%-24s %9s"):format("C and Lua together", "bytes"))
report_agents("a miner", require "bench.workloads.miners")
report_agents("a guard", require "bench.workloads.guards")
if soldiers.is_available() then
  report_agents("a soldier", soldiers)
  print(("\n%-24s %9s %9s %9s %9s"):format("loading", "edges", "ms", "us/edge", "B/edge"))
  report_loading("the soldier's files", lode.load, soldiers.path)
  for _, copies in ipairs { 1, 10, 100 } do
    local text = multiplied(lode.load(soldiers.path), copies)
    report_loading("its graph x" .. copies, lode.parse, text)
  end
end
