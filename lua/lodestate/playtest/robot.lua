-- Knows the inputs of each machine, and chooses the next one.
local Game = require "lodestate.playtest.game"
local sorted_keys = require("lodestate.playtest.options").sorted_keys

local LONGEST_WAIT = 36000 -- frames

---@class lodestate.playtest.Input
---@field action string as in a step
---@field name string its key in `inputs`
---@field values any[]? those that the robot has worked out
---@field can_hold boolean? whether it is a request that must be made in every tick

---@class lodestate.playtest.Robot
---@field test lodestate.playtest.Test
---@field inputs table<lodestate.Machine, lodestate.playtest.Input[]>
---@field machines lodestate.Machine[] the keys of `inputs`, in order
---@field known table<string, true> the names that the machines have shown
---@field needs_data table<string, true> inputs that are left out, since they have no values
local Robot = {}
Robot.__index = Robot

---@param test lodestate.playtest.Test
---@return lodestate.playtest.Robot
function Robot.new(test)
  local self = { test = test, inputs = {}, machines = {}, known = {}, needs_data = {} }
  return setmetatable(self, Robot)
end

---@param list lodestate.playtest.Input[]
---@param input lodestate.playtest.Input
function Robot:add(list, input)
  for _, each in ipairs(list) do
    if each.action == input.action and each.name == input.name then
      return
    end
  end
  if self.test.options.inputs[input.name] ~= false and not self.needs_data[input.name] then
    list[#list + 1] = input
  end
end

---Adds the messages and requests of a machine and its layers, and gathers their thresholds.
---@param machine lodestate.Machine
---@param prefix string the layer's name and a dot
---@param add fun(action: string, name: string, more: table?)
---@param values table<string, table<number, true>>
function Robot:gather(machine, prefix, add, values)
  local survey = self.test:survey(machine)
  for _, name in ipairs(sorted_keys(survey.messages)) do
    add("send", name)
  end
  for _, name in ipairs(sorted_keys(survey.description.requests)) do
    local kind = survey.description.requests[name].kind
    add("request", prefix .. name, { can_hold = kind == "job" or kind == "action" })
    if kind == "state" then
      add("cancel", prefix .. name)
    end
  end
  for name, set in pairs(survey.values) do
    values[name] = values[name] or {}
    for value in pairs(set) do
      values[name][value] = true
    end
  end
  for _, layer in ipairs(survey.layers) do
    self:gather(layer.machine, layer.name .. ".", add, values)
  end
end

---@param machine lodestate.Machine
---@return lodestate.playtest.Input[]
function Robot:inputs_of(machine)
  if self.inputs[machine] then
    return self.inputs[machine]
  end
  local list, values, given = {}, {}, self.test.options.inputs or {}
  local description = self.test:survey(machine).description
  local function add(action, name, input)
    input = input or {}
    input.action, input.name, self.known[name] = action, name, true
    self:add(list, input)
  end
  self:gather(machine, "", add, values)
  for _, name in ipairs(sorted_keys(description.params)) do
    local default = description.params[name]
    local choices = type(default) == "number" and sorted_keys(values[name]) or { true, false }
    self.known[name] = true
    if (description.triggers or {})[name] then
      add("set", name, { values = { true } })
    elseif given[name] or choices[1] and not (description.cooldowns or {})[name] then
      add("set", name, { values = choices[1] and choices or { default } })
    end
  end
  local subsets = sorted_keys(description.subsets)
  if subsets[2] then
    add("set_subset", "set_subset", { values = subsets })
  end
  self.inputs[machine], self.machines[#self.machines + 1] = list, machine
  return list
end

---Lists the inputs of a game's agents. A name that none of them has is a move of the user's own, or
---else a message for `wait_for`.
---@param game lodestate.playtest.Game
function Robot:meet(game)
  for _, agent in ipairs(game.agents) do
    self:inputs_of(agent:alive() and agent:machine() or self.test.machine)
  end
  for _, name in ipairs(sorted_keys(game.options.inputs)) do
    if not self.known[name] then
      local action = type(game.options.inputs[name]) == "function" and "do" or "send"
      self:add(self:inputs_of(self.test.machine), { action = action, name = name })
    end
  end
end

---Learns the messages that a `run` waits for now, since no definition lists them.
---@param game lodestate.playtest.Game
function Robot:listen(game)
  for _, agent in ipairs(game.agents) do
    local why = agent:alive() and agent:why() or {}
    for index = 0, #(why.layers or {}) do
      local name = (index == 0 and why or why.layers[index]).awaits
      if name and type(game.options.inputs[name]) ~= "function" then
        self.known[name] = true
        self:add(self:inputs_of(agent:machine()), { action = "send", name = name })
      end
    end
  end
end

---@param name string of an input that takes data, and has no values
function Robot:leave_out(name)
  self.needs_data[name] = true
  for _, list in pairs(self.inputs) do
    for index = #list, 1, -1 do
      local action = list[index].action
      if list[index].name == name and (action == "send" or action == "request") then
        table.remove(list, index)
      end
    end
  end
end

---@param value any
---@return boolean
local function has_literal(value)
  return type(value) == "string"
    or type(value) == "boolean"
    or type(value) == "number" and math.abs(value) < 2 ^ 53
end

---@param game lodestate.playtest.Game
---@param random lodestate.playtest.Random
---@param number integer the agent's
---@param input lodestate.playtest.Input
---@return lodestate.playtest.Step
function Robot.step_for(game, random, number, input)
  local step = { input.action, input.name, agent = number > 1 and number or nil }
  local given = game.options.inputs[input.name]
  step.held = input.can_hold and random:draw(4) > 1 or nil
  if input.action == "set_subset" then
    step[2] = random:pick(type(given) == "table" and given or input.values or {})
  elseif input.action == "do" or input.action == "cancel" then
    return step
  elseif type(given) == "table" or type(given) == "function" then
    step.pick = random:draw(type(given) == "table" and #given or 1e9)
    local has_run, value = pcall(game.value_of, game, step)
    if has_run and has_literal(value) then
      step[3], step.pick = value, nil
    end
  elseif input.values then
    step[3] = random:pick(input.values)
  end
  return step
end

---A wait that ends on, just before or just after one of the times of an active state.
---@param game lodestate.playtest.Game
---@param random lodestate.playtest.Random
---@return integer? frames
function Robot:wait_for_a_time(game, random)
  local handles = Game.handles_of(random:pick(game.agents))
  local handle = handles[1] and random:pick(handles)
  local times = handle and self.test:place_of(handle).times or {}
  if not (handle and times[1]) then
    return nil
  end
  local time = random:pick(times)
  local playhead = time.is_position and handle:why().playhead
    or { seconds = handle:time(), speed = 1 }
  -- A `seconds` counts from the entry to the state, and a `steady` or a trigger from an input.
  local left = time.seconds(handle)
  left = left > playhead.seconds and random:draw(3) > 1 and left - playhead.seconds or left
  left = left / playhead.speed
  if left ~= left then
    return nil
  end
  local frames = math.ceil(math.max(0, math.min(left / game.dt, LONGEST_WAIT)) - 1e-6)
  return math.max(1, frames + random:draw(-1, 1))
end

---@param game lodestate.playtest.Game
---@param random lodestate.playtest.Random
---@param longest integer frames, for a wait that aims at nothing
---@return lodestate.playtest.Step
function Robot:wait(game, random, longest)
  local promise = game.promises[1] and random:draw(8) == 1 and random:pick(game.promises)
  if promise and promise.since then -- Many a promise is broken by doing nothing.
    local left = math.ceil(promise.within / game.dt) - (game.frame - promise.since)
    return { "wait", math.max(1, math.min(left, LONGEST_WAIT)) }
  end
  local aimed = random:draw(3) == 1 and self:wait_for_a_time(game, random)
  return { "wait", aimed or random:scale(math.min(longest, LONGEST_WAIT)) }
end

---Plays on at random. Each call has a style of its own, with some of the inputs only, since many
---bugs need a long run without the input that would undo them.
---@param game lodestate.playtest.Game
---@param random lodestate.playtest.Random
---@param count integer of inputs
---@param is_over fun(): any
function Robot:play(game, random, count, is_over)
  local all, chosen, share = {}, {}, random:pick { 1, 1, 0.5, 0.25, 0 }
  for number, agent in ipairs(game.agents) do
    for _, input in ipairs(agent:alive() and self:inputs_of(agent:machine()) or {}) do
      all[#all + 1] = { number, input }
      chosen[#chosen + 1] = random:draw() < share and all[#all] or nil
    end
  end
  for _ = 1, all[1] and not chosen[1] and random:draw(3) or 0 do
    chosen[#chosen + 1] = random:pick(all)
  end
  local longest = random:pick { 2, 16, 128, 128, 1024 }
  local has_waited = random:draw(3) > 1
  for left = count, 0, -1 do
    if left == 0 or not has_waited or not chosen[1] then
      game:play(self:wait(game, random, longest))
    end
    if left == 0 or game.fault or not has_waited and is_over() then
      return
    elseif chosen[1] then
      local choice = random:pick(chosen)
      game:play(Robot.step_for(game, random, choice[1], choice[2]))
    end
    has_waited = random:draw(4) == 1
  end
end

return Robot
