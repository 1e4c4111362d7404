-- What world:record costs: 300 real soldiers under random orders, for a minute of play each time.
local inputs = require "bench.inputs"
local report = require "bench.report"
local soldiers = require "bench.workloads.soldiers"

local SOLDIERS, TICKS, ROUNDS = 300, 60 / inputs.DT, 7

if not soldiers.is_available() then
  print("recording skipped: there is no " .. soldiers.path)
  return
end

local function every_thirtieth(agent)
  return agent:id() % 30 == 0
end

local CASES = {
  { name = "not recording" },
  { name = "recording all 300", options = {} },
  { name = "recording 10 of them", options = { agents = every_thirtieth } },
}

-- Each run begins in a new world, so the time includes every why that is new to the trace.
local function play(case)
  local tick, _, agents = inputs.prepare(soldiers, "with_lodestate", SOLDIERS)
  local world, path = agents[1]:world(), os.tmpname()
  collectgarbage()
  local started = os.clock()
  if case.options then
    world:record(path, case.options)
  end
  for _ = 1, TICKS do
    tick()
  end
  case.seconds = math.min(case.seconds or math.huge, os.clock() - started)
  case.checksum = soldiers.checksum(agents)
  world:close()
  local file = assert(io.open(path, "rb"))
  case.bytes = file:seek("end")
  file:close()
  os.remove(path)
end

for _ = 1, ROUNDS do
  for _, case in ipairs(CASES) do
    play(case)
  end
end

local rows = {}
for index, case in ipairs(CASES) do
  assert(case.checksum == CASES[1].checksum, "recording changed the game")
  rows[index] = {
    case.name,
    report.figure(case.seconds / TICKS * 1e6),
    report.figure(case.seconds / CASES[1].seconds),
    case.options and report.figure(case.bytes / 1e6) or "",
  }
end
report.table("recording", { "300 real soldiers", "µs a tick", "ratio", "MB a minute" }, rows)
