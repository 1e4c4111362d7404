-- Findings and suggestions as data, for editors and linters.
local lode = require "lodestate"

describe("lode.observe", function()
  it("is told of each machine and each refusal, until it is stopped", function()
    local built, refused = {}, {}
    local stop = lode.observe {
      built = function(machine)
        built[#built + 1] = machine
      end,
      refused = function(...)
        refused[#refused + 1] = { ... }
      end,
    }
    local machine = lode.machine { start = "a", states = { a = {} } }
    local _, failure = pcall(lode.parse, "{fsm m {Start b}\n{State a}}")
    stop()
    lode.machine { start = "a", states = { a = {} } }
    assert.same({ machine }, built)
    assert.equal(1, #refused)
    local kinds = {}
    for index, finding in ipairs(refused[1][1]) do
      kinds[index] = ("%d %s %s:%s"):format(
        finding.line,
        finding.level,
        finding.code,
        finding.subject
      )
    end
    assert.same({ "1 error unknown-state:b", "2 warning untagged:a" }, kinds)
    assert.equal(failure, refused[1][2])
  end)

  it("is told of each world, whose errors still name the caller's line", function()
    local seen = {}
    local stop = lode.observe {
      world = function(world)
        seen[#seen + 1] = world
      end,
    }
    local world = lode.world()
    local _, failure = pcall(function()
      local _ = lode.world { on_eror = print }
    end)
    stop()
    lode.world()
    assert.same({ world }, seen)
    assert.matches("tools_spec.lua:%d+:", failure)
  end)

  it("lets an observer stop itself without another being skipped", function()
    local calls, stops = 0, {}
    for index = 1, 2 do
      stops[index] = lode.observe {
        built = function()
          calls = calls + 1
          stops[index]()
        end,
      }
    end
    for _ = 1, 2 do
      lode.machine { start = "a", states = { a = {} } }
    end
    assert.equal(2, calls)
  end)

  it("refuses an unknown event and what is no function", function()
    assert.error_matches(function()
      lode.observe { made = print }
    end, "the events are built, refused and world")
    assert.error_matches(function()
      lode.observe { built = true }
    end, "built must be a function")
  end)
end)

describe("lode.suggest", function()
  it("gives the nearest name, or nil", function()
    assert.equal("patrol", lode.suggest("Partol", { "chase", "patrol" }))
    assert.is_nil(lode.suggest("flee", { "chase", "patrol" }))
    assert.error_matches(function()
      lode.suggest("a", { 1 })
    end, "item 1 of the list is a number")
  end)
end)

describe("lode.warning_codes", function()
  it("lists what `allow` takes", function()
    local codes = lode.warning_codes()
    assert.matches(" dead%-end .* late%-tag ", table.concat(codes, " "))
    local machine =
      lode.machine { start = "a", states = { a = { to = "b" }, b = {} }, allow = codes }
    assert.same({}, machine:check())
  end)
end)

describe("machine:check", function()
  it("gives a layer's finding the layer's own line, and heeds either `allow`", function()
    local function findings(inner_allow, outer_allow)
      local Legs = lode.machine {
        name = "legs",
        start = "stand",
        allow = inner_allow,
        states = {
          stand = { to = "fallen" },
          fallen = {},
        },
      }
      local states = { on = { layers = { Legs } } }
      return lode.machine({ start = "on", states = states, allow = outer_allow }):check(), Legs
    end
    local found, Legs = findings()
    assert.equal('layer "legs": state "fallen": nothing leads out of here', found[1].message)
    assert.equal(Legs:describe().states.fallen.line, found[1].line)
    assert.same({}, (findings("dead-end")))
    assert.same({}, (findings(nil, "dead-end:fallen")))
  end)
end)
