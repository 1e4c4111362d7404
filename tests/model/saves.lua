-- The reference model's saves, which are copies of fields and have no format.
local facts = require "model.facts"
local moves = require "model.moves"
local splitmix = require "model.splitmix"

local saves = {}

-- What a save holds of each machine, and how many levels of each field are its own.
local OF_MACHINE = {
  host = 0,
  leaf = 0,
  came_from = 0,
  busy_until = 0,
  run_over = 0,
  run_failed = 0,
  move_data = 0,
  chosen_subset = 0,
  stay = 0,
  moved_at = 0,
  updated_at = 0,
  wait_has_aged = 0,
  must_ask = 0,
  is_waiting = 0,
  has_waited = 0,
  catches_up_to = 0,
  fade = 0,
  notes = 1,
  heads = 1,
  parked = 1,
  kept = 1,
  entered = 1,
  last_leaf = 1,
  since = 1,
  fired = 1,
  active = 2,
  changes = 2,
}

local OF_AGENT = {
  graph = 0,
  clock = 0,
  is_paused = 0,
  asked_pause = 0,
  coming_pause = 0,
  generator = 0,
  pace = 1,
  params = 1,
  triggers = 2,
  mail = 2,
}

local OF_WORLD = { now = 0, tick_count = 0, spawned = 0, members = 1 }

local function copy(value, levels)
  if levels == 0 then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item, levels - 1)
  end
  return result
end

local function copy_fields(fields, from, to)
  for field, levels in pairs(fields) do
    to[field] = copy(from[field], levels)
  end
  return to
end

local function save_machine(agent)
  local save = copy_fields(OF_MACHINE, agent, { listed = agent.listed, layers = {} })
  save.run_wait = agent.run_wait
  for index, layer in ipairs(agent.layers) do
    save.layers[index] = save_machine(layer)
  end
  return save
end

function saves.save(outer)
  local save = copy_fields(OF_AGENT, outer, save_machine(outer))
  save.now = outer.home.now
  -- An agent whose rules can draw keeps its numbers even if it is restored under another id.
  save.generator = save.generator or outer.graph.has_weights and splitmix.from_seed(outer.number)
  return save
end

-- A rewind keeps a `run` that is still in the wait that it was in. Any other begins again.
local function restore_machine(agent, save, is_rewind)
  copy_fields(OF_MACHINE, save, agent)
  if not (is_rewind and agent.run_wait and agent.run_wait == save.run_wait) then
    agent.coroutine, agent.run_wait = nil, nil
  end
  agent.is_running, agent.life, agent.layers = true, {}, {}
  agent.left_in, agent.offered, agent.kept_offered_on = {}, {}, nil
  for index, saved in ipairs(save.layers) do
    agent.layers[index] = moves.layer_handle(agent, saved.listed)
    restore_machine(agent.layers[index], saved, is_rewind)
  end
end

function saves.restore(outer, save, is_rewind)
  for _, layer in pairs(outer.handles) do
    layer.is_running = false
  end
  restore_machine(copy_fields(OF_AGENT, save, outer), save, is_rewind)
  for _, layer in pairs(outer.handles) do
    if not layer.is_running then
      layer.coroutine, layer.run_wait = nil, nil
    end
  end
  local now = outer.home.now
  outer.pace.since = outer.pace.since - save.now + now
  outer.pause_ends = outer.pace.since > now and outer.pace.since or nil
end

function saves.snapshot(world)
  local snapshot = copy_fields(OF_WORLD, world, { agents = {}, kept_count = world.kept_count })
  for index, outer in ipairs(world.members) do
    snapshot.agents[index] = saves.save(outer)
  end
  return snapshot
end

local function put_back(world, snapshot, is_rewind)
  for _, outer in ipairs(world.members) do
    outer.gone = true
  end
  copy_fields(OF_WORLD, snapshot, world)
  for index, outer in ipairs(world.members) do
    outer.gone, outer.leaving, outer.has_left = false, false, false
    outer.from_others, outer.echoes = {}, {} -- A removed agent may have been left with some.
    saves.restore(outer, snapshot.agents[index], is_rewind)
  end
end

function saves.rewind(world, snapshot)
  put_back(world, snapshot, true)
end

-- The agents move to the new world, so the old one must not be used again.
function saves.restore_world(world, saved)
  world.kept_count = saved.kept_count
  for _, outer in ipairs(saved.members) do
    outer.home = world
    for _, layer in pairs(outer.handles) do
      layer.home = world
    end
  end
  put_back(world, saved, false)
end

-- A reload to a machine that behaves alike. All that shows is what it does to `run`.
function saves.reload(outer)
  saves.restore(outer, saves.save(outer))
  for _, agent in ipairs(facts.with_layers(outer)) do
    if agent.run_failed then
      agent.run_over, agent.run_failed = false, false
    end
  end
end

return saves
