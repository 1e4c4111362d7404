local h = require "support.handlers"
local scene = require "support.scene"

local function ruled(rules, machine)
  machine = machine or {}
  machine.params = { on = false, n = 2 }
  machine.states = { a = { rules = rules }, b = {}, c = { tags = { "safe" } } }
  return scene(machine)
end

-- The same condition as an expression and as a function.
local CONDITIONS = {
  "on",
  function(_, agent)
    return agent:get("on")
  end,
}

describe("rules:", function()
  it("when is an expression over the parameters, or a function", function()
    for _, when in ipairs(CONDITIONS) do
      local s = ruled { { to = "b", when = when } }
      assert.equal("a", s.tick(3))
      s.agent:set("on", true)
      assert.equal("b", s.tick())
    end
  end)

  it("an expression means what it would in Lua", function()
    for when, state in pairs {
      ["n == 2 and n ~= 3"] = "b",
      ["n < 2 or n > 2"] = "a",
      ["n <= 2 and n >= 2"] = "b",
      ["n > 1 or on and n > 5"] = "b",
      ["(n > 1 or on) and n > 5"] = "a",
      ["not on and n < -1"] = "a",
      ["not (on and n < -1)"] = "b",
      ["on == false"] = "b",
    } do
      assert.equal(state, ruled({ { to = "b", when = when } }).tick(), when)
    end
  end)

  it("a parameter is a boolean or a number, and keeps its type", function()
    local agent = ruled().agent
    for _, call in ipairs { { "on", 1 }, { "n", true }, { "n", "3" }, { "n", 0 / 0 } } do
      assert.is_false((pcall(agent.set, agent, call[1], call[2])))
    end
    assert.same({ false, 2 }, { agent:get("on"), agent:get("n") })
  end)

  it("after counts from the entry of the rule's own state", function()
    local s = scene {
      states = {
        p = {
          start = "a",
          rules = { { to = "out", after = 0.5 } },
          states = { a = { rules = { { to = "b", after = 0.2 } } }, b = {} },
        },
        out = {},
      },
    }
    assert.same({ "a", "b", "b", "out" }, { s.tick(), s.tick(), s.tick(2), s.tick() })
  end)

  it("an any-state rule's after counts the leaf's time", function()
    local s = ruled({ { to = "b", after = 0.2 } }, { rules = { { to = "c", after = 0.3 } } })
    assert.same({ "b", "c" }, { s.tick(4), s.tick() })
  end)

  it(
    "steady counts from the first decision that finds when true, until one finds it false",
    function()
      -- An expression is tested at the start of the tick, and a function at its end.
      for late, when in ipairs(CONDITIONS) do
        local s = ruled { { to = "b", when = when, steady = 0.3 } }
        s.agent:set("on", true)
        s.tick(2)
        s.agent:set("on", false)
        s.tick()
        s.agent:set("on", true)
        assert.same({ "a", "b" }, { s.tick(1 + late), s.tick() })
      end
    end
  )

  it("a decision that a change wins still finds when false, and resets steady", function()
    -- Since `enter` makes the condition true again, no other decision finds it false.
    local s = scene {
      params = { on = true },
      rules = { { to = "c", when = "on", steady = 0.3 } },
      states = {
        a = {},
        b = {
          enter = function(_, agent)
            agent:set("on", true)
          end,
        },
        c = {},
      },
    }
    s.tick(2)
    s.agent:set("on", false)
    s.agent:change("b")
    assert.same({ "b", "c" }, { s.tick(2), s.tick() })
  end)

  it("steady does not see what happens between two decisions", function()
    local s = ruled { { to = "b", when = "on", steady = 0.3 } }
    s.agent:set("on", true)
    s.tick(2)
    s.agent:set("on", false)
    s.agent:set("on", true)
    assert.equal("b", s.tick())
  end)

  it("steady starts again when the rule's state is entered", function()
    local s = ruled { { to = "b", when = "n > 0", steady = 0.3 } }
    s.tick(2)
    s.agent:change("a")
    assert.same({ "a", "b" }, { s.tick(2), s.tick() })
  end)

  it("steady starts again when the rule fires, and after unless", function()
    local rule = { to = "a", when = "n > 0", steady = 0.3, restart = true, unless = { "safe" } }
    local s = ruled(nil, { rules = { rule } })
    s.tick(8)
    assert.equal("a>a a>a", s.moves())
    s.agent:change("c", nil, { priority = 1 })
    s.tick(5)
    s.agent:change("b")
    assert.same({ "b", "a" }, { s.tick(2), s.tick() })
  end)

  it("all of a rule's fields must hold at once", function()
    local s = ruled { { to = "b", when = "on", after = 0.3, steady = 0.1, finished = true } }
    s.agent:set("on", true)
    assert.equal("a", s.tick(2))
    s.agent:busy(0.2)
    assert.equal("a", s.tick())
    s.agent:set("on", false)
    assert.equal("a", s.tick())
    s.agent:set("on", true)
    assert.same({ "a", "b" }, { s.tick(1, 0.05), s.tick(1, 0.05) })
  end)

  it("a rule with no fields fires at once", function()
    assert.equal("b", ruled({ { to = "b" } }).tick(1, 0))
  end)

  it("after, steady and two thresholds each cure an oscillation", function()
    local function moves(leave, return_below)
      leave.to, leave.when = "b", "n > 5"
      local back = { to = "a", when = "n <= " .. return_below }
      local s = scene {
        params = { n = 0 },
        states = { a = { rules = { leave } }, b = { rules = { back } } },
      }
      for tick = 1, 20 do
        s.agent:set("n", 5 + tick % 2)
        s.tick()
      end
      return select(2, s.moves():gsub(">", ""))
    end
    assert.same({ 20, 2 }, { moves({}, 5), moves({ after = 1 }, 5) })
    assert.same({ 0, 1 }, { moves({ steady = 0.2 }, 5), moves({}, 4) })
  end)

  it("six quick returns in a row are an oscillation, which observers hear of once", function()
    for after, expected in pairs { [0.1] = { 7 }, [0.2] = { 14 }, [0.3] = {} } do
      local told = {}
      local a, b =
        { rules = { { to = "b", after = after } } }, { rules = { { to = "a", after = after } } }
      local s = scene { states = { a = a, b = b } }
      s.world:observe {
        oscillated = function(event)
          told[#told + 1] = event.tick
        end,
      }
      s.tick(60)
      assert.same(expected, told)
    end
  end)

  it("unless turns an any-state rule off while the agent has one of its tags", function()
    local s = ruled(nil, { start = "c", rules = { { to = "b", unless = { "safe" } } } })
    assert.equal("c", s.tick(3))
    s.agent:change("a")
    assert.equal("b", s.tick(2))
  end)

  it("an any-state or parent's rule skips an active target, unless it says restart", function()
    for restart, moves in pairs { [false] = "", [true] = "a>a a>a" } do
      local rules = { { to = "a", restart = restart } }
      for _, s in ipairs {
        ruled(nil, { rules = rules }),
        scene { states = { p = { start = "a", rules = rules, states = { a = {} } } } },
      } do
        s.tick(2)
        assert.equal(moves, s.moves())
      end
    end
  end)

  it("any other move to the active state exits and enters it again", function()
    for _, a in ipairs {
      { rules = { { to = "a" } } },
      { update = h.returns("a") },
      { transit = "a" },
    } do
      local s = scene { states = { a = a } }
      s.tick(1, 0)
      assert.same({ "-a +a", 0 }, { s.calls(), s.agent:time() })
    end
  end)

  it("no decision calls a function twice", function()
    local s = scene {
      states = {
        a = { rules = { { to = "b" }, { to = "b" } } },
        b = { when = h.notes("b?", false) },
      },
    }
    s.tick(2)
    assert.equal("b? b?", s.calls())
  end)

  it("a function that several rules share is called once for all of them", function()
    local shared = h.notes("asked")
    local s = ruled { { to = "b", when = shared }, { to = "c", when = shared } }
    s.tick()
    assert.equal("asked", s.calls())
  end)

  it("a function is called only if the decision needs it", function()
    local s = ruled({
      { to = "b", when = h.notes("early"), after = 9 },
      { to = "b", when = h.notes("unfinished"), finished = true },
      { to = "c", when = h.notes("forbidden") },
      { to = "b", when = h.notes("needed", true) },
      { to = "b", when = h.notes("outranked") },
    }, { subsets = { default = { { disable = "c" } } } })
    s.agent:busy()
    s.tick()
    assert.equal("needed -a +b", s.calls())
  end)

  it("every decision needs the function of an active steady rule", function()
    local s = ruled { { to = "b" }, { to = "c", when = h.notes("steady"), steady = 1 } }
    s.tick(2)
    assert.equal("steady -a +b", s.calls())
  end)

  it(
    "a function that alters the agent starts the decision again, and is not asked twice",
    function()
      local function meddle(owner, agent)
        owner.note("asked")
        agent:set("on", true)
      end
      local s = ruled { { to = "b", when = "on" }, { to = "c", when = meddle }, { to = "c" } }
      s.tick()
      assert.equal("asked -a +b", s.calls())
    end
  )
end)

describe("timers", function()
  it("of two rules do not disturb each other, in either order and at any rate", function()
    local slow, steady = { to = "slow", after = 8 }, { to = "steady", when = "on", steady = 4 }
    for _, rules in ipairs { { slow, steady }, { steady, slow } } do
      for _, rate in ipairs { 1, 30, 144 } do
        local s = scene {
          params = { on = false },
          states = { a = { rules = rules }, slow = {}, steady = {} },
        }
        s.tick(rate, 1 / rate)
        s.agent:set("on", true)
        assert.equal("a", s.tick(4 * rate - 1, 1 / rate))
        assert.same({ "steady", 5 }, { s.tick(1, 1 / rate), s.world:time() })
      end
    end
  end)

  it("and delayed messages fire on time after a restore in another world", function()
    for _, timer in ipairs {
      { seconds = 1, transit = "b" },
      { enter = h.does("busy", 1), transit = "b" },
      { rules = { { to = "b", after = 1 } } },
      { rules = { { to = "b", when = "on", steady = 1 } } },
    } do
      for saved_at = 0, 9 do
        local function new_scene()
          local a = {
            seconds = timer.seconds,
            transit = timer.transit,
            enter = timer.enter,
            rules = timer.rules,
          }
          return scene {
            params = { on = true },
            on = { ring = h.notes("ring") },
            states = { a = a, b = {} },
          }
        end
        local first, second = new_scene(), new_scene()
        first.agent:send("ring", nil, 1)
        first.tick(saved_at)
        second.tick(1, 12.34)
        second.calls()
        second.agent:restore(first.agent:save())
        assert.same({ "a", "" }, { second.tick(9 - saved_at), second.calls() })
        assert.same({ "b", "-a +b ring" }, { second.tick(), second.calls() })
      end
    end
  end)
end)
