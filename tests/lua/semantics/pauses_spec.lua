local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

for _, timing in ipairs { "tick", "exact" } do
  local function with(a, b, machine)
    machine = machine or {}
    machine.timing = timing
    machine.states =
      { a = a or {}, b = b or {}, dead = { final = true, tags = { "away", "work" } } }
    return scene(machine)
  end

  local function time_after(s, ticks, dt)
    s.tick(ticks, dt)
    return s.agent:time()
  end

  describe(("`pause`, with %s timing:"):format(timing), function()
    it("the agent has no turn and takes no message, and its clock stands still", function()
      local a = { update = h.notes("update"), seconds = 0.2, transit = "b" }
      local s = with(a, {}, { on = { m = h.notes("m") } })
      s.tick()
      s.agent:pause()
      s.agent:send("m")
      assert.same({ "a", 0.1, "update" }, { s.tick(9), s.agent:time(), s.calls() })
      s.agent:resume()
      assert.same({ "b", "m update -a +b" }, { s.tick(), s.calls() })
    end)

    it("in the agent's own turn, it begins at the call, and a change is still made", function()
      local cue = h.all(h.does("pause"), h.does("send", "m"), h.returns("b"))
      local b = { update = h.notes_dt, on = { m = h.notes("m") } }
      local s = with({ timeline = { { 0.25, cue } } }, b)
      assert.same({ "b", 0, "-a +b" }, { s.tick(2, 1), s.agent:time(), s.calls() })
    end)

    it("it holds a transit that is due at that moment, as `pause_for` does", function()
      for _, pause in ipairs { h.does("pause"), h.does("pause_for", 9) } do
        local s = with { seconds = 0.25, transit = "b", timeline = { { 0.25, pause } } }
        assert.equal("a", s.tick(2, 1))
        s.agent:resume()
        assert.equal("b", s.tick())
      end
    end)
  end)

  describe(("in a timed pause, with %s timing:"):format(timing), function()
    local function frozen(a, b)
      local s = with(a, b, {
        params = { go = false, press = lode.trigger() },
        requests = { away = { timeout = 0.1 }, work = { kind = "job" } },
      })
      s.agent:pause_for(1)
      s.tick()
      return s
    end

    it("the clock stops, nothing ages, and there is no `update`", function()
      local s = frozen { update = h.notes("update") }
      s.agent:request("away")
      s.agent:request("work")
      assert.same({ 0, "", "away work" }, { time_after(s, 8), s.calls(), s.active() })
    end)

    it("the agent takes messages and makes changes", function()
      local s = frozen { on = { m = "b" } }
      s.agent:send("m")
      assert.equal("b", s.tick())
      s.agent:change("a")
      assert.same({ "a", true }, { s.tick(), s.agent:paused() })
    end)

    it("it follows a rule into a top-level final state", function()
      local s = frozen { rules = { { to = "dead", when = "go" } } }
      s.agent:set("go", true)
      assert.equal("dead", s.tick())
    end)

    it("other rules, requests and transits are held, and triggers are kept", function()
      for _, case in ipairs {
        { { rules = { { to = "b", when = "go" } } }, h.does("set", "go", true) },
        { { rules = { { to = "b", when = "press" } } }, h.does("set", "press", true) },
        { { to = "b" }, h.does("request", "away") },
        { { enter = h.does("busy"), transit = "b" }, h.does("finish") },
      } do
        local s = frozen(case[1], { tags = "away", enter = h.notes_moment("b") })
        case[2](s.owner, s.agent)
        s.tick(20)
        assert.equal("-a +b b@1", s.calls())
      end
    end)

    it("no `when` function starts a move", function()
      local s = frozen { rules = { { to = "b", when = h.notes("asked") } } }
      s.calls()
      s.agent:send("m")
      s.tick(5)
      assert.equal("", s.calls())
    end)

    it("a fighter under repeated hit stop dies of the third hit", function()
      local function hit(_, agent)
        agent:set("hp", agent:get("hp") - 1)
        return "b"
      end
      local s = with({}, { seconds = 0.3, transit = "a" }, {
        params = { hp = 3 },
        rules = { { to = "dead", when = "hp <= 0" } },
        on = { hit = hit },
      })
      for _, expected in ipairs { "b", "b", "dead" } do
        s.agent:send("hit")
        s.agent:pause_for(0.1)
        assert.equal(expected, s.tick(4, 1 / 60))
      end
    end)

    it("an attacker freezes in the jab that landed, and a buffered cancel follows", function()
      local s = with({
        timeline = { { 0.1, h.does("pause_for", 0.2) } },
        windows = { cancel = { 0.1 } },
        rules = { { to = "b", when = "special and has('cancel')" } },
      }, { enter = h.notes_moment("b") }, { params = { special = lode.trigger(0.1) } })
      s.tick(3, 1 / 60)
      s.agent:set("special", true)
      s.tick(27, 1 / 60)
      assert.equal("-a +b b@0.3", s.calls())
    end)
  end)

  describe(("timed pauses, with %s timing:"):format(timing), function()
    it("the agent resumes by itself after that much world time", function()
      local s = with()
      s.agent:set_speed(2)
      s.agent:pause_for(0.25)
      s.tick(2)
      assert.is_true(s.agent:paused())
      assert.same({ 1.5, false }, { time_after(s, 8), s.agent:paused() })
    end)

    it("asked from outside, it begins at that moment, after one more turn", function()
      local s = with({ transit = "b" }, { update = h.notes_dt })
      s.agent:pause_for(1)
      s.tick(3)
      assert.same({ "-a +b", 0, true }, { s.calls(), s.agent:time(), s.agent:paused() })
    end)

    it("asked in the agent's own turn, it begins and ends at its moments", function()
      local s = with { timeline = { { 0.25, h.does("pause_for", 0.125) } }, update = h.notes_dt }
      assert.equal(0.875, time_after(s, 1, 1))
      assert.equal(timing == "exact" and "0.25 0.625" or "0.875", s.calls())
    end)

    it("once it is over, even a tick of no length gives the agent a turn", function()
      local s = with { update = h.notes_dt }
      s.agent:pause_for(0.2)
      s.tick(1, 0)
      s.tick(2)
      s.calls()
      s.tick(1, 0)
      assert.same({ false, "0" }, { s.agent:paused(), s.calls() })
    end)

    it("it never shortens a pause", function()
      local s = with()
      s.agent:pause_for(1)
      s.tick(2)
      s.agent:pause_for(0.1)
      assert.equal(1, time_after(s, 18))
    end)

    it("one that is still to begin overlaps one that begins in `settle`", function()
      local s = scene {
        timing = timing,
        states = { a = {}, b = { enter = h.does("pause_for", 0.25) } },
      }
      s.agent:pause_for(0.5)
      s.agent:change("b")
      s.agent:settle()
      s.tick(3, 0.25)
      assert.equal(0.25, s.agent:time())
      assert.is_false(s.agent:paused())
    end)

    it("it does nothing to an agent that `pause` stopped", function()
      local s = with()
      s.agent:pause()
      s.agent:pause_for(0.1)
      assert.same({ 0, true }, { time_after(s, 5), s.agent:paused() })
    end)

    it("`resume` ends it, and `pause` makes it last", function()
      for method, time in pairs { resume = 2, pause = 0 } do
        local s = with()
        s.agent:pause_for(1)
        local before = time_after(s, 1, 0.5)
        s.agent[method](s.agent)
        assert.equal(time, time_after(s, 1, 2) - before)
      end
    end)
  end)
end
