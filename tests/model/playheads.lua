-- The reference model's playheads, with their loops, and the fade out of a leaf.
--
-- A playhead was at `position` when the clock read `since`, and at `before` one flick earlier. It
-- has run at `rate` from then on. Playheads and fades are replaced, and never changed.
local amounts = require "model.amounts"

local playheads = {}

local MICROSECOND, SHORTEST_PASS, FASTEST = 705, 705600, 1000

local function position_at(head, clock)
  return head.position + math.floor(math.max(0, clock - head.since) * head.rate + 0.5)
end

local function position_before(head, clock)
  return clock > head.since and position_at(head, clock - 1) or head.before
end

local function rate_of(agent, state)
  local rate = amounts.value(agent, agent.graph.def.speed or 1, FASTEST)
  for _, level in ipairs(state.path) do
    rate = rate * amounts.value(agent, level.def.speed or 1, FASTEST)
  end
  return math.min(rate, FASTEST)
end

function playheads.put(agent, state, position, since, before)
  agent.heads[state] = {
    position = position,
    before = before or position - 1,
    since = since,
    rate = rate_of(agent, state),
  }
end

-- Called after each change of a parameter.
function playheads.follow_speeds(agent)
  local clock = agent.outer.clock
  for _, state in ipairs(agent.leaf.path) do
    local head = agent.heads[state]
    if head.rate ~= rate_of(agent, state) then
      playheads.put(agent, state, position_at(head, clock), clock, position_before(head, clock))
    end
  end
end

function playheads.position(agent, state, clock)
  return position_at(agent.heads[state], clock or agent.outer.clock)
end

-- The first reading of the clock, since the playhead was put, at which it is that far.
function playheads.reaches(agent, state, position)
  local head = agent.heads[state]
  if position <= head.position then
    return head.since
  end
  local guess = (position - head.position - 0.5) / head.rate
  if guess > 2 ^ 50 then
    return math.huge
  end
  local clock = head.since + math.max(0, math.floor(guess) - 1)
  while position_at(head, clock) < position do
    clock = clock + 1
  end
  return clock
end

function playheads.length(agent)
  return amounts.time(agent, agent.leaf.def.seconds)
end

-- The position that is this fraction of the leaf's length, or that of a cue just behind it.
function playheads.point(agent, fraction)
  local exact = math.floor(playheads.length(agent) * fraction + 0.5)
  local point = exact
  for _, cue in ipairs(agent.leaf.cues) do
    local time = amounts.time(agent, cue.at)
    point = time <= exact + MICROSECOND and math.max(point, time) or point
  end
  return point
end

-- Loops

function playheads.is_looping(agent)
  local length = agent.leaf.def.loop and playheads.length(agent) or 0
  return length > 0 and length >= SHORTEST_PASS * agent.heads[agent.leaf].rate
end

function playheads.point_of_rule(agent, rule)
  return playheads.point(agent, amounts.value(agent, rule.def.at, 1))
end

function playheads.is_at(agent, rule)
  local head, clock = agent.heads[agent.leaf], agent.outer.clock
  local point = playheads.point_of_rule(agent, rule)
  return position_at(head, clock) >= point
    and not (playheads.is_looping(agent) and position_before(head, clock) >= point)
end

function playheads.has_ended_pass(agent)
  return playheads.is_looping(agent)
    and playheads.position(agent, agent.leaf) >= playheads.length(agent)
end

-- What rounding has left over is kept, unless the length has shrunk. True if a pass was over.
function playheads.begin_next_pass(agent)
  if not playheads.has_ended_pass(agent) then
    return false
  end
  local leaf, clock, length = agent.leaf, agent.outer.clock, playheads.length(agent)
  local head = agent.heads[leaf]
  if position_before(head, clock) < length then
    playheads.put(agent, leaf, head.position - length, head.since, head.before - length)
  else
    playheads.put(agent, leaf, 0, clock)
  end
  for _, cue in ipairs(leaf.cues) do
    agent.fired[cue] = nil
  end
  return true
end

-- Progress and fades

-- All that the progress of the leaf depends on, but for the clock.
local function picture(agent, loops)
  local entered, busy_until = agent.entered[agent.leaf], agent.busy_until
  return {
    head = agent.heads[agent.leaf],
    length = playheads.length(agent),
    entered = entered,
    is_held = busy_until == math.huge,
    busy = (loops or busy_until == math.huge) and 0 or busy_until - entered,
  }
end

local function progress(leaf, clock, position, without_length)
  local played = leaf.length > 0 and math.min(1, position / leaf.length)
  local waited = leaf.busy > 0 and math.min(1, (clock - leaf.entered) / leaf.busy)
  return played and waited and math.min(played, waited) or played or waited or without_length
end

-- For a leaf that has not finished.
function playheads.progress(agent)
  local leaf = picture(agent, agent.leaf.def.loop)
  return progress(leaf, agent.outer.clock, playheads.position(agent, agent.leaf), 0)
end

-- Called for every move, with no `length` for one that has no fade.
function playheads.begin_fade(agent, length)
  local clock, fade = agent.outer.clock, agent.fade
  if fade and fade.began == clock then
    agent.fade = { source = fade.source, began = clock, length = length or fade.length }
  elseif agent.came_from or agent.entered[agent.leaf] < clock then
    local source = picture(agent, playheads.is_looping(agent))
    source.name, source.loops = agent.leaf.name, playheads.is_looping(agent)
    agent.fade = { source = source, began = clock, length = length or 0 }
  end
end

function playheads.end_of_fade(agent)
  return agent.fade and agent.fade.began + agent.fade.length or 0
end

function playheads.fading(agent)
  local clock = agent.outer.clock
  if clock >= playheads.end_of_fade(agent) then
    return nil
  end
  local source = agent.fade.source
  local position = position_at(source.head, clock)
  position = source.loops and position % source.length or position
  return source.name,
    (playheads.end_of_fade(agent) - clock) / agent.fade.length,
    progress(source, clock, position, source.is_held and 0 or 1),
    amounts.seconds(clock - source.entered)
end

return playheads
