-- A long comparison of the engine with the reference model. From the root of the checkout:
--
--   build/bin/lua tests/model/long.lua [AGENT_TICKS [FIRST_SEED [TICKS_OF_A_CASE]]]
--
-- It prints each difference as a small test, and fails if there was any. Shorter cases try more
-- machines in the same time.
local choices = require "model.choices"
local compare = require "model.compare"
local frame_rates = require "model.frame_rates"
local generate = require "model.generate"
local lode = require "lodestate"
local shrink = require "model.shrink"
local soldier = require "model.soldier"

local USAGE = "usage: long.lua [AGENT_TICKS [FIRST_SEED [TICKS_OF_A_CASE]]]"
local STORM_EVERY = 100 -- seeds
local FRAME_RATES_EVERY = 4 -- seeds
local MIXES = { choices.WORLD, choices.CHARACTER, choices.CLIPS, {}, choices.CLIPS } -- by turns
local MOST_DIFFERENCES = 5

local function whole(text, default)
  return math.floor(assert(tonumber(text or default), USAGE))
end

local goal, first_seed, case_ticks = whole(arg[1], 1e6), whole(arg[2], 1), whole(arg[3], 400)
local seed, agent_ticks, soldier_ticks, moves, differences = first_seed, 0, 0, 0, 0
local exact_ticks, layered_ticks, promised = 0, 0, 0
local has_soldier = soldier.is_present()

-- LuaJIT spends longer compiling this branchy code than it saves.
if jit then
  jit.off()
end
collectgarbage("setpause", 400)
io.stdout:setvbuf("line")

local function report()
  print(("seeds %d to %d, in %.0f s:"):format(first_seed, seed - 1, os.clock()))
  local text = "  %d agent-ticks (%d exact, %d layered, %d of the soldier), %d moves"
  print(text:format(agent_ticks, exact_ticks, layered_ticks, soldier_ticks, moves))
  print(("  %d moves at five frame rates, %d differences"):format(promised, differences))
end

local function test_promise()
  local case = frame_rates.generate(math.floor(seed / FRAME_RATES_EVERY), 6, seed % 3 == 0)
  local difference, _, covered = frame_rates.compare(lode, case)
  promised = promised + covered.moves
  return difference and shrink.report(lode, case, "frame rates " .. seed, frame_rates.compare)
end

local function run_seed()
  if has_soldier and seed % STORM_EVERY == 0 then
    local difference, _, model = soldier.storm(lode, seed, case_ticks)
    soldier_ticks = soldier_ticks + model.agent_ticks
    return difference and ("the soldier, seed %d: %s"):format(seed, difference), model
  end
  local case = generate(seed, case_ticks, MIXES[seed % #MIXES + 1])
  local difference, _, model = compare.case(lode, case)
  exact_ticks = exact_ticks + (case.machine.timing and model.agent_ticks or 0)
  layered_ticks = layered_ticks + (case.machine.parts and model.agent_ticks or 0)
  return difference and shrink.report(lode, case, "seed " .. seed), model
end

if not has_soldier then
  print("../shared is absent: no storms on the real soldier")
end
while agent_ticks < goal and differences < MOST_DIFFERENCES do
  local difference, model = run_seed()
  difference = difference or seed % FRAME_RATES_EVERY == 0 and test_promise()
  if difference then
    differences = differences + 1
    print(difference .. "\n")
  end
  seed, agent_ticks, moves = seed + 1, agent_ticks + model.agent_ticks, moves + model.moves
  if seed % 2000 == 0 then
    report()
  end
end
report()
os.exit(differences == 0 and 0 or 1)
