-- Plays a case on the engine or on the reference model, and writes down all that can be seen.
--
-- A handler in a case is a script: a list of actions such as { op = "send", name = "m1" }.
-- `every = n` makes an action happen on about one input in n, by that input's `roll`, so that
-- handlers keep no state. `agent = n` aims it at another agent.
local Player = {}
Player.__index = Player

local MOST_AGENTS = 6 -- unless a spawn gives its own `most`
local FUEL = 30 -- actions in handlers for each input, since handlers can set each other off
local HOOKS = { enter = 1, update = 1, exit = 1, run = 1, when = 1, moved = 1, ended = 1 }

Player.FIELDS = 6 -- values in each record of the trace

local function shown(value)
  return value == nil and "nil" or value
end

function Player:note(what, id, a, b, c, d)
  local trace, size = self.trace, self.size
  trace[size + 1], trace[size + 2], trace[size + 3] = what, id, shown(a)
  trace[size + 4], trace[size + 5], trace[size + 6] = shown(b), shown(c), shown(d)
  self.size = size + Player.FIELDS
end

function Player:lucky(agent, every, salt)
  return not every
    or (self.roll * 31 + agent:id() * 17 + salt) * (self.roll + salt) % 101 % every == 0
end

local ops = {}

for _, op in ipairs({ "request", "change" }) do
  ops[op] = function(_, agent, action)
    agent[op](agent, action.name, action.data, action.priority and { priority = action.priority })
  end
end

for _, op in ipairs({ "cancel", "set_subset" }) do
  ops[op] = function(_, agent, action)
    agent[op](agent, action.name)
  end
end

for _, op in ipairs({ "pause", "resume" }) do
  ops[op] = function(_, agent)
    agent[op](agent)
  end
end

function ops.set(_, agent, action)
  agent:set(action.name, action.value)
end

function ops.busy(_, agent, action)
  agent:busy(action.seconds)
end

function ops.finish(_, agent, action)
  agent:finish(action.state)
end

function ops.send(_, agent, action)
  agent:send(action.name, action.data, action.seconds)
end

function ops.broadcast(self, _, action)
  self.world:broadcast(action.name, action.data, action.seconds)
end

function ops.call(self, agent, action)
  local id = agent:id()
  self:note("call gives", id, (agent:call(action.name, action.data)))
end

function ops.fail()
  error("a planned failure", 0)
end

function ops.spawn(self, _, action)
  if #self.world:agents() < (action.most or MOST_AGENTS) then
    local options = { state = action.state, subset = action.subset, data = action.data }
    options.paused, options.saved = action.paused, action.saved
    self.world:spawn(self.machine, "owner", options)
  end
end

function ops.remove(_, agent, action)
  agent:remove({ exit = not action.quietly })
end

function ops.wait(self, agent, action)
  agent:wait(action.seconds)
  self:note("wait gives", agent:id(), agent:time())
end

function ops.wait_until(self, agent, action)
  local function test()
    self:note("wait_until asks", agent:id())
    return self:lucky(agent, 4, 0)
  end
  self:note("wait_until gives", agent:id(), agent:wait_until(test, action.seconds))
end

function ops.wait_for(self, agent, action)
  self:note("wait_for gives", agent:id(), agent:wait_for(action.name, action.seconds))
end

function ops.tick(self, _, action)
  for _, agent in ipairs(self.world:agents()) do
    self.agent_ticks = self.agent_ticks + (agent:paused() and 0 or 1)
  end
  self.world:tick(action.dt)
end

function ops.step(self, agent, action)
  if agent:paused() then
    self.agent_ticks = self.agent_ticks + 1
    agent:tick(action.dt)
  end
end

function ops.settle(self, agent)
  local id = agent:id()
  self:note("settles", id, (pcall(agent.settle, agent)))
end

function ops.route(self, agent, action)
  self.fuel = 0 -- a route is defined for `when` functions that only answer
  local route = agent:route(action.name)
  self:note("route", agent:id(), route and table.concat(route, " "))
end

-- The engine takes shorter ways in a world that nobody observes.
function ops.unobserve(self)
  self.stop_observing()
end

-- Only the engine can explain itself, and doing so must change nothing.
function ops.why(_, agent)
  return agent.why and tostring(agent:why())
end

function ops.save(self, agent)
  self.saved = agent:save()
end

function ops.restore(self, agent)
  if self.saved then
    agent:restore(self.saved)
  end
end

function ops.clone(self)
  if self.saved then
    ops.spawn(self, nil, { saved = self.saved })
  end
end

-- The new machine has more names in front, which changes every id and no behaviour.
function ops.reload(self)
  local old, definition = self.machine, self.definition
  local spare = "_" .. #definition.states
  table.insert(definition.states, 1, { name = spare, tags = { spare } })
  for field, value in pairs({ params = 0, requests = {}, subsets = {} }) do
    definition[field] = definition[field] or {}
    definition[field][spare] = value
  end
  self.machine = self.build(self.definition)
  self.world:reload(old, self.machine)
end

function Player:agent(index)
  local agents = self.world:agents()
  return agents[1] and agents[index % #agents + 1]
end

function Player:handler(label, script)
  local salt = 0
  for index = 1, #label do
    salt = (salt * 7 + label:byte(index)) % 997
  end
  return function(_, agent, a, b, c)
    self:note(label, agent:id(), agent:state(), a, b, c)
    for index, action in ipairs(script) do
      if self:lucky(agent, action.every, salt + index) and self.fuel > 0 then
        if action.op == "return" then
          return action.name, action.data
        end
        self.fuel = self.fuel - 1
        ops[action.op](self, action.agent and self:agent(action.agent) or agent, action)
      end
    end
  end
end

-- A copy of the definition with a function for each script.
function Player:with_handlers(node, label, is_on)
  local result = {}
  label = node.name or label
  for key, value in pairs(node) do
    if type(value) ~= "table" then
      result[key] = value
    elseif HOOKS[key] or is_on then
      result[key] = self:handler(label .. " " .. key, value)
    else
      local inner = type(key) == "number" and label .. " rule " .. key or label
      result[key] = self:with_handlers(value, inner, key == "on")
    end
  end
  return result
end

function Player:note_agents()
  for _, agent in ipairs(self.world:agents()) do
    local id = agent:id()
    self:note("is in", id, agent:state(), agent:time(), agent:previous(), agent:data())
    for _, request in ipairs(agent:requests()) do
      self:note(request.kind, id, request.name, request.priority, request.reached, request.data)
    end
  end
end

local NEEDS_NO_AGENT = { spawn = true, tick = true, clone = true, reload = true }

-- Afterwards `trace` holds `size` values: what this input led to.
function Player:play(input)
  self.size, self.failures, self.fuel, self.roll = 0, 0, FUEL, input.roll or 0
  if NEEDS_NO_AGENT[input.op] then
    ops[input.op](self, nil, input)
  elseif self:agent(0) then
    ops[input.op](self, self:agent(input.agent or 0), input)
  end
  if self.failures > 0 then
    self:note("failures", 0, self.failures)
  end
  if self.roll % 8 == 0 then -- it costs more than all the rest, and a difference lasts
    self:note_agents()
  end
end

-- `build` makes the machine, where `lode.machine` will not do.
function Player.new(lode, machine, build)
  local self = setmetatable({ trace = {}, size = 0, agent_ticks = 0 }, Player)
  self.build, self.definition = build or lode.machine, self:with_handlers(machine, "machine")
  self.machine = self.build(self.definition)
  self.world = lode.world({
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
      self:note("moves", event.agent:id(), event.from, event.to, cause, by)
    end,
  })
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
    local line = ("#%s %s: %s"):format(words[2], words[1], table.concat(words, " ", 3))
    lines[#lines + 1] = line:gsub(" nil nil$", ""):gsub(" nil$", "")
  end
  return lines
end

return Player
