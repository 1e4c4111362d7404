-- Timing several things in turns, so that a busy machine treats them alike.
local timing = {}

local ROUNDS, WINDOW = 15, 0.04

local function seconds_for(tick, ticks)
  local started = os.clock()
  for _ = 1, ticks do
    tick()
  end
  return os.clock() - started
end

function timing.median(values)
  table.sort(values)
  return values[math.ceil(#values / 2)]
end

-- Makes a sampler, which gives the seconds that a tick takes. `ticks` counts those it has run.
function timing.sampler(tick, warm_up)
  local each = math.max(seconds_for(tick, warm_up) / warm_up, 1e-8)
  local batch = math.ceil(WINDOW / each)
  local sampler = { ticks = warm_up }
  function sampler.sample()
    sampler.ticks = sampler.ticks + batch
    return seconds_for(tick, batch) / batch
  end
  return sampler
end

-- The median seconds of each, and the median of the rounds' ratios of the first to the second.
function timing.compare(one, other, rounds)
  local ones, others, ratios = {}, {}, {}
  for round = 1, rounds or ROUNDS do
    ones[round], others[round] = one.sample(), other.sample()
    ratios[round] = ones[round] / others[round]
  end
  return timing.median(ones), timing.median(others), timing.median(ratios)
end

return timing
