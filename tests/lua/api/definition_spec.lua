local definitions = require "support.definitions"
local lode = require "lodestate"

local mistakes, order = definitions.mistakes, definitions.order
local with, with_state = definitions.with, definitions.with_state

describe("a definition", function()
  it("orders a map of states by the bytes of their names", function()
    local states = { b = {}, a = {}, B = {}, ["é"] = {}, a10 = {}, a2 = {}, ["a\0"] = {} }
    local machine = lode.machine { start = "a", states = states }
    assert.same({ "B", "a", "a\0", "a10", "a2", "b", "é" }, order(machine))
  end)

  it("keeps the order of a list of states, with children after their parent", function()
    local machine = lode.machine {
      start = "z",
      states = { { name = "z", start = "y", states = { y = {}, x = {} } }, { name = "a" } },
    }
    assert.same({ "z", "x", "y", "a" }, order(machine))
  end)

  it("takes one name for a list of one", function()
    local machine = lode.machine {
      start = "a",
      rules = { { to = "b", unless = "t" } },
      states = { a = { to = "b" }, b = { tags = "t" } },
    }
    local description = machine:describe()
    assert.same({ "t" }, description.states.b.tags)
    assert.same({ "t" }, description.rules[1].unless)
    assert.equal("b", description.states.a.edges[1].to)
  end)

  it("makes from_tagged edges from the states with any of the tags", function()
    local machine = lode.machine {
      start = "a",
      states = { a = { tags = "x" }, b = { tags = "y" }, c = { from_tagged = { "x", "y" } } },
    }
    local states = machine:describe().states
    assert.same({ { to = "c", kind = "from_tagged", tag = "x" } }, states.a.edges)
    assert.same({ { to = "c", kind = "from_tagged", tag = "y" } }, states.b.edges)
  end)

  it("applies a subset's entries in order, to each name that they list", function()
    local machine = lode.machine {
      start = "a",
      states = { a = {}, b = { tags = "t" }, c = { tags = "t" }, d = {} },
      subsets = {
        few = { { disable = { "t", "d" } }, { enable = "c" } },
        fewer = { from = "few", { disable = "a" } },
        late = { { enable = "c" }, { disable = "t" } },
      },
    }
    assert.same({
      default = { states = { "a", "b", "c", "d" } },
      few = { states = { "a", "c" } },
      fewer = { states = { "c" } },
      late = { states = { "a", "d" } },
    }, machine:describe().subsets)
  end)

  it("may share tables between states, and inherit fields through __index", function()
    local timed, rules = { seconds = 2 }, { { to = "a", after = 1 } }
    local machine = lode.machine {
      start = "a",
      states = { a = timed, b = timed, c = setmetatable({ rules = rules }, { __index = timed }) },
      rules = rules,
    }
    local states = machine:describe().states
    assert.same({ 2, 2, 2 }, { states.a.seconds, states.b.seconds, states.c.seconds })
    assert.equal(1, states.c.rules[1].after)
  end)

  it("is left as it was, and has no effect once the machine is made", function()
    local function make()
      return { start = "a", states = { a = { tags = { "t" }, from_tagged = { "t" }, to = "a" } } }
    end
    local definition = make()
    local machine = lode.machine(definition)
    assert.same(make(), definition)
    definition.states.a.tags[1], definition.states.b, definition.start = "u", {}, "b"
    assert.same({ "t" }, machine:describe().tags)
    assert.same({ "a" }, order(machine))
  end)

  it("gives its handlers to the machine, which keeps them and nothing else", function()
    local calls, watched = {}, setmetatable({}, { __mode = "v" })
    local function make()
      local function enter()
        calls[#calls + 1] = "first"
      end
      watched.definition = with_state { enter = enter }
      watched.state = watched.definition.states.a
      local machine = lode.machine(watched.definition)
      watched.state.enter = error
      return machine
    end
    collectgarbage("stop")
    local machine = make()
    collectgarbage("restart")
    collectgarbage()
    assert.is_nil(next(watched))
    lode.world():spawn(machine, {})
    assert.same({ "first" }, calls)
  end)

  it("is collected with a machine that its own handler refers to", function()
    local watched = setmetatable({}, { __mode = "v" })
    local function make()
      local machine
      local marker = {}
      machine = lode.machine(with_state {
        enter = function()
          return machine, marker
        end,
      })
      watched.marker = marker
    end
    make()
    for _ = 1, 3 do
      collectgarbage()
    end
    assert.is_nil(watched.marker)
  end)

  it("may have any text in a name, NUL too", function()
    local odd = 'a\0"\n</script>Ж'
    local machine = lode.machine {
      name = odd,
      start = odd,
      params = { [odd] = 1 },
      requests = { [odd] = {} },
      states = { [odd] = { tags = odd, on = { [odd] = odd } }, a = {} },
    }
    local description = machine:describe()
    assert.equal(odd, machine:name())
    assert.equal(odd, description.start)
    assert.same({ [odd] = odd }, description.states[odd].on)
    assert.same({ [odd] = 1 }, description.params)
    assert.same({ odd }, description.tags)
  end)
end)

describe("a mistake in a definition", function()
  local function refuses(expected, definition)
    assert.same({ expected }, mistakes(definition))
  end

  it("is any unknown key, with the nearest known one", function()
    refuses('state "a": unknown key "entr" (did you mean "enter"?)', with_state { entr = print })
    refuses('state "a": unknown key "onEnter" (did you mean "enter"?)', with_state { onEnter = 1 })
    refuses('unknown key "strat" (did you mean "start"?)', { strat = "a", states = { a = {} } })
    refuses('unknown key "initial" (did you mean "start"?)', { initial = "a", states = { a = {} } })
    refuses(
      'request "t": unknown key "Priority" (did you mean "priority"?)',
      with { requests = { t = { Priority = 1 } } }
    )
    refuses(
      'subset "s", entry 1: unknown key "forbid" (the keys are disable, enable)',
      with { subsets = { s = { { forbid = "t" } } } }
    )
  end)

  it("is any value of the wrong type", function()
    refuses('state "a": enter must be a function, not "f"', with_state { enter = "f" })
    refuses('state "a": history must be true or false, not 1', with_state { history = 1 })
    refuses('state "a": transit must be a name, not a table', with_state { transit = { "a" } })
    refuses('state "a": item 2 of to must be a name, not 5', with_state { to = { "a", 5 } })
    refuses('state "a": expected a table, not a function', with_state(print))
    refuses(
      'state "a": when must be an expression or a function, not true',
      with_state { when = true }
    )
    refuses('on "x" must be a state\'s name or a function, not 1', with { on = { x = 1 } })
    refuses('parameter "p" must be a number or a boolean, not "1"', with { params = { p = "1" } })
    refuses(
      'request "t": kind must be "switch", "action", "job" or "state", not "task"',
      with { requests = { t = { kind = "task" } } }
    )
    refuses(
      'request "t": the twin of "a" must be a state\'s name, not true',
      with { requests = { t = { twins = { a = true } } } }
    )
    refuses("expected a table, not nil", nil)
  end)

  it("is any number out of its range", function()
    local seconds =
      'state "a": seconds must be a number of seconds from 0 to 1e9, or an expression, not '
    refuses(seconds .. "-0.5", with_state { seconds = -0.5 })
    refuses(seconds .. "NaN", with_state { seconds = 0 / 0 })
    refuses(seconds .. "inf", with_state { seconds = math.huge })
    local priority = "rule 1: priority must be a whole number of 32 bits, not "
    refuses(priority .. "1.5", with { rules = { { to = "b", priority = 1.5 } } })
    refuses(priority .. "2147483648", with { rules = { { to = "b", priority = 2 ^ 31 } } })
    refuses('parameter "p" must be a number or a boolean, not NaN', with { params = { p = 0 / 0 } })
  end)

  it("is any table of the wrong shape", function()
    refuses(
      'rules must be a list such as { { to = "a" } }, but has the key "to"',
      with { rules = { to = "b" } }
    )
    refuses("params must be a map such as { speed = 0 }, not a list", with { params = { "p" } })
    refuses('state "a": tags has a gap: item 2 is nil', with_state { tags = { "t", nil, "u" } })
    refuses('state "a": tags cannot have true as a key', with_state { tags = { [true] = "t" } })
    refuses('state "a": "t" has no key', with_state { "t" })
    refuses('subset "s", entry 1: it needs disable or enable', with { subsets = { s = { {} } } })
    refuses('state "a": its name says "b"', with_state { name = "b" })
    refuses(
      "states must be a map or a list, not both",
      { start = "a", states = { { name = "b" }, a = {} } }
    )
    refuses(
      'item 2 of states must be a table with a name, as in { name = "idle" }',
      { start = "a", states = { { name = "a" }, "b" } }
    )
  end)

  it("is a name that two states have", function()
    refuses(
      'state "a": another state has this name',
      { start = "a", states = { { name = "a" }, { name = "a" } } }
    )
  end)

  it("is a name that is empty, too long or not text", function()
    refuses('state "": a name cannot be empty', { start = "a", states = { a = {}, [""] = {} } })
    refuses("over the limit of 1024 bytes in a name", with_state { tags = ("t"):rep(2000) })
    refuses(
      'state "a": transit must be a name, not a string with the bytes C0 80',
      with_state { transit = "\192\128" }
    )
  end)

  it("is told on one line, whatever the names hold", function()
    refuses(
      'state "x\\n\\000\\"": run must be a function, not 1',
      { start = "a", states = { a = {}, ['x\n\0"'] = { run = 1 } } }
    )
    refuses('start: unknown state "x\\000y"', { start = "x\0y", states = { a = {} } })
  end)

  it("does not change the numbers of the rules after it", function()
    local found = mistakes(with { rules = { 7, { to = "nowhere" } } })
    assert.same({ "rule 1: expected a table, not 7", 'rule 2: unknown state "nowhere"' }, found)
  end)

  it("is a state that holds itself", function()
    local loop = { start = "a" }
    loop.states = { b = loop, c = loop }
    local text = table.concat(mistakes(with_state(loop)), "\n")
    assert.truthy(text:find('state "b": states is a table that is already in use', 1, true))
  end)

  it("is nesting more than 64 deep", function()
    local function nested(depth)
      local state = {}
      for level = depth, 1, -1 do
        state = { start = "s" .. level, states = { ["s" .. level] = state } }
      end
      return state
    end
    assert.equal(64, #order(lode.machine(nested(64))))
    refuses('state "s64": states nest more than 64 deep', nested(65))
    refuses('state "s64": states nest more than 64 deep', nested(20000))
  end)

  it("is a shared table that adds up to more than 2,097,152 values", function()
    local tags, states = {}, {}
    for index = 1, 10000 do
      tags[index] = "t"
      states[index] = { name = "s" .. index, tags = tags }
    end
    local found = mistakes { start = "s1", states = states }
    assert.equal(1, #found)
    assert.matches("the definition holds over 2097152 values$", found[1])
  end)

  it("is one of at most 100 that are told", function()
    local states = {}
    for index = 1, 5000 do
      states["s" .. index] = { entr = print }
    end
    local found = mistakes { start = "s1", states = states }
    assert.equal(101, #found)
    assert.equal("too many errors: the rest are left out", found[101])
  end)
end)
