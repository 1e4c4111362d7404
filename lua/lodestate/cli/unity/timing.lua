-- The times of Unity's states and transitions, within a machine's limits.
local timing = {}

local MAX_SECONDS, MAX_SPEED = 1e9, 1000
timing.MAX_SECONDS = MAX_SECONDS

---Unity's numbers have 32 bits, so further digits of a result mean nothing.
---@param number number
---@return number
function timing.rounded(number)
  return tonumber(("%.7g"):format(math.min(number, MAX_SECONDS))) or 0
end

---@param record lodestate.unity.Record
---@param key string
---@param most number
---@return number value from 0 to `most`
function timing.bounded(record, key, most)
  local value = record:number(key)
  return value > 0 and math.min(value, most) or 0
end

---@param leaf lodestate.unity.Place
---@return lodestate.unity.Motion
function timing.motion(leaf)
  return leaf.state.timing or leaf.state.motion --[[@as lodestate.unity.Motion]]
end

---@param leaf lodestate.unity.Place
---@return number speed not negative
function timing.speed(leaf)
  local speed = math.abs(leaf.record:number("m_Speed", 1))
  return speed == speed and math.min(speed, MAX_SPEED) or 1
end

---@param leaf lodestate.unity.Place
---@return number seconds that one pass takes on the clock, without its speed parameter
function timing.pass(leaf)
  return timing.motion(leaf).seconds / (timing.speed(leaf) > 0 and timing.speed(leaf) or 1)
end

---@param record lodestate.unity.Record
---@return number? exit_time in passes of the source
function timing.exit_time(record)
  local passes = timing.bounded(record, "m_ExitTime", MAX_SECONDS)
  return record:flag("m_HasExitTime") and (passes > 0 and passes or 1) or nil
end

---@param record lodestate.unity.Record
---@param leaf lodestate.unity.Place the source
---@return number seconds
function timing.fade(record, leaf)
  local duration = timing.bounded(record, "m_TransitionDuration", MAX_SECONDS)
  return record:flag("m_HasFixedDuration") and duration
    or timing.rounded(duration * timing.pass(leaf))
end

return timing
