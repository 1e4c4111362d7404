-- What must not grow with the crowd: a tick of sleepers, and an agent's coming and going.
local inputs = require "bench.inputs"
local lode = require "lodestate"
local miners = require "bench.workloads.miners"
local report = require "bench.report"
local timing = require "bench.timing"

local function sleeper(definition)
  definition.start = "asleep"
  definition.states = { asleep = { rules = { { to = "awake", after = 1e9 } } }, awake = {} }
  return lode.machine(definition)
end

local function crowd_of(count, machine)
  local world, agents = lode.world(), {}
  for i = 1, count do
    agents[i] = world:spawn(machine)
  end
  world:tick(0)
  return world, agents
end

local function idling(world)
  return function()
    world:tick(inputs.DT)
  end
end

-- The oldest leaves, so that the spawn order keeps gaining gaps.
local function replacing(world, agents)
  local oldest, machine = 0, agents[1]:machine()
  return function()
    oldest = oldest % #agents + 1
    agents[oldest]:remove()
    agents[oldest] = world:spawn(machine)
  end
end

local function compare_crowds(title, definition, work)
  local machine = sleeper(definition)
  local small_world, small_crowd = crowd_of(1000, machine)
  local large_world, large_crowd = crowd_of(1000000, machine)
  local small = timing.sampler(work(small_world, small_crowd), 1000)
  local large = timing.sampler(work(large_world, large_crowd), 1000)
  local large_time, small_time, ratio = timing.compare(large, small)
  large_world:close()
  return {
    title,
    report.figure(large_time * 1e9),
    report.figure(small_time * 1e9),
    report.figure(ratio),
  }
end

local function report_crowds()
  report.table("crowds", { "ns for", "1,000,000 agents", "1,000 agents", "ratio" }, {
    compare_crowds("a tick in which all sleep", {}, idling),
    compare_crowds("the same with exact timing", { timing = "exact" }, idling),
    compare_crowds("the same with a layer each", { layers = { sleeper {} } }, idling),
    compare_crowds("removing an agent and spawning one", {}, replacing),
  })
end

local function report_slowest_tick()
  local world, agents, random, times = lode.world(), {}, inputs.generator(), {}
  local owners = inputs.owners(miners, 10000, random)
  inputs.spawn_all(world, miners.machine, owners, agents)
  collectgarbage()
  for tick = 1, 1000 do
    local started = os.clock()
    for _ = 1, 100 do
      local i = 1 + random(#agents)
      agents[i]:remove()
      agents[i] = world:spawn(miners.machine, owners[i])
    end
    world:tick(inputs.DT)
    times[tick] = (os.clock() - started) * 1e3
  end
  table.sort(times)
  report.table("turnover", { "1,000 ticks of 10,000 miners", "median ms", "slowest ms" }, {
    { "100 are replaced in each", report.figure(times[#times / 2]), report.figure(times[#times]) },
  })
end

-- Each agent moves once in every tick, at a moment of its own.
local function report_stops()
  local machine = lode.machine {
    start = "late",
    states = { late = { transit = "beat" }, beat = { seconds = inputs.DT, transit = "beat" } },
  }
  local function sampler(count)
    local world = lode.world()
    for i = 1, count do
      world:spawn(machine):busy(inputs.DT * (i * 7919 % count + 0.5) / count)
    end
    return timing.sampler(idling(world), 3)
  end
  local large, small, ratio = timing.compare(sampler(100000), sampler(10000))
  report.table("stops", { "ms for", "100,000 agents", "10,000 agents", "ratio" }, {
    {
      "a tick in which each moves at a different moment",
      report.figure(large * 1e3),
      report.figure(small * 1e3),
      report.figure(ratio),
    },
  })
end

report_slowest_tick()
report_stops()
report_crowds()
