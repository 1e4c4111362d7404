-- W2: rules over two parameters, and a timeout. The game writes to a share of the agents a tick.
local inputs = require "bench.inputs"
local lode = require "lodestate"

local DT, enter = inputs.DT, inputs.count_enter
local guards = { fields = { "state", "since" } }

function guards.owner(random)
  return { sees = random(2) == 0, distance = random(30) + 0.5, enters = 0 }
end

-- The writes go round a list, which is long enough to reach nearly every agent.
function guards.plan(random, count, rate)
  local plan = { whom = {}, names = {}, values = {}, each_tick = math.floor(count * rate) }
  for i = 1, math.max(65521, 6 * count + 1) do
    plan.whom[i] = 1 + random(count)
    if random(4) == 0 then
      plan.names[i], plan.values[i] = "sees", random(2) == 0
    else
      plan.names[i], plan.values[i] = "distance", random(30) + 0.5
    end
  end
  return plan
end

local on_sight = { to = "chase", when = "sees and distance < 10" }
local Guard = lode.machine {
  name = "guard",
  start = "patrol",
  params = { sees = false, distance = 100 },
  states = {
    patrol = { enter = enter, rules = { on_sight } },
    chase = { enter = enter, rules = { { to = "search", when = "distance > 20" } } },
    search = { enter = enter, rules = { on_sight, { to = "patrol", after = 3 } } },
  },
}

function guards.with_lodestate(owners, agents, plan)
  local world = lode.world()
  inputs.spawn_all(world, Guard, owners, agents)
  for i, guard in ipairs(owners) do
    agents[i]:set("sees", guard.sees)
    agents[i]:set("distance", guard.distance)
  end
  local whom, names, values, length, at = plan.whom, plan.names, plan.values, #plan.whom, 0
  return function()
    for _ = 1, plan.each_tick do
      at = at % length + 1
      agents[whom[at]]:set(names[at], values[at])
    end
    world:tick(DT)
  end
end

function guards.by_hand(owners, _, plan)
  local patrol, chase, search, now = { enter = enter }, { enter = enter }, { enter = enter }, 0
  local function switch(guard, state)
    guard.state, guard.since = state, now - DT -- Input counts from the start of the tick.
    local on_enter = state.enter
    if on_enter then
      on_enter(guard)
    end
  end
  function patrol.update(guard)
    if guard.sees and guard.distance < 10 then
      switch(guard, chase)
    end
  end
  function chase.update(guard)
    if guard.distance > 20 then
      switch(guard, search)
    end
  end
  function search.update(guard)
    if guard.sees and guard.distance < 10 then
      switch(guard, chase)
    elseif now - guard.since >= 3 then
      switch(guard, patrol)
    end
  end

  for _, guard in ipairs(owners) do
    guard.state, guard.since = patrol, 0
  end
  local whom, names, values, length, at = plan.whom, plan.names, plan.values, #plan.whom, 0
  return function()
    for _ = 1, plan.each_tick do
      at = at % length + 1
      owners[whom[at]][names[at]] = values[at]
    end
    now = now + DT
    for i = 1, #owners do
      local guard = owners[i]
      guard.state.update(guard, DT)
    end
  end
end

return guards
