-- Reads an Animator controller into layers, states and transitions, in Unity's own terms.
local Motions = require "lodestate.cli.unity.motions"
local Project = require "lodestate.cli.unity.project"
local output = require "lodestate.cli.output"
local writer = require "lodestate.cli.unity.writer"

local MAX_DEPTH = 32 -- of sub-state machines, and of override controllers
local MAX_PARTS = 500000 -- states, transitions and clips, each counted wherever it is used
local TYPES = { [1] = "float", [3] = "int", [4] = "bool", [9] = "trigger" }
local TESTS =
  { "%s", "not %s", "%s > %.10g", "%s < %.10g", [6] = "%s == %.10g", [7] = "%s ~= %.10g" }

---@class lodestate.unity.Parameter
---@field name string as in Unity
---@field identifier string as in the machine
---@field type "float"|"int"|"bool"|"trigger"
---@field default number|boolean

---@class lodestate.unity.Condition
---@field text string an expression
---@field parameter lodestate.unity.Parameter?

---@class lodestate.unity.Transition
---@field record lodestate.unity.Record
---@field label string such as `transition "Idle -> Walk"`
---@field conditions lodestate.unity.Condition[]
---@field target lodestate.unity.State? nil for Exit
---@field dead string? why it can never be taken
---@field muted string? why it is turned off

---A state, or a state machine, which has `children`.
---@class lodestate.unity.State
---@field record lodestate.unity.Record
---@field name string
---@field parent lodestate.unity.State?
---@field behaviours string[] each in words
---@field transitions lodestate.unity.Transition[] for a machine, those that follow its Exit
---@field motion lodestate.unity.Motion?
---@field timing lodestate.unity.Motion? in a synced layer, the motion of the layer that it follows
---@field children lodestate.unity.State[]?
---@field entries lodestate.unity.Transition[]?
---@field default lodestate.unity.State?

---@class lodestate.unity.Layer
---@field record lodestate.unity.Record
---@field root lodestate.unity.State
---@field states lodestate.unity.State[] with the machines, each before its children
---@field any lodestate.unity.Transition[]
---@field follows string? the layer with which it is synced

---@class lodestate.unity.Controller
---@field record lodestate.unity.Record
---@field name string
---@field parameters lodestate.unity.Parameter[]
---@field by_name table<string, lodestate.unity.Parameter>
---@field layers lodestate.unity.Layer[]
---@field project lodestate.unity.Project
---@field motions lodestate.unity.Motions
---@field part_count number
local Controller = {}
Controller.__index = Controller

---@param record lodestate.unity.Record
---@param count number
function Controller:count_parts(record, count)
  self.part_count = self.part_count + count
  if self.part_count > MAX_PARTS then
    record:fail("more than the limit of %d states, transitions and clips", MAX_PARTS)
  end
end

---@param name string
---@return string
local function identifier_for(name)
  local word = name:gsub("[^A-Za-z0-9_\128-\255]+", "_"):gsub("^%d", "_%0")
  local is_reserved = word == "" or writer.KEYWORDS[word]
  return is_reserved and word .. "_" or word
end

function Controller:read_parameters()
  for _, record in ipairs(self.record:list("m_AnimatorParameters")) do
    local name, kind = record:text("m_Name"), TYPES[record:number("m_Type")]
    if not kind then
      record:fail('the parameter "%s" has the unknown type "%s"', name, record:text("m_Type"))
    elseif not self.by_name[name] then
      local default = kind == "float" and record:number("m_DefaultFloat")
        or kind == "int" and record:number("m_DefaultInt")
        or record:flag("m_DefaultBool")
      self.by_name[name] = { name = name, identifier = name, type = kind, default = default }
      self.motions.defaults[name] = default
      table.insert(self.parameters, self.by_name[name])
    end
  end
  -- A parameter that has a good name keeps it, whatever the others become.
  local taken = setmetatable({}, { __index = self.by_name })
  for _, parameter in ipairs(self.parameters) do
    local word = identifier_for(parameter.name)
    if word ~= parameter.name then
      parameter.identifier = Controller.unique(taken, word, "_")
    end
  end
end

---Takes the name, or else the name with the first free number after it.
---@param taken table<string, any>
---@param name string
---@param separator string
---@return string
function Controller.unique(taken, name, separator)
  local free, number = name, tonumber(taken[name]) or 1
  while taken[free] do
    number = number + 1
    free = name .. separator .. number
  end
  taken[free], taken[name] = 1, number
  return free
end

---@param record lodestate.unity.Record
---@return lodestate.unity.Condition? condition
---@return string? cause why there is none
function Controller:read_condition(record)
  local name, mode = record:text("m_ConditionEvent"), record:number("m_ConditionMode")
  local parameter, threshold = self.by_name[name], record:number("m_EventTreshold")
  if not parameter then
    return nil, ('the controller has no parameter "%s"'):format(name)
  elseif not TESTS[mode] or (mode <= 2) ~= (type(parameter.default) == "boolean") then
    return nil, ('its condition does not fit the %s "%s"'):format(parameter.type, name)
  elseif threshold ~= threshold then
    return nil, ('it compares "%s" with NaN'):format(name)
  end
  threshold = math.max(-1e300, math.min(threshold, 1e300))
  return { text = TESTS[mode]:format(parameter.identifier, threshold), parameter = parameter }
end

---@param record lodestate.unity.Record
---@param source string
---@param states table<string, lodestate.unity.State> those of the layer, by key
---@return lodestate.unity.Transition
function Controller:read_transition(record, source, states)
  local transition, is_exit = { record = record, conditions = {} }, record:flag("m_IsExit")
  transition.target = not is_exit
      and (states[Motions.key_of(record:record("m_DstState"))] or states[Motions.key_of(
        record:record("m_DstStateMachine")
      )])
    or nil
  local target = is_exit and "Exit" or transition.target and transition.target.name or "?"
  local name = record:text("m_Name")
  transition.label = ('transition "%s -> %s"'):format(source, target)
    .. (name ~= "" and (' ("%s")'):format(name) or "")
  for _, each in ipairs(record:list("m_Conditions")) do
    local condition, cause = self:read_condition(each)
    transition.conditions[#transition.conditions + 1] = condition
    transition.dead = transition.dead or cause
  end
  local is_untimed = record.kind == "AnimatorStateTransition" and not record:flag("m_HasExitTime")
  if not (is_exit or transition.target) then
    transition.dead = "its destination is not in this layer"
  elseif is_untimed and not (transition.dead or transition.conditions[1]) then
    transition.dead = "Unity ignores a transition with no condition and no exit time"
  end
  return transition
end

---@param records lodestate.unity.Record[]
---@param source string
---@param states table<string, lodestate.unity.State>
---@return lodestate.unity.Transition[]
function Controller:read_transitions(records, source, states)
  local transitions, has_solo = {}, false
  for index, record in ipairs(records) do
    self:count_parts(record, 1)
    transitions[index] = self:read_transition(record, source, states)
    has_solo = has_solo or record:flag("m_Solo")
  end
  for _, transition in ipairs(transitions) do
    transition.muted = transition.record:flag("m_Mute") and "it is muted"
      or has_solo and not transition.record:flag("m_Solo") and "another transition is solo"
      or nil
  end
  return transitions
end

---@param references lodestate.unity.Record[]
---@return string[] behaviours such as "Chase (range = 1, speed = 2.5)"
function Controller:read_behaviours(references)
  local behaviours = {}
  for index, object in ipairs(self.project:follow_all(references, "MonoBehaviour")) do
    local script, settings = object:record("m_Script"), {}
    local path = self.project:path_of(script)
    local name = path and Project.file_name(path):gsub("%.cs$", "")
      or object:text("m_EditorClassIdentifier"):match("[^:]+$")
      or ("with the guid " .. script:text("guid"))
    local fields = {}
    for key, value in pairs(object.values) do
      local is_setting = type(key) == "string" and not key:find("^m_%u")
      fields[key] = is_setting and (type(value) == "string" and value:sub(1, 80) or "...") or nil
    end
    for position, key in ipairs(output.sorted_keys(fields)) do
      settings[position] = key .. " = " .. fields[key]
    end
    behaviours[index] = name .. (settings[1] and " (" .. table.concat(settings, ", ") .. ")" or "")
  end
  return behaviours
end

---@param object lodestate.unity.Record
---@return string key the one that a reference from its own file has
local function key_of_object(object)
  return object.asset.path .. ":" .. object.id
end

---Adds a state machine, and all that is in it, to the layer's states.
---@param layer lodestate.unity.Layer
---@param states table<string, lodestate.unity.State>
---@param object lodestate.unity.Record
---@param parent lodestate.unity.State?
---@param depth integer
---@return lodestate.unity.State
function Controller:add_state(layer, states, object, parent, depth)
  if states[key_of_object(object)] then
    object:fail("the file is damaged: this is in two places of one layer")
  elseif depth > MAX_DEPTH then
    object:fail("state machines nest deeper than the limit of %d", MAX_DEPTH)
  end
  local state = { record = object, name = object:text("m_Name"), parent = parent, transitions = {} }
  state.behaviours = self:read_behaviours(object:list("m_StateMachineBehaviours"))
  states[key_of_object(object)], layer.states[#layer.states + 1] = state, state
  if object.kind == "AnimatorState" then
    state.motion = self.motions:get(object:record("m_Motion"))
    self:count_parts(object, state.motion.size + #state.motion.events)
    return state
  end
  state.children = {}
  for _, kind in ipairs { "State", "StateMachine" } do
    local list = object:list("m_Child" .. kind .. "s")
    for _, child in ipairs(self.project:follow_all(list, "Animator" .. kind, "m_" .. kind)) do
      table.insert(state.children, self:add_state(layer, states, child, state, depth + 1))
    end
  end
  return state
end

---@param layer lodestate.unity.Layer
---@param states table<string, lodestate.unity.State>
function Controller:link_states(layer, states)
  local project, any = self.project, {}
  for _, state in ipairs(layer.states) do
    local record = state.record
    if state.children then
      local entries = project:follow_all(record:list("m_EntryTransitions"), "AnimatorTransition")
      local source = state.parent and state.name .. "/Entry" or "Entry"
      state.entries = self:read_transitions(entries, source, states)
      state.default = states[Motions.key_of(record:record("m_DefaultState"))]
      for _, each in ipairs(record:list("m_AnyStateTransitions")) do
        any[#any + 1] = each
      end
      for _, pair in ipairs(record:list("m_StateMachineTransitions")) do
        local machine = states[Motions.key_of(pair:record("first"))]
        if machine and machine.children then
          local onward = project:follow_all(pair:list("second"), "AnimatorTransition")
          machine.transitions = self:read_transitions(onward, machine.name, states)
        end
      end
    else
      local own = project:follow_all(record:list("m_Transitions"), "AnimatorStateTransition")
      state.transitions = self:read_transitions(own, state.name, states)
    end
  end
  any = project:follow_all(any, "AnimatorStateTransition")
  layer.any = self:read_transitions(any, "Any State", states)
end

---A synced layer has the states and transitions of another, with its own motions and behaviours.
---@param layer lodestate.unity.Layer
---@param states table<string, lodestate.unity.State>
function Controller:replace_motions(layer, states)
  for _, state in ipairs(layer.states) do
    state.behaviours, state.timing = {}, state.motion
    state.motion = state.motion and Motions.empty()
  end
  for _, pair in ipairs(layer.record:list("m_Motions")) do
    local state = states[Motions.key_of(pair:record("m_State"))]
    if state and state.motion then
      state.motion = self.motions:get(pair:record("m_Motion"))
      self:count_parts(pair, state.motion.size + #state.motion.events)
    end
  end
  for _, pair in ipairs(layer.record:list("m_Behaviours")) do
    local state = states[Motions.key_of(pair:record("m_State"))]
    if state then
      state.behaviours = self:read_behaviours(pair:list("m_StateMachineBehaviours"))
    end
  end
end

function Controller:read_layers()
  local records = self.record:list("m_AnimatorLayers")
  for index, record in ipairs(records) do
    local synced = records[record:number("m_SyncedLayerIndex", -1) + 1]
    local reference = (synced or record):record("m_StateMachine")
    if Project.is_null(reference) then
      record:fail(
        'the file is cut short or damaged: the layer "%s" has no state machine',
        record:text("m_Name")
      )
    end
    local layer, states = { record = record, states = {} }, {}
    local root = self.project:follow(reference, "AnimatorStateMachine")
    layer.root = self:add_state(layer, states, root, nil, 0)
    self:link_states(layer, states)
    if synced then
      layer.follows = synced:text("m_Name")
      self:replace_motions(layer, states)
    end
    self.layers[index] = layer
  end
  if not records[1] then
    self.record:fail("the controller has no layer")
  end
end

---@param file lodestate.unity.Asset
---@return lodestate.unity.Record
local function main_object(file)
  for _, object in ipairs(file.objects) do
    if object.kind == "AnimatorController" or object.kind == "AnimatorOverrideController" then
      return object
    end
  end
  local first = file.objects[1]
  local is_part = first.kind and first.kind:find("^Animator[ST]")
  if is_part or file.objects[2] and file.path:lower():find("%.controller$") then
    first:fail("the file has no AnimatorController: it is cut short, or another kind of asset")
  end
  return first:fail(
    "this is not an Animator controller, but an asset of the kind %s",
    first.kind or "?"
  ) --[[@as any]]
end

---Notes the clips that an override controller swaps, and moves on to the controller below it.
function Controller:follow_overrides()
  local overrides = self.motions.overrides
  for _ = 0, MAX_DEPTH do
    local record = self.record
    if record.kind ~= "AnimatorOverrideController" then
      return
    end
    for _, pair in ipairs(record:list("m_Clips")) do
      local key, clip = Motions.key_of(pair:record("m_OriginalClip")), pair:record("m_OverrideClip")
      if not pair.values.m_OverrideClip then
        record:fail("the file is cut short: a clip has no m_OverrideClip")
      end
      overrides[key] = overrides[key] or not Project.is_null(clip) and clip or nil
    end
    local base = record:record("m_Controller")
    if Project.is_null(base) then
      record:fail("the override controller names no controller")
    elseif not self.project:path_of(base) then
      local text = "the project lacks the controller that this overrides (guid %s); try --root"
      record:fail(text, base:text("guid"))
    end
    self.record = main_object(self.project:follow(base).asset)
  end
  self.record:fail("this override controller overrides itself")
end

---@param path string
---@param project lodestate.unity.Project
---@param motions lodestate.unity.Motions
---@return lodestate.unity.Controller
function Controller.read(path, project, motions)
  local record = main_object(project:read(path))
  local self = setmetatable({
    record = record,
    name = record:text("m_Name"),
    parameters = {},
    by_name = {},
    layers = {},
    project = project,
    motions = motions,
    part_count = 0,
  }, Controller)
  self:follow_overrides()
  self:read_parameters()
  self:read_layers()
  return self
end

return Controller
