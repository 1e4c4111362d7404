-- The reference model's turn with exact timing.
local clock = require "model.clock"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local moves = require "model.moves"
local requests = require "model.requests"
local runs = require "model.runs"
local triggers = require "model.triggers"
local turn = require "model.turn"

local exact = {}

local MOST_STEPS = 1000

local function fire_or_run(agent)
  local cue = facts.due_cue(agent)
  if cue then
    turn.fire(agent, cue)
  end
  return cue ~= nil or runs.go_on(agent)
end

-- Steps are counted for each moment. A moment is a table only so that no two are equal.
local function begin_moment(outer)
  outer.moment, outer.steps = {}, 0
end

local function count_step(outer)
  outer.steps = outer.steps + 1
  outer.home.gave_up = outer.home.gave_up or outer.steps >= MOST_STEPS
end

-- Does the first thing that applies. False if none does.
local function take_step(outer)
  for _, agent in ipairs(facts.with_layers(outer)) do
    if
      not agent.changes[1] and not outer.gone and fire_or_run(agent)
      or requests.end_all(agent, requests.by_arriving)
      or moves.decide(agent)
    then
      return true
    end
  end
  local message = not outer.gone and messages.next_due(outer)
  if message then
    -- One from outside, or from an earlier moment, starts the count again.
    outer.steps = message.moment == outer.moment and outer.steps or 0
    outer.span = outer.span + 1
    messages.deliver(outer, message)
  end
  return message and true or false
end

-- A span lasts from the start of a rest, or from a message, to the next of either.
local function come_to_rest(outer)
  outer.span = outer.span + 1
  while not outer.gone and not outer.home.gave_up and take_step(outer) do
    count_step(outer)
  end
  triggers.mark_seen(outer)
  for _, agent in ipairs(facts.with_layers(outer)) do
    requests.note_rest(agent)
  end
end

local function add_stops(agent, add)
  local leaf = agent.leaf
  add(agent.entered[leaf] + graph.flicks(leaf.def.seconds))
  add(agent.busy_until)
  add(agent.waiting and agent.waiting.due or 0)
  for _, request in ipairs(agent.active) do
    add(request.deadline)
  end
  for _, level in ipairs(facts.levels(agent)) do
    local entered = agent.entered[level] or agent.entered[leaf]
    for _, rule in ipairs(level.rules) do
      add(entered + graph.flicks(rule.def.after))
      add(agent.since[rule] and agent.since[rule] + graph.flicks(rule.def.steady) or 0)
    end
    for _, cue in ipairs(level.cues or {}) do
      add(entered + cue.at)
    end
    for _, window in ipairs(level.windows or {}) do
      add(entered + window.from)
      add(entered + window.to)
    end
  end
end

local function next_stop(outer)
  local stop = math.huge
  local function add(time)
    stop = time > outer.clock and math.min(stop, time) or stop
  end
  for _, message in ipairs(outer.mail) do
    add(message.due)
  end
  for _, agent in ipairs(facts.with_layers(outer)) do
    add_stops(agent, add)
  end
  for _, trigger in pairs(outer.triggers) do
    add(trigger.expires)
    if trigger.expires <= outer.clock and not trigger.in_update then
      return outer.clock
    end
  end
  return stop
end

local function for_each_machine(outer, work, argument)
  for _, agent in ipairs(facts.with_layers(outer)) do
    if not outer.gone then
      work(agent, argument)
    end
  end
end

-- The endings in all the agent's machines are one batch.
local function end_requests(outer, ending)
  handlers.as_one_step(outer.home, for_each_machine, outer, requests.end_all, ending)
end

-- Goes to the next stop, or through all of the world time that is `left`. Gives what is left then.
local function advance(outer, left)
  local before, stop = outer.clock, next_stop(outer)
  local last = clock.at(outer, outer.lived + left)
  if stop <= last then
    left = clock.go_to(outer, stop, left)
  else
    clock.live(outer, left)
    left = 0
  end
  outer.at_end_of_tick = outer.clock == last
  if outer.clock > before then
    begin_moment(outer)
  end
  count_step(outer)
  for_each_machine(outer, turn.update, outer.clock - before)
  end_requests(outer, requests.by_timeout)
  triggers.expire(outer)
  come_to_rest(outer)
  return left
end

local function has_more_to_do(outer, left)
  return outer.clock < clock.at(outer, outer.lived + left) or next_stop(outer) == outer.clock
end

function exact.play(outer)
  local left, has_updated = outer.time_to_live, false
  outer.paused_itself = false
  begin_moment(outer)
  end_requests(outer, requests.by_missed_ticks)
  come_to_rest(outer)
  clock.freeze(outer, outer.starting_pause)
  outer.starting_pause = nil
  while left and not (outer.gone or outer.home.gave_up) do
    if outer.paused_itself and not outer.by_hand then
      break
    elseif outer.frozen_for and not outer.by_hand then
      left = clock.sit_out(outer, left)
    elseif not has_updated or has_more_to_do(outer, left) then
      left, has_updated = advance(outer, left), true
    else
      clock.live(outer, left)
      break
    end
  end
  outer.at_end_of_tick = false
end

function exact.settle(outer)
  outer.home.round = outer.home.round + 1
  begin_moment(outer)
  come_to_rest(outer)
  assert(not outer.home.gave_up, "it does not settle")
end

return exact
