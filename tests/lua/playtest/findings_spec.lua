local lode = require "lodestate"
local playtest = require "support.playtest"

describe("always", function()
  local function set_hitbox(is_on)
    return function(knight)
      knight.hitbox = is_on
    end
  end

  local function knight(exit)
    local timeline = { { 0.2, set_hitbox(true) }, { 0.4, set_hitbox(false) } }
    local machine = lode.machine {
      start = "idle",
      on = { hit = "hurt" },
      states = {
        idle = { on = { attack = "swing" } },
        swing = { timeline = timeline, exit = exit, seconds = 0.6, transit = "idle" },
        hurt = { seconds = 0.3, transit = "idle" },
      },
    }
    local function is_safe(owner, agent)
      return not owner.hitbox or agent:is("swing")
    end
    return machine, { always = { ["only a swing hurts"] = is_safe } }
  end

  it("gives the shortest input that breaks a promise, and why at that moment", function()
    local failure, inputs = playtest.fails("always", knight())
    assert.matches("^0.00 send attack; 0.2%d send hit$", inputs)
    assert.same({ "only a swing hurts", "hurt" }, { failure.name, failure.why.state })
    assert.matches("^broken: only a swing hurts %(found in game %d+; cut from", tostring(failure))
  end)

  it("gives a script that passes once the machine is mended", function()
    local script = playtest.fails("always", knight()):script()
    assert((rawget(_G, "loadstring") or load)(script))(knight(set_hitbox(false)))
    playtest.passes(knight(set_hitbox(false)))
  end)

  it("is tested after a move that no frame shows", function()
    local function hurry(_, agent)
      agent:change("a")
    end
    local states = { a = { on = { go = "b" } }, b = { enter = hurry } }
    playtest.fails("always", lode.machine { start = "a", states = states }, { always = { "a" } })
  end)

  it("keeps a name as text in the script", function()
    local name = 'x"]]\n\\ error()'
    local states = { a = { on = { [name] = "b" } }, b = {} }
    local machine = lode.machine { start = "a", states = states }
    assert.equal(name, playtest.fails("always", machine, { always = { "a" } }).inputs[1].name)
  end)

  it("says when the same input does not repeat a failure", function()
    local calls = 0
    local function promise()
      calls = calls + 1
      return calls ~= 50
    end
    local machine = lode.machine { start = "a", states = { a = {} } }
    local failure = playtest.fails("always", machine, { always = { promise } })
    assert.is_false(failure.repeats)
    assert.matches("did not repeat", tostring(failure))
  end)
end)

describe("eventually", function()
  local function bomb(on)
    local machine = lode.machine {
      start = "cold",
      states = {
        cold = { on = { light = "lit" } },
        lit = { on = on, seconds = 1, transit = "gone" },
        gone = { final = true },
      },
    }
    return machine,
      { eventually = { { after = "lit", reaches = "gone", within = 8 } }, games = 300 }
  end

  it("finds input that puts something off for ever", function()
    local failure = playtest.fails("eventually", bomb { light = "lit" })
    assert.equal("gone within 8 s", failure.name)
    assert.is_true(#failure.inputs >= 8 and #failure.inputs < 16)
  end)

  it("passes if it cannot be put off", function()
    playtest.passes(bomb {})
  end)

  it("counts from the start without `after`", function()
    local options = { eventually = { { reaches = "gone", within = 2 } } }
    local failure, inputs = playtest.fails("eventually", bomb {}, options)
    assert.same({ "", 2 }, { inputs, failure.time })
  end)
end)

describe("an error", function()
  it("in a handler is found once, with no promise", function()
    local function enter(owner)
      return owner.target.x
    end
    local states =
      { a = { on = { go = "b", run = "c" } }, b = { enter = enter }, c = { enter = enter } }
    local failure = playtest.fails("error", lode.machine { start = "a", states = states })
    assert.matches("^enter in [bc]$", failure.name)
    assert.equal(1, #failure.inputs)
    assert.matches("findings_spec.lua:%d+: attempt to index", failure.message)
  end)

  it("is found in an agent that never comes to rest", function()
    local function change_to(state)
      return {
        enter = function(_, agent)
          agent:change(state)
        end,
      }
    end
    local states = { a = { on = { go = "b" } }, b = change_to("c"), c = change_to("b") }
    local machine = lode.machine { start = "a", timing = "exact", states = states }
    assert.matches("^engine", playtest.fails("error", machine).name)
  end)
end)

describe("stuck", function()
  local function door(fields)
    fields.start, fields.on = "shut", { smash = "broken" }
    fields.states = {
      shut = { on = { push = "open" } },
      open = {
        on = {
          kick = function(owner)
            owner.is_jammed = true
          end,
          pull = function(owner)
            return not owner.is_jammed and "shut" or nil
          end,
        },
      },
      broken = { final = true },
    }
    return (lode.machine(fields))
  end

  it("is a leaf that the agent left in another game, and can now leave only by its end", function()
    local failure, inputs = playtest.fails("stuck", door {}, { games = 300 })
    assert.equal("open", failure.name)
    assert.matches("^0.00 send push; %S+ send kick$", inputs)
  end)

  it("leaves out the states in may_stay", function()
    playtest.passes(door {}, { may_stay = { "open" }, games = 300 })
  end)

  it("is no leaf that was never left, and no long wait", function()
    playtest.passes(lode.machine {
      start = "a",
      on = { poke = function() end },
      states = { a = { seconds = 100, transit = "b" }, b = {} },
    })
  end)

  it("is no agent that comes to its end by itself", function()
    local function poison(_, agent)
      agent:send("die", nil, 20)
      agent:set("ill", true)
    end
    local machine = lode.machine {
      start = "a",
      params = { ill = false },
      on = { poison = poison, die = "dead" },
      states = {
        a = { on = { go = { to = "b", when = "not ill" } } },
        b = { transit = "a" },
        dead = { final = true },
      },
    }
    playtest.passes(machine, { inputs = { ill = false, die = false } })
  end)
end)

describe("the list of what no game reached", function()
  it("has states, rules, on entries and cues, and is no failure", function()
    local function nothing() end
    local report = playtest.passes(lode.machine {
      name = "m",
      start = "a",
      states = {
        a = { on = { go = "b" }, rules = { { to = "c", when = nothing } } },
        b = { timeline = { { 0, nothing }, { 5, nothing } }, rules = { { to = "a", after = 1 } } },
        c = { on = { go = "a" } },
      },
    })
    local expected = "never reached: rule 1 of m.a, cue 2 of m.b, state m.c, on go of m.c"
    assert.matches(expected, tostring(report), 1, true)
    assert.matches("findings_spec", report.unreached[1].file)
  end)
end)

describe("frame_rates", function()
  local function charging(update)
    local machine = lode.machine {
      start = "idle",
      on = { hit = "hurt" },
      states = {
        idle = { on = { hold = "charging" } },
        charging = { update = update },
        firing = { seconds = 0.25, transit = "idle" },
        hurt = { seconds = 0.1, transit = "idle" },
      },
    }
    return machine, { frame_rates = true, games = 200 }
  end

  local function charge(amount_for)
    return function(_, agent, dt)
      local memory = agent:memory()
      memory.charge = (memory.charge or 0) + amount_for(dt)
      return memory.charge >= 0.5 and "firing"
    end
  end

  it("finds an update that forgets dt", function()
    local failure, inputs = playtest.fails(
      "frame_rate",
      charging(charge(function()
        return 0.02
      end))
    )
    assert.equal("0.00 send hold", inputs)
    assert.matches("at 144 Hz machine #1 goes to firing at 0.17 s", failure.message)
  end)

  it("allows a frame for each move that update makes", function()
    playtest.passes(charging(charge(function(dt)
      return dt
    end)))
  end)
end)

describe("saves", function()
  local function gun(count_for)
    local function shoot(owner)
      local count = count_for(owner)
      count.shots = (count.shots or 0) + 1
      return count.shots % 3 == 0 and "hot" or nil
    end
    local states = { cool = { on = { shoot = shoot } }, hot = { seconds = 1, transit = "cool" } }
    return (lode.machine { start = "cool", states = states })
  end

  it("finds state that a rewind does not put back", function()
    local count
    local machine = gun(function()
      return count
    end)
    local function setup(world)
      count = {}
      return world:spawn(machine, {})
    end
    local failure = playtest.fails("save", machine, { saves = true, setup = setup })
    assert.same({ "the game differs after a rewind", true }, { failure.name, failure.repeats })
  end)

  it("finds state that is kept by owner, which only a load loses", function()
    local owners = setmetatable({}, { __mode = "k" })
    local function greet(owner)
      return owners[owner] and "known" or nil
    end
    local states = { new = { on = { greet = greet } }, known = {} }
    local machine = lode.machine { start = "new", states = states }
    local function setup(world)
      owners[world:spawn(machine, {}):owner()] = true
    end
    local failure = playtest.fails("save", machine, { saves = true, setup = setup })
    assert.equal("the game differs after a save and a load", failure.name)
  end)

  it("passes state that is kept in the owner", function()
    local machine = gun(function(owner)
      return owner
    end)
    assert.same({}, playtest.passes(machine, { saves = true }).notes)
  end)

  for _, restartable in ipairs { false, true } do
    it(
      ("skips and counts a waiting run, restartable = %s"):format(tostring(restartable)),
      function()
        local function run(_, agent)
          agent:wait(1)
          return "a"
        end
        local states = { a = { on = { go = "b" } }, b = { run = run, restartable = restartable } }
        local report =
          playtest.passes(lode.machine { start = "a", states = states }, { saves = true })
        assert.matches("^%d+ of %d+ saves were skipped", report.notes[1])
      end
    )
  end
end)
