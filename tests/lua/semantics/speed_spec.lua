local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function notes_dt(owner, _, dt)
  owner.note(("%g"):format(dt))
end

-- Spawns an agent that calls a method of the scene's agent once, in its first turn.
local function meddler(world, victim, method, argument)
  local function run()
    victim()[method](victim(), argument)
  end
  world:spawn(lode.machine { start = "a", states = { a = { run = run } } }, {})
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(a, b)
    return scene { timing = timing, states = { a = a or {}, b = b or {} } }
  end

  local function time_after(s, ticks, dt)
    s.tick(ticks, dt)
    return s.agent:time()
  end

  describe(("speed, with %s timing:"):format(timing), function()
    it("the agent's clock and its `dt` run at that rate", function()
      local s = with { update = notes_dt }
      assert.equal(1, s.agent:speed())
      s.agent:set_speed(0.5)
      assert.same({ 0.1, "0.05 0.05", 0.5 }, { time_after(s, 2), s.calls(), s.agent:speed() })
    end)

    it("timers follow the clock, also while the agent sleeps", function()
      local s = with { seconds = 3, transit = "b" }
      s.tick(10)
      s.agent:set_speed(2)
      assert.same({ "a", "b" }, { s.tick(9), s.tick() })
    end)

    it("at 0 the clock stands still, but messages arrive", function()
      local s = with { on = { m = "b" } }
      s.agent:set_speed(0)
      assert.equal(0, time_after(s, 3))
      s.agent:send("m")
      assert.equal("b", s.tick())
    end)

    it("the rate is from 0 to 1,000", function()
      local agent = with().agent
      agent:set_speed(1000)
      for _, rate in ipairs { -1, 1001, 0 / 0 } do
        assert.has_error(function()
          agent:set_speed(rate)
        end)
      end
      assert.equal(1000, agent:speed())
    end)

    it("set by another agent, it counts from the next tick, in any order of spawning", function()
      for _, is_first in ipairs { true, false } do
        local world, machine, victim = lode.world(), with().machine, nil
        local owner = { note = h.returns() }
        victim = not is_first and world:spawn(machine, owner)
        meddler(world, function()
          return victim
        end, "set_speed", 2)
        victim = victim or world:spawn(machine, owner)
        world:tick(1)
        world:tick(1)
        assert.equal(3, victim:time())
      end
    end)

    it("the clock is computed from the last change, so rounding does not add up", function()
      local many, one = with { update = h.returns() }, with()
      many.agent:set_speed(1 / 11)
      one.agent:set_speed(1 / 11)
      assert.equal(time_after(one, 1, 10), time_after(many, 600, 1 / 60))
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

    it("asked from outside, it begins once due messages have been delivered and decided", function()
      local s = with({ on = { hit = "b" } }, { update = notes_dt })
      s.agent:pause_for(1)
      s.agent:send("hit")
      s.tick(3)
      assert.same({ "-a +b", 0, true }, { s.calls(), s.agent:time(), s.agent:paused() })
    end)

    it("asked by another agent, it begins in the next tick", function()
      local s = with()
      meddler(s.world, function()
        return s.agent
      end, "pause_for", 1)
      assert.equal(timing == "exact" and 0.1 or 0.2, time_after(s, 5))
    end)

    it("once it is over, even a tick of no length gives the agent a turn", function()
      local s = with { update = notes_dt }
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

describe("with exact timing,", function()
  local function after_one_second(cue)
    local s = scene { timing = "exact", states = { a = { timeline = { { 0.25, cue } } } } }
    s.tick(1, 1)
    return s.agent:time()
  end

  it("a change of speed that the agent asks for takes effect at the moment of the call", function()
    assert.equal(1.75, after_one_second(h.does("set_speed", 2)))
  end)

  it("it does so in a tick by hand too", function()
    for rate, time in pairs { [0] = 0.25, [0.5] = 0.6875, [4] = 3.75 } do
      local a = { timeline = { { 0.25, h.does("set_speed", rate) } } }
      local agent = scene({ timing = "exact", states = { a = a } }, { paused = true }).agent
      agent:set_speed(2)
      agent:tick(1)
      assert.equal(time, agent:time())
    end
  end)

  it("a timed pause begins and ends at its exact moments, even inside one tick", function()
    assert.equal(0.875, after_one_second(h.does("pause_for", 0.125)))
  end)
end)
