-- Each test plants one behaviour bug in a copy of an example. One run of the command must show its
-- cause, and the same run on the sound example must not.
local command = require "support.command"

teardown(command.clean)

local function observe(bug, text)
  command.write("soldier.ext", command.read("examples/soldier.ext"))
  command.write(bug.file, text)
  local words = { input = bug.input }
  for word in bug.command:gmatch("%S+") do
    words[#words + 1] = word == bug.file and command.path(word) or word
  end
  local result = command.run(words)
  return result.out .. result.err
end

local function finds(bug)
  return function()
    local sound = assert(command.read("examples/" .. bug.file))
    local first, last = sound:find(bug.was, 1, true)
    assert(first, bug.file .. " does not hold " .. bug.was)
    command.expect(
      observe(bug, sound:sub(1, first - 1) .. bug.is .. sound:sub(last + 1)),
      bug.shows
    )
    command.refute(observe(bug, sound), bug.shows)
  end
end

local BUGS = {
  {
    symptom = "the ghost twitches at the edge of its sight",
    file = "ghost.lua",
    was = "distance > 10",
    is = "distance > 4",
    command = "check ghost.lua",
    shows = 'both true at distance = 5, so the agent oscillates between "chase" and "roam"',
  },
  {
    symptom = "the ghost never leaves its pen again",
    file = "ghost.lua",
    was = 'seconds = 1, transit = "roam"',
    is = "seconds = 1",
    command = "check ghost.lua",
    shows = 'state "rise": nothing leads out of here',
  },
  {
    symptom = "a heavy blow does not send the boss straight to meltdown",
    file = "boss.lua",
    was = 'when = "health <= 60" }',
    is = 'when = "health <= 60" }, { to = "meltdown", when = "health <= 30" }',
    command = "check boss.lua",
    shows = 'state "hammer", rule 2: never fires, because rule 1 always fires first',
  },
  {
    symptom = "the boss cannot be parried",
    file = "boss.lua",
    was = 'wait_for("parry", 1)',
    is = 'wait_for("pary")',
    command = "repl boss.lua",
    input = ":watch\n:tick 20",
    shows = "message parry was dropped, unhandled in hammer; its run waits for message pary",
  },
  {
    symptom = "the soldier lies down by flying through the air",
    file = "soldier.ext",
    was = '{condition "throwoff"}',
    is = "",
    command = "route soldier.ext standing down",
    shows = "standing -> flying",
  },
  {
    symptom = "an armed soldier will not lie down",
    file = "soldier.ext",
    was = '"with_weapon" {disable "kit"}',
    is = '"with_weapon" {disable "squat"}',
    command = "route soldier.ext standing down --subset with_weapon",
    shows = "subset with_weapon disables tag squat, and the way leads through sinking",
  },
  {
    symptom = "Elsa never cooks",
    file = "west_world.lua",
    was = 'send("bob_is_home")',
    is = 'send("bob_at_home")',
    command = "repl west_world.lua",
    input = ":tick 10",
    shows = 'message bob_at_home was dropped, unhandled in housework (did you mean "bob_is_home"?)',
  },
  {
    symptom = "the hero ignores a jump that is pressed just before he lands",
    file = "platformer.lua",
    was = "lode.trigger(JUMP_BUFFER)",
    is = "lode.trigger()",
    command = "repl platformer.lua",
    input = ":watch\n:tick 60",
    shows = "tick 52: hero #1 trigger jump is cleared",
  },
  {
    symptom = "the mech's gun never fires",
    file = "mech.lua",
    was = "busy(math.abs(turn.to - turn.from) / TURN_RATE)",
    is = "busy()",
    command = "repl mech.lua",
    input = ":watch\n:tick 70",
    shows = "layer torso, cuts turning short after 2.50 s (busy until finish() is called)",
  },
  {
    symptom = "the guard with two thresholds never gives chase",
    file = "guard.lua",
    was = 'agent:set("distance", distance)',
    is = "",
    command = "repl guard.lua",
    input = ':until steady:is("chase")',
    shows = "false: sees_player and distance < 6 (sees_player = false, distance = 30)",
  },
  {
    symptom = "Bob never leaves the bar",
    file = "miner.lua",
    was = "bob.thirst - 2",
    is = "bob.thirst + 2",
    command = "repl miner.lua",
    input = ':until bob:is("at_home")',
    shows = "location = bar, moves = 7, thirst = 199984",
  },
}

describe("one run of the command shows why", function()
  for _, bug in ipairs(BUGS) do
    it(bug.symptom, finds(bug))
  end
end)
