-- The reference model's messages. They belong to the agent, and each of its machines is offered
-- each one.
local arbiter = require "model.arbiter"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"

local messages = {}

function messages.post(outer, message)
  message.due = outer.clock + message.delay
  table.insert(outer.mail, message)
end

-- With exact timing, a message from outside the agent's turn is held until the tick is over.
function messages.send(agent, name, data, delay, is_scoped)
  local outer, world = agent.outer, agent.home
  local message = { name = name, data = data, delay = graph.flicks(delay), round = world.round }
  message.scope = is_scoped and agent.key or nil
  if facts.is_exact(agent) and world.turn_of == outer then
    message.round, message.moment = 0, outer.moment
  elseif facts.is_exact(agent) and world.is_ticking then
    return table.insert(outer.held, message)
  end
  messages.post(outer, message)
end

-- True if the machine, or one that can run as its layer, might take the message in some state.
function messages.could_be_taken(machine, name)
  for index = 0, #machine.ordered do
    local level = machine.ordered[index] or machine
    if level.on[name] or level.def.run then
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
  return message.due <= outer.clock and message.round < outer.home.round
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

-- True if a `wait_for` took the message.
local function offer(agent, message)
  local wait = agent.waiting
  if wait and wait.message == message.name and not wait.taken then
    wait.taken = message
    return true
  end
  for _, item in ipairs(messages.items_for(agent, message.name)) do
    if agent.outer.leaving or offer_to_item(agent, item, message.data) then
      break
    end
  end
  return false
end

local function count_changes(machines)
  local count = 0
  for _, agent in ipairs(machines) do
    count = count + #agent.changes
  end
  return count
end

-- Delivers one message. True if that cuts delivery short.
function messages.deliver(outer, message)
  graph.remove(outer.mail, message)
  return handlers.as_one_step(outer.home, function()
    local machines, is_awaited = facts.with_layers(outer), false
    local changes = count_changes(machines)
    for _, agent in ipairs(machines) do
      is_awaited = not outer.leaving and offer(agent, message) or is_awaited
    end
    return is_awaited or count_changes(machines) > changes
  end)
end

return messages
