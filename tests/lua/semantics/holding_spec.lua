local h = require "support.handlers"
local scene = require "support.scene"

-- A soldier who walks under a request of priority 30.
local function walking(kind, walk)
  walk = walk or {}
  walk.tags, walk.to = { "move" }, { "stand_fire", "stand", "walk_aim" }
  local s = scene {
    start = "stand",
    requests = {
      move = { kind = kind or "state", priority = 30 },
      fire = { priority = 20 },
      wave = { priority = 20 },
      halt = { priority = 30 },
      other = { priority = 30 },
    },
    states = {
      stand = { tags = { "halt" }, to = { "walk", "walk_wave" } },
      stand_fire = { tags = { "fire" } },
      walk = walk,
      walk_aim = { tags = { "move" }, to = { "walk_fire" } },
      walk_fire = { tags = { "move", "fire" } },
      walk_wave = { tags = { "move", "wave" } },
    },
  }
  assert.equal("walk", s.ask("move"))
  return s
end

-- `far` has a route through `slow`, which takes a second.
local function queueing(slow)
  slow.seconds, slow.to = 1, { "far", "near" }
  return scene {
    requests = { far = { priority = 5 }, near = { interrupt = true }, next = {} },
    states = {
      a = { to = { "slow" } },
      slow = slow,
      far = { tags = { "far", "next" } },
      near = { tags = { "near" } },
    },
  }
end

describe("holding:", function()
  it("a lower request is served inside the held tag", function()
    for _, kind in ipairs { "job", "state" } do
      local s = walking(kind)
      s.agent:request("fire")
      s.ask("move", 2)
      assert.equal("stand>walk walk>walk_aim walk_aim>walk_fire", s.moves())
    end
  end)

  it("a hold binds every step of a route, not only its end", function()
    local s = walking()
    assert.equal("walk", s.ask("wave", 3))
    s.agent:cancel("move")
    assert.equal("walk_wave", s.tick(2))
  end)

  it("a hold binds changes, rules and transits", function()
    for _, walk in ipairs {
      { update = h.returns("stand") },
      { rules = { { to = "stand", priority = 30 } } },
      { transit = "stand" },
    } do
      local s = walking("state", walk)
      assert.equal("walk", s.tick(3))
      s.agent:cancel("move")
      assert.equal("stand", s.tick())
    end
  end)

  it("a request holds nothing until it is reached", function()
    local s = scene {
      requests = { t = { kind = "state", priority = 9 } },
      states = { a = { transit = "b" }, b = {}, island = { tags = { "t" } } },
    }
    assert.equal("b", s.ask("t"))
  end)

  it("an equal priority cannot leave a held tag, whichever arrived first", function()
    local s = walking()
    assert.equal("walk", s.ask("halt", 3))
    s.agent:cancel("move")
    s.agent:request("move")
    assert.same({ "halt move", "walk" }, { s.active(), s.tick(3) })
  end)

  it("a higher priority that leaves the tag overrides the hold", function()
    for method, name in pairs { request = "halt", change = "stand" } do
      local s = walking()
      s.agent[method](s.agent, name, nil, { priority = 31 })
      assert.same({ "stand", "" }, { s.tick(), s.active() })
      assert.matches("^move:overridden", s.endings())
    end
  end)

  it("a higher priority that stays inside the tag overrides nothing", function()
    local s = walking()
    s.agent:change("walk_aim", nil, { priority = 99 })
    assert.same({ "walk_aim", "move" }, { s.tick(), s.active() })
  end)

  it("an overridden job that is called again arrives anew", function()
    local s = walking("job")
    s.agent:request("other")
    s.agent:change("stand", nil, { priority = 31 })
    s.ask("move")
    s.agent:request("move")
    assert.equal("other move", s.active())
  end)

  it("a request that waits with a route blocks the requests below it", function()
    local s = queueing {}
    s.agent:change("slow")
    s.tick()
    s.agent:request("near")
    assert.same({ "slow", "far" }, { s.ask("far", 8), s.tick() })
  end)

  it("it blocks lower changes and rules only if it brought the agent there", function()
    for _, field in ipairs { "update", "rules" } do
      for brought, state in pairs { [true] = "slow", [false] = "near" } do
        local s =
          queueing { [field] = field == "rules" and { { to = "near" } } or h.returns("near") }
        if not brought then
          s.agent:change("slow", nil, { priority = 6 })
        end
        assert.equal(state, s.ask("far", 3))
      end
    end
  end)

  it("it goes on blocking them while a higher request waits too", function()
    local s = queueing { rules = { { to = "near" } } }
    s.ask("far")
    s.agent:request("next", nil, { priority = 9 })
    assert.equal("slow", s.tick(3))
  end)

  it("it blocks nothing above it", function()
    local s = queueing { rules = { { to = "near", priority = 6 } } }
    assert.equal("near", s.ask("far", 2))
  end)
end)
