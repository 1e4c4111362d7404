-- Recursion without end is an error. The specs run with a C stack of 1 MB, which LuaJIT does not
-- guard.
local lode = require "lodestate"

local function machine_with(state)
  local machine = lode.machine { start = "a", states = { a = state } }
  return machine
end

local function one_state(state, options)
  local world = lode.world(options)
  return world, world:spawn(machine_with(state), {})
end

local function overflows(...)
  local succeeded, message = pcall(...)
  assert.is_false(succeeded)
  assert(
    message:find("stack overflow")
      or message:find("nest more than 64 deep")
      or message:find("not enough memory or stack")
      -- At some depths, LuaJIT on Windows has no stack left in which to make the traceback.
      or rawget(_G, "jit") and jit.os == "Windows" and message:find("error in error handling"),
    message
  )
  -- The counts are back at zero, so the next world runs as usual.
  local _, agent = one_state { on = { echo = select } }
  assert.is_false((pcall(agent.call, agent, "echo")))
  _, agent = one_state { on = { echo = type } }
  assert.equal("table", agent:call("echo"))
  return message
end

local function fails()
  error("boom")
end

describe("recursion without end is an error", function()
  it("in a handler", function()
    local function dive()
      return 1 + dive()
    end
    for _, handler in ipairs { "update", "run" } do
      local world = one_state { [handler] = dive }
      overflows(world.tick, world, 1)
    end
  end)

  it("through call", function()
    local function again(_, agent)
      agent:call("again")
    end
    local _, agent = one_state { on = { again = again } }
    assert.matches("calls nest more than 64 deep", overflows(again, nil, agent))
  end)

  it("through on_error, and the message keeps the cause", function()
    local world = one_state({ update = fails, on = { reset = fails } }, {
      on_error = function(_, agent)
        agent:call("reset")
      end,
    })
    assert.matches(
      "on_error nests more than 64 deep.*on.reset.*boom",
      overflows(world.tick, world, 1)
    )
  end)

  it(
    "through an on_error that causes two errors each time, in a time that does not double",
    function()
      for _, catches in ipairs { false, true } do
        local told, world = 0, nil
        world = one_state({ update = fails }, {
          on_error = function()
            told = told + 1
            for _ = 1, 2 do
              assert(pcall(world.tick, world, 0) or catches, "stack overflow")
            end
          end,
        })
        world:spawn(world:agents()[1]:machine())
        assert.equal(catches, (pcall(world.tick, world, 1)))
        assert.equal(2 * 64, told)
      end
    end
  )

  it("through a call that calls twice, though on_error lets each return", function()
    local calls, told = 0, {}
    local function twice(_, agent)
      calls = calls + 1
      agent:call("twice")
      agent:call("twice")
    end
    local world, agent = one_state({ on = { twice = twice } }, {
      on_error = function(message)
        table.insert(told, message)
      end,
    })
    local updates = 0
    world:spawn(machine_with {
      update = function()
        updates = updates + 1
      end,
    })
    agent:send("twice")
    world:tick(1)
    assert.equal(1, updates)
    assert.is_true(calls < 2000)
    assert.matches("nest more than 64 deep", told[1])
  end)

  it("through new worlds that each have two agents, in a time that does not double", function()
    local ticks = 0
    local function again(_, agent)
      local inner = lode.world()
      inner:spawn(agent:machine())
      inner:spawn(agent:machine())
      ticks = ticks + 1
      inner:tick(1)
    end
    local world = one_state { update = again }
    overflows(world.tick, world, 1)
    assert.is_true(ticks < 2000)
  end)

  it("through wait_until's function", function()
    local function waits(_, agent)
      agent:wait_until(waits)
    end
    local world = one_state { run = waits }
    overflows(world.tick, world, 1)
  end)

  local function in_new_world(_, agent)
    local inner = lode.world()
    local copy = inner:spawn(agent:machine())
    copy:send("go")
    inner:tick(1)
  end

  for name, state in pairs {
    run = { run = in_new_world },
    update = { update = in_new_world },
    enter = { enter = in_new_world },
    on = { on = { go = in_new_world } },
    when = { rules = { { to = "a", restart = true, when = in_new_world } } },
    cue = { timeline = { { 0, in_new_world } } },
  } do
    it("through new worlds, from " .. name, function()
      for _, timing in ipairs { "tick", "exact" } do
        local machine = lode.machine { start = "a", timing = timing, states = { a = state } }
        overflows(in_new_world, nil, {
          machine = function()
            return machine
          end,
        })
      end
    end)
  end

  it("through new worlds, from an observer", function()
    for _, kind in ipairs { "ticked", "closed" } do
      local function again()
        local world = lode.world()
        world:observe { [kind] = again }
        world:tick(0)
        world:close()
      end
      overflows(again)
    end
  end)

  it("through the text of an error", function()
    local value = {}
    local machine = machine_with {
      enter = function()
        error(value)
      end,
    }
    local depth = 0
    local function again()
      depth = depth + 1
      lode.world({ on_error = type }):spawn(machine)
      return "text"
    end
    setmetatable(value, { __tostring = again })
    pcall(again)
    assert.is_true(depth > 10 and depth <= 201)
  end)
end)
