-- A long comparison of the engine with the reference model. From the root of the checkout:
--
--   build/bin/lua tests/model/long.lua [AGENT_TICKS [FIRST_SEED]]
--
-- It prints each difference as a small test, and fails if there was any.
local compare = require "model.compare"
local generate = require "model.generate"
local lode = require "lodestate"
local shrink = require "model.shrink"
local soldier = require "model.soldier"

local TICKS = 400
local STORM_EVERY = 100 -- seeds
local MOST_DIFFERENCES = 5

local function whole(text, default)
  return math.floor(assert(tonumber(text or default), "usage: long.lua [AGENT_TICKS [FIRST_SEED]]"))
end

local goal, first_seed = whole(arg[1], 1e6), whole(arg[2], 1)
local seed, agent_ticks, soldier_ticks, moves, differences = first_seed, 0, 0, 0, 0
local has_soldier = soldier.is_present()

-- LuaJIT spends longer compiling this branchy code than it saves.
if jit then
  jit.off()
end
collectgarbage("setpause", 400)
io.stdout:setvbuf("line")

local function report()
  local text =
    "seeds %d to %d: %d agent-ticks (%d of the soldier), %d moves, %d differences, %.0f s"
  print(
    text:format(first_seed, seed - 1, agent_ticks, soldier_ticks, moves, differences, os.clock())
  )
end

local function run_seed()
  if has_soldier and seed % STORM_EVERY == 0 then
    local difference, _, model = soldier.storm(lode, seed, TICKS)
    soldier_ticks = soldier_ticks + model.agent_ticks
    return difference and ("the soldier, seed %d: %s"):format(seed, difference), model
  end
  local case = generate(seed, TICKS)
  local difference, _, model = compare.case(lode, case)
  return difference and shrink.report(lode, case, "seed " .. seed), model
end

if not has_soldier then
  print("../shared is absent: no storms on the real soldier")
end
while agent_ticks < goal and differences < MOST_DIFFERENCES do
  local difference, model = run_seed()
  if difference then
    differences = differences + 1
    print(difference .. "\n")
  end
  seed, agent_ticks, moves = seed + 1, agent_ticks + model.agent_ticks, moves + model.world.moves
  if seed % 2000 == 0 then
    report()
  end
end
report()
os.exit(differences == 0 and 0 or 1)
