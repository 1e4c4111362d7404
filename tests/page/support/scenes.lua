-- lua scenes.lua NAME PATH: records one of the worlds that the page's tests look at.
local lode = require "lodestate"
local traced = require "support.traced"

local scenes = { awkward = traced.awkward }

local function scene(name, play)
  scenes[name] = function(path)
    local world = lode.world { on_error = function() end }
    local stop = world:record(path)
    play(world, function(ticks)
      for _ = 1, ticks do
        world:tick(0.1)
      end
    end)
    stop()
  end
end

scene("hub", function(world, run)
  local states = {}
  for i = 1, 200 do
    states[i] = { name = "state_" .. i, tags = { "any", "t" .. i }, from_tagged = { "any" } }
  end
  local Hub = lode.machine { start = "state_1", states = states, requests = { t150 = {} } }
  world:spawn(Hub, {}):request("t150")
  run(1)
end)

scene("long_name", function(world, run)
  local name = "kneeling_reloading_bazooka_underwater"
  world:spawn(lode.machine { start = name, states = { [name] = {} } }, {})
  run(1)
end)

-- One wait follows another, and no event lies between them.
scene("nap", function(world, run)
  local function nap(_, agent)
    agent:wait_until(function()
      return world:ticks() == 3
    end)
    agent:wait(5)
  end
  world:spawn(lode.machine { start = "a", states = { a = { run = nap } } }, {})
  run(10)
end)

-- One sentry that is hit again and again, for a minute.
scene("long", function(world, run)
  local agent = world:spawn(traced.sentry(), {})
  for _ = 1, 60 do
    agent:send("hit")
    run(10)
  end
end)

-- Three hundred agents, among which a few have one problem each.
scene("crowd", function(world, run)
  local Recruit = lode.machine {
    name = "recruit",
    start = "stand",
    params = { nervous = false, cleared = false },
    requests = { down = {}, fly = {}, swim = { timeout = 0.3 }, up = { kind = "job" } },
    subsets = { grounded = { { disable = "fly" }, { disable = "swim" } } },
    states = {
      stand = {
        tags = "up",
        to = { "prone", "flying", "swimming" },
        rules = { { to = "crouch", when = "nervous" } },
        on = {
          curse = function()
            error("the curse backfires")
          end,
        },
      },
      crouch = { rules = { { to = "stand" } } },
      prone = { tags = "down" },
      flying = { tags = "fly" },
      swimming = { tags = "swim" },
      vault = { when = "cleared" },
    },
  }
  local agents = {}
  for i = 1, 300 do
    agents[i] = world:spawn(Recruit, {}, { subset = "grounded" })
  end
  for _, order in ipairs {
    { 250, "request", "down" },
    { 7, "request", "down" },
    { 120, "request", "down" },
    { 1, "request", "fly" },
    { 280, "request", "fly" },
    { 33, "request", "swim" },
    { 44, "change", "vault" },
    { 55, "send", "whistle" },
    { 66, "set", "nervous", true },
    { 77, "send", "curse" },
    { 88, "request", "up" },
  } do
    run(2)
    local agent = agents[order[1]]
    agent[order[2]](agent, order[3], order[4])
  end
  run(18)
end)

-- A door that is knocked on faster than it can answer.
scene("backlog", function(world, run)
  local Door =
    lode.machine { name = "door", start = "a", states = { a = { on = { knock = "a" } } } }
  local door = world:spawn(Door, {})
  for _ = 1, 300 do
    door:send("knock")
    door:send("knock")
    run(1)
  end
end)

scenes[arg[1]](arg[2])
