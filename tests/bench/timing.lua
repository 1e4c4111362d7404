-- Timing several things in turns, so that a busy machine treats them alike.
local timing = {}

local ROUNDS, WINDOW = 20, 0.015

local function seconds_for(tick, ticks)
  local started = os.clock()
  for _ = 1, ticks do
    tick()
  end
  return os.clock() - started
end

-- Makes a sampler, which gives the seconds that a tick takes.
function timing.sampler(tick, warm_up)
  local each = math.max(seconds_for(tick, warm_up) / warm_up, 1e-8)
  local batch = math.ceil(WINDOW / each)
  local sampler = { tick = tick }
  function sampler.sample()
    return seconds_for(tick, batch) / batch
  end
  return sampler
end

-- The best seconds of each, and their ratio. Whatever else the machine does only adds time.
function timing.compare(one, other, rounds)
  local best_one, best_other = math.huge, math.huge
  for _ = 1, rounds or ROUNDS do
    best_one = math.min(best_one, one.sample())
    best_other = math.min(best_other, other.sample())
  end
  return best_one, best_other, best_one / best_other
end

function timing.median(values)
  table.sort(values)
  return values[math.ceil(#values / 2)]
end

-- The same for single ticks, each after the processor has read more than its caches hold. Single
-- ticks differ in their work, so the median counts instead of the best.
function timing.compare_cold(one, other)
  local rest_of_the_frame = ("x"):rep(2 ^ 26)
  local function cold(sampler)
    assert(not rest_of_the_frame:find("y", 1, true))
    return seconds_for(sampler.tick, 1)
  end
  local ones, others = {}, {}
  for i = 1, 75 do
    ones[i], others[i] = cold(one), cold(other)
  end
  local median_one, median_other = timing.median(ones), timing.median(others)
  return median_one, median_other, median_one / median_other
end

return timing
