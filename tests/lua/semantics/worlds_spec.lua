-- Whole worlds: their saves and their hash.
local duellist = require "support.duellist"
local keepsake = require "support.keepsake"
local lode = require "lodestate"

local has_json, json = pcall(require, "cjson")
local with_json = has_json and it or pending

local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return (text:gsub("\r", ""))
end

local function duel_after(frames, world)
  world = world or lode.world()
  for _ = 1, frames do
    duellist.play_frame(world)
  end
  return world
end

local function restored(saved, machines)
  local world = lode.world()
  return world, world:restore(saved, { machines = machines or { duellist.machine } })
end

local function plain(name, edit)
  local definition = { name = name, start = "a", params = { x = 0 }, states = { a = {}, b = {} } }
  if edit then
    edit(definition)
  end
  local machine = lode.machine(definition)
  return machine
end

local function fails_with(words, action, ...)
  local succeeded, message = pcall(action, ...)
  assert.is_false(succeeded, words)
  assert.matches(words, message, 1, true)
end

describe("saving a world:", function()
  local Cat, Dog = plain("cat"), plain("dog")

  local function pets()
    local world = lode.world()
    for _, machine in ipairs { Cat, Dog, Cat, Dog } do
      world:spawn(machine)
    end
    world:agent(1):remove()
    world:agent(4):remove()
    world:agent(3):change("b")
    world:tick(0.5)
    return world
  end

  it("a restore brings back the time, the ticks, the ids and the order", function()
    local world, report = restored(pets():save(), { Dog, Cat, Dog })
    local dog, cat = world:agents()[1], world:agents()[2]
    assert.same({ agents = 2, lost = {} }, report)
    assert.same({ 0.5, 1, 2, 3 }, { world:time(), world:ticks(), dog:id(), cat:id() })
    assert.same({ Dog, Cat, "b" }, { dog:machine(), cat:machine(), cat:state() })
    assert.equal(5, world:spawn(Cat):id())
  end)

  it("owner is asked in spawn order, and observers then see every agent", function()
    local world, seen = lode.world(), {}
    world:observe {
      spawned = function(event)
        seen[#seen + 1] = ("%s %s %d"):format(event.agent:owner(), event.cause, #world:agents())
      end,
    }
    world:restore(pets():save(), {
      machines = { Cat, Dog },
      owner = function(id, name)
        seen[#seen + 1] = id
        return name .. id
      end,
    })
    assert.same({ 2, 3, "dog2 restore 2", "cat3 restore 2" }, seen)
  end)

  it("each agent of a world's save is also a save of one agent", function()
    local cat = lode.world():spawn(Cat, {}, { saved = pets():save().agents[2] })
    assert.same({ 1, "b" }, { cat:id(), cat:state() })
  end)

  it("world:agent finds each agent among any gaps, in a handler too", function()
    local world, agents = lode.world(), {}
    local function check_all()
      for id = 0, 1001 do
        assert(world:agent(id) == agents[id])
      end
    end
    local Finder = plain("finder", function(definition)
      definition.update = function()
        for id = 200, 600 do
          world:agent(id):remove()
          agents[id] = nil
        end
      end
      definition.states.a.exit = check_all
    end)
    agents[1] = world:spawn(Finder)
    for id = 2, 1000 do
      agents[id] = world:spawn(Cat)
    end
    world:tick(0)
    agents[1]:remove()
    agents[1] = nil
    check_all()
    assert.is_nil(world:agent(2.5) or world:agent(-1) or world:agent(2 ^ 32 + 2))
    fails_with("an agent's id must be a number", world.agent, world, "2")
  end)

  it("two different machines with one name are an error", function()
    local world, other = pets(), plain("cat")
    local saved = world:save()
    world:spawn(other)
    fails_with('two different machines are called "cat"', world.save, world)
    fails_with('two different machines are called "cat"', restored, saved, { Cat, Dog, other })
  end)

  it("a world that has agents, and a save of the other kind, are refused", function()
    local world = pets()
    local saved, cat = world:save(), world:agent(3)
    fails_with("has no agents", world.restore, world, saved, { machines = { Cat, Dog } })
    fails_with("the save of one agent, not of a world", restored, cat:save())
    fails_with("the save of a world, not of one agent", cat.restore, cat, saved)
  end)

  it("a damaged save is refused with its cause, and the world is untouched", function()
    local world = lode.world()
    local hash = world:hash()
    for _, case in ipairs {
      { "format 4", "format", 4 },
      { "time must be a time", "time", 5 },
      { "ticks must be a string of digits", "ticks", "99999999999999999999" },
      { "next_id", "next_id", 3 },
      { "agents must be a list of tables", "agents", { 1 } },
      { "agents[2].state must be a name", "state", false },
      { "agents[2].requests.name must be a name", "requests", { {} } },
      { "ids", "id", 2 },
      { 'agent 3 is of machine "cot" (did you mean "cat"?)', "machine", "cot" },
      { 'agent 3: the save is damaged: out of range: "entered"', "entered", "9999999999" },
    } do
      local saved = pets():save()
      local holder = saved[case[2]] and saved or saved.agents[2]
      holder[case[2]] = case[3]
      fails_with(case[1], world.restore, world, saved, { machines = { Cat, Dog }, owner = error })
      assert.equal(hash, world:hash())
    end
  end)

  it("bad options and an owner function that fails leave the world untouched", function()
    local world, saved = lode.world(), pets():save()
    local hash = world:hash()
    fails_with('needs the option "machines"', world.restore, world, saved)
    fails_with("item 2 is string", world.restore, world, saved, { machines = { Cat, "dog" } })
    fails_with('unknown option "owners"', world.restore, world, saved, { owners = print })
    local function owner(id)
      assert(id == 2, "no owner")
    end
    fails_with("no owner", world.restore, world, saved, { machines = { Cat, Dog }, owner = owner })
    assert.equal(hash, world:hash())
  end)

  it("all but world:agent are errors in a handler", function()
    local world, saved, tried = lode.world(), pets():save(), 0
    local snapshot = world:snapshot()
    world:spawn(plain("busy", function(definition)
      definition.states.a.enter = function()
        local arguments = { save = {}, hash = {}, snapshot = {}, rewind = { snapshot } }
        arguments.restore = { saved, { machines = { Cat, Dog } } }
        for name, given in pairs(arguments) do
          fails_with("from inside a handler", world[name], world, given[1], given[2])
          tried = tried + 1
        end
      end
    end))
    assert.equal(5, tried)
  end)

  with_json("a save of format 2 opens in every later version (needs cjson)", function()
    local kept = json.decode(read("tests/lua/fixtures/save_format_2.json"))
    local world, report = restored(kept)
    assert.same({ 2, {} }, { kept.format, report.lost })
    local again = json.decode(json.encode(world:save()))
    local function keep_format_2(node)
      node.is_new = nil
      node.format, node.timelines, node.has_entry, node.final_state =
        node.format and 2, nil, nil, nil
      node.pick = node.pick and tonumber(tostring(node.pick):match("%d+")) -- JSON made it a float
      for _, value in pairs(node) do
        if type(value) == "table" then
          keep_format_2(value)
        end
      end
    end
    keep_format_2(again)
    assert.same(kept, again)
    duel_after(100, world)
  end)

  with_json("a save of format 3 opens in every later version (needs cjson)", function()
    local kept = json.decode(read("tests/lua/fixtures/save_format_3.json"))
    local world, report = restored(kept, { keepsake.machine })
    assert.same({ 3, {} }, { kept.format, report.lost })
    assert.same(kept, json.decode(json.encode(world:save { owners = true })))

    local first, second, third = world:agent(1), world:agent(2), world:agent(3)
    local all, shared = first:memory().all, first:owner().shared
    assert.same({ 1 / 3, math.huge, "lode:" }, { shared.third, shared[10], shared["\255"] })
    assert.is_true(all[1] == shared and shared.loop == shared and all[2] == second)
    assert.is_true(
      all[3] == first:layer("hands") and all[4] == second:owner() and not all[5]:alive()
    )
    assert.same(
      { 4 / 3, true, "sweep" },
      { first:get("haste"), first:get("bell"), (second:fading()) }
    )
    world:tick(1)
    assert.same({ "sweep", { 1, 2.5 } }, { second:state(), second:memory().parked })
    world:tick(9)
    assert.same({ "early", "coin", "late" }, first:owner().log)
    assert.same({ "early", "late" }, second:owner().log)
    assert.same({ "early", "paid", "rewarded" }, third:owner().log)
    assert.equal("dead", world:agent(4):state())
    local straight = keepsake.world()
    straight:tick(1)
    straight:tick(9)
    assert.equal(straight:hash { owners = true }, world:hash { owners = true })
  end)
end)

describe("the hash", function()
  it("of the pinned game is the same in every Lua, and the same as in C", function()
    local world, lines = lode.world(), {}
    for frame = 100, 1200, 100 do
      for _, agent in ipairs(duel_after(100, world):agents()) do
        agent:memory().pick, agent:layer("legs"):memory().pick = nil, nil -- C hashes no memory
      end
      lines[#lines + 1] = ("%d %s\n"):format(frame, world:hash())
    end
    assert.equal(read("tests/packaging/pinned_game.txt"), table.concat(lines))
  end)

  it("changes with every field of the save but data", function()
    local unhashed = { data = true, fingerprint = true, format = true }
    unhashed.nth, unhashed.has_entry = true, true -- the restore mends these from the machine
    local world, compared = lode.world(), {}
    local function changed(value)
      if type(value) == "boolean" then
        return not value
      end
      return type(value) == "number" and value + 1
        or value:find("^%d+$") and ("%.0f"):format(math.abs(value - 1))
        or nil
    end
    local function change_each(saved, node, hash)
      for key, value in pairs(node) do
        if type(value) == "table" and not unhashed[key] then
          change_each(saved, value, hash)
        elseif not unhashed[key] and not compared[key] and changed(value) ~= nil then
          node[key] = changed(value)
          local loads, other = pcall(restored, saved)
          node[key] = value
          compared[key] = loads and other:hash() ~= hash
        end
      end
    end
    for _ = 1, 12 do
      local saved = duel_after(25, world):save()
      change_each(saved, saved, world:hash())
    end
    local missed = {}
    for key, has_changed in pairs(compared) do
      missed[#missed + 1] = not has_changed and key or nil
    end
    assert.same({}, missed)
    assert.is_true(compared.clock and compared.due and compared.hp and compared.ticks)
  end)

  it("ignores owners, data, an empty memory, slots, message ids and the sign of zero", function()
    local Cat, hashes = plain("cat"), {}
    for index, zero in ipairs { 0, -1 / math.huge } do
      local world = lode.world()
      local first = world:spawn(Cat)
      first:send("name " .. index)
      if index == 2 then
        first:remove()
      end
      local cat = world:spawn(Cat, index, { data = index })
      if index == 1 then
        first:remove()
        cat:memory()
      end
      cat:set("x", zero)
      cat:send("purr", index)
      hashes[index] = world:hash()
    end
    assert.matches("^" .. ("[0-9a-f]"):rep(16) .. "$", hashes[1])
    assert.equal(hashes[1], hashes[2])
  end)
end)
