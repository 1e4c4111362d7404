-- Playheads, fades, random numbers, kept messages and parked states in saves, rewinds and patches.
local lode = require "lodestate"
local random = require "model.random"
local timings = require "support.timings"

local has_json, json = pcall(require, "cjson")

local mark, words = timings.mark, timings.words

local MESSAGES = { "stun", "back", "draw", "wipe", "coin", "turn", "quest", "nap", "pick" }

local function note_data(owner, agent, data)
  agent:memory().count = (agent:memory().count or 0) + 1
  owner.note(words(data, agent:memory().count))
end

local function busy_world(timing)
  local fingers = lode.machine {
    name = "fingers",
    start = "open",
    states = {
      open = { seconds = 0.3, transit = "shut" },
      shut = { seconds = 0.2, transit = "open" },
    },
  }
  local hands = lode.machine {
    name = "hands",
    start = "empty",
    params = { haste = 1 },
    states = {
      empty = { defer = "wipe", on = { draw = { to = "sword", offset = 0.3, fade = 0.4 } } },
      sword = {
        resume = true,
        seconds = 0.7,
        loop = true,
        speed = "haste",
        layers = { fingers },
        timeline = { { 0.35, mark "shine" } },
        on = { wipe = note_data, draw = "empty" },
      },
    },
  }
  local function cool(_, agent, data)
    agent:set("cooling", true)
    return data or words(agent:random())
  end
  return lode.machine {
    name = "worker",
    timing = timing,
    start = "work",
    params = { haste = 1, length = 0.5, cooling = lode.cooldown("length") },
    on = { stun = "stunned", back = "work", quest = "quest", nap = "nap", pick = "pick" },
    states = {
      work = {
        resume = true,
        speed = "haste",
        start = "walk",
        layers = { hands },
        timeline = { { "length * 4", mark "tired" } },
        states = {
          walk = {
            seconds = "length",
            loop = true,
            defer = "coin",
            timeline = { { "length / 2", mark "foot" } },
            rules = { { to = "dig", when = "not cooling", at = 0.75, fade = 0.3, action = cool } },
          },
          dig = {
            resume = true,
            seconds = 1,
            transit = "walk",
            on = { coin = note_data, turn = { to = "dig", offset = "1 - progress()" } },
          },
        },
      },
      pick = { rules = { { to = "work", weight = 2 }, { to = "quest", weight = "haste" } } },
      nap = { fade = 0.5, layers = { hands }, rules = { { to = "pick", when = "not fading()" } } },
      stunned = { seconds = 0.25, transit = "pick", defer = { "coin", "nap" } },
      quest = {
        resume = true,
        transit = "work",
        steps = { mark "go", { times = 3, { wait_for = "coin" }, note_data, { wait = 0.2 } } },
      },
    },
  }
end

-- Each way leaves the game as it should have been. It gives the world to go on with.
local WAYS = {}

function WAYS.nothing(world)
  return world
end

function WAYS.save(world, machine, owner)
  local fresh = lode.world()
  local function owner_of()
    return owner
  end
  local saved = has_json and json.decode(json.encode(world:save())) or world:save()
  assert.same({}, fresh:restore(saved, { machines = { machine }, owner = owner_of }).lost)
  return fresh
end

function WAYS.rewind(world, _, owner)
  local snapshot, note = world:snapshot(), owner.note
  function owner.note() end
  for _, message in ipairs(MESSAGES) do
    world:broadcast(message, "undone")
    world:tick(0.13)
  end
  world:rewind(snapshot)
  owner.note = note
  return world
end

function WAYS.reload(world, _, _, timing)
  assert.same({}, world:reload({ busy_world(timing) }).lost)
  return world
end

local function play(timing, seed, way)
  local rng, log, machine = random(seed), {}, busy_world(timing)
  local owner = {}
  function owner.note(text)
    log[#log + 1] = text
  end
  local world = lode.world()
  world:spawn(machine, owner)
  for tick = 1, 60 do
    local agent = world:agents()[1]
    for _ = 2, rng:number(3) do
      agent:send(rng:pick(MESSAGES), "at " .. tick, { scoped = rng:chance(0.1) })
    end
    if rng:chance(0.2) then
      agent:set(rng:pick { "haste", "length" }, rng:pick { 0.3, 0.7, 1, 2 })
    elseif rng:chance(0.1) then
      agent:change("dig", nil, { offset = 0.5, fade = 0.25 })
    end
    world = way(world, machine, owner, timing)
    world:tick(rng:pick { 0.05, 0.1, 1 / 60, 0.25 })
    agent = world:agents()[1]
    owner.note(words(agent:state(), agent:progress(), agent:layer("hands"):state(), agent:fading()))
    owner.note(world:hash())
  end
  return log
end

timings.each(describe, "playback", function(scene, timing)
  for _, way in ipairs { "save", "rewind", "reload" } do
    it("goes on the same after a " .. way .. " before every tick", function()
      for seed = 1, way == "reload" and 4 or 12 do
        assert.same(play(timing, seed, WAYS.nothing), play(timing, seed, WAYS[way]))
      end
    end)
  end

  -- Plays the old definition, and gives the scenes and losses of a restore and of a reload.
  local function patch(make, edit, before)
    local results = {}
    for index, way in ipairs { "restore", "reload" } do
      local old, definition = scene(make()), make()
      before(old)
      edit(definition)
      local new = scene(definition)
      local lost = way == "restore" and new.agent:restore(old.agent:save(), { lenient = true })
        or old.world:reload(old.machine, new.machine).lost
      results[index] = way == "restore" and new or old
      results[index].calls()
      results[index].lost = lost[1] and lost[#lost].what .. ":" .. lost[#lost].name or ""
    end
    return ipairs(results)
  end

  it("keeps the playhead in seconds, and takes the new definition's numbers", function()
    for progress, speeds in pairs { [0.3] = { 2 }, [0.25] = { false, 3 }, [0.45] = { 2, 5 } } do
      local function make()
        return { states = { a = { seconds = 1, speed = speeds[1] or nil } } }
      end
      local function edit(definition)
        definition.states.a = { seconds = 2, speed = speeds[2] }
      end
      for _, s in
        patch(make, edit, function(old)
          old.tick(2)
        end)
      do
        s.tick(speeds[2] and 1 or 2)
        assert.equal(words(progress), words(s.agent:progress()))
      end
    end
  end)

  it("ends a fade whose source a patch has removed", function()
    local function make()
      return { states = { a = { seconds = 0.1, transit = "b" }, b = { fade = 9 } } }
    end
    local function edit(definition)
      definition.start, definition.states.a = "b", nil
    end
    for _, s in
      patch(make, edit, function(old)
        old.tick(2)
        assert.equal("a", (old.agent:fading()))
      end)
    do
      assert.is_nil(s.agent:fading())
    end
  end)

  local function leave_in_y(old)
    old.tick(2)
    old.send("away")
  end

  local function parking()
    local states = { x = { seconds = 0.1, transit = "y" }, y = {} }
    return {
      on = { away = "b", back = "a" },
      states = { a = { resume = true, start = "x", states = states }, b = {} },
    }
  end

  it("loses a place to resume at that no longer fits, as history", function()
    local function lose_leaf(definition)
      definition.states.a.states = { x = {} }
    end
    local function lose_resume(definition)
      definition.states.a.resume, definition.states.a.states.x = nil, {}
    end
    for _, edit in ipairs { lose_leaf, lose_resume } do
      for _, s in patch(parking, edit, leave_in_y) do
        assert.equal("history:a x", words(s.lost, s.send("back")))
      end
    end
  end)

  it("resumes at a leaf that has been renamed", function()
    local function edit(definition)
      definition.states.a.states, definition.renamed = { x = {}, z = {} }, { states = { y = "z" } }
    end
    for _, s in patch(parking, edit, leave_in_y) do
      assert.equal(" z 0.2", words(s.lost, s.send("back"), s.agent:time()))
    end
  end)

  it("runs no step twice if the wait that a state would resume at is gone", function()
    local function make(second)
      local steps = { mark "pay", { wait = 0.1 }, mark "tell", { wait_for = second or "rat" } }
      return {
        on = { away = "b", back = "a" },
        states = { a = { resume = true, steps = steps }, b = {} },
      }
    end
    local function edit(definition)
      definition.states = make("bat").states
    end
    for _, s in patch(make, edit, leave_in_y) do
      assert.equal("history:a a/bat ", words(s.lost, s.send("back"), s.marks()))
    end
  end)

  it("offers a kept message at once if a patch no longer defers it", function()
    local function make()
      return { on = { m = mark "m" }, states = { a = { defer = "m" } } }
    end
    local function edit(definition)
      definition.states.a = {}
    end
    for _, s in
      patch(make, edit, function(old)
        old.send("m")
      end)
    do
      s.tick()
      assert.matches("^m@", s.marks())
    end
  end)

  it("keeps a table's action in a save that is made before its move", function()
    local saved
    local function make()
      local states = { x = { on = { go = { to = "y", action = mark "act" } } }, y = {} }
      local function save(_, agent)
        saved = saved or agent:save()
      end
      return {
        layers = { lode.machine { name = "part", start = "x", states = states } },
        states = { a = { on = { go = "b" } }, b = { enter = save } },
      }
    end
    scene(make()).send("go")
    local s = scene(make(), { saved = saved })
    s.tick()
    assert.equal("act@0", s.marks())
  end)

  it("keeps its random numbers under another id, unless it is given a seed", function()
    local s = scene { states = { a = { rules = { { to = "a", weight = 1, after = 9 } } } } }
    local saved = s.agent:save()
    local copy = s.world:spawn(s.machine, s.owner, { saved = saved })
    local other = s.world:spawn(s.machine, s.owner, { saved = saved, seed = 7 })
    local number = s.agent:random()
    assert.equal(number, copy:random())
    assert.not_equal(number, other:random())
  end)

  it("is in the hash", function()
    local seen = {}
    local all = { {}, { offset = 0.5 }, { offset = 0.6 }, { fade = 1 }, { fade = 2 } }
    for _, options in ipairs(all) do
      local s = scene { states = { a = {}, b = { seconds = 9 } } }
      s.tick()
      s.agent:change("b", nil, options)
      for _ = 1, 2 do
        assert.is_nil(seen[s.world:hash()])
        seen[s.world:hash()] = true
        s.tick()
      end
    end
  end)
end)
