local h = require "support.handlers"
local scene = require "support.scene"

-- The tag `t` is two moves away, past a state that takes `delay` seconds. `stop` leads back.
local function errand(t, delay, stop)
  return scene {
    requests = { t = t, stop = stop, other = {}, flee = { priority = 50, interrupt = true } },
    states = {
      a = { tags = { "stop" }, to = { "way" } },
      way = { seconds = delay, to = { "there" }, enter = h.notes_argument },
      there = { tags = { "t" }, to = { "a", "away" }, enter = h.notes_argument },
      away = { tags = { "flee" }, to = { "there", "a" } },
    },
  }
end

local function at_work(stop)
  local s = errand({ kind = "job", priority = 7, interrupt = true, exit = "stop" }, nil, stop)
  assert.equal("there", s.ask("t", 2))
  return s
end

describe("requests:", function()
  it("why tells of a job that was not called again, unless a request went unserved", function()
    local s = at_work()
    s.tick()
    assert.equal("it was reached in there, but not called again", s.agent:why().lost[1].text)
    s.ask("t")
    s.tick()
    assert.equal("it was on its way, in way", s.agent:why().lost[1].text)
    s.ask("t")
    s.tick()
    assert.equal("it was on its way, in way", s.agent:why().lost[1].text)
  end)

  it("a switch is called once, waits as long as it takes, and is done when reached", function()
    local s = errand({}, 1000)
    s.ask("t")
    assert.same({ "way", "t" }, { s.tick(9, 100), s.active() })
    assert.same({ "there", "t:done", "" }, { s.tick(1, 100), s.endings(), s.active() })
  end)

  it("a switch expires after its timeout", function()
    local s = errand({ timeout = 0.3 }, 9)
    s.ask("t")
    s.tick()
    assert.equal("t", s.active())
    s.tick()
    assert.equal("t:expired", s.endings())
  end)

  it("a timeout starts again at each call", function()
    local s = errand({ timeout = 0.3 }, 9)
    s.ask("t", 9)
    s.tick()
    assert.equal("", s.endings())
    s.tick()
    assert.equal("t:expired", s.endings())
  end)

  it("a switch gets one decision, however long the tick", function()
    local s = errand { timeout = 0.1 }
    s.agent:request("t")
    assert.equal("way", s.tick(1, 5))
  end)

  it("an action is done when reached", function()
    local s = errand { kind = "action" }
    assert.same({ "there", "t:done" }, { s.ask("t", 2), s.endings() })
  end)

  it("an action expires at its first missed tick", function()
    local s = errand { kind = "action" }
    s.ask("t")
    assert.same({ "way", "t:expired" }, { s.tick(), s.endings() })
  end)

  it("a job expires after `duration` missed ticks running, or after one by default", function()
    for duration, ticks in pairs { [false] = 1, [1] = 1, [2] = 2, [5] = 5 } do
      local s = errand { kind = "job", duration = duration or nil }
      for _ = 1, 3 do
        s.ask("t")
        s.tick(ticks - 1)
      end
      assert.same({ "t", "" }, { s.active(), s.endings() })
      s.tick()
      assert.same({ "", "t:expired" }, { s.active(), s.endings() })
    end
  end)

  it("several calls in one tick count as one", function()
    local s = errand { kind = "job" }
    s.agent:request("t")
    s.ask("t")
    s.tick()
    assert.equal("t:expired", s.endings())
  end)

  it("a call from update counts for that tick", function()
    local s = scene {
      requests = { t = { kind = "action" } },
      states = { a = { update = h.does("request", "t"), to = { "b" } }, b = { tags = { "t" } } },
    }
    assert.equal("b", s.tick())
  end)

  it("a state request is called once, and lasts until it is overridden", function()
    local s = errand { kind = "state" }
    s.ask("t")
    assert.same({ "there", "t" }, { s.tick(50), s.active() })
    assert.same({ "away", "t:overridden flee:done" }, { s.ask("flee"), s.endings() })
    assert.equal("away", s.tick(3))
  end)

  it("with resume, an overridden state request waits and goes back", function()
    local s = errand { kind = "state", resume = true }
    s.ask("t", 2)
    assert.same({ "away", "there", "flee:done" }, { s.ask("flee"), s.tick(), s.endings() })
  end)

  it("calling an active request replaces its data and keeps its place", function()
    local s = errand {}
    s.agent:request("t", "old")
    s.agent:request("other")
    s.agent:request("t", "new")
    assert.same({ "t other", "new" }, { s.active(), s.agent:data("t") })
  end)

  it("a call with a lower priority only renews, and a higher one raises", function()
    local s = errand { kind = "job" }
    s.agent:request("t", "urgent", { priority = 9 })
    s.tick()
    s.ask("t", 3)
    assert.same({ "urgent", 9 }, { s.agent:data("t"), s.agent:requests()[1].priority })
    s.agent:request("t", "more", { priority = 10 })
    assert.same({ "more", 10 }, { s.agent:data("t"), s.agent:requests()[1].priority })
  end)

  it("every step of the route brings the request's data to enter", function()
    local s = errand {}
    s.agent:request("t", "gift")
    s.tick(2)
    assert.equal("-a +way gift -way +there gift", s.calls())
  end)

  it("enter gets the latest data, even from a call in the target's when", function()
    local function when(_, agent)
      agent:request("t", "new")
      return true
    end
    local s = scene {
      requests = { t = {} },
      states = {
        a = { to = { "b" } },
        b = { tags = { "t" }, when = when, enter = h.notes_argument },
      },
    }
    s.agent:request("t", "old")
    s.tick()
    assert.equal("-a +b new", s.calls())
  end)

  it("cancel ends a request of any kind, and ignores one that is not active", function()
    for _, kind in ipairs { "switch", "action", "job", "state" } do
      local s = errand { kind = kind }
      s.agent:request("t")
      s.agent:cancel("t")
      s.agent:cancel("t")
      assert.same({ "t:cancelled", "a" }, { s.endings(), s.tick() })
    end
  end)

  it("a request is reached in any state with its tag, whatever led there", function()
    local s = errand({}, 9)
    s.ask("t")
    assert.is_false(s.agent:requests()[1].reached)
    s.agent:change("there", nil, { priority = 1 })
    assert.same({ "there", "t:done" }, { s.tick(), s.endings() })
  end)

  it("a switch or action that is there already is done, with no move", function()
    for _, kind in ipairs { "switch", "action" } do
      local s = scene { requests = { t = { kind = kind } }, states = { a = { tags = { "t" } } } }
      s.ask("t")
      assert.same({ "t:done", "" }, { s.endings(), s.calls() })
    end
  end)

  it("a switch that ended calls for the present tag is done in the same turn", function()
    local left = 2
    local function ended(_, agent)
      left = left - 1
      return left >= 0 and agent:request("t")
    end
    local s = scene { requests = { t = {} }, states = { a = { tags = { "t" } } }, ended = ended }
    s.ask("t")
    assert.equal("t:done t:done t:done", s.endings())
  end)

  it("ended is told the request, how it ended and its data", function()
    local told
    local s = scene {
      requests = { t = {} },
      states = { a = { tags = { "t" } } },
      ended = function(_, _, ...)
        told = { ... }
      end,
    }
    s.agent:request("t", "gift")
    s.tick()
    assert.same({ "t", "done", "gift" }, told)
  end)

  it("requests that end together are told in rank order", function()
    local s = scene {
      requests = { t = {}, u = { priority = 1 } },
      states = { a = { tags = { "t", "u" } } },
    }
    s.agent:request("t")
    s.ask("u")
    assert.equal("u:done t:done", s.endings())
  end)
end)

describe("a job's exit:", function()
  it("is queued when the job expires while reached, in time for that decision", function()
    local s = at_work()
    assert.same({ "a", "t:expired stop:done" }, { s.tick(), s.endings() })
  end)

  it("is queued when the job is cancelled while reached", function()
    local s = at_work()
    s.agent:cancel("t")
    assert.same({ "stop", "a" }, { s.active(), s.tick() })
  end)

  it("takes the job's priority and interrupt, unless it is a declared request", function()
    for declared, expected in pairs { [false] = { 7, "a" }, [{ priority = 3 }] = { 3, "there" } } do
      local s = at_work(declared or nil)
      s.agent:busy()
      s.agent:cancel("t")
      assert.same(expected, { s.agent:requests()[1].priority, s.tick() })
    end
  end)

  it("is a switch with no data, whatever its declared kind", function()
    local s = at_work { kind = "state" }
    s.agent:request("t", "gift")
    s.agent:cancel("t")
    local exit = s.agent:requests()[1]
    assert.same({ "switch" }, { exit.kind, exit.data })
    assert.same({ "a", "" }, { s.tick(), s.active() })
  end)

  it("is withdrawn when the job is called again", function()
    local s = at_work()
    s.agent:cancel("t")
    assert.same({ "there", "t:cancelled stop:cancelled" }, { s.ask("t"), s.endings() })
  end)

  it("is withdrawn even if the job is by then queued as another job's exit", function()
    local s = scene {
      requests = { t = { kind = "job", exit = "u" }, u = { kind = "job", exit = "stop" } },
      states = { a = { tags = { "t", "u" } }, b = { tags = { "stop" } } },
    }
    for _, job in ipairs { "u", "t" } do
      s.agent:request(job)
      s.agent:cancel(job)
    end
    assert.equal("stop u", s.active())
    s.agent:request("u")
    assert.equal("u", s.active())
  end)

  it("is withdrawn when some other candidate leaves the job's tag", function()
    local s = at_work()
    s.agent:cancel("t")
    s.ask("flee")
    assert.same({ "away", "t:cancelled stop:cancelled flee:done" }, { s.tick(3), s.endings() })
  end)

  it("becomes an ordinary request when it is called", function()
    local s = at_work {}
    s.agent:cancel("t")
    s.agent:request("stop")
    assert.same({ "away", "a" }, { s.ask("flee"), s.tick() })
  end)

  it("is not queued for a job that ends on its way", function()
    local s = errand({ kind = "job", exit = "stop" }, 0.3)
    s.ask("t")
    assert.same({ "way", "t:expired", "" }, { s.tick(9), s.endings(), s.active() })
  end)

  it("is not queued for a job that is overridden or removed", function()
    local s = at_work()
    s.agent:request("flee")
    assert.same({ "away", "t:overridden flee:done" }, { s.ask("t"), s.endings() })
    s = at_work()
    s.agent:remove()
    assert.equal("t:cancelled", s.endings())
  end)
end)
