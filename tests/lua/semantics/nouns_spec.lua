local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

describe("nouns:", function()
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
