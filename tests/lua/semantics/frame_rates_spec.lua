-- The promise, on random worlds whose agents send to, pause, slow and spawn each other.
-- `tests/model/long.lua` runs more.
local frame_rates = require "model.frame_rates"
local lode = require "lodestate"
local reference = require "model.reference"
local shrink = require "model.shrink"

-- Gives the sums of what was compared.
local function hold(implementation, first_seed, last_seed, with_clips)
  local sums = { moves = 0, moves_in_any_order = 0, deeds = 0 }
  for seed = first_seed, last_seed do
    local case = frame_rates.generate(seed, 5, with_clips)
    local difference, _, covered = frame_rates.compare(implementation, case)
    if difference then
      error(shrink.report(implementation, case, "seed " .. seed, frame_rates.compare), 0)
    end
    for key in pairs(sums) do
      sums[key] = sums[key] + covered[key]
    end
  end
  return sums
end

describe("the same input at the same times gives the same moves, cues and messages", function()
  it("at 10, 30, 60 and 144 Hz, with uneven frames and in other orders of spawning", function()
    local sums = hold(lode, 1, 50)
    assert.is_true(sums.moves > 1000 and sums.moves_in_any_order > 300 and sums.deeds > 500)
  end)

  it("with clips, choices and steps too", function()
    local sums = hold(lode, 201, 240, true)
    assert.is_true(sums.moves > 500 and sums.moves_in_any_order > 150)
  end)

  it("in the reference model too", function()
    assert.is_true(hold(reference, 101, 108).moves > 50)
  end)
end)

describe("the comparison of frame rates", function()
  -- The engine, with a fault in every `enter`.
  local function with_fault(fault)
    local faulty = setmetatable({}, { __index = lode })
    function faulty.machine(definition)
      definition.states[1].enter = fault
      return lode.machine(definition)
    end
    return faulty
  end

  local function difference(fault)
    local machine = { start = "s1", states = { { name = "s1", seconds = 0.11, transit = "s1" } } }
    local inputs = { { op = "spawn" }, { op = "spawn" }, { op = "pass_time", seconds = 0.5 } }
    return (frame_rates.compare(with_fault(fault), { machine = machine, inputs = inputs }))
  end

  it("sees a time that counts from the end of the tick", function()
    local function waits_for_the_frame(_, agent)
      agent:busy(0.11 + agent:world():time() - agent:world():moment())
    end
    assert.is_nil(difference(nil))
    assert.matches("30 Hz, spawned as written", difference(waits_for_the_frame))
  end)

  it("sees a time that depends on the order of spawning", function()
    local function waits_by_id(_, agent)
      agent:busy(0.2 * agent:id())
    end
    assert.matches("spawned backwards", difference(waits_by_id))
  end)
end)
