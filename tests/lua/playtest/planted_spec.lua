local lode = require "lodestate"
local planted = require "support.planted"
local transcript = require "support.transcript"

describe("with its default effort, the robot finds a planted bug:", function()
  for _, bug in ipairs(planted.bugs) do
    it(bug.name, function()
      local script = transcript.compile(assert(planted.search(bug)):script(), "script", _G)
      assert.has_error(function()
        script(planted.load(bug))
      end)
      script(planted.load(bug, true))
    end)
  end
end)

describe("a short playtest finds nothing in the example", function()
  for path in transcript.shell("ls examples/*.lua"):gmatch("[^\n]+") do
    it(path, function()
      local globals = transcript.environment()
      local machine, populate = transcript.compile(transcript.read(path), path, globals)()
      local promises = populate(lode.world()).playtest
      assert.truthy(promises.always or promises.eventually)
      local games = ((promises.games or 500) / 10)
      local report = lode.playtest(machine, { setup = populate, games = games })
      assert(report.ok, tostring(report))
    end)
  end
end)

describe("the real soldier", function()
  local PATH = "../shared/gem/as2/human_fsm.ext"
  local file = io.open(PATH)
  if not file then
    return pending("is skipped: " .. PATH .. " is absent")
  end
  file:close()

  it("is led through nine tenths of his 199 states in 1,500 games, with no failure", function()
    local report = lode.playtest(lode.load(PATH), { games = 1500 })
    assert(report.ok and #report.unreached < 20, tostring(report))
  end)
end)
