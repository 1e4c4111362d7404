local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function abc(a, machine)
  machine = machine or {}
  machine.states = { a = a or {}, b = {}, c = {} }
  return scene(machine)
end

local function note_id(owner, agent)
  owner.note(agent:id())
end

describe("the tick:", function()
  it("agents take their turns in the order of spawning", function()
    local s = abc { update = note_id }
    local second = s.world:spawn(s.machine, s.owner)
    s.world:spawn(s.machine, s.owner)
    second:remove()
    s.world:spawn(s.machine, s.owner)
    s.calls()
    s.tick()
    assert.equal("1 3 4", s.calls())
  end)

  it("a turn is messages, updates, run, ageing, then exits, enters and moved", function()
    local a = { update = h.notes("a"), run = h.notes("run", "q"), on = { m = h.notes("message") } }
    local s = scene {
      requests = { t = { kind = "action" } },
      update = h.notes("machine"),
      ended = h.notes("ended"),
      moved = h.notes("moved"),
      states = {
        p = { start = "a", update = h.notes("p"), states = { a = a } },
        q = { start = "b", states = { b = {} } },
      },
    }
    s.agent:request("t")
    s.agent:change("a")
    s.agent:settle()
    s.calls()
    s.agent:change("a", nil, { priority = 1 })
    s.tick()
    s.calls()
    s.agent:send("m")
    s.tick()
    assert.equal("message machine p a run ended -a -p +q +b moved", s.calls())
  end)

  it("all clocks advance before the first agent's turn", function()
    local later, seen
    local s = abc {
      update = function()
        seen = seen or later:time()
      end,
    }
    later = s.world:spawn(s.machine, s.owner)
    s.tick(1, 0.5)
    assert.equal(0.5, seen)
  end)

  it("an agent moves at most once a tick", function()
    local s = scene { states = { a = { transit = "b" }, b = { transit = "c" }, c = {} } }
    assert.same({ "b", "c" }, { s.tick(1, 100), s.tick(1, 0) })
  end)

  it("no call inside a handler moves an agent", function()
    local function update(owner, agent)
      agent:change("b")
      agent:request("t")
      agent:send("m")
      agent:world():spawn(agent:machine(), owner, { state = "c" })
      agent:remove()
      owner.note(agent:state())
    end
    local s = abc({ update = update, on = { m = "b" } }, { requests = { t = {} } })
    s.tick()
    assert.equal("a +c -a", s.calls())
  end)

  it("tick, settle, restore, reload and close are errors inside a handler", function()
    local s, paused, save
    local function update(owner, agent)
      local world = agent:world()
      for _, call in ipairs {
        { world.tick, world, 0.1 },
        { paused.tick, paused, 0.1 },
        { paused.settle, paused },
        { paused.restore, paused, save },
        { world.reload, world, s.machine, s.machine },
        { world.close, world },
      } do
        local ok, message = pcall(call[1], call[2], call[3], call[4])
        owner.note(not ok and message:match("handler"))
      end
    end
    s = abc { update = update }
    paused = s.world:spawn(s.machine, s.owner, { state = "b", paused = true })
    save = paused:save()
    s.tick()
    assert.equal("+b" .. (" handler"):rep(6), s.calls())
  end)

  it("a handler's say is the last state that it names", function()
    local s = abc {
      update = function(_, agent)
        agent:change("a", nil, { priority = 9 })
        agent:change("b")
        return "c"
      end,
    }
    s.tick(2)
    assert.equal("a>c", s.moves())
  end)

  it("the host's say is the last state that it names before the decision", function()
    local s = abc()
    s.agent:change("b", nil, { priority = 9 })
    s.agent:change("c")
    assert.equal("c", s.tick())
  end)

  it("of several says the highest stands, and then the first to name a state", function()
    assert.equal("b", abc({ update = h.returns("c") }, { update = h.returns("b") }).tick())
    local urgent = h.does("change", "c", nil, { priority = 1 })
    assert.equal("c", abc({ update = urgent }, { update = h.returns("b") }).tick())
    local s = abc { update = h.returns("c") }
    s.agent:change("b")
    assert.equal("b", s.tick())
  end)

  it("a handler that returns nil or false names nothing", function()
    assert.equal("a", abc({ update = h.returns(false) }, { update = h.returns(nil, "b") }).tick())
  end)

  it("a handler that returns anything but a state's name has failed", function()
    for _, value in ipairs { true, 1, {}, "nowhere" } do
      local s = abc({ update = h.returns(value) }, { name = "failing" })
      assert.same({ "a", "a.update" }, { s.tick(), s.errors() })
    end
  end)

  it("a change brings its data to enter, and exit is told the next state", function()
    local s = scene {
      states = {
        a = { update = h.returns("b", "gift"), exit = h.notes_argument },
        b = { enter = h.notes_argument },
      },
    }
    s.tick()
    assert.same({ "-a b +b gift", "gift" }, { s.calls(), s.agent:data() })
  end)

  it("a change that loses its decision is dropped", function()
    local s = abc { rules = { { to = "b", priority = 1 } } }
    s.agent:change("c")
    assert.equal("b", s.tick(3))
  end)

  it("a say from enter or exit belongs to the following decision", function()
    for _, hook in ipairs { "enter", "exit" } do
      local states = { a = { transit = "b" }, b = {}, c = {} }
      states[hook == "exit" and "a" or "b"][hook] = h.does("change", "c")
      local s = scene { states = states }
      assert.same({ "b", "c" }, { s.tick(), s.tick() })
    end
  end)

  it("a call with a name that the machine lacks raises, and has no effect", function()
    local s = abc()
    s.agent:change("b")
    local before = s.agent:save()
    for _, method in ipairs { "change", "request", "cancel", "set", "get", "set_subset" } do
      assert.error_matches(function()
        s.agent[method](s.agent, "missing", method == "set" and 1 or nil)
      end, "missing")
    end
    assert.same(before, s.agent:save())
    assert.equal("b", s.tick())
  end)
end)

describe("spawning and removing:", function()
  it("the host's spawn enters the start state at once, which is no move", function()
    local s = abc()
    assert.same({ "+a", "" }, { s.spawning, s.moves() })
  end)

  it("a handler's spawn enters once the handler has returned, and skips this tick", function()
    local child
    local function update(owner, agent)
      child = agent:world():spawn(agent:machine(), owner, { state = "b" })
      owner.note("returns")
      return "c"
    end
    local s = scene { states = { a = { update = update }, b = { update = note_id }, c = {} } }
    s.tick()
    assert.same({ "returns +b -a +c", 0 }, { s.calls(), child:time() })
    s.tick()
    assert.equal("2", s.calls())
  end)

  it("remove exits once, cancels the requests and skips the rest of the turn", function()
    local function update(_, agent)
      agent:remove()
      agent:remove()
      return "b"
    end
    local a = { update = h.notes("update"), exit = h.notes_argument }
    local s = abc(a, { update = update, requests = { t = {} } })
    s.agent:request("t")
    assert.is_false(s.tick(2))
    assert.same({ "-a nil", "t:cancelled", {} }, { s.calls(), s.endings(), s.world:agents() })
  end)

  it("a remove during a move waits for the move", function()
    local s = abc { transit = "b", exit = h.does("remove") }
    s.tick()
    assert.same({ "-a +b -b", "a>b" }, { s.calls(), s.moves() })
  end)

  it("a remove in a when function stops the decision", function()
    local s = abc { rules = { { to = "b", when = h.does("remove") }, { to = "c" } } }
    s.tick()
    assert.same({ "-a", "" }, { s.calls(), s.moves() })
  end)

  it("an agent that is being removed is alive for ended, and takes no new request", function()
    local function ended(owner, agent)
      owner.note(agent:alive())
      agent:request("t")
    end
    local s = abc(nil, { requests = { t = {} }, ended = ended })
    s.agent:request("t")
    s.agent:remove()
    assert.same({ "-a true", "t:cancelled" }, { s.calls(), s.endings() })
  end)

  it("remove can skip exit", function()
    local s = abc()
    s.agent:remove { exit = false }
    assert.same({ "", false }, { s.calls(), s.agent:alive() })
  end)

  it("deferred work is done in the order of asking", function()
    local function update(owner, agent)
      agent:world():spawn(agent:machine(), owner, { state = "c" })
      agent:cancel("t")
      agent:world():spawn(agent:machine(), owner, { state = "b" })
    end
    local s = abc({ update = update }, { requests = { t = {} }, ended = h.notes("ended") })
    s.ask("t")
    assert.equal("+c ended +b", s.calls())
  end)
end)

describe("pausing and settling:", function()
  it("a paused agent has no turn, and its clock stands still", function()
    local s = abc { update = h.notes("update"), seconds = 0.2, transit = "b" }
    s.tick()
    s.agent:pause()
    assert.same({ "a", 0.1, "update" }, { s.tick(9), s.agent:time(), s.calls() })
    s.agent:resume()
    assert.equal("b", s.tick())
  end)

  it("an agent that pauses itself finishes its turn", function()
    assert.equal("b", abc({ update = h.returns("b") }, { update = h.does("pause") }).tick())
  end)

  it("an agent that is resumed during a tick has its turn in the next", function()
    local sleeper
    local function update(owner, agent)
      owner.note(agent:id())
      sleeper:resume()
    end
    local s = abc { update = update }
    sleeper = s.world:spawn(s.machine, s.owner, { paused = true })
    s.tick(2)
    assert.same({ "+a 1 1 2", 0.1 }, { s.calls(), sleeper:time() })
  end)

  it("agent:tick ticks one agent, which must be paused", function()
    local s = abc { seconds = 1, transit = "b" }
    assert.error_matches(function()
      s.agent:tick(1)
    end, "pause")
    s.agent:pause()
    s.agent:tick(1)
    assert.same({ "b", 0 }, { s.agent:state(), s.world:time() })
  end)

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

  it("settle gives up on messages that keep it going without a move", function()
    local function echo(_, agent)
      agent:send("m")
      return "shut"
    end
    local s = scene { states = { a = { on = { m = echo } }, shut = { when = h.returns(false) } } }
    s.agent:send("m")
    assert.error_matches(function()
      s.agent:settle()
    end, "messages")
  end)

  it("settle stops after 1,000 moves, and names the states that repeat", function()
    local s = scene {
      states = {
        a = { transit = "ping" },
        ping = { transit = "pong" },
        pong = { transit = "ping" },
      },
    }
    local ok, message = pcall(s.agent.settle, s.agent)
    assert.is_false(ok)
    assert.matches("ping", message)
    assert.matches("pong", message)
    assert.equal(1000, select(2, s.moves():gsub(">", "")))
  end)
end)

describe("time:", function()
  it("half a second is a whole number of ticks at each common rate, however late", function()
    for _, rate in ipairs { 24, 30, 50, 60, 120, 144 } do
      local s = abc { seconds = 0.5, transit = "b" }
      s.tick(1, 987654.321)
      s.agent:change("a")
      s.tick()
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
