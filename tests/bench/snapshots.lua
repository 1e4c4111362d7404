-- What rollback costs for each agent, beside W1's hand-written loop over as many.
local inputs = require "bench.inputs"
local lode = require "lodestate"
local miners = require "bench.workloads.miners"
local report = require "bench.report"
local timing = require "bench.timing"

local ROUNDS = 10

-- Each has parameters, a parent's timer, a `steady` count, an alarm, a request and a message.
local Sentry = lode.machine {
  name = "sentry",
  start = "on_duty",
  params = { fear = 6, armed = true },
  requests = { watch = { kind = "state" } },
  on = { relief = "asleep" },
  states = {
    on_duty = {
      start = "watching",
      rules = { { to = "asleep", when = "fear > 5", steady = 1e6 } },
      states = { watching = { tags = "watch" } },
    },
    asleep = {},
  },
}

local function world_of_miners(count)
  local world = lode.world()
  inputs.spawn_all(world, miners.machine, inputs.owners(miners, count, inputs.generator()), {})
  world:tick(inputs.DT)
  return world
end

local function world_of_sentries(count)
  local world = lode.world()
  for _ = 1, count do
    local sentry = world:spawn(Sentry)
    sentry:request("watch")
    sentry:send("relief", nil, 1e6)
  end
  world:tick(inputs.DT)
  return world
end

local function bytes_of_garbage(action)
  collectgarbage("stop")
  local before = collectgarbage("count")
  action()
  local bytes = (collectgarbage("count") - before) * 1024
  collectgarbage("restart")
  return bytes
end

local function rollback_row(title, make_world, count)
  local world = make_world(count)
  local loop = timing.sampler(inputs.prepare(miners, "by_hand", count), 3)
  local snapshot = world:snapshot()
  local function take()
    world:snapshot(snapshot)
  end
  local function rewind()
    world:rewind(snapshot)
  end
  local function hash()
    world:hash()
  end
  local row = { title, ("%d"):format(count) }
  for _, action in ipairs { take, rewind, hash } do
    local seconds, _, ratio = timing.compare(timing.sampler(action, 3), loop, ROUNDS)
    row[#row + 1] = ("%s (%s)"):format(report.figure(seconds / count * 1e9), report.figure(ratio))
  end
  row[#row + 1] = ("%.0f"):format(bytes_of_garbage(take) + bytes_of_garbage(rewind))
  world:close()
  return row
end

local rows = {}
for _, kind in ipairs { { "W1 miners", world_of_miners }, { "sentries", world_of_sentries } } do
  for _, count in ipairs { 1000, 10000, 100000 } do
    rows[#rows + 1] = rollback_row(kind[1], kind[2], count)
  end
end
report.table("snapshots", {
  "world",
  "agents",
  "snapshot, ns an agent (× W1's loop)",
  "rewind",
  "hash",
  "garbage of a snapshot and a rewind, bytes",
}, rows)

-- Each of 100 agents has a bag of that many items, in its memory or in its owner.
local function hoard(place, size)
  local world, options = lode.world(), { owners = place == "owners" }
  for _ = 1, 100 do
    local agent, bag = world:spawn(Sentry, {}), {}
    for i = 1, size do
      bag[i] = { count = i, weight = i / 3, from = agent }
    end
    (options.owners and agent:owner() or agent:memory()).bag = bag
  end
  local snapshot = world:snapshot(nil, options)
  local function take()
    world:snapshot(snapshot, options)
  end
  local function rewind()
    world:rewind(snapshot)
  end
  local function hash()
    world:hash(options)
  end
  local function save()
    world:save(options)
  end
  return { take, rewind, hash, save }
end

rows = {}
for _, place in ipairs { "memory", "owners" } do
  local few, many = hoard(place, 10), hoard(place, 100)
  local row = { place }
  for i in ipairs(few) do
    local seconds, _, ratio =
      timing.compare(timing.sampler(many[i], 2), timing.sampler(few[i], 2), ROUNDS)
    row[i + 1] = ("%s (%s)"):format(report.figure(seconds * 1e3), report.figure(ratio))
  end
  rows[#rows + 1] = row
end
report.table("hoards", {
  "10,000 tables of three fields in",
  "snapshot, ms (× 1,000 tables)",
  "rewind",
  "hash",
  "save",
}, rows)

-- One agent with that many active requests and as many running `steady` counts.
local function crowded_agent(size)
  local function machine()
    local requests, rules, tags = {}, {}, {}
    for i = 1, size do
      tags[i] = "r" .. i
      requests[tags[i]] = { kind = "state" }
      rules[i] = { to = "b", when = "x > " .. -i, steady = 1e6 }
    end
    return lode.machine {
      start = "a",
      params = { x = 0 },
      requests = requests,
      states = { a = { tags = tags, rules = rules }, b = {} },
    }
  end
  local world, old, new = lode.world(), machine(), machine()
  local agent = world:spawn(old)
  world:tick(0)
  for i = 1, size do
    agent:request("r" .. i)
  end
  local saved = agent:save()
  assert(#saved.steady == size and #saved.requests == size)
  local actions = {}
  function actions.restore()
    agent:restore(saved)
  end
  function actions.reload()
    world:reload(old, new)
    old, new = new, old
  end
  return actions
end

local small, large = crowded_agent(400), crowded_agent(4000)
rows = {}
for i, name in ipairs { "restore", "reload" } do
  local in_large, in_small, ratio =
    timing.compare(timing.sampler(large[name], 2), timing.sampler(small[name], 2), ROUNDS)
  rows[i] =
    { name, report.figure(in_small * 1e3), report.figure(in_large * 1e3), report.figure(ratio) }
end
report.table(
  "restores",
  { "one agent's requests and `steady` rules", "400 of each, ms", "4,000, ms", "ratio" },
  rows
)
