-- What saves and the hash do with the values in memory, data and owners.
local lode = require "lodestate"

local Arm = lode.machine { name = "arm", start = "up", states = { up = {} } }
local Foe = lode.machine {
  name = "foe",
  start = "idle",
  layers = { Arm },
  on = {
    hit = function(_, agent, data)
      agent:memory().received = data
    end,
  },
  states = { idle = {} },
}

local SERIALISERS = {
  ["no serialiser"] = function(saved)
    return saved
  end,
}
for _, name in ipairs { "cjson", "dkjson" } do
  local is_there, json = pcall(require, name)
  SERIALISERS[name] = is_there
      and function(saved)
        return (json.decode(json.encode(saved)))
      end
    or nil
end

local function foes(count)
  local world = lode.world()
  for id = 1, count do
    world:spawn(Foe, { name = "foe " .. id })
  end
  return world, world:agent(1), world:agent(2), world:agent(3)
end

local function restored(saved, owner)
  local world = lode.world()
  return world, world:restore(saved, { machines = { Foe }, owner = owner })
end

local function refusal(...)
  local succeeded, message = pcall(...)
  assert.is_false(succeeded)
  return message
end

local function new_owner(id)
  return { new = id }
end

local function exactly(value)
  if type(value) ~= "number" then
    return value
  end
  local kind = rawget(math, "type") and rawget(math, "type")(value)
  return value ~= value and "nan"
    or kind == "integer" and "integer " .. value
    or ("%.17g"):format(value)
end

-- stylua: ignore
local ODD_VALUES = {
  0, 3, -7, 3.0, -1 / math.huge, 0.5, 1 / 3, 0.1 + 0.2, 1e14, 1e14 + 0.5, 1e300, 5e-324, 2 ^ 53,
  99999999999999, 100000000000001, rawget(math, "maxinteger") or 1, rawget(math, "mininteger") or 1,
  math.huge, -math.huge, 0 / 0, true, false, "", "n", "1", "käse 🧀", "a\0b", "\255\254", "\192\128",
  "\237\160\128", "\226\130", "\244\144\128\128", "lode:", "lode:agent 1", "lode:text x",
  "lode:\255",
}

for name, through in pairs(SERIALISERS) do
  describe("through " .. name .. ",", function()
    local function loaded(world, options, owner)
      local copy, report = restored(through(world:save(options)), owner)
      assert.same({}, report.lost)
      assert.equal(world:hash(options), copy:hash(options))
      return copy, copy:agent(1), copy:agent(2), copy:agent(3)
    end

    it("each number and string in memory comes back exactly, as a value and as a key", function()
      for _, value in ipairs(ODD_VALUES) do
        local world, foe = foes(1)
        foe:memory().value, foe:memory().keyed = value, value == value and { [value] = 1 }
        local memory = select(2, loaded(world)):memory()
        assert.equal(exactly(value), exactly(memory.value))
        assert.same(foe:memory().keyed, memory.keyed)
      end
    end)

    it("lists, sparse lists, mixed tables and empty tables keep their keys", function()
      local world, foe = foes(1)
      local shapes =
        { {}, { {} }, { 1, 2 }, { 1, nil, 3 }, { [1e6] = 1 }, { 1, ["1"] = 2 }, { [0] = 0 } }
      foe:memory().shapes = shapes
      assert.same(shapes, select(2, loaded(world)):memory().shapes)
    end)

    it("shared and cyclic tables stay so, across agents, owners and data", function()
      local world, a, b = foes(2)
      local shared, key = {}, {}
      a:memory().one, a:memory().self, b:memory().two = shared, a:memory(), { [key] = key }
      shared.loop, b:owner().bag = shared, shared
      b:send("hit", { inside = { shared } })
      world, a, b = loaded(world, { owners = true })
      world:tick(0)
      local one, two = a:memory().one, { next(b:memory().two) }
      assert.is_true(one ~= shared and one.loop == one and a:memory().self == a:memory())
      assert.is_true(
        b:owner().bag == one and b:memory().received.inside[1] == one and two[1] == two[2]
      )
    end)

    it("agents, layers, owners and the world come back as the loaded world's own", function()
      local function references(world)
        local second = world:agent(2)
        return { second, second:layer("arm"), second:owner(), world }
      end
      for index = 1, 4 do
        local world, a, _, c = foes(3)
        local value = references(world)[index]
        a:memory().keyed = { [value] = { value } }
        a:send("hit", value)
        c:send("hit", { deep = { value }, text = "lode:world" })
        world, a, _, c = loaded(world, nil, new_owner)
        world:tick(0)
        value = references(world)[index]
        assert.is_true(a:memory().keyed[value][1] == value and a:memory().received == value)
        assert.is_true(
          c:memory().received.deep[1] == value and c:memory().received.text == "lode:world"
        )
      end
    end)

    it("removed agents come back as handles that are not alive, and stay apart", function()
      local world, a, b, c = foes(3)
      a:memory().threat, a:memory().worst = { [b] = 1, [c] = 2 }, c
      b:remove()
      c:remove()
      local memory, total = select(2, loaded(world)):memory(), 0
      for handle, threat in pairs(memory.threat) do
        total = total + (handle:alive() and 100 or threat)
      end
      assert.same({ 3, 2 }, { total, memory.threat[memory.worst] })
    end)

    it("`owners` saves the owners, and one that agents share stays one table", function()
      local world, a = foes(1)
      a:owner().agent, a:owner().x = a, 1 / 3
      world:spawn(Foe, a:owner())
      world:spawn(Foe, "lode:world")
      world:spawn(Foe)
      world:spawn(Foe, a:memory())
      local copy, first, second, third = loaded(world, { owners = true })
      assert.is_true(first:owner() == second:owner() and first:owner() ~= a:owner())
      assert.is_true(first:owner().agent == first and first:owner().x == 1 / 3)
      assert.same({ "lode:world" }, { third:owner(), copy:agent(4):owner() })
      assert.equal(first:memory(), copy:agent(5):owner())
    end)

    it("`owner` gets the saved owner, and all references lead to what it returns", function()
      local Body = {}
      local world, a, b = foes(2)
      setmetatable(a:owner(), Body).friend = b:owner()
      b:owner().friends = { [a:owner()] = true }
      world = restored(through(world:save { owners = true }), function(id, _, saved)
        return id == 1 and setmetatable(saved, Body) or { wrapped = saved }
      end)
      a, b = world:agent(1):owner(), world:agent(2):owner()
      assert.is_true(getmetatable(a) == Body and a.friend == b and b.wrapped.friends[a])
    end)

    it("memory may nest 1,000 deep, and deeper memory is refused with its path", function()
      local world, foe = foes(1)
      local last = {}
      foe:memory().path = { false, last }
      for _ = 3, 1000 do
        last.next = {}
        last = last.next
      end
      loaded(world)
      last.next = {}
      for _, saver in ipairs { world, foe } do
        assert.matches(
          "foe #1: cannot save tables that nest more than 1000 deep, at memory().path[2].next.next",
          refusal(saver.save, saver),
          1,
          true
        )
      end
    end)
  end)
end

describe("a save", function()
  it("shares no table with the memory that it came from or went to", function()
    local world, foe = foes(1)
    foe:memory().hit = { "orc" }
    local saved = world:save()
    foe:memory().hit[2] = "elf"
    restored(saved):agent(1):memory().hit[3] = "imp"
    assert.same({ hit = { "orc" } }, restored(saved):agent(1):memory())
  end)

  it("holds functions, userdata, objects and other data as they are", function()
    local world, a, b = foes(2)
    local _, stranger = foes(1)
    local level = { "lode:agent 2" }
    local kept = { print, io.stdout, stranger, setmetatable({ b }, {}) }
    a:memory().kept, level.loop = kept, level
    a:send("hit", level)
    b:send("hit", { by = a, level = level })
    local saved = world:save()
    assert.equal(level, saved.agents[1].messages[1].data)
    local copy = restored(saved)
    copy:tick(0)
    assert.is_true(
      copy:agent(1):memory().received == level and copy:agent(2):memory().received.level == level
    )
    for index, value in ipairs(kept) do
      assert.is_true(rawequal(value, copy:agent(1):memory().kept[index]))
    end
  end)

  it("finds an agent in data through a cycle, and at any depth", function()
    local world, a, b = foes(2)
    local first = {}
    local last = first
    for _ = 1, 5000 do
      last.next = { first = first }
      last = last.next
    end
    last.by = b
    a:send("hit", first.next)
    local copy = restored(world:save())
    copy:tick(0)
    last = copy:agent(1):memory().received.first
    while last.next do
      last = last.next
    end
    assert.equal(copy:agent(2), last.by)
  end)

  it("gives a shared owner to the oldest agent that is alive", function()
    local world, a, b = foes(2)
    local c = world:spawn(Foe, a:owner())
    b:memory().friend = a:owner()
    local function friend()
      return restored(world:save(), new_owner):agent(2):memory().friend.new
    end
    local snapshot, before = world:snapshot(), friend()
    a:remove()
    local after = friend()
    c:remove()
    local gone = friend()
    world:rewind(snapshot)
    assert.same({ 1, 3, nil, 1 }, { before, after, gone, friend() })
  end)

  it("keeps an owner's metatable, and says what to do if a serialiser has dropped it", function()
    local Body = {}
    local world, foe = foes(1)
    setmetatable(foe:owner(), Body)
    local saved = world:save { owners = true }
    foe:owner().name = "changed"
    local owner = restored(saved):agent(1):owner()
    assert.is_true(getmetatable(owner) == Body and owner.name == "foe 1")
    setmetatable(saved.agents[1].owner, nil)
    assert.matches("agent 1 had a metatable.*`owner` function", refusal(restored, saved))
  end)

  it("lists an owner that it refers to, if the restore has none", function()
    local world, a, b = foes(2)
    a:memory().list = { b:owner(), [b:owner()] = 1, kept = true }
    a:send("hit", b:owner())
    local copy, report = restored(world:save())
    copy:tick(0)
    assert.same({ { what = "owner", id = 2, name = "2" } }, report.lost)
    assert.same(
      { { kept = true } },
      { copy:agent(1):memory().list, copy:agent(1):memory().received }
    )
  end)

  it("of one agent refers to the agent that loads it, and to the others of that world", function()
    local world, a, b, c = foes(3)
    local function known(agent)
      return { agent, agent:layer("arm"), agent:owner(), b, b:layer("arm"), b:owner() }
    end
    a:memory().known = known(a)
    local saved = a:save()
    c:restore(world:save().agents[1])
    for _, copy in ipairs { c, world:spawn(Foe, {}, { saved = saved }) } do
      for index, value in ipairs(known(copy)) do
        assert.equal(value, copy:memory().known[index])
      end
    end
    b:remove()
    assert.matches("the owner of agent 2, which is not here", refusal(c.restore, c, saved))
    assert.equal("owner", c:restore(saved, { lenient = true })[1].what)
    assert.is_false(c:memory().known[4]:alive() or c:memory().known[5]:alive())
  end)

  it("with a damaged value is refused before any owner is made", function()
    for _, value in ipairs {
      "lode:",
      "lode:agent",
      "lode:agent 99999999999",
      "lode:table 1",
      "lode:object 0",
      "lode:bytes f",
      "lode:float one",
      "lode:integer 99999999999999999999",
      { ["lode:float nan"] = 1 },
    } do
      local saved = foes(1):save()
      saved.agents[1].memory = { value }
      assert.matches("the save is damaged", refusal(restored, saved, error))
    end
  end)

  it("of format 2 has no tags, in memory or in data", function()
    local saved = foes(1):save()
    local foe = saved.agents[1]
    saved.format, foe.format, foe.data, foe.memory = 2, 2, "lode:world", { "lode:world" }
    foe = restored(saved):agent(1)
    assert.same({ "lode:world", { "lode:world" } }, { foe:data(), foe:memory() })
  end)
end)

describe("the hash", function()
  local function hash_with(fill)
    local world, a, b = foes(2)
    fill(a:memory(), a, b)
    return world:hash()
  end

  it("tells apart memories that differ in any way", function()
    local seen = {}
    local function add(fill)
      local hash = hash_with(fill)
      assert.is_nil(seen[hash])
      seen[hash] = true
    end
    -- stylua: ignore
    for _, value in ipairs {
      1, 2, 0.5, "1", true, false, print, {}, { {} }, { 1, 2 }, { 2, 1 }, { { 1 }, { 2 } },
      { { 2 }, { 1 } }, { { 1, 2 }, {} }, { [{ 1 }] = 2 }, { [{ 2 }] = 1 }, { {}, {} },
    } do
      add(function(memory) memory.x = value end)
      add(function(_, a) a:layer("arm"):memory().x = value end)
      add(function(_, _, b) b:memory().x = value end)
    end
    for index = 1, 7 do
      add(function(memory, a, b)
        local twice = {}
        memory.x = ({ a, b, a:owner(), b:owner(), a:layer("arm"), memory, { twice, twice } })[index]
      end)
    end
  end)

  it("does not depend on the order of `pairs`, and is the same in every Lua", function()
    local function filled(first, last, step)
      return hash_with(function(memory, _, b)
        local shared = { b, 1 / 3, 2 ^ 53, "\255", [false] = 0 / 0 }
        for key = first, last, step do
          memory["key " .. key] = { shared, [shared] = key * (step > 0 and 1 or 1.0) }
        end
      end),
        hash_with(function() end)
    end
    local hash, empty = filled(1, 60, 1)
    assert.equal(hash, (filled(60, 1, -1)))
    -- The hash of memory is added to the engine's.
    local added = (tonumber(hash:sub(-7), 16) - tonumber(empty:sub(-7), 16)) % 2 ^ 28
    assert.equal(247388411, added)
  end)
end)
