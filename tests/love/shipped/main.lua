-- A game with no window, which uses all that goes through love.filesystem.
-- luacheck: globals love
love._os = os.getenv("SYSTEM") or love._os
local fs = love.filesystem
if os.getenv("AS_LOVE_12") then -- with what it deprecates taken away
  local hash = love.data.hash
  love._version_major, fs.openFile, fs.newFile = 12, fs.newFile, nil
  love.data.hash = function(container, ...)
    return assert(container == "string") and hash(...)
  end
end
local search_path = fs.getCRequirePath()
local lode = require "lib.lodestate"
assert(fs.getCRequirePath() == search_path)
assert(require "lodestate" == lode, "a library that the game uses gets the same module")

local function failure(...)
  local ok, message = pcall(...)
  assert(not ok)
  return message
end

local Door = lode.load("data/door.ext", { root = "." })
assert(Door:describe().states.open)
assert(lode.parse(fs.read("data/bell.ext")):describe().states.still)
assert(lode.load("data/parts", { start = "open" }):describe().states.open)
assert(failure(lode.load, "data/absent.ext"):find("absent.ext", 1, true))
assert(failure(require, "mistake"):find("mistake.lua:6:", 1, true))

local world = lode.world()
local stop = world:record("trace.jsonl")
world:spawn(Door):change("open")
world:tick(0.1)
stop()
assert(fs.read("trace.jsonl"):find('"open".*%["end"'))
for _, rename in ipairs { os.rename, function() end } do
  local earlier = fs.read("trace.jsonl")
  rawset(os, "rename", rename)
  world:tick(0.1)
  assert(world:record("trace.jsonl")())
  assert(fs.read("trace.jsonl.old") == earlier and fs.read("trace.jsonl") ~= earlier)
end
assert(fs.remove("trace.jsonl") and fs.remove("trace.jsonl.old"))
assert(failure(world.record, world, "absent/trace.jsonl"):find("cannot write absent/trace.jsonl"))

local thread = love.thread.newThread [[
  require "love.filesystem"
  love.thread.getChannel("ticks"):push(require("lib.lodestate").world():ticks())
]]
thread:start()
thread:wait()
assert(love.thread.getChannel("ticks"):pop() == 0, thread:getError())

print(fs.isFused() and "shipped, fused" or "shipped, not fused")
love.event.quit()
