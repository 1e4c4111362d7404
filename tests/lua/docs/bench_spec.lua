local inputs = require "bench.inputs"
local report = require "bench.report"
local rows = require "bench.rows"
local transcript = require "support.transcript"

local REFERENCE = "../shared/bench/run.lua"

local function owners_after_600_ticks(row, side)
  local tick, owners = inputs.prepare(rows.workload(row), side, 200, row.rate)
  for _ = 1, 600 do
    tick()
  end
  return owners
end

describe("the benchmark", function()
  for _, name in ipairs { "w1", "w2", "w3", "w5", "w5-exact" } do
    it(name .. " does the same work by hand and with Lodestate", function()
      local by_hand = owners_after_600_ticks(rows[name], "by_hand")
      local ours = owners_after_600_ticks(rows[name], "with_lodestate")
      assert.is_true(inputs.checksum(by_hand) > 0)
      assert.equal(inputs.checksum(by_hand), inputs.checksum(ours))
      for i, owner in ipairs(ours) do
        assert.equal(by_hand[i].x, owner.x)
      end
    end)
  end

  for _, name in ipairs { "w1", "w2", "w3", "w5" } do
    local title, file = name .. " has the checksum of the reference workload", io.open(REFERENCE)
    if file then
      file:close()
    end
    if _VERSION ~= "Lua 5.4" then
      pending(title .. ": " .. REFERENCE .. " is run on Lua 5.4 only")
    elseif file then
      it(title, function()
        local command = ("CHECK=1 N=200 %s %s %s"):format(os.getenv("LUA"), REFERENCE, name)
        local expected = tonumber(transcript.shell(command):match("^%d+"))
        assert.equal(expected, inputs.checksum(owners_after_600_ticks(rows[name], "by_hand")))
      end)
    else
      pending(title .. ": " .. REFERENCE .. " is absent")
    end
  end
end)

describe("the benchmark's report", function()
  it("rounds a figure to what a timing can bear", function()
    local figures = {}
    for i, number in ipairs { 0.04512, 1.016, 7.84, 135.4, 1234567 } do
      figures[i] = report.figure(number)
    end
    assert.same({ "0.045", "1.02", "7.8", "135", "1,234,567" }, figures)
  end)

  it("replaces only the page's table of the same name", function()
    local function one_cell(name, cell)
      return report.format(name, { "heading" }, { { cell } })
    end
    local page = "Text.\n\n" .. one_cell("a", "old") .. one_cell("b", "old") .. "More text.\n"
    local expected = "Text.\n\n" .. one_cell("a", "old") .. one_cell("b", "5%") .. "More text.\n"
    assert.equal(expected, report.paste(page, one_cell("b", "5%") .. one_cell("c", "new")))
  end)
end)
