-- Plans the `on` entries of a state or of the machine.
local problems = require "lodestate.definition.problems"
local schema = require "lodestate.definition.schema"

local quote = problems.quote

---@param planner lodestate.Planner
---@param site lodestate.Site whose label names the item
---@param value any
---@return table? fields nil if the value is of no type that an item can have
local function read_item(planner, site, value)
  if type(value) == "function" then
    planner.reader.places:note_function(value)
    return { handler = value }
  elseif schema.is_name(value) then
    return { to = value }
  elseif type(value) ~= "table" then
    return nil
  end
  local mistakes = #planner.reader.mistakes
  local fields = planner.reader:fields(site, value, schema.on_table)
  if not fields.to and #planner.reader.mistakes > mistakes then
    -- Its mistake has been told, and `priority` must not be blamed for the missing `to`.
    fields.to = planner.first_state
  end
  fields.is_table = true
  return fields
end

---@param planner lodestate.Planner
---@param site lodestate.Site whose label names the state
---@param entry {state: string?, message: string, field: string}
---@param value any
local function plan_item(planner, site, entry, value)
  local inner = { key = site.key, label = planner.reader.label_within(site, entry.field) }
  local fields = read_item(planner, inner, value)
  if not fields then
    return planner.reader:refuse(site, entry.field, "a state's name or a function", value)
  end
  fields.state, fields.message = entry.state, entry.message
  planner:add("on", site, fields)
end

---@param planner lodestate.Planner
---@param outer lodestate.Site
---@param on table
---@param state string?
return function(planner, outer, on, state)
  local reader = planner.reader
  local map = reader:inside(outer, "on")
  for _, message in ipairs(reader:map(map, on, "on", '{ hit = "stagger" }')) do
    local site, value = reader:inside(map, message), on[message]
    local field = "on " .. quote(message)
    local entry = { state = state, message = message, field = field }
    if type(value) == "table" and value[1] ~= nil then
      for index, item in ipairs(reader:list(site, value, field, '{ { to = "a" }, "b" }')) do
        entry.field = ("%s, item %d"):format(field, index)
        plan_item(planner, reader:inside(site, index), entry, item)
      end
    else
      plan_item(planner, site, entry, value)
    end
  end
end
