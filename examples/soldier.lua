-- A soldier with three masters: the AI, the player and physics. None of them knows his states or
-- the other two. Each makes requests, and he finds a way through his animations to serve them.
--
--   lodestate run examples/soldier.lua [GEM_FILE]
--
-- With no argument he is soldier.ext, beside this file. Any Gem file with the same requests and
-- subsets will do, such as the human of Men of War.
local lode = require "lodestate"

local DT = 0.1
local AI, PLAYER = { priority = 15 }, { priority = 42 } -- both below a blast

local function say(unit, text)
  print(("%5.1f  %s"):format(unit.world:moment(), text))
end

-- The second table adds what a Gem file cannot say.
local function load_soldier(path)
  return lode.load(path, {
    requests = { throw = { kind = "action" }, squat = { kind = "state" } },
    allow = { "unserved-in-subset", "dead-end" }, -- both are meant
    moved = function(unit, agent, _, to)
      local twin = agent:time() > 0 -- a twin state continues the clip that was playing
      if not twin then
        agent:busy(0.4) -- a game would start the state's clip here, and pass its length
      end
      say(unit, "    " .. to .. (twin and " (in mid-animation)" or ""))
    end,
    ended = function(unit, _, request, how)
      unit.ended[request] = how
      say(unit, ("      %s: %s"):format(request, how))
    end,
  })
end

-- The story is a coroutine of the game's, which yields once a tick.

local function pass(seconds, each_tick)
  for _ = 1, math.floor(seconds / DT + 0.5) do
    if each_tick then
      each_tick()
    end
    coroutine.yield()
  end
end

local function await(agent, request, each_tick)
  local ended = agent:owner().ended
  ended[request] = nil
  for _ = 1, 30 / DT do
    pass(DT, each_tick)
    if ended[request] then
      return
    end
  end
  error(("request %s never ended\n%s"):format(request, tostring(agent:why())), 0)
end

local function order(agent, request, options)
  agent:request(request, nil, options)
  await(agent, request)
end

local function renewing(agent, request)
  return function()
    agent:request(request)
  end
end

local function explain(agent)
  print((("\n" .. tostring(agent:why())):gsub("\n", "\n       | "):sub(2)))
end

local function three_masters(agent, tell)
  tell("The AI says attack, the player says dig in, and a shell lands, all in one tick.")
  agent:request("fire", nil, AI)
  agent:request("down", nil, PLAYER)
  agent:request("throwoff")
  pass(0.2)
  explain(agent)
  await(agent, "fire")
end

local function advance(agent, tell)
  tell("He gets up and reloads.")
  order(agent, "up", PLAYER)
  order(agent, "reload")
  pass(0.1)
  tell("A job: he moves for as long as he is asked to, and need not finish reloading first.")
  local move = renewing(agent, "move")
  pass(1, move)
  tell("The job holds its tag, so he fires without stopping.")
  agent:request("fire", nil, AI)
  await(agent, "fire", move)
  pass(1, move)
  tell("Nobody renews the job. Its exit halts him.")
  await(agent, "stop-move")
end

local function grenade(agent, tell)
  tell("An action: the AI wants a grenade thrown, but at once thinks better of it.")
  order(agent, "throw")
  tell("This time it keeps asking.")
  await(agent, "throw", renewing(agent, "throw"))
  pass(1.5)
end

local function keep_low(agent, tell)
  tell("A state request: the player says keep low, once. The AI may fire, but not stand him up.")
  agent:request("squat", nil, PLAYER)
  pass(1)
  agent:request("up", nil, AI)
  order(agent, "fire", AI)
  pass(1.5)
  explain(agent)
  tell("The player lets him go.")
  agent:cancel("squat")
  await(agent, "up")
end

local function first_aid(agent, tell)
  tell("He slings his rifle and binds his leg.")
  agent:set_subset("default")
  pass(3.5, renewing(agent, "heal-leg"))
  await(agent, "stop-repair")
  order(agent, "up", PLAYER)
  pass(1)
end

local function canister(agent, tell)
  tell("He picks up a canister, and is told to lie down.")
  agent:set_subset("with_item")
  agent:request("down", nil, PLAYER)
  pass(1)
  explain(agent)
  tell("He drops it.")
  agent:set_subset("default")
  await(agent, "down")
  pass(1.5)
end

local function death(agent, tell)
  tell("A sniper finds him.")
  order(agent, "dead")
end

local SCENES = { three_masters, advance, grenade, keep_low, first_aid, canister, death }

local folder = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or ""
local Soldier = load_soldier(arg and ... or folder .. "soldier.ext")

-- For `lodestate playtest soldier`.
local PLAYTEST = {
  eventually = { { after = "has('dying')", reaches = "has('dead')", within = 1 } },
}

local function populate(world)
  local unit = { world = world, ended = {} }
  local agent = world:spawn(Soldier, unit, { subset = "with_weapon" })
  local step = coroutine.wrap(function()
    for _, scene in ipairs(SCENES) do
      scene(agent, function(text)
        say(unit, text)
      end)
      print()
    end
    unit.story_over = true
    while true do
      coroutine.yield()
    end
  end)
  return { soldier = agent, step = step, dt = DT, playtest = PLAYTEST }
end

local function play()
  local world = lode.world()
  local scene = populate(world)
  repeat
    scene.step()
    world:tick(DT)
  until scene.soldier:owner().story_over
  print(("The end: he lies in state %s."):format(scene.soldier:state()))
end

if arg then
  play()
end
return Soldier, populate
