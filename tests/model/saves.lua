-- The reference model's saves, which are copies of fields and have no format.
local facts = require "model.facts"
local moves = require "model.moves"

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
  notes = 1,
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
  lived = 0,
  pace = 0,
  is_paused = 0,
  frozen_for = 0,
  asked_pause = 0,
  params = 1,
  triggers = 2,
  mail = 2,
}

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
  save.restarts_run = agent.waiting ~= nil or agent.restarts_run
  for index, layer in ipairs(agent.layers) do
    save.layers[index] = save_machine(layer)
  end
  return save
end

function saves.save(outer)
  return copy_fields(OF_AGENT, outer, save_machine(outer))
end

local function restore_machine(agent, save)
  copy_fields(OF_MACHINE, save, agent)
  agent.coroutine, agent.waiting, agent.restarts_run = nil, nil, save.restarts_run
  agent.is_running, agent.life, agent.layers = true, {}, {}
  for index, saved in ipairs(save.layers) do
    agent.layers[index] = moves.layer_handle(agent, saved.listed)
    restore_machine(agent.layers[index], saved)
  end
end

function saves.restore(outer, save)
  for _, layer in pairs(outer.handles) do
    layer.is_running, layer.coroutine, layer.waiting = false, nil, nil
  end
  restore_machine(copy_fields(OF_AGENT, save, outer), save)
end

-- A reload to a machine that behaves alike. All that shows is what it does to `run`.
function saves.reload(outer)
  saves.restore(outer, saves.save(outer))
  for _, agent in ipairs(facts.with_layers(outer)) do
    if agent.run_failed then
      agent.run_over, agent.run_failed, agent.restarts_run = false, false, true
    end
  end
end

return saves
