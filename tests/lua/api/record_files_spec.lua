-- What world:record keeps on the disk, and what a trace tells about the user's computer.
local lode = require "lodestate"
local record_file = require "lodestate.record_file"
local transcript = require "support.transcript"

local Lamp = lode.machine {
  name = "lamp",
  start = "on",
  params = { heat = 0 },
  states = { on = { transit = "off" }, off = { transit = "on" } },
}

local function new_sink()
  local sink = { text = "" }
  function sink:write(text)
    self.text = self.text .. text
  end
  return sink
end

describe("a recording to a path", function()
  local path, errors

  before_each(function()
    path, errors = os.tmpname(), {}
  end)

  after_each(function()
    for _, suffix in ipairs { "", ".old", ".earlier", ".new" } do
      os.remove(path .. suffix)
    end
  end)

  local function launch(options)
    local world = lode.world {
      on_error = function(message)
        errors[#errors + 1] = message
      end,
    }
    return world, world:record(path, options), world:spawn(Lamp, {})
  end

  local function play(ticks)
    local world, stop = launch()
    for _ = 1, ticks do
      world:tick(1)
    end
    assert.is_true(stop())
    return transcript.read(path)
  end

  local function ticks_in(suffix)
    local text = transcript.read(path .. suffix)
    assert.matches('^{"lodestate":"trace".*%["end"%]\n$', text)
    return tonumber(text:match('%["tick",(%d+)')), tonumber(text:match('.*%["tick",(%d+)'))
  end

  it("keeps the trace of the launch before", function()
    local first = play(1)
    assert.is_nil(io.open(path .. ".old"))
    local second = play(2)
    assert.equal(first, transcript.read(path .. ".old"))
    play(3)
    assert.equal(second, transcript.read(path .. ".old"))
  end)

  it("leaves both traces whole when two games use it", function()
    local alone = play(20)
    local one, stop_one = launch()
    local other, stop_other = launch()
    for _ = 1, 20 do
      one:tick(1)
      other:tick(1)
    end
    assert.is_true(stop_one() and stop_other())
    -- Windows cannot move the first game's file while it is open.
    local beside = path .. (package.config:sub(1, 1) == "\\" and ".new" or ".old")
    assert.same({ alone, alone }, { transcript.read(path), transcript.read(beside) })
  end)

  it("writes beside a file that it cannot move", function()
    local first, move = play(1), record_file.move
    finally(function()
      record_file.move = move
    end)
    function record_file.move()
      return false
    end
    assert.equal(first, play(2))
    assert.same({ 0, 2 }, { ticks_in(".new") })
  end)

  it("goes on in a new file, which is a whole trace, and loses no tick", function()
    local world, stop, lamp = launch { max_bytes = 4000 }
    local fresh, stop_fresh, size, files = nil, nil, 0, 0
    for tick = 1, 300 do
      lamp:set("heat", tick)
      world:tick(1)
      local new_size = #transcript.read(path)
      assert.is_true(new_size < 4500)
      if new_size < size then
        fresh, files = new_sink(), files + 1
        stop_fresh = world:record(fresh)
      end
      size = new_size
    end
    assert.is_true(stop() and stop_fresh() and files > 2)
    assert.equal(fresh.text, transcript.read(path))
    assert.same({ select(2, ticks_in(".earlier")), 300 }, { ticks_in("") })
    assert.same({}, errors)
  end)

  it("is bounded at 64 MiB by default", function()
    local sizes, open = {}, record_file.open
    finally(function()
      record_file.open = open
    end)
    function record_file.open()
      local number = #sizes + 1
      sizes[number] = 0
      return {
        write = function(_, text)
          sizes[number] = sizes[number] + #text
        end,
        close = function() end,
      }
    end
    local world, stop, lamp = launch()
    local long_name = ("x"):rep(200)
    while #sizes == 1 and sizes[1] < 70 * 2 ^ 20 do
      for _ = 1, 100 do
        lamp:send(long_name)
      end
      world:tick(1)
    end
    stop()
    assert.same({ 2, 64 }, { #sizes, math.floor(sizes[1] / 2 ^ 20) })
  end)

  it("keeps the trace of the launch before, and the chosen agents, through new files", function()
    local crashed, asked = play(1), 0
    local world, stop = launch {
      max_bytes = 1,
      agents = function(agent)
        asked = asked + 1
        return agent:id() == 2
      end,
    }
    world:spawn(Lamp, {})
    for _ = 1, 100 do
      world:tick(1)
    end
    stop()
    assert.is_true(ticks_in("") > 50)
    assert.same({ 2, crashed }, { asked, transcript.read(path .. ".old") })
    assert.matches('["agent",2,', transcript.read(path), 1, true)
    assert.not_matches('["agent",1,', transcript.read(path), 1, true)
  end)

  it("ends, and tells `on_error` once, if the next file cannot be opened", function()
    local world, stop = launch { max_bytes = 1 }
    local open = record_file.open
    finally(function()
      record_file.open = open
    end)
    function record_file.open(name)
      return nil, name .. ": the disk is full"
    end
    for _ = 1, 50 do
      world:tick(1)
    end
    assert.equal(1, #errors)
    assert.matches("the disk is full", select(2, stop()))
    assert.equal(0, (ticks_in("")))
  end)
end)

describe("the paths in a trace", function()
  local GAME = [[
    local lode, text = ...
    local M = lode.machine { start = "a", states = { a = { update = function() error(text) end } } }
    return M
  ]]

  local function trace_of(main_script, source, text)
    local arguments, sink = rawget(_G, "arg"), new_sink()
    local world = lode.world { on_error = function() end }
    rawset(_G, "arg", { [0] = main_script })
    local stop = world:record(sink)
    rawset(_G, "arg", arguments)
    local chunk = assert((rawget(_G, "loadstring") or load)(GAME, "@" .. source))
    world:spawn(chunk(lode, text or "boom"), {})
    world:tick(1)
    stop()
    return sink.text
  end

  for _, case in ipairs {
    { "/home/ann/game/main.lua", "/home/ann/game/ai/guard.lua", "ai/guard.lua" },
    { "/home/ann/game/main.lua", "/home/ann/game2/guard.lua", "guard.lua" },
    { "/home/ann/game/main.lua", "/home/ann/game/../../ann/guard.lua", "guard.lua" },
    { "/main.lua", "/home/ann/guard.lua", "guard.lua" },
    { "home/ann/main.lua", "home/ann/ai/guard.lua", "ai/guard.lua" },
    { "main.lua", "ai/guard.lua", "ai/guard.lua" },
    { "main.lua", "../../ann/guard.lua", "guard.lua" },
    { "main.lua", "/home/ann/" .. ("long/"):rep(8) .. "ann/guard.lua", "guard.lua" },
    { [[C:\main.lua]], [[C:\Users\Jo O'Hara ann (2)\guard.lua]], "guard.lua" },
    { "main.lua", [[\\server\ann\guard.lua]], "guard.lua" },
  } do
    it(("show %s as %s"):format(case[2], case[3]), function()
      local text = trace_of(case[1], case[2])
      assert.matches('"file":"' .. case[3] .. '"', text, 1, true)
      assert.matches("update: " .. case[3] .. ":2: boom", text, 1, true)
      assert.not_matches("%f[%w]ann%f[%W]", text)
    end)
  end

  it("are shortened in an error's own words, and the other words stay", function()
    local text = trace_of("main.lua", "a.lua", "no '/home/ann/b.dat' in c/d, 1 / 2, see http://e/f")
    assert.matches("no 'b.dat' in c/d, 1 / 2, see http://e/f", text, 1, true)
  end)

  it("are shortened for a Gem file", function()
    local gem, sink, world = os.tmpname(), new_sink(), lode.world()
    local file = assert(io.open(gem, "wb"))
    file:write("{fsm a {Start s} {State s {tag t}}}")
    file:close()
    world:spawn(lode.load(gem), {})
    world:record(sink)()
    os.remove(gem)
    assert.equal(gem:match("[^/\\]*$"), sink.text:match('"file":"(.-)"'))
  end)
end)
