-- Changes, and what a handler may ask for.
local h = require "support.handlers"
local scene = require "support.scene"

local function abc(a, machine)
  machine = machine or {}
  machine.states = { a = a or {}, b = {}, c = {} }
  return scene(machine)
end

-- Every way to ask for the state `name`, which also has that tag, a request and a message.
local function ways_to(name)
  return { h.does("change", name), h.does("request", name), h.does("send", name) }
end

local function all_linked(states, machine)
  machine = machine or {}
  machine.states, machine.requests, machine.on = states, {}, {}
  for name, state in pairs(states) do
    state.tags, state.from_tagged = { name, "any" }, { "any" }
    machine.requests[name], machine.on[name] = { interrupt = true }, name
  end
  return scene(machine)
end

describe("changes:", function()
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

  it("only the last state that a handler names counts", function()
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

  it("only the last state that the host names before the decision counts", function()
    local s = abc()
    s.agent:change("b", nil, { priority = 9 })
    s.agent:change("c")
    assert.equal("c", s.tick())
  end)

  it("of several pending changes the highest wins, and then the first", function()
    assert.equal("b", abc({ update = h.returns("c") }, { update = h.returns("b") }).tick())
    local urgent = h.does("change", "c", nil, { priority = 1 })
    assert.equal("c", abc({ update = urgent }, { update = h.returns("b") }).tick())
    local s = abc { enter = h.does("change", "c") }
    s.agent:change("b")
    assert.equal("c", s.tick())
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

  it("a change from enter or exit belongs to the following decision", function()
    for _, hook in ipairs { "enter", "exit" } do
      local states = { a = { transit = "b" }, b = {}, c = {} }
      states[hook == "exit" and "a" or "b"][hook] = h.does("change", "c")
      local s = scene { states = states }
      s.tick()
      assert.equal("a>b b>c", s.moves())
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

describe("a move that is asked for during a move", function()
  it("follows it, and each is reported once and in order", function()
    for _, ask in ipairs(ways_to("ground")) do
      local s = all_linked({ ground = {}, air = { enter = ask } }, { start = "ground" })
      local observed = {}
      s.world:observe {
        moved = function(event)
          observed[#observed + 1] = event.from .. ">" .. event.to
        end,
      }
      for _ = 1, 2 do
        s.agent:change("air")
        s.tick(3)
      end
      assert.equal("ground>air air>ground ground>air air>ground", table.concat(observed, " "))
      assert.equal(table.concat(observed, " "), s.moves())
    end
  end)

  it("lets the move in hand complete, with one exit for each enter", function()
    for _, ask in ipairs(ways_to("c")) do
      local function after_first(owner, agent, from)
        return from == "a" and ask(owner, agent)
      end
      for _, s in ipairs {
        all_linked { a = { exit = ask }, b = {}, c = {} },
        all_linked { a = {}, b = { enter = ask }, c = {} },
        all_linked({ a = {}, b = {}, c = {} }, { moved = after_first }),
      } do
        s.agent:change("b")
        s.tick(4)
        assert.equal("-a +b -b +c", s.calls())
      end
    end
  end)
end)

describe("values", function()
  local function pack(...)
    return { n = select("#", ...), ... }
  end

  it("pass through call whole, with nil anywhere", function()
    local function echo(_, _, ...)
      return ...
    end
    local agent = scene({ on = { echo = echo }, states = { a = {} } }).agent
    assert.same(pack(1, nil, 3), pack(agent:call("echo", 1, nil, 3)))
    assert.same(pack(nil, false, nil), pack(agent:call("echo", nil, false, nil)))
    assert.same(pack(), pack(agent:call("echo")))
  end)

  it("arrive unchanged as the data of messages, changes and requests, false included", function()
    for _, data in ipairs { false, true, 0, "", "\0", {}, print, 2 ^ 60 } do
      local got = {}
      local function keep(_, _, value)
        got[#got + 1] = { value }
      end
      local s = all_linked { a = { on = { m = keep } }, b = { enter = keep } }
      s.agent:send("m", data)
      for _, method in ipairs { "send", "change", "request" } do
        s.agent[method](s.agent, "b", data)
        s.tick()
        s.agent:change("a")
        s.tick()
      end
      for index = 1, 4 do
        assert.is_true(rawequal(data, got[index][1]))
      end
    end
  end)
end)

describe("a change, request or message that interrupts an animation", function()
  it("leaves the new state busy at the late end of the old one", function()
    for _, interrupt in ipairs(ways_to("b")) do
      local busy = h.does("busy")
      local s = all_linked { a = { enter = busy }, b = { enter = busy, transit = "c" }, c = {} }
      interrupt(s.owner, s.agent)
      s.tick()
      s.agent:finish("a")
      assert.equal("b", s.tick(9))
      s.agent:finish("b")
      assert.equal("c", s.tick())
    end
  end)
end)
