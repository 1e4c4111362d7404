-- An agent with three layers, beside four agents that do the same. It runs in a metered host.
local footprint = require "bench.footprint"
local inputs = require "bench.inputs"
local lode = require "lodestate"
local report = require "bench.report"
local timing = require "bench.timing"

local COUNT, PARTS = 2500, { "body", "legs", "torso", "gun" }
-- A sample is a whole half second, so that the best one cannot be one without moves.
local TICKS, RUNS = math.floor(0.5 / inputs.DT + 0.5), 5

local function count_work(owner)
  owner.work = owner.work + 1
end

-- Each gives one of a machine's two states, which leads to the other.
local KINDS = {
  {
    title = "each part runs an `update`, and moves twice a second",
    state = function(other)
      return { update = count_work, seconds = 0.5, transit = other }
    end,
  },
  {
    title = "each part runs an `update`, and nothing else",
    state = function()
      return { update = count_work }
    end,
  },
  {
    title = "a message moves each part in every tick",
    message = "flip",
    state = function(other)
      return { enter = count_work, on = { flip = other } }
    end,
  },
}

local function machine(name, kind, clock, layers)
  return lode.machine {
    name = name,
    start = "one",
    timing = clock,
    layers = layers,
    states = { one = kind.state("two"), two = kind.state("one") },
  }
end

-- Returns the machines that one character needs: one with layers, or four.
local function machines_for(kind, clock, is_layered)
  local parts = {}
  for i = is_layered and 2 or 1, #PARTS do
    parts[#parts + 1] = machine(PARTS[i], kind, clock)
  end
  return is_layered and { machine(PARTS[1], kind, clock, parts) } or parts
end

-- Returns a sampler, the bytes of a character, and the work that was done while warming up.
local function crowd(kind, clock, is_layered)
  local machines, owner, agents = machines_for(kind, clock, is_layered), { work = 0 }, {}
  for i = 1, COUNT * #machines do
    agents[i] = false
  end
  local before, world = footprint.in_use(), lode.world()
  for i = 1, #agents do
    agents[i] = world:spawn(machines[(i - 1) % #machines + 1], owner)
  end
  local sampler = timing.sampler(function()
    for _ = 1, TICKS do
      for i = 1, kind.message and #agents or 0 do
        agents[i]:send(kind.message)
      end
      world:tick(inputs.DT)
    end
  end, 2)
  return sampler, (footprint.in_use() - before) / COUNT, owner.work
end

-- Returns the nanoseconds of each for one character and tick, and their ratio: each a median.
local function compare(layered, apart)
  local ones, others, ratios = {}, {}, {}
  for i = 1, RUNS do
    ones[i], others[i], ratios[i] = timing.compare(layered, apart, 5)
  end
  local scale = 1e9 / (COUNT * TICKS)
  return timing.median(ones) * scale, timing.median(others) * scale, timing.median(ratios)
end

local lines = {}
for _, clock in ipairs { "tick", "exact" } do
  for _, kind in ipairs(KINDS) do
    local layered, layered_bytes, layered_work = crowd(kind, clock, true)
    local apart, apart_bytes, apart_work = crowd(kind, clock, false)
    assert(layered_work == apart_work, "the two sides did different work")
    local layered_time, apart_time, ratio = compare(layered, apart)
    lines[#lines + 1] = {
      kind.title,
      clock,
      report.figure(layered_time),
      report.figure(apart_time),
      report.figure(ratio),
      report.whole(layered_bytes),
      report.whole(apart_bytes),
    }
  end
end
local headings = { "work", "timing", "ns", "ns as four", "ratio", "bytes", "bytes as four" }
report.table("layers", headings, lines)
