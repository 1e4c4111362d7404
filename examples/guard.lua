-- A monster on guard, as a transition table. The game writes what he senses into parameters; the
-- rules choose his state; the states only move his feet.
--
-- His first table has a classic fault, which `lodestate check` finds. The second cures it.
--
--   lodestate run examples/guard.lua
local lode = require "lodestate"

local DT, CORRIDOR, SIGHT = 0.25, 30, 8
local WAYPOINTS = { 4, 10 }

local function walk(monster, goal, speed, dt)
  local reach = speed * dt
  monster.x = monster.x + math.max(-reach, math.min(reach, goal - monster.x))
end

local function patrol(monster, _, dt)
  walk(monster, WAYPOINTS[monster.waypoint], 4, dt)
  if monster.x == WAYPOINTS[monster.waypoint] then
    monster.waypoint = monster.waypoint % #WAYPOINTS + 1
  end
end

local function chase(monster, _, dt)
  walk(monster, monster.player.x, 4, dt)
end

local function guard(name, give_chase, give_up)
  return lode.machine {
    name = name,
    start = "patrol",
    params = { sees_player = false, distance = CORRIDOR },
    states = {
      patrol = { update = patrol, rules = { give_chase } },
      chase = { update = chase, rules = { give_up } },
    },
  }
end

-- One threshold. A player who is in sight but beyond it makes both rules true at once.
local Jittery = guard(
  "jittery",
  { to = "chase", when = "sees_player" },
  { to = "patrol", when = "distance > 6" }
)

-- Two thresholds with a gap between them, and he waits for a second before he gives up.
local Steady = guard(
  "steady",
  { to = "chase", when = "sees_player and distance < 6" },
  { to = "patrol", when = "distance > 9", steady = 1 }
)

-- The player stays at the edge of sight, comes too close, and runs.
local function move_player(player, time)
  if time >= 5 then
    walk(player, CORRIDOR, 12, DT)
  elseif time >= 3.5 then
    walk(player, 14, 4, DT)
  end
end

local function sense(agent)
  local monster = agent:owner()
  local distance = math.abs(monster.player.x - monster.x)
  agent:set("distance", distance)
  agent:set("sees_player", distance <= SIGHT)
end

-- For `lodestate playtest guard`.
local PLAYTEST = {
  eventually = { { after = "chase", reaches = "is('patrol') or distance <= 9", within = 1.5 } },
}

local function populate(world)
  local player = { x = 18 }
  local jittery = world:spawn(Jittery, { x = 4, waypoint = 2, player = player })
  local steady = world:spawn(Steady, { x = 4, waypoint = 2, player = player })
  local function step()
    move_player(player, world:time())
    sense(jittery)
    sense(steady)
  end
  return {
    jittery = jittery,
    steady = steady,
    player = player,
    step = step,
    dt = DT,
    playtest = PLAYTEST,
  }
end

local function draw(agent)
  local monster, cells = agent:owner(), {}
  for x = 1, CORRIDOR do
    cells[x] = "."
  end
  cells[math.floor(monster.player.x)] = "@"
  cells[math.floor(monster.x)] = "M"
  return table.concat(cells) .. " " .. agent:state()
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  local jittery, steady = scene.jittery, scene.steady
  local moves, warning = { [jittery] = 0, [steady] = 0 }, ""
  world:observe {
    moved = function(event)
      moves[event.agent] = moves[event.agent] + 1
    end,
    oscillated = function(event)
      warning = ("At %.2f s, %s oscillated."):format(world:time(), tostring(event.agent))
    end,
  }
  print(("time  %-39s%s"):format("one threshold", "two thresholds, and steady"))
  for _ = 1, 32 do
    scene.step()
    world:tick(DT)
    print(("%.2f  %-39s%s"):format(world:time(), draw(jittery), draw(steady)))
  end
  print("\n" .. warning)
  print(("Moves: %d with one threshold, %d with two."):format(moves[jittery], moves[steady]))
end

if arg then
  play()
end
return Jittery, populate
