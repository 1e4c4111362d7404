-- When a machine of the reference model waits for a frame, and how a cycle makes up for that.
local amounts = require "model.amounts"
local clock = require "model.clock"
local facts = require "model.facts"
local graph = require "model.graph"
local priority = require "model.priority"
local triggers = require "model.triggers"

local waiting = {}

-- What never waits

function waiting.is_death(agent, move)
  local top = move.rule and move.to.path[1]
  return top and top ~= agent.leaf.path[1] and priority.ends_machine(agent, top)
end

local function uses_trigger(agent, move)
  for name in pairs(move.rule and move.triggers or {}) do
    if triggers.can_be_used(agent.outer, name) or agent.offered[name] then
      return true
    end
  end
  return false
end

-- True while a wait or a pause holds the machine's ordinary moves.
function waiting.is_held(agent)
  return not agent.outer.is_settling and (agent.is_waiting or clock.stands_still(agent.outer))
end

function waiting.holds(agent, move)
  return waiting.is_held(agent)
    and not waiting.is_death(agent, move)
    and (clock.stands_still(agent.outer) or not uses_trigger(agent, move))
end

-- Loops. `agent.left_in` has the span in which a rule or transit last left each state.

local function closes_loop(agent, move)
  if move.request then
    return false
  end
  for depth = graph.kept(agent.leaf, move.to, move.named) + 1, #move.to.path do
    if agent.left_in[move.to.path[depth]] == agent.outer.span then
      return true
    end
  end
  return false
end

local function has_run_out(agent, move)
  if move.rule and amounts.time(agent, move.rule.def.after) > 0 then
    return true
  end
  local has_lasted = facts.time_in(agent, agent.leaf) > 0 and not agent.has_waited
  return has_lasted and (move.cause == "transit" or move.rule.def.finished or move.rule.def.at)
end

-- Called just before each move.
function waiting.note_move(agent, move, kept)
  if (move.rule or move.cause == "transit") and not has_run_out(agent, move) then
    for depth = kept + 1, #agent.leaf.path do
      agent.left_in[agent.leaf.path[depth]] = agent.outer.span
    end
  end
  agent.moved_in = agent.outer.tick_number
end

-- Cycles

local function is_part_of_cycle(agent, move)
  local queue, is_queued = { move.to }, { [move.to] = true }
  local function follow(name)
    local leaf = name and graph.start_leaf(agent.graph.states[name])
    if leaf and not is_queued[leaf] then
      queue[#queue + 1], is_queued[leaf] = leaf, true
    end
  end
  for _, leaf in ipairs(queue) do
    follow(leaf.def.transit)
    for depth = 0, #leaf.path do
      for _, rule in ipairs((leaf.path[depth] or agent.graph).rules) do
        local def = rule.def
        follow(not def.when and (def.after or def.finished or def.at) and def.to)
      end
    end
  end
  return not move.request and is_queued[agent.leaf] == true
end

-- The reading from which the new state's time counts. The wait began when this leaf was entered.
function waiting.time_of_entry(agent, move)
  local catches_up = agent.catches_up_to == move.to and (move.rule or move.cause == "transit")
  return catches_up and agent.moved_at or agent.outer.clock
end

-- New states

local function only_chooses(leaf)
  for _, rule in ipairs(leaf.def.update and {} or leaf.rules) do
    local def = rule.def
    if not (def.when or def.unless or def.after or def.steady or def.finished or def.at) then
      return true
    end
  end
  return false
end

local function awaits_first_update(agent)
  local has_update = false
  for _, level in ipairs(facts.levels(agent)) do
    has_update = has_update or level.def.update ~= nil
  end
  return has_update and not agent.updated_at and agent.updated_in ~= agent.outer.tick_number
end

-- `tick` is the one in which the wait cannot end, if there is such a tick.
local function wait(agent, tick)
  agent.is_waiting, agent.has_waited, agent.waits_out, agent.home.has_waited =
    true, true, tick, true
  return true
end

-- Makes the machine wait, if the winner of its decision has to. True if so.
function waiting.begin(agent, move)
  local outer = agent.outer
  if outer.is_settling or agent.leaf.def.is_step then
    return false
  elseif waiting.is_death(agent, move) or uses_trigger(agent, move) then
    return false
  elseif closes_loop(agent, move) then
    return wait(agent, outer.tick_number)
  elseif facts.is_exact(agent) or agent.moved_at < outer.clock then
    return false
  elseif not agent.came_from then
    return awaits_first_update(agent) and wait(agent, nil)
  elseif agent.moved_in ~= outer.tick_number or only_chooses(agent.leaf) then
    return false
  end
  agent.catches_up_to = is_part_of_cycle(agent, move) and move.to or nil
  return wait(agent, outer.tick_number)
end

-- Called when the state has had its chance to `update`, or is about to have it.
function waiting.release(agent)
  agent.is_waiting = agent.is_waiting and agent.waits_out == agent.outer.tick_number
end

return waiting
