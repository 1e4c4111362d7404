-- The keys that each part of a definition may hold, and what each must be.
local core = require "lodestate.core"
local problems = require "lodestate.definition.problems"

local schema = {}

local MAX_INTEGER = 2147483647
local MAX_SECONDS = 1000000000

---A value as it stands in a message, with no address in it.
---@param value any
---@return string
function schema.show(value)
  local kind = type(value)
  if kind == "string" then
    return problems.quote(value)
  elseif kind == "number" then
    return value ~= value and "NaN" or (("%.14g"):format(value):gsub("[^%w+-]+", "."))
  end
  return (kind == "boolean" or kind == "nil") and tostring(value) or "a " .. kind
end

---C0 80 is how the engine spells NUL, and no text holds it.
---@param value any
---@return boolean
function schema.is_name(value)
  return type(value) == "string" and not value:find("\192\128", 1, true)
end

---@class (private) lodestate.FieldType
---@field wants string
---@field accepts fun(value: any): boolean

---@param wants string
---@param ... string Lua types
---@return lodestate.FieldType
local function either(wants, ...)
  local first, second = ...
  local function accepts(value)
    local kind = type(value)
    return (kind == first or kind == second) and (kind ~= "string" or schema.is_name(value))
  end
  return { wants = wants, accepts = accepts }
end

---@param wants string
---@param least number
---@param most number
---@param whole boolean
---@return lodestate.FieldType
local function range(wants, least, most, whole)
  local function accepts(value)
    local fits = type(value) == "number" and value >= least and value <= most
    return fits and (not whole or value % 1 == 0)
  end
  return { wants = wants, accepts = accepts }
end

---The builder checks an expression.
---@param wants string
---@param most number
---@return lodestate.FieldType
local function amount(wants, most)
  local constant = range(wants, 0, most, false)
  local function accepts(value)
    return constant.accepts(value) or schema.is_name(value)
  end
  return { wants = wants .. ", or an expression", accepts = accepts }
end

local KINDS = { switch = true, action = true, job = true, state = true }

local name = either("a name", "string")
local names = either("a name or a list of names", "string", "table")
local flag = either("true or false", "boolean")
local handler = either("a function", "function")
local when = either("an expression or a function", "string", "function")
local nested = either("a table", "table")
local layers = either("a list of machines", "table")
local seconds = range("a number of seconds from 0 to 1e9", 0, MAX_SECONDS, false)
local time = amount(seconds.wants, MAX_SECONDS)
local speed = amount("a number from 0 to 1000", 1000)
local fraction = amount("a number from 0 to 1", 1)
local priority = range("a whole number of 32 bits", -MAX_INTEGER, MAX_INTEGER, true)
local ticks = range("a whole number of ticks", 0, MAX_INTEGER, true)
local kind = {
  wants = '"switch", "action", "job" or "state"',
  accepts = function(value)
    return KINDS[value] == true
  end,
}
local state_priority = range("a whole number from 1 up", 1, MAX_INTEGER, true)
local timing = {
  wants = '"tick" or "exact"',
  accepts = function(value)
    return value == "tick" or value == "exact"
  end,
}
local anything = {
  wants = "any value",
  accepts = function()
    return true
  end,
}

schema.names, schema.when, schema.time, schema.anything = names, when, time, anything

---@type lodestate.FieldType
schema.path = {
  wants = "a path",
  accepts = function(value)
    return type(value) == "string" and not value:find("\0", 1, true)
  end,
}

---@class (private) lodestate.Part
---@field types table<string, lodestate.FieldType>
---@field keys string[] in order

---@param types table<string, lodestate.FieldType>
---@param base lodestate.Part?
---@return lodestate.Part
local function part(types, base)
  for key, field_type in pairs(base and base.types or {}) do
    types[key] = field_type
  end
  local keys = {}
  for key in pairs(types) do
    keys[#keys + 1] = key
  end
  table.sort(keys, core.precedes)
  return { types = types, keys = keys }
end

schema.machine = part {
  name = name,
  start = name,
  states = nested,
  params = nested,
  rules = nested,
  requests = nested,
  subsets = nested,
  on = nested,
  update = handler,
  moved = handler,
  ended = handler,
  allow = names,
  timing = timing,
  known_tags = names,
  layers = layers,
  renamed = nested,
  speed = speed,
}

schema.extra =
  part({ root = schema.path, overlays = names, mods = names, fsm = name }, schema.machine)

schema.state = part {
  name = name,
  states = nested,
  start = name,
  history = flag,
  tags = names,
  to = names,
  from = names,
  from_tagged = names,
  condition = names,
  split = names,
  transit = name,
  seconds = time,
  when = when,
  rules = nested,
  on = nested,
  enter = handler,
  update = handler,
  exit = handler,
  run = handler,
  priority = state_priority,
  final = flag,
  restartable = flag,
  timeline = nested,
  windows = nested,
  layers = layers,
  meta = anything,
  speed = speed,
  fade = time,
  loop = flag,
  resume = flag,
  defer = names,
  steps = nested,
}

schema.step = part {
  wait = time,
  wait_for = name,
  wait_until = when,
  times = amount("a number from 0 up", math.huge),
  name = name,
}

-- What rules and the tables of `on` entries have in common.
local transition = part {
  to = name,
  when = when,
  unless = names,
  priority = priority,
  offset = fraction,
  fade = time,
  action = handler,
}

schema.on_table = part({ force = flag }, transition)

schema.layer = part { name = name }

schema.renamed = part {
  machine = names,
  states = nested,
  params = nested,
  requests = nested,
  subsets = nested,
  layers = nested,
  messages = nested,
}

schema.rule = part({
  after = time,
  steady = time,
  finished = flag,
  restart = flag,
  at = fraction,
  weight = amount("a number from 0 to 1e9", MAX_SECONDS),
}, transition)

schema.request = part {
  kind = kind,
  priority = priority,
  interrupt = flag,
  timeout = seconds,
  duration = ticks,
  exit = name,
  resume = flag,
  twins = nested,
}

schema.subset = part { from = name }
schema.subset_entry = part { disable = names, enable = names }

-- What other libraries call the same thing.
local SYNONYMS = {
  initial = "start",
  initialstate = "start",
  transitions = "rules",
  events = "on",
  onenter = "enter",
  entry = "enter",
  onexit = "exit",
  leave = "exit",
  onleave = "exit",
  onupdate = "update",
  target = "to",
  guard = "when",
  cond = "when",
  condition = "when",
  duration = "seconds",
  parameters = "params",
  children = "states",
  cues = "timeline",
  parallel = "layers",
  regions = "layers",
  exittime = "at",
  crossfade = "fade",
  blend = "fade",
  effect = "action",
  chance = "weight",
  sequence = "steps",
  count = "times",
  ["repeat"] = "times",
}

---@param key string
---@return string
local function folded(key)
  return (
    key:gsub("[_%- ]", ""):gsub("[A-Z]", function(letter)
      return string.char(letter:byte() + 32)
    end)
  )
end

---The key that an unknown one most likely means.
---@param within lodestate.Part
---@param key string
---@return string?
function schema.nearest(within, key)
  if #key > 32 then
    return nil
  end
  key = folded(key)
  if within.types[SYNONYMS[key]] then
    return SYNONYMS[key]
  end
  local spelt, known_as = {}, {}
  for index, known in ipairs(within.keys) do
    spelt[index] = folded(known)
    known_as[spelt[index]] = known
  end
  return known_as[core.nearest(key, spelt)]
end

---@type table<string, lodestate.FieldType>
local warning_codes = {}
for _, code in ipairs(core.warning_codes()) do
  warning_codes[code] = flag
end
local warnings = part(warning_codes)

---What is wrong with a name in `allow`, if anything.
---@param allowed string "code" or "code:subject"
---@return string?
function schema.fault_of_allowed(allowed)
  local code = allowed:match("^[^:]*")
  if warnings.types[code] then
    return nil
  end
  local nearest = schema.nearest(warnings, code)
  local hint = nearest and problems.did_you_mean(nearest)
    or " (give the name in brackets that ends the warning)"
  return "no warning has the code " .. problems.quote(code) .. hint
end

return schema
