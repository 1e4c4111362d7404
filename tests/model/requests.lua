-- The reference model's requests: how they arrive, age and end.
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"

local requests = {}

function requests.new(agent, name, priority)
  local def = assert(agent.graph.requests[name], "unknown request")
  local request = { name = name, def = def, kind = def.kind or "switch", missed = 0 }
  request.priority = priority or def.priority or 0
  request.interrupt, request.twins = def.interrupt, def.twins
  return request
end

local function renew(agent, request)
  request.called = true
  local timeout = graph.flicks(request.kind == "switch" and request.def.timeout or 0)
  request.deadline = timeout > 0 and agent.outer.clock + timeout or math.huge
end

local function queue_exit(agent, job)
  local name = job.def.exit
  if
    facts.reached(agent, job)
    and not facts.active(agent, job.name)
    and not facts.active(agent, name)
  then
    local def = agent.graph.requests[name] or { priority = job.priority, interrupt = job.interrupt }
    local exit = { name = name, def = def, kind = "switch", exit_of = job.name, missed = 0 }
    exit.priority, exit.interrupt, exit.twins = def.priority or 0, def.interrupt, def.twins
    renew(agent, exit)
    table.insert(agent.active, exit)
  end
end

function requests.finish(agent, request, how)
  graph.remove(agent.active, request)
  local has_exit = request.kind == "job" and request.def.exit and how ~= "overridden"
  local was_reached, life = facts.reached(agent, request), agent.life
  handlers.defer(agent.home, function()
    if
      has_exit
      and was_reached
      and agent.life == life
      and agent.is_running
      and not agent.outer.leaving
    then
      queue_exit(agent, request)
    end
    handlers.call(agent, nil, "ended", agent.graph.def.ended, request.name, how, request.data)
  end)
end

function requests.ask(agent, call, data)
  local request = facts.active(agent, call.name)
  if not request then
    request = call
    table.insert(agent.active, request)
  end
  if call.priority >= request.priority then
    request.priority, request.data = call.priority, data
  end
  request.kind, request.exit_of = call.kind, nil
  renew(agent, request)
  local exit = facts.active(agent, call.def.exit)
  if exit and exit.exit_of == call.name then
    requests.finish(agent, exit, "cancelled")
  end
end

-- Ends, as one batch, the requests for which `ending` says how they end. True if there were any.
function requests.end_all(agent, ending, move)
  return handlers.as_one_step(agent.home, function()
    local has_ended = false
    for _, request in ipairs(agent.outer.gone and {} or facts.rank(agent.active)) do
      local how = ending(agent, request, move)
      if how then
        requests.finish(agent, request, how)
        has_ended = true
      end
    end
    return has_ended
  end)
end

local function is_renewed(request)
  return request.kind == "job" or request.kind == "action"
end

-- Jobs and actions age by ticks, and switches by the clock alone.
function requests.by_missed_ticks(_, request)
  if is_renewed(request) then
    request.missed, request.called = request.called and 0 or request.missed + 1, false
    local patience = request.kind == "job" and math.max(1, request.def.duration or 1) or 1
    return request.missed >= patience and "expired"
  end
end

function requests.by_timeout(agent, request)
  return not request.called and agent.outer.clock >= request.deadline and "expired"
end

-- A switch can time out only after a decision in which it was free to move the machine.
function requests.note_decision(agent)
  for _, request in ipairs(agent.active) do
    request.called = request.called and is_renewed(request)
  end
end

function requests.by_arriving(agent, request)
  return facts.reached(agent, request) and not facts.holds(agent, request) and "done"
end

function requests.by_leaving(agent, request, move)
  local function leaves(tag)
    return agent.leaf.tags[tag] and not move.to.tags[tag]
  end
  if facts.holds(agent, request) and leaves(request.name) then
    return not (request.kind == "state" and request.def.resume) and "overridden"
  end
  return request.exit_of and move.request ~= request and leaves(request.exit_of) and "cancelled"
end

function requests.by_stopping()
  return "cancelled"
end

return requests
