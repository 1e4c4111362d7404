-- What agents do to each other within a tick.
local h = require "support.handlers"
local scene = require "support.scene"

for _, timing in ipairs { "tick", "exact" } do
  -- Spawns an agent in each of the states that are listed, so the ids follow that list.
  local function cast(states, order)
    local s = scene { timing = timing, start = order[1], params = { go = false }, states = states }
    s.agents = { s.agent }
    for index = 2, #order do
      s.agents[index] = s.spawn(order[index])
    end
    return s
  end

  local function at(seconds, ...)
    return { timeline = { { seconds, h.all(...) } } }
  end

  -- Calls `test(s, victim)` after a tick of 1 s, in which another agent calls the victim's method
  -- at 0.25 s. It does so for both orders of spawning.
  local function in_both_orders(make_victim, test, ...)
    for id, order in ipairs { { "victim", "actor" }, { "actor", "victim" } } do
      local states = { victim = make_victim(), actor = at(0.25, h.does_to(id, ...)), b = {} }
      local s = cast(states, order)
      s.tick(1, 1)
      test(s, s.agents[id])
    end
  end

  local function idle()
    return {}
  end

  describe(("between agents, with %s timing:"):format(timing), function()
    it("agents that are due at one moment have their turns in the order of spawning", function()
      local s = cast({ a = at(0.25, h.notes("a")), b = at(0.25, h.notes("b")) }, { "b", "a", "b" })
      s.tick(1, 1)
      assert.equal("b a b", s.calls())
    end)

    it("a message arrives at the moment of its sending, or after its delay from then", function()
      local function listener()
        return { on = { m = h.notes_moment("m") } }
      end
      for delay, expected in pairs { [0] = "m@0.25", [0.5] = "m@0.75" } do
        in_both_orders(listener, function(s)
          assert.equal(expected, s.calls())
        end, "send", "m", nil, delay)
      end
    end)

    it("it is handed over after the round, but one to the agent itself is not", function()
      local a = at(0.25, h.does_to(2, "send", "m", "other"), h.does("send", "m", "own"))
      local b = at(0.25, h.notes("b"))
      a.on, b.on = { m = h.notes_argument }, { m = h.notes_argument }
      local s = cast({ a = a, b = b, c = at(0.25, h.notes("c")) }, { "a", "b", "c" })
      s.tick(1, 1)
      assert.equal("own b c other", s.calls())
    end)

    it("so two fighters who strike at one moment both hit", function()
      local function fighter(foe)
        local state = at(0.25, h.does_to(foe, "send", "hit"), h.does_to(foe, "pause_for", 1))
        state.on = { hit = "dead" }
        return state
      end
      local s = cast({ a = fighter(2), b = fighter(1), dead = {} }, { "a", "b" })
      s.tick(1, 1)
      assert.equal("a>dead b>dead", s.moves())
    end)

    it("a speed counts from that moment", function()
      in_both_orders(idle, function(_, victim)
        assert.equal(1.75, victim:time())
      end, "set_speed", 2)
    end)

    it("it is handed over after the round, so it wins over the agent's own", function()
      local function hurrying()
        return at(0.25, h.does("set_speed", 4))
      end
      in_both_orders(hurrying, function(_, victim)
        assert.equal(1.75, victim:time())
      end, "set_speed", 2)
    end)

    it("a timed pause counts from that moment", function()
      in_both_orders(idle, function(_, victim)
        assert.equal(0.5, victim:time())
      end, "pause_for", 0.5)
    end)

    it("`pause` counts at once", function()
      in_both_orders(idle, function(_, victim)
        assert.equal(0.25, victim:time())
      end, "pause")
    end)

    it("`resume` counts at once", function()
      local s = cast(
        { a = at(0.25, h.does_to(2, "resume")), b = at(0, h.notes_moment("b")) },
        { "a" }
      )
      local sleeper = s.spawn("b", true)
      s.tick(1, 1)
      assert.same({ "b@0.25", 0.75 }, { s.calls(), sleeper:time() })
    end)

    it("an agent that an earlier one resumes at the start has that whole tick", function()
      local a = at(0, h.does_to(2, "resume"))
      local s = cast({ a = a, b = { update = h.notes_dt } }, { "a" })
      s.spawn("b", true)
      s.tick(1, 1)
      assert.equal("1", s.calls())
    end)

    it("an agent that another changes directly has a turn at that moment", function()
      local function victim()
        local rules = { { to = "b", when = "go" } }
        return { enter = h.does("busy"), transit = "b", rules = rules }
      end
      local function has_moved(_, agent)
        assert.same({ "b", 0.75 }, { agent:state(), agent:time() })
      end
      in_both_orders(victim, has_moved, "change", "b")
      in_both_orders(victim, has_moved, "set", "go", true)
      in_both_orders(victim, has_moved, "finish")
      in_both_orders(victim, has_moved, "busy", 0)
    end)

    it("a spawned agent has its first turn at that moment, in the next round", function()
      local function spawn(owner, agent)
        agent:world():spawn(agent:machine(), owner, { state = "shell" })
      end
      local shell =
        { timeline = { { 0, h.notes_moment("fired") }, { 0.5, h.notes_moment("burst") } } }
      local s = cast(
        { a = at(0.25, spawn), b = at(0.25, h.notes("b")), shell = shell },
        { "a", "b" }
      )
      s.tick(1, 1)
      assert.equal("+shell b fired@0.25 burst@0.75", s.calls())
    end)

    it("its first `update` gets the part of the tick that it has lived", function()
      local function spawn(owner, agent)
        agent:world():spawn(agent:machine(), owner, { state = "b" })
      end
      local s = cast({ a = at(0.25, spawn), b = { update = h.notes_dt } }, { "a" })
      s.tick(1, 1)
      assert.equal("+b 0.75", s.calls())
    end)

    it("a message from `update` arrives in the same tick, with no second `update`", function()
      local a = { update = h.notes("a"), on = { m = h.notes("m") } }
      local s = cast({ a = a, b = { update = h.does_to(1, "send", "m") } }, { "a", "b" })
      s.tick()
      assert.equal("a m", s.calls())
    end)

    it("hit stop ends at the same moments at any frame rate", function()
      for _, rate in ipairs { 30, 60, 144 } do
        local hit = h.all(h.does_to(2, "send", "hit"), h.does_to(2, "pause_for", 0.2))
        local punch = at(0.105, hit, h.does("pause_for", 0.2))
        punch.seconds, punch.transit = 0.4, "free"
        local s = cast({
          punch = punch,
          idle = { on = { hit = "hurt" } },
          hurt = { seconds = 0.3, transit = "free" },
          free = { enter = h.notes_moment("") },
        }, { "punch", "idle" })
        s.tick(rate, 1 / rate)
        assert.equal("-idle +hurt -punch +free @0.6 -hurt +free @0.605", s.calls())
      end
    end)
  end)
end
