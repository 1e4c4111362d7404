local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function failing(a, machine)
  machine = machine or {}
  machine.name, machine.states = "failing", { a = a, b = machine.b or {}, c = {} }
  machine.b = nil
  return scene(machine)
end

describe("errors:", function()
  local Faulty = lode.machine {
    name = "faulty",
    start = "a",
    states = {
      a = {
        update = function(owner)
          error(owner.fault)
        end,
        transit = "b",
      },
      b = { on = { query = h.fails }, exit = h.fails },
    },
  }

  it("on_error is told the agent, the state, the handler and the traceback", function()
    local told
    local world = lode.world {
      on_error = function(...)
        told = { ... }
      end,
    }
    local agent = world:spawn(Faulty, { fault = "boom" })
    world:tick(0.1)
    assert.matches('^faulty #1, state "a", update: .*boom', told[1])
    assert.equal(agent, told[2])
    assert.same({ "a", "update" }, { told[3].state, told[3].handler })
    assert.matches("errors_spec", told[3].traceback)
  end)

  it("the tick goes on, and on_error gets each error afterwards", function()
    local told, last = {}, nil
    local world = lode.world {
      on_error = function(_, _, failure)
        told[#told + 1] = { failure.value, last:state() }
      end,
    }
    world:spawn(Faulty, { fault = { 1 } })
    last = world:spawn(Faulty, { fault = { 2 } })
    world:tick(0.1)
    assert.same({ { { 1 }, "b" }, { { 2 }, "b" } }, told)
  end)

  it("without on_error, the call does all its work and then raises the first error", function()
    local world = lode.world()
    local first = world:spawn(Faulty, { fault = "first" })
    local second = world:spawn(Faulty, { fault = "second" })
    assert.error_matches(function()
      world:tick(0.1)
    end, "first")
    assert.equal("b", second:state())
    world:tick(0.1)
    assert.error_matches(function()
      first:call("query")
    end, "boom")
    assert.error_matches(function()
      first:remove()
    end, "boom")
    assert.is_false(first:alive())
  end)

  it("a failed handler loses its own change, and nobody else's", function()
    local function update(_, agent)
      agent:change("b", nil, { priority = 1 })
      error("boom")
    end
    assert.equal("a", failing({ update = update }).tick())
    assert.equal("c", failing({ update = update }, { update = h.returns("c") }).tick())
  end)

  it("a failed when is false", function()
    local s = failing(
      { rules = { { to = "a", when = h.fails }, { to = "b" }, { to = "c" } } },
      { b = { when = h.does("change", "nowhere") } }
    )
    assert.equal("c", s.tick())
    assert.matches("^%S+when %S+when$", s.errors())
  end)

  it("a failed run is finished", function()
    local s = failing { run = h.fails, transit = "b" }
    assert.same({ "b", "a.run" }, { s.tick(), s.errors() })
  end)

  it("a move that has begun completes", function()
    local s = failing(
      { exit = h.fails, transit = "b" },
      { b = { enter = h.fails }, moved = h.fails }
    )
    assert.same({ "b", "-a +b", "a>b" }, { s.tick(), s.calls(), s.moves() })
    assert.matches("^a.exit b.enter %S+moved$", s.errors())
  end)
end)

describe("determinism:", function()
  local Player = require "model.player"
  local generate = require "model.generate"

  -- A checksum of the states in fifty random cases, which is the same in every Lua.
  local function checksum(implementation)
    local sum = 0
    for seed = 1, 50 do
      local case = generate(seed, 40, { settles = 0 })
      local player = Player.new(implementation, case.machine)
      for _, input in ipairs(case.inputs) do
        player:play(input)
        for _, agent in ipairs(player.world:agents()) do
          sum = (sum * 31 + tonumber(agent:state():sub(2))) % 16777213
        end
      end
    end
    return sum
  end

  it("the same calls give the same moves, on every platform and in every run", function()
    assert.equal(16005119, checksum(lode)) -- what checksum(require "model.reference") gives
  end)

  it("a map of states is in the order of its names' bytes, not of pairs or the locale", function()
    local states = { start = {} }
    for _, name in ipairs { "b", "a", "é", "Z", "_", "a1" } do
      states[name] = { from = { "start" }, tags = { "t" } }
    end
    assert.equal("Z", scene({ start = "start", requests = { t = {} }, states = states }).ask("t"))
  end)
end)
