-- The bytes of an agent, and of worlds that a script drops. It runs in a metered host.
-- luacheck: read globals allocated
local footprint = require "bench.footprint"
local lode = require "lodestate"
local report = require "bench.report"
local rows = require "bench.rows"
local soldier_file = require "bench.soldier_file"

local function report_agents()
  local lines = {}
  for _, entry in ipairs {
    { "a miner (W1)", rows.w1 },
    { "a guard, with two parameters and a timer (W2)", rows.w2 },
    { "a soldier, with requests (W4)", rows.w4 },
    { "a character (W5)", rows.w5 },
    { "a character with exact timing", rows["w5-exact"] },
  } do
    local title, row = entry[1], entry[2]
    if row.workload ~= "soldiers" or soldier_file.is_there_for(title) then
      local bytes = footprint.of_workload(rows.workload(row), row.rate)
      lines[#lines + 1] = { title, report.whole(bytes) }
    end
  end
  report.table("memory", { "agent", "bytes" }, lines)
end

local function large_machine()
  local states = { start = {} }
  for i = 1, 300 do
    states["s" .. i] = { tags = "busy", from = "start", from_tagged = "busy" }
  end
  return lode.machine { start = "start", requests = { busy = {} }, states = states }
end

-- A game that looks ahead makes a small world, plays it, and forgets it. The collector runs less
-- often in a large heap, so the rest of the game is there too.
local function peak_of_short_worlds(finish)
  local Machine, rest_of_the_game = large_machine(), {}
  for i = 1, 30000 do
    rest_of_the_game[i] = ("x"):rep(1000) .. i
  end
  local before, peak = footprint.in_use(), 0
  for _ = 1, 20000 do
    local world = lode.world()
    world:spawn(Machine, rest_of_the_game):request("busy")
    world:tick(0.1)
    peak = math.max(peak, allocated() - before)
    finish(world)
  end
  return peak / 1e6
end

local function report_dropped_worlds()
  local closed = peak_of_short_worlds(function(world)
    world:close()
  end)
  local dropped = peak_of_short_worlds(function() end)
  report.table("collector", { "20,000 short-lived worlds", "MB at the peak", "ratio" }, {
    { "each is closed", report.figure(closed), "1" },
    { "each is left to the collector", report.figure(dropped), report.figure(dropped / closed) },
  })
end

local parts = { agents = report_agents, collector = report_dropped_worlds }
parts[...]()
