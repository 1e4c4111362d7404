-- Two fighters, with a three-hit combo, cancel windows, armour, hit stop and a knock-out.
-- Nothing here uses `run`, and each owner is a flat table, so the fight can be saved and rewound.
--
--   lodestate run examples/brawler.lua
local lode = require "lodestate"

local DT = 1 / 60
local STAGE, WALK_SPEED, CLOSEST = 24, 8, 2 -- in columns of the picture
local INPUT_BUFFER = 0.15

-- The frame data. `lands` and `length` are seconds from the start of the attack.
local JAB = { lands = 0.1, length = 0.35, reach = 3, damage = 3, push = 0, hit_stop = 0.05 }
local CROSS = { lands = 0.1, length = 0.4, reach = 3, damage = 4, push = 1, hit_stop = 0.05 }
local UPPERCUT = { lands = 0.15, length = 0.6, reach = 4, damage = 7, push = 2, hit_stop = 0.1 }
local HEAVY = { lands = 0.4, length = 0.8, reach = 4, damage = 10, push = 3, hit_stop = 0.15 }

-- The owner names its foe by id, because a number can be saved and an agent cannot.
local function foe_of(fighter, agent)
  return agent:world():agent(fighter.foe)
end

local function gap(fighter, agent)
  return (foe_of(fighter, agent):owner().x - fighter.x) * fighter.facing
end

local function step_forward(fighter, agent, columns)
  local x = fighter.x + fighter.facing * math.min(columns, gap(fighter, agent) - CLOSEST)
  fighter.x = math.max(1, math.min(STAGE, x))
end

local function walk(fighter, agent, dt)
  step_forward(fighter, agent, agent:get("stick") * WALK_SPEED * dt)
end

local function strike(fighter, agent)
  local blow, foe = agent:meta(), foe_of(fighter, agent)
  if gap(fighter, agent) <= blow.reach then
    foe:send("hit", blow)
    foe:pause_for(blow.hit_stop) -- this begins after the message, so the foe flinches first
    agent:pause_for(blow.hit_stop)
  end
end

local function take_damage(_, agent, blow)
  agent:set("hp", math.max(0, agent:get("hp") - blow.damage))
  return lode.pass -- the next item decides whether the fighter flinches
end

local function fall_back(fighter, agent, blow)
  step_forward(fighter, agent, -blow.push)
end

-- An attack lands once. If it has a follow-up, a press in its cancel window skips the recovery.
local function attack(blow, follow_up)
  local state = { meta = blow, seconds = blow.length, transit = "ready" }
  state.timeline = { { blow.lands, strike } }
  if follow_up then
    state.windows = { cancel = { blow.lands + 0.05 } }
    state.rules = {
      { to = follow_up, when = "punch and has('cancel')" },
      { to = "heavy", when = "heavy and has('cancel')" },
    }
  end
  return state
end

local heavy = attack(HEAVY)
heavy.windows = { armoured = { 0.05, 0.5 } }

local Fighter = lode.machine {
  name = "fighter",
  start = "ready",
  params = {
    hp = 30,
    stick = 0, -- 1 is toward the foe, and -1 is away
    punch = lode.trigger(INPUT_BUFFER),
    heavy = lode.trigger(INPUT_BUFFER),
  },
  rules = { { to = "knocked_out", when = "hp <= 0" } },
  on = { hit = { take_damage, { when = "has('armoured')" }, { to = "hurt" } } },
  states = {
    ready = {
      start = "standing",
      rules = { { to = "jab", when = "punch" }, { to = "heavy", when = "heavy" } },
      states = {
        standing = { rules = { { to = "walking", when = "stick ~= 0" } } },
        walking = { update = walk, rules = { { to = "standing", when = "stick == 0" } } },
      },
    },
    jab = attack(JAB, "cross"),
    cross = attack(CROSS, "uppercut"),
    uppercut = attack(UPPERCUT),
    heavy = heavy,
    hurt = { priority = 1, enter = fall_back, seconds = 0.45, transit = "ready" },
    knocked_out = { final = true },
  },
}

-- The rest is the game: two recorded joypads, and a picture.

-- Each entry is a button, its first frame and, if it is held, its last.
local JOYPADS = {
  left = {
    { "toward", 1, 40 },
    { "punch", 50 },
    { "punch", 57 }, -- before the window opens: the buffer keeps it
    { "punch", 69 },
    { "toward", 116, 140 },
    { "punch", 150 }, -- into the armour
    { "punch", 183 }, -- far too early, while she is hurt: the buffer forgets it
    { "toward", 212, 236 },
    { "punch", 250 },
    { "heavy", 260 }, -- cancels the jab
  },
  right = {
    { "toward", 1, 40 },
    { "punch", 62 }, -- he cannot hit back during the combo
    { "heavy", 144 },
    { "punch", 205 }, -- out of reach
  },
}

-- Gives the button that a side holds in a frame, or nil.
local function buttons(frame, side)
  for _, entry in ipairs(JOYPADS[side]) do
    if frame >= entry[2] and frame <= (entry[3] or entry[2]) then
      return entry[1]
    end
  end
end

local STICK = { toward = 1, away = -1 }

-- Gives a fighter one frame's input.
local function press(agent, button)
  agent:set("stick", STICK[button] or 0)
  if button == "punch" or button == "heavy" then
    agent:set(button, true)
  end
end

-- For `lodestate playtest brawler`.
local PLAYTEST = {
  inputs = { hit = false, hp = false },
  always = {
    ["nobody passes through the foe"] = function(fighter, agent)
      return gap(fighter, agent) > CLOSEST - 1e-6
    end,
    ["only a heavy blow has armour"] = "is('heavy') or not has('armoured')",
  },
  eventually = { { after = "hp <= 0", reaches = "knocked_out", within = 0.1 } },
}

local function populate(world)
  local left = world:spawn(Fighter, { name = "Ada", x = 6, facing = 1 })
  local right = world:spawn(Fighter, { name = "Bo", x = 18, facing = -1 })
  left:owner().foe, right:owner().foe = right:id(), left:id()
  local function step()
    local frame = world:ticks() + 1
    press(left, buttons(frame, "left"))
    press(right, buttons(frame, "right"))
  end
  local scene = { left = left, right = right, step = step, dt = DT, playtest = PLAYTEST }
  scene.press, scene.buttons = press, buttons -- for netplay.lua
  return scene
end

local function picture(...)
  local columns = {}
  for i = 1, STAGE do
    columns[i] = "."
  end
  for _, agent in ipairs { ... } do
    local fighter = agent:owner()
    columns[math.floor(fighter.x + 0.5)] = agent:is("knocked_out") and "_" or fighter.name:sub(1, 1)
  end
  return table.concat(columns)
end

local function caption(agent)
  local notes = (agent:has("armoured") and "+" or "") .. (agent:paused() and "*" or "")
  return ("%2d %s%s"):format(agent:get("hp"), agent:state(), notes)
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  local line, shown = "%5s  %-15s %-24s  %s", nil
  print("+ is armour, and * is hit stop")
  print(line:format("frame", "Ada", "", "Bo"))
  for frame = 1, 340 do
    scene.step()
    world:tick(DT)
    local left, right = caption(scene.left), caption(scene.right)
    if left .. right ~= shown then
      print(line:format(frame, left, picture(scene.left, scene.right), right))
      shown = left .. right
    end
  end
end

-- netplay.lua loads this file for its fighters.
if arg and ... ~= "as a module" then
  play()
end
return Fighter, populate
