-- Imports an Animator controller of Unity's. The parts are in unity/, and text flows through them
-- in this order: asset, project, motions, controller, paths, transitions, definition, writer.
local output = require "lodestate.cli.output"

local unity = {}

local EVENT_FUNCTION = [=[
-- A clip's event calls the owner's method of that name, if it has one.
local function event(call)
  return function(owner)
    local method = owner and owner[call[1]]
    if method then
      method(owner, call[2], call[3], call[4])
    end
  end
end
]=]

---@class lodestate.unity.Import
---@field text string Lua source that returns the machine
---@field notes lodestate.unity.Note[] what was lost or guessed
---@field origins table<integer, lodestate.unity.Origin> by line of the text
---@field record lodestate.unity.Record the controller

---Any asset of Unity's counts, so that the importer can say what kind it is.
---@param path string
---@param head string the file's first bytes, without a byte-order mark
---@return boolean
function unity.is_asset(path, head)
  local ending = path:lower():match("%.(%a+)$")
  return ending == "controller" or ending == "overridecontroller" or head:find("^%%YAML") ~= nil
end

---@param text string
---@return string
local function checksum(text)
  local sum = 0
  for index = 1, #text do
    sum = (sum * 257 + text:byte(index)) % 2147483647
  end
  return ("%08x"):format(sum)
end

---@param text string
---@return boolean is_unedited the text is what some import wrote
function unity.is_unedited(text)
  local body, sum = text:gsub("\r\n", "\n"):match("^(.*\n)%-%- Import checksum: (%x+)\n$")
  return body ~= nil and checksum(body) == sum
end

---@param lengths table<string, lodestate.unity.Length>
---@param path string
---@param motions lodestate.unity.Motions
---@param notes lodestate.unity.Note[]
local function note_unused_lengths(lengths, path, motions, notes)
  local clips = {}
  for _, motion in pairs(motions.known) do
    clips[motion.name or ""] = true
  end
  clips = output.sorted_keys(clips)
  for _, name in ipairs(output.sorted_keys(lengths)) do
    if not lengths[name].is_used then
      local message = ('no state plays a clip "%s"%s'):format(name, output.suggestion(name, clips))
      table.insert(
        notes,
        { level = "warning", file = path, line = lengths[name].line, message = message }
      )
    end
  end
end

---@param path string
---@param options { root: string?, lengths: string?, command: string? }
---@return lodestate.unity.Import
function unity.import(path, options)
  output.need("yaml", "lyaml", "reading a Unity file")
  output.need("lfs", "luafilesystem", "reading a Unity file")
  local Motions = require "lodestate.cli.unity.motions"
  local define = require "lodestate.cli.unity.definition"
  local Project = require "lodestate.cli.unity.project"
  local project = Project.around(path, options.root)
  local motions =
    Motions.new(project, options.lengths and Motions.read_lengths(options.lengths) or {})
  local controller = require("lodestate.cli.unity.controller").read(path, project, motions)
  local definitions, context = define(controller, options.command == "route")
  note_unused_lengths(motions.lengths, options.lengths, motions, context.notes)

  local source = require("lodestate.cli.unity.writer").source()
  source:comment(("Imported from Unity's %s. It is yours to edit."):format(Project.file_name(path)))
  source:code('local lode = require "lodestate"\n')
  if context.has_events then
    source:code(EVENT_FUNCTION)
  end
  for index = 2, #definitions do
    if index == 2 then
      source:code("local layers = {}\n")
    end
    source:value(("layers[%d] = "):format(index - 1), definitions[index], "", "")
    source:code("")
  end
  source:value("local machine = ", definitions[1], "", "")
  source:code("\nreturn machine\n")
  local text = table.concat(source.lines, "\n") .. "\n"
  text = ("%s-- Import checksum: %s\n"):format(text, checksum(text))
  local notes, origins = context.notes, source.origins
  return { text = text, notes = notes, origins = origins, record = controller.record }
end

---Moves a finding from the line of the Lua text to that of the controller.
---@param import lodestate.unity.Import
---@param finding lodestate.Finding
---@return lodestate.unity.Origin?
local function relocate(import, finding)
  local line = finding.line or 0
  while line > 0 and not import.origins[line] do
    line = line - 1
  end
  local origin = import.origins[line]
  local record = origin and origin.record or import.record
  finding.file, finding.line, finding.column = record.asset.path, record.line, nil
  return origin
end

---@param import lodestate.unity.Import
---@return lodestate.Machine
function unity.build(import)
  local stop = require("lodestate").observe {
    refused = function(findings)
      for _, finding in ipairs(findings) do
        relocate(import, finding)
      end
    end,
  }
  -- The library finds the lines of a chunk that has its text as its name.
  local chunk = assert((rawget(_G, "loadstring") or load)(import.text))
  local is_built, machine = pcall(chunk)
  stop()
  if not is_built then
    error(machine, 0)
  end
  return machine
end

---A finding numbers the rules of a list, but the user knows the controller's transitions.
---@param message string
---@param origin lodestate.unity.Origin of the rule or state that the finding is about
---@return string
local function name_transitions(message, origin)
  local head, rest = message:match("^(.-)rule %d+: (.*)$")
  local function label(list, number)
    local other = list and list[tonumber(number)]
    return other and other.label
  end
  rest = (origin.label and rest or message)
    :gsub("the machine's rule (%d+)", function(number)
      return label(origin.lists[true], number)
    end)
    :gsub('rule (%d+) of "(.-)"', function(number, state)
      return label(origin.lists[state], number)
    end)
    :gsub("rule (%d+)", function(number)
      return label(origin.list, number)
    end)
  local layer = (head or ""):match('^layer ".-": ') or ""
  return origin.label and ("%s%s: %s"):format(layer, origin.label, rest) or rest
end

---The dead transitions, and the findings of `check`, in the controller's own terms.
---@param import lodestate.unity.Import
---@param machine lodestate.Machine
---@return lodestate.cli.Diagnostic[]
function unity.check(import, machine)
  local findings, counts = {}, {}
  for _, note in ipairs(import.notes) do
    note.code = note.is_dead and "never-true" or nil
    findings[#findings + 1] = note.is_dead and note or nil
  end
  for _, finding in ipairs(machine:check()) do
    local origin = relocate(import, finding)
    local is_true = true
    if origin and origin.lists then
      finding.message = name_transitions(finding.message, origin)
      -- A transition that became several rules is dead only if they all are.
      if origin.label and (finding.code == "shadowed" or finding.code == "never-true") then
        counts[origin] = (counts[origin] or 0) + 1
        is_true = counts[origin] == origin.rule_count
      end
    end
    findings[#findings + 1] = is_true and finding or nil
  end
  return findings
end

return unity
