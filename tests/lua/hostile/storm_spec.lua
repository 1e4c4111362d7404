-- Seeded random calls, good and bad, from the host and from inside every handler and observer.
-- STORMS=5000 makes a longer run.
local collector = require "support.collector"
local core = require "lodestate.core"
local lode = require "lodestate"
local new_random = require "model.random"
local stage = require "support.stage"

local unpack = rawget(table, "unpack") or unpack

local AGENT_METHODS, WORLD_METHODS = stage.names(stage.agent_calls), stage.names(stage.world_calls)
local JUNK = { false, 0 / 0, -1, 1e9, 2 ^ 53, math.huge, "", "a", "b", "near", "a\0", {}, type }

local Sparse = lode.machine {
  name = "actor",
  start = "b",
  params = { n = true },
  requests = { far = { kind = "state" } },
  on = { poke = "z" },
  states = { b = { to = "z" }, z = { tags = "far", seconds = 0.1, transit = "b" } },
}
local MACHINES = { stage.Actor, stage.Understudy, Sparse, stage.Hero, stage.hero("tick") }

-- Each error must begin with one of these, after its places.
local CLEAR_ERRORS = {
  "planned",
  "%(the error is a %a+ value%)",
  "attempt to yield",
  "it returned a ",
  "its coroutine was resumed or closed by a script",
  "the world is closed",
  "the agent has been removed",
  "cannot [%a ]+ from inside a ",
  "only a[%a' `]+ can wait",
  "only a paused agent",
  "expected [%a ]+, not ",
  "unknown %a+ ",
  "[%a%p ]+ must [bh]",
  "parameter ",
  "wait_until needs a function",
  "observe needs a table",
  "this table is not a Lodestate save",
  "the clock cannot run",
  "did not settle",
  "cannot save while it leaves a state",
  "the snapshot belongs to another world",
  "cannot [%a ]+ through a layer",
  "restore needs the option",
  "two different machines are called",
  "the layer %S+ does not run in the saved state",
  "expected the name of a state or a number",
  "only a world that has no agents",
  "the snapshot is from before a reload",
}

local function is_clear(message)
  for _, pattern in ipairs(CLEAR_ERRORS) do
    if (": " .. message:match("[^\n]*")):find("[:%d] " .. pattern) then
      return true
    end
  end
  return false
end

local function is_open(world)
  return tostring(world) ~= "closed world"
end

local Storm = {}
Storm.__index = Storm

function Storm:note(...)
  table.insert(self.log, table.concat({ ... }, " "))
end

function Storm:note_error(message)
  if type(message) == "string" then
    self:note(message:match("[^\n]*"))
    self.unclear = self.unclear or not is_clear(message) and message
  end
end

function Storm:open_world()
  local function on_error(message)
    self:note_error(message)
    self:strike()
  end
  local world = lode.world { on_error = self.random:chance(0.7) and on_error or nil }
  self.stop = world:observe(stage.observing(self.owner.visit))
  self.snapshots[world] = world:snapshot()
  table.insert(self.worlds, world)
  return world
end

function Storm:pick_world()
  local world = self.random:pick(self.worlds)
  if is_open(world) or self.random:chance(0.1) then
    return world
  end
  world = self.worlds[#self.worlds]
  return is_open(world) and world or self:open_world()
end

function Storm:spawn(world)
  local options =
    self.random:maybe(0.3, { { saved = self.save }, { paused = true }, { data = {} } })
  table.insert(self.agents, world:spawn(self.random:pick(MACHINES), self.owner, options))
end

function Storm:call(target, method, arguments)
  arguments = { unpack(arguments) }
  if self.random:chance(0.2) then
    arguments[self.random:number(#arguments + 1)] = self.random:pick(JUNK)
  end
  self:note(method)
  local result = target[method](target, unpack(arguments))
  if method == "save" and not result.agents then
    self.save = result
  elseif method == "save" then
    self.saved_world = result
  elseif method == "snapshot" then
    self.snapshots[target] = result
  elseif method == "hash" then
    self:note(result)
  elseif method == "layer" then
    table.insert(self.agents, result)
  end
end

function Storm:call_agent(agent)
  local method = self.random:pick(AGENT_METHODS)
  self:call(agent, method, method == "restore" and { self.save } or stage.agent_calls[method])
end

function Storm:restore_world(world)
  local function owner()
    self:strike()
    return self.owner
  end
  local options = { machines = { self.random:pick(MACHINES) }, owner = owner }
  self:call(world, "restore", { self.saved_world, options })
end

function Storm:call_world(world)
  local method = self.random:pick(WORLD_METHODS)
  if method == "reload" then
    self:call(world, method, { self.random:pick(MACHINES), self.random:pick(MACHINES) })
  elseif method == "spawn" then
    world:spawn(self.random:pick(MACHINES), self.owner, { state = self.random:pick(JUNK) })
  elseif method == "rewind" or method == "snapshot" then
    self:call(
      world,
      method,
      { self.snapshots[self.random:chance(0.9) and world or self.worlds[1]] }
    )
  elseif method == "restore" then
    self:restore_world(self.random:chance(0.8) and self:open_world() or world)
  elseif method ~= "close" or self.random:chance(0.1) then
    self:call(world, method, stage.world_calls[method])
  end
end

function Storm:act(own_agent)
  local random, world = self.random, self:pick_world()
  local roll, agent = random:number(100), random:pick(self.agents)
  if roll <= 25 and own_agent then
    self:call_agent(own_agent)
  elseif roll <= 55 and agent then
    self:call_agent(agent)
  elseif roll <= 65 then
    self:call_world(world)
  elseif roll <= 75 then
    self:spawn(world)
  elseif roll <= 77 and #self.threads > 0 then
    coroutine.resume(random:pick(self.threads))
  elseif roll == 78 then
    self.stop()
    self.stop = world:observe(stage.observing(self.owner.visit))
  else
    world:tick(0.1)
  end
end

function Storm:strike(own_agent)
  if self.strikes_left == 0 or self.depth > 5 then
    return
  end
  self.strikes_left, self.depth = self.strikes_left - 1, self.depth + 1
  -- A wait inside may never return, so the depth is restored by the host's loop too.
  local succeeded, message = pcall(self.act, self, own_agent)
  self.depth = math.max(self.depth - 1, 0)
  if not succeeded then
    self:note_error(message)
  end
end

function Storm:visit(place, agent)
  if place == "run" then
    table.insert(self.threads, (coroutine.running()))
  end
  local roll = self.random:number(100)
  if roll <= 25 then
    self.nested = self.nested + 1
    self:strike(agent)
  elseif roll == 26 then
    error(self.random:chance(0.5) and "planned" or {})
  elseif roll == 27 then
    coroutine.yield()
  end
end

local function check_sound(storm)
  storm.is_over = true
  for _, world in ipairs(storm.worlds) do
    if is_open(world) then
      core.check_world(world)
      for _, agent in ipairs(world:agents()) do
        assert(agent:world() == world and agent:is(agent:why().state))
        agent:restore(agent:save())
        storm:note(agent:why().text)
        agent:remove()
      end
      assert(#world:agents() == 0)
    end
  end
end

local function rage(seed)
  local storm = setmetatable({
    random = new_random(seed),
    log = {},
    worlds = {},
    agents = {},
    threads = {},
    save = stage.agent_calls.restore[1],
    saved_world = stage.world_calls.restore[1],
    snapshots = {},
    strikes_left = 400,
    nested = 0,
  }, Storm)
  storm.owner = {
    visit = function(...)
      return not storm.is_over and storm:visit(...)
    end,
  }
  storm:open_world()
  storm:open_world()
  while storm.strikes_left > 0 do
    storm.depth = 0
    storm:strike()
  end
  assert(not storm.unclear, "seed " .. seed .. ": " .. tostring(storm.unclear))
  check_sound(storm)
  return storm
end

describe("a storm of calls, with the collector stressed,", function()
  setup(collector.stress)
  teardown(collector.relax)

  it("gives only clear errors, and leaves every world sound", function()
    local storms, nested = tonumber(os.getenv("STORMS")) or 30, 0
    for seed = 1, storms do
      nested = nested + rage(seed).nested
    end
    assert.is_true(nested > 100 * storms)
  end)

  it("goes the same way whenever the collector runs", function()
    for seed = 1, 5 do
      local stressed = rage(seed).log
      collector.relax()
      assert.same(stressed, rage(seed).log)
      collector.stress()
    end
  end)
end)
