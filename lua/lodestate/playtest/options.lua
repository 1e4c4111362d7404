-- Checks the options of a playtest.
local lode = require "lodestate"

local options = {}

---Whatever depends on the order of a map goes through this, so that every Lua plays the same games.
---@param map table?
---@return any[]
function options.sorted_keys(map)
  local keys = {}
  for key in pairs(map or {}) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param text string
---@param ... any
function options.refuse(text, ...)
  error("playtest: " .. text:format(...), 0)
end
local refuse = options.refuse

---@param name string
---@param known table<string, any>
---@return string
function options.hint(name, known)
  local nearest = lode.suggest(name, options.sorted_keys(known))
  return nearest and (' (did you mean "%s"?)'):format(nearest) or ""
end

local KINDS = {
  ["a number above 0"] = function(value)
    return type(value) == "number" and value > 0 and value < math.huge
  end,
  ["a number from 0 to 1e9"] = function(value)
    return type(value) == "number" and value >= 0 and value <= 1e9
  end,
  ["a whole number"] = function(value)
    return type(value) == "number" and value % 1 == 0 and math.abs(value) < 2 ^ 53
  end,
  ["an expression or a function"] = function(value)
    return type(value) == "string" or type(value) == "function"
  end,
}
local OPTIONS = {
  setup = "a function",
  step = "a function",
  progress = "a function",
  inputs = "a table",
  always = "a table",
  eventually = "a table",
  may_stay = "a table",
  frame_rates = "a boolean",
  saves = "a boolean",
  seed = "a whole number",
  games = "a number above 0",
  seconds = "a number above 0",
  dt = "a number above 0",
}

---@param what string
---@param value any
---@param kind string
function options.check_value(what, value, kind)
  if not (KINDS[kind] and KINDS[kind](value) or kind == "a " .. type(value)) then
    local found = type(value) == "number" and tostring(value) or type(value)
    refuse("%s must be %s, not %s", what, kind, found)
  end
end

---@param what string
---@param given any
---@param kinds table<string, string>
function options.check_fields(what, given, kinds)
  options.check_value(what, given, "a table")
  for key, value in pairs(given) do
    if not kinds[key] then
      refuse('%s: unknown key "%s"%s', what, tostring(key), options.hint(tostring(key), kinds))
    end
    options.check_value(("%s: %s"):format(what, key), value, kinds[key])
  end
end

---@param given any
function options.check(given)
  options.check_fields("the options", given, OPTIONS)
  for name, values in pairs(given.inputs or {}) do
    options.check_value("each key of inputs", name, "a string")
    local is_list = type(values) == "table" and values[1] ~= nil
    if not (is_list or type(values) == "function" or type(values) == "boolean") then
      refuse("inputs: %s must be a list of values, a function, true or false", name)
    end
  end
end

return options
