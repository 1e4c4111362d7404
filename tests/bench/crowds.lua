-- What must not grow with the crowd: a tick of sleepers, and an agent's coming and going.
local inputs = require "bench.inputs"
local lode = require "lodestate"
local miners = require "bench.workloads.miners"
local timing = require "bench.timing"

local Sleeper = lode.machine {
  start = "asleep",
  states = { asleep = { rules = { { to = "awake", after = 1e9 } } }, awake = {} },
}

local function crowd_of(count)
  local world, agents = lode.world(), {}
  for i = 1, count do
    agents[i] = world:spawn(Sleeper)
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
  local oldest = 0
  return function()
    oldest = oldest % #agents + 1
    agents[oldest]:remove()
    agents[oldest] = world:spawn(Sleeper)
  end
end

local function compare_crowds()
  local small, large = { crowd_of(1000) }, { crowd_of(1000000) }
  print(("%-24s %9s %9s %7s"):format("ns", "1,000,000", "1,000", "ratio"))
  for _, row in ipairs { { "a tick of sleepers", idling }, { "remove and spawn", replacing } } do
    local in_large = timing.sampler(row[2](large[1], large[2]), 10000)
    local in_small = timing.sampler(row[2](small[1], small[2]), 10000)
    local large_time, small_time, ratio = timing.compare(in_large, in_small)
    print(("%-24s %9.1f %9.1f %7.2f"):format(row[1], large_time * 1e9, small_time * 1e9, ratio))
  end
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
  local line = "1,000 ticks of 10,000 miners, 100 replaced in each: median %.2f ms, slowest %.2f ms"
  print(line:format(times[#times / 2], times[#times]))
end

return function()
  compare_crowds()
  collectgarbage()
  report_slowest_tick()
end
