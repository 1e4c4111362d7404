-- What a script in sandbox.c can do with the one-file build.
-- luacheck: read globals use_archive
local open = ...

local function count_globals()
  local count = 0
  for _ in pairs(_G) do
    count = count + 1
  end
  return count
end

local function expect(actual, wanted)
  if actual ~= wanted then
    error(("expected %s, got %s"):format(tostring(wanted), tostring(actual)), 2)
  end
end

local function refusal(words, fn, ...)
  local ok, message = pcall(fn, ...)
  if ok or not message:find(words, 1, true) then
    error(("expected an error with '%s', got %s"):format(words, tostring(message)), 2)
  end
end

expect(io or os or debug or load or package or require, nil)
local globals = count_globals()
local lode = open()
expect(count_globals(), globals)
expect(open(), lode)

local definition = {
  name = "sentry",
  start = "watch",
  params = { noise = 0 },
  states = {
    watch = { rules = { { to = "search", when = "noise > 3" } } },
    search = {
      run = function(_, agent)
        agent:wait(1)
        return "trip"
      end,
    },
    trip = {
      enter = function()
        error("boom")
      end,
    },
  },
}
local Sentry = lode.machine(definition)
local world = lode.world()
local agent = world:spawn(Sentry, {})
expect(tostring(agent:why()):find("noise > 3", 1, true) ~= nil, true)
local saved = agent:save()

agent:set("noise", 5)
world:tick(0.5)
expect(agent:state(), "search")
refusal("stack traceback", world.tick, world, 1)
expect(agent:state(), "trip")

agent:restore(saved)
expect(agent:state(), "watch")
expect(world:reload(Sentry, lode.machine(definition)).agents, 1)
expect(Sentry:describe().states.watch.rules[1].to, "search")
refusal('did you mean "watch"', lode.machine, { start = "wach", states = { watch = {} } })
refusal("io", world.record, world, "trace.jsonl")
refusal("`load`", lode.playtest, Sentry)

use_archive(true)
expect(world:spawn(lode.load("pak/door.ext")):route("wide")[1], "open")
refusal("soldier.ext", lode.load, "examples/soldier.ext")
use_archive(false)
refusal("pak/door.ext", lode.load, "pak/door.ext")
expect(lode.parse('{fsm "lamp" {start "lit"} {state "lit"}}'):describe().start, "lit")
world:close()
print("the sandbox ran")
