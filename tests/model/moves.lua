-- The reference model's moves, with the starting and stopping of machines and their layers.
local facts = require "model.facts"
local graph = require "model.graph"
local handlers = require "model.handlers"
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
      agent.entered[state] = entered
      for _, rule in ipairs(state.rules) do
        agent.since[rule] = nil
      end
      for _, cue in ipairs(state.cues) do
        agent.fired[cue] = nil
      end
    end
  end
end

-- Cues up to the time already spent in a state count as fired.
function moves.skip_past_cues(agent, state)
  for _, cue in ipairs(state.cues) do
    agent.fired[cue] = cue.at <= facts.time_in(agent, state) or nil
  end
end

-- Puts a machine in its first state, with nothing left of an earlier life. No handler runs.
function moves.begin(agent, state, data)
  agent.entered, agent.last_leaf, agent.since, agent.fired = {}, {}, {}, {}
  agent.active, agent.changes, agent.layers = {}, {}, {}
  agent.chosen_subset, agent.came_from = "default", nil
  agent.is_running, agent.life, agent.stay = true, {}, agent.stay or 0
  agent.left, agent.offered, agent.must_ask = {}, {}, false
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

local function start_layers(agent, host)
  for _, listed in ipairs((host or agent.graph).layers) do
    local layer = moves.layer_handle(agent, listed)
    moves.begin(layer, nil, agent.move_data)
    layer.host = host
    table.insert(agent.layers, layer)
    moves.enter(layer, 0, true)
  end
end

-- Runs `enter` for the states that were not kept, and then starts their layers.
function moves.enter(agent, kept, with_machine_layers)
  local path = agent.leaf.path
  for depth = kept + 1, #path do
    handlers.call(agent, path[depth], "enter", path[depth].def.enter, agent.move_data)
  end
  if with_machine_layers and not priority.ends_machine(agent, path[1]) then
    start_layers(agent, nil)
  end
  for depth = kept + 1, #path do
    start_layers(agent, path[depth])
  end
end

local function drop_scoped_messages(agent)
  for _, mail in ipairs({ agent.outer.mail, agent.outer.from_others, agent.outer.echoes }) do
    for index = #mail, 1, -1 do
      if mail[index].scope == agent.key then
        table.remove(mail, index)
      end
    end
  end
end

-- Stops the layers of the states that are not kept, and then runs their `exit`. With `kept` at -1
-- the machine's own layers stop too.
local function leave(agent, kept, runs_exit, next_name)
  for index = #agent.layers, 1, -1 do
    local layer = agent.layers[index]
    if (layer.host and #layer.host.path or 0) > kept then
      moves.stop(layer, runs_exit)
      table.remove(agent.layers, index)
    end
  end
  agent.coroutine, agent.run_wait = nil, nil
  for depth = runs_exit and #agent.leaf.path or 0, math.max(kept, 0) + 1, -1 do
    local state = agent.leaf.path[depth]
    handlers.call(agent, state, "exit", state.def.exit, next_name)
  end
  drop_scoped_messages(agent)
end

-- Stops a layer, or the outer machine of an agent that is being removed.
function moves.stop(agent, runs_exit)
  leave(agent, -1, runs_exit)
  agent.has_left, agent.is_running = not agent.parent, not agent.parent
  requests.end_all(agent, requests.by_stopping)
end

local function tell_observer(agent, move, from)
  if agent.home.observer then
    local event = { agent = agent.outer, layer = agent.layer_name, cause = move.cause }
    event.from, event.to = from.name, move.to.name
    event.name, event.rule = move.request and move.request.name, move.rule and move.rule.number
    agent.home.observer.moved(event)
  end
end

function moves.apply(agent, move)
  local from, to = agent.leaf, move.to
  local kept = graph.kept(from, to, move.named)
  requests.end_all(agent, requests.by_leaving, move)
  for _, request in ipairs(agent.active) do
    request.brought = request == move.request
  end
  if move.rule then
    agent.since[move.rule] = nil
  end
  waiting.note_move(agent, move, kept)
  triggers.use(agent, move.triggers)
  local entry = waiting.time_of_entry(agent, move)
  agent.next_leaf = to
  leave(agent, kept == 0 and priority.ends_machine(agent, to.path[1]) and -1 or kept, true, to.name)
  local entered, busy_until = agent.entered[from], agent.busy_until
  place(agent, to, kept, move.data, entry)
  agent.came_from, agent.must_ask = from.name, true
  if move.twin then
    agent.entered[to], agent.busy_until = entered, busy_until
    moves.skip_past_cues(agent, to)
  end
  moves.enter(agent, kept, priority.ends_machine(agent, from.path[1]))
  if agent.busy_until > agent.outer.clock then -- A `busy` in `enter` catches up too.
    agent.busy_until = agent.busy_until - (agent.outer.clock - entry)
  end
  handlers.call(agent, nil, "moved", agent.graph.def.moved, from.name, to.name)
  tell_observer(agent, move, from)
  requests.end_all(agent, requests.by_arriving)
end

return moves
