-- The promise: give a world the same input at the same times, and all its agents do the same at the
-- same times, at any frame rate. In most worlds, the order of spawning makes no difference either.
local Player = require "model.player"
local add_clips = require "model.random_clips"
local generate = require "model.generate"
local graph = require "model.graph"
local new_random = require "model.random"
local reference = require "model.reference"

local frame_rates = {}

local INPUT_EVERY = 0.5 -- seconds, which is a whole number of frames at each rate
local LONGEST_FRAME = graph.flicks(0.1)
local SHORTEST_TRIGGER = 0.5 -- seconds, which is more than a frame even on the fastest clock
local FUEL = 12 -- actions of one agent's handlers for each input
local GENERATIONS = 2 -- Each agent can spawn one other, down to this depth.

-- What the promise leaves out is not generated. `update` stays, but only adds up its times.
local FIXED = {
  questions = 0,
  tick_waits = 0,
  jobs = 0,
  saves = 0,
  settles = 0,
  unobserving = 0,
  meddling = 1,
  both_timings = 1,
  messages = 1,
  timers = 1,
  timelines = 1,
}

-- The promise ends where a machine waits, so most states must last a while.
local function slow_down(node, random)
  for _, rule in ipairs(node.rules or {}) do
    rule.after = rule.after or random:pick({ 0.05, 0.13, 0.3 })
  end
  if node.name and not node.states then
    node.seconds = node.seconds or random:pick({ 0.07, 0.11, 0.25 })
  end
  for _, default in pairs(node.params or {}) do
    if type(default) == "table" then
      default.trigger = math.max(default.trigger, SHORTEST_TRIGGER)
    end
  end
  for _, request in pairs(node.requests or {}) do
    request.interrupt = random:chance(0.2) and request.interrupt or nil
  end
  for _, key in ipairs({ "states", "parts" }) do
    for _, child in ipairs(node[key] or {}) do
      slow_down(child, random)
    end
  end
end

-- A function that leaves a kept message is called again in every turn, as a `when` function is.
local function drop_passing(node)
  for index = #node, 1, -1 do
    if type(node[index]) == "table" and node[index].op == "pass" then
      table.remove(node, index)
    end
  end
  for _, child in pairs(node) do
    if type(child) == "table" then
      drop_passing(child)
    end
  end
end

-- In every other case, agents also change each other directly.
function frame_rates.generate(seed, inputs, with_clips)
  local fixed = setmetatable({ others = seed % 2, broadcasts = seed % 2 }, { __index = FIXED })
  local case, makers = generate(seed, inputs, fixed, INPUT_EVERY)
  slow_down(case.machine, new_random(seed))
  if with_clips then
    add_clips(case, makers, SHORTEST_TRIGGER)
    drop_passing(case.machine)
  end
  return case
end

-- A player whose scripts know each agent by a role, and not by its place in the order of spawning.
-- The host's first spawns get the roles 1 to 9, and the child of 3 is 13.
local Cast = setmetatable({}, { __index = Player })
Cast.__index = Cast

function Cast:id(agent)
  return agent:owner().role
end

function Cast:new_owner(_, spawn)
  local role = spawn.role or self.actor and self.actor + 10
  if role and role < 10 * (GENERATIONS + 1) and not self.is_taken[role] then
    self.is_taken[role] = true
    return { role = role }
  end
end

function Cast:agent(index)
  for _, agent in ipairs(self.world:agents()) do
    if self:id(agent) == index % self.roles + 1 then
      return agent
    end
  end
end

function Cast:use_fuel(agent, amount)
  local role = self:id(agent)
  self.fuel_of[role] = (self.fuel_of[role] or FUEL) - amount
  return self.fuel_of[role]
end

local HANDED_OVER = { send = true, pause_for = true, set_speed = true, spawn = true }

-- Notes whether the promise still holds, and whether it covers the order of spawning. At a tick's
-- edge every agent has a turn, so one may take a direct change before a third agent has acted.
function Cast:act(agent, action)
  local actor, target = self:id(agent), self:id(self:target(agent, action))
  self.order_matters = self.order_matters or action.op == "broadcast"
  if target ~= actor then
    local key = target .. " at " .. graph.flicks(self.world:moment())
    local deed = self.actors[key] or { actor = actor }
    local is_direct = action.scoped or not HANDED_OVER[action.op]
    deed.is_direct, deed.is_shared =
      deed.is_direct or is_direct, deed.is_shared or deed.actor ~= actor
    self.order_matters = self.order_matters or deed.is_direct or deed.is_shared
    self.frames_matter = self.frames_matter or deed.is_direct and deed.is_shared
    self.actors[key], self.deeds = deed, self.deeds + 1
  end
  self.actor = actor
  Player.act(self, agent, action)
end

function Cast:note(what, role, ...)
  local words = { ("%.9f %s:"):format(self.world:moment(), what) }
  for index = 1, select("#", ...) do
    words[index + 1] = tostring((select(index, ...)))
  end
  self.stories[role] = self.stories[role] or {}
  table.insert(self.stories[role], table.concat(words, " "))
end

-- With exact timing, the `dt`s that each `update` got add up to the same too.
function Cast:on_update(label, agent, dt)
  if (self.case_machine.timing == "exact") ~= self:has_other_timing(agent) and dt > 0 then
    local role = self:id(agent)
    self.sums[role] = (self.sums[role] or 0) + graph.flicks(dt) * (#label + label:byte(-8))
  end
end

-- Gives each role's story of that input.
function Cast:play(input)
  self.stories, self.sums, self.fuel_of, self.actor = {}, {}, {}, nil
  Player.play(self, input)
  for role, sum in pairs(self.sums) do
    self:note("updates add up to", role, ("%.0f"):format(sum))
  end
  return self.stories
end

-- Frames

local function even(rate)
  return function(seconds)
    local frames = {}
    for index = 1, math.floor(seconds * rate + 0.5) do
      frames[index] = 1 / rate
    end
    return frames
  end
end

local function uneven()
  local random = new_random(1)
  return function(seconds)
    local frames, left = {}, graph.flicks(seconds)
    while left > 0 do
      local longest = random:pick({ 1000, LONGEST_FRAME / 5, LONGEST_FRAME, LONGEST_FRAME })
      local flicks = math.min(left, random:number(longest))
      frames[#frames + 1], left = graph.seconds(flicks), left - flicks
    end
    return frames
  end
end

-- Orders of spawning, each as a function from a place to a role

local ORDERS = {
  ["as written"] = function(place)
    return place
  end,
  backwards = function(place, count)
    return count + 1 - place
  end,
  rotated = function(place, count)
    return place % count + 1
  end,
}

-- The first way is the one that the others are compared with.
local WAYS = {
  { 10, "as written" },
  { 30, "as written" },
  { 60, "as written" },
  { 144, "as written" },
  { "uneven", "as written" },
  { 30, "backwards" },
  { "uneven", "rotated" },
}

-- Plays the first spawns. Gives the player, and the number of the next input.
local function begin(lode, case, way)
  local cast, roles = setmetatable(Player.new(lode, case.machine), Cast), 0
  while case.inputs[roles + 1] and case.inputs[roles + 1].op == "spawn" and roles < 9 do
    roles = roles + 1
  end
  cast.frames = way[1] == "uneven" and uneven() or even(way[1])
  cast.roles, cast.is_taken, cast.actors, cast.deeds = math.max(1, roles), {}, {}, 0
  cast.use_fuel = function()
    return 0 -- Or else the first `enter` would act on agents that do not exist yet.
  end
  for place = 1, roles do
    local role = ORDERS[way[2]](place, roles)
    cast:play(setmetatable({ role = role }, { __index = case.inputs[role] }))
  end
  cast.use_fuel = nil
  return cast, roles + 1
end

-- The model tells up to which input the promise holds, and up to which it covers the order too.
local function find_ends(case)
  local model, first = begin(reference, case, WAYS[1])
  local covered = { inputs = 0, in_any_order = 0, moves = 0, moves_in_any_order = 0, deeds = 0 }
  for number = first, #case.inputs do
    model:play(case.inputs[number])
    if model.world.has_waited or model.world.has_echoed or model.frames_matter or model.gave_up then
      break
    end
    covered.inputs, covered.moves, covered.deeds = number, model.moves, model.deeds
    if not model.order_matters then
      covered.in_any_order, covered.moves_in_any_order = number, model.moves
    end
  end
  covered.surprise = not model.gave_up and model.surprise
  return covered
end

local function first_difference(these, those)
  for role = 0, 10 * (GENERATIONS + 1) do
    local this, that = table.concat(these[role] or {}, "\n"), table.concat(those[role] or {}, "\n")
    if this ~= that then
      return role, this, that
    end
  end
end

-- As compare.case, between 10 Hz and each other way to play. The third result counts what was
-- compared: `moves`, `moves_in_any_order`, and the `deeds` of agents to others.
function frame_rates.compare(lode, case)
  local covered, expected = find_ends(case), {}
  for _, way in ipairs(WAYS) do
    local cast, first = begin(lode, case, way)
    for number = first, way[2] == "as written" and covered.inputs or covered.in_any_order do
      local stories = cast:play(case.inputs[number])
      expected[number] = expected[number] or stories
      local role, this, that = first_difference(expected[number], stories)
      if role then
        local text = "input %d (%s) differs\nfor role %d at 10 Hz:\n%s\nat %s Hz, spawned %s:\n%s"
        local op = case.inputs[number].op
        return text:format(number, op, role, this, way[1], way[2], that), number, covered
      end
    end
  end
  return nil, nil, covered
end

return frame_rates
