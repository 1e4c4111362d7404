-- Reads a trace and checks every line, so that the inspector's page can trust its data.
local json = require("cjson").new()
local lines = require "lodestate.cli.inspect.lines"

json.decode_invalid_numbers(false)

local trace = {}

trace.MAX_MEGABYTES = 256 -- Browsers hold no string that is much longer.

-- Most lines of a long trace are repeats, which need not be decoded, checked or stored again.
local MOST_REPEATS = 200000
local UNIQUE = { tick = true, jump = true, at = true, machine = true, reason = true, why = true }
local HAS_EFFECT = { agent = true, move = true, ["end"] = true }

---@class lodestate.cli.Trace
---@field format integer? nil until its first line has been read
---@field lines string[] each as compact JSON, or for a repeat as the index of the first, from 0
---@field drawn lodestate.cli.RecordedMachine[] the machines that need a picture of their own
---@field picture_version integer grows when a picture may have changed
---@field moves integer
---@field agents integer
---@field ending "stopped"|"open"|"cut" whether it has its `end`, lacks it, or breaks off in a line
---@field last_line integer
---@field known lodestate.cli.Known
---@field private states table<number|string, string> the leaf of each agent and layer
---@field private repeats table<string, { line: any[], index: string, is_plain: boolean }>
---@field private repeat_count integer
---@field private path string
---@field private line_count integer
local Trace = {}
Trace.__index = Trace

---With keys in order, so that one trace always gives the same page.
---@param value any
---@return string
local function encode(value)
  if type(value) ~= "table" or #value > 0 and type(value[#value]) ~= "table" then
    return json.encode(value)
  end
  local pieces = {}
  for key, item in pairs(value) do
    if type(key) == "string" then
      pieces[#pieces + 1] = '"' .. key .. '":' .. encode(item)
    else
      pieces[key] = encode(item)
    end
  end
  if #value > 0 then
    return "[" .. table.concat(pieces, ",") .. "]"
  end
  table.sort(pieces)
  return "{" .. table.concat(pieces, ",") .. "}"
end
trace.encode = encode

---@param source string the first line that is not blank
---@return string? problem
function Trace:take_header(source)
  local ok, header = pcall(json.decode, source)
  if not (ok and type(header) == "table" and header.lodestate == "trace") then
    return 'not a trace: its first line is not {"lodestate":"trace","format":...}'
  end
  for format = 1, lines.LATEST_FORMAT do
    if header.format == format then
      self.format, self.known.format = format, format
      return nil
    end
  end
  return ("the trace's format is %s, and this version reads formats 1 to %d"):format(
    type(header.format) == "number" and ("%.14g"):format(header.format) or "unknown",
    lines.LATEST_FORMAT
  )
end

---Keeps each move that differs from the earlier ones, for the pictures.
---@param line any[]
function Trace:note_move(line)
  local id, to, cause, name = line[2], line[3], line[5], line[6]
  local machine, from = self.known.agent[id], self.states[id]
  local has_way = machine.has_way[from]
  local key = to .. "\0" .. cause .. "\0" .. (type(name) == "string" and name or "")
  if not has_way[key] then
    has_way[key], self.picture_version = true, self.picture_version + 1
    table.insert(machine.ways, { from = from, to = to, cause = cause, name = tostring(name) })
  end
  self.states[id], self.moves = to, self.moves + 1
end

---From format 3 on, a layer is drawn inside its agent's picture.
---@param line any[]
function Trace:note_arrival(line)
  local id = line[2]
  local machine, is_agent = self.known.agent[id], type(id) == "number"
  if not machine.is_drawn and (is_agent or self.format < 3) then
    machine.is_drawn, self.picture_version = true, self.picture_version + 1
    table.insert(self.drawn, machine)
  end
  self.agents = self.agents + (is_agent and not self.states[id] and 1 or 0)
  self.states[id] = line[4]
end

---@param line any[] whose form has been checked
---@param text string
---@return string? problem
function Trace:keep(line, text)
  local kind, problem = line[1], lines.apply(line, self.known)
  if problem then
    return problem
  elseif kind == "move" then
    self:note_move(line)
  elseif kind == "agent" then
    self:note_arrival(line)
  end
  self.lines[#self.lines + 1], self.ending = text, kind == "end" and "stopped" or "open"
  return nil
end

---@param source string
---@param may_be_cut boolean
---@return string? problem
function Trace:take_line(source, may_be_cut)
  local ok, line = pcall(json.decode, source)
  local kind = ok and type(line) == "table" and (line.lodestate and "header" or line[1])
  if self.ending == "stopped" and kind ~= "header" then
    return "there is more after the trace's end"
  elseif not ok and may_be_cut and source:find("^%s*[%[%z]") then -- A power cut can leave zeros.
    self.ending = "cut"
    return nil
  end
  local problem = not ok and "not JSON: " .. line or lines.check(line, self.known)
  if not (problem or UNIQUE[kind]) and self.repeat_count < MOST_REPEATS then
    self.repeats[source] =
      { line = line, index = ("%d"):format(#self.lines), is_plain = not HAS_EFFECT[kind] }
    self.repeat_count = self.repeat_count + 1
  end
  return problem or self:keep(line, encode(line))
end

---@param beginning string
---@param path string
---@return string
local function skip_byte_order_mark(beginning, path)
  local first = beginning:sub(1, 2)
  if first == "\255\254" or first == "\254\255" or first:find("\0", 1, true) then
    error(path .. " is UTF-16, UTF-32 or binary, and a trace is UTF-8 text", 0)
  end
  return beginning:sub(1, 3) == "\239\187\191" and beginning:sub(4) or beginning
end

---Reads more of the file. It raises `path:line: cause` at a line that no trace can have.
---@param text string whole lines, unless it is the last
---@param is_last boolean?
function Trace:add(text, is_last)
  text = self.line_count == 0 and skip_byte_order_mark(text, self.path) or text
  text = text:find("\r", 1, true) and text:gsub("\r\n?", "\n") or text
  local at, size, repeats, kept = 1, #text, self.repeats, self.lines
  while at <= size do
    local ending = text:find("\n", at, true) or size + 1
    local source = text:sub(at, ending - 1)
    local earlier = self.ending == "open" and repeats[source]
    at, self.line_count = ending + 1, self.line_count + 1
    if earlier and earlier.is_plain then
      kept[#kept + 1], self.last_line = earlier.index, self.line_count
    elseif earlier or source:find("%S") then
      local problem
      if earlier then
        problem = self:keep(earlier.line, earlier.index)
      elseif self.format then
        problem = self:take_line(source, is_last == true and not text:find("%S", at))
      else
        problem = self:take_header(source)
      end
      if problem then
        error(("%s:%d: %s"):format(self.path, self.line_count, problem), 0)
      end
      self.last_line = self.line_count
    end
  end
end

---A trace of which nothing has been read yet.
---@param path string for messages
---@return lodestate.cli.Trace
function trace.new(path)
  return setmetatable({
    lines = {},
    drawn = {},
    picture_version = 0,
    states = {},
    repeats = {},
    repeat_count = 0,
    moves = 0,
    agents = 0,
    ending = "open",
    last_line = 0,
    known = { format = 1, machine = {}, reason = {}, why = {}, agent = {} },
    path = path,
    line_count = 0,
  }, Trace)
end

---@param path string
---@return string
local function read_text(path)
  local file, problem = io.open(path, "rb")
  if not file then
    error("cannot read " .. problem, 0)
  end
  local chunks = {}
  local chunk
  repeat
    chunk, problem = file:read(2 ^ 20)
    chunks[#chunks + 1] = chunk
  until not chunk or #chunks > trace.MAX_MEGABYTES
  file:close()
  if problem then
    error(("cannot read %s: %s"):format(path, problem), 0)
  elseif chunk then
    error(
      ("%s is over %d MiB; inspect its beginning, with head -c"):format(path, trace.MAX_MEGABYTES),
      0
    )
  end
  return table.concat(chunks)
end

---Raises `path:line: cause` unless the file is a trace, or the beginning of one.
---@param path string
---@return lodestate.cli.Trace
function trace.read(path)
  local read = trace.new(path)
  read:add(read_text(path), true)
  if not read.format then
    error(path .. " is empty", 0)
  end
  return read
end

return trace
