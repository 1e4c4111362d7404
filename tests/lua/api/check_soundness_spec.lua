-- What `check` says can never happen must never happen, on seeded random machines.
local lode = require "lodestate"

local seed = 1
local function pick(list)
  seed = seed * 16807 % 2147483647
  return list[math.floor(seed / 7) % #list + 1]
end

local NAMES = { "a", "b", "c", "d", "group" }
local VALUES = { -1, 0, 0.5, 1, 2, 3, math.huge }

local function comparison()
  local side = pick { "x", "x", "y", "x + y", "x / y", "x * 2" }
  return pick {
    ("%s %s %s"):format(side, pick { "<", "<=", ">", ">=", "==", "~=" }, pick { 0, 1, 2, "y" }),
    ("%s %s 1"):format(side, pick { "<", ">=" }),
    pick { "has('fixed')", "has('open')", "is('group')", "is('a')", "press" },
  }
end

local function rules(of_machine)
  local list = {}
  for index = 1, pick { 0, 1, 2, 3 } do
    local first, second = comparison(), comparison()
    list[index] = {
      to = pick(NAMES),
      when = pick {
        first,
        "not (" .. first .. ")",
        first .. " and " .. second,
        first .. " or " .. second,
        "true",
      },
      priority = pick { 0, 0, 0, 1, 3 },
      after = pick { 0, 0, 0, 0.2 },
      finished = pick { false, false, false, true },
      unless = of_machine and pick { {}, {}, { "open" }, { "fixed" } } or nil,
    }
  end
  return list
end

local function state(fields)
  fields.rules, fields.priority = rules(), pick { false, false, false, 1, 2 } or nil
  fields.final = pick { false, false, false, false, true } or nil
  fields.priority = not fields.final and fields.priority or nil
  fields.seconds = not fields.states and pick { 0, 0.3 } or nil
  return fields
end

local function machine()
  return lode.machine {
    start = "a",
    timing = pick { "tick", "exact" },
    params = { x = 0, y = 0, press = lode.trigger() },
    rules = rules(true),
    states = {
      a = state { tags = "fixed" },
      b = state { windows = { open = { 0.1, 0.3 } } },
      group = state {
        start = "c",
        states = { c = state { windows = { open = { 0.2 } } }, d = state {} },
      },
    },
  }
end

-- The rules that `check` calls dead, by their number and their state.
local function dead_rules(checked)
  local dead = {}
  for _, finding in ipairs(checked:check()) do
    if finding.code == "shadowed" or finding.code == "never-true" then
      local owner, number =
        finding.message:match('^state "(%a+)"'), finding.message:match("rule (%d)")
      dead[number .. (owner or "")] = finding.message
    end
  end
  return dead
end

-- Rules into final states never wait, so two of them can loop.
local function expect_loop(message)
  assert.matches("did not come to rest", message)
end

describe("check", function()
  it("never calls a rule shadowed or never true if it can fire", function()
    local claims, moves = 0, 0
    for _ = 1, tonumber(os.getenv("MACHINES")) or 150 do
      local checked, world = machine(), lode.world { on_error = expect_loop }
      local dead, fired = dead_rules(checked), nil
      claims = claims + (next(dead) and 1 or 0)
      world:observe {
        moved = function(event)
          fired, moves = fired or dead[event.rule .. (event.state or "")], moves + 1
        end,
      }
      for _, name in ipairs(next(dead) and NAMES or {}) do
        local agent = world:spawn(checked, {}, { state = name })
        for _ = 1, 25 do
          agent:set("x", pick(VALUES))
          agent:set("y", pick(VALUES))
          agent:set("press", pick { true, false })
          world:tick(0.1)
        end
        agent:remove()
      end
      assert.is_nil(fired)
      world:close()
    end
    assert.is_true(claims > 50 and moves > 1000)
  end)
end)
