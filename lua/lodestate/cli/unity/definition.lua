-- Turns the layers of a controller into definitions of machines, and notes all that is lost.
local Controller = require "lodestate.cli.unity.controller"
local Paths = require "lodestate.cli.unity.paths"
local Transitions = require "lodestate.cli.unity.transitions"
local timing = require "lodestate.cli.unity.timing"
local writer = require "lodestate.cli.unity.writer"

local ANY_STATE = "Any State"

---@class lodestate.unity.Definition: lodestate.unity.Transitions
---@field requests lodestate.unity.Node
---@field any_targets table<lodestate.unity.Place, true>
local Definition = setmetatable({}, Transitions)
Definition.__index = Definition

-- States

---@param node lodestate.unity.Node
---@param motion lodestate.unity.Motion
---@return lodestate.unity.Node node
function Definition:describe_motion(node, motion)
  local function identifier(name)
    local parameter = self.context.controller.by_name[name]
    return parameter and parameter.identifier or name
  end
  if not motion.blend then
    return node:set("clip", motion.name)
  end
  local clips = writer.table()
  for _, child in ipairs(motion.children) do
    local entry, record = self:describe_motion(writer.table(), child.motion), child.record
    if motion.blend == "direct" then
      entry:set("weight", identifier(record:text("m_DirectBlendParameter")))
    elseif motion.blend == "1D" then
      entry:set("threshold", record:number("m_Threshold"))
    else
      local position = record:record("m_Position")
      entry:set("x", position:number("x")):set("y", position:number("y"))
    end
    local speed = record:number("m_TimeScale", 1)
    clips:add(
      entry:set("speed", speed ~= 1 and speed or nil):set("mirror", record:flag("m_Mirror") or nil)
    )
  end
  local by =
    writer.table():add(identifier(motion.parameters[1])):add(identifier(motion.parameters[2]))
  return node:set("blend", motion.blend):set("by", by:unless_empty()):set("motions", clips)
end

---@param leaf lodestate.unity.Place
---@return lodestate.unity.Node
function Definition:meta_of(leaf)
  local record, meta = leaf.record, self:describe_motion(writer.table(), leaf.state.motion)
  local function driver(field)
    return (self:parameter_for(leaf, field) or {}).identifier
  end
  local cycle_offset = record:number("m_CycleOffset")
  return meta
    :set("mirror", driver("Mirror") or record:flag("m_Mirror") or nil)
    :set("backwards", record:number("m_Speed") < 0 or nil)
    :set("time", driver("Time"))
    :set("cycle_offset", driver("CycleOffset") or cycle_offset ~= 0 and cycle_offset or nil)
end

---@param leaf lodestate.unity.Place
---@param event lodestate.unity.Event
---@return number fraction of the pass
local function moment_of(leaf, event)
  return leaf.record:number("m_Speed") < 0 and 1 - event.at or event.at
end

---@param leaf lodestate.unity.Place
---@return lodestate.unity.Node?
function Definition:timeline_of(leaf)
  local timeline, seconds = writer.table(), timing.motion(leaf).seconds
  for _, event in ipairs(leaf.state.motion.events) do
    local call, kinds = writer.table("event"):add(event.name), self.context.event_values[event.name]
    for _, kind in ipairs { "string", "float", "int" } do
      call:add(kinds[kind] and event.values[kind])
    end
    local time = tonumber(("%.9g"):format(moment_of(leaf, event) * seconds)) or 0
    timeline:add(writer.table():add(math.min(time, seconds)):add(call))
    self.context.has_events = true
  end
  return timeline:unless_empty()
end

---@param leaf lodestate.unity.Place
---@return boolean may_lose an event can be due while the state fades out
function Definition:may_lose_events(leaf)
  local events = leaf.state.motion.events
  for _, transition in ipairs(events[1] and leaf.state.transitions or {}) do
    local record = transition.record
    local from, span = timing.exit_time(record), timing.fade(record, leaf) / timing.pass(leaf)
    local fades = span > 0 and not (transition.dead or transition.muted)
    for _, event in ipairs(fades and events or {}) do
      local wait = moment_of(leaf, event) - (from or 0)
      wait = timing.motion(leaf).loop and wait % 1 or wait
      local is_open = not from or transition.conditions[1] and not timing.motion(leaf).loop
      if wait >= 0 and is_open or wait > 0 and wait <= span then
        return true
      end
    end
  end
  return events[1] and self.any_fades or false
end

---@param node lodestate.unity.Node
---@param leaf lodestate.unity.Place
function Definition:note_leaf_losses(node, leaf)
  local record, state = leaf.record, leaf.state --[[@as lodestate.unity.State]]
  local function lose_if(is_lost, text)
    if is_lost then
      self:note_state(node, leaf, text)
    end
  end
  for _, loss in ipairs(state.motion.losses) do
    lose_if(true, loss)
  end
  local speed = math.abs(record:number("m_Speed", 1))
  lose_if(speed ~= timing.speed(leaf), ("its speed is taken as %.10g"):format(timing.speed(leaf)))
  lose_if(
    record:flag("m_SpeedParameterActive") and not self:parameter_for(leaf, "Speed"),
    ('its speed parameter "%s" is no number of the controller'):format(
      record:text("m_SpeedParameter")
    )
  )
  lose_if(
    self:parameter_for(leaf, "Time"),
    "its playhead follows the clock, and the parameter for its motion time is only in meta"
  )
  lose_if(
    state.motion.events[1]
      and (record:flag("m_CycleOffset") or self:parameter_for(leaf, "CycleOffset")),
    "its cycle offset does not move its events"
  )
  lose_if(self:may_lose_events(leaf), "its events do not fire while it fades out")
  lose_if(
    leaf.guards_fade and leaf.allows_fade and state.transitions[1],
    "its transitions wait for every fade into it, though Unity lets them interrupt some"
  )
end

---@param node lodestate.unity.Node
---@param leaf lodestate.unity.Place
function Definition:add_playing(node, leaf)
  local speed, parameter = timing.speed(leaf), self:parameter_for(leaf, "Speed")
  node:set("seconds", timing.motion(leaf).seconds):set("loop", timing.motion(leaf).loop or nil)
  if parameter then
    self.used[parameter] = true
    node:set("speed", (speed == 1 and "" or ("%.10g * "):format(speed)) .. parameter.identifier)
  elseif speed ~= 1 then
    node:set("speed", speed)
  end
  node:set("meta", self:meta_of(leaf)):set("timeline", self:timeline_of(leaf))
end

---Notes what is lost of a state machine's own parts, and the behaviours of any state.
---@param node lodestate.unity.Node
---@param place lodestate.unity.Place
function Definition:note_parts(node, place)
  local state = place.state --[[@as lodestate.unity.State]]
  for _, behaviour in ipairs(state.behaviours) do
    self:note_state(node, place, ("rewrite the behaviour %s as handlers"):format(behaviour))
  end
  for _, transitions in ipairs(state.children and { state.entries, state.transitions } or {}) do
    for _, transition in ipairs(transitions) do
      if transitions == state.transitions and not self.paths.exits[state] then
        transition.dead = transition.dead or "nothing leads to the Exit of its state machine"
      end
      self:note_if_dropped(node, transition)
    end
  end
end

---`lodestate route` follows edges to the tag of a request. So each state's name becomes a tag and
---a request too, and each transition an edge.
---@param node lodestate.unity.Node
---@param place lodestate.unity.Place
---@param tags lodestate.unity.Node
---@param targets lodestate.unity.Place[]
function Definition:add_routes(node, place, tags, targets)
  local edges = writer.table()
  for _, target in ipairs(targets) do
    edges:add(target.name)
  end
  tags:add(place.name):add(ANY_STATE)
  self.requests:set(place.name, writer.table())
  node:set("to", edges):set("from_tagged", self.any_targets[place] and ANY_STATE)
end

---@param parent lodestate.unity.Place
---@return lodestate.unity.Node
function Definition:states_of(parent)
  local states = writer.table()
  for _, child in ipairs(parent.children) do
    if child.children and not child.start then
      self:note_state(states, child, ('the state machine "%s" is empty'):format(child.name))
      self:note_parts(states, child)
    else
      states:add(self:state_of(child))
    end
  end
  return states
end

---@param place lodestate.unity.Place
---@return lodestate.unity.Node
function Definition:state_of(place)
  local node, tags, rules =
    writer.table():set("name", place.name), writer.table(), self:new_rules(place)
  node.origin, node.is_tall = { record = place.record, lists = self.rule_lists }, true
  if place.state then
    self:note_parts(node, place)
  end
  if place.children then
    node:set("start", place.start.name)
  elseif place.state then
    self:note_leaf_losses(node, place)
    self:add_playing(node, place)
    tags:add(place.record:text("m_Tag"):match(".+"))
    rules = self:rules_for(place.state.transitions, place)
  else
    node:comment(
      place.branches and "This only chooses, and takes no time." or "The layer is empty."
    )
    node:set("meta", writer.table())
    rules = place.branches and self:rules_for_choice(place) or rules
  end
  if self.context.has_routes then
    self:add_routes(node, place, tags, rules.targets)
  end
  node:set("tags", tags:add(self.source_tags[place]):unless_empty())
  node:set("rules", rules.node:unless_empty())
  return node:set("states", place.children and self:states_of(place))
end

-- The machine

---@param node lodestate.unity.Node
---@param all boolean or else only those that this layer uses
function Definition:add_params(node, all)
  local controller, params, list = self.context.controller, writer.table(), {}
  for parameter in pairs(self.used) do
    list[#list + 1] = parameter
  end
  table.sort(list, function(a, b)
    return a.identifier < b.identifier
  end)
  for _, parameter in ipairs(all and controller.parameters or list) do
    local name, is_trigger = parameter.name, parameter.type == "trigger"
    if all and name ~= parameter.identifier then
      params:comment(('In Unity, this is "%s".'):format(name))
    end
    if all and is_trigger and parameter.default then
      local text = ('the trigger "%s" is not set at the start, as it is in Unity'):format(name)
      self:note(params, controller.record, "parameters", text)
    end
    local is_nan = parameter.default ~= parameter.default
    if all and is_nan then
      self:note(params, controller.record, "parameters", ('"%s" starts at 0, not NaN'):format(name))
    end
    local default = is_trigger and writer.code("lode.trigger(math.huge)") or parameter.default
    params:set(parameter.identifier, is_nan and 0 or default)
  end
  node:set("params", params:unless_empty())
end

---@param node lodestate.unity.Node
---@param is_first boolean
function Definition:describe_layer(node, is_first)
  local layer, facts = self.paths.layer, {}
  local record = layer.record
  local mask = self.context.controller.project:path_of(record:record("m_Mask"))
  facts[1] = ('This is the layer "%s"'):format(record:text("m_Name"))
  facts[#facts + 1] = not is_first and ("of weight %.10g"):format(record:number("m_DefaultWeight"))
    or nil
  facts[#facts + 1] = record:flag("m_BlendingMode") and "additive" or nil
  facts[#facts + 1] = mask and "with the mask " .. mask:match("[^/]*$") or nil
  node:comment(table.concat(facts, ", ") .. ".")
  if layer.follows then
    local text = record:flag("m_SyncedLayerAffectsTiming") and ", and does not affect its timing"
      or ""
    text = ('it is a copy of "%s" with other clips%s; edit both alike'):format(layer.follows, text)
    self:note(node, record, "synced layer", text)
  end
end

---@param context lodestate.unity.Context
---@param layer lodestate.unity.Layer
---@param name string the machine's
---@return lodestate.unity.Node definition
local function define(context, layer, name)
  local is_first, paths = layer == context.controller.layers[1], Paths.new(layer)
  local self = setmetatable({
    context = context,
    paths = paths,
    prefix = is_first and "" or ('layer "%s": '):format(name),
    leaves = {},
    used = {},
    source_tags = {},
    any_targets = {},
    requests = writer.table(),
    rule_lists = {},
  }, Definition)
  for _, state in ipairs(layer.states) do
    self.leaves[#self.leaves + 1] = state.motion and paths.places[state]
  end
  self:note_arrivals()
  local node = writer.table("lode.machine")
  node.origin = { record = layer.root.record }
  self:describe_layer(node, is_first)
  self:note_parts(node, paths.root)
  local rules = self:rules_for(self.leaves[1] and layer.any or {}, nil)
  for _, target in ipairs(rules.targets) do
    self.any_targets[target] = true
  end
  local states = self:states_of(paths.root)
  node:set("name", name):set("timing", "exact"):set("start", paths.entries[layer.root].name)
  self:add_params(node, is_first)
  node:set("requests", self.requests:unless_empty())
  node:set("layers", is_first and context.controller.layers[2] and writer.code("layers") or nil)
  return node:set("rules", rules.node:unless_empty()):set("states", states)
end

---Unity passes an event the kind of value that its method declares. Only the C# knows which, so
---a method gets each kind that any of its events sets.
---@param controller lodestate.unity.Controller
---@return table<string, table<string, true>>
local function find_event_values(controller)
  local kinds = {}
  for _, motion in pairs(controller.motions.known) do
    for _, event in ipairs(motion.events) do
      kinds[event.name] = kinds[event.name] or {}
      for kind, value in pairs(event.values) do
        kinds[event.name][kind] = kinds[event.name][kind] or value ~= 0 and value ~= "" or nil
      end
    end
  end
  return kinds
end

---@param controller lodestate.unity.Controller
---@param has_routes boolean
---@return lodestate.unity.Node[] definitions one for each layer
---@return lodestate.unity.Context context
return function(controller, has_routes)
  local context =
    { controller = controller, notes = {}, named_sources = 0, has_routes = has_routes }
  context.event_values = find_event_values(controller)
  local definitions, taken = {}, { parent = 1, [""] = 1 }
  for index, layer in ipairs(controller.layers) do
    local name = index == 1 and controller.name or layer.record:text("m_Name"):gsub("%.", "_")
    name = Controller.unique(taken, name ~= "" and name or "layer", " ")
    definitions[index] = define(context, layer, name)
  end
  return definitions, context
end
