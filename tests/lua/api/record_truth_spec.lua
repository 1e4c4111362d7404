-- The recorder reuses a why whenever a hash of its causes repeats. A cause that the hash leaves out
-- would make a trace lie, so random games compare the two. SEEDS=300 runs more of them.
local Replay = require "support.replay"
local compare = require "model.compare"
local generate = require "model.generate"
local lode = require "lodestate"
local soldier = require "model.soldier"
local trace = require "lodestate.cli.trace"
local traced = require "support.traced"

local SEEDS = tonumber(os.getenv("SEEDS") or 12)

-- A copy of the module whose world is recorded, and compared with its trace after each tick.
local function witness()
  local seen = setmetatable({ replay = Replay.new(), compared = 0 }, { __index = lode })
  local function check(key, why, tick)
    local wanted, told = Replay.describe(why), seen.replay:describe_track(key)
    if wanted ~= told and not seen.lie then
      seen.lie = ("%s at tick %d\nwhy:\n%s\ntrace:\n%s"):format(key, tick, wanted, told)
    end
    seen.compared = seen.compared + 1
  end
  function seen.world(options)
    local world = lode.world(options)
    world:record(seen.replay)
    world:observe {
      ticked = function()
        for _, agent in ipairs(world:agents()) do
          local why, key = agent:why(), ("%d"):format(agent:id())
          check(key, why, world:ticks())
          for _, layer in ipairs(why.layers or {}) do
            check(key .. "." .. layer.layer, layer, world:ticks())
          end
        end
      end,
    }
    return world
  end
  return seen
end

-- `play` gives how the recorded game differs from the reference model's, if it does.
local function assert_true_traces(count, play)
  local compared = 0
  for seed = 1, count do
    local seen = witness()
    local problem = play(seen, seed) or seen.lie
    assert(not problem, ("seed %d: %s"):format(seed, tostring(problem)))
    trace.new("seed " .. seed):add(table.concat(seen.replay.text), true)
    compared = compared + seen.compared
  end
  assert.is_true(compared > 20 * count)
end

describe("a trace says what why says, and inspect accepts it,", function()
  for name, fixed in pairs {
    ["plain machines"] = { exact = 0, layers = 0 },
    ["exact timing"] = { exact = 1, layers = 0 },
    ["layers"] = { layers = 1 },
  } do
    it("in random games with " .. name, function()
      assert_true_traces(SEEDS, function(seen, seed)
        return (compare.case(seen, generate(seed, 40, fixed)))
      end)
    end)
  end

  it("in random games with playback", function()
    local calls = {
      { "set", "leap", true },
      { "set", "pace", 0.5 },
      { "set", "pace", 3 },
      { "set", "pace", -1 },
      { "set", "rest", 0.7 },
      { "set", "rest", 0.3 },
      { "send", "clap" },
      { "send", "trip" },
      { "pause_for", 0.2 },
      { "set_speed", 0.5 },
      { "set_speed", 1 },
    }
    assert_true_traces(SEEDS, function(seen, seed)
      local world, Dancer = seen.world(), traced.dancer()
      local agents = { world:spawn(Dancer, {}), world:spawn(Dancer, {}) }
      for _ = 1, 150 do
        seed = seed * 16807 % 2147483647
        local agent, call = agents[seed % 2 + 1], calls[seed % 29]
        if call then
          agent[call[1]](agent, call[2], call[3])
        end
        world:tick(0.1)
      end
    end)
  end)

  local with_soldier = soldier.is_present() and it or pending
  with_soldier("on the real soldier (needs ../shared)", function()
    assert_true_traces(math.ceil(SEEDS / 25), function(seen, seed)
      return (soldier.storm(seen, seed, 300))
    end)
  end)
end)
