-- A ghost in a maze, in five states. The game tells him of pills and bites by messages, and of
-- distance by a parameter. A frame is drawn whenever his state changes.
--
--   lodestate run examples/ghost.lua [SEED]
local lode = require "lodestate"

local MAZE = {
  "#################",
  "#o......#......o#",
  "#.##.##.#.##.##.#",
  "#...............#",
  "#.##.#.# #.#.##.#",
  "#....#.# #.#....#",
  "#.##.#.###.#.##.#",
  "#o.............o#",
  "#################",
}
local WIDTH, CELLS = #MAZE[1], table.concat(MAZE) -- a place is an index into CELLS
local PEN, PLAYER_START = 5 * WIDTH + 9, 7 * WIDTH + 9
local DT = 0.125

-- math.random differs between versions of Lua. This gives 1 to n, the same everywhere. Its state is
-- in a table, where a save or a rewind can reach it.
local function roll(dice, n)
  dice.seed = dice.seed * 48271 % 2147483647
  return dice.seed % n + 1
end

local function new_dice(seed)
  return { seed = math.floor(seed) % 2147483646 + 1 }
end

local function exits(place)
  local list = {}
  for _, neighbour in ipairs { place - WIDTH, place - 1, place + WIDTH, place + 1 } do
    if CELLS:sub(neighbour, neighbour) ~= "#" then
      list[#list + 1] = neighbour
    end
  end
  return list
end

-- The number of steps from each place to the nearest of `goals`.
local function distances(goals)
  local steps, queue = {}, {}
  for i, goal in ipairs(goals) do
    steps[goal], queue[i] = 0, goal
  end
  for _, place in ipairs(queue) do
    for _, neighbour in ipairs(exits(place)) do
      if not steps[neighbour] then
        steps[neighbour], queue[#queue + 1] = steps[place] + 1, neighbour
      end
    end
  end
  return steps
end

-- Takes the exit with the lowest cost. A random number breaks ties.
local function walk(walker, cost)
  local best, lowest = {}, math.huge
  for _, place in ipairs(exits(walker.place)) do
    if cost(place) < lowest then
      best, lowest = {}, cost(place)
    end
    if cost(place) == lowest then
      best[#best + 1] = place
    end
  end
  walker.behind, walker.place = walker.place, best[roll(walker.dice, #best)]
end

local function walk_towards(walker, goals)
  local steps = distances(goals)
  walk(walker, function(place)
    return steps[place]
  end)
end

local Ghost = lode.machine {
  name = "ghost",
  start = "roam",
  params = { distance = 99 },
  states = {
    roam = {
      update = function(ghost)
        walk(ghost, function(place)
          return place == ghost.behind and 1 or 0
        end)
      end,
      rules = { { to = "chase", when = "distance <= 6" } },
      on = { pill = "flee" },
    },
    chase = {
      update = function(ghost)
        walk_towards(ghost, { ghost.player.place })
      end,
      rules = { { to = "roam", when = "distance > 10" } },
      on = { pill = "flee" },
    },
    flee = {
      update = function(ghost)
        local steps = distances { ghost.player.place }
        if roll(ghost.dice, 2) == 1 then -- fright slows him down
          walk(ghost, function(place)
            return -steps[place]
          end)
        end
      end,
      seconds = 3,
      transit = "roam",
      on = { pill = "flee", bitten = "die" }, -- a second pill starts the three seconds again
    },
    die = {
      update = function(ghost)
        walk_towards(ghost, { PEN })
        if ghost.place == PEN then
          return "rise"
        end
      end,
    },
    rise = { seconds = 1, transit = "roam" },
  },
}

-- The player is a bot. He hunts a frightened ghost, and otherwise goes to the nearest food.
local function move_player(player, agent)
  local goals = {}
  for place = 1, #CELLS do
    goals[#goals + 1] = player.food[place] and place or nil
  end
  walk_towards(player, (agent:is("flee") or #goals == 0) and { agent:owner().place } or goals)
  if player.food[player.place] == "o" then
    agent:world():broadcast("pill")
  end
  player.score = player.score + (player.food[player.place] and 10 or 0)
  player.food[player.place] = nil
end

-- For `lodestate playtest ghost`.
local PLAYTEST = {
  games = 30, -- Each step searches the maze.
  inputs = { distance = { 1, 8, 20 } },
  always = {
    ["he rises only in his pen"] = function(ghost, agent)
      return ghost.place == PEN or not agent:is("rise")
    end,
  },
  eventually = { { after = "die", reaches = "rise", within = 5 } },
}

local function populate(world, seed)
  local dice = new_dice(seed or 1)
  local player = { place = PLAYER_START, food = {}, score = 0, lives = 3, dice = dice }
  for place, food in CELLS:gmatch("()([.o])") do
    player.food[place] = food
  end
  local ghost = { place = PEN, player = player, dice = dice }
  local agent = world:spawn(Ghost, ghost)
  local function step()
    move_player(player, agent)
    local distance = distances({ player.place })[ghost.place]
    agent:set("distance", distance)
    if distance <= 1 and agent:is("flee") then
      player.score = player.score + 200
      agent:send("bitten")
    elseif distance <= 1 and agent:is("chase") and player.place ~= PLAYER_START then
      player.place, player.lives = PLAYER_START, player.lives - 1
    end
  end
  return { ghost = agent, player = player, step = step, dt = DT, playtest = PLAYTEST }
end

local FACES = { roam = "G", chase = "G", flee = "w", die = '"', rise = "^" }

local function draw(agent, player, time)
  local picture = CELLS:gsub("()[^#]", function(place)
    local face = place == agent:owner().place and FACES[agent:state()]
    return face or place == player.place and "C" or player.food[place] or " "
  end)
  local frame = { ("%5.3f s %s"):format(time, agent:state()) }
  for row = 1, #MAZE do
    frame[row + 1] = picture:sub((row - 1) * WIDTH + 1, row * WIDTH)
  end
  return frame
end

local function print_abreast(frames, count)
  for first = 1, #frames, count do
    for row = 1, #MAZE + 1 do
      local line = ""
      for i = first, math.min(first + count - 1, #frames) do
        line = ("%s%-20s"):format(line, frames[i][row])
      end
      print((line:gsub(" +$", "")))
    end
    print()
  end
end

local function play(seed)
  local world = lode.world()
  local scene = populate(world, seed and assert(tonumber(seed), "SEED must be a number"))
  local ghost, player = scene.ghost, scene.player
  local frames = { draw(ghost, player, 0) }
  world:observe {
    moved = function()
      frames[#frames + 1] = draw(ghost, player, world:time())
    end,
  }
  while world:time() < 12 and player.lives > 0 and next(player.food) do
    scene.step()
    world:tick(DT)
  end
  print_abreast(frames, 4)
  print(("Score %d, lives %d."):format(player.score, player.lives))
end

if arg then
  play(...)
end
return Ghost, populate
