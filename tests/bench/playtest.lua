-- The playtest's robot beside plain random input, on the planted bugs. Both get the same inputs,
-- checks and default effort. Times are the processor's, and include the shrinking.
local Coverage = require "lodestate.playtest.coverage"
local Robot = require "lodestate.playtest.robot"
local lode = require "lodestate"
local planted = require "support.planted"

local SEEDS = tonumber(arg[1]) or 3

-- Each game starts afresh, and has 60 inputs. After half of them comes a wait of up to a second.
local function play_at_random(robot, game, random, _, is_over)
  for _ = 1, 60 do
    local number = random:draw(#game.agents)
    local inputs = robot:inputs_of(game.agents[number]:machine())
    if inputs[1] then
      game:play(Robot.step_for(game, random, number, random:pick(inputs)))
    end
    if random:draw(2) == 1 then
      game:play { "wait", random:draw(math.ceil(1 / game.dt)) }
      if game.fault or is_over() then
        return
      end
    end
  end
end

local function measure(bug)
  local count, slowest, games = 0, 0, 0
  for seed = 1, SEEDS do
    local began = os.clock()
    local failure = planted.search(bug, seed)
    if failure then
      count, slowest = count + 1, math.max(slowest, os.clock() - began)
      games = math.max(games, failure.game)
    end
  end
  return count, count > 0 and ("%d | %d | %.2f"):format(count, games, slowest) or "0 | | "
end

local function measure_at_random(bug)
  local play, choose = Robot.play, Coverage.choose
  Robot.play, Coverage.choose = play_at_random, function() end
  local count, text = measure(bug)
  Robot.play, Coverage.choose = play, choose
  return count, text
end

print(
  ("| bug | robot: found, of %d | most games | most s | random: found | games | s |"):format(SEEDS)
)
print("|---|---|---|---|---|---|---|")
local by_robot, at_random, alarms, tried = 0, 0, 0, {}
for _, bug in ipairs(planted.bugs) do
  local count, text = measure(bug)
  local random_count, random_text = measure_at_random(bug)
  by_robot, at_random = by_robot + count, at_random + random_count
  print(("| %s | %s | %s |"):format(bug.name, text, random_text))
  local key = bug.options or bug.example or bug.recipe
  local failures = tried[key] and {} or lode.playtest(planted.load(bug, true)).failures
  for _, failure in ipairs(failures) do
    alarms = alarms + 1
    io.stderr:write(("false alarm beside %q: %s\n"):format(bug.name, tostring(failure)))
  end
  tried[key] = true
end
local total = "\nOf %d searches, the robot won %d and random input %d. False alarms: %d.\n"
print(total:format(SEEDS * #planted.bugs, by_robot, at_random, alarms))
