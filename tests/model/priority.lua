-- The reference model's `priority` and `final` of states: easy to enter, and hard to leave.
local facts = require "model.facts"
local graph = require "model.graph"

local priority = {}

local FINAL = 2 ^ 40 -- above any priority that can be written

-- True for the end of an outer machine. In a layer, `final` only marks the end.
function priority.ends_machine(agent, state)
  return state.def.final and not state.parent and not agent.parent or false
end

-- The priority of a candidate that names a state from a leaf, and whether a state had a part in it.
function priority.raised(agent, from, named, own)
  local raised, is_special, lift = own, false, 0
  for _, state in ipairs(named.path) do
    if state == named or not graph.within(from, state) then
      if priority.ends_machine(agent, state) then
        is_special, lift = true, FINAL
      end
      if state.def.priority then
        raised, is_special = math.max(raised, state.def.priority), true
      end
    end
  end
  return lift + raised, is_special
end

-- `move.origin` is the state whose rule, entry, transit or handler made the candidate.
local function protects(agent, state, move)
  if move.force or move.origin and graph.within(move.origin, state) then
    return false
  elseif priority.ends_machine(agent, state) then
    return true
  elseif not state.def.priority then
    return false
  elseif
    (move.request or move.rule and move.rule.def.finished) and facts.finished_for(agent, state)
  then
    return false
  elseif graph.within(move.named, state) then
    return move.priority < state.def.priority
  end
  return move.priority <= state.def.priority
end

-- True if the leaf `from`, or a state around it, refuses the move.
function priority.refuses(agent, from, move)
  for _, state in ipairs(from.path) do
    if protects(agent, state, move) then
      return true
    end
  end
  return false
end

return priority
