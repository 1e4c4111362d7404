-- Finds the layers of a machine, and the layer of an event.
local layers = {}

local descriptions = setmetatable({}, { __mode = "k" })

---A machine never changes, so its description is made once.
---@param machine lodestate.Machine
---@return table
function layers.describe(machine)
  descriptions[machine] = descriptions[machine] or machine:describe()
  return descriptions[machine]
end

---@param machine lodestate.Machine
---@return lodestate.LayerDescription[] layers at any depth, in no order, and some more than once
function layers.list(machine)
  local found, queue, seen = {}, { machine }, {}
  local function add(holder)
    for _, layer in ipairs(holder.layers or {}) do
      found[#found + 1] = layer
      queue[#queue + 1] = not seen[layer.machine] and layer.machine or nil
      seen[layer.machine] = true
    end
  end
  for _, each in ipairs(queue) do
    add(layers.describe(each))
    for _, state in pairs(layers.describe(each).states) do
      add(state)
    end
  end
  return found
end

---@param machines lodestate.Machine[]
---@return table<lodestate.Machine, true?> every machine that runs as a layer of one of these
function layers.machines_below(machines)
  local found = {}
  for _, machine in ipairs(machines) do
    for _, layer in ipairs(layers.list(machine)) do
      found[layer.machine] = true
    end
  end
  return found
end

---@param event table
---@return any handle of the layer in which the event happened, or else of the agent
function layers.handle_of(event)
  return event.layer and event.agent:layer(event.layer) or event.agent
end

return layers
