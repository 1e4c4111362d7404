-- Amounts, loops, fades, choices and steps in a definition: mistakes, `describe` and `check`.
local definitions = require "support.definitions"
local lode = require "lodestate"

local function nothing() end

local function with(state, others)
  local definition = others or {}
  definition.start, definition.states = "a", definition.states or {}
  definition.params = definition.params or { n = 1, on = false }
  definition.states.a = state
  definition.states.b = definition.states.b or { seconds = 1, transit = "a" }
  return definition
end

local function refuses(message, state, others)
  local mistakes = definitions.mistakes(with(state, others))
  assert.equal(1, #mistakes, table.concat(mistakes, "\n"))
  assert.matches(message, mistakes[1], 1, true)
end

local function rule(fields)
  fields.to = "b"
  return { seconds = 1, rules = { fields } }
end

local function findings(state, others)
  local list = {}
  for index, finding in ipairs(lode.machine(with(state, others)):check()) do
    list[index] = finding.code .. ":" .. finding.subject
  end
  return table.concat(list, " ")
end

describe("a definition is refused", function()
  it("for a constant outside its limits, also one that is written as an expression", function()
    refuses("speed must be a number from 0 to 1000, or an expression, not 1001", { speed = 1001 })
    refuses("at must be a number from 0 to 1", rule { at = 1.5 })
    refuses("weight must be a number from 0 to 1e9", rule { weight = -1 })
    refuses('state "a", rule 1: offset must be from 0 to 1, not 1.5', rule { offset = "3 / 2" })
    refuses('state "a": seconds must be from 0 to 1000000000 seconds, not -1', { seconds = "-1" })
  end)

  it("for an expression that is no number, with the place of the mistake", function()
    refuses('state "a", seconds: unknown parameter "nn" (did you mean "n"?)', { seconds = "nn" })
    refuses("a number is needed, but this is true or false", { speed = "on" })
    refuses("a number is needed", { fade = "fading()" })
    refuses('state "a", cue 1: a value is missing', { timeline = { { "n +", nothing } } })
    refuses('length: unknown parameter "rest"', {}, { params = { t = lode.cooldown("rest") } })
    refuses('the length of the cooldown "t" must be', {}, { params = { t = lode.cooldown() } })
  end)

  it("for progress() anywhere but in an offset", function()
    refuses("only an offset can use progress()", rule { when = "progress() > 0.5" })
    refuses("only an offset can use progress()", rule { fade = "progress()" })
  end)

  it("for a loop that is not a leaf with seconds and no transit", function()
    refuses("a loop needs seconds", { loop = true })
    refuses("a loop cannot have a transit", { loop = true, seconds = 1, transit = "b" })
    refuses("cannot loop", { loop = true, start = "c", states = { c = {} } })
  end)

  it("for a table that has effects but no move", function()
    refuses("offset, fade and action need a state to go to", { on = { m = { action = nothing } } })
  end)

  it("for steps beside what a parent cannot have, or beside children", function()
    local fields = { seconds = 1, run = nothing, loop = true, history = true, states = {} }
    for key, value in pairs(fields) do
      refuses("a state with steps cannot have " .. key, { steps = {}, [key] = value })
    end
  end)

  it("for a wrong step", function()
    local wait = { wait = 1 }
    for message, step in pairs {
      ["step 1: a step must be a function or a table"] = 3,
      ["step 1: a step needs one of wait, wait_for and wait_until"] = { wait = 1, wait_for = "m" },
      ['step 1: unknown key "waitfor" (did you mean "wait_for"?)'] = { waitfor = "m" },
      ["step 1: a list of steps needs times"] = { wait },
      ["step 1: a step with times needs a wait"] = { times = 2, nothing },
      ["step 1, step 1: times cannot nest"] = { times = 2, { times = 2, wait } },
      ["step 1: put each wait in braces of its own"] = { times = 2, wait = 1, nothing },
      ['another state is called "a/end"'] = { wait = 1, name = "end" },
    } do
      refuses(message, { steps = { step } })
    end
    local mistakes = definitions.mistakes(with { steps = { { times = "count", wait } } })
    assert.matches('unknown parameter "count"', mistakes[1])
  end)
end)

describe("describe", function()
  it("gives each amount as it was written, and leaves out what was not", function()
    local described = lode
      .machine(with({
        seconds = "n",
        speed = 0,
        fade = "n / 2",
        loop = true,
        resume = true,
        defer = { "m", "m" },
        timeline = { { "n", nothing }, { 0, nothing } },
        windows = { w = { "n", "2 * n" } },
        on = { m = { to = "b", fade = 0, action = nothing } },
        rules = { { to = "b", after = "n", at = 0, weight = "1 + 1", offset = "progress()" } },
      }, { speed = "n", params = { n = 1, t = lode.trigger("n"), c = lode.cooldown(2) } }))
      :describe()
    local a, b = described.states.a, described.states.b
    local first, item = a.rules[1], a.on.m[1]
    assert.same(
      { "n", 0, "n / 2", true, true, { "m" } },
      { a.seconds, a.speed, a.fade, a.loop, a.resume, a.defer }
    )
    assert.same({ "n", 0 }, { a.timeline[1].seconds, a.timeline[2].seconds })
    assert.same({ "n", "2 * n" }, { a.windows[1].from, a.windows[1].to })
    assert.same(
      { "n", 0, 2, "progress()" },
      { first.after, first.at, first.weight, first.offset, first.fade }
    )
    assert.same({ 0, true }, { item.fade, item.action, item.offset })
    assert.same(
      { "n", { t = "n" }, { c = 2 } },
      { described.speed, described.triggers, described.cooldowns }
    )
    assert.same({}, { b.speed, b.fade, b.loop, b.resume, b.defer, b.step })
  end)

  it("gives the children that steps become", function()
    local steps =
      { nothing, { wait = 1 }, { wait_for = "end" }, { wait = 2 }, { wait = 3, name = "nap" } }
    local machine = lode.machine(with { steps = steps, transit = "b" })
    assert.equal(
      "a,a/begin,a/begin+1,a/wait 1 of 2,a/wait_for end,a/wait 2 of 2,a/nap,a/end,b",
      table.concat(definitions.order(machine), ",")
    )
    local states = machine:describe().states
    assert.same(
      { "call", "wait", 3 },
      { states["a/begin+1"].step, states["a/nap"].step, states["a/nap"].seconds }
    )
    assert.same({ true, "b" }, { states["a/end"].final, states["a/end"].transit })
  end)
end)

describe("check", function()
  it("trusts an expression to take time", function()
    local back = { states = { b = { transit = "a" } } }
    assert.equal("instant-cycle:a", findings({ transit = "b" }, back))
    assert.equal("", findings({ seconds = "n", transit = "b" }, back))
    assert.equal("", findings({ rules = { { to = "b", after = "n" } } }, back))
    assert.equal("", findings({ seconds = 1, rules = { { to = "b", at = 1 } } }, back))
    assert.equal("", findings { seconds = "n", transit = "b", timeline = { { 9, nothing } } })
  end)

  it("finds a cue beyond a loop or an at, but not one that speed brings in time", function()
    local cues = { { 0.75, nothing } }
    assert.equal("after-end:a", findings { seconds = 0.5, loop = true, timeline = cues })
    assert.equal(
      "after-end:a",
      findings { seconds = 1, timeline = cues, rules = { { to = "b", at = 0.5 } } }
    )
    assert.equal("", findings { seconds = 1, timeline = cues, rules = { { to = "b", at = 0.75 } } })
    assert.equal("", findings { speed = 2, timeline = cues, rules = { { to = "b", after = 0.5 } } })
  end)

  it("finds at or offset on a leaf without seconds", function()
    assert.equal("no-length:a", findings { rules = { { to = "b", at = 0.5 } } })
    local b =
      { rules = { { to = "a", after = 1, offset = 0.5 } }, on = { m = { to = "a", offset = 0 } } }
    assert.equal("no-length:b no-length:m", findings({ transit = "b" }, { states = { b = b } }))
    assert.equal("", findings({ seconds = "n", transit = "b" }, { states = { b = b } }))
  end)

  it("finds an any-state rule that stays true and ends a timed state at once", function()
    local function with_rule(fields, b)
      fields.to = "a"
      return findings({ on = { attack = "b" } }, { rules = { fields }, states = { b = b } })
    end
    assert.equal("cut-short:a", with_rule { when = "not on" })
    assert.equal("", with_rule { when = "not on", finished = true })
    assert.equal("", with_rule({ when = "not on" }, { seconds = 1, transit = "a", priority = 1 }))
    assert.equal(
      "",
      with_rule({ when = "not on" }, { seconds = 1, transit = "a", enter = nothing })
    )
    local guarded = { on = { attack = { to = "b", when = "on" } } }
    assert.equal("", findings(guarded, { rules = { { to = "a", when = "not on" } } }))
  end)

  it("lets weighted rules of one list stand together", function()
    local function ranked(first, second)
      return findings { rules = { { to = "b", weight = first }, { to = "b", weight = second } } }
    end
    assert.equal("", ranked(1, 2))
    assert.equal("", ranked("n", nil))
    assert.equal("shadowed:a", ranked(1, nil))
    assert.equal("shadowed:a", ranked(nil, 1))
  end)

  it("finds a run inside a state that resumes", function()
    local part = lode.machine { name = "part", start = "x", states = { x = { run = nothing } } }
    assert.equal(
      "run-restarts:c",
      findings { resume = true, start = "c", states = { c = { run = nothing } } }
    )
    assert.equal("run-restarts:a", findings { resume = true, layers = { part } })
  end)

  it("finds a deferred message that no entry could take", function()
    assert.equal("never-taken:m", findings { defer = "m", seconds = 1, transit = "b" })
    assert.equal(
      "",
      findings({ defer = "m", seconds = 1, transit = "b" }, { on = { m = nothing } })
    )
  end)

  it("asks for the names of equal waits, and has nothing else against steps", function()
    local function stepping(name)
      local repeated = { times = 3, { wait_for = "kill" }, nothing, { wait = 1, name = name } }
      return findings {
        transit = "b",
        steps = { nothing, repeated, { wait = 0 }, { wait_until = "on" } },
      }
    end
    assert.equal("unnamed-step:a/wait", stepping())
    assert.equal("", stepping("banner"))
  end)
end)
