-- The reference model's tick: the start, each stop inside, and the end, across the whole world.
local clock = require "model.clock"
local messages = require "model.messages"
local turn = require "model.turn"

local tick = {}

local MOST_ROUNDS = 100000 -- at one moment, and one more for each agent

local function has_turns(outer)
  return not outer.gone and not outer.is_stuck and not clock.is_stopped(outer)
end

-- Rounds

local function is_due(outer)
  return outer.is_affected
    or outer.next_stop <= outer.clock
    or outer.pause_ends == clock.keeper(outer).now
end

-- What the agents of a round asked of each other takes effect.
local function hand_over(world)
  for _, outer in ipairs(world.members) do
    messages.post_all(outer, outer.from_others)
    local rate = outer.asked_speed or outer.pace.rate
    outer.is_affected = outer.is_affected or outer.asked_pause > 0 or rate ~= outer.pace.rate
    clock.set_speed(outer, rate)
    outer.coming_pause = math.max(outer.coming_pause, outer.asked_pause)
    outer.asked_speed, outer.asked_pause = nil, 0
  end
end

-- False if nobody was due. `edge` is "start" or "end" for the rounds that hold every agent.
local function play_round(world, members, edge)
  local round = {}
  for _, outer in ipairs(members) do
    if edge or has_turns(outer) and is_due(outer) then
      table.insert(round, outer)
    end
  end
  for _, outer in ipairs(round) do
    if has_turns(outer) then
      turn.take_all(outer, edge)
    end
  end
  hand_over(world)
  return #round > 0
end

-- Moments

local function play_moment(world, keeper, phase, time)
  keeper.phase, keeper.now, world.moments = phase, time, world.moments + 1
  for _, outer in ipairs(keeper.members) do
    -- A fast clock can pass a stop within one flick of the world. It waits there for its turn.
    local furthest = outer.is_stuck and math.huge or math.max(outer.clock, outer.next_stop)
    outer.clock = math.min(clock.reading_at(outer, time), furthest)
  end
  local rounds = 0
  while play_round(world, keeper.members, rounds == 0 and phase ~= "inside" and phase) do
    rounds = rounds + 1
    assert(rounds <= MOST_ROUNDS + #world.members, "the world does not come to rest")
  end
end

local function next_moment(keeper)
  local time = keeper.finish
  for _, outer in ipairs(keeper.members) do
    if has_turns(outer) then
      time = math.min(time, outer.pause_ends or clock.reaches(outer, outer.next_stop))
    end
  end
  return time
end

-- The agent takes part in the tick from now on. `tick_number` only tells one tick from another.
function tick.join(outer)
  local now = clock.keeper(outer).now
  outer.tick_number, outer.runs_from = outer.tick_number + 1, math.max(now, outer.pace.since)
  outer.clock_at_start, outer.updated_until = outer.clock, outer.clock
  outer.is_affected, outer.next_stop, outer.is_stuck = true, math.huge, false
  outer.millisecond = nil
end

local function play(world, keeper, length)
  keeper.start, keeper.finish = keeper.now, keeper.now + length
  hand_over(world)
  for _, outer in ipairs(keeper.members) do
    tick.join(outer)
  end
  world.is_ticking = true
  play_moment(world, keeper, "start", keeper.start)
  while next_moment(keeper) < keeper.finish do
    play_moment(world, keeper, "inside", next_moment(keeper))
  end
  play_moment(world, keeper, "end", keeper.finish)
  world.is_ticking, keeper.phase = false, nil
  for _, outer in ipairs(world.members) do
    messages.post_all(outer, outer.echoes)
  end
end

function tick.world(world, length)
  play(world, world, length)
end

-- No pause holds an agent that is ticked by hand, and a timed pause goes on afterwards.
function tick.by_hand(outer, length)
  local keeper = { now = outer.home.now, members = { outer }, pause_left = clock.pause_left(outer) }
  outer.by_hand = keeper
  clock.restart(outer)
  play(outer.home, keeper, length)
  outer.by_hand = nil
  clock.restart(outer)
  clock.pause_for(outer, keeper.pause_left)
end

return tick
