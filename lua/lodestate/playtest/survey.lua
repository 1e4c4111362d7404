-- What a machine and its layers offer to the robot: inputs, times, and things to reach.
local expression = require "lodestate.playtest.expression"
local sorted_keys = require("lodestate.playtest.options").sorted_keys

local survey = {}

---A state, or the machine itself, which is the parent of its top-level states.
---@class lodestate.playtest.Place
---@field key string unique among all machines
---@field described table
---@field parent lodestate.playtest.Place?
---@field is_end boolean whether it is in a top-level final state
---@field times lodestate.playtest.Time[] with those of its parents

---@class lodestate.playtest.Time
---@field seconds lodestate.playtest.Value
---@field is_position boolean whether it is on a playhead, and not on the clock

---@class lodestate.playtest.Survey
---@field description lodestate.Description
---@field top lodestate.playtest.Place
---@field places table<string, lodestate.playtest.Place> by the state's name
---@field goals { key: string, part: lodestate.PlaytestPart }[]
---@field layers lodestate.LayerDescription[] its own and those of its states
---@field messages table<string, true>
---@field values table<string, table<number, true>> worth trying, for each number parameter
local Survey = {}
Survey.__index = Survey

---@param name string
---@param value number
function Survey:add_value(name, value)
  value = tonumber(("%.9g"):format(value)) or 0 -- It is whole again if it should be.
  self.values[name] = self.values[name] or {}
  self.values[name][value == 0 and 0 or value] = true
end

---@param text any an expression, or else it is ignored
function Survey:read(text)
  if type(text) ~= "string" then
    return
  end
  local read = expression.read(text)
  expression.thresholds(read, self.description.params, function(name, threshold)
    local is_whole = math.abs(threshold - math.floor(threshold + 0.5)) < 1e-9
    local step = is_whole and 1 or math.min(0.5, math.abs(threshold) / 10)
    for side = -1, 1 do
      self:add_value(name, threshold + side * step)
    end
    self:add_value(name, self.description.params[name] --[[@as number]])
  end)
end

---@param amount any a number or an expression
---@return lodestate.playtest.Value
local function as_value(amount)
  return type(amount) == "string" and expression.read(amount).value
    or function()
      return amount
    end
end

---@param place lodestate.playtest.Place
---@param time any a number, an expression or nil
---@param is_position boolean?
local function add_time(place, time, is_position)
  if time and time ~= 0 then
    table.insert(place.times, { seconds = as_value(time), is_position = is_position or false })
  end
end

---@param place lodestate.playtest.Place
---@param kind "state"|"rule"|"on"|"cue"
---@param name string|integer
---@param at table what has the file and the line
function Survey:add_goal(place, kind, name, at)
  local step = place.described.step
  if step == "link" or step and kind ~= "state" then -- The user did not write these.
    return
  end
  local state = place.parent and place.described.name
  local part = { kind = kind, machine = self.description.name, state = state }
  part.name, part.file, part.line = kind ~= "state" and name or nil, at.file, at.line
  table.insert(self.goals, { key = place.key .. kind .. name, part = part })
end

---@param place lodestate.playtest.Place
function Survey:visit(place)
  local described = place.described
  self:read(described.when)
  add_time(place, described.seconds, true)
  for index, rule in ipairs(described.rules) do
    self:add_goal(place, "rule", index, rule)
    self:read(rule.when)
    add_time(place, rule.after)
    add_time(place, rule.steady)
    add_time(place, rule.at and ("(%s\n) * (%s\n)"):format(rule.at, described.seconds or 0), true)
  end
  for _, message in ipairs(sorted_keys(described.on)) do
    self:add_goal(place, "on", message, described)
    self.messages[message] = true
    for _, item in ipairs(type(described.on[message]) == "table" and described.on[message] or {}) do
      self:read(type(item) == "table" and item.when)
    end
  end
  for index, cue in ipairs(described.timeline or {}) do
    self:add_goal(place, "cue", index, cue)
    add_time(place, cue.seconds, true)
  end
  for _, window in ipairs(described.windows or {}) do
    add_time(place, window.from, true)
    add_time(place, window.to, true)
  end
  for _, layer in ipairs(described.layers or {}) do
    table.insert(self.layers, layer)
  end
end

---@param name string
---@return lodestate.playtest.Place
function Survey:place(name)
  if not self.places[name] then
    local described = self.description.states[name]
    local parent = described.parent and self:place(described.parent) or self.top
    local place = { key = self.top.key .. name .. "\0", described = described, parent = parent }
    place.is_end, place.times = parent.is_end or parent == self.top and described.final == true, {}
    for index, time in ipairs(parent.times) do
      place.times[index] = time
    end
    self.places[name] = place
    self:add_goal(place, "state", "", described)
    self:visit(place)
  end
  return self.places[name]
end

---@param machine lodestate.Machine
---@param number integer which no other machine of the playtest has
---@return lodestate.playtest.Survey
function survey.new(machine, number)
  local description = machine:describe()
  local self = { description = description, places = {}, goals = {}, layers = {} }
  self.top = { key = number .. "\0", described = description, is_end = false, times = {} }
  self.messages, self.values = {}, {}
  setmetatable(self, Survey)
  for _, lengths in ipairs { description.triggers or {}, description.cooldowns or {} } do
    for _, name in ipairs(sorted_keys(lengths)) do
      add_time(self.top, lengths[name])
    end
  end
  for _, name in ipairs(sorted_keys(description.requests)) do
    add_time(self.top, description.requests[name].timeout)
  end
  self:visit(self.top)
  for _, name in ipairs(sorted_keys(description.states)) do
    self:place(name)
  end
  return self
end

return survey
