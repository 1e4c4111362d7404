-- Worlds worth recording, shared by the tests of the recorder and of the inspector.
local lode = require "lodestate"

local traced = {}

function traced.sentry(extra_state)
  local states = {
    stand = { tags = { "up" }, to = { "walk", "lying_down" }, on = { hit = "stagger" } },
    walk = { tags = { "up", "move" }, to = { "stand" } },
    lying_down = { seconds = 0.75, transit = "prone" },
    prone = {
      tags = { "down" },
      to = { "stand" },
      rules = { { to = "stand", when = "fear < 2" } },
    },
    stagger = { seconds = 0.5, transit = "stand" },
  }
  if extra_state then
    states[extra_state] = { from = { "stand" } }
  end
  return lode.machine {
    name = "sentry",
    start = "stand",
    params = { fear = 5 },
    requests = {
      move = { kind = "job", priority = 10, duration = 2, exit = "up" },
      down = { priority = 20 },
      up = { priority = 5 },
    },
    states = states,
  }
end

-- Has every kind of line but `oscillated`.
function traced.story(path)
  local world, Sentry = lode.world(), traced.sentry()
  local function run(ticks)
    for _ = 1, ticks do
      world:tick(0.25)
    end
  end
  local first = world:spawn(Sentry, {})
  run(2)
  local stop = world:record(path)
  local second = world:spawn(Sentry, {}, { state = "prone" })
  local saved = first:save()
  first:request("down")
  run(1)
  first:request("up")
  run(7)
  first:send("hit")
  second:send("whistle")
  run(4)
  second:set("fear", 1)
  second:request("move")
  second:settle()
  run(4)
  first:restore(saved)
  run(1)
  world:reload(Sentry, traced.sentry("salute"))
  run(1)
  second:remove()
  run(2)
  stop()
end

-- Exact timing, a trigger, a timeline, a window, a stun, a death and two layers.
function traced.fighter()
  local Legs = lode.machine {
    name = "legs",
    start = "still",
    params = { pace = 0 },
    requests = { kneel = { timeout = 0.6 } },
    states = {
      still = { to = "kneeling", rules = { { to = "run", when = "pace > 0" } } },
      run = { rules = { { to = "still", when = "pace <= 0", steady = 0.3 } } },
      kneeling = { tags = "kneel", seconds = 0.4, transit = "still" },
    },
  }
  local Glow = lode.machine {
    name = "glow",
    start = "bright",
    states = { bright = { rules = { { to = "dim", after = 0.2 } } }, dim = {} },
  }
  local function strike(owner)
    if owner.foe and owner.foe:alive() then
      owner.foe:send("hit", nil, 0.3)
    end
  end
  return lode.machine {
    name = "fighter",
    start = "idle",
    timing = "exact",
    params = { hp = 10, attack = lode.trigger(0.15) },
    layers = { Legs },
    rules = { { to = "dead", when = "hp <= 0" } },
    on = { hit = { to = "hurt", unless = "armoured" } },
    states = {
      idle = { rules = { { to = "windup", when = "attack" } } },
      windup = { seconds = 0.05, transit = "jab" },
      jab = {
        seconds = 0.9,
        transit = "idle",
        layers = { Glow },
        timeline = { { 0.1, strike } },
        windows = { armoured = { 0.3, 0.6 } },
      },
      hurt = {
        priority = 5,
        seconds = 0.5,
        transit = "idle",
        enter = function(_, agent)
          agent:set("hp", agent:get("hp") - 3)
          agent:send("groan", nil, { delay = 2, scoped = true })
        end,
      },
      dead = { final = true },
    },
  }
end

-- Has the lines that format 2 added. format-2.jsonl and format-3.jsonl are recordings of it.
function traced.action(path)
  local world, Fighter = lode.world(), traced.fighter()
  local function run(ticks)
    for _ = 1, ticks do
      world:tick(0.25)
    end
  end
  local stop = world:record(path)
  local owner = {}
  local left, right = world:spawn(Fighter, owner), world:spawn(Fighter, {})
  owner.foe = right
  run(1)
  left:set("attack", true)
  left:set("pace", 2)
  run(5)
  right:pause_for(0.6)
  run(4)
  right:set_speed(0.5)
  local snapshot = world:snapshot()
  right:set("hp", 0)
  world:spawn(Fighter, {})
  run(2)
  world:rewind(snapshot)
  run(3)
  stop()
end

traced.AWKWARD_NAMES = {
  "say \"hi\" \\ 'there'",
  "</script><img src=x onerror=failures.push(1)><!--",
  "two\nlines",
  "Зима 冬",
  "bad\255\192",
  "bad\\xFF\\xC0",
  "nul\0byte",
  "__proto__",
  "{{page.css}} %1",
}

-- Walks through a state, a request and a message of each awkward name, one in two ticks.
function traced.awkward(path)
  local states, requests = { { name = "home", tags = { "any" } } }, {}
  for i, name in ipairs(traced.AWKWARD_NAMES) do
    states[i + 1] = { name = name, tags = { name, "any" }, from_tagged = { "any" } }
    requests[name] = {}
  end
  local world = lode.world()
  local stop = world:record(path)
  local definition = { name = "</title><b>", start = "home", states = states, requests = requests }
  local agent = world:spawn(lode.machine(definition), {})
  for _, name in ipairs(traced.AWKWARD_NAMES) do
    agent:request(name)
    agent:send(name)
    world:tick(0.25)
    world:tick(0.25)
  end
  stop()
end

-- Times from parameters, a loop, fades, a draw, a cooldown, kept messages, resuming and steps.
function traced.dancer()
  local function nothing() end
  return lode.machine {
    name = "dancer",
    start = "walk",
    params = { pace = 2, rest = 0.5, leap = lode.trigger(0.3), tired = lode.cooldown("rest") },
    on = { trip = { to = "fallen", fade = 0.4 } },
    states = {
      walk = {
        seconds = 1,
        loop = true,
        speed = "pace",
        timeline = { { 0.5, nothing } },
        windows = { light = { 0.2, "rest" } },
        rules = {
          { to = "pick", when = "leap and not tired", fade = 0.3 },
          { to = "bow", at = 0.9, when = "pace > 2" },
        },
        on = { clap = { { when = "pace < 1" }, "bow" } },
      },
      pick = {
        rules = {
          { to = "spin", weight = 3 },
          {
            to = "hop",
            weight = "pace / 2",
            offset = 0.25,
            action = function(_, agent)
              agent:set("tired", true)
            end,
          },
        },
      },
      spin = { seconds = "rest * 2", defer = "clap", resume = true, transit = "walk" },
      hop = { seconds = 1, defer = "clap", transit = "walk" },
      bow = { steps = { { wait = 0.3 }, nothing, { wait_for = "clap" } }, transit = "walk" },
      fallen = { seconds = 0.3, transit = "spin" },
    },
  }
end

return traced
