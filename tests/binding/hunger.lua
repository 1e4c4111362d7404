-- What memory_test.c runs while allocations fail: a scene, acts on it, and a check of what is left.
local lode = ...

local function definition(last_state)
  local function run(owner, agent)
    agent:wait_until(function()
      return owner.is_ready
    end)
    local _, mail = agent:wait_for("mail", 5)
    return "b", { mail }
  end
  local function note(owner, agent, data)
    assert(agent:owner() == owner and (owner.agent_id or agent:id()) == agent:id())
    owner.agent_id, owner.last = agent:id(), { data }
  end
  return {
    name = "hungry",
    start = "p",
    params = { n = 0.1 + 0.2, [last_state] = true },
    requests = { far = { kind = "job", duration = 2, exit = "near" }, near = {} },
    moved = note,
    ended = note,
    on = {
      echo = function(_, _, ...)
        return ...
      end,
      fail = function(_, _, value)
        error(value or "planned")
      end,
      breed = function(_, agent)
        agent:world():spawn(agent:machine(), {}, { data = {} }):request("far", {})
      end,
    },
    states = {
      p = {
        start = "a",
        history = true,
        enter = note,
        exit = note,
        states = {
          a = { tags = "near", to = "b", run = run, restartable = true, split = { "legs" } },
          b = { to = last_state, rules = { { to = "a", when = "n > 0", steady = 9 } } },
        },
      },
      [last_state] = { tags = "far", to = "a", enter = note, when = type },
    },
  }
end

local Old, New = lode.machine(definition("c\0")), lode.machine(definition("d"))
local Plain = lode.machine { start = "a", states = { a = { enter = type, exit = type } } }
local function remembers(_, agent)
  agent:memory().token = agent:token()
end
local function passes()
  return lode.pass
end
local Arm = lode.machine {
  name = "arm",
  start = "a",
  requests = { far = {} },
  on = { echo = passes },
  states = {
    a = { to = "b", enter = remembers, timeline = { { 0.5, remembers } } },
    b = { tags = "far" },
  },
}
local Hero = lode.machine {
  start = "a",
  timing = "exact",
  params = { hit = lode.trigger(0.5) },
  on = { echo = { { to = "b", when = type }, passes } },
  states = {
    a = { layers = { Arm }, windows = { open = { 0 } }, rules = { { to = "b", when = "hit" } } },
    b = { seconds = 0.5, transit = "a", priority = 1 },
  },
}
local world, first, second, save, was_told, unexpected

-- Lua calls it an overflow when its stack cannot grow.
local function is_expected(message)
  return message:find("not enough memory", 1, true)
    or message:find("stack overflow", 1, true)
    or message:find("planned", 1, true)
end

local function on_error(message)
  was_told, unexpected = true, unexpected or not is_expected(message) and message
end

local function observers()
  local all = {}
  for kind in
    ("spawned requested ended message decided moved restored removed ticked"):gmatch("%a+")
  do
    all[kind] = type
  end
  return all
end

local function set_scene()
  world, was_told, unexpected = lode.world { on_error = on_error }, false, nil
  world:observe(observers())
  first, second = world:spawn(Old, {}, { data = {} }), world:spawn(Old, {}, { state = "c\0" })
  world:tick(1)
  first:request("far", {})
  first:send("later", {}, 50)
  save = first:save()
end

local function tick(count)
  for _ = 1, count do
    world:tick(1)
  end
end

local unpack = rawget(table, "unpack") or unpack
local many = {}
for index = 1, 300 do
  many[index] = index
end

local acts = {
  function()
    local other = lode.world { on_error = on_error }
    other:observe(observers())
    other:spawn(New, {})
    other:close()
  end,
  function()
    for _ = 1, 9 do
      world:spawn(New, {}, { params = { n = 1 }, state = "b", subset = "default", data = {} })
    end
    world:spawn(Old, {}, { saved = save })
    assert(#world:agents() == 12)
  end,
  function()
    first:owner().is_ready = true
    world:broadcast("breed")
    tick(1)
    world:broadcast("mail", {})
    tick(5)
  end,
  function()
    world:broadcast("fail")
    second:send(
      "fail",
      setmetatable({}, {
        __tostring = function()
          return "planned"
        end,
      })
    )
    tick(1)
    second:call("fail")
  end,
  function()
    assert(select("#", first:call("echo", unpack(many))) == #many or was_told)
    first:change("c\0", {}, { priority = 1 })
    first:settle()
  end,
  function()
    assert(first:why().candidates[1].name == "far" and #first:route("far") == 2)
    assert(first:requests()[1].data and first:split()[1] and tostring(first) == "hungry #1")
  end,
  function()
    second:restore(first:save())
    first:restore(save)
    assert(second:state() == "a")
  end,
  function()
    assert(#world:reload(Old, New).lost == 1)
    tick(1)
  end,
  function()
    for _, agent in ipairs(world:agents()) do
      agent:remove()
    end
    world:spawn(Old, {})
  end,
  function()
    world:observe { cue = type, sent = type, param = type, layer_started = type, closed = type }
    local hero = world:spawn(Hero, {})
    assert(hero:layer("arm"):agent() == hero and hero:layers()[1] and hero:tags()[1] == "open")
    hero:request("arm.far", {})
    hero:send("echo", {}, { delay = 1.5, scoped = true })
    hero:set_speed(2)
    tick(1)
    hero:call("echo")
    hero:set("hit", true)
    hero:pause_for(0.5)
    hero:change("a", {}, { force = true })
    tick(2)
  end,
}

-- With memory again, every agent is whole, and the world can do all that a new one can.
local function check_scene()
  -- If on_error had no memory in a restore or a reload, the next tick raises the error.
  local is_clean, late = pcall(tick, 1)
  assert(is_clean or is_expected(late), late)
  assert(not unexpected, unexpected)
  tick(1)
  for _, agent in ipairs(world:agents()) do
    assert(agent:owner() and agent:is(agent:why().state))
    agent:restore(agent:save())
    agent:remove()
  end
  assert(tostring(world) == "world (agents: 0)")
  local agent = world:spawn(Old, { is_ready = true })
  tick(1)
  agent:send("mail", "letter")
  tick(1)
  assert(agent:state() == "b" and agent:data()[1] == "letter")
  assert(not unexpected, unexpected)
  world, first, second, save = nil, nil, nil, nil
end

local function give_world()
  return world, Plain
end

return set_scene, check_scene, give_world, acts
