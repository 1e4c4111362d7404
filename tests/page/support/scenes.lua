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
    requests = {
      down = {},
      fly = {},
      swim = { timeout = 0.3 },
      up = { kind = "job" },
      dig = { timeout = 0.2 },
    },
    subsets = { grounded = { { disable = "fly" }, { disable = "swim" } } },
    states = {
      stand = {
        tags = "up",
        to = { "prone", "flying", "swimming", "kneeling" },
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
      kneeling = { seconds = 9, transit = "digging" },
      digging = { tags = "dig" },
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
    { 99, "request", "dig" },
  } do
    run(2)
    local agent = agents[order[1]]
    agent[order[2]](agent, order[3], order[4])
  end
  run(18)
end)

-- A message is on its way through a reload and a rewind, and a number changes at several paces.
scene("patched", function(world, run)
  local function version(seconds)
    return lode.machine {
      name = "lamp",
      start = "off",
      params = { watts = 0 },
      subsets = { broken = { { disable = "glaring" } } },
      on = { knock = function() end },
      states = {
        off = { seconds = seconds, transit = "lit" },
        lit = { start = "dim", states = { dim = {}, glaring = {} } },
      },
    }
  end
  local first = version(0.2)
  local lamp = world:spawn(first, {})
  run(1)
  lamp:send("knock", nil, 1)
  run(3)
  world:reload(first, version(0.3))
  for _, watts in ipairs { 5, 6 } do
    lamp:set("watts", watts)
    run(1)
  end
  local snapshot = world:snapshot()
  run(2)
  world:rewind(snapshot)
  lamp:set("watts", 7)
  run(3)
  lamp:set_subset("broken")
  for watts = 101, 130 do
    run(1)
    lamp:set("watts", watts)
  end
  run(1)
end)

-- Two requests and a handler all lead from one state to another.
scene("causes", function(world, run)
  local Man = lode.machine {
    name = "man",
    start = "stand",
    requests = { down = {}, hide = {} },
    states = {
      stand = { to = "prone" },
      prone = { tags = { "down", "hide" }, seconds = 0.1, transit = "stand" },
      asleep = {},
    },
  }
  local man = world:spawn(Man, {})
  for _, name in ipairs { "down", "hide", "down" } do
    man:request(name)
    run(4)
  end
  man:change("asleep")
  run(1)
end)

scene("dance", function(world, run)
  local dancer = world:spawn(traced.dancer(), {})
  run(7)
  dancer:set("leap", true)
  run(1)
  dancer:send("clap")
  run(22)
end)

scene("backwards", function(world, run)
  world:spawn(traced.dancer(), {}):set("pace", -1)
  run(1)
end)

scenes[arg[1]](arg[2])
