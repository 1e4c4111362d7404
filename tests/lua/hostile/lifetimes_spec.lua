-- Values used after their end, finalisers, and what the collector can take.
local collector = require "support.collector"
local lode = require "lodestate"
local stage = require "support.stage"

local unpack = rawget(table, "unpack") or unpack

local STILL_WORK = { alive = true, running = true, world = true }

local function refuses_all(self, calls, words, exceptions)
  for method, arguments in pairs(calls) do
    local succeeded, message = pcall(self[method], self, unpack(arguments))
    assert(succeeded == (exceptions[method] or false), method .. ": " .. tostring(message))
    assert(succeeded or message:find(words, 1, true), method .. ": " .. tostring(message))
  end
end

local function is_closed(world, agent)
  refuses_all(world, stage.world_calls, "the world is closed", { close = true })
  refuses_all(agent, stage.agent_calls, "the world is closed", STILL_WORK)
  assert.same({ "closed world", "removed agent" }, { tostring(world), tostring(agent) })
end

-- In a coroutine, so that no stale slot of the stack keeps a value alive.
local function apart(action)
  coroutine.wrap(function()
    action()
  end)()
  collector.collect_all()
end

-- Gives a function that notes a value weakly, and one that lists those still alive.
local function watchlist()
  local watched = setmetatable({}, { __mode = "k" })
  return function(name, value)
    watched[value] = name
    return value
  end, function()
    local alive = {}
    for _, name in pairs(watched) do
      alive[name] = true
    end
    return stage.names(alive)
  end
end

describe("with the collector stressed,", function()
  setup(collector.stress)
  teardown(collector.relax)

  it("a removed agent refuses its methods, even once another has its place", function()
    local world = lode.world()
    local agent = world:spawn(stage.Actor, stage.extra)
    agent:remove()
    local heir = world:spawn(stage.Actor, stage.extra)
    local before = heir:save()
    refuses_all(agent, stage.agent_calls, "has been removed", STILL_WORK)
    assert.same(before, heir:save())
    assert.is_false(agent:alive())
  end)

  it("a closed world and its agents refuse their methods", function()
    local world = lode.world()
    local agent = world:spawn(stage.Actor, stage.extra)
    local stop = world:observe { removed = error }
    world:tick(1)
    world:close()
    stop()
    stop()
    is_closed(world, agent)
  end)

  it("a world, an agent and a machine that a finaliser brings back are closed", function()
    local back
    apart(function()
      local machine, world = stage.machine(), lode.world()
      local agent = world:spawn(machine, { visit = type })
      world:tick(1)
      agent:owner().ghost = collector.finaliser(function()
        back = { world = world, agent = agent, machine = machine }
      end)
    end)
    is_closed(back.world, back.agent)
    local world = lode.world()
    assert.error_matches(function()
      world:spawn(back.machine)
    end, "the machine has been collected")
  end)

  it("a world that is finalised in mid-tick finishes the tick, and is then closed", function()
    local world, agent, queue
    local updates = 0
    local owner = {
      visit = function(place)
        updates = updates + (place == "update" and 1 or 0)
        collectgarbage()
      end,
    }
    -- Finalisers run newest first, so the idle ones keep the world's own waiting.
    apart(function()
      local doomed = lode.world()
      local first = doomed:spawn(stage.Actor, stage.extra)
      queue = {}
      for index = 1, 5000 do
        queue[index] = collector.finaliser(type)
      end
      queue.last = collector.finaliser(function()
        world, agent = doomed, first
      end)
    end)
    queue = {}
    repeat
      queue = { queue }
    until world
    collectgarbage("stop")
    local late = world:spawn(stage.Actor, { visit = type })
    late:owner().visit = owner.visit
    world:tick(1)
    collectgarbage("restart")
    assert.equal(1, updates)
    is_closed(world, agent)
  end)

  it("a machine that is finalised while it has agents goes on running them", function()
    local world, agent = lode.world(), nil
    apart(function()
      local owner = { machine = stage.machine(), visit = type }
      owner.ghost = collector.finaliser(function()
        agent = world:spawn(owner.machine, owner)
      end)
    end)
    assert.equal("collected machine", tostring(agent:machine()))
    agent:request("far")
    world:tick(1)
    assert.same({ "b", "b" }, { agent:state(), agent:why().state })
  end)

  it("an agent keeps its world, machine, owner and data alive", function()
    local agent
    apart(function()
      agent = lode.world():spawn(stage.machine(), { visit = type, name = "Ada" })
      agent:request("far", { "luggage" })
    end)
    agent:world():tick(1)
    assert.same({ "b", "Ada", { "luggage" } }, { agent:state(), agent:owner().name, agent:data() })
  end)

  -- Each part refers back to the whole.
  local function tangle(watch)
    local whole = {}
    local function part(name)
      return watch(name, { whole = whole })
    end
    local function closure(name)
      local kept = part(name)
      return function()
        return kept and nil
      end
    end
    whole.machine = watch(
      "machine",
      lode.machine {
        start = "a",
        requests = { far = {} },
        states = {
          a = {
            update = closure("handler"),
            run = function(_, agent)
              local kept = part("run")
              agent:wait_until(closure("wait"))
              return kept
            end,
          },
          b = { tags = "far" },
        },
      }
    )
    whole.world = watch("world", lode.world { on_error = closure("on_error") })
    whole.stop = whole.world:observe { moved = closure("observer") }
    whole.agent = whole.world:spawn(whole.machine, part("owner"), { data = part("data") })
    watch("agent", whole.agent):request("far", part("request"))
    whole.world:tick(1)
    whole.agent:send("later", part("message"), 9)
    whole.agent:change("b", part("change"))
    return whole
  end

  it("cycles through worlds, agents, machines, owners, data and observers are collected", function()
    local watch, alive = watchlist()
    local whole
    apart(function()
      whole = tangle(watch)
      whole.other = tangle(watch)
      whole.other.agent:send("later", whole)
    end)
    assert.equal(13, #alive())
    apart(function()
      whole = nil
    end)
    assert.same({}, alive())
  end)

  it("a world lets go of a removed agent, its machine, and a stopped observer", function()
    local watch, alive = watchlist()
    local world
    apart(function()
      local whole = tangle(watch)
      world = whole.world
      whole.stop()
      whole.agent:remove()
      whole.agent, whole.machine, whole.stop = nil, nil, nil
    end)
    assert.same({ "on_error", "world" }, alive())
    assert.same({}, world:agents())
  end)

  it("a closed world lets go of everything but on_error", function()
    local watch, alive = watchlist()
    local world
    apart(function()
      local whole = tangle(watch)
      world = whole.world
      world:close()
      whole.agent, whole.machine, whole.stop = nil, nil, nil
    end)
    assert.same({ "on_error", "world" }, alive())
    assert.equal("closed world", tostring(world))
  end)

  it("a world lets go of data that was delivered, replaced or refused, and of errors", function()
    local watch, alive = watchlist()
    local world = lode.world { on_error = type }
    local agent = world:spawn(stage.Actor, stage.extra)
    apart(function()
      agent:send("poke", watch("delivered", {}))
      agent:change("c", watch("replaced", {}))
      agent:change("b", watch("current", {}))
      assert.is_false(pcall(agent.send, agent, "poke", watch("refused", {}), 0 / 0))
      local owner = watch("owner of a refused spawn", {})
      assert.is_false(pcall(world.spawn, world, stage.machine(), owner, { state = "z" }))
      world:observe {
        ticked = function()
          error(watch("error", {}))
        end,
      }
      world:tick(1)
    end)
    assert.same({ "current" }, alive())
  end)

  it("a world lets go of the machine that it was reloaded from", function()
    local watch, alive = watchlist()
    local world = lode.world()
    apart(function()
      local old = watch("old", stage.machine())
      world:spawn(old, stage.extra)
      world:tick(1)
      world:reload(old, watch("new", stage.machine()))
    end)
    assert.same({ "new" }, alive())
  end)
end)

it("a finaliser may close, reload or empty a world at any allocation inside a method", function()
  local program = assert(io.popen(os.getenv("LUA") .. " tests/lua/support/ambush.lua 2>&1"))
  local output = program:read("*a")
  program:close()
  assert((tonumber(output:match("^(%d+) ambushes\n$")) or 0) > 200, output)
end)
