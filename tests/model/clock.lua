-- The reference model's clock, with its speed and its timed pauses. All times are in flicks.
--
-- An agent's `pace` says that its clock read `pace.clock` at the world's time `pace.since`, and has
-- run at `pace.rate` from then on. While `pace.since` lies ahead, the agent is in a timed pause.
local clock = {}

-- The world, or else the agent's own small world while it is ticked by hand. Both have `now` and
-- `members`, and during a tick also `start`, `finish` and `phase`.
function clock.keeper(outer)
  return outer.by_hand or outer.home
end

local function now(outer)
  return clock.keeper(outer).now
end

function clock.start(outer, rate, since)
  outer.pace = { rate = rate, clock = outer.clock, since = since }
end

-- Ends a timed pause, and rounds afresh from here.
function clock.restart(outer)
  clock.start(outer, outer.pace.rate, now(outer))
  outer.pause_ends = nil
end

function clock.pause_left(outer)
  return outer.by_hand and outer.by_hand.pause_left or math.max(0, outer.pace.since - now(outer))
end

-- True after `pause`.
function clock.is_stopped(outer)
  return outer.is_paused and not outer.by_hand
end

-- True after `pause`, and in a timed pause.
function clock.stands_still(outer)
  return clock.is_stopped(outer) or now(outer) < outer.pace.since
end

function clock.reading_at(outer, time)
  local pace = outer.pace
  if clock.is_stopped(outer) then
    return outer.clock
  end
  return pace.clock + math.floor(math.max(0, time - pace.since) * pace.rate + 0.5)
end

-- The world's first time in this tick at which the clock has that reading, or else the tick's end.
function clock.reaches(outer, reading)
  local early, late = now(outer), clock.keeper(outer).finish
  while early < late and clock.reading_at(outer, late) >= reading do
    local middle = math.floor((early + late) / 2)
    if clock.reading_at(outer, middle) >= reading then
      late = middle
    else
      early = middle + 1
    end
  end
  return late
end

function clock.set_speed(outer, rate)
  if rate ~= outer.pace.rate then
    clock.start(outer, rate, math.max(now(outer), outer.pace.since))
  end
end

-- Begins a timed pause, or makes one longer. In a tick by hand it begins when that is over.
function clock.pause_for(outer, length)
  if length == 0 or outer.is_paused then
    return
  elseif outer.by_hand then
    outer.by_hand.pause_left = math.max(outer.by_hand.pause_left, length)
  else
    outer.pause_ends = now(outer) + math.max(length, clock.pause_left(outer))
    outer.runs_from = outer.pause_ends
    clock.start(outer, outer.pace.rate, outer.pause_ends)
  end
end

-- False if the agent has spent all of this tick so far in a pause, or has only just been spawned.
function clock.has_run(outer)
  local keeper = clock.keeper(outer)
  return outer.clock > outer.clock_at_start
    or outer.runs_from < keeper.now
    or outer.runs_from == keeper.start
end

return clock
