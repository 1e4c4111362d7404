-- Shrunk cases on which the engine and the reference model once differed.
-- The shrinker prints new ones in this form.
local compare = require "model.compare"
local lode = require "lodestate"

local function agree(case)
  local difference = compare.case(lode, case)
  assert(not difference, difference)
end

describe("the engine and the reference model agree that", function()
  it("steady rules are asked in rank order", function()
    local rules = {
      { to = "s1", steady = 0.1, when = {} },
      { to = "s1", steady = 0.5, when = {}, priority = 3 },
    }
    agree {
      machine = { start = "s1", states = { { name = "s1", rules = rules } } },
      inputs = { { op = "spawn" }, { op = "tick", dt = 0.05 } },
    }
  end)

  it("a parent's function is asked before its child's expression", function()
    local parent =
      { name = "s2", start = "s3", when = {}, states = { { name = "s3", when = "a" } } }
    agree {
      machine = { start = "s1", params = { a = false }, states = { { name = "s1" }, parent } },
      inputs = { { op = "spawn" }, { op = "change", name = "s2" }, { op = "tick", dt = 0 } },
    }
  end)

  it("a timeout that is due strikes in settle", function()
    local run = { { op = "wait_for", name = "m1", seconds = 0 } }
    agree {
      machine = { start = "s1", states = { { name = "s1", run = run } } },
      inputs = { { op = "spawn" }, { op = "settle" }, { op = "settle" } },
    }
  end)

  it("a pending change comes before a restored `run` starts again", function()
    local states = { { name = "s1", run = { { op = "wait_for", name = "m1" } } }, { name = "s2" } }
    agree {
      machine = { start = "s1", states = states },
      inputs = {
        { op = "spawn" },
        { op = "tick", dt = 0.1 },
        { op = "change", name = "s2" },
        { op = "save" },
        { op = "restore" },
        { op = "tick", dt = 0.1 },
      },
    }
  end)

  it("the jobs of all layers age before any `ended` is called", function()
    local requests = { t1 = { kind = "job" } }
    agree {
      machine = {
        name = "outer",
        start = "s1",
        requests = requests,
        ended = { { op = "request", name = "t1", layer = 1 } },
        parts = {
          { name = "arm", start = "s1", requests = requests, states = { { name = "s1" } } },
        },
        states = { { name = "s1", layers = { { part = "arm" } } } },
      },
      inputs = {
        { op = "spawn" },
        { op = "request", name = "t1" },
        { op = "tick", dt = 0.1 },
        { op = "tick", dt = 0.1 },
        { op = "tick", dt = 0.1 },
      },
    }
  end)

  for title, pause in pairs {
    ["a slowed clock is rounded afresh after a resume in a tick by hand"] = false,
    ["a tick by hand uses all its time, in spite of a pause"] = { op = "pause" },
    ["a timed pause begins after a tick by hand"] = { op = "pause_for", seconds = 0.3 },
  } do
    it(title, function()
      local timeline = { { at = 0.1, { op = "resume" }, pause or nil } }
      agree {
        machine = {
          start = "s1",
          timing = "exact",
          states = { { name = "s1", timeline = timeline } },
        },
        inputs = {
          { op = "spawn", paused = true },
          { op = "set_speed", value = 0.5 },
          { op = "step", dt = 0.5 },
          { op = "tick", dt = 0.25 },
          { op = "tick", dt = 0.25 },
        },
      }
    end)
  end

  it("an agent that slows itself in a plain turn still leaves its state on time", function()
    local slows = { { op = "set_speed", value = 0.5 } }
    local inputs = { { op = "spawn" } }
    for i = 2, 9 do
      inputs[i] = { op = "tick", dt = 0.1 }
    end
    for _, transit in ipairs { false, "s2" } do
      local s1 = { name = "s1", seconds = 0.3, run = slows, update = {}, transit = transit or nil }
      agree { machine = { start = "s1", states = { s1, { name = "s2" } } }, inputs = inputs }
    end
  end)

  it("a first timed pause comes just after a move into a timed state", function()
    agree {
      machine = {
        start = "s1",
        states = { { name = "s1", rules = { { to = "s2" } } }, { name = "s2", seconds = 0.2 } },
      },
      inputs = {
        { op = "spawn" },
        { op = "tick", dt = 0.1 },
        { op = "pause_for", seconds = 0.3 },
        { op = "tick", dt = 0.5 },
      },
    }
  end)

  it("a change that `ended` asks for after a cue holds back no later cue", function()
    local timeline = { { at = 0.5, { op = "cancel", name = "t1" } }, { at = 0.5 } }
    agree {
      machine = {
        start = "s1",
        ended = { { op = "change", name = "s2" } },
        requests = { t1 = { kind = "state" } },
        states = { { name = "s1", tags = { "t1" }, timeline = timeline }, { name = "s2" } },
      },
      inputs = { { op = "spawn" }, { op = "request", name = "t1" }, { op = "tick", dt = 1 } },
    }
  end)

  it("its own messages from an earlier moment are no cycle, however many", function()
    local many = {}
    for i = 1, 20 do
      many[i] = { op = "send", name = "m1", seconds = 0.1 }
    end
    local inputs = { { op = "spawn" }, { op = "set_speed", value = 0 } }
    for i = 3, 62 do
      inputs[i] = { op = "tick", dt = 0.1 }
    end
    inputs[63], inputs[64] = { op = "set_speed", value = 1 }, { op = "tick", dt = 0.25 }
    agree {
      machine = { start = "s1", timing = "exact", states = { { name = "s1", update = many } } },
      inputs = inputs,
    }
  end)

  it("a removal waits for all the handlers of a call", function()
    local states = { { name = "s1", on = { m1 = { { op = "remove" }, { op = "pass" } } } } }
    agree {
      machine = { start = "s1", on = { m1 = {} }, states = states },
      inputs = { { op = "spawn" }, { op = "call", name = "m1" } },
    }
  end)

  it("a call that fails returns nothing", function()
    agree {
      machine = { start = "s1", states = { { name = "s1", on = { m1 = { { op = "fail" } } } } } },
      inputs = { { op = "spawn" }, { op = "call", name = "m1" } },
    }
  end)

  it(
    "a switch that a `when` function asks for, and that is reached, ends in the next turn",
    function()
      local rules = { { to = "s1", when = { { op = "request", name = "t1" } } } }
      agree {
        machine = {
          start = "s1",
          ended = {},
          requests = { t1 = {} },
          states = { { name = "s1", tags = { "t1" }, rules = rules } },
        },
        inputs = { { op = "spawn" }, { op = "tick", dt = 0.1 }, { op = "tick", dt = 0.1 } },
      }
    end
  )

  it("a switch times out on time if the first decision with it drops a change", function()
    agree {
      machine = {
        start = "s1",
        ended = {},
        requests = { t1 = { timeout = 0.2 } },
        states = {
          { name = "s1", seconds = 0.2, transit = "s3" },
          { name = "s2", when = "false" },
          { name = "s3" },
        },
      },
      inputs = {
        { op = "spawn" },
        { op = "request", name = "t1" },
        { op = "change", name = "s2" },
        { op = "tick", dt = 1 },
      },
    }
  end)

  it("a route that asks a function leaves a sleeping agent sound", function()
    local states = { { name = "s1", to = { "s2" } }, { name = "s2", tags = { "t1" }, when = {} } }
    agree {
      machine = { start = "s1", requests = { t1 = {} }, states = states },
      inputs = { { op = "spawn" }, { op = "tick", dt = 0.1 }, { op = "route", name = "t1" } },
    }
  end)

  it(
    "a function that keeps a request waiting, and so a rule back, is asked in every turn",
    function()
      local states = {
        { name = "s1", to = { "s2" } },
        { name = "s2", seconds = 1, to = { "s3" }, rules = { { to = "s1" } } },
        { name = "s3", tags = { "t1" }, when = { { op = "return", name = true } } },
      }
      local tick = { op = "tick", dt = 0.1 }
      agree {
        machine = { start = "s1", requests = { t1 = {} }, states = states },
        inputs = { { op = "spawn" }, { op = "request", name = "t1" }, tick, tick },
      }
    end
  )

  it("a loop that ends a tick at an `at` asks its functions at the next start too", function()
    local s1 =
      { name = "s1", loop = true, seconds = 0.2, rules = { { to = "s1", at = 0.5, when = {} } } }
    agree {
      machine = { start = "s1", states = { s1 } },
      inputs = { { op = "spawn" }, { op = "tick", dt = 0.1 }, { op = "tick", dt = 0.1 } },
    }
  end)
end)
