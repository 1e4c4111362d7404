-- speed.lua ROW AGENTS: one workload beside its hand-written twin. Each row gets a process of its
-- own, so that it does not inherit the holes in another's heap.
local inputs = require "bench.inputs"
local miners = require "bench.workloads.miners"
local programs = require "bench.programs"
local soldiers = require "bench.workloads.soldiers"
local timing = require "bench.timing"

local ROWS = {
  { "W1 miners", miners },
  { "W2 guards, 1% written", require "bench.workloads.guards", 0.01 },
  { "W2 guards, all written", require "bench.workloads.guards", 1 },
  { "W3 messages", require "bench.workloads.players" },
}

local function report(title, count, ours, theirs, ratio, checksum)
  local row = "%-24s %9.2f %9.2f %7.3f  %d"
  print(row:format(title, ours / count * 1e9, theirs / count * 1e9, ratio, checksum))
end

local function agreed(title, one, other)
  assert(one == other, title .. ": the checksums differ")
  return one
end

local function compare_row(count, title, workload, rate)
  -- Timeouts come after 192 ticks. Big crowds warm up for less where every tick is costly.
  local warm_up = (count <= 10000 or rate == 0.01) and 400 or 20
  local our_tick, our_owners = inputs.prepare(workload, "with_lodestate", count, rate)
  local their_tick, their_owners = inputs.prepare(workload, "by_hand", count, rate)
  collectgarbage()
  local ours, theirs = timing.sampler(our_tick, warm_up), timing.sampler(their_tick, warm_up)
  local checksum = agreed(title, inputs.checksum(our_owners), inputs.checksum(their_owners))
  local our_time, their_time, ratio = timing.compare(ours, theirs, count > 100000 and 15 or nil)
  report(title, count, our_time, their_time, ratio, checksum)
end

local function compare_soldiers(count)
  local warm_up, agents = 200, {}
  local baseline = timing.sampler(inputs.prepare(miners, "by_hand", count), 20)
  local plan = soldiers.plan(inputs.generator(), count)
  local tick = soldiers.with_lodestate(inputs.owners(soldiers, count), agents, plan)
  local in_lua = timing.sampler(tick, warm_up)
  local checksum = soldiers.checksum(agents)
  local our_time, their_time, ratio = timing.compare(in_lua, baseline, count > 100000 and 15 or nil)
  report("W4 soldiers from Lua", count, our_time, their_time, ratio, checksum)

  local in_c = {}
  function in_c.sample()
    local seconds, c_checksum =
      programs.numbers("bench/soldiers_bench", soldiers.path, count, warm_up, 1)
    agreed("W4", checksum, c_checksum)
    return seconds
  end
  our_time, their_time, ratio = timing.compare(in_c, baseline, count > 10000 and 3 or 20)
  report("W4 soldiers from C", count, our_time, their_time, ratio, checksum)
end

local row, count = tonumber(arg[1]), tonumber(arg[2])
if ROWS[row] then
  compare_row(count, ROWS[row][1], ROWS[row][2], ROWS[row][3])
elseif soldiers.is_available() then
  compare_soldiers(count)
else
  print("W4 skipped: there is no " .. soldiers.path .. " (set SOLDIER to a Gem file)")
end
