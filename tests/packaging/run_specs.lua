-- Runs spec files on a Lua that has no busted, with busted's own assertions.
-- A spec that needs a C module which this Lua lacks is skipped, and says so.
-- With ONLY set to a pattern, it runs just the tests whose names match.
local counts = { passed = 0, failed = 0, skipped = 0 }
local PENDING = {}
local LACKING = { cjson = true, ["cjson.safe"] = true, lfs = true, readline = true, socket = true }

local block, cleanups

-- An old C library on Windows gives a name in the root of the drive, where nobody may write.
local tmpname = os.tmpname
function os.tmpname() -- luacheck: ignore 122
  local name = tmpname()
  return name:find("^\\") and os.getenv("TEMP") .. name .. "tmp" or name
end

local function attempt(name, fn)
  local ok, failure = xpcall(fn, function(value)
    return value == PENDING and value or debug.traceback(tostring(value), 2)
  end)
  if ok then
    return true
  end
  local lacks = failure ~= PENDING and failure:match("module '([%w.]+)' not found")
  local outcome = (failure == PENDING or LACKING[lacks]) and "skipped" or "failed"
  counts[outcome] = counts[outcome] + 1
  print(outcome .. ": " .. name .. (lacks and ": needs " .. lacks or ""))
  if outcome == "failed" then
    print(failure)
  end
  return false
end

local function call_all(functions)
  for _, fn in ipairs(functions) do
    fn()
  end
end

local function run_test(name, fn, blocks)
  cleanups = {}
  local ok = attempt(name, function()
    for _, each in ipairs(blocks) do
      call_all(each.before_each)
    end
    fn()
  end)
  ok = attempt(name, function()
    call_all(cleanups)
    for depth = #blocks, 1, -1 do
      call_all(blocks[depth].after_each)
    end
  end) and ok
  cleanups = nil
  counts.passed = counts.passed + (ok and 1 or 0)
end

local function run_block(name, body, outer)
  local this = { children = {}, before_each = {}, after_each = {}, setup = {}, teardown = {} }
  local blocks = { (table.unpack or unpack)(outer) }
  blocks[#blocks + 1] = this
  block = this
  attempt(name, function()
    body()
    call_all(this.setup)
    for _, child in ipairs(this.children) do
      child.run(name .. " / " .. child.name, child.fn, blocks)
    end
    call_all(this.teardown)
  end)
end

local api = { assert = require "luassert" }
for _, name in ipairs { "spy", "stub", "mock", "match" } do
  api[name] = require("luassert." .. name)
end
for _, hook in ipairs { "before_each", "after_each", "setup", "teardown" } do
  api[hook] = function(fn)
    table.insert(block[hook], fn)
  end
end
api.lazy_setup, api.lazy_teardown = api.setup, api.teardown

function api.describe(name, fn)
  table.insert(block.children, { run = run_block, name = name, fn = fn })
end

function api.it(name, fn)
  if name:find(os.getenv("ONLY") or "") then
    table.insert(block.children, { run = run_test, name = name, fn = fn })
  end
end

function api.pending(name)
  if cleanups then
    error(PENDING)
  end
  api.it(name, api.pending)
end

function api.finally(fn)
  table.insert(cleanups, fn)
end

setmetatable(api, { __index = _G })
for _, path in ipairs(arg) do
  run_block(path, function()
    assert(loadfile(path, "t", setmetatable({}, { __index = api })))()
  end, {})
end
print(("%d passed, %d failed, %d skipped"):format(counts.passed, counts.failed, counts.skipped))
os.exit(counts.failed == 0 and counts.passed > 0)
