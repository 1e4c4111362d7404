-- A slow and plain implementation of the manual's definition of behaviour, with the interface of
-- the real module. It shares no code with the engine, caches no route and lets no agent sleep.
local Agent = require "model.agent"
local clock = require "model.clock"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local moves = require "model.moves"
local saves = require "model.saves"
local splitmix = require "model.splitmix"
local tick = require "model.tick"
local triggers = require "model.triggers"

local HOST = {}

local World = {}
World.__index = World

local function new_agent(world, machine, owner)
  world.spawned = world.spawned + 1
  local agent = setmetatable({ home = world, graph = machine, value = owner, key = "" }, Agent)
  agent.outer, agent.number, agent.handles = agent, world.spawned, {}
  agent.params, agent.triggers = {}, {}
  agent.mail, agent.from_others, agent.echoes = {}, {}, {}
  agent.clock, agent.asked_pause, agent.coming_pause = 0, 0, 0
  agent.tick_number, agent.span, agent.jumps = 0, 0, 0
  for name, default in pairs(machine.params) do
    agent.params[name] = type(default) == "number" and default + 0.0 or default == true
  end
  clock.start(agent, 1, world.now)
  tick.join(agent)
  return agent
end

function World:spawn(machine, owner, options)
  options = options or {}
  local agent = new_agent(self, machine, owner)
  table.insert(self.members, agent)
  if options.saved then
    agent:restore(options.saved)
  else
    moves.begin(agent, options.state, options.data)
    agent.generator = options.seed and splitmix.from_seed(options.seed)
    agent.is_paused = options.paused or false
    agent:set_subset(options.subset or "default")
    handlers.defer(self, function()
      moves.enter(agent, 0, true)
    end)
  end
  return agent
end

function World:agents()
  local list = {}
  for index, agent in ipairs(self.members) do
    list[index] = agent
  end
  return list
end

function World:tick(dt)
  self.tick_count = self.tick_count + 1
  tick.world(self, graph.flicks(dt))
  self.ticks_played = math.max(self.ticks_played, self.tick_count)
end

function World:replaying()
  return self.tick_count + (self.phase and 0 or 1) <= self.ticks_played
end

function World:ticks()
  return self.tick_count
end

function World:time()
  return graph.seconds(self.phase and self.finish or self.now)
end

function World:moment()
  return graph.seconds(self.now)
end

function World:broadcast(name, data, delay)
  for _, agent in ipairs(self.members) do
    if not agent.is_paused or messages.could_be_taken(agent.graph, name) then
      agent:send(name, data, delay)
    end
  end
end

function World:observe(observer)
  self.observer = observer
  return function()
    self.observer = nil
  end
end

function World:reload(old)
  for _, agent in ipairs(self.members) do
    if agent.graph.def.name == old.def.name then
      saves.reload(agent)
    end
  end
end

World.snapshot, World.rewind = saves.snapshot, saves.rewind
World.save, World.restore = saves.snapshot, saves.restore_world

local function new_world(options)
  return setmetatable({
    on_error = options and options.on_error or error,
    source = HOST,
    members = {},
    deferred = {},
    in_progress = 0,
    now = 0,
    tick_count = 0,
    ticks_played = 0,
    kept_count = 0,
    moments = 0,
    spawned = 0,
  }, World)
end

return {
  machine = graph.machine,
  world = new_world,
  trigger = triggers.declare,
  cooldown = triggers.declare_cooldown,
  pass = handlers.PASS,
}
