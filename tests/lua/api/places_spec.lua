local definitions = require "support.definitions"
local lode = require "lodestate"

local compile = rawget(_G, "loadstring") or load

local GUARD = [[
local lode = require "lodestate"
local Guard = lode.machine {
  name = "guard",
  start = "patrl",
  params = { speed = 0 },
  states = {
    patrol = {
      rules = {
        { to = "chace", when = "speed > 5" },
        { to = "chase",
          wehn = "speed > 9" },
      },
    },
    chase = { to = { "patrol" }, transit = "petrol" },
  },
}
]]

local GUARD_ERROR = {
  'guard.lua:4: start: unknown state "patrl" (did you mean "patrol"?)',
  'guard.lua:9: state "patrol", rule 1: unknown state "chace" (did you mean "chase"?)',
  'guard.lua:11: state "patrol", rule 2: unknown key "wehn" (did you mean "when"?)',
  'guard.lua:14: state "chase", transit: unknown state "petrol" (did you mean "patrol"?)',
}

local function failure_of(source)
  return definitions.with_file(source, function(path)
    local lines = definitions.failure(dofile, path)
    for index, line in ipairs(lines) do
      lines[index] = line:sub(1, #path) == path and "guard.lua" .. line:sub(#path + 1) or line
    end
    return lines
  end)
end

-- The line of each state of the machine that a script returns.
local function lines_of(source)
  return definitions.with_file('local lode = require "lodestate"; ' .. source, function(path)
    local lines = {}
    for name, state in pairs(dofile(path):describe().states) do
      assert.equal(path, state.file)
      lines[name] = state.line
    end
    return lines
  end)
end

describe("a failed definition", function()
  it("raises all its mistakes at once, each at its own line", function()
    assert.same(GUARD_ERROR, failure_of(GUARD))
  end)

  it("has the same lines with any line ends, or a shebang", function()
    assert.same(GUARD_ERROR, failure_of((GUARD:gsub("\n", "\r\n"))))
    assert.same(GUARD_ERROR, failure_of((GUARD:gsub("\n", "\r"))))
    local script = GUARD:gsub("^[^\n]*\nlocal Guard = lode", "#!lua it's\nrequire('lodestate')")
    assert.same(GUARD_ERROR, failure_of(script))
  end)

  it("has lines in a chunk that was loaded from a string", function()
    assert.matches('^%[string "local lode.*"%]:9: state', definitions.failure(compile(GUARD))[2])
  end)

  it("has the line of the call where the source cannot be read", function()
    for _, chunk_name in ipairs { "=console", "@no/such/file.lua" } do
      local lines = definitions.failure(compile(GUARD, chunk_name))
      assert.equal(4, #lines)
      for _, line in ipairs(lines) do
        assert.equal(chunk_name:sub(2) .. ":2:", line:match("^%S+"))
      end
    end
  end)

  it("gives tools the same as tables", function()
    local list
    finally(lode.observe {
      refused = function(findings)
        list = findings
      end,
    })
    assert.is_false((pcall(compile(GUARD, "=guard.lua"))))
    assert.equal(4, #list)
    assert.same({
      level = "error",
      code = "unknown-key",
      subject = "wehn",
      message = 'state "patrol", rule 2: unknown key "wehn" (did you mean "when"?)',
      file = "guard.lua",
      line = 2,
    }, list[1])
  end)
end)

describe("the line of a state", function()
  it("is found past comments, strings and functions that look like states", function()
    local source = [==[local m = lode.machine { start = "a", states = {
      a = { -- b = {
        enter = function(x) local b = { "}" } if x then return 1, { b = '\'}' } end
          repeat local c, b = [[ end }
          ]], 2 until x[1] == 2 end, --[=[ },
        b = {}, ]=]
      };
      b = {},
      ["c d"] = {},
    } } return m]==]
    assert.same({ a = 2, b = 8, ["c d"] = 9 }, lines_of(source))
  end)

  it("is found in a list, and among children of any depth", function()
    local source = [[local m = lode.machine({ start = "a", states = {
      { name = "a", start = "c", states = {
        c = {} } },
      { name = "b" } } }) return m]]
    assert.same({ a = 2, c = 3, b = 4 }, lines_of(source))
  end)

  it("is found through variables and assignments", function()
    local source = [[local states = {}
      states.a = {}
      states["b"] = {}
      local shared = {}
      states.c = shared
      local definition = { start = "a", states = states }
      local decoy = { start = "a", states = { a = {}, b = {}, c = {} } }
      local m = lode.machine(definition) return m]]
    local lines = lines_of(source)
    assert.same({ a = 2, b = 3, c = 5 }, lines)
  end)

  it("is the right machine's, where a script has several", function()
    local source = [[lode.machine { start = "a", states = { a = {} } }
      local m = lode.machine { start = "a", states = {
        a = {} } }
      lode.machine { start = "a", states = { a = {} } } return m]]
    assert.same({ a = 3 }, lines_of(source))
  end)

  it("is found behind a helper or a tail call", function()
    local helper = [[local function make(d) local m = lode.machine(d) return m end
      local m = make { start = "a", states = {
        a = {} } } return m]]
    assert.same({ a = 3 }, lines_of(helper))
    local tail = [[return lode.machine { start = "a", states = {
      a = { enter = function() end } } }]]
    assert.same({ a = 2 }, lines_of(tail))
  end)

  it("is found in the file of its handlers", function()
    local source = "return { start = 'a', states = {\n\n a = { exit = function() end } } }"
    definitions.with_file(source, function(path)
      local state = lode.machine(dofile(path)):describe().states.a
      assert.same({ path, 3 }, { state.file, state.line })
    end)
  end)

  it("is that of its table, for a state that a loop makes", function()
    local source = [[
      local states = {}
      for i = 1, 2 do states["s" .. i] = {} end
      local m = lode.machine { start = "s1", states = states } return m]]
    assert.same({ s1 = 1, s2 = 1 }, lines_of(source))
  end)

  it("is the call's once the file holds something else", function()
    local script = 'local m = require("lodestate").machine { start = "a", states = {\na = {} } }'
    local junk =
      { "", "}}})) end", "x = { [", "x = '\\", "--[==[ {", "a.b.", "x = {\0\255 = {", "a[" }
    for _, text in ipairs(junk) do
      definitions.with_file(text, function(path)
        local machine = compile(script .. " return m", "@" .. path)()
        assert.equal(1, machine:describe().states.a.line)
      end)
    end
  end)
end)
