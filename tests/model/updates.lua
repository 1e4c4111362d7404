-- When the reference model runs `update`, and with which `dt`.
local clock = require "model.clock"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local waiting = require "model.waiting"

local updates = {}

-- `updated_at` belongs to the stay in the leaf. It is set even if there is no handler to run.
local function run(agent, levels, length)
  local outer = agent.outer
  agent.updated_in, agent.updated_at, outer.is_updating = outer.tick_number, outer.clock, true
  for _, level in ipairs(levels) do
    if not outer.gone then
      local state = level ~= agent.graph and level or nil
      handlers.call(agent, state, "update", level.def.update, graph.seconds(length))
    end
  end
  outer.is_updating = false
end

-- Default timing

local function run_for_whole_tick(agent)
  local outer = agent.outer
  local last_reading = clock.reading_at(outer, clock.keeper(outer).finish)
  run(agent, facts.levels(agent), last_reading - outer.clock_at_start)
end

local function end_tick(agent)
  waiting.release(agent)
  if agent.updated_in ~= agent.outer.tick_number then
    run_for_whole_tick(agent)
  end
  agent.must_ask = true
  if agent.run_wait then
    agent.run_wait.must_ask = true
  end
end

-- True if the leaf may not be left by a rule, request or transit before it has had an `update`.
function updates.is_owed(agent)
  local outer = agent.outer
  if facts.is_exact(agent) or outer.is_settling or clock.stands_still(outer) then
    return false
  end
  return agent.leaf.def.update ~= nil
    and clock.keeper(outer).phase ~= "start"
    and not (agent.updated_in == outer.tick_number and agent.updated_at == outer.clock)
end

function updates.run_early(agent)
  if agent.updated_in == agent.outer.tick_number then
    run(agent, { agent.leaf }, 0)
  else
    run_for_whole_tick(agent)
  end
  agent.must_ask = true
end

-- The first step of a turn

function updates.run_due(outer, kind)
  local is_end, passed = kind == "end" and clock.has_run(outer), outer.clock - outer.updated_until
  if not facts.is_exact(outer) then
    for _, agent in ipairs(is_end and facts.with_layers(outer) or {}) do
      end_tick(agent)
    end
  elseif passed > 0 or kind == "expiry" or is_end and outer.updated_in ~= outer.tick_number then
    outer.updated_until = outer.clock
    for _, agent in ipairs(facts.with_layers(outer)) do
      waiting.release(agent)
      run(agent, facts.levels(agent), passed)
    end
  end
end

return updates
