-- Unity's files as they come: damaged, saved in other ways, given to other commands, and real.
local animator = require "support.animator"
local command = require "support.command"
local lode = require "lodestate"

local expect, refute, run, write = command.expect, command.refute, command.run, command.write

if not (pcall(require, "yaml") and pcall(require, "lfs")) then
  return pending("Unity's files: lyaml or luafilesystem is absent")
end

teardown(command.clean)

local HERO = {
  params = { { "Move Speed", "float" }, { "hit", "trigger" } },
  states = {
    {
      "Idle",
      { "Run", "gone" },
      { "Walk", { "Move Speed", ">", 1 } },
      { "Run", { "Move Speed", ">", 5 } },
      { "Run", "hit" },
      clip = "Stand",
    },
    { "Walk", { "Run", at = 1 } },
    { "Run", { "Idle", { "Move Speed", "<", 1 } } },
    { "Hurt", { "Idle", at = 1 } },
  },
  any = { { "Hurt", "hit", m_CanTransitionToSelf = true } },
  layers = {
    { "Face", states = { { "Calm", { "Angry", "hit" } }, { "Angry", { "Calm", at = 1 } } } },
  },
}

local hero, clip

before_each(function()
  clip = animator.clip("Stand", 2.5, { { 1, "Blink" } })
  hero = animator.controller(HERO)
end)

local function refusal(...)
  local result = run { "import", ... }
  assert.same({ 1, "" }, { result.status, result.out })
  refute(result.err, ".lua:")
  return result.err
end

describe("lodestate import", function()
  it("gives the same text whatever the line ends, and with a byte-order mark", function()
    local clean = run { "import", hero }
    expect(clean.out, "seconds = 2.5")
    for _, ending in ipairs { "\r\n", "\r" } do
      hero = animator.controller(HERO)
      for _, path in ipairs { hero, hero .. ".meta", clip, clip .. ".meta" } do
        local text = command.read(path):gsub("^\239\187\191", ""):gsub("\r?\n", ending)
        write(path:match("Game/.*"), "\239\187\191" .. text)
      end
      assert.same(clean, run { "import", hero })
    end
  end)

  it("finds the project from any folder, or takes --root", function()
    local folder = command.quote(hero:match("^(.*)/"))
    command.shell("ln -sfn .. " .. folder .. "/Circle")
    local before = "cd " .. folder .. " &&"
    expect(run({ "import", "../Heroes/./Hero.controller", before = before }).out, "seconds = 2.5")
    local outside = write("Hero.controller", command.read(hero))
    expect(run({ "import", outside }).err, "is unknown")
    expect(run({ "import", outside, "--root", command.path("Game") }).out, "seconds = 2.5")
    expect(refusal(outside, "--root", outside), "is not a folder")
  end)

  it("names the cause of each file that it cannot read", function()
    local text = command.read(hero)
    for _, case in ipairs {
      { "\0\0\1\2\0\0" .. "2021.3", "it is binary; in Unity, set", "Force Text" },
      { "\255\254" .. text:gsub(".", "%0\0"), "UTF-16" },
      { "", "the file is empty" },
      { "return {}", "not an asset of Unity's" },
      { "version https://git-lfs.github.com/spec/v1\n", "git lfs pull" },
      { command.read(clip), "not an Animator controller", "AnimationClip" },
      { text:gsub("  m_Speed", "<<<<<<< ours\n%0", 1), "merge conflict" },
      { text:gsub("m_Speed: 1", "m_Speed: fast", 1), 'm_Speed is "fast", and not a number' },
      { text:gsub("m_Conditions: %[%]", "m_Conditions: 3", 1), 'm_Conditions holds "3"' },
      { text:gsub("m_Tag: ", "%0" .. ("["):rep(99), 1), "deeper than the limit of 64" },
      { text:gsub("\nAnimatorStateMachine", "\nStateMachine"), "older than Unity 5" },
    } do
      expect(refusal(write("Bad.controller", case[1])), "Bad.controller", case[2])
    end
    expect(refusal(command.path("absent.controller")), "cannot open")
    expect(refusal(command.path("Game")), "cannot read", "directory")
  end)

  it("says that a file is cut short, wherever the cut is", function()
    local unity, text = require "lodestate.cli.unity", command.read(hero)
    for size = 5, text:match(".*()m_DefaultState") + 20, 23 do
      local is_read, problem = pcall(unity.import, write("Cut.controller", text:sub(1, size)), {})
      assert.is_false(is_read, size)
      assert.matches("Cut.controller:%d+: .*cut short", problem)
    end
  end)

  it("refuses a circle of blend trees or overrides, and trees that multiply", function()
    local tree = {}
    tree[1] = { tree, 0 }
    expect(refusal(animator.controller { states = { { "A", clip = tree } } }), "holds itself")
    tree = { { "Stand", 0 } }
    for _ = 1, 30 do
      tree = { { tree, 0 }, { tree, 1 } }
    end
    expect(refusal(animator.controller { states = { { "A", clip = tree } } }), "limit of 500000")
    local own = animator.override("Own", animator.reference("Own", 22100000))
    expect(refusal(own), "overrides itself")
    local lone = animator.override("Lone", animator.reference("Lost", 9100000))
    expect(refusal(lone), "lacks the controller that this overrides")
  end)

  it("names the line of a mistake in --lengths", function()
    for text, cause in pairs {
      ["\nStand = 1,5"] = "lengths:2: error: write CLIP = SECONDS",
      ["Stand = 0"] = "lengths:1: error: a length must be above 0",
      ["Stand = 1\nStand = 2"] = "lengths:2: error: line 1 gives the length",
    } do
      expect(refusal(hero, "--lengths", write("lengths", text)), cause)
    end
  end)

  it("replaces its own result, but not one that has been edited", function()
    local path = command.path("hero.lua")
    assert.equal(0, run({ "import", hero, "-o", path }).status)
    assert.equal(0, run({ "import", hero, "-o", path, "--lengths", write("l", "Stand=4") }).status)
    local edited = command.read(path):gsub("seconds = 4", "seconds = 5")
    expect(refusal(hero, "-o", write("hero.lua", edited)), "has been edited", "--force")
    assert.equal(edited, command.read(path))
    assert.equal(0, run({ "import", hero, "-o", path, "--force" }).status)
    expect(command.read(path), "seconds = 2.5")
    expect(refusal(hero, "-o", hero, "--force"), "would replace")
  end)

  it("says what to install, and no other command needs that", function()
    for module, rock in pairs { yaml = "lyaml", lfs = "luafilesystem" } do
      local before = ("LUA_INIT='package.preload.%s = error'"):format(module)
      expect(run({ "import", hero, before = before }).err, "luarocks install " .. rock)
      assert.equal(0, run({ "check", "miner", before = before }).status)
      assert.equal(0, run({ "--help", before = before }).status)
    end
  end)
end)

describe("a controller as a command's FILE", function()
  it("is checked in Unity's names, at the lines of its transitions", function()
    local result, lines = run { "check", hero }, {}
    for line in command.read(hero):gmatch("([^\n]*)\n") do
      lines[#lines + 1] = line
    end
    for _, text in ipairs {
      'transition "Idle -> Run": never fires, because the controller has no parameter "gone"',
      'transition "Idle -> Run": never fires, because transition "Idle -> Walk" always fires first',
      'transition "Idle -> Run": never fires, because transition "Any State -> Hurt" always',
    } do
      local line = result.err:match("Hero.controller:(%d+): warning: " .. text:gsub("%p", "%%%0"))
      assert.matches("^%-%-%- !u!1101", lines[tonumber(line or error(result.err))])
    end
    expect(result.out, "6 states, 3 warnings")
    local allowed = run { "check", "--strict", "--allow=never-true", "--allow=shadowed:Idle", hero }
    assert.same({ 0, "" }, { allowed.status, allowed.err })
  end)

  it("is drawn, played and routed, with a word about what it lacks", function()
    local graph = run { "graph", hero, "--format", "mermaid" }
    expect(graph.out, "Move_Speed", "Angry")
    expect(graph.err, "`lodestate import` lists 1 thing")
    local input = 'agent:set("hit", true)\n:tick\nprint("now " .. agent:state())\n'
    expect(run({ "repl", hero, input = input }).out, "now Hurt")
    assert.equal("Hurt -> Idle -> Walk\n", run({ "route", hero, "Hurt", "Walk" }).out)
    assert.equal("Walk -> Hurt\n", run({ "route", hero, "Walk", "Hurt" }).out)
    assert.equal("Calm -> Angry\n", run({ "route", hero, "Calm", "Angry", "--machine=Face" }).out)
    expect(run({ "check", clip }).err, "not an Animator controller")
  end)
end)

describe("a real controller", function()
  local FOLDER = "../shared/unity/"
  local sources = command.read(FOLDER .. "SOURCES.md")
  if not sources then
    return pending("imports and plays: " .. FOLDER .. " is absent")
  end

  -- Choices have no length.
  local function count_states(machine)
    local count = 0
    for _, state in pairs(machine:describe().states) do
      count = count + (state.seconds > 0 and 1 or 0)
    end
    return count
  end

  local function play_at_random(machine)
    local world, seed, moves = lode.world(), 1, 0
    local function random(count)
      seed = seed * 16807 % 2147483647
      return seed % count
    end
    local agent, defaults = world:spawn(machine, {}), machine:describe().params
    local names = require("lodestate.cli.output").sorted_keys(defaults)
    world:observe {
      moved = function()
        moves = moves + 1
      end,
    }
    for _ = 1, 120 * 60 do
      local name = names[random(#names * 8) + 1]
      if name and type(defaults[name]) == "boolean" then
        agent:set(name, random(2) == 0)
      elseif name then
        agent:set(name, random(9) - 1)
      end
      world:tick(1 / 60)
    end
    return moves
  end

  local base
  for owner, name, path, rest in sources:gmatch("\n| ([^/|]+)/(%S+) | `%x+` | `(.-)` |([^\n]*)") do
    local counts = { rest:match("| (%d+) | (%d+) | %d+ | (%d+) |") }
    base = counts[1] and table.concat(counts, " ") or base
    local expected = base
    it(path:match("[^/]*$") .. " has all its parts, and plays for two minutes", function()
      local result = run { "import", ("%s%s+%s/%s"):format(FOLDER, owner, name, path) }
      assert.equal(0, result.status, result.err)
      local machine = dofile(write("real.lua", result.out))
      local description, states = machine:describe(), count_states(machine)
      for _, layer in ipairs(description.layers or {}) do
        states = states + count_states(layer.machine)
      end
      local params = #require("lodestate.cli.output").sorted_keys(description.params)
      assert.equal(expected, ("%d %d %d"):format(1 + #(description.layers or {}), states, params))
      assert.is_true(play_at_random(machine) > 0)
    end)
  end
end)
