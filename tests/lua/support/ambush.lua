-- A program: for every N, the Nth finaliser that runs inside a method upsets the world.
-- It needs a whole cycle of the collector at each allocation, and so a Lua of its own.
local collector = require "support.collector"
local lode = require "lodestate"
local stage = require "support.stage"

local LONG = ("n\0"):rep(30)
local function plain_machine()
  local machine = lode.machine { start = "a", states = { a = {}, [LONG] = {} } }
  return machine
end

local function set_scene()
  local scene = { fails = false }
  scene.world = lode.world { on_error = type }
  scene.owner = {
    visit = function(place)
      assert(not scene.fails or place ~= "update")
    end,
  }
  scene.agent = scene.world:spawn(stage.Actor, scene.owner, { data = "came" })
  scene.agent:request("far", "went")
  scene.agent:send("poke", "sent")
  scene.save = scene.agent:save()
  scene.stop = scene.world:observe { moved = type, spawned = type, ended = type }
  return scene
end

local function is(value, expected)
  assert(value == expected, "wrong data")
end

local methods = {
  function(scene)
    local owner = { visit = stage.extra.visit }
    local agent = scene.world:spawn(stage.Understudy, owner, { params = { n = 1 }, data = "new" })
    is(agent:owner(), owner)
  end,
  function(scene)
    scene.world:spawn(stage.Actor, stage.extra, { saved = scene.save })
  end,
  function(scene)
    is(scene.world:spawn(scene.fresh, nil, { state = LONG }):is(LONG), true)
  end,
  function(scene)
    scene.fails = true
    scene.world:tick(1)
  end,
  function(scene)
    scene.world:reload(stage.Actor, scene.plain)
  end,
  function(scene)
    scene.world:broadcast(LONG, "all")
    scene.world:observe { ticked = type }
    scene.world:agents()
  end,
  function(scene)
    local save = scene.agent:save()
    for _, request in ipairs(save.requests) do
      is(request.data, "went")
    end
    for _, message in ipairs(save.messages) do
      is(message.data, "sent")
    end
  end,
  function(scene)
    for _, request in ipairs(scene.agent:requests()) do
      is(request.data, "went")
    end
  end,
  function(scene)
    scene.agent:restore(scene.save)
  end,
  function(scene)
    is(tostring(scene.agent:why()):sub(-1):len(), 1)
  end,
  function(scene)
    scene.agent:split()
    scene.agent:route("far")
    scene.agent:change(LONG, "data", { priority = 1 })
  end,
  function(scene)
    scene.agent:remove { exit = true }
  end,
  function(scene)
    is(scene.agent:memory(), scene.agent:memory())
    scene.agent:tags()
    scene.agent:send(LONG, "data", { scoped = true })
  end,
  function(scene)
    scene.agent = scene.world:spawn(stage.Hero, scene.owner)
    is(scene.agent:layer("arm"):owner(), scene.owner)
    scene.agent:layers()
    scene.agent:has("arm.far")
  end,
  function(scene)
    local saved, copy = scene.world:save(), lode.world()
    scene.world:hash()
    scene.world = copy
    copy:restore(saved, {
      machines = { stage.Actor, scene.plain },
      owner = function()
        return scene.owner
      end,
    })
  end,
  function(scene)
    local snapshot = scene.world:snapshot()
    scene.agent:memory().mark = true
    scene.world:snapshot(snapshot)
    scene.agent:remove()
    scene.world:spawn(stage.Hero, scene.owner)
    for _, agent in ipairs(scene.world:rewind(snapshot).revived) do
      is(agent:owner(), scene.owner)
    end
    snapshot:close()
  end,
}

local upsets = {
  function(scene)
    scene.world:close()
  end,
  function(scene)
    scene.stop()
    scene.agent:remove()
    scene.world:spawn(scene.fresh, "usurper", { data = "other" })
  end,
  function(scene)
    scene.world:reload(stage.Actor, scene.plain)
    scene.world:tick(1)
  end,
}

local fair_errors = {
  "the world is closed",
  "the agent has been removed",
  "from inside a handler",
  "unknown state",
  "unknown request",
  "the save is of",
  "from before a reload",
  "only a world that has no agents",
  "the world is being restored",
}

local function check(succeeded, message)
  for _, words in ipairs(fair_errors) do
    succeeded = succeeded or message:find(words, 1, true)
  end
  assert(succeeded, message)
end

local plain, fresh = plain_machine(), plain_machine()

-- True if the method gave the collector that many chances.
local function ambush(method, upset, chances)
  local scene = set_scene()
  scene.plain, scene.fresh = plain, method == methods[3] and plain_machine() or fresh
  local is_armed, outcome = true, nil
  local function lurk()
    chances = chances - 1
    if is_armed and chances > 0 then
      collector.finaliser(lurk)
    elseif is_armed then
      collector.relax()
      outcome = { pcall(upset, scene) }
    end
  end
  collector.exhaust()
  collector.finaliser(lurk)
  local succeeded, message = pcall(method, scene)
  is_armed = false
  collector.relax()
  check(succeeded, message)
  check(not outcome or outcome[1], outcome and outcome[2])
  check(pcall(scene.world.tick, scene.world, 1))
  return outcome ~= nil
end

local count = 0
for _, method in ipairs(methods) do
  for _, upset in ipairs(upsets) do
    local chances = 1
    while ambush(method, upset, chances) do
      chances, count = chances + 1, count + 1
    end
  end
end
print(count .. " ambushes")
