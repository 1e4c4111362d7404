local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function notes_trigger(owner, agent)
  owner.note(agent:get("attack"))
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(seconds, a, machine)
    machine = machine or {}
    machine.timing, machine.states = timing, { a = a or {}, b = {} }
    machine.params = { attack = lode.trigger(seconds), ready = true }
    local s = scene(machine)
    s.agent:set("attack", true)
    function s.is_set_after(ticks, dt)
      s.tick(ticks, dt)
      return s.agent:get("attack")
    end
    return s
  end

  describe(("triggers, with %s timing:"):format(timing), function()
    it("a trigger is false to begin with", function()
      local s = scene { timing = timing, params = { attack = lode.trigger() }, states = { a = {} } }
      assert.is_false(s.agent:get("attack"))
    end)

    it("by default it clears itself after one tick", function()
      local s = with()
      assert.same({ true, false }, { s.is_set_after(0), s.is_set_after(1) })
    end)

    it("lode.trigger(seconds) stays set for that long", function()
      local s = with(0.3)
      assert.same({ true, false }, { s.is_set_after(2), s.is_set_after(1) })
    end)

    it("that makes it an input buffer", function()
      for seconds, state in pairs { [0.25] = "b", [0.2] = "a" } do
        local s = with(seconds, { rules = { { to = "b", when = "attack", after = 0.2 } } })
        assert.equal(state, s.tick(5))
      end
    end)

    it("math.huge never expires", function()
      assert.is_true(with(math.huge).is_set_after(3, 1e8))
    end)

    it("it lasts for one decision, however long the tick", function()
      assert.equal("b", with(0.01, { rules = { { to = "b", when = "attack" } } }).tick(1, 60))
    end)

    it("one that is set during a move lasts for the next decision", function()
      local s = scene {
        timing = timing,
        params = { attack = lode.trigger() },
        states = {
          a = { transit = "b" },
          b = { enter = h.does("set", "attack", true), rules = { { to = "c", when = "attack" } } },
          c = {},
        },
      }
      assert.equal("c", s.tick(2))
    end)

    it("it lasts until the layers have decided with it too", function()
      local states = { x = { rules = { { to = "y", when = "attack" } } }, y = {} }
      local params = { attack = lode.trigger() }
      local Arm = lode.machine { name = "arm", start = "x", params = params, states = states }
      local s = with(0, {}, { layers = { Arm } })
      s.tick()
      assert.equal("y", s.agent:layer("arm"):state())
    end)

    it("setting it again restarts the time", function()
      local s = with(0.3)
      s.tick(2)
      s.agent:set("attack", true)
      assert.same({ true, false }, { s.is_set_after(2), s.is_set_after(1) })
    end)

    it("setting it to false clears it", function()
      local s = with(9)
      s.agent:set("attack", false)
      assert.is_false(s.is_set_after(0))
    end)

    it("a rule whose expression names it clears it, before any `exit` runs", function()
      local s =
        with(9, { exit = notes_trigger, rules = { { to = "b", when = "ready or attack" } } })
      s.tick()
      assert.equal("-a false +b", s.calls())
    end)

    it("an expression that names it only inside `not` leaves it set", function()
      local s = with(9, { rules = { { to = "b", when = "ready or not attack" } } })
      assert.same({ "b", true }, { s.tick(), s.is_set_after(0) })
    end)

    it("a rule whose function read it as true clears it", function()
      local function reads(_, agent)
        return agent:get("attack")
      end
      assert.is_false(with(9, { rules = { { to = "b", when = reads } } }).is_set_after(1))
      assert.is_true(with(9, { rules = { { to = "b", when = h.returns(true) } } }).is_set_after(1))
    end)

    it("an `on` table that moves the agent clears it", function()
      local s = with(9, { on = { m = { to = "b", when = "attack" } } })
      s.agent:send("m")
      assert.same({ "b", false }, { s.tick(), s.is_set_after(0) })
    end)

    it("a rule that does not win leaves it set", function()
      local s = with(9, { rules = { { to = "b" }, { to = "a", when = "attack" } } })
      assert.same({ "b", true }, { s.tick(), s.is_set_after(0) })
    end)
  end)
end

describe("triggers, with exact timing:", function()
  local function with(a)
    local params = { attack = lode.trigger() }
    return scene { timing = "exact", params = params, states = { a = a, b = {} } }
  end

  it("a trigger expires after `update`, so one `update` always sees it", function()
    local s = with { update = notes_trigger }
    s.agent:set("attack", true)
    s.tick(2)
    assert.equal("true false false", s.calls())
  end)

  it("one that lasts no time expires at the moment at which it was set", function()
    local s = with { rules = { { to = "b", when = "not attack" } } }
    s.agent:set("attack", true)
    assert.same({ "b", 0.1 }, { s.tick(), s.agent:time() })
  end)

  it("an `update` may set it every time", function()
    local s = with {
      update = function(owner, agent, dt)
        owner.note(dt)
        agent:set("attack", true)
      end,
    }
    s.tick(2)
    assert.equal("0.1 0.1", s.calls())
  end)
end)
