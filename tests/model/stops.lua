-- The reference model's stops: the readings of its clock at which an agent has a turn.
local amounts = require "model.amounts"
local facts = require "model.facts"
local playheads = require "model.playheads"
local triggers = require "model.triggers"

local stops = {}

local function add_times_of(agent, add)
  add(facts.end_of_seconds(agent))
  add(agent.busy_until)
  add(agent.run_wait and agent.run_wait.due)
  for _, request in ipairs(agent.active) do
    add(request.deadline, not request.called)
  end
  for _, level in ipairs(facts.levels(agent)) do
    for _, rule in ipairs(level.rules) do
      add(facts.end_of_after(agent, rule))
      add(agent.since[rule] and agent.since[rule] + amounts.time(agent, rule.def.steady))
      if rule.def.at then
        add(playheads.reaches(agent, agent.leaf, playheads.point_of_rule(agent, rule)))
      end
    end
  end
  for _, state in ipairs(agent.leaf.path) do
    add((select(2, facts.next_cue(agent, state))))
    for _, window in ipairs(state.windows) do
      local opens = playheads.reaches(agent, state, amounts.time(agent, window.from))
      add(opens)
      if window.to and opens <= agent.outer.clock then
        add(playheads.reaches(agent, state, amounts.time(agent, window.to)))
      end
    end
  end
  add(agent.graph.reads_fade and playheads.end_of_fade(agent))
end

-- It is the present reading if a request or a trigger is overdue, and has now had its decision.
function stops.next(outer)
  local first = math.huge
  local function add(time, may_be_overdue)
    if time and time > outer.clock then
      first = math.min(first, time)
    elseif may_be_overdue then
      first = outer.clock
    end
  end
  for _, agent in ipairs(facts.with_layers(outer)) do
    add_times_of(agent, add)
  end
  for _, message in ipairs(outer.mail) do
    add(message.due)
  end
  for _, trigger in pairs(outer.triggers) do
    -- The turn in which it expired would run the `update` that sets it again, and so for ever.
    add(trigger.expires, triggers.has_had_its_chance(trigger) and not trigger.set_in_exact_update)
  end
  return first
end

return stops
