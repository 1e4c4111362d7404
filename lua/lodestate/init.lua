-- Lodestate: state machines for games. docs/lua.md is the reference.
local Places = require "lodestate.places"
local Reader = require "lodestate.reader"
local core = require "lodestate.core"
local plan_for = require "lodestate.plan"
local problems = require "lodestate.problems"
local record = require "lodestate.record"
local schema = require "lodestate.schema"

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
  local machine, findings = core.build(plan)
  if not machine then
    problems.raise(findings)
  end
  return machine
end

---@type lodestate
local lode = {
  version = core.version,
  world = core.world,

  machine = core.with_origin(function(caller, definition)
    return build(Reader.new(Places.new(caller)), definition)
  end),

  load = core.with_origin(function(caller, path, extra)
    local reader = Reader.new(Places.new(caller))
    if not schema.path.accepts(path) then
      reader:refuse_argument("load's first argument", "a path", path)
    end
    return build(reader, extra == nil and {} or extra, { path = path })
  end),

  parse = core.with_origin(function(caller, text, extra)
    local reader = Reader.new(Places.new(caller))
    if type(text) ~= "string" then
      reader:refuse_argument("parse's first argument", "a Gem file's text", text)
    end
    return build(reader, extra == nil and {} or extra, { text = text })
  end),
}

core.world_methods.record = record

return lode
