-- Plans the `layers` of a state or of the machine.
local core = require "lodestate.core"
local schema = require "lodestate.definition.schema"

local EXAMPLE = '{ Legs, { Arm, name = "left" } }'

---@param planner lodestate.Planner
---@param site lodestate.Site
---@param layer any a machine, or a table with a machine and a name
---@param state string?
local function plan_layer(planner, site, layer, state)
  local reader, name = planner.reader, nil
  if type(layer) == "table" and layer[1] == nil and layer.states then
    local text = "a layer must be a machine: pass its definition to lode.machine first"
    return reader:complain(site, "type", "layers", text)
  elseif type(layer) == "table" then
    local fields, items = reader:fields(site, layer, schema.layer, true)
    if items[2] ~= nil then
      reader:complain(site, "type", "layers", "each table in layers holds one machine")
    end
    layer, name = items[1], fields.name
  end
  if core.is_machine(layer) then
    planner:add("layer", site, { state = state, machine = layer, name = name })
  else
    reader:refuse(site, "a layer", "a machine", layer)
  end
end

---@param planner lodestate.Planner
---@param outer lodestate.Site
---@param layers table
---@param state string?
return function(planner, outer, layers, state)
  local reader = planner.reader
  local list = reader:inside(outer, "layers")
  for index, layer in ipairs(reader:list(list, layers, "layers", EXAMPLE)) do
    local site = reader:inside(list, index, reader.label_within(outer, "layer " .. index))
    plan_layer(planner, site, layer, state)
  end
end
