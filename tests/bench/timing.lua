-- Timing several things in turns, so that a busy machine treats them alike.
local timing = {}

local ROUNDS, WINDOW = 60, 0.02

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
  local sampler = {}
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

return timing
