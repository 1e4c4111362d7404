-- A modder's work with the command: overlays and their warnings.
local command = require "support.command"
local run, expect, write, path = command.run, command.expect, command.write, command.path

teardown(command.clean)

setup(function()
  command.shell(("mkdir %s %s"):format(command.quote(path("game")), command.quote(path("mod"))))
  write(
    "game/man.ext",
    [[{fsm "man" {Start "up"} (include "requests.inc")
    {State "up" {tag "rise"} {to "down"}} {State "down" {tag "lie"} {to "up"}}}]]
  )
  write("game/requests.inc", '{Request "rise"} {Request "lie"}')
  write("mod/Requests.INC", '{Request "rise"} {Request "lie" {exit "lie"} {exit "rise"}}')
end)

describe("--overlay", function()
  it("reads the mod's file, and names it", function()
    expect(run({ "check", path("game/man.ext") }).out, "no findings")
    local result = run { "check", path("game/man.ext"), "--overlay", path("mod") }
    assert.matches("^mod.Requests.INC:1:46: warning: .*%[duplicate:lie%]\n$", result.err)
    expect(result.out, "2 states, 1 warning")
  end)

  it("is pointed to by a second --root, and by a --mod that is a folder", function()
    local result =
      run { "check", path("game/man.ext"), "--root", path("game"), "--root", path("mod") }
    assert.equal(2, result.status)
    expect(result.err, "--root is given twice", "--overlay mod")
    expect(run({ "check", path("game/man.ext"), "--mod", path("mod") }).err, "use --overlay mod")
  end)

  it("says in every command when the mod was not read", function()
    local game, wrong = path("game/man.ext"), path("empty")
    command.shell("mkdir -p " .. command.quote(wrong))
    for _, words in ipairs {
      { "check", game, "--overlay", wrong },
      { "graph", game, "--overlay", wrong },
      { "repl", game, "--overlay", wrong },
      { "route", game, "up", "lie", "--overlay", wrong },
    } do
      assert.matches("^[^\n]*warning: [^\n]*overlay[^\n]*\n$", run(words).err)
    end
    assert.equal("", run({ "graph", game, "--overlay", path("mod") }).err)
    expect(run({ "graph", "soldier", "--overlay", wrong }).err, "does nothing for a Lua script")
  end)

  local file = "../shared/gem/mod/request.inc"
  if not command.read(file) then
    pending("a real mod: ../shared is absent")
  else
    it("lays a real mod's file over the real soldier", function()
      local result = run {
        "check",
        "--all",
        command.real_soldier,
        "--root",
        "../shared/gem/as2",
        "--overlay",
        path("real"),
        before = ("mkdir -p %s && cp %s %s &&"):format(
          command.quote(path("real/human_fsm")),
          file,
          command.quote(path("real/human_fsm"))
        ),
      }
      assert.matches("real.human_fsm.request.inc:%d+:%d+: ", result.err)
      expect(result.out, "199 states")
    end)
  end
end)

describe("a doubtful line", function()
  it("fails --strict, and --allow silences it", function()
    local words = { "check", "--strict", path("game/man.ext"), "--overlay", path("mod") }
    local result = run(words)
    assert.same({ 1, "warning" }, { result.status, result.err:match("warning") })
    words[#words + 1] = "--allow=duplicate"
    assert.equal("", run(words).err)
  end)
end)
