-- Seeded random calls on agents of old and new machines, for comparing the page with why.
local lode = require "lodestate"
local traced = require "support.traced"

local seed = tonumber(os.getenv("SEED") or 5)
local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit + 1
end

local function pick(list)
  return list[random(#list)]
end

local Sleeper = lode.machine {
  name = "sleeper",
  start = "night",
  subsets = { wakeful = { { disable = "doze" } } },
  states = {
    night = {
      start = "doze",
      history = true,
      rules = { { to = "day", after = 3 } },
      states = {
        doze = {
          restartable = true,
          run = function(_, agent)
            agent:wait(0.7)
            agent:wait_for("hit", 0.9)
            agent:wait_until(function()
              return random(3) == 1
            end)
            return "dream"
          end,
        },
        dream = { seconds = 0.6, transit = "doze" },
      },
    },
    day = {
      rules = {
        {
          to = "night",
          steady = 0.2,
          when = function()
            return random(4) > 1
          end,
        },
      },
    },
  },
}

-- Each call is a method's name and the choices for each of its arguments.
local CALLS = {
  any = {
    { "send", { "hit", "whistle" }, { false }, { 0, 0.4, 1.3 } },
    { "busy", { 0.3, 1 } },
    { "finish" },
    { "pause" },
    { "resume" },
    { "resume" },
    { "pause_for", { 0.15, 0.5 } },
    { "set_speed", { 1, 1, 0.3, 2 } },
    { "settle" },
  },
  sentry = {
    { "request", { "move", "down", "up" } },
    { "cancel", { "move", "down", "up" } },
    { "set", { "fear" }, { 1, 5, 7.5 } },
    { "change", { "stagger", "walk" } },
  },
  fighter = {
    { "set", { "attack" }, { true } },
    { "set", { "pace" }, { 0, 2 } },
    { "set", { "hp" }, { 10 } },
    { "request", { "legs.kneel" } },
    { "change", { "idle" }, { false }, { {}, { force = true } } },
  },
  dancer = {
    { "set", { "leap" }, { true } },
    { "set", { "pace" }, { 0.5, 2, 3 } },
    { "send", { "clap", "trip" } },
  },
  sleeper = { { "set_subset", { "default", "wakeful" } }, { "change", { "night", "day" } } },
}

local world = lode.world { on_error = function() end }
local machines = { traced.sentry(), traced.fighter(), Sleeper, traced.dancer() }
local function spawn(machine)
  world:spawn(machine, { foe = world:agents()[1] })
end

local function call_anyone()
  local agent = pick(world:agents())
  local call = pick(CALLS[random(3) == 1 and "any" or agent:machine():name()])
  local function argument(index)
    return call[index] and pick(call[index]) or nil
  end
  -- Some calls are not allowed inside an observer.
  pcall(agent[call[1]], agent, argument(2), argument(3), argument(4))
end

for _, machine in ipairs(machines) do
  spawn(machine)
end
world:observe { moved = call_anyone }
local snapshot, saved, saver
for tick = 1, 240 do
  call_anyone()
  if tick % 50 == 20 then
    saver = pick(world:agents())
    snapshot, saved = world:snapshot(), saver:save()
  elseif tick % 50 == 23 then
    saver:restore(saved)
    pick(world:agents()):remove()
    spawn(pick(machines))
  elseif tick % 50 == 26 then
    world:rewind(snapshot)
  elseif tick == 130 then
    local old = machines[2]
    machines[2] = traced.fighter()
    world:reload(old, machines[2])
  end
  world:tick(pick { 0.1, 0.25, 1 / 60 })
end
