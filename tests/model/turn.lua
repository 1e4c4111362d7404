-- The reference model's turn of one agent, and `settle`.
local clock = require "model.clock"
local decisions = require "model.decisions"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local playheads = require "model.playheads"
local requests = require "model.requests"
local runs = require "model.runs"
local stops = require "model.stops"
local triggers = require "model.triggers"
local updates = require "model.updates"
local waiting = require "model.waiting"

local turn = {}

local MOST_STEPS = 1000 -- at one moment, without a message
local MOST_TURNS = 10000 -- within one millisecond
local MILLISECOND = graph.flicks(0.001)

-- Loops

local function give_up(outer)
  outer.is_stuck, outer.home.gave_up = true, true
  if not outer.is_settling then
    local message = "the agent does not come to rest in " .. outer.leaf.name
    outer.home.on_error(message, outer, { value = message })
  end
end

local function count_step(outer)
  outer.steps = outer.steps + 1
  if outer.steps >= MOST_STEPS then
    give_up(outer)
  end
end

-- A turn is also a step. The turns that every agent has in every tick are no sign of a loop.
local function count_turn(outer, kind)
  local keeper = clock.keeper(outer)
  local millisecond = math.floor((keeper.now - keeper.start) / MILLISECOND)
  local is_given = kind == "end" or not outer.millisecond
  outer.turns = (millisecond == outer.millisecond and outer.turns or 0) + (is_given and 0 or 1)
  outer.millisecond = millisecond
  if outer.turns > MOST_TURNS then
    give_up(outer)
  else
    count_step(outer)
  end
end

-- Coming to rest

local function fire_cue(agent)
  local cue = facts.due_cue(agent)
  if cue then
    agent.fired[cue] = true
    handlers.call(agent, cue.state, "cue", cue.handler)
  end
  return cue ~= nil
end

local function step_machine(agent)
  if not agent.changes[1] and not agent.outer.gone and (fire_cue(agent) or runs.go_on(agent)) then
    return true
  end
  return requests.end_all(agent, requests.by_arriving) or decisions.make(agent)
end

-- A span lasts from the start of a rest, or from a message, to the next of either.
local function begin_span(outer)
  outer.span = outer.span + 1
end

local function take_message(outer)
  local message = messages.next_due(outer)
  if not message then
    return false
  end
  begin_span(outer)
  outer.steps = message.is_echo and outer.steps or 0
  messages.deliver(outer, message)
  outer.has_news = true
  return true
end

-- A kept message that is taken or dropped counts as a message.
local function offer_kept(agent)
  local outer = agent.outer
  local result = handlers.as_one_step(agent.home, messages.offer_kept, agent)
  if type(result) == "table" then
    begin_span(outer)
    local is_new = outer.is_settling and result.moment == agent.home.moments
    outer.steps, outer.has_news = is_new and outer.steps or 0, true
  end
  return result
end

-- A pause holds the rules that wait for the end of a pass, so the pass stays at its end.
local function begin_next_pass(agent)
  local outer = agent.outer
  local has_begun = (outer.is_settling or not clock.stands_still(outer))
    and playheads.begin_next_pass(agent)
  outer.jumps = outer.jumps + (has_begun and 1 or 0)
  return has_begun
end

local function any_machine(outer, step)
  for _, agent in ipairs(facts.with_layers(outer)) do
    if step(agent) then
      return true
    end
  end
  return false
end

-- Does the first thing that applies. False if nothing does.
local function take_step(outer)
  if any_machine(outer, step_machine) then
    return true
  elseif outer.gone or clock.is_stopped(outer) and not outer.is_settling then
    return false
  end
  return any_machine(outer, offer_kept)
    or any_machine(outer, begin_next_pass)
    or take_message(outer)
end

local function come_to_rest(outer)
  begin_span(outer)
  while not outer.gone and not outer.is_stuck and take_step(outer) do
    count_step(outer)
  end
  outer.home.last_taken = nil
end

-- The turn

-- The endings in all the agent's machines are one batch.
local function end_requests(outer, ending)
  handlers.as_one_step(outer.home, function()
    for _, agent in ipairs(facts.with_layers(outer)) do
      requests.end_all(agent, ending)
    end
  end)
end

local function start_tick(outer)
  for _, agent in ipairs(facts.with_layers(outer)) do
    if agent.updated_at then
      waiting.release(agent)
    end
    runs.age(agent)
  end
  end_requests(outer, requests.by_missed_ticks)
end

-- `kind` is "start" or "end" for the turns that every agent has in a tick, and "expiry" for one
-- that follows at once because something is overdue.
local function take_turn(outer, kind)
  count_turn(outer, kind)
  if kind == "start" and not clock.stands_still(outer) then
    start_tick(outer)
  end
  updates.run_due(outer, kind)
  end_requests(outer, requests.by_timeout)
  triggers.expire(outer)
  come_to_rest(outer)
  triggers.note_rest(outer, not clock.stands_still(outer))
  if facts.is_exact(outer) or facts.is_at_end_of_tick(outer) then
    triggers.note_frame(outer)
  end
end

-- The agent's part in a round. That is one turn, unless its clock has more stops at this moment.
function turn.take_all(outer, edge)
  local now, kind, owes_end = clock.keeper(outer).now, edge == "start" and edge, edge == "end"
  outer.home.turn_of, outer.steps = outer, 0
  outer.pause_ends = outer.pause_ends ~= now and outer.pause_ends or nil
  repeat
    if owes_end and outer.clock == clock.reading_at(outer, now) then
      kind, owes_end = "end", false
    end
    take_turn(outer, kind)
    if outer.gone or outer.is_stuck or clock.is_stopped(outer) then
      break
    end
    outer.next_stop = stops.next(outer)
    kind = outer.next_stop == outer.clock and "expiry" or nil
    local reading = math.min(outer.next_stop, clock.reading_at(outer, now))
    if reading > outer.clock then
      outer.clock, outer.steps = reading, 0
    end
  until outer.clock < outer.next_stop and not owes_end
  if not outer.by_hand then
    clock.pause_for(outer, outer.coming_pause)
    outer.coming_pause = 0
  end
  outer.is_affected, outer.home.turn_of = false, nil
end

function turn.settle(outer)
  local world = outer.home
  world.turn_of, world.moments = outer, world.moments + 1
  outer.is_settling, outer.is_stuck, outer.steps = true, false, 0
  come_to_rest(outer)
  triggers.note_rest(outer, true)
  triggers.note_frame(outer)
  if not facts.is_exact(outer) then
    triggers.expire(outer)
  end
  world.turn_of, outer.is_settling = nil, false
  assert(not outer.is_stuck, "the agent does not settle")
end

return turn
