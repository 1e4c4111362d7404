-- The reference model's `resume`. `agent.parked` has a record for each state that can go on where
-- it was left. A record is never changed, so saves can share it.
local facts = require "model.facts"
local graph = require "model.graph"
local playheads = require "model.playheads"

local parking = {}

local function has_ended(agent, state)
  local def = state.def
  local can_end = state.has_final_child
    or state == agent.leaf and not def.loop and (def.transit or graph.has_length(state))
  return can_end and facts.finished_for(agent, state)
end

-- The states that a move is about to park.
function parking.states_left(agent, kept, to)
  local states = {}
  for depth = kept + 1, #agent.leaf.path do
    local state = agent.leaf.path[depth]
    if state.def.resume and not graph.within(to, state) and not has_ended(agent, state) then
      states[#states + 1] = state
    end
  end
  return states
end

-- `layers` has the records of the layers that have just stopped, by their handles' keys.
local function record(agent, layers)
  playheads.begin_next_pass(agent)
  local leaf, clock = agent.leaf, agent.outer.clock
  local made = { leaf = leaf, times = {}, positions = {}, layers = layers, kept = {} }
  made.fired, made.notes = graph.copy(agent.fired), graph.copy(agent.notes)
  made.busy_left, made.run_over = agent.busy_until - clock, agent.run_over
  for _, state in ipairs(leaf.path) do
    made.times[state] = facts.time_in(agent, state)
    made.positions[state] = playheads.position(agent, state)
  end
  return made
end

-- A kept message goes with each parked state that holds the one which defers it.
function parking.park(agent, states, layers)
  local all_kept = graph.copy(agent.kept)
  for _, state in ipairs(states) do
    agent.parked[state] = record(agent, layers)
    for _, message in ipairs(all_kept) do
      local deferring = not message.scope and facts.deferring_state(agent, message.name)
      if deferring and graph.within(deferring, state) then
        table.insert(agent.parked[state].kept, message)
        graph.remove(agent.kept, message)
      end
    end
  end
end

-- For a layer that has run its `exit` handlers.
function parking.record_layer(layer, layers)
  local made = record(layer, layers)
  made.came_from, made.subset = layer.came_from, layer.chosen_subset
  made.last_leaf, made.parked = graph.copy(layer.last_leaf), graph.copy(layer.parked)
  for _, message in ipairs(layer.kept) do
    made.kept[#made.kept + 1] = not message.scope and message or nil
  end
  return made
end

-- The outermost state that a move resumes, and its record.
function parking.find(agent, move)
  for depth = move.twin and math.huge or #move.named.path, #move.to.path do
    local found = agent.parked[move.to.path[depth]]
    if found and found.leaf == move.to then
      return move.to.path[depth], found
    end
  end
end

local function is_older(one, other)
  return one.number < other.number
end

-- Puts back the active states from that depth inwards, which have just been entered.
function parking.resume(agent, parked, first_depth)
  local clock = agent.outer.clock
  for depth = first_depth, #agent.leaf.path do
    local state = agent.leaf.path[depth]
    local position = parked.positions[state]
    agent.entered[state] = clock - parked.times[state]
    playheads.put(agent, state, position, clock, position > 0 and position or nil)
    for _, cue in ipairs(state.cues) do
      agent.fired[cue] = parked.fired[cue]
    end
  end
  agent.busy_until, agent.run_over = clock + parked.busy_left, parked.run_over
  agent.notes = graph.copy(parked.notes)
  for _, message in ipairs(parked.kept) do
    table.insert(agent.kept, message)
  end
  table.sort(agent.kept, is_older)
end

function parking.resume_layer(layer, parked)
  layer.came_from, layer.chosen_subset = parked.came_from, parked.subset
  layer.last_leaf, layer.parked = graph.copy(parked.last_leaf), graph.copy(parked.parked)
  parking.resume(layer, parked, 1)
end

-- Those that are parked count too.
function parking.count_kept(agent)
  local count, is_counted = #agent.kept, {}
  for _, parked in pairs(agent.parked) do
    for _, message in ipairs(parked.kept) do
      count, is_counted[message] = count + (is_counted[message] and 0 or 1), true
    end
  end
  return count
end

return parking
