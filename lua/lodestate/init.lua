-- Lodestate: state machines for games. docs/lua.md is the reference.
local core = require "lodestate.load_core" -- first, since it explains a C half that cannot load

local Places = require "lodestate.definition.places"
local Reader = require "lodestate.definition.reader"
local file_reader = require "lodestate.file_reader"
local plan_for = require "lodestate.definition.plan"
local problems = require "lodestate.definition.problems"
local record = require "lodestate.record"
local schema = require "lodestate.definition.schema"
local tools = require "lodestate.tools"
local trigger = require "lodestate.definition.trigger"

---Lua read as a Gem file gives dozens of errors, and none of them names the cause.
---@param findings lodestate.Finding[]
---@return lodestate.Finding[]
local function blame_script(findings)
  for _, finding in ipairs(findings) do
    local is_gem_error = finding.level == "error" and finding.column
    if is_gem_error and (finding.file or ""):lower():find("%.lua$") then
      local message = "a Lua script cannot be loaded as a Gem file, or from a directory of them"
      return {
        { level = "error", code = "file", subject = "", message = message, file = finding.file },
      }
    end
  end
  return findings
end

---Raises one error with a line for each mistake.
---@param findings lodestate.Finding[]
local function refuse(findings)
  local reader_failure = file_reader.take_failure()
  if reader_failure then
    table.insert(findings, 1, reader_failure)
  end
  local message = problems.message(findings)
  tools.emit("refused", findings, message)
  error(message, 0)
end

---@param reader lodestate.Reader
---@param definition any
---@param gem {path: string?, text: string?}? the Gem file that the definition amends
---@return lodestate.Machine
local function build(reader, definition, gem)
  local plan, places = plan_for(reader, definition, gem), reader.places
  plan.file, plan.line = places.caller.file, places.caller.line
  function plan.locate(key)
    return places:locate(key)
  end
  file_reader.take_failure()
  local machine, findings = core.build(plan)
  if not machine then
    refuse(gem and blame_script(findings) or findings)
  end
  tools.emit("built", machine)
  return machine
end

---@type lodestate
local lode

---@param name string
---@param call fun(reader: lodestate.Reader, ...: any): lodestate.Machine
---@return function
local function reading(name, call)
  return core.with_origin(function(caller, ...)
    local reader = Reader.new(Places.new(caller))
    if rawequal((...), lode) then
      reader:refuse_call(("write lode.%s with a dot, not a colon"):format(name))
    end
    return call(reader, ...)
  end)
end

lode = {
  version = core.version,
  world = core.world_maker(function(world)
    tools.emit("world", world)
  end),
  trigger = trigger.new,
  cooldown = trigger.cooldown,
  pass = core.pass,
  reader = file_reader.set,
  observe = tools.observe,
  suggest = tools.suggest,
  warning_codes = core.warning_codes,

  playtest = function(...)
    return require("lodestate.playtest")(...) -- A game that ships does not load it.
  end,

  machine = reading("machine", function(reader, definition)
    return build(reader, definition)
  end),

  load = reading("load", function(reader, path, extra)
    if not schema.path.accepts(path) then
      reader:refuse_argument("load's first argument", "a path", path)
    end
    return build(reader, extra == nil and {} or extra, { path = path })
  end),

  parse = reading("parse", function(reader, text, extra)
    if type(text) ~= "string" then
      reader:refuse_argument("parse's first argument", "a Gem file's text", text)
    end
    -- love.filesystem.read returns the size after the text.
    if type(text) == "string" and extra == #text then
      extra = nil
    end
    return build(reader, extra == nil and {} or extra, { text = text })
  end),
}

core.world_methods.record = record

return lode
