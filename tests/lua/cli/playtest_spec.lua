local command = require "support.command"

local LAMP = [[
local lode = require "lodestate"
local Lamp = lode.machine {
  name = "lamp",
  start = "off",
  states = { off = { on = { press = "on" } }, on = { enter = function() print("click") end } },
}
return Lamp, function(world)
  world:spawn(Lamp, {})
  return { dt = 0.5, playtest = { games = 20, always = { ["it is <dark>"] = %q } } }
end
]]

describe("lodestate playtest", function()
  teardown(command.clean)

  local function run(promise, ...)
    return command.run { "playtest", command.write("lamp.lua", LAMP:format(promise)), ... }
  end

  it("takes the promises from populate, and exits with 1 on a failure", function()
    local result = run("off")
    assert.same({ 1, "" }, { result.status, result.err })
    command.expect(
      result.out,
      "broken: it is <dark>",
      "0.00 s  send press",
      "1 failure in 20 games"
    )
  end)

  it("exits with 0 without one, and lets the command line set the effort", function()
    local result = run("true", "--games", "5")
    assert.same(
      { 0, "no failures in 5 games\ninputs: send press\n" },
      { result.status, result.out }
    )
  end)

  it("writes JSON", function()
    local result = run("off", "--json")
    command.expect(result.out, '"ok":false', '"kind":"always"', '"text":"send press"', '"notes":[]')
    command.expect(result.out, '"script":"local machine', '"why":"lamp #1 is in on')
  end)

  it("writes the shrunk game as a page, but never over the script", function()
    assert.equal(1, run("off", "--page", command.path("bug.html")).status)
    command.expect(command.read(command.path("bug.html")), "<html", "press")
    command.expect(run("off", "--page", command.path("lamp.lua")).err, "would replace lamp.lua")
  end)

  it("plays a Gem file", function()
    local result = command.run { "playtest", "examples/soldier.ext", "--games", "20" }
    assert.equal(0, result.status)
    command.expect(result.out, "request fire")
  end)

  it("finds nothing in the dungeon, whose machines need no LÖVE", function()
    local result = command.run { "playtest", "examples/dungeon/machines.lua", "--games", "30" }
    assert.equal(0, result.status, result.out .. result.err)
    command.expect(command.run({ "check", "examples/dungeon/machines.lua" }).out, "no findings")
  end)

  it("names a mistake in a promise or on the command line", function()
    local result = run("is('of')")
    assert.equal(1, result.status)
    command.expect(result.err, 'the promise "it is <dark>"', 'did you mean "off"')
    assert.equal(2, run("off", "--games", "many").status)
  end)
end)
