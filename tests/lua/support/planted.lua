-- Twenty bugs for the playtest to find. Each is an edit to an example or to a recipe of the manual.
-- An example brings its own promises, and `options` has those of a recipe.
local lode = require "lodestate"
local transcript = require "support.transcript"

local planted = {}

local function never_after(state, previous)
  return function(_, agent)
    return not (agent:is(state) and agent:previous() == previous)
  end
end

local CHEAT = [[
local CODE = { "up", "up", "down", "down", "left", "right", "left", "right", "start" }
local keys = {}
for _, key in ipairs(CODE) do
  keys[key] = function(door)
    local typed = door.typed or 0
    door.typed = CODE[typed + 1] == key and typed + 1 or 0
    return door.typed == #CODE and "open" or nil
  end
end
local Door = lode.machine { on = keys,]]

-- stylua: ignore
planted.bugs = {
  { name = "two layers race", example = "mech", kind = "always",
    "new_target and not is('gun.firing')", "new_target" },
  { name = "ammunition runs below zero", example = "mech", kind = "always",
    "when = has_a_burst,", "" },
  { name = "state in a local variable", example = "mech", kind = "save", options = { saves = true },
    "local Torso =", "local turn = {}\nlocal Torso =", "local turn = torso:memory()", "" },
  { name = "an interrupted run repeats its work", example = "boss", kind = "always",
    "while golem.summoned < golem.waves * WAVE do", "for _ = 1, WAVE do" },
  { name = "a countdown is put off for ever", example = "boss", kind = "eventually",
    "while golem.countdown > 0 do", "golem.countdown = 5 while golem.countdown > 0 do" },
  { name = "a shield outlives its phase", example = "boss", kind = "always",
    "exit = function(golem)", "meta = function(golem)" },
  { name = "a soft lock", example = "west_world", kind = "stuck",
    "on = { dinner = {} },", "" },
  { name = "a missing clamp", example = "brawler", kind = "always",
    "math.min(columns, gap(fighter, agent) - CLOSEST)", "columns" },
  { name = "a jump in the air", example = "platformer", kind = "always",
    "falling = { rules = {", 'falling = { rules = { { to = "jumping", when = "jump" },' },
  { name = "an error when a combo's last hit is cancelled", example = "platformer", kind = "error",
    "smash = hit(0.4),", [[smash = { seconds = 0.4, transit = "idle",
      exit = function(hero, _, to) return to == "idle" or hero.trail.fade() end },]] },
  { name = "a message is taken in the wrong state", example = "ghost", kind = "eventually",
    "    die = {", '    die = { on = { pill = "flee" },' },
  { name = "a threshold is off by one", example = "guard", agent = "steady", kind = "eventually",
    '"distance > 9", steady', '"distance > 10", steady' },
  { name = "two tests in the wrong order", example = "miner", kind = "always",
    "if bob.gold >= FULL_POCKETS then", "if bob.gold >= FULL_POCKETS and bob.energy > 0 then" },
  { name = "an interruption leaves a hitbox on", recipe = "Wolf", kind = "always",
    options = { always = { function(wolf, agent) return agent:is("biting") or not wolf.jaws end } },
    "{ 0.25, bite }", [[{ 0.25, function(wolf) wolf.jaws = true end },
      { 0.3, function(wolf) wolf.jaws = false end }]] },
  { name = "a stale timer ends a second stun", recipe = "Wolf", kind = "always",
    options = {
      inputs = { stun = false, recover = false, daze = function(wolf, agent)
        agent:send("stun")
        wolf.wakes = agent:world():time() + 0.9
      end },
      always = { function(wolf, agent)
        local has_woken = agent:is("idle") and agent:previous() == "stunned"
        return not has_woken or agent:world():time() > wolf.wakes
      end },
    },
    'priority = 1, seconds = 1, transit = "idle"', [[priority = 1,
      enter = function(_, agent) agent:send("recover", nil, 1) end,
      on = { recover = { to = "idle", force = true } }]] },
  { name = "the dead rise", recipe = "Slime", kind = "always",
    options = { inputs = { hp = false, hit = { 1, 6 } }, always = { never_after("hurt", "dead") } },
    "final = true,", "", "on = { hit = {} },", "",
    'when = "hp <= 0"', 'when = "hp <= 0", finished = true' },
  { name = "a window of one frame skips a hit", recipe = "Boxer", kind = "always",
    options = { always = { never_after("uppercut", "jab") } },
    "{ cancel = { 0.3 } }", "{ cancel = { 0.3 }, skip = { 0.2, 0.21 } }",
    "rules = { { to = next_hit,", [[on = { kick = { to = "uppercut", when = "has('skip')" } },
      rules = { { to = next_hit,]] },
  { name = "nine exact inputs", recipe = "Door", kind = "always",
    options = { always = { never_after("open", "shut") } },
    "local Door = lode.machine {", CHEAT },
  { name = "a timer counts frames", recipe = "Door", kind = "frame_rate",
    options = { frame_rates = true },
    'seconds = 1, transit = "open"', [[update = function(_, agent)
      agent:memory().frames = (agent:memory().frames or 0) + 1
      return agent:memory().frames == 60 and "open"
    end]] },
  { name = "two handlers call each other for ever", recipe = "Door", kind = "error",
    'shut = { on = { push = "opening" } }', [[shut = { on = { push = "opening" },
      enter = function(door, agent) return door.held and agent:change("open") end }]],
    'open = { on = { push = "shut" } }', [[open = {
      on = { push = "shut", hold = function(door) door.held = true end },
      enter = function(door, agent) return door.held and agent:change("shut") end }]] },
}

-- A recipe is cut off after its machine.
local function source_of(bug)
  if bug.example then
    return transcript.read("examples/" .. bug.example .. ".lua")
  end
  local manual = transcript.read("docs/guide.md") .. transcript.read("docs/recipes.md")
  for block in manual:gmatch("```lua\n(.-)```") do
    local code = block:match("^.*local " .. bug.recipe .. " = lode.machine %b{}")
    if code then
      return 'local lode = require "lodestate"\n' .. code .. "\nreturn " .. bug.recipe
    end
  end
  error("no recipe makes " .. bug.recipe)
end

-- Gives a machine and the options for its playtest.
function planted.load(bug, is_mended)
  local source = source_of(bug)
  for index = 1, is_mended and 0 or #bug, 2 do
    local count
    source, count = source:gsub(bug[index]:gsub("%p", "%%%0"), { [bug[index]] = bug[index + 1] })
    assert(count > 0, ("%s: the source does not say %s"):format(bug.name, bug[index]))
  end
  local machine, populate = transcript.compile(source, bug.name, (transcript.environment()))()
  machine = bug.agent and populate(lode.world())[bug.agent]:machine() or machine
  local options = { setup = populate }
  for key, value in pairs(bug.options or {}) do
    options[key] = value
  end
  return machine, options
end

-- Plays with the default effort, up to the first failure of the bug's kind.
function planted.search(bug, seed)
  local machine, options = planted.load(bug)
  local found
  function options.progress(status)
    for _, failure in ipairs(status.failures) do
      found = found or failure.kind == bug.kind and failure or nil
    end
    return found ~= nil
  end
  options.seed = seed
  lode.playtest(machine, options)
  return found
end

return planted
