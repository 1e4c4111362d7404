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

-- Has every kind of line but `oscillated`. tests/lua/fixtures/format-1.jsonl is a recording of it.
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

return traced
