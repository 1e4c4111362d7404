-- A slow and plain implementation of docs/semantics.md, with the interface of the real module.
-- It shares no code with the engine, and has no cached route and no sleeping agent.
local Agent = require "model.agent"
local arbiter = require "model.arbiter"
local graph = require "model.graph"
local step = require "model.step"

local HOST = {}

local World = {}
World.__index = World

function World:spawn(machine, owner, options)
  options = options or {}
  self.spawned = self.spawned + 1
  local agent = setmetatable({
    home = self,
    graph = machine,
    value = owner,
    number = self.spawned,
    clock = 0,
    is_paused = options.paused or false,
    params = {},
    entered = {},
    last_leaf = {},
    since = {},
    active = {},
    says = {},
    mail = {},
  }, Agent)
  for name, default in pairs(machine.def.params or {}) do
    agent.params[name] = default
  end
  agent:set_subset(options.subset or "default")
  table.insert(self.members, agent)
  if options.saved then
    agent:restore(options.saved)
  else
    local start = machine.states[options.state or machine.def.start]
    step.place(agent, arbiter.leaf_of(agent, start), 0, options.data)
    step.defer(self, function()
      step.enter_states(agent, 0)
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
  self.round = self.round + 1
  local agents = self:agents()
  for _, agent in ipairs(agents) do
    agent.has_turn = not agent.is_paused
    agent.clock = agent.clock + (agent.has_turn and graph.flicks(dt) or 0)
  end
  for _, agent in ipairs(agents) do
    if agent.has_turn then
      step.tick(agent, graph.flicks(dt) / graph.flicks(1))
    end
  end
end

function World:broadcast(name, data, delay)
  for _, agent in ipairs(self.members) do
    agent:send(name, data, delay)
  end
end

function World:observe(observer)
  self.observer = observer
  return function()
    self.observer = nil
  end
end

-- Only to a machine that behaves alike, so all that shows is that a waiting `run` starts again.
function World:reload()
  for _, agent in ipairs(self.members) do
    agent:restore(agent:save())
  end
end

local function new_world(options)
  return setmetatable({
    on_error = options and options.on_error or error,
    speaker = HOST,
    members = {},
    moves = 0,
    queue = {},
    in_hand = 0,
    round = 0,
    spawned = 0,
  }, World)
end

return { machine = graph.machine, world = new_world }
