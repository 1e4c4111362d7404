-- The generator splitmix64, for Luas that have no 64-bit integers too. A number is a list of 64
-- bits, with the lowest first.
local splitmix = {}

-- Each place may hold any count, which is carried upwards.
local function carried(places)
  local bits, carry = {}, 0
  for place = 1, 64 do
    local sum = (places[place] or 0) + carry
    bits[place], carry = sum % 2, math.floor(sum / 2)
  end
  return bits
end

local function from_halves(high, low)
  return carried({ low, [33] = high })
end

local STEP = from_halves(0x9e3779b9, 0x7f4a7c15)
local FIRST, SECOND = from_halves(0xbf58476d, 0x1ce4e5b9), from_halves(0x94d049bb, 0x133111eb)

local function product(a, b)
  local places = {}
  for i = 1, 64 do
    for j = 1, a[i] * (65 - i) do
      places[i + j - 1] = (places[i + j - 1] or 0) + b[j]
    end
  end
  return carried(places)
end

-- `bits ^ bits >> shift`
local function folded(bits, shift)
  local result = {}
  for place = 1, 64 do
    result[place] = (bits[place] + (bits[place + shift] or 0)) % 2
  end
  return result
end

function splitmix.from_seed(seed)
  return from_halves(0, seed)
end

-- Gives a number from 0 up to 1, and the next state.
function splitmix.next(state)
  local places, number = {}, 0
  for place = 1, 64 do
    places[place] = state[place] + STEP[place]
  end
  state = carried(places)
  local bits = folded(product(folded(product(folded(state, 30), FIRST), 27), SECOND), 31)
  for place = 12, 64 do
    number = (number + bits[place]) / 2
  end
  return number, state
end

return splitmix
