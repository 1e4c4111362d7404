-- Where each part of a definition was written. A table has no line, so a place is kept as a path
-- of keys, and looked up in the script's source only when somebody asks.
local core = require "lodestate.core"
local outline = require "lodestate.definition.outline"

---@class (private) lodestate.Origin
---@field file string?
---@field line integer?
---@field read (fun(): string?)?

---Place 1 is the definition itself.
---@class (private) lodestate.Places
---@field caller lodestate.Origin
---@field outers integer[] the place that holds each place
---@field steps any[] each place's key in that one
---@field name string? the machine's
---@field handler function? the first, which may lead to the definition if the caller does not
---@field file string?
---@field lines integer[]?
local Places = {}
Places.__index = Places

---@param caller lodestate.Origin
---@return lodestate.Places
function Places.new(caller)
  return setmetatable({ caller = caller, outers = { 0 }, steps = { "" } }, Places)
end

---@param outer integer
---@param step string|number
---@return integer
function Places:add(outer, step)
  local key = #self.outers + 1
  self.outers[key], self.steps[key] = outer, step
  return key
end

---@param handler function
function Places:note_function(handler)
  self.handler = self.handler or handler
end

---The line of each place, if the definition is this table. One that is not written there takes
---the line of the nearest that is.
---@param root lodestate.Node
---@param is_guess boolean if so, each written table must hold all that it should
---@return integer[]?
function Places:lines_from(root, is_guess)
  local name = root.fields and root.fields.name
  if name and name.text and name.text ~= self.name then
    return nil
  end
  local nodes, lines, found = { root }, { root.line }, false
  for key = 2, #self.outers do
    local outer = nodes[self.outers[key]]
    local fields = outer and outer.fields
    local node = fields and fields[self.steps[key]]
    if is_guess and fields and not node then
      return nil
    end
    nodes[key], lines[key] = node, node and node.line or lines[self.outers[key]]
    found = found or node ~= nil
  end
  return found and lines or nil
end

---The table that the call was given; or else the only one in the script that fits.
---@param origin lodestate.Origin
---@param call_line integer?
---@return integer[]?
function Places:search(origin, call_line)
  local source = origin.read and origin.read()
  if not source then
    return nil
  end
  local script, only = outline(source), nil
  for _, root in ipairs(script.arguments[call_line] or {}) do
    local lines = self:lines_from(root, false)
    if lines then
      return lines
    end
  end
  for _, root in ipairs(script.tables) do
    local lines = self:lines_from(root, true)
    if lines and only then
      return nil
    end
    only = only or lines
  end
  return only
end

---@param key integer
---@return string? file
---@return integer? line
function Places:locate(key)
  if not self.lines then
    local origin = self.caller
    local lines = self:search(origin, origin.line)
    local other = not lines and self.handler and core.origin(self.handler)
    if other and other.file ~= origin.file then
      lines = self:search(other, nil)
      origin = lines and other or origin
    end
    self.file, self.lines = origin.file, lines or {}
  end
  return self.file, self.lines[key] or self.caller.line
end

return Places
