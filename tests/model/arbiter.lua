-- The reference model's decision: every candidate and every route, afresh each time.
-- It calls no handler. Where it needs a `when` function, it returns that question instead, and is
-- run again with the answer.
local admission = require "model.admission"
local amounts = require "model.amounts"
local facts = require "model.facts"
local graph = require "model.graph"
local playheads = require "model.playheads"
local priority = require "model.priority"
local routes = require "model.routes"

local arbiter = {}

local BELOW_EVERYTHING = -math.huge

local function excepted(agent, rule)
  for _, tag in ipairs(rule.def.unless or {}) do
    if facts.has(agent, tag) then
      return true
    end
  end
  return false
end

local function is_steady(rule)
  return amounts.takes_time(rule.def.steady)
end

local function watch_steady_rules(agent, ranked, answers)
  for _, candidate in ipairs(ranked) do
    local rule = candidate.rule
    if rule and is_steady(rule) then
      answers.candidate = candidate
      if excepted(agent, rule) then
        agent.since[rule] = nil
      elseif admission.unasked(rule, answers) then
        return rule
      elseif not admission.is_left_out(rule, answers) then
        local is_true = admission.may_be_true(agent, rule, answers)
        agent.since[rule] = is_true and (agent.since[rule] or agent.outer.clock) or nil
      end
    end
  end
end

local function rule_is_ready(agent, rule, answers)
  local def = rule.def
  local target_active = graph.within(agent.leaf, agent.graph.states[def.to])
  local since, steady = agent.since[rule], amounts.time(agent, def.steady)
  return not excepted(agent, rule)
    and not (target_active and rule.state ~= agent.leaf and not def.restart)
    and (not def.finished or facts.finished_for(agent, rule.state))
    and agent.outer.clock >= facts.end_of_after(agent, rule)
    and (not def.at or playheads.is_at(agent, rule))
    and amounts.value(agent, def.weight) ~= 0
    and admission.may_be_true(agent, rule, answers)
    and (not is_steady(rule) or since and agent.outer.clock - since >= steady)
end

-- Fills in where a candidate that names a state leads from a leaf, and at which priority.
function arbiter.aim(agent, from, move, name, own_priority)
  move.named = assert(agent.graph.states[name], "unknown state")
  move.to = facts.leaf_of(agent, move.named)
  move.priority, move.is_special = priority.raised(agent, from, move.named, own_priority or 0)
  return move
end

-- The pending change with the highest priority. Among equals, that of an `on` table comes first.
local function best_change(agent)
  local moves = {}
  for _, from_table in ipairs({ true, false }) do
    for _, change in ipairs(agent.changes) do
      if (change.from_table or false) == from_table then
        local move = { cause = "change", data = change.data, origin = change.origin }
        move.force, move.from_table, move.triggers = change.force, from_table, change.triggers
        move.effects = change.effects
        moves[#moves + 1] = arbiter.aim(agent, agent.leaf, move, change.name, change.priority)
      end
    end
  end
  return facts.rank(moves)[1]
end

local function candidates(agent)
  local list, leaf = {}, agent.leaf
  for _, request in ipairs(agent.active) do
    list[#list + 1] = { cause = "request", priority = request.priority, request = request }
  end
  local change = best_change(agent)
  if change then
    table.insert(list, change.from_table and 1 or #list + 1, change)
  end
  for _, level in ipairs(facts.levels(agent)) do
    for _, rule in ipairs(level.rules) do
      local move = { cause = "rule", rule = rule, origin = rule.state, effects = rule.def }
      list[#list + 1] = arbiter.aim(agent, leaf, move, rule.def.to, rule.def.priority)
    end
  end
  if leaf.def.transit then
    local move = { cause = "transit", origin = leaf }
    list[#list + 1] = arbiter.aim(agent, leaf, move, leaf.def.transit)
    move.priority = BELOW_EVERYTHING
  end
  return facts.rank(list)
end

-- Each of these answers "moves", "waits" or nothing; or "asks" and the question.
local try = {}

function try.request(agent, move, answers)
  local request = move.request
  if facts.reached(agent, request) then
    return
  end
  local route, question = routes.find(agent, request, agent.leaf, answers)
  if question then
    return "asks", question
  elseif route then
    local edge = route[1]
    move.named, move.to, move.twin, move.data = edge.to, edge.to, edge.twin, request.data
    if not priority.refuses(agent, agent.leaf, move) then
      local at_once = edge.twin or request.interrupt and not edge.transit
      return (at_once or facts.finished(agent)) and "moves" or "waits"
    end
  end
end

function try.change(agent, move, answers)
  local from, to, named, guard = agent.leaf, move.to, move.named, move.rule or move.table
  if
    not priority.refuses(agent, from, move)
    and admission.may_end_in(agent, move.priority, from, to, named)
  then
    local question = guard and admission.unasked(guard, answers)
      or admission.first_unasked(agent, from, to, named, answers)
    if question then
      return "asks", question
    end
    return admission.may_enter(agent, from, to, named, answers) and "moves"
  end
end

function try.rule(agent, move, answers)
  if rule_is_ready(agent, move.rule, answers) then
    return try.change(agent, move, answers)
  end
end

function try.transit(agent, move)
  return facts.finished(agent) and admission.keeps_holds(agent, move.priority, move.to) and "moves"
end

-- True if the request that brought the agent here waits, and has at least that priority; or a
-- question, as below.
local function is_blocked(agent, least_priority, answers)
  for _, request in ipairs(agent.active) do
    if request.brought and request.priority >= least_priority then
      local move = { request = request, priority = request.priority }
      answers.candidate = move
      local verdict, question = try.request(agent, move, answers)
      return verdict == "waits", question
    end
  end
  return false
end

-- The candidate at `first` is a weighted rule that can move. This draws among those of its list.
local function draw(agent, ranked, first, answers)
  local entrants, total = {}, 0
  for place = first, #ranked do
    local move, rule = ranked[place], ranked[place].rule
    if rule and rule.def.weight and rule.state == ranked[first].rule.state then
      local is_out, question = is_blocked(agent, move.priority, answers)
      if not (is_out or question) then
        local verdict
        answers.candidate = move
        verdict, question = try.rule(agent, move, answers)
        is_out = verdict ~= "moves"
      end
      if question then
        return nil, question
      elseif not is_out then
        total = total + amounts.value(agent, rule.def.weight)
        entrants[#entrants + 1], move.sum = move, total
      end
    end
  end
  local number = facts.next_random(agent)
  for place, move in ipairs(entrants) do
    if move.sum > number * total or place == #entrants then
      return move
    end
  end
end

-- The move, or nil; or nil and a state or rule whose `when` function must be asked first.
function arbiter.decide(agent, answers)
  local ranked = candidates(agent)
  local pending = watch_steady_rules(agent, ranked, answers)
  if pending then
    return nil, pending
  end
  local requests_blocked = false
  for place, move in ipairs(ranked) do
    local brought = move.request and move.request.brought
    if not (move.request and requests_blocked) or brought then
      answers.candidate = move
      local verdict, question = try[move.cause](agent, move, answers)
      if verdict == "asks" then
        return nil, question
      elseif verdict == "moves" and move.rule and move.rule.def.weight then
        return draw(agent, ranked, place, answers)
      elseif verdict == "moves" and not (move.request and requests_blocked) then
        return move
      elseif verdict == "waits" and brought then
        return nil
      end
      requests_blocked = requests_blocked or verdict == "waits"
    end
  end
end

-- True if an `on` table takes its message; or nil and a question, as above.
function arbiter.table_takes(agent, item, answers)
  local def = item.def
  if excepted(agent, item) or not admission.may_be_true(agent, item, answers) then
    return false
  elseif not def.to then
    return not admission.unasked(item, answers), admission.unasked(item, answers)
  end
  local move = { table = item, origin = item.state, force = def.force }
  arbiter.aim(agent, agent.leaf, move, def.to, def.priority)
  if priority.refuses(agent, agent.leaf, move) then
    return false
  end
  local is_out, first_question = is_blocked(agent, move.priority + 1, answers)
  if is_out or first_question then
    return false, first_question
  end
  local verdict, question = try.change(agent, move, answers)
  return verdict == "moves", question
end

return arbiter
