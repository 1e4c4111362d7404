-- Cooldowns, actions, weights, `resume`, `defer` and `replaying`.
local lode = require "lodestate"
local timings = require "support.timings"

local mark, words = timings.mark, timings.words

timings.each(describe, "a cooldown", function(scene)
  it("is not used up by a move, and tells how long it has left", function()
    local s = scene {
      params = { rest = 0.45, cooling = lode.cooldown("rest") },
      states = {
        a = { rules = { { to = "b", when = "cooling" } } },
        b = { rules = { { to = "c" } } },
        c = { rules = { { to = "d" } } },
        d = { when = "not cooling" },
      },
    }
    assert.equal(0, s.agent:left("cooling"))
    s.agent:set("cooling", true)
    assert.equal("c 0.25", words(s.tick(2), s.agent:left("cooling")))
    s.moves()
    s.tick(3)
    assert.equal("c>d@0.45 0", words(s.moves(), s.agent:left("cooling")))
  end)

  it("is not used up by a when function that reads it", function()
    local function cooling(_, agent)
      return agent:get("cooling")
    end
    local s = scene {
      params = { cooling = lode.cooldown(1) },
      states = { a = { rules = { { to = "b", when = cooling } } }, b = {} },
    }
    s.agent:set("cooling", true)
    assert.equal("b 0.9", words(s.tick(), s.agent:left("cooling")))
  end)

  it("shares left with triggers, but with no other parameter", function()
    local s = scene { params = { t = lode.trigger(math.huge), n = 1 }, states = { a = {} } }
    s.agent:set("t", true)
    assert.equal(math.huge, s.agent:left("t"))
    assert.error_matches(function()
      s.agent:left("n")
    end, "not a trigger or a cooldown")
  end)
end)

timings.each(describe, "an action", function(scene)
  local function acting(action, name)
    local function enter(owner, _, data)
      owner.note("got:" .. tostring(data))
    end
    return scene {
      name = name,
      start = "p",
      states = {
        p = { start = "a", states = { a = { on = { go = { to = "q", action = action } } } } },
        q = { start = "b", states = { b = { enter = enter } } },
        c = {},
      },
    }
  end

  it("runs between the last exit and the first enter, with the move's data", function()
    local s = acting(function(owner, _, data)
      owner.note("act:" .. data)
    end)
    s.agent:send("go", 7)
    s.tick()
    assert.equal("-a -p act:7 +q +b got:7", s.calls())
  end)

  it("replaces the data with any result but nil, which names no state", function()
    for _, result in ipairs { "c", false } do
      local s = acting(function()
        return result
      end)
      s.agent:send("go", 7)
      assert.equal("b", s.tick())
      assert.equal("got:" .. tostring(result), s.marks())
      assert.equal(result, s.agent:data())
    end
  end)

  it("runs only for the rule that wins", function()
    local s = scene {
      states = {
        a = { rules = { { to = "b", action = mark "one" }, { to = "b", action = mark "two" } } },
        b = {},
      },
    }
    s.tick()
    assert.equal("one@0", s.marks())
  end)

  it("counts as an exit: a save is refused in it, and after its error the move goes on", function()
    local s = acting(function(_, agent)
      agent:save()
    end, "failing")
    s.agent:send("go", 7)
    assert.equal("b a.action got:7", words(s.tick(), s.errors(), s.marks()))
  end)
end)

timings.each(describe, "a weight", function(scene)
  local function chooser(options)
    return scene({
      params = { rage = 1, armed = true },
      on = { again = "a" },
      states = {
        a = {
          rules = {
            { to = "x", weight = 3, after = 0.05 },
            { to = "y", weight = "rage", after = 0.05 },
            { to = "z", weight = 4, when = "armed", after = 0.05, priority = -1 },
          },
        },
        x = {},
        y = {},
        z = {},
      },
    }, options)
  end

  local function picks(s, count)
    local list = {}
    for index = 1, count do
      list[index] = s.send("again")
    end
    return table.concat(list)
  end

  local function share(text, letter)
    return select(2, text:gsub(letter, "")) / #text
  end

  it("draws among the weighted rules of the list that could move", function()
    local s = chooser()
    local all = picks(s, 2000)
    assert.near(3 / 8, share(all, "x"), 0.04)
    assert.near(1 / 8, share(all, "y"), 0.04)
    s.agent:set("armed", false)
    all = picks(s, 2000)
    assert.near(3 / 4, share(all, "x"), 0.04)
    assert.equal(0, share(all, "z"))
  end)

  it("of 0 turns the rule off, even if it is alone", function()
    local s = scene {
      params = { n = 0 },
      states = { a = { rules = { { to = "b", weight = "n" } } }, b = {} },
    }
    assert.equal("a off", words(s.tick(), s.agent:why().candidates[1].verdict))
    s.agent:set("n", 0.1)
    assert.equal("b", s.tick())
  end)

  it("leaves out rules without a weight, and those of other lists", function()
    for seed = 1, 10 do
      local s = scene({
        rules = { { to = "x", weight = 1 }, { to = "y", unless = "done" } },
        states = { a = { rules = { { to = "y", weight = 99 } } }, x = { tags = "done" }, y = {} },
      }, { seed = seed })
      assert.equal("x", s.tick())
    end
  end)

  it("follows the seed, or else the id", function()
    assert.equal(picks(chooser(), 30), picks(chooser { seed = 1 }, 30))
    assert.not_equal(picks(chooser(), 30), picks(chooser { seed = 2 }, 30))
  end)

  it("uses splitmix64, which the layers share", function()
    local part = lode.machine { name = "part", start = "x", states = { x = {} } }
    local s = scene({ layers = { part }, states = { a = {} } }, { seed = 0 })
    -- The first two outputs from the seed 0 are 0xE220A8397B1DCDAF and 0x6E789E6AA1B965F4.
    assert.near(0xE220A839 / 2 ^ 32, s.agent:random(), 2 ^ -32)
    assert.near(0x6E789E6A / 2 ^ 32, s.agent:layer("part"):random(), 2 ^ -32)
  end)

  it("advances the generator only by its move", function()
    local s, other = chooser(), scene { states = { a = {} } }
    s.agent:why()
    s.tick(5)
    s.agent:why()
    other.agent:random()
    assert.equal(other.agent:random(), s.agent:random())
  end)

  it("has its chance in why, which also tells the winner", function()
    for seed = 1, 8 do
      local rules = { { to = "x", weight = 3 }, { to = "y", weight = 1 } }
      local s = scene({ states = { a = { rules = rules }, x = {}, y = {} } }, { seed = seed })
      local why = s.agent:why()
      local first, second = why.candidates[1], why.candidates[2]
      assert.equal("0.75 0.25", words(first.chance, second.chance))
      assert.matches("75%", why.text, 1, true)
      assert.equal(first.verdict == "moves" and "outranked" or "moves", second.verdict)
      assert.equal(first.verdict == "moves" and "x" or "y", s.tick())
    end
  end)
end)

timings.each(describe, "resume", function(scene)
  local function worker(edit)
    local hands = lode.machine {
      name = "hands",
      start = "empty",
      states = {
        empty = { on = { draw = "sword" } },
        sword = {
          timeline = { { 0.35, mark "shine" } },
          defer = "wipe",
          on = { sheathe = "clean" },
        },
        clean = { on = { wipe = mark "wiped" } },
      },
    }
    local definition = {
      start = "work",
      requests = { t = {} },
      on = {
        stun = "stunned",
        back = "work",
        child = "dig",
        shifted = { to = "work", offset = 0.9 },
      },
      states = {
        work = {
          resume = true,
          start = "walk",
          layers = { hands },
          timeline = { { 0, mark "begin" }, { 0.45, mark "tired" } },
          states = {
            walk = { seconds = 0.1, transit = "dig" },
            dig = {
              seconds = 1,
              speed = 2,
              defer = "order",
              timeline = { { 0.1, mark "early" }, { 0.5, mark "late" } },
              transit = "done",
            },
            done = { final = true, on = { order = mark "order" } },
          },
        },
        stunned = { layers = { hands } },
      },
    }
    if edit then
      edit(definition, definition.states.work)
    end
    local s = scene(definition)
    s.send("draw")
    s.send("order", "wipe")
    s.agent:memory().holes = 3
    s.calls()
    return s
  end

  it("brings back the leaf, times, playheads, cues, memory, kept messages and layers", function()
    local s = worker()
    s.send("stun")
    assert.equal("empty", s.agent:layer("hands"):state())
    s.tick(7)
    s.calls()
    assert.equal("dig", s.send("back"))
    assert.equal("-stunned +work +dig", s.calls())
    assert.equal("0.2 0.4 3", words(s.agent:time(), s.agent:progress(), s.agent:memory().holes))
    assert.equal("sword 0.3", words(s.agent:layer("hands"):state(), s.agent:layer("hands"):time()))
    assert.is_true(s.agent:why().resumed)
    assert.matches("resumed", s.agent:why().text)
    s.tick(4)
    assert.equal("late@1.15 shine@1.15 tired@1.25 order@1.4", s.marks())
    s.send("sheathe")
    assert.equal("wiped@1.5", s.marks())
  end)

  it("brings back a layer's subset", function()
    local subsets = { calm = {} }
    local part = lode.machine { name = "part", start = "x", subsets = subsets, states = { x = {} } }
    local s = scene {
      on = { away = "b", back = "a" },
      states = { a = { resume = true, layers = { part } }, b = {} },
    }
    s.agent:layer("part"):set_subset("calm")
    s.send("away")
    s.send("back")
    assert.equal("calm", s.agent:layer("part"):subset())
  end)

  it("brings back busy, and ignores offset", function()
    local s = worker()
    s.agent:busy(1)
    s.send("stun")
    s.moves()
    s.send("shifted")
    s.tick(12)
    assert.equal("stunned>dig@0.3 dig>done@1.3", s.moves())
  end)

  it("is reached through start, and through history", function()
    for _, history in ipairs { false, true } do
      local s = worker(function(definition, work)
        definition.on.back = "life"
        definition.states.work = nil
        definition.states.life = {
          start = history and "nap" or "work",
          history = history,
          states = { work = work, nap = {} },
        }
      end)
      s.send("stun")
      assert.equal("dig 0.2", words(s.send("back"), s.agent:time()))
    end
  end)

  it("starts afresh after finishing, at a child, or when it restarts itself", function()
    local function is_fresh(s)
      return s.marks():find("begin") and not s.agent:memory().holes and s.agent:is("hands.empty")
    end
    local s = worker()
    s.tick(5)
    s.send("stun")
    s.send("back")
    assert.is_true(is_fresh(s))
    s = worker()
    s.send("stun")
    s.send("child")
    assert.is_true(is_fresh(s))
    s.tick(6)
    assert.not_matches("order", s.marks())
    s = worker()
    s.send("back")
    assert.is_true(is_fresh(s))
  end)

  it("takes a leaf as finished only if it has seconds or a transit, and is no loop", function()
    for time, a in pairs {
      [0.1] = { seconds = 0.1 },
      [0.3] = {},
      [0.4] = { seconds = 0.1, loop = true },
      [0.5] = { seconds = 9 },
    } do
      a.resume = true
      local s = scene { on = { away = "b", back = "a" }, states = { a = a, b = {} } }
      s.tick(math.max(2, math.floor(time * 10 + 0.5) - 1))
      s.send("away")
      s.send("back")
      assert.equal(words(time), words(s.agent:time()))
    end
  end)

  it("keeps no scoped messages, steady counts, waiting run or requests of layers", function()
    local states = { x = {}, y = { tags = "far" } }
    local part =
      lode.machine { name = "part", start = "x", requests = { far = {} }, states = states }
    local s = scene {
      on = { away = "b", back = "a", ping = mark "ping" },
      states = {
        a = {
          resume = true,
          layers = { part },
          run = function(owner, agent)
            owner.note("top")
            agent:wait(9)
          end,
          rules = { { to = "c", when = "true", steady = 0.35 } },
        },
        b = {},
        c = {},
      },
    }
    s.agent:send("ping", nil, { delay = 0.45, scoped = true })
    s.agent:request("part.far")
    s.tick(2)
    s.send("away")
    s.send("back")
    assert.same({}, s.agent:layer("part"):requests())
    s.moves()
    s.tick(4)
    assert.equal("top top a>c@0.65", words(s.marks(), s.moves()))
  end)

  it("inside another keeps its own place when the outer one starts afresh", function()
    local s = worker(function(_, work)
      work.states.dig.resume = true
    end)
    s.send("stun")
    s.send("child")
    assert.equal("0.2 3", words(s.agent:time(), s.agent:memory().holes))
    assert.is_true(s.agent:is("hands.empty"))
    s.tick(4)
    assert.matches("^begin@0.3 late@0.45 order@0.7", s.marks())
  end)
end)

timings.each(describe, "defer", function(scene)
  local function note_data(owner, _, data)
    owner.note(data)
  end

  it("keeps messages, and offers them oldest first, before new ones", function()
    local s = scene {
      on = { one = note_data, two = note_data },
      states = { a = { defer = { "one", "two" }, seconds = 0.15, transit = "b" }, b = {} },
    }
    s.agent:send("two", 1)
    s.agent:send("one", 2)
    s.agent:send("one", 3, 0.15)
    s.tick()
    assert.same({ "two", "one" }, s.agent:why().kept)
    assert.matches("keeps two, one", s.agent:why().text)
    s.tick()
    assert.equal("-a +b 1 2 3", s.calls())
  end)

  it("lets the entries from the leaf up to that state take them first", function()
    local s = scene {
      start = "p",
      params = { ready = false },
      on = { m = mark "machine" },
      states = {
        p = {
          start = "a",
          defer = "m",
          on = { m = { to = "c", when = "ready" } },
          states = { a = { on = { m = mark "leaf", go = "b" } }, b = {} },
        },
        c = {},
      },
    }
    assert.equal("b leaf@0", words(s.send("m", "go", "m"), s.marks()))
    s.tick(3)
    s.agent:set("ready", true)
    assert.equal("c ", words(s.tick(), s.marks()))
  end)

  it("offers them only when no decision moves the agent", function()
    local s = scene {
      states = {
        a = { defer = "m", on = { go = "b" } },
        b = { on = { m = mark "b" }, rules = { { to = "c" } } },
        c = { on = { m = mark "c" } },
      },
    }
    s.send("m", "go")
    assert.equal("c@0", s.marks())
  end)

  it("asks a when function again, as a rule would", function()
    local s
    local function is_ready()
      return s.owner.ready
    end
    s =
      scene { states = { a = { defer = "m", on = { m = { to = "b", when = is_ready } } }, b = {} } }
    s.send("m")
    s.tick(3)
    s.owner.ready = true
    assert.equal("b", s.tick())
  end)

  it("asks a table again at the moment when a parameter changes", function()
    local s = scene {
      params = { ready = false },
      states = { a = { defer = "m", on = { m = { to = "b", when = "ready" } } }, b = {} },
    }
    local function make_ready()
      s.agent:set("ready", true)
    end
    local states = { x = { timeline = { { 0.25, make_ready } } } }
    s.world:spawn(lode.machine { start = "x", states = states }, {})
    s.send("m")
    s.tick(2)
    assert.equal("a>b@0.25", s.moves())
  end)

  it("drops one that is neither taken nor deferred", function()
    local s = scene {
      states = {
        a = { defer = "m", on = { go = "b" } },
        b = { on = { go = "c" } },
        c = { on = { m = "a" } },
      },
    }
    assert.equal("c", s.send("m", "go", "go"))
    local why = s.agent:why()
    assert.equal("nil m unhandled", words(why.kept, why.lost[1].name, why.lost[1].verdict))
  end)

  it("gives them to a run that waits", function()
    local function run(owner, agent)
      owner.note(select(2, agent:wait_for("m")))
    end
    local s = scene { states = { a = { defer = "m", on = { go = "b" } }, b = { run = run } } }
    s.agent:send("m", "kept")
    s.send("go")
    assert.equal("kept", s.marks())
  end)

  it("keeps at most 256, and why lists the next as lost", function()
    local s = scene { on = { m = note_data, go = "b" }, states = { a = { defer = "m" }, b = {} } }
    for index = 1, 257 do
      s.agent:send("m", index)
    end
    s.tick()
    local why = s.agent:why()
    assert.equal(256, #why.kept)
    assert.matches("256", why.lost[1].text)
    s.send("go")
    assert.matches("^1 2 .* 255 256$", s.marks())
  end)

  it("is for each layer, which loses them when it stops", function()
    local states = { x = { defer = "m", on = { go = "y" } }, y = { on = { m = mark "layer" } } }
    local part = lode.machine { name = "part", start = "x", states = states }
    local s =
      scene { on = { m = mark "outer", again = "a" }, states = { a = { layers = { part } } } }
    s.send("m")
    s.send("go")
    assert.equal("outer@0 layer@0.1", s.marks())
    s.send("again", "m", "again", "go")
    assert.equal("outer@0.2", s.marks())
  end)

  it("drops a scoped message when the agent moves", function()
    local s = scene { on = { m = mark "m", go = "b" }, states = { a = { defer = "m" }, b = {} } }
    s.agent:send("m", nil, { scoped = true })
    s.send("m")
    s.send("go")
    assert.equal("m@0.1", s.marks())
  end)

  it("lets a broadcast reach a paused agent", function()
    local s = scene { states = { a = { defer = "m" } } }
    s.agent:pause()
    s.world:broadcast("m")
    s.agent:resume()
    s.tick()
    assert.same({ "m" }, s.agent:why().kept)
  end)
end)

describe("replaying", function()
  it("tells whether this tick, or between ticks the next, has been played before", function()
    local world, seen = lode.world(), {}
    local function update(_, agent)
      seen[#seen + 1] = tostring(agent:world():replaying())
    end
    world:spawn(lode.machine { start = "a", states = { a = { update = update } } }, {})
    world:tick(0.1)
    local snapshot, hash = world:snapshot(), world:hash()
    world:tick(0.1)
    world:tick(0.1)
    assert.is_false(world:replaying())
    world:rewind(snapshot)
    assert.equal(hash, world:hash())
    world:tick(0.1)
    world:rewind(snapshot)
    for _, expected in ipairs { true, true, false } do
      assert.equal(expected, world:replaying())
      world:tick(0.1)
    end
    assert.equal("false false false true true true false", table.concat(seen, " "))
  end)
end)
