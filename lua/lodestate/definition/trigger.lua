-- lode.trigger and lode.cooldown: the default of a parameter that clears itself.

local trigger = {}

---It holds the seconds as they were given. The definition that uses it checks them, so that a
---mistake is reported with the parameter's name and line.
---@class lodestate.Trigger
---@field package seconds any
---@field package is_cooldown boolean?
local Trigger = {}

---@param seconds number|string? how long it stays set: 0 by default, and `math.huge` for ever
---@return lodestate.Trigger
function trigger.new(seconds)
  return setmetatable({ seconds = seconds == nil and 0 or seconds }, Trigger)
end

---@param seconds number|string
---@return lodestate.Trigger
function trigger.cooldown(seconds)
  return setmetatable({ seconds = seconds, is_cooldown = true }, Trigger)
end

---@param value any
---@return boolean is_trigger
---@return any seconds
---@return boolean? is_cooldown
function trigger.read(value)
  if type(value) == "table" and rawequal(getmetatable(value), Trigger) then
    return true, value.seconds, value.is_cooldown
  end
  return false, nil
end

return trigger
