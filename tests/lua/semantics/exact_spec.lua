local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function exact(states, machine)
  machine = machine or {}
  machine.timing, machine.states, states.b = "exact", states, states.b or {}
  return scene(machine)
end

local function notes_dt(owner, _, dt)
  owner.note(("%g"):format(dt))
end

local function notes_time(owner, agent)
  owner.note(("at %g"):format(agent:time()))
end

describe("default timing", function()
  it("makes one move a tick, and loses the time that is left over", function()
    local s = scene { states = { a = { seconds = 0.25, transit = "b" }, b = { transit = "a" } } }
    assert.same({ "b", 0 }, { s.tick(1, 1), s.agent:time() })
  end)
end)

describe("a turn with exact timing", function()
  it("loses no time, and can make several moves", function()
    local s = exact { a = { seconds = 0.25, transit = "b" }, b = { seconds = 0.5, transit = "a" } }
    s.tick(1, 1.125)
    assert.same({ "a>b b>a a>b", 0.125 }, { s.moves(), s.agent:time() })
  end)

  it("begins with the ageing of jobs and actions", function()
    local s = exact({ a = { tags = "work", update = h.notes("update") } }, {
      requests = { work = { kind = "job" } },
      ended = notes_time,
    })
    s.ask("work")
    s.tick()
    assert.equal("update at 0.1 update", s.calls())
  end)

  it("takes the host's input with the clock at the start of the tick", function()
    local s = exact { a = { exit = notes_time, on = { m = "b" } } }
    s.tick(2)
    s.agent:send("m")
    s.tick()
    assert.same({ "-a at 0.2 +b", 0.1 }, { s.calls(), s.agent:time() })
  end)

  it("runs `update` several times, with `dt`s that add up to the time in the state", function()
    local s =
      exact { a = { seconds = 0.25, transit = "b", update = notes_dt }, b = { update = notes_dt } }
    s.tick(3)
    assert.equal("0.1 0.1 0.05 -a +b 0.05", s.calls())
  end)

  it("runs `update` once in a tick of no length", function()
    local s = exact { a = { update = notes_dt } }
    s.tick(1, 0)
    assert.equal("0", s.calls())
  end)

  it("lets a 0.1 s dash cover the same distance at any frame rate", function()
    for _, rate in ipairs { 7, 10, 30, 60, 144 } do
      local distance = 0
      local function dash(_, _, dt)
        distance = distance + 20 * dt
      end
      exact({ a = { seconds = 0.1, transit = "b", update = dash } }).tick(rate, 1 / rate)
      assert.near(2, distance, 1e-12)
    end
  end)

  it("is skipped by an agent with nothing due", function()
    local s, decisions = exact { a = { seconds = 5, transit = "b" } }, 0
    s.tick(2)
    s.world:observe {
      decided = function()
        decisions = decisions + 1
      end,
    }
    assert.same({ "a", 0 }, { s.tick(47), decisions })
    assert.same({ "b", 0.15 }, { s.tick(1, 0.25), s.agent:time() })
  end)
end)

describe("with exact timing, the clock stops at", function()
  -- Each makes something happen 0.25 s after the start.
  for _, case in ipairs {
    { "a delayed message", { enter = h.does("send", "m", nil, 0.25) } },
    { "a cue", { timeline = { { 0.25, h.returns() } } } },
    { "the start of a window", { windows = { w = { 0.25 } } } },
    { "the end of a window", { windows = { w = { 0, 0.25 } } } },
    { "the end of a wait", { run = h.does("wait", 0.25) } },
    { "the timeout of a wait", { run = h.does("wait_for", "m", 0.25) } },
    { "the end of `seconds`", { seconds = 0.25 } },
    { "the end of `busy`", { enter = h.does("busy", 0.25) } },
    { "the `after` of an active rule", { rules = { { to = "b", after = 0.25, when = "false" } } } },
    { "a running `steady`", { rules = { { to = "shut", steady = 0.25, when = "true" } } } },
    { "a request's timeout", { enter = h.does("request", "far") } },
    { "a trigger's expiry", { enter = h.does("set", "attack", true) } },
  } do
    it(case[1], function()
      case[2].update = notes_dt
      local s = exact({ a = case[2], shut = { tags = "far", when = "false" } }, {
        requests = { far = { timeout = 0.25 } },
        params = { attack = lode.trigger(0.25) },
      })
      s.tick(1, 1)
      assert.equal("0.25 0.75", s.calls())
    end)
  end
end)

describe("coming to rest:", function()
  it("cues come first, then `run`, then a decision, then a message", function()
    local a =
      { timeline = { { 0, h.notes("cue") } }, run = h.notes("run"), rules = { { to = "b" } } }
    local s = exact({ a = a }, { on = { m = h.notes("message") } })
    s.agent:send("m")
    s.tick(1, 0)
    assert.equal("cue run -a +b message", s.calls())
  end)

  it("a pending change comes before cues and `run`", function()
    local s = exact { a = { timeline = { { 0, h.notes("cue") } }, run = h.notes("run") } }
    s.agent:change("b")
    s.tick()
    assert.equal("-a +b", s.calls())
  end)

  it("once a change has been used up with no move, cues come before messages again", function()
    local a = { timeline = { { 0, h.notes("cue") } }, on = { m = h.notes("message") } }
    local s = exact { a = a, b = { when = "false" } }
    s.agent:change("b")
    s.agent:send("m")
    s.tick()
    assert.equal("cue message", s.calls())
  end)

  it("a `wait_for` does not time out while its message is due", function()
    local s = exact {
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
    local s = exact({ a = { rules = { { to = "b", when = "hp <= 0" } } } }, {
      params = { hp = 1 },
      on = { hit = h.does("set", "hp", 0), heal = h.does("set", "hp", 1) },
    })
    s.agent:send("hit")
    s.agent:send("heal")
    assert.equal("b", s.tick())
  end)

  it("messages cannot pile up", function()
    local s = exact({ a = {} }, { on = { hit = "b" } })
    for _ = 1, 1500 do
      s.agent:send("hit")
    end
    s.tick()
    assert.equal(1500, select(2, s.moves():gsub(">", "")))
  end)

  it("a rule or transit fires at most once between two messages", function()
    for _, a in ipairs { { transit = "a" }, { rules = { { to = "a" } } } } do
      local s = exact({ a = a }, { on = { m = h.notes("m") } })
      s.agent:send("m")
      s.agent:settle()
      assert.equal("-a +a m -a +a", s.calls())
    end
  end)

  it("one that is held back tries again the next time", function()
    local s = exact { a = { transit = "a", update = h.notes("update") } }
    s.tick()
    assert.equal("-a +a update -a +a", s.calls())
  end)

  it("a message that the agent sends to itself can be delivered in that turn", function()
    local a = { timeline = { { 0.25, h.does("send", "m", nil, 0.25) } }, on = { m = notes_time } }
    local s = exact { a = a }
    s.tick(1, 1)
    assert.equal("at 0.5", s.calls())
  end)

  -- The sender's cue at 0.25 s sends a message, with a delay of 0.5 s.
  local function arrival(sender_is_first, own_cue)
    local world, agents, times = lode.world(), {}, {}
    local function send()
      agents.receiver:send("m", nil, own_cue and 0 or 0.5)
    end
    local function receive(_, agent)
      times[#times + 1] = agent:time()
    end
    local states =
      { sender = { timeline = { { 0.25, send } } }, receiver = { on = { m = receive } } }
    states.receiver.timeline = { own_cue }
    local Machine = lode.machine { timing = "exact", start = "sender", states = states }
    local order = sender_is_first and { "sender", "receiver" } or { "receiver", "sender" }
    for _, name in ipairs(order) do
      agents[name] = world:spawn(Machine, {}, { state = name })
    end
    world:tick(1)
    world:tick(1)
    return times
  end

  it("any other waits for the next tick, and its delay counts from the end of this one", function()
    assert.same({ { 1.5 }, { 1.5 } }, { arrival(true), arrival(false) })
  end)

  it("another agent's message does not block one that the agent sends to itself", function()
    assert.same({ 0.5, 1 }, arrival(true, { 0.5, h.does("send", "m") }))
  end)

  it("after 1,000 steps the turn ends with an error that names the cycle", function()
    local is_stuck, errors = true, {}
    local function goes_to(state)
      return function(_, agent)
        return is_stuck and agent:change(state)
      end
    end
    local states = { ping = { enter = goes_to("pong") }, pong = { enter = goes_to("ping") } }
    local world = lode.world {
      on_error = function(message)
        errors[#errors + 1] = message
      end,
    }
    local agent =
      world:spawn(lode.machine { timing = "exact", start = "ping", states = states }, {})
    world:tick(0.5)
    assert.equal(1, #errors)
    assert.matches("ping", errors[1])
    assert.matches("pong", errors[1])
    assert.equal(0.5, agent:time())
    is_stuck = false
    world:tick(0.25)
    assert.same({ 1, 0.25 }, { #errors, agent:time() })
  end)

  it("steps at different moments do not add up to that limit", function()
    local s = exact { a = { seconds = 0.001, transit = "a" } }
    s.tick(1, 2)
    assert.equal(2000, select(2, s.moves():gsub(">", "")))
  end)

  it("a request's timeout comes at its moment, and only after one rest with it", function()
    local requests = { away = { timeout = 0.01 } }
    local s = exact({ a = { to = "b" }, b = { tags = "away" } }, { requests = requests })
    s.agent:request("away")
    assert.equal("b", s.tick(1, 9))
    s = exact({ a = {}, b = { tags = "away" } }, { requests = requests, ended = notes_time })
    s.agent:request("away")
    s.tick(1, 9)
    assert.same({ "away:expired", "at 0.01" }, { s.endings(), s.calls() })
  end)

  it("wait() resumes at the end of the next tick", function()
    local s = exact {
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

  it("`settle` brings the agent to rest, with no `update`", function()
    local s = exact { a = { transit = "b", update = notes_dt }, b = { on = { m = "c" } }, c = {} }
    s.agent:send("m")
    s.agent:settle()
    assert.equal("-a +b -b +c", s.calls())
  end)

  it("a pause that the agent asks for takes effect at that moment, once it is at rest", function()
    local function pause(_, agent)
      agent:pause()
      return "b"
    end
    local s = exact { a = { timeline = { { 0.25, pause } } }, b = { update = notes_dt } }
    assert.same({ "b", 0, "-a +b" }, { s.tick(2, 1), s.agent:time(), s.calls() })
  end)
end)
