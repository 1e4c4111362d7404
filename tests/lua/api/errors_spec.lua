-- What a script learns of a handler's error, and what is left after it.
local lode = require "lodestate"

local function recording_world()
  local failures = {}
  local world = lode.world {
    on_error = function(message, agent, details)
      details.message, details.agent = message, agent
      table.insert(failures, details)
    end,
  }
  return world, failures
end

local function fails()
  error("boom")
end

describe("a spawn whose enter raises", function()
  local exits
  local machine = lode.machine {
    start = "a",
    states = {
      a = {
        enter = function(owner, agent)
          owner.agent = agent
          fails()
        end,
        exit = function()
          exits = exits + 1
          error("second")
        end,
      },
    },
  }

  before_each(function()
    exits = 0
  end)

  it("leaves no agent, and raises that first error", function()
    local world, owner = lode.world(), {}
    assert.matches("enter: .*boom", select(2, pcall(world.spawn, world, machine, owner)))
    assert.same({ 0, 1, false }, { #world:agents(), exits, owner.agent:alive() })
    world:tick(1)
  end)

  it("returns the agent when the error goes to on_error", function()
    local world, failures = recording_world()
    local agent = world:spawn(machine, {})
    assert.same({ 1, 0, true }, { #failures, exits, agent:alive() })
  end)
end)

describe("a traceback", function()
  local function by_left()
    fails()
  end
  local function by_right()
    fails()
  end
  local function either(owner)
    local _ = (owner.is_left and by_left or by_right)()
  end

  for _, handler in ipairs { "update", "run" } do
    it("in " .. handler .. " is each error's own, although the messages are the same", function()
      local world, failures = recording_world()
      local machine = lode.machine { start = "a", states = { a = { [handler] = either } } }
      for index = 1, 6 do
        world:spawn(machine, { is_left = index % 2 == 1 })
      end
      world:tick(1)
      for index, failure in ipairs(failures) do
        local taken = index % 2 == 1 and by_left or by_right
        local line = debug.getinfo(taken, "S").linedefined + 1
        assert.equal(failures[1].value, failure.value)
        assert.matches("errors_spec.lua:" .. line .. ":", failure.traceback)
      end
      assert.equal(6, #failures)
    end)
  end

  it("is right for more places than are cached", function()
    local world, failures = recording_world()
    local load_text = rawget(_G, "loadstring") or load
    for index = 1, 300 do
      local update = load_text("error('boom', 0)", "=script" .. index)
      world:spawn(lode.machine { start = "a", states = { a = { update = update } } })
    end
    world:tick(1)
    world:tick(1)
    assert.equal(600, #failures)
    for index, failure in ipairs(failures) do
      assert.matches("script" .. (index - 1) % 300 + 1 .. ":1:", failure.traceback)
    end
  end)
end)

it("an error in a layer names the agent and the layer", function()
  local Legs = lode.machine { name = "legs", start = "run", states = { run = { update = fails } } }
  local Mech = lode.machine { name = "mech", start = "on", layers = { Legs }, states = { on = {} } }
  local world, failures = recording_world()
  local agent = world:spawn(Mech)
  world:tick(1)
  assert.matches('^mech #1, layer "legs", state "run", update: ', failures[1].message)
  assert.same({ "legs", "run" }, { failures[1].layer, failures[1].state })
  assert.equal(agent, failures[1].agent)
end)

describe("an agent that never comes to rest", function()
  local function enter(_, agent)
    agent:change(agent:is("a") and "b" or "a")
  end
  local machine = lode.machine {
    start = "a",
    timing = "exact",
    states = { a = { enter = enter }, b = { enter = enter } },
  }

  it("goes to on_error, for each agent", function()
    local world, failures = recording_world()
    local agents = { world:spawn(machine), world:spawn(machine) }
    world:tick(1)
    assert.equal(2, #failures)
    for index, failure in ipairs(failures) do
      assert.equal(agents[index], failure.agent)
      assert.equal("engine", failure.handler)
      assert.matches("machine #" .. index .. ".* rest", failure.message)
    end
  end)

  it("is raised by the tick without on_error", function()
    local world = lode.world()
    world:spawn(machine)
    assert.matches("machine #1.* rest", select(2, pcall(world.tick, world, 1)))
  end)
end)

it("lode.pass is an error from any handler but `on`", function()
  local function passes()
    return lode.pass
  end
  local states = { { update = passes }, { run = passes }, { timeline = { { 0, passes } } } }
  for _, state in ipairs(states) do
    local world, failures = recording_world()
    world:spawn(lode.machine { start = "a", states = { a = state } })
    world:tick(1)
    assert.matches("it returned lode.pass, which only an `on` handler can", failures[1].message)
  end
end)

describe("the observer `closed`", function()
  it("is told once, in order, while the world can still be read", function()
    local world, told = lode.world(), {}
    for index = 1, 20 do
      local stop = world:observe {
        closed = function(event)
          table.insert(told, index + event.tick + #world:agents())
        end,
      }
      if index > 3 then
        stop()
      end
    end
    world:close()
    world:close()
    assert.same({ 1, 2, 3 }, told)
  end)

  it("may fail or close the world, which is closed all the same", function()
    local world, told = lode.world(), 0
    local function count()
      told = told + 1
      world:close()
    end
    world:observe { closed = fails }
    world:observe { closed = count }
    world:observe { closed = count }
    assert.matches("boom", select(2, pcall(world.close, world)))
    assert.same({ 2, "closed world" }, { told, tostring(world) })
  end)
end)
