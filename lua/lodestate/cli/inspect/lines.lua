-- What each line of a trace may hold, and what it defines for the lines after it.
local json = require "cjson"

local lines = {}

local MAX_NESTING = 64

---A move that was made, which may be in no definition.
---@alias lodestate.cli.Way { from: string, to: string, cause: string, name: string? }

---@class lodestate.cli.RecordedMachine
---@field number integer
---@field line table its definition, in which a layer's `machine` is one of these
---@field states table<string, table> by name
---@field size integer how many states it has, with those of its layers
---@field ways lodestate.cli.Way[]
---@field has_way table<string, table<any, true>> by `from`, and then by the rest of a way
---@field is_drawn boolean?

---What the lines so far have defined.
---@class lodestate.cli.Known
---@field format integer
---@field machine table<number, lodestate.cli.RecordedMachine>
---@field reason table<number, true>
---@field why table<number, true>
---@field agent table<number|string, lodestate.cli.RecordedMachine> that of each agent or layer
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
local function null(value)
  return value ~= json.null and "null" or nil
end

---@param wanted string
---@param ... lodestate.cli.Check
---@return lodestate.cli.Check
local function any_of(wanted, ...)
  local checks = { ... }
  return function(value, known)
    for _, check in ipairs(checks) do
      if not check(value, known) then
        return nil
      end
    end
    return wanted
  end
end

local name_or_rule = any_of("a name", text, null, count)
local param_value = any_of("a number or a boolean", of_type("number"), flag, text)

---@type lodestate.cli.Check
local function agent_or_layer(value, known)
  local is_layer = type(value) == "string" and known.agent[tonumber(value:match("^(%d+)%.") or "")]
  return not (is_layer and known.format > 1) and count(value, known) or nil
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
---@param ... string the fields that it must have
---@return lodestate.cli.Check
local function object(fields, ...)
  local required = { ... }
  return function(value, known)
    local is_object = type(value) == "table" and #value == 0
    for _, key in ipairs(required) do
      if not (is_object and value[key]) then
        return ("an object with %q"):format(key)
      end
    end
    if not is_object then
      return "an object"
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

---@type lodestate.cli.Check
local function whole(value, known)
  return (number(value, known) or value % 1 ~= 0) and "a whole number" or nil
end

local names, reasons = list_of(text), list_of(defined("reason"))
local when = any_of("a string", text, flag)
local amount = any_of("a number or an expression", number, text)
local rules = list_of(object({
  to = text,
  when = when,
  after = amount,
  steady = amount,
  at = amount,
  weight = amount,
  offset = amount,
  fade = amount,
  action = flag,
  finished = flag,
  unless = names,
  priority = whole,
  restart = flag,
}, "to"))
local on = list_of(object({
  message = text,
  to = text,
  ["function"] = flag,
  table = flag,
  when = when,
  unless = names,
  priority = whole,
  force = flag,
  offset = amount,
  fade = amount,
  action = flag,
}, "message"))
local layers = list_of(object({ name = text, machine = defined("machine") }, "name", "machine"))
local state = object({
  name = text,
  parent = text,
  start = text,
  tags = names,
  seconds = amount,
  transit = text,
  to = names,
  via = list_of(any_of("a tag or a boolean", text, flag)),
  rules = rules,
  on = on,
  file = text,
  line = count,
  final = flag,
  priority = whole,
  history = flag,
  when = when,
  condition = names,
  speed = amount,
  fade = amount,
  loop = flag,
  resume = flag,
  step = text,
  defer = names,
  cues = list_of(amount),
  windows = list_of(object({ tag = text, from = amount, to = amount }, "tag")),
  layers = layers,
}, "name")
local machine = object({
  name = text,
  start = text,
  speed = amount,
  params = list_of(
    object({ name = text, value = param_value, trigger = flag, cooldown = flag }, "name")
  ),
  layers = layers,
  rules = rules,
  on = on,
  states = list_of(state),
}, "states")

local since, till = object({ since = number }, "since"), object({ ["until"] = number }, "until")
local timed = list_of(any_of("a string or a time", text, since, till))
local reason = object({
  cause = text,
  name = text,
  rule = count,
  state = text,
  to = text,
  priority = number,
  verdict = text,
  by = text,
  chance = number,
  text = text,
  timed = timed,
}, "cause")
local why = object {
  subset = text,
  length = number,
  finished = flag,
  paused = flag,
  waiting = text,
  timed = timed,
  candidates = reasons,
  messages = reasons,
  resumed = flag,
  countdowns = list_of(object({ kind = text, name = text, ["until"] = number }, "kind", "name")),
  playhead = object { position = number, since = number, speed = number },
  fade = object({ from = text, length = number, ["until"] = number }, "from", "length", "until"),
  cuts = list_of(object({ expression = text, result = text, value = number }, "expression")),
  kept = names,
}

local who = defined("agent")

---What follows the kind in each line.
---@type table<string, lodestate.cli.Check[]>
local FORMAT_1 = {
  tick = { count, number },
  host = {},
  machine = { count, machine },
  reason = { count, reason },
  why = { count, why },
  agent = { agent_or_layer, defined("machine"), text, text },
  move = { who, text, defined("why"), text, name_or_rule },
  stay = { who, defined("why") },
  lost = { who, defined("reason"), count },
  request = { who, text, number },
  ended = { who, text, text },
  message = { who, text, flag },
  oscillated = { who, text, text },
  removed = { who },
  ["end"] = {},
}

---@type table<string, lodestate.cli.Check[]>
local FORMAT_2 = setmetatable({
  jump = { count, number, text },
  at = { number },
  clock = { who, number, number },
  sent = { who, text, count, number, any_of("an agent's id or null", count, null) },
  message = { who, text, flag, count },
  dropped = { who, text, count },
  cue = { who, text, count, number },
  window = { who, text, flag },
  param = { who, text, param_value },
  trigger = { who, text, text },
  speed = { who, number },
  paused = { who, flag, number },
  backlog = { who, count },
  error = { any_of("the number of an earlier agent line, or null", who, null), text },
}, { __index = FORMAT_1 })

---@type table<string, lodestate.cli.Check[]>
local FORMAT_3 = setmetatable({
  taken = { who, text, flag, text, any_of("a state or null", text, null), count },
}, { __index = FORMAT_2 })

local FORMATS = { FORMAT_1, FORMAT_2, FORMAT_3 }
lines.LATEST_FORMAT = #FORMATS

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

---@param states table<string, table>
---@param holder table a machine or a state
---@return string? problem
local function check_targets(states, holder)
  local problem = holder.transit and missing(states, holder.transit)
  for _, list in ipairs { holder.rules or {}, holder.on or {} } do
    for _, item in ipairs(list) do
      problem = problem or item.to and missing(states, item.to)
    end
  end
  local tags = {}
  for _, tag in ipairs(holder.tags or {}) do
    tags[tag] = true
  end
  for index, to in ipairs(holder.to or {}) do
    local via = holder.via and holder.via[index]
    problem = problem
      or missing(states, to)
      or type(via) == "string" and not tags[via] and ("%q has no tag %q"):format(holder.name, via)
      or nil
  end
  return problem
end

---@param id integer
---@param line table
---@param known lodestate.cli.Known
---@return string? problem
local function define_machine(id, line, known)
  local states = {}
  local recorded = { number = id, line = line, states = states, size = 0, ways = {}, has_way = {} }
  local function add(holder)
    for _, layer in ipairs(holder.layers or {}) do
      layer.machine = known.machine[layer.machine]
      recorded.size = recorded.size + layer.machine.size
    end
    return check_targets(states, holder)
  end
  for _, each in ipairs(line.states) do
    states[each.name], recorded.has_way[each.name], recorded.size = each, {}, recorded.size + 1.0
  end
  local problem = add(line)
  for _, each in ipairs(line.states) do
    problem = problem or check_chain(states, each, "parent") or check_chain(states, each, "start")
    problem = problem or add(each)
  end
  known.machine[id] = recorded
  return problem
end

---Takes note of what a well-formed line defines, or says why it cannot stand here.
---@param line any[]
---@param known lodestate.cli.Known
---@return string? problem
function lines.apply(line, known)
  local kind, id = line[1], line[2]
  if kind == "tick" then
    local before = known.tick
    known.tick = id
    return before and id <= before and ("tick %d cannot follow tick %d"):format(id, before) or nil
  elseif not known.tick then
    return "a tick line must come first"
  elseif kind == "jump" then
    known.tick = id
  elseif kind == "reason" or kind == "why" then
    known[kind][id] = true
  elseif kind == "agent" then
    known.agent[id] = known.machine[line[3]]
    return missing(known.agent[id].states, line[4])
  elseif kind == "move" then
    return missing(known.agent[id].states, line[3])
  elseif kind == "machine" then
    return define_machine(id, line[3], known)
  end
  return nil
end

---Checks the form of a decoded line. A line that has passed will pass again.
---@param line any
---@param known lodestate.cli.Known
---@return string? problem
function lines.check(line, known)
  if type(line) == "table" and line.lodestate then
    return "a second trace begins here; keep each in a file of its own"
  elseif type(line) ~= "table" or type(line[1]) ~= "string" then
    return "a line must be a list that begins with its kind"
  end
  local checks = FORMATS[known.format][line[1]]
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
  return nil
end

return lines
