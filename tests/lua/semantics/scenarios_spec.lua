-- Faults that state machine libraries are known for. Each test rules out the whole kind.
local h = require "support.handlers"
local scene = require "support.scene"

local NEVER = h.returns(false)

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

describe("finishing", function()
  it("by the late end of an interrupted animation leaves the new state busy", function()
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

  it("inside the state's own handlers is remembered for a later request", function()
    local function release(_, agent)
      agent:busy()
      agent:finish("a")
    end
    for _, hook in ipairs { "enter", "update", "run" } do
      local s = scene {
        requests = { t = {} },
        states = { a = { [hook] = release, to = { "b" } }, b = { tags = { "t" } } },
      }
      s.tick(9)
      assert.equal("b", s.ask("t"))
    end
  end)

  it("does not fire a rule whose condition was true only while the state was busy", function()
    local function asks(_, agent)
      return agent:get("on")
    end
    for _, when in ipairs { "on", asks } do
      for _, a in ipairs {
        { enter = h.does("busy", 1) },
        { seconds = 1 },
        { run = h.does("wait", 1) },
      } do
        a.rules = { { to = "b", when = when, finished = true } }
        local s = scene { params = { on = true }, states = { a = a, b = {} } }
        s.tick(5)
        s.agent:set("on", false)
        assert.equal("a", s.tick(20))
      end
    end
  end)
end)

describe("a nested state", function()
  it(
    "has its update in the tick in which a parent asks to leave, and never after its exit",
    function()
      for _, leave in ipairs { h.returns("out"), h.does("change", "out") } do
        local a = { update = h.notes("update"), run = h.notes("run") }
        local q = { start = "a", states = { a = a } }
        local s =
          scene { states = { p = { start = "q", update = leave, states = { q = q } }, out = {} } }
        s.tick(3)
        assert.equal("update run -a -q -p +out", s.calls())
      end
    end
  )

  it("exits or enters exactly once in a move between any two leaves", function()
    -- A complete tree, in which each state's name is its path.
    local function tree(path)
      if #path == 3 then
        return {}
      end
      return {
        start = path .. "l",
        states = { [path .. "l"] = tree(path .. "l"), [path .. "r"] = tree(path .. "r") },
      }
    end
    local leaves = { "lll", "llr", "lrl", "lrr", "rll", "rlr", "rrl", "rrr" }
    for _, from in ipairs(leaves) do
      for _, to in ipairs(leaves) do
        local expected = {}
        for depth = 1, 3 do
          if depth == 3 or from:sub(1, depth) ~= to:sub(1, depth) then
            table.insert(expected, 1, "-" .. from:sub(1, depth))
            table.insert(expected, "+" .. to:sub(1, depth))
          end
        end
        local s = scene(tree(""), { state = from })
        s.agent:change(to)
        s.tick()
        assert.equal(table.concat(expected, " "), s.calls())
      end
    end
  end)
end)

describe("timers", function()
  it("of two rules do not disturb each other, in either order and at any rate", function()
    local slow, steady = { to = "slow", after = 8 }, { to = "steady", when = "on", steady = 4 }
    for _, rules in ipairs { { slow, steady }, { steady, slow } } do
      for _, rate in ipairs { 1, 30, 144 } do
        local s = scene {
          params = { on = false },
          states = { a = { rules = rules }, slow = {}, steady = {} },
        }
        s.tick(rate - 1, 1 / rate)
        s.agent:set("on", true)
        assert.equal("a", s.tick(4 * rate, 1 / rate))
        assert.same({ "steady", 5 }, { s.tick(1, 1 / rate), s.world:time() })
      end
    end
  end)

  it("and delayed messages fire on time after a restore in another world", function()
    for _, timer in ipairs {
      { seconds = 1, transit = "b" },
      { enter = h.does("busy", 1), transit = "b" },
      { rules = { { to = "b", after = 1 } } },
      { rules = { { to = "b", when = "on", steady = 0.9 } } },
    } do
      for saved_at = 0, 9 do
        local function new_scene()
          local a = {
            seconds = timer.seconds,
            transit = timer.transit,
            enter = timer.enter,
            rules = timer.rules,
          }
          return scene {
            params = { on = true },
            on = { ring = h.notes("ring") },
            states = { a = a, b = {} },
          }
        end
        local first, second = new_scene(), new_scene()
        first.agent:send("ring", nil, 1)
        first.tick(saved_at)
        second.tick(1, 12.34)
        second.calls()
        second.agent:restore(first.agent:save())
        assert.same({ "a", "" }, { second.tick(9 - saved_at), second.calls() })
        assert.same({ "b", "ring -a +b" }, { second.tick(), second.calls() })
      end
    end
  end)
end)

describe("a cycle that needs no time", function()
  it("makes one move a tick, stops settle with an error, and leaves the agent usable", function()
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
      local s = scene { states = { a = lead_to("b"), b = lead_to("a"), calm = {} } }
      s.tick(3)
      assert.equal("a>b b>a a>b", s.moves())
      assert.is_false((pcall(s.agent.settle, s.agent)))
      s.agent:change("calm")
      s.agent:settle()
      assert.equal("calm", s.tick())
    end
  end)
end)

describe("a route through a closed state", function()
  it("gives way to an open one, and with none the agent stays where it is", function()
    for _, closed in ipairs { { "when", NEVER }, { "when", "open" }, { "condition", { "key" } } } do
      for names, moves in pairs { l = "a>r r>goal", r = "a>l l>goal", lr = "", g = "" } do
        local states = {
          a = { to = { "l", "r" } },
          l = {},
          r = {},
          goal = { from = { "l", "r" }, tags = { "t" } },
        }
        for name in names:gmatch(".") do
          (states[name] or states.goal)[closed[1]] = closed[2]
        end
        local s =
          scene { params = { open = false }, requests = { t = {}, key = {} }, states = states }
        s.ask("t", 4)
        assert.equal(moves, s.moves())
      end
    end
  end)
end)
