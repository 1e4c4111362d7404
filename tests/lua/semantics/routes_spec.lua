local h = require "support.handlers"
local scene = require "support.scene"

local T = { "t" }

local function routed(states, machine, options)
  machine = machine or {}
  machine.states, machine.requests = states, machine.requests or { t = {}, key = {} }
  return scene(machine, options)
end

describe("routes:", function()
  it("to, transit, from and from_tagged each make an edge", function()
    local s = routed {
      a = { to = { "b" } },
      b = { transit = "c" },
      c = {},
      d = { from = { "c" }, tags = { "x" } },
      e = { from_tagged = { "x" }, tags = T },
    }
    assert.equal("b c d e", s.route("t"))
  end)

  it("from_tagged gives a state no edge to itself", function()
    local s = routed { a = { tags = T, from_tagged = T }, b = { tags = T } }
    local states = s.machine:describe().states
    assert.same({ 0, 1 }, { #states.a.edges, #states.b.edges })
  end)

  it(
    "even an interrupting request takes a transit edge only once the state has finished",
    function()
      local states = { a = { seconds = 0.3, transit = "b" }, b = { tags = T } }
      local s = routed(states, { requests = { t = { interrupt = true } } })
      assert.same({ "a", "b" }, { s.ask("t", 2), s.tick() })
    end
  )

  it("only the earliest edge to a state counts", function()
    local states = { a = { seconds = 9, to = { "b" }, transit = "b" }, b = { tags = T } }
    assert.equal("b", routed(states, { requests = { t = { interrupt = true } } }).ask("t"))
  end)

  it("a route is the fewest moves, however long they take", function()
    local s = routed {
      a = { to = { "b", "slow" } },
      b = { to = { "c" } },
      c = { to = { "goal" } },
      slow = { seconds = 99, to = { "goal" } },
      goal = { tags = T },
    }
    assert.equal("slow goal", s.route("t"))
  end)

  it("ties go to own to, then transit, ancestors' to, and other states' edges", function()
    local order = { "z", "y", "x", "w", "u", "v" }
    for best = 1, #order do
      local states = {
        p = { start = "a", to = { "w" } },
        u = { from_tagged = { "here" } },
        v = { from = { "a" } },
      }
      states.p.states = { a = { tags = { "here" }, to = { "z", "y" }, transit = "x" } }
      for index, name in ipairs(order) do
        states[name] = states[name] or {}
        states[name].tags = index >= best and T or nil
      end
      assert.equal(order[best], routed(states).route("t"))
    end
  end)

  it("the route is chosen again at each move", function()
    local s = routed({
      a = { to = { "b" } },
      b = { to = { "c", "d" } },
      c = { tags = T, when = "open" },
      d = { tags = T },
    }, { params = { open = true }, requests = { t = {} } })
    assert.same({ "b c", "b" }, { s.route("t"), s.ask("t") })
    s.agent:set("open", false)
    assert.equal("d", s.tick())
  end)

  it("route is empty where the agent is already, and nil where there is none", function()
    local s = routed { a = { tags = T }, b = { tags = { "key" } } }
    assert.same({ "" }, { s.route("t"), s.route("key") })
  end)
end)

describe("admission:", function()
  -- Each way to shut the state `b`, with the way to open it.
  local gates = {
    { shut = { tags = { "t", "shut" } }, open = h.does("set_subset", "all") },
    { shut = { tags = T, condition = { "spare", "key" } }, open = h.does("request", "key") },
    { shut = { tags = T, when = "open" }, open = h.does("set", "open", true) },
    {
      shut = {
        tags = T,
        when = function(_, agent)
          return agent:get("open")
        end,
      },
      open = h.does("set", "open", true),
    },
  }

  local function gated(gate, a, options)
    local b = { tags = gate.shut.tags, condition = gate.shut.condition, when = gate.shut.when }
    return routed({ a = a, b = b, c = { tags = { "shut" } } }, {
      params = { open = false },
      requests = { t = {}, key = {}, spare = {} },
      subsets = { default = { { disable = "shut" } }, all = {} },
    }, options)
  end

  it("subset, condition and when each bind requests, changes and rules", function()
    for _, gate in ipairs(gates) do
      for _, a in ipairs {
        { to = { "b" }, enter = h.does("request", "t") },
        { update = h.returns("b") },
        { rules = { { to = "b" } } },
      } do
        local s = gated(gate, a)
        assert.equal("a", s.tick(3))
        gate.open(s.owner, s.agent)
        assert.equal("b", s.tick())
      end
    end
  end)

  it("none of them binds a transit", function()
    for _, gate in ipairs(gates) do
      assert.equal("b", gated(gate, { transit = "b" }).tick())
    end
  end)

  it("none of them ejects the agent", function()
    for _, gate in ipairs(gates) do
      assert.equal("b", gated(gate, { from = { "b" } }, { state = "b" }).tick(3))
    end
  end)

  local function stranded(start)
    return routed({
      a = { tags = { "shut" }, to = { "b" } },
      b = { tags = { "shut", "key" }, to = { "c" } },
      c = { tags = { "t" }, to = { "d" } },
      d = { tags = { "shut" }, to = { "e" } },
      e = { tags = { "far" } },
    }, {
      start = start,
      requests = { t = {}, key = {}, far = {} },
      subsets = { default = { { disable = "shut" } } },
    })
  end

  it("an agent in a forbidden state crosses others until it reaches an allowed one", function()
    assert.same({ "b c" }, { stranded().route("t"), stranded().route("far") })
    assert.equal("e", stranded("d").route("far"))
  end)

  it("a route never ends in a forbidden state", function()
    assert.equal("a", stranded().ask("key", 3))
  end)

  it("a state's function is asked only along the best route", function()
    local s = routed {
      a = { to = { "b", "c", "d" } },
      b = { tags = T, when = h.notes("b?", false) },
      c = { tags = T, when = h.notes("c?", true) },
      d = { tags = T, when = h.notes("d?", true) },
    }
    s.tick()
    s.ask("t")
    assert.equal("b? c? -a +c", s.calls())
  end)
end)

describe("subsets:", function()
  local function allowed(subsets)
    local s = routed(
      { a = {}, b = { tags = { "x" } }, c = { tags = { "x", "b" } } },
      { subsets = subsets }
    )
    return table.concat(s.machine:describe().subsets.u.states, " ")
  end

  it("a subset begins with the leaves of the one that it is from, or with all", function()
    local default = { { disable = "a" } }
    assert.equal("b", allowed { default = default, u = { from = "default", { disable = "c" } } })
    assert.equal("a b", allowed { default = default, u = { { disable = "c" } } })
  end)

  it("the last entry that matches a state decides", function()
    assert.equal("a c", allowed { u = { { disable = "x" }, { enable = "c" } } })
    assert.equal("a", allowed { u = { { enable = "c" }, { disable = "x" } } })
  end)

  it("an entry is a tag if there is one, and otherwise a state", function()
    assert.equal("b", allowed { u = { { disable = "b" }, { disable = "a" } } })
  end)

  it("agents begin in default, which has every leaf if it is not declared", function()
    local s = routed(
      { a = { to = { "b" } }, b = { tags = T } },
      { subsets = { u = { { disable = "b" } } } }
    )
    assert.same({ "default", "b" }, { s.agent:subset(), s.route("t") })
    s.agent:set_subset("u")
    assert.is_nil(s.route("t"))
  end)

  it("a handler's set_subset counts for the decision of that tick", function()
    local a = { to = { "b" }, update = h.does("set_subset", "u") }
    local s = routed({ a = a, b = { tags = T } }, { subsets = { u = { { disable = "b" } } } })
    assert.equal("a", s.ask("t"))
  end)
end)

describe("twins:", function()
  local function reloading(twin, machine)
    machine = machine or {}
    machine.requests = { t = { twins = { a = "twin" } }, still = { kind = "state" } }
    twin.split = { "walk", "reload" }
    return routed({
      a = { seconds = 1, tags = { "still" }, to = { "stand" } },
      stand = { tags = { "still" }, to = { "walk" } },
      walk = { tags = T },
      twin = twin,
    }, machine)
  end

  it("a request moves to the state's twin first, without waiting", function()
    local s = reloading { to = { "walk" } }
    assert.same({ "twin walk", "twin" }, { s.route("t"), s.ask("t") })
  end)

  it("the twin must be admissible", function()
    assert.equal("stand walk", reloading({ tags = T, when = h.returns(false) }).route("t"))
  end)

  it("the twin must keep the holds", function()
    local s = reloading { tags = T }
    s.agent:request("still")
    assert.equal("a", s.ask("t"))
  end)

  it("the twin must be strictly nearer to the tag", function()
    assert.equal("stand walk", reloading({ to = { "stand" } }).route("t"))
  end)

  it("the twin inherits the time, as enter and moved see, and the busyness", function()
    local function note_time(owner, agent)
      owner.note(agent:time())
    end
    local s = reloading({ tags = T, enter = note_time, transit = "walk" }, { moved = note_time })
    s.agent:busy(0.7)
    s.tick(4)
    s.ask("t")
    assert.same({ "-a +twin 0.4 0.4", "twin", "walk" }, { s.calls(), s.tick(), s.tick() })
  end)

  it("split is kept for the host", function()
    local s = reloading { tags = T }
    assert.is_nil(s.agent:split())
    s.ask("t")
    assert.same({ "walk", "reload" }, s.agent:split())
  end)
end)

describe("a route through a closed state", function()
  it("gives way to an open one, and with none the agent stays where it is", function()
    for _, closed in ipairs {
      { "when", h.returns(false) },
      { "when", "open" },
      { "condition", { "key" } },
    } do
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
