-- A mech is four small machines in one agent: legs, a torso, a gun and a status effect. They run
-- side by side as layers, ask about each other by name, and all stop when the mech is wrecked.
--
--   lodestate run examples/mech.lua
local lode = require "lodestate"

local DT = 0.05
local TURN_RATE = 90 -- degrees in a second

local function stride(speed)
  return function(mech, _, dt)
    mech.distance = mech.distance + speed * dt
  end
end

local Legs = lode.machine {
  name = "legs",
  start = "standing",
  params = { throttle = false },
  rules = {
    { to = "standing", when = "not throttle" },
    { to = "striding", when = "throttle and not has('status.slow')" },
    { to = "wading", when = "throttle and has('status.slow')" },
  },
  states = { standing = {}, striding = { update = stride(4) }, wading = { update = stride(1) } },
}

-- A turn takes as long as its angle needs. A new target can interrupt it at any point, but waits
-- for the end of a burst.
local Torso = lode.machine {
  name = "torso",
  start = "idle",
  params = { new_target = lode.trigger(1) },
  on = {
    target = function(mech, torso, bearing)
      mech.target = bearing
      torso:set("new_target", true)
    end,
  },
  rules = { { to = "turning", when = "new_target and not is('gun.firing')", restart = true } },
  states = {
    idle = {},
    turning = {
      enter = function(mech, torso)
        local turn = torso:memory()
        turn.from, turn.to = mech.bearing, mech.target
        torso:busy(math.abs(turn.to - turn.from) / TURN_RATE)
      end,
      update = function(mech, torso)
        local turn = torso:memory()
        mech.bearing = turn.from + (turn.to - turn.from) * torso:progress()
      end,
      transit = "aimed",
    },
    aimed = {},
  },
}

local function shoot(mech)
  mech.shells = mech.shells - 1
end

local function has_a_burst(mech)
  return mech.shells >= 3
end

-- The pilot can press early: the trigger waits up to two seconds for the torso.
local Gun = lode.machine {
  name = "gun",
  start = "loaded",
  params = { fire = lode.trigger(2) },
  states = {
    loaded = { rules = { { to = "firing", when = "fire and is('torso.aimed')" } } },
    firing = {
      when = has_a_burst,
      timeline = { { 0, shoot }, { 0.1, shoot }, { 0.2, shoot } },
      seconds = 0.3,
      transit = "reloading",
    },
    reloading = { seconds = 1, transit = "loaded" },
  },
}

-- More tar starts the two seconds again.
local Status = lode.machine {
  name = "status",
  start = "clean",
  on = { tar = "tarred" },
  states = { clean = {}, tarred = { tags = { "slow" }, seconds = 2, transit = "clean" } },
}

local Mech = lode.machine {
  name = "mech",
  start = "working",
  params = { armour = 100 },
  layers = { Legs, Torso, Gun, Status },
  states = {
    working = {
      on = {
        shell = function(_, agent, damage)
          agent:set("armour", agent:get("armour") - damage)
        end,
      },
      rules = { { to = "wrecked", when = "armour <= 0" } },
    },
    wrecked = { final = true },
  },
}

-- The rest is the game. It talks to the mech as a whole, and never to a layer.

-- By tick: a method of the agent, and its arguments.
local BATTLE = {
  [0] = { "set", "throttle", true },
  [10] = { "send", "target", 90 },
  [14] = { "set", "fire", true },
  [40] = { "send", "tar" },
  [50] = { "send", "shell", 60 },
  [60] = { "send", "target", -45 },
  [64] = { "set", "fire", true },
  [93] = { "send", "shell", 60 },
}

-- For `lodestate playtest mech`.
local PLAYTEST = {
  inputs = { target = { 90, -45 }, shell = { 60 }, armour = false, new_target = false },
  always = {
    ["it fires only when aimed"] = "not (is('gun.firing') and is('torso.turning'))",
    ["shells never run below 0"] = function(mech)
      return mech.shells >= 0
    end,
  },
}

local function populate(world)
  local agent = world:spawn(Mech, { distance = 0, bearing = 0, shells = 12 })
  local function step()
    local event = BATTLE[world:ticks()]
    if event then
      agent[event[1]](agent, event[2], event[3])
    end
  end
  return { mech = agent, step = step, dt = DT, playtest = PLAYTEST }
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  local mech = scene.mech:owner()
  local function log(who, text)
    local line = "%4.2f  %6.1f  %7.0f  %6d  %-6s  %s"
    print(line:format(world:moment(), mech.distance, mech.bearing, mech.shells, who, text))
  end
  world:observe {
    moved = function(event)
      log(event.layer or "mech", event.from .. " -> " .. event.to)
    end,
    layer_stopped = function(event)
      log(event.layer, "stops")
    end,
  }
  print("time  metres  bearing  shells")
  for tick = 1, 120 do
    scene.step()
    world:tick(DT)
    if tick == 70 then
      print(("\n%s\n"):format(tostring(scene.mech:why())))
    end
  end
  log("mech", "is " .. scene.mech:state())
end

if arg then
  play()
end
return Mech, populate
