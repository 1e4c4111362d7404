-- Machines, agents and worlds, and how an agent begins and ends.
local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function abc(a, machine)
  machine = machine or {}
  machine.states = { a = a or {}, b = {}, c = {} }
  return scene(machine)
end

describe("machines, agents and worlds:", function()
  it("a machine is checked when it is made", function()
    assert.error_matches(function()
      lode.machine { start = "a", states = { a = { to = { "nowhere" } } } }
    end, "nowhere")
  end)

  it("a machine does not change with its definition", function()
    local definition = { states = { a = { transit = "b" }, b = {}, c = {} } }
    local s = scene(definition)
    definition.states.a.transit, definition.states.b.enter = "c", h.fails
    assert.equal("b", s.tick())
  end)

  it("agents that share a machine each have their own state and parameters", function()
    local s = scene {
      params = { go = false },
      states = { a = { rules = { { to = "b", when = "go" } } }, b = {} },
    }
    local other = s.world:spawn(s.machine, s.owner)
    s.agent:set("go", true)
    assert.same({ "b", "a", false }, { s.tick(), other:state(), other:get("go") })
  end)

  it("an owner is any value, and is handed to handlers untouched", function()
    local seen
    local function update(owner)
      seen = owner
    end
    local machine = lode.machine { start = "a", states = { a = { update = update } } }
    local plain = {}
    for _, owner in ipairs { plain, 7, "bob", false, print } do
      local world = lode.world()
      local agent = world:spawn(machine, owner)
      world:tick(0.1)
      assert.equal(owner, seen)
      assert.equal(owner, agent:owner())
    end
    assert.is_nil(next(plain) or getmetatable(plain))
  end)

  it("worlds are independent", function()
    local s = scene { states = { a = { on = { go = "b" } }, b = {} } }
    local other = lode.world():spawn(s.machine, s.owner)
    s.world:broadcast("go")
    assert.equal("b", s.tick())
    assert.equal(0, other:time())
    other:world():tick(0.1)
    assert.equal("a", other:state())
  end)

  it("a state's name is unique, even across parents", function()
    local inner = { start = "a", states = { a = {} } }
    assert.error_matches(function()
      lode.machine { start = "a", states = { a = {}, p = inner } }
    end, '"a"')
  end)

  it("a tag and a state may have the same name without being related", function()
    local s = scene {
      requests = { b = {} },
      states = { a = { to = { "b", "c" } }, b = {}, c = { tags = { "b" } } },
    }
    assert.equal("c", s.ask("b"))
    assert.same({ true, false }, { s.agent:has("b"), s.agent:is("b") })
  end)

  it("a move exits one state and enters another", function()
    local s = scene { states = { a = { transit = "b" }, b = {} } }
    s.tick()
    assert.same({ "-a +b", "a" }, { s.calls(), s.agent:previous() })
  end)
end)

describe("spawning and removing:", function()
  it("the host's spawn enters the start state at once, which is no move", function()
    local s = abc()
    assert.same({ "+a", "" }, { s.spawning, s.moves() })
  end)

  it("a handler's spawn enters once the handler has returned", function()
    local child
    local function update(owner, agent)
      child = agent:world():spawn(agent:machine(), owner, { state = "b" })
      owner.note("returns")
      return "c"
    end
    local s = scene { states = { a = { update = update }, b = { update = h.notes_dt }, c = {} } }
    s.tick()
    assert.same({ "returns +b -a +c", 0 }, { s.calls(), child:time() })
    s.tick()
    assert.equal("0.1", s.calls())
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
