-- lua editor.lua EXTENSION: reads the extension's YAML, as Defold's editor does.
local yaml = require "lyaml"

local function read(path)
  local file = assert(io.open(path))
  local text = file:read("a")
  file:close()
  return text
end

assert(yaml.load(read(arg[1] .. "/ext.manifest")).name == "lodestate")

local KINDS = { table = true, string = true, boolean = true, number = true, ["function"] = true }
local function by_name(list)
  local entries = {}
  for _, entry in ipairs(list or {}) do
    assert(entry.name:find("^[%w_:.]+$") and KINDS[entry.type] and entry.desc, entry.name)
    entries[entry.name] = entry
    by_name(entry.parameters)
    by_name(entry.returns)
  end
  return entries
end

local entries = by_name(yaml.load(read(arg[1] .. "/api/lodestate.script_api")))
local members = by_name(entries.lodestate.members)
assert(members.version.type == "string" and members.world.type == "function")
assert(members.load.parameters[1].type == "string" and members.load.parameters[2].optional)
assert(entries["world:tick"].parameters[1].name == "dt")
assert(entries["world:ticks"].returns[1].type == "number")

for _, object in ipairs { "agent", "world" } do
  for method in read(arg[1] .. "/types/" .. object .. ".lua"):gmatch("\nfunction (%w+:[%w_]+)") do
    assert(entries[method:lower()], method)
  end
end
