-- A tick's first error unwinds the engine, which then takes the tick up again. Later errors are
-- caught where they happen. A script must not be able to tell the two apart.
local lode = require "lodestate"
local stage = require "support.stage"

local function handler(name)
  return function(owner, agent, argument)
    owner.visit(name, agent, argument)
  end
end

local function level(name, state)
  for _, hook in ipairs { "enter", "update", "exit" } do
    state[hook] = handler(name .. "." .. hook)
  end
  return state
end

local function branch(outer, inner, leaf, state)
  local middle = level(inner, { start = leaf, states = { [leaf] = level(leaf, state) } })
  return level(outer, { start = inner, states = { [inner] = middle } })
end

local Nested = lode.machine {
  name = "nested",
  start = "top",
  requests = {
    far = { kind = "action", interrupt = true },
    near = { kind = "state", priority = -1 },
  },
  update = handler("update"),
  moved = handler("moved"),
  ended = handler("ended"),
  states = {
    top = level("top", {
      start = "p",
      states = {
        p = branch("p", "q", "a", { tags = "near", to = "b", run = handler("run") }),
        r = branch("r", "s", "b", { tags = "far" }),
      },
    }),
  },
}

local Decoy = lode.machine {
  start = "a",
  states = {
    a = {
      update = function(fails)
        assert(not fails)
      end,
    },
  },
}

local function nothing() end

local last_acts = {
  nothing = nothing,
  change = function(agent)
    agent:change("q", "asked", { priority = 5 })
  end,
  remove = function(agent)
    agent:remove()
  end,
  cancel = function(agent)
    agent:cancel("near")
  end,
  pause = function(agent)
    agent:pause()
  end,
  spawn = function(agent)
    agent:world():spawn(Nested, agent:owner())
  end,
}

local function trace(culprit, last_act, is_observed, is_first)
  local log, is_armed = {}, false
  local function visit(name, agent, argument)
    table.insert(log, table.concat({ name, tostring(agent), tostring(argument) }, " "))
    if is_armed and name == culprit then
      is_armed = false
      last_act(agent)
      error("boom", 0)
    end
  end
  local failures = 0
  local world = lode.world {
    on_error = function(message, agent)
      if agent:alive() and agent:machine() == Decoy then
        return
      end
      failures = failures + 1
      table.insert(log, message:match("[^\n]*"))
    end,
  }
  world:spawn(Decoy, not is_first)
  for _ = 1, 2 do
    local agent = world:spawn(Nested, { visit = visit })
    agent:request("near")
    agent:request("far", "luggage")
  end
  world:observe(is_observed and stage.observing(visit) or {})
  is_armed = true
  for _ = 1, 3 do
    world:tick(0.5)
    for _, agent in ipairs(world:agents()) do
      table.insert(log, agent:why().text)
    end
  end
  assert.equal(1, failures)
  return log
end

describe("a tick's first error has the same effect as a later one", function()
  local culprits =
    "update top.update p.update q.update a.update a.exit q.exit p.exit r.enter s.enter b.enter"
  for culprit in culprits:gmatch("%S+") do
    it("in " .. culprit, function()
      for _, name in ipairs(stage.names(last_acts)) do
        for _, is_observed in ipairs { false, true } do
          assert.same(
            trace(culprit, last_acts[name], is_observed, false),
            trace(culprit, last_acts[name], is_observed, true)
          )
        end
      end
    end)
  end
end)
