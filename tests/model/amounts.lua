-- The reference model's times and other amounts. Each is a number or an expression.
local expression = require "model.expression"

local amounts = {}

local SECOND = 705600000 -- flicks
local compiled = {}

function amounts.flicks(seconds)
  return math.floor((seconds or 0) * SECOND + 0.5)
end

function amounts.seconds(flicks)
  return flicks / SECOND
end

-- Its value for that agent now, from 0 up to `most`.
function amounts.value(agent, amount, most)
  if type(amount) ~= "string" then
    return amount
  end
  compiled[amount] = compiled[amount] or expression.compile(amount)
  local value = compiled[amount](agent)
  return value > 0 and math.min(value, most or 1e9) or 0
end

-- In flicks. A time that is not given is 0.
function amounts.time(agent, amount)
  return amounts.flicks(amounts.value(agent, amount))
end

-- True for a time that is above 0, or may come to be.
function amounts.takes_time(amount)
  return type(amount) == "string" or amounts.flicks(amount) > 0
end

return amounts
