-- A random machine, as plain data that definition.lua can read.
local Scripts = require "model.random_script"
local choices = require "model.choices"

local Maker = setmetatable({}, { __index = Scripts })
Maker.__index = Maker

local PRIORITIES, SECONDS, WAITS, YES =
  choices.PRIORITIES, choices.SECONDS, choices.WAITS, choices.YES

-- `outer` is the maker of the outer machine, if this one is to be a layer.
function Maker.new(random, weight, name, outer)
  local self = setmetatable({ random = random, weight = weight, name = name }, Maker)
  self.outer = outer or self
  self.states, self.leaves, self.defs, self.tags, self.requests = {}, {}, {}, {}, {}
  self.subsets, self.chatty = { "default", "u1", "u2" }, random:pick({ 0, 0.5, 1, 1 })
  self.booleans = outer and { "a", "b", "c" } or { "a", "b" }
  self.triggers = weight.triggers > 0 and { "g", "h" } or {}
  self.trigger_times = outer and outer.trigger_times
    or { g = random:pick(choices.TRIGGER_TIMES), h = random:pick(choices.TRIGGER_TIMES) }
  self.all_tags, self.prefixes = {}, { outer and "parent" }
  for index = 1, random:number(5) + 1 do
    self.all_tags[index] = "t" .. index
  end
  self.machine = { name = name, requests = {}, subsets = {} }
  self.machine.states = self:skeleton(random:number(outer and 3 or 7) + 1, 1)
  return self
end

-- The tree of states with their tags, so that the rest can refer to them.
function Maker:skeleton(count, depth)
  local list = {}
  for index = 1, count do
    local state = { name = "s" .. #self.states + 1 }
    table.insert(self.states, state.name)
    table.insert(self.defs, state)
    if depth < 3 and #self.states < 12 and self:uses("nesting", 0.3) then
      state.states = self:skeleton(self.random:number(3), depth + 1)
      state.start, state.history = self.random:pick(state.states).name, self.random:maybe(0.5, YES)
    else
      table.insert(self.leaves, state.name)
    end
    if depth == 1 or not state.states then
      state.final = self:maybe("finals", depth == 1 and 0.15 or 0.35, YES)
    end
    state.tags = self.random:some(state.states and 0.4 or 0.85, self.all_tags, 3)
    for _, tag in ipairs(state.tags or {}) do
      self.tags[#self.tags + 1] = not self.tags[tag] and tag or nil
      self.tags[tag] = true
    end
    list[index] = state
  end
  return list
end

-- Lists a layer on the machine or on some states, of which no two can be active together.
-- `pick` gives the layer for each place.
function Maker:add_layer(pick)
  local function add(node, probability)
    if self.random:chance(probability) then
      node.layers = node.layers or {}
      local layer = pick()
      table.insert(node.layers, self.random:number(#node.layers + 1), layer)
      return true
    end
    local is_listed = false
    for _, state in ipairs(node.states or {}) do
      is_listed = add(state, 0.45) or is_listed
    end
    return is_listed
  end
  return add(self.machine, 0.3) or add(self.machine, 1)
end

function Maker:unless(probability)
  if not self.random:chance(probability) or #self.askable_tags == 0 then
    return nil
  end
  local first, second = self:any_tag(), self:any_tag()
  return { first, second ~= first and self.random:maybe(0.3, { second }) or nil }
end

function Maker:rules(any_state)
  local random, rules = self.random, {}
  while self:uses("rules", 0.45) do
    local steady = random:maybe(0.35, SECONDS)
    local rule = { to = random:pick(self.states), when = self:when(1, not steady) }
    rule.priority, rule.finished = random:maybe(0.3, PRIORITIES), random:maybe(0.2, YES)
    rule.after = random:maybe(rule.when and 0.2 or 0.9, SECONDS)
    rule.steady, rule.restart = rule.when and steady, random:maybe(0.15, YES)
    rule.unless = any_state and self:unless(0.4) or nil
    rules[#rules + 1] = rule
  end
  return rules[1] and rules
end

function Maker:on_item()
  local random = self.random
  if self:uses("guards", 0.6) then
    local item = { op = "table", to = random:maybe(0.9, self.states), when = self:when(0.6, true) }
    item.unless = self:unless(0.3)
    item.priority = item.to and random:maybe(0.3, PRIORITIES)
    item.force = item.to and random:maybe(0.2, YES)
    return item
  end
  local item = random:maybe(0.3, self.states) or self:script(true)
  if type(item) == "table" and self:uses("guards", 0.5) then
    table.insert(item, random:number(#item + 1), { op = "pass", every = random:maybe(0.5, { 2 }) })
  end
  return item
end

function Maker:on()
  local on = {}
  for _, name in ipairs(choices.MESSAGES) do
    if self:uses("messages", 0.3) then
      on[name] = self:on_item()
      if self:uses("guards", 0.4) then
        on[name] = { op = "list", on[name], self:on_item() }
      end
    end
  end
  return next(on) and on
end

function Maker:timeline()
  local cues = {}
  while self:uses("timelines", 0.45) do
    local cue = self:script(self.random:chance(0.5))
    cue.at = self.random:pick(WAITS)
    cues[#cues + 1] = cue
  end
  return cues[1] and cues
end

function Maker:add_windows(state)
  local random = self.random
  local function window(from)
    local length = random:maybe(0.7, SECONDS)
    return { from, length and from + length }
  end
  for _, tag in ipairs(choices.WINDOW_TAGS) do
    if self:uses("windows", 0.3) then
      local first = window(random:pick(WAITS))
      local second = first[2] and random:chance(0.3) and window(first[2] + random:pick(SECONDS))
      state.windows = state.windows or {}
      state.windows[tag] = second and { first, second } or first
    elseif not state.states and self:uses("windows", 0.1) then
      state.tags = state.tags or {}
      table.insert(state.tags, tag)
    end
  end
end

function Maker:fill_state(state)
  local random = self.random
  state.to = random:some(state.states and 0.3 or 0.8, self.states, 3)
  state.from, state.from_tagged = random:some(0.25, self.states, 2), random:some(0.15, self.tags, 2)
  state.condition = random:some(self.weight.conditions * 0.2, self.requests, 2)
  state.when = self:uses("conditions", 0.4) and self:when(1) or nil
  state.rules, state.on, state.timeline = self:rules(), self:on(), self:timeline()
  state.priority = not state.final and self:maybe("priorities", 0.3, { 1, 1, 2, 3 }) or nil
  state.meta = self:maybe("small_things", 0.4, { state.name .. " clip" })
  state.enter = random:chance(self.chatty) and self:script() or nil
  state.exit = random:chance(self.chatty) and self:script() or nil
  state.update = self:uses("updates", 0.4) and self:script(true) or nil
  self:add_windows(state)
  if not state.states then
    state.seconds = self:maybe("timers", 0.5, SECONDS)
    state.transit = random:maybe(0.3 + 0.4 * self.weight.meddling, self.states)
    state.run = self:uses("runs", 0.4) and self:run() or nil
  end
end

function Maker:request(name)
  local random = self.random
  local kinds = { "switch", "switch", "state", "action", "job", "job" }
  local def = { kind = kinds[random:number(self.weight.jobs > 0 and 6 or 3)] }
  def.priority, def.interrupt = random:pick(PRIORITIES), random:maybe(0.35, YES)
  if def.kind == "switch" then
    def.timeout = random:maybe(0.6, SECONDS)
  elseif def.kind == "job" then
    def.duration = random:maybe(0.8, { 1, 2, 3, 6 })
    def.exit = self:maybe("always", 0.7, self.tags)
    def.exit = def.exit ~= name and def.exit or nil
  elseif def.kind == "state" then
    def.resume = random:maybe(0.5, YES)
  end
  for _, state in ipairs(random:some(self.weight.twins * 0.7, self.leaves, 4) or {}) do
    local twin = random:pick(self.leaves)
    def.twins = def.twins or {}
    def.twins[state] = twin ~= state and twin or nil
  end
  return def
end

function Maker:subset(index)
  local random = self.random
  local def = { from = index > 1 and random:maybe(0.6, { self.subsets[index - 1] }) or nil }
  for place = 1, random:number(3) do
    local entry = self:maybe("always", 0.4, self.tags) or random:pick(self.states)
    def[place] = { [random:chance(0.7) and "disable" or "enable"] = entry }
  end
  return def
end

function Maker:declare_names()
  local random, machine, weight = self.random, self.machine, self.weight
  machine.params = { a = false, b = true, x = 0, y = 1, c = self.booleans[3] and true }
  for _, name in ipairs(self.triggers) do
    machine.params[name] = { trigger = self.trigger_times[name] }
  end
  self.askable_tags = self.tags
  if weight.windows + weight.tag_tests + weight.layers > 0 then
    machine.known_tags = { "t1", "t2", "w1", "w2" }
    self.askable_tags = { "t1", "t2", "w1", "w1", "w2", self.tags[#self.tags] }
  end
  for _, tag in ipairs(self.all_tags) do
    if #self.requests == 0 or random:chance(self.tags[tag] and 0.85 or 0.2) then
      table.insert(self.requests, tag)
      machine.requests[tag] = self:request(tag)
    end
  end
  for index, name in ipairs(self.subsets) do
    machine.subsets[name] = (index > 1 or self:uses("subsets", 0.5)) and self:subset(index) or nil
  end
end

-- Completes the machine. Its layers must have been added.
function Maker:finish()
  local random, machine = self.random, self.machine
  machine.start = random:pick(self.states)
  self:declare_names()
  for _, state in ipairs(self.defs) do
    self:fill_state(state)
  end
  machine.rules, machine.on = self:rules(true), self:on()
  machine.update = self:uses("updates", 0.2) and self:script(true) or nil
  machine.moved = random:chance(self.chatty) and self:script() or nil
  machine.ended = random:chance(0.8) and self:script(false, 0.6) or nil
  return machine
end

return Maker
