-- Turns the transitions of one layer into rules, and notes all that is lost.
local Paths = require "lodestate.cli.unity.paths"
local timing = require "lodestate.cli.unity.timing"
local writer = require "lodestate.cli.unity.writer"

local MAX_SECONDS = timing.MAX_SECONDS
local MAX_NAMED_SOURCES = 100000 -- in the Any State rules of a controller
-- What may interrupt a fade, by `m_InterruptionSource`.
local BY_SOURCE = { [1] = true, [3] = true, [4] = true }
local BY_TARGET = { [2] = true, [3] = true, [4] = true }

---@class lodestate.unity.Note: lodestate.cli.Diagnostic
---@field is_dead boolean? it is about a transition that can never be taken

---Where a part of the definition came from.
---@class lodestate.unity.Origin
---@field record lodestate.unity.Record
---@field label string?
---@field list lodestate.unity.Origin[]? of each rule in the same list
---@field lists table<string|true, lodestate.unity.Origin[]>? by state; `true` stands for Any State
---@field rule_count integer? the rules that stand for the transition

---What the layers of one controller share.
---@class lodestate.unity.Context
---@field controller lodestate.unity.Controller
---@field notes lodestate.unity.Note[]
---@field event_values table<string, table<string, true>> the kinds that each event's method gets
---@field named_sources integer
---@field has_routes boolean
---@field has_events boolean?

---@class lodestate.unity.Transitions
---@field context lodestate.unity.Context
---@field paths lodestate.unity.Paths
---@field prefix string what begins each note
---@field leaves lodestate.unity.Place[] those that play a motion
---@field used table<lodestate.unity.Parameter, true>
---@field source_tags table<lodestate.unity.Place, string>
---@field rule_lists table<string|true, lodestate.unity.Origin[]>
---@field classes lodestate.unity.Place[][]? the leaves, grouped by how long they take
---@field any_fades boolean?
local Transitions = {}
Transitions.__index = Transitions

---Tells of a loss, both to the user and in a comment.
---@param node lodestate.unity.Node
---@param record lodestate.unity.Record
---@param subject string
---@param text string
---@return lodestate.unity.Note
function Transitions:note(node, record, subject, text)
  local message = ("%s%s: %s"):format(self.prefix, subject, text)
  local note =
    { level = "warning", file = record.asset.path, line = record.line, message = message }
  table.insert(self.context.notes, note)
  node:comment(
    ("TODO: %s."):format(subject:find("^transition") and subject .. ": " .. text or text)
  )
  return note
end

---@param node lodestate.unity.Node
---@param place lodestate.unity.Place
---@param text string
function Transitions:note_state(node, place, text)
  local subject = place.parent and ('state "%s"'):format(place.name) or "the state machine"
  self:note(node, place.record, subject, text)
end

---@param node lodestate.unity.Node
---@param transition lodestate.unity.Transition
---@return boolean is_dropped
function Transitions:note_if_dropped(node, transition)
  local cause = transition.muted or transition.dead
  if cause then
    local text = "never fires, because " .. cause
    local note = self:note(node, transition.record, transition.label, text)
    note.is_dead, note.subject = not transition.muted, transition.label:match('"(.-) %-> ')
  end
  return cause ~= nil
end

---@param leaf lodestate.unity.Place
---@param field "Speed"|"Mirror"|"Time"|"CycleOffset"
---@return lodestate.unity.Parameter? parameter that drives this field of the state
function Transitions:parameter_for(leaf, field)
  local record, key = leaf.record, "m_" .. field .. "Parameter"
  local parameter = record:flag(key .. "Active")
    and self.context.controller.by_name[record:text(key)]
  return parameter and (type(parameter.default) == "boolean") == (field == "Mirror") and parameter
    or nil
end

---The fields of a rule that depend on the state that it leaves.
---@class lodestate.unity.Times
---@field fade number
---@field at number?
---@field after number|string|nil
---@field condition lodestate.unity.Condition?
---@field sources lodestate.unity.Place[]? of a rule of the machine; nil for all the others

---@param record lodestate.unity.Record
---@param leaf lodestate.unity.Place
---@return lodestate.unity.Times
function Transitions:times_of(record, leaf)
  local times, exit_time = { fade = timing.fade(record, leaf) }, timing.exit_time(record)
  if not exit_time or exit_time <= 1 then
    times.at = exit_time
    return times
  end
  -- The playhead ends or wraps after one pass, so a later exit time is counted on the clock.
  local parameter = self:parameter_for(leaf, "Speed")
  times.after = timing.speed(leaf) > 0 and timing.rounded(exit_time * timing.pass(leaf))
    or MAX_SECONDS
  if parameter then
    times.after = ("%.7g / %s"):format(times.after, parameter.identifier)
    times.condition = { text = parameter.identifier .. " > 0", parameter = parameter }
  end
  return times
end

---@param record lodestate.unity.Record
---@return boolean
local function depends_on_source(record)
  return (timing.exit_time(record) or 0) > 1
    or not record:flag("m_HasFixedDuration") and record:number("m_TransitionDuration") > 0
end

---@return lodestate.unity.Place[][] classes the largest is last
function Transitions:group_leaves()
  local classes, numbers, largest = {}, {}, 1
  for _, leaf in ipairs(self.leaves) do
    local parameter = self:parameter_for(leaf, "Speed") or {}
    local pass = timing.rounded(timing.pass(leaf))
    local key = ("%s %s %s"):format(pass, tostring(timing.speed(leaf) > 0), parameter.name or "")
    numbers[key] = numbers[key] or #classes + 1
    local class = classes[numbers[key]] or {}
    class[#class + 1], classes[numbers[key]] = leaf, class
    largest = #class > #classes[largest] and numbers[key] or largest
  end
  table.insert(classes, table.remove(classes, largest))
  return classes
end

---The times that a transition from Any State has in each group of states.
---@param record lodestate.unity.Record
---@return lodestate.unity.Times[] groups the last needs no test of the source
---@return lodestate.unity.Place? model the state whose times all get, if the tests are too many
function Transitions:times_by_source(record)
  self.classes = self.classes or self:group_leaves()
  local context, groups, commonest = self.context, {}, self.classes[#self.classes]
  local usual = self:times_of(record, commonest[1])
  local varies = self.classes[2] and depends_on_source(record)
  if varies and context.named_sources > MAX_NAMED_SOURCES then
    return { usual }, commonest[1]
  end
  for _, class in ipairs(varies and self.classes or {}) do
    local times = self:times_of(record, class[1])
    if times.fade ~= usual.fade or times.after ~= usual.after then
      groups[#groups + 1], times.sources = times, class
      context.named_sources = context.named_sources + #class
    end
  end
  groups[#groups + 1] = usual
  return groups
end

---Tells each leaf how transitions arrive in it, which decides whether its rules wait for a fade.
---@param transition lodestate.unity.Transition
---@param machine lodestate.unity.State
---@param fade number
function Transitions:note_arrival(transition, machine, fade)
  if transition.dead or transition.muted then
    return
  end
  local record = transition.record
  local kind = BY_TARGET[record:number("m_InterruptionSource")] and "allows_fade" or "guards_fade"
  local has_offset = record:number("m_TransitionOffset") > 0
  Paths.walk(self.paths:leaf_after(transition, machine), function(leaf)
    local is_news = fade > (leaf.longest_fade or 0)
      or fade > 0 and not leaf[kind]
      or has_offset and not leaf.has_offset
    leaf[kind], leaf.has_offset = leaf[kind] or fade > 0, leaf.has_offset or has_offset
    leaf.longest_fade = math.max(leaf.longest_fade or 0, fade)
    return is_news
  end)
end

function Transitions:note_arrivals()
  local longest = self.leaves[1]
  for _, leaf in ipairs(self.leaves) do
    longest = timing.pass(leaf) > timing.pass(longest) and leaf or longest
    for _, transition in ipairs(leaf.state.transitions) do
      self:note_arrival(transition, leaf.state.parent, timing.fade(transition.record, leaf))
    end
  end
  for _, transition in ipairs(longest and self.paths.layer.any or {}) do
    local fade = timing.fade(transition.record, longest)
    self:note_arrival(transition, self.paths.layer.root, fade)
    self.any_fades = self.any_fades or fade > 0 and not (transition.dead or transition.muted)
  end
end

---@param place lodestate.unity.Place
---@return string expression that is true in that state
function Transitions:test_for(place)
  local name = place.name
  if not name:find("[%z\1-\31\\']") then
    return ("is('%s')"):format(name)
  end
  -- An expression has no escapes, so such a state is known by a tag.
  self.source_tags[place] = self.source_tags[place] or ("unity line " .. place.record.line)
  return ("has('%s')"):format(self.source_tags[place])
end

---@param conditions lodestate.unity.Condition[]
---@param more (lodestate.unity.Condition|false|nil)[] up to three
---@return string? expression
function Transitions:join(conditions, more)
  local texts = {}
  for index = 1, #conditions + 3 do
    local condition = conditions[index] or more[index - #conditions]
    texts[#texts + 1] = condition and condition.text or nil
    if condition and condition.parameter then
      self.used[condition.parameter] = true
    end
  end
  return texts[1] and table.concat(texts, " and ")
end

---A list of rules, and the origin of each.
---@class lodestate.unity.Rules
---@field node lodestate.unity.Node
---@field origins lodestate.unity.Origin[]
---@field targets lodestate.unity.Place[]

---@param source lodestate.unity.Place? nil for Any State
---@return lodestate.unity.Rules
function Transitions:new_rules(source)
  local rules = { node = writer.table(), origins = {}, targets = {} }
  self.rule_lists[source and source.name or true] = rules.origins
  return rules
end

---@param rules lodestate.unity.Rules
---@param origin lodestate.unity.Origin
---@param to lodestate.unity.Place
---@param when string?
---@return lodestate.unity.Node rule
function Transitions:add_rule(rules, origin, to, when)
  local rule = writer.table():set("to", to.name):set("when", when)
  rule.origin, origin.rule_count = origin, (origin.rule_count or 0) + 1
  origin.list, origin.lists = rules.origins, self.rule_lists
  rules.origins[#rules.origins + 1], rules.targets[#rules.targets + 1] = origin, to
  rules.node:add(rule).is_tall = true
  return rule
end

---Unity tests a whole way through Entry and Exit at once. A move into a choice would differ in two
---cases: it would use up a trigger that the choice reads, and it could not start at an offset.
---@param transition lodestate.unity.Transition
---@param leaf lodestate.unity.Place
---@return boolean
local function must_skip_choices(transition, leaf)
  local triggers, must = {}, leaf.branches and transition.record:number("m_TransitionOffset") > 0
  for _, condition in ipairs(leaf.branches and transition.conditions or {}) do
    triggers[condition.parameter] = condition.parameter.type == "trigger" or nil
  end
  Paths.walk(leaf, function(each)
    for _, branch in ipairs(next(triggers) and each.branches or {}) do
      for _, condition in ipairs(branch.conditions) do
        must = must or triggers[condition.parameter]
      end
    end
    return next(triggers) ~= nil
  end)
  return must or false
end

---@param rules lodestate.unity.Rules
---@param transition lodestate.unity.Transition
---@param source lodestate.unity.Place? nil for Any State
---@param is_first boolean no transition of its list comes before it
function Transitions:note_losses(rules, transition, source, is_first)
  local record = transition.record
  local function lose(text)
    self:note(rules.node, record, transition.label, text)
  end
  for _, field in ipairs { "ExitTime", "TransitionDuration", "TransitionOffset" } do
    local value, most =
      record:number("m_" .. field), field == "TransitionOffset" and 1 or MAX_SECONDS
    local kept = timing.bounded(record, "m_" .. field, most)
    if value ~= kept and (field ~= "ExitTime" or record:flag("m_HasExitTime")) then
      lose(("its %s of %s is taken as %.10g"):format(field, record:text("m_" .. field), kept))
    end
  end
  local has_rivals = not source
    or #source.state.transitions > 1 and not (is_first and record:flag("m_OrderedInterruption"))
  local fades = record:number("m_TransitionDuration") > 0
  if fades and has_rivals and BY_SOURCE[record:number("m_InterruptionSource")] then
    lose("the transitions of the state that it leaves cannot interrupt it, as they can in Unity")
  end
  local is_late = (timing.exit_time(record) or 0) > 1
  if source and self:parameter_for(source, "Speed") and depends_on_source(record) then
    lose("its times follow the length of the state, but not each change of its speed parameter")
  elseif source and is_late and source.has_offset then
    lose("its exit time counts from the entry of the state, even after an offset")
  end
  if is_late and transition.conditions[1] and (not source or timing.motion(source).loop) then
    lose("in a loop, Unity tests an exit time above 1 only once, and here it stays true")
  end
end

---@param source lodestate.unity.Place
---@param times lodestate.unity.Times
---@return lodestate.unity.Condition? condition unless every fade is over before the rule is due
function Transitions:fade_guard(source, times)
  local is_guessed = timing.motion(source).losses[1]
  local is_steady = not (is_guessed or source.has_offset or self:parameter_for(source, "Speed"))
  local due = times.at and times.at * timing.pass(source) or times.after or 0
  local is_later = is_steady and source.longest_fade and due > source.longest_fade
  return source.guards_fade and not is_later and { text = "not fading()" } or nil
end

---@param sources lodestate.unity.Place[]
---@return lodestate.unity.Condition
function Transitions:source_guard(sources)
  local tests = {}
  for index, source in ipairs(sources) do
    tests[index] = self:test_for(source)
  end
  return { text = tests[2] and "(" .. table.concat(tests, " or ") .. ")" or tests[1] }
end

---@param rules lodestate.unity.Rules
---@param transition lodestate.unity.Transition
---@param source lodestate.unity.Place? nil for Any State
function Transitions:add_transition(rules, transition, source)
  local paths, record = self.paths, transition.record
  self:note_losses(rules, transition, source, not rules.origins[1])
  local leaf = paths:leaf_after(transition, source and source.state.parent or paths.layer.root)
  local named = paths:place_to_name(transition, leaf)
  local whole = { to = leaf, conditions = transition.conditions }
  local must_skip = must_skip_choices(transition, leaf)
  local ways = must_skip and Paths.write_out(whole) or nil
  if must_skip and not ways then
    local text = "its offset and its triggers do not reach past " .. leaf.name
    self:note(rules.node, record, transition.label, text)
  end
  local groups, model = { source and self:times_of(record, source) }, nil
  if not source then
    groups, model = self:times_by_source(record)
  end
  if model then
    local text = ('it has the times of "%s" in every state'):format(model.name)
    self:note(rules.node, record, transition.label, text)
  end
  local restarts = not source and record:flag("m_CanTransitionToSelf", true)
  if named.branches and not (source or restarts) then
    local text = "it can enter the state that is active, since it leads through " .. named.name
    self:note(rules.node, record, transition.label, text)
  end
  local is_outside = ways and not (source or restarts) and { text = "not " .. self:test_for(named) }
  local offset = timing.bounded(record, "m_TransitionOffset", 1)
  local origin = { record = record, label = transition.label }
  self.context.controller:count_parts(record, #(ways or { whole }) * #groups - 1)
  for _, way in ipairs(ways or { whole }) do
    for _, times in ipairs(groups) do
      local guard = source and self:fade_guard(source, times)
        or times.sources and self:source_guard(times.sources)
      local when = self:join(way.conditions, { times.condition, is_outside, guard })
      self
        :add_rule(rules, origin, ways and way.to or named, when)
        :set("at", times.at)
        :set("after", times.after)
        :set("offset", offset > 0 and not way.to.branches and offset or nil)
        :set("fade", times.fade > 0 and times.fade or nil)
        :set("restart", restarts or nil)
    end
  end
end

---@param transitions lodestate.unity.Transition[]
---@param source lodestate.unity.Place? nil for Any State
---@return lodestate.unity.Rules
function Transitions:rules_for(transitions, source)
  local rules = self:new_rules(source)
  for _, transition in ipairs(transitions) do
    if not self:note_if_dropped(rules.node, transition) then
      self:add_transition(rules, transition, source)
    end
  end
  return rules
end

---@param choice lodestate.unity.Place
---@return lodestate.unity.Rules
function Transitions:rules_for_choice(choice)
  local rules = self:new_rules(choice)
  for _, branch in ipairs(choice.branches) do
    local transition = branch.transition
    local label = transition and transition.label or ('the default of "%s"'):format(choice.name)
    local origin = { record = transition and transition.record or choice.record, label = label }
    local to = self.paths:place_to_name(transition, branch.to)
    -- The choice must be over before a transition from Any State is tested again.
    self
      :add_rule(rules, origin, to, self:join(branch.conditions, {}))
      :set("priority", self.paths.layer.any[1] and 1)
  end
  return rules
end

return Transitions
