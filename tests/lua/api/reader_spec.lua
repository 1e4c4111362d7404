local lode = require "lodestate"

local DOG = '{fsm "dog" {Start "sit"} (include "States.inc")}'
local SIT = '{State "sit" {tag "rest"}}'

local function serve(files)
  lode.reader(function(path)
    return files[path]
  end)
end

local function failure_of(...)
  local ok, failure = pcall(...)
  assert.is_false(ok)
  return failure
end

describe("lode.reader", function()
  -- No script can get the system's reader back, but other specs may share this Lua state.
  after_each(function()
    debug.getregistry()["lodestate.script_reader"] = nil
  end)

  it("gives lode.load its files, directories and overlays", function()
    serve {
      pak = { "dog.ext", "states.inc" },
      ["pak/dog.ext"] = DOG,
      ["pak/states.inc"] = SIT,
      ["mod/States.inc"] = "\n" .. SIT,
    }
    assert.equal("pak/states.inc", lode.load("pak/dog.ext"):describe().states.sit.file)
    assert.equal("dog", lode.load("pak"):name())
    local sit = lode.load("pak/dog.ext", { overlays = { "mod" } }):describe().states.sit
    assert.same({ "mod/States.inc", 2 }, { sit.file, sit.line })
  end)

  it("tells a missing file from one that cannot be read", function()
    serve { locked = false }
    assert.matches("there is no such file", failure_of(lode.load, "absent"))
    assert.matches("the file reader refused it", failure_of(lode.load, "locked"))
  end)

  it("gives the lines of a script's mistakes", function()
    local text =
      'local lode = ...\nlode.machine { start = "a",\n\n  states = { a = { to = "b" } } }'
    serve { ["in_a_zip.lua"] = text }
    local chunk = (rawget(_G, "loadstring") or load)(text, "@in_a_zip.lua")
    assert.matches("^in_a_zip.lua:4: ", failure_of(chunk, lode))
  end)

  it("reports the function's error or wrong answer", function()
    lode.reader(function()
      error("the zip is damaged")
    end)
    assert.matches("lode.reader failed: .*the zip is damaged", failure_of(lode.load, "a.ext"))
    serve { number = 7, list = { 7 } }
    assert.matches("it returned a number", failure_of(lode.load, "number"))
    assert.matches("it listed a number", failure_of(lode.load, "list"))
  end)

  it("survives a function that loads, yields or changes the reader", function()
    local function change()
      lode.reader(false)
    end
    for _, read in ipairs { lode.load, coroutine.yield, change } do
      lode.reader(read)
      assert.matches("lode.reader failed", coroutine.wrap(failure_of)(lode.load, "a.ext"))
    end
    serve { ["a.ext"] = DOG, ["States.inc"] = SIT }
    assert.equal("dog", lode.load("a.ext"):name())
  end)

  it("is turned off by false, and not on again by nil or true", function()
    lode.reader(false)
    assert.matches("takes a function or false", failure_of(lode.reader))
    assert.matches("takes a function or false", failure_of(lode.reader, true))
    assert.matches("no file reader", failure_of(lode.load, "examples/soldier.ext"))
  end)
end)

describe("lode.parse", function()
  it("ignores the text's size after the text, but no other number", function()
    local text = '{fsm "dog" {Start "sit"}' .. SIT .. "}"
    assert.equal("dog", lode.parse(text, #text):name())
    assert.matches("expected a table", failure_of(lode.parse, text, 1))
  end)
end)
