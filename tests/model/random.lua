-- Seeded random numbers that are the same in every Lua (Park and Miller's generator).
local Random = {}
Random.__index = Random

local MODULUS = 2147483647

-- From 1 to `count`.
function Random:number(count)
  self.state = self.state * 48271 % MODULUS
  return math.floor(self.state / MODULUS * count) + 1
end

function Random:chance(probability)
  return self:number(10000) <= probability * 10000
end

function Random:pick(list)
  return list[self:number(#list)]
end

-- An item of the list with that probability, or else nil.
function Random:maybe(probability, list)
  if self:chance(probability) then
    return self:pick(list)
  end
  return nil
end

-- Up to `most` different items with that probability, or else nil.
function Random:some(probability, list, most)
  if #list == 0 or not self:chance(probability) then
    return nil
  end
  local chosen, seen = {}, {}
  for _ = 1, self:number(most) do
    local item = self:pick(list)
    chosen[#chosen + 1] = not seen[item] and item or nil
    seen[item] = true
  end
  return chosen
end

return function(seed)
  local random = setmetatable({ state = seed % (MODULUS - 1) + 1 }, Random)
  -- Neighbouring seeds would otherwise give related streams.
  for _ = 1, 4 do
    random.state = (random:number(46337) * random:number(46337) + seed) % (MODULUS - 1) + 1
  end
  return random
end
