-- The example has no machine of its own, so it is not among those of examples_spec.lua.
local transcript = require "support.transcript"

local PATH = "examples/netplay.lua"

local function output_of(source)
  local globals, take_output = transcript.environment()
  globals.arg = {}
  transcript.compile(source, PATH, globals)()
  return take_output()
end

describe("netplay", function()
  it("prints the same equal hashes on every Lua", function()
    local output = output_of(transcript.read(PATH))
    assert.equal(transcript.read("tests/lua/expected/netplay.txt"), output)
    assert.not_matches("DESYNC", output)
  end)

  it("goes out of step if it does not rewind", function()
    local source, count = transcript.read(PATH):gsub("if first_wrong then", "if false then")
    assert.equal(1, count)
    assert.matches("DESYNC", output_of(source))
  end)
end)
