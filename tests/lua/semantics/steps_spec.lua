-- `steps`: what they do, and what becomes of them in a save or a patch.
local lode = require "lodestate"
local timings = require "support.timings"

local mark, words = timings.mark, timings.words

local function say(word)
  return function(owner)
    owner.note(word)
  end
end

timings.each(describe, "steps", function(scene)
  local function stepping(steps, extra)
    local definition = extra or {}
    local quest = definition.quest or {}
    quest.steps, quest.transit, definition.quest = steps, "done", nil
    definition.start, definition.states = "quest", { quest = quest, done = {}, away = {} }
    definition.on = { leave = "away", back = "quest" }
    return scene(definition)
  end

  it("run in order, with no frame between them", function()
    local s = stepping({
      mark "one",
      mark "two",
      { wait = 0.15 },
      mark "three",
      { wait_for = "go" },
      mark "four",
      { wait_until = "n > 1" },
      mark "five",
    }, { params = { n = 0 } })
    s.tick(2)
    assert.equal("quest/go true", words(s.agent:state(), s.agent:is("quest")))
    s.send("go")
    s.agent:set("n", 2)
    s.tick()
    assert.equal("one@0 two@0 three@0.15 four@0.2 five@0.3", s.marks())
    assert.matches("quest/end>done@0.3$", s.moves())
  end)

  it("wait until a function is true", function()
    local function is_open(owner)
      return owner.is_open
    end
    local s = stepping { { wait_until = is_open } }
    assert.equal("quest/wait_until", s.tick(3))
    s.owner.is_open = true
    assert.equal("done", s.tick())
  end)

  it("give functions the awaited message's data and the round", function()
    local function show(owner, _, data, round)
      owner.note(words(data, round))
    end
    local s = stepping { show, { times = 2, { wait_for = "kill" }, show, show }, show }
    s.agent:send("kill", "rat")
    s.agent:send("kill", "bat")
    assert.equal("done", s.tick())
    assert.equal("nil nil rat 1 rat 1 bat 2 bat 2 bat nil", s.marks())
  end)

  it("end at a function that returns a state", function()
    local function give_up()
      return "away", 7
    end
    local s = stepping { give_up, say "never" }
    assert.equal("away 7 ", words(s.tick(), s.agent:data(), s.marks()))
  end)

  it("repeat one wait, and read the count as it changes", function()
    local s = stepping({ { wait_for = "kill", times = "n" }, say "paid" }, { params = { n = 5 } })
    assert.equal("quest/kill", s.send("kill", "kill"))
    s.agent:set("n", 2)
    assert.equal("done paid", words(s.tick(), s.marks()))
  end)

  it("skip a step whose count is below 1", function()
    for _, times in ipairs { 0, 0.9, "n", "n / n" } do
      local s = stepping({ { times = times, say "never", { wait = 1 } } }, { params = { n = 0 } })
      assert.equal("done ", words(s.tick(), s.marks()))
    end
  end)

  it("count each repeat, and each stay, from 1", function()
    local function round(owner, _, _, number)
      owner.note(number)
    end
    local s = stepping {
      { times = 2, round, { wait_for = "a" } },
      { times = math.huge, round, { wait_for = "b" } },
    }
    s.send("a", "a", "b", "b")
    s.send("back")
    assert.equal("1 2 1 2 3 1", s.marks())
  end)

  it("wait on the playhead, so speed applies", function()
    local s = stepping(
      { { wait = "n" }, mark "up" },
      { params = { n = 0.5 }, quest = { speed = 2 } }
    )
    s.tick()
    assert.equal("0.4", words(s.agent:progress()))
    s.tick(2)
    assert.equal("up@0.25", s.marks())
  end)

  it("lose no message that a later step awaits", function()
    local s = stepping {
      { wait = 0.15, name = "intro" },
      { times = 2, { wait_for = "coin" }, mark "coin", { wait = 0.2 } },
      { wait_for = "exit" },
    }
    s.send("exit", "coin", "coin")
    assert.equal("done coin@0.15 coin@0.35", words(s.tick(5), s.marks()))
  end)

  it("start although the request that led here waits, and keep it waiting to the end", function()
    local s = scene {
      requests = { t = { priority = 50 } },
      states = {
        a = { to = "quest" },
        quest = { to = "b", steps = { mark "one", { wait = 0.25 }, mark "two" } },
        b = { tags = "t" },
      },
    }
    s.agent:request("t")
    assert.equal("b one@0 two@0.25", words(s.tick(3), s.marks()))
  end)

  it("survive an interruption with resume", function()
    local steps =
      { say "pay", { times = 2, { wait_for = "kill" }, { wait = 0.25 } }, mark "reward" }
    local s = stepping(steps, { quest = { resume = true } })
    s.send("kill", "kill")
    s.send("leave")
    s.tick(8)
    s.send("back")
    assert.equal("done pay reward@1.4", words(s.tick(4), s.marks()))
  end)

  describe("in a patched machine", function()
    local function patch(old_steps, messages, new_steps, extra)
      local old = stepping(old_steps)
      old.send((table.unpack or unpack)(messages)) -- luacheck: ignore 113 143
      local saved = old.agent:save()
      local results = {}
      for _, way in ipairs { "restore", "reload" } do
        local new = stepping(new_steps, extra and extra())
        local lost
        if way == "restore" then
          lost = new.agent:restore(saved, { lenient = true })
        else
          old.calls()
          lost, new = old.world:reload(old.machine, new.machine).lost, old
        end
        local state = new.tick()
        new.send("a", "b", "c", "d")
        results[#results + 1] = words(state, lost[1] and lost[1].name, new.marks())
      end
      assert.equal(results[1], results[2])
      return results[1]
    end
    local a, b, c, d =
      { wait_for = "a" }, { wait_for = "b" }, { wait_for = "c" }, { wait_for = "d" }
    local f, g, h = say "f", say "g", say "h"

    it("find their wait by name, among new functions and waits", function()
      assert.equal("quest/b nil h", patch({ f, a, g, b, h }, { "a" }, { d, f, f, a, c, g, b, h }))
    end)

    it("keep the round when the count or the list changes", function()
      local old = { { times = 5, a, f } }
      assert.equal("quest/a nil f g", patch(old, { "a", "a" }, { { times = 3, d, a, f }, g }))
      assert.equal("done nil g", patch(old, { "a", "a" }, { { times = 2, a, f }, g }))
    end)

    it("go on at the first wait not yet passed if theirs is gone", function()
      assert.equal("quest/c quest/b h", patch({ f, a, g, b, c, h }, { "a" }, { f, a, g, c, h }))
      assert.equal("quest/d quest/b h", patch({ f, a, g, b, h }, { "a" }, { f, a, g, d, h }))
    end)

    it("run no function twice, even behind a new wait", function()
      assert.equal("quest/c quest/b h", patch({ f, a, g, b, c, h }, { "a" }, { f, a, d, g, c, h }))
      assert.equal("quest/c quest/b h", patch({ f, a, g, b, c, h }, { "a" }, { d, f, g, c, h }))
    end)

    it("go to the end if no wait is left", function()
      assert.equal("done quest/b ", patch({ f, a, g, b }, { "a" }, { f, a, g }))
    end)

    it("follow a wait that has been renamed", function()
      local function renamed()
        return { renamed = { states = { ["quest/b"] = "quest/d" } } }
      end
      assert.equal("quest/d nil h", patch({ f, a, b, h }, { "a" }, { f, a, d, h }, renamed))
    end)

    it("follow a new name of the state and of the machine, with the count", function()
      local steps = { f, { times = 3, a, g }, h }
      local old = stepping(steps)
      old.send("a", "a")
      local new = scene {
        name = "newer",
        start = "errand",
        renamed = { machine = "scene", states = { quest = "errand" } },
        states = { errand = { steps = steps } },
      }
      new.agent:restore(old.agent:save())
      assert.equal("errand/end g h", words(new.send("a"), new.marks()))
    end)
  end)
end)

describe("a machine whose steps have times", function()
  local function counting(name)
    local states = { quest = { steps = { { wait_for = "kill", times = 2 } } } }
    return lode.machine { name = name, start = "quest", states = states }
  end

  local function holder(layers)
    return lode.machine { start = "a", layers = layers, states = { a = {} } }
  end

  it("cannot run twice in one agent", function()
    local quest = counting("rats")
    assert.error_matches(function()
      holder { quest, { quest, name = "again" } }
    end, "can run only once in an agent")
  end)

  it("can run beside another that has the same states, and shows no parameter", function()
    local machine = holder { counting("rats"), counting("bats") }
    local world = lode.world()
    local agent = world:spawn(machine, {})
    for _, state in ipairs { "quest/kill", "quest/end" } do
      agent:send("kill")
      world:tick(0.1)
      assert.equal(
        words(state, state),
        words(agent:layer("rats"):state(), agent:layer("bats"):state())
      )
    end
    assert.same({}, machine:describe().params)
  end)
end)

describe("why, in steps,", function()
  it("names the message and the round, and leaves out the rules that join the steps", function()
    local steps = { { wait_for = "kill", times = 3 }, { wait_until = "gold > 2" } }
    local states = { go = { steps = steps } }
    local world = lode.world()
    local machine = lode.machine { start = "go", params = { gold = 0 }, states = states }
    local agent = world:spawn(machine, {})
    local function why_after(kills)
      for _ = 1, kills do
        agent:send("kill")
      end
      world:tick(1)
      return (agent:why().text:gsub("^[^\n]*\n", ""))
    end
    assert.matches("\n  the next step is due$", agent:why().text)
    assert.equal(
      "  tick 1: go/kill+1 -> go/kill, as the next step\n"
        .. "  this step waits for the message kill, in round 2 of 3",
      why_after(1)
    )
    assert.matches("this step waits\n  rule %-> go/end +false: gold > 2", why_after(2))
  end)
end)
