-- The reference model's decision within a turn: which `when` functions it asks, and whether the
-- winner moves the machine now.
local arbiter = require "model.arbiter"
local facts = require "model.facts"
local handlers = require "model.handlers"
local moves = require "model.moves"
local playheads = require "model.playheads"
local requests = require "model.requests"
local updates = require "model.updates"
local waiting = require "model.waiting"

local decisions = {}

-- The arbiter's winner. It also sees the triggers that another machine has just used.
local function find_winner(agent, answers)
  local outer = agent.outer
  outer.deciding = agent
  local move, question = arbiter.decide(agent, answers)
  while question do
    handlers.ask(agent, question, answers)
    move, question = nil, nil
    if not outer.leaving then
      move, question = arbiter.decide(agent, answers)
    end
  end
  outer.deciding = nil
  if move and move.rule then
    move.triggers = handlers.triggers_used(move.rule, answers)
  end
  return move
end

-- In a loop, an `at` and the end of a pass are true for one moment only.
local function is_passing_point(agent)
  for _, level in ipairs(playheads.is_looping(agent) and facts.levels(agent) or {}) do
    for _, rule in ipairs(level.rules) do
      if rule.def.at and playheads.is_at(agent, rule) then
        return true
      end
    end
  end
  return playheads.has_ended_pass(agent)
end

local function asks_in_any_case(agent)
  return facts.is_exact(agent)
    or agent.outer.is_settling
    or agent.must_ask
    or next(agent.offered)
    or is_passing_point(agent)
end

-- True if the machine would move with no help from `when` functions. Those of a death are asked
-- after a message.
local function would_move(agent, answers)
  function answers.asks_for(candidate)
    return agent.has_news and waiting.is_death(agent, candidate)
  end
  local move = find_winner(agent, answers)
  answers.asks_for = nil
  return move ~= nil and not waiting.holds(agent, move)
end

-- The winner, unless no function is to be asked and nothing would move without them. A function
-- may ask for a change, so that is tested afresh each time.
local function choose(agent)
  local is_held, answers = waiting.is_held(agent), {}
  if not (is_held or agent.changes[1]) then
    requests.note_decision(agent)
  end
  local must_ask = agent.changes[1] or not is_held and asks_in_any_case(agent)
  if not (must_ask or would_move(agent, answers) or agent.changes[1]) then
    return nil
  end
  agent.must_ask = false
  return not agent.outer.leaving and find_winner(agent, answers) or nil
end

local function decide(agent)
  local was_held, move = waiting.is_held(agent), choose(agent)
  local has_change, had_offers = agent.changes[1] ~= nil, next(agent.offered) ~= nil
  agent.has_news = false
  if not (move or was_held) then
    agent.catches_up_to = nil
  elseif move and not has_change then
    if waiting.holds(agent, move) or waiting.begin(agent, move) then
      move = nil
    elseif updates.is_owed(agent) then
      return "owes an update"
    end
  end
  agent.changes, agent.offered = {}, {}
  if move then
    moves.apply(agent, move)
  end
  return move ~= nil or has_change or had_offers
end

-- Makes one decision. True if anything came of it.
function decisions.make(agent)
  local result = not agent.outer.gone and handlers.as_one_step(agent.home, decide, agent)
  if result == "owes an update" then
    updates.run_early(agent)
  end
  return result and true
end

return decisions
