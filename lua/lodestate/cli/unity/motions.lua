-- What a state plays: a clip or a blend tree, with its length, its looping and its events.
local Project = require "lodestate.cli.unity.project"
local asset = require "lodestate.cli.unity.asset"
local output = require "lodestate.cli.output"

local MAX_DEPTH = 32 -- of blend trees
local MAX_SECONDS = 1e9
local BLEND_TYPES = { [0] = "1D", "2D simple", "2D directional", "2D cartesian", "direct" }
local NATIVE_ENDINGS = { anim = true, asset = true, controller = true }
local MAIN_CLIP_ID = "7400000"

---@class lodestate.unity.Event
---@field at number a fraction of the clip
---@field name string
---@field values table<string, string|number> its `string`, `float` and `int`

---@class lodestate.unity.Blend
---@field motion lodestate.unity.Motion
---@field record lodestate.unity.Record

---@class lodestate.unity.Motion
---@field name string?
---@field seconds number
---@field loop boolean
---@field events lodestate.unity.Event[]
---@field losses string[] what was guessed or dropped
---@field size integer the clips and trees in it
---@field blend string? the type of a blend tree
---@field parameters string[]? those that a blend tree reads
---@field children lodestate.unity.Blend[]?

---@class lodestate.unity.Length
---@field seconds number
---@field loop boolean
---@field line integer
---@field is_used boolean?

---@class lodestate.unity.Motions
---@field project lodestate.unity.Project
---@field lengths table<string, lodestate.unity.Length> those that the user gave, by clip
---@field overrides table<string, lodestate.unity.Record> references, by the key of the clip
---@field defaults table<string, any> of the parameters, by their names in Unity
---@field known table<string, lodestate.unity.Motion>
---@field models table<string, lodestate.unity.Record>
local Motions = {}
Motions.__index = Motions

---@param project lodestate.unity.Project
---@param lengths table<string, lodestate.unity.Length>
---@return lodestate.unity.Motions
function Motions.new(project, lengths)
  local motions = { project = project, lengths = lengths, overrides = {}, defaults = {} }
  motions.known, motions.models = {}, {}
  return setmetatable(motions, Motions)
end

---Reads the file of `--lengths`.
---@param path string
---@return table<string, lodestate.unity.Length>
function Motions.read_lengths(path)
  local lengths, line = {}, 0
  for text in (asset.read_text(path):gsub("\194\160", " ") .. "\n"):gmatch("[ \t]*([^\n]*)\n") do
    line = line + 1
    local name, rest = text:match("^(.*)=(.*)$")
    local number, word = (rest or ""):gsub("#.*", ""):match("^%s*([%d.eE+-]+)%s*(%a*)%s*$")
    local seconds, problem = tonumber(number or ""), nil
    name = name and name:match("^.*%S")
    if text == "" or text:find("^#") then
      name = nil
    elseif not (name and seconds and (word == "" or word:lower() == "loop")) then
      problem = "write CLIP = SECONDS, such as `Walk = 1.25` or `Walk = 1.25 loop`"
    elseif not (seconds > 0 and seconds <= MAX_SECONDS) then
      problem = "a length must be above 0, and at most 1e9"
    elseif lengths[name] then
      problem = ('line %d gives the length of "%s" already'):format(lengths[name].line, name)
    end
    if problem then
      error(("%s:%d: %s"):format(path, line, problem), 0)
    elseif name then
      lengths[name] = { seconds = seconds, loop = word ~= "", line = line }
    end
  end
  return lengths
end

---@param reference lodestate.unity.Record
---@return string key the same for all references to one object
function Motions.key_of(reference)
  local guid, id = reference:text("guid"):lower(), reference:text("fileID")
  if guid == "" then
    return reference.asset.path .. ":" .. id
  end
  return id == MAIN_CLIP_ID and guid or guid .. ":" .. id
end

---@param name string?
---@return lodestate.unity.Motion
function Motions.empty(name)
  return { name = name, seconds = 1, loop = false, events = {}, losses = {}, size = 1 }
end

---@param clip lodestate.unity.Motion
---@param records lodestate.unity.Record[]
---@param length number of the clip, in the unit of the events' times
local function add_events(clip, records, length)
  for _, record in ipairs(records) do
    local name, at = record:text("functionName"), record:number("time") / length
    local values = { string = record:text("data") }
    values.float, values.int = record:number("floatParameter"), record:number("intParameter")
    if name ~= "" then
      table.insert(
        clip.events,
        { at = at > 0 and math.min(at, 1) or 0, name = name, values = values }
      )
    end
    if not Project.is_null(record:record("objectReferenceParameter")) then
      table.insert(clip.losses, ('the event "%s" has lost its object parameter'):format(name))
    end
  end
end

---@param object lodestate.unity.Record
---@return lodestate.unity.Motion
local function read_clip(object)
  local clip, settings =
    Motions.empty(object:text("m_Name")), object:record("m_AnimationClipSettings")
  local seconds = settings:number("m_StopTime", 0 / 0) - settings:number("m_StartTime")
  if not (seconds >= 0 and seconds <= MAX_SECONDS) then
    object:fail("the clip has no valid m_StopTime")
  end
  clip.seconds, clip.loop = seconds > 0 and seconds or 1, settings:flag("m_LoopTime")
  add_events(clip, object:list("m_Events"), clip.seconds)
  return clip
end

---A model's `.meta` has all but the frame rate, without which the frames give no length.
---@param path string
---@param id string
---@return lodestate.unity.Motion clip
---@return string cause why its length is unknown
function Motions:read_model_clip(path, id)
  self.models[path] = self.models[path] or asset.read_meta(path .. ".meta"):record("ModelImporter")
  local importer, file = self.models[path], Project.file_name(path)
  local name = importer:record("fileIDToRecycleName"):text(id)
  for _, pair in ipairs(importer:list("internalIDToNameTable")) do
    name = pair:record("first"):text("74") == id and pair:text("second") or name
  end
  local takes = importer:record("animations"):list("clipAnimations")
  local take = not takes[2] and takes[1] or nil
  for _, each in ipairs(takes) do
    take = (each:text("internalID") == id or each:text("name") == name) and each or take
  end
  name = take and take:text("name") or name
  -- Exporters give every clip one of these names.
  local is_nameless = name == "" or name == "mixamo.com" or name == "Take 001"
  local clip = Motions.empty(is_nameless and file:gsub("%.%w+$", "") or name)
  local cause = "it is inside " .. file
  if take then
    clip.loop = take:flag("loopTime")
    add_events(clip, take:list("events"), 1)
    cause = cause
      .. (", at frames %s to %s"):format(take:text("firstFrame"), take:text("lastFrame"))
  end
  return clip, cause
end

---@param reference lodestate.unity.Record
---@param key string
---@return lodestate.unity.Motion? clip nil for a blend tree
---@return string? cause why its length is unknown
function Motions:find_clip(reference, key)
  local project, is_local = self.project, reference:text("guid") == ""
  local path = project:path_of(reference)
  if not (is_local or path) then
    return Motions.empty(key), "no file has this guid, so its looping and events are unknown too"
  elseif path and not NATIVE_ENDINGS[path:lower():match("%.(%w+)$")] then
    return self:read_model_clip(path, reference:text("fileID"))
  elseif project:follow(reference).kind ~= "BlendTree" then
    return read_clip(project:follow(reference, "AnimationClip"))
  end
  return nil
end

---Another file that cannot be read costs only a length. The controller's own faults are errors.
---@param reference lodestate.unity.Record
---@param key string
---@return lodestate.unity.Motion? clip nil for a blend tree
function Motions:clip(reference, key)
  local path = self.project:path_of(reference)
  local is_read, clip, cause = pcall(self.find_clip, self, reference, key)
  if not is_read and not path then
    error(clip, 0)
  elseif not is_read and path then
    local file = Project.file_name(path)
    -- The result may be published, so it holds no folder of the user's.
    cause = tostring(clip):gsub("^.*" .. file:gsub("%p", "%%%0") .. "[%w.]*:?%d*: ", "")
    clip, cause = Motions.empty((file:gsub("%.%w+$", ""))), file .. ": " .. cause
  end
  local given = clip
    and (self.lengths[key] or self.lengths[clip.name] or self.lengths[reference:text("guid")])
  if clip and given then
    clip.seconds, clip.loop, given.is_used = given.seconds, given.loop or clip.loop, true
  elseif clip and cause then
    local text = 'the length of the clip "%s" is unknown, and taken as 1 s (%s)'
    table.insert(clip.losses, 1, text:format(clip.name, cause))
  end
  return clip
end

---@param child lodestate.unity.Blend
---@return number
local function seconds_of(child)
  local speed = math.abs(child.record:number("m_TimeScale", 1))
  return math.min(child.motion.seconds / (speed > 0 and speed < 1e9 and speed or 1), MAX_SECONDS)
end

---@param tree lodestate.unity.Motion
---@return lodestate.unity.Blend? child the one that weighs most at the parameters' defaults
function Motions:main_child(tree)
  local function default(name)
    return tonumber(self.defaults[name or false]) or 0
  end
  local x, y = default(tree.parameters[1]), default(tree.parameters[2])
  local main, least = tree.children[1], math.huge
  for _, child in ipairs(tree.children) do
    local record, place = child.record, child.record:record("m_Position")
    local distance = tree.blend == "1D" and math.abs(record:number("m_Threshold") - x)
      or tree.blend == "direct" and -default(record:text("m_DirectBlendParameter"))
      or (place:number("x") - x) ^ 2 + (place:number("y") - y) ^ 2
    if distance < least then
      main, least = child, distance
    end
  end
  return main
end

---Unity blends the lengths too. A state here has one length, so one child stands for the tree.
---@param tree lodestate.unity.Motion
function Motions:take_timing(tree)
  local main = self:main_child(tree)
  if not main then
    return
  end
  tree.seconds, tree.loop = seconds_of(main), main.motion.loop
  local is_backwards = main.record:number("m_TimeScale") < 0
  for index, event in ipairs(main.motion.events) do
    local at = is_backwards and 1 - event.at or event.at
    tree.events[index] = { at = at, name = event.name, values = event.values }
  end
  local losses, name = {}, main.motion.name or "an empty motion"
  for _, child in ipairs(tree.children) do
    for _, loss in ipairs(child.motion.losses) do
      losses[loss] = true
    end
    if math.abs(seconds_of(child) - tree.seconds) > 1e-4 or child.motion.loop ~= tree.loop then
      local text = 'the blend tree "%s" changes its length or looping, and keeps that of "%s"'
      losses[text:format(tree.name, name)] = true
    end
    if child.motion ~= main.motion and child.motion.events[1] then
      losses[('the blend tree "%s" fires only the events of "%s"'):format(tree.name, name)] = true
    end
  end
  tree.losses = output.sorted_keys(losses)
end

---@param object lodestate.unity.Record
---@param depth integer
---@return lodestate.unity.Motion
function Motions:read_tree(object, depth)
  if depth > MAX_DEPTH then
    object:fail("this blend tree holds itself, or nests deeper than the limit of %d", MAX_DEPTH)
  end
  local tree = Motions.empty(object:text("m_Name"))
  tree.blend, tree.children = BLEND_TYPES[object:number("m_BlendType")] or "2D", {}
  tree.parameters = {
    tree.blend ~= "direct" and object:text("m_BlendParameter") or nil,
    tree.blend:find("^2D") and object:text("m_BlendParameterY") or nil,
  }
  for index, record in ipairs(object:list("m_Childs")) do
    local motion = self:get(record:record("m_Motion"), depth + 1)
    tree.children[index] = { motion = motion, record = record }
    tree.size = math.min(tree.size + motion.size, 2 ^ 40)
  end
  self:take_timing(tree)
  return tree
end

---@param reference lodestate.unity.Record
---@param depth integer? of blend trees around it
---@return lodestate.unity.Motion
function Motions:get(reference, depth)
  reference = self.overrides[Motions.key_of(reference)] or reference
  if Project.is_null(reference) then
    return Motions.empty()
  end
  local key = Motions.key_of(reference)
  self.known[key] = self.known[key]
    or self:clip(reference, key)
    or self:read_tree(self.project:follow(reference), depth or 1)
  return self.known[key]
end

return Motions
