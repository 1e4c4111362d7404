-- Outlines the table constructors in Lua source: which keys each has, and on which lines.
-- It runs nothing, and takes any text: what it cannot follow, it leaves out.

---A value in the source.
---@class (private) lodestate.Node
---@field line integer
---@field fields table<string|integer, lodestate.Node>? if it is written as a table
---@field text string? if it is written as a string

---@class (private) lodestate.Outline
---@field tables lodestate.Node[]
---@field arguments table<integer, lodestate.Node[]> the tables that a call on each line may get

local OPENS = { ["function"] = true, ["do"] = true, ["if"] = true, ["repeat"] = true, ["["] = true }
local CLOSES = { ["end"] = true, ["until"] = true, ["]"] = true, [")"] = true, ["}"] = true }
local ENDS_VALUE = { [","] = true, [";"] = true, ["}"] = true, [")"] = true }

---@param source string
---@param at integer of the opening quote
---@return integer last
local function end_of_string(source, at)
  local stops = "[\\" .. source:sub(at, at) .. "]"
  local last = source:find(stops, at + 1)
  while last and source:sub(last, last) == "\\" do
    last = source:find(stops, last + 2)
  end
  return last or #source
end

---@param source string
---@param at integer
---@return integer last
---@return string? token a word, a sign, or a string after a `"`; nil for a comment
local function scan(source, at)
  local word = source:match("^[A-Za-z0-9_\128-\255]+", at) or source:match("^[=~<>]=", at)
  if word then
    return at + #word - 1, word
  end
  local is_comment, sign = source:sub(at, at + 1) == "--", source:sub(at, at)
  local level = source:match("^%[(=*)%[", is_comment and at + 2 or at)
  if level then
    local _, last = source:find("]" .. level .. "]", at, true)
    return last or #source, not is_comment and "[[" or nil
  elseif is_comment then
    return (source:find("\n", at, true) or #source + 1) - 1, nil
  elseif sign == '"' or sign == "'" then
    local last = end_of_string(source, at)
    return last, '"' .. source:sub(at + 1, last - 1)
  end
  return at, sign
end

---@param source string
---@return string[] tokens
---@return integer[] lines
local function tokenise(source)
  source = source:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("^#[^\n]*", "")
  local tokens, lines = {}, {}
  local line, newline = 1, source:find("\n", 1, true)
  local at = source:find("[^ \t-\r]")
  while at do
    while newline and newline < at do
      line, newline = line + 1, source:find("\n", newline + 1, true)
    end
    local last, token = scan(source, at)
    if token then
      tokens[#tokens + 1], lines[#tokens + 1] = token, line
    end
    at = source:find("[^ \t-\r]", last + 1)
  end
  return tokens, lines
end

---@class (private) lodestate.Outliner: lodestate.Outline
---@field tokens string[]
---@field lines integer[]
---@field variables table<string, lodestate.Node> the latest value of each name, in any scope
---@field values table<integer, lodestate.Node> the node of the value that starts at each token
local Outliner = {}
Outliner.__index = Outliner

---@param at integer
---@return string? key of a `["key"]` there
function Outliner:bracketed(at)
  local tokens = self.tokens
  return tokens[at] == "[" and tokens[at + 2] == "]" and tokens[at + 1]:match('^"(.*)') or nil
end

---@param at integer where the value starts
---@param line integer
---@return lodestate.Node
function Outliner:value(at, line)
  local token = self.tokens[at] or ""
  local stands_alone = ENDS_VALUE[self.tokens[at + 1]]
  local node = stands_alone and self.variables[token] or { line = line }
  node.text = node.text or stands_alone and token:match('^"([^\\]*)$') or nil
  self.values[at] = node
  return node
end

---@param frame table the constructor that is open
---@param at integer where one of its fields starts
function Outliner:field(frame, at)
  local tokens, fields, line = self.tokens, frame.node.fields, self.lines[at]
  local key = self:bracketed(at)
  if key then
    fields[key] = self:value(at + 4, line)
  elseif tokens[at + 1] == "=" then
    fields[tokens[at]] = self:value(at + 2, line)
  elseif tokens[at] and tokens[at] ~= "}" and tokens[at] ~= "[" then
    frame.count = frame.count + 1
    fields[frame.count] = self:value(at, line)
  end
end

---Follows `a = ...` and `a.b["c"] = ...`.
---@param at integer
function Outliner:assignment(at)
  local tokens, line = self.tokens, self.lines[at]
  ---@type table?, string
  local fields, key = self.variables, tokens[at]
  at = at + 1
  while fields and (tokens[at] == "." or self:bracketed(at)) do
    fields = fields[key] and fields[key].fields
    key = self:bracketed(at) or tokens[at + 1]
    at = at + (tokens[at] == "." and 2 or 3)
  end
  if fields and tokens[at] == "=" then
    fields[key] = self:value(at + 1, line)
  end
end

---@param line integer?
---@param node lodestate.Node
function Outliner:argument(line, node)
  if line then
    local list = self.arguments[line] or {}
    self.arguments[line], list[#list + 1] = list, node
  end
end

---@param frame table
---@param at integer
---@return table frame
function Outliner:open_table(frame, at)
  local node = self.values[at] or { line = self.lines[at] }
  node.fields = {}
  self.tables[#self.tables + 1] = node
  if not self.values[at] then
    self:argument(frame.call or self.lines[at - 1], node)
  end
  frame = { outer = frame, node = node, count = 0 }
  self:field(frame, at + 1)
  return frame
end

function Outliner:run()
  local frame = {}
  for at, token in ipairs(self.tokens) do
    if token == "{" then
      frame = self:open_table(frame, at)
    elseif token == "(" or OPENS[token] then
      frame = { outer = frame, call = token == "(" and self.lines[at] or nil }
    elseif CLOSES[token] then
      frame = frame.outer or frame
    elseif frame.node then
      if token == "," or token == ";" then
        self:field(frame, at + 1)
      end
    elseif frame.call then
      if self.variables[token] and ENDS_VALUE[self.tokens[at + 1]] then
        self:argument(frame.call, self.variables[token])
      end
    elseif token:find("^[A-Za-z_]") and self.tokens[at - 1] ~= "." then
      self:assignment(at)
    end
  end
end

---@param source string
---@return lodestate.Outline
return function(source)
  local tokens, lines = tokenise(source)
  local outliner = setmetatable(
    { tokens = tokens, lines = lines, variables = {}, values = {}, tables = {}, arguments = {} },
    Outliner
  )
  outliner:run()
  return outliner
end
