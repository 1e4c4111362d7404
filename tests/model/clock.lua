-- The reference model's clock, with its speed and its timed pauses. All times are in flicks.
--
-- `lived` is the world time for which the agent has not been paused. The clock follows from that,
-- and from both their values at the last change of speed or pause. `frozen_for` is what is left of
-- a timed pause.
local clock = {}

function clock.rebase(outer, rate)
  outer.pace = { rate = rate or outer.pace.rate, clock = outer.clock, lived = outer.lived }
end

function clock.reset(outer)
  outer.clock, outer.lived = 0, 0
  clock.rebase(outer, 1)
end

function clock.at(outer, lived)
  local pace = outer.pace
  return pace.clock + math.floor((lived - pace.lived) * pace.rate + 0.5)
end

function clock.live(outer, span)
  outer.lived = outer.lived + span
  outer.clock = clock.at(outer, outer.lived)
end

-- Stops the clock at a time that it reaches within a span of world time. Gives what is left.
function clock.go_to(outer, time, span)
  local shortest, longest = 0, span
  while shortest < longest do
    local middle = math.floor((shortest + longest) / 2)
    if clock.at(outer, outer.lived + middle) >= time then
      longest = middle
    else
      shortest = middle + 1
    end
  end
  outer.clock, outer.lived = time, outer.lived + shortest
  return span - shortest
end

function clock.set_speed(outer, rate)
  outer.next_rate = nil
  if rate and rate ~= outer.pace.rate then
    clock.rebase(outer, rate)
  end
end

function clock.freeze(outer, span)
  if span and not outer.is_paused then
    outer.frozen_for = math.max(outer.frozen_for or 0, span)
    clock.rebase(outer)
  end
end

-- Spends a span of world time in a timed pause. Gives what is left after the pause, or nil.
function clock.sit_out(outer, span)
  local frozen_for = outer.frozen_for or 0
  if frozen_for > 0 and span <= frozen_for then
    outer.frozen_for = frozen_for - span
    return nil
  end
  outer.frozen_for = nil
  return span - frozen_for
end

return clock
