-- Each row of the guide's table of the ways to wait says the truth.
local lode = require "lodestate"
local transcript = require "support.transcript"

local function go()
  return "over"
end

-- Calls the agent's method with the length in the parameter `span`.
local function with_span(method)
  return function(_, agent)
    agent[method](agent, agent:get("span"))
  end
end

local function set(name)
  return function(_, agent)
    agent:set(name, true)
  end
end

local function until_true(when, state)
  state.rules = { { to = "over", when = when } }
  return state
end

-- By the first word of code in its row: a state that lasts for `span` seconds.
local WAYS = {
  seconds = { seconds = "span", transit = "over" },
  timeline = { timeline = { { "span", go } } },
  windows = until_true("not has('early')", { windows = { early = { 0, "span" } } }),
  after = { rules = { { to = "over", after = "span" } } },
  steady = { rules = { { to = "over", when = "span > 0", steady = "span" } } },
  steps = { steps = { { wait = "span" } }, transit = "over" },
  ["lode.cooldown"] = until_true("not cooling", { enter = set("cooling") }),
  ["lode.trigger"] = until_true("not pressed", { enter = set("pressed") }),
  defer = {
    defer = "go",
    enter = function(_, agent)
      agent:send("go")
    end,
    seconds = "span",
    transit = "idle",
  },
  ["agent:send"] = {
    enter = function(_, agent)
      agent:send("go", nil, agent:get("span"))
    end,
  },
  ["agent:busy"] = { enter = with_span("busy"), transit = "over" },
  ["agent:pause_for"] = { enter = with_span("pause_for"), seconds = 0.05, transit = "over" },
  run = { run = with_span("wait"), transit = "over" },
}

local function machine_with(state)
  local machine = lode.machine {
    start = "waiting",
    params = { span = 9, cooling = lode.cooldown("span"), pressed = lode.trigger("span") },
    on = { go = "over" },
    states = { waiting = state, idle = {}, over = {} },
  }
  return machine
end

describe("the table of the ways to wait", function()
  local section = transcript.read("docs/guide.md"):match("### Ways to wait(.-)\n## ")
  local rows = 0
  for way, survives in section:gmatch("\n|[^`\n]*`(.-)`[^\n]*| %[?(%a+)[^|\n]*|") do
    rows = rows + 1
    it("is right about " .. way, function()
      local machine, world = machine_with(WAYS[way]), lode.world()
      world:spawn(machine, {}, { params = { span = 2 } })
      world:tick(1)
      local is_saved, saved = pcall(world.save, world)
      assert.equal(survives == "yes", is_saved)
      if is_saved then
        world = lode.world()
        world:restore(saved, { machines = { machine } })
      end
      world:tick(0.9)
      assert.is_true(world:agent(1):is("waiting"))
      world:tick(0.2)
      assert.equal("over", world:agent(1):state())
    end)
  end

  it("has every way", function()
    local count = 0
    for _ in pairs(WAYS) do
      count = count + 1
    end
    assert.equal(count, rows)
  end)
end)
