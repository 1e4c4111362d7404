-- The engine against the reference model in tests/model. `tests/model/long.lua` runs more.
local Player = require "model.player"
local choices = require "model.choices"
local compare = require "model.compare"
local generate = require "model.generate"
local lode = require "lodestate"
local new_random = require "model.random"
local shrink = require "model.shrink"
local soldier = require "model.soldier"

-- Gives the number of moves.
local function agree(first_seed, last_seed, fixed)
  local moves = 0
  for seed = first_seed, last_seed do
    local case = generate(seed, 40, fixed)
    local difference, _, model = compare.case(lode, case)
    if difference then
      error(shrink.report(lode, case, "seed " .. seed), 0)
    end
    moves = moves + model.moves
  end
  return moves
end

describe("the engine and the reference model", function()
  it("make the same moves and handler calls on random machines", function()
    assert.is_true(agree(1, 80, { exact = 0, layers = 0 }) > 2000)
  end)

  it("do so with exact timing", function()
    assert.is_true(agree(201, 260, { exact = 1, layers = 0 }) > 2000)
  end)

  it("do so on layered machines", function()
    assert.is_true(agree(301, 350, { layers = 1 }) > 2000)
  end)

  it("do so when all the features are mixed, with saves and reloads", function()
    assert.is_true(agree(401, 440, choices.CHARACTER) > 2000)
  end)

  it("do so in worlds of both timings, with saves, rewinds and reloads at random ticks", function()
    assert.is_true(agree(501, 540, choices.WORLD) > 2000)
  end)

  it("do so with clips, choices and steps", function()
    assert.is_true(agree(601, 640, choices.CLIPS) + agree(701, 720, { clips = true }) > 2000)
  end)

  local with_soldier = soldier.is_present() and it or pending
  with_soldier("agree on the real soldier under storms of requests (needs ../shared)", function()
    for seed = 1, 4 do
      local difference, _, model = soldier.storm(lode, seed, 300)
      assert(not difference, difference)
      assert.is_true(model.moves > 100)
    end
  end)
end)

describe("the comparison", function()
  it("catches an engine that ignores interrupt, and shrinks the case to a small test", function()
    local faulty = setmetatable({}, { __index = lode })
    function faulty.machine(definition)
      for _, request in pairs(definition.requests or {}) do
        request.interrupt = nil
      end
      return lode.machine(definition)
    end
    local seed = 0
    local case
    repeat
      seed = seed + 1
      assert(seed < 200, "no case shows the fault")
      case = generate(seed, 30, { settles = 0, layers = 0 })
    until compare.case(faulty, case)
    assert.matches("agree%(.*interrupt = true", shrink.report(faulty, case, "interrupt"))
    assert.is_true(#case.inputs <= 6)
    assert.is_nil((compare.case(lode, case)))
  end)

  it("shrinks a case that raises an error only to one that raises the same", function()
    local function check(_, case)
      local input = case.inputs[1]
      local cause = input.seconds and "the world is damaged" or "the time must be a number"
      return ("input 1 (%s) player.lua:1: %s"):format(input.op, cause), 1, {}
    end
    local case = { inputs = { { op = "pause_for", seconds = 1, roll = 2 } } }
    assert.same({ { op = "pause_for", seconds = 1 } }, shrink.case(lode, case, check).inputs)
  end)
end)

describe("rollback", function()
  -- A restore brings back no removed agent, no stopped observer, and not the middle of a `run`.
  local FIXED = { runs = 0, lives = 0, saves = 0, settles = 0, unobserving = 0, small_things = 0 }

  local function play(player, inputs, first, last)
    local story = {}
    for index = first, last do
      player:play(inputs[index])
      story[#story + 1] = table.concat(player:lines(), "\n")
    end
    return story
  end

  it("is exact: restoring any moment and repeating the inputs repeats every call", function()
    for seed = 1, 60 do
      local case = generate(seed, 40, FIXED)
      local player, inputs = Player.new(lode, case.machine), case.inputs
      local random, at = new_random(seed), 4 -- past the spawns
      play(player, inputs, 1, at)
      player:play({ op = seed % 2 == 0 and "unobserve" or "why" }) -- which no restore undoes
      while at < #inputs do
        local saves, ahead = {}, math.min(#inputs, at + 30)
        for index, agent in ipairs(player.world:agents()) do
          saves[index] = agent:save()
        end
        local first = play(player, inputs, at + 1, ahead)
        for index, agent in ipairs(player.world:agents()) do
          agent:restore(saves[index])
        end
        local upto = at + random:number(ahead - at)
        for index, text in ipairs(play(player, inputs, at + 1, upto)) do
          assert(first[index] == text, ("seed %d:\n%s\nthen:\n%s"):format(seed, first[index], text))
        end
        at = upto
      end
    end
  end)
end)
