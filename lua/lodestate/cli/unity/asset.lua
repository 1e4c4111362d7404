-- Reads a file that Unity has saved as text. Such a file is a list of objects, each in YAML.
local yaml = require "yaml"

local asset = {}

local MAX_BYTES = 2 ^ 30
local MAX_DEPTH = 64

-- The kinds of object that are read, each with a field that Unity writes at or near its end.
local LAST_FIELDS = {
  AnimationClip = "m_Events",
  AnimatorController = "m_AnimatorLayers",
  AnimatorOverrideController = "m_Clips",
  AnimatorState = "m_Tag",
  AnimatorStateMachine = "m_DefaultState",
  AnimatorStateTransition = "m_CanTransitionToSelf",
  AnimatorTransition = "m_IsExit",
  BlendTree = "m_BlendType",
  MonoBehaviour = "m_EditorClassIdentifier",
}

---@class lodestate.unity.Asset
---@field path string
---@field objects lodestate.unity.Record[] in the order of the file
---@field by_id table<string, lodestate.unity.Record>

---An object, or a map inside one. Every scalar stays a string, because ids have 64 bits, and a
---state may be called `On`. A field that is absent reads as empty.
---@class lodestate.unity.Record
---@field asset lodestate.unity.Asset
---@field line integer where the object begins
---@field kind string? an object's type, such as "AnimatorState"
---@field id string? an object's id
---@field values table
local Record = {}
Record.__index = Record

---Raises an error at the object's line.
---@param text string
---@param ... any
function Record:fail(text, ...)
  error(("%s:%d: %s"):format(self.asset.path, self.line, text:format(...)), 0)
end

---`lyaml.load` would turn strings into numbers and booleans, so this reads the parser's events.
---@param text string
---@param documents any[] gets each document that is whole
local function parse(text, documents)
  local next_event = yaml.parser(text)
  local open, keys, depth = { documents }, {}, 1 -- in a map, false awaits the next key
  repeat
    local event = next_event()
    local kind, value = event.type, event.value
    if kind == "MAPPING_END" or kind == "SEQUENCE_END" then
      value, depth = open[depth], depth - 1
    elseif kind == "MAPPING_START" or kind == "SEQUENCE_START" then
      depth = depth + 1
      open[depth], keys[depth] = {}, nil
      if kind == "MAPPING_START" then
        keys[depth] = false
      end
      if depth > MAX_DEPTH then
        error(("it nests deeper than the limit of %d"):format(MAX_DEPTH), 0)
      end
    elseif kind == "ALIAS" then
      value = "*" .. event.anchor
    end
    local outer, key = open[depth], keys[depth]
    if value and key == false then
      keys[depth] = value
    elseif value then
      -- Unity 5 writes a list of pairs as a map that repeats the key `data`.
      local is_item = key == nil or key == "data" and type(value) == "table"
      outer[is_item and #outer + 1 or key] = value
      keys[depth] = key and false
    end
  until kind == "STREAM_END"
end

---A clip's curves can be megabytes long, and say nothing about its timing.
---@param text string
---@return string
local function without_curves(text)
  local kept = { "AnimationClip:" }
  for _, key in ipairs { "m_ObjectHideFlags", "m_Name", "m_AnimationClipSettings", "m_Events" } do
    local first = text:find("\n  " .. key .. ":", 1, true)
    kept[#kept + 1] = first and text:sub(first, (text:find("\n  %a", first + 1) or 0) - 1)
  end
  return kept[2] and table.concat(kept) or text
end

---Gives each record its values. One parser reads them all, since each has large buffers.
---@param records lodestate.unity.Record[]
---@param texts string[] a YAML document for each
local function fill(records, texts)
  local documents = {}
  local ok, problem = pcall(parse, "---\n" .. table.concat(texts, "\n---\n"), documents)
  if not ok then
    local cause = tostring(problem):match("^[^\n]*"):gsub(" at document.*", "")
    local record = records[#documents + 1] or records[#records]
    record:fail("the file is cut short or damaged: this object is not YAML (%s)", cause)
  end
  for index, record in ipairs(records) do
    local values = documents[index]
    values = record.kind and type(values) == "table" and values[record.kind] or values
    record.values = type(values) == "table" and values or {}
  end
end

---@param value any
---@param key string
---@return lodestate.unity.Record
function Record:wrap(value, key)
  if type(value) == "string" and value ~= "" then
    self:fail('the file is damaged: %s holds "%s", and not fields or a list', key, value:sub(1, 40))
  end
  local values = type(value) == "table" and value or {}
  return setmetatable({ asset = self.asset, line = self.line, values = values }, Record)
end

---@param key string
---@return lodestate.unity.Record
function Record:record(key)
  return self:wrap(self.values[key], key)
end

---@param key string
---@return lodestate.unity.Record[]
function Record:list(key)
  local records = {}
  for index, value in ipairs(self:record(key).values) do
    records[index] = self:wrap(value, key)
  end
  return records
end

---@param key string
---@return string
function Record:text(key)
  local value = self.values[key] or ""
  if type(value) ~= "string" then
    self:fail("the file is damaged: %s holds fields or a list, and not one value", key)
  end
  return value
end

local NOT_FINITE = { Infinity = math.huge, ["-Infinity"] = -math.huge, NaN = 0 / 0 }

---@param key string
---@param absent number? 0 by default
---@return number
function Record:number(key, absent)
  if not self.values[key] then
    return absent or 0
  end
  local text = self:text(key)
  local number = NOT_FINITE[text] or tonumber(text)
  if not number then
    self:fail(
      'the file is cut short or damaged: %s is "%s", and not a number',
      key,
      text:sub(1, 40)
    )
  end
  return number
end

---@param key string
---@param absent boolean?
---@return boolean
function Record:flag(key, absent)
  return self:number(key, absent and 1 or 0) ~= 0
end

---Reads a text file as any editor saves it, or raises an error that says why it is not text.
---@param path string
---@return string text with LF at the ends of its lines
function asset.read_text(path)
  local file, problem = io.open(path, "rb")
  if not file then
    error("cannot open " .. problem, 0)
  end
  local _, unreadable = file:read(0)
  local is_large = not unreadable and (file:seek("end") or 0) > MAX_BYTES
  file:seek("set")
  local text = not (unreadable or is_large) and file:read("*a") or ""
  file:close()
  local head = text:sub(1, 2)
  if unreadable or is_large then
    problem = unreadable or "it is larger than the limit of 1 GiB"
  elseif head == "\255\254" or head == "\254\255" or text:find("^%Z%z%Z%z") then
    problem = "it is saved as UTF-16; save it as UTF-8"
  elseif text:find("\0", 1, true) then
    problem = "it is binary; in Unity, set Project Settings > Editor > Asset Serialization to "
      .. "Force Text, and save the project"
  elseif text:find("^version %S+git%-lfs") then
    problem = "it is only a pointer of Git LFS; fetch the file with `git lfs pull`"
  end
  if problem then
    error(("cannot read %s: %s"):format(path, problem), 0)
  end
  text = text:sub(1, 3) == "\239\187\191" and text:sub(4) or text
  return text:find("\r", 1, true) and text:gsub("\r\n?", "\n") or text
end

---@param text string
---@return integer
local function count_lines(text)
  return select(2, text:gsub("\n", ""))
end

---Any other object ends where the next begins. One that Unity wrote has `m_ObjectHideFlags` first.
---@param last lodestate.unity.Record
local function check_last_object(last)
  local fields, wanted = last.values, LAST_FIELDS[last.kind]
  local is_cut = wanted and not fields[wanted] and (fields.m_ObjectHideFlags or not next(fields))
  if is_cut or not last.kind then
    last:fail("the file is cut short: its last object is not whole")
  end
end

---@param path string
---@return lodestate.unity.Asset
function asset.read(path)
  local text, made = "\n" .. asset.read_text(path), { path = path, objects = {}, by_id = {} }
  local conflict, first = text:find("\n<<<<<<< ", 1, true), text:find("\n--- !u!", 1, true)
  if conflict then
    local line = count_lines(text:sub(1, conflict))
    error(("%s:%d: the file holds a merge conflict; resolve it first"):format(path, line), 0)
  elseif not first then
    local cause = text:find("^%s*$") and "is empty"
      or text:find("^%s*%%YAML") and "is cut short, or is not one of Unity's: it has no object"
      or "is not an asset of Unity's"
    error(("%s:1: the file %s"):format(path, cause), 0)
  end
  local line, wanted, texts = count_lines(text:sub(1, first)), {}, {}
  while first do
    local after = text:find("\n--- ", first + 1, true)
    local id, body = text:match("^\n%-%-%- !u!%d+ &(%-?%d+)[^\n]*()", first)
    local source = text:sub(body or first, (after or 0) - 1)
    local object = { asset = made, line = line, id = id, values = {} }
    object.kind = source:match("^%s*([%w_]+):") or source:match("\n([%w_]+):")
    made.objects[#made.objects + 1], made.by_id[id or ""] = setmetatable(object, Record), object
    if LAST_FIELDS[object.kind] then
      wanted[#wanted + 1] = object
      texts[#wanted] = object.kind == "AnimationClip" and without_curves(source) or source
    end
    first, line = after, line + (after and count_lines(source) + 1 or 0)
  end
  fill(wanted, texts)
  check_last_object(made.objects[#made.objects])
  return made
end

---A `.meta` file is one YAML document, with no header.
---@param path string
---@return lodestate.unity.Record
function asset.read_meta(path)
  local file = { path = path, objects = {}, by_id = {} }
  local record = setmetatable({ asset = file, line = 1, values = {} }, Record)
  fill({ record }, { asset.read_text(path) })
  return record
end

return asset
