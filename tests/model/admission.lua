-- The reference model's tests of whether a state may be entered: subsets, holds, `condition` and
-- `when`. `answers` holds what `when` functions have said in this decision.
local facts = require "model.facts"
local graph = require "model.graph"

local admission = {}

local NONE = {}

function admission.allowed(agent, leaf)
  return leaf.allowed_in[agent.chosen_subset] ~= false
end

function admission.keeps_holds(agent, priority, leaf)
  for _, request in ipairs(agent.active) do
    if facts.holds(agent, request) and priority <= request.priority then
      if not leaf.tags[request.name] then
        return false
      end
    end
  end
  return true
end

local function meets_condition(agent, state)
  for _, name in ipairs(state.def.condition or NONE) do
    if facts.active(agent, name) then
      return true
    end
  end
  return #(state.def.condition or NONE) == 0
end

-- True for a function that this decision may not ask for the candidate that is being tried.
-- It counts as false.
function admission.is_left_out(node, answers)
  return node.question and answers.asks_for and not answers.asks_for(answers.candidate)
end

-- A function that is still to be asked counts as true here.
function admission.may_be_true(agent, node, answers)
  if node.expression then
    return node.expression(agent)
  end
  return answers[node] ~= false and not admission.is_left_out(node, answers)
end

function admission.unasked(node, answers)
  local is_open = node.question and answers[node] == nil
  return is_open and not admission.is_left_out(node, answers) and node or nil
end

function admission.meets_conditions(agent, from, to, named)
  for depth = graph.kept(from, to, named) + 1, #to.path do
    if not meets_condition(agent, to.path[depth]) then
      return false
    end
  end
  return true
end

function admission.may_enter(agent, from, to, named, answers)
  for depth = graph.kept(from, to, named) + 1, #to.path do
    if not admission.may_be_true(agent, to.path[depth], answers) then
      return false
    end
  end
  return true
end

-- From the outside in, as far as the first `when` that is false.
function admission.first_unasked(agent, from, to, named, answers)
  for depth = graph.kept(from, to, named) + 1, #to.path do
    local state = to.path[depth]
    if admission.unasked(state, answers) or not admission.may_be_true(agent, state, answers) then
      return admission.unasked(state, answers)
    end
  end
end

-- All that binds a direct move, short of any `when`.
function admission.may_end_in(agent, priority, from, to, named)
  return admission.keeps_holds(agent, priority, to)
    and admission.allowed(agent, to)
    and admission.meets_conditions(agent, from, to, named)
end

return admission
