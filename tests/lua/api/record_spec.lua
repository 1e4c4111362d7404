local lode = require "lodestate"
local traced = require "support.traced"
local transcript = require "support.transcript"

describe("world:record", function()
  local path, world

  before_each(function()
    path, world = os.tmpname(), lode.world()
  end)

  after_each(function()
    os.remove(path)
  end)

  local function count(text, from)
    local _, times = transcript.read(from or path):gsub(text:gsub("%p", "%%%0"), "")
    return times
  end

  local function run(ticks)
    for _ = 1, ticks do
      world:tick(0.25)
    end
  end

  it("writes the same bytes for the same calls, on every Lua", function()
    traced.action(path)
    -- The kept trace is never rewritten, so places and the engine's wording may come to differ.
    local function essence(text)
      text = text:gsub(',"file":"[^"]*"', ""):gsub(',"line":%d+', ""):gsub(',"timed":%b[]', "")
      return (text:gsub(',"text":"[^"]*"', ""):gsub(',"waiting":"[^"]*"', ""))
    end
    local kept = transcript.read("tests/lua/fixtures/format-3.jsonl")
    assert.equal(essence(kept), essence(transcript.read(path)))
  end)

  it("writes the trace that the manual shows", function()
    local manual, globals = transcript.read("docs/inspector.md"), transcript.environment()
    local script = manual:match("```lua\n(.-)```"):gsub('"door.jsonl"', "...")
    transcript.compile(script, "door.lua", globals)(path)
    local written = transcript.read(path):gsub('%["machine"[^\n]*\n', "")
    assert.equal(manual:match("```json\n(.-)```"), written)
  end)

  it("begins with the agents that exist, and their requests", function()
    local agent = world:spawn(traced.sentry(), {})
    agent:request("down")
    run(1)
    world:record(path)()
    assert.equal(1, count('["agent",1,1,"lying_down","found"]\n["request",1,"down",20]'))
  end)

  it("has each tick, and each call between ticks, on disk at once", function()
    local agent, stop = world:spawn(traced.sentry(), {}), world:record(path)
    agent:request("down")
    assert.equal(1, count('["host"]\n["request",1,"down",20]\n'))
    run(1)
    assert.equal(1, count('["move",1,"lying_down",'))
    stop()
  end)

  it("has what was set just before the recording stopped", function()
    local agent, stop = world:spawn(traced.sentry(), {}), world:record(path)
    agent:set("fear", 77)
    stop()
    assert.equal(1, count('["param",1,"fear",77]\n'))
  end)

  it("writes only a tick's line while nothing changes", function()
    local Idler = lode.machine { start = "a", states = { a = { update = function() end } } }
    world:spawn(Idler, {})
    local stop = world:record(path)
    run(2)
    local before = count("\n")
    run(50)
    assert.equal(before + 50, count("\n"))
    stop()
  end)

  it("writes a machine once, and a why once, however many agents share them", function()
    local Sentry, stop = traced.sentry(), world:record(path)
    for _ = 1, 20 do
      world:spawn(Sentry, {}, { state = "prone" })
    end
    run(3)
    stop()
    assert.same({ 20, 1, 1 }, { count('["agent"'), count('["machine"'), count('["why"') })
  end)

  it("does not grow in memory with reasons that never repeat", function()
    local agent = world:spawn(traced.sentry(), {}, { state = "prone" })
    local stop = world:record(path)
    local function kilobytes_after(first, last)
      for fear = first, last do
        agent:set("fear", fear)
        world:tick(0.25)
      end
      collectgarbage()
      collectgarbage()
      return collectgarbage("count")
    end
    local before = kilobytes_after(10, 20)
    assert.is_true(kilobytes_after(21, 15000) - before < 1500)
    stop()
    assert.equal(1, count("fear = 15000"))
  end)

  it("notes a pause, which is no event", function()
    local agent, stop = world:spawn(traced.sentry(), {}), world:record(path)
    run(3)
    agent:pause()
    run(1)
    stop()
    assert.equal(1, count('"paused":true'))
  end)

  it("notes a dropped change once, though the agent then sleeps", function()
    local states = { a = {}, b = { when = "open" } }
    local Door = lode.machine { start = "a", params = { open = false }, states = states }
    local agent, stop = world:spawn(Door, {}), world:record(path)
    run(2)
    agent:change("b")
    run(5)
    stop()
    assert.equal(1, count('["lost"'))
    assert.equal(1, count('["lost",1,2,3]\n["stay",1,1]'))
  end)

  it("notes an agent that oscillates", function()
    local states = { a = { rules = { { to = "b" } } }, b = { rules = { { to = "a" } } } }
    world:spawn(lode.machine { start = "a", states = states }, {})
    local stop = world:record(path)
    run(20)
    stop()
    assert.equal(1, count('["oscillated",1,'))
  end)

  it("can be replayed to each agent's state and requests, at every tick", function()
    local Sentry, seed, saves, wanted = traced.sentry(), 7, {}, {}
    local function random(limit)
      seed = seed * 16807 % 2147483647
      return seed % limit + 1
    end
    local NAMES = { "move", "down", "up" }
    local function stir(agent)
      local roll, name = random(16), NAMES[random(3)]
      if roll <= 7 then
        agent:request(name)
      elseif roll <= 9 then
        agent:cancel(name)
      elseif roll == 10 then
        agent:send("hit")
      elseif roll == 11 and #world:agents() > 2 then
        agent:remove()
      elseif roll == 12 and #world:agents() < 6 then
        world:spawn(Sentry, {}):request(name)
      elseif roll == 13 then
        agent:cancel(name)
        agent:request(name)
      end
    end
    local function anyone()
      return world:agents()[random(#world:agents())]
    end
    local function summary(id, state, names)
      table.sort(names)
      return ("%d %s %s"):format(id, state, table.concat(names, ","))
    end

    world:spawn(Sentry, {})
    world:observe {
      moved = function()
        stir(anyone())
      end,
    }
    local stop = world:record(path)
    for tick = 1, 1500 do
      world:tick(0.25)
      stir(anyone())
      saves[#saves + 1] = anyone():save()
      if tick % 17 == 0 then
        anyone():restore(saves[random(#saves)])
      elseif tick % 101 == 0 then
        local old = Sentry
        Sentry = traced.sentry()
        world:reload(old, Sentry)
      end
      wanted[tick] = {}
      for _, agent in ipairs(world:agents()) do
        local names = {}
        for i, request in ipairs(agent:requests()) do
          names[i] = request.name
        end
        wanted[tick][agent:id()] = summary(agent:id(), agent:state(), names)
      end
    end
    stop()

    local agents, tick, compared = {}, 0, 0
    for line in io.lines(path) do
      local kind, id, name = line:match('^%["(%a+)",?(%d*)[%d,]*"?([%w_]*)')
      local agent = agents[tonumber(id or "") or 0]
      if (kind == "tick" or kind == "end") and tick > 0 then
        local replayed = {}
        for number, each in pairs(agents) do
          replayed[number] = summary(number, each.state, each)
        end
        assert.same(wanted[tick], replayed, "after tick " .. tick)
        compared = compared + 1
      end
      if kind == "tick" then
        tick = tonumber(id)
      elseif kind == "agent" then
        agents[tonumber(id)] = { state = name }
      elseif kind == "move" then
        agent.state = name
      elseif kind == "request" then
        agent[#agent + 1] = name
      elseif kind == "ended" then
        for i = 1, #agent do
          if agent[i] == name then
            table.remove(agent, i)
            break
          end
        end
      elseif kind == "removed" then
        agents[tonumber(id)] = nil
      end
    end
    assert.equal(1500, compared)
  end)

  it("calls no handler, so that a recorded game plays as any other", function()
    local function asked(recording)
      local times, own = 0, lode.world()
      local function when()
        times = times + 1
        return times % 3 == 0
      end
      local states = { a = { rules = { { to = "b", when = when } } }, b = { transit = "a" } }
      own:spawn(lode.machine { start = "a", states = states }, {})
      local stop = recording and own:record(path)
      for _ = 1, 20 do
        own:tick(0.25)
      end
      if stop then
        stop()
      end
      return times
    end
    assert.equal(asked(false), asked(true))
  end)

  it("keeps worlds apart", function()
    local other, other_path = lode.world(), os.tmpname()
    local Sentry = traced.sentry()
    local stop, stop_other = world:record(path), other:record(other_path)
    world:spawn(Sentry, {})
    other:spawn(Sentry, {}, { state = "walk" })
    stop()
    stop_other()
    assert.same({ 1, 1 }, { count('["agent"'), count('["agent",1,1,"stand"') })
    assert.equal(1, count('["agent",1,1,"walk"', other_path))
    assert.equal(1, count('["machine",1,', other_path))
    os.remove(other_path)
  end)

  it("starts and stops inside a handler", function()
    local stop
    local function update()
      if world:ticks() == 2 then
        stop = world:record(path)
      elseif world:ticks() == 4 then
        stop()
      end
      return "a"
    end
    world:spawn(lode.machine { start = "a", states = { a = { update = update } } }, {})
    run(6)
    assert.same({ 2, 1 }, { count('["move"'), count('["end"]') })
  end)

  it("stops once, even after the world is closed", function()
    local stop = world:record(path)
    world:close()
    stop()
    stop()
    assert.equal(1, count('["end"]'))
  end)

  it("spells what JSON cannot hold, and keeps such names distinct", function()
    traced.awkward(path)
    for _, name in ipairs {
      [["say \"hi\" \\ 'there'"]],
      [["two\u000alines"]],
      [["Зима 冬"]],
      [["bad\\xFF\\xC0"]],
      [["bad\\x5CxFF\\x5CxC0"]],
      [["nul\u0000byte"]],
    } do
      assert.equal(1, count('["move",1,' .. name .. ","), name)
    end
    assert.equal(0, count("\\x80")) -- the engine's own spelling of NUL
  end)

  it("names the path that it cannot write", function()
    assert.error_matches(function()
      world:record(path .. "/trace.jsonl")
    end, "record: cannot write " .. path, nil, true)
    assert.error_matches(function()
      world:record()
    end, "the path must be a string")
  end)

  -- Gives the recorder this `io`, as a host might.
  local function record_with(io_library, ...)
    local real = io
    rawset(_G, "io", io_library)
    local ok, result = pcall(world.record, world, ...)
    rawset(_G, "io", real)
    return ok and result or error(result, 0)
  end

  it("says what it lacks in a host without io, and still writes to an object", function()
    assert.error_matches(function()
      record_with(nil, path)
    end, "needs Lua's io library")
    local file = assert(io.open(path, "wb"))
    record_with(nil, file)()
    file:close()
    assert.equal(1, count('["end"]'))
  end)

  it("tells of a full disk once, and the game goes on", function()
    local file, errors = { close = function() end, seek = function() end }, {}
    function file.write()
      return not file.full, "No space left on device"
    end
    file.flush = file.write
    world = lode.world {
      on_error = function(message)
        errors[#errors + 1] = message
      end,
    }
    local agent = world:spawn(traced.sentry(), {})
    local function open()
      return file
    end
    local stop = record_with({ open = open }, "full.jsonl")
    agent:request("down")
    file.full = true
    run(5)
    stop()
    assert.equal(1, #errors)
    assert.matches("record: cannot write full.jsonl: No space left on device", errors[1], 1, true)
    assert.equal("prone", agent:state())
  end)
end)
