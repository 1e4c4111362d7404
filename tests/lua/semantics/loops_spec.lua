-- Machines that wait, echoes, and loops that never end.
local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function asks_for(state)
  return h.does("change", state)
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(states, machine)
    machine = machine or {}
    machine.timing, machine.states = timing, states
    return scene(machine)
  end

  local function topic(name)
    return ("with %s timing, %s"):format(timing, name)
  end

  -- Each state only chooses, so with either timing it is the loop that makes the machine wait.
  local function loop(machine, b_rule)
    local b = { rules = { b_rule or { to = "c", when = "false" }, { to = "a" } } }
    return with(
      { a = { rules = { { to = "b" } } }, b = b, c = {}, dead = { final = true } },
      machine
    )
  end

  describe(topic("a machine waits"), function()
    it("if a rule or transit would return to a state that one has left in this turn", function()
      local s = loop()
      s.tick()
      assert.equal("a>b", s.moves())
      s.tick()
      assert.equal("b>a", s.moves())
    end)

    it("until the next tick, whatever messages and stops come", function()
      local s = loop()
      s.agent:send("m")
      s.agent:send("m", nil, 0.05)
      s.tick()
      assert.equal("a>b", s.moves())
    end)

    it("and `why` says so, and what for", function()
      local s = loop()
      s.tick()
      assert.matches("wait.*tick", tostring(s.agent:why()))
    end)

    it("but not for a state that it left before the last message", function()
      local b = { on = { m = h.does("set", "back", true) } }
      b.rules = { { to = "a", when = "back" }, { to = "c" } }
      local a = { rules = { { to = "b", when = "not back" } } }
      local s = with({ a = a, b = b, c = { when = "false" } }, { params = { back = false } })
      s.agent:send("m")
      s.tick()
      assert.equal("a>b b>a", s.moves())
    end)

    it("nor for one that it left by `after`, or at the end of its length", function()
      for _, a in ipairs {
        { rules = { { to = "b", after = 0.25 } } },
        { seconds = 0.25, transit = "b" },
        { seconds = 0.25, rules = { { to = "b", finished = true } } },
      } do
        local s = with { a = a, b = { rules = { { to = "a" } } } }
        s.tick(1, 1)
        assert.equal(8, s.count_moves())
      end
    end)

    it("but never with a pending change", function()
      local s = loop { on = { m = "c" } }
      s.agent:send("m", nil, 0.25)
      assert.same({ "c", 0.75 }, { s.tick(1, 1), s.agent:time() })
    end)

    it("nor with a rule that uses a trigger", function()
      local machine = { params = { go = lode.trigger() }, on = { m = h.does("set", "go", true) } }
      local s = loop(machine, { to = "c", when = "go" })
      s.agent:send("m", nil, 0.25)
      assert.same({ "c", 0.75 }, { s.tick(1, 1), s.agent:time() })
    end)

    it("nor with a rule into a top-level final state", function()
      for to, state in pairs { dead = "dead", c = "b" } do
        local machine = { params = { go = false }, on = { m = h.does("set", "go", true) } }
        local s = loop(machine, { to = to, when = "go" })
        s.agent:send("m", nil, 0.25)
        assert.equal(state, s.tick(1, 1))
      end
    end)

    it("and meanwhile other `when` functions start no move", function()
      local s = loop(nil, { to = "c", when = h.notes_moment("?") })
      s.agent:send("m", nil, 0.25)
      s.tick(1, 1)
      assert.equal("-a +b ?@0", s.calls())
    end)
  end)

  describe(topic("an echo"), function()
    local function rally(delay)
      local function returns_to(id)
        return { on = { ball = h.all(h.notes(id), h.does_to(id, "send", "ball", nil, delay)) } }
      end
      local s = with { a = returns_to(2), b = returns_to(1) }
      s.spawn("b")
      s.agent:send("ball")
      return s
    end

    it("arrives in the next tick, so two agents pass a turn tick by tick", function()
      local s = rally()
      for _ = 1, 3 do
        s.tick()
        assert.equal("2 1", s.calls())
      end
    end)

    it("is none if it has a delay", function()
      local s = rally(0.25)
      s.tick(1, 1)
      assert.equal("2 1 2 1 2", s.calls())
    end)

    it("is none if it has another name", function()
      local on = { one = h.does("send", "two"), two = h.notes("two") }
      local s = with { a = { on = on } }
      s.agent:send("one")
      s.tick()
      assert.equal("two", s.calls())
    end)

    it("is found by its cause, so 1,000 barrels explode at one moment", function()
      local world, barrels, last = lode.world(), {}, nil
      local function explode(place)
        last = { place, world:moment() }
        return barrels[place - 1] and barrels[place - 1]:send("blast")
      end
      local states = { a = { on = { blast = "b" } }, b = { enter = explode } }
      local Barrel = lode.machine { timing = timing, start = "a", states = states }
      for place = 1, 1000 do
        barrels[place] = world:spawn(Barrel, place)
      end
      barrels[1000]:send("blast", nil, 0.25)
      world:tick(1)
      assert.same({ 1, 0.25 }, last)
    end)

    it("arrives at once in `settle`", function()
      local function count_down(owner, agent, left)
        owner.note(left)
        return left > 1 and agent:send("m", left - 1)
      end
      local s = with { a = { on = { m = count_down } } }
      s.agent:send("m", 3)
      s.agent:settle()
      assert.equal("3 2 1", s.calls())
    end)

    it("counts as a step there, so `settle` gives up on one that never ends", function()
      local s = with { a = { on = { m = h.does("send", "m") } } }
      s.agent:send("m")
      assert.error_matches(function()
        s.agent:settle()
      end, "message")
    end)
  end)

  describe(topic("an endless loop"), function()
    it("is an error that names it after 1,000 steps, and the agent goes on next tick", function()
      local is_stuck = true
      local function goes_to(state)
        return function(owner, agent)
          return is_stuck and asks_for(state)(owner, agent)
        end
      end
      local states = { ping = { enter = goes_to("pong") }, pong = { enter = goes_to("ping") } }
      states.b = { update = h.returns("c") }
      states.c = {}
      local s = with(states, { name = "failing", start = "ping" })
      local bystander = s.spawn("b")
      s.tick(1, 0.5)
      assert.matches("^%S+$", s.errors())
      assert.matches("ping", s.last_error)
      assert.matches("pong", s.last_error)
      assert.near(1000, s.count_moves(), 2)
      assert.same({ 0.5, "c" }, { s.agent:time(), bystander:state() })
      is_stuck = false
      s.tick(1, 0.25)
      assert.same({ "", 0.25 }, { s.errors(), s.agent:time() })
    end)

    it("is an error after 10,000 turns within one millisecond", function()
      local s = with({ a = { seconds = 1e-8, transit = "a" } }, { name = "failing" })
      s.tick()
      assert.matches("^%S+$", s.errors())
      assert.near(10000, s.count_moves(), 2)
    end)

    it("is not a long tick, which drops nothing", function()
      local s = with { a = { seconds = 0.001, transit = "a" } }
      s.tick(1, 12)
      assert.equal(12000, s.count_moves())
    end)

    it("stops `settle` with an error that names it, and the agent stays usable", function()
      for _, lead_to in ipairs {
        function(name)
          return { rules = { { to = name } } }
        end,
        function(name)
          return { transit = name }
        end,
        function(name)
          return { enter = h.does("send", "go"), on = { go = name } }
        end,
      } do
        local states = { ping = lead_to("pong"), pong = lead_to("ping"), calm = {} }
        local s = with(states, { start = "ping" })
        s.tick(3)
        assert.equal("ping>pong pong>ping ping>pong", s.moves())
        local ok, message = pcall(s.agent.settle, s.agent)
        assert.is_false(ok)
        assert.matches("ping", message)
        assert.matches("pong", message)
        s.agent:change("calm")
        s.agent:settle()
        assert.equal("calm", s.tick())
      end
    end)
  end)
end
