local h = require "support.handlers"
local scene = require "support.scene"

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
      local s = with { update = h.notes_dt }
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

    it("a rate that the agent sets counts from the moment of the call", function()
      assert.equal(1.75, time_after(with { timeline = { { 0.25, h.does("set_speed", 2) } } }, 1, 1))
    end)

    it("it does so in a tick by hand too", function()
      for rate, time in pairs { [0] = 0.25, [0.5] = 0.6875, [4] = 3.75 } do
        local agent = with({ timeline = { { 0.25, h.does("set_speed", rate) } } }).agent
        agent:pause()
        agent:set_speed(2)
        agent:tick(1)
        assert.equal(time, agent:time())
      end
    end)

    it("the clock is computed from the last change, so rounding does not add up", function()
      local many, one = with { update = h.returns() }, with()
      many.agent:set_speed(1 / 11)
      one.agent:set_speed(1 / 11)
      assert.equal(time_after(one, 1, 10), time_after(many, 600, 1 / 60))
    end)
  end)
end
