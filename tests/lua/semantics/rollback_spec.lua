-- Snapshots and rewinds.
local collect = require("support.collector").collect_all
local lode = require "lodestate"
local scene = require "support.scene"

local function ids(agents)
  local words = {}
  for index, agent in ipairs(agents) do
    words[index] = agent:id()
  end
  return table.concat(words, " ")
end

local function two_states()
  return scene { params = { x = 0 }, states = { a = { seconds = 0.5, transit = "b" }, b = {} } }
end

describe("a rewind", function()
  it("puts back the clocks, the ticks, the ids and the timers, and runs no handler", function()
    local s = two_states()
    s.tick(2)
    local snapshot, hash = s.world:snapshot(), s.world:hash()
    for _ = 1, 2 do
      s.agent:set("x", 1)
      assert.same({ "a", "b", 2 }, { s.tick(2), s.tick(), s.world:spawn(s.machine, s.owner):id() })
      s.calls()
      s.world:rewind(snapshot)
      assert.same(
        { "", 2, 0.2, hash },
        { s.calls(), s.world:ticks(), s.world:time(), s.world:hash() }
      )
    end
  end)

  it("revives a removed agent as the same object, in its old place in the order", function()
    local s = two_states()
    s.world:spawn(s.machine, s.owner)
    local snapshot = s.world:snapshot()
    s.agent:remove()
    collect()
    local third = s.world:spawn(s.machine, s.owner)
    local report = s.world:rewind(snapshot)
    assert.same({ 1, 1, 0 }, { #report.revived, #report.vanished, #report.restarted })
    assert.is_true(report.revived[1] == s.agent and report.vanished[1] == third)
    assert.is_true(s.world:agents()[1] == s.agent and s.agent:owner() == s.owner)
    assert.same({ "1 2", false, "b" }, { ids(s.world:agents()), third:alive(), s.tick(5) })
  end)

  it("keeps a vanished agent's handle dead, until a rewind to a snapshot that holds it", function()
    local s = two_states()
    local before = s.world:snapshot()
    local held = s.world:spawn(s.machine, s.owner, { data = { "gift" } })
    local after = s.world:snapshot()
    local unheld = s.world:spawn(s.machine, s.owner)
    assert.equal(2, #s.world:rewind(before).vanished)
    local namesake = s.world:spawn(s.machine, s.owner)
    collect()
    assert.same({ 2, false, false }, { namesake:id(), held:alive(), unheld:alive() })
    s.world:rewind(after)
    assert.same({ true, false, false }, { held:alive(), unheld:alive(), namesake:alive() })
    assert.is_true(s.world:agent(2) == held and held:data()[1] == "gift")
  end)

  it("puts back memory at any depth, in the same tables", function()
    local s, deep, key = two_states(), { 1, 2 }, {}
    local memory = s.agent:memory()
    memory.kept, memory.changed, memory.deep, deep[key], deep.back = 1, 2, deep, true, memory
    local snapshot = s.world:snapshot()
    for _ = 1, 2 do
      memory.kept, memory.changed, memory.added, memory.deep = nil, 3, 4, {}
      deep[1], deep[3], deep.back, key.added = nil, 3, nil, true
      s.tick(5)
      s.agent:memory().later = true
      s.world:rewind(snapshot)
      assert.is_true(memory == s.agent:memory() and memory.deep == deep and deep.back == memory)
      assert.same({ 1, 2, nil }, { memory.kept, memory.changed, memory.added })
      assert.same({ 1, 2, nil, true, {} }, { deep[1], deep[2], deep[3], deep[key], key })
    end
  end)

  it("leaves owners, data and tables with a metatable alone", function()
    local s, object, data = two_states(), setmetatable({}, {}), {}
    s.agent:memory().refers = { object, s.owner }
    s.agent:send("later", data, 9)
    local snapshot = s.world:snapshot()
    object.x, s.owner.x, data.x = 1, 1, 1
    s.world:rewind(snapshot)
    assert.same({ 1, 1, 1 }, { object.x, s.owner.x, data.x })
  end)

  it("with `owners`, puts back the owners' own fields, whatever their metatables", function()
    local s, texture = two_states(), setmetatable({}, {})
    local body = setmetatable({ bag = { "key" }, texture = texture }, { __newindex = error })
    s.world:spawn(lode.machine { start = "a", states = { a = {} } }, body)
    local snapshot = s.world:snapshot(nil, { owners = true })
    local hash, bag = s.world:hash { owners = true }, body.bag
    body.bag[2], texture.loaded = "coin", true
    assert.not_equal(hash, s.world:hash { owners = true })
    body.bag, s.owner.hp = nil, 3
    s.world:agent(2):remove()
    s.world:rewind(snapshot)
    assert.is_true(body.bag == bag and #bag == 1 and not s.owner.hp and texture.loaded)
    assert.equal(hash, s.world:hash { owners = true })
  end)

  it("revives layers under their old handles", function()
    local Arm = lode.machine { name = "arm", start = "up", states = { up = {}, down = {} } }
    local s = scene { states = { a = { layers = { Arm } }, b = {} } }
    local arm = s.agent:layer("arm")
    arm:change("down")
    s.tick()
    arm:memory().angle = 90
    local snapshot = s.world:snapshot()
    arm:memory().angle = 0
    s.agent:remove()
    collect()
    s.world:rewind(snapshot)
    assert.same({ true, "down", 90 }, { arm:running(), arm:state(), arm:memory().angle })
    assert.equal(arm, s.agent:layer("arm"))
  end)

  it("gives observers one rewound event, and no other", function()
    local s, seen, observers = two_states(), {}, {}
    local snapshot = s.world:snapshot()
    s.tick()
    s.agent:remove()
    s.world:spawn(s.machine, s.owner)
    for _, kind in ipairs { "rewound", "spawned", "removed", "restored", "moved" } do
      observers[kind] = function(event)
        seen[#seen + 1] = ("%s %d %s"):format(event.kind, event.tick, ids(s.world:agents()))
      end
    end
    s.world:observe(observers)
    s.world:rewind(snapshot)
    assert.same({ "rewound 0 1" }, seen)
  end)

  local function waiter()
    local function run(owner, agent)
      owner.note("top")
      agent:wait(0.5)
      owner.note("middle")
      agent:wait_for("open")
      return "b"
    end
    return scene { states = { a = { run = run, restartable = true }, b = {} } }
  end

  it("keeps a waiting run that has not been resumed, so its wait ends on time", function()
    local s = waiter()
    s.tick()
    for _ = 1, 3 do
      local snapshot = s.world:snapshot()
      s.tick()
      local report = s.world:rewind(snapshot)
      s.tick()
      assert.equal(0, #report.restarted)
    end
    assert.equal("top", s.calls())
    s.tick()
    assert.equal("middle", s.calls())
  end)

  it("restarts a run that has been resumed, closed or removed since, and says so", function()
    for _, since in ipairs { "resumed", "closed", "removed", "restored" } do
      local s = waiter()
      s.tick()
      local snapshot = s.world:snapshot()
      if since == "removed" then
        s.agent:remove()
      elseif since == "restored" then
        s.agent:restore(s.agent:save())
        s.tick()
      elseif since == "closed" then
        s.agent:change("a")
        s.tick(2)
      else
        s.tick(5)
      end
      assert.equal("1", ids(s.world:rewind(snapshot).restarted), since)
      s.calls()
      s.tick()
      assert.equal("top", s.calls())
    end
  end)

  it("closes a run that began after the snapshot, which then starts as it first did", function()
    local s = waiter()
    local snapshot = s.world:snapshot()
    s.tick()
    assert.equal(0, #s.world:rewind(snapshot).restarted)
    s.tick()
    assert.equal("top top", s.calls())
  end)
end)

describe("a snapshot", function()
  it("belongs to one world, and is refused once closed or after a reload", function()
    local s = two_states()
    local function refusal(...)
      return select(2, pcall(...))
    end
    local foreign, closed, old = lode.world():snapshot(), s.world:snapshot(), s.world:snapshot()
    closed:close()
    closed:close()
    s.world:reload(s.machine, two_states().machine)
    assert.matches("another world", refusal(s.world.rewind, s.world, foreign))
    assert.matches("another world", refusal(s.world.snapshot, s.world, foreign))
    assert.matches("is closed", refusal(s.world.rewind, s.world, closed))
    assert.matches("before a reload", refusal(s.world.rewind, s.world, old))
    assert.matches("expected a snapshot, not nil", refusal(s.world.rewind, s.world))
    assert.matches("expected a snapshot", refusal(s.world.rewind, s.world, s.agent))
    for _, reused in ipairs { old, closed } do
      assert.equal(reused, s.world:snapshot(reused))
      s.world:rewind(reused)
    end
    s.world:close()
    assert.equal("closed snapshot", tostring(old))
    old:close()
  end)

  it("keeps owners and data alive until it is closed, reused or collected", function()
    local Thing = lode.machine { start = "a", states = { a = {} } }
    for _, how in ipairs { "closed", "reused", "collected" } do
      local world, alive = lode.world(), setmetatable({}, { __mode = "v" })
      collectgarbage("stop")
      alive[1], alive[2] = {}, {}
      world:spawn(Thing, alive[1], { data = alive[2] })
      collectgarbage("restart")
      local holder = { world:snapshot() }
      world:agent(1):remove()
      collect()
      assert.is_true(alive[1] ~= nil and alive[2] ~= nil)
      if how == "closed" then
        holder[1]:close()
      elseif how == "reused" then
        world:snapshot(holder[1])
      else
        holder[1] = nil
        collect()
        world:tick(0)
      end
      collect()
      assert.is_nil(next(alive), how)
    end
  end)

  it("may be closed by the observer of its own rewind", function()
    local s = two_states()
    local snapshot = s.world:snapshot()
    s.agent:remove()
    s.world:observe {
      rewound = function()
        snapshot:close()
      end,
    }
    assert.equal("1", ids(s.world:rewind(snapshot).revived))
    assert.equal("b", s.tick(5))
  end)

  it("makes no garbage when it is reused, and nor does a rewind", function()
    local Thing = lode.machine { start = "a", states = { a = {} } }
    local world = lode.world()
    local before = world:snapshot()
    for _ = 1, 100 do
      local agent = world:spawn(Thing, { bag = {} }, { data = {} })
      agent:send("later", {}, 9)
      agent:memory().seen = { agent }
    end
    local options = { owners = true }
    local after = world:snapshot(world:snapshot(nil, options), options)
    local function bytes_for_a_round()
      local count = collectgarbage("count")
      world:rewind(before)
      world:rewind(after)
      world:snapshot(after, options)
      return collectgarbage("count") - count
    end
    -- LuaJIT's compiler takes memory from the same heap, at moments that differ from run to run.
    if jit and jit.status() then
      jit.off()
      jit.flush()
      finally(jit.on)
    end
    collectgarbage("stop")
    bytes_for_a_round()
    bytes_for_a_round()
    local bytes = bytes_for_a_round()
    collectgarbage("restart")
    assert.equal(0, bytes)
  end)
end)
