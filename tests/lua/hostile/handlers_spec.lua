-- Whatever a handler or an observer does, the result is a clear error or defined behaviour.
local collector = require "support.collector"
local core = require "lodestate.core"
local handlers = require "support.handlers"
local lode = require "lodestate"
local stage = require "support.stage"

local unpack = rawget(table, "unpack") or unpack
local load_text = rawget(_G, "loadstring") or load

local HANDLER_NAMES =
  { on = "on.poke", call = "on.ask", wait_until = "run", ["table's when"] = "on.poke" }

local function contains(text, part)
  assert(type(text) == "string" and text:find(part, 1, true), tostring(text) .. "\nlacks " .. part)
end

local BUSY = {
  [stage.agent_calls] = { tick = "tick", settle = "settle", restore = "restore" },
  [stage.world_calls] = {
    tick = "tick",
    reload = "reload",
    close = "close the world",
    hash = "hash the world",
    save = "save the world",
    restore = "restore the world",
    snapshot = "take a snapshot",
    rewind = "rewind",
  },
}
-- In these places the agent is on its way out of a state.
local LEAVING =
  { exit = true, action = true, ["layer's exit"] = true, ["layer_stopped observer"] = true }

local function refusal_of(calls, method, place)
  if BUSY[calls][method] then
    return "cannot " .. BUSY[calls][method] .. " from inside a handler"
  elseif method == "save" and LEAVING[place] then
    return "cannot save while it leaves a state"
  elseif method == "layer" and not stage.is_heros[place] then
    return 'unknown layer "arm"'
  elseif method:find("^wait") and place ~= "run" then
    return "only an agent's own `run` can wait"
  elseif method == "route" and (place == "rule's when" or place == "state's when") then
    return "cannot plan a route from inside a `when` function"
  end
end

local function check_call(place, calls, method)
  local failures, _, steps = stage.play(place, function(agent, world)
    local self = calls == stage.agent_calls and agent or world
    self[method](self, unpack(stage.arguments(calls, method)))
  end)
  local refusal = refusal_of(calls, method, place)
  assert(
    #failures == (refusal and 1 or 0),
    method .. ": " .. (failures[1] or { message = "no error" }).message
  )
  if refusal then
    contains(failures[1].message, refusal)
  end
  assert(steps == stage.TICKS, method .. " disturbed another agent")
end

local function only_failure(place, action)
  local failures, _, steps = stage.play(place, action)
  assert.equal(1, #failures)
  assert.equal(stage.TICKS, steps)
  return failures[1]
end

local function one_state(state, options)
  local machine = lode.machine { start = "a", states = { a = state, b = {} } }
  local world = lode.world(options)
  return world, world:spawn(machine, {})
end

local function error_of(...)
  local succeeded, message = pcall(...)
  assert.is_false(succeeded)
  return message
end

describe("with the collector stressed,", function()
  setup(collector.stress)
  teardown(collector.relax)

  it("the play knows every method", function()
    assert.same(stage.names(core.agent_methods), stage.names(stage.agent_calls))
    for method in pairs(core.world_methods) do
      assert(stage.world_calls[method] or method == "record", method)
    end
  end)

  for _, place in ipairs(stage.places) do
    describe("in " .. place, function()
      it("each method works or is refused", function()
        for _, calls in ipairs { stage.agent_calls, stage.world_calls } do
          for _, method in ipairs(stage.names(calls)) do
            check_call(place, calls, method)
          end
        end
      end)

      it("an error is reported once, with its place and traceback", function()
        local failure = only_failure(place, function()
          error("boom")
        end)
        local handler = HANDLER_NAMES[place] or place:match("%a+$")
        assert.equal(handler, failure.details.handler)
        assert.matches(handler .. ": [^\n]*handlers_spec.lua:%d+: boom\n", failure.message)
        contains(failure.details.traceback, "handlers_spec.lua")
      end)

      it("an error may be any value", function()
        local function printing(action)
          return setmetatable({}, { __tostring = action })
        end
        local table_text = "(the error is a table value)"
        local cases = {
          { false, "(the error is a boolean value)" },
          { print, "(the error is a function value)" },
          { "a\0b", "a\0b" },
          { {}, table_text },
          { printing(error), table_text },
          { printing(coroutine.yield), table_text },
          { printing(getmetatable), table_text },
          { printing(type), ": table\n" },
        }
        -- Lua 5.5 makes a string of it.
        if _VERSION < "Lua 5.5" then
          table.insert(cases, { nil, "(the error is a nil value)" })
        end
        for _, case in ipairs(cases) do
          local failure = only_failure(place, function()
            error(case[1], 0)
          end)
          assert.is_true(rawequal(case[1], failure.details.value))
          contains(failure.message, case[2])
        end
      end)

      it(place == "run" and "a yield waits a tick" or "a yield is an error", function()
        local failures = coroutine.wrap(stage.play)(place, function()
          coroutine.yield("escaped")
        end)
        assert.equal(place == "run" and 0 or 1, #failures)
        if place ~= "run" then
          contains(failures[1].message, "attempt to yield")
        end
      end)

      it("every agent can be removed, twice", function()
        local failures, world = stage.play(place, function(_, world)
          for _, agent in ipairs(world:agents()) do
            agent:remove()
            agent:remove()
          end
        end)
        assert.same({}, failures)
        -- The bystander is not there yet while the first agent is spawned.
        local is_early = place:find("enter") or place:find("spawned") or place:find("started")
        assert.equal(is_early and 1 or 0, #world:agents())
      end)

      it("another world can be ticked, reloaded and closed", function()
        local other = lode.world()
        local guest = other:spawn(stage.Actor, stage.extra)
        local failures = stage.play(place, function()
          other:tick(1)
          assert.equal(1, other:reload(stage.Actor, stage.Understudy).agents)
          other:close()
        end)
        assert.same({}, failures)
        assert.is_false(guest:alive())
      end)
    end)
  end

  it("on_error may call each method but the waits", function()
    for _, calls in ipairs { stage.agent_calls, stage.world_calls } do
      for _, method in ipairs(stage.names(calls)) do
        local world, agent, is_told
        world = lode.world {
          on_error = function()
            is_told = true
            local self = calls == stage.agent_calls and agent or world
            agent:pause()
            self[method](self, unpack(stage.arguments(calls, method)))
          end,
        }
        stage.remember(world)
        agent = world:spawn(stage.Actor, {
          visit = function(place)
            assert(place ~= "update" or is_told)
          end,
        })
        local succeeded, message = pcall(world.tick, world, 0.1)
        assert.is_true(is_told)
        local needs_empty_world = method == "restore" and calls == stage.world_calls
        local is_refused = method:find("^wait") or method == "layer" or needs_empty_world
        assert(succeeded == not is_refused, message)
      end
    end
  end)

  it("an on_error that fails or closes the world is still told of every error", function()
    local told, world = 0, nil
    local function on_error()
      told = told + 1
      world:close()
      error(told)
    end
    world = one_state({ update = handlers.fails }, { on_error = on_error })
    world:spawn(world:agents()[1]:machine())
    assert.matches("1$", tostring(error_of(world.tick, world, 1)))
    assert.equal(2, told)
  end)

  it("without on_error, an error that is an object is raised as that object", function()
    local world, agent = one_state {
      update = function(owner)
        error(owner)
      end,
    }
    assert.is_true(rawequal(agent:owner(), error_of(world.tick, world, 1)))
  end)

  it("a result that names no state is the handler's error", function()
    for _, handler in ipairs { "update", "run" } do
      for result, words in pairs {
        [true] = "it returned a boolean",
        [1] = "it returned a number",
        [{}] = "it returned a table",
        ["b\0"] = 'unknown state "b\0"',
      } do
        local world, agent = one_state {
          [handler] = function()
            return result
          end,
        }
        contains(error_of(world.tick, world, 1), words)
        assert.equal("a", agent:state())
      end
    end
  end)

  it("thousands of arguments, results and yielded values do no harm", function()
    local many = { "b", "data" }
    for index = 3, 2000 do
      many[index] = index
    end
    local function give()
      return unpack(many)
    end
    local function echo(_, agent, ...)
      agent:remove()
      return ...
    end
    local function run()
      coroutine.yield(give())
      return give()
    end
    for _, state in ipairs { { update = give }, { run = run } } do
      local world, agent = one_state(state)
      world:tick(1)
      world:tick(1)
      assert.same({ "b", "data" }, { agent:state(), agent:data() })
    end
    for _, count in ipairs { 0, 1, 4, 5, 19, 20, 21, 2000 } do
      local _, agent = one_state { on = { echo = echo }, exit = give }
      assert.same({ unpack(many, 1, count) }, { agent:call("echo", unpack(many, 1, count)) })
    end
  end)

  describe("a run's coroutine", function()
    local function waiting(rest)
      local thread
      local world, agent = one_state {
        run = function(_, agent)
          thread = coroutine.running()
          agent:wait()
          rest(agent, thread)
        end,
      }
      world:tick(1)
      return world, agent, thread
    end

    it("that a script resumed to its end fails once", function()
      local world, agent, thread = waiting(type)
      assert.is_true(coroutine.resume(thread))
      contains(error_of(world.tick, world, 1), "its coroutine was resumed or closed by a script")
      world:tick(1)
      assert.is_true(agent:why().finished)
    end)

    it("cannot wait while a script resumes it", function()
      local _, _, thread = waiting(function(agent)
        agent:wait(5)
      end)
      contains(select(2, coroutine.resume(thread)), "only an agent's own `run` can wait")
    end)

    it("is not resumed again by a tick that it runs itself", function()
      local _, _, thread = waiting(function(agent)
        agent:world():tick(1)
      end)
      contains(select(2, coroutine.resume(thread)), "resumed or closed by a script")
    end)

    it("may close its world while a script resumes it", function()
      local _, agent, thread = waiting(function(agent)
        agent:world():close()
        collectgarbage()
      end)
      assert.is_true(coroutine.resume(thread))
      assert.is_false(agent:alive())
    end)

    it("can be resumed by its own wait_until, which is then an error", function()
      local world = waiting(function(agent, thread)
        agent:wait_until(function()
          coroutine.resume(thread)
        end)
      end)
      world:tick(1)
      contains(error_of(world.tick, world, 1), "resumed or closed by a script")
    end)

    it("cannot wait from an inner coroutine, or for another agent", function()
      local _, other = waiting(type)
      for _, misuse in ipairs {
        function(agent)
          coroutine.wrap(function()
            agent:wait()
          end)()
        end,
        function()
          other:wait()
        end,
      } do
        local world = waiting(misuse)
        contains(error_of(world.tick, world, 1), "only an agent's own `run` can wait")
      end
    end)

    if rawget(coroutine, "close") then
      it("that a script closed fails once", function()
        local world, _, thread = waiting(type)
        assert.is_true(rawget(coroutine, "close")(thread))
        contains(error_of(world.tick, world, 1), "resumed or closed by a script")
        world:tick(1)
      end)
    end
  end)

  if _VERSION >= "Lua 5.4" then
    describe("a <close> variable", function()
      local guarded = assert(load_text([[
        local on_close, body = ...
        return function(...)
          local guard <close> = setmetatable({}, { __close = function(_, e) on_close(e) end })
          body(...)
        end]]))

      it("sees the handler's own error", function()
        for _, handler in ipairs { "update", "run" } do
          local seen
          local world, agent = one_state {
            [handler] = guarded(function(value)
              seen = value
            end, function(owner)
              error(owner)
            end),
          }
          error_of(world.tick, world, 1)
          assert.is_true(rawequal(agent:owner(), seen))
        end
      end)

      it("that fails, yields or waits does not stop the move that closes its run", function()
        for words, misuse in pairs {
          ["run: (the error is a table value)"] = function()
            error({})
          end,
          ["attempt to yield"] = coroutine.yield,
          ["only an agent's own `run` can wait"] = function(agent)
            agent:wait()
          end,
        } do
          local world, agent, told
          world, agent = one_state({
            run = guarded(function()
              misuse(agent)
            end, coroutine.yield),
          }, {
            on_error = function(message)
              told = message
            end,
          })
          agent:settle()
          agent:change("b")
          world:tick(1)
          contains(told, words)
          assert.equal("b", agent:state())
        end
      end)
    end)
  end
end)
