-- The reference model's moves, with the starting and stopping of machines and their layers.
local amounts = require "model.amounts"
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
local parking = require "model.parking"
local playheads = require "model.playheads"
local priority = require "model.priority"
local requests = require "model.requests"
local triggers = require "model.triggers"
local waiting = require "model.waiting"

local moves = {}

local function place(agent, leaf, kept, data, entered)
  agent.leaf, agent.move_data, agent.run_over, agent.busy_until = leaf, data, false, 0
  agent.run_failed, agent.next_leaf = false, nil
  agent.stay, agent.notes = agent.stay + 1, {}
  agent.moved_at, agent.updated_at = agent.outer.clock, nil
  agent.is_waiting, agent.has_waited, agent.catches_up_to = false, false, nil
  for depth, state in ipairs(leaf.path) do
    agent.last_leaf[state] = leaf
    if depth > kept then
      agent.entered[state], agent.parked[state] = entered, nil
      playheads.put(agent, state, 0, entered)
      for _, rule in ipairs(state.rules) do
        agent.since[rule] = nil
      end
      for _, cue in ipairs(state.cues) do
        agent.fired[cue] = nil
      end
    end
  end
end

-- Starts the leaf at that position. The cues up to there count as fired.
local function start_at(agent, position, since)
  playheads.put(agent, agent.leaf, position, since)
  for _, cue in ipairs(agent.leaf.cues) do
    if amounts.time(agent, cue.at) > position then
      break
    end
    agent.fired[cue] = true
  end
end

-- Puts a machine in its first state, with nothing left of an earlier life. No handler runs.
function moves.begin(agent, state, data)
  agent.entered, agent.last_leaf, agent.since, agent.fired = {}, {}, {}, {}
  agent.active, agent.changes, agent.layers = {}, {}, {}
  agent.heads, agent.parked, agent.kept, agent.fade = {}, {}, {}, nil
  agent.chosen_subset, agent.came_from = "default", nil
  agent.is_running, agent.life, agent.stay = true, {}, agent.stay or 0
  agent.left_in, agent.offered, agent.must_ask, agent.moved_in = {}, {}, false, nil
  local leaf = facts.leaf_of(agent, agent.graph.states[state or agent.graph.def.start])
  place(agent, leaf, 0, data, agent.outer.clock)
end

-- A layer's handle lasts as long as its agent. `key` names it in any agent of the same machine.
function moves.layer_handle(parent, listed)
  local outer = parent.outer
  local key = ("%s/%s %s"):format(tostring(parent.key), listed.name, tostring(listed.graph))
  outer.handles[key] = outer.handles[key]
    or setmetatable({
      home = parent.home,
      outer = outer,
      parent = parent,
      key = key,
      listed = listed,
      graph = listed.graph,
      layer_name = listed.name,
    }, getmetatable(parent))
  return outer.handles[key]
end

-- `parked` has the records of the layers that go on where they were, by their handles' keys.
local function start_layers(agent, host, parked)
  for _, listed in ipairs((host or agent.graph).layers) do
    local layer = moves.layer_handle(agent, listed)
    local record = parked and parked[layer.key]
    moves.begin(layer, record and record.leaf.name, agent.move_data)
    if record then
      parking.resume_layer(layer, record)
    end
    layer.host = host
    table.insert(agent.layers, layer)
    moves.enter(layer, 0, true, record, 0)
  end
end

-- Runs `enter` for the states that were not kept, and then starts their layers. With a `record`,
-- the layers from `resumed_depth` inwards go on where they were.
function moves.enter(agent, kept, with_machine_layers, record, resumed_depth)
  local path = agent.leaf.path
  local function parked_at(depth)
    return record and depth >= resumed_depth and record.layers
  end
  for depth = kept + 1, #path do
    handlers.call(agent, path[depth], "enter", path[depth].def.enter, agent.move_data)
  end
  if with_machine_layers and not priority.ends_machine(agent, path[1]) then
    start_layers(agent, nil, parked_at(0))
  end
  for depth = kept + 1, #path do
    start_layers(agent, path[depth], parked_at(depth))
  end
end

local function drop_scoped_messages(agent)
  local lists = { agent.outer.mail, agent.outer.from_others, agent.outer.echoes }
  for _, machine in ipairs(facts.with_layers(agent.outer)) do
    lists[#lists + 1] = machine.kept
  end
  for _, mail in ipairs(lists) do
    for index = #mail, 1, -1 do
      if mail[index].scope == agent.key then
        table.remove(mail, index)
      end
    end
  end
end

-- Stops the layers of the states that are not kept, and then runs their `exit`. With `kept` at -1
-- the machine's own layers stop too. Gives the records of those layers.
local function leave(agent, kept, runs_exit, next_name)
  local records = {}
  for index = #agent.layers, 1, -1 do
    local layer = agent.layers[index]
    if (layer.host and #layer.host.path or 0) > kept then
      records[layer.key] = parking.record_layer(layer, moves.stop(layer, runs_exit))
      table.remove(agent.layers, index)
    end
  end
  agent.coroutine, agent.run_wait = nil, nil
  for depth = runs_exit and #agent.leaf.path or 0, math.max(kept, 0) + 1, -1 do
    local state = agent.leaf.path[depth]
    handlers.call(agent, state, "exit", state.def.exit, next_name)
  end
  return records
end

-- Stops a layer, or the outer machine of an agent that is being removed.
function moves.stop(agent, runs_exit)
  local records = leave(agent, -1, runs_exit)
  drop_scoped_messages(agent)
  agent.has_left, agent.is_running = not agent.parent, not agent.parent
  requests.end_all(agent, requests.by_stopping)
  return records
end

local function tell_observer(agent, move, from)
  if agent.home.observer then
    local event = { agent = agent.outer, layer = agent.layer_name, cause = move.cause }
    event.from, event.to = from.name, move.to.name
    event.name, event.rule = move.request and move.request.name, move.rule and move.rule.number
    agent.home.observer.moved(event)
  end
end

-- The move's own, or that of the state which it names, or that of the innermost that it enters.
local function fade_of(move, kept)
  local fade = move.effects.fade or move.named.def.fade
  for depth = #move.to.path, kept + 1, -1 do
    fade = fade or move.to.path[depth].def.fade
  end
  return fade
end

-- All that happens while the old leaf is active. It adds `offset` and `entry` to the move.
local function depart(agent, move, kept)
  local outer, to, fade = agent.outer, move.to, fade_of(move, kept)
  local parked_states = parking.states_left(agent, kept, to)
  move.offset, outer.jumps = amounts.value(agent, move.effects.offset, 1), outer.jumps + 1
  playheads.begin_fade(agent, fade and amounts.time(agent, fade))
  if move.effects.weight then
    outer.generator = select(2, facts.next_random(agent))
  end
  requests.end_all(agent, requests.by_leaving, move)
  for _, request in ipairs(agent.active) do
    request.brought = request == move.request
  end
  if move.rule then
    agent.since[move.rule] = nil
  end
  waiting.note_move(agent, move, kept)
  triggers.use(agent, move.triggers)
  move.entry, agent.next_leaf = waiting.time_of_entry(agent, move), to
  local ends_machine = kept == 0 and priority.ends_machine(agent, to.path[1])
  local layers = leave(agent, ends_machine and -1 or kept, true, to.name)
  local data = handlers.call(agent, move.origin, "action", move.effects.action, move.data)
  if data ~= nil then
    move.data = data
  end
  drop_scoped_messages(agent)
  move.old_position = playheads.position(agent, agent.leaf)
  parking.park(agent, parked_states, layers)
end

local function arrive(agent, move, kept)
  local from, to, now = agent.leaf, move.to, agent.outer.clock
  local entered, busy_until = agent.entered[from], agent.busy_until
  local resumed, record = parking.find(agent, move)
  place(agent, to, kept, move.data, move.entry)
  agent.came_from, agent.must_ask = from.name, true
  if resumed then
    parking.resume(agent, record, #resumed.path)
  elseif move.twin then
    agent.entered[to], agent.busy_until = entered, busy_until
    start_at(agent, move.old_position, now)
  elseif move.offset then
    start_at(agent, playheads.point(agent, move.offset), move.entry)
  end
  moves.enter(
    agent,
    kept,
    priority.ends_machine(agent, from.path[1]),
    record,
    resumed and #resumed.path
  )
  if agent.busy_until > now and not resumed then -- A `busy` in `enter` catches up too.
    agent.busy_until = agent.busy_until - (now - move.entry)
  end
end

function moves.apply(agent, move)
  local from, to = agent.leaf, move.to
  local kept = graph.kept(from, to, move.named)
  move.effects = move.effects or {}
  depart(agent, move, kept)
  arrive(agent, move, kept)
  handlers.call(agent, nil, "moved", agent.graph.def.moved, from.name, to.name)
  tell_observer(agent, move, from)
  requests.end_all(agent, requests.by_arriving)
end

return moves
