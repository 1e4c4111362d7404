-- A slow and plain implementation of the manual's definition of behaviour, with the interface of
-- the real module. It shares no code with the engine, caches no route and lets no agent sleep.
local Agent = require "model.agent"
local clock = require "model.clock"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local moves = require "model.moves"
local saves = require "model.saves"
local triggers = require "model.triggers"

local HOST = {}

local World = {}
World.__index = World

local function new_agent(world, machine, owner)
  world.spawned = world.spawned + 1
  local agent = setmetatable({ home = world, graph = machine, value = owner, key = "" }, Agent)
  agent.outer, agent.number, agent.turns, agent.span = agent, world.spawned, 0, 0
  agent.params, agent.triggers, agent.mail, agent.held = {}, {}, {}, {}
  agent.handles, agent.spent = {}, {}
  for name, default in pairs(machine.params) do
    agent.params[name] = type(default) == "number" and default + 0.0 or default == true
  end
  clock.reset(agent)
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

-- The part of a tick that an agent takes part in, or nil if it has no turn.
local function time_for(agent, flicks)
  if (agent.frozen_for or 0) > 0 then
    clock.freeze(agent, agent.asked_pause)
    agent.asked_pause = nil
  end
  return not agent.is_paused and clock.sit_out(agent, flicks) or nil
end

function World:tick(dt)
  self.round, self.is_ticking = self.round + 1, true
  local agents = self:agents()
  for _, agent in ipairs(agents) do
    local flicks = time_for(agent, graph.flicks(dt))
    agent.has_turn = flicks ~= nil
    if flicks then
      agent:begin_tick(flicks)
    end
  end
  for _, agent in ipairs(agents) do
    if agent.has_turn and not agent.gone then
      agent:play_turn()
    end
  end
  self.is_ticking = false
  for _, agent in ipairs(self.members) do
    clock.set_speed(agent, agent.next_rate)
    while agent.held[1] do
      messages.post(agent, table.remove(agent.held, 1))
    end
  end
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

function World:reload()
  for _, agent in ipairs(self.members) do
    saves.reload(agent)
  end
end

local function new_world(options)
  return setmetatable({
    on_error = options and options.on_error or error,
    source = HOST,
    members = {},
    moves = 0,
    deferred = {},
    in_progress = 0,
    round = 0,
    spawned = 0,
  }, World)
end

return {
  machine = graph.machine,
  world = new_world,
  trigger = triggers.declare,
  pass = handlers.PASS,
}
