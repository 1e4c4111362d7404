-- A short play that passes through every kind of handler and observer, for specs of bad scripts.
local lode = require "lodestate"

local stage = {}

stage.handlers = {
  "enter",
  "update",
  "exit",
  "run",
  "wait_until",
  "rule's when",
  "state's when",
  "on",
  "call",
  "moved",
  "ended",
}

stage.observers = {
  "spawned",
  "requested",
  "ended",
  "message",
  "decided",
  "moved",
  "oscillated",
  "restored",
  "removed",
  "ticked",
}

-- The play reaches these with the machine Hero, in place of Actor.
stage.hero_places = {
  "cue",
  "action",
  "table's when",
  "layer's enter",
  "layer's update",
  "layer's exit",
  "cue observer",
  "layer_started observer",
  "layer_stopped observer",
  "sent observer",
  "dropped observer",
  "param observer",
  "clock_changed observer",
}

stage.places = {}
for _, handler in ipairs(stage.handlers) do
  table.insert(stage.places, handler)
end
for _, observer in ipairs(stage.observers) do
  table.insert(stage.places, observer .. " observer")
end

local is_heros = {}
for _, place in ipairs(stage.hero_places) do
  is_heros[place] = true
  table.insert(stage.places, place)
  stage.observers[#stage.observers + 1] = place:match("(.*) observer")
end
stage.is_heros = is_heros

local function visit(place, result)
  return function(owner, agent)
    owner.visit(place, agent)
    return result
  end
end

local function run(owner, agent)
  owner.visit("run", agent)
  local is_polled = false
  agent:wait_until(function()
    if is_polled then
      owner.visit("wait_until", agent)
    end
    is_polled = true
  end)
end

function stage.machine()
  local machine = lode.machine {
    name = "actor",
    start = "a",
    params = { n = 0, flag = false, rest = lode.cooldown(0.1) },
    subsets = { few = { { disable = "c" } } },
    requests = { far = { kind = "job", interrupt = true, exit = "near" }, near = {} },
    on = { poke = visit("on"), ask = visit("call") },
    moved = visit("moved"),
    ended = visit("ended"),
    states = {
      a = {
        tags = "near",
        to = "b",
        split = { "legs", "arms" },
        enter = visit("enter"),
        update = visit("update"),
        exit = visit("exit"),
        run = run,
        restartable = true,
        rules = { { to = "c", when = visit("rule's when", false) } },
      },
      b = { tags = "far", to = "a", when = visit("state's when", true) },
      c = { to = "a" },
    },
  }
  return machine
end

stage.Actor, stage.Understudy = stage.machine(), stage.machine()

local Arm = lode.machine {
  name = "arm",
  start = "a",
  params = { n = 0, rest = lode.cooldown(0.1) },
  requests = { far = {} },
  subsets = { few = { { disable = "c" } } },
  states = {
    a = {
      to = "c",
      enter = visit("layer's enter"),
      update = visit("layer's update"),
      exit = visit("layer's exit"),
    },
    c = { tags = "far" },
  },
}

-- It has Actor's names, so that the same calls fit it.
function stage.hero(timing)
  local machine = lode.machine {
    name = "actor",
    start = "a",
    timing = timing,
    params = { n = 0, flag = lode.trigger(0.1), rest = lode.cooldown(0.1) },
    subsets = { few = { { disable = "c" } } },
    requests = { far = { kind = "job", interrupt = true, exit = "near" }, near = {} },
    on = { poke = { { to = "c", when = visit("table's when", false) }, visit("on", lode.pass) } },
    states = {
      a = {
        tags = "near",
        to = "b",
        meta = "clip",
        resume = true,
        rules = { { to = "b", after = 0.3, fade = 0.2, action = visit("action") } },
        layers = { Arm },
        timeline = { { 0.05, visit("cue") } },
        windows = { open = { 0, 0.1 } },
        on = { ask = visit("call", lode.pass) },
      },
      b = { tags = "far", to = "a" },
      c = { to = "a", priority = 1, rules = { { to = "a", when = "flag" } } },
    },
  }
  return machine
end

stage.Hero = stage.hero("exact")

function stage.observing(visitor)
  local observers = {}
  for _, kind in ipairs(stage.observers) do
    observers[kind] = function(event)
      visitor(kind .. " observer", event.agent)
    end
  end
  return observers
end

-- Whatever becomes of the agent, the world is ticked to the end.
local function perform(world, agent)
  local function does(method, ...)
    if agent:alive() then
      agent[method](agent, ...)
    end
  end
  does("send", "poke")
  does("call", "ask")
  if agent:alive() and agent:machine() == stage.Hero then
    does("set", "flag", true)
    does("set_speed", 2)
    does("send", "never", nil, { delay = 9, scoped = true })
  end
  world:tick(0.1)
  world:tick(0.1)
  does("request", "far")
  world:tick(0.1)
  does("cancel", "far")
  for turn = 1, 10 do
    does("resume")
    does("change", turn % 2 == 0 and "a" or "b", nil, { priority = 1 })
    world:tick(0.1)
  end
  if agent:alive() then
    agent:restore(agent:save())
  end
  does("remove")
end

local snapshot

-- Takes the snapshot that stage.arguments gives to `rewind`.
function stage.remember(world)
  snapshot = world:snapshot()
end

function stage.arguments(calls, method)
  return method == "rewind" and { snapshot } or calls[method]
end

-- Calls `action(agent, world)` on first reaching that place, and plays on to the end.
-- Returns the failures that on_error was told, the world, and how many ticks a bystander had.
function stage.play(place, action)
  local failures, is_reached, steps = {}, false, 0
  local world = lode.world {
    on_error = function(message, agent, details)
      table.insert(failures, { message = message, agent = agent, details = details })
    end,
  }
  stage.remember(world)
  local lead
  local function visitor(here, agent)
    agent = agent and agent:alive() and agent:agent() or agent
    lead = lead or agent
    if here == place and not is_reached and (agent == nil or agent == lead) then
      is_reached = true
      action(lead, world)
    end
  end
  world:observe(stage.observing(visitor))
  world:spawn(is_heros[place] and stage.Hero or stage.Actor, { visit = visitor })
  world:spawn(stage.Actor, {
    visit = function(here)
      steps = steps + (here == "update" and 1 or 0)
    end,
  })
  perform(world, lead)
  assert(is_reached, "the play never reached " .. place)
  return failures, world, steps
end

stage.TICKS = 13

-- An owner that does nothing.
stage.extra = { visit = function() end }

local function nothing() end

-- Good arguments for each method of an agent, and of a world.
stage.agent_calls = {
  agent = {},
  alive = {},
  busy = { 0.1 },
  call = { "ask", 1, 2 },
  cancel = { "far" },
  change = { "c", "data", { priority = 2 } },
  data = { "far" },
  fading = {},
  finish = { "a" },
  get = { "n" },
  has = { "far" },
  id = {},
  is = { "a" },
  layer = { "arm" },
  layers = {},
  left = { "rest" },
  machine = {},
  memory = {},
  meta = {},
  name = {},
  owner = {},
  pause = {},
  pause_for = { 0.1 },
  paused = {},
  previous = {},
  progress = {},
  random = {},
  remove = { { exit = true } },
  request = { "far", "data", { priority = 2 } },
  requests = {},
  restore = { lode.world():spawn(stage.Actor, stage.extra):save() },
  resume = {},
  route = { "far" },
  running = {},
  save = {},
  send = { "poke", "data", 0.1 },
  set = { "n", 1 },
  set_speed = { 0.5 },
  set_subset = { "few" },
  settle = {},
  speed = {},
  split = {},
  state = {},
  subset = {},
  tags = {},
  tick = { 0.1 },
  time = {},
  token = {},
  wait = { 0.1 },
  wait_for = { "poke", 0.1 },
  wait_until = { nothing, 0.1 },
  why = {},
  world = {},
}

stage.world_calls = {
  agent = { 1 },
  hash = {},
  moment = {},
  restore = { lode.world():save(), { machines = { stage.Actor } } },
  rewind = { lode.world():snapshot() },
  save = {},
  snapshot = {},
  agents = {},
  broadcast = { "poke", "data", 0.1 },
  close = {},
  observe = { { moved = nothing } },
  replaying = {},
  reload = { stage.Actor, stage.Understudy },
  spawn = { stage.Actor, stage.extra, { state = "b", params = { n = 2 }, data = "data" } },
  tick = { 0.1 },
  ticks = {},
  time = {},
}

-- A table's keys in order, since `pairs` has none.
function stage.names(map)
  local names = {}
  for name in pairs(map) do
    table.insert(names, name)
  end
  table.sort(names)
  return names
end

return stage
