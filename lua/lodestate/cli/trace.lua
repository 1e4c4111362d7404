-- Reads a trace and checks every line, so that the inspector's page can trust its data.
local json = require("cjson").new()
json.decode_invalid_numbers(false)

local trace = {}

local FORMAT = 1
local MAX_MEGABYTES = 256 -- browsers hold no string much longer
local MAX_NESTING = 64

---@class lodestate.cli.Trace
---@field lines string[] each as compact JSON, without the header
---@field moves integer
---@field agents integer
---@field ending "stopped"|"open"|"cut" whether it has its `end`, lacks it, or breaks off in a line
---@field last_line integer

---What the lines so far have defined.
---@class lodestate.cli.Known
---@field machine table<number, table<string, table>> each machine's states by name
---@field reason table<number, true>
---@field why table<number, true>
---@field agent table<number, table<string, table>> the states of each agent's machine
---@field tick number?

---A check gives nil, or what the value should have been.
---@alias lodestate.cli.Check fun(value: any, known: lodestate.cli.Known): string?

---@param name string
---@return lodestate.cli.Check
local function of_type(name)
  return function(value)
    return type(value) ~= name and "a " .. name or nil
  end
end

local text, flag = of_type("string"), of_type("boolean")

---@type lodestate.cli.Check
local function number(value)
  return not (type(value) == "number" and math.abs(value) < 1e14) and "a number" or nil
end

---@type lodestate.cli.Check
local function count(value, known)
  return (number(value, known) or value < 0 or value % 1 ~= 0) and "a whole number" or nil
end

---@type lodestate.cli.Check
local function name_or_rule(value, known)
  return value ~= json.null and text(value, known) and count(value, known) and "a name" or nil
end

---@param kind "machine"|"reason"|"why"|"agent"
---@return lodestate.cli.Check
local function defined(kind)
  return function(value, known)
    return not known[kind][value] and "the number of an earlier " .. kind .. " line" or nil
  end
end

---@param check lodestate.cli.Check
---@return lodestate.cli.Check
local function list_of(check)
  return function(items, known)
    if type(items) ~= "table" or #items == 0 then
      return "a list that is not empty"
    end
    for _, item in ipairs(items) do
      local wanted = check(item, known)
      if wanted then
        return "a list, each item " .. wanted
      end
    end
    return nil
  end
end

---@param fields table<string, lodestate.cli.Check>
---@param required string?
---@return lodestate.cli.Check
local function object(fields, required)
  return function(value, known)
    if type(value) ~= "table" or #value > 0 or required and not value[required] then
      return required and ("an object with %q"):format(required) or "an object"
    end
    for key, field in pairs(value) do
      if not fields[key] then
        return ("an object without the unknown field %q"):format(key)
      end
      local wanted = fields[key](field, known)
      if wanted then
        return ("an object whose %q is %s"):format(key, wanted)
      end
    end
    return nil
  end
end

local names, reasons = list_of(text), list_of(defined("reason"))
local rules = list_of(object({
  to = text,
  when = function(value, known)
    return value ~= true and text(value, known) or nil
  end,
  after = number,
  steady = number,
  finished = flag,
  unless = names,
}, "to"))
local on = list_of(object({ message = text, to = text }, "to"))
local state = object({
  name = text,
  parent = text,
  start = text,
  tags = names,
  seconds = number,
  transit = text,
  to = names,
  rules = rules,
  on = on,
  file = text,
  line = count,
}, "name")
local machine = object({ name = text, rules = rules, on = on, states = list_of(state) }, "states")
local reason = object({
  cause = text,
  name = text,
  rule = count,
  state = text,
  to = text,
  priority = number,
  verdict = text,
  by = text,
  text = text,
}, "cause")
local why = object {
  subset = text,
  length = number,
  finished = flag,
  paused = flag,
  waiting = text,
  candidates = reasons,
  messages = reasons,
}

---What follows the kind in each line.
---@type table<string, lodestate.cli.Check[]>
local LINES = {
  tick = { count, number },
  host = {},
  machine = { count, machine },
  reason = { count, reason },
  why = { count, why },
  agent = { count, defined("machine"), text, text },
  move = { defined("agent"), text, defined("why"), text, name_or_rule },
  stay = { defined("agent"), defined("why") },
  lost = { defined("agent"), defined("reason"), count },
  request = { defined("agent"), text, number },
  ended = { defined("agent"), text, text },
  message = { defined("agent"), text, flag },
  oscillated = { defined("agent"), text, text },
  removed = { defined("agent") },
  ["end"] = {},
}

---@param states table<string, table>
---@param name string
---@return string? problem
local function missing(states, name)
  return not states[name] and ("the machine has no state %q"):format(name) or nil
end

---@param states table<string, table>
---@param first table
---@param link "parent"|"start"
---@return string? problem
local function check_chain(states, first, link)
  local at = first
  for _ = 0, MAX_NESTING do
    if not at[link] or not states[at[link]] then
      return at[link] and missing(states, at[link])
    end
    at = states[at[link]]
  end
  return ("the %s of state %q leads in a circle"):format(link, first.name)
end

---Takes note of what a well-formed line defines, or says why it cannot stand here.
---@param line any[]
---@param known lodestate.cli.Known
---@return string? problem
local function apply(line, known)
  local kind, id = line[1], line[2]
  if kind == "tick" then
    local before = known.tick
    known.tick = id
    return before and id <= before and ("tick %d cannot follow tick %d"):format(id, before) or nil
  elseif not known.tick then
    return "a tick line must come first"
  elseif kind == "reason" or kind == "why" then
    known[kind][id] = true
  elseif kind == "agent" then
    known.agent[id] = known.machine[line[3]]
    return missing(known.agent[id], line[4])
  elseif kind == "move" then
    return missing(known.agent[id], line[3])
  elseif kind == "machine" then
    local states, problem = {}, nil
    for _, each in ipairs(line[3].states) do
      states[each.name] = each
    end
    for _, each in ipairs(line[3].states) do
      problem = problem or check_chain(states, each, "parent") or check_chain(states, each, "start")
    end
    known.machine[id] = states
    return problem
  end
  return nil
end

---@param line any
---@param known lodestate.cli.Known
---@return string? problem
local function check_line(line, known)
  if type(line) == "table" and line.lodestate then
    return "a second trace begins here; keep each in a file of its own"
  elseif type(line) ~= "table" or type(line[1]) ~= "string" then
    return "a line must be a list that begins with its kind"
  end
  local checks = LINES[line[1]]
  if not checks then
    return ("unknown kind of line %q"):format(line[1]:sub(1, 40))
  elseif #line ~= #checks + 1 then
    return ("a %q line has %d values, not %d"):format(line[1], #checks + 1, #line)
  end
  for index, check in ipairs(checks) do
    local wanted = check(line[index + 1], known)
    if wanted then
      return ("value %d of this %q line must be %s"):format(index + 1, line[1], wanted)
    end
  end
  return apply(line, known)
end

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

---@param source string the first line that is not blank
---@return string? problem
local function check_header(source)
  local ok, header = pcall(json.decode, source)
  if not (ok and type(header) == "table" and header.lodestate == "trace") then
    return 'not a trace: its first line is not {"lodestate":"trace","format":...}'
  elseif header.format ~= FORMAT then
    local format = type(header.format) == "number" and ("%.14g"):format(header.format) or "unknown"
    return ("the trace's format is %s, and this version reads format %d"):format(format, FORMAT)
  end
  return nil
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
  until not chunk or #chunks > MAX_MEGABYTES
  file:close()
  if problem then
    error(("cannot read %s: %s"):format(path, problem), 0)
  elseif chunk then
    error(("%s is over %d MiB; inspect its beginning, with head -c"):format(path, MAX_MEGABYTES), 0)
  end
  local all = table.concat(chunks)
  if all:find("^\255\254") or all:find("^\254\255") or all:sub(1, 2):find("\0", 1, true) then
    error(path .. " is UTF-16, UTF-32 or binary, and a trace is UTF-8 text", 0)
  end
  return all:sub(1, 3) == "\239\187\191" and all:sub(4) or all
end

---@param all string
---@return fun(): integer?, string, boolean iterator of number, line and whether it is the last
local function filled_lines(all)
  local at, line_number = 1, 0
  return function()
    while at <= #all do
      local _, last, source = all:find("^([^\r\n]*)\r?\n?", at)
      at, line_number = last + 1, line_number + 1
      if source:find("%S") then
        return line_number, source, not all:find("%S", at)
      end
    end
    return nil, "", true
  end
end

---Raises `path:line: cause` unless the file is a trace, or the beginning of one.
---@param path string
---@return lodestate.cli.Trace
function trace.read(path)
  local result = { lines = {}, moves = 0, agents = 0, ending = "open", last_line = 0 }
  local known = { machine = {}, reason = {}, why = {}, agent = {} }

  local function take(source, is_last)
    local ok, line = pcall(json.decode, source)
    if result.ending == "stopped" and not (ok and type(line) == "table" and line.lodestate) then
      return "there is more after the trace's end"
    elseif not ok and is_last and source:find("^%s*[%[%z]") then -- a power cut can leave zeros
      result.ending = "cut"
      return nil
    end
    local problem = not ok and "not JSON: " .. line or check_line(line, known)
    if not problem then
      result.lines[#result.lines + 1] = encode(line)
      result.moves = result.moves + (line[1] == "move" and 1 or 0)
      result.ending = line[1] == "end" and "stopped" or "open"
    end
    return problem
  end

  for line_number, source, is_last in filled_lines(read_text(path)) do
    local problem = (result.last_line == 0 and check_header or take)(source, is_last)
    if problem then
      error(("%s:%d: %s"):format(path, line_number, problem), 0)
    end
    result.last_line = line_number
  end
  if result.last_line == 0 then
    error(path .. " is empty", 0)
  end
  for _ in pairs(known.agent) do
    result.agents = result.agents + 1
  end
  return result
end

return trace
