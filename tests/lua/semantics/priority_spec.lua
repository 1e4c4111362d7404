local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

-- A machine with a state `stun` of priority 5, in which the agent starts.
local function stunned(stun, machine)
  stun, machine = stun or {}, machine or {}
  stun.priority, stun.to = 5, "b"
  machine.states = { a = {}, b = { tags = "away" }, stun = stun }
  machine.start, machine.requests = "stun", machine.requests or { away = { interrupt = true } }
  return scene(machine)
end

local function verdicts(reasons)
  local words = {}
  for index, reason in ipairs(reasons) do
    words[index] = reason.verdict
  end
  return table.concat(words, " ")
end

describe("entering a state with a priority:", function()
  -- A request of priority 4 competes with whatever names `stun`.
  local function contested(a, stun)
    a.to = "b"
    local s = scene {
      requests = { away = { priority = 4 } },
      states = { a = a, b = { tags = "away" }, stun = stun or { priority = 5 } },
    }
    s.agent:request("away")
    return s
  end

  it("a change that names the state has at least that priority", function()
    local s = contested {}
    s.agent:change("stun")
    assert.equal("stun", s.tick())
    assert.equal(5, s.agent:why().last_move.priority)
  end)

  it("so has a rule", function()
    assert.equal("stun", contested({ rules = { { to = "stun" } } }).tick())
  end)

  it("so such a rule outranks one that is written before it", function()
    local a = { rules = { { to = "b", priority = 4 }, { to = "stun" } } }
    assert.equal("stun", scene({ states = { a = a, b = {}, stun = { priority = 5 } } }).tick())
  end)

  it("so has an `on` entry of any form", function()
    for _, entry in ipairs { "stun", h.returns("stun"), { to = "stun" } } do
      local compete = h.all(h.does("request", "away"), h.returns(lode.pass))
      local s = contested { on = { hit = { compete, entry } } }
      s.agent:cancel("away")
      s.agent:send("hit")
      s.tick()
      assert.equal("a>stun", s.moves())
    end
  end)

  it("a higher priority of its own stays", function()
    local s = contested({}, { priority = 1 })
    s.agent:change("stun", nil, { priority = 7 })
    assert.equal("stun", s.tick())
    assert.equal(7, s.agent:why().last_move.priority)
  end)

  it("naming a state inside it from outside has that priority too", function()
    local s = contested({}, { priority = 5, start = "c", states = { c = {}, d = {} } })
    s.agent:change("d")
    assert.equal("d", s.tick())
  end)

  it("naming a state inside it from inside does not", function()
    local s = stunned { start = "c", states = { c = {}, d = {} } }
    s.agent:change("d")
    assert.equal("c", s.tick())
  end)

  it("a child that is reached only through `start` raises nothing", function()
    local s = contested({}, { start = "c", states = { c = { priority = 5 } } })
    s.agent:change("stun")
    assert.equal("b", s.tick())
  end)

  it("requests keep their own priority", function()
    local s = scene {
      requests = { dizzy = {} },
      states = { a = { to = "stun" }, b = {}, stun = { priority = 5, tags = "dizzy" } },
    }
    s.agent:request("dizzy")
    s.agent:change("b", nil, { priority = 1 })
    assert.equal("b", s.tick())
  end)

  it("transits keep their own priority", function()
    local a = { transit = "stun", rules = { { to = "b", priority = -9 } } }
    assert.equal("b", scene({ states = { a = a, b = {}, stun = { priority = 5 } } }).tick())
  end)

  it("the raised priority beats a hold", function()
    local s = scene {
      requests = { work = { kind = "job", priority = 4 } },
      states = { a = { tags = "work", rules = { { to = "stun" } } }, stun = { priority = 5 } },
    }
    assert.equal("stun", s.ask("work"))
    assert.equal("work:overridden", s.endings())
  end)

  it("a later change of the host replaces it only if its priority is no lower", function()
    for priority, state in pairs { [4] = "stun", [5] = "b" } do
      local s = scene { states = { a = {}, b = {}, stun = { priority = 5 } } }
      s.agent:change("stun")
      s.agent:change("b", nil, { priority = priority })
      assert.equal(state, s.tick())
    end
  end)

  it("the same goes for the name that a handler returns afterwards", function()
    local function update(_, agent)
      agent:change("stun")
      return "b"
    end
    local s = scene { states = { a = { update = update }, b = {}, stun = { priority = 5 } } }
    assert.equal("stun", s.tick())
  end)

  it("a change to an ordinary state is replaced by any later one", function()
    local s = scene { states = { a = {}, b = {}, c = {}, stun = { priority = 5 } } }
    s.agent:change("b", nil, { priority = 9 })
    s.agent:change("c")
    assert.equal("c", s.tick())
  end)
end)

describe("leaving a state with a priority:", function()
  it("a change needs a higher priority to leave it", function()
    for priority, state in pairs { [5] = "stun", [6] = "a" } do
      local s = stunned()
      s.agent:change("a", nil, { priority = priority })
      assert.equal(state, s.tick())
    end
  end)

  it("so does an any-state rule", function()
    for priority, state in pairs { [5] = "stun", [6] = "a" } do
      assert.equal(state, stunned({}, { rules = { { to = "a", priority = priority } } }).tick())
    end
  end)

  it("so does a request", function()
    for priority, state in pairs { [5] = "stun", [6] = "b" } do
      local s = stunned { seconds = 1 }
      s.agent:request("away", nil, { priority = priority })
      assert.equal(state, s.tick())
    end
  end)

  it("an equal priority restarts it", function()
    local s = stunned()
    s.agent:change("stun")
    s.tick()
    assert.equal("-stun +stun", s.calls())
  end)

  it("an equal priority moves inside it", function()
    for priority, state in pairs { [4] = "c", [5] = "d" } do
      local s = stunned { start = "c", states = { c = {}, d = {} } }
      s.agent:change("d", nil, { priority = priority })
      assert.equal(state, s.tick())
    end
  end)

  it("its own rules, `on` entries and transit are exempt", function()
    local function after_a_message(stun)
      local s = stunned(stun)
      s.agent:send("m")
      return s.tick()
    end
    assert.equal("a", after_a_message { rules = { { to = "a" } } })
    assert.equal("a", after_a_message { on = { m = "a" } })
    assert.equal("a", after_a_message { on = { m = { to = "a" } } })
    assert.equal("a", after_a_message { transit = "a" })
  end)

  it("changes asked by its handlers are exempt", function()
    assert.equal("a", stunned({ enter = h.does("change", "a") }).tick())
    assert.equal("a", stunned({ update = h.returns("a") }).tick())
    assert.equal("a", stunned({ run = h.returns("a") }).tick())
    assert.equal("a", stunned({ timeline = { { 0, h.returns("a") } } }).tick())
  end)

  it("those of the states inside it are exempt", function()
    for _, c in ipairs { { rules = { { to = "a" } } }, { update = h.returns("a") } } do
      assert.equal("a", stunned({ start = "c", states = { c = c } }).tick())
    end
  end)

  it("those of the layers inside it are exempt, but not those of the machine's", function()
    local function update(_, layer)
      layer:agent():change("a")
    end
    local Legs = lode.machine { name = "legs", start = "x", states = { x = { update = update } } }
    assert.equal("a", stunned({ layers = { Legs } }).tick(2))
    assert.equal("stun", stunned({}, { layers = { Legs } }).tick(2))
  end)

  it("those of a `when` function in a layer inside it are not", function()
    local asked = 0
    local function when(_, layer)
      asked = asked + 1
      layer:agent():change("a")
    end
    local states = { x = { rules = { { to = "y", when = when } } }, y = {} }
    local Legs = lode.machine { name = "legs", start = "x", states = states }
    assert.equal("stun", stunned({ layers = { Legs } }).tick(2))
    assert.equal(2, asked)
  end)

  it("those of the machine, of its parent and of other agents are not", function()
    assert.equal("stun", stunned({}, { update = h.returns("a") }).tick())
    local states = { stun = { priority = 5 }, b = {} }
    local a = { start = "stun", states = states, update = h.returns("b") }
    assert.equal("stun", scene({ states = { a = a } }).tick())
    local s = stunned {
      update = function(owner)
        return owner.victim and owner.victim:change("a")
      end,
    }
    s.world:spawn(s.machine, { victim = s.agent, note = s.owner.note })
    assert.equal("stun", s.tick(2))
  end)

  it("requests are exempt once the leaf has finished", function()
    local s = stunned { seconds = 0.3 }
    s.agent:request("away")
    assert.same({ "stun", "b" }, { s.tick(2), s.tick() })
  end)

  it("rules with `finished` are exempt once the leaf has finished", function()
    local s = stunned(
      { seconds = 0.3 },
      { rules = { { to = "a" }, { to = "b", finished = true } } }
    )
    assert.same({ "stun", "b" }, { s.tick(2), s.tick() })
  end)

  it("a parent with final children waits for one of those to finish", function()
    local states =
      { c = { rules = { { to = "d", after = 0.2 } } }, d = { final = true, seconds = 0.2 } }
    local s = stunned { start = "c", states = states }
    s.agent:request("away")
    assert.same({ "c", "d", "b" }, { s.tick(), s.tick(2), s.tick() })
  end)

  it("a change with `force` is exempt", function()
    local s = stunned()
    s.agent:change("a", nil, { force = true })
    assert.equal("a", s.tick())
  end)

  it("an `on` table with `force` is exempt", function()
    local s = stunned({}, { on = { m = { to = "a", force = true } } })
    s.agent:send("m")
    assert.equal("a", s.tick())
  end)

  it("`force` does not get past a hold or a subset", function()
    local s = stunned({ tags = "rest" }, { requests = { rest = { kind = "state" } } })
    s.agent:request("rest")
    s.agent:change("a", nil, { force = true })
    assert.equal("stun", s.tick())
    s = stunned({}, { subsets = { default = { { disable = "a" } } } })
    s.agent:change("a", nil, { force = true })
    assert.equal("stun", s.tick())
  end)

  it("a change asked during a move is tested against the states after it", function()
    local s = scene {
      states = {
        a = { exit = h.does("change", "b"), transit = "stun" },
        b = {},
        stun = { priority = 5 },
      },
    }
    assert.equal("stun", s.tick(2))
    local function moved(_, agent, from)
      return from == "stun" and agent:change("a")
    end
    s = stunned({ transit = "b" }, { moved = moved })
    assert.equal("a", s.tick(2))
  end)

  it("so a state that is being left does not refuse one from an `exit`", function()
    local function exit(_, handle)
      handle:agent():change("c")
    end
    local Legs = lode.machine { name = "legs", start = "x", states = { x = { exit = exit } } }
    for _, a in ipairs { { exit = exit }, { layers = { Legs } } } do
      a.start, a.states = "stun", { stun = { priority = 5, transit = "b" } }
      assert.equal("c", scene({ states = { a = a, b = {}, c = {} } }).tick(2))
    end
  end)

  it("a change is tested again at the decision", function()
    local s = scene { start = "stun", states = { a = {}, stun = {} } }
    s.agent:change("a")
    s.world:reload(s.machine, stunned().machine)
    assert.equal("stun", s.tick())
    assert.equal("protected", verdicts(s.agent:why().lost))
  end)

  it("a refused change does not hold up the messages behind it", function()
    local s = stunned({}, { on = { hit = "a", ping = h.notes("ping") } })
    s.agent:send("hit")
    s.agent:send("ping")
    s.tick()
    assert.equal("ping", s.calls())
  end)

  it("a refused change replaces nothing", function()
    local s = stunned()
    s.agent:change("a", nil, { force = true })
    s.agent:change("b")
    assert.equal("a", s.tick())
  end)

  it("a refused request stays active and blocks nothing", function()
    local stun = { priority = 5, seconds = 1, tags = "dizzy", to = "b" }
    stun.rules = { { to = "a", priority = -1, after = 0.2 } }
    local s = scene {
      requests = { dizzy = { kind = "state", priority = -2 }, away = {} },
      states = { a = { to = "stun" }, b = { tags = "away" }, stun = stun },
    }
    s.agent:request("away")
    assert.same({ "stun", "a" }, { s.tick(), s.tick() })
    assert.equal("away", s.active())
  end)

  it("`why` calls both protected, names the state and mentions `force`", function()
    local s = stunned { seconds = 1 }
    s.agent:request("away")
    s.agent:change("a")
    s.tick()
    local why = s.agent:why()
    assert.same({ "protected", "protected" }, { verdicts(why.candidates), verdicts(why.lost) })
    assert.matches("stun", why.candidates[1].text)
    assert.matches("stun.*force", why.lost[1].text)
  end)
end)
