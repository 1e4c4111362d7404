-- A random case for a seed: { machine, inputs }, as plain data that player.lua can play.
-- Each case uses each feature heavily, lightly or not at all, so that some agents are busy with
-- everything and others fall asleep.
local Maker = require "model.random_machine"
local add_clips = require "model.random_clips"
local choices = require "model.choices"
local new_random = require "model.random"

local COMMON, RARER, MOSTLY = { 0, 0.4, 1, 1 }, { 0, 0, 0.4, 1 }, { 0, 0.4, 1, 1, 1, 1 }
local ON_REQUEST = { 0 }

-- Each feature, with the weights that it may have in a case.
local FEATURES = {
  { "nesting", COMMON },
  { "requests", MOSTLY },
  { "jobs", MOSTLY },
  { "rules", COMMON },
  { "expressions", COMMON },
  { "questions", COMMON },
  { "conditions", COMMON },
  { "subsets", COMMON },
  { "twins", COMMON },
  { "timers", COMMON },
  { "messages", MOSTLY },
  { "broadcasts", COMMON },
  { "updates", COMMON },
  { "runs", COMMON },
  { "tick_waits", MOSTLY },
  { "scripts", COMMON },
  { "others", MOSTLY },
  { "failures", COMMON },
  { "lives", COMMON },
  { "pauses", COMMON },
  { "settles", COMMON },
  { "unobserving", { 1 } },
  { "saves", COMMON },
  { "priorities", RARER },
  { "finals", RARER },
  { "guards", RARER },
  { "exact", { 0, 1 } },
  { "timelines", RARER },
  { "windows", RARER },
  { "triggers", RARER },
  { "arithmetic", RARER },
  { "tag_tests", RARER },
  { "small_things", RARER },
  { "speeds", RARER },
  { "timed_pauses", RARER },
  { "layers", { 0, 0, 1 } },
  { "dotted_names", COMMON },
  { "meddling", ON_REQUEST },
  { "both_timings", ON_REQUEST },
  { "rewinds", ON_REQUEST },
}

-- The features that the first release had end at this one. The engine has shorter ways for
-- machines with nothing else, so some cases must be such.
local LAST_PLAIN_FEATURE = "saves"

local function choose_weights(random, fixed)
  local weight, is_plain, is_extra = { always = 1 }, random:chance(0.2), false
  for _, feature in ipairs(FEATURES) do
    local name, chosen = feature[1], random:pick(feature[2])
    weight[name] = fixed[name] or is_plain and is_extra and 0 or chosen
    is_extra = is_extra or name == LAST_PLAIN_FEATURE
  end
  return weight
end

-- `legs` may have a layer of its own. `arm` is used under up to three names, even that of `legs`.
local function add_layers(outer)
  local random, makers, names = outer.random, {}, {}
  local function part(name)
    makers[#makers + 1] = Maker.new(random, outer.weight, name, outer)
    return makers[#makers]
  end
  local function list(holder, name, choose_part)
    names[#names + 1] = name
    holder:add_layer(function()
      local chosen = choose_part()
      return { part = chosen, called = chosen ~= name and name or nil }
    end)
  end
  local function always(name)
    return function()
      return name
    end
  end
  part("arm")
  if random:chance(0.7) then
    local has_foot, is_first = random:chance(0.5) and part("foot"), true
    local legs = part("legs")
    if has_foot then
      list(legs, "foot", always("foot"))
    end
    list(outer, "legs", function()
      local chosen = (is_first or random:chance(0.7)) and "legs" or "arm"
      is_first = false
      return chosen
    end)
  end
  for _, name in ipairs({ "arm", "left" }) do
    if #names == 0 or random:chance(0.4) then
      list(outer, name, always("arm"))
    end
  end
  outer.prefixes, outer.machine.parts = names, {}
  for index, maker in ipairs(makers) do
    for _, name in ipairs(names) do
      table.insert(maker.prefixes, name)
    end
    outer.machine.parts[index] = maker:finish()
  end
  return makers
end

local function make_inputs(maker, ticks, passes_time)
  local random, inputs = maker.random, {}
  local function add(input)
    input.roll = random:number(1000)
    inputs[#inputs + 1] = input
  end
  local agents = maker.crowd or random:number(4) + (maker.weight.meddling == 1 and 1 or 0)
  local rate = maker.crowd and 0.9 or random:pick({ 0.2, 0.5, 0.7 })
  for _ = 1, agents do
    add(maker:action("spawn"))
  end
  local renewed -- a request that is called before every tick for a while, as jobs are
  for _ = 1, ticks do
    while random:chance(rate) do
      local action = maker:action(maker:op(true))
      action.agent = random:number(agents + 1) - 1
      action.layer = maker:can_aim(action) and maker:maybe("layers", 0.5, { 1, 2, 3 }) or nil
      renewed = action.op == "request" and random:chance(0.3) and action or renewed
      add(action)
    end
    renewed = random:chance(0.85) and renewed or nil
    if renewed then
      add({ op = "request", name = renewed.name, agent = renewed.agent, layer = renewed.layer })
    end
    if passes_time then
      add({ op = "pass_time", seconds = passes_time })
    else
      add({ op = "tick", dt = random:pick(choices.STEPS) })
    end
  end
  return inputs
end

-- `fixed` gives some features their weights, such as { runs = 0 }. With `passes_time`, that many
-- seconds pass in place of each tick. `clips = true` there adds what random_clips.lua has.
return function(seed, ticks, fixed, passes_time)
  local random = new_random(seed)
  local maker = Maker.new(random, choose_weights(random, fixed or {}), "random")
  maker.crowd = not passes_time and maker:uses("lives", 0.05) and random:number(150) or nil
  maker.machine.timing = maker.weight.exact > 0 and "exact" or nil
  local makers = maker.weight.layers > 0 and add_layers(maker) or {}
  table.insert(makers, 1, maker)
  local machine = maker:finish()
  ticks = maker.crowd and ticks / 2 or ticks
  local case = { machine = machine, inputs = make_inputs(maker, ticks, passes_time) }
  if fixed and fixed.clips then
    add_clips(case, makers)
  end
  return case, makers
end
