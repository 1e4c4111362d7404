local h = require "support.handlers"
local scene = require "support.scene"

-- Every kind of candidate, each with its own target. A rule is on when its parameter is.
local function contest(rule_priority)
  local function rules(name)
    return { { to = name, when = name, priority = rule_priority } }
  end
  local inner = { { to = "inner", when = "inner" }, { to = "later", when = "later" } }
  return scene {
    params = { any = false, outer = false, inner = false, later = false },
    requests = { first = {}, second = {} },
    rules = rules("any"),
    states = {
      p = {
        start = "a",
        rules = rules("outer"),
        states = { a = { rules = inner, to = { "first", "second" }, transit = "transit" } },
      },
      first = { tags = { "first" } },
      second = { tags = { "second" } },
      changed = {},
      any = {},
      outer = {},
      inner = {},
      later = {},
      transit = {},
    },
  }
end

local function offer(s, name, priority)
  if name == "first" or name == "second" then
    s.agent:request(name, nil, { priority = priority })
  elseif name == "changed" then
    s.agent:change(name, nil, { priority = priority })
  elseif name ~= "transit" then
    s.agent:set(name, true)
  end
end

describe("the arbiter:", function()
  it("a request goes along edges to the nearest state with its tag", function()
    local s = scene {
      requests = { t = {} },
      states = { a = { to = { "b" } }, b = { to = { "c" } }, c = { tags = { "t" } } },
    }
    s.agent:request("t")
    s.tick(3)
    assert.equal("a>b b>c", s.moves())
  end)

  it("a request waits for the state to finish, unless it interrupts", function()
    for interrupt, state in pairs { [true] = "b", [false] = "a" } do
      local s = scene {
        requests = { t = { interrupt = interrupt } },
        states = { a = { seconds = 0.3, to = { "b" } }, b = { tags = { "t" } } },
      }
      assert.equal(state, s.ask("t", 2))
      assert.equal("b", s.tick())
    end
  end)

  it("a request has its declared priority, unless the call gives one", function()
    local s =
      scene { requests = { t = { priority = 5 }, u = { priority = 5 } }, states = { a = {} } }
    s.agent:request("t")
    s.agent:request("u", nil, { priority = 9 })
    local active = s.agent:requests()
    assert.same({ 9, 5 }, { active[1].priority, active[2].priority })
  end)

  it("a change needs no edge and does not wait", function()
    local s =
      scene { states = { a = { seconds = 9 }, b = { seconds = 9, update = h.returns("a") } } }
    s.agent:change("b")
    s.tick(2)
    assert.equal("a>b b>a", s.moves())
  end)

  it("a rule needs no edge, and waits only if it says finished", function()
    for finished, state in pairs { [true] = "a", [false] = "b" } do
      local rule = { to = "b", finished = finished }
      local s = scene { states = { a = { seconds = 0.3, rules = { rule } }, b = {} } }
      assert.equal(state, s.tick(2))
      assert.equal("b", s.tick())
    end
  end)

  it("a change and a rule have priority 0 unless they give one", function()
    for _, name in ipairs { "changed", "inner" } do
      for priority, winner in pairs { [-1] = name, [0] = "first" } do
        local s = contest()
        offer(s, name)
        offer(s, "first", priority)
        assert.equal(winner, s.tick())
      end
    end
  end)

  it("a transit waits for the state to finish", function()
    local s = scene { states = { a = { seconds = 0.3, transit = "b" }, b = {} } }
    assert.same({ "a", "b" }, { s.tick(2), s.tick() })
  end)

  it("a transit ranks below every priority", function()
    for _, name in ipairs { "first", "changed", "any" } do
      local s = contest(-2000000000)
      offer(s, name, -2000000000)
      assert.equal(name, s.tick())
    end
  end)

  it("the higher priority ranks first", function()
    for _, name in ipairs { "second", "changed", "outer" } do
      local s = contest(2)
      offer(s, "first", 1)
      offer(s, name, 2)
      assert.equal(name, s.tick())
    end
  end)

  it("equals rank: requests by arrival, the change, then rules from the outside in", function()
    local order = { "second", "first", "changed", "any", "outer", "inner", "later", "transit" }
    for best = 1, #order do
      local s = contest()
      for index = best, #order do
        offer(s, order[index])
      end
      assert.equal(order[best], s.tick())
    end
  end)

  it("the change outranks an equal rule while a request is pending too", function()
    local s = contest()
    offer(s, "first", -1)
    offer(s, "changed")
    offer(s, "any")
    assert.equal("changed", s.tick())
  end)

  it("a candidate that cannot move stands in nobody's way", function()
    local s = scene {
      requests = { lost = { priority = 9 } },
      states = {
        a = { rules = { { to = "shut", priority = 7 }, { to = "b" } } },
        b = {},
        island = { tags = { "lost" } },
        shut = { when = h.returns(false) },
      },
    }
    s.agent:change("shut", nil, { priority = 8 })
    assert.equal("b", s.ask("lost"))
  end)
end)
