-- Random worlds whose agents keep rearranging their memories and owners, and send each other agents
-- and owners as data. All chance comes from the owners, so a world that was copied whole plays on
-- exactly as the original does.
local Random = require "model.random"
local lode = require "lodestate"

local hoarders = {}

local KEYS = { "a", "b", "n", 1, 2, 3, 40, 0.5, true, "\255", "lode:world" }
local SCALARS = { 1, 2.0, 1 / 3, -math.huge, 0 / 0, 2 ^ 53, false, "", "text", "\0\200", "lode:" }

local function roll(owner, count)
  owner.seed = owner.seed * 48271 % 2147483647
  return math.floor(owner.seed % count) + 1
end

local function pick(owner, list)
  return list[roll(owner, #list)]
end

-- Only an owner has a `seed`.
local function some_table(owner, agent)
  local found = roll(owner, 3) == 1 and owner.bag or agent:memory()
  for _ = 2, roll(owner, 5) do
    for _ = 1, 4 do
      local inner = found[pick(owner, KEYS)]
      found = type(inner) == "table" and not inner.seed and inner or found
    end
  end
  return found
end

local function some_reference(owner, agent)
  local other = pick(owner, agent:world():agents())
  return pick(owner, { other, other, other:layer("arm"), other:owner() })
end

local function some_value(owner, agent)
  local kind = roll(owner, 8)
  if kind <= 3 then
    return {}
  elseif kind == 4 then
    local other = pick(owner, agent:world():agents())
    return some_table(owner, roll(owner, 2) == 1 and other or agent)
  elseif kind == 5 then
    return some_reference(owner, agent)
  elseif kind <= 7 then
    return pick(owner, SCALARS)
  end
  return nil
end

local function new_owner(seed)
  return { seed = seed, bag = {} }
end

local function act(owner, agent, data)
  local world, what = agent:world(), roll(owner, 24)
  local all = world:agents()
  if type(data) == "table" and data.by or type(data) == "userdata" then
    some_table(owner, agent).b = type(data) == "table" and data.by[1] or data
  end
  if what <= 12 then
    for _ = 1, 3 do
      some_table(owner, agent)[pick(owner, KEYS)] = some_value(owner, agent)
    end
  elseif what == 13 then
    some_table(owner, agent)[pick(owner, all)] = pick(owner, SCALARS)
  elseif what <= 19 then
    local value = some_reference(owner, agent)
    pick(owner, all):send("poke", what <= 16 and value or { by = { value } }, roll(owner, 30) / 100)
  elseif what == 20 then
    agent:agent():set("mood", roll(owner, 9) / 7)
  elseif what <= 22 and #all < 6 then
    local shared = what == 22 and roll(owner, 3) == 1
    world:spawn(agent:agent():machine(), shared and owner or new_owner(roll(owner, 1e6)))
  elseif what == 23 and #all > 2 then
    -- What is left of the owner is data, which JSON gives back exactly only if it holds an agent.
    local victim = pick(owner, all)
    victim:owner().bag, victim:owner().agent = nil, victim
    victim:remove()
  end
end

local function interruption(random, count)
  return { to = "s" .. random:number(count + 1), after = 0.5, weight = random:number(3) }
end

local function definition(random, name, count)
  local states = {}
  for index = 1, count do
    local timeline = {}
    for cue = 1, random:number(4) - 1 do
      timeline[cue] = { (random:number(9) - 1) / 10, act }
    end
    states[index] = {
      name = "s" .. index,
      seconds = 0.8 + random:number(9) / 7,
      transit = "s" .. random:number(count),
      timeline = timeline,
      enter = random:maybe(0.5, { act }),
      update = random:maybe(0.6, { act }),
      speed = random:maybe(0.3, { "mood + 0.5", 2 }),
      fade = random:maybe(0.3, { 0.3 }),
      resume = random:maybe(0.5, { true }),
      defer = random:maybe(0.3, { "poke" }),
      rules = random:maybe(0.6, { { interruption(random, count), interruption(random, count) } }),
    }
  end
  local steps = { act, { times = 2, { wait = 0.2 }, act }, { wait_for = "poke" }, act }
  states[count + 1] = { name = "s" .. (count + 1), steps = steps, transit = "s1" }
  return { name = name, start = "s1", params = { mood = 0 }, states = states, on = { poke = act } }
end

-- Equal seeds give equal machines.
function hoarders.machine(seed)
  local random = Random(seed)
  local outer = definition(random, "hoarder", random:number(4))
  outer.timing = random:maybe(0.5, { "exact" })
  outer.rules = { { to = "s1", when = "mood > 1", steady = 1 } }
  outer.layers = { (lode.machine(definition(random, "arm", 2))) }
  local machine = lode.machine(outer)
  return machine
end

function hoarders.world(machine, seed)
  local world = lode.world()
  for index = 1, 3 do
    world:spawn(machine, new_owner(seed * 7 + index))
  end
  return world
end

local function name_of(value)
  if type(value) == "userdata" then
    return tostring(value)
  elseif type(value) == "number" then
    return value ~= value and "nan" or ("%.17g "):format(value) .. tostring(value)
  end
  return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

-- The whole world as text, written with no help from saves or the hash. Removed agents look alike,
-- so the fields under them are sorted by their values, which are never tables.
function hoarders.describe(world)
  local numbers, queue, lines = {}, {}, {}
  local function mention(value)
    if type(value) ~= "table" then
      return name_of(value)
    end
    if not numbers[value] then
      queue[#queue + 1] = value
      numbers[value] = #queue
    end
    return "table " .. numbers[value]
  end
  for _, agent in ipairs(world:agents()) do
    for _, part in ipairs { agent, agent:layer("arm") } do
      local words = { name_of(part), part:state(), part:time(), mention(part:owner()) }
      lines[#lines + 1] = table.concat(words, " ") .. " " .. mention(part:memory())
    end
  end
  for number, found in ipairs(queue) do
    local fields = {}
    for key, value in pairs(found) do
      fields[#fields + 1] =
        { name_of(key) .. (type(value) == "table" and "" or name_of(value)), value }
    end
    table.sort(fields, function(one, other)
      return one[1] < other[1]
    end)
    for _, field in ipairs(fields) do
      lines[#lines + 1] = ("%d: %s %s"):format(number, field[1], mention(field[2]))
    end
  end
  return table.concat(lines, "\n"), #queue
end

return hoarders
