local h = require "support.handlers"
local scene = require "support.scene"

-- p holds a and q; q holds b and c. `out` stands alone.
local function nested(parts, machine)
  local function state(name)
    return parts and parts[name] or {}
  end
  local p, q = state("p"), state("q")
  q.start, q.states = "b", { b = state("b"), c = state("c") }
  p.start, p.states = p.start or "a", { a = state("a"), q = q }
  machine = machine or {}
  machine.start, machine.requests = machine.start or "p", { t = {} }
  machine.states = { p = p, out = state("out") }
  return scene(machine)
end

local function go(s, ...)
  for _, name in ipairs { ... } do
    s.agent:change(name)
    s.tick()
  end
  return s.agent:state()
end

describe("hierarchy:", function()
  it("one leaf is active with its ancestors, and a parent leads to its start", function()
    local s = nested { p = { start = "q" } }
    assert.same({ "+p +q +b", "b" }, { s.spawning, s.agent:state() })
    for name, active in pairs { p = true, q = true, b = true, a = false, c = false } do
      assert.equal(active, s.agent:is(name))
    end
  end)

  it("a parent's tags, edges and rules apply to its descendants", function()
    local rules = { { to = "out", after = 1 } }
    local s =
      nested { p = { tags = { "x" }, to = { "out" }, rules = rules }, out = { tags = { "t" } } }
    go(s, "c")
    assert.same({ true, "out", "out" }, { s.agent:has("x"), s.route("t"), s.tick(9) })
  end)

  it("a move leaves the shared ancestors of its two leaves alone", function()
    local s = nested()
    go(s, "b", "c", "a")
    assert.equal("-a +q +b -b +c -c -q +a", s.calls())
  end)

  it("a move to an active ancestor enters it again", function()
    local s = nested(nil, { start = "c" })
    go(s, "q")
    assert.equal("-c -q +q +b", s.calls())
  end)

  it("only a leaf has seconds, run or transit", function()
    for field, value in pairs { seconds = 1, run = h.returns(), transit = "out" } do
      assert.error_matches(function()
        nested { p = { [field] = value } }
      end, field)
    end
  end)

  it("finished in a parent's rule means the leaf", function()
    local s = nested { p = { rules = { { to = "out", finished = true } } }, a = { seconds = 0.3 } }
    assert.same({ "a", "out" }, { s.tick(2), s.tick() })
  end)

  it("an edge to a parent leads to its start leaf, whatever its history", function()
    local s = nested { q = { history = true, tags = { "t" } }, out = { to = { "q" } } }
    go(s, "c", "out")
    assert.same({ "b", "b" }, { s.route("t"), s.ask("t") })
  end)

  it("with history a change, rule or transit resumes the last leaf, at any depth", function()
    for history, state in pairs { [true] = "c", [false] = "a" } do
      for _, out in ipairs {
        { update = h.returns("p") },
        { rules = { { to = "p" } } },
        { transit = "p" },
      } do
        local s = nested { p = { history = history }, out = out }
        go(s, "c", "out")
        assert.equal(state, s.tick())
      end
    end
  end)

  it("history also counts for a parent that is entered through start", function()
    assert.equal("c", go(nested { p = { start = "q" }, q = { history = true } }, "c", "out", "p"))
  end)

  it("a parent's condition and when bind only the moves that enter it", function()
    for _, q in ipairs { { condition = { "t" } }, { when = h.returns(false) } } do
      local s = nested({ q = q }, { start = "b" })
      assert.same({ "c", "a", "a" }, { go(s, "c"), go(s, "a"), go(s, "b") })
    end
  end)

  it("a subset that names a parent means its leaves", function()
    local s = nested(nil, { subsets = { default = { { disable = "q" }, { enable = "c" } } } })
    assert.same({ "a", "c" }, { go(s, "q"), go(s, "c") })
  end)
end)

describe("a nested state", function()
  it(
    "has its update in the tick in which a parent asks to leave, and never after its exit",
    function()
      for _, leave in ipairs { h.returns("out"), h.does("change", "out") } do
        local a = { update = h.notes("update"), run = h.notes("run") }
        local q = { start = "a", states = { a = a } }
        local s =
          scene { states = { p = { start = "q", update = leave, states = { q = q } }, out = {} } }
        s.tick(3)
        assert.equal("run update -a -q -p +out", s.calls())
      end
    end
  )

  it("exits or enters exactly once in a move between any two leaves", function()
    -- A complete tree, in which each state's name is its path.
    local function tree(path)
      if #path == 3 then
        return {}
      end
      return {
        start = path .. "l",
        states = { [path .. "l"] = tree(path .. "l"), [path .. "r"] = tree(path .. "r") },
      }
    end
    local leaves = { "lll", "llr", "lrl", "lrr", "rll", "rlr", "rrl", "rrr" }
    for _, from in ipairs(leaves) do
      for _, to in ipairs(leaves) do
        local expected = {}
        for depth = 1, 3 do
          if depth == 3 or from:sub(1, depth) ~= to:sub(1, depth) then
            table.insert(expected, 1, "-" .. from:sub(1, depth))
            table.insert(expected, "+" .. to:sub(1, depth))
          end
        end
        local s = scene(tree(""), { state = from })
        s.agent:change(to)
        s.tick()
        assert.equal(table.concat(expected, " "), s.calls())
      end
    end
  end)
end)

describe("run:", function()
  local function running(run, on)
    return scene { states = { a = { run = run, on = on }, b = { enter = h.notes_argument } } }
  end

  -- Notes what the wait returns.
  local function waiting(method, what, timeout, on)
    return running(function(owner, agent)
      local came, data = agent[method](agent, what, timeout)
      owner.note(tostring(came) .. (data and " " .. data or ""))
    end, on)
  end

  it("starts in the state's first turn, and once for each entry", function()
    local s = running(h.notes("run"))
    assert.equal("+a", s.spawning)
    s.tick(3)
    assert.equal("a", go(s, "a"))
    s.tick()
    assert.equal("run -a +a run", s.calls())
  end)

  it("is never resumed after its state is left", function()
    local s = running(function(owner, agent)
      agent:wait(0.2)
      owner.note("late")
    end)
    s.tick()
    go(s, "b")
    s.tick(9)
    assert.equal("-a +b nil", s.calls())
  end)

  local closing = _VERSION >= "Lua 5.4" and it or pending
  closing("is closed before the leaf's exit (to-be-closed variables need Lua 5.4)", function()
    local run = load [[
      local owner, agent = ...
      local guard <close> = setmetatable({}, { __close = function() owner.note("closed") end })
      agent:wait(9)
    ]]
    local s = running(run)
    s.tick()
    go(s, "b", "a")
    s.agent:remove()
    assert.equal("closed -a +b nil -b +a closed -a", s.calls())
  end)

  it("wait takes that many seconds, and run may return a state and data", function()
    local s = running(function(_, agent)
      agent:wait(0.3)
      return "b", "gift"
    end)
    assert.same({ "a", "b", "-a +b gift" }, { s.tick(2), s.tick(), s.calls() })
  end)

  it("wait(), wait(0) and a bare yield each take one tick", function()
    local s = running(function(_, agent)
      agent:wait()
      agent:wait(0)
      coroutine.yield()
      return "b"
    end)
    assert.same({ "a", "b" }, { s.tick(3, 0), s.tick(1, 0) })
  end)

  it("wait_until asks at once and then in each tick", function()
    local s = waiting("wait_until", function(owner, agent)
      owner.note("?")
      return agent:time() >= 0.3
    end)
    s.tick(5)
    assert.equal("? ? ? ? true", s.calls())
  end)

  it("wait_for takes its message before any on, and returns its data", function()
    local s = waiting("wait_for", "m", nil, { m = h.notes("on") })
    s.tick(3)
    s.agent:send("m", "gift")
    s.agent:send("m")
    s.tick()
    assert.equal("true gift on", s.calls())
  end)

  it("wait_until and wait_for return false at their timeout", function()
    for method, what in pairs { wait_until = h.returns(false), wait_for = "m" } do
      local s = waiting(method, what, 0.3)
      s.tick(2)
      assert.equal("", s.calls())
      s.tick()
      assert.equal("false", s.calls())
    end
  end)

  it("a message that comes after the timeout is too late, even in the same tick", function()
    for delay, expected in pairs { [0.25] = "true", [0.5] = "false" } do
      local s = waiting("wait_for", "m", 0.25)
      s.agent:send("m", nil, delay)
      s.tick(1, 1)
      assert.equal(expected, s.calls())
    end
  end)
end)
