-- The reference model's tick: handlers, deferred work, messages, ageing and moves.
local arbiter = require "model.arbiter"
local graph = require "model.graph"

local step = {}

local function remove_item(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return table.remove(list, index)
    end
  end
end

-- Deferred work waits until nothing is in hand.

local function run_queue(world)
  while world.in_hand == 0 and world.queue[1] do
    world.in_hand = 1
    table.remove(world.queue, 1)()
    world.in_hand = 0
  end
end

function step.in_hand(world, work, ...)
  world.in_hand = world.in_hand + 1
  local result = work(...)
  world.in_hand = world.in_hand - 1
  run_queue(world)
  return result
end

function step.defer(world, work)
  step.in_hand(world, table.insert, world.queue, work)
end

-- Handlers. `world.speaker` stands for the handler call that is running, or for the host.

function step.say(agent, name, data, priority)
  assert(agent.graph.states[name], "unknown state")
  local say = { speaker = agent.home.speaker }
  for _, earlier in ipairs(agent.says) do
    say = earlier.speaker == say.speaker and earlier or say
  end
  if not say.name then
    table.insert(agent.says, say)
  end
  say.name, say.data, say.priority = name, data, priority or 0
end

local function speak(agent, handler, may_name, ...)
  local result, data = handler(agent.value, agent, ...)
  if may_name and result then
    step.say(agent, result, data)
  end
  return result
end

local MAY_NAME = { update = true, on = true, run = true }

function step.handle(agent, hook, handler, ...)
  if not handler then
    return
  end
  local world, speaker = agent.home, {}
  local outer = world.speaker
  world.speaker, world.in_hand = speaker, world.in_hand + 1
  local ok, result = pcall(speak, agent, handler, MAY_NAME[hook], ...)
  world.speaker, world.in_hand = outer, world.in_hand - 1
  if not ok then
    for _, say in ipairs(agent.says) do
      if say.speaker == speaker then
        remove_item(agent.says, say)
      end
    end
    world.on_error(result, agent, { handler = hook, value = result })
  end
  run_queue(world)
  if ok then
    return result
  end
end

function step.ask(agent, node, answers)
  answers[node] = step.handle(agent, "when", node.question) and true or false
end

-- Requests

function step.renew(agent, request)
  request.called = true
  local timeout = graph.flicks(request.kind == "switch" and request.def.timeout or 0)
  request.deadline = timeout > 0 and agent.clock + timeout or math.huge
end

local function queue_exit(agent, job)
  local name = job.def.exit
  if
    arbiter.reached(agent, job)
    and not arbiter.active(agent, job.name)
    and not arbiter.active(agent, name)
  then
    local def = agent.graph.requests[name] or { priority = job.priority, interrupt = job.interrupt }
    local exit = { name = name, def = def, kind = "switch", exit_of = job.name, missed = 0 }
    exit.priority, exit.interrupt, exit.twins = def.priority or 0, def.interrupt, def.twins
    step.renew(agent, exit)
    table.insert(agent.active, exit)
  end
end

function step.finish_request(agent, request, how)
  remove_item(agent.active, request)
  local has_exit = request.kind == "job" and request.def.exit and how ~= "overridden"
  local was_reached = arbiter.reached(agent, request)
  step.defer(agent.home, function()
    if has_exit and was_reached and not agent.leaving then
      queue_exit(agent, request)
    end
    step.handle(agent, "ended", agent.graph.def.ended, request.name, how, request.data)
  end)
end

-- `ending` says how a request ends, if it does.
local function end_requests(agent, ending, move)
  for _, request in ipairs(arbiter.rank(agent.active)) do
    local how = ending(agent, request, move)
    if how then
      step.finish_request(agent, request, how)
    end
  end
end

local function by_age(agent, request)
  request.missed = request.called and 0 or request.missed + 1
  request.called = false
  local patience = request.kind == "job" and math.max(1, request.def.duration or 1) or 1
  local renewed = request.kind == "job" or request.kind == "action"
  return request.missed >= patience and (renewed or agent.clock >= request.deadline) and "expired"
end

local function by_arriving(agent, request)
  return arbiter.reached(agent, request) and not arbiter.holds(agent, request) and "done"
end

local function by_leaving(agent, request, move)
  local function leaves(tag)
    return agent.leaf.tags[tag] and not move.to.tags[tag]
  end
  if arbiter.holds(agent, request) and leaves(request.name) then
    return not (request.kind == "state" and request.def.resume) and "overridden"
  end
  return request.exit_of and move.request ~= request and leaves(request.exit_of) and "cancelled"
end

-- Moves

local function exit_states(agent, kept, next_name)
  agent.coroutine, agent.waiting = nil, nil
  for depth = #agent.leaf.path, kept + 1, -1 do
    step.handle(agent, "exit", agent.leaf.path[depth].def.exit, next_name)
  end
end

function step.place(agent, leaf, kept, data)
  agent.leaf, agent.move_data, agent.run_over, agent.busy_until = leaf, data, false, 0
  for depth, state in ipairs(leaf.path) do
    agent.last_leaf[state] = leaf
    if depth > kept then
      agent.entered[state] = agent.clock
      for _, rule in ipairs(state.rules) do
        agent.since[rule] = nil
      end
    end
  end
end

function step.enter_states(agent, kept)
  for depth = kept + 1, #agent.leaf.path do
    step.handle(agent, "enter", agent.leaf.path[depth].def.enter, agent.move_data)
  end
end

local function apply(agent, move)
  local from, to = agent.leaf, move.to
  local kept = arbiter.kept(from, to, move.named)
  end_requests(agent, by_leaving, move)
  for _, request in ipairs(agent.active) do
    request.brought = request == move.request
  end
  if move.rule then
    agent.since[move.rule] = nil
  end
  exit_states(agent, kept, to.name)
  local entered, busy_until = agent.entered[from], agent.busy_until
  step.place(agent, to, kept, move.data)
  agent.came_from = from.name
  if move.twin then
    agent.entered[to], agent.busy_until = entered, busy_until
  end
  step.enter_states(agent, kept)
  step.handle(agent, "moved", agent.graph.def.moved, from.name, to.name)
  agent.home.moves = agent.home.moves + 1
  if agent.home.observer then
    local event = { agent = agent, from = from.name, to = to.name, cause = move.cause }
    event.name, event.rule = move.request and move.request.name, move.rule and move.rule.number
    agent.home.observer.moved(event)
  end
  end_requests(agent, by_arriving)
end

local function decide_and_move(agent)
  local answers = {}
  local move, question = arbiter.decide(agent, answers)
  while question do
    step.ask(agent, question, answers)
    if agent.leaving then
      return false
    end
    move, question = arbiter.decide(agent, answers)
  end
  agent.says = {}
  if move then
    apply(agent, move)
  end
  return move ~= nil
end

function step.remove(agent, runs_exit)
  exit_states(agent, runs_exit and 0 or #agent.leaf.path)
  agent.has_left = true
  for _, request in ipairs(arbiter.rank(agent.active)) do
    step.finish_request(agent, request, "cancelled")
  end
  step.defer(agent.home, function()
    agent.gone = true
    remove_item(agent.home.members, agent)
  end)
end

-- Messages

function step.entry_for(agent, name)
  for depth = #agent.leaf.path, 0, -1 do
    local on = (agent.leaf.path[depth] or agent.graph).def.on
    if on and on[name] then
      return on[name]
    end
  end
end

local function next_due(agent)
  local first
  for _, message in ipairs(agent.mail) do
    if message.due <= agent.clock and message.round < agent.home.round then
      first = first and first.due <= message.due and first or message
    end
  end
  return first
end

-- True if it asked for a change.
local function hand_over(agent, message)
  local entry, says = step.entry_for(agent, message.name), #agent.says
  step.handle(agent, "on", entry and function(...)
    if type(entry) == "string" then
      return entry, message.data
    end
    return entry(...)
  end, message.data)
  return #agent.says > says
end

-- True if it was cut short.
local function deliver(agent)
  while not agent.gone and next_due(agent) do
    local message = remove_item(agent.mail, next_due(agent))
    if agent.waiting and agent.waiting.message == message.name then
      agent.waiting.taken = message
      return true
    elseif step.in_hand(agent.home, hand_over, agent, message) then
      return true
    end
  end
  return false
end

-- `run`. The waits are loops in the coroutine (see agent.lua), so it is resumed every time.

local function continue_run(owner, agent)
  agent.run_over = true -- unless it yields
  local ok, name, data = coroutine.resume(agent.coroutine, owner, agent)
  if not ok then
    error(name, 0)
  end
  agent.run_over = coroutine.status(agent.coroutine) == "dead"
  return name, data
end

local function resume_run(agent, in_tick)
  if agent.leaf.def.run and not agent.run_over and not agent.gone then
    agent.coroutine = agent.coroutine or coroutine.create(agent.leaf.def.run)
    agent.in_tick = in_tick
    step.handle(agent, "run", continue_run)
  end
end

local function arbitrate(agent)
  if not agent.gone then
    step.in_hand(agent.home, end_requests, agent, by_arriving)
  end
  return not agent.gone and step.in_hand(agent.home, decide_and_move, agent)
end

function step.tick(agent, dt)
  deliver(agent)
  for depth = 0, #agent.leaf.path do
    if not agent.gone then
      step.handle(agent, "update", (agent.leaf.path[depth] or agent.graph).def.update, dt)
    end
  end
  resume_run(agent, true)
  if not agent.gone then
    step.in_hand(agent.home, end_requests, agent, by_age)
  end
  arbitrate(agent)
end

function step.settle(agent)
  local moves = 0
  repeat
    agent.home.round = agent.home.round + 1
    local cut_short = deliver(agent)
    resume_run(agent, false)
    local moved = arbitrate(agent)
    moves = moves + (moved and 1 or 0)
    assert(moves < 1000, "it does not settle")
  until agent.gone or not (moved or cut_short)
end

return step
