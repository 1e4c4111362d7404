-- W4: soldiers of a Gem file. Each renews `move` in every tick, and 2% get a random order in
-- place of their last one. soldiers_bench.c does the same in C. Nobody writes this one by hand.
local inputs = require "bench.inputs"
local lode = require "lodestate"
local soldier_file = require "bench.soldier_file"

local soldiers = { path = soldier_file.path, is_available = soldier_file.is_there }

-- After these a soldier never walks again, and soon there would be nothing left to measure.
local FINAL = { board = true, corpse = true, dead = true }

function soldiers.owner()
  return { enters = 0 }
end

function soldiers.plan(random, count)
  local plan = { machine = lode.load(soldiers.path), orders = {}, random = random, last = {} }
  for name in pairs(plan.machine:describe().requests) do
    plan.orders[#plan.orders + 1] = not FINAL[name] and name or nil
  end
  table.sort(plan.orders)
  for i = 1, count do
    plan.last[i] = plan.orders[1]
  end
  return plan
end

function soldiers.with_lodestate(owners, agents, plan)
  local world = lode.world()
  inputs.spawn_all(world, plan.machine, owners, agents)
  local orders, last, random, count = plan.orders, plan.last, plan.random, #owners
  return function()
    for i = 1, count do
      agents[i]:request("move")
    end
    for _ = 1, count / 50 do
      local i, order = 1 + random(count), orders[1 + random(#orders)]
      agents[i]:cancel(last[i])
      agents[i]:request(order)
      last[i] = order
    end
    world:tick(inputs.DT)
  end
end

-- Of the states, which soldiers_bench.c must agree with.
function soldiers.checksum(agents)
  local sum = 0
  for _, agent in ipairs(agents) do
    local state = agent:state()
    for i = 1, #state do
      sum = (31 * sum + state:byte(i)) % 1000000007
    end
  end
  return sum
end

return soldiers
