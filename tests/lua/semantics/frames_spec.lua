-- The four rules about frames, and exact timing, which turns them off.
local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function with(states, machine)
  machine = machine or {}
  machine.states, states.b = states, states.b or {}
  return scene(machine)
end

local function exact(states, machine)
  machine = machine or {}
  machine.timing = "exact"
  return with(states, machine)
end

local function nothing() end

-- The state after each of that many ticks.
local function pictures(s, count, dt)
  local states = {}
  for index = 1, count do
    states[index] = s.tick(1, dt)
  end
  return table.concat(states, " ")
end

describe("`update`", function()
  it("runs once a tick with the whole `dt`, whatever the stops", function()
    local timeline = { { 0.25, nothing }, { 0.5, nothing } }
    local s = with { a = { timeline = timeline, update = h.notes_dt } }
    s.tick(2, 1)
    assert.equal("1 1", s.calls())
  end)

  it("runs in the state that the host's input led to", function()
    local s = with { a = { update = h.notes("a"), on = { m = "b" } }, b = { update = h.notes_dt } }
    s.agent:send("m")
    s.tick()
    assert.equal("-a +b 0.1", s.calls())
  end)

  it("runs early if a rule, request or transit is about to leave its leaf", function()
    for _, a in ipairs {
      { seconds = 0.25, transit = "b" },
      { rules = { { to = "b", after = 0.25 } } },
      { seconds = 0.25, to = "b", enter = h.does("request", "away") },
    } do
      a.update = h.all(h.notes_moment("a"), h.notes_dt)
      local s = with({ a = a, b = { tags = "away", update = h.notes("b") } }, {
        requests = { away = {} },
        update = h.notes("machine"),
      })
      s.tick(1, 1)
      assert.equal("machine a@0.25 1 -a +b", s.calls())
    end
  end)

  it("does not run early for a change, or for a leaf that has none", function()
    for _, a in ipairs {
      { timeline = { { 0.25, h.returns("b") } }, update = h.notes("a") },
      { seconds = 0.25, transit = "b" },
    } do
      local s = with({ a = a }, { update = h.notes_moment("machine") })
      s.tick(1, 1)
      assert.equal("-a +b machine@1", s.calls())
    end
  end)

  it("does not run early at the start of the tick", function()
    local a = { update = h.notes("a"), rules = { { to = "b", when = "go" } } }
    local s = with({ a = a }, { params = { go = false } })
    s.tick()
    s.agent:set("go", true)
    s.tick()
    assert.equal("a -a +b", s.calls())
  end)

  it("is followed by another decision when it has run early", function()
    local s = with { a = { seconds = 0.25, transit = "b", update = h.returns("c") }, c = {} }
    s.tick(1, 1)
    assert.same({ "a>c", 0.75 }, { s.moves(), s.agent:time() })
  end)

  it("of a second leaf that is left in that tick runs alone, with a `dt` of 0", function()
    local s = with({
      a = { seconds = 0.25, transit = "b", update = h.notes_dt },
      b = { seconds = 0.25, transit = "c", update = h.notes_dt },
      c = { update = h.notes("c") },
    }, { update = h.notes("machine") })
    s.tick(1, 1)
    assert.equal("machine 1 -a +b 0 -b +c", s.calls())
  end)

  it("reads one press of a key once, in whichever frame it comes", function()
    local is_pressed
    local function goes_to(state)
      return function()
        return is_pressed and state
      end
    end
    for press = 1, 60 do
      local footsteps = { { 0.11, nothing }, { 0.33, nothing } }
      local s = with {
        a = { timeline = footsteps, seconds = 0.44, transit = "a", update = goes_to("jump") },
        jump = { update = goes_to("b") },
      }
      for frame = 1, press do
        is_pressed = frame == press
        s.tick(1, 1 / 60)
      end
      assert.equal("jump", s.agent:state(), press)
    end
  end)
end)

describe("a `when` function", function()
  local function asks(word, answer)
    return { to = "c", when = h.notes_moment(word, answer) }
  end

  it("is asked at the end of the tick, and not at other stops", function()
    local s = with { a = { rules = { asks("a") }, timeline = { { 0.25, nothing } } }, c = {} }
    s.agent:send("m", nil, 0.5)
    s.tick(2, 1)
    assert.equal("a@1 a@2", s.calls())
  end)

  it("is asked just before and just after a move", function()
    local s = with {
      a = { seconds = 0.25, transit = "b", rules = { asks("a") } },
      b = { rules = { asks("b") } },
      c = {},
    }
    s.tick(1, 1)
    assert.equal("a@0.25 -a +b b@0.25 b@1", s.calls())
  end)

  it("so it wins over a lower candidate inside the tick", function()
    local s = with { a = { seconds = 0.25, transit = "b", rules = { asks("a", true) } }, c = {} }
    assert.same({ "c", 0.75 }, { s.tick(1, 1), s.agent:time() })
  end)

  it("on a rule into a top-level final state is also asked after each message", function()
    local s = with { a = { rules = { asks("a") } }, c = { final = true } }
    s.agent:send("m", nil, 0.25)
    s.agent:send("m", nil, 0.25)
    s.tick(1, 1)
    assert.equal("a@0.25 a@0.25 a@1", s.calls())
  end)

  it("even while the machine waits or is paused", function()
    for _, hold in ipairs { h.does("change", "b"), h.does("pause_for", 9) } do
      local is_slain = false
      local function slay()
        is_slain = true
      end
      local function when()
        return is_slain
      end
      local s = with({ a = {}, b = { transit = "a" }, c = { final = true } }, {
        rules = { { to = "c", when = when } },
        on = { slay = slay, hold = hold },
      })
      s.agent:send("hold")
      s.agent:send("slay")
      assert.same({ "c", 1 }, { s.tick(1, 1), s.agent:paused() and 1 or s.agent:time() })
    end
  end)

  it("of `wait_until` is asked again only at the end, and at its timeout", function()
    local run = h.does("wait_until", h.notes_moment("?"), 1.5)
    local s = with { a = { run = run, timeline = { { 0.25, nothing } } } }
    s.agent:send("m", nil, 0.5)
    s.tick(3, 1)
    assert.equal("?@0 ?@1 ?@1.5", s.calls())
  end)
end)

describe("a trigger", function()
  it("lasts at least to the end of the tick", function()
    local a = { rules = { { to = "b", after = 0.5, when = "go" } } }
    local s = with({ a = a }, { params = { go = lode.trigger(0.25) } })
    s.agent:set("go", true)
    assert.equal("b", s.tick(1, 1))
  end)

  it("is seen by that tick's `update`, and not by the next", function()
    local function look(owner, agent)
      owner.note(agent:get("go"))
    end
    local s = with({ a = { update = look } }, { params = { go = lode.trigger() } })
    s.agent:set("go", true)
    s.tick(2)
    assert.equal("true false", s.calls())
  end)
end)

describe("a new state", function()
  it("waits if a rule, request or transit would leave it at the moment of entry", function()
    for _, b in ipairs {
      { transit = "c" },
      { rules = { { to = "c", when = "true" } } },
      { to = "c", enter = h.does("request", "away") },
    } do
      local states = { a = { seconds = 0.25, transit = "b" }, b = b, c = { tags = "away" } }
      local s = with(states, { requests = { away = {} } })
      assert.same({ "b c", 1 }, { pictures(s, 2, 1), s.agent:time() })
    end
  end)

  it("waits until it has had its chance to `update`", function()
    local b = { transit = "c", update = h.notes("update") }
    local s = with { a = { update = h.returns("b") }, b = b, c = {} }
    assert.same({ "b c", "-a +b update -b +c" }, { pictures(s, 2), s.calls() })
  end)

  it("does not wait with a change", function()
    local s = with { a = { transit = "b" }, b = { enter = h.does("change", "c") }, c = {} }
    assert.equal("c", s.tick())
  end)

  it("does not wait if it only chooses: by a rule with no conditions, and no `update`", function()
    for update, expected in pairs { [false] = "c c", [nothing] = "b c" } do
      local b = { update = update or nil, rules = { { to = "c", when = "true" }, { to = "a" } } }
      assert.equal(expected, pictures(with { a = { transit = "b" }, b = b, c = {} }, 2))
    end
  end)

  it("so a jump leaves the floor, although the game's physics runs after the tick", function()
    for _, timing in ipairs { "tick", "exact" } do
      local s = with({
        a = { rules = { { to = "b", when = "jump" } } },
        b = { rules = { { to = "a", when = "on_floor" } } },
      }, { timing = timing, params = { on_floor = true, jump = lode.trigger(0.1) } })
      s.agent:set("jump", true)
      assert.equal("b", s.tick())
      s.agent:set("on_floor", false)
      assert.equal("b", s.tick(5))
      s.agent:set("on_floor", true)
      assert.equal("a", s.tick(3))
    end
  end)

  it("so the host sees every state of a route", function()
    local states = { a = { to = "b" }, b = { to = "c" }, c = { to = "d" }, d = { tags = "far" } }
    local s = with(states, { requests = { far = {} } })
    s.agent:request("far")
    assert.equal("b c d", pictures(s, 3))
  end)
end)

describe("a start state", function()
  it("does not wait if nothing has an `update`", function()
    local s = with { a = { transit = "b" } }
    assert.same({ "b", 0.1 }, { s.tick(), s.agent:time() })
  end)

  it("waits for the first `update` of itself, a parent or the machine, and then moves", function()
    for _, level in ipairs { "machine", "a", "c" } do
      local levels = { machine = {}, c = { transit = "b" } }
      levels.a = { start = "c", states = { c = levels.c } }
      levels[level].update = h.notes("update")
      local s = with({ a = levels.a }, levels.machine)
      s.tick()
      assert.same({ "update -c -a +b", 0 }, { s.calls(), s.agent:time() })
    end
  end)
end)

describe("a cycle", function()
  -- `b` takes no time, and so it waits.
  local function shots_in_a_minute(a, b, rate)
    local shots = 0
    a.exit = function()
      shots = shots + 1
    end
    with({ a = a, b = b }).tick(60 * rate, 1 / rate)
    return shots
  end

  it("loses no time by waiting, if transits, `after` or `finished` lead back", function()
    for _, rate in ipairs { 30, 144 } do
      for _, a in ipairs {
        { seconds = 0.11, transit = "b" },
        { seconds = 0.11, rules = { { to = "b", finished = true } } },
        { rules = { { to = "b", after = 0.11 } } },
        { enter = h.does("busy", 0.11), transit = "b" },
      } do
        assert.equal(545, shots_in_a_minute(a, { rules = { { to = "a", when = "true" } } }, rate))
      end
    end
  end)

  local function waiting_for(c, b)
    b = b or { transit = "c" }
    local s = with({ a = { seconds = 0.25, transit = "b" }, b = b, c = c, d = {} }, {
      params = { go = true },
    })
    assert.equal("b", s.tick(1, 1))
    return s
  end

  it("counts the new state's time from when the wait began", function()
    local s = waiting_for { seconds = 9, transit = "b" }
    assert.same({ "c", 1.75 }, { s.tick(1, 1), s.agent:time() })
  end)

  it("is none if the way back needs a `when`", function()
    local s = waiting_for { rules = { { to = "b", after = 9, when = "true" } } }
    assert.same({ "c", 1 }, { s.tick(1, 1), s.agent:time() })
  end)

  it("catches up only if its move wins the first decision after the wait", function()
    local b = { rules = { { to = "c", when = "go" } } }
    local s = waiting_for({ seconds = 9, transit = "b" }, b)
    s.agent:set("go", false)
    s.tick(1, 1)
    s.agent:set("go", true)
    assert.same({ "c", 1 }, { s.tick(1, 1), s.agent:time() })
  end)

  it("waits and catches up after a restore too", function()
    local s = waiting_for { seconds = 9, transit = "b" }
    local saved = s.agent:save()
    s.tick(3, 1)
    s.agent:restore(saved)
    assert.same({ "c", 1.75 }, { s.tick(1, 1), s.agent:time() })
  end)
end)

describe("with exact timing,", function()
  it("the `dt`s of a state add up to the time in it", function()
    local s = exact {
      a = { seconds = 0.25, transit = "b", update = h.notes_dt },
      b = { update = h.notes_dt },
    }
    s.tick(3)
    assert.equal("0.1 0.1 0.05 -a +b 0.05", s.calls())
  end)

  it("`update` runs once in a tick of no length", function()
    local s = exact { a = { update = h.notes_dt } }
    s.tick(1, 0)
    assert.equal("0", s.calls())
  end)

  it("a dash of 0.1 s covers the same distance at any frame rate", function()
    for _, rate in ipairs { 7, 10, 30, 60, 144 } do
      local distance = 0
      local function dash(_, _, dt)
        distance = distance + 20 * dt
      end
      exact({ a = { seconds = 0.1, transit = "b", update = dash } }).tick(rate, 1 / rate)
      assert.near(2, distance, 1e-12)
    end
  end)

  it("a lunge in a window covers the same distance at any frame rate", function()
    for _, rate in ipairs { 24, 30, 50, 60, 144 } do
      local distance = 0
      local function lunge(_, agent, dt)
        distance = distance + (agent:has("w") and 10 * dt or 0)
      end
      exact({ a = { windows = { w = { 0.11, 0.21 } }, update = lunge } }).tick(rate, 1 / rate)
      assert.near(1, distance, 1e-9)
    end
  end)

  it("`update` runs when another agent's message arrives", function()
    local b = { timeline = { { 0.25, h.does_to(1, "send", "m") } } }
    local s = exact { a = { update = h.notes_dt }, b = b }
    s.spawn("b")
    s.tick(1, 1)
    assert.equal("0.25 0.75", s.calls())
  end)

  it("`when` functions are asked in every turn", function()
    local rules = { { to = "b", when = h.notes_moment("?") } }
    local s = exact { a = { rules = rules, windows = { w = { 0.25 } } } }
    s.tick(1, 1)
    assert.equal("?@0 ?@0.25 ?@1", s.calls())
  end)

  it("`wait_until` asks again in every turn, and after each message", function()
    local s = exact { a = { run = h.does("wait_until", h.notes_moment("?")) } }
    s.agent:send("m", nil, 0.25)
    s.tick(1, 1)
    assert.equal("?@0 ?@0.25 ?@0.25 ?@1", s.calls())
  end)

  it("a trigger expires inside the tick", function()
    local a = { rules = { { to = "b", after = 0.5, when = "go" } } }
    local s = exact({ a = a }, { params = { go = lode.trigger(0.25) } })
    s.agent:set("go", true)
    assert.equal("a", s.tick(1, 1))
  end)

  it("a new state does not wait", function()
    local s = exact { a = { transit = "b", update = nothing }, b = { transit = "c" }, c = {} }
    assert.same({ "c", 0.1 }, { s.tick(), s.agent:time() })
  end)
end)

describe("with exact timing, `update` runs at", function()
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
      case[2].update = h.notes_dt
      local s = exact({ a = case[2], shut = { tags = "far", when = "false" } }, {
        requests = { far = { timeout = 0.25 } },
        params = { attack = lode.trigger(0.25) },
      })
      s.tick(1, 1)
      assert.equal("0.25 0.75", s.calls())
    end)
  end
end)
