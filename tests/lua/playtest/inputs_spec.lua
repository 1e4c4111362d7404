local lode = require "lodestate"
local playtest = require "support.playtest"

local NEVER_B = { "not is('b')" }

local function leading_to_b(a, fields)
  fields = fields or {}
  fields.start, fields.states = "a", { a = a, b = { tags = "far" } }
  return (lode.machine(fields))
end

local function inputs_to_b(machine, inputs)
  return select(2, playtest.fails("always", machine, { always = NEVER_B, inputs = inputs }))
end

describe("the robot", function()
  it("sends the messages that a machine takes", function()
    assert.equal("0.00 send go", inputs_to_b(leading_to_b { on = { go = "b", stay = "a" } }))
  end)

  it("sends the messages that a layer takes", function()
    local layer = leading_to_b({ on = { go = "b" } }, { name = "arm" })
    local machine = lode.machine { start = "s", layers = { layer }, states = { s = {} } }
    local _, inputs = playtest.fails("always", machine, { always = { "not is('arm.b')" } })
    assert.equal("0.00 send go", inputs)
  end)

  it("sends a message that only a run waits for", function()
    local function run(_, agent)
      agent:wait_for("knock")
      return "b"
    end
    assert.matches("^%S+ send knock$", inputs_to_b(leading_to_b { run = run }))
  end)

  it("sets triggers", function()
    local params = { jump = lode.trigger() }
    local machine = leading_to_b({ rules = { { to = "b", when = "jump" } } }, { params = params })
    assert.equal("0.00 set jump", inputs_to_b(machine))
  end)

  it("makes requests, and renews an action for as long as it needs", function()
    local requests = { far = { kind = "action" } }
    local machine = leading_to_b({ seconds = 0.5, to = "b" }, { requests = requests })
    assert.matches("^%S+ request far", inputs_to_b(machine))
  end)

  for when, value in pairs {
    ["x > 1000"] = "1001",
    ["x == -7"] = "-7",
    ["not (x * 2 <= 30 + y)"] = "21",
    ["(x > 0.25 and x < 0.3) and is('a')"] = "0.27",
    ["x == 0x10 -- it's a comment\n and größe > 0"] = "16",
    ["x- -1==1e3"] = "999",
  } do
    it("finds a value of x for " .. when, function()
      local params = { x = 0, y = 10, ["größe"] = 1 }
      local machine = leading_to_b({ rules = { { to = "b", when = when } } }, { params = params })
      assert.matches(
        "^0.00 set x " .. value:gsub("%p", "%%%0"),
        inputs_to_b(machine, { y = false, ["größe"] = false })
      )
    end)
  end

  it("hits a window of one frame, ten seconds into a state", function()
    local machine = leading_to_b {
      windows = { open = { 10, 10.01 } },
      on = { go = { { to = "b", when = "has('open')" }, "a" } },
    }
    local options = { always = NEVER_B, games = 500 }
    assert.is_true(playtest.fails("always", machine, options).time >= 10)
  end)

  it("finds nine exact inputs, where any other begins again", function()
    local CODE = { "up", "up", "down", "down", "left", "right", "left", "right", "fire" }
    local on = {}
    for _, key in ipairs(CODE) do
      on[key] = function(pad)
        pad.count = CODE[pad.count + 1] == key and pad.count + 1 or 0
        return pad.count == #CODE and "b" or nil
      end
    end
    local machine, options = leading_to_b { on = on }, { always = NEVER_B, games = 600 }
    local failure = playtest.fails("always", playtest.owned(machine, { count = 0 }, options))
    assert.equal(9, #failure.inputs)
  end)

  it("gives input to each agent that setup returns, and to no other", function()
    local machine = leading_to_b { on = { go = "b" } }
    local function setup(world)
      world:spawn(machine, { is_bystander = true })
      return world:spawn(machine, {}), world:spawn(machine, {})
    end
    local always = {
      function(_, agent)
        local all = agent:world():agents()
        return all[1]:is("a") and not (all[2]:is("b") and all[3]:is("b"))
      end,
    }
    local failure = playtest.fails("always", machine, { setup = setup, always = always })
    assert.equal(3, failure.inputs[1].agent + failure.inputs[2].agent)
  end)

  it("goes on when an agent removes itself", function()
    local function leave(_, agent)
      agent:remove()
    end
    playtest.passes(leading_to_b { on = { leave = leave, stay = "a" } }, { always = NEVER_B })
  end)
end)

describe("inputs", function()
  local Counter = leading_to_b {
    on = {
      add = function(_, _, amount)
        return (tonumber(amount) or amount.size) > 8 and "b" or nil
      end,
    },
  }

  it("gives values as a list", function()
    assert.equal("0.00 send add 9", inputs_to_b(Counter, { add = { 1, 9 } }))
    local tables = { { size = 1 }, { size = 9 } }
    assert.equal("0.00 send add (value 2)", inputs_to_b(Counter, { add = tables }))
  end)

  it("gives values as a function of a random source", function()
    local function add(random)
      return random(9)
    end
    assert.equal("0.00 send add 9", inputs_to_b(Counter, { add = add }))
  end)

  it("leaves out an input that is false", function()
    local machine = leading_to_b { on = { go = "b", stay = "a" } }
    local report = playtest.passes(machine, { always = NEVER_B, inputs = { go = false } })
    assert.same({ "send stay" }, report.inputs)
  end)

  it("takes a function under a new name as a move of the user's own", function()
    local function push(_, agent)
      agent:change("b")
    end
    assert.equal("0.00 do push", inputs_to_b(leading_to_b {}, { push = push }))
  end)

  it("says that a name was never taken", function()
    local report = playtest.passes(Counter, { inputs = { add = { 1 }, adds = { 1 } } })
    assert.same({ 'inputs has "adds", which nothing took (did you mean "add"?).' }, report.notes)
  end)

  it("says how to keep the robot from a parameter that it broke a promise with", function()
    local gun = lode.machine {
      start = "a",
      params = { ammo = 3 },
      states = { a = { rules = { { to = "b", when = "ammo <= 0" } } }, b = {} },
    }
    local function report_with(inputs)
      return lode.playtest(gun, { games = 50, always = { "ammo >= 0" }, inputs = inputs })
    end
    assert.matches("write inputs = { ammo = false }", tostring(report_with {}), 1, true)
    assert.matches('did you mean "ammo"', report_with({ ["set ammo"] = false }).notes[1])
    assert.is_true(report_with({ ammo = false }).ok)
  end)

  for way, b in pairs {
    ["an argument"] = {
      enter = function(owner, _, name)
        owner.name = name
      end,
    },
    ["agent:data"] = {
      update = function(_, agent)
        return agent:data().next
      end,
    },
  } do
    it("does not send a message without the data that it takes as " .. way, function()
      local machine = lode.machine { start = "a", states = { a = { on = { go = "b" } }, b = b } }
      local report = playtest.passes(machine)
      assert.same({}, report.inputs)
      assert.matches("go takes data.*inputs = { go = { VALUE", report.notes[1])
    end)
  end

  it("sends such a message without data if it is true", function()
    playtest.fails("error", Counter, { inputs = { add = true } })
  end)
end)

describe("a playtest", function()
  local function roll(owner, random)
    owner.roll = random(20)
  end

  local function dice(random)
    local function throw(owner)
      roll(owner, random or math.random)
    end
    local always = {
      function(owner)
        return owner.roll ~= 20
      end,
    }
    return leading_to_b { on = { throw = throw } }, { always = always }
  end

  it("plays the same games on every Lua", function()
    local failure = playtest.fails("always", dice())
    assert.same({ 1, 7, 7 }, { failure.game, failure.cut_from, #failure.inputs })
  end)

  it("plays other games with another seed", function()
    local machine, options = dice()
    local first = playtest.fails("always", machine, options):script()
    assert.equal(first, playtest.fails("always", machine, options):script())
    options.seed = 2
    assert.are_not.equal(first, playtest.fails("always", machine, options):script())
  end)

  it("leaves math.random and print as it found them, even after an error", function()
    local random, printer = math.random, print
    math.randomseed(5)
    local expected = random()
    math.randomseed(5)
    playtest.fails("always", dice())
    assert.is_false(pcall(lode.playtest, dice(), { setup = error }))
    assert.same({ random, printer, expected }, { math.random, print, random() })
  end)

  it("repeats a game whose handlers keep math.random in a local", function()
    assert.is_true(playtest.fails("always", dice(math.random)).repeats)
  end)

  it("stops after `games`, after `seconds`, or when `progress` says so", function()
    local machine = leading_to_b {}
    assert.equal(7, lode.playtest(machine, { games = 7 }).games)
    assert.is_true(lode.playtest(machine, { games = 1e9, seconds = 0.01 }).games < 1e9)
    local function progress(status)
      return status.games == 3
    end
    assert.equal(3, lode.playtest(machine, { progress = progress }).games)
  end)

  local machine = leading_to_b({}, { name = "m", params = { hp = 1 } })
  local function setup_anew(world)
    return world:spawn(machine), world:spawn(leading_to_b {})
  end
  for message, options in pairs {
    ['unknown key "alway" (did you mean "always"?)'] = { alway = {} },
    ["games must be a number above 0, not 0"] = { games = 0 },
    ["inputs: hp must be a list of values"] = { inputs = { hp = 3 } },
    ['the promise "hq > 0": '] = { always = { "hq > 0" } },
    ['unknown state "c"'] = { always = { "hp > 0 or is('c')" } },
    ["it must be true or false"] = { always = { "hp + 1" } },
    ["an expression cannot hold !="] = { always = { "hp != 1" } },
    ["an expression cannot hold .exit()"] = { always = { "os.exit()" } },
    ["needs `reaches` and `within`"] = { eventually = { { reaches = "b" } } },
    ['may_stay: unknown state "c"'] = { may_stay = { "c" } },
    ['setup must spawn an agent of "m"'] = { setup = function() end },
    ["build them once, outside setup"] = { setup = setup_anew },
  } do
    it("refuses with: " .. message, function()
      assert.error_matches(function()
        lode.playtest(machine, options)
      end, message, 1, true)
    end)
  end
end)

describe("with playback and steps, the robot", function()
  it("aims at a window whose time comes from data, at the state's speed", function()
    local machine = leading_to_b({
      speed = "haste",
      windows = { open = { "late", "late + 0.06" } },
      on = { go = { { to = "b", when = "has('open')" }, "a" } },
    }, { params = { late = 90, haste = 3 } })
    local failure = playtest.fails("always", machine, { always = NEVER_B })
    assert.near(30, failure.time, 0.05)
  end)

  it("leaves cooldowns to the machine", function()
    local params = { cooling = lode.cooldown(1) }
    local machine = leading_to_b(
      { rules = { { to = "b", when = "cooling" } } },
      { params = params }
    )
    assert.same({}, playtest.passes(machine, { always = NEVER_B }).inputs)
  end)

  it("gives each game's agent another seed for its weights", function()
    local rules = { { to = "c", weight = 30 }, { to = "b", weight = 1 } }
    local machine = lode.machine { start = "a", states = { a = { rules = rules }, b = {}, c = {} } }
    playtest.fails("always", machine, { always = NEVER_B, games = 1000 })
  end)

  it("plays through steps, and lists only those of the user's that it never reached", function()
    local steps = { { times = 3, wait_for = "kill" }, { wait_until = function() end }, print }
    local report = playtest.passes(leading_to_b { steps = steps }, { saves = true })
    assert.same({ "send kill" }, report.inputs)
    assert.matches(
      "never reached: state machine.a/wait_until+1, state machine.b",
      tostring(report),
      1,
      true
    )
  end)
end)
