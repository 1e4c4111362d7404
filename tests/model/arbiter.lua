-- The reference model's decision: every candidate and every route, afresh each time.
-- It calls no handler. Where it needs a `when` function, it returns that question instead, and is
-- run again with the answer.
local graph = require "model.graph"

local arbiter = {}

local NONE = {}
local BELOW_EVERYTHING = -math.huge

-- Sorts by priority, and keeps the order of equals.
local function rank(list)
  local ranked = {}
  for _, item in ipairs(list) do
    local place = #ranked + 1
    while place > 1 and ranked[place - 1].priority < item.priority do
      ranked[place] = ranked[place - 1]
      place = place - 1
    end
    ranked[place] = item
  end
  return ranked
end
arbiter.rank = rank

function arbiter.active(agent, name)
  for _, request in ipairs(agent.active) do
    if request.name == name then
      return request
    end
  end
end

function arbiter.reached(agent, request)
  return agent.leaf.tags[request.name] == true
end

function arbiter.holds(agent, request)
  return (request.kind == "job" or request.kind == "state") and arbiter.reached(agent, request)
end

function arbiter.finished(agent)
  local def = agent.leaf.def
  return agent.clock - agent.entered[agent.leaf] >= graph.flicks(def.seconds)
    and (not def.run or agent.run_over)
    and agent.clock >= agent.busy_until
end

-- The leaf that a change, rule or transit to a state ends in.
function arbiter.leaf_of(agent, state)
  if not state.start then
    return state
  end
  return state.def.history and agent.last_leaf[state] or arbiter.leaf_of(agent, state.start)
end

-- How many outer states stay active in a move. `named` is entered even if it is active.
function arbiter.kept(from, to, named)
  local depth = 0
  while from.path[depth + 1] == to.path[depth + 1] and to.path[depth + 1] ~= named do
    depth = depth + 1
  end
  return depth
end

local function allowed(agent, leaf)
  return leaf.allowed_in[agent.chosen_subset] ~= false
end

local function keeps_holds(agent, priority, leaf)
  for _, request in ipairs(agent.active) do
    if arbiter.holds(agent, request) and priority <= request.priority then
      if not leaf.tags[request.name] then
        return false
      end
    end
  end
  return true
end

local function meets_condition(agent, state)
  for _, name in ipairs(state.def.condition or NONE) do
    if arbiter.active(agent, name) then
      return true
    end
  end
  return #(state.def.condition or NONE) == 0
end

-- A function that has not been asked counts as true here.
local function may_be_true(agent, node, answers)
  if node.expression then
    return node.expression(agent.params)
  end
  return answers[node] ~= false
end

local function unasked(node, answers)
  return node.question and answers[node] == nil and node or nil
end

local function meets_conditions(agent, from, to, named)
  for depth = arbiter.kept(from, to, named) + 1, #to.path do
    if not meets_condition(agent, to.path[depth]) then
      return false
    end
  end
  return true
end

local function may_enter(agent, from, to, named, answers)
  for depth = arbiter.kept(from, to, named) + 1, #to.path do
    if not may_be_true(agent, to.path[depth], answers) then
      return false
    end
  end
  return true
end

-- From the outside in, as far as the first `when` that is false.
local function first_unasked(agent, from, to, named, answers)
  for depth = arbiter.kept(from, to, named) + 1, #to.path do
    local state = to.path[depth]
    if unasked(state, answers) or not may_be_true(agent, state, answers) then
      return unasked(state, answers)
    end
  end
end

-- All that binds a direct move, short of any `when`.
local function may_end_in(agent, priority, from, to, named)
  return keeps_holds(agent, priority, to)
    and allowed(agent, to)
    and meets_conditions(agent, from, to, named)
end

local function may_step(agent, request, from, to, answers)
  return (allowed(agent, to) or not allowed(agent, from))
    and keeps_holds(agent, request.priority, to)
    and meets_conditions(agent, from, to, to)
    and may_enter(agent, from, to, to, answers)
end

-- Breadth first, with each state's edges in order: the first route found is the one defined.
local function search(agent, request, origin, answers)
  local queue, seen = { { leaf = origin } }, { [origin] = true }
  for _, at in ipairs(queue) do
    if at.leaf.tags[request.name] and allowed(agent, at.leaf) then
      local route = {}
      while at.edge do
        table.insert(route, 1, at.edge)
        at = at.before
      end
      return route
    end
    for _, edge in ipairs(at.leaf.edges) do
      if not seen[edge.to] and may_step(agent, request, at.leaf, edge.to, answers) then
        seen[edge.to] = true
        queue[#queue + 1] = { leaf = edge.to, edge = edge, before = at }
      end
    end
  end
end

local function question_along(agent, origin, route, answers)
  for step, edge in ipairs(route or NONE) do
    local from = step == 1 and origin or route[step - 1].to
    local question = first_unasked(agent, from, edge.to, edge.to, answers)
    if question then
      return question
    end
  end
end

-- A list of edges, or nil; and the first question that it depends on.
function arbiter.route(agent, request, origin, answers)
  local route = search(agent, request, origin, answers)
  local question = question_along(agent, origin, route, answers)
  local twin = agent.graph.states[(request.twins or NONE)[origin.name]]
  if twin and may_end_in(agent, request.priority, origin, twin, twin) then
    local onward = search(agent, request, twin, answers)
    question = question or question_along(agent, twin, onward, answers)
    if onward and (not route or #onward < #route) then
      question = question or first_unasked(agent, origin, twin, twin, answers)
      table.insert(onward, 1, { to = twin, twin = true })
      route = may_enter(agent, origin, twin, twin, answers) and onward or route
    end
  end
  return route, question
end

local function excepted(agent, rule)
  for _, tag in ipairs(rule.def.unless or NONE) do
    if agent.leaf.tags[tag] then
      return true
    end
  end
  return false
end

local function is_steady(rule)
  return graph.flicks(rule.def.steady) > 0
end

local function watch_steady_rules(agent, ranked, answers)
  for _, candidate in ipairs(ranked) do
    local rule = candidate.rule
    if rule and is_steady(rule) then
      if not excepted(agent, rule) and unasked(rule, answers) then
        return rule
      end
      local is_true = not excepted(agent, rule) and may_be_true(agent, rule, answers)
      agent.since[rule] = is_true and (agent.since[rule] or agent.clock) or nil
    end
  end
end

local function rule_is_ready(agent, rule, answers)
  local def = rule.def
  local target_active = graph.within(agent.leaf, agent.graph.states[def.to])
  local since = agent.since[rule]
  return not excepted(agent, rule)
    and not (target_active and rule.state ~= agent.leaf and not def.restart)
    and (not def.finished or arbiter.finished(agent))
    and agent.clock - agent.entered[rule.state or agent.leaf] >= graph.flicks(def.after)
    and may_be_true(agent, rule, answers)
    and (not is_steady(rule) or since and agent.clock - since >= graph.flicks(def.steady))
end

local function candidates(agent)
  local list = {}
  for _, request in ipairs(agent.active) do
    list[#list + 1] = { cause = "request", priority = request.priority, request = request }
  end
  local say = rank(agent.says)[1]
  if say then
    list[#list + 1] =
      { cause = "change", priority = say.priority, name = say.name, data = say.data }
  end
  for depth = 0, #agent.leaf.path do
    for _, rule in ipairs((agent.leaf.path[depth] or agent.graph).rules) do
      local priority = rule.def.priority or 0
      list[#list + 1] = { cause = "rule", priority = priority, name = rule.def.to, rule = rule }
    end
  end
  local transit = agent.leaf.def.transit
  if transit then
    list[#list + 1] = { cause = "transit", priority = BELOW_EVERYTHING, name = transit }
  end
  return rank(list)
end

-- Each of these answers "moves", "waits" or nothing; or "asks" and the question.
local try = {}

function try.request(agent, move, answers)
  local request = move.request
  if arbiter.reached(agent, request) then
    return
  end
  local route, question = arbiter.route(agent, request, agent.leaf, answers)
  if question then
    return "asks", question
  elseif route then
    local edge = route[1]
    move.named, move.to, move.twin, move.data = edge.to, edge.to, edge.twin, request.data
    local at_once = edge.twin or request.interrupt and not edge.transit
    return (at_once or arbiter.finished(agent)) and "moves" or "waits"
  end
end

local function aim(agent, move)
  move.named = agent.graph.states[move.name]
  move.to = arbiter.leaf_of(agent, move.named)
  return move.to, move.named
end

function try.change(agent, move, answers)
  local from, to, named = agent.leaf, aim(agent, move)
  if may_end_in(agent, move.priority, from, to, named) then
    local question = move.rule and unasked(move.rule, answers)
      or first_unasked(agent, from, to, named, answers)
    if question then
      return "asks", question
    end
    return may_enter(agent, from, to, named, answers) and "moves"
  end
end

function try.rule(agent, move, answers)
  if rule_is_ready(agent, move.rule, answers) then
    return try.change(agent, move, answers)
  end
end

function try.transit(agent, move)
  return arbiter.finished(agent)
    and keeps_holds(agent, move.priority, (aim(agent, move)))
    and "moves"
end

-- The move, or nil; or nil and a state or rule whose `when` function must be asked first.
function arbiter.decide(agent, answers)
  local ranked = candidates(agent)
  local pending = watch_steady_rules(agent, ranked, answers)
  if pending then
    return nil, pending
  end
  local requests_blocked = false
  for _, move in ipairs(ranked) do
    local brought = move.request and move.request.brought
    if not (move.request and requests_blocked) or brought then
      local verdict, question = try[move.cause](agent, move, answers)
      if verdict == "asks" then
        return nil, question
      elseif verdict == "moves" and not (move.request and requests_blocked) then
        return move
      elseif verdict == "waits" and brought then
        return nil
      end
      requests_blocked = requests_blocked or verdict == "waits"
    end
  end
end

return arbiter
