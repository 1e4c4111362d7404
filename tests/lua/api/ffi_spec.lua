-- On LuaJIT the hot methods use the FFI, and the compiler may reorder what they read.
local lode = require "lodestate"

local jit = rawget(_G, "jit")

-- Each is an expression about the agent `X`, whose number is `i`. All of a group give one type.
local CALLS = {
  number = { 'X:get("low")', 'X:get("high")', "X:time()", "X:progress()" },
  boolean = { 'X:get("flag")', 'X:is("idle")', 'X:has("calm")' },
  string = { "X:state()" },
  ["nil"] = {
    'X:set("low", i % 11)',
    'X:set("flag", i % 3 == 0)',
    'X:change("walk")',
    'X:send("hit")',
  },
}

-- The first result is used only after the second call, where a reordering would show.
local LOOP = [[
  local agents, answers = ...
  for i = 1, #agents - 1 do
    local a, b = agents[i], agents[i + 1]
    answers[i] = %s
  end
]]

local Guard = lode.machine {
  start = "idle",
  params = { low = 0, high = 0, flag = false },
  states = {
    idle = { tags = "calm", seconds = 4, on = { hit = "hurt" } },
    walk = { seconds = 8 },
    hurt = { seconds = 2 },
  },
}

local function spawn_crowd(world)
  local agents = {}
  for i = 1, 200 do
    agents[i] = world:spawn(Guard, {}, {
      state = i % 7 == 0 and "walk" or "idle",
      params = { low = i % 5, high = 100 + i, flag = i % 4 == 0 },
    })
    agents[i]:set_speed(1 + i % 3)
  end
  world:tick(0.25)
  return agents
end

-- The expression's values, and all that it did to the agents.
local function outcome_of(expression)
  local world, answers = lode.world(), {}
  local agents = spawn_crowd(world)
  assert(load(LOOP:format(expression)))(agents, answers)
  world:tick(0.25)
  for i, agent in ipairs(agents) do
    local parts = { tostring(answers[i]), agent:state(), agent:get("low") }
    answers[i] = table.concat(parts, " ") .. tostring(agent:get("flag"))
  end
  world:close()
  return table.concat(answers, "\n")
end

local function expressions_with(first, first_type)
  local expressions = {}
  for second_type, calls in pairs(CALLS) do
    local forms = { "%s == %s", "%s ~= nil and %s" }
    if first_type == "number" and second_type == "number" then
      forms = { "%s <= %s", "%s - %s" }
    elseif first_type == "nil" then
      forms = { "%s or %s" }
    end
    for _, second in ipairs(calls) do
      for _, form in ipairs(forms) do
        for _, other in ipairs { "a", "b" } do
          table.insert(expressions, form:format(first:gsub("X", "a"), (second:gsub("X", other))))
        end
      end
    end
  end
  return expressions
end

describe("in a loop that LuaJIT compiles", function()
  for first_type, calls in pairs(CALLS) do
    for _, first in ipairs(calls) do
      it(first .. " and any other hot method answer as in the interpreter", function()
        if not (jit and jit.status()) then
          return pending("needs LuaJIT's compiler")
        end
        local compiled
        local function note_trace(what, _, fn)
          local is_loop = what == "stop" and debug.getinfo(fn, "S").source:find("answers%[i%]")
          compiled = compiled or is_loop
        end
        jit.attach(note_trace, "trace")
        finally(function()
          jit.attach(note_trace)
          jit.on()
        end)
        for _, expression in ipairs(expressions_with(first, first_type)) do
          jit.off()
          jit.flush()
          local interpreted = outcome_of(expression)
          jit.on()
          compiled = false
          assert(outcome_of(expression) == interpreted, expression .. " differs")
          assert(compiled, expression .. " was not compiled")
        end
      end)
    end
  end
end)

it("agent:get gives back every number, and never takes one for a boolean", function()
  local agent = lode.world():spawn(Guard, {})
  for _ = 1, 50 do
    for _, value in ipairs { 0, 1, -1, 2, 0.5, 1e308, math.huge, -math.huge } do
      agent:set("low", value)
      assert(agent:get("low") == value)
    end
  end
end)
