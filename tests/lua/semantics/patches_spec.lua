-- Saves and reloads into a machine that has changed, and saves made at awkward moments.
local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

local function losses(lost)
  local words = {}
  for index, loss in ipairs(lost) do
    words[index] = (loss.layer and loss.layer .. "." or "") .. loss.what .. ":" .. loss.name
  end
  return table.concat(words, " ")
end

local function patched(make, edit)
  local definition = make()
  if edit then
    edit(definition)
  end
  return scene(definition)
end

-- The three ways into a changed machine. Each returns the new scene and the losses.
local WAYS = {}

function WAYS.restore(old, new)
  new.calls()
  return new, losses(new.agent:restore(old.agent:save(), { lenient = true }))
end

function WAYS.spawn(old, new)
  local lost
  new.agent:remove { exit = false }
  new.agent, lost =
    new.world:spawn(new.machine, new.owner, { saved = old.agent:save(), lenient = true })
  assert.is_true(not lost[1] or lost[1].agent == new.agent)
  return new, losses(lost)
end

function WAYS.world(old, new)
  new.agent:remove { exit = false }
  local function owner()
    return new.owner
  end
  local report = new.world:restore(old.world:save(), { machines = { new.machine }, owner = owner })
  new.agent = new.world:agents()[1]
  return new, losses(report.lost)
end

local function reload(old, new)
  new.world, new.agent, old.owner.note = old.world, old.agent, new.owner.note
  local report = old.world:reload(old.machine, new.machine)
  return new, losses(report.lost)
end

local function npc()
  local rules = { { to = "flee", when = "hp < 20", steady = 6 } }
  return {
    name = "npc",
    start = "intro",
    params = { hp = 10, unused = 0 },
    subsets = { shy = {} },
    requests = { hide = {} },
    states = {
      intro = { transit = "idle" },
      town = { start = "idle", history = true, states = { idle = { rules = rules }, shop = {} } },
      flee = {},
    },
  }
end

local function half_way()
  local s = patched(npc)
  s.tick(30)
  s.agent:set("hp", 11)
  s.agent:set("unused", 1)
  s.agent:set_subset("shy")
  s.agent:request("hide")
  return s
end

local function rules_of(definition)
  return definition.states.town.states.idle.rules
end

for name, load in pairs(WAYS) do
  describe("after a patch, through " .. name .. ",", function()
    local function after(edit, old)
      return load(old or half_way(), patched(npc, edit))
    end

    it("nothing is lost if nothing has changed", function()
      local s, lost = after()
      assert.same({ "", "", "idle", "flee" }, { lost, s.calls(), s.tick(29), s.tick() })
    end)

    it(
      "a parameter, subset, request, previous state or history that is gone is reported",
      function()
        local s, lost = after(function(d)
          d.params, d.subsets, d.requests = { hp = 0, unused = false }, nil, nil
          d.states.hello, d.states.intro, d.start = d.states.intro, nil, "hello"
          d.states.town.history = nil
        end)
        assert.equal("previous:intro param:unused subset:shy history:town request:hide", lost)
        assert.same({ "default", "", 11 }, { s.agent:subset(), s.endings(), s.agent:get("hp") })
        assert.is_nil(s.agent:previous())
      end
    )

    it("a steady count follows its rule, and never passes to another", function()
      local s, lost = after(function(d)
        table.insert(rules_of(d), 1, { to = "flee", when = "hp < 15", steady = 4 })
      end)
      assert.same({ "", "idle", "flee" }, { lost, s.tick(29), s.tick() })
      s, lost = after(function(d)
        rules_of(d)[1].when = "hp < 15"
      end)
      assert.same({ "steady:flee", "idle", "flee" }, { lost, s.tick(59), s.tick() })
      s, lost = after(function(d)
        d.states.run_away, d.states.flee, rules_of(d)[1].to = {}, nil, "run_away"
      end)
      assert.same({ "steady:flee", "idle" }, { lost, s.tick(59) })
    end)

    it("an agent whose state is gone enters start, with no exit", function()
      local old = half_way()
      old.agent:change("shop")
      local s, lost = after(function(d)
        d.states.town, d.states.intro = nil, {}
      end, old)
      assert.equal("state:idle history:town parent:town steady:flee change:shop", lost)
      assert.same({ "+intro", "intro", 0 }, { s.calls(), s.agent:state(), s.agent:time() })
    end)

    it("an agent whose state has become a parent enters it", function()
      local s, lost = after(function(d)
        d.states.town.states.idle = { start = "yawn", states = { yawn = {} } }
      end)
      assert.matches("^state:idle", lost)
      assert.equal("+idle +yawn", s.calls())
    end)

    it("a parent that has another name now is reported, since its time is lost", function()
      local s, lost = after(function(d)
        d.states.city, d.states.town = d.states.town, nil
      end)
      assert.same({ "parent:town", "+city" }, { lost:match("parent:%a+"), s.calls() })
    end)

    it("a new parent gets its enter", function()
      local s, lost = after(function(d)
        d.states.land, d.states.town = { start = "town", states = { town = d.states.town } }, nil
      end)
      assert.same({ "", "+land", 3 }, { lost, s.calls(), s.agent:time() })
    end)
  end)
end

local function rename_everything(d)
  local idle = d.states.town.states.idle
  idle.rules = { { to = "run_away", when = "health < 20", steady = 6 } }
  d.name, d.start, d.params = "villager", "hello", { health = 0, unused = 0 }
  d.subsets, d.requests = { timid = {} }, { cower = {} }
  d.states = {
    hello = {},
    run_away = {},
    city = { start = "loiter", history = true, states = { loiter = idle } },
  }
  d.renamed = {
    machine = "npc",
    states = { intro = "hello", flee = "run_away", town = "city", idle = "loiter" },
    params = { hp = "health" },
    subsets = { shy = "timid" },
    requests = { hide = "cower" },
  }
end

describe("renamed things are kept by", function()
  local ways = { world = WAYS.world, reload = reload }
  ways["a restore that is not lenient"] = function(old, new)
    new.agent:restore(old.agent:save())
    return new, ""
  end
  for name, load in pairs(ways) do
    it(name, function()
      local s, lost = load(half_way(), patched(npc, rename_everything))
      local agent = s.agent
      assert.same({ "", "", "cower" }, { lost, s.calls(), s.active() })
      assert.same(
        { "hello", "timid", 11 },
        { agent:previous(), agent:subset(), agent:get("health") }
      )
      assert.same({ "loiter", "run_away" }, { s.tick(29), s.tick() })
    end)
  end
end)

describe("a steady count", function()
  local function insert_a_rule(d)
    table.insert(rules_of(d), 1, { to = "flee", when = "hp < 15", steady = 4 })
  end

  it("follows its rule through a reload", function()
    local s = reload(half_way(), patched(npc, insert_a_rule))
    assert.same({ "idle", "flee" }, { s.tick(29), s.tick() })
  end)

  it("is matched by position in a save that has no fingerprint", function()
    local saved, s = half_way().agent:save(), patched(npc, insert_a_rule)
    saved.steady[1].fingerprint = nil
    s.agent:restore(saved)
    assert.same({ "idle", "flee" }, { s.tick(9), s.tick() })
  end)

  it("goes to each of two equal rules once", function()
    local function twice(d)
      rules_of(d)[2] = { to = "flee", when = "hp < 20", steady = 5 }
    end
    local old = patched(npc, twice)
    old.tick(30)
    local s = reload(old, patched(npc, twice))
    assert.same({ "idle", "flee" }, { s.tick(19), s.tick() })
  end)
end)

describe("a run", function()
  local function quest()
    local function run(_, agent)
      agent:wait_for("open")
      return "b"
    end
    return { states = { a = { run = run, restartable = true }, b = {} } }
  end
  local ways = { restore = WAYS.restore, world = WAYS.world, reload = reload }

  for name, load in pairs(ways) do
    it("that was waiting gets its message after " .. name, function()
      for _, dt in ipairs { 0.1, 0 } do
        local old = patched(quest)
        old.tick(1, dt)
        old.agent:send("open")
        assert.equal("b", load(old, patched(quest)).tick())
      end
    end)

    it("that had not started gets it too, after " .. name, function()
      local old = patched(quest)
      old.agent:send("open")
      assert.equal("b", load(old, patched(quest)).tick())
    end)
  end

  it("that had failed stays over after a restore, and starts again after a reload", function()
    local old = scene { name = "failing", states = { a = { run = h.fails } } }
    old.tick()
    old.agent:restore(old.agent:save())
    old.tick()
    assert.equal("a.run", old.errors())
    local s = reload(old, scene { states = { a = { run = h.returns("b") }, b = {} } })
    assert.equal("b", s.tick())
  end)
end)

describe("a reload", function()
  it("enters each new parent, outermost first, and starts its time", function()
    local old = scene { states = { p = { start = "a", states = { a = {} } } } }
    old.tick(10)
    local inner = { start = "a", states = { a = {} }, rules = { { to = "b", after = 0.3 } } }
    local p = { start = "inner", states = { inner = inner } }
    local s =
      reload(old, scene { states = { b = {}, outer = { start = "p", states = { p = p } } } })
    assert.same({ "+outer +inner", 1 }, { s.calls(), s.agent:time() })
    assert.same({ "a", "b" }, { s.tick(2), s.tick() })
  end)
end)

describe("layers", function()
  local function limb(name, edit)
    local definition = { name = name, start = "up", states = { up = {}, down = {} } }
    for state, fields in pairs(definition.states) do
      fields.enter, fields.exit = h.notes("+" .. name .. "." .. state), h.notes("-" .. name)
    end
    if edit then
      edit(definition)
    end
    local machine = lode.machine(definition)
    return machine
  end

  local function body(layers, renamed)
    local s = scene { renamed = renamed, states = { a = { layers = layers }, b = {} } }
    s.calls()
    return s
  end

  local function arm_and_leg_down()
    local s = body { limb("arm"), limb("leg") }
    s.agent:layer("arm"):change("down")
    s.agent:layer("leg"):change("down")
    s.tick(2)
    return s
  end

  it("are matched by name in a reload: one that is gone stops, and a new one starts", function()
    local old, new = arm_and_leg_down(), body { limb("tail"), limb("leg") }
    local leg = old.agent:layer("leg")
    local s, lost = reload(old, new)
    assert.same({ "layer:arm", "-arm +tail.up" }, { lost, s.calls() })
    assert.same({ true, "down", 0.2 }, { leg == s.agent:layer("leg"), leg:state(), leg:time() })
  end)

  it("are matched by name in a lenient restore, where no exit runs", function()
    for _, load in pairs(WAYS) do
      local s, lost = load(arm_and_leg_down(), body { limb("tail"), limb("leg") })
      assert.same({ "layer:arm", "+tail.up" }, { lost, s.calls() })
      assert.equal("down", s.agent:layer("leg"):state())
    end
  end)

  it("that are gone make a restore that is not lenient refuse", function()
    local s = body { limb("leg") }
    assert.error_matches(function()
      s.agent:restore(arm_and_leg_down().agent:save())
    end, 'layer "arm"')
  end)

  it("can be renamed, and report their own losses", function()
    for _, load in ipairs { reload, WAYS.restore } do
      local leg = limb("leg", function(d)
        d.states.down = nil
      end)
      local s, lost =
        load(arm_and_leg_down(), body({ limb("wing"), leg }, { layers = { arm = "wing" } }))
      assert.equal("leg.state:down", lost)
      assert.same({ "down", "up" }, { s.agent:layer("wing"):state(), s.agent:layer("leg"):state() })
      assert.matches("%+leg.up$", s.calls())
    end
  end)

  it("cannot be saved, restored or reloaded by themselves", function()
    local s = arm_and_leg_down()
    local arm, saved = s.agent:layer("arm"), s.agent:save()
    assert.matches("layer", select(2, pcall(arm.save, arm)))
    assert.matches("layer", select(2, pcall(arm.restore, arm, saved)))
    local _, message = pcall(s.world.reload, s.world, arm:machine(), limb("arm"))
    assert.matches("runs only as a layer", message)
  end)
end)

describe("a save in a handler", function()
  local saved
  local function save(_, agent)
    saved = saved or agent:save()
  end
  local function copy_of(definition)
    return scene(definition, { saved = saved })
  end
  before_each(function()
    saved = nil
  end)

  it("holds an ending that has not been told, with the job's exit", function()
    local function worker()
      local function stop(owner, agent)
        agent:cancel("work")
        save(owner, agent)
      end
      return {
        requests = { work = { kind = "job", exit = "a", duration = 100 } },
        on = { stop = stop },
        states = { a = { to = "busy" }, busy = { tags = "work", to = "a" } },
      }
    end
    local s = scene(worker())
    s.ask("work")
    s.agent:call("stop")
    local copy = copy_of(worker())
    assert.same(
      { s.endings(), s.tick(), s.endings() },
      { copy.endings(), copy.tick(), copy.endings() }
    )
    assert.equal("a", copy.agent:state())
  end)

  it("holds each enter that is still to come, and no other", function()
    for where, rest in pairs { p = "+b", b = "" } do
      local function nested()
        local p = { start = "b", states = { b = {} } }
        local holder = where == "p" and p or p.states.b
        holder.enter = save
        return { states = { a = { transit = "p" }, p = p } }
      end
      saved = nil
      scene(nested()).tick()
      assert.equal(rest, copy_of(nested()).spawning)
    end
  end)

  it("holds the enter of an agent that the handler has just spawned", function()
    local function breeder()
      local function breed(owner, agent)
        save(owner, agent:world():spawn(agent:machine(), owner))
      end
      return { on = { breed = breed }, states = { a = {} } }
    end
    scene(breeder()).agent:call("breed")
    assert.equal("+a", copy_of(breeder()).spawning)
  end)

  it("starts the layers that the move had not started yet", function()
    local Arm =
      lode.machine { name = "arm", start = "up", states = { up = { enter = h.notes("up") } } }
    local function armed()
      return { states = { a = { transit = "b" }, b = { enter = save, layers = { Arm } } } }
    end
    scene(armed()).tick()
    local copy = copy_of(armed())
    assert.same({ "up", true }, { copy.spawning, copy.agent:layer("arm"):running() })
  end)

  it("is refused in the exit of a move, and allowed in the exit of a removal", function()
    local s = scene {
      name = "failing",
      states = { a = { transit = "b", exit = save }, b = { exit = save } },
    }
    s.tick()
    assert.same({ "a.exit", true }, { s.errors(), saved == nil })
    s.agent:remove()
    assert.equal("b", saved.state)
  end)
end)

describe("a patch", function()
  local function world_ways(test)
    return function()
      test(WAYS.world)
      test(reload)
    end
  end

  local function cues(...)
    local timeline = {}
    for index, cue in ipairs { ... } do
      timeline[index] = { tonumber(cue:sub(2)), h.notes(cue:sub(1, 1)) }
    end
    return scene { states = { a = { timeline = timeline } } }
  end

  -- What fires after a patch at 5 s, and what is lost.
  local function fired(load, before, ...)
    before.tick(5, 1)
    local s, lost = load(before, cues(...))
    s.tick(20, 1)
    return s.calls() .. "|" .. lost
  end

  it(
    "that retimes cues repeats none, and fires one that is overdue",
    world_ways(function(load)
      assert.equal("C B|", fired(load, cues("A2", "B7", "C9"), "A8", "B12", "C1"))
    end)
  )

  it(
    "that changes the number of cues matches them by time, and lists the timeline",
    world_ways(function(load)
      assert.equal("M B|timeline:a", fired(load, cues("A2", "B7"), "N1", "A2", "M6", "B7"))
      assert.equal("B|timeline:a", fired(load, cues("A2", "X3", "B7"), "A8", "B7"))
      assert.equal("B N|timeline:a", fired(load, cues("A2", "B7"), "A2", "B3", "N9"))
      assert.equal("N|timeline:a", fired(load, cues(), "M1", "N9"))
      assert.equal("|timeline:a", fired(load, cues("A7")))
    end)
  )

  it(
    "that adds a cue to a state that waits to resume repeats none",
    world_ways(function(load)
      local function parking(timeline)
        local a = { resume = true, timeline = timeline }
        return scene { states = { a = a, b = { seconds = 9, transit = "a" } } }
      end
      local A, B, C = { 1, h.notes("A") }, { 2, h.notes("B") }, { 7, h.notes("C") }
      local old = parking { A, B, C }
      old.tick(5, 1)
      old.agent:change("b")
      old.tick(1, 1)
      local s, lost = load(old, parking { { 6, h.notes("N") }, C, B, A })
      s.tick(20, 1)
      assert.same({ "timeline:a", "-b +a N C" }, { lost, s.calls() })
    end)
  )

  it(
    "that changes defaults reaches the parameters that were never set",
    world_ways(function(load)
      local function tuned(value, options)
        local params = { untouched = value, set = value, spawned = value }
        return scene({ params = params, states = { a = {} } }, options)
      end
      local old = tuned(1, { params = { spawned = 1 } })
      old.agent:set("set", 1)
      local agent = load(old, tuned(2)).agent
      assert.same({ 2, 1, 1 }, { agent:get("untouched"), agent:get("set"), agent:get("spawned") })
    end)
  )

  it(
    "maps a renamed message, and lists one that nothing can take",
    world_ways(function(load)
      local old = scene { states = { a = { on = { ring = "b", knock = "b" } }, b = {} } }
      for _, message in ipairs { "ring", "knock", "never_taken" } do
        old.agent:send(message, nil, 0.15)
      end
      local renamed = { messages = { ring = "bell" } }
      local s, lost =
        load(old, scene { renamed = renamed, states = { a = { on = { bell = "b" } }, b = {} } })
      assert.same({ "message:knock", "b" }, { lost, s.tick(3) })
    end)
  )

  local function orc(dead)
    return scene { states = { a = { transit = dead and "dead" }, dead = dead } }
  end
  local function corpse()
    local s = orc { final = true, start = "rotting", states = { rotting = {} } }
    s.tick(2)
    s.calls()
    return s
  end

  it(
    "that removes a leaf leaves the agent in its ancestor, which is not entered again",
    world_ways(function(load)
      local s, lost = load(corpse(), orc { final = true, start = "bones", states = { bones = {} } })
      assert.same({ "state:rotting", "bones" }, { lost, s.agent:state() })
      assert.is_nil(s.calls():find("dead"))
    end)
  )

  it("that removes a top-level final state brings nobody back to life", function()
    local old, new, world = corpse(), orc(), lode.world()
    local expected = { { what = "agent", id = 1, name = "dead" } }
    local report = world:restore(old.world:save(), { machines = { new.machine } })
    assert.same({ { agents = 0, lost = expected }, {} }, { report, world:agents() })
    assert.error_matches(function()
      new.agent:restore(old.agent:save(), { lenient = true })
    end, 'had ended in the final state "dead"')
    assert.same(expected, old.world:reload(old.machine, new.machine).lost)
    assert.is_false(old.agent:alive())
  end)

  it("that removes a machine is refused, unless it is among the `dropped`", function()
    local s, world = orc(), lode.world()
    local Cat = lode.machine { name = "cat", start = "a", states = { a = {} } }
    s.world:spawn(Cat, { "tom" }):memory().foe = s.agent
    local saved, options = s.world:save(), { machines = { Cat } }
    function options.owner(id, name)
      return name .. id
    end
    assert.error_matches(function()
      world:restore(saved, options)
    end, 'dropped = { "scene" }')
    options.dropped = { "scene" }
    local lost = { { what = "machine", id = 1, name = "scene" } }
    assert.same({ agents = 1, lost = lost }, world:restore(saved, options))
    assert.same({ "cat2", false }, { world:agent(2):owner(), world:agent(2):memory().foe:alive() })
  end)
end)

describe("a reload with a list", function()
  local function make(name, state, fields)
    fields = fields or {}
    fields.name, fields.start, fields.states = name, state, { [state] = {} }
    local machine = lode.machine(fields)
    return machine
  end

  it("matches machines by name or by former name, and leaves the others alone", function()
    local world, Rat = lode.world(), make("rat", "old")
    for _, machine in ipairs { make("cat", "old"), make("dog", "old"), Rat } do
      world:spawn(machine)
    end
    local Cat, Hound = make("cat", "new"), make("hound", "old", { renamed = { machine = "dog" } })
    world:spawn(Cat)
    collectgarbage()
    local report = world:reload { Hound, Cat, make("unused", "new") }
    assert.same({ 3, "state:old" }, { report.agents, losses(report.lost) })
    for id, machine in ipairs { Cat, Hound, Rat, Cat } do
      assert.equal(machine, world:agent(id):machine())
    end
  end)

  it("refuses names that it cannot tell apart, a lone layer, and what is no machine", function()
    local world = lode.world()
    world:spawn(make("cat", "a", { layers = { make("tail", "a") } }))
    world:spawn(make(nil, "door"))
    world:spawn(make(nil, "lamp"))
    local hash = world:hash()
    for words, list in pairs {
      ['two different machines are called "machine"'] = { make("cat", "b"), make(nil, "lamp") },
      ['two different machines are called "cat"'] = { make("cat", "b"), make("cat", "c") },
      ["runs only as a layer"] = { make("tail", "b") },
      ["item 1 is string"] = { "cat" },
    } do
      assert.matches(words, select(2, pcall(world.reload, world, list)), 1, true)
      assert.equal(hash, world:hash())
    end
  end)
end)

describe("an `enter` that fails in a restore or a reload", function()
  local Old = lode.machine { start = "old", states = { old = {} } }
  local Broken = lode.machine { start = "new", states = { new = { enter = h.fails } } }
  local function with_old_agent(world)
    return world:spawn(Old):world()
  end
  local function each_load(on_error, check)
    local reloaded, restored =
      lode.world { on_error = on_error }, lode.world { on_error = on_error }
    check(reloaded, with_old_agent(reloaded):reload { Broken })
    check(
      restored,
      restored:restore(with_old_agent(lode.world()):save(), { machines = { Broken } })
    )
  end

  it("goes to on_error, and the report is returned", function()
    local errors = 0
    each_load(function()
      errors = errors + 1
    end, function(world, report)
      assert.equal("state:old", losses(report.lost))
      world:tick(1)
    end)
    assert.equal(2, errors)
  end)

  it("is otherwise raised by the next tick alone, which is played", function()
    for _, on_error in ipairs {
      false,
      function(message)
        error(message)
      end,
    } do
      each_load(on_error or nil, function(world, report)
        assert.equal("state:old", losses(report.lost))
        world:spawn(Old)
        assert.matches('state "new", enter.*boom', select(2, pcall(world.tick, world, 1)))
        world:tick(1)
        assert.equal(2, world:ticks())
      end)
    end
  end)
end)

describe("a waiting run that is not restartable", function()
  local function errand(pay, renamed)
    local function run(owner, agent)
      owner.note(pay)
      agent:wait_for(renamed and "box" or "parcel")
      owner.note(pay .. " done")
      return "b"
    end
    return scene { renamed = renamed, states = { a = { run = run }, b = {} } }
  end
  local function waiting()
    local s = errand("old")
    s.tick()
    s.calls()
    return s
  end

  it("cannot be saved or copied, but can be hashed", function()
    local s = waiting()
    for _, call in ipairs { { s.agent, "save" }, { s.world, "save" }, { s.world, "snapshot" } } do
      local _, message = pcall(call[1][call[2]], call[1])
      assert.matches('scene #1: .*state "a".*`steps`.*`restartable = true`', message)
    end
    assert.equal(16, #s.world:hash())
  end)

  it("goes on with its old code after a reload, and gets a renamed message", function()
    local s, lost = reload(waiting(), errand("new", { messages = { parcel = "box" } }))
    collectgarbage()
    s.tick()
    s.agent:send("box")
    assert.same({ "", "b", "old done -a +b" }, { lost, s.tick(), s.calls() })
  end)

  it("in a stored save begins again, and is listed", function()
    local saved, s = errand("old").agent:save(), errand("new")
    saved.format, saved.clock = 1, "1000"
    assert.equal("run:a", losses(s.agent:restore(saved, { lenient = true })))
    s.tick()
    assert.equal("new", s.calls())
  end)
end)
