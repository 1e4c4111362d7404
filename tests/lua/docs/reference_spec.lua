-- The types and docs/lua.md name what the module has, so that neither can fall behind it.
local core = require "lodestate.core"
local lode = require "lodestate"
local schema = require "lodestate.definition.schema"
local transcript = require "support.transcript"

local manual = transcript.read("docs/lua.md") .. transcript.read("docs/gem.md")

-- The fields and methods of each class, with those that it inherits.
local function read_classes()
  local classes = {}
  local fields
  for _, file in ipairs { "module", "definition", "world", "agent", "save" } do
    for line in transcript.read("lua/lodestate/types/" .. file .. ".lua"):gmatch("[^\n]+") do
      local class, base = line:match("^%-%-%-@class .-(lodestate[%w.]*):? ?(%S*)")
      local owner, method = line:match("^function (%a+):([%w_]+)")
      local field = line:match("^%-%-%-@field ([%w_]+)")
      if class then
        fields = classes[class] or {} -- One class can be spread over several files.
        classes[class] = fields
        for inherited in pairs(classes[base] or {}) do
          fields[inherited] = true
        end
      elseif method then
        classes["lodestate." .. owner][method] = true
      elseif field then
        fields[field] = true
      end
    end
  end
  return classes
end

local function keys_of(source)
  local keys = {}
  for key in pairs(source) do
    keys[key] = true
  end
  return keys
end

local classes = read_classes()

describe("the types and the reference", function()
  for class, actual in pairs {
    ["lodestate"] = lode,
    ["lodestate.Machine"] = core.machine_methods,
    ["lodestate.World"] = core.world_methods,
    ["lodestate.Agent"] = core.agent_methods,
    ["lodestate.Definition"] = schema.machine.types,
    ["lodestate.Extra"] = schema.extra.types,
    ["lodestate.State"] = schema.state.types,
    ["lodestate.Rule"] = schema.rule.types,
    ["lodestate.Request"] = schema.request.types,
    ["lodestate.Subset"] = schema.subset.types,
    ["lodestate.SubsetEntry"] = schema.subset_entry.types,
  } do
    it("name all of " .. class, function()
      assert.same(keys_of(actual), classes[class])
      for name in pairs(actual) do
        assert.truthy(manual:find("[`.]" .. name .. "[`( ]"), name)
      end
    end)
  end

  local function run_tool(arguments)
    return transcript.shell(os.getenv("LUA") .. " tools/reference.lua " .. arguments)
  end

  it("say the same", function()
    assert.same({ "", 0 }, { run_tool("--check docs/*.md") })
  end)

  it("differ after an edit of a table, until the tool writes it again", function()
    local path, page = os.tmpname(), transcript.read("docs/lua.md")
    finally(function()
      os.remove(path)
    end)
    local file = assert(io.open(path, "wb"))
    file:write((page:gsub("| `transit` |[^\n]*\n", "")))
    file:close()
    local output, status = run_tool("--check " .. path)
    assert.matches("differs from the types", output)
    assert.equal(1, status)
    run_tool(path)
    assert.equal(page, transcript.read(path))
  end)

  it("have every field of the tables that the module returns", function()
    local function conforms(class, value)
      for key in pairs(value) do
        assert.truthy(classes["lodestate." .. class][key], class .. "." .. key)
      end
    end
    local machine = lode.machine {
      start = "a",
      requests = { t = { timeout = 5 } },
      states = { a = { to = "a", rules = { { to = "b" } } }, b = {}, c = { tags = "t" } },
    }
    local description, world, observers, events = machine:describe(), lode.world(), {}, 0
    conforms("Description", description)
    conforms("StateDescription", description.states.a)
    conforms("EdgeDescription", description.states.a.edges[1])
    conforms("RuleDescription", description.states.a.rules[1])
    conforms("RequestDescription", description.requests.t)
    conforms("Finding", machine:check()[1])
    for kind in pairs(classes["lodestate.Observers"]) do
      observers[kind] = function(event)
        events = events + 1
        conforms("Event", event)
      end
    end
    world:observe(observers)
    local agent = world:spawn(machine, {})
    agent:request("t", 1)
    agent:send("late", 1, 9)
    world:tick(1)
    agent:change("a", 1)
    assert.is_true(events >= 5)
    local why, save = agent:why(), agent:save()
    conforms("Why", why)
    conforms("Reason", why.last_move)
    conforms("ActiveRequest", agent:requests()[1])
    conforms("Save", save)
    conforms("SavedRequest", save.requests[1])
    conforms("SavedChange", save.changes[1])
    conforms("SavedMessage", save.messages[1])
  end)
end)
