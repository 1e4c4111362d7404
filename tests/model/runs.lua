-- The reference model's `run` coroutines and their waits.
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"

local runs = {}

function runs.deadline(agent, seconds)
  return seconds and agent.outer.clock + graph.flicks(seconds) or math.huge
end

-- Suspends the `run`. A wait has a `due` time, and may have a `message`, `polls` or `needs_tick`.
function runs.suspend(agent, wait)
  wait.round, wait.turn, wait.span = agent.home.round, agent.outer.turns, agent.outer.span
  agent.waiting = wait
  coroutine.yield()
  agent.waiting = nil
  return wait
end

local function awaited_is_due(outer, wait)
  for _, message in ipairs(outer.mail) do
    if message.name == wait.message and messages.is_due(outer, message) then
      return true
    end
  end
  return false
end

local function wait_is_over(agent, wait)
  local outer = agent.outer
  if wait.taken then
    return true
  elseif wait.needs_tick then
    return outer.turns > wait.turn and outer.at_end_of_tick
  elseif not facts.is_exact(agent) then
    return wait.round < agent.home.round and (wait.polls or outer.clock >= wait.due)
  end
  return wait.polls and wait.span < outer.span
    or outer.clock >= wait.due and not awaited_is_due(outer, wait)
end

function runs.can_go_on(agent)
  return agent.leaf.def.run
    and not agent.run_over
    and not agent.outer.gone
    and (not agent.waiting or wait_is_over(agent, agent.waiting))
end

local function resume(owner, agent)
  local thread = agent.coroutine
  local ok, name, data = coroutine.resume(thread, owner, agent)
  agent.run_over, agent.run_failed = coroutine.status(thread) == "dead", not ok
  if not ok then
    error(name, 0)
  end
  return name, data
end

-- Starts or resumes the `run`, if it can go on. True if it got further than a poll that said no.
function runs.go_on(agent)
  if not runs.can_go_on(agent) then
    return false
  end
  agent.coroutine, agent.restarts_run =
    agent.coroutine or coroutine.create(agent.leaf.def.run), false
  handlers.call(agent, agent.leaf, "run", resume)
  return not (agent.waiting and agent.waiting.is_repeated)
end

-- After a restore or a reload, a `run` that was waiting starts before anything else.
function runs.restart(outer)
  for _, agent in ipairs(facts.with_layers(outer)) do
    if agent.restarts_run then
      runs.go_on(agent)
    end
  end
end

return runs
