-- The reference model's messages. They belong to the agent, and each of its machines is offered
-- each one.
local arbiter = require "model.arbiter"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local parking = require "model.parking"

local messages = {}

local MOST_KEPT = 256

local function post(outer, message)
  message.due = outer.clock + message.delay
  table.insert(outer.mail, message)
end

function messages.post_all(outer, list)
  while list[1] do
    post(outer, table.remove(list, 1))
    outer.is_affected = true
  end
end

-- `taken` is the taking of a message. Its `cause` is the taking from which that message followed.
local function follows_from(taken, outer, name)
  return taken ~= nil
    and (taken.by == outer and taken.name == name or follows_from(taken.cause, outer, name))
end

function messages.send(agent, name, data, delay, is_scoped)
  local outer, world = agent.outer, agent.home
  local message = { name = name, data = data, delay = graph.flicks(delay), moment = world.moments }
  local cause = message.delay == 0 and world.last_taken or nil
  local is_echo = follows_from(cause, outer, name)
  message.scope = is_scoped and agent.key or nil
  if is_echo and world.is_ticking then
    world.has_echoed = true
    return table.insert(outer.echoes, message)
  end
  message.cause, message.is_echo = cause, is_echo
  if world.is_ticking and world.turn_of ~= outer then
    table.insert(outer.from_others, message)
  else
    post(outer, message)
  end
end

-- True if the machine, or one that can run as its layer, might take the message in some state.
function messages.could_be_taken(machine, name)
  for index = 0, #machine.ordered do
    local level = machine.ordered[index] or machine
    if level.on[name] or level.def.run or graph.contains(level.def.defer, name) then
      return true
    end
    for _, layer in ipairs(level.layers) do
      if messages.could_be_taken(layer.graph, name) then
        return true
      end
    end
  end
  return false
end

function messages.is_due(outer, message)
  return message.due <= outer.clock
end

function messages.next_due(outer)
  local first
  for _, message in ipairs(outer.mail) do
    if messages.is_due(outer, message) then
      first = first and first.due <= message.due and first or message
    end
  end
  return first
end

-- The items that may take a message, in the order in which they are tried.
function messages.items_for(agent, name)
  local items, levels = {}, facts.levels(agent)
  for index = #levels, 1, -1 do
    for _, item in ipairs(levels[index].on[name] or {}) do
      items[#items + 1] = item
    end
  end
  return items
end

-- True if the table takes the message.
local function offer_to_table(agent, item, data)
  local def, answers = item.def, {}
  local takes, question = arbiter.table_takes(agent, item, answers)
  while question do
    if question == item then
      handlers.ask(agent, question, answers, data)
    else
      handlers.ask(agent, question, answers)
    end
    if agent.outer.leaving then
      return true
    end
    takes, question = arbiter.table_takes(agent, item, answers)
  end
  if takes and def.to then
    local change = { name = def.to, data = data, priority = def.priority, force = def.force }
    change.from_table, change.triggers = true, handlers.triggers_used(item, answers)
    change.effects = def
    handlers.call(agent, item.state, "on", function()
      handlers.change(agent, change)
    end)
  end
  return takes
end

local function offer_to_item(agent, item, data)
  if item.def then
    return offer_to_table(agent, item, data)
  end
  local function name_the_state()
    return item.name, data
  end
  return handlers.call(agent, item.state, "on", item.handler or name_the_state, data)
    ~= handlers.PASS
end

-- False if a state defers the message, and nothing up to that state has taken it.
local function offer(agent, message)
  local wait, deferring = agent.run_wait, facts.deferring_state(agent, message.name)
  if wait and wait.message == message.name and not wait.taken then
    wait.taken = message
    return true
  end
  for _, item in ipairs(messages.items_for(agent, message.name)) do
    if deferring and not (item.state and graph.within(item.state, deferring)) then
      break
    elseif agent.outer.leaving or offer_to_item(agent, item, message.data) then
      return true
    end
    agent.has_refused = true
  end
  return not deferring or agent.outer.leaving
end

-- Kept messages are offered once in each span, and again after each move and each pass of a loop.
local function occasion(outer)
  return outer.span .. " " .. outer.jumps
end

local function offer_or_keep(agent, message)
  if not offer(agent, message) then
    local world = agent.home
    world.kept_count, agent.kept_offered_on = world.kept_count + 1, occasion(agent.outer)
    local kept = { name = message.name, data = message.data, scope = message.scope }
    kept.number, kept.moment = world.kept_count, message.moment
    agent.kept[#agent.kept + 1] = parking.count_kept(agent) < MOST_KEPT and kept or nil
  end
end

-- Gives the first kept message that is kept no longer. Or else it tells whether an entry was tried.
function messages.offer_kept(agent)
  if not agent.kept[1] or agent.kept_offered_on == occasion(agent.outer) then
    return false
  end
  agent.has_refused = false
  for _, message in ipairs(agent.kept) do
    if offer(agent, message) then
      return graph.remove(agent.kept, message)
    end
  end
  agent.kept_offered_on = occasion(agent.outer)
  return agent.has_refused
end

function messages.deliver(outer, message)
  local world = outer.home
  local cause = message.moment == world.moments and message.cause or nil
  world.last_taken = { by = outer, name = message.name, cause = cause }
  graph.remove(outer.mail, message)
  handlers.as_one_step(world, function()
    for _, agent in ipairs(facts.with_layers(outer)) do
      if not outer.leaving then
        offer_or_keep(agent, message)
      end
    end
  end)
end

return messages
