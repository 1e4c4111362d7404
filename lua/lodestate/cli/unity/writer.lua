-- Builds Lua source from nested tables, laid out as StyLua would. Text always stays text.
local output = require "lodestate.cli.output"

local writer = {}

local WIDTH = 98
local MAX_JOINED = 8 -- pieces of a string; Lua's parser would refuse hundreds of `..`

---@type table<string, true?>
writer.KEYWORDS = {}
local KEYWORDS = [[and break do else elseif end false for function global goto if in local nil not
  or repeat return then true until while]]
for word in KEYWORDS:gmatch("%a+") do
  writer.KEYWORDS[word] = true
end

---A table constructor, or else a piece of code.
---@class lodestate.unity.Node
---@field prefix string what stands before the brace, such as a function's name
---@field items { key: string?, value: any, comment: string? }[]
---@field code string?
---@field is_tall boolean? it has a line for each item, even if one line would hold them
---@field origin any what the lines of this table came from
local Node = {}
Node.__index = Node

---@param prefix string?
---@return lodestate.unity.Node
function writer.table(prefix)
  return setmetatable({ prefix = prefix and prefix .. " " or "", items = {} }, Node)
end

---@param code string
---@return lodestate.unity.Node
function writer.code(code)
  return setmetatable({ prefix = "", items = {}, code = code }, Node)
end

---Adds a field, unless the value is nil.
---@param key string?
---@param value any
---@return lodestate.unity.Node self
function Node:set(key, value)
  if value ~= nil then
    self.items[#self.items + 1] = { key = key, value = value }
  end
  return self
end

---@param value any
---@return lodestate.unity.Node self
function Node:add(value)
  return self:set(nil, value)
end

---@param text string
---@return lodestate.unity.Node self
function Node:comment(text)
  self.items[#self.items + 1], self.is_tall = { comment = text }, true
  return self
end

---@return lodestate.unity.Node? self nil if there is nothing in it
function Node:unless_empty()
  return self.items[1] and self or nil
end

---@param text string
---@return string
local function quote(text)
  if not text:find("[^%w _.,/<>=~()'*-]") then
    return '"' .. text .. '"'
  end
  local mark = select(2, text:gsub('"', "")) > select(2, text:gsub("'", "")) and "'" or '"'
  return mark .. output.visible((text:gsub("[\\" .. mark .. "]", "\\%0"))) .. mark
end

---@param value any
---@return string
local function literal(value)
  if type(value) == "string" then
    return quote(value)
  elseif type(value) ~= "number" then
    return tostring(value)
  elseif value ~= value or math.abs(value) == math.huge then
    return value ~= value and "0 / 0" or value > 0 and "math.huge" or "-math.huge"
  end
  return ("%.10g"):format(value == 0 and 0 or value)
end

---@param key string?
---@return string
local function key_text(key)
  if not key then
    return ""
  end
  local is_name = key:find("^[A-Za-z_][A-Za-z0-9_]*$") and not writer.KEYWORDS[key]
  return (is_name and key or "[" .. quote(key) .. "]") .. " = "
end

---@param value any
---@param room integer
---@return string? text nil if it does not fit on one line
local function on_one_line(value, room)
  local text
  if type(value) ~= "table" or value.code then
    text = type(value) == "table" and value.code or literal(value)
  elseif not value.is_tall then
    local parts, left = {}, room
    for index, item in ipairs(value.items) do
      local part = left > 0 and on_one_line(item.value, left)
      if not part then
        return nil
      end
      parts[index] = key_text(item.key) .. part
      left = left - #parts[index]
    end
    text = value.prefix .. (parts[1] and "{ " .. table.concat(parts, ", ") .. " }" or "{}")
  end
  return text and #text <= room and text or nil
end

---Cuts text after a blank where it can, and never inside a character.
---@param text string
---@param room integer
---@param show fun(piece: string): string how a piece is written
---@return string[]
local function cut(text, room, show)
  local pieces, first = {}, 1
  room = math.max(room, 16)
  while first <= #text do
    local piece = text:sub(first, first + room - 1)
    while #show(piece) > room or #piece > 4 and text:find("^[\128-\191]", first + #piece) do
      piece = piece:sub(1, -2)
    end
    piece = first + #piece <= #text and piece:match("^.+ ") or piece
    pieces[#pieces + 1], first = piece, first + #piece
  end
  return pieces
end

---@class lodestate.unity.Source
---@field lines string[]
---@field origins table<integer, any> by line
local Source = {}
Source.__index = Source

---@return lodestate.unity.Source
function writer.source()
  return setmetatable({ lines = {}, origins = {} }, Source)
end

---@param text string one line or several
function Source:code(text)
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do
    self.lines[#self.lines + 1] = line
  end
end

---@param text string
---@param indent string?
function Source:comment(text, indent)
  indent = indent or ""
  for _, piece in ipairs(cut(output.visible(text), WIDTH - #indent - #"-- ", tostring)) do
    self.lines[#self.lines + 1] = (indent .. "-- " .. piece):match("^.*%S")
  end
end

---@param head string what stands before the value on its line
---@param text string
---@param tail string
---@param indent string
function Source:long_string(head, text, tail, indent)
  local pieces = cut(text, WIDTH - math.max(#head, #indent + #"  .. ") - #tail, quote)
  if pieces[MAX_JOINED + 1] then
    local list = writer.table("table.concat")
    list.is_tall = true
    for _, piece in ipairs(pieces) do
      list:add(writer.code(quote(piece)))
    end
    return self:value(head, list, tail, indent)
  end
  pieces[1] = pieces[1] or ""
  for index, piece in ipairs(pieces) do
    local line = (index == 1 and head or indent .. "  .. ") .. quote(piece)
    self.lines[#self.lines + 1] = line .. (index == #pieces and tail or "")
  end
end

---@param head string what stands before the value on its line
---@param value any
---@param tail string
---@param indent string
function Source:value(head, value, tail, indent)
  local lines, is_node = self.lines, type(value) == "table"
  local text = on_one_line(value, WIDTH - #head - #tail)
  self.origins[#lines + 1] = is_node and value.origin or nil
  if not text and type(value) == "string" then
    self:long_string(head, value, tail, indent)
  elseif text or not (is_node and value.items[1]) then
    lines[#lines + 1] = head .. (text or on_one_line(value, 2 ^ 30)) .. tail
  else
    local inner = indent .. "  "
    lines[#lines + 1] = head .. value.prefix .. "{"
    for _, item in ipairs(value.items) do
      if item.comment then
        self:comment(item.comment, inner)
      else
        self:value(inner .. key_text(item.key), item.value, ",", inner)
      end
    end
    lines[#lines + 1] = indent .. "}" .. tail
  end
end

return writer
