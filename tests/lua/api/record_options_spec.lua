-- world:record's targets and options, and what it does at the end of a world or of a disk.
local lode = require "lodestate"
local traced = require "support.traced"
local transcript = require "support.transcript"

describe("world:record", function()
  local world, errors, sink

  before_each(function()
    errors, sink = {}, { text = "" }
    function sink:write(text)
      self.text = self.text .. text
    end
    world = lode.world {
      on_error = function(message)
        errors[#errors + 1] = message
      end,
    }
  end)

  local function run(ticks)
    for _ = 1, ticks do
      world:tick(0.25)
    end
  end

  local function recorded_ids()
    local ids = {}
    for id in sink.text:gmatch('%["agent",(%d+),') do
      ids[#ids + 1] = id
    end
    return table.concat(ids, " ")
  end

  local function refuses(wanted, ...)
    local ok, message = pcall(world.record, world, ...)
    assert.is_false(ok)
    assert.matches(wanted, message, 1, true)
  end

  it("gives any object with `write` the bytes that a file gets", function()
    local path = os.tmpname()
    traced.action(path)
    traced.action(sink)
    assert.equal(transcript.read(path), sink.text)
    os.remove(path)
  end)

  it("flushes an object that can be flushed, and never closes it", function()
    local path = os.tmpname()
    local file = assert(io.open(path, "wb"))
    local stop = world:record(file)
    run(1)
    assert.matches('["tick",1,0.25]', transcript.read(path), 1, true)
    stop()
    world:close()
    assert.equal("file", io.type(file))
    file:close()
    os.remove(path)
  end)

  it("ends the trace and lets go of its file when the world is closed", function()
    local record_file, path, file = require "lodestate.record_file", os.tmpname(), nil
    local open = record_file.open
    function record_file.open(...)
      file = open(...)
      return file
    end
    world:record(path)
    record_file.open = open
    run(1)
    world:close()
    assert.equal("closed file", io.type(file))
    assert.matches('%["end"%]\n$', transcript.read(path))
    os.remove(path)
  end)

  it("lets a world that is recorded be collected", function()
    local seen = setmetatable({}, { __mode = "k" })
    local function abandon()
      local own = lode.world()
      own:record(sink, { agents = { own:spawn(traced.sentry(), {}) } })
      seen[own] = true
    end
    abandon()
    for _ = 1, 3 do
      if rawget(_G, "jit") then
        rawget(_G, "jit").flush()
      end
      collectgarbage()
    end
    assert.is_nil(next(seen))
  end)

  for name, fail in pairs {
    ["returns nil and a message"] = function()
      return nil, "the disk is full"
    end,
    ["returns false"] = function()
      return false, "the disk is full"
    end,
    ["raises"] = function()
      error("the disk is full", 0)
    end,
  } do
    it("reports once, in that tick, a `write` that " .. name, function()
      local agent, stop = world:spawn(traced.sentry(), {}), world:record(sink)
      agent:request("down")
      sink.write = fail
      run(1)
      assert.matches("record: cannot write the trace: the disk is full", errors[1], 1, true)
      run(4)
      assert.same({ nil, "record: cannot write the trace: the disk is full" }, { stop() })
      assert.same({ 1, "prone" }, { #errors, agent:state() })
    end)

    it("keeps from a game without `on_error` a `write` that " .. name, function()
      world = lode.world()
      local agent, stop = world:spawn(traced.sentry(), {}), world:record(sink)
      agent:request("down")
      sink.write = fail
      run(5)
      assert.equal("prone", agent:state())
      assert.matches("the disk is full", select(2, stop()))
      assert.matches("the disk is full", select(2, world:record(sink)()))
    end)
  end

  it("returns a failure from `stop` if the end cannot be written", function()
    local stop = world:record(sink)
    function sink.write()
      return nil, "the disk is full"
    end
    assert.matches("the disk is full", select(2, stop()))
    assert.matches("the disk is full", select(2, stop()))
    assert.equal(1, #errors)
  end)

  it("reports a full disk in the tick that fills it, however hot the loop is", function()
    if package.config:sub(1, 1) ~= "/" or not os.getenv("LUA") then
      return pending("needs a POSIX shell")
    end
    local path, script = os.tmpname(), os.tmpname()
    local file = assert(io.open(script, "wb"))
    file:write [[
      local lode, failed_in = require "lodestate", nil
      local world
      world = lode.world { on_error = function() failed_in = world:ticks() end }
      local M = lode.machine { start = "a", states = { a = { transit = "b" }, b = { transit = "a" } } }
      world:record(arg[1])
      world:spawn(M, {})
      for _ = 1, 2000 do world:tick(1) end
      print("failed in", failed_in)
    ]]
    file:close()
    local line = "(" .. transcript.fill_disk_after(32) .. "%s %s %s) | cat"
    local output = transcript.shell(line:format(os.getenv("LUA"), script, path))
    local failed_in = assert(tonumber(output:match("failed in\t(%d+)") or ""), output)
    local last_tick = tonumber(transcript.read(path):match('.*%["tick",(%d+),'))
    os.remove(path)
    os.remove(script)
    assert.is_true(last_tick > 100 and failed_in - last_tick <= 1)
  end)

  it("lets `write` do what an observer may, and stop the recording", function()
    local agent, write = world:spawn(traced.sentry(), {}), sink.write
    local stop = world:record(sink)
    function sink:write(text)
      write(self, text)
      if world:ticks() == 1 then
        agent:request("down")
      elseif world:ticks() == 3 then
        stop()
      end
    end
    run(5)
    assert.same({}, errors)
    assert.matches('%["request",1,"down",20%].*%["tick",3,0.75%]\n%["end"%]\n$', sink.text)
  end)

  it("follows only the agents in a list", function()
    local Sentry, agents = traced.sentry(), {}
    for i = 1, 5 do
      agents[i] = world:spawn(Sentry, {})
    end
    local stop = world:record(sink, { agents = { agents[4], agents[2] } })
    world:spawn(Sentry, {})
    world:broadcast("hit")
    run(1)
    stop()
    assert.equal("2 4", recorded_ids())
    assert.equal(2, select(2, sink.text:gsub('%["move"', "")))
  end)

  it("asks a test once about each agent, those spawned later too", function()
    local Sentry, asked = traced.sentry(), {}
    local function is_boss(agent)
      asked[#asked + 1] = agent:id()
      return agent:owner().boss
    end
    world:spawn(Sentry, { boss = true })
    world:spawn(Sentry, {}):remove()
    world:spawn(Sentry, {})
    local stop = world:record(sink, { agents = is_boss })
    world:spawn(Sentry, { boss = true }):remove()
    world:spawn(Sentry, {})
    run(3)
    world:rewind(world:snapshot())
    stop()
    assert.equal("1 4 1", recorded_ids())
    assert.same({ 1, 3, 4, 5 }, asked)
  end)

  it("reports a test's error, and leaves that agent out", function()
    local stop = world:record(sink, {
      agents = function(agent)
        return agent:owner().rank > 1
      end,
    })
    world:spawn(traced.sentry(), {})
    world:spawn(traced.sentry(), { rank = 2 })
    stop()
    assert.matches("attempt to compare", errors[1])
    assert.equal("2", recorded_ids())
  end)

  it("refuses a wrong target or option before it writes anything", function()
    local stranger = lode.world():spawn(traced.sentry(), {})
    local layer = world:spawn(traced.fighter(), {}):layer("legs")
    refuses("or an object with `write`, got table", {})
    refuses("got number", 7)
    refuses("the options must be a table", sink, "all")
    refuses("`max_bytes` must be a number above 0, got 0", sink, { max_bytes = 0 })
    refuses("`max_bytes` needs a path", sink, { max_bytes = 1000 })
    refuses('unknown option "agent"', sink, { agent = {} })
    refuses("a list of agents or a function, got userdata", sink, { agents = layer:agent() })
    for _, wrong in ipairs { { stranger }, { layer }, { 1 }, { boss = layer:agent() } } do
      refuses("item 1 of `agents` is not a living agent of this world", sink, { agents = wrong })
    end
    assert.equal("", sink.text)
  end)

  it("notes the errors of handlers", function()
    local function update()
      error("no path", 0)
    end
    world:spawn(lode.machine { start = "a", states = { a = { update = update } } }, {})
    local stop = world:record(sink)
    run(1)
    stop()
    assert.matches('%["tick",1,0.25%]\n%["error",1,"[^\n]*no path', sink.text)
  end)

  it("goes on when a saved world is restored into its world", function()
    local source, Fighter = lode.world(), traced.fighter()
    source:spawn(Fighter, {}):send("hit", nil, 3)
    source:tick(2)
    local stop = world:record(sink)
    world:restore(source:save(), { machines = { Fighter } })
    run(1)
    stop()
    assert.matches('["jump",1,2,"restore"]', sink.text, 1, true)
    assert.matches('%["agent",1,%d,"idle","restore"%]\n%["sent",1,"hit",%d+,1,null%]', sink.text)
    assert.matches('%["agent","1.legs",%d,"still","restore"%]', sink.text)
    assert.matches('["tick",2,2.25]', sink.text, 1, true)
  end)
end)
