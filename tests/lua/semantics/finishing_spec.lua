local h = require "support.handlers"
local scene = require "support.scene"

local function leading_on(a)
  a.transit = "b"
  return scene { states = { a = a, b = {} } }
end

describe("finishing:", function()
  it("a state finishes when its seconds, its run and its busyness are all over", function()
    for _, lengths in ipairs { { 0.5, 0.1, 0.2 }, { 0.1, 0.5, 0.2 }, { 0.2, 0.1, 0.5 } } do
      local s = leading_on {
        seconds = lengths[1],
        run = h.does("wait", lengths[2]),
        enter = h.does("busy", lengths[3]),
      }
      assert.same({ "a", "b" }, { s.tick(4), s.tick() })
    end
  end)

  it("busy(seconds) counts from the call, and replaces an earlier one", function()
    local s = leading_on { enter = h.does("busy", 9) }
    s.tick(2)
    s.agent:busy(0.3)
    assert.same({ "a", "b" }, { s.tick(2), s.tick() })
  end)

  it("busy() lasts until finish", function()
    for _, named in ipairs { "a", false } do
      local s = leading_on { enter = h.does("busy") }
      assert.equal("a", s.tick(3, 1e6))
      s.agent:finish(named or nil)
      assert.equal("b", s.tick())
    end
  end)

  it("finish is ignored when the state that it names is not current", function()
    local s = leading_on { enter = h.does("busy") }
    s.agent:finish("b")
    assert.equal("a", s.tick())
  end)

  it("finish of a parent does not release its leaf", function()
    local p = { start = "a", states = { a = { enter = h.does("busy"), transit = "b" } } }
    local s = scene { states = { p = p, b = {} } }
    s.agent:finish("p")
    assert.equal("a", s.tick())
  end)

  it("finish ends busyness and nothing else", function()
    for _, a in ipairs { { seconds = 1 }, { run = h.does("wait", 1) } } do
      local s = leading_on(a)
      s.agent:finish("a")
      assert.equal("a", s.tick(2))
    end
  end)

  it("busyness ends with its state", function()
    local s = scene { states = { a = { exit = h.does("busy") }, b = { transit = "c" }, c = {} } }
    s.agent:change("b")
    assert.equal("c", s.tick(2))
  end)

  it("finish inside the state's own handlers is remembered for a later request", function()
    local function release(_, agent)
      agent:busy()
      agent:finish("a")
    end
    for _, hook in ipairs { "enter", "update", "run" } do
      local s = scene {
        requests = { t = {} },
        states = { a = { [hook] = release, to = { "b" } }, b = { tags = { "t" } } },
      }
      s.tick(9)
      assert.equal("b", s.ask("t"))
    end
  end)

  it("a rule does not fire if its guard was true only while the state was busy", function()
    local function asks(_, agent)
      return agent:get("on")
    end
    for _, when in ipairs { "on", asks } do
      for _, a in ipairs {
        { enter = h.does("busy", 1) },
        { seconds = 1 },
        { run = h.does("wait", 1) },
      } do
        a.rules = { { to = "b", when = when, finished = true } }
        local s = scene { params = { on = true }, states = { a = a, b = {} } }
        s.tick(5)
        s.agent:set("on", false)
        assert.equal("a", s.tick(20))
      end
    end
  end)

  it("a state with nothing to wait for is finished on entry", function()
    assert.equal("b", leading_on({}).tick(1, 0))
  end)

  it("progress runs from 0 to 1 over the longer of seconds and busyness", function()
    local s = scene { states = { a = { seconds = 1 } } }
    assert.equal(0, s.agent:progress())
    s.tick(5)
    assert.equal(0.5, s.agent:progress())
    s.agent:busy(1.5)
    assert.equal(0.25, s.agent:progress())
    s.tick(50)
    assert.equal(1, s.agent:progress())
  end)
end)
