local inputs = require "bench.inputs"

describe("the benchmark", function()
  for _, name in ipairs { "miners", "guards", "players" } do
    it("has its " .. name .. " do the same work by hand and with Lodestate", function()
      local sums = {}
      for _, side in ipairs { "by_hand", "with_lodestate" } do
        local tick, owners = inputs.prepare(require("bench.workloads." .. name), side, 200, 0.01)
        for _ = 1, 600 do
          tick()
        end
        sums[side] = inputs.checksum(owners)
      end
      assert.is_true(sums.by_hand > 0)
      assert.equal(sums.by_hand, sums.with_lodestate)
    end)
  end
end)
