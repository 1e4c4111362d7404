local definitions = require "support.definitions"
local lode = require "lodestate"

local function without_places(value)
  if type(value) == "table" then
    value.file, value.line = nil, nil
    for _, inner in pairs(value) do
      without_places(inner)
    end
  end
  return value
end

local function codes(machine)
  local found = {}
  for _, finding in ipairs(machine:check()) do
    found[finding.code .. ":" .. finding.subject] = finding
  end
  return found
end

describe("describe", function()
  local function make()
    return lode.machine {
      name = "soldier",
      start = "up",
      params = { speed = 1.5, armed = true },
      rules = { { to = "prone", when = "speed > 2", steady = 0.5, unless = "down", priority = 3 } },
      on = { hit = "prone", draw = print },
      requests = {
        move = { kind = "job", priority = 30, interrupt = true, duration = 2, exit = "stand" },
        down = { timeout = 0.25, twins = { walk = "prone" } },
        standing = { kind = "state", resume = true },
      },
      states = {
        up = {
          tags = "standing",
          start = "stand",
          history = true,
          states = {
            stand = { to = "walk" },
            walk = { tags = "move", split = { "legs", "arms" }, when = "armed", from = "prone" },
          },
        },
        prone = {
          tags = "down",
          from_tagged = "standing",
          seconds = 0.8,
          transit = "stand",
          condition = "down",
          when = print,
          on = { heal = "up" },
          rules = { { to = "prone", when = print, after = 1, finished = true, restart = true } },
        },
      },
    }
  end
  local description = without_places(make():describe())

  it("gives the machine's own parts", function()
    assert.same(
      { "soldier", "up", 5 },
      { description.name, description.start, description.edge_count }
    )
    assert.same({ "down", "standing", "move" }, description.tags)
    assert.same({ speed = 1.5, armed = true }, description.params)
    assert.same({ hit = "prone", draw = true }, description.on)
    assert.same({
      {
        to = "prone",
        when = "speed > 2",
        priority = 3,
        after = 0,
        steady = 0.5,
        finished = false,
        restart = false,
        unless = { "down" },
      },
    }, description.rules)
  end)

  it("gives each state, with true for a function", function()
    assert.same({
      name = "prone",
      index = 1,
      history = false,
      tags = { "down" },
      seconds = 0.8,
      transit = "stand",
      when = true,
      condition = { "down" },
      on = { heal = "up" },
      edges = { { to = "stand", kind = "transit" }, { to = "walk", kind = "from" } },
      rules = {
        {
          to = "prone",
          when = true,
          priority = 0,
          after = 1,
          steady = 0,
          finished = true,
          restart = true,
          unless = {},
        },
      },
    }, description.states.prone)
  end)

  it("gives nested states by name, with their ancestors' tags", function()
    local up, walk = description.states.up, description.states.walk
    assert.same({ "stand", true, {} }, { up.start, up.history, up.edges })
    assert.same({ "up", "armed" }, { walk.parent, walk.when })
    assert.same({ "standing", "move" }, walk.tags)
    assert.same({ "legs", "arms" }, walk.split)
    assert.same({ "standing" }, description.states.stand.tags)
  end)

  it("gives the declared requests", function()
    local function request(fields)
      local plain = { priority = 0, timeout = 0, duration = 0, interrupt = false, resume = false }
      plain.twins = {}
      for key, value in pairs(fields) do
        plain[key] = value
      end
      return plain
    end
    assert.same({
      move = request {
        kind = "job",
        priority = 30,
        interrupt = true,
        duration = 2,
        exit = "stand",
      },
      down = request { kind = "switch", timeout = 0.25, twins = { walk = "prone" } },
      standing = request { kind = "state", resume = true },
    }, description.requests)
  end)

  it("makes new tables at each call", function()
    local machine = make()
    machine:describe().states.prone.tags[1] = "changed"
    assert.same(description, without_places(machine:describe()))
  end)
end)

describe("check", function()
  local first_line = debug.getinfo(1, "l").currentline
  local function make(allow)
    local machine = lode.machine {
      start = "a",
      allow = allow,
      states = {
        a = { to = "b" },
        b = { to = "a" },
        island = { to = "a" },
        reef = { to = "a" },
      },
    }
    return machine
  end

  it("gives each finding a place, a code and a subject", function()
    local finding = codes(make())["unreachable:island"]
    assert.same({ "warning", first_line + 8 }, { finding.level, finding.line })
    assert.matches("machine_spec.lua$", finding.file)
    assert.matches("island", finding.message)
  end)

  it("leaves out what allow names, by code or by code and subject", function()
    local one, all = codes(make { "unreachable:island" }), codes(make "unreachable")
    assert.is_nil(one["unreachable:island"])
    assert.truthy(one["unreachable:reef"])
    assert.is_nil(all["unreachable:island"] or all["unreachable:reef"])
  end)

  it("warns of a subset that disables what the machine lacks, and applies the rest", function()
    local subsets = { laden = { { disable = { "squat", "t" } } } }
    local machine = lode.machine(definitions.with { subsets = subsets })
    assert.same({ "a" }, machine:describe().subsets.laden.states)
    assert.equal("warning", codes(machine)["unknown-tag:squat"].level)
    assert.same(
      { 'subset "s", enable: unknown tag or state "squat"' },
      definitions.mistakes(definitions.with { subsets = { s = { { enable = "squat" } } } })
    )
  end)

  it("refuses a code in allow that no warning has", function()
    assert.same({
      'allow: no warning has the code "dead_end" (did you mean "dead-end"?)',
      'allow: no warning has the code "b" (give the name in brackets that ends the warning)',
    }, definitions.mistakes(definitions.with { allow = { "dead_end:b", "b", "dead-end:b:c" } }))
  end)

  it("lets allow name every warning of the manual", function()
    local allow = {}
    local sections = { checks = "## Warnings(.-)\n## ", gem = "| code | warning |(.-)\n\n" }
    for page, section in pairs(sections) do
      local file = assert(io.open("docs/" .. page .. ".md"))
      for cell in file:read("*a"):match(section):gmatch("\n| (`[^|]*)") do
        for code in cell:gmatch("`(.-)`") do
          allow[#allow + 1] = code
        end
      end
      file:close()
    end
    assert.is_true(#allow > 20)
    assert.same({}, lode.machine(definitions.with { allow = allow }):check())
  end)
end)

describe("a machine", function()
  it("has a name", function()
    local machine = lode.machine(definitions.with { name = "guard" })
    assert.same({ "guard", "machine guard" }, { machine:name(), tostring(machine) })
    assert.equal("machine", lode.machine(definitions.with {}):name())
  end)

  it("refuses a call that is not on a machine", function()
    local machine = lode.machine(definitions.with {})
    for _, method in ipairs { "name", "check", "describe" } do
      assert.error_matches(machine[method], "expected a machine, not no value")
      assert.error_matches(function()
        machine[method](io.stdout)
      end, "expected a machine, not userdata")
    end
  end)

  it("is an error to use after its finaliser has run", function()
    local machine = lode.machine(definitions.with {})
    local finalise = debug.getmetatable(machine).__gc
    finalise(machine)
    finalise(machine)
    assert.equal("collected machine", tostring(machine))
    assert.error_matches(function()
      machine:describe()
    end, "the machine has been collected")
  end)
end)

describe("a Gem file", function()
  local GEM = [[
{fsm "cadet"
  {Request "move" {priority 30} {interrupt} {duration 2} {exit "stop"}}
  {Request "throw" {priority 10}}
  {Start "stand"}
  {State "stand" {tag "stop"} {to "walk"} {to "toss"}}
  {State "walk" {tag "move"} {to "stand"}}
  {State "toss" {tag "throw"} {transit "stand"}}
  (mod "mp" {State "wave" {tag "greet"} {from "stand"} {to "stand"}})
}
]]

  it("is read from a path or from text", function()
    definitions.with_file(GEM, function(path)
      local loaded = lode.load(path):describe()
      assert.same({ "cadet", path, 6 }, { loaded.name, loaded.file, loaded.states.walk.line })
      assert.same(without_places(lode.parse(GEM):describe()), without_places(loaded))
    end)
  end)

  it("keeps the fields of a request that extra leaves out", function()
    local extra = { move = { interrupt = false, duration = 5 }, throw = { kind = "action" } }
    local requests = lode.parse(GEM, { requests = extra }):describe().requests
    local move, throw = requests.move, requests.throw
    assert.same({ "job", 30, "stop" }, { move.kind, move.priority, move.exit })
    assert.same({ false, 5 }, { move.interrupt, move.duration })
    assert.same({ "action", 10 }, { throw.kind, throw.priority })
  end)

  it("carries out a request with an exit and no duration after one call", function()
    local text = [[{fsm man {Start up} {Request lie {exit rise}}
      {State up {tag rise} {to kneel}} {State kneel {tag low} {to down}}
      {State down {tag lie} {to up}}}]]
    local states = { up = { seconds = 1 }, kneel = { seconds = 3 } }
    local world = lode.world()
    local man = world:spawn(lode.parse(text, { states = states }))
    man:request("lie")
    for _ = 1, 8 do
      world:tick(1)
    end
    assert.equal("down", man:state())
    local as_job = lode.parse(text, { requests = { lie = { kind = "job" } } })
    assert.equal("rise", as_job:describe().requests.lie.exit)
  end)

  it("loses a job's own fields when extra changes its kind", function()
    local extra = { requests = { move = { kind = "state", resume = true } } }
    local move = lode.parse(GEM, extra):describe().requests.move
    assert.same({ "state", true, 0 }, { move.kind, move.resume, move.duration })
    assert.is_nil(move.exit)
  end)

  it("gets handlers, fields and parents from extra", function()
    local entered
    local machine = lode.parse(GEM, {
      name = "recruit",
      start = "busy",
      states = {
        busy = {
          start = "toss",
          states = {
            toss = {
              seconds = 2,
              tags = "armed",
              enter = function(owner)
                entered = owner
              end,
            },
          },
        },
      },
    })
    local toss = machine:describe().states.toss
    assert.same({ "busy", 2, "stand", 7 }, { toss.parent, toss.seconds, toss.transit, toss.line })
    assert.same({ "throw", "armed" }, toss.tags)
    assert.equal("recruit", machine:name())
    lode.world():spawn(machine, "unit")
    assert.equal("unit", entered)
  end)

  it("refuses an extra that amends nothing, or with a field of another kind", function()
    assert.same(
      {
        'request "throw": only a request of kind "job" has duration',
        'requests: unknown request or tag "mvoe" (did you mean "move"?)',
        'states: unknown state "stnad" (did you mean "stand"?)',
      },
      (function()
        local found = definitions.mistakes(GEM, {
          states = { stnad = {} },
          requests = { mvoe = {}, throw = { duration = 2 } },
        })
        table.sort(found)
        return found
      end)()
    )
  end)

  it("is read with the mods, fsm and root of extra", function()
    assert.is_nil(lode.parse(GEM):describe().states.wave)
    assert.truthy(lode.parse(GEM, { mods = { "mp" } }):describe().states.wave)
    local two = GEM .. '{fsm "dog" {Start "sit"} {State "sit" {tag "idle"}}}'
    assert.equal("sit", lode.parse(two, { fsm = "dog" }):describe().start)
    definitions.with_file(GEM, function(path)
      local root, name = path:match("^(.*)/(.*)$")
      assert.equal("cadet", lode.parse('(include "/' .. name .. '")', { root = root }):name())
    end)
  end)

  it("raises its errors in a compiler's form", function()
    definitions.with_file(GEM:gsub('{to "walk"}', '{to "wlak"}'), function(path)
      local lines = definitions.failure(lode.load, path, { states = { stand = { seconds = 1 } } })
      assert.equal(1, #lines)
      assert.equal(path, lines[1]:match('^(.*):5:%d+: error: .*"wlak" %(did you mean "walk"%?%)$'))
    end)
    assert.matches("no/such.ext", definitions.failure(lode.load, "no/such.ext")[1], 1, true)
  end)

  it("says so when the module is called with a colon", function()
    for _, name in ipairs { "machine", "load", "parse" } do
      local lines = definitions.failure(lode[name], lode, GEM)
      assert.equal(1, #lines)
      assert.matches("write lode%." .. name .. " with a dot, not a colon$", lines[1])
    end
  end)

  it("says once that a Lua script is no Gem file", function()
    for _, path in ipairs { "examples/guard.lua", "examples" } do
      local lines = definitions.failure(lode.load, path)
      assert.equal(1, #lines)
      assert.matches("^examples/%l+%.lua: a Lua script cannot be loaded as a Gem file", lines[1])
    end
  end)

  it("must be named by a string", function()
    local failure = definitions.failure
    assert.matches("load's first argument must be a path, not nil$", failure(lode.load)[1])
    assert.matches('must be a path, not "a\\000b"$', failure(lode.load, "a\0b")[1])
    assert.matches("parse's first argument must be a Gem file's text", failure(lode.parse, {})[1])
    assert.matches("expected a table, not false$", failure(lode.parse, GEM, false)[1])
  end)
end)
