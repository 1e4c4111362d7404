-- The module beside the rest of the Lua state: a debugger, the collector and LuaJIT's FFI.
local collector = require "support.collector"
local core = require "lodestate.core"
local lode = require "lodestate"

describe("a debugger's hook", function()
  local function run(owner, agent)
    while true do
      owner.steps = owner.steps + 1
      agent:wait()
    end
  end
  local machine = lode.machine { start = "a", states = { a = { run = run } } }
  local stepping_line = debug.getinfo(run, "S").linedefined + 2
  local hits

  local function hook(_, line)
    hits = hits + (line == stepping_line and debug.getinfo(2, "f").func == run and 1 or 0)
  end

  local function hooked_tick(world)
    debug.sethook(hook, "l")
    world:tick(1)
    debug.sethook()
  end

  it("fires inside run, whenever it is set, and stops when it is taken away", function()
    for _, starts_hooked in ipairs { true, false } do
      local world, owner = lode.world(), { steps = 0 }
      world:spawn(machine, owner)
      hits = 0
      if starts_hooked then
        hooked_tick(world)
      end
      world:tick(1)
      hooked_tick(world)
      world:tick(1)
      assert.same({ owner.steps - 2, nil }, { hits, (debug.gethook()) })
    end
  end)

  it("that was set on the run's own thread is left alone", function()
    if jit then
      return pending("LuaJIT has one hook for all threads")
    end
    local own = 0
    local function count()
      own = own + 1
    end
    local world = lode.world()
    local function hooks_itself(_, agent)
      debug.sethook(count, "c")
      agent:wait()
      agent:wait()
      own = 0
      agent:wait()
    end
    world:spawn(lode.machine { start = "a", states = { a = { run = hooks_itself } } })
    world:tick(1)
    hooked_tick(world)
    world:tick(1)
    assert.equal(1, own)
  end)
end)

describe("the collector", function()
  local machine = lode.machine { start = "a", states = { a = {} } }

  -- Gives the most worlds that were waiting to be collected at one time.
  local function drop_worlds(count)
    local alive, most = setmetatable({}, { __mode = "k" }), 0
    for _ = 1, count do
      local world = lode.world()
      world:spawn(machine)
      alive[world] = true
      local waiting = 0
      for _ in pairs(alive) do
        waiting = waiting + 1
      end
      most = math.max(most, waiting)
    end
    return most
  end

  it("sees the C memory of dropped worlds", function()
    collector.collect_all()
    -- A world with one agent has over 16 KB in C, and under 3 KB in Lua. A collector that saw
    -- only the latter would let over 5 times as many pile up. Lua 5.3 reaches 3.5.
    local heap_in_worlds = collectgarbage("count") / 16
    assert.is_true(drop_worlds(math.floor(8 * heap_in_worlds)) < 4.5 * heap_in_worlds)
  end)

  it("stays stopped", function()
    collector.collect_all()
    collectgarbage("stop")
    local most = drop_worlds(400)
    collectgarbage("restart")
    assert.equal(400, most)
  end)
end)

it("a world keeps hundreds of machines apart, and lets go of those that have no agents", function()
  local world, agents, machines = lode.world(), {}, setmetatable({}, { __mode = "v" })
  -- In a coroutine, so that no stale slot of the stack keeps a machine alive.
  coroutine.wrap(function()
    for number = 1, 300 do
      local function update(owner, agent)
        owner.seen = number + agent:data("work").extra
      end
      local machine = lode.machine {
        start = "a",
        requests = { work = { kind = "state" } },
        states = { a = { tags = "work", update = update } },
      }
      machines[number], agents[number] = machine, world:spawn(machine, {})
      agents[number]:request("work", { extra = number })
    end
    for number = 1, 300, 2 do
      agents[number]:remove()
    end
    world:tick(1)
  end)()
  collector.collect_all()
  for number = 2, 300, 2 do
    assert.equal(2 * number, agents[number]:owner().seen)
    assert.equal(machines[number], agents[number]:machine())
    assert.is_nil(machines[number - 1])
  end
end)

describe("the FFI", function()
  it("is used exactly where LuaJIT's compiler is on", function()
    assert.equal(jit ~= nil and jit.status(), core.uses_ffi)
  end)

  it("gives the same answers and errors in a loop that gets compiled", function()
    local long = ("long"):rep(20)
    local machine = lode.machine {
      start = "a",
      params = { n = 0, flag = false },
      states = { a = { tags = "t", seconds = 2, on = { go = long } }, [long] = {} },
    }
    local world = lode.world()
    local agent = world:spawn(machine)
    local wrong = 0
    for step = 1, 400 do
      local is_a = step % 2 == 0
      agent:set("n", -step)
      agent:set("flag", is_a)
      if is_a then
        agent:change("a")
      else
        agent:send("go")
      end
      world:tick(0)
      world:tick(0.5)
      local is_right = agent:state() == (is_a and "a" or long)
        and agent:is("a") == is_a
        and agent:has("t") == is_a
        and agent:get("flag") == is_a
        and agent:get("n") == -step
        and agent:time() == 0.5
        and agent:progress() == (is_a and 0.25 or 1)
      wrong = wrong + (is_right and 0 or 1)
    end
    assert.equal(0, wrong)
    local _, message = pcall(function()
      agent:has("tt")
    end)
    assert.matches('^[^:]*runtime_spec.lua:%d+: machine: unknown tag "tt"', message)
  end)
end)
