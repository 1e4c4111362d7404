local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

-- The entry is that of `a`. The machine's entry notes each message that `a` does not take.
local function guarded(entry, a, b, machine)
  a, machine = a or {}, machine or {}
  a.on, machine.on, machine.params = { m = entry }, { m = h.notes("passed") }, { open = false }
  machine.states = { a = a, b = b or {}, c = { tags = "away" } }
  return scene(machine)
end

local function outcome(s, data)
  s.calls()
  s.agent:send("m", data)
  s.tick()
  return s.calls()
end

describe("an `on` table", function()
  it("tests its expression again after the target's function has changed a parameter", function()
    local function when(_, agent)
      agent:set("open", true)
      return true
    end
    assert.equal("passed", outcome(guarded({ to = "b", when = "not open" }, {}, { when = when })))
  end)

  it("takes the message, moves the agent and passes the data on", function()
    local s = guarded({ to = "b" }, {}, { enter = h.notes_argument })
    assert.equal("-a +b 7", outcome(s, 7))
  end)

  it("does not take it while its expression is false", function()
    local s = guarded { to = "b", when = "open" }
    assert.equal("passed", outcome(s))
    s.agent:set("open", true)
    assert.equal("-a +b", outcome(s))
  end)

  it("gives its function the message's data as a third argument", function()
    local s = guarded {
      to = "b",
      when = function(_, _, damage)
        return damage > 5
      end,
    }
    assert.same({ "passed", "-a +b" }, { outcome(s, 5), outcome(s, 6) })
  end)

  it("does not take it while the agent has a tag of its `unless`", function()
    assert.equal(
      "passed",
      outcome(guarded({ to = "b", unless = "armoured" }, { tags = "armoured" }))
    )
  end)

  it("does not take it if its target is not admissible", function()
    local subsets = { default = { { disable = "b" } } }
    assert.equal("passed", outcome(guarded({ to = "b" }, {}, {}, { subsets = subsets })))
    assert.equal("passed", outcome(guarded({ to = "b" }, {}, { when = "open" })))
    assert.equal("passed", outcome(guarded({ to = "b" }, {}, { when = h.returns(false) })))
    local requests = { away = {} }
    assert.equal(
      "passed",
      outcome(guarded({ to = "b" }, {}, { condition = "away" }, { requests = requests }))
    )
  end)

  it("does not take it if a hold forbids the move", function()
    for priority, expected in pairs { [3] = "passed", [4] = "-a +b" } do
      local requests = { work = { kind = "state", priority = 3 } }
      local s = guarded(
        { to = "b", priority = priority },
        { tags = "work" },
        {},
        { requests = requests }
      )
      s.agent:request("work")
      assert.equal(expected, outcome(s))
    end
  end)

  it("does not take it if a request of higher priority blocks the move", function()
    for priority, expected in pairs { [2] = "passed", [3] = "-a +b" } do
      local machine = { start = "b", requests = { away = { priority = 3 } } }
      local s = guarded(
        { to = "b", priority = priority },
        { seconds = 1, to = "c" },
        { to = "a" },
        machine
      )
      s.agent:request("away")
      assert.equal("a", s.tick())
      assert.equal(expected, outcome(s))
    end
  end)

  it("does not take it if a state's priority forbids the move", function()
    local s = scene {
      on = { m = { { to = "b" }, h.notes("passed") } },
      states = { a = { priority = 1 }, b = {} },
    }
    assert.equal("passed", outcome(s))
  end)

  it("ranks first among candidates of its priority", function()
    for priority, expected in pairs { [0] = "-a +b", [1] = "-a +c" } do
      local function compete(_, agent)
        agent:request("away", nil, { priority = priority })
        agent:change("c")
        return lode.pass
      end
      local s = guarded({ compete, { to = "b" } }, { to = "c" }, {}, { requests = { away = {} } })
      assert.equal(expected, outcome(s))
    end
  end)

  it("restarts a target that is active", function()
    assert.equal("-a +a", outcome(scene { on = { m = { to = "a" } }, states = { a = {} } }))
  end)

  it("with no `to` takes the message and does nothing, if its guard is true", function()
    local s = guarded { when = "open" }
    assert.equal("passed", outcome(s))
    s.agent:set("open", true)
    assert.equal("", outcome(s))
  end)
end)

describe("the items of an `on` entry:", function()
  it("a name always takes the message, even if the move is not possible", function()
    assert.equal("", outcome(guarded("b", {}, { when = "open" })))
  end)

  it("a function takes the message unless it returns lode.pass", function()
    assert.equal("mine", outcome(guarded(h.notes("mine"))))
    assert.equal("mine passed", outcome(guarded(h.notes("mine", lode.pass))))
  end)

  it("a function that fails takes the message", function()
    local s = guarded(h.fails, {}, {}, { name = "failing" })
    assert.same({ "", "a.on.m" }, { outcome(s), s.errors() })
  end)

  it("a list may mix tables, names and functions, which are tried in order", function()
    local s =
      guarded { h.notes("first", lode.pass), { to = "b", when = "open" }, "c", h.notes("no") }
    assert.equal("first -a +c", outcome(s))
  end)

  local function family()
    local leaf = { on = { m = { { to = "b", when = "false" }, h.notes("leaf", lode.pass) } } }
    local a =
      { start = "leaf", states = { leaf = leaf }, on = { m = h.notes("parent", lode.pass) } }
    return scene { on = { m = h.notes("machine", lode.pass) }, states = { a = a, b = {} } }
  end

  it("a message that is not taken goes to the next item, the parent, then the machine", function()
    local s = family()
    assert.equal("leaf parent machine", outcome(s))
    assert.equal("false", s.agent:why().lost[1].verdict) -- why the first table did not take it
  end)

  it("`call` follows lode.pass too, so parent and child can both draw", function()
    local s = family()
    assert.is_nil(s.agent:call("m"))
    assert.equal("leaf parent machine", s.calls())
  end)

  it("`call` skips tables, and ends at a name", function()
    local s = guarded { { to = "b" }, h.notes("first", lode.pass), "c" }
    s.agent:call("m")
    assert.same({ "a", "first" }, { s.tick(), s.calls() })
  end)
end)
