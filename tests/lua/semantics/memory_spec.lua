local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

describe("`memory`", function()
  local function counter()
    local function count(_, agent)
      local memory = agent:memory()
      memory.count = (memory.count or 0) + 1
    end
    local function tell(owner, agent)
      owner.note(agent:memory().count)
    end
    return scene { states = { a = { enter = tell, update = count, exit = tell } } }
  end

  it("is empty at each entry to a leaf, and still there in its `exit`", function()
    local s = counter()
    s.tick(2)
    s.agent:change("a")
    s.tick()
    assert.equal("-a 2 +a nil", s.calls())
  end)

  it("is copied by saves", function()
    local s, list = counter(), {}
    s.agent:memory().list = list
    s.tick(2)
    local save = s.agent:save()
    for _ = 1, 2 do
      s.tick(3)
      s.agent:restore(save)
      assert.equal(2, s.agent:memory().count)
    end
    assert.same({ list, false }, { s.agent:memory().list, list == s.agent:memory().list })
  end)
end)

describe("`meta`", function()
  it("is the leaf's value, or else the nearest ancestor's", function()
    local clip = { name = "jab" }
    local a = { meta = "outer", start = "c", states = { c = { meta = clip }, d = {} } }
    local s = scene { states = { a = a, b = {} } }
    assert.equal(clip, s.agent:meta())
    s.agent:change("d")
    s.tick()
    assert.equal("outer", s.agent:meta())
    s.agent:change("b")
    s.tick()
    assert.is_nil(s.agent:meta())
  end)
end)

describe("tags:", function()
  it("`tags` lists those that the agent has now", function()
    local c = { tags = "own", windows = { early = { 0, 0.1 }, late = { 0.1 } } }
    local s = scene { states = { a = { tags = "inherited", start = "c", states = { c = c } } } }
    s.tick()
    local tags = s.agent:tags()
    table.sort(tags)
    assert.same({ "inherited", "late", "own" }, tags)
  end)

  it("`known_tags` may be asked for even if no state has them", function()
    local agent = scene({ known_tags = { "armoured" }, states = { a = {} } }).agent
    assert.is_false(agent:has("armoured"))
    assert.has_error(function()
      agent:has("flying")
    end)
  end)
end)

describe("a token", function()
  local function animated()
    return scene { states = { a = { enter = h.does("busy"), transit = "b" }, b = {} } }
  end

  it("lets `finish` end this stay in the leaf", function()
    local s = animated()
    local token = s.agent:token()
    s.tick()
    assert.equal(token, s.agent:token())
    s.agent:finish(token)
    assert.equal("b", s.tick())
  end)

  it("does nothing after any later move, even to the same state", function()
    local s = animated()
    local token = s.agent:token()
    s.agent:change("a")
    s.tick()
    s.agent:finish(token)
    assert.equal("a", s.tick())
  end)
end)

describe("a scoped message", function()
  local SCOPED = { delay = 0.3, scoped = true }

  local function with(a, b)
    return scene { on = { m = h.notes_argument }, states = { a = a, b = b or {} } }
  end

  it("is delivered after its delay if the agent stays", function()
    local s = with { enter = h.does("send", "m", "hello", SCOPED) }
    s.tick(2)
    assert.equal("", s.calls())
    s.tick()
    assert.equal("hello", s.calls())
  end)

  it("is dropped if the handle that sent it moves first, even to the same state", function()
    local s = with {}
    s.agent:send("m", "scoped", SCOPED)
    s.agent:send("m", "plain", { delay = 0.3 })
    s.agent:change("a")
    s.tick(5)
    assert.equal("-a +a plain", s.calls())
  end)

  it("is dropped by a move even while it waits for the end of the tick", function()
    local on = { m = h.notes_argument }
    local s = scene { timing = "exact", on = on, states = { a = {}, b = {} } }
    local function run()
      s.agent:send("m", "scoped", SCOPED)
      s.agent:send("m", "plain")
      s.agent:change("b")
    end
    s.agent:remove()
    s.world:spawn(lode.machine { start = "a", states = { a = { run = run } } }, {})
    s.agent = s.world:spawn(s.machine, s.owner) -- so its turn comes after the sender's
    s.calls()
    s.tick(5)
    assert.equal("-a +b plain", s.calls())
  end)

  it("belongs to the new state if it is sent in `enter`, and to the old one in `exit`", function()
    local a = { transit = "b", exit = h.does("send", "m", "old", SCOPED) }
    local s = with(a, { enter = h.does("send", "m", "new", SCOPED) })
    s.tick(5)
    assert.equal("-a +b new", s.calls())
  end)
end)
