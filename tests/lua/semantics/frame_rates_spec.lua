-- The promise of exact timing, on random machines. `tests/model/long.lua` runs more.
local frame_rates = require "model.frame_rates"
local lode = require "lodestate"
local shrink = require "model.shrink"

describe("with exact timing, the same input at the same times", function()
  it("gives the same moves, cues, messages and times at any frame rate", function()
    local moves, layered = 0, 0
    for seed = 1, 60 do
      local case = frame_rates.generate(seed, 5)
      local difference, _, model = frame_rates.compare(lode, case)
      if difference then
        error(shrink.report(lode, case, "seed " .. seed, frame_rates.compare), 0)
      elseif not model.is_excepted then
        moves, layered = moves + model.world.moves, layered + (case.machine.parts and 1 or 0)
      end
    end
    assert.is_true(moves > 300 and layered > 10)
  end)

  it("does not with default timing, and the comparison shows it", function()
    local inexact = setmetatable({}, { __index = lode })
    function inexact.machine(definition)
      definition.timing = nil
      return lode.machine(definition)
    end
    local machine = { timing = "exact", start = "s1" }
    machine.states = { { name = "s1", seconds = 0.11, transit = "s1" } }
    local inputs = { { op = "spawn" }, { op = "pass_time", seconds = 0.5 } }
    assert.is_string((frame_rates.compare(inexact, { machine = machine, inputs = inputs })))
  end)
end)
