-- Adds the features of clips, choices and steps to a random case. Each case has some of them.
local choices = require "model.choices"

local LENGTHS = { "y * 0.2", "0.1 + x / 10", "0.3 - x * 0.1", "y / 4", "0.2 * x / y" }
local SPEEDS = { 0.5, 2, 3, 0.3, "y", "1 + x", "y * 0.7" }
local FRACTIONS = { 0, 0.25, 0.5, 0.5, 1, 1 / 3, "y / 2", "x" }
local OFFSETS = { 0, 0.25, 0.5, 1, "progress()", "1 - progress()", "y / 4" }
local WEIGHTS = { 1, 1, 3, 0.5, 0, "y", "x + 1" }
local FADES = { 0, 0.1, 0.25, 1, "y / 5" }
local COUNTS = { 1, 2, 3, "y", "x + 1" }
local FEATURES = { "lengths", "rates", "loops", "effects", "weights", "resumes", "defers", "steps" }

-- `self` is the maker of one machine, in random_machine.lua.

local function maybe_live(self, time)
  return time and self:maybe("lengths", 0.4, LENGTHS) or time
end

local function add_guard(self, node)
  local test = self:maybe("effects", 0.15, { "fading()", "not fading()" })
    or self:maybe("weights", 0.15, { "k", "not k" })
  if test and type(node.when) ~= "table" then
    node.when = node.when and ("(%s) and %s"):format(node.when, test) or test
  end
end

-- For a rule or an `on` table.
local function add_effects(self, move)
  add_guard(self, move)
  if move.to then
    move.offset, move.fade = self:maybe("effects", 0.3, OFFSETS), self:maybe("effects", 0.3, FADES)
    move.action = self:uses("effects", 0.3) and self:script(true) or nil
  end
end

local function add_to_rules(self, node)
  local rules = node.rules or {}
  for _ = 1, #rules > 0 and self:uses("weights", 0.5) and 2 or 0 do
    local first = rules[1]
    first.weight = self.random:pick(WEIGHTS)
    local rule = { to = self.random:pick(self.states), after = first.after, when = self:when(0.3) }
    rule.weight, rule.priority = self.random:pick(WEIGHTS), self.random:maybe(0.2, { -1, 1 })
    rules[#rules + 1] = rule
  end
  for _, rule in ipairs(rules) do
    rule.at = self:maybe("loops", 0.3, FRACTIONS)
    rule.after = not (rule.at and node.seconds) and maybe_live(self, rule.after) or nil
    rule.steady = maybe_live(self, rule.steady)
    add_effects(self, rule)
  end
end

local function add_to_entries(self, node)
  for _, name in ipairs(choices.MESSAGES) do
    local entry = (node.on or {})[name] or {}
    for _, item in ipairs(entry.op == "list" and entry or { entry }) do
      if item.op == "table" then
        add_effects(self, item)
      end
    end
  end
end

local function add_to_timeline(self, state)
  for _, cue in ipairs(state.timeline or {}) do
    cue.at = maybe_live(self, cue.at)
  end
  for _, tag in ipairs(choices.WINDOW_TAGS) do
    local window = (state.windows or {})[tag]
    if window and type(window[1]) == "number" then
      window[1], window[2] = maybe_live(self, window[1]), maybe_live(self, window[2])
    end
  end
end

-- Steps

local function wait_step(self)
  self.waits = (self.waits or 0) + 1
  local step, kind = { op = "wait", name = "w" .. self.waits }, self.random:number(5)
  step.wait_until = kind == 1 and self:when(1) or nil
  step.wait_for = (kind == 2 or kind == 3) and self.random:pick(choices.MESSAGES) or nil
  if not (step.wait_until or step.wait_for) then
    step.wait = maybe_live(self, self.random:pick(choices.SECONDS))
  end
  return step
end

local function call_step(self)
  local step = self:script(self.random:chance(0.15))
  step.op = "call"
  return step
end

-- Only the outer machine repeats steps, since a layer's machine may run twice in one agent.
local function any_step(self)
  local kind = self.random:number(self.outer == self and 4 or 2)
  if kind == 4 then
    local step = { op = "times", times = self.random:pick(COUNTS), wait_step(self) }
    table.insert(step, self.random:number(2), call_step(self))
    return step
  end
  local step = kind == 1 and call_step(self) or wait_step(self)
  step.times = kind == 3 and self.random:pick(COUNTS) or nil
  return step
end

local function has_twin(self, state)
  for _, request in pairs(self.machine.requests) do
    for one, other in pairs(request.twins or {}) do
      if one == state.name or other == state.name then
        return true
      end
    end
  end
end

local function add_to_leaf(self, state)
  if self:uses("steps", 0.3) and not (state.run or state.final or has_twin(self, state)) then
    state.seconds, state.steps = nil, {}
    for index = 1, self.random:number(4) do
      state.steps[index] = any_step(self)
    end
  elseif self:uses("loops", 0.35) then
    state.loop, state.transit = true, nil
    state.seconds = state.seconds or self.random:pick(choices.SECONDS)
  end
  state.seconds = maybe_live(self, state.seconds)
end

-- Scripts and inputs

local function new_action(self)
  local random, kind = self.random, self.random:number(8)
  if kind <= 3 then
    return { op = "read_clip" }
  elseif kind == 4 then
    return { op = random:chance(0.5) and "random" or "remember" }
  elseif kind == 5 then
    return { op = "set", name = "k", value = random:chance(0.9) }
  end
  return { op = "set", name = random:pick({ "x", "y" }), value = random:pick({ 0, 1, 1, 1.5, 2 }) }
end

local function add_options(self, action)
  if action.op == "change" then
    action.offset = self:maybe("effects", 0.3, { 0, 0.25, 0.5, 1 })
    action.fade = self:maybe("effects", 0.3, { 0, 0.1, 0.5 })
  elseif action.op == "spawn" then
    action.seed = self.random:maybe(0.3, { 0, 7, 4000000000 })
  end
end

local function add_to_script(self, script)
  for _, action in ipairs(script or {}) do
    add_options(self, action)
  end
  if script and self.random:chance(0.4) then
    table.insert(script, 1, new_action(self))
  end
end

local function add_to_machine(self, cooldown)
  local machine = self.machine
  machine.params.k, machine.speed = { cooldown = cooldown }, self:maybe("rates", 0.2, SPEEDS)
  for _, state in ipairs(self.defs) do
    if not state.states then
      add_to_leaf(self, state)
    end
    state.speed, state.fade = self:maybe("rates", 0.35, SPEEDS), self:maybe("effects", 0.3, FADES)
    state.resume = self:maybe("resumes", 0.5, choices.YES)
    state.defer = self.random:some(self.weight.defers * 0.35, choices.MESSAGES, 2)
    add_to_rules(self, state)
    add_to_entries(self, state)
    add_to_timeline(self, state)
    for _, hook in ipairs({ "enter", "exit", "update" }) do
      add_to_script(self, state[hook])
    end
  end
  add_to_rules(self, machine)
  add_to_entries(self, machine)
end

-- `makers` has that of the outer machine first. `shortest` is the least time of the cooldown.
return function(case, makers, shortest)
  local outer, inputs = makers[1], {}
  local random = outer.random
  for _, feature in ipairs(FEATURES) do
    outer.weight[feature] = random:pick({ 0, 0.5, 1, 1 })
  end
  local cooldown = random:pick({ 0.2, 1, "y / 2" })
  for _, maker in ipairs(makers) do
    add_to_machine(maker, shortest and shortest .. " + y * y" or cooldown)
  end
  for _, input in ipairs(case.inputs) do
    add_options(outer, input)
    inputs[#inputs + 1] = input
    while (input.op == "tick" or input.op == "pass_time") and random:chance(0.5) do
      local action = new_action(outer)
      action.roll, action.agent = random:number(1000), random:number(4)
      action.layer = outer:maybe("layers", 0.5, { 1, 2, 3 })
      inputs[#inputs + 1] = action
    end
  end
  case.inputs = inputs
end
