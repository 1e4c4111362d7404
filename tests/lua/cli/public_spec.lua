-- The command uses only what any other tool could use.
local command = require "support.command"

teardown(command.clean)

local function sources()
  local texts = {}
  for path in command.shell("find lua/lodestate/cli -name '*.lua'"):gmatch("[^\n]+") do
    texts[path] = command.read(path)
  end
  return texts
end

describe("the command's source", function()
  it("names no module of the library but `lodestate` itself", function()
    local count = 0
    for path, text in pairs(sources()) do
      for name in text:gmatch("[\"']lodestate%.([%w_]+)") do
        assert(name == "cli" or name == "terminal", ("%s uses lodestate.%s"):format(path, name))
        count = count + 1
      end
    end
    assert.is_true(count > 50)
  end)

  it("does not search the library's messages for their words", function()
    for path, text in pairs(sources()) do
      for words in text:gmatch(':[gfms]%l+%("([^"\n]*)"') do
        local is_prose = words:find("did you mean")
          or words:find("waits for")
          or words:find("unknown ")
        assert(not is_prose, ("%s searches for %q"):format(path, words))
      end
    end
  end)
end)

describe("the command", function()
  it("needs readline only at a terminal, and cjson only for JSON", function()
    local refusal = "package.preload.cjson, package.preload.readline = error, error"
    local before = "LUA_INIT=" .. command.quote(refusal)
    for _, line in ipairs { "--help", "run miner 1", "repl guard", "check guard", "graph guard" } do
      local words = { before = before }
      for word in line:gmatch("%S+") do
        words[#words + 1] = word
      end
      local result = command.run(words)
      assert.equal(0, result.status, result.err)
    end
    local refused = command.run { "check", "--json", "guard", before = before }
    command.expect(refused.err, "--json needs lua-cjson: install it with")
  end)
end)
