-- The machines of Men of War: Assault Squad 2. They are not ours to ship, so they are read from
-- beside the checkout, where they are present.
local lode = require "lodestate"
local new_random = require "model.random"
local sorted_names = require("model.graph").sorted_keys
local transcript = require "support.transcript"

local FOLDER = "../shared/gem/"
local HUMAN = FOLDER .. "as2/human_fsm.ext"

local present = io.open(HUMAN)
if not present then
  pending("the real soldier is skipped: " .. HUMAN .. " is absent")
  return
end
present:close()

local function count(map)
  local n = 0
  for _ in pairs(map) do
    n = n + 1
  end
  return n
end

describe("the real soldier's file", function()
  it("loads unchanged", function()
    local human = lode.load(HUMAN):describe()
    assert.same(
      { 199, 1019, 93, 80 },
      { count(human.states), human.edge_count, #human.tags, count(human.requests) }
    )
    local sizes = {}
    for name, subset in pairs(human.subsets) do
      sizes[name] = #subset.states
    end
    assert.same(
      { default = 142, with_item = 67, with_weapon = 197, with_bazooka = 163, on_board = 32 },
      sizes
    )
  end)

  it("loads as a directory too", function()
    assert.equal(1019, lode.load(FOLDER .. "as2/human_fsm"):describe().edge_count)
    assert.equal(1019, lode.load(FOLDER .. "as2", { fsm = "human" }):describe().edge_count)
  end)

  it("has a sibling, the animal, that stands among other blocks", function()
    local animal = lode.load(FOLDER .. "as2/animal.ext"):describe()
    assert.same({ "animal", 6, 7 }, { animal.name, count(animal.states), count(animal.requests) })
  end)

  it("loads with a mod's requests in place of its own", function()
    local text = transcript.read(HUMAN):gsub('"human_fsm/request', '"/mod/request')
    text = text:gsub('"human_fsm/', '"/as2/human_fsm/')
    local human = lode.parse(text, { root = FOLDER }):describe()
    assert.same({ 199, 1019 }, { count(human.states), human.edge_count })
    assert.equal(42, human.requests.move.priority)
    assert.equal("fire", human.requests["quick-down"].exit)
  end)

  it("gives every route of the table, and no other", function()
    local expected = {}
    for _, line in ipairs(transcript.lines(transcript.read(FOLDER .. "as2-routes.tsv"))) do
      local pair, route = line:match("^(.*)\t(.-)$")
      expected[pair] = route
    end
    local machine, world, found, wrong = lode.load(HUMAN), lode.world(), 0, {}
    local human = machine:describe()
    for _, subset in ipairs { "default", "with_item" } do
      for _, state in ipairs(human.subsets[subset].states) do
        local agent = world:spawn(machine, {}, { state = state, subset = subset })
        for request in pairs(human.requests) do
          local pair, route = table.concat({ subset, state, request }, "\t"), agent:route(request)
          route = route and table.concat(route, " ")
          found = found + (route and 1 or 0)
          if route ~= expected[pair] and #wrong < 10 then
            wrong[#wrong + 1] = ("%s: %s, not %s"):format(pair, route or "-", expected[pair] or "-")
          end
        end
      end
    end
    assert.same({}, wrong)
    assert.equal(count(expected), found)
  end)
end)

describe("the real soldier", function()
  local DT, ANIMATION = 0.1, 5 -- a state that plays once lasts that many ticks
  local world, agent, moves

  local function tick(ticks, job)
    for _ = 1, ticks do
      if job then
        agent:request(job)
      end
      world:tick(DT)
    end
  end

  local function take_moves()
    local taken = table.concat(moves, " ")
    moves = {}
    return taken
  end

  before_each(function()
    local states = lode.load(HUMAN):describe().states
    local machine = lode.load(HUMAN, {
      moved = function(_, soldier, _, to)
        moves[#moves + 1] = to
        -- A twin takes over the animation in hand, and so its time is not 0.
        if states[to].transit and soldier:time() == 0 then
          soldier:busy(ANIMATION * DT)
        end
      end,
    })
    world, moves = lode.world(), {}
    agent = world:spawn(machine, {}, { subset = "with_weapon" })
    moves = {}
  end)

  it("fires while walking, without leaving the tag move", function()
    tick(1, "move")
    agent:request("fire")
    for _ = 1, 20 do
      tick(1, "move")
      assert.is_true(agent:has("move"))
    end
    assert.equal("walk walk_aim_prepare walk_aim walk_fire", take_moves())
  end)

  it("starts to walk in mid-reload, and the reload goes on", function()
    agent:request("reload")
    tick(2)
    assert.equal("stand_reload", take_moves())
    tick(1, "move")
    assert.equal("walk_reload", take_moves())
    tick(ANIMATION - 4, "move")
    assert.equal("", take_moves())
    tick(1, "move")
    assert.equal("walk", take_moves())
  end)

  it("is knocked down at once, and crawls on afterwards", function()
    agent:request("reload")
    tick(2, "move")
    assert.equal("stand_reload walk_reload", take_moves())
    agent:request("knock-down")
    tick(1, "move")
    assert.equal("stand_knock_down", take_moves())
    tick(20, "move")
    assert.equal("knock_down lie crawl", take_moves())
    assert.is_true(agent:has("move") and agent:has("down"))
  end)

  it("plays the dying state to its end", function()
    agent:request("dead")
    tick(ANIMATION - 1)
    assert.equal("stand_dying", take_moves())
    tick(1)
    assert.equal("dead", take_moves())
  end)
end)

describe("the real soldier, whose host calls `busy` after the tick,", function()
  -- Gives the number of moves under random orders, and a checksum of their ticks and states.
  local function march(machine, seed)
    local human, random, world = machine:describe(), new_random(seed), lode.world()
    local requests, subsets = sorted_names(human.requests), sorted_names(human.subsets)
    local agent = world:spawn(machine, {}, { subset = random:pick(subsets) })
    local moves, sum, job = 0, 0, nil
    for tick = 1, 300 do
      if random:chance(0.15) then
        agent:request(random:pick(requests))
      elseif random:chance(0.1) then
        agent:cancel(random:pick(requests))
      end
      job = random:chance(0.1) and random:pick { "move", "move", "rotate", "none" } or job
      if human.requests[job] then
        agent:request(job)
      end
      local token, length = agent:token(), random:pick { 0, 0.1, 0.25, 0.5 }
      world:tick(0.1)
      if agent:token() ~= token then
        agent:busy(length)
        moves = moves + 1
        for character in (tick .. agent:state()):gmatch(".") do
          sum = (sum * 31 + character:byte()) % 16777213
        end
      end
    end
    return moves, sum
  end

  -- In these a twin takes over a `busy` that ends in that very tick, so it is left in that tick.
  local GOES_ON_SOONER = { [10] = true, [58] = true, [82] = true, [98] = true }

  it("makes the same moves in the same ticks as the first release did", function()
    local machine, all_moves, all_sums = lode.load(HUMAN), 0, 0
    for seed = 1, 100 do
      if not GOES_ON_SOONER[seed] then
        local moves, sum = march(machine, seed)
        all_moves, all_sums = all_moves + moves, (all_sums * 31 + sum) % 16777213
      end
    end
    assert.same({ 3215, 6378973 }, { all_moves, all_sums })
  end)
end)
