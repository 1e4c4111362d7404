local definitions = require "support.definitions"
local lode = require "lodestate"

local mistakes, with_state, with = definitions.mistakes, definitions.with_state, definitions.with
local compile = rawget(_G, "loadstring") or load

local function nothing() end

local function refuses(message, definition)
  assert.same({ message }, mistakes(definition))
end

local function without_places(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = without_places(item)
  end
  copy.file, copy.line = nil, nil
  return copy
end

local function described(definition)
  return without_places(lode.machine(definition):describe())
end

local function part(name, state)
  return lode.machine { name = name, start = "a", states = { a = state or {} } }
end

describe("describe", function()
  it("has no key for what a machine does not use", function()
    local machine = described(with_state { on = { hit = "a", tap = { nothing } } })
    for key in ("timing known_tags triggers layers renamed spawn_error"):gmatch("%S+") do
      assert.is_nil(machine[key], key)
    end
    for _, key in ipairs { "final", "priority", "meta", "timeline", "windows", "layers" } do
      assert.is_nil(machine.states.a[key], key)
    end
    assert.same({ hit = "a", tap = true }, machine.states.a.on)
  end)

  it("lists timing, triggers, known tags and old names", function()
    local machine = described(with {
      timing = "exact",
      known_tags = "wet",
      params = { a = lode.trigger(), b = lode.trigger(0.25), c = lode.trigger(math.huge) },
      renamed = { machine = { "old", "older" }, states = { idle = "a" }, params = { jump = "a" } },
    })
    assert.equal("exact", machine.timing)
    assert.same({ "wet" }, machine.known_tags)
    assert.same({ a = 0, b = 0.25, c = math.huge }, machine.triggers)
    assert.same({ a = false, b = false, c = false }, machine.params)
    assert.same(
      { machine = { "old", "older" }, states = { idle = "a" }, params = { jump = "a" } },
      machine.renamed
    )
  end)

  it("lists a state's cues, windows and priority", function()
    local state = described(with_state {
      final = true,
      priority = 3,
      timeline = { { 0.5, nothing }, { 0.25, nothing } },
      windows = { armour = { { 0, 0.25 }, { 0.5, math.huge } }, cancel = { 0.75 } },
    }).states.a
    assert.same({ true, 3, {} }, { state.final, state.priority, state.tags })
    assert.same({ { seconds = 0.25 }, { seconds = 0.5 } }, state.timeline)
    assert.same({
      { tag = "armour", from = 0, to = 0.25 },
      { tag = "armour", from = 0.5 },
      { tag = "cancel", from = 0.75 },
    }, state.windows)
  end)

  it("gives back any value as meta", function()
    for _, meta in ipairs { {}, false, "clip", 0, nothing } do
      assert.equal(meta, lode.machine(with_state { meta = meta }):describe().states.a.meta)
    end
  end)

  it("lists the items of an on entry", function()
    local guarded = { to = "a", when = "has('t')", unless = "t", priority = 2, force = true }
    local on = described(with { on = { hit = { guarded, nothing, "b" }, tap = {} } }).on
    guarded.unless = { "t" }
    assert.same({ guarded, true, "b" }, on.hit)
    assert.same({ { unless = {}, priority = 0, force = false } }, on.tap)
  end)

  it("lists layers with their machines, and dotted names as they were written", function()
    local Legs, Arm = part("legs", { tags = "fast" }), part "arm"
    local definition = with_state { layers = { { Arm, name = "left" }, { Arm } } }
    definition.layers, definition.rules = { Legs }, { { to = "a", unless = "legs.fast" } }
    local machine = lode.machine(definition):describe()
    assert.same({ { name = "legs", machine = Legs } }, machine.layers)
    assert.same(
      { { name = "left", machine = Arm }, { name = "arm", machine = Arm } },
      machine.states.a.layers
    )
    assert.same({ "legs.fast" }, machine.rules[1].unless)
  end)
end)

describe("a definition is refused with the cause when it has", function()
  it("a wrong timing, priority or trigger", function()
    refuses('timing must be "tick" or "exact", not "Exact"', with { timing = "Exact" })
    refuses(
      'state "a": priority must be a whole number from 1 up, not 0',
      with_state { priority = 0 }
    )
    refuses(
      'the length of the trigger "go" must be a number of seconds from 0 to 1e9,'
        .. " math.huge or an expression, not -1",
      with { params = { go = lode.trigger(-1) }, rules = { { to = "a", when = "go" } } }
    )
    refuses(
      'parameter "go": write lode.trigger() with parentheses',
      with { params = { go = lode.trigger }, rules = { { to = "a", when = "go" } } }
    )
  end)

  it("a wrong cue", function()
    for message, timeline in pairs {
      ["timeline must be a list of cues, each in its own braces: { { 0.2, strike } }"] = {
        1,
        print,
      },
      ["cue 1 must be a table such as { 0.2, strike }, not a function"] = { print },
      ["the time of cue 1 must be a number of seconds from 0 to 1e9, or an expression, not -1"] = {
        { -1, print },
      },
      ["the handler of cue 2 must be a function, not nil"] = { { 0, print }, { 1 } },
      ["cue 1 must be a table such as { 0.2, strike }, but has 3 items"] = { { 0, print, print } },
      ['cue 1 must be a list such as { 0.2, strike }, but has the key "at"'] = { { at = 1 } },
    } do
      refuses('state "a": ' .. message, with_state { timeline = timeline })
    end
  end)

  it("a wrong window, without blaming the uses of its tag", function()
    local time = "a number of seconds from 0 to 1e9, or an expression"
    for message, window in pairs {
      ['window "w" must be a table such as { 0.1, 0.3 }, not 0.5'] = 0.5,
      ['the start of window "w" must be ' .. time .. ", not nil"] = {},
      ['the end of window "w" must be ' .. time .. ", not true"] = { 0, true },
      ['window "w": it must end after it starts, but is from 0 to 0'] = { { 0, 1 }, { 0, 0 } },
    } do
      local state = { windows = { w = window }, rules = { { to = "a", when = "has('w')" } } }
      refuses('state "a": ' .. message, with_state(state))
    end
  end)

  it("a wrong on table", function()
    refuses(
      'on "hit": unknown key "target" (did you mean "to"?)',
      with { on = { hit = { target = "a", priority = 1 } } }
    )
    refuses(
      'state "a": on "hit", item 2 must be a state\'s name or a function, not 5',
      with_state { on = { hit = { "a", 5 } } }
    )
    refuses(
      'on "hit" must be a list such as { { to = "a" }, "b" }, but has the key "unless"',
      with { on = { hit = { "a", unless = "t" } } }
    )
    refuses('on "hit", item 2: unknown state "c"', with { on = { hit = { {}, { to = "c" } } } })
  end)

  it("a wrong layer", function()
    local Arm, advice = part "arm", ": give one of them another name"
    for message, layers in pairs {
      ["layers must be a list of machines, not a userdata"] = Arm,
      ['layer 1: a layer must be a machine, not "arm"'] = { "arm" },
      ["layer 1: a layer must be a machine, not a userdata"] = { lode.world() },
      ["layer 1: each table in layers holds one machine"] = { { Arm, Arm } },
      ['layer 1: unknown key "nmae" (did you mean "name"?)'] = { { Arm, nmae = "left" } },
      ["layer 1: a layer must be a machine: pass its definition to lode.machine first"] = {
        with_state {},
      },
      ['layers: two layers called "arm" could run at the same time' .. advice] = {
        Arm,
        Arm,
      },
    } do
      refuses(message, with { layers = layers })
    end
  end)

  it("a wrong old name", function()
    refuses(
      'renamed: unknown key "state" (did you mean "states"?)',
      with { renamed = { state = {} } }
    )
    refuses(
      'renamed: the new name of "x" must be a name, not true',
      with { renamed = { states = { x = true } } }
    )
    refuses(
      'renamed state "a": the old name is still in use',
      with { renamed = { states = { a = "b" } } }
    )
  end)
end)

describe("a layer's machine", function()
  local GUN = [[
    local lode = ...
    local Gun = lode.machine { name = "gun", start = "a", states = {
      a = {
        timeline = {
          { 1, print } },
        on = { fire = { print,
          { to = "a", unless = "parent.stuned" } } } } } }
    return Gun]]

  it("keeps its own lines in the outer machine's errors", function()
    local Gun = assert(compile(GUN, nil))(lode)
    assert.equal(5, Gun:describe().states.a.timeline[1].line)
    local lines = definitions.failure(part, "mech", { tags = "stunned", layers = { Gun } })
    assert.equal(
      ':7: layer "gun": state "a", on "fire", item 2: unknown tag "parent.stuned"'
        .. ' (did you mean "parent.stunned"?)',
      lines[1]:match(":%d+: .*")
    )
  end)

  it("lives as long as the outer machine, and no longer", function()
    local watched = { part "hand" }
    local outer = { part("body", { layers = { part("arm", { layers = { watched[1] } }) } }) }
    setmetatable(watched, { __mode = "v" })
    collectgarbage()
    collectgarbage()
    local arm = { outer[1]:describe().states.a.layers[1].machine }
    assert.equal("hand", arm[1]:describe().states.a.layers[1].machine:name())
    outer[1], arm[1] = nil, nil
    collectgarbage()
    collectgarbage()
    assert.is_nil(watched[1])
  end)
end)
