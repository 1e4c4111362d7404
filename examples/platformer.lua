-- A platformer's hero, with the three things that make one feel right: a jump that still works
-- just past a ledge, a jump that is remembered until he lands, and a combo timed by its animations.
--
--   lodestate run examples/platformer.lua
local lode = require "lodestate"

local DT = 1 / 60
local COYOTE_TIME, JUMP_BUFFER = 0.1, 0.15

-- One hit of the combo. It is busy until the animation ends; a press before then leads on.
local function hit(frames, next_hit)
  return {
    enter = function(hero, agent)
      agent:set("combo", false)
      agent:busy()
      hero.clip = { state = agent:state(), frames = frames }
    end,
    on = {
      attack = function(_, agent)
        agent:set("combo", true)
      end,
    },
    rules = { next_hit and { to = next_hit, when = "combo", finished = true } },
    transit = "idle",
  }
end

local Hero = lode.machine {
  name = "hero",
  start = "grounded",
  params = { on_ground = true, rising = false, moving = false, combo = false },

  -- The buffered jump: in the air there is no route to the tag, so the request waits a little.
  requests = { jump = { interrupt = true, timeout = JUMP_BUFFER } },

  states = {
    grounded = {
      tags = { "footing" },
      start = "idle",
      -- Coyote time: he counts as grounded until the ground has been gone for a while.
      rules = { { to = "falling", when = "not on_ground", steady = COYOTE_TIME } },
      on = { attack = "slash" },
      states = {
        idle = { rules = { { to = "running", when = "moving" } } },
        running = { rules = { { to = "idle", when = "not moving" } } },
        slash = hit(12, "backhand"),
        backhand = hit(12, "smash"),
        smash = hit(24),
      },
    },
    airborne = {
      start = "falling",
      states = {
        jumping = {
          tags = { "jump" },
          from_tagged = { "footing" },
          enter = function(hero)
            hero.climb = 14
          end,
          rules = { { to = "falling", when = "not rising" } },
        },
        falling = { rules = { { to = "grounded", when = "on_ground" } } },
      },
    },
  },
}

-- The rest is the game: a joypad, physics in whole pixels, and an animation player.

local JOYPAD = {
  [5] = "right",
  [28] = "jump", -- too late: he has left the ledge
  [52] = "jump", -- too early: he has not landed
  [66] = "stop",
  [73] = "jump", -- far too early
  [95] = "attack",
  [101] = "attack",
  [113] = "attack",
  [150] = "attack", -- one press, one hit
  [170] = "attack",
  [174] = "jump", -- cancels the swing, whose end then arrives late and harms nothing
}

local function press(agent, button)
  if button == "jump" then
    agent:request("jump")
  elseif button == "attack" then
    agent:send("attack")
  else
    agent:set("moving", button == "right")
  end
end

local function has_floor(x)
  return x < 40 or x >= 90
end

local function move(hero, agent)
  hero.x = hero.x + (agent:get("moving") and 2 or 0)
  if agent:is("airborne") then
    hero.y, hero.climb = hero.y + hero.climb, hero.climb - 1
  end
  local on_ground = hero.y <= 0 and has_floor(hero.x)
  if on_ground then
    hero.y, hero.climb = 0, 0
  end
  agent:set("on_ground", on_ground)
  agent:set("rising", hero.climb > 0)
end

local function animate(clip, agent)
  clip.frames = clip.frames - 1
  if clip.frames == 0 then
    agent:finish(clip.state) -- ignored unless he is still in that state
  end
end

local function populate(world)
  local hero = { x = 0, y = 0, climb = 0, frame = 0 }
  local agent = world:spawn(Hero, hero)
  local function step()
    hero.frame = hero.frame + 1
    if JOYPAD[hero.frame] then
      press(agent, JOYPAD[hero.frame])
    end
    move(hero, agent)
    if hero.clip then
      animate(hero.clip, agent)
    end
  end
  return { hero = agent, step = step, dt = DT }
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
    ended = function(event)
      if event.how == "expired" then
        log("  the jump is forgotten")
      end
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
