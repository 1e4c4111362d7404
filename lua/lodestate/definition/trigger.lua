-- lode.trigger: the default of a parameter that clears itself.

local trigger = {}

---It holds the seconds as they were given. The definition that uses it checks them, so that a
---mistake is reported with the parameter's name and line.
---@class lodestate.Trigger
---@field package seconds any
local Trigger = {}

---@param seconds number? how long it stays set: 0 by default, and `math.huge` for ever
---@return lodestate.Trigger
function trigger.new(seconds)
  return setmetatable({ seconds = seconds == nil and 0 or seconds }, Trigger)
end

---@param value any
---@return boolean is_trigger
---@return any seconds
function trigger.read(value)
  if type(value) == "table" and rawequal(getmetatable(value), Trigger) then
    return true, value.seconds
  end
  return false, nil
end

return trigger
