local h = require "support.handlers"
local lode = require "lodestate"
local scene = require "support.scene"

-- Some Luas that the module supports have no build of cjson.
local has_json, json = pcall(require, "cjson")
local with_json = has_json and it or pending

-- A machine that fills every part of a save. Format 1's fixture belongs to it: only add to it.
local function camp()
  local cook = { seconds = 2, tags = { "work" }, to = { "rest" }, enter = h.notes_argument }
  cook.rules = { { to = "rest", when = "heat > 0.25", steady = 5 } }
  local day =
    { start = "cook", rules = { { to = "tent", after = 9 } }, on = { bell = h.notes_argument } }
  day.states = { cook = cook, rest = { tags = { "rest" } } }
  return {
    name = "camp",
    start = "stars",
    params = { heat = 0, rain = false },
    subsets = { dry = { { disable = "fire" } } },
    requests = {
      work = { kind = "job", duration = 3, exit = "rest", priority = 4 },
      swim = { timeout = 1.5 },
    },
    states = {
      day = day,
      tent = { history = true, start = "fire", states = { fire = {}, stars = {} } },
    },
  }
end

local function mid_morning()
  local s = scene(camp())
  s.agent:change("day", "beans")
  s.tick()
  s.agent:set("heat", 1 / 3)
  s.agent:set("rain", true)
  s.agent:set_subset("dry")
  s.agent:busy(3)
  s.agent:request("work", { pots = 2 }, { priority = 6 })
  s.agent:request("swim")
  s.agent:send("bell", "noon", 1)
  s.tick(2)
  s.agent:change("tent")
  s.calls()
  s.moves()
  return s
end

local function rest_of_the_day(s)
  local story = {}
  for tick = 1, 100 do
    s.tick()
    local news = s.calls() .. s.endings()
    story[#story + 1] = news ~= "" and tick .. " " .. news or nil
  end
  return story
end

local THE_DAY = {
  "2 work:expired",
  "8 noon",
  "13 swim:expired",
  "28 -cook +restrest:done",
  "87 -rest -day +tent +stars",
}

local function copy(value)
  if type(value) ~= "table" then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

-- Calls `visit(table, key)` for every field of a save but the user's data.
local function each_field(node, visit)
  for key, value in pairs(copy(node)) do
    if key ~= "data" then
      visit(node, key)
      if type(value) == "table" then
        each_field(node[key], visit)
      end
    end
  end
end

describe("saving:", function()
  it("a save is a plain table of names, with a format number", function()
    local save = mid_morning().agent:save()
    assert.same(
      { 3, "camp", "cook", "dry" },
      { save.format, save.machine, save.state, save.subset }
    )
    each_field(save, function(node, key)
      assert.is_nil(getmetatable(node))
      assert.is_truthy(("table string number boolean"):find(type(node[key])))
    end)
  end)

  it("saving changes nothing", function()
    local s = mid_morning()
    s.agent:save()
    assert.same(THE_DAY, rest_of_the_day(s))
  end)

  it("restore runs no enter or exit, and the same calls then give the same moves", function()
    local s = mid_morning()
    local save = s.agent:save()
    for _ = 1, 2 do
      rest_of_the_day(s)
      s.agent:restore(save)
      assert.same({ "", "", "stars" }, { s.calls(), s.endings(), s.agent:previous() })
      assert.same(THE_DAY, rest_of_the_day(s))
    end
  end)

  it("spawn with saved does the same in another world", function()
    local s = scene(camp(), { saved = mid_morning().agent:save() })
    assert.equal("", s.spawning)
    assert.same(THE_DAY, rest_of_the_day(s))
  end)

  it("a save holds the pending change, the pause and the data, by reference", function()
    local s, gift = scene(camp()), {}
    s.agent:change("rest", gift)
    s.agent:pause()
    local agent = scene(camp(), { saved = s.agent:save() }).agent
    agent:tick(0)
    assert.equal("rest", agent:state())
    assert.equal(gift, agent:data())
  end)

  it("a restartable run starts again from its top, and one that is over stays over", function()
    local function run(owner, agent)
      owner.note("top")
      agent:wait(0.2)
    end
    local s = scene { states = { a = { run = run, restartable = true } } }
    s.tick()
    s.agent:restore(s.agent:save())
    s.tick(3)
    s.agent:restore(s.agent:save())
    s.tick(3)
    assert.equal("top top", s.calls())
  end)

  with_json("a save is exact after a round trip through JSON (needs cjson)", function()
    local s = mid_morning()
    s.tick(1, 1e9)
    s.tick(1, 1 / 705600000)
    s.agent:send("bell", false, 1 / 705600000)
    for _, heat in ipairs { 1 / 3, 0.1 + 0.2, 2 ^ 53 - 1, 5e-324, 1.7e308, math.huge, -7 } do
      s.agent:set("heat", heat)
      local save = s.agent:save()
      local agent = scene(camp(), { saved = json.decode(json.encode(save)) }).agent
      assert.same(save, agent:save())
      assert.is_true(heat == agent:get("heat") and s.agent:time() == agent:time())
    end
  end)

  with_json("a save of format 1 opens in every later version (needs cjson)", function()
    local file = assert(io.open("tests/lua/fixtures/save_format_1.json", "rb"))
    local s = scene(camp(), { saved = json.decode(file:read("*a")) })
    file:close()
    local agent = s.agent
    assert.same({ "cook", "stars", "dry" }, { agent:state(), agent:previous(), agent:subset() })
    assert.same({ 1 / 3, true, 0.2 }, { agent:get("heat"), agent:get("rain"), agent:time() })
    assert.same({ "beans", { pots = 2 } }, { agent:data(), agent:data("work") })
    local day = copy(THE_DAY)
    day[5] = day[5]:gsub("87", "88") -- This save was made 0.1 s earlier in the state.
    assert.same(day, rest_of_the_day(s))
  end)

  -- Both ways to open a save must refuse it, and leave no trace.
  local function refusal(s, save)
    local before = s.agent:save()
    local restored, message = pcall(s.agent.restore, s.agent, save)
    assert.is_false(restored, "the save was accepted")
    assert.is_false((pcall(s.world.spawn, s.world, s.machine, s.owner, { saved = save })))
    assert.same({ before, 1 }, { s.agent:save(), #s.world:agents() })
    return message
  end

  it("a save with a name that the machine lacks is refused by that name", function()
    local s, save = mid_morning(), mid_morning().agent:save()
    local tried = 0
    each_field(save, function(node, key)
      local name = node[key]
      if type(name) == "string" and name:find("^%a+$") and name ~= "bell" and name ~= "never" then
        node[key], tried = "stranger", tried + 1
        assert.matches("stranger", refusal(s, save))
        node[key] = name
      end
    end)
    assert.is_true(tried >= 8)
    assert.same(THE_DAY, rest_of_the_day(s))
  end)

  it("a save with a field of the wrong type is refused by that field", function()
    local s, save = mid_morning(), mid_morning().agent:save()
    each_field(save, function(node, key)
      local value = node[key]
      node[key] = print
      assert.matches(type(key) == "string" and key or "list", refusal(s, save), 1, true)
      node[key] = value
    end)
    assert.same(THE_DAY, rest_of_the_day(s))
  end)

  it("a later format, an impossible time and what is no save at all are refused", function()
    local s = mid_morning()
    for _, damage in ipairs {
      { "format", 4 },
      { "format" },
      { "state" },
      { "clock", "-1" },
      { "clock", "1x" },
    } do
      local save = s.agent:save()
      save[damage[1]] = damage[2]
      assert.matches(damage[1], refusal(s, save))
    end
    for _, other in ipairs { {}, { 1, 2 }, "cook", 1 } do
      refusal(s, other)
    end
  end)
end)

describe("reloading:", function()
  local function reload(s, edit)
    local definition = camp()
    edit(definition)
    local new = scene(definition)
    new.agent:remove()
    new.calls()
    return s.world:reload(s.machine, new.machine), new
  end

  local function losses(report)
    local words = {}
    for index, loss in ipairs(report.lost) do
      words[index] = loss.what .. ":" .. loss.name
    end
    table.sort(words)
    return table.concat(words, " ")
  end

  it("agents keep states, timers, parameters, requests and messages, by name", function()
    local s = mid_morning()
    local report, new = reload(s, function(definition)
      definition.states.a, definition.params.a, definition.requests.a = {}, 0, {}
    end)
    assert.same({ agents = 1, lost = {} }, report)
    assert.same({ "", "" }, { s.calls(), new.calls() })
    assert.equal(new.machine, s.agent:machine())
    new.tick, s.owner.note = s.tick, new.owner.note
    assert.same(THE_DAY, rest_of_the_day(new))
  end)

  it("agents of other machines are left alone", function()
    local s = mid_morning()
    local other = s.world:spawn(lode.machine(camp()), s.owner)
    local machine = other:machine()
    assert.equal(1, reload(s, h.returns()).agents)
    assert.equal(machine, other:machine())
  end)

  it("an agent whose state is gone runs its old exit, enters its parent and is reported", function()
    local s = mid_morning()
    local report, new = reload(s, function(definition)
      local day = definition.states.day
      day.start, day.states.cook = "rest", nil
    end)
    assert.same(
      { "state:cook steady:rest", "-cook", "+rest" },
      { losses(report), s.calls(), new.calls() }
    )
    assert.equal(s.agent, report.lost[1].agent)
    assert.same({ "rest", 1 / 3 }, { s.agent:state(), s.agent:get("heat") })
  end)

  it("an agent whose state has become a parent enters that parent", function()
    local s = mid_morning()
    reload(s, function(definition)
      definition.states.day.states.cook = { start = "stir", states = { stir = {} } }
    end)
    assert.equal("stir", s.agent:state())
  end)

  it("a request, parameter or subset that is gone is dropped and reported", function()
    local s = mid_morning()
    local report, new = reload(s, function(definition)
      definition.requests.swim, definition.params.rain, definition.subsets = nil, nil, nil
    end)
    assert.equal("param:rain request:swim subset:dry", losses(report))
    assert.same(
      { "work", "default", "" },
      { s.active(), s.agent:subset(), s.endings() .. new.endings() }
    )
  end)

  it("an active request follows a new declared priority, unless its call gave one", function()
    local s = mid_morning()
    reload(s, function(definition)
      definition.requests.swim.priority, definition.requests.work.priority = 8, 9
    end)
    local active = s.agent:requests()
    assert.same({ "swim work", 8, 6 }, { s.active(), active[1].priority, active[2].priority })
  end)

  it("a restartable run starts again, with the new code", function()
    local s = scene { states = { a = { run = h.does("wait", 9) } } }
    s.tick()
    s.world:reload(
      s.machine,
      lode.machine { start = "a", states = { a = { run = h.notes("new"), restartable = true } } }
    )
    s.tick()
    assert.equal("new", s.calls())
  end)

  it("a reload that fails changes nothing", function()
    local s = mid_morning()
    assert.is_false((pcall(reload, s, function(definition)
      definition.start = "nowhere"
    end)))
    for _, broken in ipairs { false, camp(), "camp.lua" } do
      assert.is_false((pcall(s.world.reload, s.world, s.machine, broken)))
    end
    assert.same(THE_DAY, rest_of_the_day(s))
  end)

  it("a new machine whose handlers fail loses no agent", function()
    local s = mid_morning()
    local second = s.world:spawn(s.machine, s.owner)
    local broken = lode.machine { name = "camp", start = "x", states = { x = { enter = h.fails } } }
    assert.equal(2, s.world:reload(s.machine, broken).agents)
    assert.error_matches(s.tick, "boom")
    assert.same({ "x", "x", 2 }, { s.agent:state(), second:state(), #s.world:agents() })
  end)
end)
