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
---@param found table<lodestate.Machine, true>? to add to
---@return table<lodestate.Machine, true> found every machine that runs as a layer below this one
function layers.below(machine, found)
  found = found or {}
  local function add(holder)
    for _, layer in ipairs(holder.layers or {}) do
      if not found[layer.machine] then
        found[layer.machine] = true
        layers.below(layer.machine, found)
      end
    end
  end
  add(layers.describe(machine))
  for _, state in pairs(layers.describe(machine).states) do
    add(state)
  end
  return found
end

---@param event table
---@return any handle of the layer in which the event happened, or else of the agent
function layers.handle_of(event)
  return event.layer and event.agent:layer(event.layer) or event.agent
end

return layers
