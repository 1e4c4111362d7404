local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

-- A machine for a layer. It starts in `x`, and notes "+name" and "-name" there.
local function part(name, x, machine)
  x, machine = x or {}, machine or {}
  x.enter, x.exit = x.enter or h.notes("+" .. name), x.exit or h.notes("-" .. name)
  machine.name, machine.start, machine.states = name, "x", machine.states or {}
  machine.states.x, machine.states.y = x, machine.states.y or { tags = "fast" }
  local built = lode.machine(machine)
  return built
end

local function go(s, state, data)
  s.agent:change(state, data)
  s.tick()
  return s.calls()
end

for _, timing in ipairs { "tick", "exact" } do
  local function with(a, b, machine)
    machine = machine or {}
    machine.timing, machine.states = timing, { a = a or {}, b = b or {} }
    return scene(machine)
  end

  local function topic(name)
    return ("layers, with %s timing: %s:"):format(timing, name)
  end

  describe(topic("listing"), function()
    it("a state's layers run while it is active, and the machine's all the time", function()
      local s = with({ layers = { part("arm") } }, {}, { layers = { part("legs") } })
      assert.equal("+a +legs +arm", s.spawning)
      assert.equal("-arm -a +b", go(s, "b"))
      assert.same(
        { true, false },
        { s.agent:layer("legs"):running(), s.agent:layer("arm"):running() }
      )
    end)

    it("one machine can be used under several states, and under a name that it is given", function()
      local Arm = part("arm")
      local s = with({ layers = { Arm, { Arm, name = "left" } } }, { layers = { Arm } })
      s.agent:layer("left"):change("y")
      s.tick()
      assert.same({ "x", "y" }, { s.agent:layer("arm"):state(), s.agent:layer("left"):state() })
      s.calls()
      assert.equal("-arm -a +b +arm", go(s, "b"))
    end)

    it("two that can run together must have different names", function()
      local Arm = part("arm")
      assert.error_matches(function()
        with({ layers = { Arm } }, {}, { layers = { { part("legs"), name = "arm" } } })
      end, 'two layers called "arm"')
    end)

    it("layers can have layers", function()
      local s = with { layers = { part("legs", { layers = { part("foot") } }), part("arm") } }
      assert.equal("+a +legs +foot +arm", s.spawning)
      assert.equal("-arm -foot -legs -a +b", go(s, "b"))
    end)
  end)

  describe(topic("life"), function()
    local function nested(machine)
      local c = { layers = { part("3"), part("4") } }
      return with(
        { start = "c", states = { c = c, d = {} }, layers = { part("1"), part("2") } },
        {},
        machine
      )
    end

    it("a move stops layers before any `exit` of its own: innermost first, last first", function()
      assert.equal("-4 -3 -2 -1 -c -a +b", go(nested(), "b"))
    end)

    it("it leaves the layers of the states that stay active alone", function()
      assert.equal("-4 -3 -c +d", go(nested(), "d"))
    end)

    it("it starts layers after the last `enter` and before `moved`", function()
      local s = nested { start = "b", moved = h.notes("moved") }
      assert.equal("-b +a +c +1 +2 +3 +4 moved", go(s, "a"))
    end)

    it("a layer starts with the move's data", function()
      local s = with({}, { layers = { part("arm", { enter = h.notes_argument }) } })
      assert.equal("-a +b sword", go(s, "b", "sword"))
    end)

    it("a layer starts afresh", function()
      local machine = { requests = { fast = { kind = "state" } }, subsets = { few = {} } }
      local s = with { layers = { part("legs", { to = "y" }, machine) } }
      local legs = s.agent:layer("legs")
      legs:request("fast")
      legs:set_subset("few")
      s.tick()
      assert.equal("y", legs:state())
      go(s, "a")
      assert.same({ "x", "default", {} }, { legs:state(), legs:subset(), legs:requests() })
      assert.is_nil(legs:previous())
    end)

    it("stopping is like `remove`", function()
      local function ended(owner, _, name, how)
        owner.note(name .. ":" .. how)
      end
      local machine = { requests = { fast = {} }, ended = ended }
      local s = with { layers = { part("legs", { exit = h.notes_argument }, machine) } }
      s.agent:layer("legs"):request("fast")
      assert.equal("nil -a +b fast:cancelled", go(s, "b"))
    end)

    it("a job that ends as its layer stops queues no exit when the layer starts again", function()
      local requests = { dig = { kind = "job", exit = "fast" } }
      local Arm = part("arm", { tags = "dig", exit = h.does("cancel", "dig") }, {
        requests = requests,
      })
      local s = with { layers = { Arm } }
      s.agent:request("arm.dig")
      assert.equal("-a +a +arm", go(s, "a"))
      assert.same({}, s.agent:layer("arm"):requests())
    end)

    it("a removal without `exit` leaves out none of a move that is in progress", function()
      local function exit(_, layer)
        layer:agent():remove { exit = false }
      end
      local s = with { layers = { part("legs"), part("arm", { exit = exit }) } }
      assert.equal("-legs -a +b", go(s, "b"))
      assert.is_false(s.agent:alive())
    end)

    it("removing the agent stops its layers first", function()
      for exit, calls in pairs { [true] = "-arm -legs -a", [false] = "" } do
        local s = with({ layers = { part("arm") } }, {}, { layers = { part("legs") } })
        s.agent:remove { exit = exit }
        assert.equal(calls, s.calls())
      end
    end)

    local closing = _VERSION >= "Lua 5.4" and it or pending
    closing("a restore closes the runs as layers stop (`<close>` needs Lua 5.4)", function()
      local waits = load [[
        local name = ...
        return { restartable = true, run = function(owner, agent)
          local guard <close> = setmetatable({}, { __close = function() owner.note(name) end })
          agent:wait(9)
        end }
      ]]
      local layers = { part("legs", waits("legs")), part("arm", waits("arm")) }
      local s = with(waits("outer"), {}, { layers = layers })
      s.tick()
      s.agent:restore(s.agent:save())
      assert.equal("arm legs outer", s.calls())
    end)
  end)

  describe(topic("sharing"), function()
    it("a layer has the agent's owner and clock", function()
      local s = with { layers = { part("legs") } }
      s.agent:set_speed(2)
      s.tick()
      s.agent:pause()
      s.tick()
      assert.equal(s.owner, s.agent:layer("legs"):owner())
      assert.equal(0.2, s.agent:layer("legs"):time())
    end)

    it("its timers lose no time", function()
      local s = with { layers = { part("legs", { seconds = 0.25, transit = "y" }) } }
      s.tick(1, 1)
      assert.equal(0.75, s.agent:layer("legs"):time())
    end)

    it("the outer machine gains its layers' parameters, and all share the values", function()
      local rules = { { to = "y", when = "speed > 1" } }
      local s = with { layers = { part("legs", { rules = rules }, { params = { speed = 1 } }) } }
      local legs = s.agent:layer("legs")
      s.agent:set("speed", 2)
      s.tick()
      assert.equal("y", legs:state())
      legs:set("speed", 3)
      assert.equal(3, s.agent:get("speed"))
    end)

    it("a layer that uses a parameter of its agent is told to declare it", function()
      local s = with({ layers = { part("legs", {}) } }, {}, { params = { speed = 5 } })
      local legs = s.agent:layer("legs")
      assert.error_matches(function()
        legs:get("speed")
      end, 'legs: unknown parameter "speed": to share the one that scene has, declare it')
    end)

    it("a layer that starts later has the values of that moment", function()
      local rules = { { to = "y", when = "speed > 1" } }
      local Legs = part("legs", { rules = rules }, { params = { speed = 1 } })
      local s = with({}, { layers = { Legs } })
      s.agent:set("speed", 2)
      go(s, "b")
      s.tick()
      assert.equal("y", s.agent:layer("legs"):state())
    end)

    it("the outer machine's own default wins", function()
      local Legs = part("legs", {}, { params = { speed = 1 } })
      local s = with({ layers = { Legs } }, {}, { params = { speed = 5 } })
      assert.equal(5, s.agent:layer("legs"):get("speed"))
    end)

    it("otherwise defaults must agree, and types always must", function()
      local Legs = part("legs", {}, { params = { speed = 1 } })
      assert.error_matches(function()
        with { layers = { Legs, part("arm", {}, { params = { speed = 2 } }) } }
      end, '"speed" has another default')
      assert.error_matches(function()
        with({ layers = { Legs } }, {}, { params = { speed = true } })
      end, '"speed" is a number here, but a boolean')
    end)

    it("a layer can ask for exact timing only under a machine that has it", function()
      local ok, message = pcall(with, { layers = { part("legs", {}, { timing = "exact" }) } })
      assert.equal(timing == "exact", ok)
      assert(ok or message:find("needs exact timing"), message)
    end)

    it("when one uses a trigger, each of the others gets one more decision with it", function()
      local rules, params = { { to = "y", when = "attack" } }, { attack = lode.trigger(1) }
      local Arm = part("arm", { rules = rules }, { params = params })
      local Late = part("late", { rules = { { to = "y", when = "attack", after = 0.1 } } }, {
        params = params,
      })
      local s = with { layers = { Arm, Late, { Arm, name = "left" } } }
      s.agent:set("attack", true)
      s.tick(2)
      for name, state in pairs { arm = "y", late = "x", left = "y" } do
        assert.equal(state, s.agent:layer(name):state())
      end
      assert.is_false(s.agent:get("attack"))
    end)

    it("and then one without it", function()
      local params = { attack = lode.trigger(1) }
      local Arm = part("arm", { rules = { { to = "y", when = "attack" } } }, { params = params })
      local a = { rules = { { to = "b", when = "not attack" } } }
      local s = with(a, {}, { layers = { Arm }, params = params })
      s.agent:set("attack", true)
      assert.same({ "b", 0.1 }, { s.tick(), s.agent:time() })
    end)

    it("a layer has its own state, requests, subset and arbiter", function()
      local Legs = part("legs", { to = "y" }, { requests = { fast = {} } })
      local requests = { fast = { kind = "state", priority = 9 } }
      local s = with({ layers = { Legs }, tags = "fast", priority = 9 }, {}, {
        requests = requests,
        subsets = { few = {} },
      })
      local legs = s.agent:layer("legs")
      s.agent:set_subset("few")
      s.ask("fast")
      assert.same({ "x", "default", {} }, { legs:state(), legs:subset(), legs:requests() })
      legs:request("fast")
      assert.same({ "a", "y" }, { s.tick(), legs:state() })
    end)
  end)

  describe(topic("messages"), function()
    local function listener(name, result)
      return part(name, { on = { m = h.notes(name, result) } })
    end

    it("each is offered to the outer machine, then to each layer, and none hides it", function()
      local s =
        with { on = { m = h.notes("outer") }, layers = { listener("legs"), listener("arm") } }
      s.agent:layer("arm"):send("m")
      s.tick()
      assert.equal("outer legs arm", s.calls())
    end)

    it("it is unhandled only if none takes it", function()
      for result, is_handled in pairs { [false] = true, [lode.pass] = false } do
        local layers = { listener("legs", result), listener("arm", lode.pass), part("tail") }
        local s, events = with { layers = layers }, {}
        s.world:observe {
          message = function(event)
            events[#events + 1] = event.handled
          end,
        }
        s.agent:send("m")
        s.tick()
        assert.same({ is_handled }, events)
      end
    end)

    it("a message belongs to the agent, so it outlasts the layer that sent it", function()
      local s = with({ layers = { part("legs") } }, { on = { m = h.notes_argument } })
      s.agent:layer("legs"):send("m", "plain", 0.2)
      s.agent:layer("legs"):send("m", "scoped", { delay = 0.2, scoped = true })
      go(s, "b")
      s.tick(2)
      assert.equal("plain", s.calls())
    end)

    it("a scoped message is dropped only by a move of the handle that sent it", function()
      local s = with { on = { m = h.notes_argument }, layers = { part("legs", { transit = "y" }) } }
      s.agent:layer("legs"):send("m", "legs", { delay = 0.2, scoped = true })
      s.agent:send("m", "outer", { delay = 0.2, scoped = true })
      s.tick(3)
      assert.equal("-legs outer", s.calls())
    end)
  end)

  describe(topic("handles"), function()
    it("handlers get the handle that `layer` gives, which lasts as long as the agent", function()
      local handles = {}
      local function enter(_, layer)
        handles[#handles + 1] = layer
      end
      local s = with { layers = { part("legs", { enter = enter }) } }
      local legs = s.agent:layer("legs")
      go(s, "b")
      assert.same({ true, false }, { legs:alive(), legs:running() })
      assert.equal(s.agent, legs:agent())
      go(s, "a")
      assert(handles[1] == legs and handles[2] == legs and legs:running())
      s.agent:remove()
      assert.is_false(legs:alive())
    end)

    it("driving, saving or removing through one is an error", function()
      local s = with { layers = { part("legs") } }
      local legs = s.agent:layer("legs")
      local arguments = { tick = 1, set_speed = 1, restore = s.agent:save() }
      for method in ("settle pause resume tick set_speed save restore remove"):gmatch("%S+") do
        local ok, message = pcall(legs[method], legs, arguments[method])
        assert(not ok and message:find("layer"), method)
      end
    end)

    it(
      "`pause_for` in a layer's handler pauses the agent, as it does in the agent's own",
      function()
        local function hit_stop(_, agent)
          agent:pause_for(2.5)
        end
        local own = with { on = { hit = hit_stop } }
        local layered = with { layers = { part("swing", { on = { hit = hit_stop } }) } }
        local paused = 0
        own.agent:send("hit")
        layered.agent:send("hit")
        for _ = 1, 6 do
          own.world:tick(1)
          layered.world:tick(1)
          assert.equal(own.agent:time(), layered.agent:time())
          paused = paused + (layered.agent:paused() and 1 or 0)
        end
        assert.is_true(paused >= 2 and paused <= 3)
      end
    )

    it("layers have no id and are not in `world:agents()`", function()
      local s = with { layers = { part("legs") } }
      assert.same({ 1, s.agent:id() }, { #s.world:agents(), s.agent:layer("legs"):id() })
      assert.equal(2, s.world:spawn(s.machine, s.owner):id())
    end)

    it("events and errors name the agent and the layer", function()
      local seen = {}
      local world = lode.world {
        on_error = function(message, agent, failure)
          seen.error = { agent:id(), failure.layer, message:find("legs") ~= nil }
        end,
      }
      world:observe {
        moved = function(event)
          seen.event = { event.agent:id(), event.layer, event.to }
        end,
      }
      local Legs = part("legs", { exit = h.fails, transit = "y" })
      world:spawn(with({ layers = { Legs } }).machine, { note = h.returns() })
      world:tick(0.1)
      assert.same({ error = { 1, "legs", true }, event = { 1, "legs", "y" } }, seen)
    end)
  end)

  describe(topic("names"), function()
    local function limbs(arm, machine)
      local Legs = part("legs", { to = "y" }, { requests = { fast = { kind = "state" } } })
      return with({ layers = { Legs, part("arm", arm) } }, { tags = "down" }, machine)
    end

    it("a bare name means the handle's own machine", function()
      local s = limbs()
      assert.has_error(function()
        s.agent:is("x")
      end)
      assert.has_error(function()
        s.agent:layer("legs"):is("a")
      end)
    end)

    it("a dotted name reaches a layer from any handle of the agent", function()
      for _, from in ipairs { "outer", "arm", "legs" } do
        local s = limbs()
        local handle = from == "outer" and s.agent or s.agent:layer(from)
        handle:request("legs.fast")
        assert.same({ false, false }, { handle:is("legs.y"), handle:has("legs.fast") })
        s.tick()
        assert.same({ true, true }, { handle:is("legs.y"), handle:has("legs.fast") })
        handle:cancel("legs.fast")
        assert.same({}, s.agent:layer("legs"):requests())
      end
    end)

    it("expressions and `unless` can use one", function()
      local s = limbs({ rules = { { to = "y", when = "is('legs.y')" } } }, {
        rules = { { to = "b", after = 0.5, unless = "legs.fast" } },
      })
      s.agent:request("legs.fast")
      assert.same({ "a", "y" }, { s.tick(9), s.agent:layer("arm"):state() })
      s.agent:cancel("legs.fast")
      s.agent:layer("legs"):change("x")
      assert.equal("b", s.tick(2))
    end)

    it("`parent.` reaches the machine that runs this layer", function()
      local Foot = part("foot", { rules = { { to = "y", when = "has('parent.fast')" } } })
      local s = with { layers = { part("legs", {}, { layers = { Foot } }) }, tags = "fast" }
      s.tick(3)
      assert.equal("x", s.agent:layer("foot"):state())
      assert.is_false(s.agent:layer("foot"):has("parent.fast"))
      s.agent:layer("legs"):change("y")
      s.tick()
      assert.equal("y", s.agent:layer("foot"):state())
    end)

    it("a name that the machine has always means its own, even with a dot", function()
      local s = with { layers = { part("legs") }, tags = "legs.fast" }
      assert.is_true(s.agent:has("legs.fast"))
    end)

    it("such names are checked when the outer machine is built, or at `spawn`", function()
      local Arm = part("arm", { rules = { { to = "y", when = "has('parent.stunned')" } } })
      assert.error_matches(function()
        with { layers = { Arm } }
      end, "stunned")
      assert.error_matches(function()
        lode.world():spawn(Arm, {})
      end, "parent.stunned")
    end)

    it("if the layer is not running, an expression's questions are false", function()
      local b = { rules = { { to = "a", when = "is('legs.x')" } } }
      local s = with({ layers = { part("legs") } }, b)
      go(s, "b")
      assert.equal("b", s.tick(2))
    end)

    it("if the layer is not running, questions are false and requests are dropped", function()
      local s = limbs()
      go(s, "b")
      s.agent:request("legs.fast")
      assert.same({ false, false }, { s.agent:is("legs.x"), s.agent:has("legs.fast") })
      assert.matches("fast.*not running", tostring(s.agent:why()))
      go(s, "a")
      assert.same({}, s.agent:layer("legs"):requests())
    end)
  end)

  describe(topic("finishing"), function()
    it("a leaf is not finished while one of its layers has a cue due", function()
      local Arm = part("arm", { timeline = { { 0.2, h.notes("strike") } } })
      local s = with { seconds = 0.2, transit = "b", layers = { Arm } }
      s.tick(3)
      assert.equal("strike -arm -a +b", s.calls())
    end)

    it("nor until each layer with a top-level final state has finished in one", function()
      local function swing(name, seconds)
        local states = { y = { final = true, seconds = 0.2 } }
        return part(name, { seconds = seconds, transit = "y" }, { states = states })
      end
      local s =
        with { transit = "b", layers = { swing("arm", 0.1), swing("axe", 0.3), part("legs") } }
      assert.same({ "a", "b" }, { s.tick(4), s.tick() })
    end)

    it("the layers of its ancestors and of the machine do not count", function()
      local Arm = part("arm", {}, { states = { y = { final = true } } })
      assert.equal("b", with({ transit = "b" }, {}, { layers = { Arm } }).tick())
    end)
  end)

  describe(topic("reloading"), function()
    it("the outer machine's layers are matched by name", function()
      local s = with { layers = { part("legs"), part("arm") } }
      s.agent:layer("legs"):change("y")
      s.tick()
      s.world:reload(s.machine, with({ layers = { part("arm"), part("legs") } }).machine)
      assert.same({ "y", "x" }, { s.agent:layer("legs"):state(), s.agent:layer("arm"):state() })
    end)

    it("a machine that runs only as a layer cannot be reloaded, and the error says so", function()
      local Legs = part("legs")
      local s = with { layers = { Legs } }
      assert.error_matches(function()
        s.world:reload(Legs, part("legs"))
      end, "runs only as a layer")
    end)
  end)

  describe(topic("timers of an agent that stays awake"), function()
    local function with_timer(seconds, ...)
      local layers = { part("legs", { seconds = seconds, transit = "y" }), ... }
      local s = with({ update = h.returns() }, {}, { layers = layers })
      return s, s.agent:layer("legs")
    end

    it("a layer moves when its time has come, though another decides in every tick", function()
      local s, legs =
        with_timer(0.5, part("arm", {}, { rules = { { to = "y", when = h.returns() } } }))
      s.tick(4)
      assert.equal("x", legs:state())
      s.tick()
      assert.equal("y", legs:state())
    end)

    it("a new speed counts for a layer from the very next tick", function()
      local s, legs = with_timer(1)
      s.tick(2)
      s.agent:set_speed(8)
      s.tick()
      assert.equal("y", legs:state())
    end)

    it("a pause puts a layer's time off by its length", function()
      local s, legs = with_timer(0.5)
      s.tick(2)
      s.agent:pause()
      s.tick(7)
      s.agent:resume()
      s.tick(2)
      assert.equal("x", legs:state())
      s.tick()
      assert.equal("y", legs:state())
    end)

    it("a rewind takes back a speed that came after the snapshot", function()
      local s, legs = with_timer(0.5)
      s.tick(2)
      local snapshot = s.world:snapshot()
      s.agent:set_speed(0)
      s.tick(7)
      s.world:rewind(snapshot)
      s.tick(2)
      assert.equal("x", legs:state())
      s.tick()
      assert.equal("y", legs:state())
    end)
  end)

  describe(topic("errors"), function()
    local function moving(name, failing)
      local x, y = { update = h.returns("y") }, { enter = h.notes(name .. ".y") }
      x.exit = failing == "exit" and h.fails or nil
      y.enter = failing == "enter" and h.fails or y.enter
      return part(name, x, { states = { y = y }, moved = h.notes(name .. ":moved") })
    end

    for hook, calls in pairs { exit = "legs.y", enter = "-legs" } do
      it(("a layer's move and the next layer go on after its `%s` fails"):format(hook), function()
        local layers = { moving("legs", hook), moving("arm") }
        local s = with({}, {}, { name = "failing", layers = layers })
        s.tick()
        assert.equal(calls .. " legs:moved -arm arm.y arm:moved", s.calls())
        assert.matches("^%a%." .. hook .. "$", s.errors())
      end)
    end

    it("the agent's move goes on after a layer fails as it stops or starts", function()
      for _, hook in ipairs { "exit", "enter" } do
        local a, b = { layers = { part("arm"), part("legs", { [hook] = h.fails }) } }, {}
        b.layers = { a.layers[2], a.layers[1] }
        local s = with(a, b, { name = "failing" })
        s.errors()
        assert.equal(
          hook == "exit" and "-arm -a +b +legs +arm" or "-legs -arm -a +b +arm",
          go(s, "b")
        )
        assert.equal("x." .. hook, s.errors())
      end
    end)
  end)

  describe(topic("sleep"), function()
    it("an agent whose layers all have nothing due sleeps", function()
      local s, decisions = with { layers = { part("legs", { seconds = 5, transit = "y" }) } }, 0
      s.tick(2)
      s.world:observe {
        decided = function()
          decisions = decisions + 1
        end,
      }
      s.tick(47)
      assert.equal(0, decisions)
      s.tick()
      assert.equal("y", s.agent:layer("legs"):state())
    end)
  end)
end

describe("the order of layers' turns:", function()
  local function busy(name, transit)
    return { update = h.notes(name), run = h.notes(name .. ":run"), transit = transit }
  end

  it("cues, `run` and a decision are tried for each in turn, and so is `update`", function()
    local a = busy("a")
    a.layers = { part("legs", busy("legs", "y")), part("arm", busy("arm")) }
    local s = scene { states = { a = a } }
    s.tick()
    assert.equal("a:run legs:run arm:run a legs arm -legs", s.calls())
  end)

  it(
    "a layer that starts within a tick has that tick's `update`, and the stopped one not",
    function()
      local a, b = { seconds = 0.25, transit = "b" }, { layers = { part("arm", busy("arm")) } }
      a.layers = { part("legs", busy("legs")) }
      local s = scene { states = { a = a, b = b } }
      s.tick(1, 1)
      assert.equal("legs:run -legs -a +b +arm arm:run arm", s.calls())
    end
  )

  it(
    "a layer that spawns an agent of its kind as it starts has one `update`, like that agent",
    function()
      local s
      local function spawn(_, layer)
        return layer:agent() == s.agent and s.world:spawn(s.machine, s.owner, { state = "b" })
      end
      local Legs = part("legs", { enter = spawn, update = h.notes("legs") })
      s = scene { states = { a = { transit = "b" }, b = { layers = { Legs } } } }
      s.tick()
      assert.equal("-a +b +b legs legs", s.calls())
    end
  )

  it("after any step of a layer, the outer machine comes first again", function()
    local a = busy("a")
    a.layers = { part("legs", busy("legs", "y")), part("arm", busy("arm")) }
    a.rules = { { to = "b", when = "is('legs.y')" } }
    local s = scene { timing = "exact", states = { a = a, b = {} } }
    s.tick()
    assert.equal("a:run legs:run -legs -arm -a +b", s.calls())
  end)

  it("a change of any of them is decided before the next message", function()
    local Legs = part("legs", { on = { m = "y" } })
    local s = scene { on = { m = h.notes_argument }, states = { a = { layers = { Legs } } } }
    s.agent:send("m", 1)
    s.agent:send("m", 2)
    s.tick()
    assert.equal("1 -legs 2", s.calls())
  end)
end)
