-- Random actions, scripts and expressions for one machine. These are methods of the maker in
-- random_machine.lua, which has the machine's names.
local choices = require "model.choices"

local Scripts = {}

local DATA, MESSAGES, WAITS, YES = choices.DATA, choices.MESSAGES, choices.WAITS, choices.YES
local SOMETIMES = { 2, 3, 5, 7 }

function Scripts:uses(feature, probability)
  return self.random:chance(self.weight[feature] * probability)
end

function Scripts:maybe(feature, probability, list)
  return self.random:maybe(#list > 0 and self.weight[feature] * probability or 0, list)
end

-- A name in another machine of the agent, such as "legs.s1", or nil. Every machine has each of
-- `common`.
function Scripts:dotted(probability, common)
  local prefix = self:maybe("dotted_names", probability, self.prefixes)
  return prefix and prefix .. "." .. self.random:pick(common)
end

function Scripts:any_tag()
  return self:dotted(0.4, choices.COMMON_TAGS) or self.random:pick(self.askable_tags)
end

function Scripts:any_state()
  return self:dotted(0.4, choices.COMMON_STATES) or self.random:pick(self.states)
end

-- Expressions

function Scripts:number(depth)
  local random = self.random
  if depth == 0 or not self:uses("arithmetic", 0.4) then
    return random:pick({ "x", "y", "0", "1", "1.5" })
  end
  local text = self:number(depth - 1)
    .. random:pick({ " + ", " - ", " * ", " / " })
    .. self:number(depth - 1)
  return random:chance(0.4) and "(" .. text .. ")" or text
end

function Scripts:simple_test(with_triggers)
  local random = self.random
  local maybe_not = random:maybe(0.3, { "not " }) or ""
  if with_triggers and self.triggers[1] and random:chance(0.4) then
    return maybe_not .. random:pick(self.triggers)
  elseif self:uses("tag_tests", 0.2) then
    return ("%shas('%s')"):format(maybe_not, self:any_tag())
  elseif self:uses("tag_tests", 0.1) then
    return ("%sis('%s')"):format(maybe_not, self:any_state())
  elseif random:chance(0.33) then
    return random:maybe(0.3, { "a == b", "a ~= true" }) or maybe_not .. random:pick(self.booleans)
  end
  local comparison = random:pick({ " == ", " ~= ", " < ", " <= ", " > ", " >= " })
  return (self:uses("arithmetic", 0.5) and self:number(2) or random:pick({ "x", "y" }))
    .. comparison
    .. self:number(2)
end

function Scripts:expression(depth, with_triggers)
  local shape = self.random:number(depth > 0 and 6 or 3)
  if shape <= 3 then
    return self:simple_test(with_triggers)
  elseif shape == 4 then
    return "not (" .. self:expression(depth - 1, with_triggers) .. ")"
  end
  return self:expression(depth - 1, with_triggers)
    .. self.random:pick({ " and ", " or " })
    .. self:expression(depth - 1, with_triggers)
end

-- Actions, for the host and for handlers. Each entry: op, its feature, how common it is.
local ACTIONS = {
  { "request", "requests", 14 },
  { "cancel", "requests", 2 },
  { "change", "always", 3 },
  { "set", "expressions", 5 },
  { "fire", "triggers", 5 },
  { "get", "triggers", 1.5 },
  { "test", "tag_tests", 1.5 },
  { "look", "small_things", 1 },
  { "remember", "small_things", 1.5 },
  { "token", "small_things", 1.5 },
  { "finish_token", "small_things", 1.5 },
  { "set_subset", "subsets", 1.5 },
  { "busy", "timers", 2 },
  { "finish", "timers", 2 },
  { "send", "messages", 7 },
  { "broadcast", "broadcasts", 1 },
  { "call", "messages", 1 },
  { "pause", "pauses", 0.5 },
  { "resume", "pauses", 1 },
  { "pause_for", "timed_pauses", 1 },
  { "set_speed", "speeds", 1 },
  { "spawn", "lives", 0.6 },
  { "remove", "lives", 0.3 },
}
local MEDDLING = { "send", "send", "send", "pause_for", "pause_for", "set_speed", "spawn" }
local HOST_ACTIONS = {
  { "route", "requests", 2 },
  { "why", "always", 1 },
  { "unobserve", "unobserving", 0.05 },
  { "step", "pauses", 2 },
  { "settle", "settles", 0.4 },
  { "save", "saves", 1 },
  { "restore", "saves", 0.7 },
  { "clone", "saves", 0.2 },
  { "reload", "saves", 0.3 },
  { "snapshot", "rewinds", 1.5 },
  { "rewind", "rewinds", 1.5 },
  { "reopen", "rewinds", 1 },
}

function Scripts:op(by_host)
  while true do
    local entry = self.random:pick(by_host and self.random:chance(0.25) and HOST_ACTIONS or ACTIONS)
    if self:uses(entry[2], entry[3] / 14) then
      return entry[1]
    end
  end
end

-- Each of these fills in the arguments of an action.
local fill = {}

function fill.change(self, action, random)
  action.name, action.force = random:pick(self.states), self:maybe("priorities", 0.2, YES)
  action.data, action.priority = random:maybe(0.5, DATA), random:maybe(0.25, choices.PRIORITIES)
end

function fill.request(self, action, random)
  fill.cancel(self, action, random)
  action.data, action.priority = random:maybe(0.5, DATA), random:maybe(0.25, choices.PRIORITIES)
end

function fill.cancel(self, action, random)
  action.name = self:dotted(0.2, choices.COMMON_REQUESTS) or random:pick(self.requests)
end

function fill.route(self, action, random)
  action.name = random:pick(self.requests)
end

function fill.set(self, action, random)
  action.name = random:maybe(0.5, self.booleans) or random:pick({ "x", "y" })
  action.value = random:pick(action.name < "x" and { true, false } or { -1, 0, 1, 1.5, 2 })
end

function fill.fire(self, action, random)
  action.op, action.name, action.value = "set", random:pick(self.triggers), random:chance(0.9)
end

function fill.get(self, action, random)
  action.name = random:pick(self.triggers)
end

function fill.test(self, action, random)
  action.method = random:pick({ "has", "is" })
  action.name = action.method == "has" and self:any_tag() or self:any_state()
end

function fill.set_subset(self, action, random)
  action.name = random:pick(self.subsets)
end

function fill.busy(_, action, random)
  action.seconds = random:maybe(0.8, WAITS)
end

function fill.finish(self, action, random)
  action.state = random:maybe(0.5, self.states)
end

function fill.call(_, action, random)
  action.name, action.data = random:pick(MESSAGES), random:maybe(0.5, DATA)
end

function fill.broadcast(self, action, random)
  fill.call(self, action, random)
  action.seconds = random:maybe(0.4, WAITS)
end

function fill.send(self, action, random)
  fill.broadcast(self, action, random)
  action.scoped = self:maybe("small_things", 0.4, YES)
end

function fill.pause_for(_, action, random)
  action.seconds = random:pick(WAITS)
end

function fill.set_speed(_, action, random)
  action.value = random:pick(choices.SPEEDS)
end

function fill.spawn(self, action, random)
  local outer = self.outer
  action.state, action.data = random:maybe(0.5, outer.states), random:maybe(0.3, DATA)
  action.most = outer.crowd and outer.crowd + 6
  action.other_timing = self:maybe("both_timings", 0.4, YES)
  action.subset, action.paused = random:maybe(0.3, self.subsets), self:maybe("pauses", 0.2, YES)
end

function fill.remove(_, action, random)
  action.quietly = random:maybe(0.3, YES)
end

function fill.step(_, action, random)
  action.dt = random:pick(choices.STEPS)
end

function Scripts:action(op)
  local action = { op = op }
  if fill[op] then
    fill[op](self, action, self.random)
  end
  return action
end

-- An action with a name that only this machine is sure to know cannot be aimed at another.
function Scripts:can_aim(action)
  return action.op ~= "test" and not tostring(action.name):find("^parent%.")
end

-- Scripts

function Scripts:script(may_return, busyness)
  local random, script = self.random, {}
  while self:uses("scripts", busyness or 0.4) do
    local action = self:action(self:uses("failures", 0.1) and "fail" or self:op())
    action.every = random:maybe(0.8, SOMETIMES)
    if self:can_aim(action) then
      action.agent = self:maybe("others", 0.2, { 1, 2, 3 })
      action.layer = self:maybe("layers", 0.3, { 0, 1, 2 })
    end
    script[#script + 1] = action
  end
  while self:uses("meddling", busyness and busyness / 2 or 0.35) do
    local action = self:action(random:pick(MEDDLING))
    action.every, action.agent = random:maybe(0.4, SOMETIMES), random:maybe(0.8, { 0, 1, 2, 3 })
    script[#script + 1] = action
  end
  if may_return and random:chance(0.5) then
    local action = { op = "return", name = random:pick(self.states) }
    action.data, action.every = random:maybe(0.5, DATA), random:maybe(0.8, SOMETIMES)
    script[#script + 1] = action
  end
  return script
end

function Scripts:run()
  local random, script = self.random, self:script(true, 0.6)
  for _ = 1, random:number(4) - 1 do
    local wait =
      { op = random:pick({ "wait", "wait_for" }), seconds = random:pick(choices.SECONDS) }
    if self:uses("tick_waits", 0.7) then
      wait.op = random:pick({ "wait", "wait_until", "wait_for" })
      wait.seconds = random:maybe(0.7, WAITS)
    end
    wait.name = wait.op == "wait_for" and random:pick(MESSAGES) or nil
    table.insert(script, random:number(math.max(1, #script)), wait)
  end
  return script
end

function Scripts:when(probability, with_triggers)
  if self:uses("expressions", probability * 0.6) then
    return self:expression(2, with_triggers)
  elseif self:uses("questions", probability) then
    local script = self:script(false, 0.1)
    if with_triggers and self.triggers[1] and self.random:chance(0.3) then
      script[#script + 1] = { op = "return_param", name = self.random:pick(self.triggers) }
    else
      script[#script + 1] = { op = "return", name = true, every = self.random:pick({ 2, 2, 3 }) }
    end
    return script
  end
  return nil
end

return Scripts
