-- The reference model's turn with default timing, and settling.
local clock = require "model.clock"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local messages = require "model.messages"
local moves = require "model.moves"
local requests = require "model.requests"
local runs = require "model.runs"
local triggers = require "model.triggers"

local turn = {}

function turn.update(agent, flicks)
  for _, level in ipairs(facts.levels(agent)) do
    if not agent.outer.gone then
      local state = level.path and level
      handlers.call(agent, state, "update", level.def.update, flicks / graph.flicks(1))
    end
  end
end

function turn.fire(agent, cue)
  agent.fired[cue] = true
  handlers.call(agent, cue.state, "cue", cue.handler)
end

-- True if the cue itself asks for a change. What it leaves to be done afterwards does not count.
local function fire_due_cue(agent)
  local changes = #agent.changes
  turn.fire(agent, facts.due_cue(agent))
  return #agent.changes > changes
end

-- True if a cue asked for a change, so that later ones wait for the decision.
local function fire_cues(agent)
  while not agent.outer.gone and facts.due_cue(agent) do
    if handlers.as_one_step(agent.home, fire_due_cue, agent) then
      return true
    end
  end
  return false
end

-- True if delivery was cut short.
local function deliver(outer)
  runs.restart(outer)
  while not outer.gone and messages.next_due(outer) do
    if messages.deliver(outer, messages.next_due(outer)) then
      return true
    end
  end
  return false
end

-- Calls `part` for the outer machine, and then for each layer that was and still is running.
local function each_machine(outer, part)
  local machines, lives = facts.with_layers(outer), {}
  for index, agent in ipairs(machines) do
    lives[index] = agent.life
  end
  for index, agent in ipairs(machines) do
    if agent.is_running and agent.life == lives[index] and not outer.gone then
      part(agent)
    end
  end
end

-- The last step of a turn, and of a round of settling. True if the agent moved.
local function decide(agent)
  if not agent.parent then
    triggers.mark_seen(agent)
  end
  requests.end_all(agent, requests.by_arriving)
  return moves.decide(agent) == "moved"
end

function turn.play(outer)
  outer.at_end_of_tick = true
  triggers.expire(outer)
  deliver(outer)
  each_machine(outer, function(agent)
    turn.update(agent, outer.clock_step)
    fire_cues(agent)
    runs.go_on(agent)
    requests.end_all(agent, requests.by_age)
    decide(agent)
  end)
  triggers.expire(outer)
  clock.freeze(outer, outer.starting_pause)
  outer.at_end_of_tick, outer.starting_pause = false, nil
end

function turn.settle(outer)
  local moved = 0
  repeat
    outer.home.round = outer.home.round + 1
    local goes_on = deliver(outer)
    each_machine(outer, function(agent)
      goes_on = fire_cues(agent) and facts.due_cue(agent) or goes_on
      runs.go_on(agent)
      if decide(agent) then
        goes_on, moved = true, moved + 1
      end
    end)
    triggers.expire(outer)
    if moved >= 1000 then
      outer.home.gave_up = true
      error("it does not settle")
    end
  until outer.gone or not goes_on
end

return turn
