-- What both sides of a comparison are given, and the proof that they did the same with it.
local inputs = { DT = 1 / 64 }

-- Park and Miller's generator. It gives a whole number from 0 to n - 1.
function inputs.generator()
  local state = 12345
  return function(n)
    state = state * 16807 % 2147483647
    return state % n
  end
end

-- `fields` are added at once, since a table that grows later lies apart from its fields.
function inputs.owners(workload, count, random, fields)
  local owners = {}
  for i = 1, count do
    owners[i] = workload.owner(random)
    for _, field in ipairs(fields or {}) do
      owners[i][field] = false
    end
  end
  return owners
end

-- The counts start after spawning, which calls `enter` where the hand-written side does not.
function inputs.spawn_all(world, machine, owners, agents)
  for i, owner in ipairs(owners) do
    agents[i] = world:spawn(machine, owner)
    owner.enters = 0
  end
end

function inputs.checksum(owners)
  local sum = 0
  for _, owner in ipairs(owners) do
    sum = (31 * sum + owner.enters + 7 * (owner.bank or 0) + 13 * (owner.exits or 0)) % 1000000007
  end
  return sum
end

-- Sets one side of a workload up: "by_hand" or "with_lodestate". Returns its tick, its owners and
-- its agents.
function inputs.prepare(workload, side, count, rate)
  local random = inputs.generator()
  local plan = workload.plan and workload.plan(random, count, rate)
  local owners = inputs.owners(workload, count, random, side == "by_hand" and workload.fields)
  local agents = {}
  return workload[side](owners, agents, plan), owners, agents
end

-- A hand-written machine's whole runtime.
function inputs.switch(owner, state)
  local exit = owner.state.exit
  if exit then
    exit(owner)
  end
  owner.state = state
  local enter = state.enter
  if enter then
    enter(owner)
  end
end

function inputs.count_enter(owner)
  owner.enters = owner.enters + 1
end

return inputs
