-- A random case for a seed: { machine, inputs }, as plain data that player.lua can play.
-- Each case uses each feature heavily, lightly or not at all, so that some agents are busy with
-- everything and others fall asleep.
local new_random = require "model.random"

local FEATURES = {
  "nesting",
  "requests",
  "rules",
  "expressions",
  "questions",
  "conditions",
  "subsets",
  "twins",
  "timers",
  "messages",
  "updates",
  "runs",
  "scripts",
  "failures",
  "lives",
  "pauses",
  "settles",
  "saves",
}
local MESSAGES = { "m1", "m2", "m3" }
local SECONDS = { 0.1, 0.2, 0.25, 0.3, 0.5, 1, 1 / 60 }
local WAITS = { 0, 0.1, 0.2, 0.3, 0.5, 1 }
local STEPS = { 0.1, 0.1, 0.1, 0.1, 0.1, 0.05, 0.25, 1 / 60, 0, 1 }
local PRIORITIES = { -1, 0, 0, 1, 1, 2, 3 }
local DATA = { 1, 2, 3, "x", true, false }
local YES = { true }

local Maker = {}
Maker.__index = Maker

function Maker:uses(feature, probability)
  return self.random:chance(self.weight[feature] * probability)
end

function Maker:maybe(feature, probability, list)
  return self.random:maybe(#list > 0 and self.weight[feature] * probability or 0, list)
end

function Maker:expression(depth)
  local random = self.random
  local shape = random:number(depth > 0 and 6 or 3)
  if shape == 1 then
    return random:pick({ "a", "b", "not a", "not b", "a == b", "a ~= true" })
  elseif shape <= 3 then
    local comparison = random:pick({ "==", "~=", "<", "<=", ">", ">=" })
    return random:pick({ "x ", "y " }) .. comparison .. random:pick({ " 0", " 1", " 1.5", " y" })
  elseif shape == 4 then
    return "not (" .. self:expression(depth - 1) .. ")"
  end
  return self:expression(depth - 1)
    .. random:pick({ " and ", " or " })
    .. self:expression(depth - 1)
end

-- Actions, for the host and for handlers. Each entry: op, its feature, how common it is.
local ACTIONS = {
  { "request", "requests", 14 },
  { "cancel", "requests", 2 },
  { "change", "always", 3 },
  { "set", "expressions", 5 },
  { "set_subset", "subsets", 1.5 },
  { "busy", "timers", 2 },
  { "finish", "timers", 2 },
  { "send", "messages", 5 },
  { "broadcast", "messages", 1 },
  { "call", "messages", 1 },
  { "pause", "pauses", 0.5 },
  { "resume", "pauses", 1 },
  { "spawn", "lives", 0.6 },
  { "remove", "lives", 0.3 },
}
local HOST_ACTIONS = {
  { "route", "requests", 2 },
  { "why", "always", 1 },
  { "unobserve", "always", 0.05 },
  { "step", "pauses", 2 },
  { "settle", "settles", 0.4 },
  { "save", "saves", 1 },
  { "restore", "saves", 0.7 },
  { "clone", "saves", 0.2 },
  { "reload", "saves", 0.2 },
}

function Maker:op(by_host)
  while true do
    local entry = self.random:pick(by_host and self.random:chance(0.33) and HOST_ACTIONS or ACTIONS)
    if self:uses(entry[2], entry[3] / 14) then
      return entry[1]
    end
  end
end

function Maker:action(op)
  local random, action = self.random, { op = op }
  if op == "request" or op == "change" then
    action.name = random:pick(op == "change" and self.states or self.requests)
    action.data, action.priority = random:maybe(0.5, DATA), random:maybe(0.25, PRIORITIES)
  elseif op == "cancel" or op == "route" then
    action.name = random:pick(self.requests)
  elseif op == "set" then
    action.name = random:pick({ "a", "b", "x", "y" })
    action.value = random:pick(action.name < "x" and { true, false } or { -1, 0, 1, 1.5, 2 })
  elseif op == "set_subset" then
    action.name = random:pick(self.subsets)
  elseif op == "busy" then
    action.seconds = random:maybe(0.8, WAITS)
  elseif op == "finish" then
    action.state = random:maybe(0.5, self.states)
  elseif op == "send" or op == "broadcast" or op == "call" then
    action.name, action.data = random:pick(MESSAGES), random:maybe(0.5, DATA)
    action.seconds = op ~= "call" and random:maybe(0.4, WAITS) or nil
  elseif op == "spawn" then
    action.state, action.data = random:maybe(0.5, self.states), random:maybe(0.3, DATA)
    action.most = self.crowd and self.crowd + 6
    action.subset, action.paused = random:maybe(0.3, self.subsets), self:maybe("pauses", 0.2, YES)
  elseif op == "remove" then
    action.quietly = random:maybe(0.3, YES)
  elseif op == "step" then
    action.dt = random:pick(STEPS)
  end
  return action
end

function Maker:script(may_return, busyness)
  local random, script = self.random, {}
  while self:uses("scripts", busyness or 0.4) do
    local action = self:action(self:uses("failures", 0.1) and "fail" or self:op())
    action.every, action.agent = random:maybe(0.8, { 2, 3, 5, 7 }), random:maybe(0.2, { 1, 2, 3 })
    script[#script + 1] = action
  end
  if may_return and random:chance(0.5) then
    local action = self:action("change")
    action.op, action.priority, action.every = "return", nil, random:maybe(0.8, { 2, 3, 5, 7 })
    script[#script + 1] = action
  end
  return script
end

function Maker:run()
  local random, script = self.random, self:script(true, 0.6)
  for _ = 1, random:number(4) - 1 do
    local wait = { op = random:pick({ "wait", "wait_until", "wait_for" }) }
    wait.seconds = random:maybe(0.7, WAITS)
    wait.name = wait.op == "wait_for" and random:pick(MESSAGES) or nil
    table.insert(script, random:number(math.max(1, #script)), wait)
  end
  return script
end

function Maker:when(probability)
  if self:uses("expressions", probability * 0.6) then
    return self:expression(2)
  elseif self:uses("questions", probability) then
    local script = self:script(false, 0.1)
    script[#script + 1] = { op = "return", name = true, every = self.random:pick({ 2, 2, 3 }) }
    return script
  end
  return nil
end

function Maker:rules(any_state)
  local random, rules = self.random, {}
  while self:uses("rules", 0.45) do
    local rule = { to = random:pick(self.states), when = self:when(1) }
    rule.priority, rule.finished = random:maybe(0.3, PRIORITIES), random:maybe(0.2, YES)
    rule.after = random:maybe(rule.when and 0.2 or 0.9, SECONDS)
    rule.steady = rule.when and random:maybe(0.35, SECONDS)
    rule.restart = random:maybe(0.15, YES)
    rule.unless = any_state and random:some(0.4, self.tags, 2) or nil
    rules[#rules + 1] = rule
  end
  return rules[1] and rules
end

function Maker:on()
  local on = {}
  for _, name in ipairs(MESSAGES) do
    if self:uses("messages", 0.3) then
      on[name] = self.random:maybe(0.3, self.states) or self:script(true)
    end
  end
  return next(on) and on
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
    state.tags = self.random:some(state.states and 0.4 or 0.85, self.all_tags, 3)
    for _, tag in ipairs(state.tags or {}) do
      self.tags[#self.tags + 1] = not self.tags[tag] and tag or nil
      self.tags[tag] = true
    end
    list[index] = state
  end
  return list
end

function Maker:fill_state(state)
  local random = self.random
  state.to = random:some(state.states and 0.3 or 0.8, self.states, 3)
  state.from, state.from_tagged = random:some(0.25, self.states, 2), random:some(0.15, self.tags, 2)
  state.condition = random:some(self.weight.conditions * 0.2, self.requests, 2)
  state.when = self:uses("conditions", 0.4) and self:when(1) or nil
  state.rules, state.on = self:rules(), self:on()
  state.enter = random:chance(self.chatty) and self:script() or nil
  state.exit = random:chance(self.chatty) and self:script() or nil
  state.update = self:uses("updates", 0.4) and self:script(true) or nil
  if not state.states then
    state.seconds, state.transit =
      self:maybe("timers", 0.5, SECONDS), random:maybe(0.3, self.states)
    state.run = self:uses("runs", 0.4) and self:run() or nil
  end
end

function Maker:request(name)
  local random = self.random
  local def = { kind = random:pick({ "switch", "switch", "action", "job", "job", "state" }) }
  def.priority, def.interrupt = random:pick(PRIORITIES), random:maybe(0.35, YES)
  if def.kind == "switch" then
    def.timeout = random:maybe(0.6, SECONDS)
  elseif def.kind == "job" then
    def.duration, def.exit = random:maybe(0.8, { 1, 2, 3, 6 }), random:maybe(0.7, self.tags)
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
    local entry = random:maybe(#self.tags > 0 and 0.4 or 0, self.tags) or random:pick(self.states)
    def[place] = { [random:chance(0.7) and "disable" or "enable"] = entry }
  end
  return def
end

function Maker:machine()
  local random = self.random
  local machine = { name = "random", requests = {}, subsets = {} }
  machine.states = self:skeleton(random:number(7) + 1, 1)
  machine.start = random:pick(self.states)
  machine.params = { a = false, b = true, x = 0, y = 1 }
  for _, tag in ipairs(self.all_tags) do
    if #self.requests == 0 or random:chance(self.tags[tag] and 0.85 or 0.2) then
      table.insert(self.requests, tag)
      machine.requests[tag] = self:request(tag)
    end
  end
  for index, name in ipairs(self.subsets) do
    machine.subsets[name] = (index > 1 or self:uses("subsets", 0.5)) and self:subset(index) or nil
  end
  for _, state in ipairs(self.defs) do
    self:fill_state(state)
  end
  machine.rules, machine.on = self:rules(true), self:on()
  machine.update = self:uses("updates", 0.2) and self:script(true) or nil
  machine.moved = random:chance(self.chatty) and self:script() or nil
  machine.ended = random:chance(0.8) and self:script(false, 0.6) or nil
  return machine
end

function Maker:inputs(ticks)
  local random, inputs = self.random, {}
  local function add(input)
    input.roll = random:number(1000)
    inputs[#inputs + 1] = input
  end
  local agents = self.crowd or random:number(4)
  local rate = self.crowd and 0.9 or random:pick({ 0.2, 0.5, 0.7 })
  for _ = 1, agents do
    add(self:action("spawn"))
  end
  local renewed -- a request that is called before every tick for a while, as jobs are
  for _ = 1, ticks do
    while random:chance(rate) do
      local action = self:action(self:op(true))
      action.agent = random:number(agents + 1) - 1
      renewed = action.op == "request" and random:chance(0.3) and action or renewed
      add(action)
    end
    renewed = random:chance(0.85) and renewed or nil
    if renewed then
      add({ op = "request", name = renewed.name, agent = renewed.agent })
    end
    add({ op = "tick", dt = random:pick(STEPS) })
  end
  return inputs
end

-- `without` lists features to leave out.
return function(seed, ticks, without)
  local random = new_random(seed)
  local maker = setmetatable({ random = random, weight = { always = 1 } }, Maker)
  maker.states, maker.leaves, maker.defs, maker.tags, maker.requests = {}, {}, {}, {}, {}
  maker.subsets, maker.chatty = { "default", "u1", "u2" }, random:pick({ 0, 0.5, 1, 1 })
  maker.all_tags = {}
  for index = 1, random:number(5) + 1 do
    maker.all_tags[index] = "t" .. index
  end
  for _, feature in ipairs(FEATURES) do
    maker.weight[feature] = random:pick({ 0, 0.4, 1, 1 })
  end
  maker.weight.requests = random:pick({ 0, 0.4, 1, 1, 1, 1 })
  for _, feature in ipairs(without or {}) do
    maker.weight[feature] = 0
  end
  maker.crowd = maker:uses("lives", 0.05) and random:number(150) or nil
  return { machine = maker:machine(), inputs = maker:inputs(maker.crowd and ticks / 2 or ticks) }
end
