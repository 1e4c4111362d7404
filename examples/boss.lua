-- A boss fight. Each phase is a coroutine, so its pattern reads from top to bottom. Rules cut a
-- phase short wherever it is waiting, and after a stun, history brings back the right one.
--
--   lodestate run examples/boss.lua
local lode = require "lodestate"

local DT, WAVE = 0.25, 3

local function say(fight, text, ...)
  print(("%5.2f  %s"):format(fight.world:moment(), text:format(...)))
end

local function hammer(golem, agent)
  while true do
    say(golem, "The golem raises its hammer.")
    if agent:wait_for("parry", 1) then
      return "stunned"
    end
    say(golem, "The hammer falls.")
    agent:wait(1.5)
  end
end

local function no_imps(golem)
  return golem.imps == 0
end

-- After a stun, a `run` begins again. So these two keep their progress in the owner.
local function summon(golem, agent)
  while true do
    golem.shielded = golem.imps > 0 or golem.summoned < golem.waves * WAVE
    while golem.summoned < golem.waves * WAVE do
      golem.imps, golem.summoned = golem.imps + 1, golem.summoned + 1
      say(golem, "An imp climbs out of the forge.")
      agent:wait(0.25)
    end
    if golem.shielded and agent:wait_until(no_imps, 8) then
      say(golem, "With the last imp gone, the shield fails.")
    end
    golem.shielded = false
    agent:wait(5)
    golem.waves = golem.waves + 1
  end
end

local function meltdown(golem, agent)
  say(golem, "The golem's core glows white.")
  while golem.countdown > 0 do
    say(golem, "%d...", golem.countdown)
    golem.countdown = golem.countdown - 1
    agent:wait(1)
  end
  return "exploded"
end

local Golem = lode.machine {
  name = "golem",
  start = "asleep",
  params = { health = 100 },
  rules = { { to = "defeated", when = "health <= 0" } },
  states = {
    asleep = { on = { intruder = "fighting" } },
    fighting = {
      start = "hammer",
      history = true,
      on = { bomb = "stunned" },
      states = {
        hammer = { run = hammer, rules = { { to = "summon", when = "health <= 60" } } },
        summon = {
          run = summon,
          exit = function(golem) -- however the phase ends, the shield goes with it
            golem.shielded = false
          end,
          rules = { { to = "meltdown", when = "health <= 25" } },
        },
        meltdown = { run = meltdown },
      },
    },
    stunned = { seconds = 1.5, transit = "fighting" },
    defeated = { final = true, tags = { "over" } },
    exploded = { final = true, tags = { "over" } },
  },
}

-- The knight strikes once a second, at the imps first, and has two tricks.
local TRICKS = { [2] = "intruder", [15] = "parry", [42] = "bomb" }

-- For `lodestate playtest boss`.
local PLAYTEST = {
  always = {
    ["waves are at least five seconds apart"] = function(golem)
      return golem.summoned <= WAVE * (1 + math.floor(golem.world:time() / 5))
    end,
    ["only a summoner has a shield"] = function(golem, agent)
      return agent:is("summon") or not golem.shielded
    end,
  },
  eventually = { { after = "meltdown", reaches = "has('over')", within = 20 } },
}

local function populate(world)
  local golem =
    { world = world, imps = 0, summoned = 0, waves = 1, countdown = 5, shielded = false }
  local agent = world:spawn(Golem, golem)
  local function step()
    local tick = world:ticks()
    if TRICKS[tick] then
      say(golem, "(%s)", TRICKS[tick])
      agent:send(TRICKS[tick])
    elseif tick % 4 == 0 and golem.imps > 0 then
      golem.imps = golem.imps - 1
      say(golem, "The knight fells an imp.")
    elseif tick % 4 == 0 and not (golem.shielded or agent:is("asleep") or agent:has("over")) then
      agent:set("health", agent:get("health") - 7)
    end
  end
  return { golem = agent, step = step, dt = DT, playtest = PLAYTEST }
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  world:observe {
    moved = function(event)
      local golem = event.agent
      say(golem:owner(), "== %s, health %d", event.to, math.max(0, golem:get("health")))
    end,
  }
  while not scene.golem:has("over") do
    scene.step()
    world:tick(DT)
  end
end

if arg then
  play()
end
return Golem, populate
