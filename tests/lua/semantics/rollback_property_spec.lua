-- Random machines with every feature but `run` must play the same whether or not their world is
-- rewound, saved and restored, or reloaded on the way.
local Player = require "model.player"
local generate = require "model.generate"
local lode = require "lodestate"

local has_json, json = pcall(require, "cjson")

local SEEDS, TICKS, WINDOW = tonumber(os.getenv("SEEDS")) or 30, 30, 8

-- A reload ends all snapshots, and observers are not rewound.
local LEFT_OUT = { reload = true, unobserve = true }

-- The case's inputs, in frames that each end with a tick.
local function frames_of(case)
  local frames, frame = {}, {}
  for _, input in ipairs(case.inputs) do
    frame[#frame + 1] = not LEFT_OUT[input.op] and input or nil
    if input.op == "tick" then
      frames[#frames + 1], frame = frame, {}
    end
  end
  return frames
end

-- Every handler call and move of the frame, and the hash after it.
local function play(player, frame)
  local seen = {}
  for _, input in ipairs(frame) do
    player:play(input)
    for index = 1, player.size do
      seen[#seen + 1] = player.trace[index]
    end
  end
  seen[#seen + 1] = player.world:hash()
  return seen
end

local function play_straight(seed)
  local case = generate(seed, TICKS, { runs = 0, lives = 1, clips = seed % 2 == 0 })
  local player, frames, expected = Player.new(lode, case.machine), frames_of(case), {}
  for index, frame in ipairs(frames) do
    expected[index] = play(player, frame)
  end
  player.world:close()
  local function play_and_compare(other, index)
    local seen = play(other, frames[index])
    for at = 1, math.max(#seen, #expected[index]) do
      if seen[at] ~= expected[index][at] then
        assert.same(expected[index], seen, ("seed %d, frame %d"):format(seed, index))
      end
    end
  end
  return case, frames, play_and_compare
end

-- What the game itself keeps between frames.
local function copy_game(from, to)
  to.saved, to.saved_tokens, to.tokens = from.saved, from.saved_tokens, {}
  for id, tokens in pairs(from.tokens) do
    to.tokens[id] = {}
    for key, token in pairs(tokens) do
      to.tokens[id][key] = token
    end
  end
  return to
end

local function through_json(saved)
  return has_json and json.decode(json.encode(saved)) or saved
end

describe("on random machines,", function()
  it("rewinding eight ticks in every frame gives the same moves and hashes", function()
    local vanished, revived = 0, 0
    for seed = 1, SEEDS do
      local case, frames, play_and_compare = play_straight(seed)
      local player, ring = Player.new(lode, case.machine), {}
      local function keep(index)
        local kept = copy_game(player, ring[index % WINDOW] or {})
        kept.snapshot, ring[index % WINDOW] = player.world:snapshot(kept.snapshot), kept
      end
      for now = 1, #frames do
        keep(now)
        play(player, frames[now * 7 % #frames + 1]) -- a wrong prediction
        local first = math.max(1, now - WINDOW + 1)
        local report = player.world:rewind(ring[first % WINDOW].snapshot)
        copy_game(ring[first % WINDOW], player)
        vanished, revived = vanished + #report.vanished, revived + #report.revived
        assert.equal(0, #report.restarted)
        for index = first, now do
          keep(index)
          play_and_compare(player, index)
        end
      end
      player.world:close()
    end
    assert.is_true(vanished > 0 and revived > 0)
  end)

  it("so does a round trip through JSON into a new world at every tick", function()
    for seed = 1001, 1000 + SEEDS do
      local case, frames, play_and_compare = play_straight(seed)
      local player = Player.new(lode, case.machine)
      for index = 1, #frames do
        play_and_compare(player, index)
        local old, hash = player, player.world:hash()
        player = copy_game(old, Player.new(lode, case.machine))
        local report = player.world:restore(through_json(old.world:save()), {
          machines = { player.machine },
          owner = function()
            return "owner"
          end,
        })
        local where = ("seed %d, frame %d"):format(seed, index)
        assert.same({ 0, hash }, { #report.lost, player.world:hash() }, where)
        old.world:close()
      end
    end
  end)

  it("and so does a reload of an equal machine at every tick", function()
    for seed = 2001, 2000 + SEEDS do
      local case, frames, play_and_compare = play_straight(seed)
      local player = Player.new(lode, case.machine)
      for index = 1, #frames do
        play_and_compare(player, index)
        local old, hash = player.machine, player.world:hash()
        player:make_machine()
        local report = player.world:reload(old, player.machine)
        local where = ("seed %d, frame %d"):format(seed, index)
        assert.same({ 0, hash }, { #report.lost, player.world:hash() }, where)
      end
      player.world:close()
    end
  end)

  if not has_json then
    pending("the restores above pass through JSON only where there is cjson")
  end
end)
