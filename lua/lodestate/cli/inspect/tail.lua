-- Reads a trace while a game writes it, and begins again when the game does.
local trace = require "lodestate.cli.trace"

local CHUNK_BYTES = 2 ^ 18 -- Reading more at once would keep the server from answering.
local REMEMBERED_BYTES = 4096

---@class lodestate.cli.Tail
---@field path string
---@field run integer counts the times that the file has begun
---@field trace lodestate.cli.Trace
---@field problem string? why this run can be read no further
---@field has_more boolean the last read did not reach the end
---@field size integer the bytes read
---@field first string the first of them
---@field last string the last of them
---@field partial string[] the pieces of a line whose end has not been written
local Tail = {}
Tail.__index = Tail

function Tail:begin()
  self.run, self.trace, self.problem = self.run + 1, trace.new(self.path), nil
  self.size, self.first, self.last, self.partial = 0, "", "", {}
end

---@param path string
---@return lodestate.cli.Tail
function Tail.new(path)
  local tail = setmetatable({ path = path, run = 0 }, Tail)
  tail:begin()
  return tail
end

---@param file file*
---@param offset integer
---@param bytes string
---@return boolean
local function holds(file, offset, bytes)
  return bytes == "" or file:seek("set", offset) ~= nil and file:read(#bytes) == bytes
end

---@param chunk string
function Tail:take(chunk)
  self.size = self.size + #chunk
  self.first = (self.first .. chunk:sub(1, REMEMBERED_BYTES)):sub(1, REMEMBERED_BYTES)
  self.last = (self.last .. chunk):sub(-REMEMBERED_BYTES)
  if self.size > trace.MAX_MEGABYTES * 2 ^ 20 then
    error(("%s is over %d MiB, and the rest is left out"):format(self.path, trace.MAX_MEGABYTES), 0)
  end
  local whole, rest = chunk:match("^(.*\n)(.*)$")
  self.partial[#self.partial + 1] = whole or chunk
  if whole then
    self.trace:add(table.concat(self.partial))
    self.partial = { rest }
  end
end

---Reads some of what is new. The file is opened each time, since a game may have replaced it.
function Tail:read()
  local file = io.open(self.path, "rb")
  if not file then
    self.has_more = false
    return
  end
  -- A new run can outgrow the old one between two looks, so the size alone cannot tell.
  if not (holds(file, 0, self.first) and holds(file, self.size - #self.last, self.last)) then
    self:begin()
  end
  local chunk, problem
  if not self.problem then
    file:seek("set", self.size)
    chunk, problem = file:read(CHUNK_BYTES)
  end
  file:close()
  if problem then
    self.problem = ("cannot read %s: %s"):format(self.path, problem)
  elseif chunk then
    local ok, failure = pcall(self.take, self, chunk)
    -- Ctrl-C is raised as an error too, and is no fault of the trace's.
    if not ok and tostring(failure):sub(1, #self.path) ~= self.path then
      error(failure, 0)
    end
    self.problem = not ok and failure or nil
  end
  self.has_more = chunk ~= nil and #chunk == CHUNK_BYTES
end

return Tail
