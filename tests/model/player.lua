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
local MOST_AGENTS = 6 -- unless a spawn gives its own `most`
local OTHER_NAME = "other timing"

Player.FIELDS = 7 -- values in each record of the trace

local function shown(value)
  return value == nil and "nil" or value
end

function Player:note(what, id, a, b, c, d, e)
  if self.notes_moments and self.moment ~= self.world:moment() then
    self.moment = self.world:moment()
    self:note("the moment is", 0, self.moment)
  end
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

function Player:has_other_timing(agent)
  return self:outer(agent):machine():name() == OTHER_NAME
end

-- The owner for an agent that is to be spawned, or nil if there are enough.
function Player:new_owner(_, spawn)
  return #self.world:agents() < (spawn.most or MOST_AGENTS) and "owner" or nil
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

-- Gives the fuel that is left for the agent's scripts, after using that much.
function Player:use_fuel(_, amount)
  self.fuel = self.fuel - amount
  return self.fuel
end

-- A `return` that costs nothing could keep an agent from ever resting.
local RETURN_COSTS = { cue = 1, run = 1 }

function Player:act(agent, action)
  actions[action.op](self, self:target(agent, action), action)
end

function Player:run_script(script, hook, salt, agent)
  for index, action in ipairs(script) do
    if self:lucky(agent, action.every, salt + index) and self:use_fuel(agent, 0) > 0 then
      if action.op == "return" then
        self:use_fuel(agent, RETURN_COSTS[hook] or 0)
        return action.name, action.data
      elseif action.op == "return_param" then
        return agent:get(action.name)
      elseif action.op == "pass" then
        return self.lode.pass
      end
      self:use_fuel(agent, 1)
      self:act(agent, action)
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
      return self:on_update(label, agent, a)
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
    local id, handles, names = self:id(agent), self:machines(agent)
    for index, handle in ipairs(handles) do
      self:note_machine(id, names[index], handle)
    end
    for _, name in ipairs(self.triggers) do
      self:note("trigger", id, name, agent:get(name))
    end
    self:note("is paused", id, agent:paused())
  end
end

local NEEDS_NO_AGENT = {
  spawn = 1,
  tick = 1,
  pass_time = 1,
  clone = 1,
  reload = 1,
  snapshot = 1,
  rewind = 1,
  reopen = 1,
}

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

local function define(self)
  local function handler(...)
    return self:handler(...)
  end
  return definition.make(self.lode, self.case_machine, handler, self.reloads)
end

function Player:make_machine()
  self.machine, self.other_machine = self.build(define(self)), nil
end

-- A spawn with `other_timing` gets a copy of the machine that differs only in its timing.
function Player:machine_for(spawn)
  if spawn.other_timing and not self.other_machine then
    local def = define(self)
    def.name, def.timing = OTHER_NAME, def.timing ~= "exact" and "exact" or nil
    self.other_machine = self.build(def)
  end
  return spawn.other_timing and self.other_machine or self.machine
end

function Player:open_world()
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
      self.moves = self.moves + 1
      self:note("moves", self:id(event.agent), event.from, event.to, cause, by, event.layer)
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
  self.tokens, self.triggers, self.moves = {}, {}, 0
  local by_machine, layer_names = definition.names(machine)
  self.names_by_machine, self.layer_names = by_machine, graph.sorted_keys(layer_names)
  by_machine[OTHER_NAME] = by_machine[machine.name or "machine"]
  if build then
    self.only_names = { states = EVERY_NAME, requests = EVERY_NAME }
  elseif not machine.parts then
    self.only_names = by_machine[OTHER_NAME]
  end
  for _, name in ipairs(graph.sorted_keys(machine.params)) do
    self.triggers[#self.triggers + 1] = type(machine.params[name]) == "table" and name or nil
  end
  self:make_machine()
  self:open_world()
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
