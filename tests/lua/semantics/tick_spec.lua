-- The tick and the turn. All of this is the same with both timings.
local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function abc(a, machine)
  machine = machine or {}
  machine.states = { a = a or {}, b = {}, c = {} }
  return scene(machine)
end

local function notes_time(owner, agent)
  owner.note(("at %g"):format(agent:time()))
end

local function notes_id(owner, agent)
  owner.note(agent:id())
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(states, machine)
    machine = machine or {}
    machine.timing, machine.states, states.b = timing, states, states.b or {}
    return scene(machine)
  end

  local function topic(name)
    return ("with %s timing, %s"):format(timing, name)
  end

  describe(topic("a tick"), function()
    it("loses no time, and can have several moves", function()
      local s = with { a = { seconds = 0.25, transit = "b" }, b = { seconds = 0.5, transit = "a" } }
      s.tick(1, 1.125)
      assert.same({ "a>b b>a a>b", 0.125 }, { s.moves(), s.agent:time() })
    end)

    it("begins with the ageing of jobs and actions", function()
      local s = with({ a = { tags = "work", update = h.notes("update") } }, {
        requests = { work = { kind = "job" } },
        ended = notes_time,
      })
      s.ask("work")
      s.tick()
      assert.equal("update at 0.1 update", s.calls())
    end)

    it("takes the host's input with the clock at the start of the tick", function()
      local s = with { a = { exit = notes_time, on = { m = "b" } } }
      s.tick(2)
      s.agent:send("m")
      s.tick()
      assert.same({ "-a at 0.2 +b", 0.1 }, { s.calls(), s.agent:time() })
    end)

    it("makes no decision for an agent with nothing due", function()
      local s, decisions = with { a = { seconds = 5, transit = "b" } }, 0
      s.tick(2)
      s.world:observe {
        decided = function()
          decisions = decisions + 1
        end,
      }
      assert.same({ "a", 0 }, { s.tick(47), decisions })
      assert.same({ "b", 0.15 }, { s.tick(1, 0.25), s.agent:time() })
    end)

    it("ends with the `update` of every agent, in the order of spawning", function()
      local s = with { a = { update = notes_id } }
      local second = s.spawn()
      s.spawn()
      second:remove()
      s.spawn()
      s.tick()
      assert.equal("1 3 4", s.calls())
    end)

    it("goes from stop to stop across all agents", function()
      local s = with {
        a = { timeline = { { 0.5, h.notes_moment("a") }, { 0.75, h.notes_moment("a") } } },
        b = { timeline = { { 0.25, h.notes_moment("b") }, { 0.625, h.notes_moment("b") } } },
      }
      s.spawn("b")
      s.tick(1, 1)
      assert.equal("b@0.25 a@0.5 b@0.625 a@0.75", s.calls())
    end)

    it("shows every agent's clock at the present moment", function()
      local later
      local function look(owner)
        owner.note(later:time())
      end
      local s = with { a = { timeline = { { 0.25, look } } }, b = {} }
      later = s.spawn("b")
      s.tick(1, 1)
      assert.equal("0.25", s.calls())
    end)

    it("has the present moment in `moment`, and its end in `time`", function()
      local function look(owner, agent)
        owner.note(("%g/%g"):format(agent:world():moment(), agent:world():time()))
      end
      local s = with { a = { timeline = { { 0, look }, { 0.25, look } } } }
      s.tick(1, 1)
      look(s.owner, s.agent)
      assert.equal("0/1 0.25/1 1/1", s.calls())
    end)

    it("lets a gun fire as many shots in a minute at any frame rate", function()
      for _, rate in ipairs { 30, 60, 144 } do
        local s = with { a = { seconds = 0.11, transit = "a" } }
        s.tick(60 * rate, 1 / rate)
        assert.equal(545, s.count_moves())
      end
    end)
  end)

  describe(topic("an agent has a turn at"), function()
    local function waits(method, ...)
      return h.all(h.does(method, ...), h.returns("b"))
    end
    local function when(guard)
      return { { to = "b", when = guard } }
    end

    -- Each leads to `b` after 0.25 s.
    for _, case in ipairs {
      { "the end of `seconds`", { seconds = 0.25, transit = "b" } },
      { "the end of `busy`", { enter = h.does("busy", 0.25), transit = "b" } },
      { "a rule's `after`", { rules = { { to = "b", after = 0.25 } } } },
      { "a rule's `steady`", { rules = { { to = "b", steady = 0.25, when = "true" } } } },
      { "a cue", { timeline = { { 0.25, h.returns("b") } } } },
      { "the start of a window", { windows = { w = { 0.25 } }, rules = when("has('w')") } },
      { "the end of a window", { windows = { w = { 0, 0.25 } }, rules = when("not has('w')") } },
      { "the end of a wait", { run = waits("wait", 0.25) } },
      { "the timeout of `wait_for`", { run = waits("wait_for", "m", 0.25) } },
      { "the timeout of `wait_until`", { run = waits("wait_until", h.returns(), 0.25) } },
      { "a request's timeout", { enter = h.does("request", "far") } },
      { "a delayed message", { enter = h.does("send", "m", nil, 0.25), on = { m = "b" } } },
      { "the end of a pause", { timeline = { { 0, h.does("pause_for", 0.25) } }, transit = "b" } },
    } do
      it(case[1], function()
        local s = with({ a = case[2], b = { enter = h.notes_moment("b") }, c = { tags = "far" } }, {
          requests = { far = { timeout = 0.25 } },
          ended = h.does("change", "b"),
        })
        s.tick(1, 1)
        assert.equal("-a +b b@0.25", s.calls())
      end)
    end

    it("the expiry of a trigger that is longer than a frame", function()
      local a = { enter = h.does("set", "held", true), rules = when("not held") }
      local s = with({ a = a }, { params = { held = lode.trigger(0.25) } })
      assert.same({ "b", 0.05 }, { s.tick(3), s.agent:time() })
    end)
  end)

  describe(topic("a turn"), function()
    it("has the `update` of the machine, of each state from the outside, then of layers", function()
      local states = { x = { update = h.notes("layer") } }
      local Arm = lode.machine { name = "arm", start = "x", states = states }
      local a = { start = "c", update = h.notes("a"), states = { c = { update = h.notes("c") } } }
      local s = with({ a = a }, { update = h.notes("machine"), layers = { Arm } })
      s.tick()
      assert.equal("machine a c layer", s.calls())
    end)

    it("has `update`, then timeouts, then cues, then a decision, then a message", function()
      local a = { seconds = 0.1, transit = "b", update = h.notes("update") }
      a.timeline = { { 0.1, h.notes("cue") } }
      local s = with({ a = a, c = { tags = "far" } }, {
        requests = { far = { timeout = 0.1 } },
        on = { m = h.notes("message") },
        ended = h.notes("ended"),
        moved = h.notes("moved"),
      })
      s.agent:request("far")
      s.agent:send("m", nil, 0.1)
      s.tick()
      assert.equal("update ended cue -a +b moved message", s.calls())
    end)

    it("shows `update` the windows of the time just before", function()
      local function look(owner, agent)
        owner.note(agent:has("w"))
      end
      local s = with { a = { windows = { w = { 0.1, 0.3 } }, update = look } }
      s.tick(4)
      assert.equal("false true true false", s.calls())
    end)

    it("counts an `after` within a microsecond of the leaf's end as that end", function()
      for flicks, late in pairs { [-706] = -706, [-705] = 0, [705] = 0, [706] = 706 } do
        local after = 0.25 + flicks / 705600000
        local s = with { a = { seconds = 0.25, rules = { { to = "b", after = after } } } }
        s.tick(1, 1)
        assert.near(0.75 - late / 705600000, s.agent:time(), 1e-12)
      end
    end)

    it("so a clip that loops for three times its length fires three shots", function()
      for per_minute = 300, 1200, 50 do
        local cycle, shots = 60 / per_minute, 0
        local function shoot()
          shots = shots + 1
        end
        local shot = { seconds = cycle, transit = "shot", timeline = { { 0, shoot } } }
        local rules = { { to = "b", after = 3 * cycle } }
        with({ a = { start = "shot", rules = rules, states = { shot = shot } } }).tick(60, 1 / 60)
        assert.equal(3, shots, per_minute)
      end
    end)
  end)

  describe(topic("coming to rest:"), function()
    it("cues come first, then `run`, then a decision, then a message", function()
      local a =
        { timeline = { { 0, h.notes("cue") } }, run = h.notes("run"), rules = { { to = "b" } } }
      local s = with({ a = a }, { on = { m = h.notes("message") } })
      s.agent:send("m")
      s.tick(1, 0)
      assert.equal("cue run -a +b message", s.calls())
    end)

    it("a pending change comes before cues and `run`", function()
      local s = with { a = { timeline = { { 0, h.notes("cue") } }, run = h.notes("run") } }
      s.agent:change("b")
      s.tick()
      assert.equal("-a +b", s.calls())
    end)

    it("once a change has been used up with no move, cues come before messages again", function()
      local a = { timeline = { { 0, h.notes("cue") } }, on = { m = h.notes("message") } }
      local s = with { a = a, b = { when = "false" } }
      s.agent:change("b")
      s.agent:send("m")
      s.tick()
      assert.equal("cue message", s.calls())
    end)

    it("a `wait_for` does not time out while its message is due", function()
      local s = with {
        a = {
          run = function(owner, agent)
            owner.note(agent:wait_for("m", 0.25))
          end,
        },
      }
      s.agent:send("other", nil, 0.25)
      s.agent:send("m", nil, 0.25)
      s.tick(1, 1)
      assert.equal("true", s.calls())
    end)

    it("rules see what happens between two messages", function()
      local s = with({ a = { rules = { { to = "b", when = "hp <= 0" } } } }, {
        params = { hp = 1 },
        on = { hit = h.does("set", "hp", 0), heal = h.does("set", "hp", 1) },
      })
      s.agent:send("hit")
      s.agent:send("heal")
      assert.equal("b", s.tick())
    end)

    it("messages cannot pile up", function()
      local s = with({ a = {} }, { on = { hit = "b" } })
      for _ = 1, 1500 do
        s.agent:send("hit")
      end
      s.tick()
      assert.equal(1500, s.count_moves())
    end)

    it("a message that the agent sends to itself can be delivered in that turn", function()
      local a = { timeline = { { 0.25, h.does("send", "m", nil, 0.25) } }, on = { m = notes_time } }
      local s = with { a = a }
      s.tick(1, 1)
      assert.equal("at 0.5", s.calls())
    end)

    it("a request's timeout comes at its moment, and only after one rest with it", function()
      local requests = { away = { timeout = 0.01 } }
      local s = with({ a = { to = "b" }, b = { tags = "away" } }, { requests = requests })
      s.agent:request("away")
      assert.equal("b", s.tick(1, 9))
      s = with({ a = {}, b = { tags = "away" } }, { requests = requests, ended = notes_time })
      s.agent:request("away")
      s.tick(1, 9)
      assert.same({ "away:expired", "at 0.01" }, { s.endings(), s.calls() })
    end)

    it("wait() resumes at the end of the next tick", function()
      local s = with {
        a = {
          run = function(owner, agent)
            agent:wait()
            notes_time(owner, agent)
          end,
        },
      }
      s.tick(3)
      assert.equal("at 0.2", s.calls())
    end)
  end)

  describe(topic("a tick by hand"), function()
    it("is a tick of one agent, which must be paused", function()
      local s = with { a = { seconds = 0.25, transit = "b" } }
      local other = s.spawn()
      assert.error_matches(function()
        s.agent:tick(1)
      end, "pause")
      s.agent:pause()
      s.agent:tick(1)
      assert.same(
        { "b", 0.75, 0, 0 },
        { s.agent:state(), s.agent:time(), other:time(), s.world:time() }
      )
    end)

    it("runs its whole `dt` whatever the pauses, and the world's moment stays", function()
      local cue = h.all(h.does("pause_for", 9), h.does("pause"), h.notes_moment("cue"))
      local s = with { a = { timeline = { { 0.25, cue } } } }
      s.agent:pause()
      s.agent:tick(1)
      assert.same({ 1, "cue@0" }, { s.agent:time(), s.calls() })
    end)
  end)
end

describe("settling:", function()
  it("settle delivers messages, resumes satisfied waits and moves until nothing does", function()
    local function run(_, agent)
      agent:send("two")
      agent:wait_until(h.returns(true))
      return "c"
    end
    local function listen(_, agent)
      agent:wait_for("three")
      return "e"
    end
    local s = scene {
      states = {
        a = { on = { one = "b" } },
        b = { run = run },
        c = { on = { two = "d" } },
        d = { run = listen },
        e = { transit = "f" },
        f = {},
      },
    }
    s.agent:send("one")
    s.agent:settle()
    assert.equal("a>b b>c c>d", s.moves())
    s.agent:send("three")
    s.agent:settle()
    assert.equal("d>e e>f", s.moves())
  end)

  it("settle runs no update, passes no time and ages no request", function()
    local function run(_, agent)
      agent:wait()
      return "b"
    end
    local s = abc(
      { update = h.notes("update"), run = run },
      { requests = { t = { kind = "action" } } }
    )
    s.agent:request("t")
    for _ = 1, 3 do
      s.agent:settle()
    end
    assert.same({ "", 0, "t" }, { s.calls(), s.agent:time(), s.active() })
  end)

  it("no new state waits in settle", function()
    local rules = { { to = "c", when = h.returns(true) } }
    local s = scene { states = { a = { transit = "b" }, b = { rules = rules }, c = {} } }
    s.agent:settle()
    assert.equal("a>b b>c", s.moves())
  end)

  it("settle leaves the other agents alone", function()
    local s = abc { transit = "b" }
    local other = s.spawn()
    s.agent:settle()
    assert.same({ "b", "a" }, { s.agent:state(), other:state() })
  end)
end)

describe("time:", function()
  it("half a second is a whole number of ticks at each common rate, however late", function()
    for _, rate in ipairs { 24, 30, 50, 60, 120, 144 } do
      local s = abc { seconds = 0.5, transit = "b" }
      s.tick(1, 987654.321)
      s.agent:change("a")
      s.tick(1, 0)
      assert.same({ "a", "b" }, { s.tick(rate / 2 - 1, 1 / rate), s.tick(1, 1 / rate) })
    end
  end)

  it("dt is rounded to 1/705,600,000 s, and update gets the rounded one", function()
    local seen
    local s = abc {
      update = function(_, _, dt)
        seen = dt
      end,
    }
    s.tick(1, 2.6 / 705600000)
    assert.equal(3 / 705600000, seen)
  end)

  it("a dt that is negative, not finite or above 1e9 s is refused", function()
    local world = lode.world()
    for _, dt in ipairs { -1e-3, 0 / 0, math.huge, -math.huge, 1.1e9 } do
      assert.is_false((pcall(world.tick, world, dt)))
    end
    assert.same({ 0, 0 }, { world:time(), world:ticks() })
  end)
end)
