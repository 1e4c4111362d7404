local command = require "support.command"
local run, expect, write = command.run, command.expect, command.write

teardown(command.clean)

local function sound()
  return command.machine(
    "sound.lua",
    [[
    start = "a",
    states = { a = { seconds = 1, transit = "b" }, b = { seconds = 1, transit = "a" } },]]
  )
end

local function with_orphan(name)
  local fields = [[
    start = "a",
    states = {
      a = { seconds = 1, transit = "b" }, b = { seconds = 1, transit = "a" },
      [%q] = { seconds = 1, transit = "a" },
    },]]
  return command.machine("orphan.lua", fields:format(name or "lost"))
end

describe("check", function()
  it("says so when a machine is sound", function()
    assert.same(
      { status = 0, out = "sound.lua: 2 states, no findings\n", err = "" },
      run { "check", sound() }
    )
  end)

  it("gives each warning a place and a name, and exits with 0", function()
    local result = run { "check", with_orphan() }
    assert.same({ 0, "orphan.lua: 3 states, 1 warning\n" }, { result.status, result.out })
    assert.matches("^orphan.lua:%d+[:%d]*: warning: .*lost.* %[unreachable:lost%]\n$", result.err)
  end)

  it("fails on a warning with --strict, unless --allow names it", function()
    local path = with_orphan()
    assert.equal(1, run({ "check", "--strict", path }).status)
    assert.equal(1, run({ "check", "--strict", "--allow", "unreachable:other", path }).status)
    assert.equal(0, run({ "check", "--strict", "--allow", "unreachable:lost", path }).status)
    assert.equal(0, run({ "check", "--strict", "--allow", "unreachable", path }).status)
  end)

  it("refuses an --allow that names no kind of warning", function()
    local result = run { "check", "--allow", "unreachble:lost", with_orphan() }
    assert.same({ 2, "" }, { result.status, result.out })
    expect(result.err, 'no warning has the code "unreachble" (did you mean "unreachable"?)')
  end)

  it("reports every error of a file, and goes on to the next file", function()
    local path =
      command.machine("bad.lua", 'start = "a", states = { a = { transit = "x", to = { "y" } } }')
    local result = run { "check", path, sound() }
    assert.equal(1, result.status)
    assert.equal("bad.lua: 2 errors\nsound.lua: 2 states, no findings\n", result.out)
    assert.matches(
      '^bad.lua:%d+: error: [^\n]*"[xy]"[^\n]*\nbad.lua:%d+: error: [^\n]*\n$',
      result.err
    )
  end)

  it("gives a Gem file's errors their column, and the include that led there", function()
    write("part.inc", '\n  {State "b" {tag "t"} {to "nowhere"}}')
    local path =
      write("m.ext", '{fsm "m" {Start "a"} {State "a" {tag "t"} {to "b"}}\n(include "part.inc")}')
    local result = run { "check", path }
    assert.equal(1, result.status)
    assert.matches("part.inc:2:%d+: error: [^\n]*nowhere[^\n]*\n  [^\n]*m.ext:2", result.err)
  end)

  it("passes --mod and --fsm to a Gem file", function()
    local path = write(
      "two.ext",
      [[{fsm "one" {Start "a"} {State "a" {tag "t"}}}
        {fsm "two" {Start "a"} {State "a" {tag "t"}} (mod "mp" {State "b" {tag "t"}})}]]
    )
    expect(run({ "check", path, "--fsm", "two" }).out, "1 state")
    expect(run({ "check", path, "--fsm", "two", "--mod", "mp" }).out, "2 states")
  end)

  it("checks each machine that a script makes, without playing it", function()
    local result = run {
      "check",
      write(
        "both.lua",
        ("assert(not arg); dofile(%q); return dofile(%q)"):format(with_orphan(), sound())
      ),
    }
    expect(result.out, "5 states, 1 warning")
  end)

  it("folds the warnings of one kind where they overflow a screen, except with --all", function()
    local states = ""
    for index = 10, 29 do
      states = states .. ('s%d = { seconds = 1, transit = "a" },'):format(index)
    end
    local path = command.machine(
      "many.lua",
      'start = "a", states = { a = { to = { "s10" } },' .. states .. "}"
    )
    local folded = run { "check", path }
    assert.matches(
      "^[^\n]*s11[^\n]*\n  and 18 more like it, [^\n]*s12, s13, s14, ...\n$",
      folded.err
    )
    expect(folded.out, "19 warnings")
    assert.equal(19, select(2, run({ "check", "--all", path }).err:gsub("warning:", "")))
  end)

  it("refuses a script that makes no machine", function()
    local result = run { "check", write("none.lua", "return 1") }
    assert.equal(1, result.status)
    expect(result.err, "none.lua makes no machine")
  end)

  it("lets no name drive the terminal", function()
    command.refute(run({ "check", with_orphan("\27[2J") }).err, "\27")
  end)

  local has_cjson, cjson = pcall(require, "cjson")
  if not has_cjson then
    pending("--json: this Lua has no cjson")
  else
    it("writes JSON alone to stdout, with names as text", function()
      local name = '"</script>\\ é 状態'
      local noisy =
        write("orphan.lua", "print(1); io.write(2); " .. command.read(with_orphan(name)))
      local finding = cjson.decode(run({ "check", "--json", noisy }).out)[1]
      assert.same(
        { "warning", "unreachable", name },
        { finding.level, finding.code, finding.subject }
      )
      assert.equal(command.path("orphan.lua"), finding.file)
      assert.is_number(finding.line)
    end)

    it("writes JSON that is UTF-8 whatever a name holds", function()
      local finding = cjson.decode(run({ "check", "--json", with_orphan("a\n\224b") }).out)[1]
      assert.equal("a\n\\224b", finding.subject)
    end)

    it("writes an array for no findings, and for a syntax error", function()
      assert.equal("[]\n", run({ "check", "--json", sound() }).out)
      local result = run { "check", "--json", write("syntax.lua", "\nreturn {{") }
      local finding = cjson.decode(result.out)[1]
      assert.same({ 1, "error", 2 }, { result.status, finding.level, finding.line })
    end)
  end

  if not command.read(command.real_soldier) then
    pending("the real soldier: ../shared is absent")
  else
    it("fits the real soldier's findings on one screen, and exits with 0", function()
      local result = run { "check", command.real_soldier }
      assert.equal(0, result.status)
      expect(result.err, "boarding", "cover", "rush-ahead", "idle_prepare")
      assert.is_true(select(2, (result.err .. result.out):gsub("\n", "")) <= 24)
    end)
  end
end)

describe("route", function()
  local function route(...)
    local path = command.machine(
      "poses.lua",
      [[
      start = "stand",
      requests = { down = {}, up = {}, swim = {} },
      subsets = { laden = { { disable = "down" } } },
      states = {
        stand = { tags = { "up" }, to = { "kneel", "swim" } },
        kneel = {
          to = { "prone" },
          enter = function(owner, agent) agent:set_subset("laden"); print(owner.absent.field) end,
        },
        prone = { tags = { "down" } },
        felled = { tags = { "down" }, from = { "stand" }, condition = { "swim" } },
        swim = { tags = { "swim" }, when = function(owner) return owner.water.depth > 1 end },
      },]]
    )
    return run { "route", path, ... }
  end

  it("prints the states that the request crosses", function()
    assert.same({ status = 0, out = "stand -> kneel -> prone\n", err = "" }, route("stand", "down"))
    assert.same({ status = 0, out = "stand (already there)\n", err = "" }, route("stand", "up"))
  end)

  it("is not swayed by an enter handler", function()
    assert.same({ status = 0, out = "kneel -> prone\n", err = "" }, route("kneel", "down"))
  end)

  it("blames the subset for no route, not a shortcut's condition, and exits with 1", function()
    local result = route("stand", "down", "--subset", "laden")
    assert.equal(1, result.status)
    assert.matches("^no route: .*laden.*down", result.out)
  end)

  it("warns of a `when` that needs a real owner", function()
    local result = route("stand", "swim")
    assert.equal(1, result.status)
    expect(result.err, "warning: ", "water", "taken as false")
  end)

  it("suggests the nearest name", function()
    expect(route("stnd", "down").err, 'did you mean "stand"')
    expect(route("stand", "dowm").err, 'did you mean "down"')
    local result = route("stand", "down", "--subset", "laded")
    assert.equal(1, result.status)
    assert.matches('^lodestate: error: [^\n]*did you mean "laden"[^\n]*\n$', result.err)
  end)

  it("says so when a state is given for the request, or the reverse", function()
    expect(route("stand", "prone").err, 'unknown request "prone", which is a state')
    assert.equal('lodestate: error: unknown state "down"\n', route("down", "stand").err)
  end)
end)
