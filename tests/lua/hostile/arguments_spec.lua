-- Wrong types, odd numbers, odd names and damaged saves are refused in words, and change nothing.
local collector = require "support.collector"
local core = require "lodestate.core"
local lode = require "lodestate"
local stage = require "support.stage"

local unpack = rawget(table, "unpack") or unpack

local NAN = 0 / 0
local NIL = {}

local function refuses(words, ...)
  local succeeded, message = pcall(...)
  assert(not succeeded, "there was no error, where this was expected: " .. words)
  assert(message:find(words, 1, true), message .. "\nlacks " .. words)
end

local function actor()
  local world = lode.world()
  return world:spawn(stage.Actor, stage.extra), world
end

local function trap()
  error("a metamethod was called")
end

-- One of each type, but for nil and those named.
local function values_but(...)
  local values = {
    boolean = true,
    number = 7,
    string = "7",
    table = setmetatable({}, { __index = trap, __len = trap, __pairs = trap, __tostring = trap }),
    ["function"] = trap,
    thread = coroutine.create(trap),
    userdata = io.stdout,
  }
  for _, name in ipairs { ... } do
    values[name] = nil
  end
  return values
end

-- Calls the method with its good arguments, but for one. In a `run`, since some need that.
local function call_with(kind, method, position, value)
  local calls = stage[kind .. "_calls"]
  local arguments = { unpack(calls[method]) }
  arguments[position] = value
  local world = lode.world()
  local function call(self)
    self[method](self, unpack(arguments, 1, #calls[method]))
  end
  local agent = world:spawn(stage.Actor, {
    visit = function(place, agent)
      if place == "run" then
        call(agent)
      end
    end,
  })
  if method:find("^wait") then
    return world:tick(0)
  end
  agent:pause()
  local before = agent:save()
  local succeeded, message = pcall(call, kind == "agent" and agent or world)
  if not succeeded then
    assert.same(before, agent:save())
    assert.equal(1, #world:agents())
    error(message, 0)
  end
end

local names = {
  { "agent", "cancel", 1, "request" },
  { "agent", "change", 1, "state" },
  { "agent", "data", 1, "request" },
  { "agent", "finish", 1, "state" },
  { "agent", "get", 1, "parameter" },
  { "agent", "has", 1, "tag" },
  { "agent", "is", 1, "state" },
  { "agent", "request", 1, "request" },
  { "agent", "route", 1, "request" },
  { "agent", "set", 1, "parameter" },
  { "agent", "set_subset", 1, "subset" },
}
local messages = {
  { "agent", "call", 1 },
  { "agent", "send", 1 },
  { "agent", "wait_for", 1 },
  { "world", "broadcast", 1 },
}
local times = {
  { "agent", "busy", 1, forever = true },
  { "agent", "pause_for", 1 },
  { "agent", "send", 3 },
  { "agent", "tick", 1 },
  { "agent", "wait", 1, forever = true },
  { "agent", "wait_for", 2, forever = true },
  { "agent", "wait_until", 2, forever = true },
  { "world", "broadcast", 3 },
  { "world", "tick", 1 },
}
local options = {
  { "agent", "change", 3 },
  { "agent", "remove", 1 },
  { "agent", "request", 3 },
  { "world", "observe", 1 },
  { "world", "spawn", 3 },
}

local function refuses_at(place, words, value)
  refuses(words, call_with, place[1], place[2], place[3], value)
end

describe("with the collector stressed,", function()
  setup(collector.stress)
  teardown(collector.relax)

  it("a method needs its own kind of value before the colon", function()
    local agent, world = actor()
    local strangers = values_but()
    strangers.machine = stage.Actor
    for _, value in pairs(strangers) do
      for method in pairs(stage.agent_calls) do
        refuses("expected an agent, not " .. type(value), core.agent_methods[method], value)
        refuses("expected an agent, not userdata", agent[method], world)
        refuses("expected an agent, not no value", agent[method])
      end
      for method in pairs(stage.world_calls) do
        refuses("expected a world, not " .. type(value), core.world_methods[method], value)
        refuses("expected a world, not userdata", world[method], agent)
      end
    end
  end)

  it("the metatables of worlds and agents are out of reach", function()
    local agent, world = actor()
    assert.equal("lodestate.agent", getmetatable(agent))
    assert.equal("lodestate.world", getmetatable(world))
  end)

  it("a name must be a string that the machine knows", function()
    for _, place in ipairs(names) do
      for kind, value in pairs(values_but("string", place[2] == "finish" and "number" or nil)) do
        refuses_at(place, "expected the name of a " .. place[4] .. ", not " .. kind, value)
      end
      for _, name in ipairs { "", "a\0", "far\0x", "%s%n", "\255" } do
        refuses_at(place, "unknown " .. place[4] .. ' "' .. name .. '"', name)
      end
      refuses_at(place, "unknown " .. place[4] .. ' "xxx', ("x"):rep(100000))
      refuses_at(place, "holds the bytes C0 80", "a\192\128")
    end
  end)

  it("a message's name must be a string of a fair length", function()
    for _, place in ipairs(messages) do
      for kind, value in pairs(values_but("string")) do
        refuses_at(place, "a message's name must be a string, not " .. kind, value)
      end
      refuses_at(place, "must be a string, not nil", nil)
      refuses_at(place, "must have from 1 to 1024 bytes", "")
      refuses_at(place, "must have from 1 to 1024 bytes", ("x"):rep(1025))
    end
  end)

  it("a time must be a number from 0 to 1e9, or math.huge for what may last", function()
    for _, place in ipairs(times) do
      for kind, value in pairs(values_but("number", place[2] == "send" and "table" or nil)) do
        refuses_at(place, "must be a number, not " .. kind, value)
      end
      for _, seconds in ipairs { NAN, -1, -1e-300, -math.huge, 1e9 + 1, 2 ^ 63, 1e308 } do
        refuses_at(place, "must be from 0 to 1000000000 seconds", seconds)
      end
      if place.forever then
        call_with(place[1], place[2], place[3], math.huge)
      else
        refuses_at(place, "must be from 0 to 1000000000 seconds", math.huge)
      end
    end
  end)

  it("the clock stops short of overflowing", function()
    local agent, world = actor()
    for _ = 1, 3 do
      agent:send("poke", nil, 1e9)
      agent:busy(1e9)
      world:tick(1e9)
    end
    refuses("the clock cannot run for more than 100 years", world.tick, world, 1e9)
    assert.equal(3e9, world:time())
  end)

  it("options must be a table with known keys", function()
    for _, place in ipairs(options) do
      for kind, value in pairs(values_but("table")) do
        refuses_at(place, "the options must be a table, not " .. kind, value)
      end
      refuses_at(place, 'unknown option "colour"', { colour = 1 })
      refuses_at(place, "an option's key is a number", { 1 })
      refuses_at(place, "unknown option", { ["priority\0"] = 1 })
      call_with(place[1], place[2], place[3], values_but().table)
    end
    refuses('option "on_error" must be a function', lode.world, { on_error = {} })
    refuses('option "moved" must be a function', call_with, "world", "observe", 1, { moved = 1 })
    refuses('option "exit" must be a boolean', call_with, "agent", "remove", 1, { exit = 0 })
  end)

  it("a priority must be a whole number of 32 bits", function()
    for _, method in ipairs { "change", "request" } do
      for _, priority in ipairs { NAN, 0.5, 2 ^ 31, -2 ^ 31, 2 ^ 63, math.huge, -math.huge } do
        refuses("must be a whole number", call_with, "agent", method, 3, { priority = priority })
      end
      refuses("must be a number", call_with, "agent", method, 3, { priority = "1" })
    end
  end)

  it("a token, a speed and the options of send and change are checked", function()
    for _, token in ipairs { NAN, 0, -1, 0.5, 2 ^ 32, math.huge } do
      refuses("a number from agent:token()", call_with, "agent", "finish", 1, token)
    end
    for _, speed in ipairs { NAN, -1, 1001, math.huge } do
      refuses("must be from 0 to 1000", call_with, "agent", "set_speed", 1, speed)
    end
    refuses("a speed must be a number, not string", call_with, "agent", "set_speed", 1, "2")
    refuses('unknown option "scope"', call_with, "agent", "send", 3, { scope = true })
    refuses('"scoped" must be a boolean', call_with, "agent", "send", 3, { scoped = 1 })
    refuses('"delay" must be a number', call_with, "agent", "send", 3, { delay = "1" })
    refuses("a delay must be from 0", call_with, "agent", "send", 3, { delay = -1 })
    refuses('"force" must be a boolean', call_with, "agent", "change", 3, { force = 1 })
    refuses('unknown option "force"', call_with, "agent", "request", 3, { force = true })
  end)

  it("a layer's name, and a name in a layer, must be known", function()
    local hero = lode.world():spawn(stage.Hero, stage.extra)
    refuses("a layer's name must be a string, not nil", hero.layer, hero, nil)
    refuses('actor: unknown layer "arn" (did you mean "arm"?)', hero.layer, hero, "arn")
    refuses('unknown layer "xxx', hero.layer, hero, ("x"):rep(100000))
    for _, method in ipairs { "has", "request", "cancel" } do
      refuses('"arm.fra" (did you mean "far"?)', hero[method], hero, "arm.fra")
      for _, name in ipairs { ".", "arm.", ".far", "leg.far", "parent.far", "arm.arm.far" } do
        refuses(' "' .. name .. '"', hero[method], hero, name)
      end
      refuses(' "xxx', hero[method], hero, ("x"):rep(100000) .. ".far")
    end
    refuses('unknown state "arm.c"', hero.change, hero, "arm.c")
    refuses('unknown request "arm.far"', hero.route, hero, "arm.far")
  end)

  it("a parameter keeps its type, and is never NaN", function()
    local agent, world = actor()
    for _, value in pairs(values_but("number", "boolean")) do
      refuses('"n" must be a boolean or a number', agent.set, agent, "n", value)
      refuses('"n" must be a boolean or a number', call_with, "world", "spawn", 3, {
        params = { n = value },
      })
    end
    for _, case in ipairs { { "n", true }, { "n", NAN }, { "flag", 1 } } do
      local params = { [case[1]] = case[2] }
      refuses('parameter "' .. case[1] .. '"', agent.set, agent, case[1], case[2])
      refuses('parameter "' .. case[1] .. '"', call_with, "world", "spawn", 3, { params = params })
    end
    for _, number in ipairs { math.huge, -math.huge, 2 ^ 63, 1e308, 5e-324 } do
      agent:set("n", number)
      assert.equal(number, world:spawn(stage.Actor, stage.extra, { saved = agent:save() }):get("n"))
    end
  end)

  it("spawn and reload need machines, and wait_until a function", function()
    for kind, value in pairs(values_but()) do
      refuses("expected a machine, not " .. kind, call_with, "world", "spawn", 1, value)
      refuses("expected a machine, not " .. kind, call_with, "world", "reload", 1, value)
      refuses("expected a machine, not " .. kind, call_with, "world", "reload", 2, value)
    end
    refuses("needs a function, not table", call_with, "agent", "wait_until", 1, {})
  end)

  it("any value can be an owner or data", function()
    local machine = lode.machine { start = "a", states = { a = {} } }
    local world = lode.world()
    local values = values_but()
    values.no, values.world = false, world
    for _, value in pairs(values) do
      local agent = world:spawn(machine, value, { data = value })
      assert.is_true(rawequal(value, agent:owner()) and rawequal(value, agent:data()))
      agent:remove()
      assert.is_nil(world:spawn(machine):owner())
    end
  end)

  it("NUL is a letter like any other, and so are those of a long name", function()
    for _, stem in ipairs { "", ("long"):rep(200) } do
      local function name(ending)
        return stem .. "x\0" .. ending
      end
      local machine = lode.machine {
        start = name("a"),
        params = { [name("p")] = 1 },
        requests = { [name("t")] = {} },
        states = {
          [name("a")] = { to = name("b"), on = { [name("m")] = name("c") } },
          [name("b")] = { tags = name("t") },
          [name("c")] = {},
        },
      }
      local world = lode.world()
      local agent = world:spawn(machine, nil, { params = { [name("p")] = 2 } })
      assert.same({ name("b") }, agent:route(name("t")))
      agent:send(name("other"))
      world:tick(1)
      agent:send(name("m"))
      agent:restore(agent:save())
      assert.equal(name("a"), agent:why().state)
      world:tick(1)
      assert.same({ name("c"), 2 }, { agent:state(), agent:get(name("p")) })
    end
  end)

  it("changing a definition, options or observers after use has no effect", function()
    local log = {}
    local function notes(word)
      return function()
        table.insert(log, word)
      end
    end
    local definition = {
      start = "a",
      params = { n = 1 },
      states = {
        a = { update = notes("update"), rules = { { to = "b", when = "n > 1" } } },
        b = {},
      },
    }
    local machine = lode.machine(definition)
    local world_options, observers = { on_error = notes("error") }, { moved = notes("moved") }
    local spawn_options = { params = { n = 2 } }
    local world = lode.world(world_options)
    local agent = world:spawn(machine, nil, spawn_options)
    world:observe(observers)

    definition.states.a.update, definition.states.a.rules[1].to = trap, "a"
    definition.states.b, machine:describe().states.b = nil, nil
    world_options.on_error, observers.moved, spawn_options.params.n = trap, trap, 0
    agent:save().state = "c"
    collector.collect_all()
    world:tick(1)
    assert.same({ "update", "moved" }, log)
    assert.equal("b", agent:state())
  end)

  describe("a damaged save", function()
    local machine = lode.machine {
      name = "saver",
      start = "p",
      params = { n = 0.1 + 0.2, flag = true },
      requests = { go = { timeout = 9 }, work = { kind = "job", duration = 9 } },
      states = {
        p = {
          start = "a",
          history = true,
          states = { a = { rules = { { to = "b", when = "flag", steady = 9 } } } },
        },
        b = { tags = { "go", "work" } },
      },
    }

    local function full_agent()
      local world = lode.world()
      local agent = world:spawn(machine, nil, { data = "came" })
      agent:request("go", "went")
      agent:request("work")
      world:tick(1)
      agent:busy(5)
      agent:send("later", "sent", 3)
      agent:change("b", "asked")
      return agent, world
    end

    local function paths_in(value, path, found)
      for _, key in ipairs(stage.names(value)) do
        local longer = { unpack(path) }
        table.insert(longer, key)
        table.insert(found, longer)
        if type(value[key]) == "table" then
          paths_in(value[key], longer, found)
        end
      end
      return found
    end

    local function damage(save, path, value)
      local part = save
      for index = 1, #path - 1 do
        part = part[path[index]]
      end
      if value == NIL then
        value = nil
      end
      part[path[#path]] = value
      return save
    end

    local junk = { NIL, NAN, -1, 0.5, 2 ^ 31, 2 ^ 32, 2 ^ 63, math.huge, false, {}, { {} }, { 1 } }
    for _, text in ipairs { "", "-1", "1e3", "1\0", "nan", "p", "b", "go", ("x"):rep(2000) } do
      table.insert(junk, text)
    end
    for _, digits in ipairs { "0", "2305843009213693952", "9223372036854775807", ("9"):rep(40) } do
      table.insert(junk, digits)
    end
    for _, value in pairs(values_but()) do
      table.insert(junk, value)
    end

    it("is refused and changes nothing, or gives an agent that works", function()
      local good = full_agent():save()
      local paths = paths_in(good, {}, {})
      assert.is_true(#paths > 40)
      for _, path in ipairs(paths) do
        local refused = 0
        for _, value in ipairs(junk) do
          local agent, world = full_agent()
          local succeeded, message = pcall(agent.restore, agent, damage(agent:save(), path, value))
          if succeeded then
            agent:restore(agent:save())
            world:tick(1)
            assert(agent:why().text:find(" is in "))
          else
            refused = refused + 1
            assert(message:find("save") or message:find("a message's name"), message)
            assert.same(good, agent:save())
          end
        end
        assert((refused == 0) == (path[#path] == "data"), table.concat(path, "."))
      end
    end)

    it("is refused with the field's name", function()
      local agent, world = full_agent()
      for _, case in ipairs {
        { { "format" }, NIL, "it has no format" },
        { { "format" }, 99, "the save has format 99" },
        { { "state" }, 1, "state must be a name" },
        { { "state" }, "p", 'cannot rest in the parent "p"' },
        { { "clock" }, 1, "clock must be a time" },
        { { "entered" }, "999999999999", 'out of range: "entered"' },
        { { "paused" }, NIL, "paused must be a boolean" },
        { { "params", "n" }, "1\0", "params.n must be a boolean or a number" },
        { { "params", 1 }, 1, "params.(a key) must be a name" },
        { { "requests", 1 }, NIL, "requests must be a list of tables" },
        { { "requests", 1, "name" }, "work", 'it has twice the request "work"' },
        { { "changes", 1, "priority" }, NAN, "changes.priority must be a whole number" },
      } do
        local save = damage(agent:save(), case[1], case[2])
        refuses(case[3], agent.restore, agent, save)
        refuses(case[3], world.spawn, world, machine, nil, { saved = save })
      end
      refuses("a save must be a table, not string", agent.restore, agent, "save")
      refuses("the options must be a table, not boolean", agent.restore, agent, agent:save(), true)
      assert.equal(1, #world:agents())
    end)
  end)
end)
