-- A game's script in Defold, where the extension is a global and files are custom resources.
-- luacheck: globals lodestate sys
local resources = {
  ["/data/door.ext"] = '{fsm "door" {start "shut"} {state "shut"} (include "open.inc")}',
  ["/data/open.inc"] = '{state "open"}',
}

sys = {
  load_resource = function(path)
    return resources[path], not resources[path] and "no such resource" or nil
  end,
}

for _, path in ipairs { "/data/door.ext", "data/door.ext" } do
  assert(lodestate.load(path):describe().states.open)
end
assert(not pcall(lodestate.load, "/data/absent.ext"))

-- An error passes through code that was compiled without exceptions.
local failures = {}
local world = lodestate.world {
  on_error = function(message)
    failures[#failures + 1] = message
  end,
}
local agent = world:spawn(lodestate.machine {
  start = "idle",
  states = {
    idle = { on = { go = "broken" } },
    broken = {
      update = function()
        error("a typo")
      end,
    },
  },
})
agent:send("go")
world:tick(0.1)
assert(agent:state() == "broken" and #failures == 1 and failures[1]:find("a typo"))
assert(not pcall(agent.change, agent, "nowhere"))
print("the game ran")
