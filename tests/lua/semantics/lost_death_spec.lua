-- Code that looks right must do what was meant, once death is final and the timing is exact.
local lode = require "lodestate"
local scene = require "support.scene"

local FRAME = 1 / 60

describe("a fighter with a final state and exact timing", function()
  local function fighter()
    return scene {
      timing = "exact",
      requests = { leap = {} },
      on = { struck = "reeling", slain = "corpse" },
      states = {
        a = { to = "leaping" },
        leaping = { tags = "leap", seconds = 0.4, transit = "a" },
        reeling = {},
        corpse = { final = true },
      },
    }
  end

  it("dies of a lethal hit on the frame of a jump, and stays dead", function()
    local s = fighter()
    s.agent:request("leap")
    s.agent:send("slain")
    assert.equal("corpse", s.tick(1, FRAME))
    s.agent:send("struck")
    s.agent:request("leap")
    assert.equal("corpse", s.tick(60, FRAME))
  end)

  it("dies in the next tick, however many hits came before", function()
    local s = fighter()
    for _ = 1, 100 do
      for _ = 1, 3 do
        s.agent:send("struck")
      end
      s.tick(1, FRAME)
    end
    s.agent:send("slain")
    assert.equal("corpse", s.tick(1, FRAME))
  end)

  it("fires as many shots in a minute at any frame rate", function()
    for _, rate in ipairs { 30, 60, 144 } do
      local s = scene { timing = "exact", states = { a = { seconds = 0.07, transit = "a" } } }
      s.tick(60 * rate, 1 / rate)
      assert.equal(math.floor(60 / 0.07), select(2, s.moves():gsub(">", "")))
    end
  end)
end)

describe("the program lost_death.lua (needs ../shared)", function()
  local PATH = "../shared/faults/lost_death.lua"
  local file = io.open(PATH)
  local with_file = file and file:close() and it or pending

  -- Runs it with each definition amended. Gives what happened, what was meant, and its machines.
  local function run(amend)
    local happened, meant, machines = {}, {}, {}
    local amending = setmetatable({}, { __index = lode })
    function amending.machine(definition)
      amend(definition)
      table.insert(machines, lode.machine(definition))
      return machines[#machines]
    end
    local environment = setmetatable({}, { __index = _G })
    function environment.require()
      return amending
    end
    function environment.print(_, result, intention)
      table.insert(happened, result)
      table.insert(meant, intention)
    end
    local program = assert(loadfile(PATH, "t", environment))
    if rawget(_G, "setfenv") then
      setfenv(program, environment)
    end
    program()
    return happened, meant, machines
  end

  with_file("prints what was meant on every line, with `final` and exact timing", function()
    local happened, meant = run(function(definition)
      definition.timing = "exact"
      if definition.states.dead then
        definition.states.dead.final = true
      end
    end)
    assert.equal(5, #meant)
    assert.same(meant, happened)
  end)

  with_file("loses the death as it stands, and `check` warns of that", function()
    local happened, _, machines = run(function() end)
    assert.same({ "idle", 121, 450, 514, 540 }, happened)
    local codes = {}
    for _, finding in ipairs(machines[1]:check()) do
      codes[finding.code] = true
    end
    assert.is_true(codes["not-final"])
  end)
end)
