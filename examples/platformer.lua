-- A platformer's hero, with the three things that make one feel right: a jump that still works
-- just past a ledge, a jump that is remembered until he lands, and a combo that accepts an early
-- press.
--
--   lodestate run examples/platformer.lua
local lode = require "lodestate"

local DT = 1 / 60
local COYOTE_TIME, JUMP_BUFFER, ATTACK_BUFFER = 0.1, 0.15, 0.2

local attack = { to = "slash", when = "attack" }

-- One hit of the combo. A press before its end leads on to the next hit.
local function hit(seconds, next_hit)
  local combo = next_hit and { to = next_hit, when = "attack", finished = true }
  return { seconds = seconds, rules = { combo }, transit = "idle" }
end

local Hero = lode.machine {
  name = "hero",
  start = "grounded",
  params = {
    on_ground = true,
    moving = false,
    climb = 0, -- pixels in a frame
    -- A trigger stays set for that long, or until a rule uses it.
    jump = lode.trigger(JUMP_BUFFER),
    attack = lode.trigger(ATTACK_BUFFER),
  },
  states = {
    grounded = {
      start = "idle",
      rules = {
        { to = "jumping", when = "jump" },
        -- Coyote time: he counts as grounded until the ground has been gone for a while.
        { to = "falling", when = "not on_ground", steady = COYOTE_TIME },
      },
      states = {
        idle = { rules = { attack, { to = "running", when = "moving" } } },
        running = { rules = { attack, { to = "idle", when = "not moving" } } },
        slash = hit(0.2, "backhand"),
        backhand = hit(0.2, "smash"),
        smash = hit(0.4),
      },
    },
    jumping = {
      enter = function(_, agent)
        agent:set("climb", 14)
      end,
      rules = { { to = "falling", when = "climb <= 0" } },
    },
    falling = { rules = { { to = "grounded", when = "on_ground" } } },
  },
}

-- The rest is the game: a joypad, and physics in whole pixels.

local JOYPAD = {
  [5] = "right",
  [28] = "jump", -- too late: he has left the ledge
  [52] = "jump", -- too early: he has not landed
  [66] = "stop",
  [73] = "jump", -- far too early: the buffer forgets it
  [95] = "attack",
  [101] = "attack",
  [113] = "attack",
  [150] = "attack", -- one press, one hit
  [170] = "attack",
  [174] = "jump", -- cancels the swing
}

local function press(agent, button)
  if button == "jump" or button == "attack" then
    agent:set(button, true)
  else
    agent:set("moving", button == "right")
  end
end

local function has_floor(x)
  return x < 40 or x >= 90
end

local function move(hero, agent)
  hero.x = hero.x + (agent:get("moving") and 2 or 0)
  local climb = agent:get("climb")
  if not agent:is("grounded") then
    hero.y, climb = hero.y + climb, climb - 1
  end
  local on_ground = hero.y <= 0 and has_floor(hero.x)
  if on_ground then
    hero.y, climb = 0, 0
  end
  agent:set("on_ground", on_ground)
  agent:set("climb", climb)
end

-- For `lodestate playtest platformer`.
local PLAYTEST = {
  step = move,
  inputs = { on_ground = false, climb = false }, -- The physics sets these.
  always = {
    ["he jumps only once"] = function(hero)
      return hero.y <= 105
    end,
    ["he does not run on air"] = function(hero, agent)
      return hero.y <= 0 or not agent:is("grounded")
    end,
  },
  eventually = { { after = "jumping", reaches = "falling", within = 0.5 } },
}

local function populate(world)
  local hero = { x = 0, y = 0, frame = 0 }
  local agent = world:spawn(Hero, hero)
  local function step()
    hero.frame = hero.frame + 1
    if JOYPAD[hero.frame] then
      press(agent, JOYPAD[hero.frame])
    end
    move(hero, agent)
  end
  return { hero = agent, step = step, dt = DT, playtest = PLAYTEST }
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  local hero = scene.hero:owner()
  local function log(text)
    print(("%5d %4d %4d  %s"):format(hero.frame, hero.x, hero.y, text))
  end
  world:observe {
    moved = function(event)
      log(("  %s -> %s"):format(event.from, event.to))
    end,
  }
  print("frame    x    y")
  for frame = 1, 210 do
    scene.step()
    if JOYPAD[frame] then
      log(("[%s]%s"):format(JOYPAD[frame], scene.hero:get("on_ground") and "" or " off the ground"))
    end
    world:tick(DT)
  end
end

if arg then
  play()
end
return Hero, populate
