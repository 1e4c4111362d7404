-- The reference model's agent, with the methods of the real one.
local arbiter = require "model.arbiter"
local graph = require "model.graph"
local step = require "model.step"

local Agent = {}
Agent.__index = Agent

-- Asking

function Agent:change(name, data, options)
  step.say(self, name, data, options and options.priority)
end

local function arrival(agent, name, options)
  local def = assert(agent.graph.requests[name], "unknown request")
  local request = { name = name, def = def, kind = def.kind or "switch", missed = 0 }
  request.priority = options and options.priority or def.priority or 0
  request.interrupt, request.twins = def.interrupt, def.twins
  return request
end

function Agent:request(name, data, options)
  local call = arrival(self, name, options)
  if self.has_left then
    return
  end
  step.in_hand(self.home, function()
    local request = arbiter.active(self, name)
    if not request then
      request = call
      table.insert(self.active, request)
    end
    if call.priority >= request.priority then
      request.priority, request.data = call.priority, data
    end
    request.kind, request.exit_of = call.kind, nil
    step.renew(self, request)
    local exit = arbiter.active(self, call.def.exit)
    if exit and exit.exit_of == name then
      step.finish_request(self, exit, "cancelled")
    end
  end)
end

function Agent:cancel(name)
  assert(self.graph.requests[name], "unknown request")
  local request = arbiter.active(self, name)
  if request then
    step.finish_request(self, request, "cancelled")
  end
end

function Agent:send(name, data, delay)
  local due = self.clock + graph.flicks(delay)
  table.insert(self.mail, { name = name, data = data, due = due, round = self.home.round })
end

function Agent:call(name, ...)
  local entry = step.entry_for(self, name)
  if type(entry) == "function" then
    return step.handle(self, "call", entry, ...)
  end
end

function Agent:set(name, value)
  assert(type(self.params[name]) == type(value), "unknown parameter")
  self.params[name] = value
end

function Agent:set_subset(name)
  assert(name == "default" or self.graph.def.subsets[name], "unknown subset")
  self.chosen_subset = name
end

function Agent:busy(seconds)
  self.busy_until = seconds and self.clock + graph.flicks(seconds) or math.huge
end

function Agent:finish(name)
  if not name or assert(self.graph.states[name], "unknown state") == self.leaf then
    self.busy_until = 0
  end
end

-- In `run`

local function deadline(agent, seconds)
  return seconds and agent.clock + graph.flicks(seconds) or math.huge
end

-- True if the deadline has come.
local function sleep(agent, due)
  coroutine.yield()
  return agent.clock >= due
end

function Agent:wait(seconds)
  local due, needs_tick = deadline(self, seconds or 0), graph.flicks(seconds) == 0
  repeat
  until sleep(self, due) and (self.in_tick or not needs_tick)
end

function Agent:wait_until(test, timeout)
  local due, timed_out = deadline(self, timeout), false
  while not test(self.value, self) do
    if timed_out then
      return false
    end
    timed_out = sleep(self, due)
  end
  return true
end

function Agent:wait_for(message, timeout)
  local due, waiting = deadline(self, timeout), { message = message }
  self.waiting = waiting
  repeat
  until sleep(self, due) or waiting.taken
  self.waiting = nil
  if waiting.taken then
    return true, waiting.taken.data
  end
  return false
end

-- Driving

function Agent:pause()
  self.is_paused, self.has_turn = true, false
end

function Agent:resume()
  self.is_paused = false
end

function Agent:tick(dt)
  assert(self.is_paused, "the agent is not paused")
  self.home.round = self.home.round + 1
  self.clock = self.clock + graph.flicks(dt)
  step.tick(self, graph.flicks(dt) / graph.flicks(1))
end

Agent.settle = step.settle

function Agent:remove(options)
  if not self.leaving then
    self.leaving = true
    step.defer(self.home, function()
      step.remove(self, not (options and options.exit == false))
    end)
  end
end

-- Saving. What a save holds, and how many levels of each are the agent's own.

local SAVED = {
  graph = 0,
  leaf = 0,
  came_from = 0,
  clock = 0,
  busy_until = 0,
  run_over = 0,
  move_data = 0,
  chosen_subset = 0,
  is_paused = 0,
  entered = 1,
  last_leaf = 1,
  since = 1,
  params = 1,
  active = 2,
  says = 2,
  mail = 2,
}

local function copy(value, levels)
  if levels == 0 then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item, levels - 1)
  end
  return result
end

local function copy_saved(from, to)
  for field, levels in pairs(SAVED) do
    to[field] = copy(from[field], levels)
  end
  return to
end

function Agent:save()
  return copy_saved(self, {})
end

function Agent:restore(save)
  self.coroutine, self.waiting = nil, nil
  copy_saved(save, self)
end

-- Reading

function Agent:alive()
  return not self.gone
end

function Agent:id()
  return self.number
end

function Agent:state()
  return self.leaf.name
end

function Agent:previous()
  return self.came_from
end

function Agent:is(name)
  return graph.within(self.leaf, (assert(self.graph.states[name], "unknown state")))
end

function Agent:paused()
  return self.is_paused
end

function Agent:time()
  return (self.clock - self.entered[self.leaf]) / graph.flicks(1)
end

function Agent:data()
  return self.move_data
end

function Agent:requests()
  local list = {}
  for index, request in ipairs(arbiter.rank(self.active)) do
    list[index] = copy(request, 1)
    list[index].reached = arbiter.reached(self, request)
  end
  return list
end

function Agent:route(name)
  local supposed = setmetatable(self:save(), { __index = self })
  local request = arbiter.active(supposed, name)
  if request then
    request.priority = math.max(request.priority, arrival(self, name).priority)
  else
    request = arrival(self, name)
    table.insert(supposed.active, request)
  end
  local names, leaf, answers = {}, self.leaf, {}
  while not leaf.tags[name] do
    local route, question = arbiter.route(supposed, request, leaf, answers)
    if question then
      step.ask(self, question, answers)
    elseif not route then
      return nil
    else
      leaf = route[1].to
      names[#names + 1] = leaf.name
    end
  end
  return names
end

return Agent
