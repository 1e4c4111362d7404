-- Values as the prompt prints them: sorted, on one line where they fit, cut where they are vast.
local output = require "lodestate.cli.output"

local WIDTH, MOST_DEPTH, MOST_ENTRIES, MOST_VALUES = 80, 6, 250, 5000

local KEYWORDS = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return
  then true until while]]):gmatch("%a+")
do
  KEYWORDS[word] = true
end

---@param value any
---@return boolean
local function has_tostring(value)
  local metatable = debug.getmetatable(value)
  return metatable ~= nil and rawget(metatable, "__tostring") ~= nil
end

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  elseif type(a) == "number" or type(a) == "string" then
    return a < b
  end
  return tostring(a) < tostring(b)
end

---@param value table
---@return any[] keys the list part first
---@return integer listed
local function keys_of(value)
  local keys, named = {}, {}
  while rawget(value, #keys + 1) ~= nil do
    keys[#keys + 1] = #keys + 1
  end
  local listed = #keys
  for key in next, value do
    if not keys[key] then
      named[#named + 1] = key
    end
  end
  table.sort(named, key_order)
  for _, key in ipairs(named) do
    keys[#keys + 1] = key
  end
  return keys, listed
end

---One entry a line, except that the plain items of a list fill their lines.
---@param entries string[]
---@param fills boolean
---@param indent string
---@param column integer where the table starts
---@return string
local function enclose(entries, fills, indent, column)
  local flat = "{ " .. table.concat(entries, ", ") .. " }"
  if column + #flat <= WIDTH and not flat:find("\n") then
    return flat
  end
  local lines = {}
  for _, entry in ipairs(entries) do
    if fills and lines[1] and #lines[#lines] + #entry + 2 <= WIDTH then
      lines[#lines] = lines[#lines] .. " " .. entry .. ","
    else
      lines[#lines + 1] = indent .. "  " .. entry .. ","
    end
  end
  return "{\n" .. table.concat(lines, "\n") .. "\n" .. indent .. "}"
end

---@param value any
---@param indent string
---@param column integer
---@param walk { open: table<table, boolean>, budget: integer }
---@return string
local function render(value, indent, column, walk)
  walk.budget = walk.budget - 1
  if type(value) == "string" then
    return '"' .. output.visible((value:gsub('["\\]', "\\%0"))) .. '"'
  elseif type(value) == "function" then
    return "<function>"
  elseif type(value) ~= "table" or has_tostring(value) then
    return (tostring(value):gsub("\n", "\n" .. indent))
  elseif next(value) == nil then
    return "{}"
  elseif walk.open[value] then
    return "<cycle>"
  elseif #indent >= 2 * MOST_DEPTH or walk.budget < 0 then
    return "{...}"
  end
  walk.open[value] = true
  local keys, listed = keys_of(value)
  local entries, fills, inner = {}, listed == #keys, indent .. "  "
  for index = 1, math.min(#keys, MOST_ENTRIES) do
    local key, prefix = keys[index], ""
    if type(key) == "string" and key:find("^[%a_][%w_]*$") and not KEYWORDS[key] then
      prefix = key .. " = "
    elseif index > listed then
      prefix = "[" .. render(key, inner, #inner, walk) .. "] = "
    end
    fills = fills and type(rawget(value, key)) ~= "table"
    entries[index] = prefix .. render(rawget(value, key), inner, #inner + #prefix + 1, walk)
  end
  entries[#entries + 1] = #keys > MOST_ENTRIES and ("<%d more>"):format(#keys - MOST_ENTRIES) or nil
  walk.open[value] = nil
  return enclose(entries, fills, indent, column)
end

---@param value any
---@return string
return function(value)
  return type(value) == "string" and value
    or render(value, "", 0, { open = {}, budget = MOST_VALUES })
end
