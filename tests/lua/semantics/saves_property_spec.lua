-- Seeded properties of saves, rewinds and reloads. SEEDS in the environment asks for more.
local Random = require "model.random"
local hoarders = require "support.hoarders"
local lode = require "lodestate"

local has_json, json = pcall(require, "cjson")
local SEEDS, TICKS, DT = tonumber(os.getenv("SEEDS")) or 12, 50, 1 / 13
local OWNERS = { owners = true }

local function through_json(saved)
  return has_json and json.decode(json.encode(saved)) or saved
end

describe("in random worlds with nested memory, and with agents and owners as data,", function()
  local function condition(world)
    return world:hash() .. " " .. world:hash(OWNERS) .. "\n" .. hoarders.describe(world)
  end

  local ways = {}

  ways["a save through JSON"] = function(world, seed)
    local loaded, machines = lode.world(), { hoarders.machine(seed) }
    local report = loaded:restore(through_json(world:save(OWNERS)), { machines = machines })
    assert.same({}, report.lost)
    return loaded
  end

  ways["a rewind"] = function(world, _, kept)
    kept.snapshot = world:snapshot(kept.snapshot, OWNERS)
    for _ = 1, 3 do
      world:tick(0.3)
    end
    world:rewind(kept.snapshot)
    return world
  end

  ways["a reload of an equal machine"] = function(world, seed)
    assert.same({}, world:reload({ hoarders.machine(seed) }).lost)
    return world
  end

  for name, disturb in pairs(ways) do
    it(name .. " after every tick changes nothing", function()
      local most_tables, removed = 0, 0
      for seed = 1, SEEDS do
        local machine, kept = hoarders.machine(seed), {}
        local straight, world = hoarders.world(machine, seed), hoarders.world(machine, seed)
        for tick = 1, TICKS do
          straight:tick(DT)
          world:tick(DT)
          world = disturb(world, seed, kept)
          local expected = condition(straight)
          assert.equal(expected, condition(world), ("seed %d, tick %d"):format(seed, tick))
          removed = removed + (expected:find("removed agent") and 1 or 0)
        end
        most_tables = math.max(most_tables, select(2, hoarders.describe(world)))
      end
      assert.is_true(most_tables > 30 and removed > 0)
    end)
  end

  it("a damaged save is refused and changes nothing, or gives a world that saves again", function()
    local junk = { false, -1, 0.5, 2 ^ 40, "", "9", "s2", {}, { {} }, print, "lode:agent 2" }
    for _, tag in ipairs { "table 1", "table 99", "owner 1", "owner 99", "layer 1 7 arm" } do
      junk[#junk + 1] = "lode:" .. tag
    end
    local function damage(random, node)
      local keys = {}
      for key in pairs(node) do
        keys[#keys + 1] = key
      end
      table.sort(keys)
      local key = keys[1] and random:pick(keys) or 1
      if type(node[key]) == "table" and random:chance(0.9) then
        return damage(random, node[key])
      end
      local was = node[key]
      node[key] = random:maybe(0.9, junk)
      node[key] = random:chance(0.05) and node or node[key]
      return node, key, was
    end
    local outcomes = {}
    for seed = 1, SEEDS do
      local random, machine = Random(seed), hoarders.machine(seed)
      local source = hoarders.world(machine, seed)
      for _ = 1, 20 do
        source:tick(DT)
      end
      local saved, empty = source:save(OWNERS), lode.world():hash()
      for _ = 1, 100 do
        local node, key, was = damage(random, random:maybe(0.7, saved.agents) or saved)
        local world, copy = lode.world { on_error = type }, lode.world()
        local loads, message = pcall(world.restore, world, saved, { machines = { machine } })
        if loads then
          copy:restore(world:save(OWNERS), { machines = { machine } })
          assert.equal(world:hash(OWNERS), copy:hash(OWNERS))
          world:tick(DT)
        else
          assert.equal(empty, world:hash())
          assert(message:find("save") or message:find("restore") or message:find("name"), message)
        end
        node[key], outcomes[loads] = was, true
      end
    end
    assert.is_true(outcomes[true] and outcomes[false])
  end)

  if not has_json then
    pending("the saves above pass through JSON only where there is cjson")
  end
end)

-- A plan is a list of states, parents first. A state and a cue keep their `id` through a patch.
local function random_plan(random)
  local plan = { params = { p = 1, q = 2, r = 3 }, renamed = { states = {}, params = {} } }
  local cue_count = 0
  for id = 1, 9 do
    local parent = id > 2 and random:chance(0.8) and random:number(id - 1) or nil
    plan[id] = { id = id, name = "s" .. id, parent = parent, final = id == 2, cues = {} }
    for index = 1, random:number(4) - 1 do
      cue_count = cue_count + 1
      plan[id].cues[index] = { id = cue_count, time = random:number(8) - 1 + cue_count / 64 }
    end
  end
  return plan
end

local function note_cue(state, cue)
  return function(owner)
    local key = ("%d %d %d"):format(state.id, owner.visits[state.id], cue.id)
    owner.fired[key] = (owner.fired[key] or 0) + 1
  end
end

local function machine_of(plan)
  local top = { name = "patched", params = plan.params, renamed = plan.renamed }
  local built = {}
  for _, state in ipairs(plan) do
    local holder = built[state.parent] or top
    if not state.is_gone then
      local def = { name = state.name, final = state.final or nil, timeline = {} }
      function def.enter(owner)
        owner.visits[state.id] = (owner.visits[state.id] or 0) + 1
      end
      for index, cue in ipairs(state.cues) do
        def.timeline[index] = { cue.time, note_cue(state, cue) }
      end
      holder.start, holder.states = holder.start or state.name, holder.states or {}
      table.insert(holder.states, def)
      holder = def
    end
    built[state.id] = holder
  end
  local machine = lode.machine(top)
  return machine
end

local PATCHES = {
  function(_, plan, state)
    plan.renamed.states["s" .. state.id], state.name = "renamed" .. state.id, "renamed" .. state.id
  end,
  function(_, _, state)
    state.is_gone = state.id > 1
  end,
  function(random, _, state)
    state.parent = state.id > 2 and random:chance(0.8) and random:number(state.id - 1) or nil
  end,
  function(random, _, state)
    for _, cue in ipairs(state.cues) do
      cue.time = random:chance(0.7) and random:number(8) - 1 + cue.id / 64 or cue.time
    end
  end,
  function(random, _, state)
    local cues = state.cues
    if state.is_recounted then
      return
    elseif cues[1] and random:chance(0.5) then
      table.remove(cues, random:number(#cues))
    else
      table.insert(cues, random:number(#cues + 1), { id = 100, time = random:number(8) - 0.001 })
    end
    state.is_recounted = true
  end,
  function(random, plan)
    plan.params[random:pick { "p", "q", "r" }] = random:maybe(0.8, { 7, 8, true })
  end,
}

local function patched_plan(seed)
  local random = Random(seed)
  local plan = random_plan(random)
  for _ = 1, random:number(12) do
    random:pick(PATCHES)(random, plan, random:pick(plan))
  end
  for _, state in ipairs(plan) do
    plan.renamed.states["s" .. state.id] = not state.is_gone
        and plan.renamed.states["s" .. state.id]
      or nil
  end
  return plan
end

describe("after a random patch,", function()
  -- An agent in each state, some of which have spent longer there than others.
  local function populated(seed, plan)
    local random, world, machine = Random(-seed), lode.world(), machine_of(plan)
    for _, state in ipairs(plan) do
      local agent = world:spawn(machine, { visits = {}, fired = {} }, { state = state.name })
      agent:owner().set = random:pick { "p", "q", "r" }
      agent:set(agent:owner().set, 5)
      world:tick(random:number(3) - 1)
    end
    return world
  end

  local function active_states(agent, plan)
    local active = {}
    for _, state in ipairs(plan) do
      if not state.is_gone and agent:is(state.name) then
        active[state.id], active.leaf =
          true, state.name == agent:state() and state.id or active.leaf
      end
    end
    return active
  end

  local function check_states(before, after, plan, lost)
    assert(after[2] or not before[2], "a corpse lives")
    assert.equal(before.leaf ~= after.leaf, lost["state s" .. before.leaf] == true)
    local keeps_any = false
    for id = 1, #plan do
      keeps_any = keeps_any or before[id] and after[id]
    end
    for id = 1, #plan do
      local is_left = before[id] and id ~= before.leaf and not after[id]
      assert(not (is_left and keeps_any) or lost["parent s" .. id], "a parent is left in silence")
    end
  end

  local function check_params(agent, plan, lost)
    for _, name in ipairs { "p", "q", "r" } do
      local is_set, default = agent:owner().set == name, plan.params[name]
      assert.equal(is_set and type(default) ~= "number", lost["param " .. name] == true)
      if default then
        assert.equal(is_set and default ~= true and 5 or default, agent:get(name))
      end
    end
  end

  local function check_cues(owner, after, plan, lost)
    for key, count in pairs(owner.fired) do
      assert.equal(1, count, "the cue " .. key)
    end
    for id, state in ipairs(plan) do
      local is_listed = lost["timeline s" .. id] or lost["timeline " .. state.name]
      assert(state.is_recounted or not is_listed, "a timeline is listed without a cause")
      for _, cue in ipairs(after[id] and not is_listed and state.cues or {}) do
        assert(owner.fired[("%d %d %d"):format(id, owner.visits[id], cue.id)], "a cue is dropped")
      end
    end
  end

  local function check(world, report, befores, plan, seen)
    world:tick(20)
    for id, before in ipairs(befores) do
      local agent, lost = world:agent(id), {}
      for _, loss in ipairs(report.lost) do
        lost[loss.what .. " " .. loss.name] = loss.id == id or lost[loss.what .. " " .. loss.name]
        seen[loss.what] = true
      end
      assert.equal(not agent, lost["agent s2"] == true)
      assert(agent or before[2], "an agent that was alive is gone")
      if agent then
        local after = active_states(agent, plan)
        check_states(before, after, plan, lost)
        check_params(agent, plan, lost)
        check_cues(agent:owner(), after, plan, lost)
      end
    end
  end

  it("no cue fires twice, no corpse lives, and all that differs is listed", function()
    local seen = {}
    for seed = 1, 12 * SEEDS do
      local old, new = random_plan(Random(seed)), patched_plan(seed)
      local world, loaded, machines, befores =
        populated(seed, old), lode.world(), { machine_of(new) }, {}
      for id, agent in ipairs(world:agents()) do
        befores[id] = active_states(agent, old)
      end
      local restore = loaded:restore(through_json(world:save(OWNERS)), { machines = machines })
      local reload = world:reload(machines)
      local holds, message = pcall(function()
        assert.equal(world:hash(OWNERS), loaded:hash(OWNERS), "a reload and a restore differ")
        check(world, reload, befores, new, seen)
        check(loaded, restore, befores, new, seen)
      end)
      assert(holds, not holds and ("seed %d: %s"):format(seed, tostring(message)))
    end
    assert.is_true(seen.state and seen.parent and seen.agent and seen.timeline and seen.param)
  end)
end)
