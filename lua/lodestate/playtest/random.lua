-- Random numbers that are the same on every Lua, which those of `math.random` are not.
local MODULUS = 2147483647

---@class lodestate.playtest.Random
---@field state integer
local Random = {}
Random.__index = Random

---@param seed integer
---@return lodestate.playtest.Random
function Random.new(seed)
  local self = setmetatable({ state = seed % (MODULUS - 1) + 1 }, Random)
  for _ = 1, 3 do -- Seeds that are near each other would begin alike.
    self:draw()
  end
  return self
end

---Takes the arguments of `math.random`.
---@param low number?
---@param high number?
---@return any number
function Random:draw(low, high)
  self.state = self.state * 48271 % MODULUS
  local fraction = self.state / MODULUS
  if not low then
    return fraction
  elseif not high then
    low, high = 1, low == 0 and MODULUS or low
  end
  if low > high then
    error("bad argument to 'random' (interval is empty)", 2)
  end
  return math.floor(low + fraction * (high + 1.0 - low))
end

---@generic T
---@param list T[]
---@return T
function Random:pick(list)
  return list[self:draw(#list)]
end

---A whole number up to `limit`. Each doubling is as likely as the next.
---@param limit integer
---@return integer
function Random:scale(limit)
  local tops = { limit }
  while tops[#tops] > 1 do
    tops[#tops + 1] = math.floor(tops[#tops] / 2)
  end
  local top = self:pick(tops)
  return self:draw(math.floor(top / 2) + 1, top)
end

return Random
