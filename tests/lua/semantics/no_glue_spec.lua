-- Ordinary wishes of games, each of which a machine must grant with no helper code.
local lode = require "lodestate"
local timings = require "support.timings"

local mark, words = timings.mark, timings.words

local FRAME = 1 / 60

timings.each(describe, "with no glue", function(scene)
  it("only the wall jump pushes the hero away", function()
    for vx, input in pairs { [5] = { "jump", true }, [0] = { "gripping", false } } do
      local function push(hero)
        hero.vx = 5
      end
      local s = scene {
        start = "wall",
        params = { jump = lode.trigger(), gripping = true },
        states = {
          wall = {
            rules = {
              { to = "air", when = "jump", action = push },
              { to = "air", when = "not gripping" },
            },
          },
          air = {},
        },
      }
      s.agent:set(input[1], input[2])
      assert.equal(words("air", vx), words(s.tick(1, FRAME), s.owner.vx or 0))
    end
  end)

  it("attack speed hurries the arms, and not the legs", function()
    local walk = { seconds = 0.8, loop = true, timeline = { { 0.4, mark "step" } } }
    local swing =
      { seconds = 0.6, speed = "haste", timeline = { { 0.3, mark "strike" } }, transit = "ready" }
    local legs = lode.machine { name = "legs", start = "walk", states = { walk = walk } }
    local arms = lode.machine {
      name = "arms",
      start = "swing",
      params = { haste = 2 },
      states = { swing = swing, ready = {} },
    }
    local s = scene { layers = { legs, arms }, states = { a = {} } }
    s.tick(60, FRAME)
    assert.equal("strike@0.15 step@0.4", s.marks())
  end)

  it("a bar shows what is left of a cooldown", function()
    local function cool(_, agent)
      agent:set("cooling", true)
    end
    local s = scene {
      start = "dashing",
      params = { cooling = lode.cooldown(0.5) },
      states = {
        dashing = { exit = cool, seconds = 0.2, transit = "run" },
        run = { on = { dash = { to = "dashing", when = "not cooling" } } },
      },
    }
    s.tick(24, FRAME)
    assert.equal("0.3", words(s.agent:left("cooling")))
  end)

  it("a swing fades to idle", function()
    local s = scene {
      start = "swing",
      states = { swing = { seconds = 0.5, transit = "idle" }, idle = { fade = 0.4 } },
    }
    s.tick(36, FRAME)
    assert.equal("swing 0.75 1 0.6", words(s.agent:fading()))
  end)

  it("a door turns back from where it is", function()
    local s = scene {
      start = "opening",
      on = { shut = { to = "closing", offset = "1 - progress()" } },
      states = {
        opening = { seconds = 1, transit = "open" },
        open = {},
        closing = { seconds = 1, transit = "closed" },
        closed = {},
      },
    }
    s.tick(18, FRAME)
    s.agent:send("shut")
    s.tick(6, FRAME)
    assert.equal("0.2", words(1 - s.agent:progress()))
    assert.equal("closed", s.tick(12, FRAME))
  end)

  it("a parent comes back from a cutscene with its child and its layer", function()
    local states = { empty = { on = { draw = "sword" } }, sword = {} }
    local s = scene {
      start = "play",
      states = {
        play = {
          resume = true,
          layers = { lode.machine { name = "hands", start = "empty", states = states } },
          start = "stand",
          on = { talk = "cutscene" },
          states = { stand = { on = { duck = "crouch" } }, crouch = {} },
        },
        cutscene = { seconds = 0.2, transit = "play" },
      },
    }
    assert.equal("cutscene", s.send("draw", "duck", "talk"))
    assert.equal("crouch true", words(s.tick(60, FRAME), s.agent:is("hands.sword")))
  end)

  it("a quick enemy strikes half way through its own swing", function()
    local s = scene({
      start = "swing",
      params = { swing_time = 0.6 },
      states = {
        swing = {
          seconds = "swing_time",
          transit = "rest",
          timeline = { { "swing_time / 2", mark "blow" } },
        },
        rest = { seconds = 0.73, transit = "swing" },
      },
    }, { params = { swing_time = 0.27 } })
    assert.equal("rest", s.tick(30, FRAME))
    s.tick(569, FRAME)
    assert.equal(10, select(2, s.marks():gsub("blow", "")))
    assert.same({}, s.machine:check())
  end)

  it("a coin that comes during the banner of the last is counted", function()
    local steps = { { times = math.huge, { wait_for = "coin" }, mark "coin", { wait = 1 } } }
    local s = scene { states = { a = { steps = steps } } }
    s.agent:send("coin")
    s.agent:send("coin")
    s.tick(300, FRAME)
    assert.equal("coin@0 coin@1", s.marks())
  end)

  it("a shot that is simulated three times is heard once", function()
    local function bang(owner, agent)
      if not agent:world():replaying() then
        owner.note("bang")
      end
    end
    local s = scene {
      states = { a = { timeline = { { 0.05, bang } }, seconds = 0.3, transit = "b" }, b = {} },
    }
    local snapshot = s.world:snapshot()
    for _ = 1, 3 do
      s.world:rewind(snapshot)
      s.tick(6, FRAME)
    end
    assert.equal("bang", s.marks())
  end)

  it("the end of the walk's clip does not end the attack", function()
    local s = scene {
      start = "walk",
      on = { order = "attack" },
      states = {
        walk = { seconds = 0.5, loop = true },
        attack = { seconds = 0.5, timeline = { { 0.2, mark "blow" } }, transit = "idle" },
        idle = {},
      },
    }
    s.agent:send("order", nil, 0.5)
    assert.equal("attack blow@0.7", words(s.tick(8), s.marks()))
  end)

  it("three quick presses give the whole combo", function()
    local function swing(next_swing)
      local on = next_swing and { attack = { to = next_swing, when = "has 'over'" } }
      return {
        seconds = 0.3,
        transit = "idle",
        windows = { over = { 0.25 } },
        defer = "attack",
        on = on,
      }
    end
    local s = scene {
      start = "idle",
      states = {
        idle = { on = { attack = "one" } },
        one = swing("two"),
        two = swing("three"),
        three = swing(),
      },
    }
    for _ = 1, 3 do
      s.agent:send("attack")
      s.tick(5, FRAME)
    end
    s.tick(75, FRAME)
    assert.equal("idle>one@0 one>two@0.25 two>three@0.5 three>idle@0.8", s.moves())
  end)

  it("a walk that becomes a run keeps its phase", function()
    local s = scene {
      start = "walk",
      states = {
        walk = {
          seconds = 1,
          loop = true,
          timeline = { { 0.5, mark "foot" } },
          on = { hurry = { to = "run", offset = "progress()" } },
        },
        run = { seconds = 0.5, loop = true, timeline = { { 0.25, mark "foot" } } },
      },
    }
    s.tick(24, FRAME)
    s.agent:send("hurry")
    s.tick(36, FRAME)
    assert.equal("foot@0.45 foot@0.95", s.marks())
  end)
end)
