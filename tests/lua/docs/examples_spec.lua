-- Each example prints what tests/lua/expected holds, and shows what it is there to show.
-- To accept a change: ./dev lodestate run examples/NAME.lua >tests/lua/expected/NAME.txt
local lode = require "lodestate"
local transcript = require "support.transcript"

local NAMES = {
  "miner",
  "guard",
  "ghost",
  "soldier",
  "west_world",
  "platformer",
  "boss",
  "brawler",
  "mech",
  "netplay",
}
local REAL_SOLDIER = "../shared/gem/as2/human_fsm.ext"

local function compile(name)
  local path = "examples/" .. name .. ".lua"
  local globals, take_output = transcript.environment()
  return transcript.compile(transcript.read(path), path, globals), globals, take_output
end

local function output_of(name, ...)
  local script, globals, take_output = compile(name)
  globals.arg = { ... }
  script(...)
  return take_output()
end

-- Loads an example as the REPL does. `moves` lists each agent's new states.
local function stage(name, seed)
  local _, populate = compile(name)()
  local world = lode.world()
  local scene = populate(world, seed)
  scene.moves = {}
  world:observe {
    moved = function(event)
      scene.moves[event.agent] = scene.moves[event.agent] or {}
      table.insert(scene.moves[event.agent], event.to)
    end,
  }
  function scene.tick(count)
    for _ = 1, count do
      if scene.step then
        scene.step()
      end
      world:tick(scene.dt or 1)
    end
  end
  return scene
end

local function assert_in_order(text, patterns)
  local position = 1
  for _, pattern in ipairs(patterns) do
    local _, last = text:find(pattern, position)
    position = assert(last, ("no %q in what is left:\n%s"):format(pattern, text:sub(position)))
  end
end

describe("every example", function()
  for _, name in ipairs(NAMES) do
    it(name .. " prints what it always has", function()
      assert.equal(transcript.read("tests/lua/expected/" .. name .. ".txt"), output_of(name))
    end)

    it(name .. " prints nothing when it is only loaded", function()
      local script, _, take_output = compile(name)
      script()
      assert.equal("", take_output())
    end)

    it(name .. " passes check, but for a fault that it is there to show", function()
      local codes = {}
      for i, finding in ipairs(compile(name)():check()) do
        codes[i] = finding.code
      end
      assert.same(name == "guard" and { "oscillation" } or {}, codes)
    end)
  end
end)

describe("the miner", function()
  it("is at home with 429 in the bank after 1,000 ticks and 493 moves", function()
    local scene = stage("miner")
    scene.tick(1000)
    local bob = scene.bob:owner()
    assert.equal("at_home", scene.bob:state())
    assert.same({ 0, 1, 19, 429 }, { bob.gold, bob.thirst, bob.energy, bob.balance })
    assert.equal(493, #scene.moves[scene.bob])
  end)

  it("does not announce the place where he already is", function()
    assert.matches("^Bob: A nugget", output_of("miner"))
  end)
end)

describe("the guard", function()
  it("oscillates with one threshold, and not with two", function()
    local scene = stage("guard")
    scene.tick(36)
    assert.is_true(#scene.moves[scene.jittery] > 6)
    assert.same({ "chase", "patrol" }, scene.moves[scene.steady])
    assert.same({}, scene.steady:machine():check())
  end)
end)

describe("the ghost", function()
  it("goes through all five states", function()
    assert_in_order(output_of("ghost"), { "roam", "chase", "flee", "die", "rise", "roam" })
  end)

  it("plays another game for another seed", function()
    assert.are_not.equal(output_of("ghost", "5"), output_of("ghost", "6"))
  end)
end)

describe("the soldier", function()
  local STORY = {
    "throwoff: done",
    "down: done",
    "fire: done",
    "reload: done",
    "in mid%-animation",
    "fire: done",
    "move: expired",
    "stop%-move: done",
    "throw: expired",
    "throw: done",
    "fire: done",
    "held",
    "squat: cancelled",
    "up: done",
    "heal%-leg: expired",
    "stop%-repair: done",
    "no route: subset with_item",
    "down: done",
    "dead: done",
  }

  it("serves the blast, then the player, then the AI, and so on to his death", function()
    assert_in_order(output_of("soldier"), STORY)
  end)

  local file = io.open(REAL_SOLDIER)
  if file then
    file:close()
    it("lives the same story on a real game's Gem file", function()
      assert_in_order(output_of("soldier", REAL_SOLDIER), STORY)
    end)
  else
    pending("lives the same story on a real game's Gem file: " .. REAL_SOLDIER .. " is absent")
  end
end)

describe("west_world", function()
  it("keeps the stew's message through a trip to the bathroom", function()
    local scene = stage("west_world")
    repeat
      scene.tick(1)
    until scene.elsa:get("stew_done") or scene.elsa:world():ticks() > 100
    assert.same({ "bathroom", "cooking" }, { scene.elsa:state(), scene.elsa:previous() })
    scene.tick(12)
    assert.matches("bathroom cooking serving", table.concat(scene.moves[scene.elsa], " "))
    assert.matches("dozing eating dozing", table.concat(scene.moves[scene.bob], " "))
  end)

  it("feeds Bob once for each pot of stew, whatever the seed", function()
    for seed = 1, 50 do
      local scene = stage("west_world", seed)
      scene.tick(300)
      local _, pots = table.concat(scene.moves[scene.elsa], " "):gsub("cooking serving", "")
      local meals = scene.bob:owner().meals
      assert(meals > 5 and meals <= pots and meals >= pots - 1, "seed " .. seed)
    end
  end)
end)

describe("the platformer", function()
  local hero, world

  local function frames(count)
    for _ = 1, count do
      world:tick(1 / 60)
    end
  end

  before_each(function()
    hero = stage("platformer").hero
    world = hero:world()
    hero:set("on_ground", false)
  end)

  for late, state in pairs { [5] = "jumping", [6] = "falling" } do
    it(("is %s after a press %d frames past a ledge"):format(state, late), function()
      frames(late)
      hero:set("jump", true)
      frames(1)
      assert.equal(state, hero:state())
    end)
  end

  for early, state in pairs { [6] = "jumping", [12] = "idle" } do
    it(("is %s after a press %d frames before landing"):format(state, early), function()
      frames(30)
      hero:set("jump", true)
      frames(early)
      hero:set("on_ground", true)
      frames(2)
      assert.equal(state, hero:state())
    end)
  end

  it("chains three hits, each at the end of the one before", function()
    hero:set("on_ground", true)
    hero:set("attack", true)
    for _, hit in ipairs { "slash", "backhand", "smash" } do
      frames(6)
      hero:set("attack", true)
      frames(5)
      assert.equal(hit, hero:state())
      frames(1)
    end
    frames(12)
    assert.equal("idle", hero:state())
  end)
end)

describe("the boss", function()
  it("goes through three phases, and resumes the right one after each stun", function()
    local scene = stage("boss")
    scene.tick(200)
    assert.equal(
      "hammer stunned hammer summon stunned summon meltdown defeated",
      table.concat(scene.moves[scene.golem], " ")
    )
  end)
end)

describe("netplay", function()
  it("keeps both games in step", function()
    assert.not_matches("DESYNC", output_of("netplay"))
  end)

  it("goes out of step if it does not rewind", function()
    local path = "examples/netplay.lua"
    local source, count = transcript.read(path):gsub("if first_wrong then", "if false then")
    assert.equal(1, count)
    local globals, take_output = transcript.environment()
    globals.arg = {}
    transcript.compile(source, path, globals)()
    assert.matches("DESYNC", take_output())
  end)
end)
