-- The reference model's `run` coroutines and their waits.
local clock = require "model.clock"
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
  wait.span, agent.wait_has_aged = agent.outer.span, false
  agent.run_wait = wait
  coroutine.yield()
  agent.run_wait = nil
  return wait
end

-- A tick begins, which is the one that `wait()` waits for.
function runs.age(agent)
  agent.wait_has_aged = true
end

local function awaited_is_due(outer, wait)
  for _, message in ipairs(outer.mail) do
    if message.name == wait.message and messages.is_due(outer, message) then
      return true
    end
  end
  return false
end

local function asks_again(outer, wait)
  if outer.is_settling or facts.is_exact(outer) and not clock.stands_still(outer) then
    return wait.span < outer.span
  end
  return wait.must_ask
end

local function wait_is_over(agent, wait)
  local outer = agent.outer
  if wait.needs_tick then
    return agent.wait_has_aged and facts.is_at_end_of_tick(outer)
  end
  return wait.taken
    or wait.polls and asks_again(outer, wait)
    or outer.clock >= wait.due and not awaited_is_due(outer, wait)
end

local function can_go_on(agent)
  return agent.leaf.def.run
    and not agent.run_over
    and not agent.outer.gone
    and (not agent.run_wait or wait_is_over(agent, agent.run_wait))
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
  if not can_go_on(agent) then
    return false
  end
  agent.coroutine = agent.coroutine or coroutine.create(agent.leaf.def.run)
  handlers.call(agent, agent.leaf, "run", resume)
  return not (agent.run_wait and agent.run_wait.is_repeated)
end

return runs
