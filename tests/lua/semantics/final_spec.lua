local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function mortal(dead, machine)
  dead, machine = dead or {}, machine or {}
  dead.final, dead.to = true, "b"
  machine.states = { a = { tags = "work", to = "b" }, b = { tags = "away" }, dead = dead }
  machine.requests = { away = { priority = 1000 }, work = { kind = "job", priority = 1000 } }
  return scene(machine)
end

local function dead(state, machine)
  machine = machine or {}
  machine.start = "dead"
  return mortal(state, machine)
end

describe("a top-level final state", function()
  it("has a priority above any number", function()
    local s = mortal()
    s.agent:request("away", nil, { priority = 2000000000 })
    s.agent:change("dead", nil, { priority = -5 })
    assert.equal("dead", s.tick())
  end)

  it("is entered by its rule while a job holds", function()
    local s = mortal({}, { params = { hp = 1 }, rules = { { to = "dead", when = "hp <= 0" } } })
    assert.equal("a", s.ask("work"))
    s.agent:set("hp", 0)
    assert.equal("dead", s.ask("work"))
  end)

  it("is not forgotten when the same handler names another state afterwards", function()
    local s = mortal()
    s.agent:change("dead")
    s.agent:change("b", nil, { priority = 1000 })
    assert.equal("dead", s.tick())
  end)

  it("is not left for any change, rule or request, even when it has finished", function()
    local s = dead({}, { rules = { { to = "a", priority = 1000, finished = true } } })
    s.agent:request("away")
    s.agent:change("a", nil, { priority = 1000 })
    assert.equal("dead", s.tick(3))
  end)

  it("is not restarted, so loot drops once", function()
    local s = dead({}, { on = { hit = "dead" }, rules = { { to = "dead", restart = true } } })
    s.agent:send("hit")
    s.tick(3)
    assert.equal("", s.calls())
  end)

  it("allows no move inside it either", function()
    local s = dead { start = "falling", states = { falling = {}, lying = {} } }
    s.agent:change("lying", nil, { priority = 1000 })
    assert.equal("falling", s.tick())
  end)

  it("is left by its own candidates", function()
    local s = dead { on = { respawn = "a" } }
    s.agent:send("respawn")
    assert.equal("a", s.tick())
    assert.equal("a", dead({ transit = "a" }).tick())
    local states = { falling = { transit = "lying" }, lying = {} }
    assert.equal("lying", dead({ start = "falling", states = states }).tick())
  end)

  it("is left with `force`", function()
    local s = dead()
    s.agent:change("a", nil, { force = true })
    assert.equal("a", s.tick())
  end)

  it("ranks among other final states by the candidates' own priorities", function()
    local s = scene {
      rules = { { to = "dead", priority = 1 }, { to = "gibbed", priority = 2 } },
      states = { a = {}, dead = { final = true }, gibbed = { final = true } },
    }
    assert.equal("gibbed", s.tick(2))
  end)

  it("is never a dead end for `check`", function()
    local function codes(is_final)
      local found = {}
      local states = { a = { transit = "b" }, b = { final = is_final } }
      for index, finding in ipairs(lode.machine({ start = "a", states = states }):check()) do
        found[index] = finding.code
      end
      return found
    end
    assert.same({ { "dead-end" }, {} }, { codes(nil), codes(true) })
  end)

  it("stops the machine's own layers, and leaving it starts them afresh", function()
    local x = { enter = h.notes("+x"), exit = h.notes("-x"), transit = "y" }
    local y = { exit = h.notes("-y") }
    local Legs = lode.machine { name = "legs", start = "x", states = { x = x, y = y } }
    local s = mortal({}, { layers = { Legs } })
    s.tick()
    s.calls()
    s.agent:change("dead")
    s.tick()
    assert.equal("-y -a +dead", s.calls())
    s.agent:change("a", nil, { force = true })
    s.tick()
    assert.equal("-dead +a +x -x", s.calls())
    assert.is_false(dead({}, { layers = { Legs } }).agent:layer("legs"):running())
  end)

  it("stops no layer of a machine that runs as a layer", function()
    local Foot = lode.machine { name = "foot", start = "x", states = { x = {} } }
    local states = { x = { transit = "done" }, done = { final = true } }
    local Legs = lode.machine { name = "legs", start = "x", layers = { Foot }, states = states }
    local s = scene { layers = { Legs }, states = { a = {} } }
    s.tick()
    assert.same({ true, true }, { s.agent:is("legs.done"), s.agent:is("foot.x") })
  end)

  it("only marks the end in a machine that runs as a layer", function()
    local states = { x = {}, y = {}, done = { final = true } }
    local s = scene {
      layers = { lode.machine { name = "legs", start = "x", states = states } },
      states = { a = {} },
    }
    local legs = s.agent:layer("legs")
    local function after_asking_for(...)
      for _, state in ipairs { ... } do
        legs:change(state)
      end
      s.tick()
      return legs:state()
    end
    assert.equal("y", after_asking_for("done", "y"))
    assert.equal("done", after_asking_for("done"))
    assert.equal("x", after_asking_for("x"))
  end)
end)

describe("a final leaf inside a parent", function()
  local function combo(is_final)
    local states = {
      first = { seconds = 0.1, transit = "last" },
      last = { seconds = 0.2, final = is_final },
    }
    local a = { start = "first", states = states, rules = { { to = "b", finished = true } } }
    return scene { states = { a = a, b = {} } }
  end

  it("makes the parent's `finished` rules wait until it is active and has finished", function()
    local s = combo(true)
    assert.same({ "last", "last", "b" }, { s.tick(), s.tick(), s.tick() })
    assert.equal("b", combo(nil).tick())
  end)

  it("does not protect itself", function()
    local s = combo(true)
    s.tick()
    s.agent:change("first")
    assert.equal("first", s.tick(1, 0.05))
  end)
end)

describe("a fighter with a final state", function()
  local FRAME = 1 / 60

  local function fighter()
    return scene {
      requests = { leap = {} },
      on = { struck = "reeling", slain = "corpse" },
      states = {
        a = { to = "leaping" },
        leaping = { tags = "leap", seconds = 0.4, transit = "a" },
        reeling = {},
        corpse = { final = true },
      },
    }
  end

  it("dies of a lethal hit on the frame of a jump, and stays dead", function()
    local s = fighter()
    s.agent:request("leap")
    s.agent:send("slain")
    assert.equal("corpse", s.tick(1, FRAME))
    s.agent:send("struck")
    s.agent:request("leap")
    assert.equal("corpse", s.tick(60, FRAME))
  end)

  it("dies in the next tick, however many hits came before", function()
    local s = fighter()
    for _ = 1, 100 do
      for _ = 1, 3 do
        s.agent:send("struck")
      end
      s.tick(1, FRAME)
    end
    s.agent:send("slain")
    assert.equal("corpse", s.tick(1, FRAME))
  end)

  it("is not saved by a heal in the same frame, whatever kind of guard kills it", function()
    local function is_slain(_, agent)
      return agent:get("hp") <= 0
    end
    for _, when in ipairs { "hp <= 0", is_slain } do
      local s = scene {
        params = { hp = 1 },
        rules = { { to = "dead", when = when } },
        on = { hit = h.does("set", "hp", 0), heal = h.does("set", "hp", 1) },
        states = { a = {}, dead = { final = true } },
      }
      s.agent:send("hit")
      s.agent:send("heal")
      assert.equal("dead", s.tick())
    end
  end)
end)
