-- Takes checked copies of a user's tables, and notes each mistake and where it is.
local core = require "lodestate.core"
local problems = require "lodestate.definition.problems"
local schema = require "lodestate.definition.schema"

local quote, show = problems.quote, schema.show

-- A table that is used in many places counts each time.
local MAX_VALUES = 2097152
local MAX_MISTAKES = 101 -- the builder tells 100, and that there are more

---A part of the definition: its number among the places, and its name in messages.
---@class (private) lodestate.Site
---@field key integer
---@field label string

---An entry of a plan.
---@class (private) lodestate.Mistake
---@field defines "mistake"
---@field key integer
---@field code string
---@field subject string
---@field message string

---@class (private) lodestate.Reader
---@field places lodestate.Places
---@field mistakes lodestate.Mistake[]
---@field values integer how many it has read
---@field has_stopped boolean? at a limit, after which every table reads as empty
local Reader = {}
Reader.__index = Reader

---@param places lodestate.Places
---@return lodestate.Reader
function Reader.new(places)
  return setmetatable({ places = places, mistakes = {}, values = 0 }, Reader)
end

---@param outer lodestate.Site
---@param step string|number the key in the outer table
---@param label string? by default the outer one's
---@return lodestate.Site
function Reader:inside(outer, step, label)
  return { key = self.places:add(outer.key, step), label = label or outer.label }
end

---The label of a part that lies in the site: `state "idle", rule 1`.
---@param site lodestate.Site
---@param text string
---@return string
function Reader.label_within(site, text)
  return site.label == "" and text or site.label .. ", " .. text
end

---@param site lodestate.Site
---@param code string
---@param subject string
---@param text string
function Reader:complain(site, code, subject, text)
  if not self.has_stopped then
    local message = site.label == "" and text or site.label .. ": " .. text
    local count = #self.mistakes + 1
    self.mistakes[count] =
      { defines = "mistake", key = site.key, code = code, subject = subject, message = message }
    self.has_stopped = count == MAX_MISTAKES
  end
end

---@param site lodestate.Site
---@param field string
---@param wants string
---@param value any
function Reader:refuse(site, field, wants, value)
  local found = show(value)
  if type(value) == "string" and not schema.is_name(value) then
    found = "a string with the bytes C0 80"
  end
  self:complain(site, "type", field, ("%s must be %s, not %s"):format(field, wants, found))
end

---@param text string
function Reader:refuse_call(text)
  self:complain({ key = 1, label = "" }, "invalid", "", text)
  self.has_stopped = true
end

---@param argument string
---@param wants string
---@param value any
function Reader:refuse_argument(argument, wants, value)
  self:refuse({ key = 1, label = "" }, argument, wants, value)
  self.has_stopped = true
end

---@param site lodestate.Site
---@return boolean
function Reader:count_value(site)
  self.values = self.values + 1
  if self.values > MAX_VALUES then
    self:complain(site, "limit", "", ("the definition holds over %d values"):format(MAX_VALUES))
    self.has_stopped = true
  end
  return not self.has_stopped
end

---Splits a table into its list and its string keys, in bytewise order. Any other key is a mistake.
---@param site lodestate.Site
---@param source table
---@param field string
---@return any[] items
---@return string[] keys
function Reader:split(site, source, field)
  local items, keys, numbered, strays = {}, {}, 0, {}
  for key, value in pairs(source) do
    if not self:count_value(site) then
      return {}, {}
    elseif schema.is_name(key) then
      keys[#keys + 1] = key
    elseif type(key) == "number" and key >= 1 and key % 1 == 0 then
      items[key], numbered = value, numbered + 1
    else
      strays[#strays + 1] = show(key)
    end
  end
  table.sort(keys, core.precedes)
  table.sort(strays, core.precedes)
  if strays[1] then
    self:complain(site, "type", field, ("%s cannot have %s as a key"):format(field, strays[1]))
  end
  local list = {}
  for index = 1, numbered do
    if items[index] == nil then
      self:complain(site, "type", field, ("%s has a gap: item %d is nil"):format(field, index))
      break
    end
    list[index] = items[index]
  end
  return list, keys
end

---@param site lodestate.Site
---@param source table
---@param field string
---@param example string
---@return any[]
function Reader:list(site, source, field, example)
  local items, keys = self:split(site, source, field)
  if keys[1] then
    local text = "%s must be a list such as %s, but has the key %s"
    self:complain(site, "type", field, text:format(field, example, quote(keys[1])))
  end
  return items
end

---@param site lodestate.Site
---@param source table
---@param field string
---@param example string
---@return string[] keys
function Reader:map(site, source, field, example)
  local items, keys = self:split(site, source, field)
  if items[1] ~= nil then
    local text = "%s must be a map such as %s, not a list"
    self:complain(site, "type", field, text:format(field, example))
  end
  return keys
end

---@param outer lodestate.Site
---@param source string|table
---@param field string
---@return string[]
function Reader:names(outer, source, field)
  if type(source) == "string" then
    return { source }
  end
  local site, names = self:inside(outer, field), {}
  for index, item in ipairs(self:list(site, source, field, '{ "a", "b" }')) do
    if schema.is_name(item) then
      names[#names + 1] = item
    else
      self:refuse(site, ("item %d of %s"):format(index, field), "a name", item)
    end
  end
  return names
end

---@param site lodestate.Site
---@param part lodestate.Part
---@param key string
function Reader:refuse_key(site, part, key)
  local nearest = schema.nearest(part, key)
  local hint = nearest and problems.did_you_mean(nearest)
    or (" (the keys are %s)"):format(table.concat(part.keys, ", "))
  local text = "unknown key " .. quote(key) .. hint
  self:complain(self:inside(site, key), "unknown-key", key, text)
end

---The sound fields of a table. Those that it inherits through `__index` count.
---@param site lodestate.Site
---@param source any
---@param part lodestate.Part
---@param has_items boolean? whether a list may stand beside the keys
---@return table fields
---@return any[] items
function Reader:fields(site, source, part, has_items)
  local fields = {}
  if type(source) ~= "table" then
    self:complain(site, "type", "", "expected a table, not " .. show(source))
    return fields, {}
  end
  local items, keys = self:split(site, source, "the table")
  if items[1] ~= nil and not has_items then
    self:complain(site, "unknown-key", "1", ("%s has no key"):format(show(items[1])))
  end
  for _, key in ipairs(keys) do
    if not part.types[key] then
      self:refuse_key(site, part, key)
    end
  end
  for _, key in ipairs(self:count_value(site) and part.keys or {}) do
    if source[key] ~= nil then
      self:take(site, fields, key, source[key], part.types[key])
    end
  end
  return fields, items
end

---@param site lodestate.Site
---@param fields table
---@param key string
---@param value any
---@param field_type lodestate.FieldType
function Reader:take(site, fields, key, value, field_type)
  if not field_type.accepts(value) then
    self:refuse(self:inside(site, key), key, field_type.wants, value)
  elseif field_type == schema.names then
    fields[key] = self:names(site, value, key)
  elseif type(value) == "function" and field_type ~= schema.anything then
    fields[key == "when" and "when_fn" or key] = value
    self.places:note_function(value)
  else
    fields[key] = value
  end
end

return Reader
