-- Costs that must grow no faster than the job: each case at one size, and at ten times that size.
local lode = require "lodestate"
local report = require "bench.report"

local DT = 1 / 60
local cases = {}

-- `prepare(world, size)` sets the case up, and returns the work to time.
local function case(title, size, prepare)
  cases[#cases + 1] = { title = title, size = size, prepare = prepare }
end

local function one_state(definition, state)
  definition.start, definition.states = "only", { only = state or {} }
  return lode.machine(definition)
end

case("ticks with a broadcast that 1,000 paused agents cannot take", 200, function(world, size)
  local Dormant = one_state {}
  world:spawn(one_state { on = { noise = function() end } })
  for _ = 1, 1000 do
    world:spawn(Dormant, nil, { paused = true })
  end
  return function()
    for _ = 1, size do
      world:broadcast("noise")
      world:tick(DT)
    end
  end
end)

case("ticks in which 10 handlers start and stop an observer", 200, function(world, size)
  local Watcher = one_state({}, {
    transit = "only",
    enter = function(owner)
      owner.stop = world:observe { removed = function() end }
    end,
    exit = function(owner)
      owner.stop()
    end,
  })
  for _ = 1, 10 do
    world:spawn(Watcher, {})
  end
  return function()
    for _ = 1, size do
      world:tick(DT)
    end
  end
end)

case("machines in a world, each with an agent and a request", 500, function(world, size)
  local machines, data = {}, {}
  for i = 1, size do
    machines[i] = one_state({ requests = { work = { kind = "job" } } }, { tags = "work" })
  end
  return function()
    for _, machine in ipairs(machines) do
      world:spawn(machine):request("work", data)
    end
    world:tick(DT)
  end
end)

case("message names, each followed by a spawn and a removal", 2000, function(world, size)
  local receiver, Bullet = world:spawn(one_state {}), one_state { on = { hit = "only" } }
  return function()
    for i = 1, size do
      receiver:send("reply " .. i)
      world:tick(DT)
      world:spawn(Bullet):remove()
    end
  end
end)

-- Returns an agent whose machine has that many requests, and their names.
local function with_requests(world, size)
  local names, requests = {}, {}
  for i = 1, size do
    names[i] = "order" .. i
    requests[names[i]] = { kind = "state", priority = i % 7 }
  end
  return world:spawn(one_state({ requests = requests }, { tags = names })), names
end

local function saving_and_reloading(world, agent)
  world:tick(DT)
  return function()
    agent:restore(agent:save())
    world:reload(agent:machine(), agent:machine())
    world:tick(DT)
  end
end

case("requests on one agent: saved, restored and reloaded", 200, function(world, size)
  local agent, names = with_requests(world, size)
  for _, name in ipairs(names) do
    agent:request(name)
  end
  return saving_and_reloading(world, agent)
end)

case("`steady` rules on one agent: saved, restored and reloaded", 100, function(world, size)
  local rules = {}
  for i = 1, size do
    rules[i] = { to = "only", when = "ready", steady = 100 + i }
  end
  local Waiter = one_state({ params = { ready = true } }, { rules = rules })
  return saving_and_reloading(world, world:spawn(Waiter))
end)

case("agents that each spawn the next in `enter`, and leave", 1000, function(world, size)
  local left = size
  local Chain = one_state({}, {
    enter = function(_, agent)
      left = left - 1
      if left > 0 then
        world:spawn(agent:machine())
      end
      agent:remove()
    end,
  })
  return function()
    world:spawn(Chain)
  end
end)

local function seconds_for(work)
  collectgarbage()
  local started = os.clock()
  work()
  return os.clock() - started
end

local function best_of_five(prepare, size)
  local best = math.huge
  for _ = 1, 5 do
    local world = lode.world()
    best = math.min(best, seconds_for(prepare(world, size)))
    world:close()
  end
  return best
end

local function growth_of(entry)
  local small = best_of_five(entry.prepare, entry.size)
  local large = best_of_five(entry.prepare, entry.size * 10)
  return report.figure(small * 1e3), report.figure(large * 1e3), report.figure(large / small)
end

local function report_growth()
  local lines = {}
  for i, entry in ipairs(cases) do
    local _, small, large, growth = pcall(growth_of, entry)
    lines[i] = { entry.title, report.whole(entry.size), small, large or "fails", growth or "" }
  end
  report.table("growth", { "n is the number of", "n", "ms for n", "ms for 10 n", "growth" }, lines)
end

local function mistyped(owner)
  return owner.postion.x
end

-- Returns the seconds that one error of a shared `update` takes, and those of a plain pcall.
local function error_costs(on_error)
  local COUNT, world = 1000, lode.world { on_error = on_error }
  local Broken, owner = one_state({}, { update = mistyped }), {}
  for _ = 1, COUNT do
    world:spawn(Broken, owner)
  end
  local function tick()
    pcall(world.tick, world, DT)
  end
  local function plain()
    for _ = 1, COUNT do
      pcall(mistyped, owner)
    end
  end
  local ours, theirs = math.huge, math.huge
  for _ = 1, 3 do
    ours, theirs = math.min(ours, seconds_for(tick)), math.min(theirs, seconds_for(plain))
  end
  return ours / COUNT, theirs / COUNT
end

local function report_errors()
  -- A traceback searches the globals for the name of each function, and an engine has many.
  for i = 1, 5000 do
    _G["engine_function_" .. i] = function() end
  end
  local lines = {}
  for i, way in ipairs { { "raised by `tick`" }, { "given to `on_error`", function() end } } do
    local ours, theirs = error_costs(way[2])
    lines[i] = { way[1], report.figure(ours * 1e6), report.figure(theirs * 1e6) }
    lines[i][4] = report.figure(ours / theirs)
  end
  report.table("errors", { "a repeated error", "µs", "µs for a `pcall`", "ratio" }, lines)
end

report_growth()
report_errors()
