-- Times from expressions, playheads and their speed, loops, `at`, `offset` and fades.
local lode = require "lodestate"
local timings = require "support.timings"

local mark, words = timings.mark, timings.words

timings.each(describe, "a time from an expression", function(scene)
  it("can be seconds, after, steady, or the time of a cue or a window", function()
    local s = scene {
      params = { n = 0.25, go = true },
      states = {
        a = { seconds = "n", transit = "b", timeline = { { "n / 2", mark "cue" } } },
        b = { rules = { { to = "c", after = "n * 2" } } },
        c = { rules = { { to = "d", when = "go", steady = "n + 0.01" } } },
        d = { windows = { w = { "n", "n + 0.11" } }, rules = { { to = "e", when = "has 'w'" } } },
        e = { windows = { w = { 0, "n" } }, rules = { { to = "f", when = "not has 'w'" } } },
        f = {},
      },
    }
    s.tick(20)
    assert.equal("a>b@0.25 b>c@0.75 c>d@1.01 d>e@1.26 e>f@1.51", s.moves())
    assert.equal("cue@0.125", s.marks())
  end)

  it("is live, so enter or the host can set it, even while the agent sleeps", function()
    local function lengthen(_, agent)
      agent:set("n", 50)
    end
    local s = scene {
      params = { n = 0 },
      states = { a = { enter = lengthen, seconds = "n", transit = "b" }, b = {} },
    }
    assert.equal("a", s.tick(3))
    s.agent:set("n", 0.45)
    s.tick(3)
    assert.equal("a>b@0.45", s.moves())
  end)

  it("counts as 0 if it is negative or NaN, and is cut to its limit", function()
    for _, source in ipairs { "n - 5", "n / n" } do
      local s = scene { params = { n = 0 }, states = { a = { seconds = source } } }
      assert.is_true(s.agent:why().finished)
    end
    local s = scene {
      params = { n = math.huge },
      states = { a = { seconds = "n", speed = "n", rules = { { to = "b", at = "n" } } }, b = {} },
    }
    local why = s.agent:why()
    assert.equal("1000000 1000", words(why.length, why.playhead.speed))
    assert.same({ expression = "n", result = math.huge, value = 1e9 }, why.cut[2])
    assert.matches("n is inf, and counts as 1000", why.text, 1, true)
    s.tick(2, 600000)
    assert.equal("a>b@1000000", s.moves())
  end)

  it("is read once for a trigger, when that is set", function()
    local s = scene { params = { n = 0.35, t = lode.trigger("n") }, states = { a = {} } }
    s.agent:set("t", true)
    s.agent:set("n", 9)
    s.tick(3)
    assert.equal("true 0.05", words(s.agent:get("t"), s.agent:left("t")))
    s.tick()
    assert.equal("false 0", words(s.agent:get("t"), s.agent:left("t")))
  end)

  it("works in a layer, which shares the agent's parameters", function()
    local arm = lode.machine {
      name = "arm",
      start = "x",
      params = { n = 9, haste = 1 },
      states = { x = { speed = "haste", timeline = { { "n", mark "hit" } } } },
    }
    local s = scene { params = { other = 0 }, layers = { arm }, states = { a = {} } }
    s.tick()
    s.agent:set("n", 0.4)
    s.agent:set("haste", 2)
    s.tick(3)
    assert.equal("hit@0.25", s.marks())
  end)
end)

timings.each(describe, "a playhead", function(scene)
  it("runs at the product of the speeds from the machine down", function()
    local s = scene {
      speed = 2,
      start = "p",
      states = {
        p = {
          start = "a",
          speed = 1.5,
          timeline = { { 0.3, mark "outer" } },
          states = {
            a = { speed = 2, seconds = 1.5, transit = "b", timeline = { { 0.3, mark "inner" } } },
          },
        },
        b = {},
      },
    }
    s.tick(3)
    assert.equal("inner@0.05 outer@0.1", s.marks())
    assert.equal("a>b@0.25", s.moves())
  end)

  it("of a layer inherits no speed, and may have its own", function()
    local function part(name, speed)
      local states = { x = { timeline = { { 0.2, mark(name) } } } }
      return lode.machine { name = name, speed = speed, start = "x", states = states }
    end
    local s =
      scene { speed = 4, states = { a = { layers = { part("plain"), part("slow", 0.5) } } } }
    s.tick(5)
    assert.equal("plain@0.2 slow@0.4", s.marks())
  end)

  it("keeps progress when speed changes, and jumps when seconds does", function()
    local s = scene { params = { v = 1, n = 1 }, states = { a = { seconds = "n", speed = "v" } } }
    s.tick(4)
    s.agent:set("v", 3)
    assert.equal("0.4", words(s.agent:progress()))
    s.tick()
    s.agent:set("n", 2)
    assert.equal("0.35", words(s.agent:progress()))
    s.agent:set("v", 0)
    s.tick(50)
    assert.equal("0.35 nil", words(s.agent:progress(), s.agent:why().length))
  end)

  it("leaves time, dt, after, steady, busy, waits, delays and triggers on the clock", function()
    local total = 0
    local s = scene {
      speed = 10,
      params = { go = true, t = lode.trigger(0.25) },
      on = { late = mark "late" },
      states = {
        a = {
          update = function(_, _, dt)
            total = total + dt
          end,
          rules = { { to = "b", after = 0.2 } },
        },
        b = { rules = { { to = "c", when = "go", steady = 0.2 } } },
        c = {
          enter = function(_, agent)
            agent:busy(0.2)
          end,
          transit = "d",
        },
        d = {
          run = function(_, agent)
            agent:wait(0.2)
          end,
          transit = "e",
        },
        e = {},
      },
    }
    s.agent:send("late", nil, 0.15)
    s.agent:set("t", true)
    s.tick()
    assert.equal("0.1 0.1 0.15", words(s.agent:time(), total, s.agent:left("t")))
    s.tick(8)
    assert.equal("a>b@0.2 b>c@0.4 c>d@0.6 d>e@0.8", s.moves())
    assert.equal("late@0.15", s.marks())
  end)

  it("follows pauses and set_speed", function()
    local s = scene { states = { a = { speed = 2, seconds = 1, transit = "b" }, b = {} } }
    s.agent:set_speed(2)
    s.tick()
    s.agent:pause_for(0.3)
    s.tick(6)
    assert.equal("a>b@0.55", s.moves())
  end)

  it("gives the lesser of its own progress and that of a timed busy", function()
    local s = scene { states = { a = { seconds = 1, speed = 2 } } }
    s.agent:busy(0.4)
    s.tick(2)
    assert.equal("0.4", words(s.agent:progress()))
    s.agent:busy(0.8)
    assert.equal("0.2", words(s.agent:progress()))
  end)

  it("fires each cue once, in written order if a time is an expression", function()
    local timeline = { { "n", mark "first" }, { 0.1, mark "second" }, { 0.5, mark "third" } }
    local s = scene { params = { n = 0.25 }, states = { a = { timeline = timeline } } }
    s.tick(3)
    s.agent:set("n", 0.4)
    s.tick(3)
    assert.equal("first@0.25 second@0.25 third@0.5", s.marks())
  end)

  it("goes to a twin in seconds", function()
    local s = scene {
      requests = { walk = { twins = { a = "b" } } },
      states = {
        a = { seconds = 9, speed = 2 },
        b = {
          tags = "walk",
          seconds = 1,
          timeline = { { 0.3, mark "past" }, { 0.5, mark "ahead" } },
        },
      },
    }
    s.tick(2)
    s.ask("walk", 2)
    assert.equal("0.4 0.6 ahead@0.3", words(s.agent:time(), s.agent:progress(), s.marks()))
  end)

  it("does not add up rounding, however often an equal speed is set", function()
    local s = scene { params = { v = 1 / 3 }, states = { a = { speed = "v", seconds = 1000 } } }
    for _ = 1, 300 do
      s.agent:set("v", 1 / 3)
      s.tick(1, 1 / 7000)
    end
    s.tick(1, 3 - 300 / 7000)
    assert.equal(1, s.agent:why().playhead.seconds)
  end)
end)

timings.each(describe, "a loop", function(scene)
  it("repeats cues and windows, and is no move", function()
    local s = scene {
      states = {
        a = {
          seconds = 0.25,
          loop = true,
          timeline = { { 0, mark "start" }, { 0.25, mark "end" } },
          windows = { w = { 0.04, 0.06 } },
        },
      },
    }
    s.tick(3)
    assert.equal("start@0 end@0.25 start@0.25", s.calls())
    assert.equal("0.3 0.2 true", words(s.agent:time(), s.agent:progress(), s.agent:has("w")))
    assert.equal("", s.moves())
  end)

  local function walker(extra)
    local a =
      { seconds = 0.25, loop = true, rules = { { to = "b", when = "go", finished = true } } }
    a.on = extra
    return scene { params = { go = false }, states = { a = a, b = {} } }
  end

  it("is finished at the end of each pass, for that moment", function()
    local s = walker()
    s.tick(3)
    s.agent:set("go", true)
    s.tick(3)
    assert.equal("a>b@0.5", s.moves())
  end)

  it("is not finished while something else keeps it, and progress ignores that", function()
    local s = walker()
    s.agent:set("go", true)
    s.agent:busy(0.6)
    s.tick(2)
    assert.equal("0.8", words(s.agent:progress()))
    s.tick(7)
    assert.equal("a>b@0.75", s.moves())
  end)

  it("returns to 0 before a message that is due at that moment", function()
    local s = walker {
      look = function(owner, agent)
        owner.note(words(agent:progress()))
      end,
    }
    s.agent:send("look", nil, 0.25)
    s.tick(3)
    assert.equal("0", s.marks())
  end)

  it("lets a request leave at the end of a pass", function()
    local s = scene {
      requests = { t = {} },
      states = { a = { seconds = 0.25, loop = true, to = "b" }, b = { tags = "t" } },
    }
    s.tick(3)
    s.agent:request("t")
    s.tick(3)
    assert.equal("a>b@0.5", s.moves())
  end)

  it("keeps the end of a pass for the decision after a hit stop", function()
    local function hit_stop(_, agent)
      agent:pause_for(0.1)
    end
    local a = { seconds = 0.25, loop = true, timeline = { { 0.25, hit_stop } } }
    a.rules = { { to = "b", finished = true } }
    local s = scene { states = { a = a, b = {} } }
    s.tick(5)
    assert.equal("a>b@0.35", s.moves())
  end)

  it("does not repeat a pass that is shorter than 1 ms of the clock", function()
    local s = scene {
      params = { v = 1000 },
      states = { a = { seconds = 0.5, speed = "v", loop = true, timeline = { { 0, mark "go" } } } },
    }
    s.tick(2)
    assert.equal("go@0", s.marks())
    s.agent:set("v", 4)
    s.tick(2)
    assert.equal("go@0.2 go@0.325", s.marks())
  end)

  it("keeps exact time over many passes, while nothing watches it", function()
    local s = scene { states = { a = { seconds = 0.7, speed = 0.3, loop = true } } }
    s.tick(1, 701)
    assert.equal(words(0.3 / 0.7), words(s.agent:progress()))
  end)
end)

timings.each(describe, "at", function(scene)
  local function clip(loop)
    local a = { seconds = 1, loop = loop, rules = { { to = "b", when = "go", at = 0.25 } } }
    return scene { params = { go = false }, states = { a = a, b = {} } }
  end

  it("waits for a point of the leaf's seconds, and ignores busy", function()
    local s = clip()
    s.agent:set("go", true)
    s.agent:busy()
    s.tick()
    local candidate = s.agent:why().candidates[1]
    assert.equal("waits", candidate.verdict)
    assert.matches("at 0.25", candidate.text, 1, true)
    s.tick(2)
    assert.equal("a>b@0.25", s.moves())
  end)

  it("stays true afterwards, but in a loop only at that moment of each pass", function()
    for moves, loop in pairs { ["a>b@0.4"] = false, ["a>b@1.25"] = true } do
      local s = clip(loop)
      s.tick(4)
      s.agent:set("go", true)
      s.tick(10)
      assert.equal(moves, s.moves())
    end
  end)

  it("is not missed by a fast playhead, or by a when function", function()
    local function later(_, agent)
      return agent:time() > 0.1
    end
    local a =
      { seconds = 1, speed = 7, loop = true, rules = { { to = "b", when = later, at = 0.4 } } }
    local s = scene { states = { a = a, b = {} } }
    s.tick(1, 1)
    assert.equal("a>b@0.2", s.moves())
  end)

  it("moves to a cue that is within a microsecond after it", function()
    local a = { seconds = 1, timeline = { { 0.2500005, mark "foot" } } }
    a.rules = { { to = "b", at = 0.25 } }
    local s = scene { states = { a = a, b = {} } }
    s.tick(3)
    assert.matches("^foot@0.25", s.marks())
  end)
end)

timings.each(describe, "offset", function(scene)
  local function target()
    local timeline = { { 0, mark "0" }, { 0.5, mark "half" }, { 0.55, mark "on" } }
    return { seconds = 1, timeline = timeline }
  end

  it("starts the leaf at that point, from a rule, a table or a change", function()
    for _, way in ipairs { "rule", "table", "change" } do
      local s = scene {
        states = {
          a = {
            rules = way == "rule" and { { to = "b", offset = 0.5 } } or nil,
            on = { go = { to = "b", offset = "1 / 2" } },
          },
          b = target(),
        },
      }
      if way == "change" then
        s.agent:change("b", nil, { offset = 0.5 })
      end
      s.send(way == "table" and "go" or "nothing")
      assert.equal("0.1 0.6 on@0.05", words(s.agent:time(), s.agent:progress(), s.marks()), way)
    end
  end)

  it("works in a change of a machine that has nothing else of the kind", function()
    local s = scene { states = { a = {}, b = { seconds = 1, transit = "c" }, c = { seconds = 1 } } }
    s.tick()
    s.agent:change("b", nil, { offset = 0.75 })
    s.tick(3)
    assert.equal("a>b@0.1 b>c@0.35 0.05", words(s.moves(), s.agent:progress()))
  end)

  it("leaves parents and layers at 0", function()
    local states = { x = { timeline = { { 0, mark "layer" } } } }
    local s = scene {
      states = {
        a = { on = { go = { to = "p", offset = 0.5 } } },
        p = {
          start = "b",
          timeline = { { 0, mark "parent" } },
          layers = { lode.machine { name = "part", start = "x", states = states } },
          states = { b = target() },
        },
      },
    }
    s.send("go")
    assert.equal("parent@0 layer@0 on@0.05", s.marks())
  end)

  it("reads the old leaf's progress, once", function()
    local s = scene {
      params = { n = 1 },
      states = {
        a = { seconds = 2, on = { back = { to = "b", offset = "n - progress()" } } },
        b = { seconds = 1 },
      },
    }
    s.tick(6)
    s.send("back")
    s.agent:set("n", 0)
    assert.equal("0.8", words(s.agent:progress()))
  end)

  it("moves to a cue that is within a microsecond after it", function()
    local s =
      scene { states = { a = { rules = { { to = "b", offset = 0.4999995 } } }, b = target() } }
    s.tick()
    assert.equal("on@0.05", s.marks())
  end)

  it("is refused in a change if it is out of range", function()
    local s = scene { states = { a = {} } }
    for key, value in pairs { offset = 1.5, fade = -1 } do
      assert.error_matches(function()
        s.agent:change("a", nil, { [key] = value })
      end, key .. " must be from 0")
    end
    s.tick()
    assert.equal("", s.moves())
  end)
end)

timings.each(describe, "a fade", function(scene)
  local function fader()
    return scene {
      params = { n = 0.4, v = 2 },
      on = {
        plain = "c",
        faded = { to = "b", fade = "n" },
        soft = "soft",
        hard = { to = "soft", fade = 0 },
        choose = { to = "chooser", fade = 0.4 },
        again = { to = "again", fade = 0.4 },
      },
      states = {
        a = { seconds = 2, speed = "v", timeline = { { 0.5, mark "late" } } },
        b = {},
        c = {},
        soft = { fade = 0.2 },
        chooser = { rules = { { to = "b" } } },
        again = { rules = { { to = "b", fade = 0.2 } } },
      },
    }
  end

  it("moves at once, and gives the old leaf as it would be at its last speed", function()
    local s = fader()
    s.tick(2)
    assert.is_nil(s.agent:fading())
    assert.equal("b", s.send("faded"))
    s.agent:set("v", 9)
    s.agent:set("n", 9)
    assert.equal("a 0.75 0.3 0.3", words(s.agent:fading()))
    assert.equal(
      "a 0.75 0.3",
      words(s.agent:why().fade.from, s.agent:why().fade.weight, s.agent:why().fade.left)
    )
    assert.matches("fading from a", s.agent:why().text)
    s.tick(3)
    assert.equal("nil ", words(s.agent:fading(), s.marks()))
  end)

  it("has a default on the state that is entered, which a move can replace", function()
    local s = fader()
    s.tick()
    s.send("soft")
    assert.equal("a 0.5 0.2 0.2", words(s.agent:fading()))
    s.send("hard")
    assert.is_nil(s.agent:fading())
  end)

  it("is replaced or ended by the next move", function()
    local s = fader()
    s.tick()
    s.send("faded")
    s.send("soft")
    assert.equal("b 0.5 1 0.2", words(s.agent:fading()))
    s.send("plain")
    assert.is_nil(s.agent:fading())
  end)

  it("keeps its source past a leaf that was never seen", function()
    for message, weight in pairs { choose = 0.75, again = 0.5 } do
      local s = fader()
      s.tick()
      assert.equal("b", s.send(message))
      assert.equal(words("a", weight, 0.2, 0.2), words(s.agent:fading()))
    end
  end)

  it("comes from a change, and runs on the agent's clock", function()
    local s = scene { states = { a = { seconds = 1 }, b = {} } }
    s.tick()
    s.agent:change("b", nil, { fade = 0.4 })
    s.agent:set_speed(2)
    s.tick()
    assert.equal("a 0.5 0.3 0.3", words(s.agent:fading()))
  end)

  it("goes on round an old loop", function()
    local s = scene {
      states = {
        a = { seconds = 0.25, loop = true, rules = { { to = "b", after = 0.2, fade = 1 } } },
        b = {},
      },
    }
    s.tick(3)
    assert.equal("a 0.9 0.2 0.3", words(s.agent:fading()))
  end)

  it("can be tested by a guard, for which its end is a stop", function()
    local s = scene {
      states = {
        a = { rules = { { to = "b", after = 0.1, fade = 0.25 } } },
        b = { rules = { { to = "c", when = "not fading()" } } },
        c = {},
      },
    }
    s.tick(2)
    assert.matches("fading() = true", s.agent:why().text, 1, true)
    s.tick(2)
    assert.equal("a>b@0.1 b>c@0.35", s.moves())
  end)

  it("belongs to one layer", function()
    local states = { x = { seconds = 0.1, transit = "y" }, y = { fade = 0.2 } }
    local arm = lode.machine { name = "arm", start = "x", states = states }
    local s = scene { layers = { arm }, states = { a = {} } }
    s.tick(2)
    assert.equal("nil x 0.5 1 0.2", words(s.agent:fading(), s.agent:layer("arm"):fading()))
  end)
end)
