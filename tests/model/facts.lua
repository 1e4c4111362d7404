-- What is true of the reference model's agent now. Nothing here changes anything.
--
-- Throughout the model, an "agent" is one running machine: the outer machine or a layer. Its
-- `outer` is the outer machine, which has all that they share, such as the clock.
local amounts = require "model.amounts"
local clock = require "model.clock"
local graph = require "model.graph"
local playheads = require "model.playheads"
local splitmix = require "model.splitmix"

local facts = {}

local MICROSECOND = 705 -- flicks

-- Sorts by priority, and keeps the order of equals.
function facts.rank(list)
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

function facts.is_exact(agent)
  return agent.outer.graph.def.timing == "exact"
end

function facts.time_in(agent, state)
  return agent.outer.clock - agent.entered[state]
end

function facts.end_of_seconds(agent)
  return playheads.reaches(agent, agent.leaf, playheads.length(agent))
end

-- The reading at which a rule's `after` is over. Rounding must not part it from the leaf's end.
function facts.end_of_after(agent, rule)
  local after = amounts.time(agent, rule.def.after)
  local time = agent.entered[rule.state or agent.leaf] + after
  local leaf_end = after > 0 and graph.has_length(agent.leaf) and facts.end_of_seconds(agent)
  return leaf_end and math.abs(time - leaf_end) <= MICROSECOND and leaf_end or time
end

-- True at the end of a tick of which the agent has had a part.
function facts.is_at_end_of_tick(outer)
  local keeper = clock.keeper(outer)
  return keeper.phase == "end"
    and outer.clock == clock.reading_at(outer, keeper.now)
    and clock.has_run(outer)
end

-- In a decision, the triggers that were offered to that machine still count as set.
function facts.param(agent, name)
  local outer = agent.outer
  return outer.deciding and outer.deciding.offered[name] or outer.params[name]
end

-- The agent's next random number, and what its generator becomes if that is used.
function facts.next_random(agent)
  return splitmix.next(agent.outer.generator or splitmix.from_seed(agent.outer.number))
end

-- The machine, then each active state from the outermost inwards.
function facts.levels(agent)
  local levels = { agent.graph }
  for depth, state in ipairs(agent.leaf.path) do
    levels[depth + 1] = state
  end
  return levels
end

-- The leaf that a change, rule or transit to a state ends in.
function facts.leaf_of(agent, state)
  if not state.start then
    return state
  end
  return agent.parked[state] and agent.parked[state].leaf
    or state.def.history and agent.last_leaf[state]
    or facts.leaf_of(agent, state.start)
end

-- The innermost active state that defers the message.
function facts.deferring_state(agent, name)
  local innermost
  for _, state in ipairs(agent.leaf.path) do
    innermost = graph.contains(state.def.defer, name) and state or innermost
  end
  return innermost
end

-- Layers

-- The agent, then each layer that runs below it, in the order of their turns.
function facts.with_layers(agent, list)
  list = list or {}
  list[#list + 1] = agent
  for _, layer in ipairs(agent.layers) do
    facts.with_layers(layer, list)
  end
  return list
end

function facts.running_layer(agent, name)
  for _, layer in ipairs(facts.with_layers(agent.outer)) do
    if layer.layer_name == name then
      return layer
    end
  end
end

-- The machine that a name reaches, or nil if that is not running, and the name within it.
function facts.resolve(agent, name)
  local first, rest = name:match("^(.-)%.(.*)$")
  if not first then
    return agent, name
  elseif first == "parent" then
    return assert(agent.parent, "no parent"), rest
  end
  assert(agent.outer.graph.layer_names[first], "unknown layer")
  return facts.running_layer(agent, first), rest
end

-- Tags

-- `update` sees the windows of the time just before.
function facts.tags(agent)
  local tags, reading = {}, agent.outer.clock - (agent.outer.is_updating and 1 or 0)
  for tag in pairs(agent.leaf.tags) do
    tags[tag] = true
  end
  for _, state in ipairs(agent.leaf.path) do
    for _, window in ipairs(state.windows) do
      local time = math.max(0, playheads.position(agent, state, reading))
      local is_open = amounts.time(agent, window.from) <= time
        and not (window.to and amounts.time(agent, window.to) <= time)
      tags[window.tag] = tags[window.tag] or is_open or nil
    end
  end
  return tags
end

function facts.has(agent, name)
  local target, tag = facts.resolve(agent, name)
  assert(not target or target.graph.known_tags[tag], "unknown tag")
  return target ~= nil and target.is_running and facts.tags(target)[tag] == true
end

function facts.is(agent, name)
  local target, state = facts.resolve(agent, name)
  return target ~= nil
    and target.is_running
    and graph.within(target.leaf, (assert(target.graph.states[state], "unknown state")))
end

-- Requests

function facts.active(agent, name)
  for _, request in ipairs(agent.active) do
    if request.name == name then
      return request
    end
  end
end

function facts.reached(agent, request)
  return agent.leaf.tags[request.name] == true
end

function facts.holds(agent, request)
  return (request.kind == "job" or request.kind == "state") and facts.reached(agent, request)
end

-- Finishing

-- The state's first cue that has not fired, and the reading of the clock at which it is due.
function facts.next_cue(agent, state)
  for _, cue in ipairs(state.cues) do
    if not agent.fired[cue] then
      return cue, playheads.reaches(agent, state, amounts.time(agent, cue.at))
    end
  end
  return nil, math.huge
end

-- The cue to fire next: by time, and then from the outermost state inwards.
function facts.due_cue(agent)
  local first, first_time = nil, agent.outer.clock + 1
  for _, state in ipairs(agent.leaf.path) do
    local cue, time = facts.next_cue(agent, state)
    if time < first_time then
      first, first_time = cue, time
    end
  end
  return first
end

local function keeps_its_leaf(layer)
  for _, member in ipairs(facts.with_layers(layer)) do
    if facts.due_cue(member) then
      return true
    end
  end
  return layer.graph.has_final_child
    and not (layer.leaf.path[1].def.final and facts.finished(layer))
end

-- In `enter` and `exit`, a layer that has an end keeps its leaf although it is not running.
local function is_kept_by(agent, listed)
  for _, layer in ipairs(agent.layers) do
    if layer.host == agent.leaf and layer.layer_name == listed.name then
      return keeps_its_leaf(layer)
    end
  end
  return listed.graph.has_final_child
end

function facts.finished(agent)
  for _, listed in ipairs(agent.leaf.layers) do
    if is_kept_by(agent, listed) then
      return false
    end
  end
  return agent.outer.clock >= facts.end_of_seconds(agent)
    and (not agent.leaf.def.run or agent.run_over)
    and agent.outer.clock >= agent.busy_until
    and not facts.due_cue(agent)
end

-- A parent with final children has finished once one of those has. `state` is nil for the machine.
function facts.finished_for(agent, state)
  if
    state
    and state.has_final_child
    and not (agent.leaf.def.final and agent.leaf.parent == state)
  then
    return false
  end
  return facts.finished(agent)
end

return facts
