local transcript = require "support.transcript"

local KEPT = "tests/lua/fixtures/format-1.jsonl"
local HEADER = '{"lodestate":"trace","format":1}\n'

describe("lodestate inspect", function()
  if not pcall(require, "cjson") then
    return pending("needs cjson, which this Lua lacks")
  end
  local kept, folder = transcript.read(KEPT), nil

  before_each(function()
    folder = transcript.shell("mktemp -d"):match("[^\n]*")
  end)

  after_each(function()
    transcript.shell("rm -r " .. transcript.quote(folder))
  end)

  local function lodestate(words)
    local command = assert(os.getenv("LODESTATE"), "LODESTATE must name the command")
    return transcript.shell(("cd %s && %s %s"):format(transcript.quote(folder), command, words))
  end

  local function inspect(text, options)
    if text then
      local file = assert(io.open(folder .. "/t.jsonl", "wb"))
      file:write(text)
      file:close()
    end
    return lodestate("inspect t.jsonl " .. (options or ""))
  end

  local function page()
    return transcript.read(folder .. "/t.html")
  end

  local function refuses(text, wanted, options)
    local printed, status = inspect(text, options)
    assert.matches(wanted, printed, 1, true)
    assert.equal(1, status)
  end

  it("opens a trace of format 1, and writes the page beside it", function()
    assert.same({ "wrote t.html: 2 agents, 7 moves\n", 0 }, { inspect(kept) })
    assert.equal(page(), (inspect(nil, "-o -")))
  end)

  it("makes a page that refers to no other file", function()
    inspect(kept)
    for _, pattern in ipairs { "src=", "href=", "url%(", "@import", "{{[%w.]+}}" } do
      assert.is_nil(page():match(pattern))
    end
  end)

  it("reads a trace however an editor has saved it", function()
    local function data(text)
      assert.equal(0, select(2, inspect(text)))
      return page():match('"lines":(.-)</script>')
    end
    local plain = data(kept)
    assert.equal(plain, data("\239\187\191" .. kept))
    assert.equal(plain, data((kept:gsub("\n", "\r\n"))))
    assert.equal(plain, data((kept:gsub("\n", "\r"))))
    assert.equal(plain, data("\n" .. kept:gsub("\n", " \t\n\n")))
    assert.equal(plain, data(kept:sub(1, -2)))
  end)

  it("reads a trace that is cut off at any byte after its first line", function()
    local trace, path = require "lodestate.cli.trace", folder .. "/cut.jsonl"
    for size = #HEADER, #kept - 2, 7 do
      local text, file = kept:sub(1, size), assert(io.open(path, "wb"))
      file:write(text)
      file:close()
      local _, whole_lines = kept:sub(1, size + 1):gsub("\n", "")
      local read = trace.read(path)
      assert.equal(whole_lines - 1, #read.lines)
      assert.equal(kept:sub(size, size + 1):find("\n") and "open" or "cut", read.ending)
    end
  end)

  it("says where a trace is cut off, even if zeros follow", function()
    for _, tail in ipairs { '["tick",1,0.', ("\0"):rep(500) } do
      local printed, status = inspect(HEADER .. '["tick",0,0]\n' .. tail)
      assert.matches("t.jsonl:3: warning: the trace is cut off", printed, 1, true)
      assert.equal(0, status)
    end
  end)

  it("refuses what is not a trace, and says why", function()
    refuses(nil, "cannot read t.jsonl")
    refuses("", "t.jsonl is empty")
    refuses("return {}", "t.jsonl:1: error: not a trace")
    refuses("\255\254" .. HEADER:gsub(".", "%0\0"), "UTF-16")
    refuses(HEADER:gsub("1", "4"), "format is 4, and this version reads formats 1 to 3")
    refuses(kept .. kept, "a second trace begins here")
    refuses(kept .. '["host"]', "more after the trace's end")
  end)

  it("names the line and the fault in a damaged trace", function()
    local start = HEADER
      .. '["tick",5,0]\n["machine",1,{"states":[{"name":"a"}]}]\n["agent",1,1,"a","spawn"]\n'
      .. '["why",1,{}]\n'
    for line, fault in pairs {
      ['["tick",6,'] = "not JSON",
      ['["tick",6,NaN]'] = "not JSON",
      ["7"] = "a line must be a list",
      ['["MOVE"]'] = 'unknown kind of line "MOVE"',
      ['["tick",6]'] = 'a "tick" line has 3 values, not 2',
      ['["tick",6.5,0]'] = 'value 2 of this "tick" line must be a whole number',
      ['["tick",5,0]'] = "tick 5 cannot follow tick 5",
      ['["stay",2,1]'] = 'value 2 of this "stay" line must be the number of an earlier agent',
      ['["move",1,"b",1,"change",null]'] = 'the machine has no state "b"',
      ['["why",2,{"messages":[4]}]'] = 'value 3 of this "why" line must be an object whose',
      ['["machine",2,{"states":[{"name":"a","start":"a"}]}]'] = 'the start of state "a" leads in',
      ['["machine",2,{"states":[{"name":"a","transit":"b"}]}]'] = 'the machine has no state "b"',
    } do
      refuses(start .. line .. '\n["end"]\n', "t.jsonl:6: error: " .. fault)
    end
  end)

  it("checks a line that repeats an earlier one against the agent's present machine", function()
    local move = '["move",1,"a",1,"change",null]\n'
    local text = HEADER
      .. '["tick",5,0]\n["machine",1,{"states":[{"name":"a"}]}]\n["agent",1,1,"a","spawn"]\n'
      .. '["why",1,{}]\n'
      .. move
      .. '["machine",2,{"states":[{"name":"b"}]}]\n["agent",1,2,"b","reload"]\n'
    refuses(text .. move, 't.jsonl:9: error: the machine has no state "a"')
  end)

  for _, example in ipairs { "boss", "brawler", "mech", "platformer", "soldier" } do
    it("draws from a trace of " .. example .. " what `graph` draws", function()
      lodestate("run --record t.jsonl " .. example)
      local read = require("lodestate.cli.trace").read(folder .. "/t.jsonl")
      local machine = read.drawn[1]
      local wanted = lodestate(("graph %s --machine %s"):format(example, machine.line.name))
      for _, each in pairs(read.known.machine) do
        each.ways = {} -- `graph` does not know the moves that handlers made.
      end
      local picture = require("lodestate.cli.inspect.pictures").compose(machine)
      assert.equal(wanted:match("digraph.*}\n"), picture.dots[1])
    end)
  end

  it("draws from a trace what `graph` draws of playback and steps", function()
    local script = assert(io.open(folder .. "/dancer.lua", "wb"))
    script:write [[
      local Dancer = require("support.traced").dancer()
      require("lodestate").world():spawn(Dancer, {})
      return Dancer]]
    script:close()
    lodestate("run --record t.jsonl dancer.lua")
    local machine = require("lodestate.cli.trace").read(folder .. "/t.jsonl").drawn[1]
    local picture = require("lodestate.cli.inspect.pictures").compose(machine)
    assert.equal(lodestate("graph dancer.lua"), picture.dots[1])
  end)

  it("never replaces the trace, and names a page that it cannot write", function()
    refuses(kept, "the page would replace the trace", "-o ./t.jsonl")
    assert.equal(kept, transcript.read(folder .. "/t.jsonl"))
    refuses(kept, "cannot write nowhere/t.html", "-o nowhere/t.html")
  end)
end)
