local h = require "support.handlers"
local scene = require "support.scene"

local function cue(seconds, word, state)
  return { seconds, h.notes(word, state) }
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(a, machine)
    machine = machine or {}
    machine.timing, machine.states = timing, { a = a, b = {} }
    return scene(machine)
  end

  describe(("timelines, with %s timing:"):format(timing), function()
    it("a cue fires once, when the state has been active that long", function()
      local s = with { timeline = { cue(0.2, "strike") } }
      s.tick()
      assert.equal("", s.calls())
      s.tick()
      assert.equal("strike", s.calls())
      s.tick(5)
      assert.equal("", s.calls())
    end)

    it("cues fire by time, then from the outermost state inwards, then as written", function()
      local leaf = { timeline = { cue(0.2, "3"), cue(0.1, "1"), cue(0.2, "4") } }
      local s =
        with { start = "c", states = { c = leaf }, timeline = { cue(0.3, "5"), cue(0.2, "2") } }
      s.tick(1, 9)
      assert.equal("1 2 3 4 5", s.calls())
    end)

    it("a cue gets the owner and the agent, and may return a state with data", function()
      local s
      local function strike(owner, agent)
        assert(owner == s.owner and agent == s.agent)
        return "b", 7
      end
      s = with { timeline = { { 0.1, strike } } }
      assert.same({ "b", 7 }, { s.tick(), s.agent:data() })
    end)

    it("leaving the state cancels the rest, and entering it again starts over", function()
      local s = with { timeline = { cue(0.1, "one"), cue(0.3, "two") } }
      s.tick()
      s.agent:change("a")
      s.tick(2)
      s.agent:change("b")
      s.tick(5)
      assert.equal("one -a +a one -a +b", s.calls())
    end)

    it("a parent's cues go on through moves inside it", function()
      local states = { c = { seconds = 0.1, transit = "d" }, d = {} }
      local s = with { start = "c", states = states, timeline = { cue(0, "one"), cue(0.3, "two") } }
      s.tick(3)
      assert.equal("one -c +d two", s.calls())
    end)

    it("after a cue has asked for a change, later cues wait for the decision", function()
      local s = with { timeline = { cue(0.1, "one", "b"), cue(0.1, "two") } }
      s.tick(2)
      assert.equal("one -a +b", s.calls())
      local subsets = { default = { { disable = "b" } } }
      s = with({ timeline = { cue(0.1, "one", "b"), cue(0.1, "two") } }, { subsets = subsets })
      s.tick(2)
      assert.equal("one two", s.calls())
    end)

    it("a state is not finished while a cue is due", function()
      local a =
        { seconds = 0.1, transit = "b", timeline = { cue(0.1, "one", "c"), cue(0.1, "two") } }
      local s = scene { timing = timing, states = { a = a, b = {}, c = { when = "false" } } }
      s.tick(2)
      assert.equal("one two -a +b", s.calls())
    end)

    it("a long frame skips none", function()
      local s = with { seconds = 0.3, transit = "b", timeline = { cue(0.1, "1"), cue(0.3, "2") } }
      s.tick(1, 60)
      assert.equal("1 2 -a +b", s.calls())
    end)

    it("a cue at 0 s fires before `run` starts, and both before the first `update`", function()
      local s =
        with { update = h.notes("update"), run = h.notes("run"), timeline = { cue(0, "cue") } }
      s.tick()
      assert.equal("cue run update", s.calls())
    end)

    it("a cue is cancelled if the `update` of its moment leaves the state", function()
      local s = with { update = h.returns("b"), timeline = { cue(0.1, "cue") } }
      s.tick()
      assert.equal("-a +b", s.calls())
    end)

    it("a restore repeats none", function()
      local s = with { timeline = { cue(0.1, "one"), cue(0.2, "two") } }
      s.tick()
      s.agent:restore(s.agent:save())
      s.tick(3)
      assert.equal("one two", s.calls())
    end)

    it("after a twin's move, cues up to the time already spent count as fired", function()
      local b = { tags = "walk", timeline = { cue(0.1, "1"), cue(0.2, "2"), cue(0.4, "3") } }
      local s = scene {
        timing = timing,
        requests = { walk = { twins = { a = "b" } } },
        states = { a = { seconds = 1 }, b = b },
      }
      s.tick(2)
      s.agent:request("walk")
      s.tick(1, 0)
      s.tick(2)
      assert.equal("-a +b 3", s.calls())
    end)

    it("an agent that only waits for a cue sleeps until then", function()
      local s, decisions = with { timeline = { cue(5, "strike") } }, 0
      s.tick(2)
      s.world:observe {
        decided = function()
          decisions = decisions + 1
        end,
      }
      s.tick(47)
      assert.same({ 0, "" }, { decisions, s.calls() })
      s.tick()
      assert.equal("strike", s.calls())
    end)

    it("`settle` fires the cues that are due", function()
      local s = with { timeline = { cue(0, "now"), cue(0.1, "later") } }
      s.agent:settle()
      assert.equal("now", s.calls())
    end)
  end)

  describe(("windows, with %s timing:"):format(timing), function()
    -- Whether the agent has the tag `w` at 0, 0.1, 0.2 ... seconds.
    local function pattern(s, count)
      local marks = {}
      for index = 1, count do
        marks[index] = s.agent:has("w") and "#" or "."
        s.tick()
      end
      return table.concat(marks)
    end

    it("a state has the tag from `from` up to but not including `to`", function()
      assert.equal(".##..", pattern(with { windows = { w = { 0.1, 0.3 } } }, 5))
    end)

    it("a tag may have a list of windows", function()
      assert.equal("#..#.", pattern(with { windows = { w = { { 0, 0.1 }, { 0.3, 0.4 } } } }, 5))
    end)

    it("without `to`, it lasts until the state is left", function()
      local s = with { seconds = 0.4, transit = "b", windows = { w = { 0.2 } } }
      assert.equal("..##.", pattern(s, 5))
    end)

    it("a parent's window counts from the parent's entry", function()
      local states = { c = { seconds = 0.1, transit = "d" }, d = {} }
      local s = with { start = "c", states = states, windows = { w = { 0.2, 0.3 } } }
      assert.equal("..#.", pattern(s, 4))
    end)

    it("`unless` sees it", function()
      local s = with({ windows = { w = { 0, 0.3 } } }, { rules = { { to = "b", unless = "w" } } })
      assert.same({ "a", "b" }, { s.tick(2), s.tick() })
    end)

    it("expressions see it", function()
      local s = with { windows = { w = { 0.3 } }, rules = { { to = "b", when = "has('w')" } } }
      assert.same({ "a", "b" }, { s.tick(2), s.tick() })
    end)

    it("the tag may be permanent in other states", function()
      local a = { seconds = 0.3, transit = "b", windows = { w = { 0.1, 0.2 } } }
      assert.equal(
        ".#.##",
        pattern(scene { timing = timing, states = { a = a, b = { tags = "w" } } }, 5)
      )
    end)
  end)
end
