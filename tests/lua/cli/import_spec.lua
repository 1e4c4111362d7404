-- Each row of the mapping in docs/unity.md: a small controller is imported, and then played.
local animator = require "support.animator"
local command = require "support.command"
local lode = require "lodestate"

local expect, refute = command.expect, command.refute

if not (pcall(require, "yaml") and pcall(require, "lfs")) then
  return pending("import: lyaml or luafilesystem is absent")
end

teardown(command.clean)

setup(function()
  animator.clip("Short", 0.5)
  animator.clip("Long", 2)
  animator.clip("Loop", 1, { loop = true })
  animator.clip("Steps", 1, { loop = true, { 0.25, "Step", "", 0, 0 }, { 0.5, "Step", "", 0, 2 } })
end)

local GO = { { "go", "bool" }, { "hit", "trigger" }, { "x", "float" }, { "n", "int" } }

-- Imports a controller, or a file, and spawns an agent of it.
local function play(controller, ...)
  if type(controller) == "table" then
    controller.params = controller.params or GO
    controller = animator.controller(controller)
  end
  local game = command.run { "import", controller, ... }
  assert.equal(0, game.status, game.err)
  game.machine = dofile(command.write("imported.lua", game.out))
  game.states, game.world, game.owner = game.machine:describe().states, lode.world(), {}
  game.agent = game.world:spawn(game.machine, game.owner)
  -- Sets the parameters, lets the time pass, and gives the state.
  function game.after(seconds, params)
    for name, value in pairs(params or {}) do
      game.agent:set(name, value)
    end
    game.world:tick(seconds)
    return game.agent:state()
  end
  -- A loss stands both on stderr and in a comment.
  function game.lost(subject, text)
    expect(game.err, subject .. ": " .. text)
    expect(game.out:gsub("\n *%-%- ", " "), "TODO: ", text)
  end
  return game
end

describe("an imported controller", function()
  it("keeps the order of its states, and starts in the default one", function()
    local game = play { default = "On", states = { { "Zeta" }, { "On" }, { "007" } } }
    assert.same({ "Hero", "On", "" }, { game.machine:name(), game.agent:state(), game.err })
    assert.matches('name = "Zeta".*name = "On".*name = "007"', game.out)
  end)

  it("has its parameters, with their defaults, under names that expressions can use", function()
    local game = play {
      params = {
        { "Move Speed", "float", 1.5 },
        { "Move_Speed", "int", 3 },
        { "not", "bool", true },
        { "2nd", "trigger", true },
        { "fading", "bool", true },
        { "速さ", "float", "NaN" },
      },
      states = {
        { "A", { "B", { "Move Speed", ">", 1 }, "not", "2nd", "fading", { "速さ", "<", 1 } } },
        { "B" },
      },
    }
    local params = { Move_Speed_2 = 1.5, Move_Speed = 3, not_ = true, _2nd = false, fading = true }
    params["速さ"] = 0
    assert.same(params, game.machine:describe().params)
    expect(game.out, '-- In Unity, this is "Move Speed".')
    game.lost("parameters", '"速さ" starts at 0, not NaN')
    game.lost("parameters", 'the trigger "2nd" is not set at the start')
    assert.same({ "A", "B" }, { game.after(1), game.after(1, { _2nd = true }) })
  end)

  it("tests each kind of condition", function()
    for _, case in ipairs {
      { "go", "go", false, true },
      { { "go", "not" }, "go", true, false },
      { { "x", ">", -0.5 }, "x", -0.5, -0.25 },
      { { "x", "<", 2 }, "x", 2, 1.5 },
      { { "n", "==", 2147483647 }, "n", 2147483646, 2147483647 },
      { { "n", "~=", 3 }, "n", 3, 4 },
    } do
      local game = play { states = { { "A", { "B", case[1] } }, { "B" } } }
      assert.equal("A", game.after(1, { [case[2]] = case[3] }))
      assert.equal("B", game.after(1, { [case[2]] = case[4] }))
    end
  end)

  it("keeps a trigger until a transition uses it", function()
    local game = play { states = { { "A", { "B", "go" } }, { "B", { "C", "hit" } }, { "C" } } }
    assert.same({ "A", "C" }, { game.after(100, { hit = true }), game.after(1, { go = true }) })
    assert.is_false(game.agent:get("hit"))
  end)

  it("makes parents of sub-state machines, and gives repeated names their paths", function()
    local game = play {
      states = {
        { "Idle", { "Air", "go" } },
        { "Air", states = { { "Idle", as = "inner" }, { "Fall" } } },
        { "Nothing", states = {} },
      },
    }
    assert.same({ "Idle", "Air/Idle" }, { game.after(1), game.after(1, { go = true }) })
    assert.equal("Air", game.states.Fall.parent)
    game.lost('state "Nothing"', 'the state machine "Nothing" is empty')
  end)

  it("runs its other layers beside the first, whatever their weight, on one trigger", function()
    local game = play {
      states = { { "A", { "B", "hit" } }, { "B" } },
      layers = {
        { "Upper.Body", states = { { "A", { "C", "hit" } }, { "C" } } },
        { "parent", states = {} },
      },
    }
    assert.equal("B", game.after(1, { hit = true }))
    assert.equal("C", game.agent:layer("Upper_Body"):state())
    assert.equal("empty", game.agent:layer("parent 2"):state())
  end)

  it("keeps a synced layer in step, with its own clips", function()
    local game = play {
      states = { { "A", { "B", at = 1 }, clip = "Short" }, { "B" } },
      layers = { { "Hurt", synced = 0, clips = { { "A", "Long" } } } },
    }
    local hurt = game.agent:layer("Hurt")
    assert.equal("Long", hurt:meta().clip)
    assert.same({ "B", "B" }, { game.after(0.5), hurt:state() })
    game.lost('layer "Hurt": synced layer', 'it is a copy of "Base Layer"')
  end)

  it("marks the place of each behaviour", function()
    animator.asset("Scripts/Chase.cs", "")
    local game = play { behaviours = { "Gone" }, states = { { "A", behaviours = { "Chase" } } } }
    game.lost('state "A"', "rewrite the behaviour Chase (range = 2.5) as handlers")
    game.lost("the state machine", "rewrite the behaviour with the guid " .. animator.guid("Gone"))
  end)
end)

describe("an imported state", function()
  it("has its clip's length and looping, its tag, and the rest in meta", function()
    animator.clip("Late", 3, { start = 1, loop = true })
    animator.clip("Still", 0)
    local game = play {
      states = {
        { "A", clip = "Late", m_Tag = "calm", m_Mirror = true },
        { "B", clip = "Still" },
        { "C", m_TimeParameter = "x" },
      },
    }
    local states = game.states
    assert.same({ 2, 1, 1 }, { states.A.seconds, states.B.seconds, states.C.seconds })
    assert.same({ clip = "Late", mirror = true }, game.agent:meta())
    game.after(2.5)
    assert.same({ 0.25, true }, { game.agent:progress(), game.agent:has("calm") })
    assert.same({ time = "x" }, states.C.meta)
    game.lost('state "C"', "its playhead follows the clock")
  end)

  it("plays at its speed times its speed parameter, and stands still below 0", function()
    local game = play { states = { { "A", clip = "Long", m_Speed = 2, m_SpeedParameter = "x" } } }
    game.after(0.125, { x = 2 })
    game.after(1, { x = -1 })
    assert.equal(0.25, game.agent:progress())
  end)

  it("calls the owner's method for each event of each pass, if there is one", function()
    animator.clip("Say", 1, { { 0, "Say", "hi", 0.5 }, { 1.01, "Absent" } })
    local game = play { states = { { "A", { "B", "go" }, clip = "Steps" }, { "B", clip = "Say" } } }
    local heard = {}
    function game.owner.Step(owner, ...)
      heard[#heard + 1] = { game.agent:time(), owner == game.owner, ... }
    end
    game.owner.Say = game.owner.Step
    game.after(1.3)
    game.after(2, { go = true })
    local steps = { { 0.25, true, 0 }, { 0.5, true, 2 }, { 1.25, true, 0 }, { 0, true, "hi", 0.5 } }
    assert.same({ steps, "" }, { heard, game.err })
  end)

  it("plays a negative speed forwards, with mirrored events", function()
    local game = play { states = { { "A", clip = "Steps", m_Speed = -2 } } }
    local times = {}
    function game.owner.Step(_, number)
      times[number] = game.agent:time()
    end
    game.after(0.5)
    assert.same({ { [2] = 0.25, [0] = 0.375 }, true }, { times, game.agent:meta().backwards })
  end)

  it("has its blend tree in meta, and the length of the clip that weighs most at first", function()
    local inner = { { "Short", 0, 0 }, { "Short", 1, 1 }, m_BlendType = 1 }
    local game = play {
      params = { { "x", "float", 0.9 }, { "y", "float" } },
      states = {
        { "A", clip = { { inner, 0 }, { "Long", 1, speed = 2 }, { "Steps", 2 } } },
        { "B", clip = { { "Short", 0 }, { "Long", 1, speed = 4 } } },
      },
    }
    local meta = game.agent:meta()
    assert.same({ "1D", { "x" }, { "x", "y" } }, { meta.blend, meta.by, meta.motions[1].by })
    assert.same({ clip = "Long", threshold = 1, speed = 2 }, meta.motions[2])
    assert.same({ clip = "Short", x = 1, y = 1 }, meta.motions[1].motions[2])
    assert.same({ 1, 0.5 }, { game.states.A.seconds, game.states.B.seconds })
    game.lost('state "A"', 'the blend tree "Tree" changes its length or looping')
    game.lost('state "A"', 'the blend tree "Tree" fires only the events of "Long"')
    refute(game.err, 'state "B"')
  end)

  it("says that a length is unknown, until --lengths gives it", function()
    local model = "ModelImporter:\n  internalIDToNameTable:\n  - first:\n      74: -5\n"
      .. "    second: Roll\n  animations:\n    clipAnimations:\n    - name: Other\n"
      .. "    - name: Roll\n      firstFrame: 0\n      lastFrame: 31\n      loopTime: 1\n"
      .. "      events:\n      - time: 0.5\n        functionName: Land\n"
    animator.asset("Models/Man.fbx", "\0", model)
    animator.asset("Clips/Packed.anim", "\0\0")
    local path = animator.controller {
      states = {
        { "A", clip = animator.reference("Man", -5) },
        { "B", clip = "Missing" },
        { "C", clip = "Packed" },
      },
    }
    local game, missing = play(path), animator.guid("Missing")
    local unknown = 'the length of the clip "%s" is unknown, and taken as 1 s (%s'
    game.lost('state "A"', unknown:format("Roll", "it is inside Man.fbx, at frames 0 to 31)"))
    game.lost('state "B"', unknown:format(missing, "no file has this guid"))
    game.lost('state "C"', unknown:format("Packed", "Packed.anim: it is binary"))
    expect(game.err, "--lengths FILE")

    local lengths =
      "\239\187\191# seconds\r\nRoll=3\r\n\r\n\t%s = 0.5 LOOP # x\r\nPacked = 2\r\nRol = 1"
    game = play(path, "--lengths", command.write("lengths", lengths:format(missing)))
    local a, b = game.states.A, game.states.B
    assert.same({ 3, true, 1.5 }, { a.seconds, a.loop, a.timeline[1].seconds })
    assert.same({ 0.5, true, 2 }, { b.seconds, b.loop, game.states.C.seconds })
    assert.equal(
      'lengths:6: warning: no state plays a clip "Rol" (did you mean "Roll"?)\n',
      game.err
    )
  end)

  it("plays the clips of an override controller, and of an override of that", function()
    animator.controller {
      states = {
        { "A", clip = "Short" },
        { "B", clip = { { "Loop", 0 } } },
        { "C", clip = "Long" },
      },
    }
    local swaps = { { "Short", "Long" }, { "Loop", "Long" }, { "Long" } }
    animator.override("Tall", animator.reference("Hero", 9100000), swaps)
    local base = animator.reference("Tall", 22100000)
    local game = play(animator.override("Taller", base, { { "Short", "Steps" } }))
    local states = game.states
    assert.same({ "Taller", "Steps" }, { game.machine:name(), states.A.meta.clip })
    assert.same({ 1, 2, 2 }, { states.A.seconds, states.B.seconds, states.C.seconds })
  end)
end)

describe("an imported transition", function()
  local function from(clip, transition, fields)
    local state = fields or {}
    state[1], state[2], state.clip = "A", transition, clip
    return play { states = { state, { "B", clip = "Long" } } }
  end

  it("waits for its exit time, and 0 means the end", function()
    for exit_time, seconds in pairs { [0.25] = 0.5, [0] = 2, [1.5] = 3 } do
      local game = from("Long", { "B", at = exit_time })
      assert.same({ "A", "B" }, { game.after(seconds - 0.01), game.after(0.01) })
    end
  end)

  it("is tested once in each pass of a loop, and stays possible in any other clip", function()
    local game = from("Loop", { "B", "go", at = 0.5 })
    assert.same({ "A", "A" }, { game.after(0.75), game.after(0.5, { go = true }) })
    assert.equal("B", game.after(0.25))
    game = from("Short", { "B", "go", at = 0.5 })
    assert.same({ "A", "B" }, { game.after(3), game.after(0.1, { go = true }) })
  end)

  it("counts an exit time above 1 in passes, at the state's speed", function()
    local game = from("Loop", { "B", at = 3.5 }, { m_Speed = 2, m_SpeedParameter = "x" })
    assert.same({ "A", "B" }, { game.after(0.75, { x = 2 }), game.after(0.125) })
    game.lost('transition "A -> B"', "its times follow the length of the state, but not each")
    game = from("Loop", { "B", "go", at = 2 })
    game.lost('transition "A -> B"', "in a loop, Unity tests an exit time above 1 only once")
  end)

  it("starts at its offset, and fades for seconds or for a part of the source", function()
    for _, transition in ipairs { { "B", "go", fade = 0.25 }, { "B", "go", part = 0.25 } } do
      transition.offset = 0.5
      local game = from("Long", transition, { m_Speed = 2 })
      game.after(0.1)
      game.after(0.125, { go = true })
      local source, weight = game.agent:fading()
      assert.same({ "A", 0.5, 0.5625 }, { source, weight, game.agent:progress() })
    end
  end)

  it("reports a time that it cannot keep", function()
    local game = from("Long", { "B", at = "NaN", offset = 3, fade = -1 }, { m_Speed = 5000 })
    game.lost('transition "A -> B"', "its ExitTime of NaN is taken as 0")
    game.lost('transition "A -> B"', "its TransitionOffset of 3 is taken as 1")
    game.lost('state "A"', "its speed is taken as 1000")
  end)

  it("says that events are lost only if one can fall into the fade", function()
    local game = from("Steps", { "B", at = 0.4, fade = 0.2 })
    game.lost('state "A"', "its events do not fire while it fades out")
    assert.equal("", from("Steps", { "B", at = 0.6, fade = 0.2 }).err)
  end)

  local function chain(first, second)
    local game = play {
      states = { { "A", first, second }, { "B", { "C", "go" } }, { "C" } },
      any = { { "A", "hit" } },
    }
    game.after(0.1) -- A first state that is left at once was never shown, so it does not fade.
    return game
  end

  it("cannot be interrupted by the next state, unless it says so", function()
    local game = chain { "B", "go", fade = 0.5 }
    assert.same({ "B", "C" }, { game.after(0.4, { go = true }), game.after(0.1) })
    game = chain { "B", "go", fade = 0.5, m_InterruptionSource = 2 }
    assert.same({ "C", "" }, { game.after(0.1, { go = true }), game.err })
  end)

  it("can always be interrupted from Any State", function()
    local game = chain { "B", "go", fade = 0.5 }
    game.after(0.1, { go = true })
    assert.equal("A", game.after(0.1, { go = false, hit = true }))
  end)

  it("reports the interruptions that it cannot follow", function()
    local game = chain({ "B", "go", fade = 1 }, { "B", "hit", fade = 1, m_InterruptionSource = 3 })
    game.lost('transition "A -> B"', "the transitions of the state that it leaves cannot interrupt")
    game.lost('state "B"', "its transitions wait for every fade into it")
  end)

  it("from Any State comes first, and enters its own state only if it may", function()
    for _, may in ipairs { true, false } do
      local game = play {
        states = { { "A", { "C", "hit" } }, { "B" }, { "C" } },
        any = { { "B", "hit", m_CanTransitionToSelf = may } },
      }
      assert.same({ "B", "B" }, { game.after(1, { hit = true }), game.after(1, { hit = true }) })
      assert.equal(may and 1 or 2, game.agent:time())
    end
  end)

  it("from Any State of a sub-state machine covers the layer", function()
    local game =
      play { states = { { "A" }, { "Sub", states = { { "B" } }, any = { { "B", "go" } } } } }
    assert.equal("B", game.after(1, { go = true }))
  end)

  it("from Any State fades for a part of whichever state it leaves", function()
    local odd = 'it\'s \\ "odd"'
    local game = play {
      states = { { "A" }, { "B" }, { "C", clip = "Short" }, { odd, clip = "Long" }, { "Hurt" } },
      any = { { "Hurt", "hit", part = 0.5 } },
    }
    for state, weight in pairs { A = 0.75, B = 0.75, C = 0.5, [odd] = 0.875 } do
      local agent = game.world:spawn(game.machine, {}, { state = state })
      game.world:tick(0.1)
      agent:set("hit", true)
      game.world:tick(0.125)
      assert.equal(weight, (select(2, agent:fading())))
    end
  end)

  it("is dropped and reported if it is muted, or can never be taken", function()
    local game = play {
      states = {
        {
          "A",
          { "B", "go", m_Mute = true },
          { "B" },
          { "B", "gone" },
          { "B", { "go", ">", 1 } },
          { "Deleted", "go" },
        },
        { "B", { "A", "go" }, { "C", "go", m_Solo = true } },
        { "C" },
      },
    }
    assert.same({ "A", 0 }, { game.after(1, { go = true }), #game.states.A.rules })
    assert.same({ 1, "C" }, { #game.states.B.rules, game.states.B.rules[1].to })
    for _, loss in ipairs {
      { "A -> B", "it is muted" },
      { "A -> B", "Unity ignores a transition with no condition and no exit time" },
      { "A -> B", 'the controller has no parameter "gone"' },
      { "A -> B", 'its condition does not fit the bool "go"' },
      { "A -> ?", "its destination is not in this layer" },
      { "B -> A", "another transition is solo" },
    } do
      game.lost(('transition "%s"'):format(loss[1]), "never fires, because " .. loss[2])
    end
  end)
end)

describe("Entry and Exit", function()
  local function combat(into, any)
    return play {
      any = { any },
      states = {
        { "Idle", into },
        { "Rest" },
        {
          "Fight",
          states = { { "Jab", { "Exit", at = 1 } }, { "Kick", { "Idle", { "x", ">", 0 } } } },
          entry = { { "Kick", { "n", "==", 1 } }, { "Kick", "hit", { "n", "==", 2 } } },
          onward = { { "Rest", { "n", "==", 3 } } },
        },
      },
    }
  end

  it("choose in no time, and the fade passes through", function()
    local game = combat { "Fight", "go", fade = 0.5 }
    game.after(0.1)
    assert.equal("Kick", game.after(0.25, { go = true, n = 1, x = 1 }))
    assert.same({ "Idle", 0.25 }, { game.agent:fading(), game.agent:time() })
    assert.equal("Jab", combat({ "Fight", "go" }).after(0.25, { go = true }))
  end)

  it("lead on from the machine, or else to the Entry around it", function()
    for number, state in pairs { [3] = "Rest", [4] = "Idle" } do
      local game = combat { "Fight", "hit" }
      assert.same({ "Jab", state }, { game.after(0.5, { hit = true, n = number }), game.after(1) })
    end
  end)

  it("see the trigger of the transition before them, and keep its offset", function()
    assert.equal("Kick", combat({ "Fight", "hit" }).after(0.25, { hit = true, n = 2 }))
    local game = combat { "Fight", "go", offset = 0.5 }
    assert.same({ "Kick", 0.75 }, { game.after(0.25, { go = true, n = 1 }), game.agent:progress() })
  end)

  it("are passed from Any State once, or in each tick if it may enter itself", function()
    for _, offset in ipairs { 0, 0.25 } do
      local game = combat(nil, { "Fight", "go", offset = offset })
      assert.same({ "Kick", "Kick" }, { game.after(1, { go = true, n = 1 }), game.after(1) })
      assert.equal(2, game.agent:time())
    end
    local game = combat(nil, { "Fight", "go", m_CanTransitionToSelf = true })
    assert.same(
      { "Kick", "Jab" },
      { game.after(0.1, { go = true, n = 1 }), game.after(0.1, { n = 0 }) }
    )
  end)

  it("of the layer choose the first state, and again after each Exit", function()
    local game = play {
      states = { { "A" }, { "B", { "Exit", "hit" } } },
      entry = { { "B", "go" }, { "A" }, { "B", "hit" } },
    }
    assert.equal("B", game.after(1, { go = true }))
    assert.equal("A", game.after(1, { go = false, hit = true }))
    game.lost('transition "Entry -> B"', 'never fires, because transition "Entry -> A" has no')
  end)

  it("end in a default state if they lead round in a circle", function()
    local game = play {
      states = {
        { "A", { "P", "go" } },
        { "P", states = { { "B" } }, entry = { { "Q" } } },
        { "Q", states = { { "C" } }, entry = { { "P" } } },
      },
    }
    assert.equal("B", game.after(1, { go = true }))
  end)
end)

describe("names in the Lua text", function()
  it("stay text", function()
    local names = { "end", "a.b c", [['"]], '"); os.exit(7) --', "]]\n--[[\r\\", "é\1", "%s %1" }
    names[#names + 1] = ("very long é "):rep(70) .. "name"
    local states = {}
    for index, name in ipairs(names) do
      animator.clip("Odd" .. index, index, { { 0.5, name } })
      states[index] = { name, { names[index + 1] or "end", "hit", m_Name = name }, { name } }
      states[index].clip, states[index].m_Tag = "Odd" .. index, name
    end
    local game = play { states = states, any = { { "end", "go", part = 0.5 } } }
    for index, name in ipairs(names) do
      game.owner[name] = function(owner)
        owner.heard = name
      end
      assert.same({ name, name }, { game.after(0.6, { hit = index > 1 }), game.owner.heard })
      assert.is_true(game.agent:has(name))
    end
    for line in game.out:gmatch("[^\n]+") do
      assert(#line <= 100 and not line:find("%c"), line)
    end
  end)
end)
