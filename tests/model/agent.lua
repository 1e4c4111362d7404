-- The reference model's agent, with the methods of the real one. A layer's handle has them too.
local clock = require "model.clock"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local moves = require "model.moves"
local playheads = require "model.playheads"
local requests = require "model.requests"
local routes = require "model.routes"
local runs = require "model.runs"
local saves = require "model.saves"
local tick = require "model.tick"
local triggers = require "model.triggers"
local turn = require "model.turn"

local Agent = {}
Agent.__index = Agent

local NONE = {}

-- Asking

function Agent:change(name, data, options)
  options = options or NONE
  local change = { name = name, data = data, priority = options.priority, force = options.force }
  change.effects = { offset = options.offset, fade = options.fade }
  handlers.change(self, change)
end

function Agent:request(name, data, options)
  local target, bare = facts.resolve(self, name)
  local call = target and requests.new(target, bare, (options or NONE).priority)
  if call and target.is_running and not target.has_left then
    handlers.affect(self)
    handlers.as_one_step(self.home, requests.ask, target, call, data)
  end
end

function Agent:cancel(name)
  local target, bare = facts.resolve(self, name)
  assert(not target or target.graph.requests[bare], "unknown request")
  local request = target and target.is_running and facts.active(target, bare)
  if request then
    handlers.affect(self)
    requests.finish(target, request, "cancelled")
  end
end

function Agent:send(name, data, options)
  options = type(options) == "table" and options or { delay = options }
  if self.is_running or not options.scoped then
    messages.send(self, name, data, options.delay, options.scoped)
  end
end

local function call_handlers(agent, name, ...)
  for _, item in ipairs(agent.is_running and messages.items_for(agent, name) or NONE) do
    if item.name or agent.outer.gone then
      return
    elseif item.handler then
      local result = handlers.call(agent, item.state, "call", item.handler, ...)
      if result ~= handlers.PASS then
        return result
      end
    end
  end
end

function Agent:call(name, ...)
  return handlers.as_one_step(self.home, call_handlers, self, name, ...)
end

function Agent:set(name, value)
  local outer = self.outer
  assert(type(outer.params[name]) == type(value), "unknown parameter")
  if value ~= outer.params[name] or outer.triggers[name] then
    handlers.affect(self)
  end
  outer.params[name] = type(value) == "number" and value + 0.0 or value
  triggers.set(outer, name, value)
  for _, machine in ipairs(facts.with_layers(outer)) do
    playheads.follow_speeds(machine)
  end
end

function Agent:random()
  local number
  number, self.outer.generator = facts.next_random(self)
  return number
end

function Agent:set_subset(name)
  assert(name == "default" or self.graph.def.subsets[name], "unknown subset")
  if name ~= self.chosen_subset then
    handlers.affect(self)
  end
  self.chosen_subset = name
end

function Agent:busy(seconds)
  handlers.affect(self)
  self.busy_until = runs.deadline(self, seconds)
end

function Agent:finish(which)
  local is_current = which == nil or which == self.stay
  if type(which) == "string" then
    is_current = assert(self.graph.states[which], "unknown state") == self.leaf
  end
  if is_current then
    handlers.affect(self)
    self.busy_until = math.min(self.busy_until, self.outer.clock)
  end
end

-- In `run`

function Agent:wait(seconds)
  runs.suspend(
    self,
    { due = runs.deadline(self, seconds or 0), needs_tick = graph.flicks(seconds) == 0 }
  )
end

-- It stays one wait however often it asks, so a rewind can keep it.
function Agent:wait_until(test, timeout)
  local wait, timed_out = { due = runs.deadline(self, timeout), polls = true }, false
  while not test(self.outer.value, self) do
    if timed_out then
      return false
    end
    runs.suspend(self, wait)
    timed_out, wait.is_repeated, wait.must_ask = self.outer.clock >= wait.due, true, false
  end
  return true
end

function Agent:wait_for(message, timeout)
  local wait = runs.suspend(self, { due = runs.deadline(self, timeout), message = message })
  if wait.taken then
    return true, wait.taken.data
  end
  return false
end

-- Driving

local function set_paused(outer, is_paused)
  if outer.is_paused ~= is_paused or clock.pause_left(outer) > 0 then
    handlers.affect(outer)
    outer.is_paused, outer.runs_from = is_paused, clock.keeper(outer).now
    clock.restart(outer)
  end
  outer.asked_pause, outer.coming_pause = 0, 0
  if outer.by_hand then
    outer.by_hand.pause_left = 0
  end
end

function Agent:pause()
  set_paused(self, true)
end

function Agent:resume()
  set_paused(self, false)
end

function Agent:pause_for(seconds)
  local outer, length = self.outer, graph.flicks(seconds)
  if self.home.turn_of == outer then
    clock.pause_for(outer, length)
  elseif not outer.is_paused then
    outer.asked_pause = math.max(outer.asked_pause, length)
  end
end

function Agent:set_speed(rate)
  if handlers.is_from_outside(self) then
    self.asked_speed = rate
  else
    clock.set_speed(self, rate)
  end
end

function Agent:tick(dt)
  assert(self:paused(), "the agent is not paused")
  tick.by_hand(self, graph.flicks(dt))
end

Agent.settle = turn.settle

function Agent:remove(options)
  if not self.leaving then
    self.leaving = true
    handlers.defer(self.home, function()
      moves.stop(self, (options or NONE).exit ~= false)
      handlers.defer(self.home, function()
        self.gone = true
        graph.remove(self.home.members, self)
      end)
    end)
  end
end

Agent.save, Agent.restore = saves.save, saves.restore

-- Reading

Agent.is, Agent.has, Agent.param = facts.is, facts.has, facts.param

function Agent:alive()
  return not self.outer.gone
end

function Agent:id()
  return self.outer.number
end

function Agent:owner()
  return self.outer.value
end

function Agent:world()
  return self.home
end

function Agent:machine()
  return self.graph
end

function Agent:agent()
  return self.outer
end

function Agent:running()
  return self.is_running
end

-- Only for a layer that is running.
Agent.layer = facts.running_layer

function Agent:state()
  return self.leaf.name
end

function Agent:previous()
  return self.came_from
end

function Agent:tags()
  return graph.sorted_keys(facts.tags(self))
end

function Agent:meta()
  local meta
  for _, state in ipairs(self.leaf.path) do
    meta = state.def.meta or meta
  end
  return meta
end

function Agent:memory()
  return self.notes
end

function Agent:token()
  return self.stay
end

function Agent:get(name)
  local value, source = self:param(name), self.home.source
  assert(value ~= nil, "unknown parameter")
  if source.triggers_read and source.agent.outer == self.outer and value == true then
    source.triggers_read[name] = true
  end
  return value
end

function Agent:paused()
  return self.outer.is_paused or clock.pause_left(self.outer) > 0
end

function Agent:speed()
  return self.outer.asked_speed or self.outer.pace.rate
end

function Agent:time()
  return graph.seconds(facts.time_in(self, self.leaf))
end

function Agent:progress()
  return facts.finished(self) and 1 or playheads.progress(self)
end

Agent.fading = playheads.fading

function Agent:left(name)
  local trigger = self.outer.triggers[name]
  return trigger and graph.seconds(math.max(0, trigger.expires - self.outer.clock)) or 0
end

function Agent:data()
  return self.move_data
end

function Agent:requests()
  local list = {}
  for index, request in ipairs(facts.rank(self.active)) do
    list[index] = { name = request.name, kind = request.kind, priority = request.priority }
    list[index].data, list[index].reached = request.data, facts.reached(self, request)
  end
  return list
end

function Agent:route(name)
  local call = requests.new(self, name)
  local supposed = setmetatable({ active = {} }, { __index = self })
  for index, request in ipairs(self.active) do
    supposed.active[index] = setmetatable({}, { __index = request })
  end
  local request = facts.active(supposed, name)
  if not request then
    request = call
    table.insert(supposed.active, request)
  end
  request.priority = math.max(request.priority, call.priority)
  local names, leaf, answers = {}, self.leaf, {}
  while not leaf.tags[name] do
    local route, question = routes.find(supposed, request, leaf, answers)
    if question then
      handlers.ask(self, question, answers)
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
