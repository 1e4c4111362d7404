local h = require "support.handlers"
local scene = require "support.scene"

local function listener(a, machine)
  machine = machine or {}
  a = a or {}
  a.on = a.on or { m = h.notes_argument }
  machine.states = { a = a, b = { on = { m = h.notes("b:m") }, enter = h.notes_argument } }
  return scene(machine)
end

describe("messages:", function()
  it("send reaches one agent, and broadcast all that the world has then", function()
    local s = listener()
    s.world:spawn(s.machine, s.owner)
    s.agent:send("m", "one")
    s.world:broadcast("m", "all")
    s.world:spawn(s.machine, s.owner)
    s.calls()
    s.tick(2)
    assert.equal("one all all", s.calls())
  end)

  it("messages come by due time, and then in the order of sending", function()
    local s = listener()
    for number, delay in ipairs { 0.3, 0.1, 0.3, 0, 0.1 } do
      s.agent:send("m", number, delay)
    end
    s.tick(1, 0.29)
    assert.equal("4 2 5", s.calls())
    s.tick(1, 0.01)
    assert.equal("1 3", s.calls())
  end)

  it("a delay runs on the clock of the agent that receives it", function()
    local s = listener()
    s.agent:pause()
    s.world:broadcast("m", "late", 0.2)
    s.tick(9)
    s.agent:resume()
    s.tick()
    assert.equal("", s.calls())
    s.tick()
    assert.equal("late", s.calls())
  end)

  it("a change of state does not affect a delayed message", function()
    local s = listener { enter = h.does("send", "m", nil, 1), transit = "b" }
    s.tick(10)
    assert.equal("-a +b nil b:m", s.calls())
  end)

  it("the innermost entry takes a message, then the machine's, or else it is dropped", function()
    local p = { start = "a", on = { x = h.notes("p"), y = h.notes("p") } }
    p.states = { a = { on = { x = h.notes("a") } } }
    local top = h.notes("machine")
    local s = scene { on = { x = top, y = top, z = top }, states = { p = p } }
    for _, name in ipairs { "x", "y", "unknown", "z" } do
      s.agent:send(name)
    end
    s.tick(2)
    assert.equal("a p machine", s.calls())
  end)

  it("an entry is a state's name, which gets the data, or a handler that may return one", function()
    for entry, calls in pairs { b = "-a +b sent", [h.returns("b", "made")] = "-a +b made" } do
      local s = listener { on = { go = entry } }
      s.agent:send("go", "sent")
      s.tick()
      assert.equal(calls, s.calls())
    end
  end)

  it("a message that asks for a change is decided first, so the new state gets the rest", function()
    for _, entry in ipairs { "b", h.returns("b"), h.does("change", "b") } do
      local s = listener { on = { go = entry, m = h.notes("a:m") } }
      for _, name in ipairs { "m", "go", "m" } do
        s.agent:send(name)
      end
      s.tick()
      assert.equal("a:m -a +b nil b:m", s.calls())
    end
  end)

  it("the `run` of a new state is in time for a message that follows", function()
    local function listen(owner, agent)
      owner.note(agent:wait_for("answer", 1))
    end
    local s = scene { states = { a = { on = { talk = "b" } }, b = { run = listen } } }
    s.agent:send("talk")
    s.agent:send("answer")
    s.tick()
    assert.equal("-a +b true", s.calls())
  end)

  it("call runs the handler at once, and what it returns names no change", function()
    local s = listener { on = { query = h.returns("b", 2) } }
    assert.same({ "b", 2 }, { s.agent:call("query") })
    assert.same({}, { s.agent:call("unknown") })
    assert.equal("a", s.tick())
  end)

  it("call nests at most 64 deep", function()
    local depth = 0
    local function dive(_, agent)
      depth = depth + 1
      agent:call("dive")
    end
    local s = listener({ on = { dive = dive } }, { name = "failing" })
    s.agent:call("dive")
    assert.equal(64, depth)
    assert.matches("^a%.", s.errors())
  end)
end)

describe("a message", function()
  it("that is sent during a move goes to the new state", function()
    local function broadcast(_, agent)
      agent:world():broadcast("t")
    end
    for _, send in ipairs { h.does("send", "t"), broadcast } do
      for _, hook in ipairs { "exit", "enter" } do
        local states =
          { run = { on = { t = h.notes("run") } }, jump = { on = { t = h.notes("jump") } } }
        states[hook == "exit" and "run" or "jump"][hook] = send
        local s = scene { start = "run", states = states }
        s.agent:change("jump")
        s.tick(3)
        assert.equal("-run +jump jump", s.calls())
      end
    end
  end)

  it("that nothing handles is dropped quietly, and why mentions it", function()
    for _, name in ipairs { "elsewhere", "nowhere" } do
      local s = scene { states = { a = {}, b = { on = { elsewhere = h.notes("late") } } } }
      s.agent:send(name)
      s.tick(2)
      assert.matches(name, tostring(s.agent:why()))
      s.agent:change("b")
      s.tick(2)
      assert.equal("-a +b", s.calls())
    end
  end)

  it("is never lost because an earlier one in the tick caused a move", function()
    local s = scene {
      states = {
        a = { on = { x = "b" } },
        b = { on = { y = h.returns("c") } },
        c = { on = { x = "a" } },
      },
    }
    for _, name in ipairs { "x", "y", "x", "x" } do
      s.agent:send(name)
    end
    s.tick(6)
    assert.equal("a>b b>c c>a a>b", s.moves())
  end)

  it("is handled once, by one of several menus that all handle it", function()
    for _, drive in ipairs { h.does("settle"), h.does("tick", 0.1) } do
      for count, state in ipairs { "b", "c", "game" } do
        local states = { game = {} }
        for menu, following in pairs { a = "b", b = "c", c = "game" } do
          states[menu] = { on = { confirm = following } }
        end
        local s = scene({ states = states }, { paused = true })
        for _ = 1, count do
          s.agent:send("confirm")
        end
        for _ = 1, 5 do
          drive(s.owner, s.agent)
        end
        assert.equal(state, s.agent:state())
      end
    end
  end)
end)
