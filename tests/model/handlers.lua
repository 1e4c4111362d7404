-- The reference model's calls of handlers, the changes that they ask for, and deferred work.
local arbiter = require "model.arbiter"
local graph = require "model.graph"
local priority = require "model.priority"

local handlers = {}

-- An `on` function returns this to leave its message to the next item.
handlers.PASS = {}

-- Deferred work waits until nothing is in progress.

local function flush_deferred(world)
  while world.in_progress == 0 and world.deferred[1] do
    world.in_progress = 1
    table.remove(world.deferred, 1)()
    world.in_progress = 0
  end
end

function handlers.as_one_step(world, work, ...)
  world.in_progress = world.in_progress + 1
  local result = work(...)
  world.in_progress = world.in_progress - 1
  flush_deferred(world)
  return result
end

function handlers.defer(world, work)
  handlers.as_one_step(world, table.insert, world.deferred, work)
end

-- True during a tick, unless the agent is the one that is having its turn.
function handlers.is_from_outside(outer)
  return outer.home.is_ticking and outer.home.turn_of ~= outer
end

-- An agent that another one changes directly has a turn at that moment.
function handlers.affect(agent)
  if handlers.is_from_outside(agent.outer) then
    agent.outer.is_affected = true
  end
end

-- Changes. `world.source` stands for the handler call that is running, or for the host.

-- The state of this agent that the running handler belongs to, itself or through its layers.
local function origin_in(agent, source)
  local caller, state = source.hook ~= "when" and source.agent, source.state
  while caller and caller ~= agent do
    caller, state = caller.parent, caller.host
  end
  return caller and state or nil
end

-- `change` has a `name`, and may have `data`, `priority` and `force`.
function handlers.change(agent, change)
  local from = agent.next_leaf or agent.leaf
  local function aimed(asked)
    local move = { origin = asked.origin, force = asked.force }
    return arbiter.aim(agent, from, move, asked.name, asked.priority)
  end
  change.source = agent.home.source
  change.origin = origin_in(agent, change.source)
  if not agent.is_running or priority.refuses(agent, from, aimed(change)) then
    return
  end
  handlers.affect(agent)
  for index, earlier in ipairs(agent.changes) do
    if earlier.source == change.source then
      if not aimed(earlier).is_special or aimed(change).priority >= aimed(earlier).priority then
        agent.changes[index] = change
      end
      return
    end
  end
  table.insert(agent.changes, change)
end

-- Handlers

local MAY_NAME = { update = true, on = true, run = true, cue = true }

local function call(agent, hook, handler, ...)
  local result, data = handler(agent.outer.value, agent, ...)
  if MAY_NAME[hook] and result and result ~= handlers.PASS then
    handlers.change(agent, { name = result, data = data })
  end
  return result
end

local function void_change(agent, source)
  for _, change in ipairs(agent.changes) do
    if change.source == source then
      graph.remove(agent.changes, change)
    end
  end
end

-- Calls a handler of a state, or of the machine if `state` is nil. Gives its first result.
function handlers.call(agent, state, hook, handler, ...)
  if not handler then
    return
  end
  local world, source = agent.home, { agent = agent, state = state, hook = hook }
  local before = world.source
  world.source, world.in_progress = source, world.in_progress + 1
  local ok, result = pcall(call, agent, hook, handler, ...)
  world.source, world.in_progress = before, world.in_progress - 1
  if not ok then
    void_change(agent, source)
    local failure = { handler = hook, state = state and state.name, value = result }
    world.on_error(result, agent.outer, failure)
  end
  flush_deferred(world)
  if ok then
    return result
  end
end

-- Asks the `when` function of a state, rule or `on` table, and notes the triggers that it read.
function handlers.ask(agent, node, answers, data)
  local read = {}
  local function question(owner, handle)
    agent.home.source.triggers_read = read
    return node.question(owner, handle, data)
  end
  answers[node] = handlers.call(agent, nil, "when", question) and true or false
  answers.triggers_read = answers.triggers_read or {}
  answers.triggers_read[node] = read
end

-- The names that a rule or table clears when it moves the agent, if they are triggers.
function handlers.triggers_used(node, answers)
  return node.triggers or node.question and answers.triggers_read[node] or nil
end

return handlers
