-- Plays a case on the engine or on the reference model, and writes down all that can be seen.
--
-- A handler in a case is a script: a list of actions such as { op = "send", name = "m1" }.
-- `every = n` makes an action happen on about one input in n, by that input's `roll`, so that
-- handlers keep no state. `agent = n` aims it at another agent, and `layer = n` at another of the
-- agent's running machines.
local actions = require "model.actions"
local core = require "lodestate.core"
local definition = require "model.definition"
local graph = require "model.graph"

local Player = {}
Player.__index = Player

local FUEL = 30 -- actions in handlers for each input, since handlers can set each other off

Player.FIELDS = 7 -- values in each record of the trace

local function shown(value)
  return value == nil and "nil" or value
end

function Player:note(what, id, a, b, c, d, e)
  local trace, size = self.trace, self.size
  trace[size + 1], trace[size + 2], trace[size + 3] = what, id, shown(a)
  trace[size + 4], trace[size + 5], trace[size + 6] = shown(b), shown(c), shown(d)
  trace[size + 7], self.size = shown(e), size + Player.FIELDS
end

-- Agents and their layers

function Player:names(agent)
  return self.only_names or self.names_by_machine[agent:machine():name()]
end

function Player:outer(agent)
  return self:names(agent).is_layer and agent:agent() or agent
end

function Player:id(agent)
  return self:outer(agent):id()
end

function Player:is_running(agent)
  return not self:names(agent).is_layer or agent:running()
end

-- The outer machine and its running layers, and the names of those.
function Player:machines(agent)
  local outer = self:outer(agent)
  local handles, names = { outer }, { "" }
  for _, name in ipairs(self.layer_names) do
    local layer = outer:layer(name)
    if layer and layer:running() then
      handles[#handles + 1], names[#names + 1] = layer, name
    end
  end
  return handles, names
end

-- The same for one handle in any agent, and across reloads.
function Player:key_of(agent)
  local handles, names = self:machines(agent)
  for index, handle in ipairs(handles) do
    if handle == agent then
      return names[index] .. " " .. agent:machine():name()
    end
  end
  return "stopped"
end

function Player:tokens_of(agent)
  local id = self:id(agent)
  self.tokens[id] = self.tokens[id] or {}
  return self.tokens[id]
end

function Player:agent(index)
  local agents = self.world:agents()
  return agents[1] and agents[index % #agents + 1]
end

-- A layer's `ended` can run after it has stopped. Other actions then go to the outer machine.
local WORKS_WHEN_STOPPED =
  { request = 1, cancel = 1, change = 1, busy = 1, send = 1, set = 1, get = 1, test = 1, call = 1 }

function Player:target(agent, action)
  agent = action.agent and self:agent(action.agent) or agent
  if action.layer or not (self:is_running(agent) or WORKS_WHEN_STOPPED[action.op]) then
    local handles = self:machines(agent)
    return handles[(action.layer or 0) % #handles + 1]
  end
  return agent
end

-- Scripts

function Player:lucky(agent, every, salt)
  return not every
    or (self.roll * 31 + self:id(agent) * 17 + salt) * (self.roll + salt) % 101 % every == 0
end

-- A `return` that costs nothing could keep an agent with exact timing from ever resting.
local RETURN_COSTS = { cue = 1, run = 1 }

function Player:run_script(script, hook, salt, agent)
  for index, action in ipairs(script) do
    if self:lucky(agent, action.every, salt + index) and self.fuel > 0 then
      if action.op == "return" then
        self.fuel = self.fuel - (RETURN_COSTS[hook] or 0)
        return action.name, action.data
      elseif action.op == "return_param" then
        return agent:get(action.name)
      elseif action.op == "pass" then
        return self.lode.pass
      end
      self.fuel = self.fuel - 1
      actions[action.op](self, self:target(agent, action), action)
    end
  end
end

function Player:handler(label, script, hook)
  local salt = 0
  for index = 1, #label do
    salt = (salt * 7 + label:byte(index)) % 997
  end
  return function(_, agent, a, b, c)
    if not self:is_running(agent) then
      self:note(label, self:id(agent), "stopped", nil, a, b, c)
    elseif hook == "update" and self.on_update then
      return self.on_update(label, agent, a)
    else
      self:note(label, self:id(agent), agent:state(), agent:time(), a, b, c)
    end
    return self:run_script(script, hook, salt, agent)
  end
end

-- Inputs

function Player:note_machine(id, name, agent)
  self:note(name .. " is in", id, agent:state(), agent:time(), agent:previous(), agent:data())
  for _, request in ipairs(agent:requests()) do
    self:note(request.kind, id, request.name, request.priority, request.reached, request.data)
  end
end

function Player:note_agents()
  for _, agent in ipairs(self.world:agents()) do
    local id, handles, names = agent:id(), self:machines(agent)
    for index, handle in ipairs(handles) do
      self:note_machine(id, names[index], handle)
    end
    for _, name in ipairs(self.triggers) do
      self:note("trigger", id, name, agent:get(name))
    end
    self:note("is paused", id, agent:paused())
  end
end

local NEEDS_NO_AGENT = { spawn = true, tick = true, pass_time = true, clone = true, reload = true }

-- Afterwards `trace` holds `size` values: what this input led to.
function Player:play(input)
  self.size, self.failures, self.fuel, self.roll = 0, 0, FUEL, input.roll or 0
  if NEEDS_NO_AGENT[input.op] then
    actions[input.op](self, nil, input)
  elseif self:agent(0) then
    actions[input.op](self, self:target(self:agent(0), input), input)
  end
  if type(self.world) == "table" then -- Only the model's is a table.
    self.gave_up = self.world.gave_up
  else
    core.check_world(self.world)
  end
  if self.failures > 0 then
    self:note("failures", 0, self.failures)
  end
  if self.roll % 8 == 0 then -- It costs more than all the rest, and a difference lasts.
    self:note_agents()
  end
end

function Player:make_machine()
  local function handler(...)
    return self:handler(...)
  end
  self.machine = self.build(definition.make(self.lode, self.case_machine, handler, self.reloads))
end

local function open_world(self)
  self.world = self.lode.world({
    on_error = function(_, _, failure)
      self.failures = self.failures + 1
      self.surprise = failure.value ~= "a planned failure" and tostring(failure.value)
        or self.surprise
    end,
  })
  self.stop_observing = self.world:observe({
    moved = function(event)
      local cause = event.cause == "message" and "change" or event.cause
      local by = cause == "request" and event.name or event.rule
      self:note("moves", event.agent:id(), event.from, event.to, cause, by, event.layer)
    end,
  })
end

local EVERY_NAME = setmetatable({}, {
  __index = function()
    return true
  end,
})

-- `build` makes the machine from a file, where `lode.machine` will not do.
function Player.new(lode, machine, build)
  local self = setmetatable({ trace = {}, size = 0, agent_ticks = 0, reloads = 0 }, Player)
  self.lode, self.case_machine, self.build = lode, machine, build or lode.machine
  self.tokens, self.triggers = {}, {}
  local by_machine, layer_names = definition.names(machine)
  self.names_by_machine, self.layer_names = by_machine, graph.sorted_keys(layer_names)
  if build then
    self.only_names = { states = EVERY_NAME, requests = EVERY_NAME }
  elseif not machine.parts then
    self.only_names = select(2, next(by_machine))
  end
  for _, name in ipairs(graph.sorted_keys(machine.params)) do
    self.triggers[#self.triggers + 1] = type(machine.params[name]) == "table" and name or nil
  end
  self:make_machine()
  open_world(self)
  return self
end

-- The trace as lines of text.
function Player:lines()
  local lines = {}
  for first = 1, self.size, Player.FIELDS do
    local words = {}
    for index = 1, Player.FIELDS do
      words[index] = tostring(self.trace[first + index - 1])
    end
    while words[#words] == "nil" and #words > 3 do
      words[#words] = nil
    end
    lines[#lines + 1] = ("#%s %s: %s"):format(words[2], words[1], table.concat(words, " ", 3))
  end
  return lines
end

return Player
