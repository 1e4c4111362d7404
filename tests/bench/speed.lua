-- speed.lua ROW AGENTS [joff] prints the seconds of a tick with Lodestate, and then by hand. Each
-- row gets a process of its own, so that it does not inherit the holes in another's heap.
-- luacheck: read globals hold_in_c
local name, agents_wanted, compiler = ...
if compiler == "joff" then
  jit.off() -- The module looks at this when it is loaded.
end

local inputs = require "bench.inputs"
local miners = require "bench.workloads.miners"
local programs = require "bench.programs"
local rows = require "bench.rows"
local timing = require "bench.timing"

local row, count = assert(rows[name], "no such row"), assert(tonumber(agents_wanted))
local workload = rows.workload(row)

-- The longest timer of a workload is 192 ticks.
local WARM_UP = row.rate == 0.01 and 400 or row.workload == "soldiers" and 200 or 20

-- Returns both sides' samplers, once they have done the same work. `adapt` may replace our tick.
local function both_sides(adapt)
  local our_tick, our_owners, agents = inputs.prepare(workload, "with_lodestate", count, row.rate)
  local their_tick, their_owners = inputs.prepare(workload, "by_hand", count, row.rate)
  our_tick = adapt and adapt(agents[1]:world()) or our_tick
  collectgarbage()
  local ours, theirs = timing.sampler(our_tick, WARM_UP), timing.sampler(their_tick, WARM_UP)
  assert(inputs.checksum(our_owners) == inputs.checksum(their_owners), "the checksums differ")
  return ours, theirs
end

local ways = {}

function ways.ordinary()
  return timing.compare(both_sides())
end

function ways.held()
  return timing.compare(both_sides(function(world)
    hold_in_c(world)
  end))
end

function ways.ticked_by_c()
  return timing.compare(both_sides(function(world)
    local tick = hold_in_c(world)
    return function()
      tick(inputs.DT)
    end
  end))
end

function ways.cold()
  return timing.compare_cold(both_sides())
end

-- Nobody writes the soldier by hand, so W1's loop stands beside him.
local function baseline()
  return timing.sampler(inputs.prepare(miners, "by_hand", count), 20)
end

local function soldiers_in_lua()
  local tick, _, agents = inputs.prepare(workload, "with_lodestate", count)
  return timing.sampler(tick, WARM_UP), workload.checksum(agents)
end

function ways.soldiers()
  return timing.compare(soldiers_in_lua(), baseline())
end

function ways.soldiers_in_c()
  local checksum = count <= 10000 and select(2, soldiers_in_lua())
  local in_c = {}
  function in_c.sample()
    local output = programs.output("bench/soldiers_bench", workload.path, count, WARM_UP, 1)
    local seconds, c_checksum = programs.numbers_in(output)
    assert(not checksum or checksum == c_checksum, "the checksums differ")
    return seconds
  end
  return timing.compare(in_c, baseline(), count <= 10000 and 4 or 1)
end

local ours, theirs = ways[row.way or "ordinary"]()
print(ours, theirs)
