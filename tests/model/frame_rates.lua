-- The promise of exact timing: the same input at the same times gives the same moves, cues and
-- messages at the same times, at any frame rate.
local Player = require "model.player"
local compare = require "model.compare"
local generate = require "model.generate"
local new_random = require "model.random"
local reference = require "model.reference"

local frame_rates = {}

local FLICKS = 705600000
local INPUT_EVERY = 0.5 -- seconds, which is a whole number of frames at each rate

-- All that the promise excepts is left out. `update` stays, but only adds up its times.
local FIXED = { exact = 1, questions = 0, tick_waits = 0, jobs = 0, lives = 0, others = 0 }

-- The promise is about one agent: how the calls of two interleave depends on the frames.
function frame_rates.generate(seed, inputs)
  local case = generate(seed, inputs, FIXED, INPUT_EVERY)
  for _, input in ipairs(case.inputs) do
    input.op = input.op == "clone" and "restore" or input.op
  end
  return case
end

local function even(rate)
  return function(seconds)
    local frames = {}
    for index = 1, math.floor(seconds * rate + 0.5) do
      frames[index] = 1 / rate
    end
    return frames
  end
end

local function uneven()
  local random = new_random(1)
  return function(seconds)
    local frames, left = {}, seconds * FLICKS
    while left > 0 do
      local flicks = math.min(left, random:number(random:pick({ 1000, FLICKS / 50, FLICKS / 3 })))
      frames[#frames + 1], left = flicks / FLICKS, left - flicks
    end
    return frames
  end
end

-- The `dt`s that each `update` got must add up to the same too.
local function new_player(lode, case, frames)
  local player, sums = Player.new(lode, case.machine), {}
  player.frames = frames
  function player.on_update(label, _, dt)
    sums[label] = (sums[label] or 0) + math.floor(dt * FLICKS + 0.5)
  end
  function player.play(_, input)
    Player.play(player, input)
    local total = 0
    for label, sum in pairs(sums) do
      total = total + sum * (#label + label:byte(-8))
    end
    player:note("updates add up to", 0, total)
  end
  return player
end

-- The model tells if the case has a cycle that needs no time, which the promise excepts.
local function play_on_model(case)
  local model = new_player(reference, case, even(2))
  for _, input in ipairs(case.inputs) do
    model:play(input)
  end
  model.is_excepted = model.world.has_held_back or model.world.gave_up
  return model
end

-- As compare.case, between 10 Hz and each other way to cut time into frames.
function frame_rates.compare(lode, case)
  assert(case.machine.timing == "exact", "the promise is for exact timing")
  local model = play_on_model(case)
  for _, rate in ipairs(model.is_excepted and {} or { 30, 60, 144, "uneven" }) do
    local other = new_player(lode, case, rate == "uneven" and uneven() or even(rate))
    local difference, number =
      compare.players(other, new_player(lode, case, even(10)), case.inputs, { rate, 10 })
    if difference then
      return difference, number, model
    end
  end
  return nil, nil, model
end

return frame_rates
