-- Writes small Unity projects for the tests of the importer, in the form in which Unity saves them.
local command = require "support.command"

local animator = {}

local HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
local TYPES = { float = 1, int = 3, bool = 4, trigger = 9 }
local MODES = { ["if"] = 1, ["not"] = 2, [">"] = 3, ["<"] = 4, ["=="] = 6, ["~="] = 7 }

local function scalar(value)
  if type(value) ~= "string" or value:find("^[%w_][%w_ ]*$") then
    return type(value) == "boolean" and (value and "1" or "0") or tostring(value)
  end
  return '"'
    .. value:gsub('[%z\1-\31"\\]', function(byte)
      return ("\\x%02X"):format(byte:byte())
    end)
    .. '"'
end

local function list(items)
  return items[1] and "\n  - " .. table.concat(items, "\n  - ") or "[]"
end

local function map(items, convert)
  local results = {}
  for index, item in ipairs(items or {}) do
    results[index] = convert(item)
  end
  return results
end

local guids, guid_count = {}, 0

function animator.guid(name)
  guid_count = guid_count + 1
  guids[name] = guids[name] or ("%032x"):format(guid_count)
  return guids[name]
end

function animator.reference(name, id)
  return ("{fileID: %s, guid: %s, type: 2}"):format(id or 7400000, animator.guid(name))
end

-- Writes a file of the project, and its .meta. It is known by its name without the ending.
function animator.asset(path, text, meta)
  path = "Game/Assets/" .. path
  command.shell("mkdir -p " .. command.quote(command.path(path):match("^(.*)/")))
  local guid = animator.guid(path:match("([^/]*)%.%w+$"))
  command.write(path .. ".meta", ("fileFormatVersion: 2\nguid: %s\n%s"):format(guid, meta or ""))
  return command.write(path, text)
end

-- `clip` has `loop`, `start`, and a list of events, each { time, name, data, float, int }.
function animator.clip(name, stop, clip)
  clip = clip or {}
  local events = map(clip, function(event)
    local text = "time: %s\n    functionName: %s\n    data: %s\n    floatParameter: %s\n"
      .. "    intParameter: %s"
    return text:format(event[1], scalar(event[2]), event[3] or "", event[4] or 0, event[5] or 0)
  end)
  local text = "--- !u!74 &7400000\nAnimationClip:\n  m_ObjectHideFlags: 0\n  m_Name: %s\n"
    .. "  m_FloatCurves:\n  - curve: {}\n  m_AnimationClipSettings:\n    m_StartTime: %s\n"
    .. "    m_StopTime: %s\n    m_LoopTime: %s\n  m_EditorCurves: []\n  m_Events: %s\n"
  text = text:format(name, clip.start or 0, stop, scalar(clip.loop or false), list(events))
  return animator.asset("Clips/" .. name .. ".anim", HEAD .. text)
end

function animator.override(name, base, swaps)
  local clips = map(swaps, function(swap)
    local clip = swap[2] and animator.reference(swap[2]) or "{fileID: 0}"
    return ("m_OriginalClip: %s\n    m_OverrideClip: %s"):format(animator.reference(swap[1]), clip)
  end)
  local text = "--- !u!221 &22100000\nAnimatorOverrideController:\n  m_ObjectHideFlags: 0\n"
    .. "  m_Name: %s\n  m_Controller: %s\n  m_Clips: %s\n"
  text = text:format(name, base, list(clips))
  return animator.asset(name .. ".overrideController", HEAD .. text)
end

local File = {}
File.__index = File

-- Neighbouring ids are the same number to a double.
function File:id(item)
  self.count = self.count + 1
  self.ids[item] = self.ids[item] or ("-91234567890%08d"):format(self.count)
  return self.ids[item]
end

function File:to(item)
  return ("{fileID: %s}"):format(item and self:id(item) or 0)
end

-- `fields` are keys and texts in turn. An `m_` field of the item comes in place of its default.
function File:add(item, class, kind, fields)
  local lines =
    { ("--- !u!%d &%s\n%s:\n  m_ObjectHideFlags: 1"):format(class, self:id(item), kind) }
  for index = 1, #fields, 2 do
    local given = item[fields[index]]
    local value = given == nil and tostring(fields[index + 1]) or scalar(given)
    lines[#lines + 1] = ("  %s: %s"):format(fields[index], value)
  end
  self.objects[#self.objects + 1] = table.concat(lines, "\n") .. "\n"
  return self:to(item)
end

-- A transition is { to, condition... }, and a condition is a name, or { name, test, threshold }.
function File:transitions(transitions, is_timed)
  return list(map(transitions, function(each)
    local conditions, target = {}, self.named[each[1]]
    for index = 2, #each do
      local test = type(each[index]) == "table" and each[index] or { each[index], "if" }
      local text = "m_ConditionMode: %d\n    m_ConditionEvent: %s\n    m_EventTreshold: %s"
      conditions[index - 1] = text:format(MODES[test[2]], scalar(test[1]), test[3] or 0)
    end
    local kind = is_timed and "AnimatorStateTransition" or "AnimatorTransition"
    -- stylua: ignore
    return self:add(each, is_timed and 1101 or 1109, kind, {
      "m_Name", "", "m_Conditions", list(conditions),
      "m_DstStateMachine", self:to(target and target.states and target),
      "m_DstState", self:to(target and not target.states and target),
      "m_Solo", 0, "m_Mute", 0, "m_IsExit", scalar(each[1] == "Exit"),
      "m_TransitionDuration", each.fade or each.part or 0, "m_TransitionOffset", each.offset or 0,
      "m_ExitTime", each.at or 0.75, "m_HasExitTime", scalar(each.at ~= nil),
      "m_HasFixedDuration", scalar(not each.part), "m_InterruptionSource", 0,
      "m_OrderedInterruption", 1, "m_CanTransitionToSelf", 0,
    })
  end))
end

-- A motion is a clip's name, a reference, or a tree with a list of { motion, threshold or x, y }.
function File:motion(motion)
  if type(motion) ~= "table" then
    return not motion and "{fileID: 0}" or motion:match("^{.*") or animator.reference(motion)
  elseif self.ids[motion] then
    return self:to(motion)
  end
  self:id(motion)
  local children = map(motion, function(child)
    local text = "m_Motion: %s\n    m_Threshold: %s\n    m_Position: {x: %s, y: %s}\n"
      .. "    m_TimeScale: %s"
    return text:format(self:motion(child[1]), child[2], child[2], child[3] or 0, child.speed or 1)
  end)
  -- stylua: ignore
  return self:add(motion, 206, "BlendTree", {
    "m_Name", "Tree", "m_Childs", list(children), "m_BlendParameter", "x",
    "m_BlendParameterY", "y", "m_BlendType", 0,
  })
end

function File:behaviours(scripts)
  return list(map(scripts, function(script)
    local fields = { "m_Script", animator.reference(script, 11500000) }
    fields[3], fields[4], fields[5], fields[6] = "m_EditorClassIdentifier", "", "range", 2.5
    return self:add({}, 114, "MonoBehaviour", fields)
  end))
end

-- A state is { name, transition... }.
function File:state(state)
  local transitions = {}
  for index = 2, #state do
    transitions[index - 1] = state[index]
  end
  -- stylua: ignore
  return self:add(state, 1102, "AnimatorState", {
    "m_Name", scalar(state[1]), "m_Speed", 1, "m_CycleOffset", 0,
    "m_Transitions", self:transitions(transitions, true),
    "m_StateMachineBehaviours", self:behaviours(state.behaviours), "m_Mirror", 0,
    "m_SpeedParameterActive", scalar(state.m_SpeedParameter ~= nil),
    "m_TimeParameterActive", scalar(state.m_TimeParameter ~= nil),
    "m_Motion", self:motion(state.clip), "m_Tag", "", "m_SpeedParameter", "", "m_TimeParameter", "",
  })
end

-- A machine is { name, states, any, entry, onward, default }. Its first state is its default.
function File:machine(machine)
  local states, machines, onward = {}, {}, {}
  local default = self.named[machine.default]
  for _, child in ipairs(machine.states) do
    if child.states then
      machines[#machines + 1] = "m_StateMachine: " .. self:machine(child)
      local second = self:transitions(child.onward):gsub("\n", "\n  ")
      onward[#onward + 1] = ("first: %s\n    second: %s"):format(self:to(child), second)
    else
      states[#states + 1], default = "m_State: " .. self:state(child), default or child
    end
  end
  -- stylua: ignore
  return self:add(machine, 1107, "AnimatorStateMachine", {
    "m_Name", scalar(machine[1] or "Base Layer"), "m_ChildStates", list(states),
    "m_ChildStateMachines", list(machines),
    "m_AnyStateTransitions", self:transitions(machine.any, true),
    "m_EntryTransitions", self:transitions(machine.entry),
    "m_StateMachineTransitions", list(onward),
    "m_StateMachineBehaviours", self:behaviours(machine.behaviours),
    "m_DefaultState", self:to(default),
  })
end

function File:name_states(machine)
  for _, child in ipairs(machine.states or {}) do
    self.named[child.as or child[1]] = child
    self:name_states(child)
  end
end

-- A layer is a machine, or { name, synced = index, clips = { { state, clip }... } }.
function File:layer(layer)
  self:name_states(layer)
  local clips = map(layer.clips, function(pair)
    return ("{m_State: %s, m_Motion: %s}"):format(
      self:to(self.named[pair[1]]),
      self:motion(pair[2])
    )
  end)
  local text = "m_Name: %s\n    m_StateMachine: %s\n    m_Motions: [%s]\n"
    .. "    m_SyncedLayerIndex: %d\n    m_DefaultWeight: 0"
  local machine = layer.states and self:machine(layer) or "{fileID: 0}"
  local name = scalar(layer[1] or "Base Layer")
  return text:format(name, machine, table.concat(clips, ", "), layer.synced or -1)
end

-- The controller is its own first layer. It has `layers`, and `params`: { name, type, default }.
function animator.text(controller)
  local file = setmetatable({ objects = {}, ids = {}, named = {}, count = 0 }, File)
  local layers = { file:layer(controller) }
  for index, layer in ipairs(controller.layers or {}) do
    layers[index + 1] = file:layer(layer)
  end
  local params = map(controller.params, function(param)
    local text = "m_Name: %s\n    m_Type: %d\n    m_DefaultFloat: %s\n    m_DefaultInt: %s\n"
      .. "    m_DefaultBool: %s"
    local value = scalar(param[3] or 0)
    return text:format(scalar(param[1]), TYPES[param[2]], value, value, value)
  end)
  local main = {}
  file.ids[main] = "9100000"
  local fields = { "m_Name", "Hero", "m_AnimatorParameters", list(params) }
  fields[5], fields[6] = "m_AnimatorLayers", list(layers)
  file:add(main, 91, "AnimatorController", fields)
  return HEAD .. table.remove(file.objects) .. table.concat(file.objects)
end

function animator.controller(controller)
  return animator.asset("Heroes/Hero.controller", animator.text(controller))
end

return animator
