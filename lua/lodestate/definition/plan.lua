-- Turns a definition into a plan: a list of the builder's calls, which core.build then makes.
local plan_layers = require "lodestate.definition.layers"
local plan_on = require "lodestate.definition.on"
local problems = require "lodestate.definition.problems"
local schema = require "lodestate.definition.schema"
local steps = require "lodestate.definition.steps"
local timeline = require "lodestate.definition.timeline"
local trigger = require "lodestate.definition.trigger"

local quote = problems.quote

local MAX_NESTING = 64

---@class (private) lodestate.Planner
---@field reader lodestate.Reader
---@field plan table
---@field amends boolean whether a Gem file comes first
---@field has_state table<string, true>
---@field first_state string?
---@field has_read table<table, true> the `states` tables
---@field name string the machine's
---@field stepped lodestate.Stepped[] the states that have `steps`
local Planner = {}
Planner.__index = Planner

---@param defines string
---@param site lodestate.Site
---@param entry table
function Planner:add(defines, site, entry)
  entry.defines, entry.key = defines, site.key
  self.plan[#self.plan + 1] = entry
end

---@param outer lodestate.Site
---@param rules table
---@param state string?
function Planner:rules(outer, rules, state)
  local reader = self.reader
  local list = reader:inside(outer, "rules")
  for index, rule in ipairs(reader:list(list, rules, "rules", '{ { to = "a" } }')) do
    local site = reader:inside(list, index, reader.label_within(outer, "rule " .. index))
    local mistakes = #reader.mistakes
    local fields = reader:fields(site, rule, schema.rule)
    if not fields.to and #reader.mistakes > mistakes then
      -- Its mistake has been told. It stays, so that later rules keep their numbers.
      fields.to = self.first_state
    end
    fields.state = state
    self:add("rule", site, fields)
  end
end

---@param site lodestate.Site
---@param fields table
---@param state string?
function Planner:reactions(site, fields, state)
  if fields.rules then
    self:rules(site, fields.rules, state)
  end
  if fields.on then
    plan_on(self, site, fields.on, state)
  end
  if fields.layers then
    plan_layers(self, site, fields.layers, state)
  end
end

---@param site lodestate.Site
---@param name string
---@param source any
---@param parent string?
---@param depth integer
function Planner:state(site, name, source, parent, depth)
  local reader = self.reader
  if name == "" then
    return reader:complain(site, "invalid", name, "a name cannot be empty")
  elseif self.has_state[name] then
    return reader:complain(site, "duplicate", name, "another state has this name")
  end
  self.has_state[name], self.first_state = true, self.first_state or name
  local fields = reader:fields(site, source, schema.state)
  if fields.name and fields.name ~= name then
    reader:complain(site, "type", name, ("its name says %s"):format(quote(fields.name)))
  end
  local from_tagged = fields.from_tagged or {}
  fields.name, fields.parent, fields.from_tagged = name, parent, nil
  fields.amends = self.amends and not fields.states -- a Gem file cannot declare a parent
  if fields.steps then
    steps.plan(self, site, fields)
  else
    self:add("state", site, fields)
  end
  -- The builder wants all the tags of one call together; here any of them will do.
  for _, tag in ipairs(from_tagged) do
    self:add("state", site, { name = name, from_tagged = { tag }, amends = fields.amends })
  end
  if fields.timeline then
    timeline.cues(self, site, fields.timeline, name)
  end
  if fields.windows then
    timeline.windows(self, site, fields.windows, name)
  end
  self:reactions(site, fields, name)
  if fields.states then
    self:states(site, fields.states, name, depth + 1)
  end
end

---@param outer lodestate.Site
---@param states table
---@param parent string?
---@param depth integer
function Planner:states(outer, states, parent, depth)
  local reader = self.reader
  local within = reader:inside(outer, "states")
  if self.has_read[states] then
    local text = "states is a table that is already in use; each state needs a name of its own"
    return reader:complain(within, "duplicate", parent or "", text)
  elseif depth > MAX_NESTING then
    local text = ("states nest more than %d deep"):format(MAX_NESTING)
    return reader:complain(within, "limit", parent or "", text)
  end
  local items, names = reader:split(within, states, "states")
  self.has_read[states] = (items[1] or names[1]) and true or nil
  if items[1] and names[1] then
    reader:complain(within, "type", "states", "states must be a map or a list, not both")
  end
  for index, state in ipairs(items) do
    local name = type(state) == "table" and state.name or nil
    if schema.is_name(name) then
      ---@cast name string
      self:state(reader:inside(within, index, "state " .. quote(name)), name, state, parent, depth)
    else
      local field = ("item %d of states"):format(index)
      local wants = type(state) == "table" and "given a name" or "a table with a name"
      local text = ('%s must be %s, as in { name = "idle" }'):format(field, wants)
      reader:complain(reader:inside(within, index), "type", "states", text)
    end
  end
  for _, name in ipairs(names) do
    local site = reader:inside(within, name, "state " .. quote(name))
    self:state(site, name, states[name], parent, depth)
  end
end

---@param site lodestate.Site
---@param name string
---@param seconds any
---@param is_cooldown boolean?
function Planner:trigger(site, name, seconds, is_cooldown)
  if seconds ~= math.huge and not schema.time.accepts(seconds) then
    local wants = "a number of seconds from 0 to 1e9, math.huge or an expression"
    local field = ("the length of the %s "):format(is_cooldown and "cooldown" or "trigger")
    self.reader:refuse(site, field .. quote(name), wants, seconds)
    seconds = 0
  end
  local entry = { name = name, is_trigger = true, seconds = seconds, is_cooldown = is_cooldown }
  self:add("param", site, entry)
end

---@param site lodestate.Site
---@param name string
---@param value any
function Planner:param(site, name, value)
  local is_trigger, seconds, is_cooldown = trigger.read(value)
  if is_trigger then
    return self:trigger(site, name, seconds, is_cooldown)
  end
  local is_boolean = type(value) == "boolean" or value == trigger.new
  if value == trigger.new then
    local text = ("parameter %s: write lode.trigger() with parentheses"):format(quote(name))
    self.reader:complain(site, "type", name, text)
  end
  if is_boolean then
    value = value and 1 or 0
  elseif type(value) ~= "number" or value ~= value then
    self.reader:refuse(site, "parameter " .. quote(name), "a number or a boolean", value)
    value = 0
  end
  self:add("param", site, { name = name, is_boolean = is_boolean, value = value })
end

---@param map lodestate.Site
---@param params table
function Planner:params(map, params)
  local reader = self.reader
  for _, name in ipairs(reader:map(map, params, "params", "{ speed = 0 }")) do
    self:param(reader:inside(map, name), name, params[name])
  end
end

---@param outer lodestate.Site
---@param twins table
---@return string[] pairs
function Planner:twins(outer, twins)
  local reader, flat = self.reader, {}
  local site = reader:inside(outer, "twins")
  for _, state in ipairs(reader:map(site, twins, "twins", '{ stand_aim = "walk_aim" }')) do
    local twin = twins[state]
    if schema.is_name(twin) then
      flat[#flat + 1], flat[#flat + 2] = state, twin
    else
      reader:refuse(site, "the twin of " .. quote(state), "a state's name", twin)
    end
  end
  return flat
end

---@param map lodestate.Site
---@param requests table
function Planner:requests(map, requests)
  local reader = self.reader
  for _, name in ipairs(reader:map(map, requests, "requests", "{ move = { priority = 30 } }")) do
    local site = reader:inside(map, name, "request " .. quote(name))
    local fields = reader:fields(site, requests[name], schema.request)
    fields.name, fields.label, fields.amends = name, site.label, self.amends
    fields.twins = fields.twins and self:twins(site, fields.twins)
    self:add("request", site, fields)
  end
end

---@param site lodestate.Site
---@param subset string
---@param entry any
function Planner:subset_entry(site, subset, entry)
  local mistakes = #self.reader.mistakes
  local fields = self.reader:fields(site, entry, schema.subset_entry)
  if not next(fields) and #self.reader.mistakes == mistakes then
    self.reader:complain(site, "type", subset, "it needs disable or enable")
  end
  for _, verb in ipairs(schema.subset_entry.keys) do
    for _, name in ipairs(fields[verb] or {}) do
      self:add("subset", site, { name = subset, [verb] = { name } })
    end
  end
end

---@param map lodestate.Site
---@param subsets table
function Planner:subsets(map, subsets)
  local reader = self.reader
  for _, name in ipairs(reader:map(map, subsets, "subsets", '{ armed = { { disable = "a" } } }')) do
    local site = reader:inside(map, name, "subset " .. quote(name))
    local fields, entries = reader:fields(site, subsets[name], schema.subset, true)
    self:add("subset", site, { name = name, from = fields.from })
    for index, entry in ipairs(entries) do
      self:subset_entry(reader:inside(site, index, site.label .. ", entry " .. index), name, entry)
    end
  end
end

---@param outer lodestate.Site
---@param kind string
---@param renames table each old name's new one
function Planner:renames(outer, kind, renames)
  local reader = self.reader
  local map = reader:inside(outer, kind)
  for _, old in ipairs(reader:map(map, renames, kind, '{ old = "new" }')) do
    local site, new = reader:inside(map, old), renames[old]
    if schema.is_name(new) then
      self:add("renamed", site, { kind = kind, old_name = old, new_name = new })
    else
      reader:refuse(site, "the new name of " .. quote(old), "a name", new)
    end
  end
end

---@param outer lodestate.Site
---@param renamed table
function Planner:renamed(outer, renamed)
  local site = { key = outer.key, label = "renamed" }
  local fields = self.reader:fields(site, renamed, schema.renamed)
  for _, old in ipairs(fields.machine or {}) do
    self:add("renamed", self.reader:inside(site, "machine"), { kind = "machine", old_name = old })
  end
  for _, kind in ipairs(schema.renamed.keys) do
    if kind ~= "machine" and fields[kind] then
      self:renames(site, kind, fields[kind])
    end
  end
  steps.rename(self, site, fields)
end

---Mistakes go first, so that the builder keeps quiet about what follows from them.
---@param plan table
---@param reader lodestate.Reader
---@return table
local function with_mistakes(plan, reader)
  local whole = { allow = plan.allow }
  for _, entries in ipairs { reader.mistakes, not reader.has_stopped and plan or nil } do
    for _, entry in ipairs(entries) do
      whole[#whole + 1] = entry
    end
  end
  return whole
end

---@param reader lodestate.Reader
---@param definition any
---@param gem {path: string?, text: string?}? the Gem file that the definition amends
---@return table plan
return function(reader, definition, gem)
  local plan, site = { allow = {} }, { key = 1, label = "" }
  local self = setmetatable(
    { reader = reader, plan = plan, amends = gem ~= nil, has_state = {}, has_read = {} },
    Planner
  )
  local fields = reader:fields(site, definition, gem and schema.extra or schema.machine)
  reader.places.name = fields.name
  self.name, self.stepped = fields.name or "machine", {}
  if gem then
    local file = { path = gem.path, text = gem.text }
    file.root, file.mods, file.fsm = fields.root, fields.mods, fields.fsm
    file.overlays = fields.overlays
    self:add("gem", site, file)
  end
  local start = fields.start
  fields.start, fields.is_exact = nil, fields.timing == "exact"
  self:add("machine", site, fields)
  if start then
    self:add("machine", reader:inside(site, "start"), { start = start })
  end
  if fields.states then
    self:states(site, fields.states, nil, 1)
  end
  self:reactions(site, fields, nil)
  for _, key in ipairs { "params", "requests", "subsets", "renamed" } do
    if fields[key] then
      self[key](self, reader:inside(site, key), fields[key])
    end
  end
  for _, name in ipairs(fields.allow or {}) do
    local fault = schema.fault_of_allowed(name)
    if fault then
      reader:complain(reader:inside(site, "allow", "allow"), "invalid", name, fault)
    end
    plan.allow[name] = true
  end
  return with_mistakes(plan, reader)
end
